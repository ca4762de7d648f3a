# SPDX-License-Identifier: BSD-2-Clause
"""What a test run prints."""

import textwrap
import threading
import time
from collections import Counter
from dataclasses import dataclass

SLOWEST_SHOWN = 8


@dataclass
class Outcome:
    test: str
    verdict: str  # passed, failed or skipped
    detail: str = ""
    seconds: float = 0


def tally(outcomes: list[Outcome]) -> str:
    counts = Counter(outcome.verdict for outcome in outcomes)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in ("passed", "failed", "skipped"))


class Report:
    def __init__(self, verbose: bool) -> None:
        self.verbose = verbose
        self.outcomes: list[Outcome] = []
        self.repeats: list[str] = []
        self.began = time.monotonic()
        self.lock = threading.Lock()

    def say(self, text: str) -> None:
        with self.lock:
            print(text, flush=True)

    def add(self, outcome: Outcome) -> None:
        self.outcomes.append(outcome)
        if outcome.verdict == "failed":
            self.say(f"FAILED {outcome.test}\n{textwrap.indent(outcome.detail.strip(), '    ')}")
        elif self.verbose:
            self.say(f"{outcome.verdict} {outcome.test} ({outcome.seconds:.1f} s)")

    def repeat(self, test: str, reason: str) -> None:
        self.repeats.append(test)
        self.say(f"again  {test}: {reason}")

    def job_done(self, name: str, outcomes: list[Outcome]) -> None:
        seconds = sum(outcome.seconds for outcome in outcomes)
        failed = any(outcome.verdict == "failed" for outcome in outcomes)
        self.say(f"{'FAILED' if failed else 'ok':6} {name:60} {len(outcomes):3} in {seconds:.1f} s")

    def section(self, title: str, lines: list[str]) -> None:
        if lines:
            self.say("\n  ".join([f"\n{title}:", *lines]))

    def finish(self) -> bool:
        """Print the summary, and say whether the run was a success."""
        slow = sorted((o for o in self.outcomes if o.seconds >= 1), key=lambda o: -o.seconds)
        skipped = [o for o in self.outcomes if o.verdict == "skipped"]
        failed = [o for o in self.outcomes if o.verdict == "failed"]
        self.section("Slowest", [f"{o.seconds:5.1f} s  {o.test}" for o in slow[:SLOWEST_SHOWN]])
        self.section("Skipped", [f"{o.test}: {o.detail}" for o in skipped])
        self.section("Failed", [o.test for o in failed])
        self.section("Repeated", self.repeats)
        self.say(f"\nFinished in {time.monotonic() - self.began:.0f} s.")
        self.say(f"{len(self.repeats)} repeat{'' if len(self.repeats) == 1 else 's'}")
        self.say(tally(self.outcomes))
        return not failed
