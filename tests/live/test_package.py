# SPDX-License-Identifier: BSD-2-Clause
"""What is installed, each way that it can be, run with the checkout out of its sight."""

import os
import re
import shlex

from tests.support.faults import EVENT, read_numbers, resume
from tests.support.server import AUTHORIZED, PROFILE, ServerTest, reply_on
from tests.support.tool import BUILD, NOBODY, ROOT, ToolTest, count, needs_root

UNIT = ROOT / "tools/package/cacheblame.service"
WITHOUT_CHECKOUT = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', ROOT]


def files_under(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir())


def setting(name):
    return re.search(rf"^{name}=(.*)", UNIT.read_text(), re.M)[1].split()


@needs_root
class Installed(ServerTest):
    time_limit = 900

    def run_(self, *command, **options):
        return self.finish(self.spawn(*command, **options))

    def assertServes(self, program):
        self.assertStillCounting(self.serve(tool=program, through=WITHOUT_CHECKOUT))

    def test_the_deb_installs_runs_and_goes_without_a_trace(self):
        version = self.tool("--version").stdout.split()[1]
        deb = BUILD / f"cacheblame_{version}.deb"
        self.assertIn("libbpf1", self.run_("dpkg-deb", "--field", deb, "Depends").stdout)
        self.run_("apt-get", "--simulate", "install", deb)

        root = self.dir / "root"
        (self.dir / "dpkg").mkdir()
        dpkg = ["dpkg", f"--instdir={root}", f"--admindir={self.dir}/dpkg", "--log=/dev/null"]
        dpkg += ["--force-depends", "--force-script-chrootless", "--path-include=*"]
        root.mkdir()
        self.run_(*dpkg, "--install", deb)
        self.assertEqual(self.run_(*dpkg, "--verify").stdout, "")
        unit = (root / "usr/lib/systemd/system/cacheblame.service").read_text()
        self.assertIn("ExecStart=/usr/bin/cacheblame serve", unit)
        self.assertServes(root / "usr/bin/cacheblame")
        self.run_(*dpkg, "--purge", "cacheblame")
        self.assertEqual(files_under(root), [])

    def test_make_installs_what_runs_and_uninstalls_it(self):
        prefix = self.dir / "prefix"
        # As they are: other tests are running them.
        built = [f"--old-file={name}" for name in (BUILD / "cacheblame", "library")]
        make = ["make", "-C", ROOT, *built, f"BUILD={BUILD}", f"PREFIX={prefix}"]
        self.run_(*make, "install", env={"MAKEFLAGS": ""})
        for path in ("include/cacheblame.h", "share/cacheblame/prometheus/alerts.yml"):
            self.assertIn(path, files_under(prefix))
        unit = prefix / "lib/systemd/system/cacheblame.service"
        self.assertEqual(self.run_("systemd-analyze", "verify", "--man=no", unit).stderr, "")

        self.assertServes(prefix / "bin/cacheblame")
        printed = self.run_(prefix / "share/cacheblame/deploy/manifests", "image").stdout
        self.assertIn("CacheblameNoPMU", printed)
        self.run_(*make, "uninstall", env={"MAKEFLAGS": ""})
        self.assertEqual(files_under(prefix), [])

    def test_the_units_capabilities_are_enough_to_name_another_users_stacks(self):
        self.run_("systemd-analyze", "security", "--offline=true", "--threshold=35", UNIT)
        self.assertEqual(setting("AmbientCapabilities"), setting("CapabilityBoundingSet"))
        granted = ",".join(f"+{name[4:].lower()}" for name in setting("AmbientCapabilities"))
        as_unit = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        as_unit += ["--no-new-privs", f"--inh-caps={granted}", f"--ambient-caps={granted}"]
        server = self.serve(*self.token_options(), "-c", 11, "--max-overhead", 0, through=as_unit)

        worker = self.start_in(self.cgroup, "ids pause touch 5000 ids pause")
        read_numbers(worker)
        connection = server.ask(f"{PROFILE}?seconds=1.5", AUTHORIZED)
        server.scrape()
        resume(worker)
        (self.dir / "cacheblame.pb.gz").write_bytes(reply_on(connection).body)
        rows = self.json("report", "--view", "stacks")["rows"]
        self.assertWithin(count([row for row in rows if "main" in row["user"]], EVENT), 5000, 0.1)
        waits = self.json("report", "--view", "off-cpu")["rows"]
        self.assertTrue(any("vfs_read" in row["kernel"] for row in waits), waits)


class Described(ToolTest):
    """The man page and the completions, against --help."""

    def options(self):
        overview = self.tool("--help").stdout.split("Commands:")[1].split("Options:")[0]
        for command in re.findall(r"^  (\w+)", overview, re.M):
            usage = self.tool(command, "--help").stdout
            yield command, set(re.findall(r"^  (?:-\w, |    )(--[\w-]+)", usage, re.M))

    def bash(self, line):
        words = shlex.split(line) + [""] * line.endswith(" ")
        text = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _cacheblame'
        text += '; printf "%s\\n" "${COMPREPLY[@]}"'
        bash = ["bash", "-c", text, BUILD / "package/completion.bash", *words]
        search = {"PATH": f"{BUILD}:{os.environ['PATH']}"}
        return set(self.finish(self.spawn(*bash, env=search)).stdout.split())

    def zsh(self, line):
        """What a real zsh lists for a tab at the end of `line`."""
        (self.dir / "_cacheblame").write_text((BUILD / "package/completion.zsh").read_text())
        (self.dir / ".zshrc").write_text(
            "fpath=($ZDOTDIR $fpath); autoload compinit; compinit -u -D; LISTMAX=999; PS1=\n"
            "listing() { zle list-choices; zle -R; BUFFER=exit; zle accept-line }\n"
            "zle -N listing; bindkey '^I' listing; zle-line-init() { print ready }\n"
            "zle -N zle-line-init\n"
        )
        drive = 'zmodload zsh/zpty; zpty z zsh -i; zpty -r z x "*ready*"; zpty -w -n z "$1"$\'\\t\''
        drive += "; zpty -r z"
        settings = {"ZDOTDIR": str(self.dir), "TERM": "xterm", "LINES": "200", "COLUMNS": "200"}
        settings["PATH"] = f"{BUILD}:{os.environ['PATH']}"
        return self.finish(self.spawn("zsh", "-fc", drive, "zsh", line, env=settings), None).stdout

    def test_every_option_is_in_the_man_page_and_is_completed(self):
        groff = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", BUILD / "package/cacheblame.1"]
        page = self.finish(self.spawn(*groff))
        self.assertEqual(page.stderr, "")
        for command, options in self.options():
            with self.subTest(command=command):
                self.assertTrue(options)
                section = re.search(
                    rf"^CACHEBLAME {command.upper()}\n(.*?)^\S", page.stdout, re.M | re.S
                )
                self.assertLessEqual(options, set(re.findall(r"--[\w-]+", section[1])))
                self.assertLessEqual(options, self.bash(f"cacheblame {command} --"))
                listed = self.zsh(f"cacheblame {command} --")
                self.assertLessEqual(options, set(re.findall(r"--[\w-]+", listed)))

    def test_commands_choices_events_and_files_are_completed(self):
        (self.dir / "old.pb.gz").touch()
        self.assertEqual(self.bash("cacheblame re"), {"record", "report"})
        self.assertEqual(self.bash("cacheblame stat -a --by c"), {"cgroup", "comm", "cpu"})
        self.assertEqual(self.bash("cacheblame stat --by = t"), {"thread"})
        self.assertEqual(self.bash("cacheblame report ol"), {"old.pb.gz"})
        self.assertIn("uname", self.bash("cacheblame stat -d 1 -- unam"))
        self.assertEqual(self.bash("cacheblame stat uname --b"), set())
        self.assertRegex(self.zsh("cacheblame re"), r"(?s)record.*report")
        self.assertRegex(self.zsh("cacheblame stat --by c"), r"cgroup +comm +cpu")

    @needs_root
    def test_events_that_work_here_are_completed(self):
        self.assertEqual(self.bash("cacheblame stat -e cs,page-f"), {"cs,page-faults"})
        self.assertRegex(self.zsh("cacheblame stat -e m"), r"major-faults +minor-faults")
