# SPDX-License-Identifier: BSD-2-Clause
"""What `serve` costs beside real work, by its own account and by the kernel's."""

import ctypes
import os
import re
import socket
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

from .bench import Bench, Process, Unavailable, complaint, heading, program_infos, row, spread
from .bench import start, words

# The first seconds of a load are spent finding the sampling rate that fits the budget.
SETTLING_SECONDS = 4
MEASURED_SECONDS = 5


@dataclass
class Reading:
    time: float
    reported_seconds: float
    measured_seconds: float
    over_budget: bool


@contextmanager
def kernel_timing_programs() -> Iterator[None]:
    """The kernel times every BPF program for as long as this descriptor is open."""
    descriptor = ctypes.CDLL("libbpf.so.1").bpf_enable_stats(0)
    if descriptor < 0:
        raise Unavailable(f"cannot have the kernel time BPF programs: {os.strerror(-descriptor)}")
    try:
        yield
    finally:
        os.close(descriptor)


@contextmanager
def until_done(process: Process) -> Iterator[Process]:
    with process:
        try:
            yield process
        finally:
            process.terminate()


def port_of(server: Process) -> int:
    assert server.stderr
    for line in server.stderr:
        if found := re.search(r"serving http://127\.0\.0\.1:(\d+)", line):
            return int(found[1])
    raise complaint(server)


def read(server: Process, port: int) -> Reading:
    connection = HTTPConnection("127.0.0.1", port)
    connection.request("GET", "/metrics")
    metrics = connection.getresponse().read().decode()
    connection.close()
    costs = re.findall(r"^cacheblame_cost_seconds_total\S* (\S+)$", metrics, re.MULTILINE)

    threads = Path(f"/proc/{server.pid}/task").glob("*/schedstat")
    own_ns = sum(int(thread.read_text().split()[0]) for thread in threads)
    programs_ns = sum(int(info["run_time_ns"]) for info in program_infos(server.pid))
    over_budget = 'cacheblame_warning{code="over-budget"} 1' in metrics
    return Reading(
        time.monotonic(), sum(map(float, costs)), (own_ns + programs_ns) / 1e9, over_budget
    )


def keep_up(load: Callable[[], object], seconds: float) -> None:
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        load()


def beside(bench: Bench, name: str, load: Callable[[], object]) -> None:
    shares, ratios, warned = [], [], []
    with until_done(start([bench.tool, "serve", "--listen", "127.0.0.1:0"])) as server:
        port = port_of(server)
        keep_up(load, SETTLING_SECONDS)
        after = read(server, port)
        for _ in range(max(bench.rounds // 3, 1)):
            keep_up(load, MEASURED_SECONDS)
            before, after = after, read(server, port)
            measured = after.measured_seconds - before.measured_seconds
            shares.append(100 * measured / (after.time - before.time) / (os.cpu_count() or 1))
            ratios.append((after.reported_seconds - before.reported_seconds) / measured)
            warned.append(after.over_budget)
    met = (statistics.median(shares) <= 1 or all(warned)) and 0.7 <= statistics.median(
        ratios
    ) <= 1.3
    warns = f"{sum(warned)} of {len(warned)}"
    row(name, spread(shares, 2), warns, spread(ratios, 2), "yes" if met else "**no**")


@contextmanager
def redis(bench: Bench) -> Iterator[Callable[[], object]]:
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    options = ("--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", bench.scratch)
    client = words(["redis-benchmark", "-h", "127.0.0.1", "-p", port, "-t", "get,set", "-n", 50000])
    # Debian's server is this program under another name, in a package that also starts a service.
    program = bench.scratch / "redis-server"
    program.symlink_to("/usr/bin/redis-check-rdb")
    with until_done(start([program, *options])) as server:
        assert server.stdout
        if not any("Ready to accept" in line for line in server.stdout):
            raise complaint(server)
        yield lambda: subprocess.run(client, capture_output=True, check=True)


def run(bench: Bench) -> None:
    heading(
        "serve with its defaults; the targets are 1% or a warning, and 0.7 to 1.3",
        *(
            "beside",
            "measured, % of the machine",
            "scrapes that warn",
            "reported / measured",
            "met",
        ),
    )
    with kernel_timing_programs():
        compiler = words(bench.compile_command())
        beside(bench, "a compile", lambda: subprocess.run(compiler, check=True))
        with redis(bench) as load:
            beside(bench, "Redis under redis-benchmark", load)
