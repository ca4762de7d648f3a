# SPDX-License-Identifier: BSD-2-Clause
"""Bad input gets one clear message and the right status, and nothing is lost or left behind."""

import csv
import io
import json
import os
import re
import resource
import shutil
import signal
import subprocess
from pathlib import Path

from tests.support.cgroups import private_cgroup
from tests.support.faults import FAULTS, FaultsTest, script
from tests.support.tool import NOBODY, TOOL, has_pmu, needs_root, wait_until

MARK = ["--", "touch", "ran"]
# Above the kernel's limit for pids.
NO_PID = 4194305


class Refusals(FaultsTest):
    def refused(self, arguments, status, *parts, **how):
        result = self.tool(*arguments, status=status, **how)
        self.assertEqual(result.stdout, "")
        self.assertEqual(len(re.findall("^cacheblame: ", result.stderr, re.M)), 1, result.stderr)
        for part in parts:
            self.assertIn(part, result.stderr)
        self.assertFalse((self.dir / "ran").exists(), "the command ran")
        self.assertFalse((self.dir / "cacheblame.pb.gz").exists())


class Usage(Refusals):
    def test_bad_usage_is_2_with_or_without_a_command(self):
        cases = [
            (["-d", "soon"], "'soon' is not a length of time", "500ms"),
            (["-d", "-1"], "-d: '-1'"),
            (["-d", "0"], "-d: '0'"),
            (["--delay", "1e9"], "--delay: '1e9'"),
            (["-C", "3-1"], "3-1", "0-3,8"),
            (["-C", ""], "-C: the value is empty"),
            (["-p", "nginx"], "'nginx' is not a process", "--comm"),
            (["-p", "1,,2"], "empty item"),
            (["-t", "0"], "'0' is not"),
            (["-a", "-p", "1"], "-a contradicts"),
            (["--top", "0"], "--top: '0'"),
            (["--format", "jsno"], "table, json or csv", "did you mean 'json'?"),
            (["--fromat", "json"], "did you mean --format?"),
            (["-Z"], "no option -Z"),
            (["--env", "=1"], "has no name"),
        ]
        for command in "stat", "record":
            for options, *parts in cases:
                with self.subTest(command=command, options=options):
                    self.refused([command, *options, *MARK], 2, *parts)
                    self.refused([command, *options], 2)

    def test_each_command_refuses_what_only_it_could_get_wrong(self):
        self.refused(["stat", "-I", "1"], 2, "10.0 ms", "write 1s")
        self.refused(["stat", "--by", "pid"], 2, "process, thread, comm, cgroup or cpu")
        self.refused(["stat", "-c", "7"], 2, "--off-cpu")
        self.refused(["stat", "-d"], 2, "-d needs a value: TIME")
        self.refused(["record", "-c", "7", "-F", "99"], 2, "-c and -F")
        self.refused(["record", "--user", "root"], 2, "need a command")
        self.refused(["stta"], 2, "did you mean 'stat'?")

    def test_an_error_never_carries_an_escape_sequence(self):
        self.refused(["stat", "-d", b"\x1b[2J\xff"], 2, r"'\x1b[2J\xff'")

    def test_every_command_has_help_with_examples(self):
        overview = self.tool("--help").stdout
        commands = re.findall(
            r"^  (\w+) ", overview.split("Commands:")[1].split("Options:")[0], re.M
        )
        self.assertLessEqual({"stat", "record"}, set(commands))
        for command in commands:
            self.assertRegex(
                self.tool(command, "-h").stdout, f"(?s)^Usage: cacheblame {command}.*Examples:"
            )
        self.assertRegex(self.tool("--version").stdout, r"^cacheblame \d+\.\d+\.\d+\n$")
        self.assertEqual(self.tool(status=2).stderr, overview)

    def test_a_command_that_cannot_start_is_126_or_127(self):
        (self.dir / "data").touch(0o644)
        (self.dir / "local").touch(0o755)
        for command in "stat", "record":
            self.refused([command, "--", "no-such-program"], 127, "no such command")
            self.refused([command, "--", "local"], 127, "write ./local")
            self.refused([command, "--", "./data"], 126, "Permission denied")
            self.refused([command, "--", "/"], 126, "Is a directory")
        self.refused(["stat", "--cwd", "/nowhere", *MARK], 125, "/nowhere")
        self.refused(["stat", "--user", "no such", *MARK], 125, "no user 'no such'")

    def test_an_unwritable_path_is_found_before_measuring(self):
        for command in "stat", "record":
            self.refused([command, "-o", "missing/out"], 1, "missing/out", "create the directory")
            self.refused([command, "-o", ".", *MARK], 125, "Is a directory")
            self.refused([command, "-o", "/sys/out", *MARK], 125, "/sys/out")


@needs_root
class Machine(Refusals):
    def test_an_unknown_event_gets_the_nearest(self):
        self.refused(["stat", "-e", "cache-mises", *MARK], 2, "cache-mises", "cache-misses")
        self.refused(["record", "-e", "page-fautls"], 2, "page-faults")

    def test_an_unknown_column_is_refused_before_the_command_runs(self):
        self.refused(["stat", *FAULTS, "--sort", "swithces", *MARK], 2, "did you mean 'switches'?")
        self.refused(["stat", *FAULTS, "--sort", "ipc"], 2, "pid, comm, page-faults")
        for options in ["--sort", "nonsense"], ["--sort", "slept", "--mode", "on-cpu", "-j"]:
            self.refused(["record", *FAULTS, *options, *MARK], 2, "no column", "pid, comm")

    def test_a_column_that_a_recording_turns_out_to_lack_costs_only_the_order(self):
        for column, warned in ("slept", True), ("off-cpu", False), ("page-faults", False):
            result = self.tool("record", *FAULTS, "--sort", column, *script("exit 7"), status=7)
            self.assertIn("Processes", result.stdout)
            self.assertEqual(f"--sort {column}" in result.stderr, warned)

    def test_bench_finds_what_would_fail_later_before_its_first_run(self):
        bench = ["bench", *FAULTS, "--seed", 1]
        self.refused([*bench, "--db", "/proc/db", *MARK], 1, "cannot write")
        self.refused([*bench, "--db", "d" * 250, *MARK], 1, "too long")
        self.refused([*bench, "--input", ".", *MARK], 1, "Is a directory")
        self.refused([*bench, *MARK, ":::", "no-such-thing"], 1, "no such command")

    def test_serve_refuses_an_unwinder_that_no_profile_could_use(self):
        serve = ["serve", *FAULTS, "--comm", "none-such", "--listen", "127.0.0.1:0"]
        self.refused([*serve, "--profile-dir", "kept", "--unwind", "lbr"], 1, "lbr")

    def errors_under(self, option, values, *arguments):
        """What each failure said, from the lowest limit up to the first that is enough."""
        errors = []
        for value in values:
            through = ["prlimit", f"{option}={value}"]
            result = self.tool(*arguments, through=through, status=None)
            if not result.returncode:
                break
            # Below that, the tool never starts.
            if "shared libraries" not in result.stderr:
                errors.append(result.stderr)
        self.assertTrue(errors)
        return errors

    def test_a_resource_limit_is_named_wherever_it_is_reached(self):
        record = ["record", *FAULTS, "true"]
        bench = ["bench", *FAULTS, "-r", 1, "--db", "db", "true"]
        for option, values, arguments, remedy in [
            ("--nofile", [*range(6, 16), *range(20, 66, 8)], record, "ulimit -n|--nofile"),
            ("--nofile", range(4, 30), bench, "ulimit -n|--nofile"),
            ("--as", range(24 << 20, 64 << 20, 6 << 20), record, "ulimit -v"),
            ("--fsize", [0, 1000], bench, "ulimit -f"),
        ]:
            for error in self.errors_under(option, values, *arguments):
                self.assertRegex(error, remedy)
                self.assertNotRegex(error, "mount|Func#|No such process|libbpf")

    def test_a_target_that_does_not_exist_is_a_failure(self):
        for option, value in ("-p", NO_PID), ("-t", NO_PID), ("-G", "/no/such"):
            with self.subTest(option=option):
                self.refused(["stat", *FAULTS, option, value], 1, str(value))
                self.refused(["record", *FAULTS, option, value, *MARK], 125, str(value))

    def test_a_cpu_that_the_machine_lacks_is_a_bad_list(self):
        self.refused(["stat", *FAULTS, "-C", 8191, *MARK], 2, "no CPU 8191")

    def test_a_hardware_event_that_was_named_is_never_replaced(self):
        if has_pmu():
            self.skipTest("needs a machine without a PMU")
        self.refused(["stat", "-e", "LLC-load-misses", *MARK], 125, "LLC-load-misses", "PMU")

    def test_a_missing_interpreter_is_127(self):
        (self.dir / "script").write_text("#!/no/such/shell\n")
        (self.dir / "script").chmod(0o755)
        self.refused(["record", *FAULTS, "./script"], 127, "interpreter")

    def test_a_command_that_ends_within_the_delay_gives_no_report_of_zeroes(self):
        self.refused(["stat", *FAULTS, "--delay", "500", "true"], 125, "nothing was measured")

    def test_missing_privileges_are_named_with_their_remedy(self):
        self.dir.chmod(0o777)
        how = {"executable": shutil.copy(TOOL, self.dir), "user": NOBODY, "group": NOBODY}
        self.refused(["stat", "-d", 1], 1, "CAP_", "sudo", **how)
        self.refused(["record", *MARK], 125, "CAP_", "sudo", **how)

    def test_a_full_disk_is_found_before_measuring(self):
        fill = 'mkdir full && mount -t tmpfs -o size=4k none full && echo >full/x && exec "$@"'
        through = ["unshare", "--mount", "sh", "-c", fill, "sh"]
        if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
            self.skipTest("needs mount namespaces")
        self.refused(["stat", "-o", "full/out", *MARK], 125, "No space", through=through)

    def test_a_write_that_fails_keeps_the_old_file(self):
        (self.dir / "out").write_text("good")
        small = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))}
        self.refused(["stat", *FAULTS, "-j", "-o", "out", "true"], 125, "File too large", **small)
        self.assertEqual({p.name: p.read_text() for p in self.dir.iterdir()}, {"out": "good"})

    def test_a_full_standard_output_is_a_failure(self):
        with open("/dev/full", "w") as full:
            result = self.tool("stat", *FAULTS, "true", stdout=full, status=125)
        self.assertIn("No space left", result.stderr)


def bpf_objects(pid):
    """The programs, maps and links that a process holds, as bpftool names them."""
    text = "".join(path.read_text() for path in Path(f"/proc/{pid}/fdinfo").iterdir())
    return set(re.findall(r"^(prog|map|link)_id:\s+(\d+)", text, re.M))


@needs_root
class Killed(FaultsTest):
    def test_sigkill_leaves_nothing_in_the_kernel_and_the_old_file_whole(self):
        bpftool = shutil.which("bpftool", path=os.environ["PATH"] + ":/usr/sbin:/sbin")
        if not bpftool:
            self.skipTest("needs bpftool")

        def loaded():
            return {
                (kind, number)
                for kind, number in objects
                if not subprocess.run(
                    [bpftool, kind, "show", "id", number], capture_output=True
                ).returncode
            }

        (self.dir / "out").write_text("good")
        job = self.paused("")
        for command in ["stat", "-I", 10], ["record"]:
            process = self.start(*command, *FAULTS, "-p", job.pid, "-o", "out")
            objects = bpf_objects(process.pid)
            self.assertLessEqual({"prog", "map"}, {kind for kind, _ in loaded()})
            process.kill()
            self.finish(process, -signal.SIGKILL)
            wait_until(lambda: not loaded(), "the kernel to free every BPF object")
            self.assertEqual({p.name: p.read_text() for p in self.dir.iterdir()}, {"out": "good"})


@needs_root
class HostileNames(FaultsTest):
    # The raw name, and its spelling in JSON.
    NAMES = {
        b'a"b,c\nd;e\r\t': 'a"b,c\nd;e\r\t',
        b"\x1b]0;x\x07\x1b[2J": "\x1b]0;x\x07\x1b[2J",
        b"\xc2\x9b2J\xe2\x80\xaeabc": "\x9b2J\u202eabc",
        b"\xff\xfe\\x41\xc3": r"\xff\xfe\\x41\xc3",
        b"=1+cmd|'x'!A1": "=1+cmd|'x'!A1",
        b"@SUM(1)": "@SUM(1)",
        b"%s%n 99": "%s%n 99",
        b"[idle]": "[idle]",
    }

    def command(self):
        words = script("")
        for name in self.NAMES:
            words += ["fork", "{", "name", name, "touch", "2000", "}", "reap"]
        return ["--", *words]

    def check_text(self, text):
        self.assertNotRegex(text, "[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")

    def check_csv(self, text):
        self.check_text(text)
        rows = list(csv.reader(io.StringIO(text), strict=True))
        self.assertEqual(len({len(row) for row in rows}), 1)
        self.assertFalse([cell for row in rows for cell in row if cell.startswith(tuple("=+-@"))])
        return rows

    def test_stat_keeps_them_as_text_in_every_format(self):
        def output(form):
            result = self.tool("stat", *FAULTS, "--format", form, *self.command(), encoding=None)
            return result.stdout.decode()

        text = output("json")
        self.check_text(text)
        rows = json.loads(text)["rows"]
        self.assertEqual({row["comm"] for row in rows}, {"faults", *self.NAMES.values()})
        self.assertEqual({row["kind"] for row in rows}, {"task"})
        self.assertEqual(len(self.check_csv(output("csv"))), len(self.NAMES) + 2)
        self.check_text(output("table"))

    def test_a_profile_keeps_them_as_text_in_every_format(self):
        def report(*options):
            return self.tool("report", *options, encoding=None).stdout.decode()

        self.check_text(
            self.tool("record", *FAULTS, "-c", 7, *self.command(), encoding=None).stdout.decode()
        )
        rows = json.loads(report("--view", "processes", "-j"))["rows"]
        self.assertLessEqual(set(self.NAMES.values()), {row["comm"] for row in rows})
        self.check_csv(report("--view", "stacks", "--format", "csv"))
        folded = report("--view", "stacks", "--format", "folded")
        self.check_text(folded)
        self.assertRegex(folded, r"\A(.+ \d+\n)+\Z")
        self.assertNotRegex(folded, 'a"b,c[^;]*d;e')

    def test_a_cgroups_name_is_kept_as_text_too(self):
        top = private_cgroup(self)
        cgroup = top.child(os.fsdecode(b'=\x1b[2J"\xff\\'))
        command = [
            "--by",
            "cgroup",
            "--",
            *script(""),
            "cgroup",
            cgroup.path,
            "nap",
            1000,
            "touch",
            100,
        ]
        rows = self.json("stat", *FAULTS, *command)["rows"]
        self.assertIn(top.name + '/=\x1b[2J"\\xff\\\\', [row["cgroup"] for row in rows])
        self.check_text(self.tool("stat", *FAULTS, *command).stdout)
        self.check_csv(self.tool("stat", *FAULTS, "--format", "csv", *command).stdout)
