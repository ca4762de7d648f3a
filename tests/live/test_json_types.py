# SPDX-License-Identifier: BSD-2-Clause
"""A script can read a row's key in the same way, whichever command or view wrote the row."""

from tests.support.tool import ToolTest, needs_root, workload

SCRIPT = "loop 50 { nap 500 touch 100 burn 2000 }".split()
GROUPINGS = "process thread comm cgroup cpu".split()
VIEWS = "summary functions lines stacks processes cgroups off-cpu evictors pressure warm-up".split()
TYPES = {
    int: "pid tid cpu start_ns on_cpu_ns off_cpu_ns runqueue_ns switches waits",
    str: "kind comm cgroup cause reload_state",
    bool: "migrated",
    list: "user",
    dict: "counts coverage samples reload reload_states subtree",
}


@needs_root
class JsonTypes(ToolTest):
    def test_a_key_has_one_type_in_every_grouping_and_view(self):
        options = ["-e", "page-faults", "-c", 7, "--blame", "always"]
        command = ["--", workload("faults"), *SCRIPT]
        reports = [
            self.json("stat", "--off-cpu", "--by", by, *options, *command) for by in GROUPINGS
        ]
        self.tool("record", *options, *command)
        reports += [self.json("report", "--view", view) for view in VIEWS]
        rows = [row for report in reports for row in report["rows"]]

        for expected, keys in TYPES.items():
            for key in keys.split():
                with self.subTest(key=key):
                    found = {type(row[key]) for row in rows if row.get(key) is not None}
                    self.assertEqual(found, {expected})
