# SPDX-License-Identifier: BSD-2-Clause
"""The BPF programs themselves, and corners of the collector that no report shows."""

import json
import os
import re
import signal
import subprocess

from tests.support.cgroups import private_cgroup
from tests.support.faults import EVENT, FAULTS, FaultsTest, read_numbers, resume, script
from tests.support.tool import BUILD, count, needs_root, read_line, rows_where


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
