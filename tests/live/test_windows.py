# SPDX-License-Identifier: BSD-2-Clause
"""--strict-overhead: what becomes of tasks between windows, and how the figures are marked."""

import csv
import json
from contextlib import suppress
from pathlib import Path

from tests.support.faults import CPUS, EVENT, FAULTS, has_ended, read_numbers, resume, script
from tests.support.screen import FAST, ScreenTest
from tests.support.server import ServerTest
from tests.support.tool import needs_root, rows_where, wait_until, warning_codes

# This pays for no counting at all, so a storm begins a gap of seconds.
NOTHING = ("--strict-overhead", "--max-overhead", "0.00001")
STORM = f"cpu {CPUS[0]} loop 600 {{ nap 1 }}"


def follows_switches(process):
    for path in Path(f"/proc/{process.pid}/fdinfo").iterdir():
        with suppress(FileNotFoundError):
            if "sched_switch" in path.read_text():
                return True
    return False


@needs_root
class WindowsTest(ServerTest):
    def await_gap(self, process):
        self.finish(self.spawn(*script(STORM)))
        wait_until(lambda: not follows_switches(process), "the switch program to be detached")

    def start_in_gap(self, *options):
        stat = self.start("stat", *FAULTS, *NOTHING, *options)
        self.await_gap(stat)
        return stat


class BetweenWindows(WindowsTest):
    def assertTimesAreTrue(self, row, before, after):
        """Stolen time is in the row and not in the thread's own clock, and may double it."""
        wall_ns, cpu_ns, switches = (end - start for start, end in zip(before, after))
        self.assertBetween(row["on_cpu_ns"], 0.9 * cpu_ns, 2.5 * after[1], "on-CPU")
        self.assertBetween(row["switches"], switches, after[2] + 100, "switches")
        self.assertGreater(row["on_cpu_ns"] + row["off_cpu_ns"], 0.95 * wall_ns)
        self.assertLessEqual(row["runqueue_ns"], row["off_cpu_ns"])

    def test_a_process_that_comes_and_goes_keeps_its_times_in_each_grouping(self):
        work = "times loop 200 { burn 200 nap 100 } times"
        for number, options in enumerate(["process", "cgroup", "cgroup --off-cpu"]):
            with self.subTest(options):
                cgroup = self.cgroup.child(str(number))
                stat = self.start_in_gap("-G", cgroup.name, "--by", *options.split())
                worker = self.spawn(*script(f"cgroup {cgroup.path} {work}"))
                times = read_numbers(worker), read_numbers(worker)
                self.finish(worker)
                report = self.stop(stat)
                (row,) = rows_where(report, cgroup=cgroup.name)
                self.assertTimesAreTrue(row, *times)
                self.assertLess(row["coverage"][EVENT], 1)
                self.assertLess(report["window_coverage"], 1)
                codes = set(warning_codes(report))
                self.assertIn("windows", codes)
                self.assertEqual("blame-in-windows" in codes, "--off-cpu" in options)
                self.assertFalse(codes & {"counter-starved", "scaled", "samples-lost"})

    def test_time_outside_the_target_stays_outside(self):
        inside, outside = self.cgroup.child("inside"), self.cgroup.child("outside")
        stat = self.start_in_gap("-G", inside.name)
        visits = f"cgroup {inside.path} times burn 20000 times cgroup {outside.path} burn 200000"
        worker = self.spawn(*script(visits))
        before, after = read_numbers(worker), read_numbers(worker)
        self.finish(worker)
        (row,) = self.stop(stat)["rows"]
        self.assertBetween(row["on_cpu_ns"], 0.5 * (after[1] - before[1]), 100e6)

    def test_the_end_of_a_target_is_noticed_although_nobody_reaps_it(self):
        worker = self.paused("burn 1000")
        stat = self.start_in_gap("-p", worker.pid)
        resume(worker)
        (row,) = json.loads(self.finish(stat).stdout)["rows"]
        self.assertTrue(has_ended(worker.pid))
        self.assertGreaterEqual(row["on_cpu_ns"], 1e6)


class Marks(WindowsTest):
    def output(self, *options):
        work = script(f"name work {STORM} nap 150000 touch 100")
        return self.tool("stat", *FAULTS, *NOTHING, *options, "--", *work)

    def test_no_figure_of_a_table_passes_for_exact(self):
        result = self.output()
        (line,) = [line for line in result.stdout.splitlines() if line.split()[1:2] == ["work"]]
        figures = [word for word in line.split()[2:] if word[0].isdigit()]
        self.assertEqual(figures, [], line)
        self.assertIn("~", line)
        self.assertIn("in random windows", result.stderr)

    def test_csv_has_the_coverage_in_each_row(self):
        (row,) = csv.DictReader(self.output("--format", "csv").stdout.splitlines())
        self.assertLess(float(row["window_coverage"]), 1)

    def test_serve_exports_the_gaps_and_stays_healthy(self):
        server = self.serve(*NOTHING)
        self.await_gap(server.process)
        self.run_in(self.cgroup, "burn 30000")
        page = server.scrape()
        self.assertGreater(page.one("gap_seconds_total"), 0)
        self.assertEqual(page.one("warning", code="windows"), 1)
        self.assertGreater(page.sum("on_cpu_seconds_total"), 0.029)
        self.assertGreater(page.sum("uncovered_seconds_total"), 0)
        self.assertEqual(server.get("/healthz").status, 200)


class LiveView(WindowsTest, ScreenTest):
    def test_top_marks_its_figures_and_still_samples_a_row(self):
        pid = self.steady("busy", 200)
        window = self.show("top", *FAST, *NOTHING, "-p", pid, size=(140, 24))
        marked = (r"warnings? \(w\)", r"^>.* busy .* ~[\d.]+% +~[\d.]+% ")
        window.wait(*marked, without="/s exact")
        window.press("Enter")
        window.wait(r"^>.* fresh_pages_touch ")
        self.back("Processes", *marked)
        window.press("q")
        self.assertRestored()


class Control(WindowsTest):
    def test_within_the_budget_the_option_changes_nothing(self):
        work = f"fork {{ touch 1000 }} reap {STORM} touch 4000"
        report = self.stat_script(work, "--strict-overhead", "--max-overhead", 100)
        self.assertFaults(report["rows"], 5000, extra=250)
        self.assertEqual((report["events"][0]["state"], report["window_coverage"]), ("exact", 1))
        self.assertNotIn("windows", warning_codes(report))

    def test_what_windows_cannot_do_is_refused_with_a_remedy(self):
        for options, remedy in ((), "--max-overhead 1"), ((*NOTHING, "-C", 0), "leave out -C"):
            refused = self.tool("stat", "--strict-overhead", *options, "-d", 1, status=2)
            self.assertIn(remedy, refused.stderr)
