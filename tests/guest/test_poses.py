# SPDX-License-Identifier: BSD-2-Clause
"""The main job, with default options, on each machine that a guest can pose as."""

import json
import sys

from tests.guest.harness import POSING, POSING_HYBRID, GuestTest
from tests.guest.reports import (
    PATHS,
    ROUND_ACCESSES,
    ROUND_MISSES,
    event,
    shares_by_path,
    steady_split,
)
from tests.support.server import Page
from tools.guest.poses import POSES
from tools.guest.tmux import guest_window

MACHINES = ("skylake", "sapphire-rapids", "alder-lake", "zen3", "zen4", "arm", "kvm")
# One of each vendor. test_doctor.py has the KVM guest.
SELFTESTED = ("sapphire-rapids", "zen3", "arm")
# What `record` takes for samples with exact instructions, where there are any.
EXACT_WITH = {
    **dict.fromkeys(("skylake", "sapphire-rapids", "alder-lake"), "-e dram-loads"),
    **dict.fromkeys(("zen3", "zen4"), "--data"),
}
# Under a budget a lap has only a dozen samples, which would fall in step with laps of one length.
LAPS = (170, 230, 190, 270, 150, 210, 250)
SERVE = """
ip link set lo up
(umask 077; echo 0123456789abcdef0123456789abcdef >token)
{} cacheblame serve --pprof-token-file token >log 2>&1 &
until grep -q serving log; do kill -0 $! || ! cat log || exit; sleep 0.1; done
"""
GET = 'wget -q -O {} --header "Authorization: Bearer $(cat token)" "http://127.0.0.1:9477{}"'


class MainJob:
    def setUp(self):
        super().setUp()
        self.guest.pose_as(self.name)
        # With a steady clock, a busy CPU stalls the others. So the tool shares the workload's.
        self.last_cpu = self.machine.cpus - 1
        self.beside = f"taskset {1 << self.last_cpu}"
        self.pose = POSES[self.name]
        self.misses = "l3-misses" if self.name.startswith("zen") else self.pose.misses

    def work(self, rounds, cpus=(0,)):
        """The rounds are shared out over `cpus`, which count from the last."""
        rounds //= len(cpus)
        each = steady_split(rounds, min(rounds, 200), self.pose.misses, self.pose.accesses)
        return "inject name=subject " + " ".join(f"cpu={self.last_cpu - n} {each}" for n in cpus)

    def work_on(self):
        laps = (steady_split(lap, lap, self.pose.misses, self.pose.accesses) for lap in LAPS)
        work = f"inject name=subject cpu={self.last_cpu} repeat=1000 {' '.join(laps)} end"
        self.sh(f"{work} >/dev/null 2>&1 & renice -n 19 -p $!")

    def assertCounted(self, count, injected):
        """Exactly, but for the hundredth that a sampler may add where it is counted itself."""
        most = injected * 1.01 if self.pose.settings.get("handler_misses") else injected
        self.assertBetween(count, injected, most)

    def assertSplit(self):
        report = self.json("report", "--view stacks")
        self.assertGreater(event(report, self.misses)["sampling"]["samples"], 1500)
        shares = shares_by_path(report, self.misses)
        for path, tenths in PATHS.items():
            self.assertWithin(shares[path], tenths / 10, slack=0.03)

    def test_stat_and_bench_give_the_injected_counts(self):
        report = self.json("stat", f"-- {self.work(100, range(self.machine.cpus))}")
        misses, accesses = report["events"][:2]
        self.assertEqual((misses["name"], misses["level"]), (self.misses, "LLC"))
        self.assertEqual((misses["state"], misses["total"]), ("exact", 100 * ROUND_MISSES))
        self.assertEqual((accesses["state"], accesses["total"]), ("exact", 100 * ROUND_ACCESSES))

        work = f"inject {self.pose.misses}={ROUND_MISSES}"
        [result] = self.json("bench", f"--runs 2 -- {work}")["results"]
        self.assertEqual(event(result, f"{self.misses}:u")["runs"], [ROUND_MISSES, ROUND_MISSES])

    def test_record_gives_the_count_and_its_split(self):
        report = self.json("record", f"-- {self.work(5000)}", before=self.beside)
        misses = event(report, self.misses)
        self.assertEqual((misses["state"], misses["sampling"]["precision"]), ("exact", "skidded"))
        self.assertCounted(misses["total"], 5000 * ROUND_MISSES)
        self.assertWithin(misses["sampling"]["weight"], 5000 * ROUND_MISSES, 0.02)
        self.assertSplit()
        fields = self.json("report", "--view fields")
        [refusal] = [note["message"] for note in fields["warnings"] if note["code"] == "no-fields"]
        self.assertEqual(fields["rows"], [])
        self.assertIn("skidded", refusal)
        self.assertIn(EXACT_WITH.get(self.name, "no cache event"), refusal)

    def test_serve_gives_the_count_and_a_profile_with_the_split(self):
        self.sh(SERVE.format(self.beside))
        self.sh(self.work(100).replace("inject", "inject cgroup=/job"))
        page = Page(self.sh(GET.format("-", "/metrics")).stdout)
        self.assertCounted(page.counts(self.misses)["/job"], 100 * ROUND_MISSES)
        self.work_on()
        self.sh(GET.format("cacheblame.pb.gz", "/debug/pprof/profile?seconds=2"))
        self.assertSplit()

    def test_enter_in_top_gives_the_split(self):
        window = guest_window(self.guest)
        self.work_on()
        window.open(f"HOME=/tmp {self.beside} cacheblame top")
        self.addCleanup(window.close)
        window.wait(rf"{self.misses} +\S+/s LLC exact", r"^>.* subject ")
        window.press("Enter")
        window.wait(r"\d% .* cause")
        self.sh("sleep 1")
        window.press("s", "W", "Enter")
        self.sh("until [ -s cacheblame.pb.gz ]; do sleep 0.2; done")
        self.assertSplit()


class Selftest:
    def test_the_selftest_trusts_it(self):
        result = json.loads(self.sh("cacheblame doctor --selftest -j").stdout)
        self.assertEqual(result["selftest"]["verdict"], "trusted")
        [pair] = [check for check in result["checks"] if check["name"] == "false-sharing"]
        self.assertEqual(pair["status"], "skip", pair)
        for run in result["selftest"]["sampling"]:
            exact = run["event"] == "dram-loads"
            self.assertEqual(run["precision"], "exact" if exact else "skidded")
            self.assertEqual(run["median_skid"], 0 if exact else self.pose.settings["skid"])
            self.assertGreater(run["cost_ns"], self.pose.settings["overflow_ns"])


for name in MACHINES:
    title = name.title().replace("-", "")
    members = {"name": name, "__module__": __name__}
    members["machine"] = POSING_HYBRID if POSES[name].efficiency_cpus else POSING
    parts = (MainJob, Selftest) if name in SELFTESTED else (MainJob,)
    setattr(sys.modules[__name__], title, type(title, (*parts, GuestTest), members))
