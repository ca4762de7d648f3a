# SPDX-License-Identifier: BSD-2-Clause
"""The root of another Debian release, in which programs run on the host's kernel."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from .cache import cached
from .debian import HOST_ARCH, archive

# What the packages' scripts would have made.
LINKS = {
    "etc/dpkg/origins/default": "debian",
    "etc/passwd": "../usr/share/base-passwd/passwd.master",
    "etc/group": "../usr/share/base-passwd/group.master",
    "usr/bin/cc": "gcc",
}
# Tests share the root, so it is read-only.
ENTER = """
root=$1 && shift
mount --bind -o ro "$root" "$root"
for folder in /dev /proc /sys; do mount --rbind $folder "$root$folder"; done
mount -t tmpfs none "$root/tmp"
mount --bind "$PWD" "$root/mnt"
exec unshare --root="$root" --wd=/mnt env -i PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 "$@"
"""


def debian_root(suite: str, packages: Iterable[str]) -> Path:
    """The essential packages and these. No package's scripts run, and dpkg knows of none."""
    wanted = sorted(packages)

    def unpack(root: Path) -> None:
        with archive(suite, HOST_ARCH, "a root") as debian:
            debian.unpack(["?essential", *wanted], root, with_dependencies=True)
        (root / "mnt").mkdir(exist_ok=True)
        for link, target in LINKS.items():
            (root / link).symlink_to(target)

    digest = hashlib.sha256(" ".join(wanted).encode()).hexdigest()[:12]
    return cached(f"root-{suite}-{HOST_ARCH}-{digest}", unpack)


def inside(root: Path) -> list[str]:
    """What to put before a command, to run it in `root` with the present folder as /mnt."""
    return ["unshare", "--mount", "sh", "-ec", ENTER, "enter", str(root)]
