# SPDX-License-Identifier: BSD-2-Clause
"""Threads, the program's own code and the summary without a PMU, on real recordings."""

import re

from tests.support.built import BuildTest
from tests.support.stacks import EVERY_FAULT
from tests.support.tool import has_pmu, needs_root, rows_where, warning_codes, workload

FAULTS = "page-faults"
THREADS = (
    "thread { touch 300 name compaction touch 300 } join "
    "thread { name flusher touch 200 } join touch 400"
).split()
FILL = """#include <algorithm>
#include <sys/mman.h>
alignas(4096) static int pages[2000][1024];
__attribute__((noinline)) void reset(int value) {
    std::fill(pages[0], pages[1999], value);
}
int main(int argc, char **) {
    madvise(pages, sizeof(pages), MADV_NOHUGEPAGE);
    reset(argc);
    return pages[argc][0] - 1;
}
"""
FILL_LINE = 5


@needs_root
class ReadingCode(BuildTest):
    def test_threads_that_run_the_same_code_have_a_row_each_under_their_last_names(self):
        self.tool("record", *EVERY_FAULT, "--", workload("faults"), *THREADS)
        rows = {row["comm"]: row for row in self.report("threads")["rows"]}
        self.assertEqual(sorted(rows), ["compaction", "faults", "flusher"])
        self.assertBetween(rows["compaction"]["counts"][FAULTS], 600, 640)
        self.assertBetween(rows["flusher"]["counts"][FAULTS], 200, 240)
        self.assertEqual(len({row["tid"] for row in rows.values()}), 3)
        self.assertEqual({row["pid"] for row in rows.values()}, {rows["faults"]["tid"]})

        flusher = rows["flusher"]
        for choice in ("--thread", "fl*"), ("--tid", flusher["tid"]):
            self.assertEqual(sum(self.self_faults(*choice).values()), flusher["counts"][FAULTS])
        self.assertIn("thread-filter", warning_codes(self.report("stacks", "--thread", "flusher")))
        said = self.tool("report", "--thread", "nobody", status=1).stderr
        self.assertRegex(said, "no thread .*\n.*--view threads")

    def test_a_miss_in_the_standard_library_names_the_line_that_called_it(self):
        self.write({"fill.cc": FILL})
        self.shell("g++ -O2 -g fill.cc -o fill")
        self.record("./fill")
        (finding,) = rows_where({"rows": self.report("summary")["findings"]}, code="function")
        self.assertRegex(
            finding["message"], rf"are in reset and .* in std::.*fill.cc:{FILL_LINE}\."
        )
        top = self.report("lines")["rows"][0]
        self.assertIn("stl_algobase.h", top["source"])
        self.assertEqual((top["own_function"], top["own_line"]), ("reset", FILL_LINE))
        self.assertRegex(self.tool("report").stdout, rf"std::.* fill.cc:{FILL_LINE} reset\n")

        folded = self.report("lines", "--no-inline")["rows"][0]
        self.assertEqual((folded["function"], folded["line"]), ("reset", FILL_LINE))
        self.assertBetween(folded["self"][FAULTS], 1999, 2002)
        self.assertEqual(self.report("lines", "--no-inline", "--inline")["rows"][0], top)

    def test_page_faults_that_stand_in_are_said_to_in_one_line_with_what_does_answer(self):
        command = ["--", workload("faults"), "touch", 100]
        lines = re.findall("(?m)^Page faults.*", self.tool("record", *command).stdout)
        self.assertEqual(len(lines), 0 if has_pmu() else 1)
        for line in lines:
            self.assertRegex(line, "not cache misses.*record --simulate.*cacheblame trial")
        self.assertEqual(self.report("summary")["notice"], lines[0] if lines else None)
        self.assertIsNone(self.json("record", "-e", FAULTS, *command)["notice"])
