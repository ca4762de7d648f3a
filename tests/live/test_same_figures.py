# SPDX-License-Identifier: BSD-2-Clause
"""A figure has one value and state in every view and format. staged_tool.c has the data."""

import csv
import io
import json
import re

from tests.support.screen import ScreenTest
from tests.support.tool import BUILD, needs_root

STAGED = BUILD / "tests/live/staged_tool"
EVENT = "cache-misses"
RELOAD = f"{EVENT}-reload"
WEB, BATCH, LOGGER = "/services/web.service", "/jobs/batch", "/services/logger.service"
MARKS = {"~": "estimate", ">=": "lower-bound"}
UNKNOWN = (None, "unknown")


def about(value):
    return value, "estimate"


def at_least(value):
    return value, "lower-bound"


TOTAL = at_least(436_000)
PROCESSES = {"web": about(256_000), "worker": at_least(180_000), "cron": UNKNOWN}
CGROUPS = {WEB: TOTAL, BATCH: at_least(0), LOGGER: UNKNOWN}
# Of the functions that waited: their own reload, and that with all they call.
# A name can stand further right too, as the own code that called another function.
IN_A_COLUMN = "  "
OWN = {"schedule": TOTAL, "serve": about(0), "tick": UNKNOWN, "pipe_read": UNKNOWN}
BELOW = {**OWN, "serve": about(256_000), "nap": at_least(180_000)}
BLAME = {
    "process": {
        ("web", "batch"): about(230_400),
        ("web", "logger"): about(25_600),
        ("worker", "batch"): at_least(180_000),
    },
    "cgroup": {(WEB, BATCH): at_least(410_400), (WEB, LOGGER): at_least(25_600)},
}
# The samples of `refill` weigh 84%, but it has all of its process's counts, whose ratio is 100%.
RATIOS = {"refill": 1.0, "lookup": 0.5, "scan": None}


def shown(figure):
    value, state = figure
    mark = {name: mark for mark, name in MARKS.items()}.get(state)
    return f"{mark}{value:,}" if mark and figure != at_least(0) else "-"


def cell(text, title, row):
    """What stands under `title`, in the first line below it that matches `row`."""
    heading = re.search(rf"^(.*?\s)({title})(?=[\s▼▲]|$)", text, re.M)
    assert heading, f"no column {title} in\n{text}"
    start = len(heading[1].rpartition("\n")[2])
    line = re.search(rf"^.*{row}.*$", text[heading.end() :].partition("\n")[2], re.M)
    assert line, f"no row {row} in\n{text}"
    words = re.finditer(r"\S+", line[0])
    return next(w[0] for w in words if w.end() > start and w.start() < start + len(heading[2]))


def word(name):
    return rf"(?<!\S){re.escape(name)}(?!\S)"


def from_csv(row, value, state):
    return int(row[value]) if row[value] else None, row[state]


def from_json(row):
    return row["reload"][EVENT], row["reload_state"]


def for_page(figure):
    return None if figure == UNKNOWN else [figure[0], shown(figure), figure[1]]


def percent(ratio):
    return f"~{ratio:.1%}" if ratio else "-"


class SameFigures(ScreenTest):
    def setUp(self):
        super().setUp()
        self.finish(self.spawn(STAGED, "stage", "cacheblame.pb.gz"))

    def formats(self, run):
        """The table, the rows of CSV and the rows of JSON."""
        table, text, document = (run(format) for format in ("table", "csv", "json"))
        return table, list(csv.DictReader(io.StringIO(text))), json.loads(document)["rows"]

    def view(self, *options):
        return self.formats(lambda f: self.tool("report", "--format", f, "--view", *options).stdout)

    def stat(self, by):
        def run(format):
            options = ("-e", "page-faults", "--off-cpu", "--by", by, "--format", format)
            self.finish(self.spawn(STAGED, "stat", *options, "-o", "out", "--", "true"))
            return (self.dir / "out").read_text()

        return self.formats(run)

    def assertReload(self, view, key, expected, columns, title="WAKING"):
        """`columns` are CSV's for the value and the state. The first row of a name counts."""
        table, lines, rows = view
        for name, figure in expected.items():
            with self.subTest(name):
                row = word(name.rpartition("/")[2])
                self.assertEqual(cell(table, title, row), shown(figure))
                line = next(line for line in lines if line[key] == name)
                self.assertEqual(from_csv(line, *columns), figure)
                self.assertEqual(from_json(next(r for r in rows if r[key] == name)), figure)

    def assertCounts(self, view, key, expected):
        self.assertReload(view, key, expected, (f"{EVENT}.reload", f"{EVENT}.reload_state"))

    def test_processes_and_cgroups(self):
        self.assertCounts(self.view("processes"), "comm", PROCESSES)
        self.assertCounts(self.view("cgroups"), "cgroup", CGROUPS)

    @needs_root
    def test_stat(self):
        self.assertCounts(self.stat("process"), "comm", PROCESSES)
        self.assertCounts(self.stat("comm"), "comm", PROCESSES)
        self.assertCounts(self.stat("cgroup"), "cgroup", CGROUPS)

    def test_the_summary(self):
        view = self.view("summary", "-v")
        for name, title, key in (
            ("web", "PREEMPTED", "after_preemption"),
            ("worker", "SLEPT", "after_sleep"),
            ("cron", "SLEPT", "after_sleep"),
        ):
            columns = (f"{EVENT}_{key}", f"{EVENT}_reload_state")
            self.assertReload(view, "comm", {name: PROCESSES[name]}, columns, title)
        self.assertRegex(view[0], r"About 50% .* web .*\n  next: .*\n.*At least 75% .* worker ")

    def test_wait_sites(self):
        columns = (f"{EVENT}_reload", f"{EVENT}_reload_state")
        self.assertReload(self.view("off-cpu"), "comm", PROCESSES, columns)
        self.assertReload(self.view("stacks", "--value", "reload"), "comm", PROCESSES, columns)

    def test_warm_up(self):
        table, lines, rows = self.view("warm-up")
        for name, figure in PROCESSES.items():
            self.assertEqual(cell(table, "WAKING", word(name)), shown(figure))
            self.assertEqual(
                {line["reload_state"] for line in lines if line["comm"] == name}, {figure[1]}
            )
            self.assertEqual([from_json(row) for row in rows if row["comm"] == name], [figure])

    def test_evictors(self):
        for by, key in (("process", "comm"), ("cgroup", "cgroup")):
            table, lines, rows = self.view("evictors", "--by", by)
            columns = (f"{EVENT}_reload", f"{EVENT}_reload_state")
            pairs = {(line[f"victim_{key}"], line[f"evictor_{key}"]): line for line in lines}
            self.assertEqual(
                {pair: from_csv(line, *columns) for pair, line in pairs.items()}, BLAME[by]
            )
            pairs = {(row["victim"][key], row["evictor"][key]): from_json(row) for row in rows}
            self.assertEqual(pairs, BLAME[by])
            for pair, figure in BLAME[by].items():
                self.assertEqual(cell(table, "WAKING", ".*".join(map(word, pair))), shown(figure))

    def test_the_reload_of_functions_and_lines(self):
        for view in ("functions", "lines"):
            table, lines, rows = self.view(view, "--value", "reload")
            lines, rows = ({row["function"]: row for row in each} for each in (lines, rows))
            for name, figure in OWN.items():
                self.assertEqual(cell(table, RELOAD, IN_A_COLUMN + word(name)), shown(figure))
            self.assertEqual(cell(table, "TOTAL", IN_A_COLUMN + word("tick")), "-")
            for side, expected in (("self", OWN), ("total", BELOW)):
                for name, figure in expected.items():
                    row, columns = rows[name], (f"{RELOAD}_{side}", f"{RELOAD}_{side}_state")
                    self.assertEqual(from_csv(lines[name], *columns), figure)
                    self.assertEqual((row[side][RELOAD], row[f"{side}_states"][RELOAD]), figure)

    def test_miss_ratios(self):
        for view in ("functions", "lines"):
            table, lines, rows = self.view(view)
            lines, rows = ({row["function"]: row for row in each} for each in (lines, rows))
            for name, ratio in RATIOS.items():
                self.assertEqual(cell(table, "MISS%", word(name)), percent(ratio))
                self.assertEqual(lines[name][f"{EVENT}_miss_ratio"], f"{ratio:g}" if ratio else "")
                self.assertEqual(rows[name]["miss_ratio"][EVENT], ratio)

    def test_a_row_for_the_rest_is_the_sum_of_those_rows(self):
        def rest(title, *options):
            return cell(self.tool("report", "--view", *options).stdout, title, r"\d (more|others)")

        self.assertEqual(rest("WAKING", "processes", "--top", 1), shown(TOTAL))
        self.assertEqual(rest("WAKING", "off-cpu", "--top", 1), ">=180,000")
        self.assertEqual(rest("WAKING", "off-cpu", "--top", 3), "-")
        self.assertEqual(rest("WAKING", "evictors", "--top", 1), ">=205,600")
        self.assertEqual(rest("PREEMPTED", "summary", "--top", 1), ">=256,000")

    def test_folded_stacks_leave_out_what_is_unknown_and_say_so(self):
        result = self.tool("report", "--format", "folded", "--value", "reload")
        lines = re.findall(r"^(\w+);.* (\d+)$", result.stdout, re.M)
        known = [(name, str(value)) for name, (value, _) in PROCESSES.items() if value]
        self.assertEqual(lines, known)
        self.assertRegex(result.stderr, r"unknown, and left out(.|\n)*only a lower bound")

    def test_the_data_of_the_page(self):
        page = self.tool("report", "--format", "html").stdout
        blocks = {k: json.loads(v) for k, v in re.findall(r'(?s)id="data-([\w-]+)">(.*?)</', page)}
        summary, waits = blocks["summary"], blocks["waits"]
        self.assertEqual((summary["reload"][EVENT], summary["reload_states"][EVENT]), TOTAL)
        for block in "summary", "warm-up":
            figures = {row["comm"]: from_json(row) for row in blocks[block]["rows"]}
            self.assertEqual({name: figures[name] for name in PROCESSES}, PROCESSES)
        for block, key, expected in (
            ("processes-0", "comm", PROCESSES),
            ("cgroups-0", "cgroup", CGROUPS),
            ("off-cpu-0", "comm", PROCESSES),
        ):
            at = [column["title"] for column in blocks[block]["columns"]].index("WAKING")
            for name, figure in expected.items():
                row = next(row for row in blocks[block]["rows"] if row["about"][key] == name)
                self.assertEqual(row["cells"][at], for_page(figure))
        self.assertIn(shown(TOTAL), [tile["value"] for tile in blocks["tiles"]])
        for by, key in (("process", "comm"), ("cgroup", "cgroup")):
            heat = blocks["heat-map"][by]
            cells = {
                (victim[key], evictor[key]): square
                for victim, line in zip(heat["victims"], heat["grid"])
                for evictor, square in zip(heat["evictors"], line)
                if square
            }
            self.assertEqual(cells, {pair: for_page(one) for pair, one in BLAME[by].items()})
        value = [each["name"] for each in waits["types"]].index(RELOAD)
        self.assertEqual(waits["types"][value]["call_states"]["0"], TOTAL[1])
        for index, owner in enumerate(waits["owners"]):
            weight = sum(row[2 + 2 * value] for row in waits["rows"] if row[1] == index)
            figure = (weight or None, owner["states"][value])
            self.assertEqual(figure, PROCESSES.get(owner["comm"], UNKNOWN))

    @needs_root
    def test_the_browser_of_top(self):
        window = self.show("top", "--launcher", tool=STAGED, size=(160, 50))
        window.wait("^> ", "More options")
        self.answer("Program", "true")
        self.answer("Events", "page-faults")
        window.press("Enter")
        screen = window.wait("ended with status 0", " refill ")
        for name, ratio in RATIOS.items():
            self.assertEqual(cell(screen, "MISS%", word(name)), percent(ratio))
        window.press("3", "v")
        screen = window.wait(
            re.escape(f": {shown(TOTAL)} from"), r" web .*\n.* worker .*\n(.*\n)*.* tick "
        )
        for name, figure in PROCESSES.items():
            self.assertEqual(cell(screen, "WAKING", word(name)), shown(figure))
        window.press("5")
        screen = window.wait("VICTIM", "logger.service")
        for pair, figure in BLAME["process"].items():
            self.assertEqual(cell(screen, "WAKING", ".*".join(map(word, pair))), shown(figure))
        window.press("V")
        window.wait("Type to narrow")
        window.press(*"warm", "Enter")
        screen = window.wait("WARM PER MS", r"\d +web ")
        self.assertEqual(cell(screen, "WAKING", r"\d +web "), shown(PROCESSES["web"]))
        window.press("Escape")
        window.wait("VICTIM")
