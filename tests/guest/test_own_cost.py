# SPDX-License-Identifier: BSD-2-Clause
"""The cost that the tool reports, against what it adds to a workload's CPU time."""

import json

from tests.guest.harness import POSING, GuestTest
from tests.support.tool import BUILD

TRIPS = 10000


class Dispatch(GuestTest):
    """Time follows the instructions of the one CPU, so nothing else moves either figure."""

    machine = POSING

    def test_the_reported_cost_of_a_switch_includes_the_way_to_the_program(self):
        self.guest.install(BUILD / "tools/benchmark/ping_pong")
        self.sh("mkdir /sys/fs/cgroup/pair /sys/fs/cgroup/elsewhere")
        pair = f"echo {TRIPS} | ping_pong 0 /sys/fs/cgroup/pair /sys/fs/cgroup/pair"
        alone_ns = float(self.sh(pair).stdout)
        # Outside the target the program does little, so that its dispatch is much of the cost.
        stat = "cacheblame stat --format json -e page-faults -G /elsewhere"
        report = json.loads(self.sh(f"{stat} -- sh -c '{pair} >/tmp/watched'").stdout)
        added_ns = float(self.sh("cat /tmp/watched").stdout) - alone_ns
        reported_ns = report["cost"]["counting_ns"] / (2 * TRIPS)
        # A timed run of the program also holds one reading of the clock.
        self.assertBetween(reported_ns / added_ns, 0.9, 1.3, "reported / added")
