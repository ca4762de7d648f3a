/* SPDX-License-Identifier: BSD-2-Clause */
/* Time that a hypervisor took from this machine's CPUs, which stretches slices without a miss. */
#pragma once

#include "base/util.h"

/* In clock ticks, since boot. */
struct steal {
	uint64_t stolen;
	uint64_t busy;
};

/* Reads ROOT/proc/stat. Zeroes if it does not say. */
struct steal steal_read(const char *root);
/* Whether so much was stolen in between that warm rates come out too low. */
bool steal_is_heavy(struct steal before, struct steal after);
