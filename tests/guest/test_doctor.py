# SPDX-License-Identifier: BSD-2-Clause
"""Diagnoses that need a machine whose settings may be changed."""

import json

from tests.guest.harness import LINUX_5_10, POSING, POSING_HYBRID, GuestTest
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

    def test_a_low_cap_on_samples_and_who_holds_every_counter_are_named(self):
        self.sh("echo 2000 >/proc/sys/kernel/perf_event_max_sample_rate")
        self.sh("inject name=hog pin=4 write=pinned=1 sleep=600000 & inject await=pinned")
        self.doctor()
        self.assertFinds("perf-events", "warn", "is only 2000")
        self.assertFinds("pmu", "fail", "hog (pid ")

    def test_counters_that_claim_to_run_and_do_not_move_fail(self):
        self.guest.set_pmu(held=1, chases=0)
        self.sh("echo 2 >/proc/sys/kernel/perf_event_paranoid")
        self.doctor(before="with_capabilities 0")
        self.assertFinds("pmu", "warn", "only 3 of the 4 counters")
        self.assertFinds("counters", "fail", "did not move")
        self.assertRegex(self.checks["counters"]["detail"], ": cache-misses, cache-references$")

    def test_the_selftest_does_not_trust_a_pmu_that_a_chase_cannot_move(self):
        self.guest.set_pmu(chases=0)
        selftest = self.doctor("--selftest")["selftest"]
        spilling = selftest["runs"][1]
        self.assertEqual(selftest["verdict"], "untrusted")
        self.assertEqual((spilling["event"], spilling["plain"]), ("cache-misses:u", 0))
        self.assertFinds("chase-spills", "fail", "must cause")


class Selftest(DoctorTest):
    """What the tool cannot work around, the selftest must catch."""

    machine = POSING

    def assertUntrusted(self, name, cause):
        self.assertEqual(self.doctor("--selftest")["selftest"]["verdict"], "untrusted")
        self.assertFinds(name, "fail", cause)

    def test_a_counter_that_dies_now_and_then(self):
        self.guest.pose_as("kvm")
        self.guest.set_pmu(lapsing=1)
        self.assertUntrusted("counters-agree", "may be too low")

    def test_overflows_that_never_arrive(self):
        self.guest.set_pmu(silent="cache-misses,r3d3", max_precise=0)
        self.assertUntrusted("sample-loss", "0 samples")

    def test_samples_that_skid_out_of_their_function(self):
        self.guest.set_pmu(skid=200, max_precise=0)
        self.assertUntrusted("sample-function", ": 0.0% of the samples")

    def test_an_event_that_skids_although_its_vendor_calls_it_precise(self):
        self.guest.set_pmu(skid=3, retired="none")
        self.assertUntrusted("sample-skid", "0% of the samples of dram-loads are on the load")

    def test_costs_dead_counters_and_the_kernels_misses_are_warned_of_without_any_name(self):
        self.guest.pose_as("kvm")
        self.guest.set_pmu(switch_misses=80, read_misses=40, branches=32)
        self.addCleanup(self.sh, "hostname '(none)'")
        self.sh("hostname secret-host; inject name=secret-job sleep=600000 &")
        self.assertNotIn("secret", json.dumps(self.doctor("--selftest", status=0)))
        self.assertFinds("counters-agree", "warn", "only 5 of 6")
        self.assertFinds("read-cost", "warn", "one read()")
        self.assertFinds("sample-cost", "warn", "a sample of cache-misses takes", "--max-overhead")
        self.assertFinds("wait-misses", "warn", "only sleeps", ":u")
        self.assertFinds("lbr", "warn", "wipes")


class SelftestOfSharing(DoctorTest):
    """These two CPUs stall each other, and the check of lost samples often fails on them."""

    machine = POSING_HYBRID

    def test_the_pair_is_found_and_padding_cures_it(self):
        self.guest.pose_as("alder-lake")
        self.doctor("--selftest", status=None)
        self.assertFinds("false-sharing", "ok", "are called false-sharing")

    def test_a_pair_whose_loads_are_never_sampled(self):
        self.guest.pose_as("alder-lake")
        self.guest.set_pmu(silent="r1cd,r5d0")
        self.assertEqual(self.doctor("--selftest")["selftest"]["verdict"], "untrusted")
        self.assertFinds("false-sharing", "fail", "are called uncontended, from 0 samples")


class OldKernel(DoctorTest):
    machine = LINUX_5_10

    def test_a_feature_that_the_kernel_is_too_old_for_is_named_and_the_rest_work(self):
        self.doctor(status=0)
        self.assertFinds("lbr", "warn", "wipes", "newer kernel")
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
