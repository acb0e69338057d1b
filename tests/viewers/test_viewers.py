"""The formats heapsnapshot and pprof, from a file and from an exit, read by DevTools and pprof."""
import re

from building import Built
from devtools import DevTools
from harness import ARC_LEAKS, FIXTURES


class Viewers(Built):
    def write_both(self, form):
        """Each file is of a store with 50 entries of 1048 bytes."""
        self.build("store.c")
        sources = {"saved": ["--read", str(FIXTURES / "version1_grown.arcsnap")],
                   "at_exit": ["./app", "50"]}
        for name, source in sources.items():
            result = self.launch(ARC_LEAKS, "--format", form, "--output", name, *source)
            self.assertEqual(result.returncode, 23, result.stderr)
        return sources

    def pprof(self, *arguments):
        return self.tool("env", f"HOME={self.here}", "go", "tool", "pprof", "-unit=B", *arguments)

    def test_pprof_shows_paths_as_stacks(self):
        for name in self.write_both("pprof"):
            self.assertRegex(self.pprof("-traces", name),
                             r"made_in: +remember\s+52400B +Entry\s+Table\.buckets\s+"
                             r"Server\.cache\s+server \(global\)\n")
            self.assertRegex(self.pprof("-sample_index=inuse_objects", "-top", name),
                             r"\n +50B? .* Entry\n")

    def test_pprof_compares_two_files(self):
        self.write_both("pprof")
        self.launch(ARC_LEAKS, "--format", "pprof", "--output", "before", "--read",
                    str(FIXTURES / "version1.arcsnap"))
        self.assertRegex(self.pprof("-diff_base=before", "-top", "saved"), r"31440B .* Entry\n")

    def test_devtools_finds_each_type_at_its_distance(self):
        for name in self.write_both("heapsnapshot"):
            devtools = DevTools(self.here / f"profile-{name}")
            try:
                rows = devtools.summary_of(self.read(name))
            finally:
                devtools.close()
            distances = {re.sub(r"\s", "", row[0]): row[1] for row in rows if len(row) > 1}
            expected = {"Server": "2", "Table": "3", "Entry×50": "4", "(buffers)×51": "4",
                        "Session×2": "2", "Request": "2"}
            self.assertLessEqual(expected.items(), distances.items())
