"""Generated threaded programs, against what they say they leak and against LeakSanitizer."""
import json
import re

from harness import SCENARIOS, Case


class Generated(Case):
    def test_it_finds_all_that_leaksanitizer_finds_and_nothing_false(self):
        compared = 0
        for seed in map(str, range(20)):
            ours = self.launch(str(SCENARIOS / "generated_debug"), seed, ARC_OPTIONS="format=json")
            found = {int(finding["path"][0]["type"][1:])
                     for finding in json.loads(ours.stderr)["findings"] if finding["leak"]}
            theirs = self.launch(str(SCENARIOS / "generated_lsan"), seed,
                                 LSAN_OPTIONS="report_objects=1:symbolize=0")
            sizes = map(int, re.findall(r"^0x\w+ \((\d+) bytes\)", theirs.stderr, re.MULTILINE))
            by_lsan = {(size - 48) // 16 for size in sizes if size >= 48}
            self.assertEqual(by_lsan - found, set(), seed)
            self.assertEqual(found - set(map(int, ours.stdout.split())), set(), seed)
            compared += len(by_lsan)
        self.assertGreater(compared, 500)
