/* SPDX-License-Identifier: BSD-2-Clause */
/* The layouts of the hot types, in cache lines, with the weight on each member. */
#pragma once

#include "analysis/field_sums.h"
#include "output/json.h"
#include "output/output.h"

int print_layouts(const struct output *out, const struct weighted_stacks *weighted,
		  const struct field_sums *fields);
json_t *layouts_to_json(const struct weighted_stacks *weighted, const struct field_sums *fields);
