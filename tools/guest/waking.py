# SPDX-License-Identifier: BSD-2-Clause
"""cacheblame's estimates of reload and blame, beside the truth that the cache model knows."""

import json
from collections import Counter
from dataclasses import dataclass
from typing import Any

from .guest import Guest
from .machine import Machine

MACHINE = Machine(kernel="6.12", steady_clock=True)
CACHE_LINES = 1024


@dataclass(frozen=True)
class Scenario:
    """The arguments of tests/workloads/evictions.c, and the cache that it runs on."""

    shared: bool
    victim: int  # working sets, in lines
    first: int
    second: int
    turns: str = "sleep"
    slice_us: int = 4000
    miss_ns: int = 0
    second_elsewhere: bool = False  # on a private cache of its own

    @property
    def event(self) -> str:
        return "cache-misses" if self.shared else "L1-dcache-load-misses"

    def command(self, victim_ms: int) -> str:
        # The emulator favours low CPUs, so the victim is on the last: the others can cut in.
        first_cpu = 1 if self.shared else 3
        second_cpu = 2 if self.shared or self.second_elsewhere else 3
        return (
            f"evictions {self.turns} {self.slice_us} {victim_ms * 1000 // self.slice_us} "
            f"3:{self.victim} {first_cpu}:{self.first} {second_cpu}:{self.second}"
        )


@dataclass
class Comparison:
    misses: int
    pressure: int  # misses for lines that were lost while the victim ran; not reload
    truth: Counter[str]  # reload, by evictor
    state: str
    reload: int | None
    blame: Counter[str]

    @property
    def true_reload(self) -> int:
        return self.truth.total()

    @property
    def blame_error(self) -> float | None:
        """The share of the blame that would have to move to make it right."""
        if not self.truth.total() or not self.blame.total():
            return None
        return (
            sum(
                abs(self.truth[name] / self.truth.total() - self.blame[name] / self.blame.total())
                for name in self.truth | self.blame
            )
            / 2
        )


def view(guest: Guest, name: str) -> Any:
    return json.loads(guest.run(f"cacheblame report --format json --view {name}").stdout)["rows"]


def compare(guest: Guest, scenario: Scenario, victim_ms: int, period: int | None) -> Comparison:
    """Record one run, in which the victim works for `victim_ms`."""
    event = scenario.event
    guest.set_pmu(cache_lines=CACHE_LINES, cache_shared=+scenario.shared, miss_ns=scenario.miss_ns)
    options = f"-e {event} --unwind fp" + (f" -c {period}" if period else "")
    guest.run(f"taskset 1 cacheblame record {options} -- {scenario.command(victim_ms)}")

    threads = [json.loads(line) for line in guest.read("/proc/testpmu").splitlines()]
    names = {str(thread["tid"]): thread["comm"] for thread in threads}
    [victim] = [thread for thread in threads if thread["comm"] == "victim"]
    truth = Counter({names.get(key, key): count for key, count in victim["reload"].items()})

    blame: Counter[str] = Counter()
    for row in view(guest, "evictors"):
        if row["victim"]["comm"] == "victim":
            evictor = row["evictor"]
            blame[evictor["comm"] or evictor["kind"]] += row["reload"][event]
    waits = [row for row in view(guest, "off-cpu") if row["comm"] == "victim"]
    state = max(waits, key=lambda row: int(row["waits"]))["reload_state"]
    reload = None if state == "unknown" else sum(row["reload"][event] or 0 for row in waits)
    pressure = sum(victim["pressure"].values())
    return Comparison(victim["misses"], pressure, +truth, state, reload, blame)
