# SPDX-License-Identifier: BSD-2-Clause
"""Stacks and names on other kernels, another architecture, and the whole machine."""

from tests.guest.harness import ARM64, LINUX_5_10, GuestTest
from tests.support.stacks import FAULTS, StackChecks, Stacks
from tests.support.tool import warning_codes

EVERY_FAULT = "-e page-faults -c 1 --mode on-cpu"


class GuestStackTest(GuestTest, StackChecks):
    def record(self, arguments, before=""):
        self.summary = self.json("record", arguments, before)
        return Stacks(self.json("report", "--view stacks"))


class OnArm64(GuestStackTest):
    machine = ARM64
    workloads = (
        "stacks",
        "stacks-fp",
        "stacks-signed",
        "stacks-plugin",
        "stacks-bare",
        "field_faults",
    )

    def test_faults_are_charged_to_their_fields(self):
        self.json("record", f"{EVERY_FAULT} -- field_faults")
        rows = self.json("report", "--view fields")["rows"]
        found = {
            r["field"]: r["counts"]["page-faults"] for r in rows if "page_pair" in str(r["type"])
        }
        self.assertEqual(found, {"first": 300, "second": 100})

    def test_dwarf_passes_callbacks_signals_stubs_libraries_and_jit_code(self):
        scenes = "callbacks 200 in_signal 50 in_thread 50 in_vdso 50 in_plt 50 plugins 50 jit 50"
        for program in ("stacks", "stacks-signed"):
            stacks = self.record(
                f"{EVERY_FAULT} -- {program} {scenes}", "PLUGINS=/usr/bin/stacks-plugin"
            )
            self.assertFaults(stacks, "_start", "through_qsort", "compare", "fault_here", count=120)
            self.assertFaults(stacks, "_start", "through_lfind", "compare", "fault_here", count=60)
            self.assertFaults(stacks, "_start", "in_signal", "raise", "handler", count=50)
            self.assertFaults(stacks, "thread_main", "fault_here", count=50)
            self.assertFaults(
                stacks, "_start", "in_vdso", "clock_gettime", "__kernel_clock_gettime", count=50
            )
            self.assertFaults(stacks, "_start", "in_plt", "getppid@plt", count=50)
            self.assertFaults(stacks, "_start", "plugins", "plugin_fault_here", count=50)
        self.assertFaults(stacks, "_start", "jit", "compiled just in time", "fault_here", count=50)

    def test_a_handler_on_its_own_stack_leads_to_the_interrupted_code(self):
        stacks = self.record(f"{EVERY_FAULT} -- stacks on_signal_stack 50")
        self.assertFaults(stacks, "_start", "on_signal_stack", "raise", "handler", count=50)

    def test_code_without_cfi_or_frame_pointers_keeps_its_callers(self):
        stacks = self.record(f"{EVERY_FAULT} -- stacks-bare callbacks 200 in_signal 50")
        path = ("_start", "main", "callbacks", "through_qsort", "compare", "fault_here")
        self.assertFaults(stacks, *path, count=120)
        self.assertFaults(stacks, "main", "in_signal", "raise", "handler", "fault_here", count=50)

    def test_frame_pointers_reach_the_start_also_when_they_are_signed(self):
        stacks = self.record(f"{EVERY_FAULT} --unwind fp -- stacks-signed plain 50 in_thread 50")
        self.assertFaults(stacks, "_start", "main", "plain", "fault_here", count=50)
        self.assertFaults(stacks, "thread_main", "fault_here", count=50)


class OnLinux5_10(GuestStackTest):
    machine = LINUX_5_10
    workloads = ("stacks-fp",)

    def test_dwarf_falls_back_to_frame_pointers_and_says_so(self):
        stacks = self.record(f"{EVERY_FAULT} -- stacks-fp plain {FAULTS} in_thread {FAULTS}")
        self.assertIn("dwarf-unavailable", warning_codes(self.summary))
        self.assertFaults(stacks, "main", "plain", "fault_here")
        self.assertFaults(stacks, "thread_main", "fault_here")
        threads = self.json("report", "--view threads --function fault_here")["rows"]
        self.assertEqual(sorted(row["tid"] == row["pid"] for row in threads), [False, True])


class OnTheTestPmu(GuestStackTest):
    workloads = ("inject", "stacks", "stacks-fp")
    CALLS = (
        "inject record-calls in=alpha repeat=30 cache-misses=101 end"
        " in=beta repeat=10 cache-misses=101 end"
    )

    def test_branch_records_give_the_callers(self):
        stacks = self.record(f"-e cache-misses -c 101 --unwind lbr -- {self.CALLS}")
        self.assertEqual(stacks.complete("main", "alpha", "cause"), 30, stacks)
        self.assertEqual(stacks.complete("main", "beta", "cause"), 10, stacks)

    def test_branch_records_that_run_out_are_not_called_complete(self):
        self.guest.set_pmu(branches=2)
        stacks = self.record(f"-e cache-misses -c 101 --unwind lbr -- {self.CALLS}")
        self.assertEqual(sum(stacks.through("[cut: stack too deep]", "alpha").values()), 30, stacks)

    def test_a_pmu_without_branch_records_is_named_as_the_reason(self):
        self.guest.set_pmu(branches=0)
        result = self.sh("cacheblame record -e cache-misses --unwind lbr -- true", status=125)
        self.assertRegex(result.stderr, "branch|LBR")

    def test_functions_of_a_module_have_their_names(self):
        self.sh("cacheblame record -e cpu-clock -c 999983 -- inject repeat=2000 load=0-31 end")
        rows = self.json("report", "--view functions")["rows"]
        names = {row["function"] for row in rows if row["file"] == "[testpmu]"}
        listed = self.sh("grep -F '[testpmu]' /proc/kallsyms").stdout.split()
        self.assertTrue(names)
        self.assertLessEqual(names, set(listed))

    def test_hidden_kernel_addresses_cost_names_and_give_a_warning(self):
        self.sh("sysctl kernel.kptr_restrict=2")
        stacks = self.record(f"{EVERY_FAULT} -- stacks in_kernel {FAULTS}")
        self.assertIn("kernel-names-hidden", stacks.warnings)
        for name in {name for row in stacks.rows for name in row["kernel"]}:
            self.assertRegex(name, r"^\[kernel\]\+0x")
        self.assertFaults(stacks, "main", "in_kernel", "read")

    def test_the_whole_machine_with_old_new_and_deleted_programs(self):
        recorded = self.sh(
            f"""
            cp /usr/bin/stacks-fp old; mkfifo go ready
            ./old await 1 in_thread {FAULTS} <>go >ready &
            read line <ready; rm old
            cacheblame record -a {EVERY_FAULT} -- \\
                sh -c "echo >go; stacks-fp plain {FAULTS}; sleep 0.5"
            """
        )
        self.assertIn("--unwind dwarf gets whole ones", recorded.stderr)
        stacks = Stacks(self.json("report", "--view stacks"))
        self.assertFaults(stacks, "thread_main", "fault_here")
        self.assertFaults(stacks, "main", "plain", "fault_here")
