# SPDX-License-Identifier: BSD-2-Clause
"""The source view, and the comparison by line."""

import os
import time

from tests.support.fields import SOURCES
from tests.support.tool import NOBODY, ToolTest, needs_root, rows_where, warning_codes

FIRST = "pairs[i].first = i;"
TEXT = (SOURCES / "faults.c").read_text().replace(FIRST, FIRST + " /* \x1b[2J </script> \\n */")
LINE = next(n for n, line in enumerate(TEXT.split("\n"), 1) if FIRST in line)


@needs_root
class Source(ToolTest):
    def record(self, text=TEXT, name="cacheblame.pb.gz"):
        self.source = self.dir / "src/faults.c"
        self.source.parent.mkdir(exist_ok=True)
        self.source.write_text(text)
        self.finish(self.spawn("gcc", "-O1", "-g", self.source, "-o", "program"))
        self.tool("record", "-e", "page-faults", "-c", 1, "-o", name, "--", "./program")

    def view(self, *arguments, **options):
        return self.json("report", "--view", "source", *arguments, **options)

    def hot_row(self, report):
        (row,) = rows_where(report, function="touch", line=LINE)
        self.assertEqual(row["self"]["page-faults"], 300)
        return row

    def test_lines_have_their_weight_and_their_text(self):
        self.record()
        report = self.view()
        row = self.hot_row(report)
        self.assertIn(FIRST, row["text"])
        self.assertEqual((row["source"], row["changed"]), (str(self.source), False))
        (context,) = rows_where(report, function="touch", line=LINE + 1)
        self.assertEqual((context["self"]["page-faults"], context["text"].strip()[:2]), (0, "if"))
        self.assertEqual(
            sum(row["self"]["page-faults"] for row in report["rows"]),
            sum(r["self"]["page-faults"] for r in self.json("report", "--view", "lines")["rows"]),
        )
        text = self.tool("report", "--view", "source").stdout
        self.assertRegex(
            text, rf"% +300 +{LINE}          pairs\[i\].first = i; /\* \\x1b.* \\n \*/"
        )
        self.assertIn("void touch(", text)
        self.assertNotIn("\x1b", text)

        page = self.tool("report", "--format", "html").stdout
        self.assertNotIn(FIRST, page)
        self.assertIn("source-not-included", page)
        self.assertIn(FIRST, self.tool("report", "--format", "html", "--with-source").stdout)

    def test_a_file_that_changed_or_moved(self):
        self.record()
        long_ago = (0, 0)
        for text, times, words in (
            ("\n" + TEXT, (time.time() + 1,) * 2, "changed after the program was built"),
            ("\n" + TEXT, long_ago, "may have been replaced"),
            ("int x;\n", long_ago, "is shorter"),
        ):
            self.source.write_text(text)
            os.utime(self.source, times)
            report = self.view()
            self.assertTrue(self.hot_row(report)["changed"])
            self.assertIn(words, self.tool("report", "--view", "source").stdout)
        self.source.write_text(TEXT)
        (self.dir / "src").rename(self.dir / "moved")
        self.assertIsNone(self.hot_row(self.view())["text"])
        self.assertIn(FIRST, self.hot_row(self.view("--source-dir", "moved"))["text"])
        self.source.parent.mkdir()
        os.mkfifo(self.source)
        self.assertIn("not a regular file", self.tool("report", "--view", "source").stdout)

    def test_under_sudo_only_what_the_caller_may_read(self):
        self.record()
        sudo = {"SUDO_UID": str(NOBODY), "SUDO_GID": str(NOBODY)}
        for path in self.dir, self.source.parent, self.source:
            path.chmod(0o755)
        self.assertIn(FIRST, self.hot_row(self.view(env=sudo))["text"])
        self.source.chmod(0o640)
        report = self.view(env=sudo)
        self.assertIsNone(self.hot_row(report)["text"])
        self.assertIn("source-unread", warning_codes(report))

    def test_lines_are_compared_although_their_function_moved(self):
        self.record(name="old")
        self.record("\n\n" + TEXT.replace("i % 3 == 0", "i % 3 != 3"), name="new")
        report = self.json("diff", "--by", "line", "old", "new")
        rows = [
            (row["old_line"], row["line"], row["old"]["weight"], row["new"]["weight"])
            for row in rows_where(report, function="touch")
            if row["new"]["weight"] > 50
        ]
        self.assertEqual(rows, [(LINE + 2, LINE + 4, 100, 300), (LINE, LINE + 2, 300, 300)])
        self.assertEqual(report["rows"][0]["verdict"], "higher")
