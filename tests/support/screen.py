# SPDX-License-Identifier: BSD-2-Clause
"""Runs the tool in a window of a private tmux server."""

import os
import shlex
import subprocess

from tests.support.faults import FaultsTest, has_ended, script
from tests.support.tool import ENVIRONMENT, ROOT, TIMEOUT, TOOL, wait_until, words, workload
from tools.guest.tmux import Window

FAST = ["-I", "100ms", "-e", "page-faults"]
HOSTILE = "\x1b[2J\x1b]0;x\x07%n%s"
HOSTILE_SHOWN = r"\\x1b\[2J\\x1b\]0;x\\x07%n%s"


def line_of(path, text):
    lines = (ROOT / path).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if text in line]
    return number


class ScreenTest(FaultsTest):
    def show(self, *arguments, before="", tool=TOOL, size=(80, 24)):
        """Starts the tool in the source tree. `before` is shell that goes in front of it."""

        def run(command):
            options = {"capture_output": True, "encoding": "utf-8", "env": ENVIRONMENT}
            return subprocess.run(command, cwd=ROOT, check=True, **options).stdout

        self.windows = getattr(self, "windows", 0) + 1
        self.window = window = Window(run, f"{self.dir}/tmux{self.windows}", TIMEOUT / 4)
        self.config = self.dir / "config"
        self.pid_file = self.dir / f"pid{self.windows}"
        command = f"exec {before} {shlex.join(words([tool, *arguments]))}"
        window.open(
            f"unset NO_COLOR; ulimit -c 0; export XDG_CONFIG_HOME={self.config}; old=$(stty -g); "
            f"sh -c {shlex.quote(f'echo $$ >{self.pid_file}; {command}')}; status=$?; "
            'test "$old" = "$(stty -g)" && echo "status $status, modes as before"',
            *size,
        )
        self.addCleanup(self.close, window, self.pid_file)
        return window

    @staticmethod
    def close(window, pid_file):
        """Waits for the tool, which may still write its settings as it ends."""
        window.close()
        pid = pid_file.read_text().strip() if pid_file.exists() else ""
        wait_until(lambda: not pid or has_ended(pid), "the tool to end")

    def signal_tool(self, signal):
        os.kill(int(self.pid_file.read_text()), signal)

    def assertRestored(self, status=0):
        screen = self.window.wait(f"status {status}, modes as before")
        flags = [self.window.ask(f) for f in ("alternate_on", "cursor_flag", "keypad_cursor_flag")]
        self.assertEqual(flags, ["0", "1", "0"])
        return screen

    def answer(self, label, text=""):
        """Goes down to the launcher's question, and types."""
        rows = [row[2:] for row in self.window.wait("^> ", "More options").splitlines()]
        here = [row[:1] for row in self.window.text().splitlines()].index(">")
        there = next(i for i, row in enumerate(rows) if row.startswith(label))
        if there != here:
            self.window.press(*["Down" if there > here else "Up"] * abs(there - here))
        self.window.wait(f"^> {label}")
        if text:
            self.window.type(text)

    def back(self, *patterns):
        """Escape by itself, since with the next key it would spell Alt and that key."""
        self.window.press("Escape")
        return self.window.wait(*patterns)

    def steady(self, name, pages, inner="", **options):
        """A process that takes `pages` faults every few milliseconds."""
        work = f"{inner} loop 1000000 {{ touch {pages} nap 5000 }}"
        process = self.spawn(workload("faults"), "name", name, *script(work)[1:], **options)
        comm = f"/proc/{process.pid}/comm"
        wait_until(lambda: name.encode() in subprocess.check_output(["cat", comm]), "its name")
        return process.pid
