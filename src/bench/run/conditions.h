/* SPDX-License-Identifier: BSD-2-Clause */
/* What is held still while a command runs. None of it changes anything outside that command. */
#pragma once

#include "events/machine.h"
#include "output/must.h"

struct condition_settings {
	const char *cpus; /* NULL for one that suits */
	bool no_pin;
	bool aslr;
	bool no_pad;
};

struct conditions {
	struct cpu_list cpus; /* where the command may run */
	bool pinned;
	bool fixed_addresses;
	bool fixed_environment;
};

int conditions_choose(const struct condition_settings *settings, const struct machine *machine,
		      struct conditions *conditions, struct warnings *warnings,
		      struct cacheblame_error *err);
/* The last of the fastest CPUs in `allowed`, since the first ones take the most interrupts. */
int choose_cpu(const struct machine *machine, const struct cpu_list *allowed);
/* To the calling process, before its exec. `context` is a struct conditions. */
int conditions_apply(const void *context, struct cacheblame_error *err);
void conditions_describe(const struct conditions *conditions, char *text, size_t size);
