# SPDX-License-Identifier: BSD-2-Clause
"""A running guest, which takes shell commands from the host through tests/guest/agent.c."""

import re
import shlex
import shutil
import socket
import struct
import subprocess
import tempfile
from pathlib import Path

from . import pmu
from .cache import ROOT, GuestError, missing
from .kernel import Kernel
from .machine import Machine
from .poses import POSES, UNPOSE
from .userland import agent, cpio, needed_by, sysroot

# Only a guard against hangs; generous, for an emulator on a loaded host.
TIMEOUT = 170
KERNEL_WARNING = re.compile(r"WARNING:|BUG:|Oops|UBSAN:|Call [Tt]race:|Kernel panic|NMI received")

Result = subprocess.CompletedProcess[str]


def initramfs(machine: Machine, kernel: Kernel, root: Path) -> bytes:
    drivers = kernel.modules("virtio_pci", "virtio_console")
    files = {f"/modules/{i}-{name}.ko": code for i, (name, code) in enumerate(drivers.items())}
    files["/init"] = (ROOT / "tests/guest/init").read_bytes()
    files["/bin/busybox"] = (root / "bin/busybox").read_bytes()
    files["/bin/agent"] = agent(machine.arch).read_bytes()
    settings = f"CGROUPS={machine.cgroups} EFFICIENCY_CPUS={machine.efficiency_cpus}\n"
    files["/etc/machine"] = settings.encode()
    if machine.has_test_pmu:
        files["/testpmu.ko"] = kernel.test_pmu().read_bytes()
    return cpio(files)


class Guest:
    """Boots at once. close(), or the end of a `with`, checks the kernel's log and ends it."""

    def __init__(self, machine: Machine = Machine()) -> None:
        root = sysroot(machine.arch)
        kernel = Kernel(machine.kernel, machine.arch)
        self.machine = machine
        self.installed: set[str] = set()
        self.folder = tempfile.TemporaryDirectory(prefix="cacheblame-guest-")
        self.console = Path(self.folder.name, "console")
        self.console_read = 0
        image = Path(self.folder.name, "initramfs")
        image.write_bytes(initramfs(machine, kernel, root))
        self.channel, far_end = socket.socketpair()
        command = machine.qemu_command(kernel.image, image, self.console, far_end.fileno())
        if not shutil.which(command[0]):
            raise missing(command[0])
        with far_end, self.console.with_name("qemu").open("w") as messages:
            self.qemu = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=messages,
                stderr=messages,
                pass_fds=[far_end.fileno()],
            )
        self.receive(1, TIMEOUT, "booting")

    def __enter__(self) -> "Guest":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def alive(self) -> bool:
        return self.qemu.poll() is None

    def kill(self) -> None:
        self.qemu.kill()
        self.qemu.wait()

    def close(self) -> None:
        self.kill()
        self.channel.close()
        with self.folder:
            self.check_kernel_log()

    def check_kernel_log(self) -> None:
        """Raise if the kernel has warned since the last check."""
        log = self.console.read_bytes()[self.console_read :] if self.console.exists() else b""
        self.console_read += len(log)
        if KERNEL_WARNING.search(text := log.decode(errors="replace")):
            raise GuestError(f"the kernel of {self.machine} warned:\n{text[:8000]}")

    def receive(self, size: int, timeout: float, doing: str) -> bytes:
        data = bytearray()
        self.channel.settimeout(timeout)
        try:
            while len(data) < size:
                if not (chunk := self.channel.recv(size - len(data))):
                    raise ConnectionError("it stopped")
                data += chunk
        except OSError as error:
            self.kill()
            logs = [
                path for path in (self.console, self.console.with_name("qemu")) if path.exists()
            ]
            tail = "".join(path.read_text(errors="replace")[-4000:] for path in logs)
            raise GuestError(f"guest {self.machine}: {error}, while {doing}\n{tail}") from None
        return bytes(data)

    def exchange(self, script: str, stdin: bytes, timeout: float) -> tuple[int, bytes, bytes]:
        code = script.encode()
        self.channel.sendall(struct.pack("<II", len(code), len(stdin)) + code + stdin)
        doing = f"running: {script}"
        status, out_size, err_size = struct.unpack("<III", self.receive(12, timeout, doing))
        return (
            status,
            self.receive(out_size, timeout, doing),
            self.receive(err_size, timeout, doing),
        )

    def run(
        self, script: str, status: int | None = 0, stdin: bytes = b"", timeout: float = TIMEOUT
    ) -> Result:
        """Run `script` with busybox's `sh -e` in /tmp. Raise unless it ends with `status`.

        None accepts any status. What it starts in the background goes on running.
        """
        code, *streams = self.exchange(script, stdin, timeout)
        stdout, stderr = (stream.decode(errors="backslashreplace") for stream in streams)
        if status is not None and code != status:
            raise GuestError(f"status {code}, not {status}, from: {script}\n{stdout}{stderr}")
        return Result(script, code, stdout, stderr)

    def read(self, path: str) -> bytes:
        status, data, message = self.exchange(f"cat {shlex.quote(path)}", b"", TIMEOUT)
        if status:
            raise GuestError(message.decode(errors="replace"))
        return data

    def write(self, path: str, data: bytes) -> None:
        self.run(f"cat >{shlex.quote(path)}", stdin=data)

    def install(self, *programs: Path | str, folder: str = "/usr/bin") -> None:
        """Copy the host's `programs` into `folder`, with the libraries that they need. Once."""
        files = {}
        waiting = {f"{folder}/{Path(program).name}": Path(program) for program in programs}
        while waiting:
            path, source = waiting.popitem()
            if path not in self.installed:
                files[path] = source.read_bytes()
                self.installed.add(path)
                waiting |= needed_by(source, self.machine.arch)
        if files:
            self.run("cd / && cpio -idu", stdin=cpio(files))

    def set_pmu(self, **settings: int | str) -> None:
        """Change settings of the test PMU; see pmu.DEFAULTS. They take effect at once."""
        self.run(pmu.settings_script(settings))

    def pose_as(self, name: str) -> None:
        """Become one of POSES, until the next reset(). A hybrid one must have booted as such."""
        pose = POSES[name]
        if bool(pose.efficiency_cpus) != bool(self.machine.efficiency_cpus):
            raise GuestError(f"{self.machine} has the wrong kinds of CPU to pose as {name}")
        self.run(UNPOSE + pose.script())
        self.set_pmu(**(pmu.DEFAULTS | pose.settings))

    def reset(self) -> None:
        """Undo what a test is likely to have done: processes, files, cgroups, CPUs, the PMU."""
        self.run(UNPOSE + (ROOT / "tests/guest/reset").read_text())
        if self.machine.has_test_pmu:
            self.set_pmu(**pmu.DEFAULTS)
