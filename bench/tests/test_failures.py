"""What fails a run, with shell scripts for workers."""

import json
import os
import tempfile
import unittest
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path
from unittest import mock

from runner import catalog, cli, judge, measure, report
from runner.build import Build
from runner.results import BenchError, CaseResult, check_result

from .samples import timed

CASE = catalog.race("work", "work", 800, ("rc", "gobject"), 0.6, catalog.over("malloc", 1.0))


def prints(ns: int = 100, checksum: int = 7) -> str:
    return f"echo '{json.dumps({'ns': ns, 'checksum': checksum, 'peak_kib': 1})}'"


class Workers(unittest.TestCase):
    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.build = Build(Path(directory.name), {}, {"glibc": ""}, {})
        (self.build.directory / "bench").mkdir()
        for name in (*catalog.BUILDS, "rc", "gobject", "malloc"):
            self.script(name, prints())

    def script(self, worker: str, body: str) -> None:
        self.build.program(worker).write_text(f"#!/bin/sh\n{body}\n", encoding="utf-8")
        self.build.program(worker).chmod(0o755)

    def assert_fails(self, body: str, message: str) -> None:
        self.script("rc", body)
        for rounds in (None, 2):
            with self.assertRaisesRegex(BenchError, message):
                measure.measure(CASE, self.build, rounds)

    def test_silence_fails(self) -> None:
        self.assert_fails("true", "rc/glibc .* gave no result")

    def test_a_partial_result_fails(self) -> None:
        self.assert_fails("""echo '{"ns": 5, "peak_kib": 1}'""", "without 'checksum'")

    def test_zero_time_fails(self) -> None:
        self.assert_fails(prints(ns=0), "rc/glibc .* took zero time")

    def test_another_checksum_fails(self) -> None:
        self.assert_fails(prints(checksum=8), "checksum of rc/glibc is 8")

    def test_a_bad_status_fails_despite_a_result(self) -> None:
        self.assert_fails(prints() + "; exit 4", "status 4")

    def test_a_complaint_on_stderr_fails_despite_a_result(self) -> None:
        self.assert_fails(prints() + "; echo cannot be preloaded >&2", "cannot be preloaded")

    def test_a_worker_that_should_exist_and_does_not_fails(self) -> None:
        self.build.program("rc").unlink()
        with self.assertRaisesRegex(BenchError, "rc/glibc .* gave no result"):
            measure.measure(CASE, self.build, 2)

    def test_a_limit_on_an_absent_peer_is_skipped_and_not_met(self) -> None:
        self.build.program("malloc").unlink()
        self.build.absent["malloc"] = "a package"
        rows = report.limit_rows(CASE, measure.measure(CASE, self.build, 2)["rounds"])
        self.assertEqual([rows[0][-1], rows[-1][-1]], ["missed", "skipped"])

    def test_allocator_settings_do_not_reach_a_worker(self) -> None:
        self.script("rc", f'test -z "$MALLOC_CONF" && {prints()}')
        with mock.patch.dict(os.environ, MALLOC_CONF="tcache:false"):
            self.assertIn("rc/glibc", measure.measure(CASE, self.build, None)["rounds"])

    def test_each_round_runs_everybody_once_in_a_changing_order(self) -> None:
        log = self.build.directory / "log"
        for name in ("arcrt", "rc"):
            self.script(name, f"test $2 = 800 && echo {name} >> '{log}'; {prints()}")
        measure.measure(CASE, self.build, 8)
        order = log.read_text(encoding="utf-8").split()
        self.assertEqual(len(order), 16)
        self.assertEqual(set(zip(order[::2], order[1::2])), {("arcrt", "rc"), ("rc", "arcrt")})


class Results(unittest.TestCase):
    def test_an_entrant_with_no_samples_fails(self) -> None:
        result = CaseResult(screening={}, rounds={"arcrt": timed(1), "rc/glibc": []})
        with self.assertRaisesRegex(BenchError, "result of rc is missing"):
            check_result("work", result, ["arcrt", "rc"])

    def test_a_checksum_from_the_screening_counts_too(self) -> None:
        screening = {"rc/glibc": timed(1, n=2), "rc/mimalloc": timed(1, n=2, checksum=9)}
        with self.assertRaisesRegex(BenchError, "rc/mimalloc is 9"):
            check_result("work", CaseResult(screening=screening, rounds={}), [])

    def test_a_missing_size_fails(self) -> None:
        with self.assertRaisesRegex(BenchError, "size is missing"):
            judge.size_of(catalog.CASES["bytes24"], {"arcrt": timed(1)})


class CommandLine(unittest.TestCase):
    def test_bad_input_is_named(self) -> None:
        for arguments, message in ((["--only", "alloc,tree11"], "'tree11'"),
                                   (["--against", "no such commit"], "not a commit"),
                                   (["--write-docs", __file__], "not JSON")):
            with redirect_stderr(StringIO()) as errors:
                self.assertEqual(cli.main(arguments), 1)
            self.assertIn(message, errors.getvalue())
