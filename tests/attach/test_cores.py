"""arc-leaks --core, on cores of the kernel's and of gcore."""
import json
import os
import shutil
import struct
from pathlib import Path

from attaching import BUILT, DEBUG, LEAKS, RELEASE, UNCHECKED, Case

REFUSED = 2


class Cores(Case):
    def core_report(self, core, status, *options):
        result = self.arc_leaks("--core", core, "--format=json", *options)
        self.assertEqual(result.returncode, status, result.stderr + result.stdout)
        return json.loads(result.stdout)

    def assert_refused(self, core, *phrases):
        result = self.arc_leaks("--core", core)
        self.assertEqual((result.returncode, result.stdout), (REFUSED, ""), result.stderr)
        for phrase in phrases:
            self.assertIn(phrase, result.stderr)

    def test_a_core_gives_the_report_that_the_running_process_does(self):
        for program in RELEASE, DEBUG:
            subject = self.start(program, "cycle", "beside", "register", "share", "boxes", "heap")
            self.until_asleep(subject.pid)
            live = self.report(subject.pid, LEAKS)
            self.assert_boxes_found(live)
            del live["usage"]["resident_bytes"]
            for make_core in self.gcore, self.crash:
                with self.subTest(program=program, core=make_core.__name__):
                    report = self.core_report(make_core(subject), LEAKS)
                    if self.has_thread_pointers(make_core):
                        self.assertEqual(report, live)
                    else:
                        self.assertIn("Ring.next", json.dumps(report["findings"]))

    def has_thread_pointers(self, make_core):
        """gcore leaves them out for a 32-bit process."""
        return make_core != self.gcore or Path(RELEASE).read_bytes()[4] == 2

    def test_a_correct_program_is_clean_and_every_option_and_format_works(self):
        core = self.gcore(self.start(RELEASE))
        self.assertEqual(self.core_report(core, 0, "--save", "saved")["findings"], [])
        self.assertEqual(self.core_report(core, 0, "--since", "saved")["usage"]["bytes_growth"], 0)
        self.assertEqual(self.core_report(core, 0, "--type", "Ring", "--module", "libarcrt")
                         ["usage"]["groups"][0]["holder"], "kept (global)")
        for name in "dot", "heapsnapshot", "pprof":
            self.assertEqual(self.arc_leaks("--core", core, "--format", name,
                                            "--output", name).returncode, 0)
            self.assertIn(b"Ring", (self.here / name).read_bytes())
        for option in "--output", "--save":
            self.assertEqual(self.arc_leaks("--core", core, option, core).returncode, REFUSED)
        self.assertEqual(self.arc_leaks("--files", ".", "--read", "saved").returncode, REFUSED)

    def test_files_are_found_by_path_or_by_option_and_must_be_the_same_build(self):
        program = shutil.copy(DEBUG, self.here / "app")
        core = self.gcore(self.start(str(program), "cycle"))
        for place in self.here / "flat", Path(f"{self.here}/root{self.here}"):
            place.mkdir(parents=True)
            shutil.copy(program, place)
        os.remove(program)
        self.assert_refused(core, f"needs the file {program}", "No such file", "--files")
        shutil.copy(RELEASE, program)
        self.assert_refused(core, f"{program} is not the same build")
        for directory in "flat", "root":
            [finding] = self.core_report(core, LEAKS, "--files", directory)["findings"]
            self.assertEqual(finding["path"][0]["made_at"][0]["file"], "subject.c")

    def test_a_truncated_core(self):
        whole = self.gcore(self.start(RELEASE)).read_bytes()
        for size in 20, 100, len(whole) // 2:
            (self.here / "cut").write_bytes(whole[:size])
            self.assert_refused("cut", "is truncated")

    def test_a_foreign_core_and_files_that_are_none(self):
        whole = self.gcore(self.start(RELEASE)).read_bytes()
        for offset, value in (18, struct.pack("<H", 243)), (4, bytes([3 - whole[4]])):
            (self.here / "odd").write_bytes(whole[:offset] + value + whole[offset + len(value):])
            self.assert_refused("odd", "is foreign")
        self.assert_refused(RELEASE, "not a core file, but a program")
        self.assert_refused(__file__, "not a core file")
        self.assert_refused("absent", "cannot read absent")

    def test_a_core_of_another_version_or_with_no_arcrt(self):
        self.assert_refused(self.gcore(self.start(str(BUILT / "attach_newer"))),
                            "another version of arcrt: 9.8.7")
        self.assert_refused(self.gcore(self.start(str(BUILT / "attach_bystander"))),
                            "does not use arcrt")

    def test_a_filtered_core(self):
        for bits, lack in ("0x32", "private memory"), ("0x23", "headers"):
            subject = self.start(RELEASE)
            Path(f"/proc/{subject.pid}/coredump_filter").write_text(bits, encoding="utf-8")
            self.assert_refused(self.crash(subject), "is filtered", lack)

    def test_a_core_that_lacks_the_heap_is_not_called_clean(self):
        subject = self.start(RELEASE, "cycle", "hide_heap")
        for make_core in self.gcore, self.crash:
            self.assert_refused(make_core(subject), "is filtered", "heap")

    def test_what_only_undumped_memory_holds_is_not_called_lost(self):
        report = self.core_report(self.crash(self.start(RELEASE, "undumped")), UNCHECKED)
        self.assertIn("the core file lacks memory", report["why_unread"])
