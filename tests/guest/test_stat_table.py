# SPDX-License-Identifier: BSD-2-Clause
"""stat's columns for cache events, from counts that were injected into the test PMU."""

import csv
import io
import re

from tests.guest.harness import GuestTest

JOB = "inject name=web cache-misses=2500 cache-references=10000 instructions=500000 cycles=250000"


class StatTable(GuestTest):
    def test_the_default_events_give_the_ratios_that_were_injected(self):
        self.guest.set_pmu(clock=0)
        table = self.sh(f"cacheblame stat -- {JOB}").stdout
        self.assertRegex(table, r"cache-misses +2,500 +LLC +exact")
        self.assertRegex(table, r"COMM +cache-misses +SHARE +cache-references +MISS% +MPKI +IPC ")
        self.assertRegex(table, r"web +2,500 +100\.0% +10,000 +25\.0% +5\.00 +2\.00 ")
        [row] = csv.DictReader(io.StringIO(self.sh(f"cacheblame stat -x, -- {JOB}").stdout))
        keys = ["cache-misses.miss_ratio", "cache-misses.mpki", "ipc"]
        self.assertEqual([float(row[key]) for key in keys], [0.25, 5, 2])

    def test_all_events_get_a_column_and_scaled_ones_show_their_coverage(self):
        result = self.sh("cacheblame stat -e all -- inject spin=300000")
        titles = " ".join(re.findall(r"^ *PID .*", result.stdout, re.M)).split()
        names = set(re.findall(r"^  (\S+) .* (?:scaled|exact) ", result.stdout, re.M))
        self.assertGreater(len(names), 42)
        # On a full page, these two may be shown through IPC alone.
        self.assertLessEqual(names - set(titles), {"instructions", "cycles"})
        self.assertRegex(result.stdout, r"cycles +~[\d,]+ \(\d+%\) +scaled")
        self.assertLessEqual(max(map(len, result.stdout.splitlines())), 160)
        self.assertLess(len(result.stderr.splitlines()), 10)
