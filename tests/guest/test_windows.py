# SPDX-License-Identifier: BSD-2-Clause
"""--strict-overhead where each read of a counter traps. The benchmark has its cost there."""

from tests.guest.harness import LINUX_5_10, POSING, GuestTest
from tests.guest.reports import MISSES, event, explanations
from tests.support.tool import rows_where, warning_codes

STRICT = f"-e {MISSES} --strict-overhead --max-overhead"


def storm(rounds):
    """Two processes that take turns, with 100 misses in each."""
    turns = f"repeat={rounds} {MISSES}=100 spin=10 yield end"
    return f"fork {turns} end {turns} join"


class SlowReads(GuestTest):
    machine = POSING

    def setUp(self):
        super().setUp()
        self.guest.set_pmu(read_ns=20_000)

    def test_a_steady_count_is_within_five_percent(self):
        report = self.json("stat", f"{STRICT} 5 -- inject {storm(8000)}")
        misses = event(report, MISSES)
        self.assertEqual(misses["state"], "scaled")
        self.assertLess(misses["coverage"], 0.5)
        self.assertWithin(misses["total"], 2 * 8000 * 100, 0.05)
        self.assertEqual(warning_codes(report), ["windows"])

    def test_a_burst_between_windows_is_told_from_the_machines_own_count(self):
        work = f"inject {MISSES}=5000 {storm(300)} sleep=20 {MISSES}=9000000"
        report = self.json("stat", f"-a {STRICT} 0.001 -- {work}")
        self.assertIn(f"the machine had 9065000 {MISSES}", explanations(report))


class OlderKernel(GuestTest):
    def test_tasks_that_end_between_windows_keep_their_rows(self):
        self.guest.set_pmu(read_ns=100_000)
        children = f"repeat=10 fork name=child spin=2000 {MISSES}=10 end join end"
        work = f"inject cpu=0 name=parent repeat=150 sleep=2 end {children}"
        report = self.json("stat", f"--off-cpu {STRICT} 0.01 -- {work}")
        self.assertLess(report["window_coverage"], 1)
        rows = rows_where(report, comm="child")
        self.assertEqual([row["on_cpu_ns"] > 0 for row in rows], [True] * 10)
        self.assertGreaterEqual(sum(row["switches"] for row in report["rows"]), 100)
        self.assertNotIn("estimate", [row["reload_state"] for row in report["rows"]])


class OldestKernel(OlderKernel):
    machine = LINUX_5_10
