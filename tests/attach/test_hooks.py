"""The process's hooks run in the helper: they do their work there, and no harm."""
import errno
import json
import os
import signal

from attaching import (ARC_LEAKS, CONFINE, DEBUG, LEAKS, PATIENCE, RELEASE, UNCHECKED, Case,
                       status_of)


class Hooks(Case):
    def test_edges_labels_and_sizes_come_from_hooks_and_weak_maps(self):
        for program in RELEASE, DEBUG:
            self.assert_boxes_found(self.report(self.start(program, "boxes").pid, LEAKS))

    def test_a_hook_can_reach_no_file_socket_or_process(self):
        self.here.chmod(0o777)
        for program in RELEASE, DEBUG:
            result = self.arc_leaks("--pid", self.start(program, "intruder").pid, "--format=json")
            [finding] = json.loads(result.stdout)["findings"]
            self.assertEqual(finding["path"][0]["label"].split(), [str(errno.EPERM)] * 5)
            self.assertEqual((result.stderr, list(self.here.iterdir())), ("", []))

    def test_the_helper_has_no_privilege_and_only_its_pipe(self):
        subject = self.start(RELEASE, "slow")
        tool = self.spawn(ARC_LEAKS, "--pid", str(subject.pid))
        helper = self.confined_helper_of(tool)
        self.signal_helper(helper, signal.SIGSTOP)
        self.assertNotEqual(status_of(helper.name, "Uid"), "0")
        self.assertEqual([int(status_of(helper.name, name), 16)
                          for name in ("CapEff", "CapPrm", "NoNewPrivs")], [0, 0, 1])
        self.assertEqual((helper / "oom_score_adj").read_text(), "1000\n")
        if os.getuid() == 0:  # no other user may look
            self.assertEqual([os.readlink(file)[:5] for file in (helper / "fd").iterdir()],
                             ["pipe:"])
        self.signal_helper(helper, signal.SIGKILL)
        self.assertEqual(tool.wait(PATIENCE), UNCHECKED)
        self.assert_untroubled(subject)

    def test_with_no_sandbox_no_hook_runs_and_the_report_says_so(self):
        for program in RELEASE, DEBUG:
            subject = self.start(program, "intruder", "boxes")
            result = self.arc_leaks("--pid", subject.pid, before=(CONFINE, "sealed"))
            self.assertEqual((result.returncode, list(self.here.iterdir())), (LEAKS, []))
            for phrase in "Intruder.self", "hooks were not run", "lacks the edges from traverse":
                self.assertIn(phrase, result.stdout)
            self.assertNotIn("Box.content", result.stdout)
        result = self.arc_leaks("--pid", self.start(RELEASE, "quitter").pid, "--format=json",
                                before=(CONFINE, "sealed"))
        self.assertEqual(result.returncode, UNCHECKED)
        self.assertIn("no sandbox", json.loads(result.stdout)["why_unread"])

    def test_a_hook_that_exits_costs_only_its_object(self):
        report = self.report(self.start(RELEASE, "cycle", "quitter").pid, LEAKS)
        self.assertEqual((len(report["findings"]), report["unread"]), (1, 1))

    def test_what_a_hook_writes_to_the_pipe_is_refused(self):
        result = self.arc_leaks("--pid", self.start(RELEASE, "babbler").pid)
        self.assertEqual((result.returncode, result.stdout), (UNCHECKED, ""))
        self.assertIn("not an arcrt snapshot", result.stderr)

    def test_a_hook_cannot_write_to_shared_memory(self):
        subject = self.start(RELEASE, "cycle", "share", "scribble")
        self.assertIn("Ring.next", self.arc_leaks("--pid", subject.pid).stdout)
        self.assert_untroubled(subject)
