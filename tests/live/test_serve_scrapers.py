# SPDX-License-Identifier: BSD-2-Clause
"""`serve` under a scraper of profiles: what stays from one to the next, and what does not."""

import re
import shutil
import time
from contextlib import suppress

from tests.support.faults import EVENT, read_numbers
from tests.support.fields import label
from tests.support.profile_stores import Upload
from tests.support.server import AUTHORIZED, PROFILE, ServerTest, reply_on
from tests.support.tool import ROOT, count, needs_root, wait_until, warning_codes, workload

UNLIMITED = ["-c", 11, "--max-overhead", 0]


@needs_root
class Scraped(ServerTest):
    def ready(self, cgroup, work, program=workload("faults")):
        worker = self.spawn(
            program, *f"ids pause {work} ids pause".split(), preexec_fn=cgroup.enter
        )
        read_numbers(worker)
        return worker

    def bpf_ids(self, server, kind):
        ids = set()
        for path in (server.proc / "fdinfo").iterdir():
            with suppress(FileNotFoundError):
                ids |= set(re.findall(rf"^{kind}_id:\s*(\d+)", path.read_text(), re.M))
        self.assertTrue(ids)
        return ids

    def test_programs_and_symbols_are_kept_but_no_counts_and_nothing_attached(self):
        server = self.serve(*self.token_options(), *UNLIMITED)
        programs, links = self.bpf_ids(server, "prog"), self.bpf_ids(server, "link")
        descriptors = server.descriptors()
        program = self.dir / "program"
        for name, faults in (("first", 5000), ("second", 3000)):
            cgroup = self.cgroup.child(name)
            shutil.copy(workload("faults"), self.dir / "new")
            (self.dir / "new").replace(program)
            worker = self.ready(cgroup, f"touch {faults}", program)
            self.profile(server, f"seconds=1.5&cgroup={cgroup.name}", worker)

            report = self.json("report", "--view", "stacks")
            self.assertEqual({row["cgroup"] for row in report["rows"]}, {cgroup.name})
            named = [row for row in report["rows"] if "main" in row["user"]]
            self.assertWithin(count(named, EVENT), faults, 0.1)
            waits = self.json("report", "--view", "off-cpu")["rows"]
            self.assertTrue(any("vfs_read" in row["kernel"] for row in waits), waits)
            wait_until(lambda: server.descriptors() == descriptors, "the files to be closed")
            self.assertEqual(self.bpf_ids(server, "prog"), programs)
            self.assertEqual(self.bpf_ids(server, "link"), links)

    def test_fields_that_were_kept_from_the_last_profile_are_right(self):
        server = self.serve(*self.token_options(), "-c", 1, "--max-overhead", 0, "-e", EVENT)
        for _ in range(2):
            connection = server.ask(f"{PROFILE}?seconds=1&cgroup={self.cgroup.name}", AUTHORIZED)
            server.scrape()
            self.finish(self.spawn(workload("field_faults"), preexec_fn=self.cgroup.enter))
            (self.dir / "cacheblame.pb.gz").write_bytes(reply_on(connection).body)

            rows = self.json("report", "--view", "fields")["rows"]
            faults = {label(row): row["counts"][EVENT] for row in rows}
            self.assertEqual(faults["struct page_pair.first"], 300)
            self.assertEqual(faults["struct page_pair.second"], 100)

    def test_a_profile_without_room_is_shortened_says_so_and_comes_no_sooner(self):
        server = self.serve(*self.token_options(), "--max-overhead", 0.0001)
        for _ in range(2):
            self.profile(server, "seconds=0.1")
        asked = time.monotonic()
        self.profile(server, "seconds=1.5")
        self.assertGreater(time.monotonic() - asked, 1.4)
        self.assertIn("500 ms of the 1.50 s", server.await_line("covers only the first"))
        self.assertEqual(server.scrape().one("warning", code="profile-shortened"), 1)
        self.assertIn("profile-shortened", warning_codes(self.json("report")))

    def test_a_shortened_profile_yields_if_its_client_leaves_and_is_sent_at_a_stop(self):
        server = self.serve(*self.token_options(), "--max-overhead", 0.0001)

        def held(number):
            connection = server.ask(f"{PROFILE}?seconds=300", AUTHORIZED)
            wait_until(lambda: server.scrape().sum("profiles_total") == number, "the profile")
            return connection

        for _ in range(2):
            self.profile(server, "seconds=0.1")
        first = held(3)
        self.assertIn(b"another profile", server.get(f"{PROFILE}?seconds=1", AUTHORIZED).body)
        first.close()
        second = held(4)
        server.process.terminate()
        self.assertEqual(reply_on(second).status, 200)

    def test_reload_goes_on_through_a_profile_unless_that_is_of_one_cgroup_and_says_so(self):
        server = self.serve(*self.token_options(), *UNLIMITED, "--reload-interval", 0.2)
        during, last = self.cgroup.child("during"), self.cgroup.child("last")
        workers = [self.ready(during, "nap 200 touch 22000") for _ in range(2)]
        self.profile(server, "seconds=1.5", workers[0])
        self.profile(server, f"seconds=1.5&cgroup={during.name}", workers[1])
        self.assertIn("of one cgroup", server.await_line("reload counters stood still"))

        self.run_in(last, "nap 200 touch 2000")
        wait_until(lambda: server.scrape().find("reload_sampled_total", cgroup=last.name), "review")
        page = server.scrape()
        self.assertWithin(page.sum("reload_sampled_total", cgroup=during.name), 22000, 0.1)
        self.assertWithin(page.one("sampled_events_total"), 24000, 0.1)
        self.assertEqual(page.one("warning", code="reload-paused"), 1)

    def test_profiles_beyond_the_budget_are_named_as_the_cause_and_then_made_to_wait(self):
        server = self.serve(*self.token_options(), "--max-overhead", 0.0001)
        for _ in range(5):
            self.profile(server, "seconds=0.1")
        self.assertIn("--max-overhead", server.await_line("profiles took"))
        server.await_line("profiles are taken so often")

        refusal = server.get(f"{PROFILE}?seconds=0.1", AUTHORIZED)
        self.assertEqual(refusal.status, 429)
        self.assertIn(b"--max-overhead", refusal.body)
        self.assertBetween(int(refusal.headers["Retry-After"]), 1, 60)
        self.assertEqual(server.scrape().one("warning", code="frequent-profiles"), 1)
        self.assertStillCounting(server)

    def test_what_the_examples_ask_for_passes_the_stores_rules_whatever_the_names(self):
        alloy = (ROOT / "docs/examples/pyroscope.alloy").read_text()
        parca = (ROOT / "docs/examples/parca.yaml").read_text()
        asked = dict(re.findall(r'"__param_(\w+)" = "(\w+)"', alloy))
        self.assertEqual(
            dict(re.findall(r'(\w+): \["?(\w+)"?\]', parca)), {**asked, "seconds": "10"}
        )
        for example in (alloy, parca):
            self.assertEqual(re.findall(r"path\W+?(/[\w/]+)", example), [PROFILE])

        server = self.serve(*self.token_options(), *UNLIMITED, "-e", "page-faults:u")
        cgroup = self.cgroup.child("é.service")
        for _ in range(9):
            cgroup = cgroup.child("x" * 250)
        worker = self.ready(cgroup, "name \udcff-é nap 200 touch 2000")
        # Given `params`, both scrapers add `seconds` once for each of their targets.
        query = "&".join(map("=".join, asked.items())) + "&seconds=1.5" * 3
        upload = Upload(self.profile(server, query, worker))
        self.assertTrue(b"page_faults_u" in upload.strings)
        self.assertEqual(upload.broken_rules(), set())
        rows = self.json("report", "--view", "stacks")["rows"]
        self.assertEqual({row["cgroup"] for row in rows}, {cgroup.name})
