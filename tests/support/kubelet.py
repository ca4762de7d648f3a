# SPDX-License-Identifier: BSD-2-Clause
"""Real cgroups and log folders, laid out as a kubelet lays them out."""

import secrets
import shutil
import uuid


class Node:
    """`driver` is "systemd" or "cgroupfs". Ids are random, since -G searches the whole machine."""

    def __init__(self, cgroup, logs, driver="systemd"):
        self.logs = logs
        self.systemd = driver == "systemd"
        self.options = ["--pod-logs", logs]
        if self.systemd:
            self.cgroup = cgroup.child("kubepods.slice").child("kubepods-burstable.slice")
        else:
            self.cgroup = cgroup.child("kubepods").child("burstable")
        for folder in "pods", "containers":
            (logs / folder).mkdir(parents=True, exist_ok=True)

    def pod(self, namespace, name, uid=None, logged=True):
        return Pod(self, namespace, name, uid or str(uuid.uuid4()), logged)


class Pod:
    def __init__(self, node, namespace, name, uid, logged):
        self.node, self.namespace, self.name, self.uid = node, namespace, name, uid
        self.title = f"{namespace}/{name}"
        self.folder = node.logs / "pods" / f"{namespace}_{name}_{uid}"
        self.containers = []
        systemd = f"kubepods-burstable-pod{uid.replace('-', '_')}.slice"
        self.cgroup = node.cgroup.child(systemd if node.systemd else f"pod{uid}")
        if logged:
            self.folder.mkdir()

    def container(self, name, logged=True, id_start=""):
        self.containers.append(Container(self, name, id_start))
        if logged:
            self.containers[-1].log()
        return self.containers[-1]

    def remove(self):
        self.cgroup.remove()
        shutil.rmtree(self.folder)
        for container in self.containers:
            container.link.unlink(missing_ok=True)


class Container:
    def __init__(self, pod, name, id_start):
        self.pod, self.name, self.id = pod, name, (id_start + secrets.token_hex(32))[:64]
        self.title = f"{pod.title}/{name}"
        self.names = {"namespace": pod.namespace, "pod": pod.name, "container": name}
        self.link = (
            pod.node.logs / "containers" / f"{pod.name}_{pod.namespace}_{name}-{self.id}.log"
        )
        systemd = f"cri-containerd-{self.id}.scope"
        self.cgroup = pod.cgroup.child(systemd if pod.node.systemd else self.id)

    def log(self):
        (self.pod.folder / self.name).mkdir(parents=True, exist_ok=True)
        self.link.symlink_to(self.pod.folder / self.name / "0.log")
