# SPDX-License-Identifier: BSD-2-Clause
"""Debug information in each form in which it is shipped, and functions that share a name."""

import re
from pathlib import Path

from tests.support.built import LEAF_LINE, POKE_LINE, BuildTest
from tests.support.stacks import FAULTS
from tests.support.tool import needs_root

SPLIT = "-g -gsplit-dwarf"
PACK = "llvm-dwp -e $P -o $P.dwp; rm *.dwo"
SEPARATE = "objcopy --only-keep-debug $P $P.debug; objcopy -S --add-gnu-debuglink=$P.debug $P"
SHARE = "cp $P twin; dwz -m shared"


@needs_root
class Forms(BuildTest):
    def assertAllRead(self, builds):
        for name, build in builds.items():
            self.build(name, *build)
        recorded = self.record_each(builds)
        places = {
            (Path(row["file"]).name, row["function"], Path(row["source"]).resolve(), row["line"])
            for row in self.report("lines")["rows"]
            if row["source"] and row["total"]["page-faults"] >= FAULTS
        }
        source = (self.dir / "src/leaf.c").resolve()
        for name, stacks in recorded.items():
            with self.subTest(name):
                self.assertFaults(stacks, "main", "leaf", "poke")
                self.assertIn((name, "poke", source, POKE_LINE), places)
                self.assertIn((name, "leaf", source, LEAF_LINE), places)
                self.assertNotIn("lines-missing", stacks.warnings)

    def test_each_compression_and_64_bit_dwarf(self):
        self.assertAllRead(
            {
                "zstd": ("gcc -g", "objcopy --compress-debug-sections=zstd $P"),
                "zdebug": ("gcc -g", "objcopy --compress-debug-sections=zlib-gnu $P"),
                "wide4": ("gcc -gdwarf-4 -gdwarf64",),
                "wide5": ("clang -gdwarf-5 -gdwarf64",),
                "supplement": ("gcc -g", f"{SHARE} -5 $P twin"),
            }
        )

    def test_split_dwarf_in_files_and_packages(self):
        self.assertAllRead(
            {
                "gcc4": (f"gcc {SPLIT} -gdwarf-4",),
                "gcc5": (f"gcc {SPLIT} -gdwarf64 -gz -fdebug-types-section",),
                "inlining": (f"clang {SPLIT} -gdwarf-4 -fsplit-dwarf-inlining",),
                "package4": (f"gcc {SPLIT} -gdwarf-4", "dwp -e $P; rm *.dwo"),
                "package5": (f"clang {SPLIT}", f"{PACK}; {SEPARATE}"),
            }
        )

    def test_split_files_are_found_beside_a_program_that_moved(self):
        self.build("built", f"gcc {SPLIT}", "mv $P moved; mv ../built ../moved")
        self.assertFaults(self.record_each(["moved"])["moved"], "main", "leaf", "poke")

    def test_what_stays_unread_is_named_in_a_warning(self):
        rebuild = f"gcc {SPLIT} -O1 -I.. -Dpoke=other -c ../src/leaf.c"
        builds = {
            "gone": (f"gcc {SPLIT}", "rm *.dwo", "split DWARF was not found"),
            "stale": (f"gcc {SPLIT}", rebuild, "split DWARF was not found"),
            "cut": (f"gcc {SPLIT}", "truncate -s 300 leaf.dwo", "DWARF is corrupt"),
            "unshared": ("gcc -g", f"{SHARE} $P twin; rm shared", "shared DWARF"),
            "mismatch": ("gcc -g", f"{SEPARATE}; cp ../gone/gone $P.debug", "of another build"),
        }
        for name, (compiler, then, _) in builds.items():
            self.build(name, compiler, then)
        recorded = self.record_each(builds)
        warnings = self.report("functions")["warnings"]
        messages = "\n".join(w["message"] for w in warnings if w["code"] == "lines-missing")
        for name, (_, _, cause) in builds.items():
            with self.subTest(name):
                self.assertRegex(messages, rf"{cause}.*/{name}/{name}\b")
                self.assertNowhere(recorded[name], "other")
        self.assertFaults(recorded["gone"], "main", "leaf")


@needs_root
class Identity(BuildTest):
    def test_overloads_and_lambdas_are_rows_of_their_own_also_where_inlined(self):
        lines = [
            '#include "touch.h"',
            "struct Row { KEEP Row(int) { TOUCH(10); } KEEP Row(const Row &) { TOUCH(20); }",
            "  __attribute__((always_inline)) void put(int) { TOUCH(30); }",
            "  __attribute__((always_inline)) void put(char) { TOUCH(40); }",
            "  KEEP void alone(int) { TOUCH(50); } };",
            "int main() { Row a(1), b(a); a.put(1); a.put('1'); a.alone(1);",
            "  []() __attribute__((always_inline)) { TOUCH(60); }();",
            "  []() __attribute__((always_inline)) { TOUCH(70); }(); }",
        ]
        self.write({"rows.cc": "\n".join(lines)})
        self.shell("g++ -O1 -g rows.cc")
        self.record("./a.out")
        self.assertFunctions(
            {
                "Row::Row(int)": 10,
                "Row::Row(Row const&)": 20,
                "Row::put(int)": 30,
                "Row::put(char)": 40,
                "Row::alone": 50,
                "operator() [rows.cc:7]": 60,
                "operator() [rows.cc:8]": 70,
            }
        )

    def test_one_static_name_in_several_files_with_and_without_dwarf(self):
        unit = (
            '#include "../shared.h"\nstatic KEEP void probe(void) {{ TOUCH({0}); }}\n'
            "void call{0}(void) {{ probe(); common(); }}\n"
        )
        sources = {"a/hash.c": 10, "b/hash.c": 20, "b/tree.c": 30}
        self.write({name: unit.format(faults) for name, faults in sources.items()})
        self.write(
            {
                "shared.h": '#include "touch.h"\nstatic KEEP void common(void) { TOUCH(15); }',
                "calls.c": "void call10(void), call20(void), call30(void);\n"
                "int main(void) { call10(); call20(); call30(); }",
            }
        )
        self.shell(f"gcc -O1 -g calls.c {' '.join(sources)}; objcopy -R '.debug*' a.out bare")
        self.record("./a.out")
        self.assertFunctions(
            {"probe [a/hash.c]": 10, "probe [b/hash.c]": 20, "probe [b/tree.c]": 30, "common": 45}
        )
        self.record("./bare")
        self.assertFunctions(
            {"probe [hash.c #1]": 10, "probe [hash.c #2]": 20, "probe [tree.c #3]": 30}
        )

    def test_stripped_code_is_grouped_by_function(self):
        self.write(
            {
                "two.c": '#include "touch.h"\nKEEP void one(void) { TOUCH(10); TOUCH(20); }\n'
                "KEEP void two(void) { TOUCH(40); TOUCH(50); }\nint main(void) { one(); two(); }"
            }
        )
        expected = {}
        for name, options in {"pie": "", "static": "-static", "headless": ""}.items():
            self.shell(f"mkdir {name}; gcc -O1 {options} two.c; strip a.out -o {name}/{name}")
            listing = self.run_program("objdump", "-dF", "a.out")
            for function, faults in (("one", 30), ("two", 90)):
                offset = re.search(rf"<{function}> \(File Offset: (\w+)\):", listing)[1]
                expected[f"{name}+{offset}"] = faults
        self.shell("llvm-objcopy --strip-sections headless/headless")
        self.record_each(["pie", "static", "headless"])
        self.assertFunctions(expected)
