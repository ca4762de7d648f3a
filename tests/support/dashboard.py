# SPDX-License-Identifier: BSD-2-Clause
"""What the dashboard's panels would show, from a real Prometheus's answers. Grafana is not run."""

import json
import math
import re
import time

from tests.support.prometheus import manifests

PAIRS = "Which pod hurts which, and is it the cache or the CPU?"


class Dashboard:
    """`chosen` are its variables, which start as All. `unseen` are the panels not yet looked at."""

    def __init__(self, prometheus, **chosen):
        model = json.loads(manifests()["ConfigMap"]["data"]["cacheblame.json"])
        self.prometheus = prometheus
        self.variables = {v["name"]: v for v in model["templating"]["list"] if v["type"] == "query"}
        self.chosen = {name: each["allValue"] for name, each in self.variables.items()} | chosen
        self.panels = {panel["title"]: panel for panel in model["panels"] if "targets" in panel}
        self.unseen = set(self.panels)

    def choices(self, variable):
        query = self.variables[variable]["query"]
        metric, label = re.fullmatch(r"label_values\((.*), (\w+)\)", query).groups()
        return self.prometheus.ask(f"label/{label}/values", **{"match[]": metric})

    def answers(self, title, kind):
        """Each query of the panel, with its samples."""
        panel, now = self.panels[title], math.ceil(time.time())
        assert panel["type"] == kind
        self.unseen.discard(title)
        for target in panel["targets"]:
            query = re.sub(r"\$([a-z]+)", lambda match: self.chosen[match[1]], target["expr"])
            if target.get("instant"):
                yield target, self.prometheus.ask("query", query=query)["result"]
            else:
                span = {"start": now - 60, "end": now, "step": 15}
                yield target, self.prometheus.ask("query_range", query=query, **span)["result"]

    def stat(self, title):
        ((_, (sample,)),) = self.answers(title, "stat")
        return float(sample["value"][1])

    def graph(self, title):
        """Each line's last value, by its legend."""
        ((target, lines),) = self.answers(title, "timeseries")
        found = {}
        for line in lines:
            legend = re.sub(r"{{(\w+)}}", lambda m: line["metric"][m[1]], target["legendFormat"])
            found[legend] = float(line["values"][-1][1])
        assert len(found) == len(lines), f"lines of {title} share a legend"
        return found

    def table(self, title, *keys):
        """The rows by those columns. Each maps its columns' titles to a text, a number or None."""
        panel, merged = self.panels[title], {}
        layout = panel["transformations"][-1]["options"]
        for target, samples in self.answers(title, "table"):
            column = f"Value #{target['refId']}" if panel["targets"][1:] else "Value"
            for sample in samples:
                labels, value = sample["metric"], float(sample["value"][1])
                row = merged.setdefault(frozenset(labels.items()), dict(labels))
                if column not in layout["excludeByName"]:
                    row[column] = None if math.isnan(value) else value
        rows = [{layout["renameByName"][k]: v for k, v in row.items()} for row in merged.values()]
        found = {tuple(row.get(key) for key in keys): row for row in rows}
        assert len(found) == len(rows), f"{keys} do not tell apart {rows}"
        return found
