# SPDX-License-Identifier: BSD-2-Clause
"""That pod at that time, from the profiles that `serve` keeps."""

import datetime
import fcntl
import json
import os
import signal
import urllib.parse

from tests.support.faults import EVENT, FAULTS, script
from tests.support.kubelet import Node
from tests.support.server import AUTHORIZED, ServerTest, reply_on
from tests.support.tool import count, needs_root, wait_until, warning_codes

HISTORY = "/debug/pprof/history"
TOKYO = datetime.timezone(datetime.timedelta(hours=9))


def stored_name(age):
    then = datetime.datetime.now(datetime.timezone.utc) - age
    return f"cacheblame-{then:%Y%m%dT%H%M%S}.000Z.pb.gz"


@needs_root
class Stored(ServerTest):
    def setUp(self):
        super().setUp()
        self.kept = self.dir / "kept"
        self.kept.mkdir()

    def serve_kept(self, *options):
        """It adds one profile as it starts, in which nothing runs."""
        keeping = ["--profile-dir", self.kept, "--profile-duration", 0.1, *self.token_options()]
        server = self.serve(*keeping, *options)
        made = {"destination": "directory", "result": "made"}
        wait_until(lambda: server.scrape().one("profiles_total", **made), "a profile")
        return server

    def test_a_removed_pod_is_found_by_its_name_and_time_in_the_folder_and_through_the_server(self):
        node = Node(self.cgroup, self.dir / "log")
        web = node.pod("shop", "web-0").container("nginx")
        batch = node.pod("jobs", "etl").container("spark")
        times = []
        for i, pages in enumerate((1000, 2000, 4000)):
            times.append(datetime.datetime.now(TOKYO))
            work = script(
                f"cgroup {batch.cgroup.path} touch 500 cgroup {web.cgroup.path} touch {pages}"
            )
            options = [*FAULTS, *node.options, "-G", self.cgroup.name, "-c", 10]
            self.tool("record", *options, "-o", self.kept / f"{i}.pb.gz", "--", *work)
        web.pod.remove()
        (self.kept / "half.pb.gz").write_bytes((self.kept / "0.pb.gz").read_bytes()[:200])

        asked = ["--since", f"{times[1]:%H:%M:%S.%f}", "-G", "shop/web-0", self.kept]
        folded = self.tool("report", "--format", "folded", *asked, env={"TZ": "JST-9"})
        weight = sum(int(line.rpartition(" ")[2]) for line in folded.stdout.splitlines())
        self.assertWithin(weight, 6000, 0.25)
        self.assertIn(f"2 profiles from {times[1]:%Y-%m-%d %H:%M:%S} to ", folded.stderr)
        self.assertIn("+09:00", folded.stderr)
        self.assertIn("half.pb.gz", folded.stderr)

        server = self.serve_kept()

        def ask(**changes):
            query = {"since": times[1].isoformat(), "until": times[2].isoformat()}
            query = {**query, "cgroup": "shop/web-0", **changes}
            return server.get(f"{HISTORY}?{urllib.parse.urlencode(query)}", AUTHORIZED)

        (self.dir / "got").write_bytes(ask().body)
        report = self.json("report", "--view", "processes", "got")
        self.assertCount(count(report["rows"], EVENT), 2000)
        self.assertEqual({row["pod"] for row in report["rows"]}, {"web-0"})
        self.assertLessEqual({"range-sampled", "profiles-skipped"}, set(warning_codes(report)))
        self.assertIn(b'"pod":"web-0"', ask(format="html").body.replace(b'": ', b'":'))
        self.assertEqual(json.loads(ask(format="json").body)["recording"]["profiles"], 1)

        for changes, status, part in (
            ({"cgroup": "shop/web-1"}, 404, b"did you mean shop/web-0?"),
            ({"since": "2001-01-01", "until": "2001-01-02"}, 404, b"the first one after that"),
            ({"since": "teatime"}, 400, b"'teatime' is not a time"),
            ({"output": "x"}, 400, b"the parameters are"),
            ({"format": "folded"}, 400, b"pprof, html or json"),
        ):
            reply = ask(**changes)
            self.assertEqual(reply.status, status, reply.body)
            self.assertIn(part, reply.body)
        self.assertEqual(server.get(f"{HISTORY}?since=1h").status, 401)

    def test_scrapes_go_on_beside_a_report_which_ends_with_its_client(self):
        server = self.serve_kept()
        children = server.proc / "task" / str(server.process.pid) / "children"
        # Whoever opens a leased file waits until the holder lets go.
        (slow,) = self.kept.iterdir()
        previous = signal.signal(signal.SIGIO, signal.SIG_IGN)
        self.addCleanup(signal.signal, signal.SIGIO, previous)
        lease = os.open(slow, os.O_RDWR)
        self.addCleanup(os.close, lease)
        fcntl.fcntl(lease, fcntl.F_SETLEASE, fcntl.F_WRLCK)

        waiting = server.ask(f"{HISTORY}?since=1h", AUTHORIZED)
        wait_until(children.read_text, "the report to start")
        self.assertStillCounting(server)
        self.assertEqual(server.get(f"{HISTORY}?since=1h", AUTHORIZED).status, 429)
        waiting.close()
        wait_until(lambda: not children.read_text(), "the report to end")

        waiting = server.ask(f"{HISTORY}?since=1h", AUTHORIZED)
        wait_until(children.read_text, "the next report to start")
        fcntl.fcntl(lease, fcntl.F_SETLEASE, fcntl.F_UNLCK)
        self.assertEqual(reply_on(waiting).status, 200)

    def test_profiles_go_by_the_age_in_their_names_and_other_files_stay(self):
        old, recent = (stored_name(datetime.timedelta(hours=hours)) for hours in (25, 23))
        for name in old, recent, "mine.pb.gz":
            (self.kept / name).touch()
            os.utime(self.kept / name, (0, 0))
        self.serve_kept("--profile-dir-age", "1d")
        names = sorted(path.name for path in self.kept.iterdir())
        self.assertEqual((len(names), names[0], names[2]), (3, recent, "mine.pb.gz"))
