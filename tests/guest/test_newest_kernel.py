# SPDX-License-Identifier: BSD-2-Clause
"""The newest kernel, which can preempt a tracepoint's program. It has no test PMU."""

from tests.guest.harness import PREEMPTIBLE, GuestTest
from tests.support.faults import EVENT
from tests.support.tool import count, rows_where, total, warning_codes


class NewestKernel(GuestTest):
    machine = PREEMPTIBLE
    workloads = ("faults",)

    def test_whole_machine_record_has_counts_and_stacks_on_and_off_the_cpu(self):
        work = "faults name subject touch 3000 nap 200000"
        self.json("record", f"-a -e {EVENT} -c 7 --unwind dwarf -- {work}")
        stacks = rows_where(self.json("report", "--view stacks"), comm="subject")
        touching = [row for row in stacks if "fresh_pages_touch" in row["user"]]
        self.assertWithin(count(touching, EVENT), 3000, 0.02)
        waits = rows_where(self.json("report", "--view off-cpu"), comm="subject", cause="slept")
        [sleep] = [row for row in waits if "nap" in row["user"]]
        self.assertGreaterEqual(sleep["off_cpu_ns"], 0.95 * 200e6)

    def preempted(self, calm, urgent):
        """Counts `calm`, which a real-time process keeps interrupting to do `urgent`."""
        work = f"faults cpu 1 fork {{ realtime loop 1500 {{ nap 200 {urgent} }} }} {calm} reap"
        return self.json("stat", f"-e {EVENT} -- {work}")

    def test_no_child_is_missed_when_one_fork_preempts_another(self):
        report = self.preempted("loop 4000 { thread { } join }", "fork { } reap")
        self.assertEqual(len(report["rows"]), 2 + 1500)

    def test_no_count_is_lost_or_doubled_when_a_rename_is_preempted(self):
        report = self.preempted("loop 2000 { touch 2 loop 50 { name calm } }", "touch 1")
        alone = self.preempted("loop 2000 { touch 2 } name calm", "")
        self.assertWithin(total(report, EVENT), total(alone, EVENT) + 1500, slack=20)

    def test_renames_that_the_kernel_skips_are_warned_of(self):
        report = self.preempted("loop 100000 { name calm }", "name urgent")
        self.assertIn("programs-preempted", warning_codes(report))
