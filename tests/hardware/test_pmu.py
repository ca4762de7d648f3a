# SPDX-License-Identifier: BSD-2-Clause
"""The running machine's own PMU, against work whose misses are known."""

import json
import os
import unittest

from tests.support.tool import ToolTest, has_pmu, needs_root, workload


@needs_root
@unittest.skipUnless(has_pmu(), "this machine has no PMU")
class Pmu(ToolTest):
    def test_the_counters_advance_and_their_samples_arrive(self):
        result = json.loads(self.tool("doctor", "-j", status=None).stdout)
        self.assertEqual([check for check in result["checks"] if check["status"] == "fail"], [])

    def test_pointer_chases_cause_the_misses_that_they_must(self):
        result = json.loads(self.tool("doctor", "--selftest", "-j", status=None).stdout)
        if result["selftest"]["verdict"] == "no-cache-event":
            self.skipTest("this machine's PMU has no cache events")
        self.assertEqual(result["selftest"]["verdict"], "trusted", result["checks"])

    def verdicts(self, case):
        self.tool("record", "--data", "--", workload("sharing"), "rounds=100000", case)
        report = self.json("report", "--view", "sharing")
        if not report["shows_contention"]:
            self.skipTest("this machine's samples cannot show contention")
        rows = [row for row in report["rows"] if row["verdict"] != "unclear"]
        return {row["object"]: row["verdict"] for row in rows if "stats" in row["object"]}

    @unittest.skipIf(len(os.sched_getaffinity(0)) < 2, "needs two CPUs")
    def test_false_sharing_is_found_and_padding_cures_it(self):
        self.assertEqual(self.verdicts("false-atomic"), {"stats": "false-sharing"})
        self.assertEqual(self.verdicts("padded"), {})
