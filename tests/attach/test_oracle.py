"""Generated programs whose leaks are known: every way to look must find exactly those.

OTHER_GLIBC is a directory with another glibc's loader and libraries, for the programs to run on.
SEEDS is how many programs each kind of link gets.
"""
import json
import os
import random
import re
import signal
import subprocess

from attaching import BUILT, LEAKS, LIBRARIES, UNCHECKED, Case

IN_MALLOC = ("block", "interior", "aligned", "chain", "advised_block", "protected_block",
             "guarded_block")
HELD = ("global", "thread_local", "stack", "advised_mapping", "guarded_mapping", *IN_MALLOC)
LEAKED = ("dropped", "cycle", "in_lost_block", "in_freed_block", "on_ended_thread")
SIZES = (40, 104, 520, 2000, 20000, 400000)
OTHER_GLIBC = os.environ.get("OTHER_GLIBC")
SEEDS = int(os.environ.get("SEEDS", "2"))


def generate(seed):
    """Every way once, so that even one program has them all. An odd seed's program forks."""
    chance = random.Random(seed)
    ways = [*HELD, *LEAKED]
    chance.shuffle(ways)
    steps = [f"{way}:{chance.choice(SIZES)}:{chance.randrange(way == 'stack', 3)}" for way in ways]
    return ["fork"] * (seed % 2) + steps


def types_of(steps, ways):
    listed = [step.split(":")[0] for step in steps if step != "fork"]
    return {f"T{index}" for index, way in enumerate(listed) if way in ways}


class Oracle(Case):
    def link(self, profile, *flags):
        name = "arcrt-debug" if profile == "debug" else "arcrt"
        command = [os.environ["COMPILER"], *os.environ["COMPILER_FLAGS"].split(),
                   os.environ["ORACLE"], "-o", profile, "-pthread", "-Wl,-z,now",
                   f"-L{LIBRARIES}", f"-l{name}", *flags]
        if OTHER_GLIBC and "-static" in flags:
            command += [f"-B{OTHER_GLIBC}", f"-L{OTHER_GLIBC}"]
        elif OTHER_GLIBC:
            [loader] = [name for name in os.listdir(OTHER_GLIBC) if name.startswith("ld-linux")]
            command += [f"-Wl,--dynamic-linker={OTHER_GLIBC}/{loader}",
                        f"-Wl,--disable-new-dtags,-rpath,{OTHER_GLIBC}"]
        subprocess.run([*command, f"-Wl,-rpath,{LIBRARIES}"], cwd=self.here, check=True)

    def run_program(self, profile, steps, options=""):
        process = subprocess.Popen(
            [f"./{profile}", *steps], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0,
            cwd=self.here, start_new_session=True,
            env={**os.environ, "ARC_OPTIONS": f"lost_only=1:exitcode={LEAKS}:{options}"})
        self.addCleanup(process.__exit__, None, None, None)
        pid = int(self.line_from(process))
        self.until_asleep(pid)
        return process, pid

    def looks(self, profile, steps):
        """Each way to look at the program, with its status and its report."""
        def look(*arguments):
            result = self.arc_leaks(*arguments, "--format=json")
            self.assertTrue(result.stdout, result.stderr)
            return arguments[0], result.returncode, json.loads(result.stdout)

        self.require_core_files()
        process, pid = self.run_program(profile, steps)
        found = [look("--read", "inside.arcsnap"), look("--pid", pid)]
        os.kill(pid, signal.SIGSEGV)
        process.wait()
        [core] = self.here.glob("core*")
        found.append(look("--core", core))
        core.unlink()
        if profile == "debug":
            process, pid = self.run_program(profile, steps, "format=json:log_path=exit.%p")
            process.communicate()
            report = json.loads((self.here / f"exit.{pid}").read_text(encoding="utf-8"))
            found.append(("exit", process.returncode, report))
        return found

    @staticmethod
    def leaked(report):
        return {re.split("[.@]", finding["signature"])[0]
                for finding in report["findings"] if finding["leak"]}

    def assert_exact(self, first_seed, profiles, *flags):
        for profile in profiles:
            self.link(profile, *flags)
        for seed in range(first_seed, first_seed + SEEDS):
            profile = profiles[(seed + seed // 2) % len(profiles)]
            steps = generate(seed)
            for way, status, report in self.looks(profile, steps):
                with self.subTest(way=way, profile=profile, steps=" ".join(steps)):
                    self.assertEqual(self.leaked(report), types_of(steps, LEAKED))
                    self.assertEqual((status, report["unread"]), (LEAKS, 0))
                    self.assert_holders(steps, report)

    def assert_holders(self, steps, report):
        if "usage" not in report:
            return
        for group in report["usage"]["groups"]:
            if group["type"] in types_of(steps, IN_MALLOC):
                self.assertEqual(group["holder"], "held (global) → (malloc block)", group["type"])

    def test_the_c_librarys_malloc(self):
        self.assert_exact(100, ("release", "debug"))

    def test_a_static_program(self):
        self.assert_exact(200, ("release",), "-static")

    def test_jemalloc(self):
        if not os.environ["JEMALLOC"]:
            self.skipTest("this build has no jemalloc")
        self.assert_exact(300, ("debug", "release"), "-Wl,--no-as-needed", os.environ["JEMALLOC"])

    def test_another_malloc_is_unknown_only_where_that_matters(self):
        self.link("debug", "-Wl,--no-as-needed", f"-L{BUILT}", "-lattach_other_malloc",
                  f"-Wl,-rpath,{BUILT}")
        for steps, expected, leaked, unknown in (
                (["global:40:0"], 0, set(), 0),
                (["in_freed_block:40:0", "block:40:0"], UNCHECKED, set(), 2),
                (["dropped:40:0", "block:40:0"], LEAKS, {"T0"}, 1)):
            for way, status, report in self.looks("debug", steps):
                with self.subTest(way=way, steps=steps):
                    self.assertEqual((status, self.leaked(report), report["unread"]),
                                     (expected, leaked, unknown))
                    if unknown:
                        self.assertIn("malloc is not", report["why_unread"])
                        self.assertNotIn("(global)", json.dumps(report))
