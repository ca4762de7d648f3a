# SPDX-License-Identifier: BSD-2-Clause
"""Debian's cloud kernels, and the test PMU built for each."""

import lzma
import re
import shutil
from pathlib import Path

from .cache import ROOT, Unavailable, cached, fingerprint, output_of
from .debian import archive
from .machine import NEWEST

SUITES = {
    "5.10": "bullseye",
    "6.1": "bookworm",
    "6.12": "bookworm-backports",
    NEWEST: "trixie-backports",
}
TEST_PMU = ROOT / "tests/guest/testpmu"


class Kernel:
    def __init__(self, version: str, arch: str) -> None:
        self.version = version
        self.arch = arch
        self.tree = cached(f"linux-{version}-{arch}", self.download)
        self.image = next(path for path in self.tree.glob("**/vmlinuz*") if path.is_file())

    def download(self, tree: Path) -> None:
        with archive(SUITES[self.version], self.arch, f"Linux {self.version}") as debian:
            packages = debian.depends(f"linux-image-cloud-{self.arch}", "linux-image")
            if not any(self.version == NEWEST or f"-{self.version}." in name for name in packages):
                raise Unavailable(f"Debian now offers {', '.join(packages) or 'nothing'} there")
            packages += debian.depends(packages[0], "linux-(?:binary|modules)")
            if self.arch == "amd64" and self.version != NEWEST:
                [headers] = debian.depends("linux-headers-cloud-amd64", "linux-headers")
                packages += [headers, *debian.depends(headers, "linux-(?:headers|kbuild)")]
            debian.unpack(packages, tree)
        # This stub names its sibling by an absolute path.
        for stub in tree.glob("usr/src/linux-headers-*-amd64/Makefile"):
            stub.write_text(stub.read_text().replace("/usr/src/", f"{tree}/usr/src/"))

    def modules(self, *names: str) -> dict[str, bytes]:
        """These modules and those that they need, in the order of loading. Built-in ones lack."""
        found: dict[str, bytes] = {}
        for name in names:
            for path in self.tree.glob(f"**/kernel/*/*/{name}.ko*"):
                code = path.read_bytes()
                code = lzma.decompress(code) if path.suffix == ".xz" else code
                needs = re.findall(rb"\0depends=([\w,-]+)", code)
                found |= self.modules(*b",".join(needs).decode().split(",")) | {name: code}
        return found

    def test_pmu(self) -> Path:
        sources = [path for path in TEST_PMU.iterdir() if path.name != "client.h"]
        [headers] = self.tree.glob("usr/src/linux-headers-*-amd64")

        def build(folder: Path) -> None:
            for source in sources:
                shutil.copy(source, folder)
            settings = [f"M={folder}", "CC=gcc", "CONFIG_DEBUG_INFO_BTF_MODULES="]
            output_of(["make", "-s", "-C", headers, *settings, "modules"])

        release = self.image.name.removeprefix("vmlinuz-")
        return cached(f"testpmu-{release}-{fingerprint(sources)}", build) / "testpmu.ko"
