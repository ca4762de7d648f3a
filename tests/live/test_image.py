# SPDX-License-Identifier: BSD-2-Clause
"""The image, built and run by a real Podman under its default seccomp filter."""

import json
import re
import subprocess
from pathlib import Path

from tests.support.faults import FAULTS
from tests.support.podman import IMAGE, Podman
from tests.support.prometheus import MANIFESTS, manifests
from tests.support.server import Page, Server, ServerTest
from tests.support.tool import ROOT, ToolTest, needs_root

BPF_AND_PERFMON = 3 << 38
SYS_ADMIN = 1 << 21
POD = "0a1b2c3d-1111-2222-3333-444455556666"
CONTAINER = "3f4e5a6b7c8d" * 5 + "abcd"


def options_for(pod):
    """Podman's options for the same privileges, mounts and arguments as the pod has."""
    (container,) = pod["containers"]
    context = container["securityContext"]
    folders = {volume["name"]: volume["hostPath"]["path"] for volume in pod["volumes"]}
    return [
        *(
            f"--cap-{how}={each}"
            for how, names in context["capabilities"].items()
            for each in names
        ),
        f"--user={context['runAsUser']}",
        f"--read-only={context['readOnlyRootFilesystem']}",
        f"--pid={'host' if pod['hostPID'] else 'private'}",
        "--security-opt=no-new-privileges",
        "--cgroupns=private",
        *(f"-v{folders[m['name']]}:{m['mountPath']}:ro" for m in container["volumeMounts"]),
        container["image"],
        *container["args"],
    ]


@needs_root
class Image(ServerTest):
    def setUp(self):
        super().setUp()
        self.podman = Podman(self)
        self.podman.build()

    def start(self, *arguments):
        process = self.podman.spawn("run", "--pidfile", self.dir / "pid", *arguments)
        server = Server(self, process)
        server.proc = Path("/proc", (self.dir / "pid").read_text())
        return server

    def scrape(self):
        page = Page(self.podman.get("http://127.0.0.1:9477/metrics"))
        self.note_unreported(page.sum("lost_total", kind="switches"))
        return page

    def test_the_manuals_command_names_the_neighbours_and_keeps_two_capabilities(self):
        manual = (ROOT / "docs/deploy.md").read_text()
        *options, image = (
            re.search(r"podman run ((?:.*\\\n)*.*)", manual)[1].replace("\\", "").split()
        )
        server = self.start(*options, image)
        self.run_in(self.podman.cgroup.child("neighbour"), "touch 3000")
        self.assertGreater(self.scrape().one("on_cpu_seconds_total", cgroup="/neighbour"), 0)
        self.assertNotIn("PID namespace", str(server.said))
        self.assertEqual(server.status("Seccomp"), "2")
        paranoid = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
        excused = SYS_ADMIN if paranoid > 2 else 0
        self.assertEqual(int(server.status("CapPrm"), 16) & ~excused, BPF_AND_PERFMON)
        server.process.terminate()
        self.finish(server.process)

    def test_each_refusal_advises_options_that_work(self):
        def stat(options, status):
            count = ["stat", *FAULTS, "--format=json", "-d", 0.1]
            return self.podman.run("run", "--rm", *options, IMAGE, *count, status=status)

        def advice(options):
            line = re.search(r"in a container: (.*)", stat(options, 1).stderr)[1]
            return sorted({f"--cap-add={name}" for name in re.findall(r"--cap-add (\w+)", line)})

        two = ["--cap-add=BPF", "--cap-add=PERFMON"]
        advised = advice([])
        self.assertEqual(sorted({*two, *advice(two)}), advised)
        rows = json.loads(stat(advised, 0).stdout)["rows"]
        self.assertGreater(sum(row["on_cpu_ns"] for row in rows), 0)

    def test_the_daemonsets_arguments_and_mounts_give_a_pods_count_and_names(self):
        logs = self.podman.root / "var/log"
        (logs / f"pods/shop_web-0_{POD}/nginx").mkdir(parents=True)
        (logs / "containers").mkdir()
        (logs / f"containers/web-0_shop_nginx-{CONTAINER}.log").symlink_to("0.log")
        pod = manifests(IMAGE)["DaemonSet"]["spec"]["template"]["spec"]
        self.start("--cap-add=SYS_ADMIN", *options_for(pod), *FAULTS)
        nginx = self.podman.cgroup.child("kubepods").child(f"pod{POD}").child(CONTAINER)
        self.run_in(nginx, "touch 3000")
        page = self.scrape()
        ((labels, _),) = page.find("cgroup_info", namespace="shop", pod="web-0", container="nginx")
        self.assertCount(page.counts()[labels["cgroup"]], 3000)


class Manifests(ToolTest):
    def test_the_monitor_finds_the_pods_port_and_carries_the_given_labels(self):
        image = "registry.example:5000/a/cacheblame@sha256:" + "0" * 64
        found = manifests(image, "release=on", "example.com/team=1")
        pod, monitor = found["DaemonSet"]["spec"]["template"], found["PodMonitor"]["spec"]
        (container,), (endpoint,) = pod["spec"]["containers"], monitor["podMetricsEndpoints"]
        self.assertEqual(container["image"], image)
        self.assertEqual(monitor["selector"]["matchLabels"], pod["metadata"]["labels"])
        (port,) = [each for each in container["ports"] if each["name"] == endpoint["port"]]
        self.assertIn(f":{port['containerPort']}", container["args"])
        for kind in ("PodMonitor", "PrometheusRule"):
            labels = found[kind]["metadata"]["labels"]
            self.assertEqual((labels["release"], labels["example.com/team"]), ("on", "1"))

    def test_what_is_no_image_or_label_is_refused_before_anything_is_printed(self):
        for arguments in ([], ["--help"], ["a|b"], ["a\nb"], ["a", "release"], ["a", "b=c\nd=e"]):
            result = self.finish(self.spawn(MANIFESTS, *arguments, stdin=subprocess.DEVNULL), 2)
            self.assertEqual(result.stdout, "")
            self.assertIn("such as", result.stderr)
