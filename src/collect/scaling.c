// SPDX-License-Identifier: BSD-2-Clause
#include "collect/scaling.h"

#include "base/clock.h"

/*
 * A task that runs for only a few turns of multiplexing is scaled by luck, and too high on average
 * if its events come at its start. A crowd of such tasks is held to what its sums give.
 */
#define BRIEF_NS (20 * NS_PER_MS)
#define SMALLEST_CROWD 10

/* Tasks that are alike, from the closest likeness to the loosest. */
enum pool_level {
	LIKE_BRIEF, /* brief, and of one name and cgroup */
	LIKE_NAME,  /* of one name and cgroup */
	LIKE_CGROUP,
	LIKE_ANY,
	NR_LIKENESSES,
};

struct pool_key {
	uint64_t likeness;
	const char *comm;
	const char *cgroup;
};

struct pool {
	struct count sum;
	size_t members;
	double claimed; /* what its members would add to their raw counts, each scaled alone */
	double carry;	/* left over from rounding */
};

static bool is_brief(const struct count *count)
{
	return count->covered_ns + count->uncovered_ns < BRIEF_NS;
}

static struct pool_key key_of(const struct owner *owner, enum pool_level likeness)
{
	return (struct pool_key){ likeness, likeness <= LIKE_NAME ? owner->comm : NULL,
				  likeness <= LIKE_CGROUP ? owner->cgroup : NULL };
}

static struct pool *find_pool(const struct scaling *scaling, const struct owner *owner,
			      enum pool_level likeness)
{
	struct pool_key key = key_of(owner, likeness);

	return dict_find(&scaling->pools, &key);
}

static enum pool_level closest_for(const struct count *count)
{
	return is_brief(count) ? LIKE_BRIEF : LIKE_NAME;
}

/* The events of `uncovered_ns`, at the rate of `sample`. */
static double at_rate_of(const struct count *sample, uint64_t uncovered_ns)
{
	return (double)sample->raw * (double)uncovered_ns / (double)sample->covered_ns;
}

/* The uncovered time that has no estimate yet, at the speed of the covered time. */
static uint64_t unfilled_ns(const struct count *count)
{
	return count->uncovered_ns - count->filled_ns + count->slowed_ns;
}

/* At the task's own rate or, if it was never covered, that of the tasks most like it. */
static double claim_of(const struct scaling *scaling, const struct owner *owner,
		       const struct count *count)
{
	if (count->covered_ns)
		return at_rate_of(count, unfilled_ns(count));
	for (enum pool_level likeness = closest_for(count); likeness < NR_LIKENESSES; likeness++) {
		const struct pool *pool = find_pool(scaling, owner, likeness);

		if (pool->sum.covered_ns)
			return at_rate_of(&pool->sum, unfilled_ns(count));
	}
	return 0;
}

/* Idle is in no pool, or its long quiet hours would decide how the tasks' counts are scaled. */
static bool is_idle(const struct owner *owner)
{
	return owner->kind == CACHEBLAME_KIND_IDLE;
}

static int join_pools(struct scaling *scaling, const struct owner *owner, const struct count *count)
{
	for (enum pool_level likeness = closest_for(count); likeness < NR_LIKENESSES; likeness++) {
		struct pool_key key = key_of(owner, likeness);
		struct pool *pool = dict_get(&scaling->pools, &key);

		if (!pool)
			return -ENOMEM;
		count_add(&pool->sum, count);
		pool->members++;
	}
	return 0;
}

static bool has_gaps(const struct snapshot *snapshot, size_t event)
{
	dict_for_each(usage, &snapshot->tasks) {
		if (usage->counts[event].uncovered_ns)
			return true;
	}
	return false;
}

int scaling_prepare(struct scaling *scaling, const struct snapshot *snapshot, size_t event)
{
	*scaling = (struct scaling){};
	if (!has_gaps(snapshot, event))
		return 0;
	dict_for_each_entry(owner, usage, &snapshot->tasks) {
		const struct count *count = &usage->counts[event];

		if (!is_idle(owner) && (count->covered_ns || count->uncovered_ns) &&
		    join_pools(scaling, owner, count))
			return -ENOMEM;
	}
	dict_for_each_entry(owner, usage, &snapshot->tasks) {
		const struct count *count = &usage->counts[event];

		if (!is_idle(owner) && count->uncovered_ns && is_brief(count))
			find_pool(scaling, owner, LIKE_BRIEF)->claimed +=
				claim_of(scaling, owner, count);
	}
	return 0;
}

void scaling_free(struct scaling *scaling)
{
	dict_free(&scaling->pools);
}

uint64_t count_scaled_alone(const struct count *count)
{
	if (!count->uncovered_ns)
		return count->raw;
	if (!count->covered_ns)
		return 0;
	return count->raw + count->filled + whole_number(at_rate_of(count, unfilled_ns(count)));
}

uint64_t scaling_next(struct scaling *scaling, const struct owner *owner, const struct count *count)
{
	struct pool *pool;
	uint64_t whole;
	double claim;

	if (!count->uncovered_ns || is_idle(owner))
		return count_scaled_alone(count);
	pool = find_pool(scaling, owner, closest_for(count));
	claim = claim_of(scaling, owner, count);
	if (is_brief(count) && pool->members >= SMALLEST_CROWD && pool->sum.covered_ns && claim > 0)
		claim *= at_rate_of(&pool->sum, unfilled_ns(&pool->sum)) / pool->claimed;
	else if (count->covered_ns)
		return count_scaled_alone(count);

	whole = whole_number(claim + pool->carry);
	pool->carry += claim - (double)whole;
	return count->raw + count->filled + whole;
}
