# SPDX-License-Identifier: BSD-2-Clause
"""cgroup v1 and v2 side by side, with jobs that differ only in v1."""

import json

from tests.guest.harness import HYBRID_CPUS, GuestTest
from tests.support.tool import count, rows_where, warning_codes

MISSES = "cache-misses"
CPU = "/sys/fs/cgroup/cpu,cpuacct"
JOBS = "-- sh -c 'sh /tmp/job a 100; sh /tmp/job b 2000'"


class BothVersions(GuestTest):
    machine = HYBRID_CPUS
    workloads = ("inject", "with_capabilities")

    def setUp(self):
        super().setUp()
        job = f"echo $$ >{CPU}/$1/cgroup.procs; exec inject {MISSES}=$2"
        self.sh(f"mkdir {CPU}/a {CPU}/b; echo '{job}' >/tmp/job")

    def stat(self, options):
        return self.json("stat", f"-e {MISSES} --by cgroup {options}")

    def assertSuggestsCpu(self, report):
        [message] = [w["message"] for w in report["warnings"] if w["code"] == "cgroups-elsewhere"]
        self.assertIn("try: --hierarchy cpuacct", message)

    def test_jobs_that_v2_lumps_together_are_warned_of_and_told_apart_on_request(self):
        self.assertSuggestsCpu(self.stat(JOBS))
        report = self.stat(f"--hierarchy v1 {JOBS}")
        counts = [count(rows_where(report, cgroup=name), MISSES) for name in ("/a", "/b")]
        self.assertEqual(counts, [100, 2000])
        self.assertNotIn("cgroups-elsewhere", warning_codes(report))

    def test_so_are_jobs_that_were_there_before(self):
        self.sh(f"sleep 600 >/dev/null 2>&1 & echo $! >{CPU}/a/cgroup.procs")
        self.assertSuggestsCpu(self.stat("-d 0.01"))
        checks = json.loads(self.sh("with_capabilities 0 cacheblame doctor -j", 1).stdout)["checks"]
        [check] = [check for check in checks if check["name"] == "cgroups"]
        self.assertEqual((check["status"], check["remedy"]), ("warn", "try: --hierarchy cpuacct"))

    def test_jobs_that_both_versions_tell_apart_bring_no_warning(self):
        report = self.stat(f"-- inject fork cgroup=/a {MISSES}=1 end fork cgroup=/b {MISSES}=2 end")
        self.assertEqual(count(rows_where(report, cgroup="/b"), MISSES), 2)
        self.assertNotIn("cgroups-elsewhere", warning_codes(report))

    def test_a_path_under_a_v1_mount_chooses_it_though_its_name_has_a_comma(self):
        self.sh(f"mkdir {CPU}/c; ln -s {CPU} /tmp/cpu")
        report = self.stat(f"-G {CPU}/b,/tmp/cpu/c {JOBS}")
        self.assertEqual(count(report["rows"], MISSES), 2000)
        self.assertEqual(count(rows_where(report, cgroup="/b"), MISSES), 2000)

    def test_a_cgroup_that_the_hierarchy_cannot_reach_is_refused_with_a_remedy(self):
        self.assertIn("--hierarchy cpuacct", self.sh("cacheblame stat -G /a", status=1).stderr)
        refusal = self.sh("cacheblame stat -G /sys/fs/cgroup/systemd", status=1).stderr
        self.assertIn("has no controller", refusal)
