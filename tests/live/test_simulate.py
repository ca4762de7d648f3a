# SPDX-License-Identifier: BSD-2-Clause
"""`record --simulate`, against the misses that tests/workloads/misses.c was built to take."""

import json
import os
import platform
import shutil
import signal
import unittest

from tests.support.pprof import Message
from tests.support.tool import (
    NOBODY,
    ROOT,
    TOOL,
    ToolTest,
    count,
    needs_root,
    read_line,
    rows_where,
    total,
    warning_codes,
    workload,
)

MISSES = "cache-misses"
PROGRAM = workload("misses")
SOURCE = (ROOT / "tests/workloads/misses.c").read_text().splitlines()
MEASURED = ROOT / "tests/unit/profile/version-1.pb.gz"


def line_of(comment):
    return next(number for number, text in enumerate(SOURCE, 1) if f"/* {comment} */" in text)


class SimulateTest(ToolTest):
    def record(self, scenes, *options, **process_options):
        command = ["--simulate", *options, "--", PROGRAM, *scenes.split()]
        return self.json("record", *command, **process_options)

    def view(self, name, *options):
        return self.json("report", "--view", name, *options)

    def gathered(self, *callers, event=MISSES):
        """The weight in gather_from(), below all of these functions."""
        rows = self.view("stacks")["rows"]
        wanted = [r for r in rows if r["user"][-1] == "gather_from" and {*callers} <= {*r["user"]}]
        return count(wanted, event)

    def assertMisses(self, value, expected):
        """A few more come from fetching the code."""
        self.assertBetween(value, expected, expected + 10)


class Simulating(SimulateTest):
    def test_misses_land_on_their_line_under_their_callers_in_every_view(self):
        summary = self.record("two_calls 8000 in_thread 3000 scan 20000 deep 500")
        self.assertEqual(warning_codes(summary), ["simulated"])
        self.assertEqual({event["source"] for event in summary["events"]}, {"simulated"})
        self.assertRegex(summary["findings"][0]["message"], f"% of {MISSES} are in gather_from")
        self.assertEqual(self.view("summary"), summary)

        hottest = self.view("lines")["rows"][0]
        self.assertEqual(hottest["line"], line_of("the miss"))
        self.assertEqual(hottest["self"]["LLC-load-misses"], 11500)
        self.assertMisses(self.gathered("main", "two_calls", "gather"), 8000)
        self.assertMisses(self.gathered("thread_main", "gather"), 3000)
        self.assertMisses(self.gathered("[cut: stack too deep]", "ping", "pong"), 500)
        callers = rows_where(self.view("calls", "--function", "gather"), other="two_calls")
        # Loads alone: the first call also fetches the code that maps its memory.
        by_line = {row["line"]: row["counts"]["LLC-load-misses"] for row in callers}
        self.assertMisses(by_line[line_of("a quarter")], 2000)
        self.assertMisses(by_line[line_of("the rest")], 6000)

        functions = self.view("functions")
        (scan,) = rows_where(functions, function="scan")
        self.assertMisses(scan["self"]["L1-dcache-load-misses"], 20000)
        self.assertLess(scan["self"][MISSES], 2000)
        for event in summary["events"]:
            weight = sum(row["self"][event["name"]] for row in functions["rows"])
            self.assertEqual(weight, event["total"])
        self.assertIsNone(self.view("processes")["rows"][0]["on_cpu_ns"])
        self.assertIn("no-threads", warning_codes(self.view("threads")))

        for view in "summary", "calls", "processes", "evictors":
            self.assertIn("simulated", self.tool("report", "--view", view).stdout, view)
        for form in "folded", "html", "pprof":
            said = self.tool("report", "--format", form, "-o", form).stderr
            self.assertIn("simulated, not measured", said)
        self.assertIn("simulated, not measured", (self.dir / "html").read_text())
        self.assertIn("simulated", warning_codes(self.view("summary", "pprof")))
        message = Message((self.dir / "cacheblame.pb.gz").read_bytes())
        self.assertEqual(message.sample_types()[0], MISSES)
        self.assertIn("These counts are simulated, not measured.", message.strings)
        for command in "diff", "report":
            said = self.tool(command, MEASURED, "cacheblame.pb.gz", status=1).stderr
            self.assertRegex(said, "is simulated and .* is measured")

    def test_no_fork_spawn_or_exec_loses_or_repeats_a_miss(self):
        summary = self.record("gather 9000 in_thread 8000 in_fork 7000 spawn 6000 exec 5000")
        self.assertEqual({*warning_codes(summary)} - {"simulation-thinned"}, {"simulated"})
        self.assertEqual([row["comm"] for row in summary["rows"]], ["misses"] * 5)
        by_pid = dict.fromkeys((row["pid"] for row in summary["rows"]), 0)
        for row in self.view("stacks")["rows"]:
            if row["user"][-1] == "gather_from":
                by_pid[row["pid"]] += row["counts"]["LLC-load-misses"]
        for found, built in zip(sorted(by_pid.values()), (0, 5000, 6000, 7000, 17000)):
            self.assertWithin(found, built, slack=50)

    def test_children_whose_counts_are_missing_or_repeated_are_warned_of(self):
        codes = warning_codes(self.record("in_raw_clone 100 kill_child 100"))
        self.assertIn("simulation-forked", codes)
        self.assertIn("simulation-incomplete", codes)

    def test_options_change_the_model_and_diff_says_so(self):
        scenes = "twice_over 32768 scan 20000"
        self.record(scenes, "-e", MISSES, "-o", "usual")
        small = self.record(scenes, "-e", MISSES, "--llc-size", "1M", "--no-prefetch")
        self.assertIn("a 1 MiB last level", small["events"][0]["meaning"])
        self.assertMisses(self.gathered(), 2 * 32768)
        self.assertMisses(
            rows_where(self.view("functions"), function="scan")[0]["self"][MISSES], 20000
        )
        self.assertMisses(self.view("functions", "usual")["rows"][0]["self"][MISSES], 32768)
        self.assertIn(
            "meanings-differ", warning_codes(self.json("diff", "usual", "cacheblame.pb.gz"))
        )

    def test_a_signal_ends_it_with_a_whole_profile(self):
        command = ["record", "--simulate", "--format", "json", "--", PROGRAM, "then_hang", 4000]
        process = self.spawn(TOOL, *command)
        self.assertIn("waiting", read_line(process.stderr))
        process.send_signal(signal.SIGINT)
        summary = json.loads(self.finish(process, status=128 + signal.SIGINT).stdout)
        self.assertEqual(warning_codes(summary), ["simulated"])
        self.assertMisses(self.gathered("then_hang"), 4000)

    @needs_root
    def test_it_needs_no_root_and_leaves_no_files_behind(self):
        os.chown(self.dir, NOBODY, NOBODY)
        tool, program = shutil.copy(TOOL, self.dir), shutil.copy(PROGRAM, self.dir)
        command = [tool, "record", "--simulate", "--format", "json", "--", program, "gather", 9000]
        options = {"user": NOBODY, "group": NOBODY, "env": {"TMPDIR": str(self.dir)}}
        summary = json.loads(self.finish(self.spawn(*command, **options)).stdout)
        self.assertGreater(total(summary, MISSES), 9000)
        self.assertMisses(self.gathered("main"), 9000)
        self.assertEqual({*os.listdir(self.dir)}, {TOOL.name, "misses", "cacheblame.pb.gz"})


class Refusing(SimulateTest):
    def refusal(self, *arguments, status, **options):
        said = self.tool("record", *arguments, status=status, **options).stderr
        self.assertFalse((self.dir / "cacheblame.pb.gz").exists())
        return said

    def test_options_that_mean_nothing_to_a_simulation_are_refused(self):
        for options, message in (
            ("--simulate", "needs a command"),
            ("--simulate -p 1 -- true", "does not take a target"),
            ("--simulate -c 7 -- true", "does not take -c"),
            ("--simulate --mode off-cpu -- true", "does not take --mode off-cpu"),
            ("--simulate -e cycles -- true", "has no event 'cycles'\n.*cache-misses"),
            ("--simulate --llc-size big -- true", "'big' is not a size"),
            ("--simulate --llc-size 8001K -- true", "8001 KiB cannot be simulated\n.*power of two"),
            ("--simulate --l1-size 8M -- true", "must be larger than the first"),
            ("--simulate --line-size 48 -- true", "32, 64, 128 or 256"),
            ("--simulate --sort nothing -- true", "nothing"),
            ("--llc-size 1M -- true", "need --simulate"),
        ):
            self.assertRegex(self.refusal(*options.split(), status=2), message)

    def test_a_missing_valgrind_and_a_missing_command_are_told_apart(self):
        said = self.refusal("--simulate", "--", PROGRAM, status=125, env={"PATH": str(self.dir)})
        self.assertRegex(said, "cannot run 'valgrind'.*\n.*apt install valgrind")
        said = self.refusal("--simulate", "--", "./absent", status=127)
        self.assertRegex(said, "^cacheblame: cannot run './absent'")

    def test_a_file_that_valgrind_cannot_load_is_an_error(self):
        (self.dir / "cut").write_bytes(PROGRAM.read_bytes()[:100])
        (self.dir / "cut").chmod(0o755)
        self.assertIn("Valgrind cannot run ./cut", self.refusal("--simulate", "./cut", status=125))

    @unittest.skipUnless(platform.machine() == "x86_64", "needs x86-64, for AVX-512")
    def test_an_instruction_that_valgrind_lacks_is_an_error_with_a_remedy(self):
        (self.dir / "wide.c").write_text('int main(void) { asm("vpxord %zmm0, %zmm0, %zmm0"); }')
        self.finish(self.spawn("cc", "wide.c", "-o", "wide"))
        said = self.refusal("--simulate", "./wide", status=125)
        self.assertRegex(said, "Valgrind cannot run ./wide: .*instructions\n.*-march=native")
