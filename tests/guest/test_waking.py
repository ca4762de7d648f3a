# SPDX-License-Identifier: BSD-2-Clause
"""Misses after waking, and who missed meanwhile, against the cache model's truth."""

from tests.guest.harness import GuestTest
from tools.guest.waking import MACHINE, Scenario, compare


class Estimates(GuestTest):
    machine = MACHINE
    workloads = ("evictions",)

    def compare(self, scenario, victim_ms=200, period=31):
        return compare(self.guest, scenario, victim_ms, period)

    def assertClose(self, scenario):
        result = self.compare(scenario)
        self.assertGreater(result.true_reload, result.misses / 2, result)
        self.assertWithin(result.reload, result.true_reload, 0.15)
        self.assertLess(result.blame_error, 0.15, result)

    def test_a_shared_cache_is_blamed_on_the_evictor_on_another_cpu(self):
        self.assertClose(Scenario(shared=True, victim=256, first=2048, second=128))

    def test_a_private_cache_is_not_blamed_on_a_bigger_thrasher_on_another_cpu(self):
        self.assertClose(
            Scenario(False, victim=256, first=1024, second=2048, second_elsewhere=True)
        )

    def test_neighbours_that_fit_beside_the_victim_cost_it_next_to_nothing(self):
        # It misses so seldom that the others' settings give 100 samples, and an error of 10%.
        scenario = Scenario(shared=True, victim=128, first=128, second=64)
        result = self.compare(scenario, victim_ms=400, period=7)
        self.assertLess(result.true_reload, 0.02 * result.misses, result)
        self.assertIsNotNone(result.reload, result)
        self.assertLess(result.reload, 0.15 * result.misses, result)

    def test_a_moment_awake_between_two_waits_does_not_hide_the_first_evictor(self):
        self.assertClose(Scenario(shared=True, victim=256, first=2048, second=64, turns="doze"))
