# SPDX-License-Identifier: BSD-2-Clause
"""`report` on the stored profile of version 1, whose figures tests/unit/profile/made.h gives."""

import csv
import gzip
import io
import json
import os
import re
import shutil
import socket
import unittest

from tests.support.tool import NOBODY, ROOT, TOOL, ToolTest, rows_where, total, warning_codes

STORED = ROOT / "tests" / "unit" / "profile" / "version-1.pb.gz"
MISSES = 1_512_030
needs_go = unittest.skipUnless(shutil.which("go"), "needs go, for `go tool pprof`")


class ReportFiles(ToolTest):
    def refusal(self, *arguments, status=1):
        result = self.tool("report", *arguments, status=status)
        self.assertEqual(result.stdout, "")
        return result.stderr

    def pprof(self, *arguments):
        command = ("go", "tool", "pprof", *arguments)
        return self.finish(self.spawn(*command, env={"PPROF_TMPDIR": str(self.dir)}))

    def test_a_gunzipped_renamed_or_piped_profile_gives_the_same_report(self):
        expected = self.json("report", STORED)
        self.assertEqual(total(expected, "cache-misses"), MISSES)
        (self.dir / "plain.txt").write_bytes(gzip.decompress(STORED.read_bytes()))
        shutil.copy(STORED, self.dir / "cacheblame.pb.gz")
        self.assertEqual(self.json("report", "plain.txt"), expected)
        self.assertEqual(self.json("report"), expected)
        with STORED.open("rb") as file:
            self.assertEqual(self.json("report", "-", stdin=file), expected)

    def test_standard_input_is_read_even_if_it_cannot_be_opened_by_name(self):
        ours, theirs = socket.socketpair()
        with ours, theirs:
            ours.sendall(STORED.read_bytes())
            ours.shutdown(socket.SHUT_WR)
            self.assertEqual(total(self.json("report", "-", stdin=theirs), "cache-misses"), MISSES)

    @unittest.skipUnless(os.geteuid() == 0, "needs root, to become another user")
    def test_it_needs_no_privileges(self):
        self.dir.chmod(0o755)
        tool, profile = shutil.copy(TOOL, self.dir), shutil.copy(STORED, self.dir)
        os.chmod(profile, 0o644)
        result = self.finish(self.spawn(tool, "report", profile, user=NOBODY, group=NOBODY))
        self.assertIn("batch (pid 200) is a possible cause", result.stdout)
        os.chmod(profile, 0o600)
        refused = self.spawn(tool, "report", profile, user=NOBODY, group=NOBODY)
        self.assertRegex(self.finish(refused, status=1).stderr, "Permission denied\n.*try: ")

    def test_a_file_that_is_no_profile_is_refused_by_name(self):
        (self.dir / "cut").write_bytes(STORED.read_bytes()[:-20])
        (self.dir / "perf.data").write_bytes(b"PERFILE2" + bytes(100))
        (self.dir / "huge").write_bytes(STORED.read_bytes())
        os.truncate(self.dir / "huge", 2**31)
        os.truncate(self.dir / "perf.data", 2**31)
        (self.dir / "folder").mkdir()
        reasons = {
            "cut": "cut short",
            "perf.data": "a perf.data file",
            "huge": "limit of 1024 MiB",
            "folder": "Is a directory",
            "missing": "No such file",
            "/dev/zero": "not a profile",
        }
        for name, reason in reasons.items():
            with self.subTest(name):
                self.assertRegex(self.refusal(name), f"cannot read {name}: .*{reason}.*\n  \\w")
        self.assertIn("cacheblame record", self.refusal())

    def test_a_request_that_no_profile_could_meet_is_bad_usage(self):
        for arguments, hint in [
            (("--view", "evictors", "--format", "folded"), "no folded form"),
            (("--view", "functions", "--by", "cgroup"), "--by does not apply"),
            (("--view", "functions", "--sort", "colour"), "total"),
            (("--view", "processes", "--sort", "colour"), "colour"),
            (("--view", "fuctions"), "functions"),
        ]:
            with self.subTest(arguments):
                self.assertIn(hint, self.refusal(STORED, *arguments, status=2))

    def test_a_failed_report_leaves_the_old_file_and_the_profile_alone(self):
        shutil.copy(STORED, self.dir / "cacheblame.pb.gz")
        (self.dir / "old").write_text("good")
        self.refusal("--value", "instructions", "-o", "old")
        self.assertEqual((self.dir / "old").read_text(), "good")
        self.assertIn("would overwrite", self.refusal("-o", "cacheblame.pb.gz", status=2))
        self.assertEqual((self.dir / "cacheblame.pb.gz").read_bytes(), STORED.read_bytes())

    def test_csv_holds_every_row_with_the_figures_of_json(self):
        text = self.tool("report", STORED, "--view=functions", "--format=csv", "--top=1").stdout
        in_csv = [
            (row["function"], int(row["cache-misses_self"]), int(row["cache-misses_total"]))
            for row in csv.DictReader(io.StringIO(text))
        ]
        in_json = [
            (row["function"], row["self"]["cache-misses"], row["total"]["cache-misses"])
            for row in self.json("report", STORED, "--view=functions")["rows"]
        ]
        self.assertEqual(in_csv, in_json)
        self.assertEqual(sum(own for _, own, _ in in_csv), MISSES)

    def test_filters_combine(self):
        report = self.json("report", STORED, "-G", "/services", "--comm", "w*,batch")
        self.assertEqual([row["comm"] for row in report["rows"]], ["web"])
        self.assertEqual(total(report, "cache-misses"), 512_000)
        folded = self.tool("report", STORED, "--function", "parse", "--format", "folded")
        self.assertEqual(folded.stdout, "web;main;serve;parse 153600\n")
        self.assertIn("exact counts", folded.stderr)

    def test_profiles_of_two_hosts_add_up_and_keep_their_processes_apart(self):
        other = gzip.decompress(STORED.read_bytes()).replace(b'"example"', b'"another"')
        (self.dir / "other").write_bytes(other)
        for view in "summary", "processes":
            report = self.json("report", STORED, "other", "--view", view)
            self.assertEqual(total(report, "cache-misses"), 2 * MISSES)
            hosts = {row["host"] for row in rows_where(report, pid=100)}
            self.assertEqual(hosts, {"example", "another"})
        pressure = self.json("report", STORED, "other", "--view", "pressure")
        self.assertEqual((pressure["rows"], warning_codes(pressure)), ([], ["no-pressure"]))

    @needs_go
    def test_go_pprof_reads_the_same_functions_and_totals(self):
        for value, unit in [("cache-misses", ""), ("off-cpu", "ns"), ("cache-misses-reload", "")]:
            options = [f"-sample_index={value}", f"-unit={unit}", "-nodefraction=0"]
            result = self.pprof("-top", *options, STORED)
            self.assertEqual(result.stderr, "")
            lines = re.findall(r"(?m)^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.*)$", result.stdout)
            theirs = {
                name.removesuffix(" (inline)"): (int(own), int(whole)) for own, whole, name in lines
            }
            ours = {
                row["function"]: (row["self"][value], row["total"][value])
                for row in self.json("report", STORED, "--view=functions", "--value", value)["rows"]
                if row["total"][value]
            }
            self.assertEqual(theirs, ours)
            self.assertNotIn("wait_curves", result.stdout)

    @needs_go
    def test_go_pprof_sees_the_labels_and_the_comment(self):
        self.assertIn(
            "512000 total",
            self.pprof("-top", "-tagfocus=pid=^100$", "-relative_percentages", STORED).stdout,
        )
        comment = self.pprof("-comments", STORED).stdout
        self.assertEqual(json.loads(comment.removeprefix("#"))["cacheblame"], 1)

    @needs_go
    def test_a_profile_that_go_pprof_saved_opens_unless_it_was_changed(self):
        self.pprof("-proto", "-output=saved", STORED)
        self.pprof("-proto", "-output=added", STORED, STORED)
        for view in "stacks", "off-cpu":
            self.assertEqual(
                self.json("report", "saved", "--view", view),
                self.json("report", STORED, "--view", view),
            )
        self.assertIn("another tool changed it", self.refusal("added"))
