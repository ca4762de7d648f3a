/* SPDX-License-Identifier: BSD-2-Clause */
/* Which design a CPU is, as far as the meaning and the numbers of its events go. */
#pragma once

#include "base/util.h"

/* Bits, so that a table's row can name several. */
enum cpu_family {
	FAMILY_UNKNOWN = 1 << 0,
	FAMILY_INTEL_OTHER = 1 << 1,  /* only the architectural events are known */
	FAMILY_INTEL_CLIENT = 1 << 2, /* Haswell to Meteor Lake's performance cores */
	FAMILY_HASWELL_SERVER = 1 << 3,
	FAMILY_INTEL_SERVER = 1 << 4, /* Skylake to Granite Rapids */
	FAMILY_GOLDMONT = 1 << 5,     /* to Tremont */
	FAMILY_GRACEMONT = 1 << 6,
	FAMILY_CRESTMONT = 1 << 7,
	FAMILY_CRESTMONT_SERVER = 1 << 8,
	FAMILY_AMD_OTHER = 1 << 9, /* before Zen, or after Zen 5 */
	FAMILY_ZEN1 = 1 << 10,
	FAMILY_ZEN2 = 1 << 11,
	FAMILY_ZEN3 = 1 << 12,
	FAMILY_ZEN4 = 1 << 13, /* and Zen 5 */
	FAMILY_ARM = 1 << 14,  /* PMUv3, whose sysfs directory lists the events that it has */

	ANY_BIG_CORE = FAMILY_INTEL_CLIENT | FAMILY_HASWELL_SERVER | FAMILY_INTEL_SERVER,
	ANY_CRESTMONT = FAMILY_CRESTMONT | FAMILY_CRESTMONT_SERVER,
	ANY_ATOM = FAMILY_GOLDMONT | FAMILY_GRACEMONT | ANY_CRESTMONT,
	ANY_INTEL = FAMILY_INTEL_OTHER | ANY_BIG_CORE | ANY_ATOM,
	ANY_ZEN = FAMILY_ZEN1 | FAMILY_ZEN2 | FAMILY_ZEN3 | FAMILY_ZEN4,
	ANY_AMD = FAMILY_AMD_OTHER | ANY_ZEN,
	ANY_FAMILY = (1 << 15) - 1,
};

struct cpu_model {
	enum cpu_family family;
	char name[64];	    /* "AMD Zen 4" */
	bool from_ice_lake; /* of Intel's large cores: every count of retirements can be precise */
	bool hypervisor;    /* the CPU says that it is virtual; only x86 does */
};

/*
 * Identifies `cpu` from ROOT/proc/cpuinfo. Both kinds of core in a hybrid Intel CPU have the same
 * model number, so the name of its PMU tells them apart. What cannot be read is unknown.
 */
void cpu_model_read(const char *root, int cpu, const char *pmu, struct cpu_model *model);
