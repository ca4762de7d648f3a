# SPDX-License-Identifier: BSD-2-Clause
"""A real Podman, kept from the host's network, cgroups, containers and logs."""

import subprocess
from pathlib import Path

from tests.support.cgroups import private_cgroup
from tests.support.tool import ROOT, read_line, static_tool

IMAGE = "localhost/cacheblame"
ISOLATE = """
for folder in /run /dev/shm /var/lib /var/log; do mount -t tmpfs none $folder; done
umount -R /sys/fs/cgroup && mount -t cgroup2 none /sys/fs/cgroup
busybox ip link set lo up
echo ready && exec cat
"""
SETTINGS = """
[containers]
netns = "host"
default_sysctls = []
default_ulimits = []
pids_limit = 0
[engine]
cgroup_manager = "cgroupfs"
events_logger = "none"
# crun 1.8 insists on raising the limit on locked memory, which not every root may.
runtime = "runc"
"""


class Podman:
    """To its containers, `cgroup` is the root of the host's, and `root` the host's files."""

    def __init__(self, test):
        self.test = test
        # A level further down there are no controllers, whose rules Podman would break here.
        self.cgroup = private_cgroup(test).child("host")
        test.addCleanup((self.cgroup.path / "cgroup.kill").write_text, "1")
        unshare = ["unshare", "--cgroup", "--mount", "--net", "sh", "-ec", ISOLATE]
        holder = test.spawn(*unshare, preexec_fn=self.cgroup.enter)
        test.assertEqual(read_line(holder.stdout), "ready")
        self.inside = ["nsenter", "--target", holder.pid, "--cgroup", "--mount", "--net", "--wd"]
        self.root = Path(f"/proc/{holder.pid}/root")
        self.folder = test.dir / "podman"
        self.folder.mkdir()
        (self.folder / "containers.conf").write_text(SETTINGS)

    def spawn(self, *arguments, **options):
        storage = ["--storage-driver=vfs", f"--root={self.folder}/storage"]
        podman = ["podman", *storage, f"--network-config-dir={self.folder}", *arguments]
        settings = {"CONTAINERS_CONF": f"{self.folder}/containers.conf", "TMPDIR": str(self.folder)}
        return self.test.spawn(
            *self.inside, *podman, env=settings, preexec_fn=self.cgroup.enter, **options
        )

    def run(self, *arguments, status=0):
        return self.test.finish(self.spawn(*arguments, stdin=subprocess.DEVNULL), status)

    def build(self, tag=IMAGE, recipe=ROOT / "tools/deploy/Containerfile", files=None):
        files = files or static_tool().parent
        self.run("build", "--quiet", "--file", recipe, "--tag", tag, files)

    def get(self, url):
        return self.test.finish(
            self.test.spawn(*self.inside, "busybox", "wget", "-qO-", "-Y", "off", url)
        ).stdout
