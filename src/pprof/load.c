// SPDX-License-Identifier: BSD-2-Clause
#include "pprof/load.h"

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

	strncpy(key.host, part->recording.host, sizeof(key.host));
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
	load->host = *part->recording.host ? part->recording.host : path;
	blend_recordings(&load->sum->recording, &part->recording);
	if (aliases_merge(&load->sum->snapshot->aliases, &part->snapshot->aliases) ||
	    warn_of_repeat(load, part, path) || warn_of_frequencies(load->sum, part) ||
	    warn_of_meanings(load->sum->snapshot, part->snapshot) ||
	    overlaps_add(&load->overlaps, part, path, load->filter) ||
	    profile_merge(load->sum, part, admit, load))
		return fail_no_memory(err);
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

static int finish_filter(struct profile *profile, struct cacheblame_error *err)
{
	if (!dict_len(&profile->snapshot->tasks) && !dict_len(&profile->samples) &&
	    !dict_len(&profile->waits))
		return with_remedy(
			err, fail(err, -ENOENT, "no process matches the filters"),
			"try: cacheblame report --view processes   (those that there are)");
	recount(profile);
	profile->filtered = true;
	return 0;
}

static int read_part(const char *path, struct profile **part, struct cacheblame_error *err)
{
	/* Not /dev/stdin, which cannot be opened if it is a socket or another user's pipe. */
	return streq(path, "-") ? pprof_read_stream(stdin, "standard input", part, err)
				: pprof_read(path, part, err);
}

static int load_sum(struct profile_load *load, const char *const *paths, size_t nr_paths,
		    struct cacheblame_error *err)
{
	if (!load->several && !filter_picks_owners(load->filter))
		return read_part(paths[0], &load->sum, err);
	for (size_t i = 0; i < nr_paths; i++) {
		CLEANUP(profile_freep) struct profile *part = NULL;
		int ret = read_part(paths[i], &part, err) ?: add_part(load, part, paths[i], err);

		if (ret)
			return ret;
		if (load->several)
			dict_free(&load->sum->snapshot->pressure);
	}
	if (overlaps_warn(&load->overlaps, &load->sum->snapshot->warnings))
		return fail_no_memory(err);
	load->sum->nr_merged = load->several ? nr_paths : 0;
	return filter_picks_owners(load->filter) ? finish_filter(load->sum, err) : 0;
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

int profiles_load(const char *const *paths, size_t nr_paths, const struct profile_filter *filter,
		  struct profile **profile, struct cacheblame_error *err)
{
	static const struct profile_filter everything;
	CLEANUP(load_free) struct profile_load load = { .filter = filter ?: &everything };
	int ret;

	if (!nr_paths)
		return fail_usage(err, "no profile was named");
	load.several = nr_paths > 1;
	load.first_path = paths[0];
	ret = load_sum(&load, paths, nr_paths, err);
	if (!ret && namesakes_separate(&load.sum, 1))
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
