# SPDX-License-Identifier: BSD-2-Clause
"""Times and switches, where no one context switch tells the whole of them."""

import json
import os
import statistics
import time
from pathlib import Path

from tests.support.cgroups import private_cgroup
from tests.support.faults import CPUS, FAULTS, FORK_FAULTS, FaultsTest, is_asleep, read_numbers
from tests.support.faults import can_use_realtime, resume, script
from tests.support.tool import needs_root, read_line, rows_where, wait_until, warning_codes


def kernel_sums(jobs):
    """Their time on a CPU, their time waiting for one, and how often they were given one."""
    lines = [Path(f"/proc/{job.pid}/schedstat").read_text().split() for job in jobs]
    return [sum(map(int, column)) for column in zip(*lines)]


@needs_root
class BriefSlices(FaultsTest):
    def test_they_last_as_long_as_by_the_clock(self):
        turns = "thread { name long loop 2000 { burn 150 yield } } loop 2000 { burn 50 yield } join"
        job = self.paused(turns, before=f"cpu {CPUS[-1]}")
        # Following waits, a session reads the clock at every switch.
        sessions = [
            self.start("stat", *FAULTS, "--by", "thread", "-p", job.pid, *options)
            for options in ([], ["--off-cpu"])
        ]
        self.finish(job)
        quick, clocked = (json.loads(self.finish(stat).stdout) for stat in sessions)
        for name, burnt_ns in ("long", 300e6), ("faults", 100e6):
            (row,), (peer,) = (rows_where(report, comm=name) for report in (quick, clocked))
            self.assertGreater(row["on_cpu_ns"], burnt_ns * 0.95)
            self.assertWithin(row["on_cpu_ns"], peer["on_cpu_ns"], 0.03)


@needs_root
class Intervals(FaultsTest):
    def test_a_woken_tasks_wait_for_the_cpu_is_kept_across_reports(self):
        if not can_use_realtime():
            self.skipTest("needs two CPUs and real-time scheduling")
        job = self.paused("ids pause", before=f"cpu {CPUS[-1]}")
        os.sched_setaffinity(0, CPUS[:1])
        self.addCleanup(os.sched_setaffinity, 0, CPUS)
        stat = self.start("stat", *FAULTS, "-p", job.pid, "-I", 20)
        before = kernel_sums([job])[1]
        read_numbers(self.spawn(*script(f"cpu {CPUS[-1]} realtime ids burn 300000")))
        resume(job)
        read_numbers(job)
        queued = kernel_sums([job])[1] - before
        self.finish(job)
        reports = map(json.loads, self.finish(stat).stdout.splitlines())
        rows = [row for report in reports for row in report["rows"]]
        self.assertWithin(sum(row["runqueue_ns"] for row in rows), queued, 0.1, slack=20e6)


@needs_root
class AmongManyThreads(FaultsTest):
    """Each review of moved threads then takes a while."""

    def setUp(self):
        super().setUp()
        top = private_cgroup(self)
        self.inside, self.outside = top.child("in"), top.child("out")
        self.paused("", before="loop 5000 { thread { nap 900000000 } }")
        self.job = self.paused("", before="loop 9 { thread { nap 900000000 } }")

    def test_a_move_soon_after_another_takes_every_thread_along(self):
        stat = self.start("stat", *FAULTS, "-G", self.inside.name)
        self.outside.add(self.job.pid)
        time.sleep(0.05)
        self.inside.add(self.job.pid)
        entered = time.monotonic()
        time.sleep(0.3)
        self.outside.add(self.job.pid)
        stayed_ns = 1e9 * (time.monotonic() - entered)
        (row,) = self.stop(stat)["rows"]
        self.assertWithin(row["off_cpu_ns"], 10 * stayed_ns, 0.3)

    def test_more_moves_than_can_be_followed_are_warned_of(self):
        stat = self.start("stat", *FAULTS, "-G", self.inside.name, "-I", 100)

        def is_warned():
            for cgroup in [self.inside, self.outside] * 10:
                cgroup.add(self.job.pid)
                time.sleep(0.005)
            return "moves-late" in warning_codes(json.loads(read_line(stat.stdout)))

        wait_until(is_warned, "the warning")


@needs_root
class WithinOneCgroup(FaultsTest):
    def setUp(self):
        super().setUp()
        self.cgroup = private_cgroup(self)

        if not Path("/proc/self/schedstat").exists():
            self.skipTest("needs a kernel that keeps run-queue time")

    def by_cgroup(self, *options):
        return self.start("stat", *FAULTS, "--by", "cgroup", *options)

    def own_row(self, report):
        (row,) = rows_where(report, cgroup=self.cgroup.name)
        return row

    def test_the_sums_of_many_brief_turns_are_the_kernels_own(self):
        turns = "loop 30 { loop 100 { touch 1 burn 20 yield } nap 2000 } ids pause"
        for target in [], ["-G", self.cgroup.name]:
            with self.subTest(target=target):
                jobs = [self.paused(turns, preexec_fn=self.cgroup.enter) for _ in range(6)]
                before = kernel_sums(jobs)
                stat = self.by_cgroup(*target)
                for job in jobs:
                    resume(job)
                for job in jobs:
                    read_numbers(job)
                    wait_until(lambda: is_asleep(job.pid), "the workload to pause")
                report = self.stop(stat)
                ran, queued, arrivals = (b - a for a, b in zip(before, kernel_sums(jobs)))
                for job in jobs:
                    self.finish(job)

                row = self.own_row(report)
                self.assertFaults([row], 18000)
                self.assertWithin(row["runqueue_ns"], queued, 0.001)
                self.assertWithin(row["switches"], arrivals, slack=report["lost"]["switches"])
                # The kernel's clock of a task leaves out time that the hypervisor stole.
                self.assertGreater(row["on_cpu_ns"], ran * 0.95)
                self.assertWithin(
                    row["on_cpu_ns"] + row["off_cpu_ns"], 6 * report["duration_ns"], 0.01
                )

    def test_tasks_that_are_born_and_die_within_a_tick_add_up_as_by_process(self):
        work = "loop 500 { fork { touch 5 yield } fork { yield touch 5 } burn 100 reap }"
        job = self.paused(work, before=f"cpu {CPUS[-1]}", preexec_fn=self.cgroup.enter)
        by_process = self.start("stat", *FAULTS, "-G", self.cgroup.name)
        stat = self.by_cgroup("-G", self.cgroup.name)
        self.finish(job)
        report, peer = self.stop(stat), self.stop(by_process)

        row = self.own_row(report)
        sums = {key: sum(r[key] for r in peer["rows"]) for key in row if key.endswith("_ns")}
        self.assertFaults([row], 5000, 1000 * FORK_FAULTS)
        self.assertWithin(row["on_cpu_ns"], sums["on_cpu_ns"], 0.03)
        self.assertWithin(row["runqueue_ns"], sums["runqueue_ns"], 0.1)
        # The other session began earlier, while the parent slept.
        earlier_ns = peer["duration_ns"] - report["duration_ns"]
        self.assertBetween(
            row["off_cpu_ns"], (sums["off_cpu_ns"] - earlier_ns) * 0.97, sums["off_cpu_ns"] * 1.03
        )

    def test_a_wait_for_the_cpu_shows_in_each_interval_that_it_spans(self):
        def starved():
            self.cgroup.enter()
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))

        spin = script(f"cpu {CPUS[-1]} ids burn 900000000")
        for how in self.cgroup.enter, starved:
            read_numbers(self.spawn(*spin, preexec_fn=how))
        stat = self.by_cgroup("-G", self.cgroup.name, "-I", 50, "--interval-count", 9)
        rows = [self.own_row(json.loads(line)) for line in self.finish(stat).stdout.splitlines()]
        self.assertWithin(
            statistics.median(row["runqueue_ns"] / row["off_cpu_ns"] for row in rows), 1, 0.1
        )

    def test_a_task_that_has_left_the_target_adds_no_more_waits_for_the_cpu(self):
        inside, outside = self.cgroup.child("in"), self.cgroup.child("out")
        contend = "thread { burn 200000 } burn 200000 join ids pause"
        job = self.paused(
            f"cgroup {outside.path} {contend}", before=f"cpu {CPUS[-1]} cgroup {inside.path}"
        )
        stat = self.by_cgroup("-G", inside.name)
        # Long enough for the time outside not to be cut off as more than the time off the CPU.
        time.sleep(0.3)
        resume(job)
        read_numbers(job)
        (row,) = rows_where(self.stop(stat), cgroup=inside.name)
        self.assertLess(row["runqueue_ns"], kernel_sums([job])[1] / 2)
