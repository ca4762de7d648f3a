// SPDX-License-Identifier: BSD-2-Clause
#include "trial/report.h"

#include <math.h>

#include "base/clock.h"
#include "output/heading.h"
#include "output/html/document.h"
#include "trial/words.h"

static const char *const part_names[] = {
	[PART_ALL] = "all", [PART_MEMORY] = "memory", [PART_CPU] = "cpu"
};

static void put_amount(struct table *table, const struct output *out,
		       const struct trial_figure *figure, double value)
{
	if (!is_for_people(out) || isnan(value))
		table_put(table, cell_number(value));
	else if (figure->nanoseconds && value >= 100)
		table_put(table, cell_time(whole_number(value)));
	else
		table_putf(table, value < 1000 ? "%.3g%s" : "%.0f%s", value,
			   figure->nanoseconds && value > 0 ? " ns" : "");
}

static void put_change(struct table *table, const struct output *out, double change)
{
	struct cell cell = cell_absent();

	if (is_for_people(out))
		change = round(1000 * change) / 1000 + 0.0;
	if (!isnan(change))
		cell = cell_share(change, 1);
	cell.prefix = change > 0 ? "+" : NULL;
	table_put(table, cell);
}

static void put_subject(struct table *table, const struct output *out,
			const struct trial_result *result, size_t subject)
{
	const struct trial_record *record = result->record;

	for (size_t i = 0; i < record->nr_figures * PARTS; i++) {
		const struct trial_figure *figure = &record->figures[i / PARTS];
		const struct trial_effect *effect =
			&result->subjects[subject].effects[i / PARTS][i % PARTS];

		/* People are spared the rows that say nothing. */
		if (is_for_people(out) && !(effect->with + effect->without > 0))
			continue;
		table_put(table, cell_text(record->names[subject]));
		table_put(table, cell_text(figure->name));
		table_put(table, cell_text(part_names[i % PARTS]));
		put_amount(table, out, figure, effect->with);
		put_amount(table, out, figure, effect->without);
		put_change(table, out, effect->change);
		put_change(table, out, effect->low);
		put_change(table, out, effect->high);
		table_put(table, cell_text(trial_verdict_names[effect->verdict]));
	}
}

/* Of the subjects from `first` to before `end`. */
static void make_table(struct table *table, const struct output *out,
		       const struct trial_result *result, size_t first, size_t end)
{
	table_column(table, "SUSPECT", "suspect", .fit = FIT_CUT_START, .hidden = end - first == 1);
	table_column(table, "FIGURE", "figure", .fit = FIT_CUT_END);
	table_column(table, "PART", "part");
	table_column(table, "WITH", "with", .importance = IMPORTANCE_MEDIUM);
	table_column(table, "WITHOUT", "without", .importance = IMPORTANCE_MEDIUM);
	table_column(table, "CHANGE", "change");
	table_column(table, "LOW", "low");
	table_column(table, "HIGH", "high");
	table_column(table, "VERDICT", "verdict");
	for (size_t subject = first; subject < end; subject++)
		put_subject(table, out, result, subject);
}

static json_t *number_to_json(double value)
{
	return cell_to_json(cell_number(value));
}

static int write_json(const struct output *out, const struct trial_result *result,
		      struct table *table)
{
	const struct trial_record *record = result->record;
	json_t *suspects = json_array(), *head;
	char text[SENTENCES_SIZE];
	struct json_rows rows;

	for (size_t i = 0; i < subject_count(record->nr_suspects); i++) {
		const struct subject_result *subject = &result->subjects[i];

		json_push(&suspects,
			  json_pack("{so so so so so sb}", "suspect",
				    name_to_json(record->names[i]), "summary",
				    name_to_json(words_of_subject(result, i, text)), "reason",
				    name_to_json(subject->reason[0] ? subject->reason : NULL),
				    "cpus", number_to_json(subject->suspect_cpus), "stand_in_cpus",
				    number_to_json(subject->stand_in_cpus), "matched",
				    subject->matched));
	}
	head = json_pack("{si so so sI sf sf so so ss}", "schema", JSON_SCHEMA, "victim",
			 name_to_json(record->victim), "per", name_to_json(record->per), "rounds",
			 (json_int_t)record->nr_rounds, "least", result->least, "bound",
			 result->bound, "warnings", warnings_to_json(&record->warnings), "suspects",
			 suspects, "next", words_of_next(result));
	rows = json_rows_begin(out->file, head, "effects");
	array_for_each(row, &table->rows)
		json_rows_add(&rows, table_row_to_json(table, *row));
	return json_rows_end(&rows) ?: table->failed ? -ENOMEM : 0;
}

static int write_text(const struct output *out, const struct trial_result *result,
		      struct table *table)
{
	char text[SENTENCES_SIZE];
	int ret = 0;

	for (size_t i = 0; i < subject_count(result->record->nr_suspects); i++) {
		print_paragraph(out, "", "%s", words_of_subject(result, i, text));
		fputc('\n', out->file);
	}
	if (table->rows.len) {
		ret = table_write(table, out);
		fputc('\n', out->file);
		print_paragraph(out, "", "%s", words_of_method(result, text));
	}
	print_paragraph(out, "next: ", "%s", words_of_next(result));
	return ret;
}

/* A chart for each figure that was ever above 0. */
static json_t *rounds_to_json(const struct trial_record *record, size_t subject)
{
	json_t *charts = json_array();
	char name[SENTENCES_SIZE];

	for (size_t figure = 0; figure < record->nr_figures; figure++) {
		json_t *arms = json_array(), *chart;
		bool moved = false;

		for (int kind = 0; kind < ARM_KINDS; kind++) {
			json_t *values = json_array();

			for (size_t round = 0; round < record->nr_rounds; round++) {
				double value = window_figure(
					record_window(record, round, subject, kind), figure);

				moved |= value > 0;
				json_push(&values, number_to_json(value));
			}
			json_push(&arms, values);
		}
		chart = json_pack("{so sb so}", "name",
				  name_to_json(words_of_figure(record, figure, name)),
				  "nanoseconds", record->figures[figure].nanoseconds, "arms", arms);
		if (moved)
			json_push(&charts, chart);
		else
			json_decref(chart);
	}
	return charts;
}

static int write_page(const struct output *out, const struct trial_result *result)
{
	const struct trial_record *record = result->record;
	int ret = document_begin_parts(out->file, "Trial", record->victim, &record->warnings);
	char text[SENTENCES_SIZE];

	for (size_t i = 0; !ret && i < subject_count(record->nr_suspects); i++) {
		CLEANUP(table_free) struct table table = {};

		make_table(&table, out, result, i, i + 1);
		ret = document_part(out->file, "section", name_to_json(record->labels[i]))
		      ?: document_part(out->file, "heading", name_to_json(words_of_subject(result, i, text)))
		      ?: document_part(out->file, "rounds", rounds_to_json(record, i))
		      ?: table.rows.len ? document_table(out->file, NULL, &table) : 0;
	}
	ret = ret ?: document_part(out->file, "section", json_string("Next"))
	      ?: document_part(out->file, "note", json_string(words_of_next(result)))
	      ?: document_part(out->file, "note", json_string(words_of_method(result, text)));
	document_end(out->file);
	return ret;
}

int trial_write(const struct output *out, const struct trial_result *result)
{
	CLEANUP(table_free) struct table table = {};

	if (out->format == FORMAT_HTML)
		return write_page(out, result);
	make_table(&table, out, result, 0, subject_count(result->record->nr_suspects));
	if (out->format == FORMAT_JSON)
		return write_json(out, result, &table);
	return out->format == FORMAT_TABLE ? write_text(out, result, &table)
					   : table_write(&table, out);
}
