# SPDX-License-Identifier: BSD-2-Clause
"""A real Prometheus on loopback, set up from the manifests as its Operator would do it."""

import functools
import http.server
import json
import re
import subprocess
import threading
import time
import urllib.parse
import urllib.request

import yaml

from tests.support.tool import ROOT, TIMEOUT, read_line, wait_until
from tools.guest.cache import cached
from tools.guest.debian import HOST_ARCH, archive

MANIFESTS = ROOT / "tools/deploy/manifests"
AS_PROMETHEUS = "X-Prometheus-Scrape-Timeout-Seconds: 10"
# What the Operator makes of a PodMonitor, ahead of that one's own relabelings.
OPERATORS_LABELS = {
    "namespace": "cacheblame",
    "pod": "cacheblame-x7k2p",
    "container": "cacheblame",
    "endpoint": "metrics",
}


def debians(program):
    """Of the package prometheus: unpacked, since installing it would start a service."""

    def download(root):
        with archive("bookworm", HOST_ARCH, "Prometheus") as debian:
            debian.unpack(["prometheus"], root)

    return cached(f"prometheus-{HOST_ARCH}", download) / "usr/bin" / program


@functools.cache
def manifests(*arguments):
    """By kind."""
    printed = subprocess.check_output([MANIFESTS, *(arguments or ["cacheblame"])])
    return {document["kind"]: document for document in yaml.safe_load_all(printed)}


def scrape_config(nodes):
    (endpoint,) = manifests()["PodMonitor"]["spec"]["podMetricsEndpoints"]
    return {
        "job_name": "cacheblame",
        "static_configs": [
            {
                "targets": [f"127.0.0.1:{port}"],
                "labels": {**OPERATORS_LABELS, "__meta_kubernetes_pod_node_name": node},
            }
            for node, port in nodes.items()
        ],
        "relabel_configs": [
            {re.sub("[A-Z]", r"_\g<0>", key).lower(): value for key, value in step.items()}
            for step in endpoint["relabelings"]
        ],
    }


def replay(test, pages):
    """Serves a guest's pages to one scrape each, and the last for good. Returns the port."""
    pages = list(pages)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write((pages.pop(0) if pages[1:] else pages[0]).text.encode())

        def log_message(self, *_):
            pass

    server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    test.addCleanup(server.server_close)
    test.addCleanup(server.shutdown)
    return server.server_port


class Prometheus:
    """Scrapes `nodes`, which maps each one's name to its port, and evaluates the rules."""

    def __init__(self, test, nodes):
        settings = {
            "global": {"scrape_interval": "2s", "evaluation_interval": "1s"},
            "rule_files": ["rules.yml"],
            "scrape_configs": [scrape_config(nodes)],
        }
        (test.dir / "rules.yml").write_text(json.dumps(manifests()["PrometheusRule"]["spec"]))
        (test.dir / "prometheus.yml").write_text(json.dumps(settings))
        options = ["--config.file=prometheus.yml", "--storage.tsdb.path=data"]
        process = test.spawn(debians("prometheus"), *options, "--web.listen-address=127.0.0.1:0")
        log = ""
        while "ready to receive" not in log:
            log += read_line(process.stderr)
        self.address = re.search(r'"Listening on" address=([\d.:]+)', log)[1]

    def ask(self, path, **parameters):
        url = f"http://{self.address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(url, timeout=TIMEOUT) as reply:
            return json.load(reply)["data"]

    def query(self, expression, *labels):
        """The values by those labels, which must tell them apart; by `instance` if none."""
        found = {}
        for sample in self.ask("query", query=expression)["result"]:
            key = tuple(sample["metric"].get(label, "") for label in labels or ["instance"])
            key = key if len(key) > 1 else key[0]
            assert key not in found, f"{expression} gives {key} twice"
            found[key] = float(sample["value"][1])
        return found

    def wait_for(self, expression):
        wait_until(lambda: self.ask("query", query=expression)["result"], expression, pause=0.2)

    def wait_for_rules(self, expression):
        """Waits for that, and then for the last of the recording rules to take it in."""
        self.wait_for(expression)
        last = manifests()["PrometheusRule"]["spec"]["groups"][0]["rules"][-1]["record"]
        self.wait_for(f"timestamp({last}) > {time.time()}")
        rules = [rule for group in self.ask("rules")["groups"] for rule in group["rules"]]
        failed = [rule for rule in rules if rule.get("lastError")]
        assert not failed, failed
