# SPDX-License-Identifier: BSD-2-Clause
"""Victims and suspects for the tests of `trial`, which pause nothing else."""

from pathlib import Path

from tests.support.tool import TOOL, ToolTest, read_line, workload

CONTENTION = workload("contention")


def state(pid):
    """As ps shows it; None once it has been reaped."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return None


def children(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def children_named(pid, name):
    """Those that are alive."""
    found = []
    for child in children(pid):
        try:
            if Path(f"/proc/{child}/comm").read_text() == name + "\n" and state(child) != "Z":
                found.append(child)
        except (FileNotFoundError, ProcessLookupError):
            pass
    return found


def is_frozen(cgroup):
    return (cgroup.path / "cgroup.freeze").read_text() == "1\n"


def effect(result, figure, part="all", suspect=None):
    wanted = figure, part, str(suspect or result["effects"][0]["suspect"])
    return next(e for e in result["effects"] if (e["figure"], e["part"], e["suspect"]) == wanted)


class TrialTest(ToolTest):
    def role(self, *arguments, **options):
        """Starts tests/workloads/contention.c, and returns its pid once it works."""
        process = self.spawn(CONTENTION, *arguments, **options)
        self.assertEqual(read_line(process.stdout), "ready")
        return process.pid

    def begin(self, victim, suspect, *arguments, **options):
        """Starts a trial that lasts until it is stopped, and returns once it has said so."""
        command = "trial", "-j", "-p", victim, "--pause", suspect, "--rounds", 5000, "--arm", 20
        process = self.spawn(TOOL, *command, *arguments, **options)
        while "will pause" not in read_line(process.stderr):
            pass
        return process
