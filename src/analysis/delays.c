// SPDX-License-Identifier: BSD-2-Clause
#include "analysis/delays.h"

/* Samples that stand for less of the time than this do not answer for the rest. */
#define LEAST_SAMPLED 0.5
/* With more of the time than this unexplained, a holder may have had far more than was seen. */
#define MOST_UNKNOWN 0.1

struct queue_time {
	const struct usage *usage; /* NULL if its counts went to the overflow row */
	uint64_t sampled_ns;
	uint64_t unknown_ns; /* of that */
};

DEFINE_DICT(queue_times, struct owner, struct queue_time);
DEFINE_DICT(grouped_delays, struct delay_key, struct delay);

static int group(struct grouped_delays *pairs, struct queue_times *victims,
		 const struct snapshot *snapshot, enum cacheblame_by by)
{
	dict_for_each_entry(key, delay, &snapshot->delays) {
		struct delay_key grouped = { owner_reduce(&key->victim, by),
					     owner_reduce(&key->holder, by) };
		struct queue_time *victim = dict_get(victims, &grouped.victim);
		struct delay *sum = dict_get(pairs, &grouped);

		if (!victim || !sum)
			return -ENOMEM;
		victim->sampled_ns += delay->ns;
		if (key->holder.kind == CACHEBLAME_KIND_OVERFLOW)
			victim->unknown_ns += delay->ns;
		delay_add(sum, *delay);
	}
	return 0;
}

/* A wait is sampled when the slice after it ends, so a starved task has time without samples. */
static int add_unsampled(struct grouped_delays *pairs, struct queue_times *victims,
			 const struct rows *rows)
{
	array_for_each(row, &rows->list) {
		struct delay_key key = { row->owner, owner_of_kind(CACHEBLAME_KIND_OVERFLOW) };
		struct queue_time *victim = dict_get(victims, &row->owner);
		uint64_t runqueue_ns = row->own->runqueue_ns;
		struct delay *rest;

		if (!victim)
			return -ENOMEM;
		victim->usage = row->own;
		if ((double)victim->sampled_ns >= LEAST_SAMPLED * (double)runqueue_ns)
			continue;
		rest = dict_get(pairs, &key);
		if (!rest)
			return -ENOMEM;
		rest->ns += runqueue_ns - victim->sampled_ns;
		victim->unknown_ns += runqueue_ns - victim->sampled_ns;
		victim->sampled_ns = runqueue_ns;
	}
	return 0;
}

static int longest_first(const void *first, const void *second)
{
	const struct holder *a = first, *b = second;

	return COMPARE(b->delay_ns.value, a->delay_ns.value) ?: owner_compare(&a->victim, &b->victim) ?: owner_compare(&a->owner, &b->owner);
}

int delays_estimate(struct delays *delays, const struct snapshot *snapshot, enum cacheblame_by by)
{
	CLEANUP(dict_free) struct grouped_delays pairs = {};
	CLEANUP(dict_free) struct queue_times victims = {};
	CLEANUP(rows_free) struct rows rows = {};

	*delays = (struct delays){};
	if (!snapshot->has_delays)
		return 0;
	if (rows_group(&rows, snapshot, by) || group(&pairs, &victims, snapshot, by) ||
	    add_unsampled(&pairs, &victims, &rows))
		return -ENOMEM;
	dict_for_each_entry(key, delay, &pairs) {
		const struct queue_time *victim = dict_find(&victims, &key->victim);
		struct holder holder = { key->victim, key->holder, .samples = delay->samples };
		bool is_whole =
			snapshot->has_runqueue &&
			(key->holder.kind == CACHEBLAME_KIND_OVERFLOW ||
			 (double)victim->unknown_ns <= MOST_UNKNOWN * (double)victim->sampled_ns);

		if (!victim->usage || !victim->usage->runqueue_ns || !delay->ns)
			continue;
		holder.runqueue_ns = victim->usage->runqueue_ns;
		holder.on_cpu_ns = victim->usage->on_cpu_ns;
		holder.share = (double)delay->ns / (double)victim->sampled_ns;
		holder.delay_ns =
			figure_make(is_whole ? FIGURE_ESTIMATE : FIGURE_LOWER_BOUND,
				    whole_number(holder.share * (double)holder.runqueue_ns));
		if (array_append(&delays->list, holder))
			return -ENOMEM;
	}
	array_sort(&delays->list, longest_first);
	for (size_t i = delays->list.len; i--;) {
		struct holder *holder = &delays->list.at[i];
		const struct holder **longest = dict_get(&delays->main_holders, &holder->victim);

		if (!longest)
			return -ENOMEM;
		holder->next = *longest;
		*longest = holder;
	}
	return 0;
}

void delays_free(struct delays *delays)
{
	array_free(&delays->list);
	dict_free(&delays->main_holders);
}

const struct holder *delays_main_holder(const struct delays *delays, const struct owner *victim)
{
	const struct holder *const *longest = dict_find(&delays->main_holders, victim);

	return longest ? *longest : NULL;
}
