// SPDX-License-Identifier: BSD-2-Clause
#include "tui/live/recent.h"

#include "collect/rows.h"
#include "output/must.h"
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

static void add_rate(struct recent *recent, const struct owner *owner, enum cacheblame_by by,
		     float rate)
{
	uint64_t id = row_identity(owner, by);

	must(dict_get(&recent->trends, &id))->rates[TREND_LENGTH - 1] += rate;
}

static void add_to_ancestors(struct recent *recent, struct owner owner, float rate)
{
	CLEANUP(freep) char *path = must(strdup(owner.cgroup ?: ""));

	owner.cgroup = path;
	while (*path == '/' && path[1]) {
		path[MAX(strrchr(path, '/') - path, 1)] = '\0';
		add_rate(recent, &owner, CACHEBLAME_BY_CGROUP, rate);
	}
}

static float rate_of(const struct snapshot *snapshot, const struct usage *usage)
{
	struct figure figure = usage_figure(snapshot, usage, snapshot_primary_event(snapshot));

	return (float)figure.value * NS_PER_S / (float)MAX(snapshot->duration_ns, 1);
}

/* For every view, so that each has its past when it is first shown. */
static void add_trends(struct recent *recent, const struct snapshot *snapshot)
{
	age_trends(recent);
	dict_for_each_entry(owner, usage, &snapshot->tasks) {
		float rate = rate_of(snapshot, usage);

		if (rate == 0)
			continue;
		for (enum cacheblame_by by = 0; by < CACHEBLAME_BY_CPU; by++)
			add_rate(recent, owner, by, rate);
		add_to_ancestors(recent, *owner, rate);
	}
	dict_for_each_entry(owner, usage, &snapshot->cpus)
		add_rate(recent, owner, CACHEBLAME_BY_CPU, rate_of(snapshot, usage));
}

static void add_to_window(struct recent *recent, const struct snapshot *snapshot)
{
	struct snapshot curves = *snapshot;
	uint64_t end_ns = snapshot->began_ns + snapshot->duration_ns;

	while (recent->window.len && recent->window.at[0]->began_ns + RELOAD_WINDOW_NS < end_ns) {
		snapshot_free(recent->window.at[0]);
		memmove(recent->window.at, recent->window.at + 1,
			--recent->window.len * sizeof(void *));
	}
	curves.tasks = curves.cpus = (struct usage_dict){};
	curves.pressure = (struct pressure_dict){};
	must_append(&recent->window, must(snapshot_rewrite(&curves, NULL, NULL)));
}

/* An earlier interval lends its curves and warnings, and none of its time or counts. */
static void lend(struct snapshot *frame, const struct snapshot *earlier)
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
		if (!warnings_have(&frame->warnings, warning->code))
			must_warn(&older, warning->code, "a moment ago, %s", warning->message);
	}
	must_succeed(warnings_merge(&frame->warnings, &older));
	must_succeed(snapshot_merge(frame, &curves, NULL, NULL));
}

void recent_add(struct recent *recent, const struct snapshot *snapshot)
{
	struct snapshot *frame = must(snapshot_rewrite(snapshot, NULL, NULL));

	add_trends(recent, snapshot);
	add_to_window(recent, snapshot);
	for (size_t i = recent->window.len - 1; i--;)
		lend(frame, recent->window.at[i]);
	snapshot_free(recent->frame);
	recent->frame = frame;
	recent->intervals++;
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
