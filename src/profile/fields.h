/* SPDX-License-Identifier: BSD-2-Clause */
/* The data behind a profile's sampled instructions. */
#pragma once

#include "profile/profile.h"

struct symbolizer;

struct gap_words {
	const char *code; /* for scripts */
	const char *reason;
};

extern const struct gap_words field_gaps[FIELD_GAPS];

/* Whether the event comes from the data that an instruction accesses, as far as that is known. */
bool event_concerns_data(const struct event_info *event);

static inline bool event_has_fields(const struct event_info *event)
{
	return event->sampled && event->precision == PRECISION_EXACT && event_concerns_data(event);
}

/*
 * For a finished profile: finds the field of each leaf that has samples of such an event, and when
 * each file was built. Fails only for lack of memory.
 */
int profile_resolve_fields(struct profile *profile, struct symbolizer *symbolizer,
			   const struct named_code *named);

/* The set's own copy, or the profile's. NULL when out of memory. */
const struct data_layout *layout_intern(struct layout_set *layouts, struct string_set *pool,
					const struct data_layout *layout);
const struct data_layout *profile_layout(struct profile *profile, const struct data_layout *layout);
/* Its layout is the profile's already. Its `via` is copied. */
int profile_set_field(struct profile *profile, const struct location *location, enum field_use use,
		      struct data_field field);
/* NULL if the profile has none. */
const struct data_field *profile_field_at(const struct profile *profile,
					  const struct location *location, enum field_use use);
/* Of the stack's leaf, which in a routine such as memcpy is that of the caller's argument. */
struct data_field profile_field(const struct profile *profile, const struct stack *stack);
/* The frame that this field comes from; NULL for an empty stack. */
const struct location *profile_field_place(const struct profile *profile,
					   const struct stack *stack);
/* Keeps the earliest time for each mapping. 0 stands for none. */
int profile_set_built(struct profile *profile, const struct mapping *mapping, uint64_t built_ns);
uint64_t profile_built(const struct profile *profile, const struct mapping *mapping);
