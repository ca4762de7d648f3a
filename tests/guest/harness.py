# SPDX-License-Identifier: BSD-2-Clause
"""The base of every test that runs in a guest. Tests of the same `machine` share one boot."""

import atexit
import json

from tests.support.tool import IN_CI, FigureTest
from tools.guest.cache import Unavailable
from tools.guest.debian import HOST_ARCH
from tools.guest.guest import Guest
from tools.guest.machine import NEWEST, Machine
from tools.guest.userland import built_for

# A boot costs seconds, so use one of these where it will do.
LINUX_6_1 = Machine()
LINUX_6_12 = Machine(kernel="6.12")
LINUX_5_10 = Machine(kernel="5.10", cgroups="v1")
HYBRID_CPUS = Machine(kernel="6.12", efficiency_cpus=0b1100, cgroups="hybrid")
MANY_CPUS = Machine(cpus=64)
STEADY_CLOCK = Machine(kernel="6.12", steady_clock=True)
# With a steady clock a busy CPU stalls the others, and a loader there would answer late.
POSING = Machine(kernel="6.12", cpus=1, steady_clock=True)
POSING_HYBRID = Machine(kernel="6.12", cpus=2, steady_clock=True, efficiency_cpus=0b01)
UNTRUSTED_TSC = Machine(trusted_tsc=False)
PREEMPTIBLE = Machine(kernel=NEWEST, cpus=2)
ARM64 = Machine(arch="arm64", cpus=2)

guests = {}
unavailable = {}


def running(machine):
    if machine in unavailable:
        raise unavailable[machine]
    if machine not in guests or not guests[machine].alive:
        try:
            guests[machine] = Guest(machine)
        except Unavailable as error:
            unavailable[machine] = error
            raise
        atexit.register(guests[machine].close)
    return guests[machine]


def is_required(machine):
    """Whether it is a failure, and no skip, that this guest cannot be had."""
    if machine.arch == "amd64" and HOST_ARCH != "amd64":
        return False
    return machine == LINUX_6_1 or IN_CI


class GuestTest(FigureTest):
    """Gives each test `self.guest`, reset, and fails the test if the kernel warns meanwhile."""

    machine = LINUX_6_1
    # Of tests/workloads. They and cacheblame are on the guest's PATH.
    workloads = ("inject",)
    # The first test also waits for the download and the boot.
    time_limit = 600

    @property
    def job(self):
        return str(self.machine)

    def setUp(self):
        try:
            self.guest = running(self.machine)
        except Unavailable as error:
            if is_required(self.machine):
                raise
            self.skipTest(" ".join(str(error).split()))
        self.addCleanup(self.guest.check_kernel_log)
        self.guest.reset()
        build = built_for(self.machine.arch)
        workloads = [build / "tests/workloads" / name for name in self.workloads]
        self.guest.install(build / "cacheblame", *workloads)

    def sh(self, script, status=0):
        """Runs shell in the guest. The result has `stdout`, `stderr` and `returncode`."""
        return self.guest.run(script, status)

    def json(self, command, arguments="", before=""):
        """The parsed result of `before cacheblame command --format json arguments`."""
        return json.loads(
            self.sh(f"{before} cacheblame {command} --format json {arguments}").stdout
        )


def on_each_kernel(cls):
    """Makes a test class, which runs on 6.1, run on 5.10 and 6.12 as well."""
    module = __import__(cls.__module__)
    for machine in (LINUX_5_10, LINUX_6_12):
        name = f"{cls.__name__}On{machine.kernel.replace('.', '_')}"
        setattr(
            module, name, type(name, (cls,), {"machine": machine, "__module__": cls.__module__})
        )
    return cls
