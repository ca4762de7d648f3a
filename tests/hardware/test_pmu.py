# SPDX-License-Identifier: BSD-2-Clause
"""The running machine's own PMU, against work whose misses are known."""

import json
import unittest

from tests.support.tool import ToolTest, has_pmu, needs_root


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
