# SPDX-License-Identifier: BSD-2-Clause
"""What every part of the benchmark needs: the programs, a place to work, and ways to measure."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Command = Sequence[str | int | Path]
Process = subprocess.Popen[str]

# A few seconds of g++ -O2, whose own binary has no frame pointers.
SLOW_SOURCE = """
#include <map>
#include <regex>
#include <string>
std::map<std::string, int> words(const std::string &text) {
    std::map<std::string, int> counts;
    std::regex word("\\\\w+");
    for (std::sregex_iterator at(text.begin(), text.end(), word), end; at != end; ++at)
        counts[at->str()]++;
    return counts;
}
"""


class Unavailable(Exception):
    """A peer that is missing here, or lacks an option."""


@dataclass
class Bench:
    build: Path
    perf: str
    rounds: int
    scratch: Path
    cgroup: Path  # our own; everything that the benchmark starts is below it
    mount: Path
    events: str = ""

    @property
    def tool(self) -> Path:
        return self.build / "cacheblame"

    def program(self, name: str) -> Path:
        return self.build / "tools" / "benchmark" / name

    def child_cgroup(self, name: str) -> Path:
        (self.cgroup / name).mkdir(parents=True, exist_ok=True)
        return self.cgroup / name

    def name_of(self, cgroup: Path) -> str:
        return str(cgroup.relative_to(self.mount))

    def compile_command(self) -> Command:
        source = self.scratch / "words.cc"
        source.write_text(SLOW_SOURCE)
        return ["/usr/bin/g++", "-O2", "-c", source, "-o", os.devnull]

    def json(self, command: str, *arguments: str | int | Path) -> Any:
        line = words([self.tool, command, "--format", "json", *arguments])
        return json.loads(subprocess.run(line, capture_output=True, check=True).stdout)


@dataclass
class Usage:
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def words(command: Command) -> list[str]:
    return [str(word) for word in command]


def start(command: Command) -> Process:
    pipe = subprocess.PIPE
    try:
        return subprocess.Popen(words(command), stdin=pipe, stdout=pipe, stderr=pipe, text=True)
    except FileNotFoundError as error:
        raise Unavailable(f"{command[0]} is not installed") from error


def ask(process: Process, line: str) -> str:
    assert process.stdin and process.stdout
    try:
        os.write(process.stdin.fileno(), f"{line}\n".encode())
    except BrokenPipeError:
        return ""
    return str(process.stdout.readline())


def complaint(process: Process) -> Unavailable:
    lines = [line.strip() for line in process.communicate()[1].splitlines() if line.strip()]
    return Unavailable(lines[0] if lines else f"exit status {process.returncode}")


@contextmanager
def measuring(command: Command) -> Iterator[Process]:
    """Runs a tool that echoes its input once it measures, as it does with `-- cat`."""
    with start(command) as process:
        if ask(process, "ready") != "ready\n":
            raise complaint(process)
        yield process
        # A perf that was built without BPF says so, and then goes on without the option.
        if process.returncode is None and "is being ignored" in process.communicate()[1]:
            raise Unavailable(f"{command[0]} was built without BUILD_BPF_SKEL=1")


def weighed(command: Command) -> Command:
    """A child's peak starts from its parent's size, so a small parent has to report it."""
    return ["/usr/bin/time", "--format", "%M", *command]


def reap(process: Process, began: float) -> Usage:
    """Ends the input of a weighed() command, and waits."""
    assert process.stdin and process.stdout and process.stderr
    process.stdin.close()
    while os.read(process.stdout.fileno(), 1 << 20):
        continue
    messages = process.stderr.read().splitlines()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.monotonic() - began
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise Unavailable(messages[0])
    return Usage(seconds, usage.ru_utime + usage.ru_stime, int(messages[-1]) * 1024)


def usage_of(command: Command) -> Usage:
    began = time.monotonic()
    with start(weighed(command)) as process:
        return reap(process, began)


def program_infos(pid: int) -> list[dict[str, str]]:
    """What the kernel says about each BPF program that the process holds."""
    infos = []
    for path in Path(f"/proc/{pid}/fdinfo").iterdir():
        with suppress(FileNotFoundError):
            fields = (line.partition(":") for line in path.read_text().splitlines())
            infos.append({name: value.strip() for name, _, value in fields})
    return [info for info in infos if "prog_type" in info]


def remove_cgroups(top: Path) -> None:
    """A process that has just ended may take a moment to leave its cgroup."""
    deadline = time.monotonic() + 10
    for directory, _, _ in os.walk(top, topdown=False):
        while Path(directory, "cgroup.procs").read_text() and time.monotonic() < deadline:
            time.sleep(0.01)
        os.rmdir(directory)


def spread(values: Sequence[float], digits: int) -> str:
    """The median, and the range of the middle half."""
    low, median, high = statistics.quantiles([*values] * 2, n=4, method="inclusive")
    return f"{median:,.{digits}f} ({low:,.{digits}f} to {high:,.{digits}f})"


def heading(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def ratio_heading(title: str) -> None:
    heading(title, "work", "against", "ratio", "target", "met")


def ratio_row(
    work: str, peer: str, ours: Sequence[float], theirs: Sequence[float], target: float
) -> None:
    """Each of ours is paired with the peer's from the same round."""
    ratios = [mine / other for mine, other in zip(ours, theirs) if mine > 0 and other > 0]
    if len(ratios) <= len(ours) / 2:
        row(work, peer, "lost in noise" if theirs else "not measured", f"{target:g}", "-")
        return
    met = "yes" if statistics.median(ratios) <= target else "**no**"
    row(work, peer, spread(ratios, 2), f"{target:g}", met)
