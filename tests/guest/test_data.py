# SPDX-License-Identifier: BSD-2-Clause
"""record --data on the poses: which memory missed, who fought over it, and what cannot be told.

The cases are those of tests/workloads/sharing.c. Starting the tool in a guest costs seconds, so the
tests of a class share one recording, and its reports are made on the host.
"""

import json
import subprocess
import tempfile
from collections import defaultdict

from tests.guest.harness import HYBRID_CPUS, LINUX_5_10, LINUX_6_12, POSING, GuestTest
from tests.guest.reports import event, explanations
from tests.support.tool import TOOL, process_options, rows_where, warning_codes

LOADS = "mem-loads"
# Nothing moves that event, so only the data is sampled.
ONLY_DATA = "-e branch-misses --mode on-cpu --unwind fp"
# At these periods a load of the workload gets about one sample.
WITH_PEBS = f"{ONLY_DATA} -c 251"
WITH_IBS = f"{ONLY_DATA} -c {16 * 61}"
EVERY_CASE = (
    "rounds=35 false-atomic true readers one-writer padded private private-pairs shared reused "
    "reused-pairs rounds=100 false split levels rounds=160 tlb remote"
)
FALSE_SHARING = (
    "False sharing: threads worker-0 and worker-1 write stats.hits (offset 0) and "
    "stats.errors (offset 8), on one cache line."
)


class Recorded(GuestTest):
    workloads = ("sharing",)
    pose = ""
    options = ""
    cases = ""
    before = ""

    def setUp(self):
        if "profile" not in vars(type(self)):
            super().setUp()
            self.record()

    def record(self):
        self.guest.pose_as(self.pose)
        if not self.machine.steady_clock:
            self.guest.set_pmu(timed=0)
        command = f"cacheblame record --data {self.options} -- {self.before} sharing {self.cases}"
        printed = [line.split() for line in self.sh(command).stdout.splitlines()]
        cls = type(self)
        cls.pids, cls.addresses, cls.reports = defaultdict(set), {}, {}
        for case, pid, address in (words for words in printed if is_announcement(words)):
            cls.pids[case].add(int(pid))
            cls.addresses[case] = address
        cls.profile = self.guest.read("cacheblame.pb.gz")

    def report(self, arguments):
        if arguments not in self.reports:
            with tempfile.NamedTemporaryFile(suffix=".pb.gz") as file:
                file.write(self.profile)
                file.flush()
                command = [TOOL, "report", "--format", "json", *arguments.split(), file.name]
                result = subprocess.run(command, **process_options({}))
            self.assertEqual(result.returncode, 0, result.stderr)
            self.reports[arguments] = json.loads(result.stdout)
        return self.reports[arguments]

    def of_case(self, rows, case):
        self.assertIn(case, self.pids)
        return [row for row in rows if row["pid"] in self.pids[case]]

    def lines(self, case):
        return self.of_case(self.report("--view sharing")["rows"], case)

    def objects(self, case, name=LOADS):
        """Without the stack, which every case uses, and the samples that had no address."""
        rows = self.of_case(self.report(f"--view data --value {name}")["rows"], case)
        return [row for row in rows if row["samples"][name] and row["class"] not in ("stack", None)]

    def findings(self, code):
        """The message of each, by the pid that it is about."""
        findings = self.report("--view summary")["findings"]
        return {each["victim"]["pid"]: each["message"] for each in findings if each["code"] == code}

    def assertSplit(self, name, slack):
        rows = self.objects("split", name)
        whole = sum(row["counts"][name] for row in rows)
        self.assertEqual(
            [(row["class"], row["object"]) for row in rows],
            [
                ("global", "orders[].price"),
                ("file", "/tmp/sharing.dat"),
                ("anonymous", "[mapped by map_orders]"),
            ],
        )
        for row, share in zip(rows, (0.6, 0.3, 0.1)):
            self.assertWithin(row["counts"][name] / whole, share, slack=slack)
            self.assertEqual(row["size"], 4 << 20)


def is_announcement(words):
    return len(words) == 3 and words[1].isdigit() and words[2].startswith("0x")


def uses(line):
    keys = ("thread", "offset", "size", "writes", "function")
    return sorted(tuple(access[key] for key in keys) for access in line["accesses"])


def offsets_by_verdict(lines):
    return sorted(
        (line["verdict"], sorted({access["offset"] for access in line["accesses"]}))
        for line in lines
    )


class FindsFalseSharing:
    def test_false_sharing_is_named_at_the_line_that_the_workload_printed(self):
        [line] = self.lines("false")
        self.assertEqual((line["verdict"], line["message"]), ("false-sharing", FALSE_SHARING))
        self.assertEqual((line["object"], line["line"]), ("stats", self.addresses["false"]))
        self.assertEqual(
            uses(line),
            [("worker-0", 0, 8, True, "count_hit"), ("worker-1", 8, 8, True, "count_error")],
        )
        self.assertIn(FALSE_SHARING, self.findings("false-sharing")[line["pid"]])


class EveryCase(FindsFalseSharing):
    cases = EVERY_CASE

    def test_a_locked_instruction_writes_although_ibs_calls_it_a_load(self):
        self.assertEqual([line["message"] for line in self.lines("false-atomic")], [FALSE_SHARING])

    def test_a_reader_beside_a_writer_is_false_sharing(self):
        [line] = self.lines("one-writer")
        self.assertEqual(line["verdict"], "false-sharing")
        self.assertEqual(
            uses(line),
            [("worker-0", 0, 8, True, "set_hits"), ("worker-1", 8, 8, False, "read_errors")],
        )

    def test_one_member_is_true_sharing(self):
        [line] = self.lines("true")
        self.assertEqual(line["verdict"], "true-sharing")
        self.assertIn("worker-0 and worker-1 both write stats.hits", line["message"])

    def test_readers_padding_private_copies_and_reuse_are_seen_and_are_no_sharing(self):
        self.assertTrue(self.report("--view sharing")["shows_contention"])
        for case in ("readers", "padded", "private", "reused"):
            with self.subTest(case):
                seen_by = LOADS if case == "readers" else "mem-stores"
                self.assertEqual(len(self.objects(case, seen_by)), 2)
                self.assertEqual(self.lines(case), [])

    def test_one_address_is_two_lines_in_two_processes_or_two_mappings(self):
        for case in ("private-pairs", "reused-pairs"):
            with self.subTest(case):
                lines = self.lines(case)
                self.assertEqual({line["line"] for line in lines}, {self.addresses[case]})
                self.assertEqual(
                    offsets_by_verdict(lines), [("true-sharing", [0]), ("true-sharing", [8])]
                )

    def test_a_shared_file_is_one_line_at_two_addresses(self):
        [line] = self.lines("shared")
        self.assertEqual(offsets_by_verdict([line]), [("false-sharing", [0, 8])])
        self.assertEqual(line["object"], "/tmp/sharing.dat")
        self.assertEqual({access["pid"] for access in line["accesses"]}, self.pids["shared"])

    def test_what_the_driver_did_not_fill_is_not_shown(self):
        for row in self.report(f"--view data --value {LOADS}")["rows"]:
            self.assertNotIn("decoy", row["object"])
            self.assertLess(row["latency_cycles"] or 0, 500)
            self.assertEqual(bool(row["tlb_miss_share"]), row in self.objects("tlb"), row)
            self.assertFalse(row["class"] == "stack" and row["modified_share"], row)

    def test_the_split_by_object_is_in_shares_and_never_a_count(self):
        self.assertSplit(LOADS, slack=0.07)
        self.assertIsNone(event(self.report("--view data"), LOADS)["total"])
        self.assertIn("shares-only", warning_codes(self.report("--view data")))

    def test_the_split_by_level(self):
        for case, levels in [
            ("levels", {"l3": 0.75, "ram": 0.25}),
            ("remote", {"remote-ram": 0.8, "ram": 0.2}),
            ("tlb", {"ram": 1}),
        ]:
            with self.subTest(case):
                [row] = self.objects(case)
                found = {level: share for level, share in row["levels"].items() if share}
                self.assertEqual(found.keys(), levels.keys())
                for level, share in levels.items():
                    self.assertWithin(found[level], share, slack=0.1)
        [row] = self.objects("tlb")
        self.assertBetween(row["latency_cycles"], 270, 330)

    def test_small_pages_and_remote_memory_are_findings(self):
        for code, case in (("small-pages", "tlb"), ("remote-memory", "remote")):
            [(pid, message)] = self.findings(code).items()
            self.assertEqual({pid}, self.pids[case])
            self.assertIn("map_orders", message)

    def test_source_and_fields_have_the_exact_instruction(self):
        rows = rows_where(self.report(f"--view source --value {LOADS}"), function="read_price")
        [source] = [row for row in rows if row["self"][LOADS]]
        self.assertIn("load(order->price", source["text"])
        field = self.report(f"--view fields --value {LOADS}")["rows"][0]
        self.assertEqual((field["type"], field["field"]), ("struct order", "price"))


class Skylake(EveryCase, Recorded):
    pose, options = "skylake", WITH_PEBS


class SkylakeOn5_10(Skylake):
    machine = LINUX_5_10


class SapphireRapidsOn6_12(Skylake):
    machine, pose = LINUX_6_12, "sapphire-rapids"


class Zen4(EveryCase, Recorded):
    pose, options = "zen4", WITH_IBS


class Zen4On6_12(Zen4):
    machine = LINUX_6_12


class AlderLake(Recorded):
    machine, pose, options = HYBRID_CPUS, "alder-lake", WITH_PEBS
    # The second run is on an efficiency core.
    before = "sh -c 'taskset 1 $0 $1 false; taskset 4 $0 $1 one-writer'"
    cases = "rounds=35"

    def test_each_kind_of_core_shows_its_readers_and_writers(self):
        for case, writes in (("false", [True, True]), ("one-writer", [True, False])):
            [line] = self.lines(case)
            self.assertEqual(line["verdict"], "false-sharing")
            self.assertEqual([access["writes"] for access in line["accesses"]], writes)


class PebsByDefault(FindsFalseSharing, Recorded):
    machine, pose, cases = POSING, "skylake", "rounds=200 times=2000 false"


class IbsByDefault(FindsFalseSharing, Recorded):
    machine, pose, cases = POSING, "zen4", "rounds=150 times=100000 false"

    def test_fields_use_ibs_unasked(self):
        rows = rows_where(self.report("--view fields"), type="struct stats")
        self.assertEqual({row["field"] for row in rows}, {"hits", "errors"})


class PreciseMisses(Recorded):
    pose, cases = "sapphire-rapids", "rounds=60 split"
    options = "-e dram-loads,cache-misses:pp --mode on-cpu --unwind fp -c 503"

    def test_retired_loads_give_counts_by_object_and_no_level(self):
        self.assertSplit("dram-loads", slack=0.04)
        rows = self.objects("split", "dram-loads")
        counted = event(self.report("--view data"), "dram-loads")["total"]
        self.assertWithin(sum(row["counts"]["dram-loads"] for row in rows), counted, 0.01)
        for row in rows:
            self.assertEqual({*row["levels"].values(), row["latency_cycles"]}, {None})

    def test_the_address_in_another_precise_sample_is_not_believed(self):
        report = self.report("--view data --value cache-misses:pp")
        self.assertGreater(event(report, "cache-misses:pp")["sampling"]["samples"], 1000)
        self.assertEqual(report["rows"], [])
        self.assertIn("no-addresses", warning_codes(report))


class Zen2(FindsFalseSharing, Recorded):
    pose, options, cases = "zen2", WITH_IBS, "rounds=35 false"

    def test_it_says_that_only_neighbours_show(self):
        self.assertIn("contention-nearby", warning_codes(self.report("--view sharing")))


class Blind:
    """Where contention cannot show, it must not be said that there is none."""

    cases = "rounds=35 false split"
    options = WITH_IBS

    def test_it_says_why_it_cannot_show_contention(self):
        report = self.report("--view sharing")
        self.assertEqual((report["shows_contention"], report["rows"]), (False, []))
        self.assertIn("contention-unseen", warning_codes(report))
        self.assertNotIn("no-contention", warning_codes(report))
        self.assertIn(self.reason, explanations(report))
        for row in self.report("--view data")["rows"]:
            self.assertNotIn("decoy", row["object"])
            self.assertIsNone(row["modified_share"])


class Zen3(Blind, Recorded):
    machine, pose, reason = LINUX_6_12, "zen3", "never says that a load found its line modified"

    def test_levels_show_all_the_same_and_make_no_finding(self):
        self.assertEqual([row["levels"]["l3"] for row in self.objects("false")], [1, 1])
        self.assertEqual([row["levels"]["ram"] for row in self.objects("split")], [1, 1, 1])
        self.assertEqual(self.findings("small-pages") | self.findings("remote-memory"), {})


class ByFaults(Blind):
    options, cases = f"{ONLY_DATA} -c 1", "rounds=5 false"

    def test_page_faults_stand_in_and_give_no_level(self):
        report = self.report("--view data")
        self.assertIn("data-from-faults", warning_codes(report))
        self.assertIn("[stack of worker-0]", [row["object"] for row in report["rows"]])
        for row in report["rows"]:
            self.assertEqual({*row["levels"].values(), row["latency_cycles"]}, {None})


class IbsOn5_10(ByFaults, Recorded):
    machine, pose, reason = LINUX_5_10, "zen4", "does not decode the addresses of AMD's IBS"


class Kvm(ByFaults, Recorded):
    pose, reason = "kvm", "is not given the CPU's precise load events"


class Arm(ByFaults, Recorded):
    pose, reason = "arm", "never runs a BPF program"
