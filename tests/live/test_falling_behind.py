# SPDX-License-Identifier: BSD-2-Clause
"""A loader that gets no CPU at all loses no stack at the default period, and biases no weight."""

import os
import signal

from tests.support.faults import CPUS, EVENT, FAULTS, FaultsTest, read_numbers, resume, script
from tests.support.tool import count, needs_root, rows_where, total, warning_codes, workload

# Thinning begins after some 1,500 stacks, however large this machine's rings are.
LITTLE_ROOM = ("--max-stacks", 4096)


@needs_root
class StoppedLoader(FaultsTest):
    def record(self, command, *options):
        """The loader is stopped from before `command` starts until it has ended."""
        steps = 'echo; read -r _; "$@"; echo; read -r _'
        shell = self.spawn("taskset", "-c", CPUS[0], "sh", "-c", steps, "sh", *command)
        read_numbers(shell)
        recorder = self.start("record", *FAULTS, *options, "-p", shell.pid)
        os.kill(recorder.pid, signal.SIGSTOP)
        resume(shell)
        read_numbers(shell)
        os.kill(recorder.pid, signal.SIGCONT)
        summary = self.stop(recorder)
        for loss in "stacks", "samples", "waits":
            self.assertEqual(summary["lost"][loss], 0, loss)
        return summary

    def rows(self, view, function=None):
        rows = self.json("report", "--view", view)["rows"]
        return [row for row in rows if not function or function in row["user"]]

    def test_paths_keep_their_shares_though_each_is_thinned_more_than_the_one_before(self):
        summary = self.record([workload("three_paths"), 1, 100_000], *LITTLE_ROOM)
        self.assertIn("sampling-slowed", warning_codes(summary))
        rows = self.rows("stacks")
        samples = sum(row["samples"][EVENT] for row in rows)
        self.assertEqual(samples, summary["events"][0]["sampling"]["samples"])
        self.assertLess(samples, 4096)
        # Each end of a path is off by less than a stratum, which grows to 1% of the whole.
        self.assertWithin(count(rows, EVENT), total(summary, EVENT), 0.02)
        for path, faults in (
            ("path_sixty", 600_000),
            ("path_thirty", 300_000),
            ("path_ten", 100_000),
        ):
            self.assertWithin(count(self.rows("stacks", path), EVENT), faults, slack=25_000)

    def test_thinned_waits_keep_their_time_and_a_long_one_is_always_taken(self):
        naps = script("loop 3000 { nap 200 } fork { name late nap 500000 } reap")
        summary = self.record(naps, "--mode", "off-cpu", *LITTLE_ROOM)
        self.assertIn("sampling-slowed", warning_codes(summary))
        rows = self.rows("off-cpu")
        [napper] = rows_where(summary, comm="faults")
        sampled_ns = sum(row["off_cpu_ns"] for row in rows if row["pid"] == napper["pid"])
        self.assertWithin(sampled_ns, napper["off_cpu_ns"], 0.15)
        [late] = [row for row in rows if row["comm"] == "late" and "nap" in row["user"]]
        self.assertGreater(late["off_cpu_ns"], 0.49e9)

    def test_a_load_that_fits_the_ring_is_not_slowed(self):
        summary = self.record([workload("three_paths"), 1, 2000])
        self.assertNotIn("sampling-slowed", warning_codes(summary))
        sampling = summary["events"][0]["sampling"]
        self.assertEqual(count(self.rows("stacks"), EVENT), sampling["weight"])
