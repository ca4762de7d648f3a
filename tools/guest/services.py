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
class Estimate:
    """One neighbour's row. Shares are of the victim's misses, and None without evidence."""

    evidence: str | None  # None if it has no row
    share: float | None = None
    low: float | None = None
    high: float | None = None
    slowdown: float | None = None
    state: str = "unknown"


def run(guest: Guest, load: Load, ms: int, without: str = "") -> Run:
    guest.set_pmu(cache_lines=1024, cache_shared=1, miss_ns=500, counters=load.counters)
    printed = guest.run(f"cacheblame record {load.options} -- {load.command(ms, without)}").stdout
    ends = [json.loads(line) for line in printed.splitlines() if line.startswith("{")]
    [victim] = [end for end in ends if end["name"] == VICTIM]
    threads = [json.loads(line) for line in guest.read("/proc/testpmu").splitlines()]
    misses = sum(thread["misses"] for thread in threads if thread["comm"] == VICTIM)
    return Run(misses, victim["loads"], victim["cpu_ns"])


def report(guest: Guest, view: str) -> Any:
    return json.loads(guest.run(f"cacheblame report --format json --view {view}").stdout)


def estimates(guest: Guest, load: Load, recorded: Run) -> dict[str, Estimate]:
    """What the last recording says of each neighbour."""
    found = {name: Estimate(None) for name in load.neighbours}
    for row in report(guest, "evictors")["rows"]:
        name = row["evictor"]["comm"]
        if row["victim"]["comm"] != VICTIM or name not in found:
            continue
        counts = [row[key][EVENT] for key in ("caused", "caused_low", "caused_high")]
        share, low, high = (None if count is None else count / recorded.misses for count in counts)
        found[name] = Estimate(
            row["evidence"], share, low, high, row["slowdown"][EVENT], row["caused_states"][EVENT]
        )
    return found


def truth(guest: Guest, load: Load, ms: int, recorded: Run, neighbour: str) -> tuple[float, float]:
    """The share of the misses that vanishes without it, and the CPU time that it adds."""
    alone = run(guest, load, ms, without=neighbour)
    work = recorded.loads / alone.loads
    return 1 - work * alone.misses / recorded.misses, recorded.cpu_ns / (work * alone.cpu_ns) - 1
