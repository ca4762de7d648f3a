/* SPDX-License-Identifier: BSD-2-Clause */
/* What the files that turn a recorder into a profile share. */
#pragma once

#include "session/recorder.h"

struct profile_builder {
	struct recorder *recorder;
	struct collector *collector;
	struct profile *profile;
	struct named_code locations;
	struct code_name name;
	const struct location *frames[LONGEST_TRACE];
	bool leaf_had_returned;		       /* in the trace that was named last */
	uint64_t returned_weight[EVENT_LIMIT]; /* of all such traces */
};

/* Valid until the next call. */
static inline const struct trace *builder_expand(const struct profile_builder *builder,
						 const struct kept_trace *kept)
{
	return traces_expand(&builder->recorder->traces, kept, builder->recorder->scratch);
}

/* Its user side alone. NULL when out of memory. */
const struct stack *builder_user_stack(struct profile_builder *builder,
				       const struct kept_trace *kept);
/* `sums` has one for each event. `access` may be NULL. */
int builder_add_samples(struct profile_builder *builder, const struct trace_key *key,
			const struct data_access *access, const struct sample_sum *sums);

/* data_profile.c */

int builder_add_data(struct profile_builder *outer);
