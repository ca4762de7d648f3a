# SPDX-License-Identifier: BSD-2-Clause
"""One window of a private tmux server, on the host or in a guest."""

import re
import shlex
import shutil
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from .guest import Guest

TERM = "screen-256color"
LOCALE = Path("/usr/lib/locale/C.utf8/LC_CTYPE")
TERMINFO = Path("/lib/terminfo/s", TERM)


class Window:
    """`run` runs a command where the server is, and returns its standard output."""

    def __init__(self, run: Callable[[Sequence[str]], str], socket: str, timeout: float) -> None:
        self.run = run
        self.socket = socket
        self.timeout = timeout

    def tmux(self, *arguments: str) -> str:
        return self.run(["tmux", "-u", "-f", "/dev/null", "-S", self.socket, *arguments])

    def open(self, script: str, columns: int = 80, rows: int = 24) -> None:
        """Runs `script` in sh. The window stays after it, until close()."""
        script = f"export TERM={TERM} LC_ALL= LC_CTYPE=C.UTF-8; {script}; read line"
        self.tmux("new-session", "-d", "-x", str(columns), "-y", str(rows), "sh", "-c", script)

    def close(self) -> None:
        self.tmux("kill-server")

    def text(self, styled: bool = False) -> str:
        return self.tmux("capture-pane", "-p", *(["-e", "-N"] if styled else []))

    def ask(self, variable: str) -> str:
        return self.tmux("display-message", "-p", f"#{{{variable}}}").strip()

    def press(self, *keys: str) -> None:
        self.tmux("send-keys", "--", *keys)

    def type(self, text: str) -> None:
        self.tmux("send-keys", "-H", *(f"{byte:x}" for byte in text.encode()))

    def resize(self, columns: int, rows: int) -> None:
        self.tmux("resize-window", "-x", str(columns), "-y", str(rows))

    def wait(self, *patterns: str, without: str = r"(?!)") -> str:
        """Returns the screen once it matches every pattern, and not `without`."""
        deadline = time.monotonic() + self.timeout
        while True:
            asked = time.monotonic()
            screen = self.text()
            found = [re.search(pattern, screen, re.MULTILINE) for pattern in (*patterns, without)]
            if all(found[:-1]) and not found[-1]:
                return screen
            if time.monotonic() > deadline:
                raise AssertionError(f"waited for {patterns} without {without!r} in\n{screen}")
            # In a guest each look is costly, and must leave time for what is looked at.
            time.sleep(min(0.05 + 4 * (time.monotonic() - asked), 2))


def guest_window(guest: Guest, timeout: float = 120) -> Window:
    """Gives the guest what tmux and curses need."""
    guest.install(shutil.which("tmux") or "/usr/bin/tmux")
    for path in (LOCALE, TERMINFO):
        guest.install(path, folder=str(path.parent))
    guest.run("mkdir -p /dev/pts; mountpoint -q /dev/pts || mount -t devpts devpts /dev/pts")

    def run(command: Sequence[str]) -> str:
        return guest.run(f"LC_CTYPE=C.UTF-8 {shlex.join(command)}").stdout

    return Window(run, "/tmp/tmux.socket", timeout)
