# SPDX-License-Identifier: BSD-2-Clause
"""Exact counts: every event is counted once, for the task that caused it."""

import itertools
import json
import os
import shutil
import signal
import subprocess
import time

from tests.support.cgroups import private_cgroup
from tests.support.faults import CPUS, EVENT, EXEC_FAULTS, FAULTS, FORK_FAULTS, FaultsTest
from tests.support.faults import can_use_realtime, read_numbers, resume, script
from tests.support.tool import count, has_pmu, needs_root, rows_where, total, warning_codes
from tests.support.tool import workload


@needs_root
class AgainstOtherCounters(FaultsTest):
    def perf_stat(self, event, command):
        if not shutil.which("perf"):
            self.skipTest("needs perf")
        perf = self.finish(self.spawn("perf", "stat", "-x,", "-e", event, "--", *command))
        figures = [line.split(",")[0] for line in perf.stderr.splitlines()]
        return sum(int(figure) for figure in figures if figure.isdigit())

    def test_a_launched_command_agrees_with_perf_stat(self):
        for text in [
            "",
            "touch 50000",
            "loop 20 { thread { touch 500 } fork { touch 500 } join reap }",
        ]:
            with self.subTest(script=text):
                report = self.stat_script(text)
                self.assertWithin(
                    total(report, EVENT), self.perf_stat(EVENT, script(text)), 0.005, 50
                )
                self.assertEqual(count(report["rows"], EVENT), total(report, EVENT))

    def test_user_instructions_agree_with_perf_stat(self):
        if not has_pmu():
            self.skipTest("needs a hardware PMU")
        command = ["awk", "BEGIN { for (i = 0; i < 3000000; i++) sum += i }"]
        report = self.json("stat", "-e", "instructions:u", "--", *command)
        expected = self.perf_stat("instructions:u", command)
        self.assertWithin(total(report, "instructions:u"), expected, 0.005)

    def check_conservation(self, cpus, *options, **how):
        witness = self.spawn(workload("machine_counts"), *cpus)

        def witnessed():
            resume(witness)
            return read_numbers(witness)

        events = [EVENT, "context-switches"]
        job = "loop 200 { fork { touch 200 nap 1 } thread { touch 200 } join reap }"
        before = witnessed()
        stat = self.start("stat", "-e", ",".join(events), *options, **how)
        started = witnessed()
        self.finish(self.spawn(*script(f"cpu {cpus[-1]} {job}")))
        stopping = witnessed()
        report = self.stop(stat)
        after = witnessed()

        self.assertGreaterEqual(stopping[0] - started[0], 80000)
        for i, event in enumerate(events):
            counted = count(report["rows"], event)
            self.assertBetween(counted, stopping[i] - started[i], after[i] - before[i])
            self.assertEqual(counted, total(report, event))
        on_cpu = sum(row["on_cpu_ns"] for row in report["rows"])
        self.assertWithin(on_cpu, report["duration_ns"] * len(cpus), 0.05)

    def test_the_rows_of_the_whole_machine_lie_between_independent_reads(self):
        if len(CPUS) != os.cpu_count():
            self.skipTest("needs every CPU")
        for by in ["process", "thread", "comm", "cgroup", "cpu"]:
            with self.subTest(by=by):
                self.check_conservation(CPUS, "--by", by)

    def test_the_rows_of_one_cpu_lie_between_independent_reads(self):
        # With the tool's own start-up on another CPU, the bounds are close together.
        self.check_conservation(
            CPUS[-1:], "-C", CPUS[-1], preexec_fn=lambda: os.sched_setaffinity(0, CPUS[:1])
        )


@needs_root
class NothingIsMissed(FaultsTest):
    def test_each_of_2000_short_lived_children_has_its_row(self):
        report = self.stat_script("loop 2000 { fork { name brief touch 20 } reap }")
        children = rows_where(report, comm="brief")
        self.assertEqual(len({(row["pid"], row["start_ns"]) for row in children}), 2000)
        self.assertEqual(len(report["rows"]), 2001)
        for row in children:
            self.assertFaults([row], 20, FORK_FAULTS)
        self.assertLess(sorted(row["on_cpu_ns"] for row in children)[1000], 1_000_000)
        self.assertEqual(report["lost"]["tasks"], 0)

    def test_a_task_that_never_switches_shows_in_each_interval(self):
        if not can_use_realtime():
            self.skipTest("needs two CPUs and real-time scheduling")
        job = self.paused("realtime loop 100 { touch 100 burn 3000 }", before=f"cpu {CPUS[-1]}")
        elsewhere = {"preexec_fn": lambda: os.sched_setaffinity(0, CPUS[:1])}
        stat = self.start("stat", *FAULTS, "-p", job.pid, "-I", "20ms", **elsewhere)
        self.finish(job)
        lines = self.finish(stat).stdout.splitlines()
        rows = [row for line in lines for row in json.loads(line)["rows"]]
        self.assertFaults(rows, 10000, FORK_FAULTS)
        self.assertTrue([row for row in rows if row["counts"][EVENT] and not row["switches"]])

    def test_a_task_that_always_sleeps_has_a_row_that_is_all_off_cpu(self):
        job = self.paused("")
        report = self.json("stat", *FAULTS, "-p", job.pid, "-d", "200ms")
        [row] = report["rows"]
        self.assertEqual((row["pid"], row["comm"]), (job.pid, "faults"))
        self.assertEqual((row["counts"][EVENT], row["on_cpu_ns"], row["switches"]), (0, 0, 0))
        self.assertWithin(row["off_cpu_ns"], report["duration_ns"], 0.05)

    def test_a_task_that_sleeps_often_loses_no_slice(self):
        # One slice holds more faults than the exec, so that even one cannot go missing unseen.
        report = self.stat_script("loop 1000 { touch 150 nap 10 }")
        self.assertFaults(report["rows"], 150000)

    def test_any_order_of_fork_exec_and_exit_among_threads(self):
        # Each script touches 1000 pages in its own process, and 500 in a child if it has one.
        child = "fork { name child touch 500 } reap"
        late_child = "touch 200 exec { name child touch 300 }"
        scripts = {
            "leader-first": "thread { nap 20000 touch 600 } touch 400 leave",
            "leader-last": "thread { touch 600 } join touch 400",
            "thread-exits": "touch 400 thread { touch 600 exit 0 } pause",
            "thread-execs": "touch 300 thread { touch 300 exec { touch 400 } } pause",
            "leader-execs": "touch 600 thread { pause } nap 1000 exec { touch 400 }",
            "orphan-execs": "thread { nap 20000 touch 300 exec { touch 400 } } touch 300 leave",
            "thread-forks": f"thread {{ touch 600 {child} }} join touch 400",
            "orphan-forks": f"thread {{ nap 20000 touch 600 {child} }} touch 400 leave",
            "exec-then-fork": f"thread {{ touch 600 exec {{ {child} touch 400 }} }} pause",
            "child-execs": f"fork {{ thread {{ {late_child} }} pause }} reap touch 1000",
        }
        for by, launched in itertools.product(["process", "thread"], [True, False]):
            jobs = (
                {name: self.paused(text) for name, text in scripts.items()} if not launched else {}
            )
            with self.subTest(by=by, launched=launched):
                report, pids = self.run_all(scripts, jobs, by)
                for name, pid in pids.items():
                    rows = rows_where(report, pid=pid)
                    self.assertBetween(count(rows, EVENT), 1000, 1000 + 3 * EXEC_FAULTS, name)
                    self.assertEqual(len({row["start_ns"] for row in rows}), 1, name)
                    if by == "process":
                        self.assertEqual(len(rows), 1, name)
                others = [row for row in report["rows"] if row["pid"] not in pids.values()]
                children = {row["pid"] for row in others if row["comm"] == "child"}
                self.assertEqual(len(children), 4)
                for pid in children:
                    self.assertFaults(rows_where(report, pid=pid), 500, 2 * EXEC_FAULTS)

    def run_all(self, scripts, jobs, by):
        """Runs the paused `jobs`, or else launches the scripts; returns the report and pids."""
        if jobs:
            pids = {name: job.pid for name, job in jobs.items()}
            stat = self.start("stat", *FAULTS, "--by", by, "-p", ",".join(map(str, pids.values())))
            for job in jobs.values():
                resume(job)
                self.assertEqual(job.wait(), 0)
            return self.stop(stat), pids
        text = " ".join(f"fork {{ ids {text} }} reap" for text in scripts.values())
        stat = self.start("stat", *FAULTS, "--by", by, "-o", "out.json", "--", *script(text))
        pids = {name: read_numbers(stat)[0] for name in scripts}
        self.assertEqual(stat.wait(), 0)
        return json.loads((self.dir / "out.json").read_text()), pids

    def test_a_reused_pid_makes_a_new_row(self):
        # In a PID namespace of its own, nobody else can take the pid in between.
        text = " ".join(f"fork-as 777 {{ touch {pages} }} reap" for pages in [1000, 2000, 3000])
        isolate = ["unshare", "--pid", "--fork", "--mount-proc"]
        if subprocess.run([*isolate, "true"], capture_output=True).returncode:
            self.skipTest("needs PID namespaces")
        report = self.json("stat", *FAULTS, "--", *script(text), through=isolate)
        rows = sorted(rows_where(report, pid=777), key=lambda row: row["start_ns"])
        self.assertEqual(len(rows), 3)
        for row, pages in zip(rows, [1000, 2000, 3000]):
            self.assertFaults([row], pages, FORK_FAULTS)

    def test_a_task_that_moves_between_cgroups_is_split_between_them(self):
        top = private_cgroup(self)
        first, second = top.child("first"), top.child("second")
        # The naps end the slices, so that the one that may be misplaced holds no touch.
        report = self.stat_script(
            f"cgroup {first.path} nap 1000 touch 3000 nap 1000 "
            f"cgroup {second.path} nap 1000 touch 5000"
        )
        self.assertEqual(len({(row["pid"], row["start_ns"]) for row in report["rows"]}), 1)
        self.assertFaults(rows_where(report, cgroup=first.name), 3000)
        self.assertFaults(rows_where(report, cgroup=second.name), 5000)
        self.assertFaults(report["rows"], 8000)

    def test_a_full_map_loses_no_weight_and_names_the_option_to_raise(self):
        text = "loop 200 { fork { touch 100 nap 300000 } } reap"
        report = self.stat_script(text, "--max-tasks", 16)
        self.assertFaults(report["rows"], 20000, 200 * FORK_FAULTS)
        self.assertGreater(count(rows_where(report, kind="overflow"), EVENT), 10000)
        self.assertGreater(report["lost"]["tasks"], 0)
        self.assertTrue([w for w in report["warnings"] if "--max-tasks" in w["message"]])
        table = self.tool("stat", *FAULTS, "--max-tasks", 16, "--", *script(text))
        self.assertIn("[overflow]", table.stdout)
        self.assertEqual(table.stderr.count("--max-tasks"), 1)

    def test_sleepers_that_a_full_map_has_no_room_for_are_warned_of_in_every_interval(self):
        job = self.paused("", before="loop 30 { thread { nap 900000000 } }")
        options = ("-p", job.pid, "--max-tasks", 16, "-I", 20, "--interval-count", 2)
        first, second = map(
            json.loads, self.tool("stat", *FAULTS, "-j", *options).stdout.splitlines()
        )
        self.assertEqual(first["lost"]["tasks"], 31 - 16)
        for report in first, second:
            self.assertIn("tasks-overflow", warning_codes(report))

    def test_a_thread_of_the_target_stays_in_it_when_it_calls_exec(self):
        job = self.spawn(*script("thread { ids pause exec { touch 3000 } } nap 900000000"))
        stat = self.start("stat", *FAULTS, "-t", read_numbers(job)[1])
        self.finish(job)
        self.assertFaults(json.loads(self.finish(stat).stdout)["rows"], 3000)


@needs_root
class Times(FaultsTest):
    def test_times_and_switches_match_the_tasks_own_clocks(self):
        job = self.paused("times loop 20 { burn 5000 nap 10000 } times pause")
        stat = self.start("stat", *FAULTS, "-p", job.pid)
        resume(job)
        _, cpu_ns, switches = (b - a for a, b in zip(read_numbers(job), read_numbers(job)))
        report = self.stop(stat)
        [row] = report["rows"]
        # The kernel's clock of a task leaves out time that the hypervisor stole.
        self.assertGreater(row["on_cpu_ns"], cpu_ns * 0.95)
        self.assertGreater(row["off_cpu_ns"], 200_000_000)
        self.assertWithin(row["on_cpu_ns"] + row["off_cpu_ns"], report["duration_ns"], 0.02)
        self.assertBetween(row["switches"], switches, switches + 10)
        self.assertLess(row["runqueue_ns"] or 0, row["off_cpu_ns"] - 200_000_000)

    def test_intervals_follow_each_other_and_add_up_to_the_whole(self):
        text = "loop 30 { touch 1000 nap 10000 }"
        output = self.tool("stat", *FAULTS, "-j", "-I", 50, "--", *script(text)).stdout
        reports = [json.loads(line) for line in output.splitlines()]
        self.assertGreater(len(reports), 1)
        self.assertFaults([row for report in reports for row in report["rows"]], 30000)
        for earlier, later in itertools.pairwise(reports):
            self.assertEqual(earlier["began_ns"] + earlier["duration_ns"], later["began_ns"])

    def test_counts_survive_a_tool_that_is_stopped_meanwhile(self):
        job = self.paused("loop 300 { fork { touch 50 } reap } ids pause")
        stat = self.start("stat", *FAULTS, "-p", job.pid)
        stat.send_signal(signal.SIGSTOP)
        resume(job)
        read_numbers(job)
        time.sleep(0.05)
        stat.send_signal(signal.SIGCONT)
        self.assertFaults(self.stop(stat)["rows"], 15000, 300 * FORK_FAULTS)
