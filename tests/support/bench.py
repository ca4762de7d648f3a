# SPDX-License-Identifier: BSD-2-Clause
"""For the tests of `bench` and `history`."""

import contextlib
import sqlite3

from tests.support.tool import ROOT, ToolTest, workload

SAMPLES = ROOT / "tests/live/samples"
FAULTS = "page-faults:u"


def touch(pages):
    return [workload("faults"), "touch", pages]


def events_of(result):
    return {event["name"]: event for event in result["events"]}


@contextlib.contextmanager
def database(path):
    with contextlib.closing(sqlite3.connect(path, timeout=60)) as connection, connection:
        yield connection


class BenchTest(ToolTest):
    def bench(self, *arguments, **options):
        """The events of each command, by name."""
        report = self.json("bench", *arguments, **options)
        return [events_of(result) for result in report["results"]]

    def query(self, sql, *parameters, path="bench.db"):
        with database(self.dir / path) as connection:
            return connection.execute(sql, parameters).fetchall()
