# SPDX-License-Identifier: BSD-2-Clause
"""Names are right for processes and files that do not sit still."""

import os
import shutil
import signal
import time

from tests.support.stacks import EVERY_FAULT, FAULTS, StackTest
from tests.support.tool import TOOL, needs_root, read_line, workload

WAIT_THEN_FAULT = ("await", 1, "plain", FAULTS)
# File times move only with the kernel's tick.
LONGEST_TICK = 0.01


@needs_root
class WithDwarf(StackTest):
    unwind = "dwarf"
    source = "stacks"

    def setUp(self):
        super().setUp()
        self.options = (*EVERY_FAULT, "--unwind", self.unwind)
        self.first = self.copy("first", self.source, rename="in_program")
        self.second = self.copy("second", self.source, rename="in_another")

    def launch(self, *command):
        return self.spawn(TOOL, "record", *self.options, "--", *command)

    def assertRan(self, recorder, in_program=0, in_another=0):
        self.finish(recorder)
        stacks = self.stacks()
        for name, count in (("in_program", in_program), ("in_another", in_another)):
            if count:
                self.assertFaults(stacks, "main", "plain", name, count=count)
            else:
                self.assertNowhere(stacks, name)
        return stacks

    def test_processes_that_live_a_millisecond(self):
        script = "for i in 1 2 3; do ./first plain 30; ./second plain 20; done"
        self.assertRan(self.launch("sh", "-c", script), in_program=90, in_another=60)

    def test_an_exec_of_another_program_at_the_same_addresses(self):
        command = ("setarch", "-R", self.first, "plain", FAULTS, "exec", self.second, "plain", 40)
        self.assertRan(self.launch(*command), in_program=FAULTS, in_another=40)

    def test_a_program_deleted_before_its_first_sample_is_read(self):
        recorder = self.launch("sh", "-c", f"./first await 1 plain {FAULTS}; rm first")
        self.resume(recorder, recorder)
        self.assertRan(recorder, in_program=FAULTS)

    def test_a_program_replaced_before_the_recording(self):
        program = self.spawn(self.first, *WAIT_THEN_FAULT)
        read_line(program.stdout)
        self.second.rename(self.first)
        recorder = self.start("record", *self.options, "-p", program.pid)
        self.finish(program)
        self.assertRan(recorder, in_program=FAULTS)

    def test_a_program_overwritten_in_place_between_two_runs(self):
        script = f"./first await 1 plain {FAULTS}; cp -p second first; ./first plain 40"
        recorder = self.launch("sh", "-c", script)
        self.resume(recorder, recorder)
        self.assertRan(recorder, in_program=FAULTS, in_another=40)

    def test_a_path_that_names_another_file_outside_the_mount_namespace(self):
        script = f"mount --bind second first && ./first await 1 && ./first plain {FAULTS}"
        recorder = self.launch("unshare", "-m", "sh", "-c", script)
        self.resume(recorder, recorder)
        self.assertRan(recorder, in_another=FAULTS)

    def test_a_file_replaced_before_the_tool_could_look_has_offsets_and_a_warning(self):
        for replace in (os.rename, shutil.copy2):
            self.setUp()
            shell = self.spawn("sh", "-c", f"read line; ./first plain {FAULTS}")
            recorder = self.start("record", *self.options, "-p", shell.pid)
            recorder.send_signal(signal.SIGSTOP)
            os.waitpid(recorder.pid, os.WUNTRACED)
            self.finish(shell)
            time.sleep(2 * LONGEST_TICK)
            replace(self.second, self.first)
            recorder.send_signal(signal.SIGCONT)
            stacks = self.assertRan(recorder)
            self.assertIn("file-gone", stacks.warnings)
            self.assertRegex(stacks.through().most_common(1)[0][0][-1], r"^first\+0x")


class WithFramePointers(WithDwarf):
    unwind = "fp"
    source = "stacks-fp"


@needs_root
class Confined(StackTest):
    def test_the_tool_in_a_pid_namespace(self):
        record = (TOOL, "record", *EVERY_FAULT, "--", workload("stacks"), "in_child", FAULTS)
        self.run_program("unshare", "-pf", "--mount-proc", *record)
        self.assertFaults(self.stacks(), "_start", "main", "in_child", "fault_here")

    def test_the_tool_with_only_cap_bpf_and_cap_perfmon(self):
        limit = ("setpriv", "--bounding-set=-all,+bpf,+perfmon", "--inh-caps=-all")
        command = (workload("stacks"), "plain", FAULTS, "in_kernel", FAULTS)
        self.run_program(*limit, TOOL, "record", *EVERY_FAULT, "--", *command)
        stacks = self.stacks()
        self.assertFaults(stacks, "_start", "main", "plain", "fault_here")
        named = any("read_zero" in row["kernel"] for row in stacks.rows)
        self.assertNotEqual(named, "kernel-names-hidden" in stacks.warnings)

    def test_a_process_in_a_chroot(self):
        self.copy("root/program", "stacks-static")
        self.assertFaults(self.record_in_chroot(), "_start", "main", "plain", "fault_here")
