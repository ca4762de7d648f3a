# SPDX-License-Identifier: BSD-2-Clause
"""Stacks of a workload whose calls are known by construction."""

import re

from tests.support.stacks import FAULTS, StackTest
from tests.support.tool import needs_root, read_line, workload

STACKS = workload("stacks")
FP = ("--unwind", "fp")


@needs_root
class WithoutFramePointers(StackTest):
    def test_paths_through_libc_callbacks_get_their_shares(self):
        for program in ("stacks", "stacks-clang", "stacks-fixed", "stacks-static"):
            with self.subTest(program):
                stacks = self.record(workload(program), "callbacks", 500)
                root = ("_start", "main", "callbacks")
                leaf = ("compare", "fault_here")
                self.assertFaults(stacks, *root, "through_qsort", "qsort_r", *leaf, count=300)
                self.assertFaults(stacks, *root, "through_lfind", "lfind", *leaf, count=150)
                self.assertFaults(stacks, *root, "directly", "fault_here", count=50)

    def test_signal_frames_lead_to_the_interrupted_code(self):
        stacks = self.record(STACKS, "in_signal", FAULTS)
        self.assertFaults(stacks, "main", "in_signal", "raise", "handler", "fault_here")

    def test_threads_and_children_reach_their_start(self):
        stacks = self.record(STACKS, "in_thread", FAULTS, "in_child", FAULTS)
        self.assertFaults(stacks, "thread_main", "fault_here")
        self.assertFaults(stacks, "_start", "in_child", "fault_here")

    def test_the_vdso_is_unwound(self):
        self.assertFaults(
            self.record(STACKS, "in_vdso", FAULTS), "main", "in_vdso", "clock_gettime"
        )
        leaves = [row for row in self.report("functions")["rows"] if row["file"] == "[vdso]"]
        self.assertGreaterEqual(sum(row["self"]["page-faults"] for row in leaves), FAULTS)

    def test_plt_stubs_are_named_and_unwound(self):
        self.assertFaults(self.record(STACKS, "in_plt", FAULTS), "main", "in_plt", "getppid@plt")

    def test_a_sample_in_the_kernel_has_both_stacks(self):
        stacks = self.record(STACKS, "in_kernel", FAULTS)
        stacks.rows = [row for row in stacks.rows if "read_zero" in row["kernel"]]
        self.assertFaults(stacks, "_start", "main", "in_kernel", "read")

    def test_libraries_that_share_an_address_in_turn_keep_their_own_names(self):
        first = self.copy("first.so", "stacks-plugin", rename="library_01")
        second = self.copy("second.so", "stacks-plugin", rename="library_02")
        stacks = self.record(STACKS, "plugins", FAULTS, env={"PLUGINS": f"{first}:{second}"})
        for name in ("plugin_library_01", "plugin_library_02"):
            self.assertFaults(stacks, "main", "plugins", "plugin_main", name)

    def test_a_wait_has_its_whole_stack(self):
        self.tool("record", "-e", "page-faults", "--", STACKS, "asleep", 5)
        rows = [row for row in self.report("off-cpu")["rows"] if row["cause"] == "slept"]
        rows = [row for row in rows if "usleep" in row["user"]]
        self.assertEqual(sum(row["waits"] for row in rows), 5)
        self.assertEqual({row["user"][0] for row in rows}, {"_start"})

    def test_every_fault_from_exec_to_exit_and_every_wait_has_a_whole_stack(self):
        scenes = ("in_thread", 1) * 10
        summary = self.json("record", "-e", "page-faults", "-c", 1, "--", STACKS, *scenes)
        self.assertEqual(summary["stacks"]["on_cpu"]["complete"], 1, self.stacks())
        self.assertNowhere(self.stacks(), "[unknown]")
        waits = self.report("off-cpu")["rows"]
        self.assertFalse([row for row in waits if "[cut: no unwind rules]" in row["user"]])

    def test_a_running_process_is_unwound(self):
        program = self.spawn(STACKS, "await", 1, "plain", FAULTS)
        read_line(program.stdout)
        recorder = self.start("record", "-e", "page-faults", "-c", 1, "-p", program.pid)
        self.finish(program)
        self.finish(recorder)
        self.assertFaults(self.stacks(), "_start", "main", "plain", "fault_here")

    def test_debug_frame_serves_where_there_is_no_eh_frame(self):
        source = self.dir / "bare.c"
        source.write_text(
            "char page[8192]; __attribute__((noipa)) int leaf(void) { return page[4096] = 0; }"
            "int main(void) { return leaf() * 2; }"
        )
        self.run_program("gcc", "-O2", "-g", "-fno-asynchronous-unwind-tables", source)
        self.assertFaults(self.record("./a.out"), "_start", "main", "leaf", count=1)


@needs_root
class EarlyEnds(StackTest):
    def assertCut(self, stacks, marker, *names):
        cut = sum(stacks.through(marker, *names).values())
        self.assertTrue(FAULTS <= cut <= FAULTS + 12, stacks)
        self.assertEqual(stacks.complete(*names), 0, stacks)

    def test_a_stack_larger_than_the_copy_keeps_its_weight_under_a_marker(self):
        self.assertCut(self.record(STACKS, "large", FAULTS), "[cut: stack too large]", "fault_here")

    def test_frame_pointers_that_give_out_are_not_called_complete(self):
        stacks = self.record(STACKS, "callbacks", FAULTS, options=FP)
        self.assertCut(stacks, "[cut: no frame pointer]", "fault_here")

    def test_more_frames_than_the_kernel_follows_are_too_deep(self):
        stacks = self.record(workload("stacks-fp"), "deep", FAULTS, options=FP)
        self.assertCut(stacks, "[cut: stack too deep]", "fault_here")
        self.assertFaults(self.record(STACKS, "deep", FAULTS), "_start", "deep", "fault_here")


@needs_root
class WithFramePointers(StackTest):
    def test_a_chain_that_reaches_the_caller_of_main_or_of_a_thread_is_complete(self):
        stacks = self.record(
            workload("stacks-fp"), "plain", FAULTS, "in_thread", FAULTS, options=FP
        )
        self.assertFaults(stacks, "main", "plain", "fault_here")
        self.assertFaults(stacks, "thread_main", "fault_here")

    def build_go(self, *options):
        go = {"GOCACHE": str(self.dir / "cache"), "GOPROXY": "off", "GOFLAGS": "-buildvcs=false"}
        self.run_program("go", "build", *options, "main.go", env=go)

    def test_go_leaves_keep_their_callers_and_stripping_costs_no_names(self):
        (self.dir / "main.go").write_text(
            "package main\n"
            'import "syscall"\n'
            "//go:noinline\n"
            "func leaf(b []byte) { for i := 0; i < len(b); i += 4096 { b[i] = 1 } }\n"
            "//go:noinline\n"
            "func caller(b []byte) { leaf(b) }\n"
            "func main() {\n"
            f"  b, _ := syscall.Mmap(-1, 0, {FAULTS} * 4096, syscall.PROT_WRITE,\n"
            "    syscall.MAP_PRIVATE|syscall.MAP_ANON)\n"
            "  syscall.Madvise(b, syscall.MADV_NOHUGEPAGE)\n"
            "  caller(b)\n"
            "}\n"
        )
        for options in ((), ("-ldflags=-s -w",)):
            with self.subTest(options):
                self.build_go(*options)
                path = ("runtime.main", "main.main", "main.caller", "main.leaf")
                stacks = self.record("./main")
                self.assertFaults(stacks, *path)
                # The runtime faults in inlined code as it starts, which only DWARF names.
                self.assertEqual("lines-missing" in stacks.warnings, bool(options), stacks)

    def test_go_is_unwound_by_its_frame_pointers(self):
        (self.dir / "main.go").write_text(
            "package main\n"
            "//go:noinline\n"
            "func fill() []byte {\n"
            "  b := make([]byte, 1<<20)\n"
            "  for i := range b { b[i] = 1 }\n"
            "  return b\n"
            "}\n"
            "func main() { fill() }\n"
        )
        self.build_go()
        for options in ((), FP):
            stacks = self.record("./main", options=options)
            path = ("runtime.main", "main.main", "main.fill")
            self.assertGreater(stacks.complete(*path), 0, stacks)


@needs_root
class ManyStacks(StackTest):
    COUNT = 50_000

    def check_weights(self, program, unwind):
        options = ("-e", "page-faults", "-c", 1, "--mode", "on-cpu", "--unwind", unwind)
        self.tool("record", *options, "--", program, "tree", self.COUNT)
        weights, unplaced = {}, 0
        for line in self.tool("report", "--format", "folded").stdout.splitlines():
            frames, weight = line.rsplit(" ", 1)
            turns = re.findall(r";(left|right)(?=;)", frames)
            if "fell behind" in frames or "[overflow]" in frames:
                unplaced += int(weight)
            elif len(turns) == 16 and "fault_here" in frames:
                path = sum((turn == "right") << bit for bit, turn in enumerate(turns))
                weights[path] = weights.get(path, 0) + int(weight)
        # The first stack also takes the first uses of code and data.
        del weights[0]
        expected = {path: 1 + path % 3 for path in range(1, self.COUNT)}
        self.assertFalse([path for path in weights if weights[path] > expected.get(path, 0)])
        self.assertLessEqual(sum(expected.values()) - sum(weights.values()), unplaced)
        self.assertGreater(len(weights), self.COUNT // 2)

    def test_no_dwarf_stack_is_given_the_weight_of_another(self):
        self.check_weights(STACKS, "dwarf")

    def test_no_frame_pointer_stack_is_given_the_weight_of_another(self):
        self.check_weights(workload("stacks-fp"), "fp")
