# SPDX-License-Identifier: BSD-2-Clause
"""Code that changes, on kernels that differ in how they report it."""

import shlex

from tests.guest.harness import ARM64, LINUX_5_10, LINUX_6_12, GuestTest
from tests.support.changing_code import Script, ScriptChecks
from tests.support.stacks import Stacks
from tests.support.tool import words
from tools.guest.userland import built_for

EVERY_FAULT = "-e page-faults -c 1 --mode on-cpu"


class ChangingCodeTest(GuestTest, ScriptChecks):
    workloads = ()

    def setUp(self):
        super().setUp()
        self.build = built_for(self.machine.arch)

    def install(self, script):
        """Returns the script's command."""
        for name, contents in script.files.items():
            self.guest.write(name, contents)
        self.sh("chmod +x fault_*")
        return shlex.join(words(script.command()))

    def record(self, arguments):
        self.sh(f"cacheblame record {EVERY_FAULT} {arguments}")
        return Stacks(self.json("report", "--view stacks"))


class OnLinux6_1(ChangingCodeTest):
    def test_frame_pointers_tell_libraries_at_one_address_apart(self):
        script = Script(self.build)
        for count in (20, 40):
            script.in_library(count)
        for count in (30, 50):
            script.in_file(count)
        self.assertNamed(script, self.record(f"--unwind fp -- {self.install(script)}"))


class OnLinux5_10(OnLinux6_1):
    machine = LINUX_5_10


class OnLinux6_12(OnLinux6_1):
    machine = LINUX_6_12


class OnArm64(OnLinux6_1):
    machine = ARM64


class OnTheTestPmu(ChangingCodeTest):
    def test_mappings_are_still_followed_after_a_second_recorder(self):
        # Its path fills the ring with text, which is a time far in the future if read as one.
        filler, script = Script(self.build), Script(self.build)
        long_path = "x" * 250
        for _ in range(6):
            filler.step("remap", long_path, 400)
            filler.step("pause", "-", 100)
        script.exec(lambda: script.in_program(50))
        self.guest.write("fill", self.install(filler).encode())
        self.guest.write("work", self.install(script).encode())
        self.sh(f"cp {filler.program} {long_path}")
        job = "sh fill && cacheblame record -e page-faults -o second.pb.gz -- true && sh work"
        self.assertNamed(script, self.record(f"--unwind fp -- taskset 2 sh -c '{job}'"))
