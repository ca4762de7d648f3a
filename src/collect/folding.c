// SPDX-License-Identifier: BSD-2-Clause
#include "collect/folding.h"

static double sum_of_ages(const uint64_t misses[AGE_BUCKETS])
{
	double sum = 0;

	for (int age = 0; age < AGE_BUCKETS; age++)
		sum += (double)misses[age];
	return sum;
}

void snapshot_visit_owners(const struct snapshot *snapshot, owner_visit_fn *visit, void *context)
{
	dict_for_each_entry(owner, usage, &snapshot->tasks) {
		visit(owner, FOLD_BY_TIME, (double)usage->on_cpu_ns, context);
		for (size_t i = 0; i < snapshot->nr_events; i++)
			visit(owner, FOLD_BY_COUNTS + i, (double)usage->counts[i].raw, context);
	}
	dict_for_each_entry(key, curve, &snapshot->curves)
		visit(&key->owner, FOLD_BY_CURVES, sum_of_ages(curve->misses), context);
	dict_for_each_entry(key, votes, &snapshot->votes)
		visit(&key->evictor, FOLD_BY_VOTES, sum_of_ages(votes->misses), context);
	dict_for_each_entry(key, pressure, &snapshot->pressure)
		visit(&key->owner, FOLD_BY_PRESSURE, (double)pressure->misses, context);
	dict_for_each_entry(key, delay, &snapshot->delays) {
		visit(&key->victim, FOLD_BY_DELAYS, (double)delay->ns, context);
		visit(&key->holder, FOLD_BY_DELAYS, (double)delay->ns, context);
	}
}

static bool is_process(const struct owner *owner)
{
	return owner->pid != NO_ID || owner->start_ns;
}

static uint64_t hash_name(const char *name)
{
	return name ? hash_bytes(name, strlen(name)) : 0;
}

/* The pointers to names differ from one pool to the next. Two rows with one hash fold together. */
static struct fold_key key_of(const struct owner *owner)
{
	return (struct fold_key){ owner->start_ns, owner->pid,
				  is_process(owner)
					  ? 0
					  : 3 * hash_name(owner->comm) + hash_name(owner->cgroup) };
}

void folds_add_to_totals(const struct owner *owner UNUSED, size_t measure, double amount,
			 void *context)
{
	((struct folds *)context)->totals[measure] += amount;
}

void folds_add_share(const struct owner *owner, size_t measure, double amount, void *context)
{
	const struct fold_key key = key_of(owner);
	struct folds *folds = context;
	struct fold *fold;

	if (owner->kind != CACHEBLAME_KIND_TASK)
		return;
	fold = dict_get(&folds->by_owner, &key);
	folds->failed |= !fold;
	if (fold && amount > 0)
		fold->share += amount / folds->totals[measure];
}

static int lightest_first(const void *first, const void *second)
{
	return COMPARE((*(struct fold *const *)first)->share,
		       (*(struct fold *const *)second)->share);
}

long folds_choose(struct folds *folds, bool only_ended, size_t spared)
{
	CLEANUP(array_free) ARRAY(struct fold *) ranked = {};

	dict_for_each(fold, &folds->by_owner) {
		if (fold->has_ended || !only_ended)
			folds->failed |= array_append(&ranked, fold) != 0;
	}
	if (folds->failed)
		return -ENOMEM;
	array_sort(&ranked, lightest_first);
	ranked.len = MIN(ranked.len / 2, sub_or_zero(ranked.len, spared));
	array_for_each(fold, &ranked)
		(*fold)->chosen = true;
	return (long)ranked.len;
}

static bool is_chosen(const struct folds *folds, const struct owner *owner)
{
	const struct fold_key key = key_of(owner);
	const struct fold *fold = dict_find(&folds->by_owner, &key);

	return fold && fold->chosen && owner->kind == CACHEBLAME_KIND_TASK && owner->cpu == NO_ID;
}

bool folds_apply(const struct folds *folds, struct owner *owner)
{
	struct owner row = owner_of_kind(CACHEBLAME_KIND_OVERFLOW);

	if (!is_chosen(folds, owner))
		return false;
	if (is_process(owner)) {
		folds->name(owner, folds->names);
		row.kind = CACHEBLAME_KIND_TASK;
		row.comm = owner->comm;
		row.cgroup = owner->cgroup;
	}
	*owner = is_chosen(folds, &row) ? owner_of_kind(CACHEBLAME_KIND_OVERFLOW) : row;
	return true;
}

static bool fold_owner(struct owner *owner, void *folds)
{
	folds_apply(folds, owner);
	return true;
}

/* A group's contrasts do not follow from its members'. Those by name and cgroup stay true. */
static int copy_contrasts(struct snapshot *into, const struct snapshot *from,
			  const struct folds *folds)
{
	dict_for_each_entry(key, contrast, &from->contrasts) {
		struct contrast *copy;

		if (key->by == CACHEBLAME_BY_PROCESS &&
		    (is_chosen(folds, &key->victim) || is_chosen(folds, &key->neighbour)))
			continue;
		copy = snapshot_contrast(into, *key);
		if (!copy)
			return -ENOMEM;
		*copy = *contrast;
	}
	return 0;
}

/* In a blend of programs, one that misses often in short slices would pass for reload. */
static void drop_blended_curves(struct snapshot *snapshot)
{
	dict_for_each_entry(key, curve, &snapshot->curves) {
		if (key->owner.kind == CACHEBLAME_KIND_OVERFLOW)
			dict_remove(&snapshot->curves, curve);
	}
	dict_for_each_entry(key, votes, &snapshot->votes) {
		if (key->victim.owner.kind == CACHEBLAME_KIND_OVERFLOW)
			dict_remove(&snapshot->votes, votes);
	}
}

struct snapshot *snapshot_fold(const struct snapshot *from, const struct folds *folds)
{
	CLEANUP(snapshot_freep) struct snapshot *folded = NULL;
	struct snapshot without_contrasts = *from;

	without_contrasts.contrasts = (struct contrasts){};
	folded = snapshot_rewrite(&without_contrasts, fold_owner, (void *)folds);
	if (!folded || copy_contrasts(folded, from, folds))
		return NULL;
	drop_blended_curves(folded);
	return take(folded);
}

void folds_free(struct folds *folds)
{
	dict_free(&folds->by_owner);
}

size_t snapshot_bytes(const struct snapshot *snapshot)
{
	return dict_bytes(&snapshot->strings) + dict_bytes(&snapshot->tasks) +
	       dict_bytes(&snapshot->curves) + dict_bytes(&snapshot->votes) +
	       dict_bytes(&snapshot->pressure) + dict_bytes(&snapshot->contrasts) +
	       dict_bytes(&snapshot->delays);
}
