// SPDX-License-Identifier: BSD-2-Clause
#include "output/report/view.h"

#include "base/append.h"
#include "base/duration.h"

const char *report_range(const struct profile *profile, char text[RANGE_TEXT_SIZE])
{
	snprintf(text, RANGE_TEXT_SIZE, "%zu %s from %s", MAX(profile->nr_merged, 1),
		 profile->nr_merged ? "profiles" : "profile",
		 time_range_text(profile->range.since_ns, profile->range.until_ns));
	return text;
}

const char *report_subject(const struct report *report, char text[SUBJECT_TEXT_SIZE])
{
	const struct profile *profile = report->profile;
	const char *duration = duration_text(report->snapshot->duration_ns);
	char range[RANGE_TEXT_SIZE];

	if (profile->range.until_ns)
		snprintf(text, SUBJECT_TEXT_SIZE, "%s, %s in all", report_range(profile, range),
			 duration);
	else if (profile->nr_merged)
		snprintf(text, SUBJECT_TEXT_SIZE, "%zu profiles, %s in all", profile->nr_merged,
			 duration);
	else
		snprintf(text, SUBJECT_TEXT_SIZE, "%s, for %s",
			 *profile->recording.target ? profile->recording.target : "a recording",
			 duration);
	append(text, SUBJECT_TEXT_SIZE, "%s%s",
	       snapshot_is_simulated(report->snapshot) ? "; simulated events" : "",
	       profile->filtered || profile->has_focus ? "; filtered" : "");
	return text;
}

void report_print_title(const struct report *report)
{
	print_title(report->out, "%s", report->title);
	print_paragraph(report->out, "", "%s",
			report_subject(report, (char[SUBJECT_TEXT_SIZE]){ 0 }));
	fputc('\n', report->out->file);
}

const char *report_target(const struct report *report, char text[TARGET_TEXT_SIZE])
{
	const struct profile *profile = report->profile;
	const char *filtered = profile->filtered ? " (filtered)" : "";
	char range[RANGE_TEXT_SIZE];

	if (profile->range.until_ns)
		snprintf(text, TARGET_TEXT_SIZE, "%s%s", report_range(profile, range), filtered);
	else if (profile->nr_merged)
		snprintf(text, TARGET_TEXT_SIZE, "%zu profiles%s", profile->nr_merged, filtered);
	else
		snprintf(text, TARGET_TEXT_SIZE, "%s%s", profile->recording.target, filtered);
	return text;
}

struct table report_table(const struct report *report, const void *context)
{
	return (struct table){ .context = context,
			       .aliases = &report->snapshot->aliases,
			       .indent = 2,
			       .limit = output_top(report->out) };
}

struct owner_columns report_owner(const struct report *report,
				  const void *(*owner)(const void *row), const char *role)
{
	return (struct owner_columns){ owner, report->by, role, report->profile->nr_merged };
}

int report_write_table(struct report *report, struct table *table, const char *legend)
{
	const struct output *out = report->out;
	int ret = table_sort_by(table, out->sort, report->err);

	if (ret)
		return ret;
	if (out->format == FORMAT_TABLE)
		report_print_title(report);
	else if (out->format != FORMAT_CSV && !table->head)
		table->head = report_to_json(report);
	if (out->format == FORMAT_HTML) {
		json_put(&table->head, "title", name_to_json(report->title));
		json_put(&table->head, "legend", name_to_json(legend));
	}
	ret = table_write(table, out);
	if (out->format == FORMAT_TABLE && table->rows.len && legend) {
		fputc('\n', out->file);
		print_paragraph(out, "", "%s", legend);
	}
	return ret;
}

json_t *report_to_json(const struct report *report)
{
	json_t *object =
		json_pack("{siss}", "schema", JSON_SCHEMA, "view", view_names[report->view]);
	char target[TARGET_TEXT_SIZE];

	json_put(&object, "target", name_to_json(report_target(report, target)));
	json_put_profile(&object, report->profile, &report->caveats);
	return object;
}

bool report_has_reload(struct report *report, size_t event)
{
	const char *why = "it is measured only for miss events that are sampled";

	if (report->snapshot->sampling[event].has_reload)
		return true;
	if (!report->snapshot->has_waits)
		why = why_no_waits(report->snapshot);
	else if (report->profile->recording.frequency)
		why = "it needs a period, and the recording used -F";
	report_caveat(report, "no-reload", "there is no reload for %s: %s",
		      report->snapshot->events[event].name, why);
	return false;
}

int report_weigh(struct report *report, struct weighted_stacks *weighted)
{
	int ret = weighted_stacks_open(weighted, report->profile, report->sample_type);

	if (!ret)
		add_stack_caveats(&report->caveats, weighted);
	return ret;
}

void report_stacks_title(struct report *report, const struct weighted_stacks *weighted,
			 const char *by)
{
	const struct stack_value *value = &weighted->values[weighted->primary];
	const char *noun = weighted->of_waits ? "sampled wait" : "sample";
	const char *plural = value->whole.samples == 1 ? "" : "s";
	char name[SAMPLE_TYPE_NAME_SIZE];

	if (report->sample_type.kind == SAMPLE_TYPE_OFF_CPU)
		snprintf(name, sizeof(name), "Off-CPU time");
	else
		sample_type_name(report->snapshot, report->sample_type, name);
	if (!value->whole.samples || !weights_are_sampled(weighted))
		report_title(report, "%s by %s", name, by);
	else if (report->profile->has_focus)
		report_title(report, "%s by %s, from %s of %s %s%s", name, by,
			     count_text(value->shown.samples), count_text(value->whole.samples),
			     noun, plural);
	else
		report_title(report, "%s by %s, from %s %s%s", name, by,
			     count_text(value->whole.samples), noun, plural);
}
