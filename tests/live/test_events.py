# SPDX-License-Identifier: BSD-2-Clause
"""Event lists and `list` on the running machine, with or without a PMU."""

import csv
import io
import os
import shutil
import subprocess
import unittest

from tests.support.tool import ToolTest, has_pmu, needs_root, total, warning_codes

without_pmu = unittest.skipIf(has_pmu(), "this machine has a PMU")


def perf_opens(event):
    result = subprocess.run(
        ["perf", "stat", "-x,", "-e", event, "true"], capture_output=True, text=True
    )
    return result.returncode == 0 and "<not supported>" not in result.stderr


class List(ToolTest):
    def test_every_category_but_the_vendors_is_listed_under_a_title(self):
        table = self.tool("list").stdout
        for part in ("Presets", "Generic cache events", "Software events", "software:0x2"):
            self.assertIn(part, table)
        self.assertNotIn("Vendor events", table)

    def test_json_and_csv_hold_the_same_entries(self):
        listed = self.json("list")
        rows = list(csv.DictReader(io.StringIO(self.tool("list", "--format", "csv").stdout)))
        self.assertEqual(
            [(row["name"], row["works"]) for row in rows],
            [(entry["name"], entry["works"]) for entry in listed["presets"] + listed["events"]],
        )
        self.assertEqual(sum(row["category"] == "cache" for row in rows), 42)

    def test_a_word_picks_a_category_or_searches_names_and_aliases(self):
        def names(word):
            return [event["name"] for event in self.json("list", word)["events"]]

        self.assertEqual(len(names("hw")), 10)
        self.assertEqual(names("MAJOR-f"), ["major-faults"])
        self.assertEqual(names("idle-cycles-f"), ["stalled-cycles-frontend"])
        self.assertIn("no event has 'qqq'", self.tool("list", "qqq", status=1).stderr)

    def test_a_sysroot_that_describes_no_machine_is_refused(self):
        stderr = self.tool("list", "--sysroot", self.dir, status=1).stderr
        self.assertIn(f"cannot read {self.dir}/sys/devices/system/cpu/online", stderr)

    @needs_root
    @unittest.skipUnless(shutil.which("perf"), "needs perf, to compare with")
    def test_what_works_is_what_perf_can_count(self):
        works = {event["name"]: event["works"] for event in self.json("list")["events"]}
        for name in ("cache-misses", "LLC-loads", "node-prefetches", "major-faults", "task-clock"):
            self.assertEqual(works[name] != "no", perf_opens(name), name)


@needs_root
class Lists(ToolTest):
    def test_every_software_event_counts_in_one_group(self):
        events = [
            event["name"] for event in self.json("list", "sw")["events"] if event["works"] == "yes"
        ]
        report = self.json("stat", "-e", ",".join(events), "--", "sleep", "0.01")
        self.assertEqual({event["state"] for event in report["events"]}, {"exact"})
        self.assertGreater(total(report, "minor-faults"), 0)
        on_cpu = sum(row["on_cpu_ns"] for row in report["rows"])
        for clock in ("cpu-clock", "task-clock"):
            self.assertWithin(total(report, clock), on_cpu, 0.2, slack=200_000)

    def test_user_and_kernel_mode_add_up_to_the_whole(self):
        events = "page-faults:u,software/config=2,name=in-kernel/k,page-faults"
        report = self.json(
            "stat", "-e", events, "--", "dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=1"
        )
        self.assertGreaterEqual(total(report, "in-kernel"), 2**20 // os.sysconf("SC_PAGESIZE"))
        self.assertEqual(
            total(report, "page-faults:u") + total(report, "in-kernel"),
            total(report, "page-faults"),
        )

    def test_an_unknown_event_is_bad_usage_and_suggests_the_nearest(self):
        stderr = self.tool("stat", "-e", "page-fualts", "-d", "0.1", status=2).stderr
        self.assertIn("did you mean 'page-faults'?", stderr)

    @without_pmu
    def test_the_default_counts_faults_and_says_so_once(self):
        result = self.tool("stat", "--", "true")
        self.assertEqual((result.stdout + result.stderr).count("has no PMU"), 1)
        report = self.json("stat", "--", "true")
        self.assertEqual([e["name"] for e in report["events"]], ["page-faults", "major-faults"])
        self.assertEqual(warning_codes(report).count("no-pmu"), 1)

    @without_pmu
    def test_a_named_hardware_event_is_never_replaced(self):
        stderr = self.tool("stat", "-e", "LLC-load-misses", "-d", "0.1", status=1).stderr
        self.assertRegex(stderr, "cannot count LLC-load-misses: .* no PMU")
        report = self.json("stat", "-e", "cache-misses,page-faults", "--", "true")
        self.assertEqual([event["state"] for event in report["events"]], ["unsupported", "exact"])
        self.assertIsNone(total(report, "cache-misses"))
        self.assertIn("events-unsupported", warning_codes(report))
