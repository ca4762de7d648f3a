# SPDX-License-Identifier: BSD-2-Clause
"""A file that a user has crafted costs that file's names, and nothing else."""

import os
import random
import struct
import zlib

from tests.support.stacks import EVERY_FAULT, FAULTS, StackTest
from tests.support.tool import TOOL, needs_root, workload

SECTION = struct.Struct("<IIQQQQIIQQ")
FLAGS, OFFSET, SIZE = 2, 4, 5
COMPRESSED = 0x800
PEAK_MEMORY_KIB = 256 << 10


class Elf:
    def __init__(self, path):
        self.path = path
        self.data = bytearray(path.read_bytes())
        (self.table,) = struct.unpack_from("<Q", self.data, 40)
        self.count, names_index = struct.unpack_from("<HH", self.data, 60)
        self.names = self.header(names_index)[OFFSET]

    def header(self, index):
        return list(SECTION.unpack_from(self.data, self.table + index * SECTION.size))

    def index(self, name):
        return next(
            index
            for index in range(self.count)
            if self.data.startswith(name.encode() + b"\0", self.names + self.header(index)[0])
        )

    def point(self, name, offset, size, flags=0):
        header = self.header(self.index(name))
        header[OFFSET], header[SIZE] = offset, size
        header[FLAGS] |= flags
        SECTION.pack_into(self.data, self.table + self.index(name) * SECTION.size, *header)

    def replace(self, name, contents, flags=0):
        self.point(name, len(self.data), len(contents), flags)
        self.data += contents

    def scramble(self, name):
        header, chance = self.header(self.index(name)), random.Random(1)
        for _ in range(header[SIZE] // 8):
            self.data[header[OFFSET] + chance.randrange(header[SIZE])] = chance.randrange(256)

    def set_cfi(self, program):
        """One entry, which covers all the code."""
        cie = struct.pack("<IIBBBBB3x", 12, 0, 1, 0, 1, 0x78, 16)
        fde = struct.pack("<IIQQ", 20 + len(program), len(cie) + 4, 0, 1 << 32)
        self.replace(".eh_frame", cie + fde + program)
        self.point(".eh_frame_hdr", 0, 0)

    def save(self, size=None):
        self.path.write_bytes(self.data)
        os.truncate(self.path, size or len(self.data))


class CraftedTest(StackTest):
    def record_beside_a_sound_program(self, *commands):
        """The sound one has the same build id, and runs last."""
        script = "; sleep 0.02; ".join([*commands, f"{workload('stacks')} in_thread {FAULTS}"])
        recorder = self.spawn(TOOL, "record", *EVERY_FAULT, "--", "sh", "-ec", script)
        return self.check_survival(recorder)

    def check_survival(self, recorder):
        messages = recorder.stdout.read() + recorder.stderr.read()
        _, status, usage = os.wait4(recorder.pid, 0)
        recorder.returncode = os.waitstatus_to_exitcode(status)
        self.assertEqual(recorder.returncode, 0, messages)
        self.assertLess(usage.ru_maxrss, PEAK_MEMORY_KIB)
        stacks = self.stacks()
        self.assertFaults(stacks, "thread_main", "fault_here")
        return stacks


@needs_root
class CraftedElf(CraftedTest):
    def run_crafted(self, *files):
        stacks = self.record_beside_a_sound_program(*(f"{file} plain 20" for file in files))
        for file in files:
            rows = [row for row in stacks.rows if row["comm"] == file.name]
            self.assertGreaterEqual(sum(row["counts"]["page-faults"] for row in rows), 20, file)
        return stacks

    def test_a_truncated_file_is_still_unwound_by_its_segments(self):
        elf = Elf(self.copy("truncated"))
        elf.save(size=elf.table - 1000)
        stacks = self.run_crafted(elf.path)
        self.assertIn("file-corrupt", stacks.warnings)
        stacks.rows = [row for row in stacks.rows if row["comm"] == "truncated"]
        self.assertGreaterEqual(stacks.complete("__libc_start_main"), 20)

    def test_corrupt_tables(self):
        names = (".symtab", ".strtab", ".shstrtab", ".eh_frame", ".eh_frame_hdr", ".debug_info")
        files = []
        for name in (*names, ".debug_abbrev", ".debug_line", ".debug_rnglists", ".debug_str"):
            elf = Elf(self.copy(name.strip(".")))
            elf.scramble(name)
            elf.save()
            files.append(elf.path)
        self.run_crafted(*files)

    def test_sections_that_are_huge_holes_or_compression_bombs(self):
        files = []
        for name in (".symtab", ".strtab", ".eh_frame", ".debug_info"):
            for size in (120 << 20, 900 << 20, 1 << 40):
                elf = Elf(self.copy(f"hole{len(files)}"))
                elf.point(name, 1 << 20, size)
                elf.save(size=size + (1 << 20))
                files.append(elf.path)
        packer = zlib.compressobj(1)
        bomb = b"".join(packer.compress(bytes(1 << 20)) for _ in range(300)) + packer.flush()
        elf = Elf(self.copy("bomb"))
        elf.replace(".debug_info", struct.pack("<IIQQ", 1, 0, 300 << 20, 1) + bomb, COMPRESSED)
        elf.save()
        warnings = self.run_crafted(*files, elf.path).warnings
        self.assertIn("file-too-large", warnings)
        self.assertIn("lines-missing", warnings)

    def test_cfi_that_loops_or_asks_for_gigabytes(self):
        programs = {
            "register": b"\x07\xff\xff\xff\x3e",
            "states": b"\x07\xff\x01" + b"\x0a" * 200_000,
            "same_frame": b"\x0c\x07\x00\x09\x10\x10",
            "expression": b"\x0f\x03\x2f\xfd\xff",
        }
        for name, program in programs.items():
            elf = Elf(self.copy(name))
            elf.set_cfi(program)
            elf.save()
        stacks = self.run_crafted(*(self.dir / name for name in programs))
        self.assertIn("file-corrupt", stacks.warnings)
        self.assertLess(max(len(row["user"]) for row in stacks.rows), 50)

    def test_a_line_table_whose_paths_would_take_gigabytes(self):
        header = (
            bytes([1, 1, 1, 0, 14, 1]) + b"d" * 50_000 + b"\0\0" + b"f\0\1\0\0" * 40_000 + b"\0"
        )
        table = struct.pack("<HI", 4, len(header)) + header
        elf = Elf(self.copy("paths"))
        elf.replace(".debug_line", struct.pack("<I", len(table)) + table)
        elf.save()
        stacks = self.run_crafted(elf.path)
        self.assertFaults(stacks, "main", "plain", "fault_here", count=20)
        self.assertIn("lines-missing", stacks.warnings)

    def test_one_corrupt_line_table_costs_its_lines_and_gives_a_warning(self):
        elf = Elf(self.copy("version"))
        elf.replace(".debug_line", struct.pack("<IH", 30, 99) + bytes(28))
        elf.save()
        stacks = self.record(elf.path, "inlines", FAULTS)
        self.assertFaults(stacks, "main", "inlines", "outer_inline", "inner_inline")
        self.assertIn("lines-missing", stacks.warnings)

    def test_a_fifo_or_a_device_in_place_of_a_debug_file(self):
        self.run_program("dwz", "-m", "shared.debug", self.copy("shared"), self.copy("twin"))
        for name in ("fifo", "device"):
            (self.dir / f"{name}.debug").touch()
            link = f"--add-gnu-debuglink={name}.debug"
            self.run_program("objcopy", "--strip-debug", link, self.copy(name))
        (self.dir / "split.c").write_text("char page[99999]; int main() { return page[9999] = 0; }")
        self.run_program("gcc", "-g", "-gsplit-dwarf", "split.c", "-o", "split")
        for path in (*self.dir.glob("*.debug"), *self.dir.glob("*.dwo")):
            path.unlink()
            if path.name == "device.debug":
                path.symlink_to("/dev/zero")
            else:
                os.mkfifo(path)
        commands = [f"./{name} plain 20" for name in ("shared", "fifo", "device")]
        stacks = self.record_beside_a_sound_program(*commands, "./split")
        self.assertFaults(stacks, "main", "plain", "fault_here", count=60)

    def test_a_link_does_not_lead_out_of_the_root_of_the_process(self):
        program = self.copy("root/program", "stacks-static")
        outside = self.dir / "program.debug"
        self.run_program("objcopy", "--only-keep-debug", program, outside)
        self.run_program("objcopy", "--strip-all", f"--add-gnu-debuglink={outside}", program)
        for target in (outside, "../program.debug"):
            link = program.with_suffix(".debug")
            link.unlink(missing_ok=True)
            link.symlink_to(target)
            stacks = self.record_in_chroot()
            self.assertGreaterEqual(stacks.complete(), FAULTS)
            self.assertNowhere(stacks, "fault_here")


@needs_root
class CraftedJitMap(CraftedTest):
    def run_with_map(self, make):
        stacks = self.check_survival(self.start_with_jit_map(make))
        frames = stacks.through("main", "jit", "fault_here").most_common(1)[0][0]
        self.assertRegex(frames[frames.index("jit") + 1], r"^\[jit\]\+0x")
        return stacks

    def test_a_fifo_a_link_or_a_huge_file_is_refused(self):
        def huge(path):
            path.write_text("0 ffffffffffff forged\n")
            os.truncate(path, 1 << 40)

        secret = self.dir / "secret"
        secret.write_text("0 ffffffffffff secret\n")
        for make in (os.mkfifo, lambda path: path.symlink_to(secret), huge):
            self.assertIn("jit-map-refused", self.run_with_map(make).warnings)

    def test_noise_names_nothing(self):
        noise = random.Random(1).randbytes(1 << 20) + b"x" * (8 << 20)
        self.run_with_map(lambda path: path.write_bytes(noise))
