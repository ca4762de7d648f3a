# SPDX-License-Identifier: BSD-2-Clause
"""Scripts for the changing_code workload, with the faults that each function must then have."""

import random
from collections import Counter

# A function also takes the faults of its first instruction, and of its stack after a fork.
FIRST_USES = 4
INLINED = ("cause_faults", "absent_page")


class Script:
    """Each function gets a name of its own: files are copies with "fault_here" renamed."""

    def __init__(self, build):
        self.build = build
        self.words = []
        self.files = {}
        self.faults = Counter()
        self.runs = Counter()
        self.jit_names = set()
        self.in_slot = None
        self.first_program = self.program = self.new_file("changing_code")

    def new_file(self, source):
        name = f"fault_{len(self.files):04}"
        original = (self.build / "tests/workloads" / source).read_bytes()
        self.files[name] = original.replace(b"fault_here", name.encode())
        return name

    def step(self, step, text="-", count=0, charged=None):
        self.words += [step, text, count]
        if charged:
            self.faults[charged] += count
            self.runs[charged] += 1
        return charged

    def in_program(self, count):
        return self.step("program", "-", count, self.program)

    def in_library(self, count, name=None):
        name = name or self.new_file("stacks-plugin")
        self.step("library", f"./{name}", count, f"plugin_{name}")
        return name

    def in_file(self, count):
        self.in_slot = self.new_file("changing_code")
        return self.step("file", self.in_slot, count, self.in_slot)

    def in_jit(self, count, step="jit"):
        self.in_slot = f"jit_{len(self.jit_names)}"
        self.jit_names.add(self.in_slot)
        return self.step(step, self.in_slot, count, self.in_slot)

    def again(self, count):
        return self.step("again", "-", count, self.in_slot)

    def _enclose(self, step, text, body):
        self.step(step, text)
        start = len(self.words)
        body()
        self.words[start - 1] = (len(self.words) - start) // 3

    def fork(self, body):
        program, in_slot = self.program, self.in_slot
        self._enclose("fork", "-", body)
        self.program, self.in_slot = program, in_slot

    def exec(self, body):
        """No step may follow in the same process."""
        self.program, self.in_slot = self.new_file("changing_code"), None
        self._enclose("exec", f"./{self.program}", body)

    def command(self):
        """The shell tells the workload which process to stop."""
        launch = 'RECORDER=$PPID exec "$@"'
        return ["sh", "-c", launch, "sh", f"./{self.first_program}", *self.words]


def random_script(build, seed, length):
    script, draw = Script(build), random.Random(seed)

    def series(length):
        while length > 0:
            count, length = draw.randrange(20, 60), length - 1
            step = draw.choice(
                ["program", "library", "library", "file", "jit", "jit", "again"]
                + ["fork", "exec", "pause", "stop", "continue"]
            )
            if step == "fork":
                part = draw.randrange(min(length, 8) + 1)
                script.fork(lambda: series(part))
                length -= part
            elif step == "exec":
                return script.exec(lambda: series(length))
            elif step == "pause":
                script.step("pause", "-", draw.choice((1, 20, 150)))
            elif step in ("stop", "continue"):
                script.step("recorder", step)
            elif step != "again":
                getattr(script, f"in_{step}")(count)
            elif script.in_slot:
                script.again(count)

    script.fork(lambda: series(length))
    script.step("recorder", "continue")
    return script


def faults_by_leaf(stacks):
    faults = Counter()
    for frames, count in stacks.through().items():
        faults[next(name for name in reversed(frames) if name not in INLINED)] += count
    return faults


class ScriptChecks:
    def assertNoneMisnamed(self, script, stacks):
        found = faults_by_leaf(stacks)
        for name in {*script.jit_names, *script.files, *(f"plugin_{n}" for n in script.files)}:
            most = script.faults[name] + FIRST_USES * script.runs[name]
            self.assertLessEqual(found[name], most, f"{name} in\n{stacks}")

    def assertNamed(self, script, stacks, names=None):
        """Every fault has its function; those of `names`, if that is given."""
        self.assertNoneMisnamed(script, stacks)
        found = faults_by_leaf(stacks)
        for name in script.faults if names is None else names:
            self.assertGreaterEqual(found[name], script.faults[name], f"{name} in\n{stacks}")

    def assertNamedOrWarned(self, script, stacks):
        """Only JIT code may go without its name, and then with its weight and a warning."""
        excused = script.jit_names if "jit-names-ambiguous" in stacks.warnings else set()
        self.assertNamed(script, stacks, set(script.faults) - excused)
        found = faults_by_leaf(stacks)
        in_jit = sum(n for name, n in found.items() if name in excused or name.startswith("[jit]"))
        self.assertGreaterEqual(in_jit, sum(script.faults[name] for name in excused), stacks)
