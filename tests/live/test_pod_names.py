# SPDX-License-Identifier: BSD-2-Clause
"""The names of pods and containers: into each output, and back as a way to select them."""

import csv
import gzip
import json
import secrets
import shlex
import shutil
import urllib.parse

from tests.support.faults import CPUS, EVENT, FAULTS, script
from tests.support.kubelet import Node
from tests.support.server import AUTHORIZED, PROFILE, ServerTest
from tests.support.tool import count, needs_root, rows_where, total, wait_until, warning_codes

KEYS = ["namespace", "pod", "container"]


def names_in(row, prefix=""):
    return {key: row[prefix + key] for key in KEYS if row.get(prefix + key)}


@needs_root
class PodTest(ServerTest):
    def setUp(self):
        super().setUp()
        self.node = Node(self.cgroup, self.dir / "log")
        self.measure = [*FAULTS, *self.node.options, "-G", self.cgroup.name]

    def touching(self, *work):
        """A command that runs each (container, pages) in turn."""
        steps = (f"fork {{ cgroup {each.cgroup.path} touch {n} }} reap" for each, n in work)
        return ["--", *script(" ".join(steps))]

    def row_of(self, report, place):
        (row,) = rows_where(report, cgroup=place.cgroup.name)
        return row


class Outputs(PodTest):
    def test_stat_has_them_in_tables_json_and_the_last_columns_of_csv(self):
        app = self.node.pod("shop", "web-0").container("nginx")
        command = [*self.measure, *self.touching((app, 1000))]
        report = self.json("stat", "--by", "cgroup", *command)
        self.assertEqual(names_in(self.row_of(report, app)), app.names)
        self.assertEqual(
            names_in(self.row_of(report, app.pod)), {"namespace": "shop", "pod": "web-0"}
        )
        self.assertNotIn("pods-unnamed", warning_codes(report))
        self.assertIn(" shop/web-0/nginx", self.tool("stat", *command).stdout)
        (row,) = csv.DictReader(self.tool("stat", "--format", "csv", *command).stdout.splitlines())
        self.assertEqual(list(row.items())[-3:], list(app.names.items()))
        self.assertEqual(row["cgroup"], app.cgroup.name)

    def test_a_profile_keeps_them_after_the_pod_and_tells_of_no_other(self):
        app = self.node.pod("shop", "web-0").container("nginx")
        self.node.pod("bank", "secret").container("vault")
        self.tool("record", *self.measure, *self.touching((app, 5000)))
        app.pod.remove()
        profile = gzip.decompress((self.dir / "cacheblame.pb.gz").read_bytes())
        for text in (*app.names, *app.names.values()):
            # A whole entry of the string table, which is field 6.
            self.assertIn(bytes([6 << 3 | 2, len(text)]) + text.encode(), profile)
        self.assertNotIn(b"vault", profile)
        for view in "processes", "threads", "stacks":
            row = self.json("report", "--view", view)["rows"][0]
            self.assertEqual(names_in(row), app.names, view)
        for view in "summary", "cgroups", "threads":
            self.assertIn(app.title, self.tool("report", "--view", view).stdout)
        twice = ["cacheblame.pb.gz"] * 2
        self.assertIn(app.title, self.tool("diff", "--by", "cgroup", *twice).stdout)

    def test_both_sides_of_a_pair_have_them_in_metrics_and_csv(self):
        web = self.node.pod("shop", "web-0").container("nginx")
        batch = self.node.pod("jobs", "etl").container("spark")
        for each in web, batch:
            self.start_in(each.cgroup, f"cpu {CPUS[-1]} loop 100000 {{ burn 10000 }}")
        server = self.serve(*self.node.options, "--reload-interval", "0.2")
        sides = {"victim": web.cgroup.name, "holder": batch.cgroup.name}
        wait_until(lambda: server.scrape().find("delay_ratio", **sides), "a delay")
        ((labels, _),) = server.scrape().find("delay_ratio", **sides)
        self.assertEqual(names_in(labels, "victim_"), web.names)
        self.assertEqual(names_in(labels, "holder_"), batch.names)

        self.tool("record", *self.measure, "-d", "0.5")
        lines = self.tool("report", "--view", "delays", "--format", "csv").stdout.splitlines()
        pairs = [(names_in(r, "victim_"), names_in(r, "holder_")) for r in csv.DictReader(lines)]
        self.assertIn((web.names, batch.names), pairs)

    def test_hostile_names_stay_text(self):
        app = self.node.pod('a"\\\x1b[2J', "=b\n<script>").container("c,d")
        server = self.serve(*self.node.options)
        self.tool("record", *self.measure, *self.touching((app, 2000)))
        ((labels, _),) = server.scrape().find("cgroup_info", cgroup=app.cgroup.name)
        spelled = {**app.names, "namespace": 'a"\\\\\x1b[2J'}
        self.assertEqual(names_in(labels), spelled)
        self.assertEqual(names_in(self.json("report", "--view", "processes")["rows"][0]), spelled)
        table = self.tool("report", "--view", "cgroups").stdout
        self.assertIn('a"\\\\\\x1b[2J/=b\\x0a<script>/c,d', table)
        self.assertNotIn("b\n<script>", self.tool("report", "--format", "html").stdout)

    def test_logs_that_cannot_be_listed_are_said(self):
        app = self.node.pod("shop", "web-0").container("nginx")
        report = self.json("stat", *self.measure, "--pod-logs", "none", *self.touching((app, 10)))
        self.assertEqual(names_in(self.row_of(report, app)), {})
        self.assertIn("pods-unnamed", warning_codes(report))
        refusal = self.tool("stat", "--pod-logs", "none", "-G", app.title, status=1).stderr
        self.assertIn("none/pods, which cannot be listed", refusal)


class Time(PodTest):
    def test_a_late_name_restarts_no_counter_and_outlasts_the_pod(self):
        server = self.serve(*self.node.options)
        app = self.node.pod("shop", "web-0", logged=False).container("nginx", logged=False)

        def names():
            ((labels, _),) = server.scrape().find("cgroup_info", cgroup=app.cgroup.name)
            return names_in(labels)

        self.run_in(app.cgroup, "touch 2000")
        self.assertEqual(names(), {})
        before = server.scrape().find("events_total", cgroup=app.cgroup.name)
        app.log()
        self.assertEqual(names(), app.names)
        app.pod.remove()
        for _ in range(4):
            self.assertEqual(names(), app.names)
        self.assertEqual(server.scrape().find("events_total", cgroup=app.cgroup.name), before)

    def test_a_pod_that_is_gone_before_the_report_has_one_named_row(self):
        app = self.node.pod("shop", "web-0").container("nginx")
        stat = self.start("stat", *FAULTS, *self.node.options, "-G", app.title, "--by", "cgroup")
        self.run_in(app.cgroup, "touch 2000")
        app.pod.remove()
        report = self.stop(stat)
        self.assertEqual(names_in(self.row_of(report, app)), app.names)
        self.assertIn("target-removed", warning_codes(report))

    def test_the_pause_container_is_marked_and_one_that_is_starting_is_not(self):
        web, db = self.node.pod("shop", "web-0"), self.node.pod("shop", "db-0")
        pause, app = web.container("", logged=False), web.container("nginx")
        first, starting = db.container("", logged=False), db.container("pg", logged=False)
        (db.folder / "pg").mkdir()
        self.paused("", before="name pause", preexec_fn=first.cgroup.enter)
        work = self.touching((pause, 1), (app, 1), (starting, 1))
        report = self.json("stat", *self.measure, "--by", "cgroup", *work)
        found = [self.row_of(report, each).get("container") for each in (pause, first, starting)]
        self.assertEqual(found, ["[pause]", "[pause]", None])


class Selecting(PodTest):
    def two_containers(self, node, uid=None):
        pod = node.pod("shop", f"web-{secrets.token_hex(3)}", uid)
        return pod, pod.container("nginx"), pod.container("envoy")

    def test_whatever_is_printed_selects_it_live_and_in_a_report(self):
        plain = Node(self.cgroup, self.node.logs, "cgroupfs")
        for node, uid in (self.node, None), (plain, secrets.token_hex(16)):
            pod, app, proxy = self.two_containers(node, uid)
            other = node.pod("shop", pod.name + "0").container("nginx")
            job = self.touching((app, 1000), (proxy, 2000), (other, 4000))
            self.tool("record", *self.measure, *job)
            wanted = {pod.title: 3000, pod.uid: 3000, pod.uid[:8]: 3000, app.title: 1000}
            for name, faults in list(wanted.items())[node.systemd :: 2]:
                live = self.json("stat", *FAULTS, *node.options, "-G", name, *job)
                self.assertCount(total(live, EVENT), faults, 2)
            wanted |= {pod.name: 3000, f"pod {pod.uid[:8]}": 3000, "shop/*/nginx": 5000}
            for name, faults in wanted.items():
                stored = self.json("report", "--view", "processes", "-G", name)
                self.assertCount(count(stored["rows"], EVENT), faults, 2)

    def test_a_report_says_when_a_name_is_in_two_namespaces(self):
        first, second = (self.node.pod(each, "db-0").container("pg") for each in ("shop", "bank"))
        self.tool("record", *self.measure, *self.touching((first, 1000), (second, 2000)))
        self.assertIn("several-pods", warning_codes(self.json("report", "-G", "db-0")))
        self.assertNotIn("several-pods", warning_codes(self.json("report", "-G", "bank/db-0")))

    def test_a_report_says_when_a_name_is_a_folders_too_or_selects_nothing(self):
        app = self.node.pod("shop", "db-0").container("pg")
        work = (
            f"cgroup {app.cgroup.path} touch 100 cgroup {self.cgroup.child('db-0').path} touch 100"
        )
        self.tool("record", *self.measure, "--", *script(work))
        pid = self.json("report", "--view", "processes")["rows"][0]["pid"]
        expected = {
            ("-G", "db-0"): {"several-pods"},
            ("-G", "shop/db-0,shop/db-1"): {"filter-unmatched"},
            ("--comm", "faults,fauts"): {"filter-unmatched"},
            ("-p", f"{pid},1"): {"filter-unmatched"},
            ("-G", f"shop/db-0,{self.cgroup.name}/db-0"): set(),
        }
        for options, codes in expected.items():
            found = {"several-pods", "filter-unmatched"} & set(
                warning_codes(self.json("report", *options))
            )
            self.assertEqual(found, codes, options)

    def test_a_word_that_starts_an_id_by_chance_is_said_and_pauses_nothing(self):
        app = self.node.pod("shop", "web-0").container("nginx", id_start="db")
        # With only our own cgroups in sight, no other id can start that way.
        mount = (
            f'umount {self.cgroup.mount} && mount -t cgroup2 none {self.cgroup.mount} && exec "$@"'
        )
        private = ["unshare", "--cgroup", "--mount", "sh", "-c", mount, "sh"]
        alone = {"through": private, "preexec_fn": self.cgroup.enter}
        for name, warned in ("db", True), (app.id[:12], False):
            report = self.json("stat", *FAULTS, "-G", name, "--", "true", **alone)
            self.assertEqual("target-by-id" in warning_codes(report), warned)
        victim = self.start_in(self.cgroup.child("victim"), "pause")
        refusal = self.tool("trial", "-p", victim.pid, "--pause", "db", status=1, **alone).stderr
        self.assertIn("by chance", refusal)

    def test_serve_takes_them_even_without_the_logs_and_suggests_the_nearest(self):
        pod, app, _ = self.two_containers(self.node)
        server = self.serve(*self.node.options, *self.token_options())
        self.start_in(app.cgroup, "loop 100000 { touch 10 nap 5000 }")

        server.scrape()
        shutil.rmtree(self.node.logs)

        def ask(name):
            query = urllib.parse.urlencode({"seconds": 0.1, "cgroup": name})
            return server.get(f"{PROFILE}?{query}", AUTHORIZED)

        for name in app.title, pod.uid:
            reply = ask(name)
            self.assertEqual(reply.status, 200, reply.body)
            (self.dir / "got").write_bytes(reply.body)
            (row,) = self.json("report", "--view", "processes", "got")["rows"]
            self.assertEqual(names_in(row), app.names)
        reply = ask(pod.title[:-1])
        self.assertEqual(reply.status, 404)
        self.assertIn(f"did you mean {pod.title}?".encode(), reply.body)

    def test_a_trial_proposes_and_takes_names_and_a_uid_of_digits(self):
        web = self.node.pod("shop", "web-0").container("nginx")
        uid = f"{secrets.randbelow(9 * 10**7) + 10**7}{secrets.token_hex(12)}"
        batch = self.node.pod("jobs", "etl", uid).container("spark")
        other = self.node.pod("jobs", "cron").container("sh")
        self.start_in(other.cgroup, "loop 1000000 { nap 5000 }")
        self.start_in(web.cgroup, "loop 1000000 { burn 200 nap 2000 }")
        self.start_in(batch.cgroup, "loop 1000000 { burn 10000 }")
        options = [*self.node.options, "-G", web.title]
        proposal = self.json("trial", *options, "-d", "0.5")
        self.assertIn(batch.title, [row["suspect"] for row in proposal["rows"]])
        self.assertIn(str(self.node.logs), shlex.split(proposal["next"]))
        short = ["--per", "syscalls", "--rounds", 5, "--arm", 20]
        result = self.json("trial", *options, "--pause", uid[:8], "--pause", other.title, *short)
        self.assertLessEqual({uid[:8], other.title}, {e["suspect"] for e in result["effects"]})


class Runtimes(PodTest):
    def test_docker_and_podman_name_theirs_in_their_state_files(self):
        ids = [secrets.token_hex(32) for _ in range(2)]
        names = [f"{kind}-{secrets.token_hex(3)}" for kind in ("db", "cache")]
        files = {
            f"docker/containers/{ids[0]}/config.v2.json": {"ID": ids[0], "Name": f"/{names[0]}"},
            "containers/storage/overlay-containers/volatile-containers.json": [
                {"id": ids[1], "names": [names[1]]}
            ],
        }
        for path, content in files.items():
            (self.dir / "lib" / path).parent.mkdir(parents=True)
            (self.dir / "lib" / path).write_text(json.dumps(content))
        docker = self.cgroup.child(f"docker-{ids[0]}.scope")
        podman = self.cgroup.child(f"libpod-{ids[1]}.scope").child("container")
        work = script(f"cgroup {docker.path} touch 1000 cgroup {podman.path} touch 2000")
        mount = 'mount --bind lib /var/lib && exec "$@"'
        private = ["unshare", "--mount", "sh", "-c", mount, "sh"]
        options = [*FAULTS, "--by", "cgroup", "-G", f"{names[0]},podman {names[1]}", "--", *work]
        report = self.json("stat", *options, through=private)
        for name, faults in zip(names, (1000, 2000)):
            self.assertCount(count(rows_where(report, container=name), EVENT), faults)
        self.assertIn(f"docker {names[0]}", self.tool("stat", *options, through=private).stdout)
