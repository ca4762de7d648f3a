# SPDX-License-Identifier: BSD-2-Clause
"""`diff` on real recordings of page faults, against what the workloads were built to do."""

import shutil

from tests.support.built import BuildTest
from tests.support.tool import ROOT, ToolTest, needs_root, rows_where, warning_codes, workload

STORY = ROOT / "tests/unit/profile/version-1.pb.gz"


@needs_root
class Recordings(ToolTest):
    def record(self, name, rounds, period=7, event="page-faults"):
        """A round is 100 faults."""
        command = [workload("three_paths"), rounds, 10]
        self.tool("record", "-e", event, "-c", period, "-o", name, "--", *command)

    def test_twice_the_work_doubles_each_path_and_keeps_its_share(self):
        self.record("old", 150)
        self.record("new", 300, period=13)
        (row,) = rows_where(self.json("diff", "old", "new"), function="path_sixty")
        self.assertWithin(row["total"]["change"], 9_000, 0.05)
        self.assertEqual(row["total"]["verdict"], "higher")
        focused = self.json("diff", "old", "new", "--function", "path_thirty")
        self.assertWithin(focused["total"]["change"], 4_500, 0.05)
        (row,) = rows_where(self.json("diff", "old", "new", "-n"), function="path_sixty")
        self.assertEqual(row["total"]["verdict"], "noise")

        failed = self.tool("diff", "old", "new", "--fail-over", "90%", "-o", "table", status=3)
        self.assertRegex(failed.stderr, r"page-faults grew by 99\.\d%, over the limit of 90%")
        self.assertIn("path_sixty", (self.dir / "table").read_text())
        self.tool("diff", "old", "new", "--fail-over", 101)
        self.tool("diff", "new", "old", "--fail-over", 0)

    def test_the_same_work_passes_a_limit_of_nothing(self):
        self.record("old", 100, period=97)
        self.record("new", 100, period=11)
        for options in [], ["--normalise"], ["--function", "path_ten"]:
            diff = self.json("diff", "old", "new", "--fail-over", 0, *options)
            self.assertEqual(diff["total"]["verdict"], "noise")

    def test_unequal_durations_are_no_warning_for_two_whole_runs_of_a_command(self):
        self.tool("record", "-o", "short", "--", "true")
        self.tool("record", "-o", "long", "--", "sleep", 0.3)
        self.tool("record", "-o", "cut", "-d", 0.01, "--", "sleep", 600)
        whole = self.json("diff", "short", "long")
        self.assertNotIn("durations-differ", warning_codes(whole))
        cut = self.json("diff", "cut", "long")
        shorter, longer = sorted(cut[side]["duration_ns"] for side in ("old", "new"))
        self.assertEqual("durations-differ" in warning_codes(cut), longer > 1.25 * shorter)

    def test_a_warning_of_the_recording_is_a_short_line_and_whole_on_request(self):
        self.record("old", 1, period=100)
        (whole,) = rows_where({"rows": self.json("report", "old")["warnings"]}, code="round-period")
        for command in ["report", "old"], ["diff", "old", "old"]:
            brief = self.tool(*command).stderr
            self.assertRegex(brief, r"(?m)^cacheblame: warning: .{0,15}a round period .{30,55}$")
            self.assertIn("(see -v)", brief)
            self.assertIn(whole["message"], self.tool(*command, "-v").stderr)

    def test_other_events_are_refused(self):
        self.record("old", 1, event="minor-faults")
        self.record("new", 1)
        result = self.tool("diff", "old", "new", status=1)
        self.assertIn("old has minor-faults, and new has page-faults", result.stderr)
        self.assertEqual(result.stdout, "")


@needs_root
class Libraries(BuildTest):
    def record_build(self, name, version, in_a, in_b):
        """Each of the three files has a function `work`."""
        work = '#include "touch.h"\nstatic KEEP void work(void) { TOUCH(N); }\n'
        main = "void a(void), b(void);\nint main(void) { work(); a(); b(); }"
        self.write({"library.c": work + "void F(void) { work(); }", "program.c": work + main})
        self.shell(
            f"gcc -shared -fPIC -DF=a -DN={in_a} library.c -o liba.so.{version};"
            f"gcc -shared -fPIC -DF=b -DN={in_b} library.c -o libb.so.{version};"
            f'gcc -DN=100 program.c "$PWD"/lib[ab].so.{version} -o {name}'
        )
        self.record(f"./{name}")
        (self.dir / "cacheblame.pb.gz").rename(self.dir / f"{name}.pb.gz")

    def test_a_rise_in_one_library_is_not_hidden_by_the_fall_of_a_namesake_in_another(self):
        self.record_build("old", 1, 50, 250)
        self.record_build("new", 2, 250, 50)
        diff = self.json("diff", "old.pb.gz", "new.pb.gz")
        for name, change in {"work [liba.so]": 200, "work [libb.so]": -200, "work": 0}.items():
            (row,) = rows_where(diff, function=name)
            self.assertWithin(row["change"], change, slack=3)
        self.assertTrue(rows_where(diff, function="a"))


class Files(ToolTest):
    def test_filters_apply_to_both_sides(self):
        diff = self.json("diff", STORY, STORY, "--by", "process", "--comm", "web")
        self.assertEqual(
            [(row["comm"], row["old"]["weight"], row["new"]["weight"]) for row in diff["rows"]],
            [("web", 512_000, 512_000)],
        )

    def test_bad_input_gets_one_error_that_names_the_file(self):
        shutil.copy(STORY, self.dir / "old")
        (self.dir / "perf.data").write_bytes(b"PERFILE2" + bytes(200))
        for arguments, status, message in [
            (["old"], 2, "OLD NEW"),
            (["old", "missing"], 1, "missing"),
            (["old", "perf.data"], 1, "perf"),
            (["old", STORY, "--comm", "nobody"], 1, "old: no process matches"),
            (["old", STORY, "--sort", "colour"], 2, "no column 'colour'"),
            (["old", STORY, "-o", "old"], 2, "would overwrite"),
        ]:
            with self.subTest(arguments):
                result = self.tool("diff", *arguments, status=status)
                self.assertIn(message, result.stderr)
                self.assertEqual((result.stderr.count("cacheblame: "), result.stdout), (1, ""))
        self.assertEqual((self.dir / "old").read_bytes(), STORY.read_bytes())
