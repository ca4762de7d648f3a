# SPDX-License-Identifier: BSD-2-Clause
"""Small helpers for writing workloads and reading reports in the guest tests."""

from collections import Counter

MISSES = "cache-misses"
ACCESSES = "cache-references"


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


def set_online(cpu, online):
    """A step for `inject`."""
    return f"write=/sys/devices/system/cpu/cpu{cpu}/online={int(online)}"
