# SPDX-License-Identifier: BSD-2-Clause
"""The HTML pages in headless Chromium, by keys and clicks. made.h tells STORY's figures."""

import json
import shutil
import unittest

from tests.support.bench import FAULTS, SAMPLES, database
from tests.support.browser import Browser, has_browser
from tests.support.cgroups import private_cgroup
from tests.support.tool import ROOT, ToolTest, needs_root, workload

STORY = ROOT / "tests/unit/profile/version-1.pb.gz"
WEB = "/services/web.service"
HOSTILE = "</script><img src=x onerror=alert(1)>"
# The kernel keeps 15 bytes of a process's name.
HOSTILE_COMM = "</script><img>"
ROW_HEIGHT = 21


@unittest.skipUnless(has_browser(), "needs chromium and chromedriver")
class Page(ToolTest):
    time_limit = 240

    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def tearDown(self):
        self.assertEqual(self.browser.console(), [])

    def open(self, *command, theme="light", status=0):
        self.tool(*command, "--format", "html", "-o", "page.html", status=status)
        self.browser.open(self.dir / "page.html", theme)

    def record(self, name, *command, options=()):
        self.tool("record", "-e", "page-faults", "-c", 7, "-o", name, *options, "--", *command)

    def frame(self):
        return self.browser.texts(".details > *")

    def click_frame(self, across, level):
        self.browser.click_at("canvas", across, level * ROW_HEIGHT + 10)

    def pixel(self, across, level):
        """Red, green and blue, above the text of a frame."""
        script = """
            const canvas = document.querySelector("canvas");
            const copy = new OffscreenCanvas(1, 1).getContext("2d");
            copy.drawImage(canvas, -Math.round(arguments[0] * canvas.width), -arguments[1]);
            return [...copy.getImageData(0, 0, 1, 1).data].slice(0, 3);"""
        return self.browser.run(script, across, level * ROW_HEIGHT + 2)

    def redness(self, across, level):
        red, _, blue = self.pixel(across, level)
        return red - blue

    def rows(self, section, table=0):
        script = """
            const table = document.querySelectorAll(`#${arguments[0]} table`)[arguments[1]];
            const rows = table.querySelectorAll("tr:not(.detail)");
            return [...rows].map((row) => [...row.cells].map((cell) => cell.textContent));"""
        titles, *rows = self.browser.run(script, section, table)
        return [dict(zip(titles, row)) for row in rows]

    def row(self, section, title, text, table=0):
        (row,) = [row for row in self.rows(section, table) if row[title] == text]
        return row

    @needs_root
    def test_layouts_and_listings_are_drawn(self):
        self.tool("record", "-e", "page-faults", "-c", 1, "--", workload("field_faults"))
        self.open("report", "--with-source")
        self.assertEqual(
            self.row("fields", "FIELD", "struct page_pair.first")["page-faults"], "300"
        )
        layout = '.type-layout[aria-label="struct page_pair"]'
        self.assertEqual(self.browser.texts(f"{layout} .hot span"), ["first"])
        self.assertEqual(self.browser.texts(f"{layout} .warm span"), ["second"])
        self.assertEqual(self.browser.texts(f"{layout} .skipped"), ["63 more lines"] * 2)
        self.assertRegex(self.browser.texts(".listing summary b")[0], r"^\d.*% in touch")
        self.assertIn("        pairs[i].first = i;", self.browser.texts(".listing .code"))
        # A table starts with twelve rows, and rows without a change have no fixed order.
        self.open("diff", "--function", "^touch", "cacheblame.pb.gz", "cacheblame.pb.gz")
        self.assertEqual(self.row("fields", "FIELD", "struct page_pair.second")["NEW"], "100")
        self.assertIn("touch", [row["FUNCTION"] for row in self.rows("lines")])

    def test_objects_and_contended_lines_have_sections_and_their_findings_lead(self):
        self.open("report", ROOT / "tests/unit/profile/version-2-data.pb.gz")
        row = self.row("data", "OBJECT", "[mapped by make_table]")
        self.assertEqual((row["SHARE"], row["SIZE"]), ("60.0%", "1.0 GiB"))
        self.assertEqual(self.row("sharing", "OBJECT", "stats")["VERDICT"], "false-sharing")
        self.assertRegex(self.browser.texts("#sharing .uses")[0], r"8 +writes .* worker-1 ")
        self.assertIn("False sharing: threads worker-0", self.browser.texts(".findings")[0])

    def test_the_flame_graph_follows_clicks_and_keys(self):
        self.open("report", STORY)
        self.assertEqual(self.frame()[:2], ["all", "1,512,030 cache-misses"])
        self.click_frame(0.9, 1)
        self.assertEqual(self.frame()[:3], ["web", "512,000 cache-misses", "33.9% of all"])
        self.click_frame(0.2, 1)
        self.assertEqual(self.frame()[0], "web", "it has the whole width now")
        self.browser.press("Escape", "Down")
        self.assertEqual(self.frame()[0], "batch")
        self.browser.press("Right", "Down", "Enter")
        self.assertEqual(self.frame()[:2], ["main", "460,800 cache-misses"])
        self.browser.press("Backspace", "Left")
        self.assertEqual(self.frame()[0], "web")

        self.browser.press("Escape", "/", "^(lookup|parse)$")
        self.assertEqual(self.browser.texts(".found"), ["30.5% match"])
        self.browser.press("Enter")
        self.assertEqual(self.frame()[:2], ["lookup", "307,200 cache-misses"])
        self.browser.press("(")
        self.assertEqual(self.browser.texts(".found"), ["no match"])

    def test_the_flame_graph_switches_its_weight_and_colour(self):
        self.open("report", STORY)
        by_name = self.pixel(0.3, 2)
        self.browser.click("#flame-graph label")
        self.assertNotEqual(self.pixel(0.3, 2), by_name)
        self.assertIn("under 30 samples", self.browser.texts(".key li"))
        self.browser.click("#flame-graph button", "off-cpu")
        self.assertEqual(self.frame()[1], "2.00 s off-cpu")
        self.browser.press("Tab", "Tab", "Enter")
        self.assertEqual(self.frame()[1], "≥256,000 cache-misses-reload")
        self.browser.click("#processes .link", "web")
        self.assertEqual(self.frame()[1], "~256,000 cache-misses-reload")
        self.browser.click("#processes .link", "logger")
        self.assertEqual(self.frame(), ["This is unknown here: too few samples."])

    def test_tables_sort_and_agree_with_the_text_view(self):
        self.open("report", STORY)
        table = self.tool("report", STORY, "--view", "functions").stdout
        for row in self.rows("functions"):
            shown = [row[title] for title in ("SELF", "TOTAL", "cache-misses")]
            ratio = row["MISS%"].replace("–", "-")
            self.assertRegex(table, " +".join(shown) + f" .* {ratio} ")
        self.assertEqual(self.rows("functions")[0]["FUNCTION"], "scan")
        self.browser.click("#functions th button", "TOTAL")
        self.assertEqual(self.rows("functions")[0]["FUNCTION"], "main")
        self.browser.press("Enter")
        self.assertEqual(self.rows("functions")[-1]["FUNCTION"], "main")
        self.browser.click("#functions .link", "lookup (inlined)")
        self.assertEqual(self.browser.texts(".found"), ["20.3% match"])
        self.browser.press("/", "Enter")
        ratio = self.row("functions", "FUNCTION", "lookup (inlined)")["MISS%"]
        self.assertEqual(self.frame()[-1], f"miss ratio: {ratio}")

    def test_blame_is_an_estimate_and_what_is_unknown_is_not_zero(self):
        self.open("report", STORY)
        (finding, *_) = self.json("report", STORY)["findings"]
        self.assertIn(finding["message"], self.browser.texts(".findings li")[0])
        (victim,) = self.rows("blame")
        self.assertEqual(victim["batch (200)"], "~230,400" + "90.0%")
        self.assertEqual(victim["logger (300)"], "~25,600" + "10.0%")
        self.assertEqual(self.row("processes", "COMM", "web", 1)["PREEMPTED"], "~256,000")
        self.assertEqual(self.row("processes", "COMM", "logger", 1)["PREEMPTED"], "–")
        self.assertEqual(self.row("waits", "COMM", "logger")["WAKING"], "–")
        self.assertEqual(self.rows("waits")[0]["PER WAIT"], "~256")
        self.assertIn("After waking≥256,000≥16.9% of cache-misses", self.browser.texts(".tile"))
        self.assertIn("web (100)~256,000 after waking", self.browser.texts("figcaption"))
        bars = [bar for bar in self.browser.texts("#over-time rect") if bar.startswith("batch")]
        self.assertEqual(len(bars), 5, "it ran in the first half second")

    def test_a_wait_leads_to_its_frame_and_a_cgroup_has_its_whole_path(self):
        self.open("report", STORY)
        self.assertEqual(self.row("cgroups", "CGROUP", WEB, 1)["WAKING"], "~256,000")
        self.browser.click("#waits .link", "user:   poll < main")
        self.browser.press("/", "Enter")
        self.assertEqual(self.frame()[:2], ["poll", "1.00 s off-cpu"])

    def test_a_view_that_the_script_does_not_know_is_drawn_sorted_and_filtered(self):
        self.open("report", STORY)
        columns = [{"title": "LATE", "type": "time"}, {"title": "WHO", "type": "text"}]
        rows = [{"cells": [[n, f">={n} us", "lower-bound"], f"task-{n}"]} for n in range(1, 31)]
        table = {
            "columns": [{**column, "panel": None} for column in columns],
            "rows": [{"cells": [None, "unknown"]}, *rows],
            "warnings": [],
        }
        view = {"name": "novel", "variants": [{"block": "novel", "by": "process"}]}
        block = f'<script type="application/json" id="data-novel">{json.dumps(table)}</script>'
        page = self.dir / "page.html"
        text = page.read_text().replace('"data-views">[', f'"data-views">[{json.dumps(view)},')
        page.write_text(text.replace("<body>", "<body>" + block))
        self.browser.open(page)
        self.assertIn("Novel", self.browser.texts("nav a"))
        self.assertEqual(self.rows("novel")[0], {"LATE": "–", "WHO": "unknown"})
        self.browser.click("#novel th button", "LATE")
        self.assertEqual(self.rows("novel")[0], {"LATE": "≥30 µs", "WHO": "task-30"})
        self.browser.click("#novel input")
        self.browser.press("task-3")
        self.assertEqual([row["WHO"] for row in self.rows("novel")], ["task-30", "task-3"])

    def test_the_theme_follows_the_system_until_it_is_switched(self):
        self.open("report", STORY, theme="dark")
        self.assertLess(max(self.pixel(0.5, 0)), 100)
        self.browser.click("#theme")
        self.assertGreater(min(self.pixel(0.5, 0)), 200)

    def test_the_policy_lets_in_no_other_script_style_or_markup(self):
        self.open("report", STORY)
        page = self.dir / "page.html"
        intruders = "<script>document.body.id='ran'</script><style>nav{display:none}</style>"
        page.write_text(page.read_text().replace("<body>", "<body>" + intruders))
        self.browser.open(page)
        self.assertEqual(self.browser.run("return document.body.id"), "")
        self.browser.click("nav a", "Cgroups")
        with self.assertRaisesRegex(RuntimeError, "TrustedHTML"):
            self.browser.run("document.body.innerHTML = '<b>'")
        self.assertGreaterEqual("".join(self.browser.console()).count("Security Policy"), 2)

    def test_merged_and_filtered_profiles_and_other_values_open(self):
        self.open("report", STORY, STORY, "--comm", "web", "--value", "accesses")
        self.assertEqual(self.browser.texts("h1"), ["2 profiles, merged"])
        self.assertIn("filtered", self.browser.texts("header p")[0])
        self.assertIn("counts twice", self.browser.texts(".warnings")[0])
        self.open("diff", STORY, STORY, "--value", "reload")
        self.assertEqual(self.row("processes", "COMM", "logger")["CHANGE"], "–")

    def test_history_draws_each_result_and_its_names_stay_text(self):
        shutil.copy(SAMPLES / "history-1.db", self.dir / "bench.db")
        with database(self.dir / "bench.db") as db:
            db.execute("UPDATE benches SET label = ?", [HOSTILE])
        (benchmark,) = self.json("history", "--db", "bench.db")["benchmarks"]
        old, new = benchmark["events"][0]["points"]
        self.open("history", "--db", "bench.db")
        self.assertEqual(
            [(row["LABEL"], row[FAULTS]) for row in self.rows("part-1")],
            [(HOSTILE, f"{old['median']:,}"), (HOSTILE, f"* {new['median']:,}")],
        )
        self.assertEqual(len(self.browser.texts("figure")), len(benchmark["events"]))
        script = """
            const shapes = document.querySelectorAll("figure:first-child :is(circle, .higher)");
            return [...shapes].map((shape) => [shape.tagName, shape.getBBox().y]);"""
        (first, first_y), (second, second_y) = self.browser.run(script)
        self.assertEqual((first, second), ("circle", "path"))
        self.assertLess(second_y, first_y)
        self.assertEqual(self.browser.texts("img, main script"), [])

    def test_a_comparison_of_bench_results_has_the_rows_of_the_text(self):
        files = [SAMPLES / "bench-1.json"] * 2
        self.open("diff", *files)
        row = self.row("part-1", "EVENT", FAULTS)
        self.assertEqual((row["CHANGE%"], row["VERDICT"]), ("0.00", "same"))
        self.assertRegex(self.tool("diff", *files).stdout, f"{FAULTS} +{row['OLD']} ")

    @needs_root
    def test_what_was_not_recorded_is_explained(self):
        for options, section, reason in [
            (["--mode", "on-cpu"], "#waits", "--mode on-cpu"),
            (["--mode", "off-cpu"], "#blame", "no blame was recorded"),
            (["-c", "1M"], "#functions", "no samples"),
        ]:
            self.record("profile", workload("faults"), "touch", 9, "nap", 2000, options=options)
            self.open("report", "profile")
            self.assertIn(reason, self.browser.texts(section)[0])
            self.assertNotRegex(self.browser.texts("main")[0], "NaN|undefined|null|Infinity")

    @needs_root
    def test_the_differential_graph_is_red_for_more_and_blue_for_less(self):
        for name, plain, deep in ("old", 6000, 1000), ("new", 2000, 7000):
            self.record(name, workload("stacks"), "plain", plain, "deep", deep)
        self.open("diff", "old", "new", "--fail-over", 10, status=3)
        self.assertIn("over the limit of 10%", self.browser.texts(".failure")[0])
        self.assertIn("higher", self.frame()[-1])
        self.browser.press("/", "^main$", "Enter")
        self.browser.click("#functions th button", "TOTAL")
        self.assertIn(self.rows("functions")[0]["FUNCTION"], ("deep", "recurse"))

        below_main = next(level for level in range(3, 12) if self.redness(0.7, level) < -50)
        self.assertGreater(self.redness(0.3, below_main), 50)
        self.click_frame(0.7, below_main)
        self.assertRegex(" ".join(self.frame()), r"^plain [56],\d+ → [12],\d+ −[34],.* lower")
        self.browser.press("Backspace")
        self.browser.click("#flame-graph button", "Old")
        self.click_frame(0.3, below_main)
        self.assertEqual(self.frame()[0], "plain", "it had six sevenths of the old width")

    @needs_root
    def test_hostile_names_stay_text(self):
        cgroup = private_cgroup(self).child("<").child(HOSTILE[2:])
        program = self.dir / "program\u202e"
        rename = ["--strip-debug", "--redefine-sym", f"run={HOSTILE}"]
        self.finish(self.spawn("objcopy", *rename, workload("faults"), program))
        steps = "loop 200 { nap 300 touch 40 burn 500 }".split()
        script = ["cgroup", cgroup.path, "name", HOSTILE_COMM, *steps]
        self.record("<!--<script>", program, *script, options=["--blame", "always"])

        for command in ["report", "<!--<script>"], ["diff", "<!--<script>", "<!--<script>"]:
            self.open(*command)
            self.assertIn(HOSTILE, self.browser.texts("#functions .link"))
            self.assertIn(cgroup.name, self.browser.texts("#cgroups td"))
            self.assertIn(HOSTILE_COMM, " ".join(self.browser.texts("#processes td")))
            self.browser.click("#functions .link", HOSTILE)
            self.browser.press("/", "Enter")
            self.assertEqual(self.frame()[0], HOSTILE)
            self.assertEqual(self.browser.texts("img, main script"), [])
            self.assertIn(r"program\xe2\x80\xae", self.browser.texts("#method")[0])
            self.assertNotIn("\u202e", self.browser.texts("main")[0])
