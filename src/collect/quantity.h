/* SPDX-License-Identifier: BSD-2-Clause */
/* The list of bpf/quantities.h, as a table. */
#pragma once

#include "bpf/quantities.h"

/* This many have released places in CSV and in a profile's rows. Later ones come after all else. */
#define FIXED_QUANTITIES 4

enum quantity_unit {
	QUANTITY_IN_NS,
	QUANTITY_IN_COUNT,
};

enum quantity_source {
	QUANTITY_OF_SLICES,
	QUANTITY_OF_WAITS,
};

struct quantity_spec {
	const char *name; /* its key in JSON, CSV and profiles */
	const char *heading;
	const char *help;
	enum quantity_unit unit;
	enum quantity_source source;
};

extern const struct quantity_spec quantity_specs[NR_QUANTITIES];
