/* SPDX-License-Identifier: BSD-2-Clause */
#pragma once

#include "analysis/field_sums.h"

#define OBSTACLE_SIZE 512

/* Why the primary value has no fields, and what would have them. NULL if it has them. */
const char *fields_obstacle(const struct weighted_stacks *weighted, char text[OBSTACLE_SIZE]);
