# SPDX-License-Identifier: BSD-2-Clause
"""The memory of large recordings, and of reading them."""

from pathlib import Path

from .bench import Bench, Command, Unavailable, heading, ratio_heading, row, spread
from .commands import compare, interleave, table

STACKS = 500_000
PROCESSES = 10_000
SHEDDING = {"stacks-shed", "processes-folded", "processes-overflow"}


def recording(bench: Bench, profile: Path, scene: str, count: int, *options: str) -> Command:
    workload = (bench.build / "tests" / "workloads" / "stacks-fp", scene, count)
    return [bench.tool, "record", "-e", "page-faults", *options, "-o", profile, "--", *workload]


def check_size(bench: Bench, profile: Path, view: str, least: int) -> None:
    """A recording that lost detail would be small for the wrong reason."""
    report = bench.json("report", "--view", view, profile)
    if SHEDDING & {warning["code"] for warning in report["warnings"]}:
        raise Unavailable("memory ran short, so the recording shed detail")
    if len(report["rows"]) < 0.99 * least:
        raise Unavailable(f"only {len(report['rows']):,} of {least:,} {view} were recorded")


def run(bench: Bench) -> None:
    old, new, short = (bench.scratch / name for name in ("old", "new", "short"))
    every_stack = ("-c", "1", "--mode", "on-cpu", "--unwind", "fp", "--max-stacks", "262144")
    record, report = f"record, {STACKS:,} stacks", "report --view stacks"
    diff, churn = "diff --by stack", f"record, {PROCESSES:,} short processes"
    commands: dict[str, Command] = {
        record: recording(bench, old, "forest", STACKS, *every_stack),
        "the same again": recording(bench, new, "forest", STACKS, *every_stack),
        "report": [bench.tool, "report", old],
        report: [bench.tool, "report", "--view", "stacks", old],
        diff: [bench.tool, "diff", "--by", "stack", old, new],
        churn: recording(bench, short, "children", PROCESSES),
    }
    usages = interleave(max(bench.rounds // 3, 1), commands)
    check_size(bench, old, "stacks", STACKS)
    check_size(bench, new, "stacks", STACKS)
    check_size(bench, short, "processes", PROCESSES)
    usages[record] += usages.pop("the same again")
    table("Large recordings", usages)

    heading("Their peak memory", "command", "MB", "target", "met")
    for name, target in (record, 300), ("report", 200), (report, 200), (churn, 80):
        peaks = [usage.peak_bytes / 1e6 for usage in usages[name]]
        row(name, spread(peaks, 0), str(target), "yes" if max(peaks) <= target else "**no**")
    ratio_heading("Comparing two of them, beside reporting on one")
    for field, label in ("cpu_seconds", "CPU time"), ("peak_bytes", "peak memory"):
        compare({name: usages[name] for name in (diff, report)}, field, label, 3)
