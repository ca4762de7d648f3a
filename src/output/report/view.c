// SPDX-License-Identifier: BSD-2-Clause
#include "output/report/view.h"

#include <stdarg.h>

#include "base/duration.h"
#include "base/text.h"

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

json_t *report_to_json(const struct report *report)
{
	json_t *object =
		json_pack("{siss}", "schema", JSON_SCHEMA, "view", view_names[report->view]);

	json_put_profile(&object, report->profile, &report->notes);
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

int report_weigh(struct report *report, struct weighted_stacks *weighted)
{
	return weighted_stacks_open(weighted, report->profile, report->sample_type)
		       ?: add_stack_caveats(&report->notes, weighted);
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
