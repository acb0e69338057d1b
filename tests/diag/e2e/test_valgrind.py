"""Valgrind's leak check of a program that is linked to Debug."""
from harness import SCENARIOS, Case

SERVER = str(SCENARIOS / "server_debug")


class Valgrind(Case):
    def check(self, *steps):
        return self.launch("valgrind", "-q", "--leak-check=full", "--error-exitcode=9", SERVER,
                           *steps)

    def test_it_finds_no_leak_but_the_programs_own(self):
        result = self.check("keep_in_global")
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        result = self.check("keep_in_global", "cycle", "cycle")
        self.assertEqual(result.returncode, 9)
        self.assertRegex(result.stderr, r"definitely lost.*\n(==.*\n)*==.*make_cycle")
        self.assertNotIn("keep_in_global", result.stderr)
