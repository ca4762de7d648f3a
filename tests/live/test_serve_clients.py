# SPDX-License-Identifier: BSD-2-Clause
"""`serve` with clients and settings that are wrong. Counting must go on through all of it."""

import resource
import socket
import struct
from concurrent.futures import ThreadPoolExecutor

from tests.support.server import ServerTest, reply_on
from tests.support.tool import ToolTest, needs_root, wait_until

GOOD = b"GET /metrics HTTP/1.1\r\nHost: here\r\n\r\n"


def status_on(client):
    with client.makefile("rb") as reply:
        return int(reply.readline().split()[1])


@needs_root
class Clients(ServerTest):
    def connect(self, server, sent=b""):
        client = self.enterContext(server.connect())
        client.sendall(sent)
        return client

    def test_each_bad_request_gets_the_status_that_says_why(self):
        server = self.serve()
        requests = [
            (b"\x16\x03\x01\x02\x00\x01\r\n\r\n", 400),
            (b"GET\r\n\r\n", 400),
            (b"GET /metrics HTTP/9\r\n\r\n", 400),
            (b"GET /metrics HTTP/1.1\r\nno colon\r\n\r\n", 400),
            (b"GET /" + b"a" * 20000 + b" HTTP/1.1\r\n\r\n", 400),
            (b"GET /metrics HTTP/1.1\r\n" + b"X: y\r\n" * 5000 + b"\r\n", 400),
            (b"POST /metrics HTTP/1.1\r\nContent-Length: 999999999\r\n\r\n", 413),
            (b"POST /metrics HTTP/1.1\r\nContent-Length: 0\r\n\r\n", 405),
            (b"GET /metric HTTP/1.1\r\n\r\n", 404),
            (b"GET /debug/pprof/profile HTTP/1.1\r\n\r\n", 403),
            (GOOD + b"and then some\r\n\r\n", 200),
        ]
        for request, status in requests:
            with self.subTest(request=request[:40]):
                self.assertEqual(status_on(self.connect(server, request)), status)
        self.assertStillCounting(server)

    def test_slow_idle_and_vanished_clients_hold_up_nobody_and_leave_nothing(self):
        server = self.serve()
        descriptors = server.descriptors()
        idle = [self.connect(server) for _ in range(100)]
        self.assertEqual(status_on(idle[0]), 503)
        for _ in range(10):
            with server.connect() as vanishing:
                vanishing.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                vanishing.sendall(GOOD)
        slow = self.connect(server, GOOD[:20])
        self.assertStillCounting(server)
        self.assertLessEqual(server.descriptors(), descriptors + 70)

        self.assertEqual(status_on(slow), 408)
        wait_until(lambda: server.descriptors() == descriptors, "the connections to close")
        self.assertEqual(server.scrape().one("clients_dropped_total"), 101)

    def test_large_pages_reach_all_who_read_and_do_not_pile_up_for_those_who_do_not(self):
        server = self.serve("--no-off-cpu")
        parent = self.cgroup
        for _ in range(8):
            parent = parent.child('"' * 250)
        self.start_sleepers(1, [parent.child(str(i)) for i in range(250)])
        size = len(server.get("/metrics").body)
        self.assertGreater(size, 4e6)

        with server.stopped():
            together = [server.ask("/metrics") for _ in range(8)]
        with ThreadPoolExecutor(len(together)) as readers:
            for reply in readers.map(reply_on, together):
                self.assertWithin(len(reply.body), size, 0.01)
        self.assertEqual(server.scrape().one("clients_dropped_total"), 0)

        for _ in range(20):
            self.connect(server, GOOD)
        self.assertEqual(server.get("/healthz").status, 200)
        # While the sockets' buffers still take pages, a scrape finds room and nobody is dropped.
        wait_until(lambda: server.scrape().one("clients_dropped_total"), "a client to be dropped")
        self.assertLess(int(server.status("RssAnon")) * 1024, 12 * size)

    def test_a_scrape_that_nobody_received_does_not_use_up_a_removed_cgroups_counts(self):
        server = self.serve("--retain", 0)
        job = self.cgroup.child("job")
        self.run_in(job, "touch 3000")
        job.remove()
        with server.stopped():
            for linger in (struct.pack("ii", 0, 0), struct.pack("ii", 1, 0)):
                with server.connect() as impatient:
                    impatient.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
                    impatient.sendall(GOOD)
        # Requests are handled in turn, and this one gets no counts either.
        server.get("/metrics", method="HEAD")

        self.assertCount(server.scrape().counts()[job.name], 3000)
        wait_until(lambda: job.name not in server.scrape().counts(), "the series to go")
        self.assertCount(server.scrape().one("expired_events_total"), 3000)

    def test_without_descriptors_it_says_so_once_and_idle_clients_make_room(self):
        server = self.serve()
        held = server.descriptors()
        _, most = resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE)
        resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (held + 10, most))
        for _ in range(30):
            self.connect(server)
        self.assertStillCounting(server)
        self.assertEqual(server.scrape().one("warning", code="connections-wait"), 1)

        server.process.terminate()
        said = server.process.stderr.read()
        self.assertEqual(said.count("Too many open files"), 1, said)
        self.assertIn("ulimit -n", said)

    def test_with_no_descriptor_at_all_connections_and_moves_wait_for_one(self):
        self.start_sleepers(2, [self.cgroup.child("from")])
        server = self.serve("--no-off-cpu", "--reload-interval", 0.1)
        before = resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE)
        resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (3, before[1]))
        waiting = server.ask("/healthz")
        server.await_line("new connections have to wait")
        moved = (self.cgroup.path / "from/cgroup.procs").read_text()
        (self.cgroup.child("to").path / "cgroup.procs").write_text(moved)
        server.await_line("until a file descriptor was free")
        resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, before)
        self.assertEqual(reply_on(waiting).status, 200)
        self.assertStillCounting(server)

    def test_a_port_in_use_is_named_and_its_owner_counts_on(self):
        server = self.serve()
        said = self.tool("serve", "--listen", f"127.0.0.1:{server.port}", status=1).stderr
        self.assertIn(f"cannot listen on 127.0.0.1:{server.port}: Address already in use", said)
        self.assertIn("--listen", said)
        self.assertStillCounting(server)

    def test_a_bare_port_is_every_address_and_a_token_on_it_is_warned_of(self):
        private = ["unshare", "--net"]
        server = self.serve("--listen", ":0", *self.token_options(), through=private)
        self.assertRegex(server.said[-1], r"http://(\[::\]|0\.0\.0\.0):")
        self.assertIn("unencrypted", " ".join(server.said))


class Settings(ToolTest):
    def refusal(self, *arguments, status):
        return self.tool("serve", "--listen", "127.0.0.1:0", *arguments, status=status).stderr

    def test_an_address_must_be_numbers_with_a_port(self):
        for address in ("9477", "127.0.0.1", "127.0.0.1:65536", "127.0.0.1:-1", "::1:80", "a:80"):
            with self.subTest(address=address):
                self.assertIn("is not ADDRESS:PORT", self.refusal("--listen", address, status=2))

    def test_a_token_must_be_there_private_and_long(self):
        path = self.dir / "token"
        self.assertIn("No such file", self.refusal("--pprof-token-file", path, status=1))
        path.write_text("short\n")
        path.chmod(0o644)
        said = self.refusal("--pprof-token-file", path, status=1)
        self.assertRegex(said, "chmod o=.*Kubernetes Secret, set defaultMode: 0440")
        path.chmod(0o440)
        self.assertIn("16 to 1024", self.refusal("--pprof-token-file", path, status=1))

    def test_a_byte_order_mark_is_no_part_of_a_token(self):
        path = self.dir / "token"
        path.touch(0o600)
        options = ["--pprof-token-file", path, "--listen", "nowhere"]
        path.write_text("a" * 20, encoding="utf-16")
        self.assertIn("UTF-16", self.refusal(*options, status=1))
        path.write_text("a" * 20 + "\r\n", encoding="utf-8-sig")
        self.assertIn("is not ADDRESS:PORT", self.refusal(*options, status=2))

    def test_profiles_in_turn_need_a_directory(self):
        self.assertIn("--profile-dir", self.refusal("--profile-every", "1m", status=2))

    def test_profiles_in_turn_must_not_overlap(self):
        self.assertIn("--profile-duration", self.refusal("--profile-every", 5, status=2))
