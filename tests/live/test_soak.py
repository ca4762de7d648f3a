# SPDX-License-Identifier: BSD-2-Clause
"""`serve` under churn and at scale. `make soak` runs the long form, and prints the figures."""

import json
import os
import re
import shutil
import statistics
import subprocess
import time
import unittest

from tests.support.faults import CPUS, FAULTS, FORK_FAULTS, read_numbers, resume
from tests.support.server import Server, ServerTest
from tests.support.tool import TOOL, needs_root, workload

LONG = os.environ.get("SOAK") == "long"
SECONDS, CGROUPS = (600, 10_000) if LONG else (10, 1_000)
PROCESSES, PAGES = 10, 100
# Both forms go through many times the time that a series is kept and a curve is held.
SCRAPE_EVERY = SECONDS / 120
PACE = ["--retain", SECONDS / 40, "--reload-interval", min(SECONDS / 40, 10)]
BPFTOOL = shutil.which("bpftool", path=os.environ["PATH"] + ":/usr/sbin:/sbin")
HASH_MAPS = {1, 5, 9, 10}
MB = 1e6


def show(what, figure):
    if LONG:
        print(f"{what:64}{figure}", flush=True)


def maps_of(server):
    """What the kernel says of each BPF map that the server holds."""
    maps = {}
    for path in (server.proc / "fdinfo").iterdir():
        try:
            fields = dict(re.findall(r"^(\w+):\s*(\d+)$", path.read_text(), re.M))
        except FileNotFoundError:  # a connection that has closed meanwhile
            continue
        if "map_id" in fields:
            maps[fields["map_id"]] = {name: int(value) for name, value in fields.items()}
    return maps


def map_entries(server):
    ids = [id for id, fields in maps_of(server).items() if fields["map_type"] in HASH_MAPS]
    assert ids, "the server holds no hash map"
    entries = 0
    for id in ids:
        # Samples come and go with whatever else runs. A scrape reads them out; a leak would stay.
        server.get("/metrics", method="HEAD")
        entries += len(
            json.loads(subprocess.check_output([BPFTOOL, "-j", "map", "dump", "id", id]))
        )
    return entries


def resident(server):
    return int(server.status("VmRSS")) * 1024


class Watched:
    """A server, with what its scrapes have shown so far."""

    def __init__(self, server):
        self.server = server
        self.page = server.scrape()
        self.last_counts = {}
        self.fallen = []
        self.gauges = {"resident bytes": [], "descriptors": []}

    def scrape(self):
        earlier, self.page = self.page, self.server.scrape()
        self.fallen += self.page.fallen_since(earlier)
        self.last_counts.update(self.page.counts())
        self.gauges["resident bytes"].append(resident(self.server))
        self.gauges["descriptors"].append(self.server.descriptors())

    def total(self):
        return self.page.sum("events_total") + self.page.sum("expired_events_total")


@needs_root
class Soak(ServerTest):
    exclusive = True
    time_limit = 3 * SECONDS + 120

    def assertFlat(self, what, values, slack):
        """The last quarter against the second, as the first is for warming up."""
        quarter = len(values) // 4
        early = statistics.median(values[quarter:][:quarter])
        late = statistics.median(values[-quarter:])
        show(f"{what}: second quarter, last quarter", f"{early:,.0f}  {late:,.0f}")
        self.assertLessEqual(late, early + slack, f"{what}: {values}")

    def assertEachCgroupWhole(self, watched):
        counts = [watched.last_counts.get(f"{self.cgroup.name}/{i}", 0) for i in range(CGROUPS)]
        least, most = PROCESSES * PAGES, PROCESSES * (PAGES + FORK_FAULTS)
        wrong = [count for count in counts if not least <= count <= most]
        unreported = watched.page.one("lost_total", kind="switches")
        show(f"each cgroup's faults ({least} by construction)", f"{min(counts)} to {max(counts)}")
        show("cgroups out of range, switches the kernel left out", f"{len(wrong)}  {unreported}")
        self.assertLessEqual(len(wrong), unreported, wrong)
        self.assertEqual(watched.page.sum("lost_total"), unreported)

    def test_churn_loses_no_count_and_leaves_nothing_behind(self):
        witness = self.spawn(workload("machine_counts"), *range(os.cpu_count()))

        def witnessed():
            resume(witness)
            return read_numbers(witness)[0]

        own = Watched(self.serve(*PACE, "--blame", "always"))
        everywhere = [TOOL, "serve", "--listen", "127.0.0.1:0", *FAULTS, *PACE]
        whole = Watched(Server(self, self.spawn(*everywhere)))
        marks = [witnessed(), whole.scrape(), witnessed()]
        total_before = whole.total()

        began = time.monotonic()
        churn = self.spawn(workload("churn"), self.cgroup.path, CGROUPS, PROCESSES, PAGES, SECONDS)
        entries = []
        while churn.poll() is None:
            time.sleep(SCRAPE_EVERY)
            own.scrape()
            whole.scrape()
            entries.append(map_entries(own.server))
        self.finish(churn)
        own.scrape()
        marks += [witnessed(), whole.scrape(), witnessed()]

        seconds = time.monotonic() - began
        counted = whole.total() - total_before
        low, high = marks[3] - marks[2], marks[5] - marks[0]
        share = whole.page.sum("cost_seconds_total") / seconds / len(CPUS)
        show("\nprocesses, cgroups, seconds", f" {CGROUPS * PROCESSES}  {CGROUPS}  {seconds:.0f}")
        show("machine's faults: read() low, served, read() high", f"{low}  {counted:.0f}  {high}")
        show("the whole-machine server's own cost", f"{share:.2%} of the machine")
        self.assertBetween(counted, low, high)
        self.assertEachCgroupWhole(own)
        self.assertEqual(own.total(), sum(own.last_counts.values()))
        self.assertEqual(own.fallen + whole.fallen, [])
        self.assertFlat("map entries", entries, 100)
        self.assertFlat("resident bytes", own.gauges["resident bytes"], 1 * MB)
        self.assertFlat("descriptors", own.gauges["descriptors"], 1)
        self.assertFlat("descriptors, whole machine", whole.gauges["descriptors"], 1)
        # Other processes come and go on the whole machine.
        self.assertFlat("resident bytes, whole machine", whole.gauges["resident bytes"], 5 * MB)


@needs_root
class Scale(ServerTest):
    exclusive = True

    def populate(self, first, end):
        """A process of ten threads in each of these cgroups."""
        self.start_sleepers(10, [self.cgroup.child(f"job-{i}.service") for i in range(first, end)])

    def test_a_thousand_cgroups_and_ten_thousand_threads_take_under_50_mb(self):
        server = self.serve("--reload-interval", 10 if LONG else 0.5)
        self.populate(0, 1000)
        for _ in range(30 if LONG else 4):
            page = server.scrape()
            time.sleep(0.5 if LONG else 0.2)
        self.assertEqual(page.one("cgroups"), 1000)
        self.assertEqual(page.one("lost_total", kind="tasks"), 0)

        # Mapped pages of the maps are in both figures, so their sum errs on the high side.
        maps = sum(fields["memlock"] for fields in maps_of(server).values())
        sizes = f" {resident(server) / MB:.1f}  {maps / MB:.1f}"
        show("\n1,000 cgroups, 10,000 threads: resident, BPF maps (MB)", sizes)
        self.assertLess(resident(server) + maps, 50 * MB)

    @unittest.skipUnless(LONG, "measures time, so only `make soak` runs it")
    def test_ten_times_the_cgroups_cost_at_most_twelve_times_the_scrape(self):
        server = self.serve()

        def cpu_time():
            time.sleep(0.005)
            return int((server.proc / "schedstat").read_text().split()[0]) / 1e9

        def typical_scrape():
            """In the server's CPU time, which does not depend on what else runs."""
            times = []
            for _ in range(100):
                began = cpu_time()
                server.get("/metrics")
                times.append(cpu_time() - began)
            return statistics.median(times)

        self.populate(0, 100)
        few = typical_scrape()
        self.populate(100, 1000)
        many = typical_scrape()
        show("\nscrape of 100 and 1,000 cgroups (ms of CPU)", f" {few * 1e3:.2f}  {many * 1e3:.2f}")
        self.assertLessEqual(many / few, 12)
