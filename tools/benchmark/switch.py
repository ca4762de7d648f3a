# SPDX-License-Identifier: BSD-2-Clause
"""The cost of a context switch under each tool."""

import os
import statistics
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from .bench import Bench, Command, Process, Unavailable, ask, heading, measuring, ratio_heading
from .bench import ratio_row, remove_cgroups, row, spread, start

ROUND_TRIPS = 100
BATCHES = 15
TURNS = 5
CROWD_CGROUPS = 1000
CROWD_THREADS = 10

STAT = "stat --by thread"
RECORD = "record -G --unwind fp"
RECORD_CGROUP = "record -G (dwarf)"
RECORD_DWARF = "record -p (dwarf)"
PERF_CGROUPS = "perf stat -a --for-each-cgroup"
PERF_STACKS = "perf record -g -c 1 -e context-switches"
PERF_OFF_CPU = "perf record --off-cpu"
CROWDED = ", with 1,000 cgroups and 10,000 threads"

Costs = dict[str, list[float]]


@contextmanager
def ping_pong(bench: Bench, first: str, second: str) -> Iterator[Process]:
    cgroups = [bench.child_cgroup(first), bench.child_cgroup(second)]
    with start([bench.program("ping_pong"), max(os.sched_getaffinity(0)), *cgroups]) as pair:
        ask(pair, str(ROUND_TRIPS))
        yield pair


def median_batch(pair: Process, batches: int = BATCHES) -> float:
    """Not the fastest, which would be one without any of the work that a tool does now and then."""
    return statistics.median(float(ask(pair, str(ROUND_TRIPS))) for _ in range(batches))


def added_ns(pair: Process, command: Command) -> float:
    before = median_batch(pair)
    with measuring(command):
        under = median_batch(pair)
    return under - (before + median_batch(pair)) / 2


def contenders(bench: Bench, pair: Process) -> dict[str, Command]:
    events, perf, cat = ("-e", bench.events), bench.perf, ("--", "cat")
    stat = (bench.tool, "stat", *events)
    # Cache events get blame by default, and software events only when asked.
    record = (bench.tool, "record", *events, "--blame", "always")
    ours = [bench.child_cgroup(name) for name in ("pair/a", "pair/b")]
    each_cgroup = ("--for-each-cgroup", ",".join(map(bench.name_of, ours)))
    pids = ",".join((cgroup / "cgroup.procs").read_text().strip() for cgroup in ours)
    output = ("-o", bench.scratch / "output")
    perf_record = (perf, "record", "--no-buildid", "--no-bpf-event", *output, "-p", pids)
    return {
        STAT: [*stat, "-a", "--by", "thread", *cat],
        "stat --off-cpu": [*stat, "-a", "--off-cpu", *cat],
        RECORD: [*record, *output, "-G", bench.cgroup / "pair", "--unwind", "fp", *cat],
        RECORD_CGROUP: [*record, *output, "-G", bench.cgroup / "pair", *cat],
        RECORD_DWARF: [*record, *output, "-p", pids, *cat],
        PERF_CGROUPS: [perf, "stat", "-a", *events, *each_cgroup, *cat],
        f"{PERF_CGROUPS} --bpf-counters": [
            perf,
            "stat",
            "-a",
            "--bpf-counters",
            *events,
            *each_cgroup,
            *cat,
        ],
        PERF_STACKS: [*perf_record, "-g", "-c", 1, "-e", "context-switches", *cat],
        PERF_OFF_CPU: [*perf_record, "--off-cpu", "-e", "dummy", *cat],
    }


@contextmanager
def crowd(bench: Bench) -> Iterator[None]:
    cgroups = [bench.child_cgroup(f"pair/crowd{n}") for n in range(CROWD_CGROUPS)]
    with start([bench.program("crowd"), CROWD_THREADS, *cgroups]) as members:
        assert members.stdout
        members.stdout.readline()
        yield
    for cgroup in cgroups:
        remove_cgroups(cgroup)


def take_turns(pair: Process, commands: dict[str, Command], missing: dict[str, str]) -> Costs:
    """Short turns, so that a machine whose speed drifts treats every tool alike."""
    differences: Costs = defaultdict(list)
    for _ in range(TURNS):
        for name, command in commands.items():
            try:
                if name not in missing:
                    differences[name].append(added_ns(pair, command))
            except Unavailable as reason:
                missing[name] = str(reason)
    return differences


def measure(bench: Bench) -> tuple[Costs, dict[str, str]]:
    costs: Costs = defaultdict(list)
    missing: dict[str, str] = {}
    with ping_pong(bench, "pair/a", "pair/b") as pair:
        commands = contenders(bench, pair)
        crowded = {name + CROWDED: commands[name] for name in (STAT, RECORD)}
        for _ in range(bench.rounds):
            differences = take_turns(pair, commands, missing)
            with crowd(bench):
                differences |= take_turns(pair, crowded, missing)
            for name, values in differences.items():
                costs[name] += [statistics.median(values)] if values else []
    return costs, missing


def run(bench: Bench) -> None:
    costs, missing = measure(bench)
    heading("Added to a context switch by a whole tool", "under", "ns")
    for name, values in costs.items():
        row(name, spread(values, 0) if values else f"not measured: {missing[name]}")

    ratio_heading("Per switch, beside the peers")
    for work, peer, target in (
        (STAT, PERF_CGROUPS, 0.45),
        (RECORD, PERF_STACKS, 0.2),
        (RECORD, PERF_OFF_CPU, 0.7),
        (RECORD_CGROUP, PERF_STACKS, 0.2),
        (RECORD_CGROUP, PERF_OFF_CPU, 0.7),
        (RECORD_DWARF, PERF_STACKS, 0.2),
        (RECORD_DWARF, PERF_OFF_CPU, 0.7),
        (STAT + CROWDED, STAT, 1.2),
        (RECORD + CROWDED, RECORD, 1.2),
    ):
        ratio_row(work, peer, costs[work], costs[peer], target)
