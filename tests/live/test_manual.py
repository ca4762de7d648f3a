# SPDX-License-Identifier: BSD-2-Clause
"""The `console` blocks of the manual run as they stand, and print what the pages show."""

import os
import re
import unittest

from tests.support.tool import BUILD, ROOT, TOOL, ToolTest, needs_root

END = "-- end of a command --\n"
PRELUDE = """set -e
exec 2>&1
sudo() { "$@"; }
trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
"""
FIGURE = re.compile(r"[-+~<>=]*\d[\d,.]*%?( (ns|us|ms|s)\b)?")


def steps(page):
    """Each command of the page, with the lines that it is shown to print."""
    blocks = re.findall(r"(?ms)^```console\n(.*?)^```", (ROOT / page).read_text())
    for step in re.split(r"(?m)^\$ ", "".join(blocks))[1:]:
        command, *shown = step.splitlines()
        yield command, [line.removesuffix("...") for line in shown]


def shape(text):
    """Figures differ with the compiler and the machine, and so do the widths of their columns."""
    return " ".join(FIGURE.sub("#", text).split())


class Manual(ToolTest):
    def follow(self, page, is_fixed=lambda line: True):
        """Runs the page's commands in one shell, and returns all that they printed."""
        (self.dir / "build").symlink_to(BUILD)
        (self.dir / "tools").symlink_to(ROOT / "tools")
        commands, shown = zip(*steps(page))
        script = PRELUDE + "".join(f"{command}\nprintf -- '{END}'\n" for command in commands)
        path = f"{TOOL.parent}:{os.environ['PATH']}"
        result = self.finish(self.spawn("bash", "-c", script, env={"PATH": path}), status=None)
        self.assertEqual(result.returncode, 0, result.stdout)
        for command, lines, printed in zip(commands, shown, result.stdout.split(END)):
            for line in filter(is_fixed, lines):
                self.assertIn(shape(line), shape(printed), f"{page}: {command}")
        return result.stdout

    def test_the_readme_shows_what_its_example_prints(self):
        self.assertIn("struct order (price, quantity)", self.follow("README.md"))

    def test_the_slow_program_is_traced_to_a_field_and_mended(self):
        printed = self.follow("docs/slow-program.md", lambda line: "task-clock" not in line)
        self.assertRegex(printed, r"-100\.0% .*lower +struct order\.quantity")

    def test_the_gate_for_ci_stops_a_regression(self):
        self.assertIn("exit status 3", self.follow("docs/ci.md"))

    @needs_root
    @unittest.skipUnless({0, 1} <= os.sched_getaffinity(0), "needs CPUs 0 and 1")
    def test_the_noisy_neighbour_is_tried_and_moved(self):
        # Findings and verdicts depend on the machine and its load, and headings do not.
        printed = self.follow("docs/noisy-neighbour.md", str.isupper)
        self.assertRegex(printed, r"(?m)^runqueue +all ")
        self.assertIn("new affinity list: 1", printed)
