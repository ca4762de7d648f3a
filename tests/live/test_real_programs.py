# SPDX-License-Identifier: BSD-2-Clause
"""Debian's own programs, which have no frame pointers, and the comparison with perf."""

import re
from collections import Counter

from tests.support.cgroups import private_cgroup
from tests.support.stacks import StackTest
from tests.support.tool import TOOL, needs_root, wait_until

DROPPED = "[cut: unwinder fell behind]"
BY_TIME = ("-e", "cpu-clock", "-c", 499_979, "--mode", "on-cpu")
PYTHON = """
import json, re
for _ in range(12):
    text = json.dumps([{"key": str(n), "values": list(range(n % 9))} for n in range(9000)])
    sorted(json.loads(text), key=lambda item: re.sub("1+", "", item["key"]))
"""
SQL = """
create table t as with recursive n(i) as (select 1 union all select i + 1 from n where i < 200000)
    select i, hex(randomblob(12)) as text from n;
create index by_text on t(text);
select count(*) from t a join t b on a.text = b.text group by a.i % 7;
"""
CXX = """
#include <map>
#include <string>
#include <vector>
int count(const std::vector<std::string> &words)
{
    std::map<std::string, std::vector<int>> seen;
    for (auto &word : words) seen[word].push_back(word.size());
    return seen.size();
}
"""


@needs_root
class DebianPrograms(StackTest):
    def assertWhole(self, summary, function):
        stacks = summary["stacks"]["on_cpu"]
        # How often the tool falls behind depends on the machine's load, and not on the unwinder.
        unwound = stacks["samples"] - stacks["ends"]["dropped"]
        self.assertGreater(unwound, 200)
        self.assertGreaterEqual(stacks["ends"]["complete"] / unwound, 0.99, stacks)
        self.assertGreater(self.stacks().complete(function), unwound / 2)

    def test_python(self):
        summary = self.json("record", *BY_TIME, "--", "/usr/bin/python3", "-c", PYTHON)
        self.assertWhole(summary, "_PyEval_EvalFrameDefault")

    def test_sqlite(self):
        summary = self.json("record", *BY_TIME, "--", "/usr/bin/sqlite3", ":memory:", SQL)
        self.assertWhole(summary, "sqlite3_step")

    def test_redis(self):
        # Debian's server is this link. Its own package would also start a service.
        program, socket = self.dir / "redis-server", self.dir / "socket"
        program.symlink_to("/usr/bin/redis-check-rdb")
        group = private_cgroup(self)
        options = ("--port", 0, "--unixsocket", socket, "--save", "")
        server = self.spawn(program, *options, preexec_fn=group.enter)
        wait_until(socket.exists, "redis-server to listen")
        load = ("-s", socket, "-q", "-n", 40000, "-t", "set,lpush,zadd")
        for target in ("-p", server.pid), ("-G", group.name):
            recorder = self.start("record", *BY_TIME, *target)
            self.run_program("redis-benchmark", *load)
            self.assertWhole(self.stop(recorder), "aeMain")


@needs_root
class BesidePerf(StackTest):
    """Both tools see one compile. Page faults are exact events, so little is left to chance."""

    PERIOD = 5

    def perf_script(self, data, *options):
        command = ("perf", "script", "-i", data, "--comms", "cc1plus", "--no-inline", *options)
        return self.run_program(*command, env={"DEBUGINFOD_URLS": ""})

    def test_a_compile(self):
        (self.dir / "count.cc").write_text(CXX)
        perf = ("perf", "record", "-q", "-N", "-e", "page-faults", "-m", "64M")
        self.run_program(
            *(TOOL, "record", "-e", "page-faults", "-c", self.PERIOD, "--"),
            *(*perf, "-c", self.PERIOD, "--call-graph", "dwarf,32768", "-o", "stacks.data", "--"),
            *(*perf, "-c", 1, "-o", "all.data", "--"),
            *("/usr/bin/g++", "-O2", "-c", "count.cc"),
        )
        with self.subTest("as many stacks are complete"):
            self.compare_complete_shares()
        with self.subTest("the ten heaviest functions agree"):
            self.compare_functions()
        with self.subTest("the profile is small"):
            size = (self.dir / "cacheblame.pb.gz").stat().st_size
            self.assertLessEqual(size * 200, (self.dir / "stacks.data").stat().st_size)
        with self.subTest("pprof reads the same totals"):
            self.compare_with_pprof()

    def compare_complete_shares(self):
        theirs = self.perf_script("stacks.data", "-F", "ip,sym").strip().split("\n\n")
        roots = re.compile("__libc_start_|_dl_start")
        their_share = sum(bool(roots.search(stack)) for stack in theirs) / len(theirs)
        ours = self.stacks()
        ours.rows = [row for row in ours.rows if row["comm"] == "cc1plus"]
        unwound = sum(ours.through().values()) - sum(ours.through(DROPPED).values())
        # With some address layouts perf 6.1 cannot unwind from libc, so its share is no floor.
        self.assertGreater(their_share, 0)
        self.assertGreaterEqual(ours.complete() / unwound, 0.98)
        # The tools count their periods apart, and so do not sample the very same faults.
        self.assertGreaterEqual(ours.complete() / unwound, their_share - 0.005)

    def compare_functions(self):
        lines = self.perf_script("all.data", "-F", "ip,sym").splitlines()
        theirs = Counter(line.split(None, 1)[1] for line in lines)
        del theirs["[unknown]"]
        rows = [row for row in self.stacks().rows if row["comm"] == "cc1plus"]
        ours = Counter()
        for row in rows:
            ours[(row["user"] + row["kernel"])[-1]] += row["samples"]["page-faults"]
        for function, samples in theirs.most_common(10):
            share = ours[function] / ours.total()
            self.assertAlmostEqual(share, samples / len(lines), delta=0.02, msg=function)

    def compare_with_pprof(self):
        options = ("-top", "-nodefraction=0", "-symbolize=none", "-sample_index=page-faults")
        text = self.run_program(
            "go", "tool", "pprof", *options, "cacheblame.pb.gz", env={"HOME": str(self.dir)}
        )
        rows = self.report("functions")["rows"]
        total = sum(row["self"]["page-faults"] for row in rows)
        self.assertEqual(int(re.search(r"of (\d+) total", text)[1]), total)
        heaviest = max(rows, key=lambda row: row["self"]["page-faults"])
        self.assertRegex(
            text, rf"\n +{heaviest['self']['page-faults']} .* {re.escape(heaviest['function'])}"
        )
