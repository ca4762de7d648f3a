# SPDX-License-Identifier: BSD-2-Clause
"""Where names and lines come from."""

import functools
import http.server
import os
import re
import shutil
import threading
from pathlib import Path

from tests.support.stacks import EVERY_FAULT, FAULTS, StackTest
from tests.support.tool import NOBODY, ROOT, TOOL, needs_root, workload

PLAIN = ("main", "plain", "fault_here")
SOURCE = ROOT / "tests/workloads/stacks.c"


def line_of(comment):
    lines = SOURCE.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if f"/* {comment} */" in line)


class NamesTest(StackTest):
    def split(self, name="program"):
        """A stripped program, and its debug file."""
        program, debug = self.copy(name), self.dir / f"{name}.debug"
        self.run_program("objcopy", "--only-keep-debug", program, debug)
        self.run_program("strip", program)
        return program, debug

    def build_id(self, program):
        return re.search(r"Build ID: (\w+)", self.run_program("readelf", "-n", program))[1]

    def assertLines(self, program, **options):
        stacks = self.record(program, "inlines", FAULTS, **options)
        self.assertFaults(stacks, "main", "inlines", "outer_inline", "inner_inline")
        rows = [
            row for row in self.report("lines")["rows"] if row["total"]["page-faults"] >= FAULTS
        ]
        places = {(row["function"], Path(row["source"] or "").name, row["line"]) for row in rows}
        self.assertIn(("inner_inline", "stacks.c", line_of("the faulting line")), places)
        self.assertIn(("outer_inline", "stacks.c", line_of("the inner call")), places)
        self.assertIn(("inlines", "stacks.c", line_of("the outer call")), places)

    def assertOnlyOffsets(self, stacks, program):
        frames, count = stacks.through().most_common(1)[0]
        self.assertGreaterEqual(count, FAULTS)
        for frame in frames[-3:]:
            self.assertRegex(frame, rf"^{program.name}\+0x[0-9a-f]+$")
        return int(frames[-1].split("+")[1], 16)


@needs_root
class Sources(NamesTest):
    def test_inlined_calls_have_their_lines_from_gcc_and_clang(self):
        for program in ("stacks", "stacks-clang", "stacks-fixed"):
            with self.subTest(program):
                self.assertLines(workload(program))

    def test_code_that_the_linker_discarded_lends_no_lines_to_the_code_that_stayed(self):
        (self.dir / "main.c").write_text(
            "volatile char page[99999];\n"
            "__attribute__((noipa)) int leaf(void) { return page[50000] = 0; }\n"
            "int main(void) { return leaf() * 2; }\n"
            "void unused(void) {\n" + "page[0] = 1;\n" * 2000 + "}\n"
        )
        for options in ("-gdwarf-5", "-gdwarf-4", "-g -fuse-ld=gold"):
            with self.subTest(options):
                discard = ("-ffunction-sections", "-Wl,--gc-sections")
                self.run_program("gcc", "-O2", *options.split(), *discard, "main.c")
                self.record("./a.out")
                rows = self.report("lines")["rows"]
                places = {(row["function"], row["line"]) for row in rows if row["line"]}
                self.assertEqual(
                    {place for place in places if place[0] in ("main", "leaf")},
                    {("leaf", 2), ("main", 3)},
                )

    def test_a_stripped_program_gives_offsets_that_addr2line_understands(self):
        program, debug = self.split()
        offset = self.assertOnlyOffsets(self.record(program, "plain", FAULTS), program)
        self.assertIn("fault_here", self.run_program("addr2line", "-fie", debug, hex(offset)))

    def test_a_function_without_a_symbol_is_not_given_its_neighbours(self):
        program = self.copy("program")
        self.run_program("objcopy", "--strip-debug", "--strip-symbol=fault_here", program)
        frames, count = self.record(program, "plain", FAULTS).through("plain").most_common(1)[0]
        self.assertGreaterEqual(count, FAULTS)
        self.assertRegex(" ".join(frames), r" plain program\+0x\w+$")

    def test_dynamic_symbols_name_a_stripped_library(self):
        library = self.copy("library.so", "stacks-plugin")
        self.run_program("strip", library)
        stacks = self.record(workload("stacks"), "plugins", FAULTS, env={"PLUGINS": str(library)})
        self.assertFaults(stacks, "plugins", "plugin_main")
        self.assertNowhere(stacks, "plugin_fault_here")

    def test_a_debuglink_leads_to_the_debug_file_and_to_no_other(self):
        for has_build_id in (True, False):
            with self.subTest(has_build_id=has_build_id):
                program, debug = self.split()
                removal = [] if has_build_id else ["--remove-section=.note.gnu.build-id"]
                self.run_program("objcopy", *removal, f"--add-gnu-debuglink={debug}", program)
                self.assertLines(program)
                shutil.copy(workload("stacks-fp"), debug)
                self.assertOnlyOffsets(self.record(program, "plain", FAULTS), program)

    def test_a_build_id_leads_to_the_debug_file_in_the_root_of_the_process(self):
        program = self.copy("root/program", "stacks-static")
        build_id = self.build_id(program)
        folder = self.dir / "root/usr/lib/debug/.build-id" / build_id[:2]
        folder.mkdir(parents=True)
        self.run_program("objcopy", "--only-keep-debug", program, "root/program.dbg")
        self.run_program("strip", program)
        (folder / f"{build_id[2:]}.debug").symlink_to("/program.dbg")
        self.assertFaults(self.record_in_chroot(), *PLAIN)

    def test_mini_debug_info_names_a_stripped_program(self):
        program, debug = self.split()
        self.run_program("strip", "--strip-debug", debug)
        self.run_program("xz", debug)
        self.run_program("objcopy", f"--add-section=.gnu_debugdata={debug}.xz", program)
        self.assertFaults(self.record(program, "plain", FAULTS), *PLAIN)

    def test_what_dwz_moved_to_a_shared_file_is_found_there(self):
        program = self.copy("program")
        self.run_program("dwz", "-m", "shared.debug", program, self.copy("twin"))
        self.assertLines(program)

    def test_cxx_names_are_demangled_also_where_inlined(self):
        (self.dir / "main.cc").write_text(
            "char page[8192];"
            "namespace cache { template <class T> struct Line {"
            "  __attribute__((always_inline)) static void store(T x) { page[4096] = x; }"
            "  __attribute__((noipa)) static int fill(T x) { store(x); return 0; } }; }"
            "int main() { return cache::Line<char>::fill(1) * 2; }"
        )
        self.run_program("g++", "-O2", "-g", "main.cc")
        path = ("main", "cache::Line<char>::fill", "cache::Line<char>::store")
        self.assertFaults(self.record("./a.out"), *path, count=1)


@needs_root
class JitMaps(StackTest):
    def test_the_map_is_sought_in_the_namespaces_of_the_process(self):
        script = f'exec 3<"$0"; mount -t tmpfs tmp /tmp && exec /dev/fd/3 jit {FAULTS} await 1'
        inner = ("unshare", "-mpf", "--mount-proc", "sh", "-c", script, workload("stacks-fp"))
        for unwind in ("dwarf", "fp"):
            recorder = self.spawn(TOOL, "record", *EVERY_FAULT, "--unwind", unwind, "--", *inner)
            self.resume(recorder, recorder)
            self.finish(recorder)
            self.assertFaults(self.stacks(), "main", "jit", "compiled just in time", "fault_here")

    def test_the_map_of_another_user_is_refused(self):
        def forge(path):
            path.write_text("0 ffffffffffff forged\n")
            os.chown(path, NOBODY, NOBODY)

        self.finish(self.start_with_jit_map(forge))
        stacks = self.stacks()
        self.assertFaults(stacks, "main", "jit", "fault_here")
        self.assertNowhere(stacks, "forged")
        self.assertIn("jit-map-refused", stacks.warnings)


@needs_root
class Debuginfod(NamesTest):
    def setUp(self):
        super().setUp()
        self.program, debug = self.split()
        self.served = self.dir / "served/buildid" / self.build_id(self.program) / "debuginfo"
        self.served.parent.mkdir(parents=True)
        debug.rename(self.served)
        self.requests = requests = []

        class Handler(http.server.SimpleHTTPRequestHandler):
            def log_message(self, *arguments):
                requests.append(self.path)

        handler = functools.partial(Handler, directory=self.dir / "served")
        server = http.server.HTTPServer(("127.0.0.1", 0), handler)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.env = {
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
            "DEBUGINFOD_CACHE_PATH": str(self.dir / "cache"),
            "no_proxy": "127.0.0.1",
        }

    def test_no_server_is_asked_without_the_option(self):
        stacks = self.record(self.program, "plain", FAULTS, env=self.env)
        self.assertOnlyOffsets(stacks, self.program)
        self.assertEqual(self.requests, [])

    def test_the_option_fetches_names_and_lines(self):
        self.assertLines(self.program, options=["--debuginfod"], env=self.env)

    def test_a_wrong_file_from_the_server_is_not_used(self):
        shutil.copy(workload("stacks-fp"), self.served)
        stacks = self.record(self.program, "plain", FAULTS, options=["--debuginfod"], env=self.env)
        self.assertOnlyOffsets(stacks, self.program)
        self.assertTrue(self.requests)

    def test_the_option_without_a_server_gives_a_warning(self):
        stacks = self.record(self.program, options=["--debuginfod"], env={"DEBUGINFOD_URLS": ""})
        self.assertIn("debuginfod", stacks.warnings)
