# SPDX-License-Identifier: BSD-2-Clause
"""The lint check that gives each type's tag one meaning."""

import subprocess
import tempfile
import unittest
from pathlib import Path

CHECK_TAGS = Path(__file__).parents[2] / "tools/check-tags"


def check(first, second):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.h").write_text(first)
        Path(folder, "b.c").write_text(second)
        result = subprocess.run([CHECK_TAGS, "."], cwd=folder, capture_output=True, text=True)
    return result.returncode, result.stdout


class Tags(unittest.TestCase):
    def test_a_second_definition_of_any_kind_is_named_with_its_line(self):
        for second in ("struct row {};", "static const enum row { A } r;", "DEFINE_SET(row, int);"):
            status, output = check("struct row {};", "/*\n*/\n" + second)
            self.assertEqual(status, 1)
            self.assertIn("b.c:3: the tag 'row' is also defined at a.h:1", output)

    def test_uses_comments_strings_and_macros_define_nothing(self):
        uses = 'struct row;\nr = (struct row){}; /* struct row { */ s = "struct row {";\n'
        macro = "#define D(row) \\\n struct row {}\n"
        self.assertEqual(check("struct row {};", uses + macro), (0, ""))
