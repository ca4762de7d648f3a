# SPDX-License-Identifier: BSD-2-Clause
"""The test PMU's settings."""

Settings = dict[str, int | str]

PARAMETERS = "/sys/module/testpmu/parameters"
# tests/guest/testpmu/settings.c says what each does.
DEFAULTS: Settings = {
    "counters": 4,
    "efficiency_counters": 0,
    "held": 0,
    "watchdog": 0,
    "fixed": "none",
    "first_four": "none",
    "offcore": "none",
    "offcore_registers": 2,
    "backed": 64,
    "lapsing": 0,
    "reservations": 0,
    "clock": 1,
    "chases": 1,
    "host_only": 0,
    "lacking": "none",
    "lacking_cpus": 2**64 - 1,
    "frozen": "none",
    "silent": "none",
    "failing": "none",
    "precise_only": "none",
    "max_precise": 2,
    "precision": 0,
    "retired": "all",
    "pdist": 0,
    "skid": 0,
    "branches": 32,
    "branches_wiped": 0,
    "maskable": 0,
    "timed": 0,
    "next_period": 0,
    "data_sampling": "none",
    "read_ns": 0,
    "overflow_ns": 0,
    "switch_misses": 0,
    "read_misses": 0,
    "handler_misses": 0,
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


def settings_script(settings: Settings) -> str:
    """Shell that applies `settings`. A set of events is "all", "none" or names with commas."""
    return "\n".join(f"echo {value} >{PARAMETERS}/{name}" for name, value in settings.items())
