# SPDX-License-Identifier: BSD-2-Clause
"""Near a limit on memory, a recording gives up detail, says so, and keeps its totals."""

import json
import os

from tests.support.stacks import EVERY_FAULT, StackTest
from tests.support.tool import BUILD, count, needs_root, rows_where, total, warning_codes, workload

EVENT = "page-faults"
SHEDDING = {"stacks-shed", "processes-folded", "processes-overflow"}
SHED = "[cut: memory limit]"
# Below what the tool takes by itself, so that it keeps as little as it ever does.
TIGHT = ("--max-memory", "32M")
# Each further CPU brings rings of its own.
RINGS_KIB = 1024 * max(os.cpu_count() - 2, 0)
CHILDREN = 1500
# Few enough that the smallest ring holds them all.
STACKS = 7000


@needs_root
class Shedding(StackTest):
    def summary(self, scene, size, *options, **process_options):
        command = (workload("stacks-fp"), scene, size)
        return self.json("record", *options, "--unwind", "fp", "--", *command, **process_options)

    def assertWhole(self, summary, least):
        """Every view of the file adds up to the exact count."""
        exact = total(summary, EVENT)
        self.assertGreaterEqual(exact, least)
        for view in "processes", "stacks":
            report = self.report(view)
            summed = count(report["rows"], EVENT)
            self.assertBetween(exact, summed, summed, f"beside the {view} view, the count")
            self.assertEqual(
                SHEDDING & {*warning_codes(report)}, SHEDDING & {*warning_codes(summary)}
            )

    def warning(self, summary, code):
        self.assertIn(code, warning_codes(summary))
        return next(each["message"] for each in summary["warnings"] if each["code"] == code)

    def test_light_stacks_are_cut_and_a_heavy_one_stays(self):
        scenes = (workload("stacks-fp"), "plain", 500, "forest", STACKS)
        options = (*EVERY_FAULT, *TIGHT, "--unwind", "fp")
        summary = self.json("record", *options, "--", *scenes)
        self.assertIn("--max-memory, 32 MiB", self.warning(summary, "stacks-shed"))
        self.assertWhole(summary, STACKS + 500)
        stacks = self.stacks()
        self.assertFaults(stacks, "plain", "fault_here", count=500)
        self.assertLess(len(stacks.rows), 0.6 * STACKS)
        self.assertGreater(sum(stacks.through(SHED, "fault_here").values()), 0.4 * STACKS)

    def test_a_profile_that_is_too_large_for_a_file_is_shed_until_it_fits(self):
        tool = (BUILD / "tests/live/small_files_tool", "record", "--format", "json")
        scenes = (workload("stacks-fp"), "plain", 500, "forest", STACKS)
        recorder = self.spawn(*tool, *EVERY_FAULT, "--unwind", "fp", "--", *scenes)
        summary = json.loads(self.finish(recorder).stdout)
        self.assertIn("(the size of a file)", self.warning(summary, "stacks-shed"))
        self.assertWhole(summary, STACKS + 500)
        stacks = self.stacks()
        self.assertFaults(stacks, "plain", "fault_here", count=500)
        self.assertLessEqual(len(stacks.rows), 2000)

    def test_samples_that_lost_their_object_are_not_said_to_have_had_none(self):
        summary = self.summary("forest", STACKS, "--data", *EVERY_FAULT, *TIGHT)
        self.assertNotIn("objects-unknown", warning_codes(summary))
        said = float(self.warning(summary, "addresses-shed").partition("%")[0])
        rows, exact = self.report("data")["rows"], total(summary, EVENT)
        self.assertBetween(exact, count(rows, EVENT), count(rows, EVENT))
        unplaced = sum(row["counts"][EVENT] for row in rows if row["object"] == "[no address]")
        self.assertAlmostEqual(said, 100 * unplaced / exact, delta=1)

    def test_processes_that_have_ended_share_the_row_of_their_name(self):
        summary = self.summary("children", CHILDREN, *EVERY_FAULT, *TIGHT)
        self.assertIn("--max-memory, 32 MiB", self.warning(summary, "processes-folded"))
        self.assertWhole(summary, 5 * CHILDREN)
        report = self.report("processes")
        [folded] = rows_where(report, comm="stacks-fp", pid=None)
        self.assertGreaterEqual(folded["counts"][EVENT], 5 * (CHILDREN + 2 - len(report["rows"])))
        self.assertLess(len(report["rows"]), CHILDREN)

    def test_with_room_nothing_is_shed(self):
        summary = self.summary("forest", STACKS, *EVERY_FAULT)
        self.assertFalse(SHEDDING & {*warning_codes(summary)})
        self.assertGreaterEqual(len(self.stacks().through("forest", "fault_here")), STACKS)

    def test_under_ulimit_v_there_is_a_file(self):
        command = (workload("stacks-fp"), "children", 4000)
        limited = ("prlimit", f"--as={(80000 + RINGS_KIB) * 1024}")
        summary = self.json("record", "-e", EVENT, "--", *command, through=limited)
        self.assertIn("(ulimit -v, ", self.warning(summary, "processes-folded"))
        exact = total(summary, EVENT)
        self.assertGreaterEqual(exact, 5 * 4000)
        self.assertEqual(count(self.report("processes")["rows"], EVENT), exact)

    def test_a_limit_that_cannot_be_kept_is_refused(self):
        for size, complaint in ("1M", "at least 32 MiB"), ("0", "no memory"), ("4X", "not a size"):
            result = self.tool("record", "--max-memory", size, "--", "true", status=2)
            self.assertIn(complaint, result.stderr)
