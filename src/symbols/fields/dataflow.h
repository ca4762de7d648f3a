/* SPDX-License-Identifier: BSD-2-Clause */
/* Carries what is known along every path through a function, until nothing changes. */
#pragma once

#include "symbols/fields/frame_state.h"

/* A zeroed one is empty. */
struct dataflow {
	struct block_state *blocks;
};

/* False if it takes too much. Free it in any case. */
bool dataflow_solve(struct dataflow *flow, struct typed_program *program,
		    const struct routine *routine);
/* Fills the state of `now`, whose instruction must be in a block. */
void dataflow_replay(const struct dataflow *flow, const struct code_point *now);
void dataflow_free(struct dataflow *flow);
