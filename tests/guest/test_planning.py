# SPDX-License-Identifier: BSD-2-Clause
"""Which events get the counters. The test PMU has four, and the kernel schedules them for real."""

import json

from tests.guest.harness import ARM64, HYBRID_CPUS, GuestTest, on_each_kernel
from tests.guest.planning import Plan, PlanTest
from tests.guest.reports import ACCESSES, MISSES

EIGHT = "LLC-loads,branches,cycles,LLC-load-misses,r1,branch-misses,instructions,r2"


@on_each_kernel
class PinnedByOthers(PlanTest):
    def test_a_preset_shrinks_to_the_counters_that_another_program_leaves(self):
        self.hold(2)
        plan = self.plan()
        self.assertEqual(plan.by("leader"), [[MISSES, ACCESSES]])
        self.assertFalse(plan.multiplexed)
        self.assertEqual(plan.events["cycles"]["presence"], "not-counted")
        self.assertRegex(
            plan.warnings["events-dropped"], "only 2 counters .*: instructions, cycles"
        )


class Budget(PlanTest):
    def test_four_counters_hold_the_default_counts(self):
        plan = self.plan()
        self.assertEqual(plan.by("leader"), [[MISSES, ACCESSES], ["instructions", "cycles"]])
        self.assertEqual(plan.events[MISSES]["subset_of"], ACCESSES)
        self.assertEqual(plan.warnings, {})

    def test_counters_go_to_misses_accesses_instructions_and_cycles_each_before_its_sampler(self):
        pair = [MISSES, ACCESSES]
        for counters, option, counted, sampled in [
            (6, "-s", [*pair, "instructions", "cycles"], pair),
            (5, "-s", [*pair, "instructions"], pair),
            (4, "-s", pair, pair),
            (4, "-m", [*pair, "instructions"], [MISSES]),
            (3, "-s", pair, [MISSES]),
            (2, "-m", [MISSES], [MISSES]),
            (1, "", [MISSES], []),
        ]:
            with self.subTest(counters=counters, option=option):
                self.guest.set_pmu(counters=counters)
                plan = self.plan(option)
                self.assertEqual((plan.counted, plan.sampled), (counted, sampled))
                self.assertFalse(plan.multiplexed)

    def test_on_two_counters_a_profile_keeps_its_sampler_and_loses_its_ratio(self):
        self.guest.set_pmu(held=2)
        plan = self.plan("-s")
        self.assertEqual((plan.counted, plan.sampled), ([MISSES], [MISSES]))
        self.assertIsNone(plan.events[MISSES]["subset_of"])
        self.assertFalse(plan.multiplexed)

    def test_on_one_counter_a_profiles_count_and_sampler_take_turns(self):
        self.guest.set_pmu(held=3)
        plan = self.plan("-s")
        self.assertEqual((plan.counted, plan.sampled), ([MISSES], [MISSES]))
        self.assertIn("samples cover part", plan.warnings["multiplexed"])

    def test_with_every_counter_held_nothing_is_counted_and_the_cause_is_named(self):
        self.hold(4)
        for arguments in ("", "-e caches", "-s -e cycles"):
            plan = self.plan(arguments)
            self.assertIn("held by another program", plan.error)
            self.assertIn("find /proc", plan.remedy)
        plan = self.plan(f"-e {MISSES},page-faults")
        self.assertEqual(plan.counted, ["page-faults"])
        self.assertIn(
            f"cannot count {MISSES}: every usable counter", plan.warnings["counters-held"]
        )

    def test_counters_that_another_program_only_shares_are_not_called_held(self):
        script = "for try in 1 2 3 4 5 6; do show_plan -e llc; echo; done"
        output = self.sh(f"cacheblame stat -a -o /dev/null -- sh -c '{script}'").stdout
        plans = [Plan(json.loads(line)) for line in output.splitlines()]
        self.assertEqual([plan.error for plan in plans], [None] * 6)
        # A probe that is enabled just as its turn comes cannot see the other program.
        shared = [plan for plan in plans if "counters-shared" in plan.warnings]
        self.assertEqual(shared[0].counted, [MISSES, ACCESSES])

    def test_named_events_are_all_kept_and_take_turns_in_pairs(self):
        plan = self.plan(f"-e {EIGHT}")
        pairs = [["LLC-loads", "LLC-load-misses"], ["branches", "branch-misses"]]
        self.assertEqual(plan.by("leader"), [*pairs, ["cycles", "instructions"], ["r1"], ["r2"]])
        self.assertEqual(plan.events["LLC-load-misses"]["subset_of"], "LLC-loads")
        self.assertIn("need 8 counters", plan.warnings["multiplexed"])

    def test_all_keeps_every_event_and_samples_its_first_pair(self):
        plan = self.plan("-s -e all")
        self.assertEqual(len(plan.counted), 10 + 42 + 2)
        self.assertEqual(plan.sampled, [MISSES, ACCESSES])

    def test_at_most_eight_events_are_sampled(self):
        plan = self.plan(f"-s -e {EIGHT},r3")
        self.assertEqual(len(plan.sampled), 8)
        self.assertRegex(plan.warnings["not-sampled"], "only counted: r3$")

    def test_a_group_that_opens_but_can_never_run_is_split(self):
        self.guest.set_pmu(held=1)
        plan = self.plan("-e '{r1,r2,r3,r4}'")
        self.assertEqual(plan.by("leader"), [["r1", "r2", "r3"], ["r4"]])
        self.assertRegex(plan.warnings["group-split"], "with r1 .*: r4$")

    def test_a_pair_that_takes_turns_apart_has_no_ratio(self):
        self.guest.set_pmu(counters=1)
        plan = self.plan(f"-e {MISSES},{ACCESSES}")
        self.assertEqual(plan.by("leader"), [[MISSES], [ACCESSES]])
        self.assertIsNone(plan.events[MISSES]["subset_of"])

    def test_rounds_fit_the_free_counters_without_privileges(self):
        self.guest.set_pmu(held=1)
        self.sh("echo 2 >/proc/sys/kernel/perf_event_paranoid")
        plan = self.plan(f"-t -r -e '{EIGHT.replace(',', ':u,')}:u'", before="with_capabilities 0")
        self.assertEqual([len(names) for names in plan.by("round")], [3, 3, 2])
        self.assertEqual(plan.events["branch-misses:u"]["subset_of"], "branches:u")
        self.assertEqual(plan.warnings, {})


class Support(PlanTest):
    def test_a_preset_goes_on_without_the_events_that_the_cpu_lacks(self):
        self.guest.set_pmu(lacking=f"{ACCESSES},cycles")
        plan = self.plan()
        self.assertEqual(plan.counted, [MISSES, "instructions"])
        self.assertEqual(plan.events[ACCESSES]["presence"], "unsupported")
        self.assertIsNone(plan.events[MISSES]["subset_of"])
        self.assertIn(f"{ACCESSES}, cycles: this", plan.warnings["events-unsupported"])

    def test_only_the_default_gives_way_to_faults(self):
        self.guest.set_pmu(lacking="all")
        self.assertEqual(self.plan().counted, ["page-faults", "major-faults"])
        self.assertIn("no-pmu", self.plan().warnings)
        self.assertIn(f"cannot count {MISSES}: ", self.plan(f"-e {MISSES}").error)

    def test_an_absent_member_leaves_the_rest_of_its_group_together(self):
        self.guest.set_pmu(lacking="branches")
        plan = self.plan("-e '{r1,branches,r2}'")
        self.assertEqual(list(plan.events), ["r1", "r2", "branches"])
        self.assertEqual(plan.by("leader"), [["r1", "r2"]])

    def test_on_zen_the_default_counts_the_raw_last_level_events(self):
        self.guest.pose_as("zen4")
        report = self.json("stat", "-- inject cache-misses=7 rdc43=300 rde43=1000")
        found = [(event["name"], event["level"], event["total"]) for event in report["events"][:2]]
        self.assertEqual(found, [("l3-misses", "LLC", 300), ("l3-accesses", "LLC", 1000)])

    def test_precision_steps_down_with_a_warning(self):
        for most, modifier, given, warning in [
            (2, "pp", 2, None),
            (2, "P", 2, None),
            (2, "ppp", 2, "only as precisely as :pp"),
            (0, "P", 0, "cannot sample dram-loads:P precisely"),
        ]:
            with self.subTest(most=most, modifier=modifier):
                self.guest.set_pmu(max_precise=most)
                plan = self.plan(f"-s -e dram-loads:{modifier}")
                self.assertEqual(plan.events[f"dram-loads:{modifier}"]["precise"], [given] * 4)
                self.assertRegex(plan.warnings.get("less-precise", ""), warning or "^$")

    def test_list_says_what_works_with_and_without_privileges(self):
        self.guest.set_pmu(lacking="LLC-stores,cycles")
        self.sh("echo 2 >/proc/sys/kernel/perf_event_paranoid")
        for before in ("", "with_capabilities 0"):
            listed = self.json("list", before=before)
            works = {
                entry["name"]: entry["works"] for entry in listed["events"] + listed["presets"]
            }
            lacking = [name for name, answer in works.items() if answer == "no"]
            self.assertEqual(lacking, ["cycles", "LLC-stores"])
            self.assertEqual((works["llc"], works["ipc"]), ("yes", "partly"))


class Hybrid(PlanTest):
    machine = HYBRID_CPUS

    def test_both_kinds_of_core_count_the_defaults(self):
        plan = self.plan()
        self.assertEqual(plan.events[MISSES]["precise"], [0, 0, 0, 0])
        self.assertEqual((len(plan.counted), plan.warnings), (4, {}))

    def test_an_event_that_one_kind_lacks_has_partial_coverage_and_no_ratio(self):
        self.guest.set_pmu(lacking=MISSES, lacking_cpus=0b1100)
        plan = self.plan("-e llc")
        self.assertEqual(plan.events[MISSES]["precise"], [0, 0, None, None])
        self.assertEqual(plan.by("leader"), [[MISSES], [ACCESSES]])
        self.assertIsNone(plan.events[MISSES]["subset_of"])
        self.assertIn("CPUs 2-3 (cpu_atom)", plan.warnings["partial-coverage"])
        self.assertEqual(self.json("list", MISSES)["events"][0]["works"], "partly")

    def test_only_the_selected_cpus_decide(self):
        self.guest.set_pmu(lacking=MISSES, lacking_cpus=0b1100)
        plan = self.plan("-e llc -C 0-1")
        self.assertEqual((plan.events[MISSES]["subset_of"], plan.warnings), (ACCESSES, {}))
        self.assertEqual(self.plan("-e llc -C 3").counted, [ACCESSES])

    def test_a_tasks_events_are_tried_on_each_kind(self):
        self.guest.set_pmu(held=2)
        self.assertEqual([len(names) for names in self.plan("-t -r").by("round")], [2, 2])


class Arm(GuestTest):
    """QEMU's Neoverse N1 has the kernel's real driver, six counters and no cache event."""

    machine = ARM64

    def test_list_knows_the_model_and_offers_no_event_that_the_pmu_does_not_list(self):
        listed = self.json("list")
        works = {event["name"]: event["works"] for event in listed["events"]}
        self.assertEqual(listed["cpu_kinds"][0]["model"], "Arm Neoverse N1")
        self.assertEqual(
            [works[name] for name in ("cycles", MISSES, "l2-misses")], ["yes", "no", "no"]
        )

    def test_doctor_finds_six_general_counters_and_the_cycle_counter(self):
        self.sh("mount -t tmpfs hidden /sys/kernel/btf")  # spares the time of five sessions
        self.addCleanup(self.sh, "umount /sys/kernel/btf")
        checks = {
            check["name"]: check
            for check in json.loads(self.sh("cacheblame doctor -j", 1).stdout)["checks"]
        }
        self.assertIn("with 7 counters free", checks["pmu"]["detail"])
        self.assertIn("these advance: cycles", checks["counters"]["detail"])
        self.assertIn("CONFIG_DEBUG_INFO_BTF", checks["bpf"]["remedy"])
