# SPDX-License-Identifier: BSD-2-Clause
"""Small helpers for writing workloads and reading reports in the guest tests."""

from collections import Counter

MISSES = "cache-misses"
ACCESSES = "cache-references"
# The tenths of a split workload's misses that each call path takes.
PATHS = {"alpha": 6, "beta": 3, "delta": 1}
ROUND_MISSES, ROUND_ACCESSES = 10_000, 40_000


def event(report, name):
    return next(entry for entry in report["events"] if entry["name"] == name)


def states(report):
    return {entry["name"]: entry["state"] for entry in report["events"]}


def counts_by(report, key, name=MISSES):
    """The counts of an event that are not 0, summed by a key of the rows."""
    sums = Counter()
    for row in report["rows"]:
        sums[row.get(key)] += row["counts"].get(name) or 0
    return dict(+sums)


def explanations(report):
    """Every warning, and every reason for an absent figure."""
    reasons = [entry.get("reason") or "" for entry in report["events"]]
    return "\n".join([*(warning["message"] for warning in report["warnings"]), *reasons])


def steps(counts):
    """Steps for `inject` that cause these events."""
    return " ".join(f"{name}={count}" for name, count in counts.items())


def split_steps(unit, name=MISSES):
    """Steps for `inject` that cause ten units of the event, shared out over PATHS."""
    return " ".join(f"in={path} {name}={share * unit}" for path, share in PATHS.items())


def steady_split(rounds, lap=None, misses=MISSES, accesses=ACCESSES):
    """Steps for `rounds` of ROUND_MISSES, about 60 million a second, shared out over PATHS.

    A path keeps running for its tenths of `lap` rounds, so its weight in each lap is off by less
    than one period. If the paths took turns within a period, some periods would fall in step with
    them, whatever the number of samples.
    """
    lap = lap or rounds
    each = f"{misses}={ROUND_MISSES} {accesses}={ROUND_ACCESSES} spin=150"
    paths = (f"in={path} repeat={share * lap // 10} {each} end" for path, share in PATHS.items())
    return f"repeat={rounds // lap} {' '.join(paths)} end"


def weight_by_path(stacks, name=MISSES):
    """From the stacks view: the weight of `inject`'s events, by the caller of cause()."""
    weights = Counter()
    for row in stacks["rows"]:
        if row["user"][-1:] == ["cause"] and "main" in row["user"]:
            weights[row["user"][-2]] += row["counts"][name]
    return dict(weights)


def shares_by_path(stacks, name=MISSES):
    weights = weight_by_path(stacks, name)
    return {path: weight / sum(weights.values()) for path, weight in weights.items()}


def set_online(cpu, online):
    """A step for `inject`."""
    return f"write=/sys/devices/system/cpu/cpu{cpu}/online={int(online)}"
