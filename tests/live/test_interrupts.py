# SPDX-License-Identifier: BSD-2-Clause
"""Softirq work in a task's samples, on this machine's kernel."""

import sys

from tests.support.tool import ToolTest, needs_root, rows_where

CLOCK = "cpu-clock"
# The kernel delivers each packet in a softirq, before the call that sent it returns.
SENDER = """
import socket, time
open("/proc/self/comm", "w").write("sender")
loop = socket.socket(type=socket.SOCK_DGRAM)
loop.bind(("127.0.0.1", 0))
loop.connect(loop.getsockname())
while time.process_time() < 0.4:
    loop.send(b"x")
    loop.recv(1)
"""


@needs_root
class Softirqs(ToolTest):
    def record(self):
        options = ("-e", CLOCK, "-c", 200003, "--mode", "on-cpu", "--unwind", "fp")
        self.tool("record", *options, "--", sys.executable, "-c", SENDER)

    def test_the_delivery_of_packets_is_shown_as_a_share_of_the_sender(self):
        self.record()
        stacks = rows_where(self.json("report", "--view", "stacks"), comm="sender")

        def samples_under(function):
            return sum(row["samples"][CLOCK] for row in stacks if function in row["kernel"])

        everything = sum(row["samples"][CLOCK] for row in stacks)
        self.assertGreater(samples_under("net_rx_action"), 0)
        for view in "summary", "processes":
            [row] = rows_where(self.json("report", "--view", view), comm="sender")
            inside = row["interrupt_samples"][CLOCK]
            self.assertBetween(inside, samples_under("net_rx_action"), everything * 0.9)
            self.assertWithin(row["interrupt_share"][CLOCK], inside / everything, 0.01)
            self.assertEqual(row["interrupt_states"][CLOCK], "lower-bound")
