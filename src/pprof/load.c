// SPDX-License-Identifier: BSD-2-Clause
#include "pprof/load.h"

#include "base/text.h"
#include "collect/rows.h"
#include "pprof/pprof.h"
#include "profile/merge.h"
#include "profile/namesakes.h"
#include "profile/overlap.h"

#define SEVERAL "several"

struct recording_key {
	uint64_t wall_ns;
	char host[sizeof(((struct recording *)NULL)->host)];
};

struct profile_load {
	const struct profile_filter *filter;
	bool several;
	size_t nr_parts;
	const char *first_path;
	struct profile *sum;
	const char *host;				     /* of the file that is being added */
	DICT(struct recording_key, const char *) recordings; /* the path that each came from */
	struct overlaps overlaps;
};

static bool admit(struct owner *owner, void *context)
{
	const struct profile_load *load = context;

	if (load->several && owner->kind == CACHEBLAME_KIND_TASK)
		owner->host = load->host;
	return filter_admits(load->filter, &load->sum->snapshot->aliases, owner);
}

static void blend(char *into, size_t size, const char *from)
{
	if (!streq(into, from))
		snprintf(into, size, SEVERAL);
}

static void blend_recordings(struct recording *into, const struct recording *from)
{
	if (into->unwind != from->unwind)
		into->unwind = CACHEBLAME_UNWIND_AUTO;
	blend(into->target, sizeof(into->target), from->target);
	blend(into->host, sizeof(into->host), from->host);
	blend(into->kernel, sizeof(into->kernel), from->kernel);
	blend(into->cpu_model, sizeof(into->cpu_model), from->cpu_model);
}

static int warn_of_repeat(struct profile_load *load, const struct profile *part, const char *path)
{
	struct recording_key key = { .wall_ns = part->snapshot->wall_ns };
	const char **earlier;

	snprintf(key.host, sizeof(key.host), "%s", part->recording.host);
	earlier = dict_get(&load->recordings, &key);
	if (!earlier)
		return -ENOMEM;
	if (*earlier)
		return warnings_add(&load->sum->snapshot->warnings, "merged-twice",
				    "%s and %s are the same recording, which now counts twice",
				    *earlier, path);
	*earlier = path;
	return 0;
}

static int warn_of_meanings(struct snapshot *sum, const struct snapshot *part)
{
	for (size_t i = 0; i < sum->nr_events; i++) {
		const struct event_info *a = &sum->events[i], *b = &part->events[i];

		if (a->presence == EVENT_PRESENT && b->presence == EVENT_PRESENT &&
		    !streq(a->meaning, b->meaning) &&
		    warnings_add(&sum->warnings, "merged-meanings",
				 "%s adds up two things: %s, and %s", a->name, a->meaning,
				 b->meaning))
			return -ENOMEM;
		if (a->subset_of != b->subset_of)
			sum->events[i].subset_of = -1;
	}
	return 0;
}

static int warn_of_frequencies(struct profile *sum, const struct profile *part)
{
	if (!sum->recording.frequency || sum->recording.frequency == part->recording.frequency)
		return 0;
	return warnings_add(
		&sum->snapshot->warnings, "merged-frequencies",
		"the frequency (`frequency`) is that of the first profile, and others differ");
}

static int add_part(struct profile_load *load, const struct profile *part, const char *path,
		    struct cacheblame_error *err)
{
	int ret = 0;

	if (load->sum)
		ret = profile_check_mergeable(load->sum, load->first_path, part, path, err);
	else
		load->sum = profile_new_like(part);
	if (ret)
		return ret;
	if (!load->sum)
		return fail_no_memory(err);
	load->nr_parts++;
	load->host = *part->recording.host ? part->recording.host : path;
	blend_recordings(&load->sum->recording, &part->recording);
	load->sum->recording.whole_run &= load->nr_parts == 1;
	if (aliases_merge(&load->sum->snapshot->aliases, &part->snapshot->aliases) ||
	    warn_of_repeat(load, part, path) || warn_of_frequencies(load->sum, part) ||
	    warn_of_meanings(load->sum->snapshot, part->snapshot) ||
	    overlaps_add(&load->overlaps, part, path, load->filter) ||
	    profile_merge(load->sum, part, admit, load))
		return fail_no_memory(err);
	if (load->several)
		dict_free(&load->sum->snapshot->pressure);
	return 0;
}

/* The totals of sampling, for the processes that are left. */
static void recount(struct profile *profile)
{
	struct snapshot *snapshot = profile->snapshot;
	struct sampling *sampling = snapshot->sampling;

	for (size_t i = 0; i < snapshot->nr_events; i++)
		sampling[i].samples = sampling[i].weight = 0;
	dict_for_each(sums, &profile->samples) {
		for (size_t i = 0; i < snapshot->nr_events; i++) {
			sampling[i].samples += sums[i].samples;
			sampling[i].weight += sums[i].weight;
		}
	}
	dict_for_each(curve, &snapshot->curves) {
		size_t event = dict_key(&snapshot->curves, curve)->event;

		for (int age = 0; !dict_len(&profile->samples) && age < AGE_BUCKETS; age++) {
			sampling[event].samples += curve->samples[age];
			sampling[event].weight += curve->misses[age];
		}
	}
	for (size_t i = 0; i < snapshot->nr_events; i++) {
		if (snapshot->events[i].sampled)
			sampling[i].lost = sub_or_zero(snapshot_total(snapshot, i, NULL).value,
						       sampling[i].weight);
	}
	snapshot->whole_machine = false;
}

static int fail_unmatched(const struct profile *profile, const struct profile_filter *filter,
			  struct cacheblame_error *err)
{
	struct suggestion nearest = { .typed = filter->nr_cgroups == 1 ? filter->cgroups[0] : "" };
	int ret = fail(err, -ENOENT, "no process matches the filters");

	dict_for_each(name, &profile->snapshot->aliases.by_id)
		suggestion_consider(&nearest, name);
	if (*nearest.typed && *nearest.best && !streq(nearest.best, nearest.typed))
		return with_remedy(err, ret, "did you mean %s?", nearest.best);
	return with_remedy(err, ret,
			   "try: cacheblame report --view processes   (those that there are)");
}

static int finish_filter(struct profile *profile, const struct profile_filter *filter,
			 struct cacheblame_error *err)
{
	if (!dict_len(&profile->snapshot->tasks) && !dict_len(&profile->samples) &&
	    !dict_len(&profile->waits))
		return fail_unmatched(profile, filter, err);
	if (filter_warn(filter, profile->snapshot))
		return fail_no_memory(err);
	recount(profile);
	profile->filtered = true;
	return 0;
}

int profile_read(const char *path, struct profile **profile, struct cacheblame_error *err)
{
	/* Not /dev/stdin, which cannot be opened if it is a socket or another user's pipe. */
	return streq(path, "-") ? pprof_read_stream(stdin, "standard input", profile, err)
				: pprof_read(path, profile, err);
}

static int load_sum(struct profile_load *load, next_profile_fn *next, void *context,
		    struct cacheblame_error *err)
{
	CLEANUP(profile_freep) struct profile *first = NULL, *part = NULL;
	const char *path = NULL;
	/* The first is added in another way if a second follows. */
	int ret = next(context, &first, &load->first_path, err) ?: next(context, &part, &path, err);

	if (ret || !first)
		return ret;
	load->several = part;
	if (!load->several && !filter_picks_owners(load->filter)) {
		load->sum = take(first);
		return 0;
	}
	ret = add_part(load, first, load->first_path, err);
	profile_free(take(first));
	while (!ret && part) {
		ret = add_part(load, part, path, err);
		profile_free(take(part));
		ret = ret ?: next(context, &part, &path, err);
	}
	if (ret)
		return ret;
	if (overlaps_warn(&load->overlaps, &load->sum->snapshot->warnings))
		return fail_no_memory(err);
	load->sum->nr_merged = load->several ? load->nr_parts : 0;
	return filter_picks_owners(load->filter) ? finish_filter(load->sum, load->filter, err) : 0;
}

/* By the warnings, since a sum that was written to a file keeps those. */
static void mark_overlaps(struct snapshot *snapshot)
{
	snapshot->overlaps = warnings_have(&snapshot->warnings, "merged-overlap") ||
			     warnings_have(&snapshot->warnings, "merged-twice");
}

static void load_free(struct profile_load *load)
{
	profile_free(load->sum);
	dict_free(&load->recordings);
	overlaps_free(&load->overlaps);
}

int profiles_load_from(next_profile_fn *next, void *context, const struct profile_filter *filter,
		       struct profile **profile, struct cacheblame_error *err)
{
	static const struct profile_filter everything;
	CLEANUP(load_free) struct profile_load load = { .filter = filter ?: &everything };
	int ret = load_sum(&load, next, context, err);

	if (ret || !load.sum)
		return ret;
	if (namesakes_separate(&load.sum, 1))
		ret = fail_no_memory(err);
	if (!ret && load.filter->no_inline)
		profile_fold_inlined(load.sum);
	if (!ret && filter_picks_sites(load.filter))
		ret = profile_focus(load.sum, load.filter, err);
	if (ret)
		return ret;
	mark_overlaps(load.sum->snapshot);
	*profile = take(load.sum);
	return 0;
}

struct path_cursor {
	const char *const *next, *const *end;
};

static int next_named(void *context, struct profile **part, const char **path,
		      struct cacheblame_error *err)
{
	struct path_cursor *cursor = context;

	if (cursor->next == cursor->end)
		return 0;
	*path = *cursor->next++;
	return profile_read(*path, part, err);
}

int profiles_load(const char *const *paths, size_t nr_paths, const struct profile_filter *filter,
		  struct profile **profile, struct cacheblame_error *err)
{
	if (!nr_paths)
		return fail_usage(err, "no profile was named");
	return profiles_load_from(next_named, &(struct path_cursor){ paths, paths + nr_paths },
				  filter, profile, err);
}
