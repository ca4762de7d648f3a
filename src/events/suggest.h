/* SPDX-License-Identifier: BSD-2-Clause */
/* Errors for names that mean nothing here, with the nearest name that does. */
#pragma once

#include "events/machine.h"

/* Each fills `err` as bad usage and returns -EINVAL. */
int refuse_unknown_event(const struct machine *machine, const char *name,
			 struct cacheblame_error *err);
int refuse_unknown_pmu(const struct machine *machine, const char *name,
		       struct cacheblame_error *err);
