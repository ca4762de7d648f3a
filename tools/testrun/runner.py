# SPDX-License-Identifier: BSD-2-Clause
"""Run a job, and turn what it prints and how it ends into outcomes."""

import contextlib
import json
import os
import re
import select
import signal
import subprocess
import time
from collections.abc import Iterator

from testrun.jobs import DEFAULT_TIME_LIMIT, WORKER, Job
from testrun.report import Outcome, Report
from testrun.worker import MARK

CMOCKA_LINE = re.compile(r"\[ +(RUN|OK|FAILED|SKIPPED|ERROR) +\] (\w+)$")
CMOCKA_VERDICTS = {"OK": "passed", "FAILED": "failed", "ERROR": "failed", "SKIPPED": "skipped"}
OUTPUT_LINES_KEPT = 100
GRACE_SECONDS = 5


class Attempt:
    """One process. It has a session of its own, so that what it leaves behind can be ended."""

    def __init__(self, job: Job, tests: list[str], report: Report) -> None:
        self.job = job
        self.report = report
        self.outcomes: list[Outcome] = []
        self.timed_out = False
        self.begin(None)
        self.process = subprocess.Popen(
            [str(job.program)] if job.program else [*WORKER, "run", *tests],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    def begin(self, test: str | None, limit: float | None = None) -> None:
        self.test = test
        self.limit = limit or DEFAULT_TIME_LIMIT
        self.began = time.monotonic()
        self.output: list[str] = []

    def end(self, test: str, verdict: str, detail: str = "") -> None:
        if verdict == "failed" or not detail:
            detail = "\n".join([*self.output[-OUTPUT_LINES_KEPT:], detail]).strip()
        outcome = Outcome(test, verdict, detail or "no reason given", time.monotonic() - self.began)
        self.outcomes.append(outcome)
        self.report.add(outcome)
        self.begin(None)

    def send(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def lines(self) -> Iterator[str]:
        """Its output, until it exits or a test's time is up."""
        assert self.process.stdout
        pipe, exited = self.process.stdout.fileno(), os.pidfd_open(self.process.pid)
        pending = b""
        while (left := self.began + self.limit - time.monotonic()) > 0:
            ready = select.select([pipe, exited], [], [], left)[0]
            if pipe in ready and (data := os.read(pipe, 1 << 16)):
                *whole, pending = (pending + data).split(b"\n")
                yield from (line.decode(errors="replace") for line in whole)
            elif ready and select.select([exited], [], [], left)[0]:
                break
        else:
            self.timed_out = True
        os.close(exited)
        yield pending.decode(errors="replace")

    def read_line(self, line: str) -> None:
        cmocka = CMOCKA_LINE.search(line) if self.job.program else None
        if line.startswith(MARK):
            message = json.loads(line.removeprefix(MARK))
            if "start" in message:
                self.begin(message["start"], message["limit"])
            elif "again" in message:
                self.report.repeat(message["again"], message["detail"])
            else:
                self.end(**message)
        elif cmocka and cmocka[1] == "RUN":
            self.begin(f"{self.job.name}.{cmocka[2]}")
        elif cmocka and self.test:
            self.end(self.test, CMOCKA_VERDICTS[cmocka[1]])
        elif line:
            self.output.append(line)

    def cause_of_failure(self, status: int) -> str | None:
        """What went wrong that no test has owned up to."""
        if self.timed_out:
            return f"no result within {self.limit} s"
        if status < 0:
            return f"killed by {signal.Signals(-status).name}"
        if self.test or (status and not any(o.verdict == "failed" for o in self.outcomes)):
            return f"exited with status {status}"
        return None if self.outcomes else "ran no test"

    def watch(self) -> bool:
        """Follow the process to its end. True if it died inside a test."""
        for line in self.lines():
            self.read_line(line)
        if self.timed_out:
            self.interrupt()
        self.send(signal.SIGKILL)
        with self.process:
            cause = self.cause_of_failure(self.process.wait())
        died_in_test = self.test is not None
        if cause:
            self.end(self.test or self.job.name, "failed", cause)
        return died_in_test

    def interrupt(self) -> None:
        self.send(signal.SIGINT)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.output += (
                self.process.communicate(timeout=GRACE_SECONDS)[0]
                .decode(errors="replace")
                .splitlines()
            )


class Runner:
    def __init__(self, report: Report) -> None:
        self.report = report
        self.attempts: set[Attempt] = set()
        self.stopped = False

    def run(self, job: Job) -> None:
        if job.program and not job.program.exists():
            self.report.add(Outcome(job.name, "failed", "not built; try: make test-programs"))
            return
        outcomes: list[Outcome] = []
        tests = job.tests
        while tests and not self.stopped:
            attempt = Attempt(job, tests, self.report)
            self.attempts.add(attempt)
            died_in_test = attempt.watch()
            self.attempts.remove(attempt)
            outcomes += attempt.outcomes
            # A Python test that crashes or hangs does not cost the later ones their turn.
            done = {outcome.test for outcome in outcomes}
            resume = died_in_test and not job.program
            tests = [test for test in tests if test not in done] if resume else []
        if outcomes:
            self.report.job_done(job.name, outcomes)

    def stop(self) -> None:
        self.stopped = True
        for attempt in list(self.attempts):
            attempt.send(signal.SIGINT)
