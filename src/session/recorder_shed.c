// SPDX-License-Identifier: BSD-2-Clause
#include "session/recorder_shed.h"

#include <signal.h>

#include "profile/sample_type.h"

enum sum_kind {
	SUM_OF_SAMPLES,
	SUM_OF_WAITS,
	SUM_OF_ACCESSES,
};

struct ranked_sum {
	void *sum;
	float share; /* its largest, of any of the totals */
	enum sum_kind kind;
};

struct sum_ranking {
	const struct recorder *recorder;
	double weights[EVENT_LIMIT];
	double misses_after_waits[EVENT_LIMIT]; /* by curve */
	double off_cpu_ns;
	ARRAY(struct ranked_sum) list;
};

static int add_samples(struct recorder *recorder, struct trace_key key,
		       const struct sample_sum *from)
{
	struct sample_sum *into =
		dict_get_sized(&recorder->samples, &key, recorder->nr_events * sizeof(*into));

	for (size_t event = 0; into && event < recorder->nr_events; event++)
		sample_sum_add(&into[event], from[event]);
	return into ? 0 : -ENOMEM;
}

/* Each of these three moves a sum to another key. */

static int move_samples(struct recorder *recorder, struct sample_sum *sums, struct trace_key to)
{
	if (add_samples(recorder, to, sums))
		return -ENOMEM;
	dict_remove(&recorder->samples, sums);
	return 0;
}

static int move_waits(struct recorder *recorder, struct trace_waits_dict *dict,
		      struct trace_waits *from, struct trace_key to)
{
	struct trace_waits *into = dict_get_sized(dict, &to, recorder_waits_size(recorder));

	if (!into)
		return -ENOMEM;
	into->samples += from->samples;
	into->waits += from->waits;
	into->off_cpu_ns += from->off_cpu_ns;
	for (int age = 0; age < AGE_BUCKETS; age++) {
		into->time_ns[age] += from->time_ns[age];
		for (size_t i = 0; i < recorder->nr_curves; i++) {
			into->by_event[i].misses[age] += from->by_event[i].misses[age];
			into->by_event[i].samples[age] += from->by_event[i].samples[age];
		}
	}
	dict_remove(dict, from);
	return 0;
}

/* Its data address is lost. */
static int move_access(struct recorder *recorder, struct access_sum *from, struct trace_key to)
{
	struct sample_sum sums[EVENT_LIMIT] = {};

	sums[dict_key(&recorder->data.accesses, from)->event] = from->sum;
	if (from->sum.samples && add_samples(recorder, to, sums))
		return -ENOMEM;
	data_recorder_remove(&recorder->data, from);
	return 0;
}

static double misses_of(const struct age_misses *curve)
{
	double misses = 0;

	for (int age = 0; age < AGE_BUCKETS; age++)
		misses += (double)curve->misses[age];
	return misses;
}

static void add_up(struct sum_ranking *ranking)
{
	const struct recorder *recorder = ranking->recorder;

	dict_for_each(sums, &recorder->samples) {
		for (size_t event = 0; event < recorder->nr_events; event++)
			ranking->weights[event] += (double)sums[event].weight;
	}
	dict_for_each_entry(key, access, &recorder->data.accesses)
		ranking->weights[key->event] += (double)access->sum.weight;
	dict_for_each(waits, &recorder->waits) {
		ranking->off_cpu_ns += (double)waits->off_cpu_ns;
		for (size_t i = 0; i < recorder->nr_curves; i++)
			ranking->misses_after_waits[i] += misses_of(&waits->by_event[i]);
	}
}

static float share_of(double part, double whole)
{
	return (float)(part / MAX(whole, 1));
}

static bool can_be_cut(const struct kept_trace *trace)
{
	return trace && (trace->end != STACK_SHED || trace->nr_kernel || trace->nr_user);
}

size_t recorder_nr_cuttable(const struct recorder *recorder)
{
	size_t count = dict_len(&recorder->data.accesses);

	dict_for_each_key(key, &recorder->samples)
		count += can_be_cut(key->trace);
	dict_for_each_key(key, &recorder->waits)
		count += can_be_cut(key->trace);
	return count;
}

static int lightest_first(const void *first, const void *second)
{
	return COMPARE(((const struct ranked_sum *)first)->share,
		       ((const struct ranked_sum *)second)->share);
}

static int rank_sums(struct sum_ranking *ranking)
{
	const struct recorder *recorder = ranking->recorder;
	int ret = 0;

	add_up(ranking);
	dict_for_each_entry(key, sums, &recorder->samples) {
		float share = 0;

		for (size_t event = 0; event < recorder->nr_events; event++)
			share = MAX(share,
				    share_of((double)sums[event].weight, ranking->weights[event]));
		if (!ret && can_be_cut(key->trace))
			ret = array_append(&ranking->list, { sums, share, SUM_OF_SAMPLES });
	}
	dict_for_each_entry(key, waits, &recorder->waits) {
		float share = share_of((double)waits->off_cpu_ns, ranking->off_cpu_ns);

		for (size_t i = 0; i < recorder->nr_curves; i++)
			share = MAX(share, share_of(misses_of(&waits->by_event[i]),
						    ranking->misses_after_waits[i]));
		if (!ret && can_be_cut(key->trace))
			ret = array_append(&ranking->list, { waits, share, SUM_OF_WAITS });
	}
	dict_for_each_entry(key, access, &recorder->data.accesses) {
		float share = share_of((double)access->sum.weight, ranking->weights[key->event]);

		ret = ret ?: array_append(&ranking->list, { access, share, SUM_OF_ACCESSES });
	}
	array_sort(&ranking->list, lightest_first);
	return ret;
}

/* Every wait ends in the scheduler, so the leaf that tells of one is the user's. */
static int cut_key(struct recorder *recorder, const struct trace_key *key, bool is_wait,
		   struct trace_key *cut)
{
	struct trace *trace = traces_expand(&recorder->traces, key->trace, recorder->scratch);
	size_t leaf = is_wait ? trace->nr_kernel : 0;
	bool has_leaf =
		trace->end != STACK_SHED && leaf < (size_t)trace->nr_kernel + trace->nr_user;
	bool in_kernel = leaf < trace->nr_kernel;
	struct sample_key sample = *key->sample;
	const struct kept_trace *kept;

	*trace = (struct trace){ .end = STACK_SHED,
				 .nr_kernel = has_leaf && in_kernel,
				 .nr_user = has_leaf && !in_kernel };
	if (has_leaf)
		trace->frames[0] = trace->frames[leaf];
	else
		sample.thread = (struct sample_thread){};
	kept = traces_keep(&recorder->traces, trace);
	return kept ? recorder_key(recorder, sample, kept, cut) : -ENOMEM;
}

static int cut_sum(struct recorder *recorder, const struct ranked_sum *ranked)
{
	struct trace_key cut;

	switch (ranked->kind) {
	case SUM_OF_SAMPLES:
		return cut_key(recorder, dict_key_of(ranked->sum), false, &cut)
			       ?: move_samples(recorder, ranked->sum, cut);
	case SUM_OF_WAITS:
		return cut_key(recorder, dict_key_of(ranked->sum), true, &cut)
			       ?: move_waits(recorder, &recorder->waits, ranked->sum, cut);
	default:
		return move_access(recorder, ranked->sum,
				   ((const struct access_key *)dict_key_of(ranked->sum))->site);
	}
}

/* The coarsest go first, so that none is cut further after a finer one has joined it. */
static int stage_of(const struct ranked_sum *ranked)
{
	if (ranked->kind == SUM_OF_ACCESSES)
		return 2;
	return ((const struct trace_key *)dict_key_of(ranked->sum))->trace->end != STACK_SHED;
}

long recorder_cut_stacks(struct recorder *recorder, size_t spared)
{
	struct sum_ranking ranking = { .recorder = recorder };
	int ret = rank_sums(&ranking);
	size_t count = MIN(ranking.list.len / 2, sub_or_zero(ranking.list.len, spared));

	for (int stage = 0; stage <= 2; stage++) {
		for (size_t i = 0; !ret && i < count; i++) {
			struct ranked_sum *ranked = &ranking.list.at[i];

			if (!ranked->sum || stage_of(ranked) != stage)
				continue;
			ret = cut_sum(recorder, ranked);
			ranked->sum = NULL;
		}
	}
	array_free(&ranking.list);
	return ret ?: (long)count;
}

static void visit_owners(const struct recorder *recorder, const struct collector *collector,
			 owner_visit_fn *visit, void *context)
{
	collector_visit_owners(collector, visit, context);
	dict_for_each_key(key, &recorder->keys)
		visit(&key->owner, FOLD_BY_SAMPLES, 0, context);
	dict_for_each_entry(key, sums, &recorder->samples) {
		for (size_t event = 0; event < recorder->nr_events; event++)
			visit(&key->sample->owner, FOLD_BY_SAMPLES, (double)sums[event].samples,
			      context);
	}
	dict_for_each_entry(key, access, &recorder->data.accesses)
		visit(&key->site.sample->owner, FOLD_BY_SAMPLES, (double)access->sum.samples,
		      context);
}

static void find_ended(struct folds *folds)
{
	dict_for_each_entry(key, fold, &folds->by_owner)
		fold->has_ended = key->pid > 0 && kill((pid_t)key->pid, 0) && errno == ESRCH;
}

/* Returns 1 if `key` is to become `folded`. */
static int fold_key(struct recorder *recorder, const struct folds *folds,
		    const struct trace_key *key, struct trace_key *folded)
{
	struct sample_key sample = *key->sample;

	if (!folds_apply(folds, &sample.owner))
		return 0;
	sample.thread = (struct sample_thread){};
	return recorder_key(recorder, sample,
			    sample.owner.kind == CACHEBLAME_KIND_TASK ? key->trace : NULL, folded)
		       ?: 1;
}

static int fold_waits(struct recorder *recorder, const struct folds *folds,
		      struct trace_waits_dict *dict)
{
	struct trace_key folded;
	int ret = 0;

	dict_for_each_entry(key, waits, dict) {
		ret = ret ?: fold_key(recorder, folds, key, &folded);
		ret = ret == 1 ? move_waits(recorder, dict, waits, folded) : ret;
	}
	return ret;
}

static int fold_samples(struct recorder *recorder, const struct folds *folds)
{
	struct trace_key folded;
	int ret = 0;

	dict_for_each_entry(key, sums, &recorder->samples) {
		ret = ret ?: fold_key(recorder, folds, key, &folded);
		ret = ret == 1 ? move_samples(recorder, sums, folded) : ret;
	}
	/* An object is of one process. */
	dict_for_each_entry(key, access, &recorder->data.accesses) {
		ret = ret ?: fold_key(recorder, folds, &key->site, &folded);
		ret = ret == 1 ? move_access(recorder, access, folded) : ret;
	}
	return ret;
}

long recorder_fold_owners(struct recorder *recorder, struct collector *collector, bool only_ended,
			  size_t spared, const struct warnings *warnings,
			  struct cacheblame_error *err)
{
	CLEANUP(folds_free) struct folds folds = {};
	long count;
	int ret;

	visit_owners(recorder, collector, folds_add_to_totals, &folds);
	visit_owners(recorder, collector, folds_add_share, &folds);
	if (only_ended)
		find_ended(&folds);
	count = folds_choose(&folds, only_ended, spared);
	if (count <= 0)
		return count;
	/* What the programs still hold of a process that has ended would make a second row. */
	ret = collector_catch_up(collector, err) ?: collector_fold(collector, &folds, warnings) ?: fold_samples(recorder, &folds) ?:
	      fold_waits(recorder, &folds, &recorder->waits) ?: fold_waits(recorder, &folds, &recorder->open_waits);
	return ret ?: count;
}

static void mark(struct recorder *recorder, const struct trace_key *key)
{
	*dict_value(&recorder->keys, key->sample) = true;
	traces_mark(&recorder->traces, key->trace, TRACE_USED);
}

void recorder_sweep(struct recorder *recorder, struct collector *collector)
{
	dict_for_each(known, &recorder->ids)
		traces_mark(&recorder->traces, known->trace, TRACE_USED);
	dict_for_each_key(key, &recorder->samples)
		mark(recorder, key);
	dict_for_each_key(key, &recorder->waits)
		mark(recorder, key);
	dict_for_each_key(key, &recorder->open_waits)
		mark(recorder, key);
	dict_for_each_key(key, &recorder->data.accesses)
		mark(recorder, &key->site);

	dict_for_each(is_used, &recorder->keys) {
		if (*is_used)
			*is_used = false;
		else
			dict_remove(&recorder->keys, is_used);
	}
	traces_sweep(&recorder->traces);
	data_recorder_sweep(&recorder->data);
	collector_sweep_names(collector, &recorder->keys);
}
