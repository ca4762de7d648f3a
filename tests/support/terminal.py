# SPDX-License-Identifier: BSD-2-Clause
"""Runs a program with a pseudo-terminal as its controlling terminal."""

import fcntl
import os
import select
import termios

from tests.support.tool import TIMEOUT


def run_on_terminal(test, command, columns=80, status=0, cue=None, keys=b""):
    """Returns all that was printed. Types `keys` once `cue` has appeared."""
    controller, terminal = os.openpty()
    test.addCleanup(os.close, controller)
    termios.tcsetwinsize(terminal, (24, columns))
    process = test.spawn(
        *command,
        stdin=terminal,
        stdout=terminal,
        stderr=terminal,
        env={"TERM": "xterm"},
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    )
    os.close(terminal)
    output = b""
    while select.select([controller], [], [], TIMEOUT)[0]:
        try:
            output += os.read(controller, 65536)
        except OSError:  # nobody has the terminal open any more
            break
        if cue and cue.encode() in output:
            os.write(controller, keys)
            cue = None
    test.assertEqual(process.wait(TIMEOUT), status, output)
    return output.decode()
