# SPDX-License-Identifier: BSD-2-Clause
"""The test PMU's data samples, as perf reads them. cacheblame takes no part."""

import re
import shutil

from tests.guest.harness import GuestTest, on_each_kernel

QUICKLY = "--no-buildid --no-buildid-cache --no-bpf-event"
FALSE_SHARING = "sharing rounds=60 false padded"
IBS = f"perf record {QUICKLY} -a -c 2048 -d -W --phys-data --sample-cpu -e ibs_op/cnt_ctl=1/"


class PerfTest(GuestTest):
    workloads = ("sharing",)

    def setUp(self):
        super().setUp()
        self.guest.install(shutil.which("perf"))

    def record(self, pose, command):
        """The address of `stats`."""
        self.guest.pose_as(pose)
        self.guest.set_pmu(timed=0)
        return int(self.sh(f"{command} {FALSE_SHARING}").stdout.split()[2], 16)

    def contended_lines(self):
        report = self.sh("perf c2c report --stdio --no-source").stdout
        table = report.partition("Shared Data Cache Line Table")[2].partition("Pareto")[0]
        return [int(line, 16) for line in re.findall(r"(?m)^ +\d+ +(0x\w+) ", table)]

    def hitm_loads(self):
        report = self.sh("perf mem report --stdio --sort snoop,symbol_daddr,symbol").stdout
        found = re.findall(r"HitM +\[\.\] (0x\w+) +\[\.\] (\w+)", report)
        return {function: int(address, 16) for address, function in found}

    def assertHot(self, stats):
        self.assertEqual(self.contended_lines(), [stats])
        self.assertEqual(self.hitm_loads(), {"count_hit": stats, "count_error": stats + 8})


@on_each_kernel
class HotLine(PerfTest):
    def test_perf_finds_it_with_load_latency(self):
        self.assertHot(self.record("skylake", f"perf c2c record -- {QUICKLY} -c 251"))

    def test_perf_finds_it_with_ibs_where_the_driver_decodes_that(self):
        stats = self.record("zen4", IBS)
        if self.machine.kernel == "5.10":
            self.assertEqual(set(self.sh("perf script -F addr").stdout.split()), {"0"})
        else:
            self.assertHot(stats)


class Refusals(PerfTest):
    def test_load_latency_needs_its_helper_and_ibs_takes_no_filter(self):
        for pose, event, error in [
            ("sapphire-rapids", "cpu/mem-loads/pp", "auxiliary event"),
            ("zen4", "ibs_op//u", "Invalid"),
        ]:
            with self.subTest(pose):
                self.guest.pose_as(pose)
                result = self.sh(f"perf record {QUICKLY} -a -d -c 4096 -e {event} true", 255)
                self.assertIn(error, result.stderr)
