# SPDX-License-Identifier: BSD-2-Clause
"""The real JVM, Node.js and CPython: the warning without their flags, and the names with them."""

import re
import subprocess
import tempfile
from pathlib import Path

from tests.support.stacks import StackTest, is_marker
from tests.support.tool import needs_root, read_line, warning_codes
from tools.guest.cache import Unavailable, cached
from tools.guest.debian import HOST_ARCH, archive
from tools.guest.userland import TRIPLETS

BY_TIME = ("-e", "cpu-clock", "-c", 999_983, "--mode", "on-cpu")

# Each works in inner(), called by outer(), until it has had a fixed amount of CPU time.
JAVA = """
import java.lang.management.ManagementFactory;

public class Work {
    static long inner(long x) {
        for (int i = 0; i < 100000; i++) x = x * 31 + (x >> 7);
        return x;
    }
    static long outer(long x) { return inner(x) + 1; }
    public static void main(String[] arguments) {
        var threads = ManagementFactory.getThreadMXBean();
        long x = 1, end = threads.getCurrentThreadCpuTime() + 400_000_000L;
        for (int i = 0; i < 300; i++) x = outer(x);
        System.out.println("warm");
        while (arguments.length > 0 || threads.getCurrentThreadCpuTime() < end) x = outer(x);
        System.out.println(x);
    }
}
"""
JAVASCRIPT = """
function inner(x) {
    for (let i = 0; i < 1000000; i++) x = (x * 31 + (x >> 7)) | 0;
    return x;
}
function outer(x) { return inner(x) + 1; }
let x = 1;
while (process.cpuUsage().user < 600000) x = outer(x);
"""
PYTHON = """
import json, re, time
def inner():
    text = json.dumps([{"key": str(n), "values": list(range(n % 9))} for n in range(2000)])
    return sorted(json.loads(text), key=lambda item: re.sub("1+", "", item["key"]))
def outer():
    return inner()
while time.process_time() < 0.4:
    outer()
"""


class RuntimeTest(StackTest):
    def record_by_time(self, *arguments, **options):
        summary = self.json("record", *BY_TIME, *arguments, **options)
        self.recorded = self.stacks()
        for pid in {row["pid"] for row in self.recorded.rows}:
            Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
        return summary

    def warning(self, summary, code):
        [message] = [entry["message"] for entry in summary["warnings"] if entry["code"] == code]
        return message

    def assertWhole(self, summary, path):
        """No flag is missed, and much of the time is under `path`, a regular expression."""
        self.assertFalse([code for code in warning_codes(summary) if code.startswith("runtime-")])
        stacks, ends = self.recorded, summary["stacks"]["on_cpu"]["ends"]
        unwound = sum(ends.values()) - ends["dropped"]
        self.assertGreaterEqual(ends["complete"] / unwound, 0.95, stacks)
        under_path = sum(
            samples
            for frames, samples in stacks.through().items()
            if not is_marker(frames[0]) and re.search(path, ";".join(frames))
        )
        self.assertGreater(under_path, unwound / 4, stacks)


@needs_root
class Java(RuntimeTest):
    PATH = r"Work\.outer\(long\);[^;]*Work\.inner"

    @classmethod
    def setUpClass(cls):
        classes = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        (classes / "Work.java").write_text(JAVA)
        subprocess.run(["javac", "-J-XX:TieredStopAtLevel=1", classes / "Work.java"], check=True)
        cls.JAVA = ("java", "-cp", classes, "-XX:-Inline", "-XX:-UsePerfData", "-XX:+UseSerialGC")

    def test_the_flags_that_the_warnings_name_give_names_and_callers(self):
        summary = self.record_by_time("--", *self.JAVA, "Work")
        text = self.warning(summary, "runtime-names") + self.warning(summary, "runtime-callers")
        flags = re.findall(r"-XX:\+\w+", text)
        self.assertIn("-XX:+PreserveFramePointer", flags)
        self.assertWhole(self.record_by_time("--", *self.JAVA, *flags, "Work"), self.PATH)

    def test_the_option_sets_them(self):
        summary = self.record_by_time("--runtime-flags", "--", *self.JAVA, "Work")
        self.assertWhole(summary, self.PATH)

    def test_a_running_jvm_is_recognised_and_jcmd_gives_its_names(self):
        at_exit = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit")
        java = self.spawn(*self.JAVA, *at_exit, "-XX:+PreserveFramePointer", "Work", "forever")
        self.addCleanup(Path(f"/tmp/.java_pid{java.pid}").unlink, missing_ok=True)
        read_line(java.stdout)
        summary = self.record_by_time("-p", java.pid, "-d", 0.5)
        self.assertIn("jcmd PID Compiler.perfmap", self.warning(summary, "runtime-names"))
        self.assertNotRegex(self.warning(summary, "runtime-names"), "-XX:|--runtime-flags")
        self.assertNotIn("runtime-callers", warning_codes(summary))
        summary = self.record_by_time("-p", java.pid, "--", "jcmd", java.pid, "Compiler.perfmap")
        self.assertWhole(summary, self.PATH)


@needs_root
class Node(RuntimeTest):
    NODE = ("node", "--no-turbo-inlining", "-e", JAVASCRIPT)

    def test_the_warning_names_the_flags(self):
        message = self.warning(self.record_by_time("--", *self.NODE), "runtime-names")
        self.assertIn("--perf-basic-prof --interpreted-frames-native-stack", message)

    def test_the_option_gives_names_and_callers(self):
        summary = self.record_by_time("--runtime-flags", "--", *self.NODE)
        self.assertWhole(summary, r"outer [^;]*;[^;]*inner ")


@needs_root
class Python(RuntimeTest):
    PATH = "py::outer:.*py::inner:"

    def setUp(self):
        """Debian 12's own Python has no trampolines. That of Debian 13 needs its own C library."""

        def download(root):
            with archive("trixie", HOST_ARCH, "Python 3.13") as debian:
                debian.unpack(["python3.13"], root, with_dependencies=True)

        super().setUp()
        try:
            root = cached(f"python3.13-{HOST_ARCH}", download)
        except Unavailable as error:
            self.skipTest(str(error))
        libraries = root / "usr/lib" / TRIPLETS[HOST_ARCH]
        [loader] = libraries.glob("ld-linux-*")
        self.python = (loader, "--library-path", libraries, root / "usr/bin/python3.13")

    def test_the_flag_that_the_warning_names_gives_names_and_callers(self):
        summary = self.record_by_time("--", *self.python, "-c", PYTHON)
        self.assertIn("-X perf", self.warning(summary, "runtime-names"))
        summary = self.record_by_time("--", *self.python, "-X", "perf", "-c", PYTHON)
        self.assertWhole(summary, self.PATH)

    def test_the_option_sets_it(self):
        summary = self.record_by_time("--runtime-flags", "--", *self.python, "-c", PYTHON)
        self.assertWhole(summary, self.PATH)


@needs_root
class TheOption(RuntimeTest):
    def test_options_that_the_user_has_set_are_kept_and_come_last(self):
        options = ("-q", "--runtime-flags", "--env", "NODE_OPTIONS=--no-warnings")
        result = self.tool("record", *BY_TIME, *options, "--", "printenv", "NODE_OPTIONS")
        self.assertRegex(result.stdout, r"^--perf-basic-prof .* --no-warnings\n")

    def test_it_is_refused_without_a_command(self):
        result = self.tool("record", "--runtime-flags", "-p", self.spawn("cat").pid, status=2)
        self.assertIn("needs a command", result.stderr)
