# SPDX-License-Identifier: BSD-2-Clause
"""`bench`, with the kernel's software events and under cachegrind."""

import csv
import os
import shutil
import signal
import unittest

from tests.support.bench import FAULTS, BenchTest, events_of, touch
from tests.support.faults import CPUS, EXEC_FAULTS, has_ended
from tests.support.terminal import run_on_terminal
from tests.support.tool import (
    NOBODY,
    TOOL,
    has_pmu,
    needs_root,
    read_line,
    wait_until,
    warning_codes,
    workload,
)

ONCE = ["-r", 1, "-w", 0, "-e", FAULTS]
ADDR_NO_RANDOMIZE = 0x0040000


class Measuring(BenchTest):
    def test_every_run_is_kept_and_children_are_included(self):
        script = "touch 1000 fork { touch 2000 } reap".split()
        (events,) = self.bench("-r", 5, "-e", FAULTS, "--", workload("faults"), *script)
        runs = events[FAULTS]["runs"]
        self.assertEqual(len(runs), 5)
        for value in runs:
            self.assertBetween(value, 3000, 3000 + 2 * EXEC_FAULTS)
        self.assertEqual(events[FAULTS]["median"], sorted(runs)[2])
        self.assertEqual(events[FAULTS]["min"], min(runs))

    def test_a_child_that_outlives_the_command_is_warned_of(self):
        stays = "(while test -d /proc/$PPID; do sleep 0.05; done) &"
        orphan_ends = "pid=$(sleep 0.05 >&2 & echo $!); while test -d /proc/$pid; do :; done"
        for arguments, warned in [
            ([stays], True),
            (["sleep 0.01 & wait"], False),
            ([orphan_ends], False),
            (["--prepare", stays, "true"], False),
        ]:
            with self.subTest(arguments):
                report = self.json("bench", *ONCE, "--shell", *arguments)
                self.assertEqual("children-outlived" in warning_codes(report), warned)

    def test_input_that_only_one_run_could_read_is_refused(self):
        os.mkfifo(self.dir / "pipe")
        self.assertIn("is a pipe", self.tool("bench", "--input", "pipe", "cat", status=1).stderr)

    def test_the_default_events_are_measured_or_absent_with_a_reason(self):
        report = self.json("bench", "-r", 2, "--", workload("faults"), "nap", 30000)
        events = events_of(report["results"][0])
        self.assertEqual(len(events), 9)
        self.assertGreaterEqual(events["wall-time"]["min"], 30_000_000)
        self.assertGreaterEqual(events["context-switches"]["min"], 1)
        self.assertEqual(events["instructions:u"]["median"] is not None, has_pmu())
        self.assertEqual("no-pmu" in warning_codes(report), not has_pmu())
        for event in events.values():
            self.assertEqual(event["median"] is None, bool(event["reason"]), event)

    def test_peak_memory_is_the_commands_own_or_marked_as_a_bound(self):
        fill = "dd if=/dev/zero of=/dev/null bs=200M count=1"
        large, small = self.bench(*ONCE, "--shell", fill, "true")
        self.assertWithin(large["peak-memory"]["median"], 200 << 20, slack=8 << 20)
        self.assertFalse(large["peak-memory"]["at_most"])
        self.assertTrue(small["peak-memory"]["at_most"])

    def test_it_works_without_privileges(self):
        through = [workload("with_capabilities"), 0] if os.geteuid() == 0 else []
        script = "touch 1000 loop 5 { nap 5000 }".split()
        (events,) = self.bench("-r", 2, "--", workload("faults"), *script, through=through)
        self.assertBetween(events["page-faults"]["median"], 1000, 1000 + 3 * EXEC_FAULTS)
        self.assertGreaterEqual(events["context-switches"]["median"], 5)

    def test_warm_ups_and_preparations_run_and_are_not_counted(self):
        (self.dir / "input").write_text("r")
        options = ["--prepare", "printf p >>log", "--input", "input", "-r", 2, "-w", 1]
        (events,) = self.bench(*options, "-e", FAULTS, "--shell", "cat >>log")
        self.assertEqual((self.dir / "log").read_text(), "prprpr")
        self.assertEqual(len(events[FAULTS]["runs"]), 2)

    def test_commands_take_turns_in_an_order_that_the_seed_fixes(self):
        def order(seed):
            lines = ["printf a >>log", "printf b >>log"]
            self.bench("-r", 12, "-w", 0, "-e", FAULTS, "--seed", seed, "--shell", *lines)
            text = (self.dir / "log").read_text()
            (self.dir / "log").unlink()
            return [text[i : i + 2] for i in range(0, len(text), 2)]

        self.assertEqual(set(order(1)), {"ab", "ba"})
        self.assertEqual(order(1), order(1))
        self.assertNotEqual(order(1), order(2))

    def test_separated_lines_have_perfs_fields(self):
        events = f"{FAULTS},software/config=999/u"
        output = self.tool("bench", "-x", ";", "-r", 2, "-e", events, "--", *touch(1000)).stdout
        faults, absent, *_ = [line.split(";") for line in output.splitlines()]
        self.assertBetween(int(faults[0]), 1000, 1000 + EXEC_FAULTS)
        self.assertEqual((faults[1:3], faults[4:]), (["", FAULTS], ["100.00", "", ""]))
        self.assertGreater(int(faults[3]), 0)
        self.assertEqual((absent[0], len(absent)), ("<not supported>", 7))

    def test_rustc_perfs_line_for_perf_stat_gives_each_event_under_its_typed_name(self):
        events = "instructions:u,cycles:u,task-clock,cpu-clock,faults,context-switches"
        events += ",branch-misses,cache-misses"
        command = ["setarch", os.uname().machine, "-R", *touch(1000)]
        output = self.tool("bench", "-x;", "-e", events, "--log-fd", 1, *command).stdout
        lines = {fields[2]: fields for fields in csv.reader(output.splitlines(), delimiter=";")}
        self.assertLessEqual(set(events.split(",")), set(lines))
        self.assertEqual({fields[4] for fields in lines.values()}, {"100.00"})
        self.assertBetween(int(lines["faults"][0]), 1000, 1000 + 3 * EXEC_FAULTS)
        self.assertEqual(lines["faults"][0], lines["page-faults"][0])

    def test_the_result_is_added_to_the_descriptor_that_is_named(self):
        (self.dir / "log").write_text("earlier\n")
        through = ["sh", "-c", 'exec "$@" 7>>log', "sh"]
        result = self.tool("bench", "-x,", *ONCE, "--log-fd", 7, "true", through=through)
        self.assertEqual(result.stdout, "")
        self.assertRegex((self.dir / "log").read_text(), rf"^earlier\n\d+,,{FAULTS},")
        self.assertIn("not open", self.tool("bench", "--log-fd", 7, "true", status=1).stderr)

    def test_a_tab_may_be_spelled_as_for_perf(self):
        output = self.tool("bench", "-x", r"\t", *ONCE, "true").stdout
        self.assertEqual(output.split("\t")[2], FAULTS)

    def test_csv_has_a_row_for_each_command_and_event(self):
        commands = [*touch(1000), ":::", *touch(500)]
        output = self.tool("bench", "--format", "csv", "-r", 3, "-e", FAULTS, *commands).stdout
        rows = [row for row in csv.DictReader(output.splitlines()) if row["event"] == FAULTS]
        self.assertEqual([row["verdict"] for row in rows], ["", "lower"])
        self.assertWithin(float(rows[1]["change"]), -500 / int(rows[0]["median"]), 0.02)

    def test_a_terminal_shows_progress_and_then_the_table(self):
        shown = run_on_terminal(self, [TOOL, "bench", "-r", 3, "-e", FAULTS, "true"])
        self.assertRegex(shown, r"(?s)\[#+ +\] run 3 of 4.*MEDIAN +MIN +SPREAD% +OUTLIERS")


class Conditions(BenchTest):
    def seen(self, *arguments, **options):
        """What the command printed."""
        output = self.tool("bench", *ONCE, "--show-output", *arguments, **options).stderr
        return "".join(line for line in output.splitlines(True) if "cacheblame: " not in line)

    def test_the_command_is_pinned_unless_told_otherwise(self):
        self.assertEqual(self.seen("nproc"), "1\n")
        self.assertEqual(self.seen("--no-pin", "nproc"), f"{len(CPUS)}\n")
        self.assertEqual(self.seen("-C", ",".join(map(str, CPUS)), "nproc"), f"{len(CPUS)}\n")

    def test_a_parallel_command_on_one_cpu_is_warned_of(self):
        faults = workload("faults")
        threaded = f"{faults} thread {{ touch 10 }} join"
        cases = [
            ([threaded], True),
            ([f"{threaded}; true"], True),
            (["--simulate", "-e", "instructions", threaded], True),
            (["sleep 60 & sleep 0; kill $!; wait"], True),
            ([f"{faults} touch 1; {faults} fork {{ touch 1 }} reap; true"], False),
            (["--no-pin", threaded], False),
            (["-C", ",".join(map(str, CPUS)), threaded], len(CPUS) == 1),
        ]
        for arguments, warned in cases:
            with self.subTest(arguments):
                report = self.json("bench", "-r", 1, "--shell", *arguments)
                self.assertEqual("threads-pinned" in warning_codes(report), warned)

    def test_threads_are_noticed_where_perf_events_are_refused(self):
        refuse = ["strace", "-o", "/dev/null", "-e", "inject=perf_event_open:error=EACCES"]
        script = "thread { nap 500000 } join".split()
        arguments = ["-r", 1, "-w", 0, "-e", "page-faults", workload("faults"), *script]
        codes = warning_codes(self.json("bench", *arguments, through=refuse))
        self.assertIn("threads-pinned", codes)
        self.assertNotIn("children-unwatched", codes)

    def test_addresses_are_fixed_unless_told_otherwise(self):
        for options, flag in ([], ADDR_NO_RANDOMIZE), (["--aslr"], 0):
            personality = self.seen(*options, "cat", "/proc/self/personality")
            self.assertEqual(int(personality, 16) & ADDR_NO_RANDOMIZE, flag)

    def test_the_stack_starts_at_one_address_whatever_the_environment(self):
        def start(*options):
            stat = self.seen(*options, "cat", "/proc/self/stat", through=["env", "-i"])
            return stat.split()[27]

        more = ["--env", "A=" + "a" * 1001, "--env", "B="]
        self.assertEqual(start(), start(*more))
        self.assertNotEqual(start("--no-pad"), start("--no-pad", *more))
        self.assertEqual(self.seen("--env", "A=kept", "printenv", "A"), "kept\n")


@needs_root
class Privileged(BenchTest):
    """The kernel takes a task's perf events when it runs a program that it may not read."""

    def setUp(self):
        super().setUp()
        self.dir.chmod(0o755)
        for name, mode in ("plain", 0o755), ("secret", 0o711), ("other", 0o711):
            shutil.copy(workload("faults"), self.dir / name)
            (self.dir / name).chmod(mode)

    def faults_and_warnings(self, *arguments, user=NOBODY):
        report = self.json("bench", *ONCE, "--user", user, *arguments)
        warnings = {
            warning["code"]: warning["message"]
            for warning in report["warnings"]
            if warning["code"].startswith(("children-", "not-counted"))
        }
        return events_of(report["results"][0])[FAULTS]["median"], warnings

    def test_such_a_command_has_no_count_unless_root_runs_it(self):
        faults, warnings = self.faults_and_warnings("./secret", "touch", 5000)
        self.assertEqual((faults, list(warnings)), (None, ["not-counted"]))
        self.assertIn("sudo cacheblame stat", warnings["not-counted"])
        faults, warnings = self.faults_and_warnings("./secret", "touch", 5000, user="root")
        self.assertBetween(faults, 5000, 5000 + EXEC_FAULTS)
        self.assertEqual(warnings, {})

    def test_such_a_child_is_named_even_after_more_programs_than_a_ring_holds(self):
        many = "for i in $(seq 1500); do ./plain; done"
        elsewhere = f"taskset -c {CPUS[0]} ./secret"
        line = f"./other; {many}; {elsewhere}; ./other; ./plain"
        _, warnings = self.faults_and_warnings("--shell", line)
        self.assertEqual(list(warnings), ["children-uncounted"])
        self.assertIn("leave out other, secret, with", warnings["children-uncounted"])

    def test_what_the_warm_up_showed_holds_for_that_command_alone(self):
        commands = ["./plain", ":::", "./secret", ":::", "./plain", "touch", 1]
        results = self.bench("-r", 2, "-e", FAULTS, "--user", NOBODY, "--", *commands)
        self.assertEqual([len(events[FAULTS]["runs"]) for events in results], [2, 0, 2])

    def test_a_median_that_holds_the_cost_of_watching_is_warned_of(self):
        for warmups, runs, warned in (0, 2, True), (0, 3, False), (1, 1, False):
            report = self.json("bench", "-w", warmups, "-r", runs, "-e", FAULTS, "./plain")
            self.assertEqual("first-run-watched" in warning_codes(report), warned)

    def test_other_children_give_no_warning(self):
        line = "./plain fork { touch 10 } reap; (:); sh -c 'kill -9 $$'; ./missing; exec ./plain"
        self.assertEqual(self.faults_and_warnings("--shell", line)[1], {})

    def test_it_says_so_when_it_could_not_keep_up(self):
        line = "kill -STOP $PPID; for i in $(seq 1500); do ./plain; done; kill -CONT $PPID"
        _, warnings = self.faults_and_warnings("--shell", line, user="root")
        self.assertEqual(list(warnings), ["children-unwatched"])


class Failing(BenchTest):
    def test_a_command_that_fails_in_a_later_run_leaves_nothing_and_shows_its_error(self):
        line = "test ! -e ran || { printf 'no\\033[2J luck\\n' >&2; exit 7; }; touch ran"
        result = self.tool("bench", "--db", "db", "-o", "out", "--shell", line, status=1)
        self.assertIn("no\\x1b[2J luck", result.stderr)
        self.assertIn("failed with status 7", result.stderr)
        self.assertEqual(os.listdir(self.dir), ["ran"])

    def test_any_exit_status_is_measured_on_request_and_said(self):
        def codes(*arguments):
            return warning_codes(self.json("bench", "--ignore-failure", "-r", 2, *arguments))

        command = [*touch(1000), "exit", 7]
        self.assertIn("--ignore-failure", self.tool("bench", *command, status=1).stderr)
        (events,) = self.bench("--ignore-failure", *ONCE, *command)
        self.assertBetween(events[FAULTS]["median"], 1000, 1000 + EXEC_FAULTS)
        self.assertIn("command-failed", codes(*command))
        self.assertIn("command-failed", codes("--simulate", "-r", 1, "false"))
        self.assertIn("statuses-differ", codes("mkdir", "once"))
        for arguments in ["--shell", "kill -9 $$"], ["--prepare", "false", "true"]:
            self.tool("bench", "--ignore-failure", *arguments, status=1)

    def test_only_the_end_of_standard_error_is_kept(self):
        flood = "head -c 50000000 /dev/zero >&2"
        freed = "until test $(stat -L -c %b /proc/$$/fd/2) -lt 8192; do sleep 0.02; done"
        line = (
            f"{flood}; {freed}; sleep 0.05; {flood}; printf '\\nlast %s' words >&2; {freed}; false"
        )
        self.assertIn("| last words", self.tool("bench", *ONCE, "--shell", line, status=1).stderr)

    def test_a_crash_and_a_missing_command_are_named(self):
        self.assertIn("signal 9", self.tool("bench", "--shell", "kill -9 $$", status=1).stderr)
        self.assertIn("no such command", self.tool("bench", "no-such-thing", status=1).stderr)

    def test_a_signal_ends_the_command_and_leaves_nothing(self):
        # The child speaks for itself: a shell holds signals back while it starts one.
        line = f"echo shell $$; {workload('faults')} ids nap 600000000; :"
        for options in [], ["--simulate"]:
            arguments = [*options, "--db", "db", "--show-output", "--shell", line]
            process = self.spawn(TOOL, "bench", *arguments, env={"TMPDIR": str(self.dir)})
            while not (shell := read_line(process.stderr)).startswith("shell "):
                pass
            child = int(read_line(process.stderr).split()[0])
            process.send_signal(signal.SIGTERM)
            self.assertIn("stopped by SIGTERM", self.finish(process, 1).stderr)
            self.assertFalse(os.path.exists(f"/proc/{shell.split()[1]}"))
            wait_until(lambda: has_ended(child), "the shell's child to end")
            self.assertEqual(os.listdir(self.dir), [])

    def test_bad_usage_is_refused_before_any_run(self):
        for options in (
            "-r 0",
            "-x , -j",
            "--log-fd 1 -o out",
            "-C 0 --no-pin",
            "-e no-such-event",
            "--simulate -e page-faults",
            "--name a --name b",
            "--db a -o ./a",
            "--label " + "x" * 300,
            ":::",
        ):
            with self.subTest(options):
                self.tool("bench", *options.split(), "touch", "ran", status=2)
        self.tool("bench", "--db", "nowhere/db", "touch", "ran", status=1)
        self.tool("bench", "-e", "software/config=999/u", "touch", "ran", status=1)
        self.assertEqual(os.listdir(self.dir), [])

    @unittest.skipIf(has_pmu(), "needs a machine without a PMU")
    def test_a_hardware_event_is_never_replaced(self):
        self.assertIn("--simulate", self.tool("bench", "-e", "cycles", "true", status=1).stderr)


class Comparing(BenchTest):
    """The noise is the workload's, from the seed; the machine adds a fault or two at most."""

    def verdict(self, seed, other_pages):
        (self.dir / "state").write_text(str(seed))
        first, second = ([workload("jitter"), "state", n, 20] for n in (1000, other_pages))
        _, events = self.bench("--seed", seed, "-e", FAULTS, "--", *first, ":::", *second)
        self.assertGreater(events[FAULTS]["max"] - events[FAULTS]["min"], 5)
        return events[FAULTS]["change"]["verdict"]

    def test_a_command_differs_from_itself_in_at_most_one_of_twenty_trials(self):
        verdicts = [self.verdict(seed, 1000) for seed in range(20)]
        self.assertGreaterEqual(verdicts.count("same"), 19, verdicts)

    def test_five_percent_more_faults_are_always_caught(self):
        self.assertEqual([self.verdict(seed, 1053) for seed in range(20)], ["higher"] * 20)


class Simulating(BenchTest):
    def test_columns_miss_several_times_as_often_as_rows_and_again_the_same(self):
        side = 1024
        walks = [workload("matrix"), "rows", side, ":::", workload("matrix"), "columns", side]
        rows, columns = self.bench("--simulate", "-r", 1, *walks)
        again = self.bench("--simulate", "-r", 1, *walks, env={"ANOTHER": "x" * 99})
        misses = "L1-dcache-load-misses"
        self.assertWithin(rows[misses]["median"], side**2 / 8, slack=5000)
        self.assertWithin(columns[misses]["median"], side**2, slack=5000)
        for first, second in zip((rows, columns), again):
            for name in misses, "cache-misses", "instructions":
                self.assertEqual(first[name]["source"], "simulated")
                self.assertWithin(second[name]["median"], first[name]["median"], 0.001)

    def test_children_are_included_and_a_fork_without_exec_is_warned_of(self):
        walk = f"{workload('matrix')} columns 512"
        options = ["--simulate", "-r", 1, "-e", "L1-dcache-load-misses", "--shell"]
        report = self.json("bench", *options, f"{walk}; {walk}; true")
        self.assertWithin(report["results"][0]["events"][0]["median"], 2 * 512**2, slack=15000)
        self.assertEqual(warning_codes(report), [])
        report = self.json("bench", *options, "(true); true")
        self.assertEqual(warning_codes(report), ["simulation-forked"])

    @needs_root
    def test_under_sudo_the_command_and_a_new_database_are_the_callers(self):
        self.dir.chmod(0o755)
        sudo = {"SUDO_UID": str(NOBODY), "SUDO_GID": str(NOBODY)}
        arguments = ["--simulate", "-r", 1, "--db", "db", "--shell", f"test $(id -u) = {NOBODY}"]
        self.tool("bench", *arguments, env=sudo)
        self.assertEqual((self.dir / "db").stat().st_uid, NOBODY)

    def test_a_missing_valgrind_is_named(self):
        result = self.tool("bench", "--simulate", "/bin/true", env={"PATH": "/none"}, status=1)
        self.assertIn("install valgrind", result.stderr)
