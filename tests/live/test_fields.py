# SPDX-License-Identifier: BSD-2-Clause
"""Misses by type and member. The programs' comments say what each function touches."""

import shutil
import unittest
from collections import Counter

from tests.support.fields import SOURCES, instructions, label, promises
from tests.support.tool import BUILD, ROOT, ToolTest, needs_root, warning_codes, workload

ARM64 = "aarch64-linux-gnu-gcc"
NO_DATA = ("[fetching an instruction", "[on the stack]", "[a constant")
ORDERS = BUILD / "tools/demo"
FAULTS = ("-e", "page-faults", "-c", 1, "--mode", "on-cpu")


class FieldTest(ToolTest):
    def build(self, compiler, source, name="program"):
        self.finish(self.spawn(*compiler.split(), SOURCES / source, "-o", name))
        return self.dir / name

    def build_text(self, text, compiler="gcc -O2 -g", files=("-x", "c", "program.c")):
        (self.dir / "program.c").write_text(text)
        self.finish(self.spawn(*compiler.split(), "-shared", "-fPIC", *files, "-o", "program"))
        return self.dir / "program"

    def fields(self, *arguments):
        return self.json("report", "--view", "fields", *arguments)

    def weights(self, event, *arguments):
        return Counter({label(r): r["counts"][event] for r in self.fields(*arguments)["rows"]})

    def assertKeepsPromises(self, program, source):
        """No instruction has a wrong field, and each has one unless its function may lack it."""
        promised = promises(source)
        resolved = set()
        for function, text, field in instructions(program, promised):
            promise = promised[function]
            if field.startswith(NO_DATA) or (field.startswith("[") and "jmp" in text):
                continue
            may_lack = promise.may_lack and field.startswith("[")
            self.assertTrue(may_lack or promise.allows(field), (function, text, field))
            resolved.add(function)
        self.assertEqual(resolved, set(promised))


class Weights(FieldTest):
    def check(self, compiler, source):
        program = self.build(f"{compiler} -O2 -g", source)
        self.assertKeepsPromises(program, source)
        self.tool("record", "--simulate", "--llc-size", "256K", "--", program)
        sums = Counter()
        for function, promise in promises(source).items():
            weights = self.weights("cache-misses", "--function", rf"^(shop::\w+::)?{function}\b")
            self.assertGreater(weights.total(), 0, function)
            for field, weight in weights.items():
                kind = "none" if field[0] == "[" else "right" if promise.allows(field) else "wrong"
                # Where the code was written to be ambiguous, only a wrong answer counts.
                sums[kind] += weight if kind == "wrong" or not promise.may_lack else 0
        self.assertGreater(sums["right"], 0.9 * sums.total(), sums)
        self.assertEqual(sums["wrong"], 0, sums)

    def test_c_from_gcc(self):
        self.check("gcc", "structs.c")

    def test_c_from_clang(self):
        self.check("clang", "structs.c")

    def test_cxx_from_gcc(self):
        self.check("g++", "classes.cc")

    def test_cxx_from_clang(self):
        self.check("clang++", "classes.cc")


class Instructions(FieldTest):
    def accesses(self, program):
        """The fields that each function's instructions have, in order."""
        found = {}
        for function, _, field in instructions(program):
            if not field.startswith(NO_DATA):
                found.setdefault(function, []).append(field)
        return found

    def test_other_ways_to_build(self):
        for flags in "-O0", "-O2 -fno-pie -no-pie -gdwarf-4", "-O2 -fPIC -shared", "-O3":
            with self.subTest(flags):
                self.assertKeepsPromises(self.build(f"gcc -g {flags}", "structs.c"), "structs.c")

    @unittest.skipUnless(shutil.which(ARM64), f"needs {ARM64}")
    def test_arm64(self):
        for compiler in ARM64, "clang --target=aarch64-linux-gnu":
            with self.subTest(compiler):
                self.assertKeepsPromises(self.build(f"{compiler} -O2 -g", "structs.c"), "structs.c")

    @unittest.skipUnless(shutil.which("x86_64-linux-gnu-gcc"), "needs a compiler for x86-64")
    def test_nothing_is_guessed_at_or_after_an_unknown_instruction(self):
        # vpdpbusd 8(%rdi), %zmm0, %zmm1, which capstone 4 lacks.
        program = self.build_text(
            """struct pair { long a, b; struct pair *next; };
            long unknown(struct pair *p) {
                __asm__ volatile(".byte 0x62,0xf2,0x7d,0x48,0x50,0x8f,8,0,0,0"
                                 :: "D"(p) : "memory");
                return p->b;
            }""",
            "x86_64-linux-gnu-gcc -O2 -g",
        )
        self.assertEqual(
            set(self.accesses(program)["unknown"]) - {"struct pair.b"},
            {"[the instruction could not be decoded]"},
        )

    @unittest.skipUnless(shutil.which("x86_64-linux-gnu-gcc"), "needs a compiler for x86-64")
    def test_a_pmu_may_name_the_jump_that_a_comparison_was_fused_with(self):
        program = self.build_text(
            """struct pair { long a, b; }; void act(void);
            void test(struct pair *p, long b) { if (p->b == b) act(); }""",
            "x86_64-linux-gnu-gcc -O2 -g",
        )
        for options, at_jump in ((), NO_DATA[0]), (["--from-pmu"], "struct pair.b"):
            comparison, jump = instructions(program, ["test"], options)[:2]
            self.assertEqual((comparison[1][:3], comparison[2]), ("cmp", "struct pair.b"))
            self.assertTrue(jump[2].startswith(at_jump), jump)

    def test_what_the_code_does_not_tell_has_its_reason(self):
        found = self.accesses(
            self.build_text(
                """struct pair { long a, b; };
                long untyped(void *p) { return ((struct pair *)p)->b; }
                long before(struct pair *p) { return ((long *)p)[-1]; }
                long beyond(struct pair *p) { return ((long *)p)[3]; }
                long anywhere(struct pair *p, long at) { return *(long *)((char *)p + at); }"""
            )
        )
        self.assertEqual(found["untyped"], ["[no variable gives the pointer a type]"])
        self.assertEqual(found["before"], ["[outside the members of the pointer's type]"])
        self.assertEqual(found["beyond"], found["before"])
        self.assertEqual(found["anywhere"], ["[the offset could be that of several members]"])

    def test_a_constant_in_an_index_does_not_lead_to_the_global_before(self):
        source = """struct pair { long a, b; }; struct other { long c, d; };
            struct other below[999]; struct pair table[999]; struct other above[999];
            long plain(long i) { return table[i].b; }
            long wide(long i) { return table[i - '0'].b; }
            long narrow(int i) { return table[i - '0'].b; }
            int main(void) { return 0; }"""
        (self.dir / "tables.c").write_text(source)
        for flags in "-fpie -pie", "-fno-pie -no-pie":
            compiler = f"gcc -O2 -g -fno-section-anchors {flags}"
            found = self.accesses(self.build(compiler, self.dir / "tables.c"))
            self.assertEqual(found["plain"], ["struct pair.b"], flags)
            for function in "wide", "narrow":
                (field,) = found[function]
                self.assertRegex(field, r"^(\[|struct pair\.b$)", flags)

    def test_types_follow_calls_spills_and_unions(self):
        found = self.accesses(
            self.build_text(
                """struct leaf { long a, b; };
                struct tree { long id; union { long count; struct leaf *leaf; };
                              struct leaf *all; };
                struct leaf *find(void);
                void *malloc(unsigned long);
                struct tower { long key; double score; struct leaf levels[]; };
                long top(struct tower *tower, long height) { return tower->levels[height - 1].b; }
                long result(void) { return find()->b; }
                long in_union(struct tree *tree) { return tree->leaf->b; }
                void stored(struct tree *tree) { (tree->all = malloc(16))->b = 1; }"""
            )
        )
        self.assertEqual(found["top"], ["struct leaf.b"])
        self.assertEqual(found["result"], ["struct leaf.b"])
        self.assertEqual(found["in_union"], ["struct tree.count|leaf", "struct leaf.b"])
        self.assertIn("struct tree.all", found["stored"])

    def test_a_class_that_another_unit_defines(self):
        declared = "namespace far { struct Shape { virtual void draw(); long x, y; }; }\n"
        (self.dir / "home.cc").write_text(declared + "void far::Shape::draw() {}")
        text = declared + 'extern "C" long height(far::Shape *shape) { return shape->y; }'
        program = self.build_text(text, "g++ -O2 -g", ("home.cc", "-x", "c++", "program.c"))
        self.assertEqual(self.accesses(program)["height"], ["struct far::Shape.y"])

    def test_missing_debug_information_is_named(self):
        text = "struct pair { long a, b; }; long second(struct pair *p) { return p->b; }"
        for flags, reason in ("-g0", "has no debug information"), ("-g -gsplit-dwarf", "split"):
            found = self.accesses(self.build_text(text, f"gcc -O2 {flags}"))
            self.assertIn(reason, found["second"][0])


class Layouts(FieldTest):
    def test_the_slow_field_is_found_and_its_fix_is_seen(self):
        for name in "before", "after":
            self.tool("record", "--simulate", "-o", name, "--", ORDERS / name / "orders")
        findings = {f["code"]: f["message"] for f in self.json("report", "before")["findings"]}
        self.assertIn(
            "two hot members of struct order (price, quantity) use 16 of its 256 bytes and lie on"
            " two lines",
            findings["scattered-members"],
        )
        codes = [finding["code"] for finding in self.json("report", "after")["findings"]]
        self.assertIn("diluted-members", codes)
        self.assertNotIn("scattered-members", codes)

        report = self.fields("before")
        places = {row["field"]: (row["offset"], row["size"]) for row in report["rows"][:2]}
        self.assertEqual(places, {"price": (8, 8), "quantity": (136, 8)})
        total = next(
            event["total"] for event in report["events"] if event["name"] == "cache-misses"
        )
        self.assertEqual(sum(row["counts"]["cache-misses"] for row in report["rows"]), total)
        self.assertIsNone(report["rows"][0]["counts"]["instructions"])
        text = self.tool("report", "before", "--view", "fields").stdout
        self.assertIn(f"  0 |{'.' * 8}{'A' * 8}{'.' * 48}|\n   64 |{'.' * 64}|\n", text)
        self.assertIn(f"128 |{'.' * 8}{'B' * 8}{'.' * 48}|\n", text)

        first, *others = self.json("diff", "--by", "field", "before", "after")["rows"]
        self.assertEqual((label(first), first["verdict"]), ("struct order.quantity", "lower"))
        self.assertLess(first["relative"], -0.99)
        self.assertTrue(all(abs(row["change"]) < -first["change"] / 2 for row in others))

        refused = self.fields("before", "--value", "branch-misses")
        self.assertEqual(refused["rows"], [])
        self.assertIn("use --value cache-misses", refused["warnings"][-1]["message"])

    def test_a_released_profile_says_that_it_has_no_fields(self):
        old = ROOT / "tests/unit/profile/version-1.pb.gz"
        report = self.fields(old)
        self.assertEqual((report["rows"], report["resolved"]), ([], None))
        self.assertIn("no-fields", warning_codes(report))
        self.assertIn(
            "has no fields", self.tool("diff", "--by", "field", old, old, status=1).stderr
        )


@needs_root
class PageFaults(FieldTest):
    def test_the_profile_alone_has_the_fields(self):
        shutil.copy(workload("field_faults"), self.dir / "program")
        self.tool("record", *FAULTS, "-o", "one", "--", "./program")
        (self.dir / "program").unlink()
        self.tool("report", "one", "--format", "pprof", "-o", "copy")
        for files, times in (["one"], 1), (["copy"], 1), (["one", "copy"], 2):
            weights = self.weights("page-faults", "--comm", "program", *files)
            self.assertEqual(weights["struct page_pair.first"], 300 * times)
            self.assertEqual(weights["struct page_pair.second"], 100 * times)
            self.assertGreaterEqual(weights["[in the kernel]"], 50 * times)
        codes = [finding["code"] for finding in self.json("report", "one")["findings"]]
        self.assertNotIn("scattered-members", codes)

    def test_a_library_routine_has_the_fields_of_its_arguments(self):
        (self.dir / "copy.c").write_text(
            """#include <string.h>
            struct from { long id; char text[4088]; };
            struct to { long id; char copy[4088]; };
            struct blank { long a, b[511]; };
            struct from froms[200]; struct to tos[200]; struct blank blanks[100];
            char bytes[1 << 19];
            __attribute__((noipa)) void other(void *unknown, struct to *to, size_t size) {
                memset(bytes + (to - tos) * 4096, 1, size);
            }
            int main(int size, char **argv) {
                for (int i = 0; i < 200; i++) memcpy(tos[i].copy, froms[i].text, size);
                for (int i = 0; i < 100; i++) memset(&blanks[i], 1, size);
                for (int i = 0; i < 100; i++) other(froms, &tos[i], size);
            }"""
        )
        self.finish(self.spawn("gcc", "-O2", "-g", "copy.c", "-o", "copy"))
        # Capstone 4 cannot decode the masked stores of glibc's routines for AVX-512.
        plain = {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX512F,-AVX512VL,-AVX512BW"}
        self.tool("record", *FAULTS, "--unwind", "dwarf", "--", "./copy", env=plain)
        weights = self.weights("page-faults")
        # Neighbouring arrays may share a page.
        self.assertBetween(weights["struct from.text"], 199, 200)
        self.assertBetween(weights["struct to.copy"], 199, 200)
        self.assertBetween(weights["struct blank"], 99, 100)
        # After the tail call, the frame below is main, whose arguments are not memset's.
        self.assertGreaterEqual(sum(n for name, n in weights.items() if name[0] == "["), 99)

    def test_a_side_without_debug_information_gets_a_warning(self):
        self.finish(self.spawn("strip", "-g", "-o", "bare", workload("field_faults")))
        self.tool("record", *FAULTS, "-o", "old", "--", workload("field_faults"))
        self.tool("record", *FAULTS, "-o", "new", "--", "./bare")
        self.assertIn("fields-unresolved", warning_codes(self.fields("new")))
        self.assertIn(
            "fields-differ", warning_codes(self.json("diff", "--by", "field", "old", "new"))
        )
