"""Each refusal names its cause, and leaves the process alone."""
import os
import shutil
import sys

from attaching import ARC_LEAKS, BUILT, RELEASE, UNCHECKED, Case, status_of

NO_CAPABILITIES = ("setpriv", "--bounding-set=-all", "--inh-caps=-all") if os.getuid() == 0 else ()


class Refusals(Case):
    def assert_refused(self, pid, *phrases, before=()):
        self.until_asleep(pid)
        wakings = status_of(pid, "voluntary_ctxt_switches")
        result = self.arc_leaks("--pid", pid, "--save", "saved", before=before)
        self.assertEqual((result.returncode, result.stdout), (UNCHECKED, ""), result.stderr)
        for phrase in phrases:
            self.assertIn(phrase, result.stderr)
        self.assertEqual(status_of(pid, "voluntary_ctxt_switches"), wakings)
        self.assertFalse((self.here / "saved").exists())

    def test_bad_usage(self):
        for arguments in (["0"], ["-1"], ["12x"], ["99999999999"], ["1", "--read", "file"],
                          ["1", "--", "true"]):
            self.assertEqual(self.arc_leaks("--pid", *arguments).returncode, 2, arguments)
        self.assertEqual(self.arc_leaks("--module", "a", "--", "true").returncode, 2)

    def test_no_such_process(self):
        result = self.arc_leaks("--pid", 2**31 - 1)
        self.assertEqual(result.returncode, UNCHECKED)
        self.assertIn("there is no process", result.stderr)

    def test_a_zombie(self):
        ended = self.spawn("true")
        self.assert_refused(ended.pid, "has ended")

    def test_no_arcrt(self):
        self.assert_refused(self.start(str(BUILT / "attach_bystander")).pid, "does not use arcrt")

    def test_a_library_that_is_only_mapped_is_no_runtime(self):
        subject = self.start(str(BUILT / "attach_bystander"),
                             os.environ["LIBRARIES"] + "/libarcrt.so")
        self.assert_refused(subject.pid, "does not use arcrt")

    def test_other_versions(self):
        self.assert_refused(self.start(str(BUILT / "attach_older")).pid, "version of arcrt: 1,")
        self.assert_refused(self.start(str(BUILT / "attach_newer")).pid, "version of arcrt: 9.8.7")

    def test_arc_leaks_itself_is_not_taken_for_a_runtime(self):
        wrapper = self.start(ARC_LEAKS, "--output", "report", "--", RELEASE)
        self.addCleanup(wrapper.wait)
        self.addCleanup(wrapper.terminate)
        self.assert_refused(wrapper.pid, "is arc-leaks", f"pgrep -P {wrapper.pid}")

    def test_a_bad_earlier_snapshot_is_refused_before_the_process_is_stopped(self):
        pid = self.start(RELEASE).pid
        self.until_asleep(pid)
        wakings = status_of(pid, "voluntary_ctxt_switches")
        self.assertEqual(self.arc_leaks("--pid", pid, "--since", "absent").returncode, 2)
        self.assertEqual(status_of(pid, "voluntary_ctxt_switches"), wakings)

    def test_another_tracer(self):
        subject = self.start(RELEASE)
        script = (f"import ctypes, time; ctypes.CDLL(None).ptrace(0x4206, {subject.pid}, 0, 0);"
                  "print('ready', flush=True); time.sleep(60)")
        tracer = self.start(sys.executable, "-c", script)
        self.assert_refused(subject.pid, f"already traced by process {tracer.pid}")

    def test_not_dumpable(self):
        subject = self.start(*NO_CAPABILITIES, RELEASE, "undumpable")
        self.assert_refused(subject.pid, "no permission", "not dumpable", "arc_diag_snapshot",
                            before=NO_CAPABILITIES)

    def test_another_user(self):
        if os.getuid() != 0:
            self.skipTest("only root can run as another user")
        subject = self.start(RELEASE)
        self.here.chmod(0o777)
        shutil.copy(ARC_LEAKS, self.here)
        nobody = ("setpriv", "--reuid=65534", "sh", "-c", 'exec ./arc-leaks "$@"')
        self.assert_refused(subject.pid, "belongs to user 0", "arc_diag_snapshot", before=nobody)
