// SPDX-License-Identifier: BSD-2-Clause
#include "tui/live/recent.h"

#include "collect/rows.h"
#include "tui/identity.h"

uint64_t row_identity(const struct owner *owner, enum cacheblame_by by)
{
	const struct owner key = owner_reduce(owner, by);
	const uint64_t numbers[] = { by, key.kind, key.pid, key.tid, key.cpu, key.start_ns };
	uint64_t id = IDENTITY_SEED;

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		id = identity_add(id, numbers[i]);
	return identity_add_text(identity_add_text(id, key.pid == NO_ID ? key.comm : NULL),
				 key.cgroup);
}

const struct trend *recent_trend(const struct recent *recent, uint64_t identity)
{
	return dict_find(&recent->trends, &identity);
}

static void age_trends(struct recent *recent)
{
	dict_for_each(trend, &recent->trends) {
		bool alive = false;

		for (int i = 0; i + 1 < TREND_LENGTH; i++) {
			trend->rates[i] = trend->rates[i + 1];
			alive |= trend->rates[i] > 0;
		}
		trend->rates[TREND_LENGTH - 1] = 0;
		if (!alive)
			dict_remove(&recent->trends, trend);
	}
}

static int add_rate(struct recent *recent, const struct owner *owner, enum cacheblame_by by,
		    float rate)
{
	uint64_t id = row_identity(owner, by);
	struct trend *trend = dict_get(&recent->trends, &id);

	if (!trend)
		return -ENOMEM;
	trend->rates[TREND_LENGTH - 1] += rate;
	return 0;
}

static int add_to_ancestors(struct recent *recent, struct owner owner, float rate)
{
	CLEANUP(freep) char *path = strdup(owner.cgroup ?: "");
	int result = path ? 0 : -ENOMEM;

	owner.cgroup = path;
	while (!result && *path == '/' && path[1]) {
		path[MAX(strrchr(path, '/') - path, 1)] = '\0';
		result = add_rate(recent, &owner, CACHEBLAME_BY_CGROUP, rate);
	}
	return result;
}

static float rate_of(const struct snapshot *snapshot, const struct usage *usage)
{
	struct figure figure = usage_figure(snapshot, usage, snapshot_primary_event(snapshot));

	return (float)figure.value * NS_PER_S / (float)MAX(snapshot->duration_ns, 1);
}

/* For every view, so that each has its past when it is first shown. */
static int add_trends(struct recent *recent, const struct snapshot *snapshot)
{
	int result = 0;

	age_trends(recent);
	dict_for_each_entry(owner, usage, &snapshot->tasks) {
		float rate = rate_of(snapshot, usage);

		if (rate == 0)
			continue;
		for (enum cacheblame_by by = 0; by < CACHEBLAME_BY_CPU; by++)
			result = result ?: add_rate(recent, owner, by, rate);
		result = result ?: add_to_ancestors(recent, *owner, rate);
	}
	dict_for_each(usage, &snapshot->cpus)
		result = result
				 ?: add_rate(recent, dict_key(&snapshot->cpus, usage),
					     CACHEBLAME_BY_CPU, rate_of(snapshot, usage));
	return result;
}

static int add_to_window(struct recent *recent, const struct snapshot *snapshot)
{
	struct snapshot curves = *snapshot, **slot;
	uint64_t end_ns = snapshot->began_ns + snapshot->duration_ns;

	while (recent->window.len && recent->window.at[0]->began_ns + RELOAD_WINDOW_NS < end_ns) {
		snapshot_free(recent->window.at[0]);
		memmove(recent->window.at, recent->window.at + 1,
			--recent->window.len * sizeof(void *));
	}
	curves.tasks = curves.cpus = (struct usage_dict){};
	curves.pressure = (struct pressure_dict){};
	slot = array_push(&recent->window);
	if (!slot)
		return -ENOMEM;
	*slot = snapshot_rewrite(&curves, NULL, NULL);
	recent->window.len -= !*slot;
	return *slot ? 0 : -ENOMEM;
}

/* An earlier interval lends its curves and warnings, and none of its time or counts. */
static int lend(struct snapshot *frame, const struct snapshot *earlier)
{
	const struct snapshot curves = {
		.whole_machine = frame->whole_machine,
		.has_runqueue = frame->has_runqueue,
		.has_delays = frame->has_delays,
		.events = frame->events,
		.sampling = earlier->sampling,
		.curves = earlier->curves,
		.votes = earlier->votes,
		.contrasts = earlier->contrasts,
	};
	CLEANUP(warnings_free) struct warnings older = {};

	/* The figures in a warning change with each interval, so only the latest stays. */
	array_for_each(warning, &earlier->warnings.list) {
		if (!warnings_have(&frame->warnings, warning->code) &&
		    warnings_add(&older, warning->code, "a moment ago, %s", warning->message))
			return -ENOMEM;
	}
	return warnings_merge(&frame->warnings, &older)
		       ?: snapshot_merge(frame, &curves, NULL, NULL);
}

int recent_add(struct recent *recent, const struct snapshot *snapshot)
{
	CLEANUP(snapshot_freep) struct snapshot *frame = snapshot_rewrite(snapshot, NULL, NULL);

	if (!frame || add_trends(recent, snapshot) || add_to_window(recent, snapshot))
		return -ENOMEM;
	for (size_t i = recent->window.len - 1; i--;) {
		if (lend(frame, recent->window.at[i]))
			return -ENOMEM;
	}
	snapshot_free(recent->frame);
	recent->frame = take(frame);
	recent->intervals++;
	return 0;
}

void recent_free(struct recent *recent)
{
	array_for_each(snapshot, &recent->window)
		snapshot_free(*snapshot);
	array_free(&recent->window);
	dict_free(&recent->trends);
	snapshot_free(recent->frame);
	*recent = (struct recent){};
}
