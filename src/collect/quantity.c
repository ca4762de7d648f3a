// SPDX-License-Identifier: BSD-2-Clause
#include "collect/quantity.h"

#define SPEC(id, name, unit, source, heading, help) \
	[QUANTITY_##id] = { #name, heading, help, QUANTITY_IN_##unit, QUANTITY_OF_##source },

const struct quantity_spec quantity_specs[NR_QUANTITIES] = { FOR_EACH_QUANTITY(SPEC) };
