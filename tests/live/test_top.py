# SPDX-License-Identifier: BSD-2-Clause
"""The live view, by keys, in tmux."""

import json
import os
import re
import select
import shutil
import signal
import time

from tests.support.cgroups import private_cgroup
from tests.support.faults import read_numbers, resume, script
from tests.support.screen import FAST, HOSTILE, HOSTILE_SHOWN, ScreenTest, line_of
from tests.support.tool import NOBODY, TIMEOUT, TOOL, count, needs_root, rows_where, workload

HEAVY_FIRST = r"heavy .*\n.* light "
LIGHT_FIRST = r"light .*\n.* heavy "


@needs_root
class LiveViewTest(ScreenTest):
    def show_pair(self, *options, **keywords):
        self.light, self.heavy = self.steady("light", 2), self.steady("heavy", 200)
        window = self.show("top", *FAST, "-p", f"{self.light},{self.heavy}", *options, **keywords)
        window.wait(HEAVY_FIRST)
        return window

    def test_a_rate_is_the_count_over_the_interval_and_an_exited_process_is_marked(self):
        process = self.paused("fork { name brief touch 6000 } reap ids pause")
        window = self.show("top", "-e", "page-faults", "-I", "2s", "-p", process.pid)
        window.wait("Waiting for the first interval")
        resume(process)
        read_numbers(process)
        screen = window.wait(r"X +\d+ +brief ", "brief has exited", r"cost <?\d", r"/s exact")
        window.press("Z", "Enter")
        window.wait("that task has exited")
        rate = int(re.search(r"brief +([\d,]+)", screen)[1].replace(",", ""))
        self.assertBetween(rate, 6000 / 2.5, 6060 / 2)

    def test_each_view_has_its_own_rows(self):
        group = private_cgroup(self)
        service = group.child("web.service")
        container = group.child(f"docker-{'3f4e5a6b' * 8}.scope")
        thread = "thread { name helper loop 1000000 { touch 1 nap 5000 } }"
        pid = self.steady("twin", 20, thread, preexec_fn=service.enter)
        self.steady("twin", 20, preexec_fn=container.enter)
        window = self.show("top", *FAST, "-G", group.name, size=(140, 24))
        window.wait(rf"{pid} +twin .*web\.service", r"twin .*\n.* twin ", "[▁-█]{3}")
        window.press("H")
        window.wait(rf"{pid} +\d+ +helper ")
        window.press("Tab")
        window.wait(r"^> *twin .* 100\.0%", without="helper|PID")
        window.press("t")
        window.wait(r"^> +/ .* 100\.0%", r"^ {7}web\.service ", r" docker 3f4e5a6b3f4e ")
        window.press("I")
        window.wait("/s▴", rf"^> +/ .*\n +{group.name[1:]} ")
        window.press("\\", "docker 3f", "Enter")
        window.wait(r"^>.*\.scope ", without=r"web\.service")
        window.press("Enter")
        window.wait(r"^>.* fresh_pages_touch ")
        self.back("Cgroups")
        self.back(r"web\.service")
        window.press("5")
        window.wait(r"CPU +KIND", r"^> *\d+ +task ")
        window.press("Enter")
        window.wait(r"cacheblame +CPU \d+, of cgroup")
        self.back(r"CPU +KIND")

    def test_sort_invert_filter_and_search(self):
        window = self.show_pair()
        window.press("I")
        window.wait(LIGHT_FIRST)
        window.press("F6", "comm", "Enter")
        window.wait("COMM▾", HEAVY_FIRST)
        window.press("N")
        window.wait("PID▾", LIGHT_FIRST if self.light < self.heavy else HEAVY_FIRST)
        window.press("M", "F4", "LIG", "Enter")
        window.wait("filter: LIG", r"^>.* light ", without="heavy")
        self.back(HEAVY_FIRST)
        window.press("/", "light", "Enter", "I")
        window.wait(LIGHT_FIRST)
        window.press("M", "/", "light", "Enter")
        window.wait(HEAVY_FIRST, r"^>.* light ")

    def test_pause_interval_events_and_help(self):
        window = self.show_pair()
        window.press("Z")
        paused = window.wait("PAUSED")
        time.sleep(0.4)
        self.assertEqual(window.text().splitlines()[4:], paused.splitlines()[4:])
        window.press("Z", "+")
        window.wait("every 0.2 s")
        window.press("d", "5ms", "Enter")
        window.wait("the shortest interval is 100 ms", "every 0.2 s")
        window.press("e", "minor-faults", "Enter")
        window.wait("minor-faults/s", HEAVY_FIRST)
        window.press("E", "C-u", "minor-fualts", "Enter")
        window.wait("minor-fualts", "minor-faults/s", HEAVY_FIRST)
        window.press("w")
        window.wait(r"minor-faults +[\d,]+ +exact", "own CPU time")
        window.press("q", "?")
        window.wait("sample this row")
        window.press("End")
        window.wait("WAKING% +the share of its misses")

    def test_enter_leads_to_the_guilty_line_and_leaves_descendants_out(self):
        child = "fork { name child loop 1000000 { touch 1 nap 5000 } }"
        pid = self.steady("parent", 100, child)
        window = self.show("top", *FAST, "-p", pid)
        window.wait(r"^>.* parent ", " child ")
        window.press("Enter")
        line = line_of("tests/workloads/fresh_pages.h", "pages->next++")
        window.wait(r"^>.* fresh_pages_touch ", rf"% > +{line} +pages->memory")
        window.press("2")
        window.wait(rf"^>.* fresh_pages\.h:{line} ")
        window.press("Enter")
        window.wait("leaf first", r"fresh_pages_touch +fresh_pages\.h")
        window.press("q", "3", "\\", "sleep", "Enter")
        window.wait(r"^>.* \w*sleep", r"% > +\d+ .*sleep")
        window.press("4")
        window.wait(rf"parent \(pid {pid}\)$", without="child")
        window.press("W", "C-u", f"{self.dir}/row.pb.gz", "Enter")
        window.wait("wrote")
        rows = self.json("report", "row.pb.gz", "--view", "stacks")["rows"]
        self.assertEqual({row["pid"] for row in rows if row["kind"] == "task"}, {pid})
        self.back(r"^>.* parent ")

    def test_only_keys_that_work_here_are_offered(self):
        window = self.show_pair(size=(140, 50))
        window.wait("Enter sample", "x trial")
        window.press("3")
        window.wait("Enter sample", without="x trial")
        window.press("?")
        window.wait("sample this row", without="has printed")
        window.press("q", "w")
        window.wait("own CPU time", without="scroll")
        window.press("q", "1", "Enter")
        window.wait("Enter source", without="v weight")
        window.press("3")
        window.wait("v weight")

    def test_hostile_names_stay_text(self):
        group = private_cgroup(self).child("<img src=x onerror=a()>\x1b[31m")
        pids = [self.steady(HOSTILE, 50, preexec_fn=group.enter), self.steady("日本語\u202e", 5)]
        window = self.show("top", *FAST, "-p", ",".join(map(str, pids)), size=(220, 24))
        screen = window.wait(HOSTILE_SHOWN, r"日本語\\xe2\\x80\\xae")
        # Each of the three wide characters takes two columns.
        rows = [row for row in screen.splitlines() if re.match(r"[> ] +\d+ .*\\x", row)]
        hostile, wide = [row.index("%", 45) for row in rows]
        self.assertEqual(hostile, wide + 3)
        window.press("4")
        window.wait(r"<img src=x onerror=a\(\)>\\x1b\[31m")
        window.press("1", "Enter", "4")
        window.wait(f"cacheblame +{HOSTILE_SHOWN}", f"▾ {HOSTILE_SHOWN}")
        self.assertNotEqual(window.ask("pane_title"), "x")

    def test_without_colour_or_utf8_it_is_plain_ascii(self):
        pid = self.steady("naï", 50)
        window = self.show("top", *FAST, "-p", pid, before="env LC_ALL=C NO_COLOR=1")
        for key, pattern in (
            ("1", r"na\\xc3\\xaf .*[.:=+*#-]{3}"),
            ("Enter", "#### "),
            ("4", "- main"),
        ):
            window.press(key)
            window.wait(pattern)
            screen = window.text(styled=True)
            self.assertTrue(screen.isascii(), screen)
            self.assertNotRegex(screen, r"\x1b\[[\d;]*[34][0-8][;m]")

    def test_columns_follow_the_size_and_the_others_can_be_scrolled_to(self):
        window = self.show_pair()
        window.wait("COMM.*>$", without="SWITCHES")
        window.press(*["Right"] * 12)
        window.wait("^<.*COMM.*SWITCHES/s")
        window.press(*["Left"] * 12)
        for size in ((1, 1), (20, 3), (200, 50)):
            window.resize(*size)
            time.sleep(0.15)
        screen = window.wait("TREND.*SWITCHES/s", HEAVY_FIRST, "q quit")
        self.assertIn("q quit", screen.splitlines()[49])

    def test_a_command_gets_its_user_directory_and_variables_and_keeps_off_the_screen(self):
        command = ["sh", "-c", r'printf "\033[2J"; echo $(id -u) $PWD $WORD >/dev/stdout; exit 7']
        options = ["--user", NOBODY, "--cwd", "/usr", "--env", "WORD=two words"]
        window = self.show("top", *FAST, *options, "--", *command)
        window.wait("ended with status 7", without=f"{NOBODY}|Enter|pause|events")
        window.press("o")
        window.wait(rf"\\x1b\[2J{NOBODY} /usr two words")
        window.press("q", "q")
        self.assertRestored(7)


@needs_root
class ExitTest(ScreenTest):
    def show_own(self, *options):
        return self.show("top", *FAST, "-p", os.getpid(), *options)

    def test_keys_and_signals_restore_the_terminal(self):
        ways = ["q", "C-c", signal.SIGTERM, signal.SIGQUIT, signal.SIGABRT]
        for way, status in zip(ways, [0, 0, 0, 131, 134]):
            with self.subTest(way):
                window = self.show_own()
                window.wait("COMM")
                self.assertEqual(window.ask("alternate_on"), "1")
                window.press(way) if isinstance(way, str) else self.signal_tool(way)
                self.assertRestored(status)

    def test_ctrl_z_gives_the_terminal_back_until_it_is_resumed(self):
        command = f"{TOOL} top -p {os.getpid()}; stty -a | grep -o ' icanon'; read x; fg"
        window = self.show("-m", "-c", command, tool="sh")
        window.wait("COMM")
        window.press("C-z")
        window.wait(" icanon", without="COMM")
        window.press("Enter")
        window.wait("COMM", without="icanon")
        window.press("q")
        self.assertRestored()

    def test_it_ends_with_its_terminal(self):
        window = self.show("top", *FAST, "-p", os.getpid(), before="env --ignore-signal=HUP")
        window.wait("COMM")
        tool = os.pidfd_open(int(self.pid_file.read_text()))
        self.addCleanup(os.close, tool)
        window.tmux("new-window", "cat", ";", "kill-window", "-t", ":0")
        self.assertTrue(select.select([tool], [], [], TIMEOUT)[0])

    def test_it_ends_by_itself_when_told_to(self):
        for options in (["-n", "2"], ["-d", "0.2"]):
            self.show_own(*options)
            self.assertRestored()

    def test_an_error_is_left_on_the_restored_terminal(self):
        self.show_own("--sort", "nonsense")
        self.assertIn("no column 'nonsense'", self.assertRestored(2))

    def test_without_privileges_it_offers_sudo(self):
        self.dir.chmod(0o755)
        tool = shutil.copy(TOOL, self.dir)
        (self.dir / "sudo").write_text('#!/bin/sh\nprintf "[%s]" "$@"; echo; exit 5\n')
        (self.dir / "sudo").chmod(0o755)
        before = f"setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups env PATH={self.dir}"

        def answer(text, *arguments):
            window = self.show(*arguments, before=before, tool=tool, size=(120, 24))
            window.wait("lacks CAP_BPF", r"through sudo\? \[Y/n\]")
            window.press(text, "Enter")
            return window

        answer("y", "top", "--comm", "a b")
        self.assertIn(f"[--][{tool}][top][--comm][a b]", self.assertRestored(5))
        answer("n")
        self.assertRestored(1)
        window = answer("n", "top", "--launcher")
        window.wait("Measure")
        window.press("Left")
        window.wait(r"\$ sudo cacheblame record -a", "lacks CAP_BPF", "setcap")


@needs_root
class BatchTest(ScreenTest):
    def test_off_a_terminal_it_prints_plain_tables(self):
        pid = self.steady("plain", 10)
        output = self.tool("top", *FAST, "-p", pid, "-n", 3).stdout
        self.assertEqual(len(re.findall(rf"COMM +page-faults.*\n *{pid} +plain ", output)), 3)
        self.assertNotIn("\x1b", output)

    def test_json_batches_add_up_to_the_workload(self):
        work = script("name batch loop 4 { touch 1000 nap 100000 }")
        lines = self.tool("top", *FAST, "--format", "json", "--", *work).stdout.splitlines()
        self.assertGreater(len(lines), 1)
        faults = sum(count(rows_where(json.loads(x), kind="task"), "page-faults") for x in lines)
        self.assertBetween(faults, 4000, 4150)

    def test_a_dumb_terminal_gets_batches(self):
        self.show("top", *FAST, "-n", 1, "--", workload("faults"), before="env TERM=dumb")
        self.assertRegex(self.assertRestored(), "PID +COMM")

    def test_the_launcher_is_refused_off_a_terminal(self):
        self.assertIn("needs a terminal", self.tool("top", "--launcher", status=2).stderr)
