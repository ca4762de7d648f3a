# SPDX-License-Identifier: BSD-2-Clause
"""Caused misses on the cache model, with default options. `make accuracy` is the long form."""

import json

from tests.guest.harness import GuestTest
from tests.support.tool import rows_where
from tools.guest.service_loads import COMES_AND_GOES, NO_EFFECT, STEADY
from tools.guest.services import EVENT, ONE_CPU, judge, prepare, report, run

# Evidence needs five windows of 320 ms with a control.
MS = 3000


class Services(GuestTest):
    machine = ONE_CPU
    workloads = ("service",)

    def row_of(self, neighbour):
        rows = report(self.guest, "evictors")["rows"]
        pair = ("web", neighbour)
        (row,) = [row for row in rows if (row["victim"]["comm"], row["evictor"]["comm"]) == pair]
        return row

    def accusations(self):
        findings = report(self.guest, "summary")["findings"]
        return [each for each in findings if "neighbour" in each and each["code"] != "delay"]

    def test_a_thrasher_outside_the_target_is_observed_with_its_true_share(self):
        hog = judge(self.guest, COMES_AND_GOES["the neighbour is outside the target"], MS)["hog"]
        self.assertEqual((hog.evidence, hog.finding), ("observed", "observed"))
        self.assertGreater(hog.true_share, 0.5)
        self.assertTrue(hog.is_within(0.10), hog)
        self.assertGreater(hog.slowdown, 0.05)

    def test_new_work_after_each_wake_up_is_not_blamed_on_a_logger(self):
        run(self.guest, NO_EFFECT["new work, and a logger that comes and goes"], MS)
        row = self.row_of("log")
        self.assertEqual((row["evidence"], row["reload"][EVENT] or 0), ("not-seen", 0))
        self.assertEqual(self.accusations(), [])

    def test_a_steady_thrasher_is_possible_even_with_slices_of_100_us(self):
        run(self.guest, STEADY["a steady thrasher; 100 us slices"], MS // 3)
        row = self.row_of("hog")
        self.assertEqual((row["evidence"], row["caused"][EVENT]), ("possible", None))
        (finding,) = [each for each in self.accusations() if each["victim"]["comm"] == "web"]
        self.assertEqual((finding["neighbour"]["comm"], finding["evidence"]), ("hog", "possible"))
        self.assertIn("cacheblame trial", finding["next"])

    def test_stat_has_the_evidence_without_stacks(self):
        load = COMES_AND_GOES["the victim never waits"]
        prepare(self.guest, load)
        self.sh(f"cacheblame stat --off-cpu --format json -o /tmp/counts -- {load.command(MS)}")
        (web,) = rows_where(json.loads(self.guest.read("/tmp/counts")), comm="web")
        evictor = web["main_evictor"][EVENT]
        self.assertEqual((evictor["comm"], evictor["evidence"]), ("hog", "observed"))


class Throttling(GuestTest):
    machine = ONE_CPU

    def test_a_cgroups_own_limit_is_named_and_no_neighbour_is(self):
        self.sh(
            "cd /sys/fs/cgroup; echo +cpu >cgroup.subtree_control; mkdir limited;"
            "echo 10000 50000 >limited/cpu.max"
        )
        self.addCleanup(self.sh, "echo -cpu >/sys/fs/cgroup/cgroup.subtree_control")
        self.sh("cacheblame record -e page-faults -- inject cgroup=/limited spin=600000")
        finding = report(self.guest, "summary")["findings"][0]
        self.assertEqual(finding["code"], "delay")
        self.assertNotIn("neighbour", finding)
        self.assertIn("cpu.max of /limited", finding["next"])
