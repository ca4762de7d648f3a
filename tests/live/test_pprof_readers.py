# SPDX-License-Identifier: BSD-2-Clause
"""What go tool pprof and the servers that collect profiles need of a file."""

import re

from tests.support.built import LEAF, LEAF_LINE, POKE_LINE, BuildTest
from tests.support.pprof import FUNCTION, LOCATION, MAPPING, PERIOD_TYPE, Message, fields_of
from tests.support.profile_stores import Upload
from tests.support.stacks import FAULTS
from tests.support.tool import ROOT, ToolTest, needs_root

STORED = ROOT / "tests/unit/profile/version-1.pb.gz"
GO = f"""package main
var pages [{FAULTS} + 1][4096]byte
//go:noinline
func leaf() {{
    for i := 1; i <= {FAULTS}; i++ {{
        pages[i][0] = 1
    }}
}}
func main() {{ leaf() }}
"""


@needs_root
class Code(BuildTest):
    def pprof(self, *arguments):
        """From another folder, so that a relative path to a source file would not do."""
        command = ("go", "tool", "pprof", *arguments, self.dir / "cacheblame.pb.gz")
        return self.run_program(*command, cwd="/", env={"HOME": str(self.dir)})

    def assertHeaviest(self, listing, place):
        rows = re.findall(r"(?m)^ +(\d+) +\d+ +(\w+:.*)", listing)
        self.assertTrue(rows, listing)
        flat, text = max((int(flat), text) for flat, text in rows)
        self.assertBetween(flat, FAULTS - 1, FAULTS + 3)
        self.assertRegex(text, place)

    def test_the_faulting_store_and_its_line_are_shown_for_each_layout(self):
        for name, options in {"pie": "", "fixed": "-no-pie", "lld": "-fuse-ld=lld"}.items():
            with self.subTest(name):
                self.build(name, f"gcc -g {options}")
                # The shell is sampled first, and is not the main program.
                self.record_each([name])
                program = self.dir / name / name
                self.assertHeaviest(self.pprof("-disasm", "leaf", program), "MOVB")
                self.assertHeaviest(self.pprof("-list", "poke"), rf"^{POKE_LINE}:INLINE void")

    def test_a_library_at_the_same_addresses_lends_the_program_none_of_its_samples(self):
        self.write(
            {
                "library.c": '#include "touch.h"\n'
                'void library(void) { asm(".rept 200; nop; .endr"); TOUCH(200); }',
                # Its padding covers wherever the linker puts the library's one function.
                "wide.c": '#include "touch.h"\nvoid library(void);\n'
                f'KEEP void wide(void) {{ asm(".rept 999; nop; .endr"); TOUCH({FAULTS}); }}\n'
                "int main(void) { wide(); library(); }",
            }
        )
        self.shell(
            'gcc -O1 -shared -fPIC library.c -o library.so; gcc -O1 wide.c "$PWD/library.so"'
        )
        self.record("./a.out")
        listing = self.pprof("-disasm", "wide")
        flat = int(re.search(r"(\d+) +\d+ \(flat, cum\)", listing)[1])
        self.assertBetween(flat, FAULTS, FAULTS + 3)

    def test_a_library_that_does_the_work_keeps_its_addresses_from_a_program_that_calls_it(self):
        self.write(
            {
                "library.c": '#include "touch.h"\nvoid library(void) { TOUCH(250); }',
                # Its padding covers wherever the linker puts the library's one function.
                "thin.c": "void library(void);\n"
                'int main(void) { library(); asm(".rept 999; nop; .endr"); }',
            }
        )
        self.shell(
            'gcc -O1 -shared -fPIC library.c -o library.so; gcc -O1 thin.c "$PWD/library.so"'
        )
        self.record("./a.out")
        listing = self.pprof("-disasm", "library")
        for figure in re.search(r"(\d+) +(\d+) \(flat, cum\)", listing).groups():
            self.assertBetween(int(figure), 250, 253)

    def test_disasm_and_list_work_for_go_with_and_without_dwarf(self):
        self.write({"main.go": GO})
        for flags in ("", "-w"):
            with self.subTest(flags):
                cache = {"GOCACHE": str(self.dir / "cache"), "HOME": str(self.dir)}
                self.run_program("go", "build", f"-ldflags={flags}", "main.go", env=cache)
                self.record("./main")
                self.assertHeaviest(self.pprof("-disasm", "main.leaf"), "MOVB")
                self.assertHeaviest(self.pprof("-list", "main.leaf"), r"^6: +pages")

    def test_ids_are_positions_and_the_fields_hold_what_the_linker_wrote(self):
        self.build("fixed", "gcc -g -no-pie")
        self.record_each(["fixed"])
        message = Message((self.dir / "cacheblame.pb.gz").read_bytes())
        for table in (MAPPING, LOCATION, FUNCTION):
            ids = [entry[1] for entry in message.table(table)]
            self.assertEqual(ids, list(range(1, len(ids) + 1)))
        mappings = message.table(MAPPING)
        for location in (each for each in message.table(LOCATION) if each[2]):
            mapping = mappings[location[2] - 1]
            self.assertTrue(mapping[2] <= location[3] < mapping[3], (location, mapping))

        headers = self.run_program("readelf", "-lW", "fixed/fixed")
        offset, start = re.search(r"LOAD +(\w+) (\w+) .* R E", headers).groups()
        self.assertEqual(message.strings[mappings[0][5]], str(self.dir / "fixed/fixed"))
        self.assertEqual((mappings[0][4], mappings[0][2]), (int(offset, 16), int(start, 16)))

        functions = {message.strings[each[2]]: each for each in message.table(FUNCTION)}
        self.assertEqual((functions["poke"][5], functions["leaf"][5]), (POKE_LINE, LEAF_LINE))
        lines = [
            fields_of(line) for each in message.fields[LOCATION] for line in fields_of(each)[4]
        ]
        columns = [line[3] for line in lines if line[1] == [functions["leaf"][1]]]
        self.assertIn([LEAF.splitlines()[LEAF_LINE - 1].index("poke") + 1], columns)


class PortableNames(ToolTest):
    def export(self, *arguments):
        self.tool("report", "--format", "pprof", "-o", "portable.pb.gz", *arguments)
        return Message((self.dir / "portable.pb.gz").read_bytes())

    def test_types_lose_their_punctuation_and_the_file_still_opens_whole(self):
        message = self.export(STORED)
        own = Message(STORED.read_bytes()).sample_types()
        self.assertIn("cache-misses-reload", own)
        self.assertEqual(message.sample_types(), [name.replace("-", "_") for name in own])
        self.assertEqual(message.strings[message.table(PERIOD_TYPE)[0][1]], "cache_misses")
        self.assertEqual(self.json("report", "portable.pb.gz"), self.json("report", STORED))

    def test_only_the_portable_spelling_passes_the_stores_rules(self):
        self.assertLessEqual(
            {"no hyphen in a type", "a query can name each type"},
            Upload(STORED.read_bytes()).broken_rules(),
        )
        for inputs in ([STORED], [STORED, STORED.with_name("version-2.pb.gz")], [STORED] * 2):
            self.export(*inputs)
            self.assertEqual(
                Upload((self.dir / "portable.pb.gz").read_bytes()).broken_rules(), set()
            )

    def test_a_part_or_a_sum_says_so_when_it_is_opened(self):
        cases = {"exported-part": ("--comm", "web"), "exported-sum": (STORED,)}
        for code, arguments in cases.items():
            self.export(STORED, *arguments)
            warnings = self.json("report", "portable.pb.gz")["warnings"]
            self.assertIn(code, [warning["code"] for warning in warnings])

    def test_options_that_a_file_cannot_honour_are_refused(self):
        for option in (("--view", "lines"), ("--value", "waits"), ("--function", "parse")):
            result = self.tool("report", STORED, "--format", "pprof", *option, status=2)
            self.assertIn("pprof file", result.stderr)
