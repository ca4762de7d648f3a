# SPDX-License-Identifier: BSD-2-Clause
"""The programs and libraries that go into a guest, for the host's architecture or for arm64."""

import re
import stat
from pathlib import Path

from .cache import BUILD, ROOT, GuestError, Unavailable, cached, fingerprint, output_of
from .debian import HOST_ARCH, archive, listed

AGENT = ROOT / "tests/guest/agent.c"
BUILD_PACKAGES = ROOT / "tools/packages/build.txt"
TRIPLETS = {"amd64": "x86_64-linux-gnu", "arm64": "aarch64-linux-gnu"}


def sysroot(arch: str) -> Path:
    """The root under which busybox and the libraries of `arch` lie."""
    if arch == HOST_ARCH:
        return Path("/")
    if arch != "arm64":
        raise Unavailable("the test PMU and its guests need an x86-64 host")

    def download(root: Path) -> None:
        libraries = [name for name in listed("build") if name.endswith("-dev")]
        with archive("bookworm", arch, f"the libraries for {arch}") as debian:
            debian.unpack([*libraries, "busybox-static"], root, with_dependencies=True)

    return cached(f"sysroot-{arch}-{fingerprint([BUILD_PACKAGES])}", download)


def built_for(arch: str) -> Path:
    """Where make puts the programs of `arch`."""
    return BUILD if arch == HOST_ARCH else BUILD / arch


def agent(arch: str) -> Path:
    def build(folder: Path) -> None:
        flags = ["-static", "-s", "-O2", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror"]
        output_of([f"{TRIPLETS[arch]}-gcc", *flags, AGENT, "-o", folder / "agent"])

    return cached(f"agent-{arch}-{fingerprint([AGENT])}", build) / "agent"


def needed_by(program: Path, arch: str) -> dict[str, Path]:
    """The loader and the shared libraries that `program` names, by their paths in the guest."""
    with program.open("rb") as file:
        if file.read(4) != b"\x7fELF":
            return {}
    root = sysroot(arch)
    headers = output_of(["readelf", "--wide", "--program-headers", "--dynamic", program])
    paths = re.findall(r"interpreter: (\S+)\]", headers)
    for name in re.findall(r"\(NEEDED\).*\[(\S+)\]", headers):
        places = [f"{prefix}/lib/{TRIPLETS[arch]}/{name}" for prefix in ("", "/usr")]
        present = [place for place in places if (root / place[1:]).exists()]
        if not present:
            raise GuestError(f"{program} needs {name}, which is not under {root}")
        paths.append(present[0])
    return {path: root / path[1:] for path in paths}


def cpio(files: dict[str, bytes]) -> bytes:
    """An archive of executable files and their folders, in the format of an initramfs."""
    folders = {str(parent) for path in files for parent in Path(path).parents[:-1]}
    entries: list[tuple[str, int, bytes]] = [
        (folder, stat.S_IFDIR, b"") for folder in sorted(folders)
    ]
    entries += [(path, stat.S_IFREG, data) for path, data in files.items()]
    packed = bytearray()
    for inode, (path, kind, data) in enumerate([*entries, ("TRAILER!!!", 0, b"")], start=1):
        name = path.lstrip("/").encode() + b"\0"
        fields = (inode, kind | 0o755, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name), 0)
        for part in (b"070701" + b"".join(b"%08x" % field for field in fields) + name, data):
            packed += part + bytes(-len(part) % 4)
    return bytes(packed)
