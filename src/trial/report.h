/* SPDX-License-Identifier: BSD-2-Clause */
/* A trial's result as sentences with a table, as JSON, as CSV, or as a page. */
#pragma once

#include "output/output.h"
#include "trial/result.h"

/* Fails only for lack of memory. */
int trial_write(const struct output *out, const struct trial_result *result);
