/* SPDX-License-Identifier: BSD-2-Clause */
/* Folded stacks, for flame graphs: "command;root;...;leaf_[k] weight". */
#pragma once

#include "analysis/weighted_stacks.h"

#define FOLDED_COLUMNS 2

/* One column of weights. */
struct folded_column {
	const struct weighted_stacks *weighted;
	double scale;	     /* 0 leaves the weights as they are */
	const char *command; /* stands in for the name of every task; may be NULL */
};

void folded_write(FILE *file, const struct folded_column *columns, size_t nr_columns);
/* The name at the root of an owner's stacks. `command` is as above. */
const char *root_name(const struct owner *owner, const char *command);
