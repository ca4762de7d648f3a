# SPDX-License-Identifier: BSD-2-Clause
"""What was injected comes back exactly, and other tools see the same."""

import json

from tests.guest.harness import GuestTest, on_each_kernel
from tests.guest.reports import ACCESSES, MISSES, counts_by, event, states, steps
from tests.support.tool import rows_where
from tools.guest.pmu import CACHE_EVENTS, HARDWARE_EVENTS

EVERY_EVENT = HARDWARE_EVENTS + CACHE_EVENTS
# Each event has a count of its own, so that no two can be mixed up. Accesses exceed their misses.
UNIT = {name: 1000 - 7 * i for i, name in enumerate(EVERY_EVENT)}


def times(factor):
    return {name: count * factor for name, count in UNIT.items()}


def migrating(name, factor):
    """A thread that causes `factor` units on each of the four CPUs."""
    return f"name={name} repeat=4 cpu=next {steps(times(factor))} end"


# Two processes of two threads each, in nested cgroups, all running at once.
CAST = (
    f"inject fork cgroup=/app thread {migrating('app-1', 2)} end {migrating('app', 1)} end "
    f"fork cgroup=/app/db thread {migrating('db-1', 8)} end {migrating('db', 4)} end"
)


class EveryEvent(GuestTest):
    maxDiff = None

    def measure(self, arguments):
        self.guest.set_pmu(counters=len(EVERY_EVENT), clock=0)
        report = self.json("stat", f"-e {','.join(EVERY_EVENT)} {arguments} -- {CAST}")
        self.assertEqual(states(report), dict.fromkeys(EVERY_EVENT, "exact"))
        self.assertEqual({e["name"]: e["total"] for e in report["events"]}, times(4 * 15))
        return report

    def assertRows(self, report, key, factors):
        busy = [(row[key], row["counts"]) for row in report["rows"] if any(row["counts"].values())]
        self.assertCountEqual(busy, [(name, times(4 * n)) for name, n in factors.items()])


@on_each_kernel
class Threads(EveryEvent):
    def test_each_migrating_thread_has_exactly_its_own_events(self):
        report = self.measure("-a --by thread")
        self.assertRows(report, "comm", {"app": 1, "app-1": 2, "db": 4, "db-1": 8})
        self.assertEqual(counts_by(report, "cgroup").keys(), {"/app", "/app/db"})


class Groupings(EveryEvent):
    def test_a_process_has_exactly_the_events_of_its_threads(self):
        self.assertRows(self.measure("--by process"), "comm", {"app": 3, "db": 12})

    def test_a_cgroup_has_exactly_its_own_events_and_those_of_its_subtree(self):
        report = self.measure("-a --by cgroup")
        self.assertRows(report, "cgroup", {"/app": 3, "/app/db": 12})
        self.assertEqual(rows_where(report, cgroup="/app")[0]["subtree"], times(4 * 15))


class Selection(GuestTest):
    def test_modifiers_and_other_spellings_count_what_they_name(self):
        self.guest.set_pmu(counters=8)
        names = "cache-misses:u,cache-misses:k,r412e,cpu/event=0xd1,umask=0x20/"
        report = self.json("stat", f"-e {names} -- inject {MISSES}=700 {MISSES}:k=30 r20d1=5")
        self.assertEqual([entry["total"] for entry in report["events"]], [700, 30, 730, 5])

    def test_intervals_add_up_even_past_32_bits_and_for_a_task_that_never_sleeps(self):
        work = f"inject cpu=1 repeat=20 {MISSES}={2**32 + 1} spin=100000 end"
        output = self.sh(f"cacheblame stat --format json -I 100 -e llc -- {work}").stdout
        totals = [event(json.loads(line), MISSES)["total"] or 0 for line in output.splitlines()]
        self.assertEqual(sum(totals), 20 * (2**32 + 1))
        self.assertGreater(len([total for total in totals if total]), 1)


class Presets(GuestTest):
    def test_on_zen_llc_counts_fills_from_outside_the_l3_and_not_the_generic_l2_pair(self):
        self.guest.pose_as("zen3")
        report = self.json("stat", f"-e llc -- inject r5c43=30 r5e43=100 {MISSES}=999")
        figures = [(entry["level"], entry["total"]) for entry in report["events"]]
        self.assertEqual(figures, [("LLC", 30), ("LLC", 100)])


class OtherTools(GuestTest):
    def test_perf_stat_and_llcstat_see_the_same_counts_in_the_same_run(self):
        self.guest.install("/usr/bin/perf", "/usr/sbin/llcstat")
        self.guest.set_pmu(counters=6)
        # llcstat samples, so each CPU's share is a whole number of its periods.
        work = f"inject name=subject repeat=4 cpu=next {ACCESSES}=9000 {MISSES}=2000 end"
        result = self.sh(
            f"""
            llcstat -c 100 600 >llcstat.txt &
            until grep -q nanosleep /proc/$!/wchan; do kill -0 $!; sleep 0.1; done
            cacheblame stat --format json -e llc -- \\
                perf stat -x, -o perf.csv -e {ACCESSES},{MISSES} -- {work}
            kill -INT $!; wait
            """
        )
        [ours] = rows_where(json.loads(result.stdout), comm="subject")
        perf = [line.split(",") for line in self.sh("grep cache- perf.csv").stdout.splitlines()]
        llcstat = [line.split() for line in self.sh("grep subject llcstat.txt").stdout.splitlines()]
        expected = {ACCESSES: 36000, MISSES: 8000}
        self.assertEqual(ours["counts"], expected)
        self.assertEqual({fields[2]: int(fields[0]) for fields in perf}, expected)
        sums = [sum(int(fields[column]) for fields in llcstat) for column in (3, 4)]
        self.assertEqual(sums, [*expected.values()])
