# SPDX-License-Identifier: BSD-2-Clause
"""Trials on the cache model, against a rerun without the suspect; and what only a guest may try."""

import json

from tests.guest.harness import LINUX_5_10, POSING, GuestTest
from tests.support.trial import effect

MISSES = "cache-misses"
VICTIM = "victim:lines=256,loads=256,fresh=384,pause=4000"
THRASHER = "thrasher:lines=8192,walk=1,loads=1024,pause=300"
CGROUPS = "/sys/fs/cgroup"


def start(cgroup, process, ms=100_000, output=False):
    script = f"echo $$ >{CGROUPS}/{cgroup}/cgroup.procs; exec service {ms} {process}"
    return f"sh -c '{script}' {'' if output else '>/dev/null 2>&1'} &"


class OnTheCacheModel(GuestTest):
    machine = POSING
    workloads = ("service",)

    def costs(self, beside):
        """The victim's CPU time and misses for each load, by its own and the model's account."""
        self.guest.set_pmu(cache_lines=1024, miss_ns=1000)
        victim = json.loads(
            self.sh(f"{beside} {start('web', VICTIM, 500, output=True)} wait").stdout
        )
        threads = map(json.loads, self.guest.read("/proc/testpmu").splitlines())
        misses = sum(thread["misses"] for thread in threads if thread["comm"] == "victim")
        return victim["cpu_ns"] / victim["loads"], misses / victim["loads"]

    def test_the_effect_is_that_of_a_rerun_without_the_suspect(self):
        self.sh(
            f"""cd {CGROUPS}; echo +cpu >cgroup.subtree_control
            mkdir web batch; echo 50 >batch/cpu.weight"""
        )
        both = zip(self.costs(start("batch", THRASHER, 550)), self.costs(""))
        truths = [cost / alone - 1 for cost, alone in both]
        ran = self.sh(
            f"""
            {start("web", VICTIM)} {start("batch", THRASHER)}
            until grep -q . {CGROUPS}/batch/cgroup.procs; do sleep 0.01; done
            cacheblame trial -j -G web --pause batch -e {MISSES} --per cache-references -d 1.5
            """
        )
        self.assertNotIn("stand-in", self.sh(f"ls {CGROUPS}").stdout)
        result = json.loads(ran.stdout)
        for figure, truth in zip(("on-cpu", MISSES), truths):
            for part in "all", "memory":
                found = effect(result, figure, part)
                self.assertEqual(found["verdict"], "confirmed", result)
                self.assertWithin(found["change"], truth, slack=0.1)
        self.assertWithin(effect(result, MISSES, "cpu")["change"], 0, slack=0.1)


class OnAnOldKernel(GuestTest):
    machine = LINUX_5_10
    workloads = ("contention",)

    def test_init_kernel_threads_and_the_root_cgroup_are_refused(self):
        for suspect, cause in ("1", "is init"), ("2", "a kernel thread"), ("/", "the root cgroup"):
            said = self.sh(f"cacheblame trial --comm none --pause {suspect}", status=1).stderr
            self.assertIn(cause, said)

    def test_it_proposes_a_trial_of_a_v1_cgroup_which_then_pauses_with_signals(self):
        cpu = "/sys/fs/cgroup/cpu,cpuacct"
        events = "syscalls,wakeups,usdt:/usr/bin/contention:contention:request"
        self.sh(
            f"""
            mkdir {cpu}/web {cpu}/batch
            contention spin busy=50 >/dev/null 2>&1 & echo $! >{cpu}/batch/cgroup.procs
            contention chase pause=5000 >/dev/null 2>&1 & echo $! >{cpu}/web/cgroup.procs
            """
        )
        options = f"-G web --hierarchy cpuacct -e {events}"
        proposed = self.json("trial", f"{options} -d 0.5")["next"]
        self.assertIn(f"cacheblame trial {options} ", proposed)
        self.assertIn("--pause /batch", proposed)

        ran = self.sh(f"cacheblame trial {options} --pause /batch -j --rounds 5 --arm 40")
        self.assertIn("with SIGSTOP", ran.stderr)
        result = json.loads(ran.stdout)
        self.assertEqual((result["per"], result["rounds"]), ("instructions", 5))
        self.assertLessEqual(set(events.split(",")), {e["figure"] for e in result["effects"]})
        self.assertNotIn("(spin) T", self.sh("cat /proc/[0-9]*/stat || true").stdout)
        self.assertNotIn("stand-in", self.sh(f"ls {cpu}").stdout)
