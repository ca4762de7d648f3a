# SPDX-License-Identifier: BSD-2-Clause
"""Cgroups for one test, all below one of its own, and removed after it."""

import errno
import os
import uuid
from pathlib import Path

from tests.support.tool import wait_until


def mount_point():
    """Of the whole v2 hierarchy, on a unified or a hybrid host; None if there is none."""
    for line in Path("/proc/self/mountinfo").read_text().splitlines():
        fields = line.split()
        if fields[fields.index("-") + 1] == "cgroup2" and fields[3] == "/":
            return Path(fields[4])
    return None


class Cgroup:
    """`name` is its path from the root, as reports show it; `path` is its directory."""

    def __init__(self, mount, name):
        self.mount = mount
        self.name = name
        self.path = mount / name.lstrip("/")
        self.path.mkdir()

    def child(self, name):
        return Cgroup(self.mount, f"{self.name}/{name}")

    def add(self, pid):
        (self.path / "cgroup.procs").write_text(str(pid))

    def enter(self):
        """Moves the caller in; serves as `preexec_fn`."""
        self.add(os.getpid())

    def remove(self):
        """With all below it. A task that was just killed may take a moment to leave."""
        for directory, _, _ in os.walk(self.path, topdown=False):
            wait_until(lambda: try_rmdir(directory), f"{directory} to empty")


def try_rmdir(directory):
    try:
        os.rmdir(directory)
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
        return False
    return True


def private_cgroup(test):
    """Call it before starting processes, so that they are ended before it is removed."""
    mount = mount_point()
    if not mount or not os.access(mount, os.W_OK):
        test.skipTest("needs a writable cgroup v2 hierarchy")
    cgroup = Cgroup(mount, f"/cacheblame-test-{uuid.uuid4().hex[:12]}")
    test.addCleanup(cgroup.remove)
    return cgroup
