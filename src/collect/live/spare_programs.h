/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Programs that a session is done with, kept loaded for the next of its kind, since verifying them
 * is most of what a short session costs. They are attached to nothing, and so never run.
 */
#pragma once

#include "collect/live/programs.h"

/* One for the owner's own target, and one for any cgroup within it. A zeroed one is empty. */
struct spare_programs {
	struct programs at[2]; /* the last used first */
};

/* Takes over `programs`, which are detached and stopped on every CPU. */
void spare_programs_put(struct spare_programs *spares, struct programs *programs);
/* As programs_load(), which it calls unless one of `spares` fits. `spares` may be NULL. */
int spare_programs_load(struct spare_programs *spares, struct programs *programs,
			const struct program_sizes *sizes, struct cacheblame_error *err);
/* Accepts NULL. */
void spare_programs_free(struct spare_programs *spares);
