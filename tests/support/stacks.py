# SPDX-License-Identifier: BSD-2-Clause
"""Records page faults and reads their stacks back, on the host or in a guest."""

import shutil
from collections import Counter
from pathlib import Path

from tests.support.tool import TOOL, ToolTest, read_line, wait_until, warning_codes, workload

EVERY_FAULT = ("-e", "page-faults", "-c", 1, "--mode", "on-cpu")
# Few enough that the ring holds them all, even if the tool gets no CPU meanwhile.
FAULTS = 100


def is_marker(name):
    return name.startswith("[cut:")


def has_in_order(frames, names):
    remaining = iter(frames)
    return all(name in remaining for name in names)


class Stacks:
    """The result of `report --view stacks`."""

    def __init__(self, report):
        self.rows = report["rows"]
        self.warnings = warning_codes(report)

    def __str__(self):
        lines = [f"{row['samples']} {';'.join(row['user'] + row['kernel'])}" for row in self.rows]
        return "\n".join([str(self.warnings), *lines[:25]])

    def through(self, *names):
        """The samples of each user stack that has these functions, outermost first."""
        samples = Counter()
        for row in self.rows:
            if row["user"] and has_in_order(row["user"], names):
                samples[tuple(row["user"])] += sum(row["samples"].values())
        return samples

    def complete(self, *names):
        return sum(n for frames, n in self.through(*names).items() if not is_marker(frames[0]))


class StackChecks:
    def assertFaults(self, stacks, *names, count=FAULTS):
        """One whole stack has that many; and perhaps a few more, for first uses of its data."""
        whole = [n for frames, n in stacks.through(*names).items() if not is_marker(frames[0])]
        found = max(whole, default=0)
        self.assertTrue(count <= found <= count + 6, f"{found} under {names} in\n{stacks}")

    def assertNowhere(self, stacks, *names):
        self.assertFalse(stacks.through(*names), stacks)


class StackTest(ToolTest, StackChecks):
    def report(self, view, *arguments):
        return self.json("report", "--view", view, *arguments)

    def stacks(self):
        return Stacks(self.report("stacks"))

    def record(self, *command, options=(), **process_options):
        self.tool("record", *EVERY_FAULT, *options, "--", *command, **process_options)
        return self.stacks()

    def run_program(self, *command, **options):
        return self.finish(self.spawn(*command, **options)).stdout

    def copy(self, name, source="stacks", rename=None):
        """A copy of a workload. `rename` takes the place of "fault_here"; the build id stays."""
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(workload(source), path)
        if rename:
            assert len(rename) == len("fault_here")
            path.write_bytes(path.read_bytes().replace(b"fault_here", rename.encode()))
        return path

    def let_the_tool_catch_up(self, recorder):
        """A new mapping wakes the tool at once, so one that sleeps has read them all."""
        wchan = Path(f"/proc/{recorder.pid}/wchan")
        wait_until(lambda: "poll" in wchan.read_text(), "the tool to sleep")

    def resume(self, program, recorder):
        """Lets a program in the "await" scene go on, once the tool has seen it there."""
        read_line(program.stdout)
        self.let_the_tool_catch_up(recorder)
        print(file=program.stdin, flush=True)

    def record_in_chroot(self):
        """Of root/program, a copy of the static workload."""
        command = ("chroot", "root", "/program", "await", 1, "plain", FAULTS)
        recorder = self.spawn(TOOL, "record", *EVERY_FAULT, "--", *command)
        self.resume(recorder, recorder)
        self.finish(recorder)
        return self.stacks()

    def start_with_jit_map(self, make):
        """Records the "jit" scene, whose map `make` creates, and then "in_thread"."""
        scenes = ("await", 1, "jit", FAULTS, "await", 1, "in_thread", FAULTS)
        program = self.spawn(workload("stacks"), *scenes)
        path = Path(f"/tmp/perf-{program.pid}.map")
        make(path)
        self.addCleanup(path.unlink)
        recorder = self.start("record", *EVERY_FAULT, "-p", program.pid)
        for _ in range(2):
            self.resume(program, recorder)
        self.finish(program)
        return recorder
