/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The ways for a recorder to give up detail and keep its totals. Each returns how many things it
 * made coarser, or -errno. None touches the `spared` heaviest. A failure loses nothing.
 */
#pragma once

#include "session/recorder.h"

/*
 * Takes the lighter half of the sums one step further: from a data address to none, from a stack to
 * its leaf, and from there to the process alone.
 */
long recorder_cut_stacks(struct recorder *recorder, size_t spared);
size_t recorder_nr_cuttable(const struct recorder *recorder);
/* Folds the lighter half of the owners. `warnings` then become the collector's. */
long recorder_fold_owners(struct recorder *recorder, struct collector *collector, bool only_ended,
			  size_t spared, const struct warnings *warnings,
			  struct cacheblame_error *err);
/* Frees what no sum refers to any more. */
void recorder_sweep(struct recorder *recorder, struct collector *collector);
