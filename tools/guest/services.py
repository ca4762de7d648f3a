# SPDX-License-Identifier: BSD-2-Clause
"""Caused misses on service-shaped loads, beside the truth from a run without the neighbour."""

import json
from dataclasses import dataclass
from typing import Any

from .guest import Guest
from .machine import Machine

ONE_CPU = Machine(kernel="6.12", cpus=1, steady_clock=True)
# The steady clock runs CPUs in turns, so tasks that must run at the same time need the real one.
TWO_CPUS = Machine(kernel="6.12", cpus=2)
EVENT = "cache-misses"
VICTIM = "web"


@dataclass(frozen=True)
class Load:
    """The processes of tests/workloads/service.c, by name. The victim is VICTIM."""

    victim: str
    neighbours: dict[str, str]
    options: str = ""  # for record
    counters: int = 6  # with four, record has none left for instructions

    @property
    def machine(self) -> Machine:
        return TWO_CPUS if "cpu=1" in " ".join(self.neighbours.values()) else ONE_CPU

    def command(self, ms: int, without: str = "") -> str:
        processes = {VICTIM: self.victim} | self.neighbours
        # The first seed gives each its own phases, in every run; a later one replaces it.
        words = [
            f"{name}:traffic={ms + seed},{settings}"
            for seed, (name, settings) in enumerate(processes.items())
            if name != without
        ]
        return f"service {ms} {' '.join(words)}"


@dataclass
class Run:
    misses: int  # the victim's, by the model
    loads: int
    cpu_ns: int


@dataclass
class Verdict:
    """What a recording says of one neighbour. Shares are of the victim's misses."""

    true_share: float
    true_slowdown: float
    evidence: str | None = None  # None if it has no row
    finding: str | None = None  # the evidence of the finding that blames it for misses
    share: float | None = None
    low: float | None = None
    high: float | None = None
    after_waking: float | None = 0
    slowdown: float | None = None
    is_lower_bound: bool = False

    def is_within(self, distance: float) -> bool:
        return self.share is not None and abs(self.share - self.true_share) <= distance

    def is_under(self, share: float) -> bool:
        """Without a control, the misses after waking that it is suspected of count instead."""
        blamed = self.after_waking if self.share is None else self.share
        return blamed is not None and blamed < share and self.finding is None

    @property
    def holds_truth(self) -> bool:
        if self.low is None or self.high is None:
            return False
        return self.low <= max(self.true_share, 0) <= self.high

    @property
    def is_accused(self) -> bool:
        return "observed" in (self.evidence, self.finding)


def prepare(guest: Guest, load: Load) -> None:
    guest.set_pmu(cache_lines=1024, cache_shared=1, miss_ns=500, counters=load.counters)


def run(guest: Guest, load: Load, ms: int, without: str = "") -> Run:
    prepare(guest, load)
    printed = guest.run(f"cacheblame record {load.options} -- {load.command(ms, without)}").stdout
    ends = [json.loads(line) for line in printed.splitlines() if line.startswith("{")]
    [victim] = [end for end in ends if end["name"] == VICTIM]
    threads = [json.loads(line) for line in guest.read("/proc/testpmu").splitlines()]
    misses = sum(thread["misses"] for thread in threads if thread["comm"] == VICTIM)
    return Run(misses, victim["loads"], victim["cpu_ns"])


def report(guest: Guest, view: str) -> Any:
    return json.loads(guest.run(f"cacheblame report --format json --view {view}").stdout)


def judge(guest: Guest, load: Load, ms: int) -> dict[str, Verdict]:
    """Record the load, and then run it again without each neighbour in turn."""
    recorded = run(guest, load, ms)
    rows = report(guest, "evictors")["rows"]
    findings = report(guest, "summary")["findings"]
    verdicts = {}
    for name in load.neighbours:
        alone = run(guest, load, ms, without=name)
        work = recorded.loads / alone.loads
        verdicts[name] = Verdict(
            1 - work * alone.misses / recorded.misses, recorded.cpu_ns / (work * alone.cpu_ns) - 1
        )

    def verdict_on(entry: Any, key: str) -> Verdict | None:
        victim, neighbour = entry.get("victim") or {}, entry.get(key) or {}
        return verdicts.get(neighbour.get("comm", "")) if victim.get("comm") == VICTIM else None

    for row in rows:
        if verdict := verdict_on(row, "evictor"):
            counts = [row[key][EVENT] for key in ("caused", "caused_low", "caused_high", "reload")]
            shares = [None if count is None else count / recorded.misses for count in counts]
            verdict.share, verdict.low, verdict.high, verdict.after_waking = shares
            verdict.evidence, verdict.slowdown = row["evidence"], row["slowdown"][EVENT]
            verdict.is_lower_bound = row["caused_states"][EVENT] == "lower-bound"
    for finding in findings:
        if finding["code"] != "delay" and (verdict := verdict_on(finding, "neighbour")):
            verdict.finding = finding["evidence"]
    return verdicts
