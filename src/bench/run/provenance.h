/* SPDX-License-Identifier: BSD-2-Clause */
/* When, where and of what a bench was made. */
#pragma once

#include "app/launch.h"
#include "bench/results.h"
#include "events/machine.h"

/* The time, host, kernel and version, and the model of `cpus`. */
void provenance_fill(struct bench *bench, const struct machine *machine,
		     const struct cpu_list *cpus);
/* Of the directory in which the command runs, with "-dirty" after changes; else none. */
void provenance_find_commit(struct bench *bench, const struct launch_settings *settings);
