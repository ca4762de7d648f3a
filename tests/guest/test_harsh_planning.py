# SPDX-License-Identifier: BSD-2-Clause
"""Plans on PMUs that are partial, constrained, virtual or shared with a server."""

import json

from tests.guest.harness import ARM64, GuestTest
from tests.guest.planning import PlanTest
from tests.guest.reports import ACCESSES, MISSES, event, explanations, states
from tests.support.tool import warning_codes
from tools.guest.pmu import PARAMETERS

L2 = ["l2-misses", "l2-accesses"]
IPC = ["instructions", "cycles"]


class PartialPmus(PlanTest):
    def test_the_default_steps_down_past_levels_that_are_missing_or_never_move(self):
        l1d = ["L1-dcache-load-misses", "L1-dcache-loads"]
        for settings, counted, cause in [
            ({"lacking": MISSES}, L2, "no miss event .* measures L2"),
            ({"frozen": MISSES}, L2, "never moves.* measures L2"),
            ({"frozen": f"{MISSES},r2124"}, l1d, "never moves.* measures L1D"),
            ({"lacking": MISSES, "frozen": "r2124"}, l1d, "no miss event .* measures L1D"),
        ]:
            with self.subTest(settings):
                self.guest.set_pmu(**{"lacking": "none", "frozen": "none", **settings})
                plan = self.plan()
                self.assertEqual(plan.counted, [*counted, *IPC])
                self.assertRegex(plan.warnings["preset-fallback"], cause)

    def test_list_shows_what_the_default_steps_down_to(self):
        self.guest.set_pmu(frozen=MISSES)
        self.assertEqual(self.json("list", "presets")["presets"][0]["events"], [*L2, *IPC])

    def test_a_level_that_was_asked_for_is_never_replaced(self):
        self.guest.set_pmu(frozen=MISSES)
        self.assertEqual(self.plan("-e llc").counted, [MISSES, ACCESSES])

    def test_record_counts_and_samples_the_level_that_it_stepped_down_to(self):
        self.guest.set_pmu(frozen=f"{MISSES},{ACCESSES}")
        report = self.json("record", "-c 101 -- inject cpu=1 repeat=30 r2124=101 end")
        misses = report["events"][0]
        self.assertEqual((misses["level"], misses["total"]), ("L2", 3030))
        self.assertEqual(misses["sampling"]["weight"], 3030)
        self.assertIn("preset-fallback", warning_codes(report))


class Precision(PlanTest):
    def test_only_events_that_the_vendor_counts_at_retirement_are_precise_unasked(self):
        for pose, name, level, precision in [
            ("skylake", "dram-loads", 2, "exact"),
            ("skylake", "dram-loads:GH", 0, "skidded"),
            ("skylake", "branch-misses", 0, "skidded"),
            ("sapphire-rapids", "branch-misses", 2, "exact"),
            ("sapphire-rapids", "r20d1", 2, "exact"),
            ("sapphire-rapids", MISSES, 0, "skidded"),
            ("sapphire-rapids", f"{MISSES}:pp", 2, "skidded"),
            ("sapphire-rapids", "dram-loads:p", 1, "skidded"),
            ("kvm", "dram-loads", 0, "skidded"),
            ("zen4", "cycles", 2, "exact"),
            ("zen4", "cycles:u", 0, "skidded"),
            ("zen4", "dram-loads", 0, "skidded"),
            ("arm", "cycles:pp", 0, "skidded"),
        ]:
            with self.subTest(pose=pose, name=name):
                self.guest.pose_as(pose)
                planned = self.plan(f"-s -e {name}").events[name]
                self.assertEqual((planned["precise"][0], planned["precision"]), (level, precision))

    def test_a_second_sampler_steps_down_from_the_counter_that_the_first_has(self):
        self.guest.pose_as("sapphire-rapids")
        plan = self.plan("-s -e llc:P")
        self.assertEqual([plan.events[name]["precise"][0] for name in plan.sampled], [3, 2])

    def test_an_event_that_only_a_precise_sampler_moves_is_not_passed_off_as_counted(self):
        self.guest.pose_as("skylake")
        self.guest.set_pmu(timed=0)
        report = self.json("record", "-e r1cd -c 101 -- inject cpu=1 repeat=30 r1cd=101 end")
        self.assertLessEqual({"precise-only", "count-short"}, set(warning_codes(report)))


class ArmDriver(GuestTest):
    machine = ARM64

    def test_the_real_driver_takes_pp_and_is_not_believed(self):
        report = self.json("record", "-e cycles:pp --mode on-cpu --unwind none -- inject spin=1000")
        self.assertIn("less-precise", warning_codes(report))
        self.assertEqual(report["events"][0]["sampling"]["precision"], "skidded")


class Constraints(PlanTest):
    def test_events_that_need_the_same_registers_are_not_said_to_lack_counters(self):
        self.guest.pose_as("skylake")
        plan = self.plan("-e numa")
        self.assertEqual(plan.counted, ["node-load-misses", "node-store-misses"])
        self.assertRegex(plan.warnings["events-dropped"], "^some events need the same few")

    def test_named_events_that_need_the_same_registers_take_turns_for_that_reason(self):
        self.guest.pose_as("sapphire-rapids")
        plan = self.plan("-e LLC-loads,LLC-load-misses,LLC-stores")
        self.assertIn("same few counters or registers", plan.warnings["multiplexed"])

    def test_top_down_events_are_counted_behind_their_leader(self):
        self.guest.pose_as("sapphire-rapids")
        report = self.json("stat", f"-e '{MISSES},{{r400,r8000}}' -- inject r400=50 r8000=20")
        self.assertEqual([entry["total"] for entry in report["events"]], [0, 50, 20])
        self.assertEqual(set(states(report).values()), {"exact"})

    def test_the_pmu_is_reserved_once_for_a_plan_or_a_list(self):
        for command in (
            "show_plan -s",
            "show_plan -e all",
            "cacheblame list",
            "cacheblame stat true",
        ):
            with self.subTest(command):
                self.guest.set_pmu(reservations=0)
                self.sh(f"{command} >/dev/null 2>&1; sleep 0.5")
                self.assertEqual(self.sh(f"cat {PARAMETERS}/reservations").stdout, "1\n")


class Hypervisors(PlanTest):
    def test_a_preset_keeps_off_a_counter_that_only_claims_to_run(self):
        self.guest.pose_as("kvm")
        plan = self.plan("-s")
        self.assertEqual(plan.counted, [MISSES, ACCESSES, "instructions"])
        self.assertEqual(plan.sampled, [MISSES, ACCESSES])
        self.assertIn("than the 5 that really count", self.plan("-e all").warnings["dead-counters"])
        self.assertIn("dead-counters", self.plan("-e llc,l2,cycles").warnings)

    def test_where_guests_are_refused_the_host_alone_is_counted(self):
        self.guest.set_pmu(host_only=1)
        report = self.json("stat", f"-- inject {MISSES}=700 {MISSES}:G=50")
        self.assertEqual(event(report, MISSES)["total"], 700)
        self.assertRegex(explanations(report), "leave them out, as with :H")
        self.assertEqual(self.json("list", MISSES)["events"][0]["works"], "yes")

    def test_events_that_would_keep_kvm_from_mediating_the_pmu_are_warned_of(self):
        folder = "/sys/module/kvm_amd/parameters"
        self.sh(f"mount -t tmpfs modules /sys/module; mkdir -p {folder}")
        self.addCleanup(self.sh, "umount /sys/module")
        self.sh(f"echo Y >{folder}/enable_mediated_pmu")
        self.assertEqual(list(self.plan().warnings), ["guests-blocked"])
        self.assertEqual(self.plan("-e default:H").warnings, {})


class BesideServe(PlanTest):
    def test_a_lasting_session_gives_up_cycles_only_for_the_last_counter(self):
        for pose, counted in [
            ("skylake", [MISSES, ACCESSES, "instructions"]),
            ("zen4", ["l3-misses", "l3-accesses", "instructions"]),
            ("sapphire-rapids", [MISSES, ACCESSES, *IPC]),
            ("arm", ["LLC-load-misses", "cycles"]),
        ]:
            with self.subTest(pose):
                self.guest.pose_as(pose)
                plan = self.plan("-m -l")
                self.assertEqual((plan.counted, plan.sampled), (counted, counted[:1]))

    def test_with_five_free_counters_bench_perf_and_doctor_work_beside_serve_and_top(self):
        self.guest.install("/usr/bin/perf")
        self.guest.set_pmu(counters=6, held=1)
        work = f"inject {MISSES}=100"
        for command in ("serve", "top -b"):
            pid = self.sh(
                f": >log; cacheblame {command} >log 2>&1 & echo $!\n"
                "until grep -q 'exact\\|serving' log; do kill -0 $!; sleep 0.1; done"
            ).stdout.strip()
            [result] = self.json("bench", f"--runs 2 -- {work}")["results"]
            self.assertEqual(event(result, f"{MISSES}:u")["runs"], [100, 100])
            self.assertRegex(self.sh(f"perf stat -x, -e {MISSES} -- {work}").stderr, "(?m)^100,")
            if command == "serve":
                checks = json.loads(self.sh("cacheblame doctor -j").stdout)["checks"]
                [pmu] = [check for check in checks if check["name"] == "pmu"]
                self.assertRegex(pmu["detail"], rf"only 1 of .* cacheblame \(pid {pid}\)")
            self.sh(f"while kill {pid}; do sleep 0.1; done")
