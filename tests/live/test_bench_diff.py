# SPDX-License-Identifier: BSD-2-Clause
"""`diff` of two results of `bench`."""

import csv
import json

from tests.support.bench import FAULTS, SAMPLES, BenchTest, events_of, touch
from tests.support.tool import TOOL, warning_codes


class Diffing(BenchTest):
    """In the sample, `parse` has 2,050 faults or so."""

    OLD = SAMPLES / "bench-1.json"

    def changed(self, event=FAULTS, factor=1.0, top={}, **keys):
        report = json.loads(self.OLD.read_text())
        entry = events_of(report["results"][0])[event]
        entry.update({"runs": [round(value * factor) for value in entry["runs"]], **keys})
        (self.dir / "new.json").write_text(json.dumps({**report, **top}))
        return "new.json"

    def test_what_bench_writes_is_compared(self):
        for name, pages in ("old", 1000), ("new", 1100):
            self.tool("bench", "-r", 3, "-e", FAULTS, "-j", "-o", name, *touch(pages))
        event = events_of(self.json("diff", "old", "new")["results"][0])[FAULTS]
        self.assertWithin(event["new"]["median"] - event["old"]["median"], 100, slack=3)
        self.assertEqual(event["change"]["verdict"], "higher")
        self.assertRegex(self.tool("diff", "old", "new").stdout, rf"{FAULTS} .* higher")

    def test_the_limit_fails_only_a_rise_beyond_it(self):
        for factor, limit, status in (1.1, 5, 3), (1.1, 15, 0), (0.5, 5, 0), (1, 0, 0):
            new = self.changed(factor=factor)
            self.tool("diff", "--fail-over", limit, self.OLD, new, status=status)

    def test_a_rise_within_the_noise_is_said_and_passes(self):
        new = self.changed(runs=[1000, 1500, 2300, 3100, 3600])
        self.assertIn("within its noise", self.tool("diff", "--fail-over", 5, self.OLD, new).stderr)

    def test_a_fall_that_the_runs_cannot_settle_is_unclear(self):
        new = self.changed(runs=[10, 20, 1900])
        self.assertRegex(self.tool("diff", self.OLD, new).stdout, rf"{FAULTS} .* unclear\n")
        self.assertRegex(self.tool("diff", self.OLD, self.OLD).stdout, rf"{FAULTS} .* same\n")

    def test_commands_of_one_name_are_paired_in_their_order(self):
        report = json.loads(self.OLD.read_text())
        small = report["results"][0]
        large = json.loads((self.dir / self.changed(factor=5)).read_text())["results"][0]
        other = {**small, "name": "other"}
        for name, results in ("old", [small, large]), ("new", [other, large, large]):
            (self.dir / name).write_text(json.dumps({**report, "results": results}))
        pairs = self.json("diff", "--fail-over", 5, "old", "new", status=3)["results"]
        self.assertEqual([events_of(pair)[FAULTS]["over_limit"] for pair in pairs], [True, False])

    def test_time_fails_the_limit_only_when_it_is_named(self):
        new = self.changed("wall-time", runs=[10**9] * 5)
        self.tool("diff", "--fail-over", 5, self.OLD, new)
        self.tool("diff", "--fail-over", 5, "-e", "wall-time", self.OLD, new, status=3)
        self.tool("diff", "--fail-over", 5, "-e", "mistyped", self.OLD, new, status=1)

    def test_a_bound_on_memory_is_marked_and_leaves_its_end_of_the_interval_open(self):
        def compared(*files):
            rows = csv.DictReader(self.tool("diff", "--format", "csv", *files).stdout.splitlines())
            (row,) = [row for row in rows if row["event"] == "peak-memory"]
            return row

        for name, mib, at_most in ("bound", 4, True), ("exact", 10, False):
            path = self.dir / self.changed("peak-memory", runs=[mib << 20] * 5, at_most=at_most)
            path.rename(self.dir / name)
        rise, fall = compared("bound", "exact"), compared("exact", "bound")
        self.assertEqual((rise["old_at_most"], rise["new_at_most"]), ("1", "0"))
        self.assertEqual((rise["verdict"], fall["verdict"]), ("higher", "lower"))
        # The other ends are half a MiB from the difference.
        self.assertEqual((float(rise["change_low"]), rise["change_high"]), (5.5 / 4, ""))
        self.assertEqual((float(fall["change_low"]), float(fall["change_high"])), (-1, -5.5 / 10))

    def test_simulated_is_never_compared_with_measured(self):
        result = self.tool("diff", self.OLD, self.changed(source="simulated"), status=1)
        self.assertIn("new.json is simulated", result.stderr)
        self.assertEqual(result.stdout, "")

    def test_other_cpus_setups_and_encodings_are_warned_of(self):
        for code, changes in (
            ("different-cpus", {"top": {"cpu": "another"}}),
            ("different-setups", {"top": {"setup": "another"}}),
            ("not-compared", {"encoding": "another"}),
        ):
            report = self.json("diff", self.OLD, self.changed(**changes))
            self.assertEqual(warning_codes(report), [code])

    def test_every_stored_warning_is_passed_on(self):
        stored = [{"code": f"code-{n}", "message": str(n)} for n in range(100)]
        report = self.json("diff", self.OLD, self.changed(top={"warnings": stored}))
        self.assertEqual(warning_codes(report), [warning["code"] for warning in stored])

    def test_a_file_may_be_saved_in_other_ways_or_piped(self):
        text = json.dumps(json.loads(self.OLD.read_text()), indent=2).replace("\n", "\r\n")
        expected = self.tool("diff", self.OLD, self.OLD).stdout
        for encoding in "utf-8-sig", "utf-16":
            (self.dir / "saved").write_text(text, encoding)
            self.assertEqual(self.tool("diff", "saved", "saved").stdout, expected)
        piped = self.spawn("bash", "-c", f"'{TOOL}' diff <(cat saved) <(cat saved)")
        self.assertEqual(self.finish(piped).stdout, expected)

    def test_a_damaged_or_newer_file_is_refused_by_name(self):
        for changes, message in (
            ({"top": {"schema": 2}}, "new.json has schema 2"),
            ({"top": {"results": []}}, '"results"'),
            ({"runs": [1, -1]}, '"runs"'),
            ({"runs": []}, '"runs"'),
            ({"source": "guessed"}, '"source"'),
        ):
            result = self.tool("diff", self.OLD, self.changed(**changes), status=1)
            self.assertIn(message, result.stderr)
