# SPDX-License-Identifier: BSD-2-Clause
"""Whether --strict-overhead keeps its limit in a storm of switches, and how right it then is."""

import json
import os
import statistics
import time
from pathlib import Path

from guest.cache import GuestError
from guest.guest import Guest
from guest.machine import Machine

from .bench import (
    Bench,
    Command,
    Process,
    Unavailable,
    ask,
    heading,
    program_infos,
    row,
    spread,
    start,
)
from .serving import SETTLING_SECONDS, kernel_timing_programs, keep_up, port_of, until_done
from .switch import TURNS, added_ns, ping_pong

PERCENT = 1
STRICT: Command = ("--strict-overhead", "--max-overhead", PERCENT)
SECONDS = 5
ROUND_TRIPS = 10_000
FAULTS = 250_000
# This pays for nothing, so the first switches begin a gap of seconds.
NO_WINDOWS = ("--strict-overhead", "--max-overhead", "0.00001")

# Time follows the instructions of the one CPU, so all that the tool costs shows in it.
GUEST = Machine(kernel="6.12", cpus=1, steady_clock=True)
READ_NS = 20_000
GUEST_ROUNDS = 100_000
# Causing events takes the test PMU longer while it counts them, so a workload does it seldom.
BATCH = 20
GUEST_PERCENT = 5


def spent_ns(server: Process, switch_ns: float) -> float:
    """The switch program is the one that runs most often."""
    own_ns = int(Path(f"/proc/{server.pid}/schedstat").read_text().split()[0])
    *others, switch = sorted(program_infos(server.pid), key=lambda info: int(info["run_cnt"]))
    return own_ns + int(switch["run_cnt"]) * switch_ns + sum(int(i["run_time_ns"]) for i in others)


def percent_beside(pair: Process, command: Command, switch_ns: float, rounds: int) -> list[float]:
    shares = []
    with kernel_timing_programs(), until_done(start(command)) as server:
        port_of(server)
        keep_up(lambda: ask(pair, str(ROUND_TRIPS)), SETTLING_SECONDS)
        for _ in range(rounds):
            began, before_ns = time.monotonic_ns(), spent_ns(server, switch_ns)
            keep_up(lambda: ask(pair, str(ROUND_TRIPS)), SECONDS)
            machine_ns = (time.monotonic_ns() - began) * (os.cpu_count() or 1)
            shares.append(100 * (spent_ns(server, switch_ns) - before_ns) / machine_ns)
    return shares


def cost(bench: Bench) -> None:
    """A share so small is lost in the pair's own speed, so it is each run times what one adds."""
    serve = (bench.tool, "serve", "-e", bench.events, "--listen", "127.0.0.1:0")
    alike = (bench.tool, "stat", "-e", bench.events, "-a", "--by", "cgroup", "--off-cpu")
    never_pausing = (*alike, "--strict-overhead", "--max-overhead", 100, "--", "cat")
    with ping_pong(bench, "pair/a", "pair/b") as pair:
        switch_ns = statistics.median(added_ns(pair, never_pausing) for _ in range(3 * TURNS))
        plain = percent_beside(pair, serve, switch_ns, 1)
        strict = percent_beside(pair, [*serve, *STRICT], switch_ns, max(bench.rounds // 3, 1))
    heading(
        f"Beside a pipe ping-pong, at {switch_ns:.0f} ns a switch", "under", "%", "limit", "met"
    )
    row("serve", spread(plain, 2), f"{PERCENT}", "-")
    met = "yes" if statistics.median(strict) <= 1.3 * PERCENT else "**no**"
    row("serve --strict-overhead", spread(strict, 2), f"{PERCENT}, times 1.3", met)


def between_windows(bench: Bench) -> None:
    stat = (bench.tool, "stat", "-e", bench.events, "-a", "--by", "thread")
    costs: dict[str, list[float]] = {"counting": [], "between windows": []}
    with ping_pong(bench, "pair/a", "pair/b") as pair:
        for _ in range(bench.rounds):
            for values, options in zip(costs.values(), ((), NO_WINDOWS)):
                values.append(added_ns(pair, (*stat, *options, "--", "cat")))
    heading("Added to a switch", "stat --by thread", "ns")
    for name, values in costs.items():
        row(name, spread(values, 0))


def accuracy(bench: Bench) -> None:
    turns = f"loop {FAULTS} {{ touch 1 yield }}"
    script = f"cpu {max(os.sched_getaffinity(0))} fork {{ {turns} }} {turns} reap".split()
    command: Command = (
        "-e",
        "page-faults",
        *STRICT,
        "--",
        bench.build / "tests/workloads/faults",
        *script,
    )
    events = [bench.json("stat", *command)["events"][0] for _ in range(bench.rounds)]
    errors = [100 * (event["total"] / (2 * FAULTS) - 1) for event in events]
    heading("Two processes that fault and yield", "coverage, %", "error, %", "worst, %", "met")
    worst = max(abs(error) for error in errors)
    coverages = spread([100 * event["coverage"] for event in events], 1)
    row(coverages, spread(errors, 2), f"{worst:.2f}", "yes" if worst <= 5 else "**no**")


def guest_round_ns(guest: Guest, rounds: int, tool: str = "") -> float:
    events = f"cache-references={300 * BATCH} cache-misses={100 * BATCH}"
    turns = f"repeat={rounds // BATCH} {events} repeat={BATCH} spin=20 yield end end"
    work = f"inject clock fork {turns} end {turns} join clock"
    began, ended = map(int, guest.run(f"{tool} {work}", timeout=600).stdout.split())
    return (ended - began) / rounds


def slow_reads(bench: Bench, guest: Guest) -> None:
    stat = "cacheblame stat -e cache-misses,cache-references --format json -o /tmp/report"
    strict = f"--strict-overhead --max-overhead {GUEST_PERCENT}"
    guest.install(bench.tool, bench.build / "tests/workloads/inject")
    guest.set_pmu(read_ns=READ_NS)
    alone_ns = guest_round_ns(guest, 10_000)
    title = f"An emulated guest whose reads take {READ_NS // 1000} us"
    heading(title, "stat", "cost, %", "coverage, %", "error, %", "met")
    for options, rounds in ("", 2000), (strict, GUEST_ROUNDS):
        percent = 100 * (1 - alone_ns / guest_round_ns(guest, rounds, f"{stat} {options} --"))
        misses = json.loads(guest.read("/tmp/report"))["events"][0]
        error = 100 * (misses["total"] / (2 * rounds * 100) - 1)
        met = "yes" if percent <= 1.3 * GUEST_PERCENT and abs(error) <= 5 else "**no**"
        figures = (f"{value:.2f}" for value in (percent, 100 * misses["coverage"], error))
        row(options or "exact", *figures, met if options else "-")


def run(bench: Bench) -> None:
    cost(bench)
    between_windows(bench)
    accuracy(bench)


def run_in_guest(bench: Bench) -> None:
    try:
        with Guest(GUEST) as guest:
            slow_reads(bench, guest)
    except GuestError as error:
        raise Unavailable(str(error)) from error
