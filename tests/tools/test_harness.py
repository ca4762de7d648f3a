# SPDX-License-Identifier: BSD-2-Clause
"""What the tests' own base classes may excuse."""

import unittest
from unittest import mock

from tests.guest import harness
from tests.support.tool import Disturbed, ToolTest
from tools.guest.cache import Unavailable
from tools.guest.debian import HOST_ARCH


class Excess(ToolTest):
    def is_repeated(self, value):
        with self.assertRaisesRegex(AssertionError, f"is {value}, not between") as caught:
            self.assertBetween(value, 1000, 1150)
        return isinstance(caught.exception, Disturbed)

    def test_only_what_the_unreported_switches_explain_is_repeated(self):
        self.assertFalse(self.is_repeated(1151))
        self.finish(self.spawn("echo", '{"lost": {"tasks": 9, "switches": 2}, "switches": 99}'))
        self.assertEqual([self.is_repeated(n) for n in (999, 1278, 1279)], [False, True, False])

    def test_a_double_count_is_never_repeated(self):
        self.finish(self.spawn("echo", "note: the kernel did not report 500 context switches, so"))
        self.assertEqual([self.is_repeated(n) for n in (1999, 2000)], [True, False])


class Guests(unittest.TestCase):
    def test_a_value_that_is_too_high_is_named(self):
        with self.assertRaisesRegex(AssertionError, "it is 3, not between 1 and 2"):
            harness.GuestTest().assertBetween(3, 1, 2)

    def test_a_kernel_that_cannot_be_fetched_fails_in_ci_and_is_skipped_elsewhere(self):
        test = harness.GuestTest()
        test.machine = harness.LINUX_5_10 if HOST_ARCH == "amd64" else harness.ARM64
        self.enterContext(mock.patch.dict(harness.unavailable, {test.machine: Unavailable("no")}))
        for ci, expected in (True, Unavailable), (False, unittest.SkipTest):
            with mock.patch.object(harness, "IN_CI", ci), self.assertRaises(Exception) as caught:
                test.setUp()
            self.assertIsInstance(caught.exception, expected)
