# SPDX-License-Identifier: BSD-2-Clause
"""`trial` leaves nothing paused, whatever happens to it, and refuses what it must not pause."""

import ctypes
import fcntl
import json
import os
import random
import resource
import select
import signal
import termios
import time
from pathlib import Path
from signal import SIGCONT, SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGSEGV, SIGSTOP, SIGTERM, SIGUSR1

from tests.support.cgroups import private_cgroup
from tests.support.tool import TIMEOUT, needs_root, wait_until, warning_codes
from tests.support.trial import CONTENTION, TrialTest, children, children_named, is_frozen, state

PTRACE_SEIZE = 0x4206


def die_of_any_signal():
    signal.signal(SIGQUIT, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def is_pending(pid, number):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("ShdPnd:")[1].split()[0], 16) >> (number - 1) & 1


class Resumes:
    """Each subclass has a `suspect`, and says whether it `is_paused`."""

    def begin_pause(self, preexec_fn=die_of_any_signal, **options):
        """Returns at a random moment of a pause, or just after it."""
        self.gone, held = os.pipe()
        self.addCleanup(os.close, self.gone)
        trial = self.begin(
            self.victim, self.suspect, pass_fds=[held], preexec_fn=preexec_fn, **options
        )
        os.close(held)
        (self.guard,) = children_named(trial.pid, "trial-guard")
        wait_until(self.is_paused, "a pause")
        time.sleep(random.uniform(0, 0.02))
        return trial

    def stop_in_a_pause(self, trial):
        """Stops it while a stand-in runs."""
        while True:
            wait_until(lambda: children_named(trial.pid, "trial-stand-in"), "a stand-in")
            trial.send_signal(SIGSTOP)
            wait_until(lambda: state(trial.pid) == "T", "the stop")
            if children_named(trial.pid, "trial-stand-in") and self.is_paused():
                return
            trial.send_signal(SIGCONT)

    def assertNothingRemains(self):
        """The pipe ends once the tool, its guard and its stand-ins have all gone."""
        self.assertTrue(select.select([self.gone], [], [], TIMEOUT)[0])
        wait_until(lambda: not self.is_paused(), "the suspect to run")

    def test_after_any_signal_to_the_process_group(self):
        for how in self.SIGNALS:
            with self.subTest(how.name):
                trial = self.begin_pause()
                os.killpg(trial.pid, how)
                self.assertNothingRemains()
                self.finish(trial, 0 if how in (SIGINT, SIGTERM) else -how)

    def test_while_the_tool_and_its_guard_are_stopped(self):
        trial = self.begin_pause()
        self.stop_in_a_pause(trial)
        os.kill(self.guard, SIGSTOP)
        wait_until(lambda: not self.is_paused(), "the suspect to run")
        wait_until(lambda: not children_named(trial.pid, "trial-stand-in"), "the stand-in to end")
        self.assertEqual(state(trial.pid), "T")
        trial.send_signal(SIGCONT)
        wait_until(self.is_paused, "the trial to go on")
        self.assertIn("ended-early", warning_codes(self.stop(trial)))
        self.assertNothingRemains()

    def test_after_the_guard_is_killed(self):
        trial = self.begin_pause()
        self.stop_in_a_pause(trial)
        os.kill(self.guard, SIGKILL)
        trial.send_signal(SIGCONT)
        result = json.loads(self.finish(trial).stdout)
        self.assertIn("the guard process has ended", str(result["warnings"]))
        self.assertNothingRemains()


@needs_root
class Signalled(Resumes, TrialTest):
    SIGNALS = SIGKILL, SIGINT, SIGQUIT, SIGSEGV, SIGUSR1

    def setUp(self):
        super().setUp()
        self.victim = self.role("chase", "pause=1000")
        self.suspect = self.spawn("sh", "-c", '"$0" spin busy=30; true', CONTENTION).pid
        wait_until(lambda: children(self.suspect), "the child")
        self.family = self.suspect, *children(self.suspect)

    def is_paused(self):
        return "T" in map(state, self.family)

    def test_after_the_tool_and_its_guard_are_both_killed(self):
        trial = self.begin_pause()
        self.stop_in_a_pause(trial)
        os.kill(self.guard, SIGKILL)
        trial.kill()
        self.assertNothingRemains()

    def test_after_a_stop_has_discarded_the_guards_own_sigcont(self):
        held = private_cgroup(self)
        self.stop_in_a_pause(self.begin_pause())
        (held.path / "cgroup.procs").write_text(str(self.guard))
        (held.path / "cgroup.freeze").write_text("1")
        wait_until(lambda: "frozen 1" in (held.path / "cgroup.events").read_text(), "the freeze")
        wait_until(lambda: is_pending(self.guard, SIGCONT), "the guard's timer")
        os.kill(self.guard, SIGSTOP)
        (held.path / "cgroup.freeze").write_text("0")
        wait_until(lambda: not is_pending(self.guard, SIGSTOP), "the stop")
        wait_until(lambda: state(self.guard) != "T" and not self.is_paused(), "both to run")

    def test_after_its_terminal_closes(self):
        ours, theirs = os.openpty()

        def take_terminal():
            signal.signal(SIGHUP, signal.SIG_DFL)
            fcntl.ioctl(theirs, termios.TIOCSCTTY, 0)

        self.begin_pause(preexec_fn=take_terminal, stdin=theirs, stdout=theirs)
        os.close(theirs)
        os.close(ours)
        self.assertNothingRemains()


@needs_root
class Frozen(Resumes, TrialTest):
    SIGNALS = SIGKILL, SIGTERM, SIGSEGV

    def setUp(self):
        super().setUp()
        self.top = private_cgroup(self)
        self.cgroup = self.top.child("batch")
        self.suspect = self.cgroup.name
        self.victim = self.role("chase", "pause=1000")
        self.role("spin", "busy=30", preexec_fn=self.cgroup.enter)

    def is_paused(self):
        return is_frozen(self.cgroup)

    def test_after_the_tools_cgroup_is_killed(self):
        own = self.top.child("tool")
        if not (own.path / "cgroup.kill").exists():
            self.skipTest("needs cgroup.kill, of Linux 5.14")
        self.stop_in_a_pause(self.begin_pause(preexec_fn=own.enter))
        (own.path / "cgroup.kill").write_text("1")
        self.assertNothingRemains()


@needs_root
class Refuses(TrialTest):
    def setUp(self):
        super().setUp()
        self.top = private_cgroup(self)
        self.web = self.top.child("web")
        self.victim = self.role("chase", "pause=1000", preexec_fn=self.web.enter)

    def assertRefused(self, suspect, cause, victim=(), **options):
        victim = victim or ("-p", self.victim)
        said = self.tool("trial", *victim, "-d", 1, "--pause", suspect, status=1, **options).stderr
        self.assertIn(cause, said)
        self.assertNotIn("will pause", said)

    def test_itself_and_its_ancestors(self):
        for script in 'exec "$@",$$', '"$@",$$; exit $?':
            suspect = self.role("spin", "busy=1")
            self.assertRefused(suspect, "one of its ancestors", through=("sh", "-c", script, "sh"))
        own = self.top.child("own")
        self.assertRefused(own.name, "one of its ancestors", preexec_fn=own.enter)

    def test_what_overlaps_the_victim(self):
        self.assertRefused(self.top.name, "is part of the victim")
        self.assertRefused(self.victim, "is part of the victim", ("-G", self.web.name))
        self.assertRefused(
            self.role("spin", "busy=1"),
            "includes cacheblame itself",
            ("-G", self.web.name),
            preexec_fn=self.web.enter,
        )

    def test_what_is_already_paused_which_stays_so(self):
        stopped, batch = self.role("spin", "busy=1"), self.top.child("batch")
        os.kill(stopped, SIGSTOP)
        wait_until(lambda: state(stopped) == "T", "the stop")
        frozen = self.role("spin", "busy=1", preexec_fn=batch.enter)
        (batch.path / "cgroup.freeze").write_text("1")
        for suspect in stopped, batch.name, frozen:
            self.assertRefused(suspect, "already stopped or frozen")
        self.assertEqual((state(stopped), is_frozen(batch)), ("T", True))

    def test_what_another_trial_holds(self):
        batch = self.top.child("batch")
        member = self.role("spin", "busy=1", preexec_fn=batch.enter)
        first = self.begin(self.victim, batch.name)
        for suspect in batch.name, member:
            self.assertRefused(suspect, "held by another trial")
        self.stop(first)
        self.stop(self.begin(self.victim, member))

    def test_what_cannot_be_paused(self):
        suspect = self.role("spin", "busy=1,threads=2")
        (thread,) = set(os.listdir(f"/proc/{suspect}/task")) - {str(suspect)}
        self.assertRefused(thread, f"try: --pause {suspect}")
        self.assertRefused(2**31 - 1, "there is no process")
        self.assertRefused(self.top.child("empty").name, "has no processes")
        traced = self.role("spin", "busy=1")
        self.assertEqual(ctypes.CDLL(None).ptrace(PTRACE_SEIZE, traced, None, None), 0)
        self.assertRefused(traced, "is being traced")

    def test_a_request_that_makes_no_sense(self):
        suspect = "--pause", self.role("spin", "busy=1")
        for options, cause in (
            (("-a",), "needs a victim"),
            (("-p", self.victim, "-d", "10ms"), "a trial takes 5 to"),
            (("-p", self.victim, "-d", 5, "--rounds", 9), "both set"),
            (("-p", self.victim, "--arm", "2s"), "at most 500 ms"),
        ):
            self.assertIn(cause, self.tool("trial", *suspect, *options, status=2).stderr)
