// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Stratified sampling. A CPU's weights are laid end to end and cut into strata, and whichever holds
 * a stratum's one random point gets the weight of all of it. A stratum's length is fixed before its
 * point is drawn, so nothing is biased, and the sum is never off by more than the open stratum.
 */
#include "bpf/thinning.h"

#include "bpf/stack.h"

/* From here on, each step of the backlog halves the number of stacks. */
#define THINNING_BACKLOG (FULL_BACKLOG / 2)
#define MOST_HALVINGS 8
/* The reach of a random number. It also keeps the scale of a short wait within 32 bits. */
#define LONGEST_STRATUM 0xffffffffULL
#define RECENT_WEIGHTS 8

/* One wait may be a million times the others, and must not make them all look light. */
INLINE void note_weight(struct stack_thinning *thinning, __u64 weight)
{
	__u64 recent = thinning->recent_weight;

	thinning->recent_weight = recent - recent / RECENT_WEIGHTS + min(weight, recent ?: weight);
}

/* 0 while the loader keeps up. */
INLINE __u64 next_stratum(const struct stack_thinning *thinning)
{
	__u64 backlog = stack_backlog(), length;

	if (backlog < THINNING_BACKLOG)
		return 0;
	length = thinning->recent_weight << min(backlog - THINNING_BACKLOG + 1, MOST_HALVINGS);
	return min(length / RECENT_WEIGHTS, LONGEST_STRATUM);
}

INLINE __u64 advance(struct stack_thinning *thinning, __u64 weight)
{
	bool holds_point = thinning->point - thinning->position < weight;

	thinning->position += weight;
	return holds_point ? thinning->length : 0;
}

__noinline __u64 thin_weight(__u32 stream, __u64 weight)
{
	struct cpu_state *cpu = this_cpu();
	struct stack_thinning *thinning;
	__u64 index = stream, within, kept, length;

	barrier_var(index);
	if (!config.thins_stacks || !cpu || index > WAIT_STREAM)
		return weight;
	thinning = &cpu->thinning[index];
	note_weight(thinning, weight);
	if (thinning->position < thinning->length && weight >= thinning->length)
		return weight;

	within = min(weight, thinning->length - thinning->position);
	kept = advance(thinning, within);
	weight -= within;
	if (!weight)
		return kept;

	length = next_stratum(thinning);
	if (weight >= length)
		return kept + weight;
	thinning->length = length;
	thinning->point = bpf_get_prandom_u32() * length >> 32;
	thinning->position = 0;
	return kept + advance(thinning, weight);
}
