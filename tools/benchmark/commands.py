# SPDX-License-Identifier: BSD-2-Clause
"""Whole commands: starting up, unwinding a compile, and reporting on many stacks."""

import subprocess
import time
from pathlib import Path

from .bench import Bench, Command, Unavailable, Usage, ask, heading, measuring, ratio_heading
from .bench import ratio_row, reap, row, spread, start, usage_of, weighed, words

STACK_BYTES = 32768
FEW_STACKS = 5000
FAULTED_PAGES = 250_000


def table(title: str, usages: dict[str, list[Usage]]) -> None:
    heading(title, "command", "wall, ms", "CPU, ms", "peak memory, MB")
    for name, runs in usages.items():
        row(
            name,
            spread([1e3 * run.seconds for run in runs], 0),
            spread([1e3 * run.cpu_seconds for run in runs], 0),
            spread([run.peak_bytes / 1e6 for run in runs], 0),
        )


def compare(usages: dict[str, list[Usage]], field: str, label: str, target: float) -> None:
    (work, ours), (peer, theirs) = usages.items()
    values = [[getattr(run, field) for run in runs] for runs in (ours, theirs)]
    ratio_row(f"{work}: {label}", peer, values[0], values[1], target)


def interleave(rounds: int, commands: dict[str, Command]) -> dict[str, list[Usage]]:
    runs = [[usage_of(command) for command in commands.values()] for _ in range(rounds)]
    return {name: list(usages) for name, usages in zip(commands, zip(*runs))}


def start_up(bench: Bench) -> None:
    one_liner = "software:page-faults:1 { @[comm] = count(); }"
    events = ("-e", bench.events)
    profile, data = bench.scratch / "profile", bench.scratch / "perf.data"
    # -N keeps perf from filling its cache of build ids.
    perf_record = (bench.perf, "record", "-N", "--call-graph", "dwarf")
    commands: dict[str, Command] = {
        "stat -- true": [bench.tool, "stat", *events, "--", "true"],
        "perf stat -- true": [bench.perf, "stat", *events, "--", "true"],
        "a bpftrace one-liner": ["bpftrace", "-e", one_liner, "-c", "/bin/true"],
        "record -- true": [bench.tool, "record", *events, "-o", profile, "--", "true"],
        "perf record -- true": [*perf_record, *events, "-o", data, "--", "true"],
    }
    usages = interleave(bench.rounds, commands)
    table("From start to end", usages)
    ratio_heading("From start to end, beside the peers")
    for work, peer, target in (
        ("stat -- true", "a bpftrace one-liner", 0.25),
        ("stat -- true", "perf stat -- true", 3),
        ("record -- true", "perf record -- true", 3),
    ):
        compare({name: usages[name] for name in (work, peer)}, "seconds", "wall time", target)


def beside_compile(bench: Bench, recorder: Command) -> Usage:
    """The recorder attaches to a shell that then compiles, so that its usage is its own."""
    shell = ["sh", "-c", 'read -r _ && "$@" && echo done && read -r _', "sh"]
    began = time.monotonic()
    with start([*shell, *bench.compile_command()]) as compiler:
        with measuring(weighed([*recorder, "-p", compiler.pid, "--", "cat"])) as process:
            if ask(compiler, "go") != "done\n":
                raise Unavailable("g++ failed")
            return reap(process, began)


def sample_counts(bench: Bench, event: str, profile: Path, data: Path) -> tuple[int, int]:
    rows = bench.json("report", "--view", "stacks", profile)["rows"]
    listing = words([bench.perf, "script", "--hide-call-graph", "--fields", "tid", "-i", data])
    lines = subprocess.run(listing, capture_output=True, check=True).stdout.split()
    return sum(stack["samples"][event] for stack in rows), len(lines)


def unwinding(bench: Bench) -> None:
    event = bench.events.split(",")[0]
    sampling = ("-e", event, "-c", 11 if event == "page-faults" else 2003)
    profile, data = bench.scratch / "profile", bench.scratch / "perf.data"
    ours, theirs = [], []
    for _ in range(max(bench.rounds // 3, 1)):
        record = (bench.tool, "record", "--mode", "on-cpu", "--unwind", "dwarf")
        ours.append(beside_compile(bench, [*record, *sampling, "-o", profile]))
        perf = (bench.perf, "record", "-N", "--call-graph", f"dwarf,{STACK_BYTES}")
        first = beside_compile(bench, [*perf, *sampling, "-o", data])
        # With inlines, perf runs addr2line, and takes many times as long.
        second = usage_of([bench.perf, "script", "--no-inline", "-i", data])
        cpu_seconds = first.cpu_seconds + second.cpu_seconds
        peak_bytes = max(first.peak_bytes, second.peak_bytes)
        theirs.append(Usage(first.seconds + second.seconds, cpu_seconds, peak_bytes))

    usages = {"record --unwind dwarf": ours, "perf record, then perf script": theirs}
    table("Unwinding a g++ -O2 compile", usages)
    print(f"\nThe files hold {profile.stat().st_size:,} and {data.stat().st_size:,} bytes, for")
    print("{:,} and {:,} samples.".format(*sample_counts(bench, event, profile, data)))
    ratio_heading("Unwinding, beside the peer")
    compare(usages, "cpu_seconds", "CPU time", 0.5)
    compare(usages, "peak_bytes", "peak memory", 0.5)


def sample_cost_ns(bench: Bench, *options: str) -> float:
    """In BPF and in the loader, by the tool's own account, on a quarter of a million pages."""
    record = ["-e", "page-faults", "-c", "11", "--mode", "on-cpu", "-o", f"{bench.scratch}/profile"]
    workload = [f"{bench.build}/tests/workloads/objects", "sparse", str(FAULTED_PAGES)]
    summary = bench.json("record", *record, *options, "--", *workload)
    spent = summary["cost"]["sampling_ns"] + summary["cost"]["loader_ns"]
    return float(spent / summary["events"][0]["sampling"]["samples"])


def data_addresses(bench: Bench) -> None:
    costs = {}
    for unwind in ("dwarf", "fp"):
        variants = [("--unwind", unwind, "--data"), ("--unwind", unwind)]
        runs = [[sample_cost_ns(bench, *each) for each in variants] for _ in range(bench.rounds)]
        costs[unwind] = list(zip(*runs))
    heading("One sample of a page fault", "unwinder", "with --data, ns", "without, ns")
    for unwind, (ours, plain) in costs.items():
        row(unwind, spread(ours, 0), spread(plain, 0))
    ratio_heading("A sample with its data address")
    for unwind, (ours, plain) in costs.items():
        ratio_row(f"record --data --unwind {unwind}", "without --data", ours, plain, 1.5)


def reporting(bench: Bench) -> None:
    commands: dict[str, Command] = {}
    for stacks in (10 * FEW_STACKS, FEW_STACKS):
        profile = bench.scratch / f"stacks-{stacks}"
        record = (bench.tool, "record", "-e", "page-faults", "-c", 1, "--mode", "on-cpu")
        workload = (bench.build / "tests" / "workloads" / "stacks-fp", "tree", stacks)
        command = words([*record, "--unwind", "fp", "-o", profile, "--", *workload])
        subprocess.run(command, capture_output=True, check=True)
        report: Command = [bench.tool, "report", "--view", "stacks", "--format", "json", profile]
        found = len(bench.json("report", "--view", "stacks", profile)["rows"])
        commands[f"report on {found:,} stacks"] = report

    usages = interleave(bench.rounds, commands)
    table("Reporting", usages)
    ratio_heading("Reporting on ten times the stacks")
    compare(usages, "cpu_seconds", "CPU time", 12)
    compare(usages, "peak_bytes", "peak memory", 12)
