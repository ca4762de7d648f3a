# SPDX-License-Identifier: BSD-2-Clause
"""libcacheblame as it is installed: its files, its names, its examples and its ABI."""

import re
import shlex
import shutil
import subprocess
from collections import Counter

from tests.support.cgroups import private_cgroup
from tests.support.faults import CPUS, EVENT, FaultsTest, resume, script
from tests.support.tool import BUILD, ROOT, ToolTest, needs_root, read_line

PREFIX = "/opt/cacheblame"
HEADER = (ROOT / "include/cacheblame.h").read_text()
PUBLIC = set(re.findall(r"CACHEBLAME_API [^;(]*?(cacheblame_\w+)\(", HEADER))
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]


class LibraryTest(ToolTest):
    def output(self, *command, status=0, **options):
        return self.finish(self.spawn(*command, **options), status).stdout

    def make(self, target, *variables):
        """With nothing built or installed on the way."""
        fixed = [f"BUILD={BUILD}", "CHECK_PACKAGES=no", "--old-file=library"]
        environment = {"MAKEFLAGS": ""}
        return self.output("make", "-C", ROOT, *fixed, target, *variables, env=environment)


class InstalledTest(LibraryTest):
    def setUp(self):
        super().setUp()
        self.stage = self.dir / "stage"
        self.lib = self.stage / PREFIX[1:] / "lib"
        self.place = [f"DESTDIR={self.stage}", f"PREFIX={PREFIX}"]
        self.make("install-lib", *self.place)

    def flags(self, *options):
        paths = {
            "PKG_CONFIG_LIBDIR": f"{self.lib}/pkgconfig",
            "PKG_CONFIG_SYSROOT_DIR": str(self.stage),
        }
        command = ["pkg-config", "--cflags", "--libs", *options, "cacheblame"]
        return [*shlex.split(self.output(*command, env=paths)), f"-Wl,-rpath,{self.lib}"]

    def example(self, name, *flags):
        source = ROOT / f"docs/examples/{name}.c"
        self.output("cc", "-std=c99", *STRICT, source, *(flags or self.flags()), "-o", name)
        return self.dir / name


class Installed(InstalledTest):
    def assertRegionFaults(self, program):
        """Its 16 MiB are read and then written, in small pages or in huge ones."""
        faults = re.fullmatch(r"page-faults:u: (\d+)\n", self.output(program, "page-faults:u"))
        self.assertBetween(int(faults[1]), 8, 2 * 4096 + 50)

    def test_only_the_headers_names_are_exported(self):
        for file, table in ("libcacheblame.so", "--dynamic"), ("libcacheblame.a", "--extern-only"):
            symbols = self.output("nm", table, "--defined-only", self.lib / file)
            self.assertEqual(set(re.findall(r"(?m)^\w+ [^A] (\w+)", symbols)), PUBLIC)

    def test_no_terminal_http_or_database_library_is_linked(self):
        loaded = self.output("ldd", self.lib / "libcacheblame.so")
        self.assertIn("libbpf", loaded)
        self.assertNotRegex(loaded + " ".join(self.flags("--static")), "curses|tinfo|event|sqlite")
        self.assertIn("[libcacheblame.so.0]", self.output("readelf", "-d", self.example("region")))

    def test_uninstall_removes_every_file(self):
        self.make("uninstall-lib", *self.place)
        self.assertEqual([path for path in self.stage.rglob("*") if not path.is_dir()], [])

    def test_a_cxx_program_uses_it(self):
        (self.dir / "main.cc").write_text(
            "#include <cacheblame.h>\n#include <iostream>\n"
            "int main() { std::cout << cacheblame_version(); }\n"
        )
        self.output("c++", "-std=c++11", *STRICT, "main.cc", *self.flags())
        self.assertIn(f'CACHEBLAME_VERSION "{self.output("./a.out")}"', HEADER)

    def test_the_archive_does_not_clash_with_a_programs_own_names(self):
        (self.dir / "own.c").write_text("int error_set, dict_get, xmalloc, cplus_demangle;\n")
        flags = [
            flag.replace("-lcacheblame", "-l:libcacheblame.a") for flag in self.flags("--static")
        ]
        self.assertRegionFaults(self.example("region", "own.c", *flags))

    def test_the_region_example_counts_its_faults(self):
        self.assertRegionFaults(self.example("region"))

    @needs_root
    def test_the_top_processes_example_finds_the_busiest(self):
        program = self.example("top_processes")
        busy = self.spawn(*script("name the-busiest loop 1000000 { touch 10000 }"))
        self.assertRegex(self.output(program, "page-faults"), rf" {busy.pid} the-busiest\n")

    @needs_root
    def test_the_cgroup_example_adds_up_its_faults(self):
        cgroup = private_cgroup(self)
        account = self.spawn(self.example("cgroup"), cgroup.name, "page-faults")
        self.assertEqual(read_line(account.stdout), "page-faults: 0")
        self.output(*script(f"cgroup {cgroup.child('below').path} touch 5000"))
        totals = [int(read_line(account.stdout).split()[1]) for _ in range(2)]
        while totals[-1] != totals[-2] or not totals[-1]:
            totals.append(int(read_line(account.stdout).split()[1]))
        self.assertBetween(totals[-1], 5000, 5200)


def sum_by(pairs):
    sums = Counter()
    for key, weight in pairs:
        sums[key] += weight or 0
    return +sums


@needs_root
class Blame(InstalledTest, FaultsTest):
    # The victim must get to run, and to be sampled, within the example's ten seconds.
    exclusive = True

    def view(self, name, *options):
        return self.json("report", "--view", name, *options, "profile")["rows"]

    def watch_a_victim(self):
        """Returns what the example printed, and the evictor's pid. It leaves a profile."""
        program, cgroup = self.example("evictors"), private_cgroup(self)
        thrasher = self.spawn(
            *script(f"name thrasher cpu {CPUS[0]} loop 1000000 {{ touch 1000 nap 1500 }}"),
            preexec_fn=cgroup.child("thrasher").enter,
            stdout=subprocess.DEVNULL,
        )
        victim = self.paused(
            "loop 200 { nap 3000 touch 100 burn 1500 }", before=f"name victim cpu {CPUS[0]}"
        )
        watcher = self.spawn(program, victim.pid, EVENT, "profile")
        self.assertEqual(read_line(watcher.stderr), "watching")
        resume(victim)
        return self.finish(watcher).stdout, thrasher.pid

    def stacks(self, program, value):
        """Each is its weight, and its frames from the leaf on as (function, source:line)."""
        text = self.output(program, "profile", value)
        return [
            (int(weight), [tuple(line.split("\t")[1:]) for line in frames.splitlines()])
            for weight, frames in re.findall(r"(?m)^[~>=]+(\d+) in victim .*\n((?:\t.*\n)+)", text)
        ]

    def test_the_examples_name_the_evictors_and_stacks_that_report_does(self):
        live, thrasher = self.watch_a_victim()
        with self.subTest("live"):
            blamed = re.findall(r"(?m)^  .*?(?:\(pid (-?\d+)\))?: a possible cause of (\d+) ", live)
            found = sum_by((int(pid or -1), int(reload)) for pid, reload in blamed)
            rows = self.view("evictors")
            self.assertIn(thrasher, found)
            self.assertEqual(
                found,
                sum_by((row["evictor"].get("pid") or -1, row["reload"][EVENT]) for row in rows),
            )
            (process,) = self.view("processes")
            self.assertIn(f" {process['reload'][EVENT]} misses came after waking", live)

        reader = self.example("read_profile")
        with self.subTest("evictors of a file"):
            main = self.view("evictors", "--by", "cgroup")[0]
            because = main["evictor"]["cgroup"] or "no task that is known"
            self.assertIn(
                f"{main['reload'][EVENT]} {EVENT} after waking, possibly because of {because}\n",
                self.output(reader, "profile"),
            )
        for value, view, weight in (
            (EVENT, "stacks", lambda row: row["counts"][EVENT]),
            ("off-cpu", "off-cpu", lambda row: row["off_cpu_ns"]),
            ("reload", "off-cpu", lambda row: row["reload"][EVENT]),
        ):
            with self.subTest(value):
                ours = sum_by(
                    (tuple(name for name, _ in reversed(frames)), amount)
                    for amount, frames in self.stacks(reader, value)
                )
                theirs = sum_by(
                    (frames_of(row), weight(row)) for row in self.view(view) if row["comm"]
                )
                self.assertTrue(ours)
                self.assertEqual(ours, theirs)
        with self.subTest("lines"):
            leaves = sum_by((frames[0], amount) for amount, frames in self.stacks(reader, EVENT))
            line = self.view("lines")[0]
            place = (line["function"], f"{line['source']}:{line['line']}")
            self.assertEqual(leaves[place], line["self"][EVENT])


def frames_of(row):
    """A report puts a marker where callers are missing, and the library gives `end` for that."""
    marked = row["user"] and re.match(r"\[(cut: |still waiting|no stack)", row["user"][0])
    return (*row["user"][1 if marked else 0 :], *row["kernel"])


class Messages(LibraryTest):
    # A whole command line is advice that anyone can follow.
    COMMAND_LINE = re.compile(
        r"\b(cacheblame \w+|mount|ps|prlimit|command|docker run|ulimit|go build) [^;(]*"
    )

    def flags_in(self, text, flags):
        return flags & set(
            re.findall(r"(?<![\w-])--?[A-Za-z][\w-]*", self.COMMAND_LINE.sub("", text))
        )

    def texts(self, file):
        return [
            line for line in self.output("strings", "-d", BUILD / file).split("\n") if " " in line
        ]

    def test_the_library_names_no_flag_of_the_program(self):
        helps = [
            self.output(BUILD / "cacheblame", name, "-h") for name in ("record", "stat", "report")
        ]
        flags = set(re.findall(r"(?m)(?:^ +|, )(--?[A-Za-z][\w-]*)", "".join(helps)))
        self.assertEqual(
            self.flags_in("mount -t proc; try -c or --unwind fp", flags), {"-c", "--unwind"}
        )
        named = [text for text in self.texts("libcacheblame.so") if self.flags_in(text, flags)]
        self.assertEqual(named, [], "write the field in backquotes; see base/option_names.h")

    def test_each_option_that_it_names_is_in_the_header_and_has_a_flag(self):
        named = set(re.findall(r"`([a-z_]{4,})`", "\n".join(self.texts("libcacheblame.so"))))
        fields = set(re.findall(r"(\w+);", HEADER))
        flagged = re.findall(r'\{ "`(\w+)`", "-', (ROOT / "src/app/measure_options.c").read_text())
        self.assertIn("max_overhead", named)
        self.assertEqual(named - fields, set())
        # No user of the program can get these two wrong.
        self.assertEqual(named - set(flagged), {"flags", "profile"})

    def test_the_programs_users_read_the_flag(self):
        refused = self.finish(self.spawn(BUILD / "cacheblame", "stat", "-e", "cs/period=1/"), 2)
        self.assertIn("set the period with -c, or the frequency with -F", refused.stderr)


class Abi(LibraryTest):
    BASELINE = ROOT / "tests/abi/libcacheblame.abi"
    RELEASED = ROOT / "tests/abi/libcacheblame-0.1.0.abi"
    # Those that define public functions.
    SOURCES = [
        path
        for path in (ROOT / "src/session").glob("*.c")
        if any(re.search(rf"(?m)^\S.*\b{name}\(", path.read_text()) for name in PUBLIC)
    ]

    def check(self, library, status, cwd):
        return self.output(
            ROOT / "tools/abi",
            "check",
            library,
            self.RELEASED,
            self.BASELINE,
            status=status,
            cwd=cwd,
        )

    def check_edited(self, old, new, status):
        """Builds the public functions with another header, and checks that."""
        self.assertIn(old, HEADER)
        shutil.copytree(ROOT / "include", self.dir / "include")
        (self.dir / "include/cacheblame.h").write_text(HEADER.replace(old, new, 1))
        includes = [f"-I{path}" for path in ("include", ROOT / "src", ROOT, BUILD / "gen")]
        linking = (
            f"-Wl,-soname,libcacheblame.so.0,--version-script={ROOT}/src/session/libcacheblame.map"
        )
        self.output(
            "cc", "-g", "-D_GNU_SOURCE", "-fPIC", "-shared", *includes, linking, *self.SOURCES
        )
        return self.check("a.out", status, self.dir)

    def test_the_library_keeps_the_abi_of_the_baseline(self):
        self.check(BUILD / "libcacheblame.so", 0, ROOT)

    def test_the_baseline_has_every_function_and_no_absolute_path(self):
        baseline = self.BASELINE.read_text()
        self.assertEqual(set(re.findall(r"<function-decl name='(\w+)'", baseline)), PUBLIC)
        self.assertNotRegex(baseline, "='/")

    def test_a_field_past_the_end_of_a_sized_struct_passes(self):
        row = re.search(r"(?s)struct cacheblame_row \{.*?\n(?=\};)", HEADER)[0]
        self.check_edited(row, f"{row}\tuint64_t added;\n", 0)

    def test_a_field_in_the_padding_of_a_struct_that_has_grown_fails(self):
        last = "bool leave_a_counter;"
        self.assertIn("squeezed", self.check_edited(last, f"{last} bool squeezed;", 4))

    def test_swapped_fields_fail(self):
        report = self.check_edited("int pid;\n\tint tid;", "int tid;\n\tint pid;", 4)
        self.assertIn("cacheblame_row", report)

    def test_a_renumbered_constant_fails(self):
        report = self.check_edited("CACHEBLAME_EXACT,", "CACHEBLAME_EXACT = 1,", 4)
        self.assertIn("CACHEBLAME_EXACT", report)

    def test_a_withdrawn_function_fails(self):
        declaration = "CACHEBLAME_API size_t cacheblame_counters_size"
        hidden = declaration.replace("CACHEBLAME_API", '__attribute__((visibility("hidden")))')
        self.assertIn("cacheblame_counters_size", self.check_edited(declaration, hidden, 12))
