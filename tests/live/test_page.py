# SPDX-License-Identifier: BSD-2-Clause
"""The HTML pages in headless Chromium, by keys and clicks. made.h tells STORY's figures."""

import shutil
import unittest

from tests.support.bench import FAULTS, SAMPLES, database, touch
from tests.support.browser import has_browser
from tests.support.cgroups import private_cgroup
from tests.support.page import CONTRASTS, DATA_STORY, STORY, PageTest
from tests.support.tool import ROOT, has_pmu, needs_root, workload

WEB = "/services/web.service"
HOSTILE = "</script><img src=x onerror=alert(1)>"
# The kernel keeps 15 bytes of a process's name.
HOSTILE_COMM = "</script><img>"


@unittest.skipUnless(has_browser(), "needs chromium and chromedriver")
class Page(PageTest):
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

    @needs_root
    def test_it_is_said_once_that_page_faults_stand_in(self):
        self.tool("record", "--", workload("faults"), "touch", 100)
        self.open("report")
        said = " ".join(self.browser.texts(".warnings")).lower()
        self.assertEqual(said.count("page faults"), 0 if has_pmu() else 1)

    def test_objects_and_contended_lines_have_sections_and_their_findings_lead(self):
        self.open("report", DATA_STORY)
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
        self.assertEqual(self.found(), "30.5% of all match")
        self.browser.press("Enter")
        self.assertEqual(self.frame()[:2], ["lookup", "307,200 cache-misses"])
        self.browser.press("(")
        self.assertEqual(self.found(), "no match in all")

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
        self.assertEqual(self.found(), "20.3% of all match")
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
        self.assertEqual(self.frame()[:2], ["poll", "1.00 s off-cpu"])
        self.browser.press("Up")
        self.assertEqual(self.frame()[:2], ["main", "1.00 s off-cpu"], "without its other wait")
        self.browser.click("#flame-graph button", "cache-misses")
        self.assertEqual(self.browser.texts("option:checked"), ["web (100)"])

    @needs_root
    def test_a_link_shows_its_row_alone_and_in_view_and_back_returns(self):
        # Few enough faults that the ring holds every stack, however late it is read.
        scenes = "deep 500 plain 100 inlines 4 tree 8 asleep 2".split()
        then = ["exec", workload("stacks-fp"), "plain", 40]
        options = ["-c", 1, "--unwind", "dwarf"]
        self.record("profile", workload("stacks"), *scenes, *then, options=options)
        self.resize(1280, 720)
        self.open("report", "profile")
        self.browser.click("#functions .more")
        rows = self.rows("functions")[:40]
        links = self.follow_each("#functions tr:nth-child(-n + 40) .link")
        self.assertEqual([row["FUNCTION"] for row in rows].count("cause_faults (inlined)"), 2)
        for row, (frame, found, in_view) in zip(rows, links, strict=True):
            name = row["FUNCTION"].removesuffix(" (inlined)")
            self.assertIn(frame[0], [name, f"{name} [{row['FILE']}]", f"{name} [kernel]"])
            self.assertRegex(found, f"^{row['TOTAL']} of all match")
            self.assertTrue(in_view, name)
        waits = self.follow_each("#waits .detail div:last-child .link")
        self.assertGreaterEqual(len(waits), 2)
        for row, (frame, _, in_view) in zip(self.rows("waits"), waits, strict=True):
            self.assertEqual((frame[2], in_view), (f"{row['SHARE']} of all", True))

        self.browser.click("nav a", "Functions")
        self.browser.find("#functions .link")
        top = self.top_of("#functions .link")
        self.browser.click("#functions .link")
        self.browser.back()
        self.assertAlmostEqual(self.top_of("#functions .link"), top, delta=1)
        self.assertEqual(self.focus(), "cause_faults (inlined)")
        self.browser.press("Enter")
        for key in "Up", "Down":
            self.browser.run("scrollTo(0, 0)")
            self.browser.press(*[key] * 25)
            self.assertTrue(self.in_view(".outline") and self.in_view(".details"), key)

    def test_matches_are_a_share_of_what_is_shown(self):
        self.open("report", STORY)
        self.browser.click("#threads .link", "web")
        self.browser.press("/", "lookup ")
        self.assertEqual(self.found(), "60.0% of web (100) match")
        self.click_frame(0.9, 2)
        self.assertEqual(self.found(), "60.0% of web (100) match, and 66.7% of this zoom")
        self.browser.click("option", "batch (200)")
        self.assertEqual(self.found(), "no match in batch (200)")

    def test_the_script_spells_figures_as_the_text_views_do(self):
        module = (ROOT / "src/output/html/page/format.js").read_text().replace("export ", "")
        ties = [sixteenths / 16 for sixteenths in range(17)]
        spelled = {f"percentText({share})": f"{100 * share:.1f}%" for share in ties}
        spelled |= {
            "percentText(0.0002)": "<0.1%",
            "signedText(-0.0002, percentText)": "−0.02%",
            "reloadText(0, 'lower-bound')": "–",
            "cutMiddle('./parse --input v12', 12)": "./pa…put v12",
        }
        texts = self.browser.run(f"{module} return [{', '.join(spelled)}];")
        self.assertEqual(dict(zip(spelled, texts)), spelled)

    def test_a_view_that_the_script_does_not_know_is_drawn_sorted_and_filtered(self):
        columns = [{"title": "LATE", "type": "time"}, {"title": "WHO", "type": "text"}]
        rows = [[[n, f">={n} us", "lower-bound"], f"task-{n}"] for n in range(1, 31)]
        self.open_with_view(columns, [[[0, "-", "lower-bound"], "unknown"], [None, "idle"], *rows])
        self.assertIn("Novel", self.browser.texts("nav a"))
        self.assertEqual(self.column("novel", "LATE")[:3], ["–", "–", "≥1 µs"])
        self.browser.click("#novel th button", "LATE")
        self.assertEqual(self.rows("novel")[0], {"LATE": "≥30 µs", "WHO": "task-30"})
        self.browser.click("#novel input")
        top = self.top_of("#novel input")
        self.assertLess(top, self.top_of("#novel table"))
        self.browser.press("task-3")
        self.assertEqual(self.column("novel", "WHO"), ["task-30", "task-3"])
        self.assertEqual(self.top_of("#novel input"), top)

    def test_tables_sort_and_filter_by_what_is_visible(self):
        columns = [{"title": title, "type": "text"} for title in ("LINE", "FUNCTION")]
        rows = [["/gnu/z/eval.c:2427", "eval"], ["/gnu/z/eval.c:478", "push (inlined)"]]
        rows += [["/gnu/b/init.c:1", "lib+0x1a20"], ["/gnu/a/init.c:1", "lib+0x9f0"]]
        self.open_with_view(columns, rows + [[f"/a/walk.c:{n}", "walk"] for n in range(9)])
        self.browser.click("#novel th button", "LINE")
        lines = ["a/init.c:1", "b/init.c:1", "eval.c:478", "eval.c:2427"]
        self.assertEqual(self.column("novel", "LINE")[:4], lines)
        self.browser.click("#novel th button", "FUNCTION")
        self.assertEqual(self.column("novel", "FUNCTION")[1:3], ["lib+0x9f0", "lib+0x1a20"])
        self.browser.click("#novel input")
        for text, count in ("gnu", 0), ("inlined", 1), ("Eval ", 2), ("push eval.c", 1):
            self.browser.press(text)
            self.assertEqual(len(self.rows("novel")), count, text)
            self.browser.press("Escape")

    def test_a_button_that_has_no_more_to_do_keeps_the_focus(self):
        self.open_with_view([{"title": "N", "type": "id"}], [[[n, str(n)]] for n in range(20)])
        self.browser.click("#novel th button")
        self.browser.press("Tab", "Enter")
        self.browser.settle()
        self.assertEqual((len(self.rows("novel")), self.focus()), (20, "All are shown"))
        self.browser.press("/", "parse", "Enter", "Tab", "Enter")
        self.browser.settle()
        self.assertEqual((self.frame()[0], self.focus()), ("all", "Reset zoom"))

    def test_a_narrow_window_keeps_the_answer_in_view_and_says_what_it_left_out(self):
        self.resize(700, 720)
        answers = "nav a, .details > *, .table td:not(.left-out), .detail div"
        self.open("report", DATA_STORY)
        self.assertEqual(self.out_of_reach(answers), [])
        left_out = self.browser.texts("#data th.left-out")
        self.assertEqual(("FAR RAM" in left_out, "L3" in left_out), (False, True))
        columns = [{"title": "LINE", "type": "text", "cut": "start", "key": True}]
        columns += [{"title": f"MINOR {n}", "type": "text", "importance": n} for n in range(1, 5)]
        self.open_with_view(columns, [["memmove-" * 20 + ".S:413", *["text " * 20] * 4]])
        self.assertEqual(self.out_of_reach(answers), [])
        script = """
            const cell = document.querySelector("#novel td");
            const [box, text] = [cell, cell.firstChild].map((one) => one.getBoundingClientRect());
            return [text.left < box.left, text.right <= box.right,
                getComputedStyle(cell).textOverflow];"""
        self.assertEqual(self.browser.run(script), [True, True, "ellipsis"], "its start is cut")
        self.assertEqual(self.browser.texts("#novel th.left-out"), ["MINOR 3", "MINOR 4"])
        self.browser.click("#novel button", "Show 2 more columns")
        self.browser.settle()
        self.assertEqual(self.browser.texts("#novel th.left-out"), [])

    def test_every_text_has_a_contrast_of_four_and_a_half_in_both_themes(self):
        for theme in "light", "dark":
            self.open("report", STORY, theme=theme)
            self.browser.press("/", "^(serve|lookup)$", "Enter")
            found = self.browser.run(CONTRASTS)
            self.assertLessEqual({"main", "serve", "parse"}, {text for _, text in found["frames"]})
            self.assertGreaterEqual(min(found["frames"] + found["texts"]), [4.5], theme)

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
            const shapes = document.querySelectorAll("figure:first-child :is(circle, path.higher)");
            return [...shapes].map((shape) => [shape.tagName, shape.getBBox().y]);"""
        (first, first_y), (second, second_y) = self.browser.run(script)
        self.assertEqual((first, second), ("circle", "path"))
        self.assertLess(second_y, first_y)
        (label,) = self.browser.texts("figure:first-child .change")
        self.assertEqual(label, f"{100 * new['change']:+.3g}% at {HOSTILE[:16]}...")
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
        self.assertEqual(self.browser.texts("#functions th").count("VERDICT"), 1)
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

        self.resize(700, 720)
        self.browser.click("#functions .link", "deep")
        self.browser.settle()
        self.assertEqual(self.browser.texts("[aria-label=Widths] [aria-pressed=true]"), ["Both"])
        self.assertEqual(self.out_of_reach(".details span, td:not(.left-out)"), [])
        self.assertNotRegex(" ".join(self.browser.texts("th.left-out")), "VERDICT|FUNCTION")

    @needs_root
    def test_a_process_has_one_verdict_though_its_samples_say_less_than_its_count(self):
        for name, pages in ("old", 4000), ("new", 5000):
            self.record(name, *touch(pages), options=["-c", 211])
        self.open("diff", "old", "new")
        row = self.row("processes", "COMM", "faults")
        self.browser.click("#processes .link", "faults")
        self.assertEqual(row["VERDICT"], "higher")
        self.assertEqual(self.frame()[:2], ["faults", f"{row['OLD']} → {row['NEW']}"])
        self.assertEqual(self.frame()[-1], f"higher (±{row['NOISE']})")
        self.browser.press("Down")
        self.assertIn("within noise", self.frame()[3])
        self.assertIn("may get another verdict", self.browser.texts("#flame-graph .note")[0])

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
