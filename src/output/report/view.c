// SPDX-License-Identifier: BSD-2-Clause
#include "output/report/view.h"

#include <stdarg.h>

#include "base/duration.h"
#include "base/text.h"

/* Above this share of events without a sample, the stacks may not be typical of the rest. */
#define NOTABLE_LOSS 0.05
/* Below this, one sample more or less moves a share by points. */
#define FEW_SAMPLES 100

static bool is_simulated(const struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->nr_events; i++) {
		if (snapshot->events[i].source == SOURCE_SIMULATED)
			return true;
	}
	return false;
}

void report_title(const struct report *report, const char *format, ...)
{
	const struct profile *profile = report->profile;
	const char *duration = duration_text(report->snapshot->duration_ns);
	const char *simulated = is_simulated(report->snapshot) ? "; simulated events" : "";
	const char *filtered = profile->filtered || profile->has_focus ? "; filtered" : "";
	char title[512];
	va_list args;

	if (!report_is_table(report))
		return;
	va_start(args, format);
	vsnprintf(title, sizeof(title), format, args);
	va_end(args);
	print_title(report->out, "%s", title);
	if (profile->nr_merged)
		print_paragraph(report->out, "", "%zu profiles, %s in all%s%s", profile->nr_merged,
				duration, simulated, filtered);
	else
		print_paragraph(report->out, "", "%s, for %s%s%s",
				*profile->recording.target ? profile->recording.target
							   : "a recording",
				duration, simulated, filtered);
	fputc('\n', report->out->file);
}

void report_legend(const struct report *report, const char *text)
{
	if (!report_is_table(report))
		return;
	fputc('\n', report->out->file);
	print_paragraph(report->out, "", "%s", text);
}

static json_t *known_text_to_json(const char *text)
{
	return name_to_json(*text ? text : NULL);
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
	return object;
}

json_t *report_to_json(const struct report *report)
{
	CLEANUP(warnings_free) struct warnings warnings = {};
	json_t *object;

	if (warnings_merge(&warnings, &report->snapshot->warnings) ||
	    warnings_merge(&warnings, &report->notes))
		return NULL;
	object = snapshot_to_json(report->snapshot);
	json_put(&object, "warnings", warnings_to_json(&warnings));
	json_put(&object, "view", json_string(view_names[report->view]));
	json_put(&object, "recording", recording_to_json(report->profile));
	return object;
}

bool report_has_reload(struct report *report, size_t event)
{
	const char *why = "it is measured only for miss events that are sampled";

	if (report->snapshot->sampling[event].has_reload)
		return true;
	if (!report->snapshot->has_waits)
		why = "waits were not recorded (--mode on-cpu)";
	else if (report->profile->recording.frequency)
		why = "it needs a period, and the recording used -F";
	report_note(report, "no-reload", "there is no reload for %s: %s",
		    report->snapshot->events[event].name, why);
	return false;
}

static void note_samples(struct report *report, const struct stack_value *series)
{
	const struct sampling *sampling = &report->snapshot->sampling[series->sample_type.event];
	const char *name = report->snapshot->events[series->sample_type.event].name;
	double lost = (double)sampling->lost / ((double)sampling->lost + (double)sampling->weight);

	if (!series->whole.samples)
		report_note(report, "no-samples", "there are no samples of %s%s", name,
			    report->profile->recording.mode == CACHEBLAME_MODE_OFF_CPU
				    ? ": only waits were recorded (--mode off-cpu)"
				    : "; record for longer, or with a shorter period (-c)");
	else if (series->whole.samples < FEW_SAMPLES)
		report_note(report, "few-samples",
			    "%s has only %s sample%s, so its shares are rough", name,
			    count_text(series->whole.samples),
			    series->whole.samples == 1 ? "" : "s");
	else if (lost > NOTABLE_LOSS)
		report_note(report, "unsampled", "no sample stands for %.0f%% of %s", 100 * lost,
			    name);
}

static void note_waits(struct report *report, const struct weighted_stacks *weighted)
{
	const struct stack_value *series = &weighted->values[weighted->primary];

	if (!dict_len(&report->profile->waits))
		report_note(report, "no-waits", "no task of the target waited");
	else if (!state_known(series->shown.state) ||
		 weighted_stacks_have(weighted, FIGURE_UNKNOWN))
		report_note(report, "reload-unknown",
			    "reload is unknown, and left out, for %s: too few samples",
			    state_known(series->shown.state) ? "some processes" : "every process");
	/* Folded stacks have no marks. */
	if (weighted_stacks_have(weighted, FIGURE_LOWER_BOUND))
		report_note(
			report, "reload-lower-bound",
			"reload is only a lower bound for some processes: their slices are shorter than their warm-up");
}

int report_weigh(struct report *report, struct weighted_stacks *weighted)
{
	int ret = weighted_stacks_open(weighted, report->profile, report->sample_type);

	if (ret)
		return ret;
	if (!weighted->nr_values && weighted->of_waits)
		report_note(report, "no-waits", "waits were not recorded (--mode on-cpu)");
	else if (!weighted->nr_values)
		report_note(report, "no-samples", "no event was sampled");
	else if (weighted->of_waits)
		note_waits(report, weighted);
	else
		note_samples(report, &weighted->values[weighted->primary]);
	return 0;
}

void report_stacks_title(const struct report *report, const struct weighted_stacks *weighted,
			 const char *by)
{
	const struct stack_value *series = &weighted->values[weighted->primary];
	const char *noun = weighted->of_waits ? "sampled wait" : "sample";
	const char *plural = series->whole.samples == 1 ? "" : "s";
	char name[SAMPLE_TYPE_NAME_SIZE];

	if (report->sample_type.kind == SAMPLE_TYPE_OFF_CPU)
		snprintf(name, sizeof(name), "Off-CPU time");
	else
		sample_type_name(report->snapshot, report->sample_type, name);
	if (!series->whole.samples)
		report_title(report, "%s by %s", name, by);
	else if (report->profile->has_focus)
		report_title(report, "%s by %s, from %s of %s %s%s", name, by,
			     count_text(series->shown.samples), count_text(series->whole.samples),
			     noun, plural);
	else
		report_title(report, "%s by %s, from %s %s%s", name, by,
			     count_text(series->whole.samples), noun, plural);
}

struct cell cell_weight(const struct weighted_stacks *weighted, size_t value, struct stack_sum sum)
{
	return cell_in_state(weighted->values[value].is_time ? cell_time(sum.weight)
							     : cell_count(sum.weight),
			     sum.state);
}

struct cell cell_weight_share(const struct weighted_stacks *weighted, size_t value,
			      struct stack_sum sum)
{
	return cell_in_state(
		cell_share((double)sum.weight, (double)weighted->values[value].whole.weight),
		state_known(sum.state) ? FIGURE_SAMPLED : sum.state);
}

struct cell cell_miss_ratio(const struct weighted_stacks *weighted, size_t value,
			    const struct stack_sum *sums)
{
	return cell_in_state(cell_share(miss_ratio(weighted, value, sums), 1), FIGURE_ESTIMATE);
}

void json_put_series(json_t **object, const struct stack_value *series, json_t *value)
{
	char key[4 * sizeof(series->name)];

	json_put(object, text_escape_to(key, sizeof(key), series->name, SPELL_DATA), value);
}

json_t *weights_to_json(const struct weighted_stacks *weighted, const struct stack_sum *sums)
{
	json_t *object = json_object();

	for (size_t i = 0; i < weighted->nr_values; i++)
		json_put_series(&object, &weighted->values[i],
				cell_to_json(cell_weight(weighted, i, sums[i])));
	return object;
}

json_t *states_to_json(const struct weighted_stacks *weighted, const struct stack_sum *sums)
{
	json_t *object = json_object();

	for (size_t i = 0; i < weighted->nr_values; i++)
		json_put_series(&object, &weighted->values[i],
				json_string(figure_state_names[sums[i].state]));
	return object;
}

json_t *samples_to_json(const struct weighted_stacks *weighted, const struct stack_sum *sums)
{
	json_t *object = json_object();

	for (size_t i = 0; i < weighted->nr_values; i++)
		json_put_series(&object, &weighted->values[i], count_to_json(sums[i].samples));
	return object;
}
