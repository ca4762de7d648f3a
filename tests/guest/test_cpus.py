# SPDX-License-Identifier: BSD-2-Clause
"""CPUs that are offline, come and go, differ in kind, or are many."""

import json

from tests.guest.harness import HYBRID_CPUS, MANY_CPUS, GuestTest, on_each_kernel
from tests.guest.reports import MISSES, counts_by, event, explanations, set_online, states, steps
from tests.support.tool import rows_where, total
from tools.guest.pmu import CACHE_EVENTS

# The tool has this long to notice a CPU that has come online.
NOTICE_MS = 1500


@on_each_kernel
class Hotplug(GuestTest):
    def test_work_on_a_cpu_that_left_and_returned_within_an_interval_is_counted(self):
        work = (
            f"inject cpu=2 {MISSES}=1000000 cpu=0 {set_online(2, False)} {set_online(2, True)} "
            f"fork name=at-once cpu=2 {MISSES}=500 end sleep={NOTICE_MS} "
            f"fork name=later cpu=2 {MISSES}=70 end"
        )
        output = self.sh(f"cacheblame stat --format json -a -I 100s -e llc -- {work}").stdout
        [report] = map(json.loads, output.splitlines())
        raw = event(report, MISSES)["raw"]
        self.assertIn(raw, (1_000_070, 1_000_570))
        self.assertEqual(counts_by(report, "comm")["later"], 70)
        self.assertRegex(explanations(report), r"CPUs? 2\b")
        if raw != 1_000_570:
            self.assertNotEqual(states(report)[MISSES], "exact")
            for row in rows_where(report, comm="at-once"):
                self.assertLess(row["coverage"][MISSES], 1, row)
        for row in report["rows"]:
            self.assertLessEqual(row["on_cpu_ns"], 4 * report["duration_ns"], row)
            self.assertLess(row["counts"][MISSES] or 0, 100_000_000, row)


class Offline(GuestTest):
    def test_holes_in_the_list_of_cpus_shift_nothing(self):
        self.sh(f"inject {set_online(1, False)} {set_online(2, False)}")
        report = self.json(
            "stat", f"-a --by cpu -e llc -- inject cpu=0 {MISSES}=5 cpu=3 {MISSES}=70"
        )
        self.assertEqual(counts_by(report, "cpu"), {0: 5, 3: 70})
        self.assertEqual((report["cpus"], states(report)[MISSES]), (2, "exact"))

    def test_asking_for_an_offline_cpu_is_refused_by_its_number(self):
        self.sh(f"inject {set_online(2, False)}")
        result = self.sh("cacheblame stat -C 2 -d 0.1", status=None)
        self.assertIn(result.returncode, (1, 2))
        self.assertRegex(result.stderr, r"\b2\b.*offline")

    def test_a_cpu_that_leaves_for_good_keeps_its_counts_and_one_that_arrives_is_counted(self):
        self.sh(f"inject {set_online(3, False)}")
        work = (
            f"inject fork name=left cpu=1 {MISSES}=900 end join {set_online(1, False)} "
            f"{set_online(3, True)} sleep={NOTICE_MS} fork name=arrived cpu=3 {MISSES}=40 end"
        )
        report = self.json("stat", f"-a -e llc -- {work}")
        self.assertEqual(counts_by(report, "comm"), {"left": 900, "arrived": 40})

    def test_sampling_resumes_on_a_cpu_that_returned(self):
        work = (
            f"inject cpu=0 {set_online(2, False)} {set_online(2, True)} sleep={NOTICE_MS} "
            f"cpu=2 repeat=100 {MISSES}=101 end"
        )
        report = self.json("record", f"-e {MISSES} -c 101 -- {work}")
        self.assertEqual(event(report, MISSES)["sampling"]["samples"], 100)

    def test_stacks_outlive_the_arrival_of_a_cpu_though_their_process_ends_at_once(self):
        self.sh(f"inject {set_online(3, False)}")
        work = (
            f"inject {set_online(3, True)} sleep={NOTICE_MS} "
            f"cpu=3 in=beta repeat=5 {MISSES}=101 end"
        )
        self.json("record", f"-e {MISSES} -c 101 --mode on-cpu -- {work}")
        [row] = self.json("report", "--view stacks")["rows"]
        self.assertEqual((row["user"][-2:], row["counts"][MISSES]), (["beta", "cause"], 505))

    def test_a_process_and_a_cgroup_stay_the_target_on_a_cpu_that_returned(self):
        work = (
            f"inject cgroup=/app write=ready=1 await=go cpu=2 {MISSES}=2020 cpu=0 "
            f"{set_online(2, False)} {set_online(2, True)} sleep={NOTICE_MS} "
            f"cpu=2 {MISSES}=3030 write=done=1"
        )
        for target in ("-p $!", "-G /app"):
            with self.subTest(target):
                report = self.json(
                    "record",
                    f"-e {MISSES} -c 101 {target} -- inject write=go=1 await=done",
                    f"rm -f ready go done; {work} >/dev/null & inject await=ready;",
                )
                self.assertEqual(event(report, MISSES)["raw"], 5050)


class Hybrid(GuestTest):
    """CPUs 0 and 1 are performance cores, and 2 and 3 efficiency cores, each with its PMU."""

    machine = HYBRID_CPUS

    def setUp(self):
        super().setUp()
        self.guest.pose_as("alder-lake")
        self.guest.set_pmu(timed=0)  # an emulated handler is so slow that -c would be throttled

    def test_both_kinds_of_core_are_counted_and_sampled(self):
        work = f"inject cpu=0 repeat=30 {MISSES}=101 end cpu=3 repeat=50 {MISSES}=101 end"
        misses = event(self.json("record", f"-c 101 -- {work}"), MISSES)
        self.assertEqual((misses["state"], misses["total"]), ("exact", 80 * 101))
        self.assertEqual(misses["sampling"]["samples"], 80)

    def test_a_row_that_spans_both_kinds_stays_within_the_total(self):
        name = "L1-dcache-load-misses"
        self.guest.set_pmu(lacking=name, lacking_cpus=0b1100)
        work = f"inject cpu=0 spin=300000 fork name=mover {name}=100 cpu=3 spin=100000 end"
        report = self.json("stat", f"-e {name} -- {work}")
        [mover] = rows_where(report, comm="mover")
        self.assertGreater(mover["counts"][name], 100)
        self.assertEqual(mover["counts"][name], event(report, name)["total"])

    def test_an_event_that_one_kind_lacks_is_partly_covered_and_says_where(self):
        name = "L1-dcache-load-misses"
        self.guest.set_pmu(lacking=name, lacking_cpus=0b1100)
        both = steps({name: 600, "L1-dcache-loads": 9000})
        work = f"inject cpu=0 fork name=big {both} end join cpu=3 fork name=small {both} end"
        report = self.json("stat", f"-e l1d -- {work}")
        [big], [small] = rows_where(report, comm="big"), rows_where(report, comm="small")
        self.assertEqual(big["counts"], {name: 600, "L1-dcache-loads": 9000})
        self.assertEqual(small["counts"], {name: None, "L1-dcache-loads": 9000})
        self.assertLess(event(report, name)["coverage"], 1)
        self.assertNotEqual(states(report)[name], "exact")
        self.assertRegex(explanations(report), rf"{name}.*(0-1|2-3)")

    def test_a_kind_that_is_wholly_offline_at_the_start_is_counted_once_it_arrives(self):
        self.sh(f"inject {set_online(2, False)} {set_online(3, False)}")
        work = (
            f"inject cpu=1 r2124=5 {set_online(3, True)} sleep={NOTICE_MS} "
            "cpu=3 r84d1=30 r2124=999"
        )
        report = self.json("stat", f"--by cpu -e l2-misses -- {work}")
        self.assertEqual(counts_by(report, "cpu", "l2-misses"), {1: 5, 3: 30})

    def test_cgroups_are_found_where_both_hierarchies_are_mounted(self):
        report = self.json("stat", f"-a --by cgroup -e llc -- inject cgroup=/a/b {MISSES}=12")
        self.assertEqual(counts_by(report, "cgroup"), {"/a/b": 12})


class ManyCpus(GuestTest):
    machine = MANY_CPUS
    # 64 times this many descriptors is over 1,024.
    EVENTS = ",".join([MISSES, *CACHE_EVENTS[:17]])

    def setUp(self):
        super().setUp()
        self.guest.set_pmu(counters=18)

    def test_each_of_64_cpus_is_counted_beyond_a_soft_limit_of_1024_descriptors(self):
        work = "inject " + " ".join(f"cpu={cpu} {MISSES}={cpu + 1}" for cpu in range(64))
        command = f"sh -c 'ulimit -Sn >limit; {work}'"
        report = self.json("stat", f"--by cpu -e {self.EVENTS} -- {command}", "ulimit -Sn 1024;")
        self.assertEqual(counts_by(report, "cpu"), {cpu: cpu + 1 for cpu in range(64)})
        self.assertEqual(total(report, MISSES), 64 * 65 // 2)
        self.assertEqual(self.guest.read("limit"), b"1024\n", "the command's limit changed")

    def test_the_stacks_of_all_64_cpus_arrive_though_their_rings_differ(self):
        each = (f"cpu={cpu} in=beta repeat={cpu % 8 + 1} {MISSES}=101 end" for cpu in range(64))
        self.guest.set_pmu(timed=0)  # an emulated handler is so slow that -c would be throttled
        self.json("record", f"-e {MISSES} -c 101 --mode on-cpu -- inject {' '.join(each)}")
        [row] = self.json("report", "--view stacks")["rows"]
        self.assertEqual(row["user"][-2:], ["beta", "cause"])
        self.assertEqual(row["counts"][MISSES], 8 * 36 * 101)

    def test_a_hard_limit_that_cannot_be_raised_is_named(self):
        self.guest.install("/usr/bin/setpriv")
        confined = "ulimit -n 1024; /usr/bin/setpriv --bounding-set -sys_resource"
        result = self.sh(f"{confined} cacheblame stat -e {self.EVENTS} -d 0.1", status=1)
        self.assertRegex(result.stderr, r"1024 open files(.|\n)*try: .*(ulimit|prlimit)")
