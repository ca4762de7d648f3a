# SPDX-License-Identifier: BSD-2-Clause
"""Profiles from `serve`: over HTTP, and in a directory."""

import json
import socket

from tests.support.faults import EVENT, read_numbers
from tests.support.pprof import Message
from tests.support.server import AUTHORIZED, PROFILE, TOKEN, ServerTest, reply_on
from tests.support.tool import count, needs_root, wait_until

IN_TURN = ["--profile-every", 0.1, "--profile-duration", 0.1]


@needs_root
class OverHttp(ServerTest):
    def begin(self, server, query):
        """Returns once the profile is being taken: requests are handled in turn."""
        connection = server.ask(f"{PROFILE}?{query}", AUTHORIZED)
        server.scrape()
        return connection

    def test_a_cgroups_profile_has_its_stacks_alone_and_the_counts_do_not_notice(self):
        server = self.serve(*self.token_options(), "-c", 11, "--max-overhead", 0)
        wanted, other = self.cgroup.child("wanted"), self.cgroup.child("other")
        workers = [
            self.start_in(each, "ids pause touch 5000 ids pause") for each in (wanted, other)
        ]
        for worker in workers:
            read_numbers(worker)
        before = server.scrape().counts()

        self.profile(server, f"seconds=2&cgroup={wanted.name}", *workers)
        rows = self.json("report", "--view", "stacks")["rows"]
        self.assertEqual({row["cgroup"] for row in rows}, {wanted.name})
        self.assertWithin(count([row for row in rows if "main" in row["user"]], EVENT), 5000, 0.03)

        page = server.scrape()
        for each in (wanted, other):
            self.assertBetween(page.counts()[each.name] - before[each.name], 5000, 5020)
        self.run_in(other, "touch 2200")
        self.assertWithin(
            server.scrape().one("samples_total") - page.one("samples_total"), 220, 0.2
        )

    def test_portable_names_have_no_punctuation(self):
        server = self.serve(*self.token_options())
        reply = server.get(f"{PROFILE}?seconds=0.1&names=portable", AUTHORIZED)
        self.assertEqual(reply.status, 200, reply.body)
        self.assertEqual(
            Message(reply.body).sample_types()[:3],
            ["page_faults", "page_faults_samples", "off_cpu"],
        )

    def test_each_request_that_cannot_be_served_is_told_why(self):
        server = self.serve(*self.token_options())
        for header in (
            "",
            TOKEN,
            f"Bearer {TOKEN[:-1]}",
            f"Bearer {TOKEN}x",
            "Bearer " + "x" * 2000,
        ):
            self.assertEqual(server.get(PROFILE, {"Authorization": header}).status, 401)
        mine = f"cgroup={self.cgroup.name}"
        refusals = [
            ("seconds=999999", 400, "from 0.1 to 300"),
            ("seconds=-1", 400, "from 0.1 to 300"),
            ("seconds=0", 400, "from 0.1 to 300"),
            ("seconds", 400, "seconds=N"),
            ("cgruop=/a", 400, "seconds, cgroup and names"),
            ("names=short", 400, "only be portable"),
            ("cgroup=", 400, "one path"),
            (f"{mine}&{mine}", 400, "one path"),
            (f"{mine}%00/a", 400, "seconds=N"),
            (f"{mine}/absent%1b", 404, "absent\\x1b"),
            (f"cgroup={self.outsider()}", 403, "outside what this server measures"),
        ]
        for query, status, reason in refusals:
            with self.subTest(query=query):
                reply = server.get(f"{PROFILE}?{query}", AUTHORIZED)
                self.assertEqual(reply.status, status)
                self.assertIn(reason, reply.body.decode())
        self.assertEqual(server.scrape().sum("profiles_total"), 0)

    def outsider(self):
        sibling = type(self.cgroup)(self.cgroup.mount, self.cgroup.name + "-outside")
        self.addCleanup(sibling.remove)
        return sibling.name

    def test_one_profile_is_taken_at_a_time_and_ends_when_its_client_or_the_server_does(self):
        server = self.serve(*self.token_options(), "--no-off-cpu")
        descriptors = server.descriptors()
        first = self.begin(server, "seconds=300")
        first.sock.sendall(b"more bytes, unasked\r\n\r\n")
        second = server.get(f"{PROFILE}?seconds=1", AUTHORIZED)
        self.assertEqual(second.status, 429)
        self.assertBetween(int(second.headers["Retry-After"]), 100, 301)
        self.assertStillCounting(server)

        first.sock.shutdown(socket.SHUT_RDWR)
        first.close()
        wait_until(lambda: server.descriptors() == descriptors, "the profile to be abandoned")
        self.assertEqual(server.get(f"{PROFILE}?seconds=0.1", AUTHORIZED).status, 200)
        page = server.scrape()
        self.assertEqual([page.one("profiles_total", result=r) for r in ("made", "failed")], [1, 1])

        last = self.begin(server, "seconds=300")
        server.process.terminate()
        self.assertEqual(reply_on(last).status, 503)
        self.finish(server.process)


@needs_root
class InDirectory(ServerTest):
    def profiles(self, server, result):
        return server.scrape().one("profiles_total", destination="directory", result=result)

    def test_the_oldest_profiles_make_room_and_other_files_stay(self):
        oldest, older = (self.dir / f"cacheblame-2001010{d}T000000.000Z.pb.gz" for d in (1, 2))
        for path in (oldest, older, self.dir / "cacheblame-mine.pb.gz"):
            path.write_bytes(bytes(50_000))
        server = self.serve("--profile-dir", self.dir, "--profile-dir-size", "100k", *IN_TURN)
        wait_until(lambda: self.profiles(server, "made") >= 2, "two profiles")
        server.process.terminate()
        self.finish(server.process)

        kept = sorted(self.dir.glob("cacheblame-2*"))
        self.assertEqual(kept[0], older)
        self.assertLessEqual(sum(path.stat().st_size for path in kept), 100_000)
        self.assertTrue((self.dir / "cacheblame-mine.pb.gz").exists())
        self.assertEqual(kept[-1].stat().st_mode & 0o777, 0o600)
        report = json.loads(self.tool("report", "--format", "json", kept[-1]).stdout)
        self.assertEqual(report["events"][0]["name"], EVENT)

    def test_a_full_disk_is_said_and_counted_and_profiles_resume_after_it(self):
        fill = (
            'mount -t tmpfs -o size=64k none "$0" && head -c 64k /dev/zero >"$0/full" && exec "$@"'
        )
        private = ["unshare", "--mount", "sh", "-c", fill, self.dir]
        server = self.serve("--profile-dir", self.dir, *IN_TURN, through=private)
        inside = server.proc / "root" / self.dir.relative_to("/")
        self.assertIn(str(self.dir), server.await_line("No space left on device"))
        self.assertGreater(self.profiles(server, "failed"), 0)
        self.assertStillCounting(server)
        self.assertEqual([path.name for path in inside.iterdir()], ["full"])

        (inside / "full").unlink()
        wait_until(lambda: self.profiles(server, "made"), "a profile")

    def test_a_directory_that_cannot_be_written_is_refused_at_the_start(self):
        (self.dir / "theirs").mkdir(0o555)
        options = ["--listen", "127.0.0.1:0", "-G", self.cgroup.name, "--profile-dir", "theirs"]
        said = self.tool("serve", *options, status=1).stderr
        self.assertIn("cannot keep profiles in theirs: Permission denied", said)
