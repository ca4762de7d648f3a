# SPDX-License-Identifier: BSD-2-Clause
"""The rules, and every query of the dashboard, in a real Prometheus on a real server's pages."""

import json
import socket
import uuid

from tests.guest.harness import GuestTest
from tests.support.dashboard import PAIRS, Dashboard
from tests.support.prometheus import AS_PROMETHEUS, Prometheus, replay
from tests.support.server import Page
from tests.support.tool import ToolTest, wait_until
from tools.guest.service_loads import BYSTANDER, COMING, SERVER
from tools.guest.services import EVENT, ONE_CPU

MS = 3000
WEB, ETL, LOG = "shop/web-0", "jobs/etl", "shop/log"
LOADS = {WEB: f"web:{SERVER}", ETL: f"hog:{COMING}", LOG: f"log:{BYSTANDER}"}
SERVE = """
ip link set lo up
cacheblame serve --pod-logs /tmp/log --reload-interval 1 -c 211 --max-overhead 0 2>said &
until grep -q serving said; do kill -0 $! || ! cat said || exit; sleep 0.1; done
"""


class Panels(GuestTest, ToolTest):
    machine = ONE_CPU
    workloads = ("service",)

    def setUp(self):
        ToolTest.setUp(self)
        GuestTest.setUp(self)
        self.guest.set_pmu(miss_ns=500)
        self.cgroups = {title: self.make_pod(title) for title in LOADS}
        self.pages = []

    def make_pod(self, title):
        """Returns its one container's cgroup."""
        namespace, name = title.split("/")
        uid = uuid.uuid5(uuid.NAMESPACE_URL, title)
        cgroup = f"/kubepods/pod{uid}/{uid.hex * 2}"
        self.sh(
            f"mkdir -p log/containers log/pods/{namespace}_{name}_{uid}/app /sys/fs/cgroup{cgroup};"
            f"ln -s 0.log log/containers/{name}_{namespace}_app-{uid.hex * 2}.log"
        )
        return cgroup

    def scrape(self):
        wget = f"wget -qO- --header '{AS_PROMETHEUS}' http://127.0.0.1:9477/metrics"
        self.pages.append(Page(self.sh(wget).stdout))
        return self.pages[-1]

    def run_pods_between_two_scrapes(self):
        self.sh(SERVE)
        self.scrape()
        jobs = [
            f"(echo 0 >/sys/fs/cgroup{self.cgroups[pod]}/cgroup.procs; exec service {MS} {load}) &"
            for pod, load in LOADS.items()
        ]
        self.sh(f"{' '.join(jobs)} wait; sleep 2")
        wait_until(lambda: self.scrape().counts(EVENT)[self.cgroups[WEB]], "the counts", pause=0.5)
        threads = map(json.loads, self.guest.read("/proc/testpmu").splitlines())
        self.truth = {thread["comm"]: thread for thread in threads}

    def test_each_panel_tells_what_the_pods_did(self):
        self.run_pods_between_two_scrapes()
        dead = self.enterContext(socket.socket())
        dead.bind(("127.0.0.1", 0))
        nodes = {"node-1": replay(self, self.pages), "node-2": dead.getsockname()[1]}
        prometheus = Prometheus(self, nodes)
        prometheus.wait_for('ALERTS{alertname="CacheblameDown"}')
        prometheus.wait_for_rules("namespace:cacheblame_events:rate5m > 0")

        dashboard = Dashboard(prometheus)
        self.check_pairs(dashboard)
        self.check_evidence(dashboard)
        self.check_pods(dashboard)
        self.check_measurement(dashboard)
        self.assertEqual(dashboard.unseen, set())

        self.assertEqual(dashboard.choices("node"), ["node-1"])
        self.assertEqual(dashboard.choices("namespace"), ["jobs", "shop"])
        jobs, elsewhere = Dashboard(prometheus, namespace="jobs"), Dashboard(prometheus, node="x")
        self.assertEqual({pair[0] for pair in jobs.table(PAIRS, "Victim", "Neighbour")}, {ETL})
        self.assertEqual(list(jobs.graph("On a CPU")), [ETL])
        self.assertEqual(elsewhere.table(PAIRS), {})

    def check_pairs(self, dashboard):
        page, rows = self.pages[-1], dashboard.table(PAIRS, "Victim", "Neighbour")
        cache = page.one("evictor_cost_ratio", victim_name=WEB, evictor_name=ETL)
        cpu = page.one("delay_ratio", victim_name=WEB, holder_name=ETL)
        self.assertGreater(min(cache, cpu), 0)
        self.assertEqual(rows[WEB, ETL]["Node"], "node-1")
        self.assertEqual(rows[WEB, ETL]["Through the cache"], cache)
        self.assertEqual(rows[WEB, ETL]["Waiting for a CPU"], cpu)
        self.assertAlmostEqual(rows[WEB, ETL]["Known loss"], cache + cpu)
        # One that never rests gives no control, which must not look like no harm.
        self.assertIsNone(rows[WEB, LOG]["Through the cache"])
        self.assertFalse([pair for pair in rows if pair[0] == pair[1] or "[idle]" in pair])

        def lost(column, side, name):
            return sum(row[column] or 0 for row in rows.values() if row[side] == name)

        ways, suffers = dashboard.graph("Cache or CPU"), dashboard.graph("Who suffers")
        causes = dashboard.graph("Who causes it")
        between = dashboard.table("Between namespaces", "Victim", "Neighbour", "Through")
        for way, column in ("cache", "Through the cache"), ("cpu", "Waiting for a CPU"):
            self.assertAlmostEqual(ways[way], lost(column, "Node", "node-1"))
            self.assertAlmostEqual(suffers[f"{WEB} ({way})"], lost(column, "Victim", WEB))
            self.assertAlmostEqual(causes[f"{ETL} ({way})"], lost(column, "Neighbour", ETL))
            both = sum(rows[victim, ETL][column] or 0 for victim in (WEB, LOG))
            self.assertAlmostEqual(between["shop", "jobs", way]["Known loss"], both)

    def check_evidence(self, dashboard):
        web, hog = self.truth["web"], self.truth["hog"]
        observed = dashboard.table("Observed evictions", "Victim", "Evictor")
        row = observed[WEB, ETL]
        self.assertWithin(row["Caused"], web["reload"][str(hog["tid"])] / web["misses"], slack=0.15)
        self.assertTrue(0.5 < row["Low"] < row["Caused"] < row["High"], row)
        self.assertGreater(row["Slower"], 0.05)
        self.assertEqual((row["Its container"], row["Event"]), ("app", EVENT))
        self.assertNotIn((WEB, LOG), observed)
        suspects = dashboard.table("Suspects without a figure", "Victim", "Suspect")
        self.assertIn((WEB, LOG), suspects)
        self.assertNotIn((WEB, ETL), suspects)

    def check_pods(self, dashboard):
        """Prometheus's clock is not the guest's, so rates are right only beside each other."""
        web, hog, log = (self.truth[name]["misses"] for name in ("web", "hog", "log"))
        misses = dashboard.graph("Cache misses")
        self.assertEqual(set(misses), {f"{pod} {EVENT}" for pod in LOADS})
        self.assertWithin(misses[f"{WEB} {EVENT}"] / misses[f"{ETL} {EVENT}"], web / hog, 0.01)
        misses = dashboard.graph("Cache misses by namespace")
        self.assertWithin(
            misses[f"shop {EVENT}"] / misses[f"jobs {EVENT}"], (web + log) / hog, 0.01
        )
        ratio = dashboard.graph("Miss ratio")[f"{WEB} {EVENT}"]
        self.assertWithin(ratio, web / self.truth["web"]["accesses"], 0.01)
        self.assertLessEqual({f"{ETL} {EVENT}"}, set(dashboard.graph("Misses after waking")))
        for title, metric in ("On a CPU", "on_cpu"), ("Waiting for a CPU", "runqueue"):
            rates = dashboard.graph(title)
            first, second = (
                self.pages[-1].one(f"{metric}_seconds_total", cgroup=self.cgroups[pod])
                for pod in (WEB, ETL)
            )
            self.assertWithin(rates[WEB] / rates[ETL], first / second, 0.01)

    def check_measurement(self, dashboard):
        stats = ["Nodes measured", "Nodes down", "Nodes without cache events", "Pairs left out"]
        self.assertEqual([dashboard.stat(title) for title in stats], [1, 1, 0, 0])
        self.assertEqual(dashboard.graph("Coverage"), {"node-1": 1})
        self.assertTrue(0 < dashboard.graph("Cost")["node-1"] < 1)
        raised = {("node-1", each["code"]) for each, up in self.pages[-1].find("warning") if up}
        self.assertIn(("node-1", "events-dropped"), raised)
        self.assertEqual(set(dashboard.table("Warnings", "Node", "Warning")), raised)
