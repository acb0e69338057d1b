"""What arc-leaks adds to the snapshot that its helper sends: names, time and memory."""
import json
import os
import shutil
import subprocess
from pathlib import Path

from attaching import DEBUG, LEAKS, LIBRARIES, RELEASE, Case, status_of

HERE = Path(__file__).resolve().parent


class Names(Case):
    def assert_made_in_cycle(self, report):
        [finding] = report["findings"]
        frames = finding["path"][0]["made_at"]
        self.assertEqual([(frame["function"], frame["file"]) for frame in frames[:1]],
                         [("cycle", "subject.c")])
        self.assertGreater(frames[0]["line"], 0)

    def test_debugs_stacks_have_functions_and_lines_and_the_file_keeps_them(self):
        self.assert_made_in_cycle(self.report(self.start(DEBUG, "cycle").pid, LEAKS, "--save", "a"))
        self.assert_made_in_cycle(json.loads(self.arc_leaks("--read", "a", "--format=json").stdout))

    def test_a_program_that_has_been_replaced_keeps_its_names(self):
        program = shutil.copy(DEBUG, self.here)
        subject = self.start(program, "cycle")
        os.remove(program)
        shutil.copy(RELEASE, program)
        self.assert_made_in_cycle(self.report(subject.pid, LEAKS))

    def test_a_program_in_another_mount_namespace_has_its_names(self):
        if self.spawn("unshare", "--mount", "true").wait() != 0:
            self.skipTest("no namespaces can be made here")
        script = 'mkdir own && mount -t tmpfs none own && cp "$0" own/app && exec own/app cycle'
        subject = self.start("unshare", "--mount", "sh", "-c", script, DEBUG)
        self.assert_made_in_cycle(self.report(subject.pid, LEAKS))

    def test_cxx_globals_are_demangled(self):
        subprocess.run(["g++", "-std=c++17", f"-I{HERE.parents[1] / 'include'}",
                        HERE / "globals.cpp", f"-L{LIBRARIES}", f"-Wl,-rpath,{LIBRARIES}",
                        "-larcrt", "-o", "app"], cwd=self.here, check=True)
        groups = self.report(self.start("./app").pid, 0)["usage"]["groups"]
        self.assertEqual({group["holder"] for group in groups},
                         {"app::store (global)", "app::(anonymous namespace)::hidden (global)",
                          "app::fill()::cache (global)"})

    def test_resident_memory_is_that_of_the_process(self):
        pid = self.start(RELEASE).pid
        resident = self.report(pid, 0)["usage"]["resident_bytes"]
        self.assertAlmostEqual(resident / 1024 / int(status_of(pid, "RssAnon")), 1, delta=0.5)

    def test_snapshots_in_the_wrong_order_get_a_warning(self):
        pid = self.start(RELEASE).pid
        for name in "first", "second":
            self.report(pid, 0, "--save", name)
        self.assertEqual(self.arc_leaks("--read", "second", "--since", "first").stderr, "")
        self.assertIn("second is the later",
                      self.arc_leaks("--read", "first", "--since", "second").stderr)
