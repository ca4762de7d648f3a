/* SPDX-License-Identifier: BSD-2-Clause */
/* The side of a launch that runs between fork and exec. */
#pragma once

#include "app/account.h"
#include "app/launch.h"

struct child_plan {
	char *const *argv;
	const struct launch_settings *settings;
	const struct account *account; /* NULL to stay the same user */
	const int *streams;
	int channel;
};

/* Sent once the child is held, and again if its exec fails. */
struct child_report {
	struct cacheblame_error error; /* with a code of 0 when all is well */
	int status;
};

__attribute__((noreturn)) void launch_child(const struct child_plan *plan);
