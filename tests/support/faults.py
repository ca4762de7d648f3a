# SPDX-License-Identifier: BSD-2-Clause
"""Drives tests/workloads/faults.c, whose page faults are known by construction."""

import functools
import os
import subprocess

from tests.support.tool import ToolTest, count, read_line, wait_until, workload

EVENT = "page-faults"
FAULTS = ["-e", EVENT]
# At most this many faults come on top of a script's own: to exec and link, and to fork or clone.
EXEC_FAULTS = 150
FORK_FAULTS = 60
CPUS = sorted(os.sched_getaffinity(0))
REALTIME = ("chrt", "--fifo", "1")


def script(text):
    return [workload("faults"), *text.split()]


@functools.cache
def can_use_realtime():
    """On one CPU, a real-time workload would starve the tool."""
    return len(CPUS) > 1 and not subprocess.call([*REALTIME, "true"], stderr=subprocess.DEVNULL)


def unpreempted():
    """What to put before the tool, so that no ordinary task preempts the command it launches.

    A sampler belongs to a CPU, and everybody's faults advance it. So each slice may gain or lose up
    to a period of weight, and a test with a tight limit must keep slices few or whole periods long.
    """
    return REALTIME if can_use_realtime() else ()


def read_numbers(process):
    """The next line that `ids` or `times` printed."""
    return [int(word) for word in read_line(process.stdout).split()]


def resume(process):
    """Ends one `pause`."""
    process.stdin.write("\n")
    process.stdin.flush()


def state_of(pid):
    with open(f"/proc/{pid}/stat", "rb") as stat:
        return stat.read().rpartition(b")")[2].split()[0]


def is_asleep(pid):
    return state_of(pid) == b"S"


def has_ended(pid):
    try:
        return state_of(pid) == b"Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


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
