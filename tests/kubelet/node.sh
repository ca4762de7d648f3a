#!/bin/busybox sh
# SPDX-License-Identifier: BSD-2-Clause
# Makes a guest a node without a control plane, which runs the pods in /etc/kubernetes/manifests.
# shellcheck shell=dash
set -e

mkdir -p /etc/containerd /etc/cni/net.d /etc/kubernetes/manifests /var/lib /var/log /var/run /node
mount -t tmpfs state /var/lib
hostname node-1
echo 'root:x:0:0::/:/bin/sh' >/etc/passwd
echo '127.0.0.1 localhost node-1' >/etc/hosts
: >/etc/resolv.conf
tr -d - </proc/sys/kernel/random/uuid >/etc/machine-id
ip link set lo up

cat >/etc/containerd/config.toml <<EOF
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/workloads:latest"
cni.bin_dir = "/usr/bin"
EOF
cat >/etc/cni/net.d/pods.conflist <<EOF
{"cniVersion": "1.0.0", "name": "pods",
 "plugins": [{"type": "ptp", "ipam": {"type": "host-local", "subnet": "10.88.0.0/24"}}]}
EOF
cat >/etc/kubernetes/kubelet.yml <<EOF
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
staticPodPath: /etc/kubernetes/manifests
cgroupDriver: cgroupfs
address: 127.0.0.1
enableServer: false
readOnlyPort: 10255
authentication: {webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
makeIPTablesUtilChains: false
localStorageCapacityIsolation: false
evictionHard: {memory.available: 10Mi}
EOF

# A runtime cannot pivot away from an initramfs, so the daemons get a copy of it as their root.
# shellcheck disable=SC2016
unshare -m sh -ec 'mount --rbind / /node; cd /node; mount --move . /; exec chroot . sh -ec "$0"' '
mount --make-rshared /
daemon() {
	mkdir -p /sys/fs/cgroup/system.slice/$1.service
	sh -c "echo 0 >/sys/fs/cgroup/system.slice/$1.service/cgroup.procs; exec $*" >/var/log/$1.log 2>&1 &
}
daemon containerd
until [ -S /run/containerd/containerd.sock ]; do kill -0 $!; sleep 0.2; done
ctr --namespace k8s.io images import /tmp/images.tar
daemon kubelet --config /etc/kubernetes/kubelet.yml --node-ip 10.88.0.1
'
