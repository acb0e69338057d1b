"""The runtime is found however it got into the process."""
import json
import os
import shutil
import subprocess
from pathlib import Path

from attaching import BUILT, DEBUG, LEAKS, LIBRARIES, RELEASE, UNCHECKED, Case, children_of

HERE = Path(__file__).resolve().parent
ARCHIVE = str(LIBRARIES / "libarcrt.a")
HOST = str(BUILT / "attach_host")


class Linking(Case):
    def build(self, output, command, *libraries):
        subprocess.run([*command.split(), "-O1", "-s", "-pthread", "-D_GNU_SOURCE",
                        f"-I{HERE.parents[1] / 'include'}", HERE / "subject.c", HERE / "waits.c",
                        HERE / "hooked.c", *libraries, "-o", output], cwd=self.here, check=True)
        return str(self.here / output)

    def test_each_way_to_link_the_archive(self):
        for command in ("gcc -no-pie", "gcc -static -Wl,--gc-sections", "gcc -static-pie",
                        "gcc -flto -Wl,--gc-sections", "gcc -fuse-ld=gold -Wl,--gc-sections",
                        "clang -flto -fuse-ld=lld -Wl,--gc-sections,--icf=all"):
            with self.subTest(command):
                program = self.build("app", command, ARCHIVE)
                subject = self.start(program, "cycle", "blocked")
                os.remove(program)
                self.assert_cycle_found(subject.pid)
                self.assert_untroubled(subject)

    def test_a_static_stripped_programs_hooks_run_and_its_core_is_read(self):
        subject = self.start(self.build("app", "gcc -static -Wl,--build-id=none", ARCHIVE), "boxes")
        self.assert_boxes_found(self.report(subject.pid, LEAKS))
        result = self.arc_leaks("--core", self.crash(subject), "--format=json")
        self.assert_boxes_found(json.loads(result.stdout))

    def test_debug_under_a_sanitizer_is_read_and_release_refused(self):
        program = self.build("app", "gcc -fsanitize=address", LIBRARIES / "libarcrt.so.2",
                             f"-Wl,-rpath,{LIBRARIES}")
        result = self.arc_leaks("--pid", self.start(program).pid)
        self.assertEqual(result.returncode, UNCHECKED)
        self.assertIn("under a sanitizer", result.stderr)
        subject = self.start(program, "cycle", ASAN_OPTIONS="verify_asan_link_order=0",
                             LD_PRELOAD=str(LIBRARIES / "libarcrt-debug.so"))
        report = self.report(subject.pid, UNCHECKED)
        self.assertEqual(report["objects"]["live"], 2)

    def test_the_helper_makes_way_where_addresses_are_not_random(self):
        plain = ("setarch", "-R")
        for program in RELEASE, DEBUG:
            result = self.arc_leaks("--pid", self.start(*plain, program, "cycle").pid, before=plain)
            self.assertEqual(result.returncode, LEAKS, result.stderr)

    def test_the_helper_tries_another_place_if_the_process_has_its_first(self):
        top = 2**47 if Path(RELEASE).read_bytes()[4] == 2 else 2**32
        plain = ("setarch", "-R")
        subject = self.start("prlimit", f"--stack={top // 12}:", *plain, RELEASE, "cycle", "large")
        result = self.arc_leaks("--pid", subject.pid,
                                before=("strace", "-s999", "-fo", "calls", "-eexecve", *plain))
        self.assertEqual(result.returncode, LEAKS, result.stderr)
        self.assertEqual((self.here / "calls").read_text().count("arc-leaks-release"), 2)

    def test_a_process_whose_children_go_to_another_pid_namespace(self):
        if self.spawn("unshare", "--pid", "true").wait() != 0:
            self.skipTest("no namespaces can be made here")
        self.assert_cycle_found(self.start(RELEASE, "cycle", "namespace").pid)

    def test_debugs_archive(self):
        program = self.build("app", "gcc", LIBRARIES / "libarcrt-debug.a", "-ldw", "-lelf")
        self.assert_cycle_found(self.start(program, "cycle").pid)

    def test_a_plugins_library_that_has_since_been_replaced(self):
        library = shutil.copy(LIBRARIES / "libarcrt.so.2", self.here)
        plugin = self.build("plugin.so", "gcc -shared -fPIC -DPLUGIN", library)
        subject = self.start(HOST, plugin, LD_LIBRARY_PATH=str(self.here))
        os.remove(library)
        Path(library).write_text("another version", encoding="utf-8")
        self.assert_cycle_found(subject.pid)

    def test_a_preloaded_debug_is_chosen_over_the_idle_release(self):
        subject = self.start(RELEASE, "cycle", LD_PRELOAD=str(LIBRARIES / "libarcrt-debug.so"))
        self.assert_cycle_found(subject.pid)
        self.assertEqual(self.arc_leaks("--pid", subject.pid).stderr, "")

    def test_of_two_copies_in_use_one_is_examined_and_the_other_named(self):
        clean = self.build("clean.so", "gcc -shared -fPIC -DPLUGIN", ARCHIVE)
        leaky = shutil.copy(clean, self.here / "leaky.so")
        subject = self.start(HOST, clean, str(leaky))
        self.assertEqual(self.line_from(subject), "ready")
        result = self.arc_leaks("--pid", subject.pid)
        self.assertNotEqual(result.returncode, 0)
        for phrase in "several copies", "clean.so", "leaky.so", "--module":
            self.assertIn(phrase, result.stderr)
        self.assert_cycle_found(subject.pid, "--module", "leaky")
        self.report(subject.pid, 0, "--module", "clean")
        result = self.arc_leaks("--pid", subject.pid, "--module", "absent")
        self.assertEqual(result.returncode, UNCHECKED)

    def test_the_first_process_of_a_container(self):
        container = ("unshare", "--pid", "--mount-proc", "--kill-child")
        if self.spawn(*container, "true").wait() != 0:
            self.skipTest("no namespaces can be made here")
        outer = self.start(*container, RELEASE, "cycle", "blocked")
        [pid] = children_of(outer.pid)
        self.assert_cycle_found(pid, "--save", "%p.arcsnap")
        self.assertTrue((self.here / f"{pid}.arcsnap").exists())
        self.assertEqual(children_of(pid), [])
        self.assertIsNone(outer.poll())
