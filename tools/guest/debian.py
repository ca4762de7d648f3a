# SPDX-License-Identifier: BSD-2-Clause
"""Debian's packages for any release and architecture, unpacked and never installed."""

import getpass
import os
import platform
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .cache import ROOT, Unavailable, output_of

HOST_ARCH = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def listed(purpose: str) -> list[str]:
    """The first name on each line of tools/packages/PURPOSE.txt."""
    return re.findall(r"(?m)^[^#\s|]+", (ROOT / f"tools/packages/{purpose}.txt").read_text())


def host_mirror() -> str:
    release = platform.freedesktop_os_release().get("VERSION_CODENAME")
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", f"Release: {release}"]
    # Labels are known only after an `apt-get update`.
    for narrowing in (["Label: Debian"], ["Component: main", "--no-release-info"]):
        if mirrors := output_of(query + narrowing).split():
            return mirrors[0]
    raise Unavailable("this host's apt has no Debian mirror")


class Archive:
    """apt with its own state, so that the host's lists and architectures stay as they are."""

    def __init__(self, state: Path, suite: str, arch: str) -> None:
        self.debs = state / "archives"
        for folder in (state / "lists/partial", self.debs / "partial"):
            folder.mkdir(parents=True)
        (state / "status").touch()
        (state / "sources.list").write_text(
            f"deb [arch={arch} signed-by={KEYRING}] {host_mirror()} {suite} main\n"
        )
        # The host's settings stay in force for their proxy, but its hooks must not run.
        (state / "apt.conf").write_text(
            "#clear APT::Update::Pre-Invoke; #clear APT::Update::Post-Invoke;\n"
            "#clear APT::Update::Post-Invoke-Success; #clear APT::Architectures;\n"
            f'APT {{ Architecture "{arch}"; Architectures {{ "{arch}"; }};\n'
            f'  Default-Release ""; Sandbox::User "{getpass.getuser()}"; }};\n'
            'Acquire { Languages "none"; Retries "3"; GzipIndexes "false"; };\n'
            f'Dir {{ State "{state}"; State::status "{state}/status"; Cache "{state}";\n'
            '  Cache::pkgcache "pkgcache.bin";\n'
            f'  Etc {{ SourceList "{state}/sources.list"; SourceParts "-"; }}; }};\n'
        )
        self.options = ["-qq", "-c", str(state / "apt.conf")]
        self.apt("get", "update", "--error-on=any")

    def apt(self, tool: str, *arguments: str) -> str:
        return output_of([f"apt-{tool}", *self.options, *arguments], Unavailable)

    def depends(self, package: str, pattern: str) -> list[str]:
        """The packages that `package` needs directly and whose names start with `pattern`."""
        return re.findall(rf"Depends: ({pattern}\S*)", self.apt("cache", "depends", package))

    def unpack(self, packages: list[str], into: Path, with_dependencies: bool = False) -> None:
        if with_dependencies:
            self.apt("get", "install", "--download-only", "--no-install-recommends", *packages)
        else:
            download = ["env", "-C", str(self.debs), "apt-get", *self.options, "download"]
            output_of(download + packages, Unavailable)
        for deb in self.debs.glob("*.deb"):
            output_of(["dpkg-deb", "--extract", deb, into])
        confine_links(into)


def confine_links(root: Path) -> None:
    """Make absolute symbolic links point inside `root`."""
    for link in root.rglob("*"):
        if link.is_symlink() and (target := link.readlink()).is_absolute():
            link.unlink()
            link.symlink_to(os.path.relpath(root / target.relative_to("/"), link.parent))


@contextmanager
def archive(suite: str, arch: str, purpose: str) -> Iterator[Archive]:
    if not shutil.which("apt-get"):
        raise Unavailable(f"cannot download {purpose}: this host has no apt")
    print(f"Downloading {purpose} from Debian {suite}, once.", file=sys.stderr, flush=True)
    try:
        with tempfile.TemporaryDirectory() as state:
            yield Archive(Path(state), suite, arch)
    except Unavailable as error:
        raise Unavailable(f"cannot download {purpose}: {error}") from None
