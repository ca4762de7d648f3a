# SPDX-License-Identifier: BSD-2-Clause
"""Turns screens, as `tmux capture-pane -e` prints them, into a PNG."""

import html
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

COLOURS = ["#14171c", "#f0717a", "#8fc77b", "#e8c174", "#2f5591", "#c792ea", "#6cc5d3", "#f2f4f7"]
INK, PAPER = "#d5d9e0", "#14171c"
CELL_WIDTH, CELL_HEIGHT, MARGIN = 9, 18, 8
STYLE = f"""
body {{ margin: 0; background: #5a616e }}
pre {{ margin: 0 0 2px; padding: {MARGIN}px; background: {PAPER}; font: 15px "DejaVu Sans Mono" }}
div {{ height: {CELL_HEIGHT}px; line-height: {CELL_HEIGHT}px; display: flex }}
span {{ width: {CELL_WIDTH}px; flex: none }}
"""


@dataclass(frozen=True)
class Pen:
    ink: str = INK
    paper: str = PAPER
    modes: frozenset[int] = frozenset()

    def after(self, code: int) -> "Pen":
        if code // 10 == 3:
            return replace(self, ink=INK if code == 39 else COLOURS[code - 30])
        if code // 10 == 4:
            return replace(self, paper=PAPER if code == 49 else COLOURS[code - 40])
        return replace(self, modes=self.modes | {code}) if code else Pen()

    def css(self) -> str:
        ink, paper = (self.paper, self.ink) if 7 in self.modes else (self.ink, self.paper)
        styles = {1: "font-weight:bold", 2: f"color:{ink}90", 4: "text-decoration:underline"}
        extra = [style for mode, style in styles.items() if mode in self.modes]
        return ";".join([f"color:{ink}", f"background:{paper}", *extra])


def to_html(screen: str) -> str:
    pen, page = Pen(), "<pre>"
    for line in screen.splitlines():
        page += "<div>"
        for codes, character in re.findall(r"\x1b\[([\d;]*)m|(.)", line):
            if character:
                page += f'<span style="{pen.css()}">{html.escape(character)}</span>'
                continue
            for code in codes.split(";"):
                pen = pen.after(int(code or 0))
        page += "</div>"
    return page + "</pre>"


def photograph(page: Path, width: int, height: int, path: Path) -> None:
    """Writes a small PNG of an HTML file."""
    for program in "chromium-headless-shell", "pngquant":
        if not shutil.which(program):
            raise SystemExit(f"pictures need {program}; try: sudo apt-get install {program}")
    path.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        picture = Path(folder, "page.png")
        browser = ["chromium-headless-shell", f"--user-data-dir={folder}", "--hide-scrollbars"]
        # Chromium refuses to run as root with its sandbox.
        browser += ["--no-sandbox"] if os.geteuid() == 0 else []
        options = [
            "--disable-lcd-text",
            f"--screenshot={picture}",
            f"--window-size={width},{height}",
        ]
        subprocess.run([*browser, *options, page.as_uri()], check=True, capture_output=True)
        subprocess.run(["pngquant", "--nofs", "-f", "-o", path, "96", picture], check=True)


def save(screens: Sequence[str], columns: int, path: Path) -> None:
    """One above the other."""
    height = sum(len(screen.splitlines()) * CELL_HEIGHT + 2 * MARGIN + 2 for screen in screens) - 2
    with tempfile.TemporaryDirectory() as folder:
        page, body = Path(folder, "page.html"), "".join(map(to_html, screens))
        page.write_text(f'<meta charset="utf-8"><style>{STYLE}</style>{body}', encoding="utf-8")
        photograph(page, columns * CELL_WIDTH + 2 * MARGIN, height, path)
