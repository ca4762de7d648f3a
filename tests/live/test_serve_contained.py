# SPDX-License-Identifier: BSD-2-Clause
"""What `serve` needs inside a container, with namespaces in place of a runtime."""

from tests.support.faults import FAULTS
from tests.support.server import Server, ServerTest
from tests.support.tool import TOOL, needs_root, workload

BPF_AND_PERFMON = 3 << 38
SYS_ADMIN = 1 << 21
SERVE = ["serve", "--listen", "127.0.0.1:0", *FAULTS]


@needs_root
class Contained(ServerTest):
    def contained(self, *namespaces, prepare="true"):
        with open("/proc/sys/kernel/perf_event_paranoid") as paranoid:
            granted = BPF_AND_PERFMON | (SYS_ADMIN if int(paranoid.read()) > 2 else 0)
        unshare = ["unshare", "--pid", "--fork", "--mount-proc", "--ipc", "--uts", *namespaces]
        enter = [
            "sh",
            "-c",
            f'{prepare} && exec "$@"',
            "sh",
            workload("with_capabilities"),
            granted,
        ]
        home = self.cgroup.child("home")
        return Server(self, self.spawn(*unshare, *enter, TOOL, *SERVE, preexec_fn=home.enter))

    def test_two_capabilities_and_the_hosts_cgroups_are_enough_for_metrics(self):
        read_only = f"mount -o remount,bind,ro {self.cgroup.mount}"
        self.assertStillCounting(self.contained(prepare=read_only))

    def test_in_its_own_cgroup_namespace_others_are_counted_but_only_by_id(self):
        mount = self.cgroup.mount
        neighbour = self.cgroup.child("neighbour")
        server = self.contained(
            "--cgroup", prepare=f"umount {mount} && mount -t cgroup2 none {mount}"
        )
        self.run_in(neighbour, "touch 3000")
        page = server.scrape()
        self.assertCount(page.counts()[f"[cgroup {neighbour.path.stat().st_ino}]"], 3000)

    def test_the_hosts_mount_names_them_in_any_cgroup_namespace(self):
        self.assertStillCounting(self.contained("--cgroup"))

    def test_a_user_namespace_is_refused_with_the_reason(self):
        said = self.tool(*SERVE, through=["unshare", "--map-root-user"], status=1).stderr
        self.assertIn("user namespace", said)
