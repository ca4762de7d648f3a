// SPDX-License-Identifier: BSD-2-Clause
#include "profile/sample_type.h"

#include "base/append.h"
#include "collect/rows.h"

static const struct {
	const char *name;
	bool follows_event;
} kinds[] = {
	[SAMPLE_TYPE_EVENT] = { "", true },
	[SAMPLE_TYPE_SAMPLES] = { "-samples", true },
	[SAMPLE_TYPE_OFF_CPU] = { "off-cpu", false },
	[SAMPLE_TYPE_WAITS] = { "waits", false },
	[SAMPLE_TYPE_WAIT_SAMPLES] = { "wait-samples", false },
	[SAMPLE_TYPE_RELOAD] = { "-reload", true },
};

static void add(struct sample_types *types, enum sample_type_kind kind, size_t event)
{
	types->at[types->len++] = (struct sample_type){ kind, event };
}

void sample_types_of(const struct snapshot *snapshot, struct sample_types *types)
{
	types->len = 0;
	for (size_t i = 0; i < snapshot->nr_events; i++) {
		if (!snapshot->events[i].sampled)
			continue;
		add(types, SAMPLE_TYPE_EVENT, i);
		add(types, SAMPLE_TYPE_SAMPLES, i);
	}
	if (!snapshot->has_waits)
		return;
	add(types, SAMPLE_TYPE_OFF_CPU, 0);
	add(types, SAMPLE_TYPE_WAITS, 0);
	add(types, SAMPLE_TYPE_WAIT_SAMPLES, 0);
	for (size_t i = 0; i < snapshot->nr_events; i++) {
		if (snapshot->sampling[i].has_reload)
			add(types, SAMPLE_TYPE_RELOAD, i);
	}
}

size_t profile_main_event(const struct profile *profile)
{
	const struct snapshot *snapshot = profile->snapshot;
	size_t found = snapshot_primary_event(snapshot);

	for (size_t i = snapshot->nr_events; i--;) {
		const struct event_info *event = &snapshot->events[i],
					*best = &snapshot->events[found];

		if (event->sampled &&
		    (!best->sampled || event->role == ROLE_MISS || best->role != ROLE_MISS))
			found = i;
	}
	return found;
}

const char *sample_type_name(const struct snapshot *snapshot, struct sample_type sample_type,
			     char name[SAMPLE_TYPE_NAME_SIZE])
{
	snprintf(name, SAMPLE_TYPE_NAME_SIZE, "%s%s",
		 kinds[sample_type.kind].follows_event ? snapshot->events[sample_type.event].name
						       : "",
		 kinds[sample_type.kind].name);
	return name;
}

bool sample_type_is_time(const struct snapshot *snapshot, struct sample_type sample_type)
{
	if (sample_type.kind == SAMPLE_TYPE_EVENT || sample_type.kind == SAMPLE_TYPE_RELOAD)
		return snapshot->events[sample_type.event].nanoseconds;
	return sample_type.kind == SAMPLE_TYPE_OFF_CPU;
}

static bool answers_to(const struct profile *profile, struct sample_type sample_type,
		       const char *name)
{
	enum event_role role = profile->snapshot->events[sample_type.event].role;
	char own[SAMPLE_TYPE_NAME_SIZE];

	if (streq(sample_type_name(profile->snapshot, sample_type, own), name))
		return true;
	if (sample_type.kind == SAMPLE_TYPE_EVENT)
		return (role == ROLE_MISS && streq(name, "misses")) ||
		       (role == ROLE_ACCESS && streq(name, "accesses"));
	if (sample_type.kind == SAMPLE_TYPE_SAMPLES)
		return streq(name, "samples") && sample_type.event == profile_main_event(profile);
	return sample_type.kind == SAMPLE_TYPE_RELOAD && streq(name, "reload");
}

static const char *why_absent(const struct profile *profile, const char *name)
{
	const struct snapshot *snapshot = profile->snapshot;
	bool reload = streq(name, "reload");

	if ((reload || streq(name, "off-cpu") || streq(name, "waits")) && !snapshot->has_waits)
		return snapshot_is_simulated(snapshot) ? "a simulation has no waits"
						       : "waits were not recorded (`mode` on-cpu)";
	if (reload)
		return profile->recording.frequency ? "it needs a period, and `frequency` was given"
						    : "it is measured for miss events only";
	if (streq(name, "misses") || streq(name, "accesses"))
		return "no such event was sampled";
	for (size_t i = 0; i < snapshot->nr_events; i++) {
		if (streq(snapshot->events[i].name, name))
			return "that event was not sampled";
	}
	return NULL;
}

static int fail_absent(const struct profile *profile, const struct sample_types *types,
		       const char *name, struct cacheblame_error *err)
{
	const char *why = why_absent(profile, name);
	char list[400] = "", own[SAMPLE_TYPE_NAME_SIZE];

	for (size_t i = 0; i < types->len; i++)
		append(list, sizeof(list), "%s%s", i ? ", " : "",
		       sample_type_name(profile->snapshot, types->at[i], own));
	return with_remedy(err,
			   fail(err, -ENODATA, "this profile has no value '%s'%s%s", name,
				why ? ": " : "", why ?: ""),
			   "it has: %s", *list ? list : "exact counts only");
}

int sample_type_find(const struct profile *profile, const char *name,
		     struct sample_type *sample_type, struct cacheblame_error *err)
{
	const struct snapshot *snapshot = profile->snapshot;
	size_t main_event = profile_main_event(profile);
	struct sample_types types;

	if (!name) {
		bool only_waits = snapshot->has_waits &&
				  (profile->recording.mode == CACHEBLAME_MODE_OFF_CPU ||
				   !snapshot->events[main_event].sampled);

		*sample_type =
			(struct sample_type){ only_waits ? SAMPLE_TYPE_OFF_CPU : SAMPLE_TYPE_EVENT,
					      main_event };
		return 0;
	}
	sample_types_of(snapshot, &types);
	for (size_t i = 0; i < types.len; i++) {
		if (!answers_to(profile, types.at[i], name))
			continue;
		*sample_type = types.at[i];
		if (!kinds[sample_type->kind].follows_event)
			sample_type->event = main_event;
		return 0;
	}
	return fail_absent(profile, &types, name, err);
}

struct sample_sum sample_type_of_sums(struct sample_type sample_type, const struct sample_sum *sums)
{
	struct sample_sum sum = sums[sample_type.event];

	if (sample_type.kind == SAMPLE_TYPE_SAMPLES)
		sum.weight = sum.samples;
	return sample_type_is_wait(sample_type) ? (struct sample_sum){} : sum;
}

struct sample_sum sample_type_of_wait(struct sample_type sample_type, const struct wait_sum *wait)
{
	switch (sample_type.kind) {
	case SAMPLE_TYPE_OFF_CPU:
		return (struct sample_sum){ wait->samples, wait->off_cpu_ns };
	case SAMPLE_TYPE_WAITS:
		return (struct sample_sum){ wait->samples, wait->waits };
	case SAMPLE_TYPE_WAIT_SAMPLES:
		return (struct sample_sum){ wait->samples, wait->samples };
	case SAMPLE_TYPE_RELOAD:
		return (struct sample_sum){ wait->samples, 0 };
	default:
		return (struct sample_sum){};
	}
}
