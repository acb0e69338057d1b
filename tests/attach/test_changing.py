"""Shared memory, and a process that changes between the early copy and the pause."""
import json
import os
import signal
from pathlib import Path

from attaching import ARC_LEAKS, BUILT, LEAKS, PATIENCE, UNCHECKED, Case, children_of, status_of

CHANGING = str(BUILT / "attach_changing")


def can_open_mappings():
    try:
        next(Path("/proc/self/map_files").iterdir()).stat()
    except PermissionError:
        return False
    return True


# What runs a command with no right to open /proc/PID/map_files.
PLAIN = ("setpriv", "--bounding-set=-sys_admin,-checkpoint_restore") if can_open_mappings() else ()


class Changing(Case):
    def report_after_change(self, scene, status, before=()):
        subject = self.start(CHANGING, scene)
        tool = self.spawn(*before, ARC_LEAKS, "--pid", str(subject.pid), "--format=json",
                          LD_PRELOAD=str(BUILT / "libattach_interlude.so"),
                          ASAN_OPTIONS="verify_asan_link_order=0")
        self.until(lambda: children_of(tool.pid))
        [tracer] = children_of(tool.pid)
        self.until(lambda: status_of(tracer, "State") == "T")
        subject.send_signal(signal.SIGUSR1)
        self.assertEqual(self.line_from(subject), "changed")
        os.kill(tracer, signal.SIGCONT)
        output = tool.communicate(timeout=PATIENCE)[0]
        self.assertEqual(tool.returncode, status, output)
        return json.loads(output)

    def assert_fresh(self, scene, before=()):
        [finding] = self.report_after_change(scene, LEAKS, before)["findings"]
        self.assertEqual(finding["path"][0]["label"], "fresh")

    def require_mapped_files(self):
        if not can_open_mappings():
            self.skipTest("/proc/PID/map_files cannot be opened here")

    def test_untouched_shared_memory_is_not_allocated(self):
        for before in (), PLAIN:
            subject = self.start(CHANGING, "shared")
            result = self.arc_leaks("--pid", subject.pid, before=before)
            self.assertLess(int(status_of(subject.pid, "RssShmem")), 8192)
            self.assertEqual(result.returncode, 0, result.stderr + result.stdout)

    def test_a_shared_page_that_has_left_the_page_table_is_copied_again(self):
        self.require_mapped_files()
        self.assertEqual(self.report_after_change("shared", 0)["objects"]["live"], 2)

    def test_what_only_unread_shared_memory_holds_is_not_called_lost(self):
        report = self.report_after_change("shared", UNCHECKED, PLAIN)
        self.assertEqual(report["findings"], [])
        self.assertIn("shared memory", report["why_unread"])

    def test_written_pages_of_a_read_only_file_are_copied_again(self):
        for before in (), PLAIN:
            self.assert_fresh("relocated", before)

    def test_another_file_of_the_same_name_and_address_is_copied_again(self):
        for before in (), PLAIN:
            self.assert_fresh("replaced", before)

    def test_what_the_early_copy_could_not_read_is_read_again(self):
        for before in (), PLAIN:
            self.assert_fresh("unreadable", before)

    def test_a_thread_that_starts_its_successor_and_ends_does_not_escape(self):
        subject = self.start(CHANGING, "relay")
        # A slow listing has only threads that have ended by the time that they are seized.
        slow = ("strace", "-fo", "/dev/null", "-e", "trace=getdents64",
                "-e", "inject=getdents64:delay_exit=1000")
        for before in [slow] * 10 + [()] * 5:
            result = self.arc_leaks("--pid", subject.pid, "--format=json", before=before)
            if "faster than they can be stopped" not in result.stderr:
                self.assertEqual(json.loads(result.stdout)["findings"], [])
