"""Opens a .heapsnapshot in the Memory panel of a headless Chromium's DevTools."""
import json
import os
import subprocess
import time

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--remote-debugging-pipe", "--window-size=1300,800"]

LOAD = """(async text => {
    const UI = await import('./ui/legacy/legacy.js');
    const views = UI.ViewManager.ViewManager.instance();
    await views.showView('heap-profiler');
    const panel = await views.view('heap-profiler').widget();
    await panel.loadFromFile(new File([text], 'store.heapsnapshot'));
    return true;
})"""

# querySelectorAll, through the shadow roots.
FIND = """(function find(selector, root = document) {
    return [...root.querySelectorAll(selector)].concat(...[...root.querySelectorAll('*')].filter(
        element => element.shadowRoot).map(element => find(selector, element.shadowRoot)));
})"""
PROFILE = FIND + """('[role=treeitem]').filter(item => /store.*kB/s.test(item.textContent)).map(
    item => item.getBoundingClientRect()).map(box => ({x: box.x + 60, y: box.y + 10}))"""
ROWS = FIND + """('tr.data-grid-data-grid-node').map(
    row => [...row.querySelectorAll('td')].map(cell => cell.innerText))"""


class DevTools:
    def __init__(self, profile):
        flags = FLAGS + ["--no-sandbox"] * (os.geteuid() == 0) + [f"--user-data-dir={profile}"]
        # Chromium takes commands on descriptor 3, and answers on 4.
        self.browser = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *flags],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.unread = b""
        self.session = {}
        page = self.call("Target.createTarget", url="devtools://devtools/bundled/js_app.html")
        self.session = self.call("Target.attachToTarget", flatten=True, **page)

    def send(self, method, parameters):
        request = {"id": 1, "method": method, "params": parameters, **self.session}
        self.browser.stdin.write(json.dumps(request).encode() + b"\0")
        self.browser.stdin.flush()

    def call(self, method, **parameters):
        self.send(method, parameters)
        while True:
            while b"\0" not in self.unread:
                more = self.browser.stdout.read1()
                assert more, "Chromium has ended"
                self.unread += more
            message, _, self.unread = self.unread.partition(b"\0")
            answer = json.loads(message)
            if "id" in answer:
                return answer.get("result", answer)

    def wait_for(self, expression):
        """The expression's first value that is not empty."""
        deadline = time.monotonic() + 240
        while True:
            answer = self.call("Runtime.evaluate", expression=expression, awaitPromise=True,
                               returnByValue=True)
            if "exceptionDetails" not in answer and answer.get("result", {}).get("value"):
                return answer["result"]["value"]
            assert time.monotonic() < deadline, answer
            time.sleep(1)

    def summary_of(self, text):
        self.wait_for("!!document.querySelector('.root-view')")
        self.wait_for(f"{LOAD}({json.dumps(text)})")
        [place] = self.wait_for(PROFILE)
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)
        return self.wait_for(ROWS)

    def close(self):
        self.session = {}
        self.send("Browser.close", {})
        self.browser.communicate(timeout=60)
