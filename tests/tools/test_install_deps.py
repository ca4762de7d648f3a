# SPDX-License-Identifier: BSD-2-Clause
"""Which needs are found, and which goals install them. apt is a stand-in that takes notes."""

import os
import platform
import shutil
import unittest

from tests.support.tool import ROOT, ToolTest

IS_DEBIAN = platform.freedesktop_os_release()["ID"] == "debian"
UBUNTU = "ID=ubuntu\nID_LIKE=debian"
POSING = [
    "unshare",
    "--mount",
    "sh",
    "-c",
    'mount --bind os-release /etc/os-release && exec "$@"',
    "-",
]


@unittest.skipUnless(IS_DEBIAN and os.geteuid() == 0, "needs root on Debian")
class NeedsTest(ToolTest):
    def setUp(self):
        super().setUp()
        (self.dir / "tools/packages").mkdir(parents=True)
        shutil.copy(ROOT / "tools/install-deps", self.dir / "tools")
        for name in ("Makefile", "tools/make", "tools/bpftool"):
            (self.dir / name).symlink_to(ROOT / name)
        # It fails to install, so that make goes no further.
        self.program("apt-get", 'echo "$*" >>apt.log; exit 100')
        (self.dir / "apt.log").touch()

    def program(self, name, script):
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)

    def lists(self, **lists):
        for name, text in lists.items():
            (self.dir / f"tools/packages/{name}.txt").write_text(text)

    def run_on(self, system, *command, status):
        (self.dir / "os-release").write_text(f"{system}\n")
        settings = ["env", "-i", f"PATH={self.dir}:{os.defpath}", f"PKG_CONFIG_PATH={self.dir}"]
        return self.finish(self.spawn(*POSING, *settings, *command), status)

    def make(self, *arguments, system="ID=debian"):
        """What make said, and the packages that it tried to install."""
        messages = self.run_on(system, "make", "-j4", *arguments, status=2).stderr
        self.assertFalse((self.dir / "build").exists())
        log = (self.dir / "apt.log").read_text()
        return messages, log.partition("--no-install-recommends")[2].split()

    def use_the_real_lists(self):
        for name in ("build.txt", "demo.txt"):
            shutil.copy(ROOT / "tools/packages" / name, self.dir / "tools/packages")

    def pose_module(self, name, version):
        (self.dir / f"{name}.pc").write_text(f"Name: x\nDescription: x\nVersion: {version}\n")


class Goals(NeedsTest):
    def setUp(self):
        super().setUp()
        build = "# A comment.\ndpkg\nabsent-compiler\nabsent-here [none-such]\nabsent-too|bash\n"
        self.lists(build=build, lint="absent-linter\n", extra="absent-extra\n")

    def test_plain_make_names_what_is_missing_and_installs_nothing(self):
        messages, installed = self.make()
        self.assertIn("the packages are: absent-compiler\n", messages)
        self.assertEqual(installed, [])

    def test_make_test_installs_every_list_but_the_linters_before_it_builds(self):
        messages, installed = self.make("test")
        self.assertIn("Installing: absent-compiler absent-extra\n", messages)
        self.assertEqual(installed, ["absent-compiler", "absent-extra"])

    def test_make_lint_installs_its_own_list(self):
        self.assertEqual(self.make("lint")[1], ["absent-compiler", "absent-linter"])


class Features(NeedsTest):
    def test_what_works_is_enough_whatever_its_package_is_called(self):
        self.lists(build="absent a b module own 1.9\nabsent a b header absent.h stdio.h\n")
        self.pose_module("own", "1.10")
        self.run_on("ID=debian", "tools/install-deps", "--check", "build", status=0)

    def test_each_kind_can_fail_and_says_what_it_wants(self):
        for need, complaint in {
            "module absent 1": "absent 1 or newer\n",
            "module zlib 99": "zlib 99 or newer (this is 1.",
            "header absent.h": "the header <absent.h>",
            "program absent": "the program absent",
            "glibc 2.100": "glibc 2.100 or newer (this is 2.",
            "clang 100": "clang 100 or newer, for BPF (this is ",
        }.items():
            with self.subTest(need):
                self.lists(build=f"name a b {need}\n")
                self.assertIn(complaint, self.make()[0])

    def test_the_tools_that_make_is_given_are_the_ones_checked(self):
        self.use_the_real_lists()
        for setting, complaint in {
            "CC=absent -m64": "the C compiler absent -m64",
            "CLANG=gcc": "gcc 14 or newer, for BPF",
            "BPFTOOL=true": 'a bpftool that has "gen object"',
            "PKG_CONFIG=absent": "the program absent",
            "CPPFLAGS=-nostdinc -DNAME='a b'": "the header <perfmon/pfmlib_perf_event.h>",
        }.items():
            with self.subTest(setting):
                self.assertIn(complaint, self.make(setting)[0])


class Distributions(NeedsTest):
    """This host under other names, with the libbpf of Ubuntu 22.04."""

    def setUp(self):
        super().setUp()
        self.use_the_real_lists()
        self.pose_module("libbpf", "0.5.0")

    def test_those_without_apt_get_their_own_names_as_advice(self):
        for system, advice in {
            "ID=fedora": "untried: sudo dnf install libbpf-devel\n",
            'ID=rocky\nID_LIKE="rhel centos fedora"': "untried: sudo dnf install libbpf-devel\n",
            "ID=arch": "untried: sudo pacman -S --needed libbpf\n",
            "ID=gentoo": "on Debian, the packages are: libbpf-dev\n",
        }.items():
            with self.subTest(system):
                messages, installed = self.make("demo", system=system)
                self.assertIn("libbpf 1.0 or newer (this is 0.5.0)", messages)
                self.assertIn(advice, messages)
                self.assertEqual(installed, [])

    def test_make_demo_installs_on_ubuntu_the_name_that_apt_offers(self):
        self.program(
            "apt-cache", '[ "$2" = bpftool ] && echo "Candidate: (none)" || echo Candidate: 6'
        )
        installed = self.make("demo", "BPFTOOL=absent", system=UBUNTU)[1]
        self.assertEqual(installed, ["libbpf-dev", "linux-tools-generic"])

    def test_a_release_that_is_too_old_is_named_as_the_cause(self):
        self.program("apt-get", "true")
        messages = self.make("demo", system=UBUNTU)[0]
        self.assertIn("packages do not provide:\n    libbpf 1.0 or newer (this is 0.5.0)", messages)

    def test_another_kernels_bpftool_stands_in_for_ubuntus_script(self):
        self.program("bpftool", "echo WARNING: bpftool not found for kernel >&2; exit 2")
        self.run_on(UBUNTU, "tools/bpftool", "version", status=127)
        self.program("lib/linux-tools/6.8.0-31-generic/bpftool", 'echo "ran $*"')
        overlay = "mount -t overlay -o lowerdir=lib:/usr/lib none /usr/lib && tools/bpftool gen"
        self.assertEqual(self.run_on(UBUNTU, "sh", "-c", overlay, status=0).stdout, "ran gen\n")
