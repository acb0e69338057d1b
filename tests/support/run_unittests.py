"""usage: run_unittests.py MODULE...

Runs the unittest modules of the current directory, and names each test that was skipped. A skip
whose reason starts with "this target" is as good as it can be. Any other is the machine's lack:
the status is then 77, which CTest lists as skipped, or 1 if ARCRT_REQUIRE_ALL is ON.
"""
import os
import sys
import unittest


def run(suite: unittest.TestSuite) -> tuple[int, unittest.TestResult]:
    """The exit status, and the result that it comes from."""
    result = unittest.TextTestRunner().run(suite)
    for test, reason in result.skipped:
        print(f"skipped {test.id()}: {reason}")
    if not result.wasSuccessful() or not (result.testsRun or result.skipped):
        return 1, result
    if all(reason.startswith("this target") for _, reason in result.skipped):
        return 0, result
    if os.environ.get("ARCRT_REQUIRE_ALL") == "ON":
        print("ARCRT_REQUIRE_ALL forbids that.")
        return 1, result
    return 77, result


if __name__ == "__main__":
    sys.path.insert(0, os.getcwd())
    sys.exit(run(unittest.defaultTestLoader.loadTestsFromNames(sys.argv[1:]))[0])
