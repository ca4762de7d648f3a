/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Where each file's code lies in a pprof message. Go 1.19's pprof disassembles only at the linker's
 * addresses, and every pprof gives a function all the samples in its range, from whatever file.
 * So a file keeps those addresses unless its samples would mix with those of one that matters more.
 */
#pragma once

#include "profile/profile.h"

/* A zeroed one is empty. */
struct placement {
	DICT(const struct mapping *, struct placed_file) files;
	const struct mapping *program; /* the one with most samples below it; may be NULL */
};

/* Fails only for lack of memory. */
int placement_make(struct placement *placement, const struct profile *profile);
struct code_segment placement_of(const struct placement *placement, const struct mapping *mapping,
				 bool kernel);
void placement_free(struct placement *placement);
