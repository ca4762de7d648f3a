# SPDX-License-Identifier: BSD-2-Clause
"""The DaemonSet's own pod under a real kubelet, used as an operator would: `make test-kubelet`."""

import copy
import json
import re
import sys

import yaml

from tests.kubelet.node import WORKLOADS, Node
from tests.support.dashboard import PAIRS, Dashboard
from tests.support.podman import IMAGE
from tests.support.prometheus import AS_PROMETHEUS, Prometheus, manifests, replay
from tests.support.server import PROFILE, TOKEN, Page
from tests.support.tool import ROOT, ToolTest
from tools.guest.service_loads import COMING, SERVER, THRASHER
from tools.guest.services import EVENT

WEB, ETL, CRON = "shop/web-node-1", "jobs/etl-node-1", "jobs/cron-node-1"
DAY_MS = 86_400_000
BPF_AND_PERFMON = 1 << 39 | 1 << 38


def say(text):
    print(text, file=sys.stderr, flush=True)


def parts(title):
    """The namespace, and the name in the pod's manifest."""
    return title.removesuffix("-node-1").split("/")


def pods_in(rows):
    return {f"{row.get('namespace')}/{row.get('pod')}" for row in rows}


def patched(original, patch):
    """As kubectl's strategic merge does it, for lists of named things and of plain values."""
    if isinstance(original, dict):
        return original | {key: patched(original.get(key), patch[key]) for key in patch}
    if isinstance(original, list) and isinstance(original[0], dict):
        by_name = [{each["name"]: each for each in side} for side in (original, patch)]
        return list(patched(*by_name).values())
    return patch


class UnderAKubelet(ToolTest):
    """One test, since a node takes minutes to start and each step builds on the last."""

    def test_the_pod_names_the_thrasher_and_profiles_its_victim(self):
        say("\nBooting a node.")
        self.node = Node(self)
        self.pages = []
        self.daemonset = copy.deepcopy(manifests(IMAGE)["DaemonSet"])
        self.start_with_the_least_privileges()
        self.watch_a_victim_a_thrasher_and_a_short_job()
        self.check_names_and_counts()
        self.read_the_dashboard()
        # Only now, since `stat` competes for counters, so that the exporter's counts are scaled.
        self.select_what_a_table_prints()
        self.turn_profiles_on()
        self.profile_the_victim()

    def await_exporter(self, replacing=None):
        def ready():
            status = self.node.container("cacheblame")
            return status.get("ready") and status["containerID"] != replacing

        self.node.wait_until(ready, "the exporter to be ready")
        self.url = f"http://{self.node.pod('cacheblame')['status']['podIP']}:9477"
        log = f"/var/log/containers/*-{self.node.container_id('cacheblame')}.log"
        say(self.node.run(f"cut -d' ' -f4- {log}").stdout)

    def run_workload(self, title, command):
        container = {"name": "app", "image": WORKLOADS, "command": command.split()}
        # For the test PMU's device.
        container["securityContext"] = {"privileged": True}
        self.node.apply(*parts(title), {"containers": [container], "restartPolicy": "Never"})

    def scrape(self):
        self.pages.append(Page(self.node.get(f"{self.url}/metrics", AS_PROMETHEUS).decode()))
        return self.pages[-1]

    def stat_in_the_pod(self, *options):
        stat = f"cacheblame stat -e {EVENT} --by cgroup -d 1 --pod-logs /host/log"
        return self.node.execute("cacheblame", *stat.split(), *options)

    def start_with_the_least_privileges(self):
        say("Starting the pod, first at Debian's perf_event_paranoid of 3.")
        self.node.apply("cacheblame", "cacheblame", self.daemonset["spec"]["template"]["spec"])
        ended = self.node.wait_until(
            lambda: self.node.container("cacheblame").get("lastState", {}).get("terminated"),
            "a failure",
        )
        say(ended["message"])
        self.assertIn("--cap-add SYS_ADMIN", ended["message"])
        self.node.run(re.search(r"sudo (sysctl \S+)", ended["message"])[1])
        self.await_exporter()
        status = self.node.run("cat /proc/$(pidof cacheblame)/status").stdout
        for line in f"CapPrm:\t{BPF_AND_PERFMON:016x}", "NoNewPrivs:\t1", "Seccomp:\t2":
            self.assertIn(line, status.splitlines())

    def watch_a_victim_a_thrasher_and_a_short_job(self):
        say("Starting a victim, a thrasher and a short job.")
        node = self.node
        self.scrape()
        node.guest.set_pmu(miss_ns=500)
        self.run_workload(CRON, f"/bin/service 500 cron:{THRASHER}")
        node.wait_until(lambda: "terminated" in node.container("cron").get("state", {}), CRON)
        self.run_workload(WEB, f"/bin/service {DAY_MS} web:{SERVER}")
        self.run_workload(ETL, f"/bin/service {DAY_MS} etl:{COMING}")
        node.wait_until(lambda: node.container("web").get("ready"), WEB)
        node.wait_until(lambda: node.container("etl").get("ready"), ETL)
        pair = {"victim_name": WEB, "evictor_name": ETL, "evidence": "observed"}
        node.wait_until(lambda: self.scrape().find("evictor_info", **pair), "the evidence")

    def select_what_a_table_prints(self):
        self.node.run("killall -CONT etl web")
        table = self.stat_in_the_pod()
        say(table)
        self.assertIn(WEB, table)
        self.assertIn(ETL, table)
        rows = json.loads(self.stat_in_the_pod("--format", "json", "-G", f"{WEB}/app"))["rows"]
        self.node.run("killall -STOP etl web")
        missing = [row for row in rows if row["counts"][EVENT] and row.get("container")]
        self.assertEqual([row["container_id"] for row in missing], [self.node.container_id("web")])

    def check_names_and_counts(self):
        """Against the kubelet's own ids, and the cache model's own counts."""
        self.node.run("killall -STOP etl web; sleep 1")
        page = self.scrape()
        threads = map(json.loads, self.node.guest.read("/proc/testpmu").splitlines())
        truth = {thread["comm"]: thread["misses"] for thread in threads}
        self.assertEqual(page.sum("warning", code="pods-unnamed"), 0)
        for title in WEB, ETL, CRON:
            namespace, name = parts(title)
            found = page.find("cgroup_info", pod_uid=self.node.pod(name)["metadata"]["uid"])
            self.assertEqual(pods_in(labels for labels, _ in found), {title})
            containers = {
                each.get("container"): each for each, _ in found if "container_id" in each
            }
            self.assertEqual(set(containers), {"app", "[pause]"}, title)
            self.assertEqual(containers["app"]["container_id"], self.node.container_id(name))
            counts = [each.counts(EVENT).get(containers["app"]["cgroup"]) for each in self.pages]
            # A series starts at 0, or rate() would miss a job that ended between two scrapes.
            self.assertEqual(counts[:2] + counts[-1:], [None, 0, truth[name]], title)

    def read_the_dashboard(self):
        prometheus = Prometheus(self, {"node-1": replay(self, self.pages)})
        last = self.pages[-1].sum("cost_seconds_total", part="server")
        prometheus.wait_for_rules(f'cacheblame_cost_seconds_total{{part="server"}} == {last}')
        dashboard = Dashboard(prometheus)
        rows = dashboard.table(PAIRS, "Victim", "Neighbour")
        say(f"{PAIRS}\n  {rows[WEB, ETL]}")
        self.assertGreater(rows[WEB, ETL]["Through the cache"], 0)
        self.assertGreater(rows[WEB, ETL]["Waiting for a CPU"], 0)
        evidence = dashboard.table("Observed evictions", "Victim", "Its container", "Evictor")
        say(f"  {evidence[WEB, 'app', ETL]}")
        self.assertEqual([evictor for victim, _, evictor in evidence if victim == WEB], [ETL])
        self.assertGreater(evidence[WEB, "app", ETL]["Caused"], 0.5)
        self.assertGreater(dashboard.graph("Cache misses")[f"{CRON} {EVENT}"], 0)

    def turn_profiles_on(self):
        say("Turning profiles on.")
        patch = yaml.safe_load((ROOT / "tools/deploy/profiles.yml").read_text())
        spec = patched(self.daemonset, patch)["spec"]["template"]["spec"]
        # A static pod can have no Secret, so a folder stands in.
        (volume,) = [each for each in spec["volumes"] if "secret" in each]
        mode, volume["hostPath"] = volume.pop("secret")["defaultMode"], {"path": "/run/secret"}
        self.node.run(f"mkdir /run/secret; cd /run/secret; echo {TOKEN} >token; chmod {mode:o} *")
        before = self.node.container("cacheblame")["containerID"]
        self.node.apply("cacheblame", "cacheblame", spec)
        self.await_exporter(replacing=before)

    def profile_the_victim(self):
        url = f"{self.url}{PROFILE}?seconds=4&cgroup={WEB}"
        self.assertIn(" 401 ", self.node.run(f"wget -O- '{url}'", status=1).stderr)
        self.node.run("killall -CONT etl web")
        (self.dir / "profile").write_bytes(self.node.get(url, f"Authorization: Bearer {TOKEN}"))
        self.node.run("killall -STOP etl web")
        say(self.tool("report", "profile").stdout)
        for name in f"{WEB}/app", self.node.pod("web")["metadata"]["uid"]:
            stacks = self.json("report", "--view", "stacks", "-G", name, "profile")["rows"]
            self.assertIn("serve_request", stacks[0]["user"])
        self.assertEqual(pods_in(self.json("report", "--view", "stacks", "profile")["rows"]), {WEB})
        findings = self.json("report", "profile")["findings"]
        self.assertIn(ETL, pods_in(each.get("neighbour") or {} for each in findings))
