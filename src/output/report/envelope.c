// SPDX-License-Identifier: BSD-2-Clause
#include "output/report/envelope.h"

/* Above this share of events without a sample, the stacks may not be typical of the rest. */
#define NOTABLE_LOSS 0.05
/* Below this, one sample more or less moves a share by points. */
#define FEW_SAMPLES 100

static json_t *known_text_to_json(const char *text)
{
	return name_to_json(*text ? text : NULL);
}

static json_t *range_to_json(struct time_range range)
{
	if (!range.until_ns)
		return json_null();
	return json_pack("{sososs}", "since_ns", count_to_json(range.since_ns), "until_ns",
			 count_to_json(range.until_ns), "text",
			 time_range_text(range.since_ns, range.until_ns));
}

static json_t *recording_to_json(const struct profile *profile)
{
	const struct recording *recording = &profile->recording;
	json_t *object = json_object();

	json_put(&object, "target", known_text_to_json(recording->target));
	json_put(&object, "mode", json_string(recording_mode_names[recording->mode]));
	json_put(&object, "unwind", json_string(recording_unwind_names[recording->unwind]));
	json_put(&object, "frequency",
		 recording->frequency ? count_to_json(recording->frequency) : json_null());
	json_put(&object, "host", known_text_to_json(recording->host));
	json_put(&object, "kernel", known_text_to_json(recording->kernel));
	json_put(&object, "cpu_model", known_text_to_json(recording->cpu_model));
	json_put(&object, "profiles", count_to_json(MAX(profile->nr_merged, 1)));
	json_put(&object, "filtered", json_boolean(profile->filtered || profile->has_focus));
	json_put(&object, "range", range_to_json(profile->range));
	return object;
}

void json_put_profile(json_t **object, const struct profile *profile,
		      const struct warnings *caveats)
{
	CLEANUP(warnings_free) struct warnings all = {};

	must_succeed(warnings_merge(&all, &profile->snapshot->warnings));
	must_succeed(warnings_merge(&all, caveats));
	json_put_snapshot(object, profile->snapshot);
	json_put(object, "warnings", warnings_to_json(&all));
	json_put(object, "recording", recording_to_json(profile));
}

const char *why_no_waits(const struct snapshot *snapshot)
{
	return snapshot_is_simulated(snapshot) ? "a simulation has no waits and no neighbours"
					       : "waits were not recorded (--mode on-cpu)";
}

static void add_sample_caveats(struct warnings *caveats, const struct profile *profile,
			       const struct stack_value *value)
{
	const struct sampling *sampling = &profile->snapshot->sampling[value->sample_type.event];
	const char *name = profile->snapshot->events[value->sample_type.event].name;
	double lost = (double)sampling->lost / ((double)sampling->lost + (double)sampling->weight);

	if (snapshot_is_simulated(profile->snapshot))
		return;
	if (value->is_share)
		must_warn(
			caveats, "shares-only",
			"the CPU samples a random subset of %s, so its figures are shares, not counts",
			name);
	if (!value->whole.samples)
		must_warn(caveats, "no-samples", "there are no samples of %s%s", name,
			  profile->recording.mode == CACHEBLAME_MODE_OFF_CPU
				  ? ": only waits were recorded (--mode off-cpu)"
				  : "; record for longer, or with a shorter period (-c)");
	else if (value->whole.samples < FEW_SAMPLES)
		must_warn(caveats, "few-samples",
			  "%s has only %s sample%s, so its shares are rough", name,
			  count_text(value->whole.samples), value->whole.samples == 1 ? "" : "s");
	else if (lost > NOTABLE_LOSS)
		must_warn(caveats, "unsampled", "no sample stands for %.0f%% of %s", 100 * lost,
			  name);
}

static void add_wait_caveats(struct warnings *caveats, const struct weighted_stacks *weighted)
{
	bool any_known = state_known(weighted->values[weighted->primary].shown.state);

	if (!any_known || weighted_stacks_have(weighted, FIGURE_UNKNOWN))
		must_warn(caveats, "reload-unknown",
			  "reload is unknown, and left out, for %s: too few samples",
			  any_known ? "some processes" : "every process");
	/* Folded stacks have no marks. */
	if (weighted_stacks_have(weighted, FIGURE_LOWER_BOUND))
		must_warn(
			caveats, "reload-lower-bound",
			"reload is only a lower bound for some processes: their slices are shorter than their warm-up");
}

void add_stack_caveats(struct warnings *caveats, const struct weighted_stacks *weighted)
{
	if (!weighted->nr_values && weighted->of_waits)
		must_warn(caveats, "no-waits", "%s", why_no_waits(weighted->profile->snapshot));
	else if (!weighted->nr_values)
		must_warn(caveats, "no-samples", "no event was sampled");
	else if (!weighted->of_waits)
		add_sample_caveats(caveats, weighted->profile,
				   &weighted->values[weighted->primary]);
	else if (!dict_len(&weighted->profile->waits))
		must_warn(caveats, "no-waits", "no task of the target waited");
	else
		add_wait_caveats(caveats, weighted);
}
