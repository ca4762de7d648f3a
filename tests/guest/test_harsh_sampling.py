# SPDX-License-Identifier: BSD-2-Clause
"""Sampling on a PMU that throttles, skids, masks, forgets and costs, as real ones do."""

from collections import Counter

from tests.guest.harness import POSING, GuestTest, on_each_kernel
from tests.guest.reports import (
    MISSES,
    PATHS,
    event,
    explanations,
    shares_by_path,
    steady_split,
)
from tests.support.stacks import Stacks
from tests.support.tool import rows_where, warning_codes

CAP = "/proc/sys/kernel/perf_event_max_sample_rate"
# The guest's Skylake counts this at retirement.
DRAM, DRAM_CODE = "dram-loads", "r3d3"


def steady(rounds):
    """At a cap of 1,000 a lap has about 80 samples, so they put the split within 1.3 points."""
    return steady_split(rounds, min(rounds, 1000))


class HarshTest(GuestTest):
    machine = POSING

    def record(self, arguments, before=""):
        return self.json("record", f"--mode on-cpu {arguments}", before)


class Throttling(HarshTest):
    def assertLosesLittle(self, report):
        misses = event(report, MISSES)
        self.assertWithin(misses["sampling"]["weight"], misses["total"], 0.02)
        shares = shares_by_path(self.json("report", "--view stacks"))
        for path, tenths in PATHS.items():
            self.assertWithin(shares[path], tenths / 10, slack=0.03)

    def test_default_record_loses_under_two_percent_at_a_low_cap(self):
        for cap in (1000, 2000, 4000):
            with self.subTest(cap):
                self.sh(f"echo {cap} >{CAP}")
                self.assertLosesLittle(self.json("record", f"-- inject {steady(8000)}"))

    def test_at_one_sample_a_tick_they_are_few_and_the_cap_is_named(self):
        self.sh(f"echo 250 >{CAP}")  # as 1,000 is on a kernel with that many ticks
        report = self.record(f"--unwind fp -- inject {steady(40000)}")
        misses = event(report, MISSES)
        sampled = misses["sampling"]
        self.assertGreater(sampled["weight"] + sampled["period"], 0.97 * misses["total"])
        self.assertIn("sample-cap-low", warning_codes(report))

    def test_and_when_the_cap_falls_in_mid_run(self):
        work = f"inject {steady(4000)} write={CAP}=1000 {steady(4000)}"
        self.assertLosesLittle(self.json("record", f"-- {work}"))

    def test_and_when_the_kernel_lowers_it_for_a_slow_handler(self):
        self.guest.set_pmu(timed=1, overflow_ns=100_000)
        self.assertLosesLittle(self.json("record", f"-- inject {steady(8000)}"))
        self.assertLess(int(self.sh(f"cat {CAP}").stdout), 2500)


class Costs(HarshTest):
    def test_the_reported_cost_of_samples_includes_their_interrupts(self):
        def cost(overflow_ns):
            self.guest.set_pmu(overflow_ns=overflow_ns)
            report = self.record(f"-e {MISSES} -c 10007 --unwind fp -- inject {steady(500)}")
            return report["cost"]["sampling_ns"] / event(report, MISSES)["sampling"]["samples"]

        self.assertWithin(cost(50_000) - cost(0), 50_000, 0.15)

    def test_max_overhead_bounds_the_time_that_interrupts_really_take(self):
        self.guest.set_pmu(overflow_ns=100_000)
        # A tenth of the CPU pays for 1,000 of those in a second, where 4,000 are the default.
        work = f"inject {steady(10000)}"
        report = self.record(f"-e {MISSES} --unwind fp --max-overhead 10 -- {work}")
        interrupts_ns = event(report, MISSES)["sampling"]["samples"] * 100_000
        self.assertBetween(interrupts_ns / report["duration_ns"], 0.02, 0.1)

    def test_a_sampler_that_is_counted_itself_backs_off_or_says_so(self):
        self.guest.set_pmu(handler_misses=300)
        work = f"-e {MISSES} --unwind fp -- inject {steady(6000)}"
        report = self.record(work)
        self.assertBetween(event(report, MISSES)["total"], 60e6, 60e6 * 1.02)
        self.assertNotIn("sampler-counted", warning_codes(report))
        report = self.record(f"-c 3001 {work.replace('6000', '200')}")
        self.assertRegex(explanations(report), r"at least 10% of cache-misses is the sampler's own")


class Periods(HarshTest):
    def test_at_a_frequency_a_driver_that_gives_the_next_period_biases_nothing(self):
        self.guest.set_pmu(next_period=1)
        phases = f"in=alpha repeat=50 {MISSES}=9000 spin=100 end sleep=20 in=beta {MISSES}=1000"
        report = self.record(f"-e {MISSES} -F 1000 -- inject repeat=30 {phases} end")
        misses = event(report, MISSES)
        self.assertBetween(misses["sampling"]["weight"], 0.97 * misses["total"], misses["total"])

    def test_ibs_gets_multiples_of_16_and_follows_each_change_of_period(self):
        self.guest.pose_as("zen4")
        report = self.record("-e cycles --unwind fp --max-overhead 0.01 -- inject spin=2500000")
        cycles = event(report, "cycles")["sampling"]
        self.assertEqual((cycles["precision"], cycles["period"] % 16), ("exact", 0))
        self.assertGreater(cycles["weight"] / cycles["samples"], 600_000)

    def test_a_period_below_the_drivers_least_is_raised_with_a_warning(self):
        self.guest.pose_as("sapphire-rapids")
        work = f"inject repeat=20 {DRAM_CODE}=128 spin=1000 end"
        report = self.record(f"-e {DRAM}:ppp -c 101 -- {work}")
        sampling = report["events"][0]["sampling"]
        self.assertEqual((sampling["period"], sampling["precision"]), (128, "exact"))
        self.assertEqual(warning_codes(report)[0], "period-adjusted")


@on_each_kernel
class Skid(GuestTest):
    WORK = f"inject record-calls cpu=1 in=alpha repeat=40 {DRAM_CODE}=101 {MISSES}=101 end"

    def leaves(self, name, unwind):
        """The two innermost functions of the samples, and what the profile says of its lines."""
        arguments = f"-e {name} -c 101 --mode on-cpu --unwind {unwind} -- {self.WORK}"
        precision = self.json("record", arguments)["events"][0]["sampling"]["precision"]
        leaves = Counter()
        for row in self.json("report", "--view stacks")["rows"]:
            self.assertEqual(row["kernel"], [])
            leaves[tuple(row["user"][-2:])] += row["counts"][name] // 101
        return leaves, precision

    def test_an_event_counted_at_retirement_is_exact_unasked_with_every_unwinder(self):
        # The interrupt comes in the function itself, in one that it calls, or in its caller.
        self.guest.set_pmu(skid=20)
        for unwind in ("dwarf", "fp", "lbr", "none"):
            with self.subTest(unwind):
                leaves, precision = self.leaves(DRAM, unwind)
                self.assertEqual(precision, "exact")
                self.assertEqual({leaf[-1] for leaf in leaves}, {"cause"})
                self.assertEqual(leaves.total(), 40)
                self.assertNotIn(("cause", "cause"), leaves)


class SkidOfOthers(GuestTest):
    def test_callers_that_were_taken_after_the_leaf_returned_come_with_a_warning(self):
        for skid, warned in ((4, False), (60, True)):
            self.guest.set_pmu(skid=skid)
            report = self.json("record", f"-e {DRAM} -c 101 --mode on-cpu -- {Skid.WORK}")
            self.assertEqual("callers-skidded" in warning_codes(report), warned)

    def test_an_event_that_is_not_counted_at_retirement_is_called_skidded_even_with_pp(self):
        self.guest.set_pmu(skid=40, retired=DRAM_CODE)
        report = self.json("record", f"-e {MISSES}:pp -c 101 --mode on-cpu -- {Skid.WORK}")
        self.assertEqual(report["events"][0]["sampling"]["precision"], "skidded")
        self.assertRegex(explanations(report), "not known to be counted at retirement")
        self.assertIn("lines are skidded", self.sh("cacheblame report").stdout)


class Branches(GuestTest):
    def test_calls_from_before_a_switch_are_said_to_be_wiped(self):
        self.guest.set_pmu(branches_wiped=1)
        work = f"inject record-calls sleep=100 in=alpha repeat=30 {MISSES}=101 end"
        self.json("record", f"-e {MISSES} -c 101 --mode on-cpu --unwind lbr -- {work}")
        stacks = Stacks(self.json("report", "--view stacks"))
        self.assertIn("lbr-wiped", stacks.warnings)
        wiped = stacks.through("[cut: branch records wiped]", "alpha", "cause")
        self.assertEqual(sum(wiped.values()), 30, stacks)


@on_each_kernel
class VirtualMachines(GuestTest):
    def test_samples_in_a_guest_are_named_so_and_precise_ones_are_said_to_be_off_there(self):
        work = f"inject cpu=1 repeat=50 {MISSES}:G=101 {DRAM_CODE}:G=1010 {DRAM_CODE}=101 end"
        report = self.json("record", f"-a -e {MISSES},{DRAM} -c 101 --mode on-cpu -- {work}")
        self.assertRegex(explanations(report), f"91% of {DRAM}: .* off while a virtual machine")
        rows = [
            row for row in self.json("report", "--view stacks")["rows"] if row["counts"][MISSES]
        ]
        self.assertEqual(
            [(row["user"], row["kernel"], row["counts"][MISSES]) for row in rows],
            [(["[in a virtual machine]"], [], 5050)],
        )


class MaskableInterrupt(HarshTest):
    # It misses at one rate all the time, so it has no reload. Each switch misses too.
    WORK = "inject name=subject repeat=300 repeat=20 {0}=10 spin=20 end sleep=1 end"

    def setUp(self):
        super().setUp()
        self.guest.pose_as("arm")
        self.guest.set_pmu(timed=0)

    def test_the_schedulers_misses_are_not_taken_for_reload(self):
        self.guest.set_pmu(switch_misses=100)
        name = "LLC-load-misses"
        report = self.json("stat", f"--off-cpu -c 101 -- {self.WORK.format(name)}")
        [row] = rows_where(report, comm="subject")
        self.assertLess(row["reload"][name], 0.1 * row["counts"][name], row)

    def test_without_the_kernels_addresses_reload_comes_with_a_warning(self):
        self.sh("echo 2 >/proc/sys/kernel/kptr_restrict")
        report = self.json("stat", "--off-cpu -- true")
        self.assertIn("reload-includes-switch", warning_codes(report))

    def test_weight_lost_with_interrupts_off_is_not_blamed_on_throttling(self):
        self.guest.set_pmu(switch_misses=1000)
        report = self.record("-a -c 101 -- inject repeat=100 sleep=1 end")
        self.assertRegex(explanations(report), "no sample stands for .* with interrupts off")
        self.assertNotIn("throttl", explanations(report))
