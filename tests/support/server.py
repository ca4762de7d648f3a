# SPDX-License-Identifier: BSD-2-Clause
"""Starts `cacheblame serve` on loopback, and reads its pages."""

import http.client
import re
import signal
import socket
from contextlib import contextmanager
from pathlib import Path

from tests.support.cgroups import private_cgroup
from tests.support.faults import EVENT, FAULTS, FaultsTest, read_numbers, resume, script
from tests.support.tool import TIMEOUT, TOOL, read_line, wait_until, workload

TOKEN = "only-for-these-tests"
AUTHORIZED = {"Authorization": f"Bearer {TOKEN}"}
PROFILE = "/debug/pprof/profile"

LABEL = re.compile(r'(\w+)="((?:[^"\\\n]|\\[\\"n])*)"')
SAMPLE = re.compile(rf"cacheblame_(\w+)(?:\{{((?:{LABEL.pattern},?)+)\}})? (?P<value>[\d.e+-]+)")


def unescape(value):
    return re.sub(r"\\(.)", lambda match: "\n" if match[1] == "n" else match[1], value)


class Page:
    """`samples` maps each name, without its prefix, to a list of (labels, value)."""

    def __init__(self, text):
        self.text = text
        self.samples = {}
        for line in text.rstrip("\n").split("\n"):
            if line.startswith("#"):
                continue
            match = SAMPLE.fullmatch(line)
            assert match, f"not a sample: {line!r}"
            labels = {name: unescape(value) for name, value in LABEL.findall(match[2] or "")}
            self.samples.setdefault(match[1], []).append((labels, float(match["value"])))

    def find(self, name, **wanted):
        return [each for each in self.samples.get(name, []) if wanted.items() <= each[0].items()]

    def sum(self, name, **wanted):
        return sum(value for _, value in self.find(name, **wanted))

    def one(self, name, **wanted):
        found = self.find(name, **wanted)
        assert len(found) == 1, f"{name}{wanted} matches {found}"
        return found[0][1]

    def counts(self, event=EVENT):
        """By cgroup."""
        return {labels["cgroup"]: n for labels, n in self.find("events_total", event=event)}

    def counters(self):
        return {
            (name, *sorted(labels.items())): value
            for name, samples in self.samples.items()
            for labels, value in samples
            if name.endswith("_total")
        }

    def fallen_since(self, earlier):
        before = earlier.counters()
        return [key for key, value in self.counters().items() if value < before.get(key, 0)]


class Server:
    """Waits until `process` is ready. `said` is what it wrote on the way."""

    def __init__(self, test, process):
        self.test = test
        self.process = process
        self.said = []
        while not self.said or not self.said[-1].startswith("cacheblame: serving"):
            try:
                self.said.append(read_line(process.stderr))
            except AssertionError as error:
                raise AssertionError(f"the server said {self.said}") from error
        self.port = int(re.search(r":(\d+)/metrics", self.said[-1])[1])
        self.proc = Path(f"/proc/{process.pid}")

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), TIMEOUT)

    def ask(self, path, headers=None, method="GET"):
        """Sends a request, and returns the connection without waiting for the reply."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT)
        connection.request(method, path, headers=headers or {})
        return connection

    def get(self, *request, **options):
        return reply_on(self.ask(*request, **options))

    def scrape(self):
        reply = self.get("/metrics")
        assert reply.status == 200, reply.body
        page = Page(reply.body.decode())
        self.test.note_unreported(page.sum("lost_total", kind="switches"))
        return page

    def await_line(self, part):
        while part not in (line := read_line(self.process.stderr)):
            pass
        return line

    def status(self, field):
        return re.search(rf"^{field}:\s*(\w+)", (self.proc / "status").read_text(), re.M)[1]

    @contextmanager
    def stopped(self):
        """What is sent meanwhile arrives all at once."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            wait_until(lambda: self.status("State") == "T", "the server to stop")
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def descriptors(self):
        return len(list((self.proc / "fd").iterdir()))


def reply_on(connection):
    with connection.getresponse() as reply:
        reply.body = reply.read()
    connection.close()
    return reply


class ServerTest(FaultsTest):
    """Gives each test `self.cgroup`, which is all that its servers measure."""

    def setUp(self):
        super().setUp()
        self.cgroup = private_cgroup(self)

    def serve(self, *arguments, through=(), tool=TOOL, **options):
        common = ["--listen", "127.0.0.1:0", "-G", self.cgroup.name, *FAULTS]
        return Server(self, self.spawn(*through, tool, "serve", *common, *arguments, **options))

    def token_options(self):
        path = self.dir / "token"
        path.touch(0o600)
        path.write_text(TOKEN + "\n")
        return ["--pprof-token-file", path]

    def profile(self, server, query, *workers):
        """Each paused worker does its work meanwhile. The reply is also left for `report`."""
        connection = server.ask(f"{PROFILE}?{query}", AUTHORIZED)
        # Requests are handled in turn, so after this the profile is being taken.
        server.scrape()
        for worker in workers:
            resume(worker)
            read_numbers(worker)
        reply = reply_on(connection)
        self.assertEqual(reply.status, 200, reply.body)
        (self.dir / "cacheblame.pb.gz").write_bytes(reply.body)
        return reply.body

    def start_in(self, cgroup, text, **options):
        return self.spawn(*script(text), preexec_fn=cgroup.enter, **options)

    def run_in(self, cgroup, text):
        self.finish(self.start_in(cgroup, text))

    def start_sleepers(self, threads, cgroups):
        """A process of that many threads in each cgroup, until the test ends."""
        sleepers = self.spawn(workload("sleepers"), threads, *(each.path for each in cgroups))
        self.assertEqual(read_line(sleepers.stdout), "ready")

    def assertCount(self, value, expected, processes=1):
        """Python itself takes some faults between entering the cgroup and its exec."""
        self.assertBetween(value, expected, expected + 400 * processes)

    def assertStillCounting(self, server):
        self.run_in(self.cgroup.child("after"), "touch 3000")
        self.assertCount(server.scrape().counts()[f"{self.cgroup.name}/after"], 3000)
