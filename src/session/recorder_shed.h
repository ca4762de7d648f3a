/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The ways for a recorder to give up detail and keep its totals. Each returns how many things it
 * made coarser, or -errno. A failure loses nothing.
 */
#pragma once

#include "session/recorder.h"

/*
 * Takes the lighter half of the sums one step further: from a data address to none, from a stack to
 * its leaf, and from there to the process alone.
 */
long recorder_cut_stacks(struct recorder *recorder);
/*
 * Folds the lighter half of the processes that have ended, if over `spared` have. With a `spared`
 * of 0, it folds the lighter half of all owners. `warnings` then become the collector's.
 */
long recorder_fold_owners(struct recorder *recorder, struct collector *collector, size_t spared,
			  const struct warnings *warnings, struct cacheblame_error *err);
/* Frees what no sum refers to any more. */
void recorder_sweep(struct recorder *recorder, struct collector *collector);
