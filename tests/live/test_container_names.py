# SPDX-License-Identifier: BSD-2-Clause
"""A container's names, from its cgroup's path to each kind of output."""

import csv
import gzip

from tests.support.faults import FAULTS, script
from tests.support.server import ServerTest
from tests.support.tool import needs_root

CONTAINER = "3f4e5a6b7c8d" * 5 + "abcd"
POD = "0a1b2c3d-1111-2222-3333-444455556666"
TITLE = "pod 0a1b2c3d cri-o 3f4e5a6b7c8d"
NAMES = {"container_id": CONTAINER, "runtime": "cri-o", "pod_uid": POD, "qos_class": "besteffort"}


@needs_root
class ContainerNames(ServerTest):
    def setUp(self):
        super().setUp()
        pods = self.cgroup.child("kubepods.slice").child("kubepods-besteffort.slice")
        pod = pods.child(f"kubepods-besteffort-pod{POD.replace('-', '_')}.slice")
        self.container = pod.child(f"crio-{CONTAINER}.scope")
        work = script(f"cgroup {self.container.path} nap 1000 touch 5000")
        self.measure = [*FAULTS, "-G", self.container.name, "--", *work]

    def assertNamed(self, rows):
        (row,) = [row for row in rows if row.get("cgroup") == self.container.name]
        self.assertEqual({key: row.get(key) for key in NAMES}, NAMES)

    def test_stat_has_them_in_its_table_json_and_csv(self):
        def stat(form):
            options = ("--by", "cgroup", "--sort", "name", "--format", form)
            return self.tool("stat", *options, *self.measure).stdout

        self.assertIn(TITLE, stat("table"))
        self.assertNamed(csv.DictReader(stat("csv").splitlines()))
        self.assertNamed(self.json("stat", "--by", "cgroup", *self.measure)["rows"])

    def test_a_profile_has_them_as_labels_and_its_report_shows_them(self):
        self.tool("record", *self.measure)
        profile = gzip.decompress((self.dir / "cacheblame.pb.gz").read_bytes())
        for text in (*NAMES, *NAMES.values()):
            # A whole entry of the string table, which is field 6.
            self.assertIn(bytes([6 << 3 | 2, len(text)]) + text.encode(), profile)
        self.assertIn(TITLE, self.tool("report", "--view", "cgroups").stdout)
        self.assertNamed(self.json("report", "--view", "cgroups")["rows"])
