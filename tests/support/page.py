# SPDX-License-Identifier: BSD-2-Clause
"""For the tests of the HTML pages: one browser, and ways to ask what a reader would see."""

import json

from tests.support.browser import Browser
from tests.support.tool import ROOT, ToolTest

STORY = ROOT / "tests/unit/profile/version-1.pb.gz"
DATA_STORY = ROOT / "tests/unit/profile/version-2-data.pb.gz"
ROW_HEIGHT = 21

# Whether all of an element is in the window, below the bar, and inside whatever scrolls it.
IN_VIEW = """
    const inView = (element) => {
        const box = element.getBoundingClientRect();
        const holds = (frame) => ["left", "top"].every((side) => box[side] >= frame[side] - 1) &&
            ["right", "bottom"].every((side) => box[side] <= frame[side] + 1);
        const bar = document.querySelector("nav");
        const top = bar.contains(element) ? 0 : bar.offsetHeight;
        const scroller = element.parentElement.closest(".flame, .scrolls, nav div");
        return box.width > 0 && holds({ left: 0, top, right: innerWidth, bottom: innerHeight }) &&
            (!scroller || holds(scroller.getBoundingClientRect()));
    };"""

# The contrast of WCAG 2 for each text, in the elements and as the graph is painted anew.
CONTRASTS = """
    const sheet = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    const luminance = (layers) => {
        for (const layer of layers) {
            sheet.fillStyle = layer;
            sheet.fillRect(0, 0, 1, 1);
        }
        const linear = (part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
        const [r, g, b] = [...sheet.getImageData(0, 0, 1, 1).data].map((one) => linear(one / 255));
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const contrast = (layers, ink) => {
        const ratio = luminance(layers) / luminance([...layers, ink]);
        return Math.max(ratio, 1 / ratio);
    };
    const behind = (one) =>
        one ? [...behind(one.parentElement), getComputedStyle(one).backgroundColor] : [];
    const found = { frames: [], texts: [] };
    const canvas = document.querySelector("canvas"), pen = canvas.getContext("2d");
    const faded = () =>
        `color-mix(in srgb, ${pen.fillStyle} ${100 * pen.globalAlpha}%, transparent)`;
    let tint;

    for (const element of document.querySelectorAll("body :not(script, noscript, svg *)")) {
        if ([...element.childNodes].some((node) => node.data?.trim()))
            found.texts.push([contrast(behind(element), getComputedStyle(element).color),
                element.textContent]);
    }
    pen.fillRect = () => (tint = faded());
    pen.fillText = (text) =>
        found.frames.push([contrast([...behind(canvas), tint], faded()), text]);
    document.dispatchEvent(new Event("themechange"));
    return new Promise((go) => requestAnimationFrame(() => go(found)));"""


class PageTest(ToolTest):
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

    def resize(self, width, height):
        self.addCleanup(self.browser.resize, *self.browser.size)
        self.browser.resize(width, height)

    def open_with_view(self, columns, rows):
        """STORY's page, with a view "novel" of these columns and rows."""
        self.tool("report", STORY, "--format", "html", "-o", "page.html")
        columns = [{"panel": None, "importance": 0, **column} for column in columns]
        table = {"columns": columns, "rows": [{"cells": row} for row in rows], "warnings": []}
        view = {"name": "novel", "variants": [{"block": "novel", "by": "process"}]}
        block = f'<script type="application/json" id="data-novel">{json.dumps(table)}</script>'
        page = self.dir / "page.html"
        text = page.read_text().replace('"data-views">[', f'"data-views">[{json.dumps(view)},')
        page.write_text(text.replace("<body>", "<body>" + block))
        self.browser.open(page)

    def column(self, section, title):
        return [row[title] for row in self.rows(section)]

    def found(self):
        return self.browser.texts(".found")[0]

    def focus(self):
        return self.browser.run("return document.activeElement.textContent")

    def top_of(self, selector):
        script = "return document.querySelector(arguments[0]).getBoundingClientRect().top"
        return self.browser.run(script, selector)

    def in_view(self, selector):
        script = IN_VIEW + "return inView(document.querySelector(arguments[0]));"
        return self.browser.run(script, selector)

    def out_of_reach(self, selector):
        """The texts of the matches that scrolling the window up or down does not show whole."""
        script = """
            const all = [...document.querySelectorAll(arguments[0])];
            const missed = (element) => {
                scrollBy(0, element.getBoundingClientRect().top - innerHeight / 3);
                return !inView(element);
            };
            return all.length ? all.filter(missed).map((one) => one.textContent) : null;"""
        return self.browser.run(IN_VIEW + script, selector)

    def follow_each(self, selector):
        """Clicks each link. Gives the frame's figures, the matches, and whether it is in view."""
        script = """
            return [...document.querySelectorAll(arguments[0])].map((link) => {
                link.scrollIntoView();
                link.click();
                const [outline, details, found] =
                    [".outline", ".details", ".found"].map((one) => document.querySelector(one));
                return [[...details.children].map((part) => part.textContent), found.textContent,
                    inView(outline) && inView(details)];
            });"""
        return self.browser.run(IN_VIEW + script, selector)
