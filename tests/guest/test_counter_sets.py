# SPDX-License-Identifier: BSD-2-Clause
"""The library's counter sets and `bench`, on the test PMU. See count_self.c for its counts."""

import errno
import json

from tests.guest.harness import HYBRID_CPUS, GuestTest, on_each_kernel
from tests.support.tool import BUILD, warning_codes
from tools.guest.pmu import CACHE_EVENTS

EXACT, SCALED, NOT_COUNTED, UNSUPPORTED = range(4)
UNPRIVILEGED = "with_capabilities 0"
EIGHT = (
    "cache-misses cache-references instructions cycles "
    "branch-misses L1-dcache-load-misses LLC-load-misses dTLB-load-misses"
).split()


def caused(index, event):
    return (1000 if "misses" in event else 3000) + index


def runs_of(report):
    return {event["name"]: event["runs"] for event in report["results"][0]["events"]}


class SetTest(GuestTest):
    workloads = ("inject", "with_capabilities")

    def readings(self, arguments, before=""):
        self.guest.install(BUILD / "tests/guest/count_self")
        lines = self.sh(f"{before} count_self {arguments}").stdout.splitlines()
        return [json.loads(line) for line in lines]

    def figures(self, arguments, before=""):
        return [(each["state"], each["value"]) for each in self.readings(arguments, before)]

    def paranoia(self, level):
        self.sh(f"echo {level} >/proc/sys/kernel/perf_event_paranoid")


class CounterSets(SetTest):
    def test_every_generic_cache_event_reads_back_exactly_while_others_are_absent(self):
        for absent in (CACHE_EVENTS[::5], CACHE_EVENTS[1::5]):
            self.guest.set_pmu(counters=42, lacking=",".join(absent))
            readings = self.readings("")
            self.assertCountEqual([each["event"] for each in readings], CACHE_EVENTS)
            for index, each in enumerate(readings):
                if each["event"] in absent:
                    self.assertEqual((each["state"], bool(each["reason"])), (UNSUPPORTED, True))
                else:
                    expected = (EXACT, caused(index, each["event"]))
                    self.assertEqual((each["state"], each["value"]), expected, each)

    def test_hits_are_given_only_where_the_misses_are_part_of_the_accesses(self):
        self.guest.pose_as("sapphire-rapids")
        self.guest.set_pmu(lacking="dTLB-load-misses")
        events = "cache-misses,L1-dcache-load-misses,L1-dcache-loads,cache-references,tlb"
        hits = [each["hits"] for each in self.readings(f"-e {events}")]
        self.assertEqual(hits[:5], [3003 - 1000, *[-errno.EDOM] * 3, -errno.ENODATA])

    def test_events_that_take_turns_are_scaled_by_their_own_times(self):
        self.guest.set_pmu(counters=1)
        for each in self.readings("-e cache-misses,branch-misses -r 3000"):
            self.assertEqual(each["state"], SCALED)
            self.assertLess(each["raw"], 1000 * 3000)
            self.assertWithin(each["value"], each["raw"] * each["enabled"] / each["running"], 0, 1)

    def test_a_task_on_one_cpu_is_not_scaled_up_for_its_time_elsewhere(self):
        for target in ("", "-p -1"):
            figures = self.figures(f"{target} -c 1 -e cache-misses,page-faults 0 1 2 1 3")
            self.assertEqual(figures[0], (EXACT, 2000))
            self.assertEqual(figures[1][0], EXACT)

    def test_a_cpu_that_was_unplugged_is_not_passed_off_as_quiet(self):
        online = "/sys/devices/system/cpu/cpu1/online"
        replug = f"-s 'echo 0 >{online}; echo 1 >{online}; sleep 0.1'"
        (lost,) = self.readings(f"-p -1 -c 1 -e cache-misses {replug} 1")
        self.assertEqual(lost["state"], NOT_COUNTED)
        self.assertIn("offline", lost["reason"])
        self.assertEqual(self.figures(f"-p -1 -c 2 -e cache-misses {replug} 2"), [(EXACT, 1000)])

    def test_without_privileges_user_mode_is_counted_and_marked(self):
        self.paranoia(2)
        misses, switches = self.readings("-e cache-misses,cs", UNPRIVILEGED)
        self.assertEqual((misses["state"], misses["value"], misses["user_only"]), (EXACT, 1000, 1))
        self.assertEqual(switches["state"], NOT_COUNTED)
        self.assertIn("perf_event_paranoid", switches["reason"])

    def test_without_privileges_a_clock_is_whole_and_a_refusal_names_its_cause(self):
        self.paranoia(2)
        clock, tsc = self.readings("-e task-clock,msr/tsc/", UNPRIVILEGED)
        self.assertEqual((clock["state"], clock["user_only"]), (EXACT, 0))
        self.assertEqual(tsc["state"], NOT_COUNTED)
        self.assertIn("perf_event_paranoid", tsc["reason"])
        (of_init,) = self.readings("-p 1 -c 0 -e page-faults", UNPRIVILEGED)
        self.assertIn("another user's task", of_init["reason"])


class Bench(SetTest):
    def test_eight_events_on_four_counters_are_exact_with_children(self):
        self.guest.set_pmu(counters=4, clock=0)
        steps = " ".join(f"{event}={1000 + 7 * i}" for i, event in enumerate(EIGHT))
        command = f"sh -c 'echo >>runs; inject {steps} fork {steps} end'"
        report = self.json("bench", f"-r 2 -w 0 -e {','.join(EIGHT)} -- {command}")
        for i, event in enumerate(report["results"][0]["events"][:8]):
            expected = (EIGHT[i], "exact", [2 * (1000 + 7 * i)] * 2)
            self.assertEqual((event["name"], event["state"], event["runs"]), expected)
        self.assertEqual(self.sh("wc -l <runs").stdout.strip(), "4")

    def test_the_default_events_are_in_user_mode_and_need_no_privileges(self):
        self.paranoia(2)
        self.guest.set_pmu(held=2, clock=0)
        names = "instructions cycles cache-misses LLC-load-misses branch-misses".split()
        steps = " ".join(f"{name}={100 + i} {name}:k=9" for i, name in enumerate(names))
        runs = runs_of(self.json("bench", f"-r 1 -w 0 -- inject {steps}", UNPRIVILEGED))
        self.assertEqual([runs[f"{name}:u"] for name in names], [[100 + i] for i in range(5)])
        self.assertTrue(all(runs.values()), runs)

    def test_a_count_that_loses_its_counter_is_absent_and_never_scaled(self):
        self.guest.set_pmu(counters=1)
        steps = "cache-misses=5 pin=1 spin=20000 cache-misses=5"
        report = self.json("bench", f"-r 1 -w 0 -e cache-misses,page-faults -- inject {steps}")
        lost = report["results"][0]["events"][0]
        self.assertEqual((lost["state"], lost["median"], lost["runs"]), ("not-counted", None, []))
        self.assertIn("not-counted", warning_codes(report))
        self.assertEqual(len(runs_of(report)["page-faults"]), 1)

    def test_faults_and_switches_come_from_getrusage_where_perf_is_closed(self):
        self.paranoia(3)
        report = self.json("bench", "-r 1 -w 0 -- inject repeat=5 sleep=5 end", UNPRIVILEGED)
        events = {event["name"]: event for event in report["results"][0]["events"]}
        self.assertEqual(events["instructions:u"]["state"], "not-counted")
        self.assertEqual(events["page-faults"]["encoding"], "rusage:faults")
        self.assertGreaterEqual(events["context-switches"]["median"], 5)


@on_each_kernel
class SetUserId(SetTest):
    def test_bench_gives_no_count_for_such_a_command_and_names_such_a_child(self):
        self.sh("cp $(which inject) raised && chmod 4755 raised")
        bench = "-r 2 -e cache-misses --user 65534"
        alone = self.json("bench", f"{bench} ./raised")
        self.assertEqual(runs_of(alone)["cache-misses"], [])
        self.assertIn("set-user-ID", alone["results"][0]["events"][0]["reason"])
        for child, warned in ("./raised", True), ("inject", False):
            report = self.json("bench", f"{bench} --shell '{child}; :'")
            self.assertEqual("children-uncounted" in warning_codes(report), warned)


class HybridCpus(SetTest):
    machine = HYBRID_CPUS

    def test_a_task_is_counted_exactly_across_both_kinds_of_core(self):
        self.assertEqual(self.figures("-e llc 0 2 1 3"), [(EXACT, 4000), (EXACT, 4 * 3001)])

    def test_bench_pins_to_a_performance_core_unless_told_otherwise(self):
        status = "grep Cpus_allowed_list /proc/self/status"
        result = self.sh(f"cacheblame bench -r 1 -w 0 -e cycles --show-output -- {status}")
        self.assertIn("Cpus_allowed_list:\t1\n", result.stderr)
        steps = "cpu=0 cache-misses=30 cpu=3 cache-misses=400"
        report = self.json("bench", f"-r 1 -w 0 -C 0-3 -e cache-misses -- inject {steps}")
        self.assertEqual(runs_of(report)["cache-misses"], [430])
