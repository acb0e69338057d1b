"""arc-leaks on snapshot files. The fixtures are of programs/store.c, with 20 and 50 entries."""
import json
import shutil

from building import Built
from harness import ARC_LEAKS, FIXTURES

SMALL = str(FIXTURES / "version1.arcsnap")
LARGE = str(FIXTURES / "version1_grown.arcsnap")
ENTRIES = "server (global) → Server.cache → Table.buckets → (Entry.next, repeated) → Entry"


class Snapshots(Built):
    def leaks(self, status, *arguments):
        result = self.launch(ARC_LEAKS, *arguments)
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def refuses(self, cause, *arguments):
        result = self.leaks(2, *arguments)
        self.assertIn(cause, result.stderr)
        self.assertEqual(result.stdout, "")

    def test_a_version_1_file_is_read_without_its_program(self):
        text = self.leaks(23, "--read", SMALL).stdout
        self.assertTrue(text.startswith("arcrt: 3 objects leaked, 2 findings\n"), text)
        self.assertIn(f"arcrt: most retained: {ENTRIES}: 20 objects, 20 KiB\n", text)
        self.assertRegex(text, r"Session +made in serve, store\.c:\d+")
        self.assertIn("1 lost", text)
        self.assertLessEqual(text.count("\n"), 40)

    def test_reachable_objects_are_no_leaks(self):
        self.write("known", "cycle:Session.peer\noutstanding:Request@*\n")
        text = self.leaks(0, "--read", SMALL, "--suppressions", "known").stdout
        self.assertIn("no lost object, apart from 2 suppressed", text)

    def test_growth_has_its_path_and_its_stack(self):
        text = self.leaks(23, "--read", LARGE, "--since", SMALL).stdout
        self.assertIn(f"most growth: {ENTRIES}: +30 objects, +31 KiB (to 50, 51 KiB)\n", text)
        self.assertRegex(text, r"made in remember, store\.c:\d+; from main")
        report = self.leaks(23, "--read", LARGE, "--since", SMALL, "--format", "json").stdout
        [group] = json.loads(report)["usage"]["groups"]
        self.assertEqual([step["step"] for step in group["path"]],
                         [None, "Server.cache", "Table.buckets"])
        self.assertEqual((group["objects_growth"], group["retained_bytes_growth"]), (30, 31440))

    def test_a_type_has_its_holders_and_its_retained_size(self):
        report = self.leaks(23, "--read", SMALL, "--type", "Table", "--format", "json").stdout
        [group] = json.loads(report)["usage"]["groups"]
        self.assertEqual((group["holder"], group["objects"], group["retained_objects"]),
                         ("server (global)", 1, 21))

    def test_a_picture_has_the_paths(self):
        self.leaks(23, "--read", SMALL, "--svg", "heap.svg", "--output", "heap.txt")
        for text in ("server (global)", "Table.buckets", "20 objects, 20 KiB", "strong cycle"):
            self.assertIn(text, self.read("heap.svg"))

    def test_saving_over_the_earlier_snapshot_compares_first(self):
        shutil.copy(SMALL, self.here / "last")
        text = self.leaks(23, "--read", LARGE, "--since", "last", "--save", "last").stdout
        self.assertIn("+30 objects", text)
        self.assertEqual((self.here / "last").stat().st_mode & 0o777, 0o600)
        self.assertIn("nothing grew", self.leaks(23, "--read", LARGE, "--since", "last").stdout)

    def test_what_cannot_be_written_is_not_clean(self):
        self.write("known", "cycle:*\noutstanding:*\n")
        for flag in ("--save", "--output"):
            result = self.leaks(24, "--read", SMALL, "--suppressions", "known", flag, "no/file")
            self.assertIn("no/file: No such file", result.stderr)
            self.assertIn(ENTRIES, result.stdout)

    def test_bad_files_and_bad_usage_are_refused(self):
        whole = (FIXTURES / "version1.arcsnap").read_bytes()
        (self.here / "short").write_bytes(whole[:-1])
        (self.here / "newer").write_bytes(whole[:12] + b"\2" + whole[13:])
        self.refuses("short: the snapshot is truncated", "--read", "short")
        self.refuses("needs a newer arc-leaks", "--read", SMALL, "--since", "newer")
        self.refuses("not an arcrt snapshot", "--read", str(FIXTURES / "version1.json"))
        self.refuses("Is a directory", "--read", ".")
        self.refuses("would overwrite", "--read", "short", "--output", "./short")
        self.refuses("need a snapshot", "--type", "Entry", "true")
        self.refuses("runs no program", "--read", SMALL, "true")
        self.refuses("needs --output", "--format", "pprof", "true")
        self.refuses("cannot be merged", "--format", "pprof", "--merge", "true")
        self.refuses("need the format", "--read", SMALL, "--since", SMALL, "--format", "pprof")

    def test_the_exit_report_can_be_a_heapsnapshot(self):
        self.build("store.c")
        self.leaks(23, "--format", "heapsnapshot", "--output", "heap", "./app", "7")
        heap = json.loads(self.read("heap"))
        names = [heap["strings"][name] for name in heap["nodes"][1::6]]
        self.assertEqual(names.count("Entry"), 7)
        self.assertIn('key "6"', names)
        self.assertNotIn("swordfish", self.read("heap"))
