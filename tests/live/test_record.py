# SPDX-License-Identifier: BSD-2-Clause
"""Profiles put misses and waits on the stacks that the workload was built to have."""

import csv
import gzip
import io
import json
import os
import signal
import subprocess

from tests.support.cgroups import private_cgroup
from tests.support.faults import EVENT, FAULTS, FORK_FAULTS, FaultsTest
from tests.support.faults import read_numbers, resume, script, unpreempted
from tests.support.terminal import run_on_terminal
from tests.support.tool import NOBODY, TOOL, count, needs_root, total, workload

# One function, and the one that is inlined into it.
LEAF = ["fault", "fresh_pages_touch"]


def through(rows, function):
    return [row for row in rows if function in row["user"]]


class ViewTest(FaultsTest):
    def view(self, name):
        return self.json("report", "--view", name)


@needs_root
class Shares(ViewTest):
    # A real-time workload would starve other tests.
    exclusive = True

    def check_split(self, rounds, unit, *options):
        command = (workload("three_paths"), rounds, unit)
        self.tool("record", *FAULTS, *options, "--", *command, through=unpreempted())
        report = self.view("stacks")
        exact = total(report, EVENT)
        self.assertBetween(exact, rounds * unit * 10, rounds * unit * 10 + 150)
        self.assertWithin(count(report["rows"], EVENT), exact, 0.005)
        for function, share in ("path_sixty", 0.6), ("path_thirty", 0.3), ("path_ten", 0.1):
            rows = through(report["rows"], function)
            self.assertAlmostEqual(count(rows, EVENT) / exact, share, delta=0.02, msg=function)
            self.assertEqual(rows[0]["user"][-4:], ["main", function, *LEAF])

    def test_three_paths_come_out_at_60_30_and_10_percent(self):
        self.check_split(140, 731)

    def test_they_do_when_a_round_is_exactly_100_events(self):
        self.check_split(10000, 10)

    def test_they_do_in_a_run_that_ends_while_the_period_is_still_rising(self):
        self.check_split(3000, 10)

    def test_they_do_with_frame_pointers(self):
        self.check_split(10000, 10, "--call-graph", "fp")


@needs_root
class Stacks(ViewTest):
    def test_a_round_period_is_warned_about(self):
        summary = self.json("record", *FAULTS, "-c", 100, "--", workload("three_paths"), 100, 10)
        self.assertEqual(summary["events"][0]["sampling"]["period"], 100)
        self.assertTrue([w for w in summary["warnings"] if "100" in w["message"]])

    def test_without_unwinding_a_stack_is_its_leaf(self):
        self.tool("record", *FAULTS, "--unwind", "none", "--", workload("three_paths"), 500, 10)
        self.assertEqual(self.view("stacks")["rows"][0]["user"], LEAF)

    def test_a_known_sleep_is_within_5_percent(self):
        for unwind in "dwarf", "fp":
            with self.subTest(unwind=unwind):
                text = "times loop 5 { nap 60000 } times"
                result = self.tool("record", *FAULTS, "--unwind", unwind, "-j", "--", *script(text))
                times = [line.split() for line in result.stderr.splitlines() if line[0].isdigit()]
                # The frame of nap() itself is skipped where libc has no frame pointers.
                rows = through(self.view("off-cpu")["rows"], "nap" if unwind == "dwarf" else "run")
                slept = [row for row in rows if row["cause"] == "slept"]
                elapsed = int(times[1][0]) - int(times[0][0])
                self.assertBetween(
                    sum(row["off_cpu_ns"] for row in slept), 0.95 * 300e6, 1.05 * elapsed
                )
                self.assertEqual(sum(row["waits"] for row in slept), 5)

    def test_each_mode_records_only_its_own_side(self):
        command = ["--", *script("touch 20000 nap 50000")]
        self.tool("record", *FAULTS, "--mode", "on-cpu", *command)
        self.assertTrue(through(self.view("stacks")["rows"], "main"))
        self.assertEqual(self.view("off-cpu")["rows"], [])
        self.tool("record", *FAULTS, "--mode", "off-cpu", *command)
        self.assertTrue(through(self.view("off-cpu")["rows"], "nap"))

    def test_a_full_stack_map_loses_no_weight_and_names_the_option_to_raise(self):
        text = "loop 100 { fork { touch 300 } reap }"
        # A short period, since each of these many slices may gain or lose up to one.
        options = ["--unwind", "fp", "-c", 3, "--max-stacks", 4]
        summary = self.json("record", *FAULTS, *options, "--", *script(text), through=unpreempted())
        rows = self.view("stacks")["rows"]
        self.assertWithin(count(rows, EVENT), total(summary, EVENT), 0.005)
        self.assertGreater(count([row for row in rows if row["kind"] == "overflow"], EVENT), 0)
        self.assertGreater(summary["lost"]["samples"], 0)
        self.assertTrue([w for w in summary["warnings"] if "--max-stacks" in w["message"]])

    def test_a_running_target_is_recorded_until_a_signal(self):
        cgroup = private_cgroup(self)
        for how, option in (signal.SIGINT, "-p"), (signal.SIGTERM, "-G"):
            with self.subTest(option=option):
                job = self.paused("touch 30000 ids pause", preexec_fn=cgroup.enter)
                record = self.start(
                    "record", *FAULTS, option, job.pid if option == "-p" else cgroup.name
                )
                resume(job)
                read_numbers(job)
                summary = self.stop(record, how)
                self.assertBetween(total(summary, EVENT), 30000, 30000 + FORK_FAULTS)
                rows = through(self.view("stacks")["rows"], "main")
                self.assertEqual({row["pid"] for row in rows}, {job.pid})
                self.assertWithin(count(rows, EVENT), 30000, 0.05)
                self.finish(job)


@needs_root
class Results(FaultsTest):
    def record(self, *options, **how):
        return self.tool("record", *FAULTS, *options, "--", *script("touch 3000 ids"), **how)

    def test_a_profile_is_private_to_the_user_who_called_sudo(self):
        (self.dir / "old.pb.gz").touch(0o666)
        sudo = {"SUDO_UID": str(NOBODY), "SUDO_GID": str(NOBODY)}
        result = self.record("-o", "old.pb.gz", "--user", "root", env=sudo)
        status = (self.dir / "old.pb.gz").stat()
        self.assertEqual((status.st_mode & 0o777, status.st_uid), (0o600, NOBODY))
        self.assertIn("cacheblame report old.pb.gz", result.stderr)
        self.assertEqual(os.listdir(self.dir), ["old.pb.gz"])

    def test_the_summary_names_the_command_in_each_format(self):
        self.assertIn("faults touch 3000 ids", self.record().stdout)
        self.assertEqual(json.loads(self.record("-j").stdout)["schema"], 1)
        rows = list(csv.DictReader(io.StringIO(self.record("--format", "csv").stdout)))
        self.assertEqual(rows[0]["comm"], "faults")

    def test_a_profile_on_standard_output_has_the_pipe_to_itself(self):
        result = self.record("-o", "-", encoding=None)
        self.assertIn(b"page-faults", gzip.decompress(result.stdout))
        self.assertIn(b"faults touch 3000 ids", result.stderr)

    def test_a_profile_that_cannot_be_written_in_the_end_is_saved_elsewhere(self):
        result = self.record("-o", "/dev/full", env={"TMPDIR": str(self.dir)}, status=125)
        [saved] = self.dir.iterdir()
        self.assertIn(f"saved as {saved}", result.stderr)
        self.assertGreater(total(self.json("report", saved), EVENT), 3000)

    def test_a_terminal_gets_a_progress_line_and_a_pipe_does_not(self):
        job = self.paused("")
        command = [TOOL, "record", *FAULTS, "-p", job.pid, "-d", "0.5"]
        self.assertRegex(run_on_terminal(self, command), r"recording: .* samples.*\r\x1b\[K")
        self.assertNotIn("\x1b", self.tool(*command[1:], stderr=subprocess.STDOUT).stdout)
