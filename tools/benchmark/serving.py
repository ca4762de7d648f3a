# SPDX-License-Identifier: BSD-2-Clause
"""What `serve` costs beside real work, by its own account and by the kernel's."""

import ctypes
import os
import re
import secrets
import socket
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection

from .bench import Bench, Process, Unavailable, complaint, heading, program_infos, row, spread
from .bench import Command, start, words

# The first seconds of a load are spent finding the sampling rate that fits the budget.
SETTLING_SECONDS = 4
MEASURED_SECONDS = 5
PROFILE_SECONDS, SCRAPE_SECONDS = 9, 10


@dataclass
class Reading:
    time: float
    reported_seconds: float
    measured_seconds: float
    own_seconds: float
    samples: float
    warnings: set[str]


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


def get(port: int, path: str, headers: dict[str, str] | None = None) -> tuple[int, bytes]:
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", path, headers=headers or {})
        reply = connection.getresponse()
        return reply.status, reply.read()


def cpu_seconds(pid: int) -> float:
    """With that of its threads that have ended, as a profile's has."""
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock))
    return time.clock_gettime(clock.value)


def read(server: Process, port: int) -> Reading:
    metrics = get(port, "/metrics")[1].decode()

    def total(name: str) -> float:
        return sum(map(float, re.findall(rf"^cacheblame_{name}\S* (\S+)$", metrics, re.MULTILINE)))

    own = cpu_seconds(server.pid)
    programs = sum(int(info["run_time_ns"]) for info in program_infos(server.pid)) / 1e9
    return Reading(
        time.monotonic(),
        total("cost_seconds_total"),
        own + programs,
        own,
        total("reload_sampled_total"),
        set(re.findall(r'^cacheblame_warning{code="(.*)"} 1', metrics, re.MULTILINE)),
    )


def percent_of_machine(before: Reading, after: Reading) -> float:
    seconds = after.measured_seconds - before.measured_seconds
    return 100 * seconds / (after.time - before.time) / (os.cpu_count() or 1)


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
            shares.append(percent_of_machine(before, after))
            ratios.append((after.reported_seconds - before.reported_seconds) / measured)
            warned.append("over-budget" in after.warnings)
    met = (statistics.median(shares) <= 1 or all(warned)) and 0.7 <= statistics.median(
        ratios
    ) <= 1.3
    warns = f"{sum(warned)} of {len(warned)}"
    row(name, spread(shares, 2), warns, spread(ratios, 2), "yes" if met else "**no**")


@contextmanager
def redis(bench: Bench, through: Command = ()) -> Iterator[Callable[[], object]]:
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    options = ("--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", bench.scratch)
    client = words(["redis-benchmark", "-h", "127.0.0.1", "-p", port, "-t", "get,set", "-n", 50000])
    # Debian's server is this program under another name, in a package that also starts a service.
    program = bench.scratch / "redis-server"
    program.symlink_to("/usr/bin/redis-check-rdb")
    with until_done(start([*through, program, *options])) as server:
        assert server.stdout
        if not any("Ready to accept" in line for line in server.stdout):
            raise complaint(server)
        yield lambda: subprocess.run([*words(through), *client], capture_output=True, check=True)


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


def seconds_covered(bench: Bench, profile: bytes) -> float:
    path = bench.scratch / "scraped.pb.gz"
    path.write_bytes(profile)
    return float(bench.json("report", path)["duration_ns"]) / 1e9


def scrape_profiles(bench: Bench, name: str, cgroup: str) -> None:
    token, path = secrets.token_hex(16), bench.scratch / "token"
    path.touch(0o600)
    path.write_text(token)
    options = ("--listen", "127.0.0.1:0", "--pprof-token-file", path, "-G", cgroup)
    request = f"/debug/pprof/profile?seconds={PROFILE_SECONDS}"
    with until_done(start([bench.tool, "serve", *options])) as server:
        port = port_of(server)
        time.sleep(SETTLING_SECONDS)
        quiet = read(server, port)
        time.sleep(MEASURED_SECONDS)
        readings, replies = [read(server, port)], []
        for _ in range(max(bench.rounds, 4)):
            replies.append(get(port, request, {"Authorization": f"Bearer {token}"}))
            time.sleep(max(readings[-1].time + SCRAPE_SECONDS - time.monotonic(), 0))
            readings.append(read(server, port))
    covered = [seconds_covered(bench, body) if status == 200 else 0 for status, body in replies]
    cycles = list(zip(readings, readings[1:]))
    own = [after.own_seconds - before.own_seconds for before, after in cycles]
    # The first two may pass the limit, and the first reads the symbols.
    later = percent_of_machine(readings[2], readings[-1])
    row(
        name,
        f"{own[0]:.3f}",
        spread(own[1:], 3),
        f"{percent_of_machine(quiet, readings[0]):.2f}",
        f"{percent_of_machine(readings[0], readings[2]):.2f}",
        f"{later:.2f}",
        f"{sum(map(bool, covered))} of {len(cycles)}",
        spread(covered[2:], 1),
        f"{sum(after.samples > before.samples for before, after in cycles)} of {len(cycles)}",
        ", ".join(sorted(readings[-1].warnings)),
        "yes" if statistics.median(own[1:]) < 0.1 and later <= 1 else "**no**",
    )


def under_a_scraper(bench: Bench) -> None:
    heading(
        f"serve while profiles take {PROFILE_SECONDS} s of every {SCRAPE_SECONDS}; "
        "the targets are 0.1 s and 1%",
        "beside",
        "server's CPU seconds, first round",
        "later rounds",
        "% of the machine, before",
        "first two rounds",
        "later rounds",
        "profiles served",
        "seconds that the later ones cover",
        "rounds in which reload advanced",
        "warnings",
        "met",
    )
    # Only the load's own stacks are taken.
    cgroup = bench.child_cgroup("scraped")
    enter: Command = ["sh", "-c", 'echo 0 >"$0" && exec "$@"', cgroup / "cgroup.procs"]

    def measure(name: str, load: Callable[[], object]) -> None:
        with ThreadPoolExecutor() as threads:
            scraper = threads.submit(scrape_profiles, bench, name, bench.name_of(cgroup))
            while not scraper.done():
                load()
            scraper.result()

    with kernel_timing_programs():
        compiler = words([*enter, *bench.compile_command()])
        measure("a compile", lambda: subprocess.run(compiler, check=True))
        with redis(bench, enter) as load:
            measure("Redis under redis-benchmark", load)
