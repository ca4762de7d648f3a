# SPDX-License-Identifier: BSD-2-Clause
"""Code that the usual tables do not describe: assembly, bare C, and 32-bit programs."""

import platform
import unittest

from tests.support.stacks import FAULTS, StackTest
from tests.support.tool import ROOT, needs_root, workload

on_x86 = unittest.skipUnless(platform.machine() == "x86_64", "the program is x86 code")
QSORT = ("main", "callbacks", "through_qsort")

# Each takes a page and writes to it. The callers keep frame pointers, so that a step by the
# frame pointer would reach the start and skip only `direct_caller`.
LEAVES = {
    "frameless": "movb $1, (%rdi); ret",
    "pushes": "push %rbx; push %rbp; xor %ebp, %ebp; movb $1, (%rdi); pop %rbp; pop %rbx; ret",
    "loops": "sub $40, %rsp; mov $2, %ecx; 1: movb $1, (%rdi); dec %ecx; jz 2f; jmp 1b;"
    "2: add $40, %rsp; ret",
    "realigns": "push %rbp; mov %rsp, %rbp; and $-64, %rsp; movb $1, (%rdi); leave; ret",
    "jumps_on": "movb $1, (%rdi); lea 1f(%rip), %rax; jmp *%rax; 1: ret",
    # The word on top of its stack looks like a return address, and is not its own.
    "has_decoy": "push 8(%rbp); movb $1, (%rdi); pop %rax; ret",
    # It leaves as the stubs of V8 do, and a return address lies in its frame.
    "has_odd_exit": "push %rbp; mov %rsp, %rbp; push 8(%rbp); movb $1, (%rdi);"
    "lea 8(%rbp), %rax; mov (%rbp), %rbp; mov %rax, %rsp; ret",
}
# Nothing short of running this one tells where its return address is.
OPAQUE = (
    "mov %rsp, %rdx; sub %rsi, %rsp; lea 1f(%rip), %rax; movb $1, (%rdi); mov %rdx, %rsp;"
    "jmp *%rax; 1: ret"
)
# Both build frames, as the builtins of V8 do, and leave them without reading the frame pointer.
RELAY = """
.globl leaf; .type leaf, @function; .type inner, @function
leaf: push %rbp; mov %rsp, %rbp; call inner; pop %rbp; ret; .size leaf, . - leaf
inner: push %rbp; mov %rsp, %rbp; movb $1, (%rdi); leave; ret; .size inner, . - inner
.section .note.GNU-stack, ""
"""
CALLER = """
#include "tests/workloads/faults.h"
void leaf(void *page, long size);
FRAME void direct_caller(void) { for (int i = 0; i < COUNT; i++) leaf(absent_page(), 64); }
int main(void) { direct_caller(); return 0; }
"""
JIT_CALLER = """
#include "tests/workloads/faults.h"
extern const char leaf[], leaf_end[];
static void (*compiled)(void *page);
FRAME void direct_caller(void) { for (int i = 0; i < COUNT; i++) compiled(absent_page()); }
int main(void)
{
    void *code = mmap(0, 4096, PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    compiled = __builtin_memcpy(code, leaf, leaf_end - leaf);
    direct_caller();
    return 0;
}
"""


class Compiled(StackTest):
    def compile(self, *arguments):
        self.run_program(
            "gcc", "-O2", "-D_GNU_SOURCE", f"-I{ROOT}", f"-I{ROOT}/src", *arguments, "-pthread"
        )

    def assertPath(self, stacks, *path, count=FAULTS):
        """As assertFaults(), with no frame between those of `path`."""
        self.assertFaults(stacks, *path, count=count)
        heaviest = stacks.through(*path).most_common(1)[0][0]
        self.assertIn(";".join(path), ";".join(heaviest))


@needs_root
class BareC(Compiled):
    def test_functions_with_neither_cfi_nor_frame_pointers_keep_their_callers(self):
        scenes = ("callbacks", 200, "in_signal", FAULTS, "in_thread", FAULTS, "deep", FAULTS)
        stacks = self.record(workload("stacks-bare"), *scenes)
        self.assertFaults(stacks, "_start", *QSORT, "compare", "fault_here", count=120)
        self.assertPath(stacks, "main", "callbacks", "directly", "fault_here", count=20)
        self.assertFaults(stacks, "main", "in_signal", "raise", "handler", "fault_here")
        self.assertPath(stacks, "thread_main", "fault_here")
        self.assertFaults(stacks, "main", "deep", *["recurse"] * 201, "fault_here")


@needs_root
@on_x86
class Assembly(Compiled):
    def record_leaf(self, body, *options, unwind="dwarf"):
        (self.dir / "caller.c").write_text(CALLER)
        (self.dir / "leaf.s").write_text(
            f".globl leaf; .type leaf, @function; leaf: {body}; .size leaf, . - leaf\n"
            '.section .note.GNU-stack, ""\n'
        )
        self.compile("-fno-omit-frame-pointer", f"-DCOUNT={FAULTS}", "caller.c", "leaf.s")
        if options:
            self.run_program("strip", *options, "a.out")
        return self.record("./a.out", options=("--unwind", unwind))

    def test_leaves_keep_their_callers(self):
        for name, body in LEAVES.items():
            with self.subTest(name):
                self.assertPath(self.record_leaf(body), "main", "direct_caller", "leaf")

    def test_leaves_without_symbols_keep_their_callers(self):
        for name in ("pushes", "has_odd_exit"):
            with self.subTest(name):
                stacks = self.record_leaf(LEAVES[name], "--strip-symbol=leaf")
                self.assertFaults(stacks, "_start", "main", "direct_caller")

    def test_frame_pointers_that_skip_a_caller_give_a_warning(self):
        stacks = self.record_leaf(LEAVES["frameless"], unwind="fp")
        self.assertPath(stacks, "main", "leaf")
        self.assertIn("callers-skipped", stacks.warnings)

    def test_frame_pointers_that_skip_none_give_none(self):
        command = (workload("stacks-fp"), "plain", 5000)
        stacks = self.record(*command, options=("--unwind", "fp"))
        self.assertPath(stacks, "main", "plain", "fault_here", count=5000)
        self.assertNotIn("callers-skipped", stacks.warnings)

    def test_a_frame_whose_rule_counts_from_the_stack_pointer_gives_none(self):
        (self.dir / "caller.c").write_text(CALLER)
        (self.dir / "leaf.s").write_text(RELAY)
        self.compile("-fno-omit-frame-pointer", "-DCOUNT=5000", "caller.c", "leaf.s")
        stacks = self.record("./a.out", options=("--unwind", "fp"))
        self.assertPath(stacks, "main", "direct_caller", "leaf", "inner", count=5000)
        self.assertNotIn("callers-skipped", stacks.warnings)

    def test_a_caller_that_cannot_be_found_is_not_skipped(self):
        stacks = self.record_leaf(OPAQUE)
        self.assertEqual(stacks.complete("leaf"), 0, stacks)
        self.assertEqual(stacks.through("leaf")["[cut: no unwind rules]", "leaf"], FAULTS, stacks)


@needs_root
@on_x86
class JitLeaves(Compiled):
    def record_jit(self, body, frames="-fno-omit-frame-pointer", unwind="dwarf"):
        """The stacks, and the functions between main() and the JIT code."""
        (self.dir / "caller.c").write_text(JIT_CALLER)
        (self.dir / "leaf.s").write_text(
            f'.globl leaf, leaf_end; leaf: {body}; leaf_end:\n.section .note.GNU-stack, ""\n'
        )
        # With dwarf, the ring must hold them all. With fp, they must outweigh those of the loader.
        count = FAULTS if unwind == "dwarf" else 5000
        self.compile(frames, f"-DCOUNT={count}", "caller.c", "leaf.s")
        stacks = self.record("./a.out", options=("--unwind", unwind))
        [(heaviest, _)] = stacks.through("main").most_common(1)
        self.assertRegex(heaviest[-1], r"^\[jit\]")
        return stacks, heaviest[heaviest.index("main") + 1 : -1]

    def test_those_without_a_frame_keep_their_callers(self):
        for body, frames in (
            (LEAVES["frameless"], "-fno-omit-frame-pointer"),
            (LEAVES["frameless"], "-fomit-frame-pointer"),
            ("push %rbx; movb $1, (%rdi); pop %rbx; ret", "-fno-omit-frame-pointer"),
        ):
            with self.subTest(body=body, frames=frames):
                self.assertEqual(self.record_jit(body, frames)[1], ("direct_caller",))

    def test_a_return_address_within_a_frame_adds_no_caller(self):
        body = "push %rbp; mov %rsp, %rbp; push 8(%rbp); push $0; movb $1, (%rdi); leave; ret"
        self.assertEqual(self.record_jit(body)[1], ("direct_caller",))

    def test_frame_pointers_give_a_warning_only_if_they_skip_the_caller(self):
        for name, between in (("frameless", ()), ("realigns", ("direct_caller",))):
            with self.subTest(name):
                stacks, found = self.record_jit(LEAVES[name], unwind="fp")
                self.assertEqual(found, between)
                self.assertEqual("callers-skipped" in stacks.warnings, not between)


@needs_root
@on_x86
class ThirtyTwoBits(Compiled):
    def record_i386(self, *options):
        # The kernel's headers serve both widths. The package that links them for -m32 cannot be
        # installed beside the cross compiler.
        headers = ("-idirafter", "/usr/include/x86_64-linux-gnu")
        self.compile("-m32", *headers, *options, ROOT / "tests/workloads/stacks.c")
        scenes = [(name, FAULTS) for name in ("in_signal", "in_thread", "in_kernel")]
        stacks = self.record("./a.out", "callbacks", 200, *sum(scenes, ()))
        self.assertFaults(stacks, *QSORT, "compare", "fault_here", count=120)
        self.assertPath(stacks, "main", "callbacks", "directly", "fault_here", count=20)
        self.assertFaults(stacks, "main", "in_signal", "raise", "handler", "fault_here")
        self.assertPath(stacks, "thread_main", "fault_here")
        self.assertPath(stacks, "main", "in_kernel", "read")

    def test_cfi_leads_through_callbacks_signals_threads_and_system_calls(self):
        self.record_i386("-fomit-frame-pointer")

    def test_so_does_code_without_cfi(self):
        self.record_i386("-fomit-frame-pointer", "-fno-asynchronous-unwind-tables")
