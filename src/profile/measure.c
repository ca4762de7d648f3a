// SPDX-License-Identifier: BSD-2-Clause
#include "profile/measure.h"

#include "base/append.h"
#include "collect/rows.h"

static const struct {
	const char *name;
	bool follows_event;
} kinds[] = {
	[MEASURE_EVENT] = { "", true },
	[MEASURE_SAMPLES] = { "-samples", true },
	[MEASURE_OFF_CPU] = { "off-cpu", false },
	[MEASURE_WAITS] = { "waits", false },
	[MEASURE_WAIT_SAMPLES] = { "wait-samples", false },
	[MEASURE_RELOAD] = { "-reload", true },
};

static void add(struct measures *measures, enum measure_kind kind, size_t event)
{
	measures->at[measures->len++] = (struct measure){ kind, event };
}

void measures_of(const struct snapshot *snapshot, struct measures *measures)
{
	measures->len = 0;
	for (size_t i = 0; i < snapshot->nr_events; i++) {
		if (!snapshot->events[i].sampled)
			continue;
		add(measures, MEASURE_EVENT, i);
		add(measures, MEASURE_SAMPLES, i);
	}
	if (!snapshot->has_waits)
		return;
	add(measures, MEASURE_OFF_CPU, 0);
	add(measures, MEASURE_WAITS, 0);
	add(measures, MEASURE_WAIT_SAMPLES, 0);
	for (size_t i = 0; i < snapshot->nr_events; i++) {
		if (snapshot->sampling[i].has_reload)
			add(measures, MEASURE_RELOAD, i);
	}
}

size_t profile_main_event(const struct profile *profile)
{
	const struct snapshot *snapshot = profile->snapshot;
	size_t found = snapshot_lead_event(snapshot);

	for (size_t i = snapshot->nr_events; i--;) {
		const struct event *event = &snapshot->events[i], *best = &snapshot->events[found];

		if (event->sampled &&
		    (!best->sampled || event->role == ROLE_MISS || best->role != ROLE_MISS))
			found = i;
	}
	return found;
}

const char *measure_name(const struct snapshot *snapshot, struct measure measure,
			 char name[MEASURE_NAME_SIZE])
{
	snprintf(name, MEASURE_NAME_SIZE, "%s%s",
		 kinds[measure.kind].follows_event ? snapshot->events[measure.event].name : "",
		 kinds[measure.kind].name);
	return name;
}

bool measure_is_time(const struct snapshot *snapshot, struct measure measure)
{
	if (measure.kind == MEASURE_EVENT || measure.kind == MEASURE_RELOAD)
		return snapshot->events[measure.event].nanoseconds;
	return measure.kind == MEASURE_OFF_CPU;
}

static bool answers_to(const struct profile *profile, struct measure measure, const char *name)
{
	enum event_role role = profile->snapshot->events[measure.event].role;
	char own[MEASURE_NAME_SIZE];

	if (streq(measure_name(profile->snapshot, measure, own), name))
		return true;
	if (measure.kind == MEASURE_EVENT)
		return (role == ROLE_MISS && streq(name, "misses")) ||
		       (role == ROLE_ACCESS && streq(name, "accesses"));
	if (measure.kind == MEASURE_SAMPLES)
		return streq(name, "samples") && measure.event == profile_main_event(profile);
	return measure.kind == MEASURE_RELOAD && streq(name, "reload");
}

static const char *why_absent(const struct profile *profile, const char *name)
{
	const struct snapshot *snapshot = profile->snapshot;
	bool reload = streq(name, "reload");

	if ((reload || streq(name, "off-cpu") || streq(name, "waits")) && !snapshot->has_waits)
		return "waits were not recorded (--mode on-cpu)";
	if (reload)
		return profile->recording.frequency ? "it needs a period, and -F was given"
						    : "it is measured for miss events only";
	if (streq(name, "misses") || streq(name, "accesses"))
		return "no such event was sampled";
	for (size_t i = 0; i < snapshot->nr_events; i++) {
		if (streq(snapshot->events[i].name, name))
			return "that event was not sampled";
	}
	return NULL;
}

static int fail_absent(const struct profile *profile, const struct measures *measures,
		       const char *name, struct cacheblame_error *err)
{
	const char *why = why_absent(profile, name);
	char list[400] = "", own[MEASURE_NAME_SIZE];

	for (size_t i = 0; i < measures->len; i++)
		append(list, sizeof(list), "%s%s", i ? ", " : "",
		       measure_name(profile->snapshot, measures->at[i], own));
	return with_remedy(err,
			   fail(err, -ENODATA, "this profile has no value '%s'%s%s", name,
				why ? ": " : "", why ?: ""),
			   "it has: %s", *list ? list : "exact counts only");
}

int measure_find(const struct profile *profile, const char *name, struct measure *measure,
		 struct cacheblame_error *err)
{
	const struct snapshot *snapshot = profile->snapshot;
	size_t main_event = profile_main_event(profile);
	struct measures measures;

	if (!name) {
		bool only_waits = snapshot->has_waits &&
				  (profile->recording.mode == CACHEBLAME_MODE_OFF_CPU ||
				   !snapshot->events[main_event].sampled);

		*measure = (struct measure){ only_waits ? MEASURE_OFF_CPU : MEASURE_EVENT,
					     main_event };
		return 0;
	}
	measures_of(snapshot, &measures);
	for (size_t i = 0; i < measures.len; i++) {
		if (!answers_to(profile, measures.at[i], name))
			continue;
		*measure = measures.at[i];
		if (!kinds[measure->kind].follows_event)
			measure->event = main_event;
		return 0;
	}
	return fail_absent(profile, &measures, name, err);
}

struct sample_sum measure_samples(struct measure measure, const struct sample_sum *sums)
{
	struct sample_sum sum = sums[measure.event];

	if (measure.kind == MEASURE_SAMPLES)
		sum.weight = sum.samples;
	return measure_of_waits(measure) ? (struct sample_sum){} : sum;
}

struct sample_sum measure_wait(struct measure measure, const struct wait_sum *wait,
			       const struct site_reloads *reloads)
{
	switch (measure.kind) {
	case MEASURE_OFF_CPU:
		return (struct sample_sum){ wait->samples, wait->off_cpu_ns };
	case MEASURE_WAITS:
		return (struct sample_sum){ wait->samples, wait->waits };
	case MEASURE_WAIT_SAMPLES:
		return (struct sample_sum){ wait->samples, wait->samples };
	case MEASURE_RELOAD:
		return (struct sample_sum){ wait->samples,
					    site_reload_of(&reloads[measure.event], wait) };
	default:
		return (struct sample_sum){};
	}
}
