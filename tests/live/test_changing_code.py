# SPDX-License-Identifier: BSD-2-Clause
"""An address is named as of its sample's moment, or not at all."""

import os
from pathlib import Path

from tests.support.changing_code import Script, ScriptChecks, faults_by_leaf, random_script
from tests.support.stacks import EVERY_FAULT, StackTest
from tests.support.tool import BUILD, TOOL, needs_root, read_line

SEED = int(os.environ.get("TEST_SEED", 1))
SERIES = int(os.environ.get("TEST_SERIES", 2))
# The tool reads a JIT map at least with each tick of 100 ms.
SEVERAL_TICKS_MS = 400
# More notices than the side band of two CPUs holds.
FLOOD = 20000


@needs_root
class ChangingCodeTest(StackTest, ScriptChecks):
    unwind = "dwarf"

    def setUp(self):
        super().setUp()
        self.script = Script(BUILD)

    def write_files(self):
        for name, contents in self.script.files.items():
            (self.dir / name).write_bytes(contents)
            (self.dir / name).chmod(0o755)

    def launch(self):
        """Without randomisation, each program lands where the last one was."""
        self.write_files()
        options = (*EVERY_FAULT, "--unwind", self.unwind)
        return self.spawn(TOOL, "record", *options, "--", "setarch", "-R", *self.script.command())

    def collect(self, recorder):
        for path in self.finish(recorder).stdout.split():
            if path.startswith("/tmp/perf-"):
                Path(path).unlink(missing_ok=True)
        return self.stacks()

    def run_script(self):
        return self.collect(self.launch())

    def run_stalled(self, body):
        """The tool sees nothing of the process that runs `body` until that has ended."""
        self.script.step("recorder", "stop")
        self.script.fork(body)
        self.script.step("recorder", "continue")
        return self.run_script()

    def pause(self):
        self.script.step("pause", "-", SEVERAL_TICKS_MS)


class WithDwarf(ChangingCodeTest):
    def test_no_weight_lands_on_a_function_that_did_not_cause_it(self):
        for seed in range(SEED, SEED + SERIES):
            with self.subTest(seed=seed):
                self.script = random_script(BUILD, f"{self.unwind} {seed}", length=50)
                self.assertNamedOrWarned(self.script, self.run_script())


class WithFramePointers(WithDwarf):
    unwind = "fp"


class WithLeavesAlone(WithDwarf):
    unwind = "none"


class FallingBehind(ChangingCodeTest):
    def test_the_leaf_of_a_dropped_stack_is_named_as_of_its_sample(self):
        script = self.script

        def overfill():
            for _ in range(30):
                script.in_program(1000)
            script.exec(lambda: (script.in_program(20), script.in_file(30), script.in_file(50)))

        stacks = self.run_stalled(overfill)
        self.assertNamed(script, stacks)
        self.assertIn("stacks-dropped", stacks.warnings)

    def test_a_file_that_came_and_went_unseen_gives_its_weight_to_no_other(self):
        script = self.script
        script.in_file(20)
        around = script.in_file(30)
        script.step("recorder", "stop")
        script.step("remap", around, FLOOD)
        script.in_file(40)
        script.step("remap", around, 1)
        script.step("recorder", "continue")
        self.pause()
        self.write_files()
        one_cpu = ("taskset", "-c", min(os.sched_getaffinity(0)))
        stacks = self.record(*one_cpu, *script.command())
        self.assertNoneMisnamed(script, stacks)
        self.assertIn("mappings-lost", stacks.warnings)


class MovedCode(ChangingCodeTest):
    def test_a_mapping_that_was_moved_without_notice_is_found_again(self):
        script = self.script
        script.step("moved", "-", 50, script.in_file(20))
        self.pause()
        self.assertNamed(script, self.run_script())


class JitCode(ChangingCodeTest):
    def test_each_name_of_an_address_keeps_the_samples_of_its_time(self):
        for count in (30, 50):
            self.script.in_jit(1)
            self.pause()
            self.script.again(count)
            self.pause()
        stacks = self.run_script()
        self.assertNoneMisnamed(self.script, stacks)
        self.assertGreaterEqual(faults_by_leaf(stacks)["jit_0"], 30, stacks)
        self.assertGreaterEqual(faults_by_leaf(stacks)["jit_1"], 50, stacks)
        self.assertIn("jit-address-reused", stacks.warnings)

    def test_names_that_the_map_cannot_date_are_left_out_with_a_warning(self):
        stacks = self.run_stalled(lambda: [self.script.in_jit(count) for count in (30, 50)])
        self.assertNamedOrWarned(self.script, stacks)
        self.assertIn("jit-names-ambiguous", stacks.warnings)

    def test_a_name_that_is_written_after_the_samples_comes_with_a_warning(self):
        self.script.step("jit-nameless", "-", 30)
        self.pause()
        self.script.step("name", "at_exit")
        stacks = self.run_script()
        self.assertBetween(faults_by_leaf(stacks)["at_exit"], 30, 34)
        self.assertIn("jit-map-late", stacks.warnings)

    def test_a_line_that_was_overwritten_unseen_comes_with_a_warning(self):
        script = self.script

        def overwrite():
            script.in_jit(30)
            script.step("pause", "-", 100)
            script.in_jit(50, "jit-new-map")

        self.assertIn("jit-map-late", self.run_stalled(overwrite).warnings)

    def test_programs_before_and_after_an_exec_have_only_their_own_lines(self):
        for step in ("jit", "jit-new-map", "jit-nameless"):
            with self.subTest(step):
                script = self.script = Script(BUILD)
                script.in_jit(30)
                self.pause()
                script.exec(lambda: (self.pause(), script.in_jit(50, step)))
                named = ["jit_0"] if step == "jit-nameless" else None
                stacks = self.run_script()
                self.assertNamed(script, stacks, named)
                self.assertFalse([code for code in stacks.warnings if "jit" in code])

    def test_a_child_keeps_the_name_that_its_code_had_at_the_fork(self):
        script = self.script
        script.in_jit(20)
        script.fork(lambda: script.fork(lambda: script.again(50)))
        stacks = self.run_script()
        self.assertNamed(script, stacks)
        self.assertFalse([code for code in stacks.warnings if "jit" in code])

    def test_a_process_that_had_ended_before_the_tool_could_look_has_its_names(self):
        self.assertNamed(self.script, self.run_stalled(lambda: self.script.in_jit(30)))


class CopiedText(ChangingCodeTest):
    def move_and_run(self, how):
        script = self.script = Script(BUILD)
        library = script.new_file("stacks-plugin")
        script.step("move-library", f"./{library}")
        script.step("move-program", how)
        script.step("await")
        script.in_program(30)
        script.in_library(50, library)

    def test_a_program_and_a_library_keep_their_names_and_callers(self):
        for how in ("mmap", "memfd", "mremap"):
            with self.subTest(how):
                self.move_and_run(how)
                recorder = self.launch()
                self.resume(recorder, recorder)
                stacks = self.collect(recorder)
                self.assertNamed(self.script, stacks)
                self.assertFaults(stacks, "main", "in_library", "plugin_main", count=50)
                self.assertNotIn("text-copy-unchecked", stacks.warnings)

    def test_text_that_was_copied_before_the_recording_keeps_its_names(self):
        for how in ("mmap", "memfd", "mremap"):
            with self.subTest(how):
                self.move_and_run(how)
                self.write_files()
                program = self.spawn(*self.script.command())
                read_line(program.stdout)
                recorder = self.start("record", *EVERY_FAULT, "-p", program.pid)
                self.finish(program)
                self.assertNamed(self.script, self.collect(recorder))

    def test_other_code_in_the_place_of_text_does_not_get_its_names(self):
        self.script.fork(lambda: (self.script.step("over-program", "-", 30), self.pause()))
        stacks = self.run_script()
        self.assertNoneMisnamed(self.script, stacks)
        self.assertNotIn("text-copy-unchecked", stacks.warnings)

    def test_a_copy_that_could_not_be_compared_comes_with_a_warning(self):
        script = self.script
        stacks = self.run_stalled(
            lambda: (script.step("move-program", "mmap"), script.in_program(30))
        )
        self.assertNamed(script, stacks)
        self.assertIn("text-copy-unchecked", stacks.warnings)
