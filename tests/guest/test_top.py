# SPDX-License-Identifier: BSD-2-Clause
"""The live view on the whole machine, with the demo's victim and thrasher on the model cache."""

from tests.guest.harness import GuestTest
from tests.support.tool import BUILD
from tools.guest.tmux import guest_window


class TopTest(GuestTest):
    def setUp(self):
        super().setUp()
        self.guest.install(BUILD / "tools/demo/neighbours")
        self.guest.set_pmu(counters=6)
        self.window = guest_window(self.guest)
        self.sh("taskset 1 neighbours --model 600 >/dev/null 2>&1 &")

    def open(self, command):
        self.window.open(f"HOME=/tmp {command}; echo status $?")
        self.addCleanup(self.window.close)
        return self.window

    def test_a_bare_cacheblame_leads_from_the_machine_to_the_function(self):
        window = self.open("cacheblame")
        window.wait("the whole machine", r"cache-misses +\S+/s LLC exact")
        window.wait("MISS% +WAKING% +EVICTOR +EVIDENCE", r"^>.* thrasher ", r"\[idle\]")
        window.press("3", "/", "thrasher", "Enter", "Enter")
        window.wait(r"cache-misses \(LLC\)", "scan_table")
        window.press("q")
        window.wait("status 0")

    def test_the_victim_names_its_evictor_and_the_launcher_records_the_machine(self):
        # Emulation alone costs more than the default limit, which would leave few samples.
        window = self.open("cacheblame top --max-overhead 0")
        window.wait(r" victim .*% +thrasher")
        window.press("/", "victim", "Enter")
        window.wait(r"^> +\d+ victim .*% +thrasher")
        window.press("x")
        window.wait(r"Pause thrasher \(pid \d+\)\?", r"its\s+main\s+evictor")
        window.press("n")
        window.press("l", "Left")
        window.wait(r"\$ cacheblame record -a$")
        window.press("Enter", "3", "\\", "victim", "Enter")
        window.wait(r"victim .* clock_nanosl")
        window.press("5")
        window.wait(r"victim .* thrasher")
