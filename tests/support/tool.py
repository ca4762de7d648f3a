# SPDX-License-Identifier: BSD-2-Clause
"""Runs the built tool and the workloads, for the tests under tests/live and tests/guest."""

import functools
import json
import os
import re
import select
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("BUILD", "build")
TOOL = Path(os.environ.get("CACHEBLAME", BUILD / "cacheblame"))
# Only a guard against hangs; generous, for a loaded machine or an emulated one.
TIMEOUT = float(os.environ.get("TEST_TIMEOUT", 120))
NOBODY = 65534
# Then what cannot be fetched or built is a failure, and no skip.
IN_CI = os.environ.get("CI", "").lower() not in ("", "0", "false")
# `sudo make test` must not hand files and launched commands to the user who typed it.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("SUDO_")}
# How many switches the kernel did not report, as JSON and as a table give it.
UNREPORTED_SWITCHES = re.compile(
    r'(?:"lost": ?{[^}]*"switches": ?|note: the kernel did not report )(\d+)'
)
# What one slice of another task may add to a count.
EXCESS_PER_SWITCH = 64

needs_root = unittest.skipUnless(os.geteuid() == 0, "needs root, to load BPF programs")


def workload(name):
    """The path of tests/workloads/NAME.c, built."""
    return BUILD / "tests" / "workloads" / name


def static_tool():
    """`make test` goes on without it where it cannot be linked, except in CI."""
    path = BUILD / "static/cacheblame"
    if not path.exists() and not IN_CI:
        raise unittest.SkipTest("needs the program of `make static`")
    return path


def words(arguments):
    return [word if isinstance(word, bytes) else str(word) for word in arguments]


def process_options(options):
    defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return {**defaults, **options, "env": {**ENVIRONMENT, **options.get("env", {})}}


@functools.cache
def has_pmu():
    """Whether perf can count instructions here."""
    command = ["perf", "stat", "-x,", "-e", "instructions", "true"]
    try:
        lines = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    except FileNotFoundError:
        return any(Path("/sys/bus/event_source/devices").glob("*/events/inst*"))
    return any(line.split(",")[0].isdigit() and int(line.split(",")[0]) for line in lines)


def total(report, event):
    return next(entry["total"] for entry in report["events"] if entry["name"] == event)


def rows_where(report, **keys):
    return [row for row in report["rows"] if all(row.get(k) == v for k, v in keys.items())]


def count(rows, event):
    return sum(row["counts"][event] for row in rows)


def warning_codes(report):
    return [warning["code"] for warning in report["warnings"]]


def read_line(stream):
    """One line of a child's pipe. Reads no further, so that communicate() gets the rest."""
    line = b""
    while not line.endswith(b"\n"):
        if not select.select([stream], [], [], TIMEOUT)[0]:
            raise AssertionError(f"no line within {TIMEOUT} s, after {line!r}")
        byte = os.read(stream.fileno(), 1)
        if not byte:
            raise AssertionError(f"the output ended after {line!r}")
        line += byte
    return line[:-1].decode()


def wait_until(condition, what, pause=0.01):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {TIMEOUT} s for {what}")
        time.sleep(pause)


class Disturbed(AssertionError):
    """A count is too high by no more than the switches that the kernel left out explain."""

    repeatable = True


class FigureTest(unittest.TestCase):
    # The most that one run of the tool told of.
    unreported_switches = 0

    def note_unreported(self, switches):
        self.unreported_switches = max(self.unreported_switches, switches)

    def assertWithin(self, value, expected, fraction=0.0, slack=0):
        """Within `fraction` of `expected`, or within `slack`, whichever is more."""
        self.assertAlmostEqual(value, expected, delta=max(abs(expected) * fraction, slack))

    def assertBetween(self, value, low, high, what="it"):
        complaint = f"{what} is {value}, not between {low} and {high}"
        explained = high < value <= high + EXCESS_PER_SWITCH * self.unreported_switches
        may_be_doubled = 0 < 2 * low <= value
        if explained and not may_be_doubled:
            raise Disturbed(f"{complaint}; unreported switches: {self.unreported_switches}")
        self.assertTrue(low <= value <= high, complaint)


class ToolTest(FigureTest):
    """Gives each test `self.dir`, and ends every process that the test started."""

    def setUp(self):
        directory = tempfile.TemporaryDirectory(prefix="cacheblame-test-")
        self.addCleanup(directory.cleanup)
        self.dir = Path(directory.name)

    def spawn(self, *command, **options):
        """Starts any program in `self.dir`, with pipes for its three streams."""
        defaults = {"stdin": subprocess.PIPE, "cwd": self.dir, "start_new_session": True}
        process = subprocess.Popen(words(command), **process_options({**defaults, **options}))
        self.addCleanup(self._end, process)
        return process

    @staticmethod
    def _end(process):
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
        with process:
            pass

    def finish(self, process, status=0):
        """Waits for a spawned program, and checks its exit status unless that is None."""
        stdout, stderr = process.communicate(timeout=TIMEOUT)
        self.note_unreported(sum(map(int, UNREPORTED_SWITCHES.findall(f"{stdout}{stderr}"))))
        if status is not None:
            self.assertEqual(process.returncode, status, f"{process.args}\n{stderr}")
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def tool(self, *arguments, status=0, through=(), **options):
        """Runs cacheblame to its end, as the last argument of `through` if that is given."""
        return self.finish(self.spawn(*through, TOOL, *arguments, **options), status)

    def json(self, command, *arguments, **options):
        """Runs a command of cacheblame with --format json, and returns the parsed result."""
        return json.loads(self.tool(command, "--format", "json", *arguments, **options).stdout)

    def start(self, command, *arguments, **options):
        """Starts `stat` or `record` with --format json, and returns once it is measuring."""
        process = self.spawn(TOOL, command, "--format", "json", "-v", *arguments, **options)
        while not read_line(process.stderr).startswith("cacheblame: measuring"):
            pass
        return process

    def stop(self, process, how=signal.SIGINT):
        """Ends what start() began, and returns its parsed result."""
        process.send_signal(how)
        return json.loads(self.finish(process).stdout)
