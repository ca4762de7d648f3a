# SPDX-License-Identifier: BSD-2-Clause
"""The hardening of what is shipped, and a packager's say in it."""

import platform
import re

from tests.support.tool import BUILD, ROOT, TOOL, ToolTest, static_tool

SHARED_LIBRARY = BUILD / "libcacheblame.so"
# The marks that each kind leaves in disassembled code.
PROTECTOR = r"__stack_chk_fail"
FORTIFY = r"__[a-z]+_chk\b"
CLASH = {"x86_64": r"sub +\$0x1000,%", "aarch64": r"sub\s+sp, sp, #0x10, lsl #12"}[
    platform.machine()
]
PROBE = """#include <string.h>
void use(char *);
void copy(const char *from, size_t len);
void copy(const char *from, size_t len) { char to[1 << 20]; use(memcpy(to, from, len)); }
"""


class HardeningTest(ToolTest):
    def output_of(self, *command):
        return self.finish(self.spawn(*command, env={"LC_ALL": "C"})).stdout

    def marks_in(self, code):
        return {mark for mark in (PROTECTOR, FORTIFY, CLASH) if re.search(mark, code)}


class Binaries(HardeningTest):
    def assertLinkedHard(self, path):
        headers = self.output_of("readelf", "-W", "--file-header", "--segments", "--dynamic", path)
        for mark in (r"Type: +DYN", "GNU_RELRO", "BIND_NOW", r"GNU_STACK .* RW +0x"):
            self.assertRegex(headers, mark)
        self.assertNotIn("TEXTREL", headers)

    def marks_in_own_code(self, path):
        """libiberty is linked in, and has its distribution's hardening whatever ours is."""
        own = set(re.findall(r" [tT] (\S+)", self.output_of("nm", BUILD / "internal.a")))
        code = self.output_of("objdump", "--disassemble", "--no-show-raw-insn", path)
        functions = re.findall(r"(?ms)^\w+ <(\S+)>:$(.*?)\n$", code)
        return self.marks_in("".join(text for name, text in functions if name in own))

    def test_the_program_and_the_library_are_relocatable_with_full_relro(self):
        self.assertLinkedHard(TOOL)
        self.assertLinkedHard(SHARED_LIBRARY)

    def test_so_is_the_static_program(self):
        self.assertLinkedHard(static_tool())

    def test_their_code_guards_its_stack_and_buffers(self):
        units = self.output_of("readelf", "--debug-dump=info", "--dwarf-depth=1", TOOL)
        is_optimised = re.search(r"DW_AT_producer.* -O[^0]", units)
        expected = {PROTECTOR, CLASH, FORTIFY} if is_optimised else {PROTECTOR, CLASH}
        self.assertLessEqual(expected, self.marks_in_own_code(TOOL))
        self.assertLessEqual(expected - {CLASH}, self.marks_in_own_code(SHARED_LIBRARY))


class Flags(HardeningTest):
    def make(self, *arguments, status=0):
        command = ["env", "-u", "WERROR", "-u", "CFLAGS", "-u", "CPPFLAGS", "MAKEFLAGS=", "make"]
        command += ["-C", ROOT, f"BUILD={self.dir}", "CHECK_PACKAGES=no", "GENERATED=", *arguments]
        return self.finish(self.spawn(*command), status)

    def compile(self, text, *settings, status=0):
        (self.dir / "probe.c").write_text(text)
        self.object = f"{self.dir}/obj/{self.dir}/probe.o"
        return self.make("--always-make", self.object, *settings, status=status).stderr

    def marks_with(self, *settings):
        self.assertEqual(self.compile(PROBE, *settings), "")
        return self.marks_in(self.output_of("objdump", "--disassemble", "--reloc", self.object))

    def test_all_of_it_is_on_with_either_compiler_and_with_a_distributions_flags(self):
        for settings in (
            [],
            ["CC=clang"],
            ["CPPFLAGS=-Wdate-time -D_FORTIFY_SOURCE=2"],
            ["CFLAGS=-O2 -Wp,-D_FORTIFY_SOURCE=2"],
            ["CFLAGS=-O0 -Os"],
        ):
            with self.subTest(settings):
                self.assertEqual(self.marks_with(*settings), {PROTECTOR, FORTIFY, CLASH})

    def test_each_can_be_turned_off(self):
        for setting, gone in {
            "CFLAGS=-O2 -fno-stack-protector": PROTECTOR,
            "CFLAGS=-O2 -fno-stack-clash-protection": CLASH,
            "CPPFLAGS=-U_FORTIFY_SOURCE": FORTIFY,
            "CFLAGS=-O2 -O0": FORTIFY,
            "CFLAGS=": FORTIFY,
        }.items():
            with self.subTest(setting):
                self.assertEqual(self.marks_with(setting), {PROTECTOR, FORTIFY, CLASH} - {gone})

    def test_ldflags_have_the_last_word(self):
        (self.dir / "obj/src/cli").mkdir(parents=True)
        (self.dir / "main.c").write_text("int main(void) { return 0; }\n")
        main = self.dir / "obj/src/cli/main.o"
        self.output_of("cc", "-fPIC", "-c", "main.c", "-o", main)
        program = self.dir / "cacheblame"
        self.make(program, "OBJECTS=", "LDFLAGS=-no-pie -Wl,-z,lazy,-z,norelro")
        headers = self.output_of("readelf", "--file-header", "--segments", "--dynamic", program)
        self.assertRegex(headers, "Type: +EXEC")
        self.assertNotRegex(headers, "GNU_RELRO|BIND_NOW")

    def test_a_warning_stops_only_a_build_with_werror(self):
        self.assertIn("warning: ", self.compile("static int unused;\n"))
        self.assertIn("error: ", self.compile("static int unused;\n", "WERROR=1", status=2))
