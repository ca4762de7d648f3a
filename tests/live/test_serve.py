# SPDX-License-Identifier: BSD-2-Clause
"""The metrics of `serve`, as a scraper and a real Prometheus see them."""

import gzip
import os
import re
import signal
import socket
import subprocess

from tests.support.dashboard import Dashboard
from tests.support.faults import CPUS, EVENT, read_numbers, resume
from tests.support.prometheus import Prometheus, debians
from tests.support.server import Page, Server, ServerTest
from tests.support.tool import ROOT, TIMEOUT, TOOL, needs_root, wait_until

RULES = ROOT / "tools/prometheus"
CONTAINER = "3f4e5a6b7c8d" * 5 + "abcd"
POD = "0a1b2c3d-1111-2222-3333-444455556666"


@needs_root
class Metrics(ServerTest):
    def test_each_cgroup_has_its_own_count_and_it_only_rises(self):
        server = self.serve()
        parent = self.cgroup.child("parent")
        child = parent.child("child")
        self.run_in(parent, "touch 5000 loop 20 { nap 1000 }")
        self.run_in(child, "touch 9000")
        first = server.scrape()
        self.assertCount(first.counts()[parent.name], 5000)
        self.assertCount(first.counts()[child.name], 9000)
        self.assertGreaterEqual(first.one("switches_total", cgroup=parent.name), 20)
        self.assertGreaterEqual(first.one("off_cpu_seconds_total", cgroup=parent.name), 0.019)

        self.run_in(child, "touch 2000")
        second = server.scrape()
        self.assertCount(second.counts()[child.name], 11000, processes=2)
        self.assertEqual(second.fallen_since(first), [])
        self.assertNotIn("comm_events_total", second.samples)
        self.assertEqual(server.get("/healthz").body, b"ok\n")

        packed = server.get("/metrics", {"Accept-Encoding": "gzip"}).body
        self.assertEqual(Page(gzip.decompress(packed).decode()).counts(), second.counts())
        server.process.terminate()
        self.finish(server.process)

    def test_depth_and_number_are_bounded_and_the_remainder_keeps_the_rest(self):
        server = self.serve("--max-depth", 2, "--max-cgroups", 2)
        self.run_in(self.cgroup.child("a").child("deep").child("deeper"), "touch 9000")
        for name, pages in (("b", 7000), ("c", 1000), ("d", 2000)):
            self.run_in(self.cgroup.child(name), f"touch {pages}")
        counts = server.scrape().counts()
        self.assertEqual(len(counts), 3)
        self.assertCount(counts[f"{self.cgroup.name}/a"], 9000)
        self.assertCount(counts[f"{self.cgroup.name}/b"], 7000)
        self.assertCount(counts["[other]"], 3000, processes=2)

    def test_a_removed_cgroup_stays_until_it_is_scraped_and_an_empty_one_for_good(self):
        server = self.serve("--retain", 0, "--no-off-cpu")
        removed, empty = self.cgroup.child("removed"), self.cgroup.child("empty")
        self.run_in(removed, "touch 4000")
        self.run_in(empty, "touch 1000")
        removed.remove()
        server.get("/metrics", method="HEAD")
        final = server.scrape().counts()[removed.name]
        self.assertCount(final, 4000)
        wait_until(lambda: removed.name not in server.scrape().counts(), "the series to go")
        page = server.scrape()
        self.assertEqual(list(page.counts()), [empty.name])
        self.assertEqual(page.one("expired_events_total"), final)

    def test_odd_names_stay_one_label_each_and_promtool_finds_no_fault(self):
        server = self.serve("--max-comms", 5, "--blame", "always", "--reload-interval", 0.1)
        names = {'a"} 1': 'a"} 1', "a\\xff": "a\\\\xff", os.fsdecode(b"a\xff"): "a\\xff", "é": "é"}
        for name in names:
            self.run_in(self.cgroup.child(name), "touch 2000")
        self.finish(self.start_in(self.cgroup, "name other touch 6000"))
        wait_until(lambda: server.scrape().find("reload_sampled_total"), "a review of reload")
        page = server.scrape()
        for label in names.values():
            self.assertCount(page.counts()[f"{self.cgroup.name}/{label}"], 2000)
        self.assertCount(page.one("comm_events_total", kind="task", comm="other"), 6000)
        lint = subprocess.run(
            [debians("promtool"), "check", "metrics"], input=page.text.encode(), capture_output=True
        )
        self.assertEqual((lint.returncode, lint.stdout, lint.stderr), (0, b"", b""))


@needs_root
class Reload(ServerTest):
    # Another test's real-time workload would take the CPU that this one's must have to itself.
    exclusive = True

    def test_misses_at_the_start_of_each_slice_are_the_difference_of_the_terms(self):
        server = self.serve("-c", 7, "--max-overhead", 0, "--reload-interval", 0.5)
        cold, steady = self.cgroup.child("cold"), self.cgroup.child("steady")
        # Whole periods, since others' faults move this CPU's sampler between the slices.
        self.run_in(cold, "realtime loop 300 { nap 200 touch 21 burn 1500 }")
        self.run_in(steady, "realtime loop 100 { nap 200 loop 30 { touch 2 burn 50 } }")
        # The review that posts this one's samples has seen all of theirs.
        last = {"cgroup": self.cgroup.name}
        self.run_in(self.cgroup, "nap 200 touch 2000")
        wait_until(lambda: server.scrape().find("reload_sampled_total", **last), "a review")
        page = server.scrape()

        def reload(cgroup):
            misses = page.sum("reload_suffered_misses_total", cgroup=cgroup.name)
            return misses - page.sum("reload_suffered_baseline_total", cgroup=cgroup.name)

        self.assertWithin(reload(cold), 300 * 21, 0.15)
        self.assertWithin(reload(steady), 0, slack=900)


@needs_root
class Budget(ServerTest):
    def test_over_budget_sampling_slows_while_weights_and_counts_stay_true(self):
        server = self.serve("--max-overhead", 0.0001, "-c", 3, "--reload-interval", 0.2)
        self.assertEqual(server.scrape().one("sampling_period"), 3)
        worker = self.start_in(self.cgroup, f"cpu {CPUS[0]} ids pause touch 400000 ids pause")
        read_numbers(worker)
        self.assertIn("--max-overhead", server.await_line("counts stay exact"))
        server.await_line("--no-off-cpu")
        before = server.scrape()
        resume(worker)
        read_numbers(worker)
        page = server.scrape()

        def rise(name):
            return page.sum(name) - before.sum(name)

        self.assertEqual(page.one("warning", code="over-budget"), 1)
        self.assertBetween(rise("events_total"), 400000, 400020)
        self.assertLess(rise("samples_total"), 400000 / 3 / 3)
        self.assertWithin(rise("sampled_events_total"), 400000, 0.05)


@needs_root
class Service(ServerTest):
    def test_it_keeps_only_what_it_needs_and_tells_systemd_how_it_is(self):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            manager.settimeout(TIMEOUT)
            manager.bind(str(self.dir / "notify"))
            settings = {"NOTIFY_SOCKET": manager.getsockname(), "WATCHDOG_USEC": "300000"}
            server = self.serve(env=settings)
            ready = f"READY=1\nSTATUS=Serving on 127.0.0.1:{server.port}"
            self.assertEqual(manager.recv(256).decode(), ready)
            self.assertEqual(manager.recv(256), b"WATCHDOG=1")

            bpf_and_perfmon, admin = 3 << 38, 1 << 21
            with open("/proc/sys/kernel/perf_event_paranoid") as paranoid:
                excused = admin if int(paranoid.read()) > 2 else 0
            self.assertEqual(int(server.status("CapPrm"), 16) & ~excused, bpf_and_perfmon)
            self.assertEqual(int(server.status("CapBnd"), 16), 0)
            self.assertEqual(server.status("NoNewPrivs"), "1")
            self.assertStillCounting(server)

            server.process.send_signal(signal.SIGTERM)
            while manager.recv(256) != b"STOPPING=1":
                pass
        self.finish(server.process)


@needs_root
class Scraped(ServerTest):
    def test_it_scrapes_two_instances_and_a_query_gives_the_known_counts(self):
        pod = self.cgroup.child("kubepods").child("burstable").child(f"pod{POD}")
        container, unit = pod.child(f"crio-{CONTAINER}"), self.cgroup.child("web.service")
        serve = [TOOL, "serve", "--listen", "127.0.0.1:0", "-e", EVENT, "-G"]
        servers = [Server(self, self.spawn(*serve, each.name)) for each in (pod, unit)]
        self.run_in(container, "touch 7000")
        self.run_in(unit, "touch 3000")
        first, second = "node-1", "node-2"
        prometheus = Prometheus(self, {first: servers[0].port, second: servers[1].port})
        query = prometheus.query

        recorded = f'pod:cacheblame_events:rate5m{{pod_uid="{POD}",qos_class="burstable"}}'
        prometheus.wait_for(recorded)
        self.assertEqual(query("up"), {first: 1, second: 1})
        counts = query(f'cacheblame_events_total{{cgroup="{container.name}"}}')
        self.assertEqual(list(counts), [first])
        self.assertCount(counts[first], 7000)
        join = "cacheblame_events_total * on (instance, cgroup) cacheblame_cgroup_info"
        self.assertCount(query(join + '{unit="web.service"}')[second], 3000)
        prometheus.wait_for('count(ALERTS{alertname="CacheblameNoPMU"}) == 2')
        self.assertEqual(Dashboard(prometheus).stat("Nodes without cache events"), 2)
        self.assertEqual(query(join + f'{{container_id="{CONTAINER}"}}'), counts)

    def test_a_job_that_comes_and_goes_between_two_scrapes_has_its_increase(self):
        server = self.serve("--retain", 0, "--reload-interval", 0.1)
        prometheus = Prometheus(self, {"node": server.port})
        prometheus.wait_for("up == 1")
        job = self.cgroup.child("job")
        self.run_in(job, "touch 5000")
        job.remove()
        prometheus.wait_for("cacheblame_expired_events_total > 0")

        def of_job(function, name):
            return prometheus.query(f'{function}({name}{{cgroup="{job.name}"}}[5m])')["node"]

        self.assertEqual(of_job("min_over_time", "cacheblame_events_total"), 0)
        self.assertCount(of_job("max_over_time", "cacheblame_events_total"), 5000)
        self.assertGreaterEqual(of_job("increase", "cacheblame_events_total"), 5000)
        self.assertGreater(of_job("rate", "cacheblame_on_cpu_seconds_total"), 0)

    def test_the_rules_pass_their_own_tests(self):
        self.finish(self.spawn(debians("promtool"), "test", "rules", *RULES.glob("tests*.yml")))

    def test_the_rules_and_the_manual_agree_with_the_source_on_the_metrics(self):
        source = "".join(path.read_text() for path in ROOT.glob("src/serve/metrics/page*.c"))
        served = set(re.findall(r'"(\w+)",\s*(?:\.help = )?"[A-Z]', source))
        quantities = re.findall(r"\tX\(\w+, (\w+),", (ROOT / "bpf/quantities.h").read_text())
        served |= {re.sub("_ns$", "_seconds", name) + "_total" for name in quantities}
        queries = [*RULES.glob("*.yml"), ROOT / "tools/deploy/dashboard.json"]
        rules = "".join(path.read_text() for path in queries)
        self.assertLessEqual(set(re.findall(r"(?<![:\w])cacheblame_(\w+)", rules)), served)
        manual = (ROOT / "docs/serve.md").read_text()
        self.assertEqual([name for name in served if f"`{name}" not in manual], [])
