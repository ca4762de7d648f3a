# SPDX-License-Identifier: BSD-2-Clause
"""Waits, reload and blame, with page faults standing in for misses."""

import subprocess
import time
from pathlib import Path

from tests.support.cgroups import private_cgroup
from tests.support.faults import CPUS, EVENT, FAULTS, FaultsTest, script
from tests.support.faults import is_asleep, read_numbers, resume, unpreempted
from tests.support.tool import (
    count,
    needs_root,
    rows_where,
    total,
    wait_until,
    warning_codes,
    workload,
)

WAITS = workload("waits")
REFILL = 100
ROUNDS = 150


def reload_of(rows):
    return sum(row["reload"][EVENT] or 0 for row in rows)


class OffCpuTest(FaultsTest):
    def record(self, *command, options=(), **how):
        return self.tool("record", *FAULTS, *options, "-o", "profile", "--", *command, **how)

    def view(self, name, *options):
        return self.json("report", "--view", name, *options, "profile")

    def sites(self, function, **keys):
        return [row for row in rows_where(self.view("off-cpu"), **keys) if function in row["user"]]


@needs_root
class Reload(OffCpuTest):
    # A neighbour that preempts the workload in its burst moves reload to that preemption, and a
    # real-time workload would starve other tests.
    exclusive = True

    def test_misses_right_after_one_wait_site_are_its_reload_and_not_the_others(self):
        self.record(WAITS, "refill", REFILL, ROUNDS, through=unpreempted())
        cold, warm = (self.sites(name, cause="slept") for name in ("cold_wait", "warm_wait"))
        self.assertWithin(sum(row["waits"] for row in cold), ROUNDS, slack=2)
        self.assertWithin(reload_of(cold) / ROUNDS, REFILL, 0.10)
        self.assertLess(reload_of(warm), 0.05 * reload_of(cold))

        (process,) = rows_where(self.view("summary"), comm="waits")
        split = process["split"][EVENT]
        parts = ("steady", "after_sleep", "after_preemption", "after_migration")
        self.assertEqual(sum(split[part] for part in parts), process["counts"][EVENT])

    def test_stat_gives_the_same_reload_without_stacks(self):
        command = [WAITS, "refill", REFILL, ROUNDS]
        report = self.json("stat", "--off-cpu", *FAULTS, "--", *command, through=unpreempted())
        self.assertWithin(reload_of(report["rows"]), REFILL * ROUNDS, 0.10)

    def test_a_steady_rate_is_not_reload_however_short_the_slices(self):
        for slice_us, rounds in ((4000, 200), (900, 900), (100, 6000)):
            with self.subTest(slice_us=slice_us):
                self.record(WAITS, "steady", slice_us, rounds, through=unpreempted())
                summary = self.view("summary")
                (process,) = rows_where(summary, comm="waits")
                self.assertNotEqual(process["reload_state"], "unknown")
                self.assertLess(process["reload"][EVENT], 0.05 * total(summary, EVENT))


@needs_root
class Waits(OffCpuTest):
    def test_a_rare_long_wait_among_many_short_ones_has_its_true_share(self):
        for unwind in ("dwarf", "fp"):
            with self.subTest(unwind=unwind):
                output = self.record(WAITS, "rare", 150000, options=("--unwind", unwind)).stdout
                _, brief_ns, rare_ns, _ = map(int, output.split()[:4])
                # libc has no frame pointer, which hides the function that called it.
                rows = [row for row in self.view("off-cpu")["rows"] if "main" in row["user"]]
                rare = sum(row["off_cpu_ns"] for row in rows if "do_nanosleep" in row["kernel"])
                self.assertWithin(rare, rare_ns, 0.05)
                self.assertWithin(sum(row["off_cpu_ns"] for row in rows) - rare, brief_ns, 0.05)

    def test_a_threads_time_on_and_off_the_cpu_adds_up_to_the_measurement(self):
        process = self.paused("", before="thread { loop 100000 { nap 50 burn 50 } }")
        report = self.json("stat", *FAULTS, "--by", "thread", "-p", process.pid, "-d", 0.5)
        self.assertEqual(len(report["rows"]), 2)
        for row in report["rows"]:
            # Each CPU is started and stopped in turn, and the tool may be preempted in between.
            self.assertWithin(row["on_cpu_ns"] + row["off_cpu_ns"], report["duration_ns"], 0.05)

    def test_waits_that_began_before_or_are_open_at_the_end_count_for_their_measured_part(self):
        process = self.paused("ids pause")
        recorder = self.start("record", *FAULTS, "-p", process.pid, "-o", "profile")
        # Each wait's measured part must be long enough to be sure of a stack.
        time.sleep(0.05)
        self.run_to_next_pause(process)
        time.sleep(0.05)
        summary = self.stop(recorder)

        rows = self.view("off-cpu")["rows"]
        (still,) = [row for row in rows if row["user"] == ["[still waiting]"]]
        self.assertTrue(any("pipe_read" in frame for frame in still["kernel"]), still)
        self.assertTrue(any("main" in row["user"] for row in rows), rows)
        (exact,) = rows_where(summary, pid=process.pid)
        self.assertWithin(sum(row["off_cpu_ns"] for row in rows), exact["off_cpu_ns"], slack=1e6)
        self.assertLessEqual(exact["off_cpu_ns"], summary["duration_ns"])

    def run_to_next_pause(self, process):
        resume(process)
        read_numbers(process)
        wait_until(lambda: is_asleep(process.pid), "the workload to pause")

    def test_on_cpu_mode_follows_no_waits(self):
        def programs(mode):
            listing = 'cat /proc/$PPID/fdinfo/* 2>/dev/null | grep "^prog_id"; true'
            output = self.record("sh", "-c", listing, options=("--mode", mode)).stdout
            return {line for line in output.splitlines() if line.startswith("prog_id")}

        # The hooks on resuming and on migrating, and the walk over open waits.
        self.assertEqual(len(programs("both")) - len(programs("on-cpu")), 3)
        self.assertEqual(self.view("off-cpu")["rows"], [])


@needs_root
class Blame(OffCpuTest):
    exclusive = True

    def setUp(self):
        super().setUp()
        self.cgroup = private_cgroup(self)

    def neighbour(self, name, cpu, work):
        cgroup = self.cgroup.child(name)
        command = script(f"name {name} cpu {cpu} loop 1000000 {{ {work} }}")
        return self.spawn(*command, preexec_fn=cgroup.enter, stdout=subprocess.DEVNULL)

    def record_victim(self, *options):
        work = f"name victim cpu {CPUS[0]} loop 200 {{ nap 3000 touch {REFILL} burn 1500 }}"
        self.record(*script(work), options=options)

    def share_of(self, report, **evictor):
        """The host's other processes fault too, and what they get is neither right nor wrong."""
        ours = f"{self.cgroup.name}/"
        rows = [
            row for row in report["rows"] if (row["evictor"]["cgroup"] or ours).startswith(ours)
        ]
        guilty = [row for row in rows if evictor.items() <= row["evictor"].items()]
        return reload_of(guilty) / reload_of(rows)

    def test_the_thrasher_is_blamed_and_not_a_bystander_that_runs_longer(self):
        thrasher = self.neighbour("thrasher", CPUS[0], "touch 1000 nap 1500")
        bystander = self.neighbour("bystander", CPUS[0], "burn 20000 touch 1")
        self.record_victim("--blame", "always")
        self.assertGreater(cpu_ticks(bystander.pid), cpu_ticks(thrasher.pid))

        self.assertGreaterEqual(self.share_of(self.view("evictors"), pid=thrasher.pid), 0.9)
        by_cgroup = self.view("evictors", "--by", "cgroup")
        self.assertGreaterEqual(
            self.share_of(by_cgroup, cgroup=f"{self.cgroup.name}/thrasher"), 0.9
        )
        self.assertEqual({row["comm"] for row in self.view("stacks")["rows"]}, {"victim"})

    def test_a_thrasher_on_another_cpu_of_the_cache_is_blamed_and_shows_as_pressure(self):
        if CPUS[-1] == CPUS[0] or not share_last_level(CPUS[0], CPUS[-1]):
            self.skipTest("needs two CPUs that share the last-level cache")
        thrasher = self.neighbour("thrasher", CPUS[-1], "touch 100000")
        self.record_victim("--blame", "always")
        self.assertGreaterEqual(self.share_of(self.view("evictors"), pid=thrasher.pid), 0.9)
        pressure = self.view("pressure")
        of_thrasher, of_victim = (
            count(rows_where(pressure, comm=name), EVENT) for name in ("thrasher", "victim")
        )
        self.assertWithin(of_victim, 200 * REFILL, 0.2)
        self.assertGreater(of_thrasher, of_victim)

    def test_page_faults_blame_nobody_by_default(self):
        self.neighbour("thrasher", CPUS[0], "touch 1000 nap 1500")
        self.record_victim()
        self.assertGreater(reload_of(self.view("off-cpu")["rows"]), 0)
        self.assertEqual(self.view("evictors")["rows"], [])

    def test_frequency_mode_leaves_reload_unknown(self):
        self.record_victim("-F", 999)
        report = self.view("off-cpu")
        self.assertIn("frequency-mode", warning_codes(report))
        self.assertEqual({row["reload_state"] for row in report["rows"]}, {"unknown"})


def cpu_ticks(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().split()[13:15]
    return int(user) + int(system)


def share_last_level(*cpus):
    def sharers(cpu):
        caches = sorted(Path(f"/sys/devices/system/cpu/cpu{cpu}/cache").glob("index*"))
        return (caches[-1] / "shared_cpu_list").read_text() if caches else None

    return len({sharers(cpu) for cpu in cpus}) == 1
