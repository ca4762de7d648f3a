# SPDX-License-Identifier: BSD-2-Clause
"""Whether one loader keeps up: with a parallel build, on its own, and with 64 busy CPUs."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from guest.cache import GuestError
from guest.guest import Guest
from guest.machine import Machine

from .bench import Bench, Command, Unavailable, heading, ratio_heading, ratio_row, row, spread
from .bench import start, words

COMPILES = 200
JOBS = 64
SPINNERS = 8
MOST_LOST = 0.01
GUEST_CPUS = 64

SOURCE = """
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) { return argc > 1 ? printf("%d", atoi(argv[1]) + N) : 0; }
"""
MAKEFILE = f"""
NUMBERS := $(shell seq {COMPILES})
compile: $(NUMBERS:%=%.o)
run: $(NUMBERS:%=%.run)
%.o: ; /usr/bin/gcc -O2 -DN=$* -c small.c -o $@
%.run: ; /usr/bin/gcc -O2 -DN=$* small.c -o $@ && ./$@
"""


@dataclass
class Recording:
    """What `record` says of itself."""

    stacks: int  # of every event, and of waits
    lost: int
    loader_ns: int
    warnings: set[str]

    @property
    def lost_share(self) -> float:
        return self.lost / self.stacks


def sampled_events(summary: Any) -> list[Any]:
    return [event for event in summary["events"] if event.get("sampling", {}).get("samples")]


def recording_of(summary: Any) -> Recording:
    samples = sum(event["sampling"]["samples"] for event in sampled_events(summary))
    waits = (summary["stacks"].get("off_cpu") or {}).get("samples", 0)
    lost = summary["lost"]
    return Recording(
        samples + waits,
        lost["stacks"] + lost["samples"] + lost["waits"],
        summary["cost"]["loader_ns"],
        {warning["code"] for warning in summary["warnings"]},
    )


def loss_heading(title: str) -> None:
    heading(title, "work", "stacks", "runs that slowed", "most lost, %", "target", "met")


def loss_row(work: str, runs: list[Recording]) -> None:
    """A run whose mappings were lost has stacks without names, which no figure counts."""
    worst = max(run.lost_share for run in runs)
    met = worst < MOST_LOST and not any("mappings-lost" in run.warnings for run in runs)
    row(
        work,
        spread([run.stacks for run in runs], 0),
        f"{sum('sampling-slowed' in run.warnings for run in runs)} of {len(runs)}",
        f"{100 * worst:.2f}",
        f"{100 * MOST_LOST:g}",
        "yes" if met else "**no**",
    )


class Build:
    """Times itself, so that a recorder's start and its last work are left out."""

    def __init__(self, bench: Bench, goal: str) -> None:
        self.bench = bench
        folder = bench.scratch / "build"
        folder.mkdir(exist_ok=True)
        (folder / "small.c").write_text(SOURCE)
        (folder / "Makefile").write_text(MAKEFILE)
        self.timing = folder / "seconds"
        self.command: Command = [
            *("/usr/bin/time", "--format", "%e", "--output", self.timing),
            *("env", "-u", "MAKEFLAGS", "make", "-rsB", "-C", folder, f"-j{JOBS}", goal),
        ]

    @property
    def seconds(self) -> float:
        return float(self.timing.read_text())

    def under(self, *recorder: str | int) -> float:
        try:
            result = subprocess.run(words([*recorder, *self.command]), capture_output=True)
        except FileNotFoundError as error:
            raise Unavailable(f"{error.filename} is not installed") from error
        if result.returncode:
            raise Unavailable(result.stderr.decode().strip().partition("\n")[0])
        return self.seconds

    def recorded(self) -> Any:
        return self.bench.json("record", "-o", self.bench.scratch / "profile", "--", *self.command)


@contextmanager
def spinning() -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(SPINNERS):
            spinner = stack.enter_context(start(["sh", "-c", "while :; do :; done"]))
            stack.callback(spinner.kill)
        yield


def perf_like(bench: Bench, summary: Any) -> list[str]:
    """With the periods that give as many samples of each event."""
    events = ",".join(
        f"{event['name']}/period={max(round(event['total'] / event['sampling']['samples']), 1)}/"
        for event in sampled_events(summary)
    )
    data = str(bench.scratch / "perf.data")
    return [bench.perf, "record", "-N", "--call-graph", "dwarf", "-e", events, "-o", data, "--"]


def parallel_build(bench: Bench) -> None:
    build = Build(bench, "compile")
    runs, alone, ours, theirs = [], [], [], []
    build.under()
    for _ in range(bench.rounds):
        summary = build.recorded()
        runs.append(recording_of(summary))
        ours.append(build.seconds)
        alone.append(build.under())
        theirs.append(build.under(*perf_like(bench, summary)))
        (bench.scratch / "perf.data").unlink()

    work = f"record -- make -j{JOBS}"
    peer = "perf record --call-graph dwarf"
    added = [[took - base for took, base in zip(times, alone)] for times in (ours, theirs)]
    heading("The build's own wall time, at the same number of samples", "under", "ms", "added, ms")
    row("nothing", spread([1e3 * took for took in alone], 0), "-")
    for name, times, more in zip((work, peer), (ours, theirs), added):
        row(name, *(spread([1e3 * took for took in each], 0) for each in (times, more)))
    ratio_heading("The time added to the build, beside the peer")
    ratio_row(work, peer, added[0], added[1], 0.5)

    loss_heading(f"{COMPILES} small compiles")
    loss_row(work, runs)
    linking = Build(bench, "run")
    with spinning():
        crowded = [recording_of(linking.recorded()) for _ in range(max(bench.rounds // 3, 1))]
    loss_row(f"the same, linking and running each, beside {SPINNERS} busy loops", crowded)


def stack_cost_ns(bench: Bench, unwind: str) -> float:
    """From two periods, which leaves out starting up and reading each file once."""
    event = bench.events.split(",")[0]
    options = ("-e", event, "--mode", "on-cpu", "--unwind", unwind, "-o", bench.scratch / "profile")
    many, few = (
        recording_of(bench.json("record", *options, "-c", period, "--", *bench.compile_command()))
        for period in ((3, 61) if event == "page-faults" else (1009, 30011))
    )
    if many.lost_share >= MOST_LOST:
        raise Unavailable("the loader had too little of a CPU to read every stack")
    return (many.loader_ns - few.loader_ns) / (many.stacks - few.stacks)


def loader_rate(bench: Bench) -> None:
    heading("One loader, on a g++ -O2 compile", "unwinder", "ns a sample", "samples a second")
    for unwind in ("dwarf", "fp"):
        costs = [stack_cost_ns(bench, unwind) for _ in range(max(bench.rounds // 3, 1))]
        row(unwind, spread(costs, 0), spread([1e9 / cost for cost in costs], 0))


def many_cpus(bench: Bench) -> None:
    misses = "repeat=100 cache-references=40000 cache-misses=10000 spin=100 end"
    load = " ".join(f"fork cpu={cpu} {misses} end" for cpu in range(GUEST_CPUS))
    try:
        with Guest(Machine(cpus=GUEST_CPUS)) as guest:
            guest.install(bench.tool, bench.build / "tests" / "workloads" / "inject")
            loss_heading(f"An emulated guest with {GUEST_CPUS} busy CPUs")
            for options in ("-a", "-a --unwind dwarf"):
                result = guest.run(f"cacheblame record --format json {options} -- inject {load}")
                loss_row(f"record {options}", [recording_of(json.loads(result.stdout))])
    except GuestError as error:
        raise Unavailable(str(error)) from error
