# SPDX-License-Identifier: BSD-2-Clause
"""The machines that a guest can pose as, after the drivers of Linux 6.12.

Counters, constraints and precision are the drivers' own. Costs and skid are only plausible.
"""

from dataclasses import dataclass, replace

from .pmu import CACHE_EVENTS, Settings

EVENTS = "/sys/bus/event_source/devices/cpu/events"
UNPOSE = "[ ! -e /run/posed ] || { xargs umount </run/posed; rm /run/posed; }\n"


@dataclass(frozen=True)
class Pose:
    cpuinfo: dict[str, int | str]
    settings: Settings
    # Raw or generic: what the `llc` preset counts there.
    misses: str = "cache-misses"
    accesses: str = "cache-references"
    virtual: bool = False
    efficiency_cpus: int = 0
    listed: tuple[str, ...] = ()  # the events in sysfs, where a driver lists those that exist

    def script(self) -> str:
        """Shell that lays this machine's description over the guest's own."""
        fields = dict(self.cpuinfo)
        fields["flags"] = "fpu hypervisor" if self.virtual else "fpu"
        entry = "".join(rf"\\n{key}\\t: {value}" for key, value in fields.items())
        return f"""
            cover() {{ [ ! -e $2 ] || {{ mount -o bind $1 $2; echo $2 >>/run/posed; }}; }}
            rm -rf /run/pose; mkdir -p /run/pose/empty /run/pose/events; cd /run/pose
            sed -n "s/^processor.*/&{entry}\\n/p" /proc/cpuinfo >cpuinfo
            echo {self.settings.get("watchdog", 0)} >watchdog
            cover cpuinfo /proc/cpuinfo
            cover watchdog /proc/sys/kernel/nmi_watchdog
            {"" if self.virtual else "cover empty /sys/devices/virtual/dmi/id"}
            for event in {" ".join(self.listed)}; do
                echo event=${{event#*=}} >events/${{event%=*}}
            done
            {f"cover events {EVENTS}" if self.listed else ""}
        """


def all_but(*names: str) -> str:
    return ",".join(event for event in CACHE_EVENTS if event not in names)


def loads(*caches: str) -> list[str]:
    return [f"{cache}-{kind}" for cache in caches for kind in ("loads", "load-misses")]


def stores(*caches: str) -> list[str]:
    return [f"{cache}-{kind}" for cache in caches for kind in ("stores", "store-misses")]


def intel(model: int) -> dict[str, int | str]:
    return {"vendor_id": "GenuineIntel", "cpu family": 6, "model": model}


def amd(family: int, model: int) -> dict[str, int | str]:
    return {"vendor_id": "AuthenticAMD", "cpu family": family, "model": model}


ANY_PMU: Settings = {"timed": 1, "skid": 4, "read_ns": 20, "overflow_ns": 1500}

BIG_CORE_EVENTS = [
    *loads("L1-dcache", "LLC", "dTLB", "branch", "node"),
    *stores("LLC", "dTLB"),
    *("L1-dcache-stores", "L1-icache-load-misses", "iTLB-load-misses"),
]
RETIRED_LOADS = "r20d1,r4d2,r3d3,r80d1,r84d1,r86d1,r1cd,r5d0,L1-dcache-loads,dTLB-loads"
RETIRED_ACCESSES = f"{RETIRED_LOADS},r82d0,r2cd,r6d0"
SKYLAKE: Settings = {
    **ANY_PMU,
    "counters": 4,
    "watchdog": 1,
    "fixed": "instructions,cycles,ref-cycles",
    "offcore": ",".join(loads("LLC", "node") + stores("LLC", "node")),
    "lacking": all_but(*BIG_CORE_EVENTS, *stores("node"), "iTLB-loads"),
    "max_precise": 3,
    "retired": RETIRED_ACCESSES,
    "precise_only": "r1cd,r2cd,r5d0,r6d0",
    "data_sampling": "skylake",
    "branches_wiped": 1,
    "next_period": 1,
}
GOLDEN_COVE: Settings = {
    **SKYLAKE,
    "counters": 8,
    "fixed": "instructions,cycles,ref-cycles,r400",
    "first_four": ",".join([*BIG_CORE_EVENTS, "r2124,re124,r20d1,r4d2,r3d3"]),
    "lacking": all_but(*BIG_CORE_EVENTS),
    "retired": f"{RETIRED_ACCESSES},instructions,branches,branch-misses",
    "pdist": 1,
    "data_sampling": "golden-cove",
}
# The host's watchdog holds one of the counters that the guest is shown.
KVM: Settings = {
    **SKYLAKE,
    "watchdog": 0,
    "backed": 5,
    "offcore_registers": 0,
    "max_precise": 0,
    "data_sampling": "none",
    "branches": 0,
    "read_ns": 1500,
    "overflow_ns": 30000,
}
ZEN4: Settings = {
    **ANY_PMU,
    "counters": 6,
    "watchdog": 1,
    "lacking": all_but(
        "L1-dcache-prefetches", *loads("L1-dcache", "L1-icache", "dTLB", "iTLB", "branch")
    ),
    "precision": 1,
    "data_sampling": "zen4",
    "branches": 0,
}
# Its handler leaves the counters running.
ZEN3: Settings = {**ZEN4, "handler_misses": 8, "next_period": 1, "data_sampling": "zen3"}
ARM: Settings = {
    **ANY_PMU,
    "counters": 2,
    "fixed": "cycles",
    "lacking": all_but(*loads("L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch")),
    "precision": 2,
    "data_sampling": "spe",
    "branches": 0,
    "maskable": 1,
}

zen3 = Pose(amd(0x19, 0x01), ZEN3, "r5c43", "r5e43")
zen4 = Pose(amd(0x19, 0x11), ZEN4, "rdc43", "rde43")

POSES = {
    "skylake": Pose(intel(0x55), SKYLAKE),
    "sapphire-rapids": Pose(intel(0x8F), GOLDEN_COVE),
    "alder-lake": Pose(
        intel(0x97), {**GOLDEN_COVE, "efficiency_counters": 6}, efficiency_cpus=0b1100
    ),
    "zen2": Pose(amd(0x17, 0x31), {**ZEN3, "data_sampling": "zen2"}, "r5843", "r5a43"),
    "zen3": zen3,
    "zen4": zen4,
    "zen5": replace(zen4, cpuinfo=amd(0x1A, 0x02)),
    "arm": Pose(
        {"CPU implementer": "0x41", "CPU part": "0xd40"},
        ARM,
        "LLC-load-misses",
        "LLC-loads",
        virtual=True,
        listed=(
            "l2d_cache=0x16",
            "l2d_cache_refill=0x17",
            "ll_cache_rd=0x36",
            "ll_cache_miss_rd=0x37",
        ),
    ),
    "kvm": Pose(intel(0x55), KVM, virtual=True),
    "unknown-intel": Pose(intel(0xFE), {"counters": 8, "lacking": all_but()}),
    "unknown-vendor": Pose(
        {"vendor_id": "SomeoneElse", "cpu family": 7, "model": 1}, {"lacking": all_but()}
    ),
}
