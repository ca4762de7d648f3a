# SPDX-License-Identifier: BSD-2-Clause
"""Whatever a release offered to scripts is still there: options, keys, columns, metrics and routes.

The ABI test holds the library's functions, and each stored format has a sample of its own. To pin
a release: CACHEBLAME=PROGRAM python3 -m tests.live.test_released >samples/interface-VERSION.json
"""

import csv
import json
import re
import shutil
import sys
from pathlib import Path

from tests.support.faults import script
from tests.support.server import AUTHORIZED, ServerTest
from tests.support.tool import ROOT, needs_root

SAMPLES = Path(__file__).with_name("samples")
PROFILE = ROOT / "tests/unit/profile/version-1.pb.gz"
# Keys that come and go with the machine and its load.
OF_THE_MACHINE = re.compile(
    r"warnings\[\]\.|events\[\]\.(reason|subset_of)$|(reload_split|main_evictor)\.page-faults\."
)


def key_paths(value, path=""):
    """Such as `rows[].counts.page-faults`."""
    if isinstance(value, list):
        return {found for item in value for found in key_paths(item, f"{path}[]")}
    if not isinstance(value, dict):
        return set()
    paths = {f"{path}.{key}".lstrip("."): item for key, item in value.items()}
    return {*paths, *(found for at, item in paths.items() for found in key_paths(item, at))}


@needs_root
class Released(ServerTest):
    def options_of(self, command):
        """Each spelling with its argument, and each choice as `--option=choice`."""
        text = self.tool(command, "--help").stdout.partition("\nExamples:")[0]
        found = set()
        for entry in re.split(r"\n(?=  +-|\S|\n)", text):
            head = re.match(r" +(?:(-\w)(?:, )?)?(--[\w-]+)?( [A-Z])?", entry)
            if not head or not any(head.groups()[:2]):
                continue
            words = " ".join(entry.split())
            names = [*filter(None, head.groups()[:2]), *re.findall(r"\(also (--[\w-]+)\)", words)]
            found |= {name + (" ARGUMENT" if head[3] else "") for name in names}
            if choices := re.search(r": ((?:[\w-]+, )*[\w-]+ or [\w-]+)$", words):
                found |= {f"{names[0]}={choice}" for choice in re.split(", | or ", choices[1])}
        return found

    def results(self):
        """Names and arguments of the commands that print JSON and CSV."""
        work = ["-e", "page-faults", "--", *script("touch 4000")]
        views = sorted(re.findall(r"--view=(\S+)", " ".join(self.options_of("report"))))
        history = shutil.copy(SAMPLES / "history-1.db", self.dir)
        bench = SAMPLES / "bench-1.json"
        yield from ((f"report {view}", ["report", PROFILE, "--view", view]) for view in views)
        for by in ("function", "stack", "process", "cgroup"):
            yield f"diff {by}", ["diff", PROFILE, PROFILE, "--by", by]
        for by in ("process", "thread", "comm", "cgroup", "cpu"):
            yield f"stat {by}", ["stat", "--by", by, *work]
        yield "stat off-cpu", ["stat", "--off-cpu", *work]
        yield "bench", ["bench", "--runs", "2", *work]
        yield "diff bench", ["diff", bench, bench]
        yield "history", ["history", "--db", history]
        yield "list", ["list", "page-faults"]
        yield "doctor", ["doctor"]

    def outputs(self):
        for name, (command, *arguments) in self.results():
            keys = key_paths(self.json(command, *arguments))
            yield f"JSON of {name}", {key for key in keys if not OF_THE_MACHINE.search(key)}
            table = self.tool(command, "--format", "csv", *arguments).stdout
            # A script may go by a column's position too.
            columns = next(csv.reader(table.splitlines()))
            yield f"CSV of {name}", {f"{at:02} {column}" for at, column in enumerate(columns)}

    def served(self):
        server = self.serve("--blame", "always", *self.token_options())
        self.run_in(self.cgroup.child("job"), "touch 4000")
        page = server.scrape()
        yield "metrics", set(re.findall(r"(?m)^# TYPE (.*)", page.text))
        yield "labels", {
            f"{name} {label}"
            for name, samples in page.samples.items()
            for labels, _ in samples
            for label in labels
            if "warning" not in name and "reload" not in name
        }
        routes = ("/", "/healthz", "/metrics", "/debug/pprof/profile?seconds=0.1")
        yield "routes", {route for route in routes if server.get(route, AUTHORIZED).status == 200}

    def survey(self):
        commands = re.findall(r"(?m)^  ([a-z]+)   ", self.tool("--help").stdout)
        options = {f"options of {command}": self.options_of(command) for command in commands}
        return {**options, **dict(self.outputs()), **dict(self.served())}

    def test_nothing_that_a_release_offered_is_gone(self):
        offered = self.survey()
        releases = sorted(SAMPLES.glob("interface-*.json"))
        self.assertTrue(releases)
        gone = [
            f"{release.stem}: {part}: {item}"
            for release in releases
            for part, items in json.loads(release.read_text()).items()
            for item in items
            if item not in offered.get(part, ())
        ]
        self.assertEqual(gone, [])


if __name__ == "__main__":
    released = Released()
    released.setUp()
    try:
        json.dump({k: sorted(v) for k, v in released.survey().items()}, sys.stdout, indent=1)
    finally:
        released.doCleanups()
