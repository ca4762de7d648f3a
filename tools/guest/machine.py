# SPDX-License-Identifier: BSD-2-Clause
"""What kind of guest to boot, and QEMU's command line for it."""

from dataclasses import dataclass, fields
from pathlib import Path

from .cache import GuestError

# Whichever kernel Debian has backported last. Its headers need a newer compiler than Debian 12's.
NEWEST = "newest"


@dataclass(frozen=True)
class Machine:
    kernel: str = "6.1"
    arch: str = "amd64"  # arm64 has QEMU's own PMU, on which only cycles count
    cpus: int = 4
    cgroups: str = "unified"  # or "hybrid", or "v1"
    test_pmu: bool = True
    efficiency_cpus: int = 0  # a mask; these are on cpu_atom and the rest on cpu_core
    steady_clock: bool = False  # time follows the guest's instructions, not the host's load
    trusted_tsc: bool = True  # otherwise perf's clock stands still while a tick is overdue
    memory_mb: int = 1024  # and a little more for each CPU

    def __post_init__(self) -> None:
        # QEMU 7.2 then favours the lowest busy CPU, and older kernels spin while they start others.
        if self.steady_clock and self.cpus > 1 and self.kernel != "6.12":
            raise GuestError("a steady clock needs kernel 6.12, or one CPU")

    def __str__(self) -> str:
        unusual = [
            f"{field.name}={getattr(self, field.name)}"
            for field in fields(self)[2:]
            if getattr(self, field.name) != field.default
        ]
        return " ".join([self.kernel, self.arch, *unusual])

    @property
    def has_test_pmu(self) -> bool:
        return self.test_pmu and self.arch == "amd64" and self.kernel != NEWEST

    def qemu_command(self, kernel: Path, initramfs: Path, console: Path, channel: int) -> list[str]:
        # A loaded host stalls the guest, which must not take that for a fault of its own.
        options = "loglevel=5 panic=-1 nosoftlockup rcupdate.rcu_cpu_stall_suppress=1"
        options += " mitigations=off cryptomgr.notests init_on_alloc=0"
        if self.kernel == NEWEST:
            options += " preempt=full"
        if self.cpus > 8:
            # Booting interrupts every CPU many times, so init starts the others afterwards.
            options += " maxcpus=1"
        if self.arch == "amd64":
            # A Skylake server. With cmpxchg16b, Linux 6.12 crashes under QEMU 7.2.
            cpu = "max,-cx16,-la57,vendor=GenuineIntel,family=6,model=85,stepping=4"
            # Linux would clear and copy memory with `rep movsb`, which is emulated byte by byte.
            cpu += ",-erms,-fsrm"
            command = f"qemu-system-x86_64 -M q35,sata=off,smm=off -cpu {cpu}"
            options += " console=ttyS0 no_timer_check"
            options += " tsc=reliable" if self.trusted_tsc else " tsc=unstable"
        else:
            command = "qemu-system-aarch64 -M virt -cpu neoverse-n1"
            options += " console=ttyAMA0"
        command += f" -accel tcg,thread=single -smp {self.cpus},cores={self.cpus}"
        command += f" -m {self.memory_mb + 16 * self.cpus}"
        command += " -nodefaults -nic none -display none -no-reboot"
        command += f" -chardev socket,id=agent,fd={channel} -device virtio-serial-pci,max_ports=2"
        command += " -device virtserialport,chardev=agent"
        if self.steady_clock:
            command += " -icount shift=2"
        files = ["-kernel", str(kernel), "-initrd", str(initramfs), "-serial", f"file:{console}"]
        return [*command.split(), *files, "-append", options]
