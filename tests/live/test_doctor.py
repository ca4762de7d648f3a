# SPDX-License-Identifier: BSD-2-Clause
"""`doctor` on the running machine."""

import json
import resource
import unittest

from tests.support.tool import ToolTest, has_pmu, needs_root, workload

without_pmu = unittest.skipIf(has_pmu(), "this machine has a PMU; the hardware tier tests it")


def checks_of(result):
    return {check["name"]: check for check in json.loads(result.stdout)["checks"]}


@needs_root
class Doctor(ToolTest):
    def without_capabilities(self, *arguments, status=1):
        return self.tool(*arguments, status=status, through=(workload("with_capabilities"), 0))

    def test_as_root_the_sessions_really_count_and_sample(self):
        checks = checks_of(self.tool("doctor", "-j", status=None if has_pmu() else 0))
        for name in ("btf", "perf-events", "bpf", "sampling", "dwarf", "off-cpu"):
            self.assertEqual(checks[name]["status"], "ok", checks[name])
        self.assertEqual("no PMU" not in checks["pmu"]["detail"], has_pmu())

    def test_without_privileges_it_gives_the_diagnosis_that_stat_gives(self):
        checks = checks_of(self.without_capabilities("doctor", "-j"))
        stderr = self.without_capabilities("stat", "-d", "0.1").stderr
        self.assertEqual(checks["bpf"]["status"], "fail")
        self.assertIn("CAP_BPF and CAP_PERFMON", checks["bpf"]["detail"])
        for line in (checks["bpf"]["detail"], *checks["bpf"]["remedy"].splitlines()):
            self.assertIn(line, stderr)
        self.assertEqual(checks["sampling"]["status"], "skip")

    def test_the_table_keeps_a_remedy_on_one_line(self):
        table = self.without_capabilities("doctor").stdout
        self.assertRegex(table, r"(?m)^fail +capabilities .*\n +.*sudo setcap cap_bpf,\S+ \S+")

    def test_a_low_descriptor_limit_is_warned_about(self):
        def lower():
            resource.setrlimit(resource.RLIMIT_NOFILE, (8, 8))

        checks = checks_of(self.tool("doctor", "-j", status=1, preexec_fn=lower))
        self.assertEqual(checks["descriptors"]["status"], "warn")
        self.assertIn("limit of 8 open files", checks["bpf"]["detail"])
        self.assertIn("prlimit", checks["bpf"]["remedy"])

    @without_pmu
    def test_the_selftest_stands_in_page_faults_and_says_so(self):
        selftest = self.json("doctor", "--selftest")["selftest"]
        fitting, fresh = selftest["runs"]
        self.assertEqual(selftest["verdict"], "no-cache-event")
        self.assertLess(fitting["plain"], 10)
        self.assertWithin(fresh["plain"], fresh["bytes"] // resource.getpagesize(), slack=10)
        self.assertWithin(fresh["bpf"], fresh["plain"], slack=50)
        self.assertGreater(selftest["read_ns"], 0)
        [sampled] = selftest["sampling"]
        self.assertEqual((sampled["precision"], sampled["on_load"]), ("exact", 1))

    def test_a_selftest_that_cannot_run_trusts_nothing(self):
        result = json.loads(self.without_capabilities("doctor", "--selftest", "-j").stdout)
        self.assertEqual((result["ok"], result["selftest"]["verdict"]), (False, "inconclusive"))
