# SPDX-License-Identifier: BSD-2-Clause
"""The base of tests that ask `show_plan` what the planner decides."""

import json

from tests.guest.harness import GuestTest
from tests.support.tool import BUILD


class Plan:
    def __init__(self, result):
        self.error, self.remedy = result.get("error"), result.get("remedy")
        self.warnings = result.get("warnings")
        self.multiplexed = result.get("multiplexed")
        self.events = {event["name"]: event for event in result.get("events", [])}
        self.counted = [name for name, e in self.events.items() if e["presence"] == "present"]
        self.sampled = [name for name in self.counted if self.events[name]["sampled"]]

    def by(self, key):
        """The counted events, in lists that share a value of `key`."""
        lists = {}
        for name in self.counted:
            lists.setdefault(self.events[name][key], []).append(name)
        return list(lists.values())


class PlanTest(GuestTest):
    workloads = ("inject", "with_capabilities")

    def setUp(self):
        super().setUp()
        self.guest.install(BUILD / "tests/guest/show_plan")

    def plan(self, arguments="", before=""):
        return Plan(json.loads(self.sh(f"{before} show_plan {arguments}").stdout))

    def hold(self, counters):
        """Starts another program that pins this many counters on every CPU."""
        self.sh(
            f"inject pin={counters} write=/tmp/held=1 await=/tmp/never >/dev/null 2>&1 &\n"
            "until [ -e /tmp/held ]; do sleep 0.05; done"
        )
