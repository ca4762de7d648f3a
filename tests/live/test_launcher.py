# SPDX-License-Identifier: BSD-2-Clause
"""The launcher and the browser of stacks, by keys, in tmux."""

import json
import os
import re
import shutil

from tests.support.cgroups import private_cgroup
from tests.support.screen import FAST, ScreenTest
from tests.support.tool import NOBODY, ROOT, needs_root, workload

THROUGH_SUDO = f"env SUDO_UID={NOBODY} SUDO_GID={NOBODY}"


@needs_root
class LauncherTest(ScreenTest):
    def launcher(self, **options):
        window = self.show("top", "--launcher", **options)
        window.wait("Measure")
        return window

    def settings(self):
        return self.config / "cacheblame/launcher.json"

    def test_a_program_is_completed_recorded_browsed_written_and_remembered(self):
        shutil.copy(workload("three_paths"), self.dir)
        shutil.copytree(ROOT / "tests/workloads", self.dir / "tests/workloads")
        window = self.launcher(size=(132, 30), before="env -C /")
        self.answer("Directory", str(self.dir))
        self.answer("Program", "./three_p\t")
        self.answer("Arguments", "300 10")
        self.answer("Events", "page-faults:u")
        self.answer("Record")
        window.press("Right")
        self.answer("More options", "-c 7")
        line = (
            f"record --cwd {self.dir} -e page-faults:u --mode on-cpu -c 7 -- ./three_paths 300 10"
        )
        window.wait(re.escape(f"$ cacheblame {line}"), "has the privileges")
        window.press("Enter")
        window.wait("% > .* pages->memory")
        window.press("4")
        screen = window.wait("ended with status 0", "path_ten")
        for name, share in (("sixty", 60), ("thirty", 30), ("ten", 10)):
            self.assertWithin(
                float(re.search(rf"([\d.]+)%.* path_{name}", screen)[1]), share, slack=1
            )
        window.press("Left")
        window.wait("▸ three_paths", without="path_ten")
        window.press("I")
        window.wait(r"fresh_pages_touch\n.* fault\n.* path_sixty")
        window.press("3")
        window.wait("Waits were not recorded")
        window.press("W", "C-u", f"{self.dir}/kept.pb.gz", "Enter")
        window.wait("wrote")
        self.assertBetween(self.json("report", "kept.pb.gz")["events"][0]["total"], 30000, 30150)
        window.press("q")
        self.assertRestored()
        self.launcher(size=(132, 30)).wait(re.escape(line))

    def test_mistakes_and_obstacles_are_explained_in_place(self):
        window = self.launcher()
        self.answer("Program", "/no/such/program")
        window.press("Enter")
        window.wait("cannot run '/no/such/program'", "Measure")
        self.answer("More options", "--perod 7")
        window.wait(r"did you mean --period\?")
        window.press("C-u")
        self.answer("Events")
        window.press("Tab")
        window.wait("CATEGORY", r"faults +preset ")
        window.press("software", "Enter")
        window.wait(r"record -e \S+ -- ")
        self.answer("Unwinder")
        window.press("Tab")
        window.wait("lbr +not available: .*software event", "fp +cheap")
        window.press("cheap", "Enter")
        window.wait("--unwind fp")

    def test_it_attaches_to_tagged_and_picked_processes_and_cgroups(self):
        group = private_cgroup(self)
        tagged, picked = self.steady("tagged", 50), self.steady("picked", 5)
        self.steady("grouped", 20, preexec_fn=group.enter)
        window = self.show("top", *FAST, "-p", f"{tagged},{picked}", size=(120, 30))
        window.wait(r"^>.* tagged ")
        window.press("Space", "l")
        window.wait(f"record -p {tagged}$")
        self.answer("Processes")
        window.press("Tab")
        window.wait(rf"\] +{tagged} +tagged .*\n.*\] +{picked} +picked ")
        window.press("Space", "Down", "Space", "Enter")
        self.answer("Cgroups")
        window.press("Tab", group.name, "Enter")
        self.answer("Events", "page-faults")
        window.wait(f"record -p {tagged},{picked} -G {group.name} -e page-faults$")
        window.press("Enter", "4", "Left")
        window.wait(r"tagged \(pid")
        window.press("6")
        window.wait(r"\d +tagged ", r"\d +picked ", r"\d +grouped ")
        self.back("Measure")
        self.back(r"\* +\d+ +tagged ")

    def test_leaving_ends_the_program_and_keeps_the_profile_that_was_asked_for(self):
        window = self.launcher()
        self.answer("Program", "sh")
        self.answer("Arguments", "-c 'echo pid $$; exec sleep 600'")
        self.answer("More options", f"-o {self.dir}/out.pb.gz")
        window.press("Enter", "7")
        pid = re.search(r"^ pid (\d+)", window.wait(r"^ pid \d+"), re.MULTILINE)[1]
        self.back("Measure", "wrote")
        self.assertFalse(os.path.exists(f"/proc/{pid}"))
        self.assertIn("sleep", self.tool("report", "out.pb.gz").stdout)

    def test_through_sudo_the_program_and_the_settings_are_the_users(self):
        os.chown(self.dir, NOBODY, NOBODY)
        window = self.launcher(before=THROUGH_SUDO)
        self.answer("Program", "sh")
        self.answer("Arguments", "-c 'echo user $(id -u) $WORD'")
        self.answer("Environment", "WORD='a b'")
        window.wait(r"\$ sudo cacheblame record --env 'WORD=a b'")
        window.press("Enter", "7")
        window.wait(f"^ user {NOBODY} a b$")
        self.back("Measure")
        self.answer("Run as", "root")
        window.press("Enter", "7")
        window.wait("^ user 0 a b$")
        owners = {path.stat().st_uid for path in [self.config, *self.config.rglob("*")]}
        self.assertEqual(owners, {NOBODY})
        self.assertEqual(self.settings().stat().st_mode & 0o777, 0o600)

    def test_through_sudo_a_link_leads_nowhere_that_the_user_could_not_go(self):
        self.dir.chmod(0o755)
        for folder in ("config", "roots"):
            (self.dir / folder).mkdir(0o755)
        os.chown(self.dir / "config", NOBODY, NOBODY)
        (self.dir / "config/cacheblame").symlink_to(self.dir / "roots")
        window = self.launcher(before=THROUGH_SUDO)
        self.answer("Program", "true")
        self.answer("More options", f"-o {self.config}/cacheblame/profile")
        window.press("Enter")
        window.wait("settings were not saved", r"profile[^$]*Permission\s+denied")
        self.assertEqual(list((self.dir / "roots").iterdir()), [])

        self.settings().write_text('{"version": 1, "program": "secret"}')
        self.settings().chmod(0o640)
        self.launcher(before=THROUGH_SUDO).wait(r"Permission\s+denied", without="secret")

    def test_settings_of_a_later_release_are_left_alone(self):
        self.config = self.dir / "config"
        self.settings().parent.mkdir(parents=True)
        self.settings().write_text('{"version": 2}')
        window = self.launcher()
        window.wait(r"from\s+a\s+later\s+cacheblame")
        self.answer("Program", "true")
        window.press("C-c")
        self.assertRestored()
        self.assertEqual(json.loads(self.settings().read_text()), {"version": 2})
