# SPDX-License-Identifier: BSD-2-Clause
"""What `trial` finds, with page faults that one process causes another, and its units of work."""

import json
import os
import signal
import sys
import unittest

from tests.support.browser import Browser, has_browser
from tests.support.cgroups import private_cgroup
from tests.support.tool import needs_root, total, wait_until, warning_codes
from tests.support.trial import CONTENTION, TrialTest, children, effect, is_frozen, state

REQUEST = f"usdt:{CONTENTION}:contention:request"
SHORT = "--rounds", 5, "--arm", 20
# Of each request of the role `read`.
OWN_FAULTS, FILE_PAGES = 8, 32


@needs_root
class Units(TrialTest):
    def test_stat_counts_calls_probes_system_calls_and_wake_ups(self):
        function, twice = f"uprobe:{CONTENTION}:request", f"usdt:{CONTENTION}:contention:twice"
        events = f"{{{function},syscalls}},{REQUEST},wakeups,{twice}"
        report = self.json("stat", "-e", events, "--", CONTENTION, "count", "calls=200,pause=500")
        for event in function, REQUEST, twice, f"{twice}#2":
            self.assertBetween(total(report, event), 200, 200, event)
        self.assertIn("probe-sites", warning_codes(report))
        self.assertBetween(total(report, "syscalls"), 400, 550)
        # A sleep is none if its time has passed before it begins.
        self.assertBetween(total(report, "wakeups"), 150, 230)

    def test_being_preempted_is_no_wake_up(self):
        cpu = min(os.sched_getaffinity(0))
        victim = self.role("spin", f"cpu={cpu}")
        self.role("chase", f"cpu={cpu},pause=100")
        report = self.json("stat", "-e", "wakeups", "-p", victim, "-d", 0.5)
        self.assertGreater(report["rows"][0]["switches"], 5)
        self.assertBetween(total(report, "wakeups"), 0, 2)

    def test_a_probe_that_is_not_there_is_explained(self):
        for event, status, cause in (
            (f"uprobe:{CONTENTION}", 2, "is not complete"),
            (f"uprobe:{CONTENTION}:requests", 1, "has no function 'requests'"),
            (f"usdt:{CONTENTION}:other:request", 1, "has no USDT probe other:request"),
            (f"uprobe:{__file__}:main", 1, "as a program or library"),
            ("uprobe:/no/such/file:main", 1, "No such file"),
        ):
            self.assertIn(cause, self.tool("stat", "-e", event, "-d", 1, status=status).stderr)
        self.assertIn(
            "cannot sample", self.tool("record", "-e", "syscalls", "-d", 1, status=1).stderr
        )


@needs_root
class Verdicts(TrialTest):
    def setUp(self):
        super().setUp()
        memory = os.memfd_create("pages")
        self.addCleanup(os.close, memory)
        self.file = f"/proc/{os.getpid()}/fd/{memory}"

    def faults(self, *arguments):
        return self.json(
            "trial", *arguments, "-e", "page-faults", "--per", REQUEST, "--rounds", 20, "--arm", 40
        )

    def test_a_cgroup_that_drops_the_victims_pages_is_confirmed(self):
        top = private_cgroup(self)
        web, batch = top.child("web"), top.child("batch")
        self.role("read", "pause=2000", self.file, preexec_fn=web.enter)
        self.role("drop", "pause=200", self.file, preexec_fn=batch.child("job").enter)
        result = self.faults("-G", web.name, "--pause", batch.name)
        self.assertEqual((result["schema"], result["per"], result["rounds"]), (1, REQUEST, 20))
        found = effect(result, "page-faults", suspect=batch.name)
        self.assertEqual(found["verdict"], "confirmed")
        self.assertWithin(found["without"], OWN_FAULTS, 0.1)
        self.assertBetween(found["with"], 2 * OWN_FAULTS, 1.1 * (OWN_FAULTS + FILE_PAGES))
        self.assertWithin(found["change"], found["with"] / found["without"] - 1, 1e-6)
        self.assertTrue(0 < found["low"] <= found["change"] <= found["high"], found)
        self.assertFalse(is_frozen(batch))
        self.assertEqual(
            {path.name for path in top.path.glob("*/") if path.is_dir()}, {"web", "batch"}
        )

    def test_a_spinner_causes_no_faults(self):
        victim = self.role("read", "pause=2000", self.file)
        found = effect(
            self.faults("-p", victim, "--pause", self.role("spin", "busy=30")), "page-faults"
        )
        self.assertNotEqual(found["verdict"], "confirmed")
        self.assertWithin(found["change"], 0, slack=0.05)

    def assertUnclear(self, result, reason):
        self.assertEqual(
            {(e["verdict"], e["change"]) for e in result["effects"]}, {("unclear", None)}
        )
        self.assertIn(reason, result["suspects"][0]["reason"])

    def test_an_idle_victim_is_unclear_and_several_suspects_are_also_tried_together(self):
        victim = self.spawn("cat")
        wait_until(lambda: state(victim.pid) == "S", "cat to wait")
        first, second = self.role("fork"), self.role("spin", "busy=10,threads=2")
        result = self.json("trial", "-p", victim.pid, "--pause", first, "--pause", second, *SHORT)
        self.assertUnclear(result, "did no work")
        self.assertEqual(
            {e["suspect"] for e in result["effects"]}, {str(first), str(second), "all"}
        )
        self.assertNotIn("T", map(state, [first, second, *children(first)]))

    def test_a_victim_that_depends_on_the_suspect_is_unclear_and_is_spared_further_pauses(self):
        source = self.spawn("yes")
        victim = self.spawn("wc", "-c", stdin=source.stdout)
        result = self.json(
            "trial", "-p", victim.pid, "--pause", source.pid, "--rounds", 1000, "--arm", 40
        )
        self.assertUnclear(result, "depends on the suspect")
        self.assertLess(result["rounds"], 1000)

    def test_a_unit_that_is_time_is_warned_of(self):
        victim, suspect = self.role("chase", "pause=500"), self.role("spin", "busy=30")
        result = self.json("trial", "-p", victim, "--pause", suspect, "--per", "task-clock", *SHORT)
        self.assertIn("unit-is-time", warning_codes(result))

    def test_a_suspect_that_exits_ends_the_trial_with_a_report(self):
        suspect = self.role("spin")
        trial = self.begin(self.role("chase", "pause=1000"), suspect)
        wait_until(lambda: state(suspect) == "T", "a pause")
        os.kill(suspect, signal.SIGKILL)
        result = json.loads(self.finish(trial).stdout)
        self.assertIn(f"{suspect} has exited", str(result["warnings"]))

    def test_a_suspect_that_cannot_stop_is_reported(self):
        os.mkfifo(self.dir / "fifo")
        # The parent waits in vfork(), which no stop interrupts, for a child that never execs.
        spawn = (
            "os.posix_spawn('/', ['/'], {}, file_actions=[(os.POSIX_SPAWN_OPEN, 3, 'fifo', 0, 0)])"
        )
        suspect = self.spawn(sys.executable, "-c", f"import os; {spawn}").pid
        wait_until(lambda: children(suspect), "the child")
        result = self.json(
            "trial", "-p", self.role("chase", "pause=1000"), "--pause", suspect, *SHORT
        )
        self.assertIn("suspect-late", warning_codes(result))
        self.assertNotEqual(state(children(suspect)[0]), "T")

    @unittest.skipUnless(has_browser(), "needs chromium and chromium-driver")
    def test_the_page_draws_the_rounds_and_takes_no_name_for_markup(self):
        batch = private_cgroup(self).child("<b>&batch")
        victim, page = self.role("chase", "pause=500"), self.dir / "trial.html"
        self.role("spin", "busy=30", preexec_fn=batch.enter)
        self.tool(
            "trial", "-p", victim, "--pause", batch.name, "--format", "html", "-o", page, *SHORT
        )
        browser = Browser()
        self.addCleanup(browser.close)
        browser.open(page)
        self.assertEqual(browser.texts("h2")[0], batch.name)
        self.assertRegex(browser.texts("figcaption")[0], "^CPU time per ")
        self.assertRegex(browser.texts("circle title")[0], r"^round \d, [a-z -]+: \d")
        self.assertEqual(browser.console(), [])

    def test_text_says_whom_it_pauses_and_what_comes_next(self):
        victim, suspect = self.role("chase", "pause=500"), self.role("spin", "busy=30")
        said = self.tool("trial", "-p", victim, "--pause", suspect, *SHORT)
        self.assertIn(
            f"will pause spin (pid {suspect}), 1 process, with SIGSTOP for 67%", said.stderr
        )
        self.assertRegex(said.stdout, rf"(?s)^spin \(pid {suspect}\) .*\nnext: ")
