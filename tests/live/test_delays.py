# SPDX-License-Identifier: BSD-2-Clause
"""Who held the CPU that a task waited for. It needs no PMU."""

import os

from tests.support.faults import CPUS, FAULTS, FaultsTest, read_numbers, script
from tests.support.tool import needs_root, rows_where

# The kernel's weight for this is 335, against 1024.
LIGHT_NICE = 5


@needs_root
class Delays(FaultsTest):
    exclusive = True

    def spinners(self, count):
        """In one session, since the kernel may otherwise give each session an equal share."""
        spin = "fork { ids burn 600000000 } " * count
        process = self.spawn(*script(f"cpu {CPUS[-1]} {spin} reap"))
        return [read_numbers(process)[0] for _ in range(count)]

    def record(self, work):
        victim = script(f"name victim cpu {CPUS[-1]} {work}")
        self.tool("record", *FAULTS, "-o", "profile", "--", *victim)

    def test_two_spinners_with_shares_of_three_to_one_hold_the_cpu_in_that_ratio(self):
        heavy, light = self.spinners(2)
        os.setpriority(os.PRIO_PROCESS, light, LIGHT_NICE)
        self.record("burn 1200000")
        rows = self.json("report", "--view", "delays", "profile")["rows"]
        held = {
            pid: sum(row["delay_ns"] for row in rows if row["holder"]["pid"] == pid)
            for pid in (heavy, light)
        }
        self.assertAlmostEqual(held[heavy] / (held[heavy] + held[light]), 0.75, delta=0.10)

        summary = self.json("report", "profile")
        (victim,) = rows_where(summary, comm="victim")
        self.assertWithin(sum(row["delay_ns"] for row in rows), victim["runqueue_ns"], 0.001)
        finding = summary["findings"][0]
        self.assertEqual((finding["code"], finding["evidence"]), ("delay", "observed"))
        self.assertEqual(finding["neighbour"]["pid"], heavy)
        self.assertIn("cpu.weight", finding["next"])

    def test_stat_names_the_main_holder(self):
        (spinner,) = self.spinners(1)
        victim = script(f"name victim cpu {CPUS[-1]} burn 300000")
        (row,) = rows_where(self.json("stat", "--off-cpu", *FAULTS, "--", *victim), comm="victim")
        self.assertEqual(row["main_holder"]["pid"], spinner)

    def test_a_task_that_only_sleeps_is_not_delayed(self):
        self.record("nap 500000")
        findings = self.json("report", "profile")["findings"]
        self.assertNotIn("delay", [finding["code"] for finding in findings])
