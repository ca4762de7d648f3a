# SPDX-License-Identifier: BSD-2-Clause
"""Threads whose callers lie on another stack than the one in use, or that have none."""

import tempfile

from tests.support.stacks import EVERY_FAULT, FAULTS, Stacks, StackTest
from tests.support.tool import needs_root, workload

NO_IO_URING = 77
NO_RULES = "[cut: no unwind rules]"

GO_RUNTIME_WORK = """
package main

var kept [][]byte

//go:noinline
func allocate() {
    for i := 0; i < 1000000; i++ {
        kept = append(kept[:len(kept)%4000], make([]byte, 100+i%900))
    }
}

//go:noinline
func recurse(depth int) int {
    var local [100]int
    if depth > 0 {
        local[depth] = recurse(depth - 1)
    }
    return local[depth/2]
}

func main() {
    allocate()
    done := make(chan int)
    for i := 0; i < 2000; i++ {
        go func() { done <- recurse(60) }()
        <-done
    }
}
"""
GO_CALLING_C = """
package main

// void enter_c(long count);
// void enter_c_and_call_back(void);
import "C"
import "syscall"

//go:noinline
func callC() { C.enter_c(COUNT) }

//go:noinline
func callCForCallback() { C.enter_c_and_call_back() }

//go:noinline
func touch(pages []byte) {
    for i := 0; i < len(pages); i += syscall.Getpagesize() {
        pages[i] = 1
    }
}

//go:noinline
func moveStack(at int) byte {
    var large [8000]byte
    large[at] = 1
    return large[at/2]
}

//export calledBack
func calledBack() {
    moveStack(1)
    pages, _ := syscall.Mmap(-1, 0, COUNT*syscall.Getpagesize(), syscall.PROT_WRITE,
        syscall.MAP_PRIVATE|syscall.MAP_ANON)
    syscall.Madvise(pages, syscall.MADV_NOHUGEPAGE)
    touch(pages)
}

func main() {
    callC()
    callCForCallback()
}
"""
# On x86-64 it takes the frame pointer for other uses, and moves Go's thread-local variable.
C_CALLED_BY_GO = """
#include <sys/mman.h>
#include "_cgo_export.h"

#ifdef __x86_64__
#define SPOIL_FRAME_POINTER() __asm__ volatile("xor %%ebp, %%ebp" ::: "rbp")
#else
#define SPOIL_FRAME_POINTER()
#endif

__thread volatile long calls[4];

__attribute__((noipa)) void fault_in_c(long count)
{
    volatile char *page = mmap(0, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    while (count--) {
        madvise((void *)page, 1, MADV_DONTNEED);
        SPOIL_FRAME_POINTER();
        *page = 1;
    }
}

void enter_c(long count) { fault_in_c(count); calls[0]++; }
void enter_c_and_call_back(void) { calledBack(); calls[1]++; }
"""


@needs_root
class SignalStacks(StackTest):
    def test_a_handler_on_its_own_stack_leads_to_the_interrupted_code(self):
        for program in ("stacks", "stacks-static"):
            with self.subTest(program):
                stacks = self.record(workload(program), "on_signal_stack", FAULTS)
                path = ("main", "on_signal_stack", "in_signal", "raise", "handler", "fault_here")
                self.assertFaults(stacks, "_start", *path)


@needs_root
class LargeStacks(StackTest):
    def test_frame_pointers_lead_on_where_the_copy_ends(self):
        stacks = self.record(workload("stacks-fp"), "large", FAULTS)
        self.assertFaults(stacks, "main", "large", *["recurse"] * 65, "fault_here")


@needs_root
class Go(StackTest):
    @classmethod
    def setUpClass(cls):
        cls.cache = cls.enterClassContext(tempfile.TemporaryDirectory())

    def build(self, source):
        (self.dir / "main.go").write_text(source.replace("COUNT", str(FAULTS)))
        (self.dir / "go.mod").write_text("module job\n")
        go = {"GOCACHE": self.cache, "GOPROXY": "off", "CGO_ENABLED": "1", "CC": "gcc"}
        self.run_program("go", "build", "-buildvcs=false", env=go)

    def test_c_code_and_its_callbacks_keep_their_go_callers(self):
        (self.dir / "c.c").write_text(C_CALLED_BY_GO)
        self.build(GO_CALLING_C)
        stacks = self.record("./job")
        into_c = ("main.main", "main.callC", "runtime.cgocall", "enter_c", "fault_in_c")
        self.assertFaults(stacks, *into_c)
        back = ("runtime.cgocall", "enter_c_and_call_back", "main.calledBack", "main.touch")
        self.assertFaults(stacks, "main.main", "main.callCForCallback", *back)

    def test_the_work_of_the_runtime_has_whole_stacks(self):
        self.build(GO_RUNTIME_WORK)
        by_time = ("-e", "cpu-clock", "-c", 499_979, "--mode", "on-cpu")
        ends = self.json("record", *by_time, "--", "./job")["stacks"]["on_cpu"]["ends"]
        del ends["dropped"]
        stacks = self.stacks()
        self.assertGreaterEqual(
            ends["complete"] / sum(ends.values()), 0.99, stacks.through(NO_RULES)
        )
        self.assertTrue(stacks.complete("main.allocate", "runtime.systemstack.abi0"), stacks)
        self.assertTrue(stacks.complete("main.recurse", "runtime.copystack"), stacks)


@needs_root
class KernelWorkers(StackTest):
    def test_a_worker_of_io_uring_has_a_whole_stack_without_a_user_side(self):
        if self.finish(self.spawn(workload("io_worker"), 1), None).returncode == NO_IO_URING:
            self.skipTest("io_uring is turned off")
        for unwind in ("dwarf", "fp"):
            with self.subTest(unwind):
                options = (*EVERY_FAULT, "--unwind", unwind)
                self.tool("record", *options, "--", workload("io_worker"), FAULTS)
                rows = Stacks(self.report("stacks")).rows
                rows = [row for row in rows if "io_wq_worker" in row["kernel"]]
                self.assertGreaterEqual(sum(row["samples"]["page-faults"] for row in rows), FAULTS)
                self.assertEqual([row["user"] for row in rows if row["user"]], [])
