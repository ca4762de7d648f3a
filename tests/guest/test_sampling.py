# SPDX-License-Identifier: BSD-2-Clause
"""Samples of hardware events, which arrive in an NMI, and the waits beside them."""

from tests.guest.harness import STEADY_CLOCK, GuestTest, on_each_kernel
from tests.guest.reports import MISSES, PATHS, event, explanations, split_steps, weight_by_path
from tests.support.tool import rows_where


def split(rounds, unit, extra=""):
    """A workload whose three call paths take 60, 30 and 10% of its misses."""
    return f"inject name=subject cpu=1 repeat={rounds} {split_steps(unit)} {extra} end"


class Sampling(GuestTest):
    def weight_by_path(self, name=MISSES):
        return weight_by_path(self.json("report", "--view stacks"), name)


@on_each_kernel
class WholeMachine(Sampling):
    def test_record_finds_each_miss_and_each_wait_at_its_stack(self):
        work = split(10, 101, f"in=beta {MISSES}:k=101 sleep=50")
        misses = event(self.json("record", f"-a -c 101 -- {work}"), MISSES)
        self.assertEqual((misses["state"], misses["total"]), ("exact", 110 * 101))
        self.assertEqual((misses["sampling"]["samples"], misses["sampling"]["lost"]), (110, 0))
        self.assertEqual(self.weight_by_path(), {"alpha": 6060, "beta": 4040, "delta": 1010})
        [in_kernel] = [row for row in self.json("report", "--view stacks")["rows"] if row["kernel"]]
        self.assertEqual(in_kernel["counts"][MISSES], 1010)
        self.assertLessEqual({"__x64_sys_ioctl", "inject"}, set(in_kernel["kernel"]))

        waits = rows_where(self.json("report", "--view off-cpu"), comm="subject", cause="slept")
        sleeps = [row for row in waits if "do_nanosleep" in row["kernel"]]
        self.assertEqual(sum(row["waits"] for row in sleeps), 10, waits)
        self.assertGreaterEqual(sum(row["off_cpu_ns"] for row in sleeps), 0.95 * 10 * 50e6)
        for row in sleeps:
            self.assertIn("main", row["user"])


class Rates(Sampling):
    machine = STEADY_CLOCK

    def test_frequency_mode_weighs_each_sample_by_its_own_period(self):
        # The phases take equally long and so get as many samples, but one misses thrice as much.
        phases = (
            "in=alpha repeat=3000 {0}=900 spin=100 end in=beta repeat=3000 {0}=300 spin=100 end"
        )
        report = self.json("record", f"-e {MISSES} -F 1000 -- inject cpu=1 {phases.format(MISSES)}")
        sampling = event(report, MISSES)["sampling"]
        self.assertIsNone(sampling["period"])
        self.assertWithin(sampling["samples"], 1000 * report["duration_ns"] / 1e9, 0.5)
        weights = self.weight_by_path()
        self.assertWithin(weights["alpha"], 2_700_000, 0.05)
        self.assertWithin(weights["beta"], 900_000, 0.05)

    def test_the_default_period_does_not_beat_with_a_loop_of_round_size(self):
        report = self.json("record", f"-- {split(4000, 100, 'spin=100')}")
        self.assertEqual(event(report, MISSES)["total"], 4_000_000)
        weights = self.weight_by_path()
        self.assertWithin(sum(weights.values()), 4_000_000, 0.05)
        for path, share in PATHS.items():
            self.assertWithin(weights[path] / sum(weights.values()), share / 10, slack=0.05)


class Limits(Sampling):
    def test_weight_lost_to_throttling_is_reported_from_the_exact_total(self):
        self.sh("echo 1000 >/proc/sys/kernel/perf_event_max_sample_rate")
        report = self.json("record", f"-e {MISSES} -c 3 -- {split(50, 300, 'spin=2000')}")
        misses = event(report, MISSES)
        self.assertEqual((misses["state"], misses["total"]), ("exact", 150_000))
        self.assertLess(misses["sampling"]["weight"], 75_000)
        self.assertWithin(misses["sampling"]["weight"] + misses["sampling"]["lost"], 150_000, 0.001)
        self.assertIn("throttl", explanations(report))

    def test_a_frequency_above_the_kernels_limit_names_the_setting(self):
        self.sh("echo 1000 >/proc/sys/kernel/perf_event_max_sample_rate")
        result = self.sh(f"cacheblame record -F 5000 -- {split(1, 1)}", status=None)
        self.assertIn("perf_event_max_sample_rate", result.stdout + result.stderr)

    def test_precision_that_the_pmu_lacks_steps_down_and_says_so(self):
        self.guest.set_pmu(max_precise=0)
        report = self.json("record", f"-e {MISSES}:pp -c 101 -- {split(10, 101)}")
        self.assertEqual(report["events"][0]["sampling"]["samples"], 100)
        self.assertRegex(explanations(report), "precis")


@on_each_kernel
class Precise(Sampling):
    def test_precise_samples_have_clean_stacks(self):
        name, work = "dram-loads:pp", split(10, 101).replace(MISSES, "r3d3")
        report = self.json("record", f"-e {name} -c 101 --mode on-cpu --unwind fp -- {work}")
        self.assertNotRegex(explanations(report), "precis")
        self.assertEqual(self.weight_by_path(name), {"alpha": 6060, "beta": 3030, "delta": 1010})
        for row in self.json("report", "--view stacks")["rows"]:
            self.assertEqual(row["kernel"], [])
            self.assertNotRegex(" ".join(row["user"]), "fffff")
