# SPDX-License-Identifier: BSD-2-Clause
"""The switch program beside programs that only run, or only read the counters."""

import statistics
from collections import defaultdict

from .bench import Bench, Process, ask, complaint, heading, ratio_heading, ratio_row, row, spread
from .bench import start
from .switch import STAT, median_batch, ping_pong

TURNS = 40
BATCHES = 5

EMPTY = "an empty tp_btf program"
FLOOR = "a program that only does the two reads"
TIMES_ONCE = "the same, with the times of the first read only"
OUTSIDE = "stat -G, outside the target"
WITHIN = "stat --by cgroup, within one cgroup"
# As toggle.c calls them.
PROGRAMS = {
    EMPTY: "empty",
    FLOOR: "two_reads",
    TIMES_ONCE: "times_once",
    STAT: "by_thread",
    OUTSIDE: "elsewhere",
    WITHIN: "by_cgroup",
}


def added_ns(pair: Process, toggle: Process, program: str) -> float:
    def under(name: str) -> float:
        if not ask(toggle, name):
            raise complaint(toggle)
        return median_batch(pair, BATCHES)

    before, during, after = under("nothing"), under(program), under("nothing")
    return during - (before + after) / 2


def measure(bench: Bench) -> dict[str, list[float]]:
    costs: dict[str, list[float]] = {name: [] for name in PROGRAMS}
    arguments = (bench.program("floor.bpf.o"), bench.events, bench.child_cgroup("elsewhere"))
    with (
        ping_pong(bench, "pair/a", "pair/b") as apart,
        ping_pong(bench, "one", "one") as together,
        start([bench.program("toggle"), *arguments]) as toggle,
    ):
        for _ in range(bench.rounds):
            differences = defaultdict(list)
            for _ in range(TURNS):
                for name, program in PROGRAMS.items():
                    pair = together if name == WITHIN else apart
                    differences[name].append(added_ns(pair, toggle, program))
            for name, values in differences.items():
                costs[name].append(statistics.median(values))
    return costs


def run(bench: Bench) -> None:
    costs = measure(bench)
    heading("Added to a context switch by one program", "under", "ns")
    for name, values in costs.items():
        row(name, spread(values, 0))

    ratio_heading("Per switch, beside the floors")
    for work, floor, target in (STAT, FLOOR, 1.15), (OUTSIDE, EMPTY, 1.5), (WITHIN, EMPTY, 1.5):
        ratio_row(work, floor, costs[work], costs[floor], target)
