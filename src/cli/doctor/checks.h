/* SPDX-License-Identifier: BSD-2-Clause */
/* What `doctor` finds. Each check adds its result. */
#pragma once

#include "events/explain.h"
#include "events/machine.h"
#include "output/must.h"

enum check_status {
	CHECK_OK,
	CHECK_WARN, /* the tool works, with less */
	CHECK_FAIL, /* it does not work, or its figures would be wrong */
	CHECK_SKIP,
};

struct check {
	const char *name; /* stable, for scripts */
	enum check_status status;
	char detail[768];
	char remedy[512];
};

struct checkup {
	struct host host;
	struct machine machine;
	ARRAY(struct check) checks;
};

/* `remedy` may be NULL. */
PRINTF_LIKE(5)
void check_add(struct checkup *checkup, const char *name, enum check_status status,
	       const char *remedy, const char *format, ...);
void check_add_error(struct checkup *checkup, const char *name, enum check_status status,
		     const struct cacheblame_error *err);
size_t checks_with(const struct checkup *checkup, enum check_status status);

/* The kernel, its settings and this process's privileges. */
void check_system(struct checkup *checkup);
/* The PMU. Returns how many counters are free, if a cache event counts, and otherwise 0. */
int check_counters(struct checkup *checkup);
/* Counting, sampling and waits through real sessions; on cache events too, if they have counters.
 */
void check_sessions(struct checkup *checkup, int cache_counters);
