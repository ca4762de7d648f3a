# SPDX-License-Identifier: BSD-2-Clause
"""The live view offers a trial of a row's main suspect, and asks before it pauses anything."""

import signal

from tests.support.cgroups import private_cgroup
from tests.support.screen import FAST, ScreenTest
from tests.support.tool import NOBODY, needs_root, wait_until
from tests.support.trial import TrialTest, children, children_named, is_frozen, state


@needs_root
class Offer(ScreenTest, TrialTest):
    def idle_victim(self, **options):
        """One that ran could wait behind a stranger, who would then be its suspect."""
        pid = self.spawn("cat", **options).pid
        wait_until(lambda: state(pid) == "S", "cat to wait")
        return pid

    def choose(self, name):
        self.window.press("\\", name, "Enter")
        self.window.wait(f"^>.*{name}", f"filter: {name}")
        self.window.press("x")

    def test_only_y_starts_it_and_escape_ends_it_with_a_report(self):
        victim, suspect = self.idle_victim(), self.role("spin", "busy=50")
        as_sudo = f"env SUDO_UID={NOBODY} SUDO_GID={NOBODY}"
        window = self.show("top", *FAST, "-p", f"{victim},{suspect}", before=as_sudo)
        window.wait(" cat ", " spin ")
        top = int(self.pid_file.read_text())
        self.choose("cat")
        question = rf"Pause spin \(pid {suspect}\)\?", f"trial -p {victim} --pause {suspect}"
        window.wait(*question)
        window.press("Enter")
        window.wait("Processes")
        self.assertEqual(children(top), [])

        window.press("x")
        window.wait(*question)
        window.press("y")
        window.wait(rf"will pause spin \(pid {suspect}\)", r"\d s of about 15 s")
        wait_until(lambda: state(suspect) == "T", "a pause")
        self.back("nothing is paused", "next: ")
        self.assertNotEqual(state(suspect), "T")
        self.back("^>.* cat ")

    def test_a_cgroups_trial_ends_when_top_is_killed(self):
        group = private_cgroup(self)
        web, batch = group.child("web"), group.child("batch")
        self.idle_victim(preexec_fn=web.enter)
        self.role("spin", "busy=50", preexec_fn=batch.enter)
        window = self.show("top", *FAST, "-G", group.name, "--by", "cgroup")
        window.wait(" web ", " batch ")
        self.choose("web")
        window.wait(rf"Pause {batch.name}\?")
        window.press("y")
        wait_until(lambda: is_frozen(batch), "a pause")
        (trial,) = children_named(int(self.pid_file.read_text()), "cacheblame")
        self.signal_tool(signal.SIGKILL)
        wait_until(lambda: state(trial) in (None, "Z"), "the trial to end")
        self.assertFalse(is_frozen(batch))

    def test_without_a_neighbour_in_view_it_names_the_command_that_looks_further(self):
        victim = self.idle_victim()
        window = self.show("top", *FAST, "-p", victim)
        window.wait("^>.* cat ")
        window.press("x")
        window.wait(f"no suspect is in view.*cacheblame trial -p {victim}")
        window.press("2", "x")
        window.wait("press 1 or 4")
