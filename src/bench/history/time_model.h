/* SPDX-License-Identifier: BSD-2-Clause */
/* Whether the counts that a team tracks say anything about the time that its users wait. */
#pragma once

#include "bench/history/trend.h"

#define TIME_MODEL_TEXT_SIZE 768

/* Fills the track's `time_model` from its trends. */
void time_model_fit(struct track *track);
/* In a sentence, or why there is no model. Returns `text`. */
const char *time_model_describe(const struct track *track, char text[TIME_MODEL_TEXT_SIZE]);
json_t *time_model_to_json(const struct time_model *model);
