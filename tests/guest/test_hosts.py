# SPDX-License-Identifier: BSD-2-Clause
"""Older kernels, old cgroups, few privileges, namespaces and the second architecture."""

import signal
import threading
import time

from tests.guest.harness import (
    ARM64,
    LINUX_5_10,
    LINUX_6_12,
    UNTRUSTED_TSC,
    GuestTest,
    on_each_kernel,
)
from tests.guest.reports import MISSES, counts_by, event
from tests.support.tool import rows_where

TWO_CGROUPS = (
    f"inject fork cgroup=/docker/web {MISSES}=300 end fork cgroup=/docker/db {MISSES}=40 end "
    f"fork cgroup=/other {MISSES}=5 end"
)
FEW_CAPABILITIES = (
    "/usr/bin/setpriv --reuid 65534 --regid 65534 --clear-groups "
    "--inh-caps +bpf,+perfmon --ambient-caps +bpf,+perfmon"
)


def only_stack(test):
    rows = test.json("report", "--view stacks")["rows"]
    [row] = [row for row in rows if row["counts"][MISSES]]
    return row


class OldHost(GuestTest):
    """Linux 5.10, with cgroup v1 alone."""

    machine = LINUX_5_10

    def test_each_cgroup_has_a_row_even_after_it_is_removed(self):
        work = f"sh -c '{TWO_CGROUPS}; rmdir /sys/fs/cgroup/*/docker/db'"
        report = self.json("stat", f"-a --by cgroup -e llc -- {work}")
        self.assertEqual(
            counts_by(report, "cgroup"), {"/docker/web": 300, "/docker/db": 40, "/other": 5}
        )
        self.assertEqual(rows_where(report, cgroup="/docker")[0]["subtree"][MISSES], 340)

    def test_a_cgroup_as_the_target_takes_in_those_made_below_it_later(self):
        report = self.json("stat", f"-G /docker -e llc -- {TWO_CGROUPS}", "inject cgroup=/docker;")
        self.assertEqual(counts_by(report, "cgroup"), {"/docker/web": 300, "/docker/db": 40})


@on_each_kernel
class Capabilities(GuestTest):
    def test_cap_bpf_and_cap_perfmon_are_enough_to_count_and_to_record(self):
        self.guest.install("/usr/bin/setpriv")
        self.sh("echo 2 >/proc/sys/kernel/perf_event_paranoid")
        work = f"inject name=subject cpu=1 in=beta repeat=20 {MISSES}=101 end sleep=50"
        # Before 5.11, BPF maps count against the limit on locked memory.
        report = self.json(
            "record", f"-c 101 -- {work}", f"ulimit -l unlimited; {FEW_CAPABILITIES}"
        )
        self.assertEqual(event(report, MISSES)["total"], 2020)
        row = only_stack(self)
        self.assertEqual((row["user"][-2:], row["counts"][MISSES]), (["beta", "cause"], 2020))


class StrictDebian(GuestTest):
    def test_a_paranoid_level_that_demands_more_is_named(self):
        self.guest.install("/usr/bin/setpriv")
        self.sh("echo 3 >/proc/sys/kernel/perf_event_paranoid")
        result = self.sh(f"{FEW_CAPABILITIES} cacheblame stat -d 0.1", status=1)
        self.assertIn("perf_event_paranoid", result.stderr)


class Namespaces(GuestTest):
    machine = LINUX_6_12

    def setUp(self):
        super().setUp()
        self.guest.install("/usr/bin/unshare")

    def test_inside_a_pid_namespace_ids_are_its_own_and_outsiders_have_none(self):
        self.sh(f"inject name=outsider await=go {MISSES}=9 write=done=1 sleep=600000 &")
        work = f"inject name=insider ids {MISSES}=300 write=go=1 await=done"
        inside = "/usr/bin/unshare --pid --fork --mount-proc"
        report = self.json("stat", f"-a -e llc -- sh -c 'exec {work} >ids'", inside)
        [insider], [outsider] = (rows_where(report, comm=name) for name in ("insider", "outsider"))
        pid = int(self.guest.read("ids").split()[1])
        self.assertEqual((insider["pid"], insider["counts"][MISSES]), (pid, 300))
        self.assertEqual((outsider["pid"], outsider["counts"][MISSES]), (None, 9))

    def test_inside_a_pid_namespace_a_pid_names_the_process_there_and_has_symbols(self):
        script = (
            f"inject name=target cpu=1 await=go in=beta repeat=20 {MISSES}=101 end write=done=1 & "
            f"cacheblame record -c 101 -p $! -- inject write=go=1 {MISSES}:k=1 await=done"
        )
        self.sh(f"/usr/bin/unshare --pid --fork --mount-proc sh -ec '{script}'")
        row = only_stack(self)
        self.assertEqual(
            (row["pid"], row["comm"], row["user"][-2:]), (2, "target", ["beta", "cause"])
        )

    def test_inside_a_cgroup_namespace_paths_start_at_its_root_and_outsiders_stay_apart(self):
        self.sh(f"inject cgroup=/elsewhere await=go {MISSES}=9 write=done=1 sleep=600000 &")
        work = f"inject {MISSES}=20 fork cgroup=/child {MISSES}=300 end write=go=1 await=done"
        self.guest.write(
            "inside", b'umount /sys/fs/cgroup; mount -t cgroup2 none /sys/fs/cgroup; exec "$@"'
        )
        inside = (
            "mkdir /sys/fs/cgroup/box; echo $$ >/sys/fs/cgroup/box/cgroup.procs; "
            "/usr/bin/unshare --cgroup --mount sh -e inside"
        )
        counts = counts_by(self.json("stat", f"-a -e llc -- {work}", inside), "cgroup")
        self.assertEqual((counts.pop("/"), counts.pop("/child")), (20, 300))
        self.assertEqual([*counts.values()], [9])


class PausedGuest(GuestTest):
    machine = UNTRUSTED_TSC

    def pause_until(self, done):
        while not done.wait(0.01):
            self.guest.qemu.send_signal(signal.SIGSTOP)
            time.sleep(0.01)
            self.guest.qemu.send_signal(signal.SIGCONT)

    def test_a_clock_that_waits_for_a_late_tick_is_not_taken_for_a_failed_counter(self):
        done = threading.Event()
        pauser = threading.Thread(target=self.pause_until, args=(done,))
        pauser.start()
        self.addCleanup(pauser.join)
        self.addCleanup(done.set)
        report = self.json("stat", f"-a -e {MISSES} -- inject repeat=1000 cpu=next {MISSES}=7 end")
        misses = event(report, MISSES)
        self.assertEqual((misses["state"], misses["total"]), ("exact", 7000), report["warnings"])


class Arm64(GuestTest):
    """A real PMU driver on QEMU's Neoverse N1, where only cycles count: one each nanosecond."""

    machine = ARM64

    def test_cycles_follow_time_on_the_cpu_for_each_process(self):
        work = "inject cpu=1 fork name=long spin=600000 end join fork name=short spin=200000 end"
        report = self.json("stat", f"-e cycles -- {work}")
        self.assertEqual(event(report, "cycles")["state"], "exact")
        for name in ("long", "short"):
            [row] = rows_where(report, comm=name)
            self.assertWithin(row["counts"]["cycles"], row["on_cpu_ns"], 0.2)

    def test_the_cache_events_that_qemu_lacks_are_never_given_a_count(self):
        report = self.json("stat", "-- inject spin=100000")
        for entry in report["events"]:
            if entry["level"]:
                self.assertIsNone(entry["total"], entry)
        self.assertGreater(event(report, "cycles")["total"], 0)

    def test_whole_machine_record_has_stacks_on_and_off_the_cpu(self):
        self.json("record", "-a -e cycles -c 2000003 -- inject name=subject spin=500000 sleep=300")
        stacks = rows_where(self.json("report", "--view stacks"), comm="subject")
        self.assertIn("main", max(stacks, key=lambda row: row["counts"]["cycles"])["user"])
        waits = rows_where(self.json("report", "--view off-cpu"), comm="subject", cause="slept")
        [sleep] = [row for row in waits if "do_nanosleep" in row["kernel"]]
        self.assertGreaterEqual(sleep["off_cpu_ns"], 0.95 * 300e6)
        self.assertIn("main", sleep["user"])
