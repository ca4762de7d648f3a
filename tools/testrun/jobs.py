# SPDX-License-Identifier: BSD-2-Clause
"""Find the tests of a tier, and gather them into jobs: what one process runs."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from testrun.report import Outcome, Report

ROOT = Path(__file__).resolve().parents[2]
WORKER = [sys.executable, str(ROOT / "tools/testrun/worker.py")]
# In the order of starting: the long jobs come first, so that the short ones fill the gaps.
TIERS = ("guest", "live", "fuzz", "tools", "unit", "sanitized", "hardware")
DEFAULT_TIME_LIMIT = 180


@dataclass
class Job:
    name: str
    # Python tests by their full names, or else the name of `program`.
    tests: list[str] = field(default_factory=list)
    program: Path | None = None
    exclusive: bool = False


def cmocka_jobs(tier: str, names: list[str]) -> list[Job]:
    build = Path(os.environ["BUILD"]) / ("sanitized" if tier == "sanitized" else "")
    jobs = []
    for source in sorted(Path("tests/unit").glob("*/test_*.c")):
        name = f"{tier}/{source.parent.name}/{source.stem}"
        if not names or any(part in name for part in names):
            jobs.append(Job(name, [name], program=build / source.with_suffix("")))
    return jobs


def python_jobs(tier: str, names: list[str], report: Report) -> list[Job]:
    listing = subprocess.run([*WORKER, "list", tier], stdout=subprocess.PIPE, check=True)
    jobs: dict[str, Job] = {}
    for test in json.loads(listing.stdout):
        if names and not any(part in test["name"] for part in names):
            continue
        if "error" in test:
            report.add(Outcome(test["name"], "failed", test["error"]))
            continue
        exclusive = test["exclusive"] or tier == "hardware"
        name = f"{tier}/{test['job']}{' (alone)' if exclusive else ''}"
        jobs.setdefault(name, Job(name, exclusive=exclusive)).tests.append(test["name"])
    return sorted(jobs.values(), key=lambda job: -len(job.tests))


def find_jobs(tier: str, names: list[str], report: Report) -> list[Job]:
    """The tier's tests that have any of `names` in theirs; without names, all of them."""
    if tier in ("unit", "sanitized"):
        jobs = cmocka_jobs(tier, names)
    else:
        jobs = python_jobs(tier, names, report)
    if not jobs and not names:
        report.add(Outcome(tier, "failed", "this tier has no tests"))
    return jobs
