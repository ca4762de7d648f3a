# SPDX-License-Identifier: BSD-2-Clause
"""Each target takes what it names and nothing else; each grouping and format shows the same."""

import csv
import io
import json
import os
import uuid

from tests.support.cgroups import private_cgroup
from tests.support.faults import CPUS, EVENT, FAULTS, FORK_FAULTS, FaultsTest
from tests.support.faults import read_numbers, resume, script
from tests.support.tool import count, has_pmu, needs_root, rows_where, total, warning_codes

USAGE_KEYS = {"kind", "counts", "coverage", "on_cpu_ns", "off_cpu_ns", "runqueue_ns", "switches"}
# A row has these where the tests themselves run in a unit or a container.
CGROUP_LABELS = {"unit", "container_id", "runtime", "pod_uid", "qos_class"}
CGROUP_LABELS |= {"namespace", "pod", "container"}
THREE = (
    "fork { name one touch 1000 } fork { name two touch 2000 } fork { name three touch 3000 } reap"
)


@needs_root
class Targets(FaultsTest):
    def measure(self, jobs, *options):
        """Counts while the paused `jobs` and an outsider run to their ends."""
        stat = self.start("stat", *FAULTS, *options)
        self.finish(self.spawn(*script("name outsider touch 7000")))
        for job in jobs:
            self.finish(job)
        return self.stop(stat)

    def test_a_pid_brings_its_threads_and_descendants_present_and_future(self):
        job = self.paused(
            "fork { fork { name future touch 400 } reap } thread { touch 800 } join reap",
            before="fork { fork { name present pause touch 1600 } reap }",
        )
        other = self.paused("touch 3200")
        report = self.measure([job, other], "-p", f"{job.pid},{other.pid}")
        self.assertFaults(rows_where(report, comm="future"), 400, FORK_FAULTS)
        self.assertFaults(rows_where(report, pid=job.pid), 800, FORK_FAULTS)
        self.assertFaults(rows_where(report, comm="present"), 1600, FORK_FAULTS)
        self.assertFaults(rows_where(report, pid=other.pid), 3200, FORK_FAULTS)
        self.assertEqual(len(report["rows"]), 6)

    def test_a_tid_is_that_thread_alone(self):
        job = self.spawn(*script("thread { ids pause touch 1500 } join touch 4000"))
        _, tid = read_numbers(job)
        report = self.measure([job], "-t", tid, "--by", "thread")
        self.assertEqual([(row["pid"], row["tid"]) for row in report["rows"]], [(job.pid, tid)])
        self.assertFaults(report["rows"], 1500, FORK_FAULTS)

    def test_a_name_takes_processes_present_and_future(self):
        name = uuid.uuid4().hex[:12]
        (self.dir / name).symlink_to(script("")[0])
        present = self.paused("touch 1000", before=f"name {name}")
        stat = self.start("stat", *FAULTS, "--comm", name)
        future = self.spawn(self.dir / name, "touch", 2000)
        for job in present, future, self.spawn(*script("touch 7000")):
            self.finish(job)
        report = self.stop(stat)
        self.assertEqual({row["pid"] for row in report["rows"]}, {present.pid, future.pid})
        self.assertFaults(rows_where(report, pid=present.pid), 1000)
        self.assertFaults(rows_where(report, pid=future.pid), 2000)

    def test_a_cgroup_is_found_by_its_path_from_the_root_or_under_the_mount_point(self):
        top = private_cgroup(self)
        inside, beside = top.child("in"), top.child("inside-not")
        for spelling in inside.name, inside.name.lstrip("/"), f"{inside.path}/":
            with self.subTest(spelling=spelling):
                jobs = [
                    self.paused("touch 1000", preexec_fn=inside.enter),
                    self.paused("touch 5000", preexec_fn=beside.enter),
                ]
                report = self.measure(jobs, "-G", spelling)
                self.assertEqual([row["pid"] for row in report["rows"]], [jobs[0].pid])
                self.assertFaults(report["rows"], 1000)

    def test_a_task_far_below_the_cgroup_is_in_the_target(self):
        levels = [private_cgroup(self)]
        for _ in range(200):
            levels.append(levels[-1].child("d"))
        depths = 1, 2, 64, 65, 66, 200
        jobs = [self.paused("touch 1000", preexec_fn=levels[depth].enter) for depth in depths]
        report = self.measure(jobs, "-G", levels[2].name)
        self.assertCountEqual([row["pid"] for row in report["rows"]], [job.pid for job in jobs[1:]])
        for row in report["rows"]:
            self.assertFaults([row], 1000)

    def test_a_cgroup_is_found_by_its_unit_or_its_container_id(self):
        top = private_cgroup(self)
        unit, container = f"{uuid.uuid4().hex}.service", uuid.uuid4().hex * 2
        jobs = [
            self.paused("touch 1000", preexec_fn=top.child(unit).enter),
            self.paused("touch 2000", preexec_fn=top.child(f"docker-{container}.scope").enter),
        ]
        report = self.measure(jobs, "-G", f"{unit},{container[:12]}")
        self.assertFaults(report["rows"], 3000)

    def test_cgroups_that_come_and_go_meanwhile_keep_their_paths_in_the_tree(self):
        top = private_cgroup(self)
        resident = self.paused("touch 1000", preexec_fn=top.enter)
        stat = self.start("stat", *FAULTS, "-G", top.name, "--by", "cgroup")
        middle = top.child("middle")
        for name, pages in ("a", 2000), ("b", 4000):
            leaf = middle.child(name)
            self.finish(self.spawn(*script(f"cgroup {leaf.path} nap 1000 touch {pages}")))
        middle.remove()
        self.finish(resident)
        rows = {row["cgroup"]: row for row in self.stop(stat)["rows"]}

        names = ["/", top.name, middle.name, f"{middle.name}/b", f"{middle.name}/a"]
        self.assertEqual(list(rows), names)
        for name, own, subtree in zip(
            names, [0, 1000, 0, 4000, 2000], [7000, 7000, 6000, 4000, 2000]
        ):
            self.assertFaults([rows[name]], own, 150 if own else 0)
            self.assertBetween(rows[name]["subtree"][EVENT], subtree, subtree + 450)

    def test_a_cpu_list_leaves_out_the_other_cpus(self):
        if len(CPUS) < 2:
            self.skipTest("needs two CPUs")
        text = f"cpu {CPUS[0]} touch 2000 cpu {CPUS[1]} touch 5000 cpu {CPUS[0]} touch 1000"
        self.assertFaults(self.stat_script(text, "-C", CPUS[1])["rows"], 5000)
        report = self.stat_script(text, "--by", "cpu")
        self.assertFaults(rows_where(report, cpu=CPUS[0]), 3000)
        self.assertFaults(rows_where(report, cpu=CPUS[1]), 5000)

    def test_with_a_target_the_command_only_sets_how_long_to_measure(self):
        job = self.paused("")
        report = self.stat_script("touch 5000 nap 100000", "-p", job.pid)
        self.assertEqual([row["pid"] for row in report["rows"]], [job.pid])
        self.assertGreater(report["duration_ns"], 100_000_000)

    def test_the_whole_machine_has_a_row_for_each_process_and_one_for_idle(self):
        name = uuid.uuid4().hex[:12]
        report = self.stat_script(f"name {name} touch 5000 nap 100000", "-a")
        self.assertFaults(rows_where(report, comm=name), 5000, 300)
        self.assertLessEqual(len(rows_where(report, kind="idle")), 1)
        self.assertFalse(rows_where(report, kind="task", pid=0))
        self.assertGreater(len(report["rows"]), 1)

    def test_it_ends_by_itself_once_the_last_descendant_of_a_pid_is_gone(self):
        job = self.paused("fork { nap 500000 name orphan touch 1000 }")
        stat = self.start("stat", *FAULTS, "-p", job.pid)
        resume(job)
        report = json.loads(self.finish(stat).stdout)
        self.assertFaults(rows_where(report, comm="orphan"), 1000, FORK_FAULTS)

    def test_a_delay_leaves_out_the_start_of_a_command(self):
        text = "touch 300 fork { name child ids pause touch 2000 } reap touch 1000"
        stat = self.start("stat", *FAULTS, "--delay", "0.5", "-o", "out", "--", *script(text))
        self.finish(stat)
        report = json.loads((self.dir / "out").read_text())
        self.assertFaults(rows_where(report, comm="child"), 2000, FORK_FAULTS)
        self.assertFaults(rows_where(report, comm="faults"), 1000, FORK_FAULTS)


@needs_root
class Groupings(FaultsTest):
    def test_each_grouping_has_its_own_keys_and_the_same_total(self):
        keys = {
            "process": {"pid", "start_ns", "comm", "cgroup"},
            "thread": {
                "pid",
                "start_ns",
                "comm",
                "cgroup",
                "tid",
                "thread_start_ns",
                "process_comm",
            },
            "comm": {"comm"},
            "cgroup": {"cgroup", "subtree", "subtree_coverage"},
            "cpu": {"cpu"},
        }
        for by, expected in keys.items():
            with self.subTest(by=by):
                report = self.stat_script(THREE, "--by", by)
                self.assertEqual(set(report["rows"][0]) - CGROUP_LABELS, expected | USAGE_KEYS)
                self.assertFaults(report["rows"], 6000, 350)

    def test_threads_have_their_own_names_and_a_process_has_its_last(self):
        text = "name early thread { name worker touch 2000 } join name late touch 1000"
        threads = self.stat_script(text, "--per-thread")
        self.assertFaults(
            rows_where(threads, comm="worker", process_comm="late"), 2000, FORK_FAULTS
        )
        self.assertFaults(rows_where(threads, comm="late"), 1000)
        [process] = self.stat_script(text)["rows"]
        self.assertEqual(process["comm"], "late")

    def test_processes_of_one_name_share_a_row(self):
        report = self.stat_script("loop 5 { fork { name twin touch 1000 } } reap", "--by", "comm")
        self.assertEqual([row["comm"] for row in report["rows"]], ["twin", "faults"])
        self.assertFaults(report["rows"][:1], 5000, 5 * FORK_FAULTS)


@needs_root
class Formats(FaultsTest):
    def output(self, *options):
        return self.tool("stat", *FAULTS, *options, "--", *script(THREE)).stdout

    def test_json_describes_each_event_and_loses_nothing(self):
        report = self.stat_script(THREE, "--top", 1)
        [event] = report["events"]
        described = [event[key] for key in ["name", "source", "level", "state", "coverage"]]
        self.assertEqual(described, [EVENT, "software", None, "exact", 1.0])
        self.assertEqual([row["comm"] for row in report["rows"]], ["three", "two", "one", "faults"])
        self.assertEqual((report["schema"], report["lost"]["tasks"]), (1, 0))
        self.assertLessEqual(set(warning_codes(report)), {"switches-unreported"})

    def test_csv_holds_every_row_in_the_order_asked_for(self):
        text = self.output("-x;", "--top", 1, "--sort", "comm")
        rows = list(csv.DictReader(io.StringIO(text), delimiter=";"))
        self.assertEqual([row["comm"] for row in rows], ["faults", "one", "three", "two"])
        self.assertBetween(int(rows[2][EVENT]), 3000, 3000 + FORK_FAULTS)

    def test_csv_with_intervals_has_one_header(self):
        text = self.tool("stat", *FAULTS, "--format", "csv", "-I", 20, "--", "sleep", 0.2).stdout
        rows = list(csv.DictReader(io.StringIO(text)))
        self.assertGreater(len({int(row["began_ns"]) for row in rows}), 1)

    def test_a_table_sums_the_rest_in_one_row(self):
        text = self.output("--top", 2)
        self.assertRegex(
            text,
            r"\d+ +three +3,0\d\d +4\d\.\d%.*\n.* two +2,0\d\d .*\n +\(2 more\) +1,[0-2]\d\d ",
        )

    def test_an_interval_count_ends_the_series(self):
        lines = self.tool("stat", *FAULTS, "-j", "-p", os.getpid(), "-I", 10, "--interval-count", 3)
        self.assertEqual(len(lines.stdout.splitlines()), 3)

    def test_without_a_pmu_faults_stand_in_under_their_own_names_and_that_is_said_once(self):
        if has_pmu():
            self.skipTest("needs a machine without a PMU")
        result = self.tool("stat", "-j", "-I", 20, "--", "sleep", 0.1)
        report = json.loads(result.stdout.splitlines()[-1])
        self.assertEqual([event["name"] for event in report["events"]], [EVENT, "major-faults"])
        self.assertIn("no-pmu", warning_codes(report))
        self.assertEqual(result.stderr.count("no PMU"), 1)
        self.assertNotRegex(self.tool("stat", "--", "true").stdout, "MISS|MPKI|cache-")

    def test_with_a_pmu_the_default_events_give_misses_and_ratios(self):
        if not has_pmu():
            self.skipTest("needs a hardware PMU")
        report = self.json("stat", "--", *script("touch 20000"))
        self.assertEqual(report["events"][0]["source"], "hardware")
        self.assertGreater(total(report, report["events"][0]["name"]), 0)

    def test_off_cpu_adds_the_reload_that_follows_each_sleep(self):
        # Every fault comes straight after a sleep, and none in the long stretch that follows.
        report = self.stat_script("loop 100 { nap 500 touch 100 burn 4000 }", "--off-cpu", "-c", 7)
        [row] = report["rows"]
        self.assertWithin(row["reload"][EVENT], 10000, 0.1)
        self.assertNotEqual(row["reload_states"][EVENT], "unknown")
        self.assertWithin(sum(row["reload_split"][EVENT].values()), count([row], EVENT), 0.02)
