# SPDX-License-Identifier: BSD-2-Clause
"""Which memory was touched, with page faults for addresses. objects.c says what each case does."""

import csv
import os
import shutil
from collections import Counter

from tests.support.screen import FAST, ScreenTest
from tests.support.tool import ROOT, ToolTest, needs_root, read_line, warning_codes, workload

OBJECTS = workload("objects")
FAULTS = "page-faults"
DATA = ("--data", "-e", FAULTS, "--mode", "on-cpu")
# Each sample then stands for itself, and frame pointers keep the ring from filling.
EXACTLY = ("-c", 1, "--unwind", "fp")
KIB = 1024


def maker_is(row, function="map_pool"):
    return function in (row["made_by"] or ())


@needs_root
class DataTest(ToolTest):
    def record(self, *command, options=()):
        self.summary = self.json("record", *DATA, *options, "--", *command)
        return self.objects()

    def objects(self, *arguments):
        self.report = self.json("report", "--view", "data", *arguments)
        return {row["object"]: row for row in reversed(self.report["rows"])}

    def build(self, *flags):
        source = ROOT / "tests/workloads/objects.c"
        flags = ["-D_GNU_SOURCE", f"-I{ROOT}/src", "-O1", "-pthread", *flags]
        self.finish(self.spawn("gcc", *flags, source, "-o", "program"))
        return self.dir / "program"

    def assertSplit(self, objects, anonymous):
        whole = sum(row["counts"][FAULTS] for row in self.report["rows"])
        file = str(self.dir / "pool.dat")
        parts = {"table": ("global", 0.6), file: ("file", 0.3), anonymous: ("anonymous", 0.1)}
        for name, (kind, share) in parts.items():
            self.assertEqual(objects[name]["class"], kind)
            self.assertAlmostEqual(objects[name]["counts"][FAULTS] / whole, share, delta=0.02)
        self.assertEqual(objects["table"]["size"], 256 * KIB)

    def assertFaults(self, objects, expected, slack=0):
        for name, faults in expected.items():
            self.assertBetween(objects[name]["counts"][FAULTS], faults, faults + slack, name)


class Classes(DataTest):
    def test_a_split_over_a_global_a_file_and_a_mapping_with_and_without_pie(self):
        for flags in (["-fpie", "-pie"], ["-fno-pie", "-no-pie"], ["-static"]):
            with self.subTest(flags):
                objects = self.record(self.build("-g", *flags), "split", 50000, "pool.dat")
                # The C library is part of a static program, so the name is that of its mmap().
                [pool] = [name for name, row in objects.items() if maker_is(row)]
                self.assertSplit(objects, pool)
                self.assertEqual(objects[pool]["size"], 256 * KIB)
                self.assertIn("main", objects[pool]["made_by"])

    def test_memory_that_was_mapped_before_the_recording(self):
        process = self.spawn(OBJECTS, "waiting", 20000, "pool.dat")
        read_line(process.stdout)
        recorder = self.start("record", *DATA, *EXACTLY, "-p", process.pid)
        process.stdin.write("\n")
        self.finish(process)
        self.finish(recorder)
        self.assertSplit(self.objects(), "[anonymous]")

    def test_a_global_goes_by_its_member_and_without_symbols_by_its_section(self):
        objects = self.record(OBJECTS, "members", 4000, options=EXACTLY)
        self.assertFaults(objects, {"accounts[].balance": 3000, "accounts[].history": 1000})
        row = objects["accounts[].balance"]
        self.assertEqual((row["variable"], row["member"]), ("accounts", "balance"))
        shutil.copy(OBJECTS, self.dir / "bare")
        for option, name in (("--strip-debug", "accounts"), ("--strip-all", "[.bss of bare]")):
            self.finish(self.spawn("strip", option, "bare"))
            objects = self.record("./bare", "members", 4000, options=EXACTLY)
            self.assertFaults(objects, {name: 4000}, slack=3)

    def test_the_heap_holds_a_threads_arena_and_each_stack_has_its_thread(self):
        objects = self.record(OBJECTS, "classes", 2000, options=EXACTLY)
        expected = {"[heap]": 4000, "[stack of objects]": 2000, "[stack of worker]": 2000}
        self.assertFaults(objects, expected, slack=80)
        self.assertEqual([objects[name]["class"] for name in expected], ["heap", "stack", "stack"])
        first, worker = objects["[stack of objects]"], objects["[stack of worker]"]
        self.assertEqual(first["stack_tid"], first["pid"])
        self.assertNotIn(worker["stack_tid"], (None, worker["pid"]))


class Mappings(DataTest):
    def faults_by_maker(self, case, faults):
        self.record(OBJECTS, case, faults, options=("-c", 1))
        sums = Counter()
        for row in self.report["rows"]:
            for maker in ("map_pool", "map_other", "grow_pool"):
                sums[maker] += row["counts"][FAULTS] if maker_is(row, maker) else 0
        return +sums

    def test_neighbours_that_the_kernel_merges_stay_apart(self):
        self.assertEqual(self.faults_by_maker("merged", 200), {"map_pool": 150, "map_other": 50})

    def test_an_address_that_is_used_again_belongs_to_each_mapping_in_its_time(self):
        self.assertEqual(self.faults_by_maker("reused", 150), {"map_pool": 50, "map_other": 100})

    def test_the_size_of_one_callers_mappings_is_the_sum_of_all(self):
        self.assertEqual(self.faults_by_maker("repeated", 200), {"map_pool": 200})
        [row] = filter(maker_is, self.report["rows"])
        self.assertEqual((row["mappings"], row["size"]), (200, 200 * 256 * KIB))
        self.assertNotIn("makers-unknown", warning_codes(self.report))

    def test_a_moved_mapping_belongs_to_whoever_moved_it(self):
        self.assertEqual(self.faults_by_maker("moved", 200), {"grow_pool": 200})

    def test_a_child_knows_who_mapped_what_it_inherited(self):
        self.assertEqual(self.faults_by_maker("forked", 200), {"map_pool": 200})

    def test_what_was_touched_is_a_close_lower_bound_from_a_few_samples(self):
        objects = self.record(OBJECTS, "sparse", 40000, options=("-c", 17, "--unwind", "fp"))
        row = self.report["rows"][0]
        self.assertEqual(row["size"], 4 * 40000 * 4 * KIB, objects)
        self.assertBetween(row["touched"] / (40000 * 4 * KIB), 0.8, 1)

    def test_sweeps_whose_samples_never_meet_have_touched_no_more_than_they_cover(self):
        one_cpu = ("taskset", "-c", min(os.sched_getaffinity(0)))
        self.record(*one_cpu, OBJECTS, "swept", 40000, options=("-c", 17, "--unwind", "fp"))
        # Sweeps may also fall on the same pages, and then one of them is all that shows.
        self.assertBetween(self.report["rows"][0]["touched"] / (5000 * 4 * KIB), 1 / 18, 1)


class Limits(DataTest):
    def test_a_full_map_loses_addresses_and_says_so_but_keeps_the_weight(self):
        objects = self.record(OBJECTS, "sparse", 20000, options=(*EXACTLY, "--max-stacks", 64))
        self.assertIn("addresses-overflow", warning_codes(self.summary))
        self.assertGreater(self.summary["lost"]["addresses"], 0)
        self.assertIsNone(objects["[no address]"]["class"])
        self.assertEqual(
            sum(row["counts"][FAULTS] for row in self.report["rows"]),
            self.summary["events"][0]["sampling"]["weight"],
        )
        self.assertWithin(self.summary["events"][0]["sampling"]["weight"], 20000, slack=300)

    def test_mappings_that_come_too_fast_for_their_stacks_are_warned_of(self):
        objects = self.record(OBJECTS, "repeated", 10000, options=EXACTLY)
        nameless = objects["[anonymous]"]["counts"][FAULTS]
        self.assertGreater(nameless, 1000)
        self.assertIn("makers-unknown", warning_codes(self.report))

    def test_page_faults_show_no_levels_and_say_that_they_cannot_show_contention(self):
        row = self.record(OBJECTS, "members", 2000, options=EXACTLY)["accounts[].balance"]
        self.assertEqual(set(row["levels"].values()), {None})
        self.assertEqual((row["modified_share"], row["latency_cycles"]), (None, None))
        sharing = self.json("report", "--view", "sharing")
        self.assertEqual((sharing["rows"], sharing["shows_contention"]), ([], False))
        self.assertIn("contention-unseen", warning_codes(sharing))
        self.assertIn("cannot show contention", self.tool("report", "--view", "sharing").stdout)

    def test_an_event_without_addresses_gets_page_faults_beside_it(self):
        self.tool("record", "--data", "-e", "cpu-clock", "--", OBJECTS, "members", 2000)
        self.assertIn("accounts[].balance", self.objects())
        self.assertIn("data-from-faults", warning_codes(self.report))
        self.assertEqual(self.objects("--value", "cpu-clock"), {})
        self.assertIn("no-addresses", warning_codes(self.report))

    def test_a_profile_without_addresses_and_options_that_have_none_name_the_remedy(self):
        self.tool("record", "-e", FAULTS, "--mode", "on-cpu", "-o", "plain", "--", "true")
        self.assertIn("record with --data", self.tool("report", "--view", "data", "plain").stdout)
        self.record("true")
        both = self.tool("report", "plain", "cacheblame.pb.gz", status=1)
        self.assertIn("has data addresses", both.stderr)
        for *command, cause in (
            ("record", "--mode", "off-cpu", "waits have no data addresses"),
            ("record", "--simulate", "does not take --data"),
            ("top", "-b", "record --data"),
        ):
            self.assertIn(cause, self.tool(*command, "--data", "--", "true", status=2).stderr)


class Reports(DataTest):
    def test_filters_sums_and_csv_agree_and_a_path_stays_text(self):
        name = "=\x1b[31m.dat"
        self.record(OBJECTS, "split", 1000, name, options=EXACTLY)
        shutil.copy(self.dir / "cacheblame.pb.gz", self.dir / "first")
        self.record(OBJECTS, "members", 400, options=EXACTLY)
        both = self.objects("--function", "fault_in", "first", "cacheblame.pb.gz")
        self.assertFaults(both, {"table": 600, "accounts[].history": 100})
        self.assertFalse([name for name in both if "libc" in name])
        text = self.tool("report", "--view", "data", "--format", "csv", "first").stdout
        rows = {row["object"]: row for row in csv.DictReader(text.splitlines())}
        self.assertEqual((rows["table"][FAULTS], rows["table"]["size"]), ("600", "262144"))
        self.assertNotIn("\x1b", text + self.tool("report", "--view", "data", "first").stdout)


@needs_root
class Browser(ScreenTest):
    def test_enter_samples_addresses_and_both_views_open(self):
        pid = self.steady("toucher", 200)
        window = self.show("top", "--data", *FAST, "-p", pid, size=(120, 24))
        window.wait(rf"^> *{pid} +toucher ")
        window.press("Enter")
        window.wait(r"^>.* fresh_pages_touch ")
        window.press("V", *"variable", "Enter")
        window.wait(r"MiB +anonymous +\[mapped by ", r"mapped by: .*fresh_pages_map")
        window.press("Escape")
        window.wait(r"^>.* fresh_pages_touch ")
        window.press("V", *"sharing", "Enter")
        window.wait("cannot show contention")
