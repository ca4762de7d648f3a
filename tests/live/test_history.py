# SPDX-License-Identifier: BSD-2-Clause
"""The database of `bench`, and `history`."""

import csv
import json
import os
import re
import shutil
import signal
import statistics

from tests.support.bench import FAULTS, SAMPLES, BenchTest, database, events_of, touch
from tests.support.terminal import run_on_terminal
from tests.support.tool import TOOL, warning_codes

STORE = ["bench", "-r", 2, "-w", 0, "-e", FAULTS, "--db", "bench.db"]
ROLES = {"instructions": "instructions", "cache-misses": "miss"}


class HistoryTest(BenchTest):
    def history(self, *arguments, **options):
        return self.json("history", "--db", "bench.db", *arguments, **options)

    def points(self, *arguments, event=FAULTS, **options):
        return events_of(self.history(*arguments, **options)["benchmarks"][0])[event]["points"]

    def labels(self):
        return [point["label"] for point in self.points()]


class Storing(HistoryTest):
    def test_every_run_is_stored_with_its_commit_machine_and_encoding(self):
        def git(*arguments):
            identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
            return self.finish(self.spawn("git", *identity, *arguments)).stdout.strip()

        (self.dir / "source").touch()
        git("init")
        git("add", "source")
        git("commit", "-m", "first")
        git("tag", "-a", "-m", "one", "v1")
        (events,) = self.bench(*STORE[1:], "--label", "clean", *touch(1000))
        (self.dir / "source").write_text("edited")
        self.tool(*STORE, *touch(1000))
        clean, edited = self.points()
        self.assertEqual((clean["label"], clean["runs"]), ("clean", events[FAULTS]["runs"]))
        self.assertEqual(clean["commit"], git("rev-parse", "HEAD"))
        self.assertEqual(edited["commit"], clean["commit"] + "-dirty")
        self.assertEqual((clean["host"], clean["kernel"]), os.uname()[1:3])
        self.assertIn(("software:0x2:u",), self.query("SELECT encoding FROM metrics"))
        self.assertEqual(self.query("PRAGMA user_version"), [(1,)])

    def test_a_failing_command_adds_nothing(self):
        self.tool(*STORE, "true")
        before = (self.dir / "bench.db").read_bytes()
        self.tool(*STORE, "true", ":::", "false", status=1)
        self.assertEqual((self.dir / "bench.db").read_bytes(), before)

    def test_writers_that_start_at_once_lose_nothing(self):
        labels = [str(number) for number in range(12)]
        for writer in [self.spawn(TOOL, *STORE, "--label", label, "true") for label in labels]:
            self.finish(writer)
        self.assertCountEqual(self.labels(), labels)
        self.assertEqual(self.query("SELECT count(*) FROM runs"), [(12 * 3 * 2,)])

    def killed_at(self, call, number):
        """Whether a writer made that many such calls, and was killed as it began the last."""
        trace = ["strace", "-o", "/dev/null", "-e", f"inject={call}:signal=KILL:when={number}"]
        result = self.tool(*STORE, "--label", "killed", "true", through=trace, status=None)
        self.assertIn(result.returncode, (0, -signal.SIGKILL), result.stderr)
        return result.returncode != 0

    def test_a_kill_at_any_write_loses_nothing_that_was_stored(self):
        self.tool(*STORE, "--label", "kept", "true")
        kept = self.points()
        for call in "pwrite64", "/^unlink":
            number = 1
            while self.killed_at(call, number):
                self.assertEqual(self.points(), kept, f"after {call} {number}")
                number += 1 if number < 3 else 3
            self.assertGreater(number, 1)
            kept = self.points()
        self.assertEqual(self.labels(), ["kept", "killed", "killed"])
        self.assertEqual(self.query("PRAGMA integrity_check"), [("ok",)])

    def test_a_kill_while_the_database_is_made_leaves_it_usable(self):
        for number in 1, 2, 3, 5, 9:
            (self.dir / "bench.db").unlink(missing_ok=True)
            self.assertTrue(self.killed_at("pwrite64", number))
            self.tool(*STORE, "--label", "next", "true")
            self.assertEqual(self.labels(), ["next"])

    def assertRefused(self, message):
        def state():
            return {path: (path.read_bytes(), path.stat().st_mtime) for path in self.dir.iterdir()}

        before = state()
        for command in [*STORE, "touch", "ran"], ["history", "--db", "bench.db"]:
            self.assertIn(message, self.tool(*command, status=1).stderr)
        self.assertEqual(state(), before)

    def test_a_newer_database_is_refused_by_name_and_left_untouched(self):
        self.tool(*STORE, "true")
        self.query("PRAGMA user_version = 2")
        self.assertRefused("bench.db has schema version 2, from a newer cacheblame")
        self.query("PRAGMA journal_mode = WAL")
        self.assertRefused("bench.db has schema version 2")

    def test_another_programs_file_is_refused_and_left_untouched(self):
        self.query("CREATE TABLE theirs (x)")
        self.assertRefused("bench.db is not a database of cacheblame's")
        (self.dir / "bench.db").write_text("notes\n")
        self.assertRefused("bench.db is not a database of cacheblame's")

    def test_names_that_sqlite_treats_specially_are_plain_files(self):
        for name in ":memory:", "file:a?mode=memory":
            self.tool(*STORE, "--db", name, "true")
            self.assertEqual(len(self.points("--db", name)), 1)

    def test_a_missing_database_is_not_made_by_reading_it(self):
        self.assertIn("bench --db", self.tool("history", status=1).stderr)
        self.assertEqual(os.listdir(self.dir), [])

    def test_a_database_of_version_1_opens_and_takes_more(self):
        shutil.copy(SAMPLES / "history-1.db", self.dir / "bench.db")
        self.assertEqual(self.labels(), ["v1", "v2"])
        old, new = self.points()
        self.assertWithin(new["median"] - old["median"], 1000, slack=3)
        self.assertEqual((new["commit"], new["verdict"]), ("2222222", "higher"))
        self.tool(*STORE, "true")
        self.assertEqual(len(self.history()["benchmarks"]), 2)


class Trends(HistoryTest):
    """Results are made up, and written through the schema that the manual describes."""

    def setUp(self):
        super().setUp()
        shutil.copy(SAMPLES / "history-1.db", self.dir / "bench.db")
        with database(self.dir / "bench.db") as db:
            db.execute("PRAGMA foreign_keys = ON")
            db.execute("DELETE FROM benches")

    def add(self, *results, cpu="one", source="hardware", name="parse", label=None):
        """Each result is a count of faults, or one for each event. A list holds each run's."""
        with database(self.dir / "bench.db") as db:
            db.execute("PRAGMA synchronous = OFF")

            def insert(table, **row):
                sql = f"INSERT INTO {table} ({','.join(row)}) VALUES ({','.join('?' * len(row))})"
                return db.execute(sql, list(row.values())).lastrowid

            for counts in results:
                bench = insert("benches", cpu=cpu, label=label)
                result = insert("results", bench=bench, name=name, command=name)
                for event, value in (counts if type(counts) is dict else {FAULTS: counts}).items():
                    texts = {"name": event, "source": source, "role": ROLES.get(event)}
                    texts["unit"] = "ns" if event == "wall-time" else "count"
                    texts["level"] = "LLC" if event == "cache-misses" else None
                    metric = insert("metrics", result=result, at_most=0, state="exact", **texts)
                    for run, each in enumerate(value if type(value) is list else [value] * 3):
                        insert("runs", metric=metric, run=run + 1, value=each)

    def test_the_threshold_is_the_outer_fence_of_the_last_thirty_changes(self):
        values = [1000, 5000] * 10 + [100000 + i * i * 37 % 1000 for i in range(32)]
        self.add(*values)
        sizes = [abs(new / old - 1) for old, new in zip(values, values[1:])]
        q1, _, q3 = statistics.quantiles(sizes[-31:-1], method="inclusive")
        self.assertAlmostEqual(self.points()[-1]["threshold"], q3 + 3 * (q3 - q1))

    def test_one_rise_is_significant_for_a_steady_benchmark_and_not_for_a_noisy_one(self):
        self.add(*[10000, 10010] * 6, 10500, name="steady")
        self.add(*[10800, 10010] * 6, 10500, name="noisy")
        self.assertEqual(self.points("--name", "steady")[-1]["verdict"], "higher")
        self.assertEqual(self.points("--name", "noisy")[-1]["verdict"], "same")
        self.history("--name", "steady", "--fail-over", 2, status=3)
        self.history("--name", "steady", "--fail-over", 6)
        self.assertIn("within-noise", warning_codes(self.history("--name=noisy", "--fail-over=2")))

    def test_a_program_that_is_made_worse_and_reverted_fails_the_limit_each_time(self):
        good, bad = 100000, 182000
        for name, source, values in [
            ("now and then", "simulated", [good, good, bad, good, good, bad, good, bad]),
            ("every time", "simulated", [good, 103000] * 6),
            ("single runs", "simulated", [[good], [bad]] * 6),
            ("two runs that differ", "simulated", [[good, good + 9], [bad, bad + 9]] * 6),
            ("faults", "software", [good, 103000] * 6),
            (
                "beyond any drift",
                "hardware",
                [[n - 3000, n, n + 3000] * 3 for n in [good, bad] * 6],
            ),
            (
                "amid small drift",
                "hardware",
                [good, good + 90, 105000, 105070] * 4 + [good, 105000],
            ),
        ]:
            with self.subTest(name):
                self.add(*values, name=name, source=source)
                self.history("--name", name, "--fail-over", 2, status=3)

    def test_a_large_change_that_the_runs_cannot_settle_is_shown_as_unclear(self):
        self.add([100, 2000, 9000], [90, 100, 110], name="wide")
        self.add([1000, 1001, 1002], [1001, 1002, 1003], name="tight")
        for name, shown in ("wide", "unclear"), ("tight", "same"):
            arguments = ["history", "--db", "bench.db", "--name", name]
            self.assertRegex(self.tool(*arguments).stdout, rf"{FAULTS} .* {shown}\n")
            point = self.points("--name", name)[-1]
            self.assertEqual((point["verdict"], point["unclear"]), ("same", shown == "unclear"))
            *_, row = csv.DictReader(self.tool(*arguments, "--format", "csv").stdout.splitlines())
            self.assertEqual((row["verdict"], int(row["unclear"])), ("same", shown == "unclear"))

    def test_commands_of_one_name_are_each_held_against_their_own_past(self):
        for pages in 1000, 5000:
            self.tool(*STORE, "-r", 3, "--name=a", "--name=a", *touch(pages), ":::", *touch(9000))
        report = self.history("--fail-over", 5, status=3)
        self.assertIn("repeated-name", warning_codes(report))
        latest = [events_of(each)[FAULTS]["points"][-1] for each in report["benchmarks"]]
        self.assertEqual([point["over_limit"] for point in latest], [True, False])

    def test_command_lines_that_differ_get_a_hint_and_each_warning_once(self):
        for number in range(1, 6):
            self.add(1000, name=f"parse-v{number}")
            for code, message in [
                ("no-pmu", "cannot count cycles"),
                ("busy", f"the machine is busy: {number} tasks"),
                ("command-failed", f"parse-v{number} exited with status {1 + (number == 2)}"),
            ]:
                self.query("INSERT INTO warnings SELECT max(id), ?, ? FROM benches", code, message)
        report = self.history("--fail-over", 5)
        codes = ["single-results", "not-checked", "no-pmu", "busy", *["command-failed"] * 2]
        self.assertEqual(warning_codes(report), codes)
        hint, *_, usual, odd = (warning["message"] for warning in report["warnings"])
        self.assertRegex(hint, "^5 command lines .* --name")
        self.assertRegex(usual, r"^in result \d+, and likewise in (result \d+[,:] ){3}parse-v5 ")
        self.assertRegex(odd, r"^in result \d+: parse-v2 exited with status 2$")
        page = self.tool("history", "--db", "bench.db", "--format", "html").stdout
        self.assertEqual(re.findall(r'"charts": ?(..)', page), ["[]"] * 5)

    def test_a_new_benchmark_beside_one_with_a_past_gets_no_hint(self):
        self.add(1000, 1000)
        self.add(1000, name="new")
        self.assertEqual(warning_codes(self.history()), [])

    def test_a_change_of_cpu_is_said_once_for_all_benchmarks(self):
        for cpu in "one", "two":
            for name in "parse", "emit":
                self.add(1000, name=name, cpu=cpu)
        (warning,) = self.history()["warnings"]
        self.assertRegex(warning["message"], "^in parse, and likewise in emit: .*--across-cpus")

    def test_one_mistyped_event_among_several_is_not_passed_silently(self):
        self.add(1000, 1000)
        (warning,) = self.history("--fail-over", 1, "-e", "page-faults,typo")["warnings"]
        self.assertIn("'typo'", warning["message"])

    def test_only_the_latest_result_can_fail_the_limit(self):
        self.add(1000)
        self.assertIn("not-checked", warning_codes(self.history("--fail-over", 5)))
        self.add(1050)
        self.history("--fail-over", 5)
        self.history("--fail-over", 4.9, status=3)
        self.add(1050)
        self.history("--fail-over", 0)

    def test_a_mistyped_filter_does_not_pass(self):
        self.add(1000, 2000)
        for option in "--name", "-e":
            self.tool("history", "--db", "bench.db", "--fail-over", 1, option, "typo", status=1)

    def test_different_cpus_are_compared_only_on_request_and_with_a_warning(self):
        self.add(1000, 1500)
        self.add(3000, cpu="two")
        report = self.history("--fail-over", 5)
        self.assertEqual([each["cpu"] for each in report["benchmarks"]], ["one", "two"])
        self.assertEqual(warning_codes(report), ["different-cpus", "not-checked"])
        report = self.history("--fail-over", 5, "--across-cpus", status=3)
        self.assertEqual(warning_codes(report), ["different-cpus", "over-limit"])

    def test_simulated_results_stay_apart_from_measured_ones(self):
        self.add(1000)
        self.add(3000, source="simulated")
        report = self.history("--fail-over", 5, "--across-cpus")
        self.assertEqual([each["simulated"] for each in report["benchmarks"]], [False, True])

    def test_time_is_explained_by_instructions_and_misses_together(self):
        for work in 10**6, 2 * 10**6:
            for misses in 10**4, 2 * 10**4, 3 * 10**4:
                time = 5000 + work // 2 + 80 * misses
                self.add({"instructions": work, "cache-misses": misses, "wall-time": time})
        model = self.history()["benchmarks"][0]["time_model"]
        for key, value in {"r2": 1, "ns_per_instruction": 0.5, "ns_per_miss": 80}.items():
            self.assertAlmostEqual(model[key], value)
        self.assertAlmostEqual(model["r2_instructions"] + model["r2_misses"], 1)
        self.assertIn("together explain 100%", self.tool("history", "--db", "bench.db").stdout)

    def test_the_table_csv_and_chart_show_each_result_with_names_as_text(self):
        name = '<script>"x"</script>\033[2J'
        self.add(1000, 1000, 2000, name=name, label=name)
        table, rows, page = (
            self.tool("history", "--db", "bench.db", "--format", form).stdout
            for form in ("table", "csv", "html")
        )
        self.assertNotIn("\033", table + rows + page)
        self.assertIn("* 2,000", table)
        medians = [row["median"] for row in csv.DictReader(rows.splitlines())]
        self.assertEqual(medians, ["1000", "1000", "2000"])
        parts = [json.loads(part) for part in re.findall(r'class="part">([^<]*)</script>', page)]
        self.assertTrue(parts[0]["section"].startswith('<script>"x"</script>'))
        (chart,) = parts[2]["charts"]
        self.assertEqual([point[1] for point in chart["points"]], [1000, 1000, 2000])
        self.assertEqual(chart["points"][2][3], "higher")

    def test_a_narrow_terminal_shows_the_trend_of_every_event(self):
        for base in 100, 200:
            self.add({f"a-long-event-name-{i}": base + i for i in range(9)})
        shown = run_on_terminal(self, [TOOL, "history", "--db", "bench.db"], columns=80)
        for i in range(9):
            self.assertIn(f" {100 + i}", shown)

    def test_an_event_that_the_latest_result_lacks_is_not_passed_silently(self):
        self.add({"instructions": 1, "cache-misses": 1}, {"instructions": 1})
        self.assertIn("cache-misses", self.history("--fail-over", 1)["warnings"][0]["message"])

    def test_a_page_is_not_written_to_a_terminal(self):
        self.add(1000)
        command = [TOOL, "history", "--db", "bench.db", "--format", "html"]
        self.assertIn("-o page.html", run_on_terminal(self, command, status=2))

    def test_the_output_never_replaces_the_database(self):
        self.add(1000)
        self.tool("history", "--db", "bench.db", "-o", self.dir / "bench.db", status=2)
        self.assertEqual(len(self.points()), 1)
