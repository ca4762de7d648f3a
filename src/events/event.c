// SPDX-License-Identifier: BSD-2-Clause
#include "events/event.h"

const char *const event_source_names[] = {
	[SOURCE_HARDWARE] = "hardware",
	[SOURCE_SOFTWARE] = "software",
	[SOURCE_SIMULATED] = "simulated",
};

const char *const cache_level_names[] = {
	[LEVEL_L1D] = "L1D", [LEVEL_L1I] = "L1I",   [LEVEL_L2] = "L2",
	[LEVEL_LLC] = "LLC", [LEVEL_DTLB] = "dTLB", [LEVEL_ITLB] = "iTLB",
};

const char *const event_role_names[] = {
	[ROLE_OTHER] = "other",	  [ROLE_MISS] = "miss",
	[ROLE_ACCESS] = "access", [ROLE_INSTRUCTIONS] = "instructions",
	[ROLE_CYCLES] = "cycles",
};

const char *const event_presence_names[] = {
	[EVENT_PRESENT] = "present",
	[EVENT_NOT_COUNTED] = "not-counted",
	[EVENT_UNSUPPORTED] = "unsupported",
};

const char *const precision_names[] = {
	[PRECISION_EXACT] = "exact",
	[PRECISION_SKIDDED] = "skidded",
};

const char *const addresses_names[] = {
	[ADDRESSES_ALONE] = "alone",
	[ADDRESSES_OF_LOADS] = "loads",
	[ADDRESSES_OF_STORES] = "stores",
};

const char *const contention_names[] = {
	[CONTENTION_NEARBY] = "nearby",
	[CONTENTION_SEEN] = "seen",
};
