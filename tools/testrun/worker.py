# SPDX-License-Identifier: BSD-2-Clause
"""List or run unittest tests, in a process that the runner can time and end.

    worker.py list TIER
    worker.py run TIER/MODULE.CLASS.METHOD...

A test class may set `time_limit` (seconds for each test), `exclusive` (nothing else runs
meanwhile) and `job` (classes with the same one share a process; the default is the module).
A test that fails only by exceptions with `repeatable` set gets up to two more runs.
"""

import importlib
import json
import os
import sys
import traceback
import unittest
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
# Starts a line of the output that is meant for the runner.
MARK = "\x1erun-tests "
REPEATS = 2


def enter(tier: str) -> None:
    sys.path[:1] = [str(ROOT / "tests" / tier), str(ROOT)]


def flatten(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        yield from flatten(test) if isinstance(test, unittest.TestSuite) else [test]


def load(module: str) -> list[unittest.TestCase]:
    suite = unittest.defaultTestLoader.loadTestsFromModule(importlib.import_module(module))
    # A class that was only imported belongs to the module that defines it.
    return [test for test in flatten(suite) if test.id().startswith(f"{module}.")]


def list_tests(tier: str) -> Iterator[dict[str, Any]]:
    for path in sorted((ROOT / "tests" / tier).glob("test_*.py")):
        try:
            tests = load(path.stem)
        except Exception:
            yield {"name": f"{tier}/{path.stem}", "error": traceback.format_exc()}
            continue
        if not tests:
            yield {"name": f"{tier}/{path.stem}", "error": "this file has no tests"}
        for test in tests:
            yield {
                "name": f"{tier}/{test.id()}",
                "job": getattr(test, "job", path.stem),
                "exclusive": getattr(test, "exclusive", False),
            }


def tell(**message: object) -> None:
    sys.stdout.flush()
    os.write(1, f"\n{MARK}{json.dumps(message)}\n".encode())


class Result(unittest.TestResult):
    """Tells the runner one verdict for each test, and for each fixture that fails or skips."""

    def __init__(self, tier: str, may_repeat: bool) -> None:
        super().__init__()
        self.tier = tier
        self.may_repeat = may_repeat
        self.to_repeat: list[str] = []
        self.excuses: list[str] = []

    def note_excuse(self, err: Any) -> None:
        if err and self.may_repeat and getattr(err[1], "repeatable", False):
            self.excuses.append(str(err[1]))

    def addFailure(self, test: unittest.TestCase, err: Any) -> None:
        self.note_excuse(err)
        super().addFailure(test, err)

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        self.note_excuse(err)
        super().addSubTest(test, subtest, err)

    def startTest(self, test: unittest.TestCase) -> None:
        self.flush_fixtures()
        tell(start=f"{self.tier}/{test.id()}", limit=getattr(test, "time_limit", None))

    def stopTest(self, test: unittest.TestCase) -> None:
        self.tell_verdict(test)

    def flush_fixtures(self) -> None:
        for fixture, reason in self.errors:
            tell(test=f"{self.tier}/{fixture.id()}", verdict="failed", detail=reason)
        for fixture, reason in self.skipped:
            tell(test=f"{self.tier}/{fixture.id()}", verdict="skipped", detail=reason)
        self.errors, self.skipped = [], []

    def tell_verdict(self, test: unittest.TestCase) -> None:
        faults = self.errors + self.failures + self.expectedFailures
        details = [text if part is test else f"{part}\n{text}" for part, text in faults]
        details += ["it passed, but is marked as failing" for _ in self.unexpectedSuccesses]
        verdict = "failed" if details else "skipped" if self.skipped else "passed"
        details = details or [reason for _, reason in self.skipped]
        if self.excuses and len(self.excuses) == len(details):
            self.to_repeat.append(test.id())
            tell(again=f"{self.tier}/{test.id()}", detail=self.excuses[0])
        else:
            tell(test=f"{self.tier}/{test.id()}", verdict=verdict, detail="\n".join(details))
        self.errors, self.failures, self.skipped, self.excuses = [], [], [], []
        self.expectedFailures, self.unexpectedSuccesses = [], []


def run_tests(tier: str, names: list[str], repeats: int = REPEATS) -> None:
    modules = dict.fromkeys(name.split(".")[0] for name in names)
    tests = [test for module in modules for test in load(module) if test.id() in names]
    result = Result(tier, may_repeat=repeats > 0)
    unittest.TestSuite(tests).run(result)
    result.flush_fixtures()
    if result.to_repeat:
        run_tests(tier, result.to_repeat, repeats - 1)


def main() -> None:
    tier = sys.argv[2].split("/")[0]
    enter(tier)
    if sys.argv[1] == "list":
        json.dump(list(list_tests(tier)), sys.stdout)
    else:
        run_tests(tier, [name.split("/", 1)[1] for name in sys.argv[2:]])


if __name__ == "__main__":
    main()
