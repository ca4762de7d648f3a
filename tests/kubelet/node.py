# SPDX-License-Identifier: BSD-2-Clause
"""A guest with the test PMU, a real kubelet and Debian's containerd."""

import json
import os
import shlex
import shutil
import time
from pathlib import Path

from tests.support.podman import IMAGE, Podman
from tests.support.tool import workload
from tools.guest.cache import GuestError, cached
from tools.guest.debian import HOST_ARCH, archive
from tools.guest.guest import Guest
from tools.guest.kernel import Kernel
from tools.guest.machine import Machine
from tools.guest.userland import needed_by

# With the steady clock, the kubelet's own time limits hold however slow the emulator is.
MACHINE = Machine(kernel="6.12", cpus=1, steady_clock=True, memory_mb=3072)
WORKLOADS = "localhost/workloads"
PACKAGES = ["containerd", "runc", "containernetworking-plugins"]
PROGRAMS = ["containerd", "containerd-shim-runc-v2", "ctr", "runc", "ptp", "host-local", "loopback"]
PATIENCE = 1200


def find_kubelet():
    if path := shutil.which(os.environ.get("KUBELET") or "kubelet"):
        return Path(path)
    raise GuestError(
        "There is no kubelet on PATH, or at KUBELET. Take 1.34 from the node binaries of\n"
        "Kubernetes' releases, or from conda-forge's package kubernetes-node. Then:\n"
        "  sudo make test-kubelet KUBELET=/path/to/kubelet"
    )


def runtime_programs():
    def download(root):
        with archive("bookworm", HOST_ARCH, "containerd") as debian:
            debian.unpack(PACKAGES, root)

    root = cached(f"containerd-{HOST_ARCH}", download)
    files = {path.name: path for path in root.glob("usr/*bin/*")}
    files |= {path.name: path for path in root.glob("usr/lib/cni/*")}
    return [files[name] for name in PROGRAMS]


def build_images(test):
    """An archive of the real image, and of one for the other pods and for every pod's sandbox."""
    files = {}
    for program in map(workload, ("service", "faults")):
        files |= {f"/bin/{program.name}": program, **needed_by(program, HOST_ARCH)}
    context = test.dir / "workloads"
    for path, source in files.items():
        (context / path[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, context / path[1:])
    recipe = context / "Containerfile"
    pause = "/bin/faults name pause loop 1000 { nap 100000000 }"
    recipe.write_text(f"FROM scratch\nCOPY . /\nCMD {json.dumps(pause.split())}\n")
    podman = Podman(test)
    podman.build()
    podman.build(WORKLOADS, recipe, context)
    podman.run("save", "--multi-image-archive", "--output=images.tar", IMAGE, WORKLOADS)
    return (test.dir / "images.tar").read_bytes()


class Node:
    def __init__(self, test):
        programs, images = [find_kubelet(), *runtime_programs()], build_images(test)
        self.guest = Guest(MACHINE)
        test.addCleanup(self.guest.close)
        for program in programs:
            self.guest.install(program)
        self.guest.write("/tmp/images.tar", images)
        for module in Kernel(MACHINE.kernel, MACHINE.arch).modules("veth", "overlay").values():
            self.guest.run("cat >module.ko; insmod module.ko", stdin=module)
        self.run(Path(__file__).with_name("node.sh").read_text())

    def run(self, script, status=0):
        return self.guest.run(script, status, timeout=PATIENCE)

    def get(self, url, *headers):
        """The body, as bytes."""
        options = " ".join(f"--header '{header}'" for header in headers)
        self.run(f"wget -qO body {options} '{url}'")
        return self.guest.read("/tmp/body")

    def wait_until(self, condition, what):
        """Seldom, since asking takes the guest's only CPU. Returns what `condition` did."""
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            if time.monotonic() > deadline:
                logs = self.run("tail -n 20 /var/log/*.log /var/log/pods/*/*/*", None).stdout
                raise AssertionError(f"waited {PATIENCE} s for {what}\n{logs}")
            self.run("sleep 3")
        return result

    def apply(self, namespace, name, spec):
        """Starts or replaces a static pod. The kubelet adds the node's name to its own."""
        metadata = {"namespace": namespace, "name": name}
        for container in spec["containers"]:
            container["imagePullPolicy"] = "Never"
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}
        self.guest.write("/tmp/pod", json.dumps(pod).encode())
        self.run(f"mv /tmp/pod /etc/kubernetes/manifests/{name}.json")

    def pod(self, name):
        """As the kubelet describes it, or None."""
        listing = self.run("wget -qO- http://127.0.0.1:10255/pods", None).stdout
        pods = json.loads(listing or "{}").get("items") or []
        return next((pod for pod in pods if pod["metadata"]["name"] == f"{name}-node-1"), None)

    def container(self, pod):
        """The status of that pod's only container; empty until there is one."""
        statuses = (self.pod(pod) or {}).get("status", {}).get("containerStatuses")
        return statuses[0] if statuses else {}

    def container_id(self, pod):
        return self.container(pod)["containerID"].removeprefix("containerd://")

    def execute(self, pod, *command):
        """As `kubectl exec` does, with the container's own privileges. Returns the output."""
        ctr = f"ctr --namespace k8s.io tasks exec --exec-id test {self.container_id(pod)}"
        return self.run(f"{ctr} {shlex.join(command)}").stdout
