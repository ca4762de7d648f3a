# SPDX-License-Identifier: BSD-2-Clause
"""Which goals install packages, and when. apt-get is a stand-in that only takes notes."""

import os
import platform
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
IS_DEBIAN = platform.freedesktop_os_release()["ID"] == "debian"


@unittest.skipUnless(IS_DEBIAN and os.geteuid() == 0, "needs root on Debian")
class InstallDeps(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.root / "tools/packages").mkdir(parents=True)
        shutil.copy(ROOT / "tools/install-deps", self.root / "tools")
        lists = {
            "build": "# A comment.\ndpkg\nabsent-compiler\nabsent-here [none-such]\n",
            "lint": "absent-linter\n",
            "extra": "absent-extra\n",
        }
        for name, text in lists.items():
            (self.root / f"tools/packages/{name}.txt").write_text(text)
        # It fails to install, so that make goes no further.
        apt = self.root / "apt-get"
        apt.write_text('#!/bin/sh\necho "$*" >>apt.log\nexit 100\n')
        apt.chmod(0o755)
        (self.root / "apt.log").touch()
        for name in ("Makefile", "tools/make"):
            (self.root / name).symlink_to(ROOT / name)

    def make(self, *arguments):
        """What make said, and the packages that it tried to install."""
        environment = {"PATH": f"{self.root}:{os.defpath}"}
        result = subprocess.run(
            ["make", "-j4", *arguments],
            cwd=self.root,
            env=environment,
            capture_output=True,
            text=True,
        )
        self.assertNotEqual(result.returncode, 0)
        self.assertFalse((self.root / "build").exists())
        words = (self.root / "apt.log").read_text().split()
        return result.stderr, [word for word in words if word.startswith(("absent", "dpkg"))]

    def test_plain_make_names_what_is_missing_and_installs_nothing(self):
        messages, installed = self.make()
        self.assertIn("missing: absent-compiler\n", messages)
        self.assertEqual(installed, [])

    def test_make_test_installs_every_list_but_the_linters_before_it_builds(self):
        messages, installed = self.make("test")
        self.assertIn("Installing: absent-compiler absent-extra\n", messages)
        self.assertEqual(installed, ["absent-compiler", "absent-extra"])

    def test_make_lint_installs_its_own_list(self):
        self.assertEqual(self.make("lint")[1], ["absent-compiler", "absent-linter"])
