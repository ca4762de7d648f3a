# SPDX-License-Identifier: BSD-2-Clause
"""A clone, built and used in a root of Debian 13, with its compilers and libraries."""

import functools
import json
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from tests.support.faults import EVENT, FAULTS, FaultsTest
from tests.support.stacks import EVERY_FAULT, StackChecks, Stacks
from tests.support.tool import BUILD, IN_CI, ROOT, needs_root, process_options, rows_where

INSIDE = [ROOT / "tools/run-debian", "trixie"]
# Unoptimised only to be quick.
MAKE = ["make", "-s", "-C", "clone", "-j2", "CFLAGS=-O0", "WERROR=1", "PREFIX=/mnt/prefix"]
WORKLOADS = "clone/build/tests/workloads"


def run(*command, **options):
    result = subprocess.run(command, **process_options(options))
    if result.returncode:
        raise AssertionError(f"{command}\n{result.stderr}")


def fetch_the_root():
    try:
        run(*INSIDE)
    except AssertionError as error:
        raise error if IN_CI else unittest.SkipTest(str(error).splitlines()[-1]) from None


@functools.cache
def folder_of_the_build():
    if not (ROOT / ".git").exists():
        raise unittest.SkipTest("needs a git checkout to clone")
    folder = tempfile.TemporaryDirectory(prefix="cacheblame-test-")
    unittest.addModuleCleanup(folder.cleanup)
    # Under sudo the checkout is another user's, and git passes no setting on to upload-pack.
    reader = "--upload-pack=git -c 'safe.directory=*' upload-pack"
    clone = ["git", "clone", "--depth=1", reader, ROOT.as_uri(), "clone"]
    run(*clone, cwd=folder.name)
    workloads = [f"build/tests/workloads/{name}" for name in ("faults", "stacks")]
    run(*INSIDE, *MAKE, "install", *workloads, cwd=folder.name)
    return Path(folder.name)


def tearDownModule():
    folder_of_the_build.cache_clear()


@needs_root
class Debian13(FaultsTest):
    time_limit = 900

    def setUp(self):
        super().setUp()
        fetch_the_root()

    def inside(self, *command, status=0):
        return self.finish(self.spawn(*INSIDE, *command), status)


class Built(Debian13):
    def setUp(self):
        super().setUp()
        self.dir = folder_of_the_build()

    def json(self, command, *arguments):
        result = self.inside("prefix/bin/cacheblame", command, "--format", "json", *arguments)
        return json.loads(result.stdout)

    def test_stat_counts_each_processs_own_faults(self):
        script = "name parent touch 5000 fork { name child touch 2000 } reap".split()
        report = self.json("stat", *FAULTS, "--", f"{WORKLOADS}/faults", *script)
        self.assertFaults(rows_where(report, comm="parent"), 5000)
        self.assertFaults(rows_where(report, comm="child"), 2000)

    def test_record_and_report_give_each_path_its_share(self):
        self.json("record", *EVERY_FAULT, "--", f"{WORKLOADS}/stacks", "callbacks", 500)
        stacks = Stacks(self.json("report", "--view", "stacks"))
        for path, faults in {"through_qsort": 300, "through_lfind": 150, "directly": 50}.items():
            StackChecks.assertFaults(
                self, stacks, "_start", "main", path, "fault_here", count=faults
            )
        functions = self.json("report", "--view", "functions")
        [hottest] = rows_where(functions, function="cause_faults")
        self.assertBetween(hottest["self"][EVENT], 500, 506)

    def test_record_and_report_count_the_waits(self):
        self.json("record", *FAULTS, "--", f"{WORKLOADS}/stacks", "asleep", 5)
        slept = rows_where(self.json("report", "--view", "off-cpu"), cause="slept")
        self.assertEqual(sum(row["waits"] for row in slept if "usleep" in row["user"]), 5)

    def test_make_static_works_or_names_the_cause(self):
        result = self.inside(*MAKE, "static", status=None)
        if result.returncode:
            self.assertRegex(result.stderr, r"(?s)undefined reference to `eu_t.*No static program")
        else:
            self.inside("clone/build/static/cacheblame", "--version")

    def test_a_static_program_that_cannot_be_linked_stops_the_tests_only_in_ci(self):
        unlinkable = [*MAKE, "--what-if=tools/package/static.c", "LDFLAGS=-labsent"]
        self.assertIn("No static program", self.inside(*unlinkable, "static-if-possible").stderr)
        self.inside(*unlinkable, "static-if-possible", "CI=true", status=2)
        self.inside(*unlinkable, "static", status=2)


class Lintian(Debian13):
    def test_the_deb_has_no_errors(self):
        version = self.tool("--version").stdout.split()[1]
        shutil.copy(BUILD / f"cacheblame_{version}.deb", self.dir / "cacheblame.deb")
        result = self.inside("lintian", "--fail-on=error", "cacheblame.deb", status=None)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
