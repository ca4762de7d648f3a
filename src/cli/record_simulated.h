/* SPDX-License-Identifier: BSD-2-Clause */
/* The run of `record --simulate`, in place of foreground_open() and foreground_measure(). */
#pragma once

#include "cli/foreground.h"
#include "simulate/simulation.h"

/* Refuses what a simulation cannot do, and holds the command. Close `simulation` in any case. */
int simulated_run_open(struct foreground *foreground, struct simulation *simulation,
		       const struct simulation_settings *settings, bool result_on_stdout,
		       struct cacheblame_error *err);
int simulated_run(struct foreground *foreground, struct simulation *simulation,
		  struct profile **profile, struct cacheblame_error *err);
