# SPDX-License-Identifier: BSD-2-Clause
"""What a launched command inherits, how it is ended, and what becomes of its exit status."""

import fcntl
import json
import os
import pwd
import resource
import signal
from pathlib import Path

from tests.support.faults import EVENT, FAULTS, FaultsTest, has_ended, script, state_of
from tests.support.terminal import run_on_terminal
from tests.support.tool import NOBODY, TOOL, needs_root, read_line, total, wait_until

SUDO = {"SUDO_UID": str(NOBODY), "SUDO_GID": str(NOBODY)}


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


@needs_root
class Launch(FaultsTest):
    def shell(self, line, *options, **how):
        """What the shell printed; the report goes elsewhere."""
        return self.tool(
            "stat", *FAULTS, "-o", "/dev/null", *options, "sh", "-c", line, **how
        ).stdout

    def test_the_commands_status_is_passed_on_with_a_full_report(self):
        for command in "stat", "record":
            for line, status in ("exit 7", 7), ("kill -KILL $$", 137):
                with self.subTest(command=command, line=line):
                    report = self.json(command, *FAULTS, "--", "sh", "-c", line, status=status)
                    self.assertGreater(total(report, EVENT), 0)

    def test_a_pipe_gets_only_the_result(self):
        def streams(*options):
            result = self.tool("stat", *FAULTS, *options, "--", "printf", "%s%s", "hel", "lo")
            return "hello" in result.stdout, "hello" in result.stderr

        self.assertEqual(streams(), (True, False))
        self.assertEqual(streams("--format", "csv"), (False, True))
        self.assertEqual(streams("-j", "-o", "/dev/stdout"), (False, True))
        self.assertEqual(streams("-j", "-o", "out.json"), (True, False))

    def test_it_inherits_the_callers_limits_signals_and_descriptors_and_no_others(self):
        def peculiar():
            resource.setrlimit(resource.RLIMIT_NOFILE, (100, 4096))
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])

        with open(os.devnull) as extra:
            how = {"preexec_fn": peculiar, "pass_fds": [extra.fileno()]}
            for command in (
                ["grep", "-hE", "^(Sig(Blk|Ign)|Max)", "/proc/self/status", "/proc/self/limits"],
                ["ls", "/proc/self/fd"],
            ):
                direct = self.finish(self.spawn(*command, **how)).stdout
                launched = self.tool("stat", *FAULTS, "-o", "out", "--", *command, **how).stdout
                self.assertEqual(launched, direct)

    def test_it_runs_as_the_user_who_called_sudo_unless_asked(self):
        nobody = pwd.getpwuid(NOBODY)
        line = "echo $(id -u) $(id -G) $USER $HOME"
        expected = f"{NOBODY} {NOBODY} {nobody.pw_name} {nobody.pw_dir}\n"
        self.assertEqual(self.shell(line, "--cwd", "/", env=SUDO), expected)
        self.assertEqual(self.shell(line, "--cwd", "/", "--user", nobody.pw_name), expected)
        self.assertEqual(self.shell("id -u", "--user", "root", env=SUDO), "0\n")

    def test_env_and_cwd_apply_to_it_but_not_to_the_output_path(self):
        options = ["--env", "A=1,2=3", "--env", "B", "--cwd", "/usr", "-o", "here"]
        output = self.shell("echo $A ${B-unset} $(pwd)", *options, env={"B": "set"})
        self.assertEqual(output, "1,2=3 unset /usr\n")
        self.assertTrue((self.dir / "here").exists())

    def test_when_the_time_is_up_the_command_and_its_children_are_ended(self):
        child = int(self.shell("sleep 1000 & echo $!; wait", "-d", "1"))
        wait_until(lambda: has_ended(child), "the command's child to end")

    def test_no_child_escapes_by_being_forked_as_the_signal_comes(self):
        forker = "while :; do sleep 1000 & kill -9 $last 2>&-; last=$!; done"
        line = f"for i in 1 2 3 4; do ({forker}) & done; sleep 0.02; echo up >&2; wait"
        stat, bench = ["stat", *FAULTS, "-o", "out"], ["bench", "--show-output"]
        for command in [stat] * 3 + [bench] * 10:
            tool = self.spawn(TOOL, *command, "--", "sh", "-c", line)
            while read_line(tool.stderr) != "up":
                pass
            tool.terminate()
            # The pipes stay open for as long as any descendant lives.
            self.finish(tool, 143 if command is stat else 1)

    def test_what_a_handler_of_the_signal_starts_is_left_to_finish(self):
        child = "sh -c 'echo up; exec sleep 1000'"
        line = f"trap 'sleep 0.2 && echo saved; exit 9' TERM; {child} & wait"
        stat = self.spawn(TOOL, "stat", *FAULTS, "-o", "out", "--", "sh", "-c", line)
        read_line(stat.stdout)
        stat.terminate()
        self.assertEqual(self.finish(stat, 9).stdout, "saved\n")

    def test_a_command_that_is_stopped_is_continued_to_end(self):
        line = "echo $$; kill -STOP $$"
        stat = self.spawn(TOOL, "stat", *FAULTS, "-o", "out", "--", "sh", "-c", line)
        pid = int(read_line(stat.stdout))
        wait_until(lambda: state_of(pid) == b"T", "the command to stop")
        stat.terminate()
        self.assertNotIn("still runs", self.finish(stat, 143).stderr)
        self.assertTrue(has_ended(pid))

    def test_a_kill_while_the_command_is_being_ended_leaves_nothing_stopped(self):
        for calls, wrapper in (2, []), (4, []), (2, ["setsid"]):
            with self.subTest(calls=calls, wrapper=wrapper):
                kill = ["strace", "-o", "/dev/null", "-e", f"inject=kill:signal=KILL:when={calls}"]
                command = [*wrapper, *script("fork { ids pause } ids pause")]
                stat = [TOOL, "stat", *FAULTS, "-o", "out", "--", *command]
                shell = self.spawn("sh", "-c", '"$@"; echo $?; read x', "sh", *kill, *stat)
                pids = {int(read_line(shell.stdout).split()[0]) for _ in range(2)}
                (tool,) = set(map(parent_of, pids)) - pids
                os.kill(tool, signal.SIGTERM)
                self.assertEqual(read_line(shell.stdout), "137")
                states = [state_of(pid) for pid in pids]
                for pid in pids:
                    os.kill(pid, signal.SIGKILL)
                self.assertNotIn(b"T", states)

    def test_a_signal_gives_a_full_report_and_reaches_the_command(self):
        for how in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            with self.subTest(signal=how.name):
                command = script("touch 5000 ids nap 1000000000")
                # A test runner in the background may have been told to ignore some.
                heed = {"preexec_fn": lambda: signal.signal(how, signal.SIG_DFL)}
                stat = self.start("stat", *FAULTS, "--", *command, **heed)
                read_line(stat.stderr)
                stat.send_signal(how)
                self.assertFaults(json.loads(self.finish(stat, 128 + how).stdout)["rows"], 5000)

    def test_ctrl_c_gives_a_full_report_and_the_commands_own_status(self):
        line = "trap 'exit 9' INT; echo up; while :; do sleep 0.05; done"
        command = [TOOL, "stat", *FAULTS, "--", "sh", "-c", line]
        output = run_on_terminal(self, command, status=9, cue="up", keys=b"\x03")
        self.assertRegex(output, r"page-faults +[\d,]+ +exact")

    def test_a_command_that_ignores_sigterm_is_named_and_never_killed(self):
        line = "trap '' TERM; echo $$; exec sleep 1000 >&- 2>&-"
        stat = self.spawn(TOOL, "stat", *FAULTS, "-o", "out", "--", "sh", "-c", line)
        pid = int(read_line(stat.stdout))
        self.addCleanup(os.kill, pid, signal.SIGKILL)
        stat.terminate()
        self.assertIn(f"still runs as process {pid}", self.finish(stat, 143).stderr)
        self.assertFalse(has_ended(pid))
        self.assertIn("sleep", (self.dir / "out").read_text())

    def test_a_reader_that_goes_away_ends_the_series_quietly(self):
        stat = self.start("stat", *FAULTS, "-I", 10, "-p", os.getpid())
        read_line(stat.stdout)
        stat.stdout.close()
        self.assertEqual(stat.wait(), 1)
        self.assertNotIn("cannot write", stat.stderr.read())

    def stalled_pipe(self):
        """The writing end of a pipe that is full, and whose reader takes nothing."""
        reader, writer = os.pipe()
        for end in reader, writer:
            self.addCleanup(os.close, end)
        os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
        return writer

    def signal_until_it_ends(self, process):
        """The signal that stops measuring still lets it wait to deliver its report."""
        wait_until(lambda: process.terminate() or process.poll() is not None, "it to give up")

    def test_a_signal_ends_the_wait_for_a_reader_that_has_stalled(self):
        command = [TOOL, "stat", *FAULTS, "-I", 10, "--", "sh", "-c", "echo $$ >pid; sleep 1000"]
        pid = self.dir / "pid"
        for streams in ["stdout"], ["stdout", "stderr"]:
            with self.subTest(streams):
                pid.write_text("")
                stat = self.spawn(*command, **dict.fromkeys(streams, self.stalled_pipe()))
                wait_until(pid.read_text, "the command to start")
                self.signal_until_it_ends(stat)
                stderr = self.finish(stat, 125).stderr
                if "stderr" not in streams:
                    self.assertIn("cut short", stderr)
                self.assertTrue(has_ended(int(pid.read_text())))

    def test_a_profile_whose_reader_has_stalled_is_saved_elsewhere(self):
        how = {"stdout": self.stalled_pipe(), "env": {"TMPDIR": str(self.dir)}}
        record = self.start("record", *FAULTS, "-p", self.paused("").pid, "-o", "-", **how)
        self.signal_until_it_ends(record)
        (saved,) = self.dir.iterdir()
        self.assertIn(f"saved as {saved}", self.finish(record, 1).stderr)
        self.assertEqual(self.json("report", saved)["events"][0]["name"], EVENT)

    def test_a_table_fits_its_terminal(self):
        events = "page-faults,minor-faults,major-faults,context-switches,cpu-migrations,task-clock"
        output = run_on_terminal(self, [TOOL, "stat", "-e", events, "true"], columns=60)
        lines = output.replace("\x1b[1m", "").replace("\x1b[0m", "").splitlines()
        self.assertLessEqual(max(map(len, lines)), 60)
        titles = " ".join(line for line in lines if "COMM" in line).split()
        self.assertLessEqual(set(events.split(",")), set(titles))
