# SPDX-License-Identifier: BSD-2-Clause
"""Too few counters, and counters that misbehave: a figure is right, marked or absent."""

import re

from tests.guest.harness import STEADY_CLOCK, GuestTest
from tests.guest.reports import ACCESSES, MISSES, event, explanations, states, steps
from tests.support.tool import rows_where, total
from tools.guest.pmu import CACHE_EVENTS, PARAMETERS

WORK = f"inject repeat=200 {ACCESSES}=5000 {MISSES}=1000 spin=500 end"
HELD_BY_OTHERS = r"(?i)(held|in use|taken|holds?|using).*(other|else)|(other|else).*(hold|us)"


class Defaults(GuestTest):
    def assertFits(self, report, counted):
        """These events are exact, and the rest are left out with a reason. None is scaled."""
        for entry in report["events"]:
            if entry["name"] in counted:
                self.assertEqual((entry["state"], entry["coverage"]), ("exact", 1.0), entry)
            else:
                self.assertEqual((entry["state"], entry["total"]), ("not-counted", None), entry)
                self.assertIn("counter", entry["reason"])
        self.assertEqual(total(report, MISSES), 200_000)

    def assertSampled(self, report, name):
        self.assertWithin(event(report, name)["sampling"]["weight"], total(report, name), 0.1)

    def test_stat_counts_the_whole_default_preset_on_four_counters(self):
        report = self.json("stat", f"-- {WORK}")
        self.assertFits(report, {MISSES, ACCESSES, "instructions", "cycles"})
        self.assertEqual(report["warnings"], [])

    def test_stat_keeps_the_pair_on_two_counters(self):
        self.guest.set_pmu(counters=2)
        self.assertFits(self.json("stat", f"-- {WORK}"), {MISSES, ACCESSES})

    def test_top_samples_its_misses_on_two_counters(self):
        self.guest.set_pmu(counters=2)
        report = self.json("top", f"-I 100s --max-overhead 0 -- {WORK}")
        self.assertFits(report, {MISSES})
        self.assertSampled(report, MISSES)

    def test_stat_off_cpu_leaves_room_for_its_sampler_and_the_watchdog(self):
        self.guest.set_pmu(held=1)
        report = self.json("stat", f"--off-cpu -- {WORK}")
        self.assertFits(report, {MISSES, ACCESSES})
        self.assertSampled(report, MISSES)

    def test_record_counts_and_samples_the_pair_on_four_counters(self):
        report = self.json("record", f"-- {WORK}")
        self.assertFits(report, {MISSES, ACCESSES})
        self.assertSampled(report, MISSES)
        self.assertSampled(report, ACCESSES)

    def test_record_still_samples_misses_on_two_counters(self):
        self.guest.set_pmu(counters=2)
        report = self.json("record", f"-- {WORK}")
        self.assertFits(report, {MISSES})
        self.assertSampled(report, MISSES)


class Multiplexing(GuestTest):
    machine = STEADY_CLOCK
    ROUND = {
        f"{cache}-{kind}": count * factor
        for factor, cache in enumerate(("L1-dcache", "LLC", "dTLB", "branch"), start=1)
        for kind, count in (("load-misses", 10), ("loads", 70))
    }

    def test_eight_events_on_four_counters_are_scaled_to_within_a_tenth(self):
        work = f"inject name=steady cpu=1 repeat=2000 {steps(self.ROUND)} spin=100 end"
        report = self.json("stat", f"-e {','.join(self.ROUND)} -- {work}")
        self.assertEqual(states(report), dict.fromkeys(self.ROUND, "scaled"))
        [row] = rows_where(report, comm="steady")
        for name, count in self.ROUND.items():
            self.assertWithin(row["counts"][name], 2000 * count, 0.1)
            self.assertWithin(total(report, name), 2000 * count, 0.1)
            self.assertBetween(row["coverage"][name], 0.4, 0.6)
            # A pair is one group, so it is on the PMU at the same moments.
            self.assertWithin(
                row["coverage"][name], row["coverage"][name.replace("-misses", "s")], 0.01
            )

    def test_a_row_that_a_counter_never_covered_is_null_and_a_covered_one_is_exact(self):
        work = f"inject cpu=1 repeat=30 fork name=brief {steps(self.ROUND)} end join sleep=1 end"
        rows = rows_where(self.json("stat", f"-e {','.join(self.ROUND)} -- {work}"), comm="brief")
        cells = [
            (name, row["counts"][name], row["coverage"][name])
            for row in rows
            for name in self.ROUND
        ]
        self.assertEqual(len(rows), 30)
        self.assertEqual({count for _, count, coverage in cells if coverage == 0}, {None})
        self.assertEqual(
            {(name, count) for name, count, coverage in cells if coverage == 1},
            {*self.ROUND.items()},
        )

    def test_every_event_at_once_takes_turns_and_those_that_lack_are_named(self):
        lacking = [name for name in CACHE_EVENTS if name.startswith("node")]
        self.guest.set_pmu(lacking=",".join(lacking))
        work = f"inject cpu=1 repeat=5000 {steps(self.ROUND)} spin=100 end"
        report = self.json("stat", f"-e all -- {work}")
        for name in CACHE_EVENTS:
            self.assertEqual(states(report)[name], "unsupported" if name in lacking else "scaled")
        for name, count in self.ROUND.items():
            self.assertWithin(total(report, name), 5000 * count, 0.15)


class Faults(GuestTest):
    def test_with_every_counter_held_no_figure_is_printed_and_the_cause_is_named(self):
        self.sh("inject pin=4 write=pinned=1 sleep=600000 & inject await=pinned")
        result = self.sh(f"cacheblame stat -e llc -- {WORK}", status=125)
        self.assertEqual(result.stdout, "")
        self.assertRegex(result.stderr, HELD_BY_OTHERS)

    def test_with_every_counter_held_the_other_commands_refuse_alike(self):
        self.sh("inject pin=4 write=pinned=1 sleep=600000 & inject await=pinned")
        for command, status in ((f"record -- {WORK}", 125), ("top -b -n 1", 1), ("serve", 1)):
            with self.subTest(command):
                result = self.sh(f"timeout 60 cacheblame {command}", status=status)
                self.assertEqual(result.stdout, "")
                self.assertRegex(result.stderr, HELD_BY_OTHERS)

    def assertNotPassedOffAsExact(self, report, cause):
        self.assertNotEqual(event(report, MISSES)["state"], "exact", report["events"])
        self.assertRegex(explanations(report), cause)
        self.assertIn(MISSES, explanations(report))

    def test_counters_taken_away_in_mid_run_are_named_and_later_rows_are_null(self):
        late = f"fork name=late {MISSES}=1000 spin=200000 end"
        work = f"inject name=early {MISSES}=500 {ACCESSES}=900 spin=100000 pin=4 {late}"
        report = self.json("stat", f"-e llc -- {work}")
        self.assertNotPassedOffAsExact(report, HELD_BY_OTHERS)
        self.assertIsNone(rows_where(report, comm="late")[0]["counts"][MISSES])

    def test_a_counter_that_fails_in_mid_run_is_named_and_later_rows_are_null(self):
        late = f"fork name=late {MISSES}=1000 spin=200000 end"
        work = f"inject {MISSES}=500 spin=100000 write={PARAMETERS}/failing={MISSES} {late}"
        report = self.json("stat", f"-e {MISSES} -- {work}")
        self.assertNotPassedOffAsExact(report, "counter")
        self.assertIsNone(rows_where(report, comm="late")[0]["counts"][MISSES])

    def test_counters_that_claim_to_run_but_never_move_give_no_count(self):
        self.guest.set_pmu(frozen="all")
        result = self.sh(f"cacheblame stat -e default -- {WORK}", status=None)
        self.assertRegex(result.stdout + result.stderr, r"(not|never) (move|advance|count)")
        self.assertIsNone(re.search(r"\b0 +\S* +exact", result.stdout), result.stdout)

    def test_cache_counters_that_stand_still_beside_moving_cycles_are_named(self):
        self.guest.set_pmu(frozen=f"{MISSES},{ACCESSES}")
        report = self.json("stat", f"-e llc,ipc -- {WORK} spin=300000")
        self.assertRegex(explanations(report), f"did not move.*{ACCESSES}")

    def test_counts_that_rise_while_no_samples_arrive_are_named_and_stay_exact(self):
        self.guest.set_pmu(silent="all")
        report = self.json("record", f"-e {MISSES} -c 101 -- {WORK}")
        sampling = event(report, MISSES)["sampling"]
        self.assertEqual((total(report, MISSES), sampling["samples"]), (200_000, 0))
        self.assertWithin(sampling["lost"], 200_000, 0.01)
        self.assertRegex(explanations(report), r"no samples?")
