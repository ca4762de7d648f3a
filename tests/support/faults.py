# SPDX-License-Identifier: BSD-2-Clause
"""Drives tests/workloads/faults.c, whose page faults are known by construction."""

import os

from tests.support.tool import ToolTest, count, read_line, wait_until, workload

EVENT = "page-faults"
FAULTS = ["-e", EVENT]
# At most this many faults come on top of a script's own: to exec and link, and to fork or clone.
EXEC_FAULTS = 150
FORK_FAULTS = 60
CPUS = sorted(os.sched_getaffinity(0))


def script(text):
    return [workload("faults"), *text.split()]


def read_numbers(process):
    """The next line that `ids` or `times` printed."""
    return [int(word) for word in read_line(process.stdout).split()]


def resume(process):
    """Ends one `pause`."""
    process.stdin.write("\n")
    process.stdin.flush()


def is_asleep(pid):
    with open(f"/proc/{pid}/stat", "rb") as stat:
        return stat.read().rpartition(b")")[2].split()[0] == b"S"


class FaultsTest(ToolTest):
    def paused(self, text, before="", **options):
        """Starts `before`, then a pause, then `text`; returns once it sleeps in the pause."""
        process = self.spawn(*script(f"{before} ids pause {text}"), **options)
        read_numbers(process)
        wait_until(lambda: is_asleep(process.pid), "the workload to pause")
        return process

    def stat_script(self, text, *options):
        return self.json("stat", *FAULTS, *options, "--", *script(text))

    def assertFaults(self, rows, expected, extra=EXEC_FAULTS):
        """None is missing, and at most `extra` came on top."""
        self.assertBetween(count(rows, EVENT), expected, expected + extra)
