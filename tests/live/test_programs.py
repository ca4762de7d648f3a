# SPDX-License-Identifier: BSD-2-Clause
"""The BPF programs themselves, and corners of the collector that no report shows."""

import json
import os
import re
import signal
import subprocess
import time

from tests.support.cgroups import private_cgroup
from tests.support.faults import EVENT, FAULTS, FaultsTest, read_numbers, resume, script
from tests.support.faults import is_asleep
from tests.support.tool import BUILD, count, needs_root, read_line, rows_where
from tests.support.tool import wait_until, warning_codes


class Object(FaultsTest):
    def test_no_static_function_is_called_since_the_verifier_of_6_1_mishandles_them(self):
        command = ["readelf", "--wide", "--symbols", BUILD / "gen" / "cacheblame.bpf.o"]
        symbols = subprocess.run(command, capture_output=True, text=True).stdout
        bindings = dict(re.findall(r" FUNC +(\w+) .* (\w+)$", symbols, re.MULTILINE))
        self.assertEqual(set(bindings), {"GLOBAL"}, bindings)


@needs_root
class Collector(FaultsTest):
    def test_the_cgroup_that_the_tool_itself_is_in_can_be_the_target(self):
        cgroup = private_cgroup(self)
        command = ("-G", cgroup.name, "--", *script("name work touch 5000"))
        report = self.json("stat", *FAULTS, *command, preexec_fn=cgroup.enter)
        self.assertFaults(rows_where(report, comm="work"), 5000, extra=300)

    def test_a_cgroup_that_is_removed_and_made_again_stays_in_the_target(self):
        parent = private_cgroup(self)
        service = parent.child("web.service")
        stat = self.start("stat", *FAULTS, "--by", "cgroup", "-G", service.name)
        for _ in range(3):
            self.finish(self.spawn(*script(f"cgroup {service.path} touch 1000")))
            service.remove()
            service = parent.child("web.service")
        self.assertFaults(rows_where(self.stop(stat), cgroup=service.name), 3000)

    def test_it_does_with_a_warning_when_its_parent_is_made_again_too(self):
        top = private_cgroup(self)
        pod = top.child("pod")
        stat = self.start("stat", *FAULTS, "-I", 20, "-G", pod.child("app").name)
        pod.remove()
        app = top.child("pod").child("app")
        while "cgroup-remade" not in warning_codes(json.loads(read_line(stat.stdout))):
            pass
        self.finish(self.spawn(*script(f"cgroup {app.path} touch 1000")))
        stat.send_signal(signal.SIGINT)
        intervals = map(json.loads, self.finish(stat).stdout.splitlines())
        self.assertFaults([row for interval in intervals for row in interval["rows"]], 1000)

    def test_the_wait_of_a_sleeper_that_is_moved_is_split_between_the_cgroups(self):
        top = private_cgroup(self)
        first, second = top.child("first"), top.child("second")
        for threads, before in (1, ""), (2, "thread { nap 900000000 }"):
            with self.subTest(threads=threads):
                sleeper = self.paused("", before=f"cgroup {first.path} {before}")
                stat = self.start("stat", *FAULTS, "--by", "cgroup", "-G", top.name)
                time.sleep(0.2)
                second.add(sleeper.pid)
                moved = time.monotonic()
                time.sleep(0.6)
                after_ns = 1e9 * (time.monotonic() - moved)
                report = self.stop(stat)
                self.finish(sleeper)
                (old,), (new,) = (rows_where(report, cgroup=c.name) for c in (first, second))
                self.assertWithin(new["off_cpu_ns"], threads * after_ns, 0.2)
                self.assertWithin(
                    old["off_cpu_ns"] + new["off_cpu_ns"], threads * report["duration_ns"], 0.02
                )

    def test_sleeping_threads_follow_their_process_into_a_name(self):
        name = f"n{os.getpid()}"
        process = self.paused(f"name {name} ids pause", before="thread { nap 900000000 }")
        stat = self.start("stat", *FAULTS, "--by", "thread", "--comm", name, "-I", 20)
        resume(process)
        wait_until(lambda: len(json.loads(read_line(stat.stdout))["rows"]) == 2, "both threads")
        self.assertEqual(len(json.loads(read_line(stat.stdout))["rows"]), 2)

    def test_a_task_that_was_seen_outside_the_target_is_counted_once_it_is_moved_in(self):
        cgroup = private_cgroup(self)
        process = self.paused("loop 5 { nap 1000 } ids pause touch 3000")
        stat = self.start("stat", *FAULTS, "-G", cgroup.name)
        resume(process)
        read_numbers(process)
        wait_until(lambda: is_asleep(process.pid), "the workload to pause")
        cgroup.add(process.pid)
        self.finish(process)
        self.assertFaults(self.stop(stat)["rows"], 3000)

    def test_a_target_that_has_ended_is_not_passed_off_as_quiet(self):
        zombie = self.spawn("true")
        os.waitid(os.P_PID, zombie.pid, os.WEXITED | os.WNOWAIT)
        self.assertIn("target-gone", warning_codes(self.json("stat", *FAULTS, "-p", zombie.pid)))

    def test_counting_the_machine_from_a_pid_namespace_says_what_is_out_of_sight(self):
        inside = ("unshare", "--pid", "--mount-proc", "--fork")
        report = self.json("stat", *FAULTS, "-d", 0.1, through=inside)
        self.assertIn("pid-namespace", warning_codes(report))

    def test_samples_keep_their_process_and_leaf_while_the_loader_is_stopped(self):
        process = self.paused("touch 100000 ids pause")
        recorder = self.start("record", *FAULTS, "-c", 1, "-p", process.pid)
        os.kill(recorder.pid, signal.SIGSTOP)
        resume(process)
        read_numbers(process)
        os.kill(recorder.pid, signal.SIGCONT)
        self.assertIn("stacks-dropped", warning_codes(self.stop(recorder)))
        rows = rows_where(self.json("report", "--view", "stacks"), pid=process.pid)
        self.assertFaults([row for row in rows if row["user"][-1] == "fresh_pages_touch"], 100000)

    def test_a_shifted_clock_is_refused(self):
        if not os.path.exists("/proc/self/ns/time"):
            self.skipTest("needs time namespaces")
        shifted = ("unshare", "--time", "--monotonic", 1000, "--fork")
        result = self.tool("stat", *FAULTS, "-d", 0.1, through=shifted, status=1)
        self.assertIn("time namespace", result.stderr)

    def test_exits_that_find_the_ring_full_are_counted_once_in_the_overflow_row(self):
        # The lingering child is in an early interval, and exits after 2,500 others filled the ring.
        lingering = "fork { touch 50000 ids pause }"
        work = f"{lingering} reap"
        process = self.paused(work)
        crowd = self.paused("loop 2500 { fork { touch 10 } reap } ids pause")
        options = ("-p", f"{process.pid},{crowd.pid}", "--max-tasks", 64, "-I", 50)
        stat = self.start("stat", *FAULTS, *options)
        resume(process)
        read_numbers(process)
        intervals = []
        while sum(count(interval["rows"], EVENT) for interval in intervals) < 50000:
            intervals.append(json.loads(read_line(stat.stdout)))

        os.kill(stat.pid, signal.SIGSTOP)
        resume(crowd)
        read_numbers(crowd)
        self.finish(process)
        with open(f"/proc/{crowd.pid}/stat") as status:
            children_faults = int(status.read().split()[10])
        os.kill(stat.pid, signal.SIGCONT)
        stat.send_signal(signal.SIGINT)
        intervals += map(json.loads, self.finish(stat).stdout.splitlines())

        rows = [row for interval in intervals for row in interval["rows"]]
        self.assertGreater(count([row for row in rows if row["kind"] == "overflow"], EVENT), 0)
        others = [row for row in rows if row.get("pid") != crowd.pid]
        self.assertFaults(others, 50000 + children_faults, extra=300)
