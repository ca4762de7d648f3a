/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The sysfs and procfs of other machines, in a temporary directory. Each fake_*() that names a
 * machine replaces the last one and returns its root, which is removed at exit.
 */
#pragma once

#include "base/util.h"

enum {
	CORTEX_A55 = 0xd05,
	CORTEX_A76 = 0xd0b,
	NEOVERSE_N1 = 0xd0c,
	NEOVERSE_V2 = 0xd4f
};
/* PMU types, as a kernel might hand them out. */
enum {
	ATOM_TYPE = 10,
	FIRST_ARM_TYPE = 8,
	SECOND_ARM_TYPE = 9
};

/* Four CPUs, and one core PMU. */
const char *fake_intel(int model);
const char *fake_amd(int family, int model);
/* CPUs 0-3 are P-cores, and 4-7 E-cores. */
const char *fake_hybrid_intel(int model);
/* `events` are those that the PMU lists beyond the first level's, with spaces between. */
const char *fake_arm(int part, const char *events);
/* CPUs 0-3 are Cortex-A55, and 4-7 Cortex-A76. */
const char *fake_big_little(const char *little_events, const char *big_events);
/* An Ice Lake guest, in which root has every capability. */
const char *fake_guest_without_pmu(void);

/* These change the current machine. */
PRINTF_LIKE(2) void fake_file(const char *path, const char *format, ...);
void fake_pmu_file(const char *pmu, const char *name, const char *text);
void fake_remove(const char *path);
