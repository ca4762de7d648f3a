# SPDX-License-Identifier: BSD-2-Clause
"""Diagnoses that need a machine whose settings may be changed."""

import json

from tests.guest.harness import LINUX_5_10, GuestTest
from tools.guest.machine import Machine

CAP_SYSLOG, CAP_PERFMON, CAP_BPF = 34, 38, 39
LEAST = f"with_capabilities {1 << CAP_PERFMON | 1 << CAP_BPF}"


class DoctorTest(GuestTest):
    workloads = ("with_capabilities",)

    def doctor(self, arguments="", before="", status=1):
        result = json.loads(self.sh(f"{before} cacheblame doctor -j {arguments}", status).stdout)
        self.checks = {check["name"]: check for check in result["checks"]}
        return result

    def assertFinds(self, name, status, cause, remedy=""):
        check = self.checks[name]
        self.assertEqual(check["status"], status, check)
        self.assertIn(cause, check["detail"])
        self.assertIn(remedy, check["remedy"] or "")


class Doctor(DoctorTest):
    def test_paranoid_3_is_named_alike_by_doctor_and_stat_and_its_remedy_works(self):
        self.sh("echo 3 >/proc/sys/kernel/perf_event_paranoid")
        self.doctor(before=LEAST)
        self.assertFinds("perf-events", "fail", "CAP_SYS_ADMIN", "perf_event_paranoid=2")
        self.assertFinds("kernel-symbols", "warn", "CAP_SYSLOG", "setcap")
        stderr = self.sh(f"{LEAST} cacheblame stat -e page-faults -d 0.1", 1).stderr
        self.assertIn(self.checks["perf-events"]["detail"], stderr)
        self.sh(self.checks["perf-events"]["remedy"].partition(": sudo ")[2])
        self.sh(f"{LEAST} cacheblame stat -e page-faults -d 0.1")

    def test_kptr_restrict_2_hides_kernel_symbols_despite_cap_syslog(self):
        self.sh("echo 2 >/proc/sys/kernel/kptr_restrict")
        self.doctor(before=f"with_capabilities {1 << CAP_SYSLOG}")
        self.assertFinds("kernel-symbols", "warn", "kptr_restrict is 2", "kptr_restrict=1")
        self.assertFinds("capabilities", "fail", "lacks CAP_BPF and CAP_PERFMON", "setcap")

    def test_counters_that_claim_to_run_and_do_not_move_fail(self):
        self.guest.set_pmu(held=1)
        self.sh("echo 2 >/proc/sys/kernel/perf_event_paranoid")
        self.doctor(before="with_capabilities 0")
        self.assertFinds("pmu", "warn", "only 3 of the 4 counters")
        self.assertFinds("counters", "fail", "did not move")
        self.assertRegex(self.checks["counters"]["detail"], ": cache-misses, cache-references$")

    def test_the_selftest_does_not_trust_a_pmu_that_a_chase_cannot_move(self):
        selftest = self.doctor("--selftest")["selftest"]
        spilling = selftest["runs"][1]
        self.assertEqual(selftest["verdict"], "untrusted")
        self.assertEqual((spilling["event"], spilling["plain"]), ("cache-misses:u", 0))
        self.assertFinds("chase-spills", "fail", "must cause")


class OldKernel(DoctorTest):
    machine = LINUX_5_10

    def test_a_feature_that_the_kernel_is_too_old_for_is_named_and_the_rest_work(self):
        self.doctor()
        self.assertFinds("dwarf", "warn", "5.15", "newer kernel")
        self.assertFinds("cgroups", "ok", "v1")
        self.assertFinds("bpf", "ok", "faults for 2000 fresh pages")
        self.assertFinds("off-cpu", "ok", "samples arrived")


class Lockdown(DoctorTest):
    # There is no way back from lockdown, so no other test may share this guest.
    machine = Machine(cpus=1, test_pmu=False)

    def test_lockdown_is_named_alike_by_doctor_and_stat(self):
        self.sh(
            "mount -t securityfs securityfs /sys/kernel/security\n"
            "echo confidentiality >/sys/kernel/security/lockdown"
        )
        self.doctor()
        self.assertFinds("lockdown", "fail", "confidentiality", "lockdown=integrity")
        self.assertFinds("bpf", "fail", "lockdown", "lockdown=integrity")
        self.assertIn("lockdown", self.sh("cacheblame stat -d 0.1", 1).stderr)
