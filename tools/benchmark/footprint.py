# SPDX-License-Identifier: BSD-2-Clause
"""How much of the tool shows in its own figures, and how large its programs are."""

import json
import subprocess

from .bench import Bench, Command, heading, measuring, program_infos, row, spread, words


def own_share(bench: Bench, observed: Command) -> float:
    """The tool's process, in a count of the whole machine. Its programs' events go to others."""
    event = bench.events.split(",")[0]
    report = bench.json("stat", "-a", "-e", event, "--by", "comm", "--", *observed)
    counts = {row["comm"]: row["counts"][event] or 0 for row in report["rows"]}
    return float(100 * counts.get(bench.tool.name, 0) / sum(counts.values()))


def observer_effect(bench: Bench) -> None:
    event = bench.events.split(",")[0]
    compiler = bench.compile_command()
    record = (bench.tool, "record", "-e", event, "-o", bench.scratch / "profile")
    heading(f"The tool's share of the machine's {event}, beside a compile", "command", "%")
    commands: dict[str, Command] = {
        "stat -a": compiler,
        "record --unwind fp, from start to end": [*record, "--unwind", "fp", "--", *compiler],
        "record --unwind dwarf, from start to end": [*record, "--", *compiler],
    }
    for name, command in commands.items():
        row(name, spread([own_share(bench, command) for _ in range(max(bench.rounds // 3, 1))], 3))


def verified_instructions(command: Command) -> dict[str, int]:
    with measuring(command) as tool:
        listing = subprocess.run(words(["bpftool", "--json", "prog"]), capture_output=True).stdout
        names = {program["id"]: program.get("name") for program in json.loads(listing)}
        infos = program_infos(tool.pid)
    return {names[int(info["prog_id"])]: int(info.get("verified_insns", 0)) for info in infos}


def program_sizes(bench: Bench) -> None:
    target = ("-e", bench.events, "-G", bench.child_cgroup("elsewhere"), "--", "cat")
    record = (bench.tool, "record", "--blame", "always", "-o", bench.scratch / "profile")
    columns = {
        "stat": verified_instructions([bench.tool, "stat", "-e", bench.events, "-a", "--", "cat"]),
        "record, fp": verified_instructions([*record, "--unwind", "fp", *target]),
        "record, dwarf": verified_instructions([*record, "--unwind", "dwarf", *target]),
    }
    heading("Instructions verified; the kernel allows a million", "program", *columns)
    for name in sorted(columns["record, dwarf"]):
        row(name, *(f"{sizes[name]:,}" if sizes.get(name) else "-" for sizes in columns.values()))
