# SPDX-License-Identifier: BSD-2-Clause
"""`serve` over TLS, as curl sees it, and a token and certificate that are replaced."""

import os
import re
import shlex
import signal
import socket
import ssl
import subprocess

from tests.support.server import PROFILE, TOKEN, Page, ServerTest
from tests.support.tool import ROOT, TIMEOUT, ToolTest, needs_root, static_tool

NOBODY = 65534
CERTIFICATE_REFUSED = 60
TLS = ["--tls-cert-file", "secret/cert", "--tls-key-file", "secret/key"]


def openssl(folder, words):
    subprocess.run(["openssl", *words.split()], cwd=folder, check=True, capture_output=True)


def make_secret(folder, days=1):
    """A certificate for loopback, its key, and a token that ends in the folder's name."""
    folder.mkdir()
    (folder / "token").touch(0o440)
    (folder / "token").write_text(TOKEN + folder.name)
    (folder / "extensions").write_text("subjectAltName=IP:127.0.0.1")
    new_key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key"
    openssl(folder, f"req {new_key} -subj /CN={folder.name} -out request")
    openssl(folder, f"x509 -req -in request -key key -days {days} -extfile extensions -out cert")
    return folder


@needs_root
class Encrypted(ServerTest):
    def setUp(self):
        super().setUp()
        self.first = make_secret(self.dir / "first")
        self.mount(self.first)

    def mount(self, folder):
        """As the kubelet does: one link to a folder is swapped for another."""
        (self.dir / "next").symlink_to(folder)
        (self.dir / "next").replace(self.dir / "secret")

    def curl(self, server, path, *options, trusting=None, scheme="https"):
        command = ["curl", "-sS", "--noproxy", "*", "--cacert", (trusting or self.first) / "cert"]
        url = f"{scheme}://127.0.0.1:{server.port}{path}"
        return subprocess.run([*command, *options, url], capture_output=True, timeout=TIMEOUT)

    def page(self, server, **options):
        result = self.curl(server, "/metrics", "--fail", "--compressed", **options)
        self.assertEqual(result.returncode, 0, result.stderr)
        return Page(result.stdout.decode())

    def accepts_token(self, server, secret, **options):
        """A bad query is looked at only after the token, and costs no profile."""
        header = f"Authorization: Bearer {(secret / 'token').read_text()}"
        reply = self.curl(server, f"{PROFILE}?seconds=0", "-i", "-H", header, **options).stdout
        return {b"400": True, b"401": False}[reply.split()[1]]

    def test_pages_and_profiles_arrive_and_other_clients_are_turned_away(self):
        server = self.serve(*TLS, *self.token_options())
        self.assertIn("https://", server.said[-1])
        plain = self.curl(server, "/metrics", "-i", scheme="http").stdout.decode()
        self.assertRegex(plain, r"(?s)\AHTTP/1.0 400 .*ask for https://\n\Z")
        stranger = make_secret(self.dir / "stranger")
        self.assertEqual(self.curl(server, "/", trusting=stranger).returncode, CERTIFICATE_REFUSED)
        old = self.curl(server, "/", "--tls-max", "1.1", "--ciphers", "DEFAULT@SECLEVEL=0")
        self.assertIn(b"protocol version", old.stderr)
        with server.connect() as silent:
            authorized = ["-H", f"Authorization: Bearer {TOKEN}", "-o", self.dir / "got.pb.gz"]
            self.curl(server, f"{PROFILE}?seconds=0.1", *authorized)
            self.assertEqual(self.json("report", "got.pb.gz")["events"][0]["name"], "page-faults")

            self.run_in(self.cgroup.child("job"), "touch 3000")
            self.assertCount(self.page(server).counts()[f"{self.cgroup.name}/job"], 3000)
            server.process.terminate()
            self.finish(server.process)
            self.assertEqual(silent.recv(100), b"")

    def test_the_static_program_ends_a_reply_as_tls_asks(self):
        server = self.serve(*TLS, "--no-off-cpu", tool=static_tool())
        with ssl.create_default_context(cafile=self.first / "cert").wrap_socket(
            socket.create_connection(("127.0.0.1", server.port), TIMEOUT),
            server_hostname="127.0.0.1",
        ) as client:
            client.sendall(b"GET /healthz HTTP/1.0\r\n\r\n")
            self.assertTrue(client.makefile("rb").read().endswith(b"\r\n\r\nok\n"))
            client.unwrap()

    def test_a_hangup_brings_good_new_files_in_and_leaves_bad_ones_out(self):
        server = self.serve(*TLS, "--pprof-token-file", "secret/token", "--reload-interval", 60)
        unit = (ROOT / "tools/package/cacheblame.service").read_text()
        reload = re.search("^ExecReload=(.*)", unit, re.M)[1]

        def hang_up(awaited):
            command = shlex.split(reload.replace("${MAINPID}", str(server.process.pid)))
            subprocess.run(command, check=True)
            return server.await_line(awaited)

        second = make_secret(self.dir / "second")
        self.mount(second)
        hang_up("read the certificate again")
        self.assertEqual(self.curl(server, "/").returncode, CERTIFICATE_REFUSED)
        self.assertTrue(self.accepts_token(server, second, trusting=second))
        self.assertFalse(self.accepts_token(server, self.first, trusting=second))
        self.assertEqual(
            self.page(server, trusting=second).find("warning", code="reread-failed"), []
        )

        bad = make_secret(self.dir / "bad", days=-1)
        (bad / "token").chmod(0o644)
        self.mount(bad)
        self.assertIn("open to every user", hang_up("keeping the old token"))
        self.assertIn("has expired", server.await_line("keeping the old certificate"))
        (bad / "key").write_bytes((second / "key").read_bytes())
        self.assertIn("is not that of the certificate", hang_up("keeping the old certificate"))
        (bad / "key").unlink()
        self.assertIn("No such file", hang_up("keeping the old certificate"))
        os.mkfifo(bad / "key")
        self.assertIn("not a plain file", hang_up("keeping the old certificate"))
        self.assertTrue(self.accepts_token(server, second, trusting=second))
        self.assertEqual(self.page(server, trusting=second).one("warning", code="reread-failed"), 1)

    def test_a_swapped_secret_needs_no_signal_even_if_it_is_another_users(self):
        second = make_secret(self.dir / "second")
        for folder in (self.first, second):
            os.chown(folder / "key", NOBODY, NOBODY)
        server = self.serve(*TLS, "--no-off-cpu", "--reload-interval", 0.1)
        self.assertIn("CAP_DAC_READ_SEARCH", server.said[-2])
        self.mount(second)
        server.await_line("read the certificate again")
        self.page(server, trusting=second)

    def test_a_hangup_with_nothing_to_read_does_not_end_the_server(self):
        server = self.serve("--no-off-cpu")
        server.process.send_signal(signal.SIGHUP)
        server.await_line("no token or certificate")
        self.assertStillCounting(server)


class Settings(ToolTest):
    def test_each_file_that_is_no_good_is_named_with_the_reason(self):
        ours = make_secret(self.dir / "ours")
        make_secret(self.dir / "theirs")
        openssl(ours, "pkey -in key -aes128 -passout pass:secret -out locked")
        openssl(ours, "x509 -in cert -outform der -out binary")
        openssl(ours, "genpkey -algorithm ed25519 -out of-another-kind")
        refusals = [
            ("ours/absent", "ours/key", "certificate in ours/absent: No such file"),
            ("ours/cert", "ours/absent", "key in ours/absent: No such file"),
            ("ours/key", "ours/cert", "ours/key holds no usable certificate"),
            ("ours/binary", "ours/key", "takes PEM"),
            ("ours", "ours/key", "ours holds no usable certificate"),
            ("ours/cert", "ours/cert", "ours/cert holds no private key"),
            ("ours/cert", "theirs/key", "is not that of the certificate"),
            ("ours/cert", "ours/of-another-kind", "is not that of the certificate"),
            ("ours/cert", "ours/locked", "has a passphrase"),
        ]
        for certificate, key, reason in refusals:
            with self.subTest(certificate=certificate, key=key):
                files = ["--tls-cert-file", certificate, "--tls-key-file", key]
                said = self.tool("serve", "--listen", "127.0.0.1:0", *files, status=1).stderr
                self.assertIn(reason, said)

    def test_a_certificate_and_a_key_go_together(self):
        for half in (TLS[:2], TLS[2:]):
            self.assertIn("give both", self.tool("serve", *half, status=2).stderr)
