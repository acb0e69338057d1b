"""The five leaks of examples/service, from a process under a filter and from its core."""
import sys
from pathlib import Path

from attaching import BUILT, CONFINE, LEAKS, Case, status_of

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "examples" / "service"))
import hunt  # noqa: E402  pylint: disable=wrong-import-position,wrong-import-order,import-error


class Service(Case):
    def serve(self, profile):
        address = self.here / profile
        service = self.spawn(CONFINE, "service", str(BUILT / f"attach_service_{profile}"), profile)
        self.until(address.exists)
        self.until_asleep(service.pid)
        self.assertEqual(status_of(service.pid, "Seccomp"), "2")
        hunt.get_pages(address, 2000)
        hunt.ask(address, "UPLOAD holiday.mp4")
        self.until_asleep(service.pid)
        return service

    def assert_all_named(self, *source):
        result = self.arc_leaks(*source)
        self.assertEqual(result.returncode, LEAKS, result.stderr)
        for name in hunt.NAMED.values():
            self.assertIn(name, result.stdout)

    def test_running_and_dead(self):
        for profile in "release", "debug":
            with self.subTest(profile):
                service = self.serve(profile)
                self.assert_all_named("--pid", service.pid)
                self.assert_all_named("--core", self.crash(service))
