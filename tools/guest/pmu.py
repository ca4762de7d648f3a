# SPDX-License-Identifier: BSD-2-Clause
"""The test PMU's settings, and the processors that a guest can pose as."""

from collections.abc import Iterable
from dataclasses import dataclass

PARAMETERS = "/sys/module/testpmu/parameters"
# tests/guest/testpmu/settings.c says what each does.
DEFAULTS: dict[str, int | str] = {
    "counters": 4,
    "held": 0,
    "clock": 1,
    "max_precise": 2,
    "branches": 32,
    "lacking": "none",
    "lacking_cpus": 2**64 - 1,
    "frozen": "none",
    "silent": "none",
    "failing": "none",
    "cache_lines": 1024,
    "cache_shared": 1,
    "miss_ns": 0,
}

HARDWARE_EVENTS = (
    "cycles instructions cache-references cache-misses branches branch-misses bus-cycles "
    "stalled-cycles-frontend stalled-cycles-backend ref-cycles"
).split()
CACHES = ("L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node")
ACCESSES = ("loads", "stores", "prefetches")
MISSES = ("load-misses", "store-misses", "prefetch-misses")
CACHE_EVENTS = [f"{cache}-{kind}" for cache in CACHES for kind in ACCESSES + MISSES]


def settings_script(settings: dict[str, int | str]) -> str:
    """Shell that applies `settings`. A set of events is "all", "none" or names with commas."""
    return "\n".join(f"echo {value} >{PARAMETERS}/{name}" for name, value in settings.items())


def all_but(*names: str) -> list[str]:
    return [event for event in CACHE_EVENTS if event not in names]


@dataclass(frozen=True)
class Processor:
    vendor: str
    family: int
    model: int
    counters: int
    # The generic events for which the kernel's table has no entry on it.
    lacking: Iterable[str] = ()

    def cpuinfo_script(self) -> str:
        """Shell that lays a /proc/cpuinfo of this model over the real one."""
        changes = {"vendor_id": self.vendor, "cpu family": self.family, "model": self.model}
        edits = "; ".join(rf"s/^({key}\s*:).*/\1 {value}/" for key, value in changes.items())
        bind = "mount -o bind /run/cpuinfo /proc/cpuinfo"
        return f"sed -E '{edits}' /proc/cpuinfo >/run/cpuinfo; {bind}"


ZEN_LACKS = all_but(
    "L1-dcache-prefetches",
    *(
        f"{cache}-{kind}"
        for cache in ("L1-dcache", "L1-icache", "dTLB", "iTLB", "branch")
        for kind in ("loads", "load-misses")
    ),
)
PROCESSORS = {
    "zen2": Processor("AuthenticAMD", 0x17, 0x31, 6, ZEN_LACKS),
    "zen3": Processor("AuthenticAMD", 0x19, 0x01, 6, ZEN_LACKS),
    "zen4": Processor("AuthenticAMD", 0x19, 0x11, 6, ZEN_LACKS),
    "zen5": Processor("AuthenticAMD", 0x1A, 0x02, 6, ZEN_LACKS),
    "alder-lake": Processor("GenuineIntel", 6, 0x97, 6),
    "sapphire-rapids": Processor("GenuineIntel", 6, 0x8F, 8),
    "unknown-intel": Processor("GenuineIntel", 6, 0xFE, 8, CACHE_EVENTS),
    "unknown-vendor": Processor("SomeoneElse", 7, 1, 4, CACHE_EVENTS),
}
