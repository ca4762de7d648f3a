# SPDX-License-Identifier: BSD-2-Clause
"""The test runner must never call a broken run a success."""

import shutil
import subprocess
import tempfile
import textwrap
import unittest
from pathlib import Path

TOOLS = Path(__file__).resolve().parents[2] / "tools"


class RunTests(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copytree(TOOLS / "testrun", self.root / "tools/testrun")
        shutil.copy(TOOLS / "run-tests", self.root / "tools")

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)

    def python_tests(self, body):
        head = "import os, time, unittest\nclass T(unittest.TestCase):\n"
        self.write("tests/live/test_x.py", head + textwrap.indent(textwrap.dedent(body), " "))

    def unit_program(self, script):
        self.write("tests/unit/base/test_x.c", "")
        self.write("build/tests/unit/base/test_x", f"#!/bin/sh\n{script}")

    def expect(self, words, passed, failed, skipped):
        command = [self.root / "tools/run-tests", *words.split()]
        result = subprocess.run(command, capture_output=True, text=True)
        last_line = f"{passed} passed, {failed} failed, {skipped} skipped"
        self.assertEqual(result.stdout.splitlines()[-1], last_line, result.stdout + result.stderr)
        self.assertEqual(result.returncode, 1 if failed else 0)
        return result.stdout

    def test_a_skip_is_counted_and_named(self):
        self.python_tests("def test_a(self): pass\ndef test_b(self): self.skipTest('no moon')")
        self.assertIn("live/test_x.T.test_b: no moon", self.expect("live", 1, 0, 1))

    def test_a_crash_and_a_hang_fail_and_later_tests_still_run(self):
        self.python_tests(
            """
            time_limit = 2
            def test_a(self): os._exit(0)
            def test_b(self): time.sleep(60)
            def test_c(self): pass
            """
        )
        self.assertIn("no result within 2 s", self.expect("live", 1, 2, 0))

    def test_only_a_repeatable_failure_gets_more_runs_and_at_most_two(self):
        self.python_tests(
            """
            class Noise(AssertionError): repeatable = True
            def first_time(self, error):
                if not os.path.exists(self.id()):
                    os.mkdir(self.id())
                    raise error("too high")
            def test_once(self): self.first_time(self.Noise)
            def test_in_a_subtest(self):
                with self.subTest(): self.first_time(self.Noise)
            def test_always(self): raise self.Noise
            def test_plain(self): self.first_time(AssertionError)
            def test_mixed(self):
                with self.subTest(): raise self.Noise
                self.first_time(AssertionError)
            """
        )
        output = self.expect("live", 2, 3, 0)
        self.assertIn("again  live/test_x.T.test_once: too high", output)
        self.assertEqual(output.count("again  "), 4)
        self.assertEqual(output.splitlines()[-2], "4 repeats")

    def test_a_failing_subtest_or_fixture_fails(self):
        self.python_tests(
            """
            def test_a(self):
                with self.subTest(): self.fail()
            @classmethod
            def tearDownClass(cls): raise OSError
            """
        )
        self.expect("live", 0, 2, 0)

    def test_an_empty_tier_and_an_unknown_name_fail(self):
        self.python_tests("def test_a(self): pass")
        self.expect("live fuzz", 1, 1, 0)
        self.expect("live test_a test_z", 1, 1, 0)

    def test_a_file_that_cannot_be_imported_fails(self):
        self.python_tests("def test_a(self): pass")
        self.write("tests/live/test_y.py", "import nothing_of_the_kind")
        self.expect("live", 1, 1, 0)
        listing = subprocess.run([self.root / "tools/run-tests", "--list"], capture_output=True)
        self.assertEqual(listing.returncode, 1)

    def test_a_unit_program_fails_by_its_exit_status_after_its_tests_passed(self):
        self.unit_program("echo '[ RUN      ] a'; echo '[       OK ] a'; echo leaked; exit 23")
        self.assertIn("leaked", self.expect("unit", 1, 1, 0))

    def test_a_unit_program_that_runs_no_test_fails(self):
        self.unit_program("true")
        self.expect("unit", 0, 1, 0)
