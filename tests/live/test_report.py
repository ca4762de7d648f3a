# SPDX-License-Identifier: BSD-2-Clause
"""`report` on real recordings of page faults, against what the workloads were built to do."""

import os
import re
import shutil
import unittest

from tests.support.faults import unpreempted
from tests.support.tool import (
    ROOT,
    TOOL,
    ToolTest,
    count,
    needs_root,
    rows_where,
    total,
    warning_codes,
    workload,
)

FAULTS = "page-faults"
# Forty faults right after each of 300 sleeps, and then a millisecond without any.
RELOADING = "loop 300 { nap 300 touch 40 burn 1000 }".split()


@needs_root
class Report(ToolTest):
    def record(self, *arguments, period=7, **options):
        return self.json("record", "-e", FAULTS, "-c", period, *arguments, **options)

    def view(self, name, *arguments):
        return self.json("report", "--view", name, *arguments)

    def folded(self, value):
        lines = self.tool("report", "--format", "folded", "--value", value).stdout.splitlines()
        return {line.rpartition(" ")[0]: int(line.rpartition(" ")[2]) for line in lines}

    def test_functions_and_lines_have_the_built_shares(self):
        recorded = self.record("--", workload("three_paths"), 500, 10)
        self.assertEqual(self.view("summary"), recorded)
        functions = self.view("functions")
        for name, faults in ("path_sixty", 30_000), ("path_thirty", 15_000), ("path_ten", 5_000):
            (row,) = rows_where(functions, function=name)
            self.assertWithin(row["total"][FAULTS], faults, slack=1_000)
            self.assertIsNone(row["miss_ratio"][FAULTS])
        self.assertIn("no-miss-ratio", warning_codes(functions))

        hottest = self.view("lines")["rows"][0]
        self.assertEqual((hottest["function"], hottest["inlined"]), ("fresh_pages_touch", True))
        with open(ROOT / hottest["source"]) as source:
            self.assertIn("] = 1;", source.readlines()[hottest["line"] - 1])

    def test_every_form_holds_the_same_weight(self):
        # Each burst is then eight samples, wherever others have left the sampler.
        self.record("--", workload("faults"), *RELOADING, period=5, through=unpreempted())
        stacks, waits = self.view("stacks"), self.view("off-cpu")["rows"]
        weight = count(stacks["rows"], FAULTS)
        self.assertWithin(weight, total(stacks, FAULTS), 0.01)
        self.assertEqual(sum(row["self"][FAULTS] for row in self.view("functions")["rows"]), weight)
        self.assertEqual(sum(self.folded("misses").values()), weight)
        self.assertEqual(sum(self.folded("off-cpu").values()), sum(w["off_cpu_ns"] for w in waits))
        self.assertEqual(
            sum(self.folded("reload").values()), sum(w["reload"][FAULTS] or 0 for w in waits)
        )
        self.assertEqual(count(self.view("cgroups")["rows"], FAULTS), total(stacks, FAULTS))

    def test_the_summary_splits_a_process_into_parts_that_add_up(self):
        summary = self.record("--", workload("faults"), *RELOADING)
        (row,) = rows_where(summary, comm="faults")
        split = row["split"][FAULTS]
        reload = split["after_sleep"] + split["after_preemption"] + split["after_migration"]
        self.assertEqual(split["steady"] + reload, row["counts"][FAULTS])
        self.assertWithin(reload, 300 * 40, 0.1)
        # Nobody else causes a process's page faults.
        self.assertNotIn("reload", [finding["code"] for finding in summary["findings"]])
        curve = self.view("warm-up")["rows"][0]["curve"]
        self.assertWithin(sum(age["misses"] for age in curve if not age["warm"]), 300 * 40, 0.1)

    def test_every_view_has_the_reload_of_the_summary(self):
        summary = self.record("--blame", "always", "--", workload("faults"), *RELOADING, period=37)
        (row,) = rows_where(summary, comm="faults")
        self.assertIn("reload", [finding["code"] for finding in summary["findings"]])
        reload = row["reload"][FAULTS]
        (process,) = rows_where(self.view("processes"), comm="faults")
        self.assertEqual(process["reload"][FAULTS], reload)
        self.assertEqual(sum(process["reload_split"][FAULTS].values()), row["counts"][FAULTS])
        blamed = [pair["reload"][FAULTS] for pair in self.view("evictors")["rows"]]
        self.assertLessEqual(sum(blamed), reload + len(blamed))
        self.assertLessEqual(sum(self.folded("reload").values()), reload)

    def test_a_steady_process_gets_no_finding_of_reload(self):
        script = "loop 300 { nap 300 loop 20 { touch 1 burn 45 } }".split()
        summary = self.record("--blame", "always", "--", workload("faults"), *script, period=3)
        self.assertNotIn("reload", [finding["code"] for finding in summary["findings"]])

    def test_views_say_what_a_recording_left_out(self):
        self.record("--", workload("faults"), "touch", 2000, "nap", 1000)
        evictors = self.view("evictors")
        self.assertEqual(evictors["rows"], [])
        self.assertIn("no-blame", warning_codes(evictors))

        self.record("--mode", "on-cpu", "--", workload("faults"), "touch", 2000, "nap", 1000)
        self.assertIn("--mode on-cpu", self.tool("report", "--view", "off-cpu").stdout)
        self.assertIn("--mode on-cpu", self.tool("report", "--value", "reload", status=1).stderr)

    def test_a_sum_of_two_recordings_of_one_process_at_one_time_is_warned_of(self):
        inner = [TOOL, "record", "-e", FAULTS, "-o", "inner", workload("faults"), "touch", 1000]
        self.record("-o", "outer", "--", *inner)
        self.assertIn("merged-overlap", warning_codes(self.view("processes", "outer", "inner")))
        self.tool("report", "outer", "inner", "--format", "pprof", "-o", "sum")
        for files in ("outer", "inner"), ("inner", "inner"), ("sum",):
            self.assertEqual(self.view("processes", *files)["events"][0]["state"], "scaled")
            table = self.tool("report", *files).stdout
            self.assertRegex(table, rf"{FAULTS} +~[\d,]+ +may count twice")
        apart = self.view("processes", "outer", "inner", "--comm", TOOL.name[:15])
        self.assertNotIn("merged-overlap", warning_codes(apart))
        self.assertEqual(apart["events"][0]["state"], "exact")

    def test_filters_pick_one_process_and_a_sum_adds_both_recordings(self):
        script = "fork { name child touch 7000 } reap name parent touch 3000".split()
        first = self.record("-o", "first", "--", workload("faults"), *script)
        second = self.record("-o", "second", "--", workload("faults"), *script)
        (child,) = rows_where(first, comm="child")
        alone = self.view("stacks", "first", "-p", child["pid"])
        self.assertEqual(total(alone, FAULTS), child["counts"][FAULTS])
        self.assertWithin(count(alone["rows"], FAULTS), 7000, 0.03)

        both = self.view("processes", "first", "second")
        self.assertEqual(total(both, FAULTS), total(first, FAULTS) + total(second, FAULTS))
        self.assertEqual(len(self.view("summary", "first", "second", "--comm=child")["rows"]), 2)

        self.json("record", "-e", "minor-faults", "-o", "other", "--", "true")
        self.assertIn("the events differ", self.tool("report", "first", "other", status=1).stderr)

    def test_a_name_of_any_bytes_comes_back_as_text(self):
        name = os.fsdecode(b'=\x1b[2J;"\n\xff\\x')
        self.record("--", workload("faults"), "name", name, "touch", 2000)
        self.assertEqual(self.view("stacks")["rows"][0]["comm"], '=\x1b[2J;"\n\\xff\\\\x')
        for stack in self.folded("misses"):
            self.assertTrue(stack.startswith('=\\x1b[2J:"\\x0a\\xff\\\\x;'), stack)

    @unittest.skipUnless(shutil.which("go"), "needs go, for `go tool pprof`")
    def test_go_pprof_has_the_same_total(self):
        self.record("--", workload("three_paths"), 100, 10)
        result = self.finish(self.spawn("go", "tool", "pprof", "-top", "cacheblame.pb.gz"))
        self.assertIn("File: three_paths", result.stdout)
        theirs = int(re.search(r"of (\d+) total", result.stdout)[1])
        self.assertEqual(theirs, count(self.view("stacks")["rows"], FAULTS))
