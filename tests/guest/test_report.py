# SPDX-License-Identifier: BSD-2-Clause
"""`report` on recordings of the test PMU's cache events."""

from tests.guest.harness import GuestTest
from tests.support.tool import rows_where, warning_codes


class MissRatio(GuestTest):
    def cause(self, rounds):
        steps = f"repeat={rounds} cache-references=1000 cache-misses=250 end"
        self.json("record", f"-c 97 --mode on-cpu -- inject {steps}")
        report = self.json("report", "--view functions")
        (row,) = rows_where(report, function="cause")
        return row["miss_ratio"]["cache-misses"], warning_codes(report)

    def test_a_function_has_the_ratio_that_it_was_built_with(self):
        ratio, _ = self.cause(rounds=100)
        self.assertAlmostEqual(ratio, 0.25, delta=0.01)

    def test_ten_samples_give_no_ratio_and_the_report_says_so(self):
        ratio, codes = self.cause(rounds=4)
        self.assertIsNone(ratio)
        self.assertIn("too-few-for-ratio", codes)
