// SPDX-License-Identifier: BSD-2-Clause
#include "output/diff/diff_table.h"

#include <inttypes.h>
#include <math.h>

#include "output/field_names.h"
#include "output/report/frames.h"
#include "output/table/owner.h"

static const struct diff_table *diff_of(const struct cell_source *source)
{
	return source->context;
}

/* The cells of figures take a struct old_new, and those of one side have it as their argument. */
static const struct stack_sum *weight_of(const struct cell_source *source)
{
	return &((const struct old_new *)source->row)->weights[source->arg];
}

static const struct delta *delta_in(const struct cell_source *source)
{
	return &((const struct old_new *)source->row)->delta;
}

static struct cell in_unit(const struct diff_table *diff, uint64_t value)
{
	return compared_value(diff->comparison)->is_time ? cell_time(value) : cell_count(value);
}

static struct cell in_state(const struct diff_table *diff, struct cell cell,
			    const struct stack_sum *weight)
{
	return diff->model->reload ? cell_in_state(cell, weight_state(weight)) : cell;
}

struct cell diff_weight_cell(const struct diff_table *diff, const struct stack_sum *weight)
{
	return in_state(diff, in_unit(diff, weight->weight), weight);
}

static struct cell weight_cell(const struct cell_source *source)
{
	return diff_weight_cell(diff_of(source), weight_of(source));
}

static struct cell share_cell(const struct cell_source *source)
{
	const struct diff_table *diff = diff_of(source);
	const struct stack_sum *weight = weight_of(source);

	return in_state(diff,
			cell_share((double)weight->weight, (double)diff->model->whole[source->arg]),
			weight);
}

static struct cell samples_cell(const struct cell_source *source)
{
	return diff_of(source)->model->exact ? cell_absent()
					     : cell_count(weight_of(source)->samples);
}

static struct cell state_cell(const struct cell_source *source)
{
	return cell_state_name(weight_state(weight_of(source)));
}

static struct cell change_cell(const struct cell_source *source)
{
	return cell_number(round(delta_in(source)->by));
}

static struct cell relative_cell(const struct cell_source *source)
{
	return cell_number(delta_in(source)->relative);
}

static struct cell noise_cell(const struct cell_source *source)
{
	double noise = delta_in(source)->noise;

	return isnan(noise) ? cell_absent() : cell_count(whole_number(noise));
}

static struct cell verdict_cell(const struct cell_source *source)
{
	return cell_text(delta_verdict_names[delta_in(source)->verdict]);
}

/* The size of a change or of its noise, in the unit that people see. */
static struct cell shown_size(const struct diff_table *diff, double size)
{
	if (isnan(size))
		return cell_absent();
	if (diff->comparison->request->normalise)
		return cell_share(fabs(size), (double)diff->model->whole[NEW]);
	return in_unit(diff, whole_number(fabs(size)));
}

struct cell diff_change_cell(const struct diff_table *diff, const struct delta *delta)
{
	return cell_with_sign(shown_size(diff, delta->by), delta->by);
}

struct cell diff_relative_cell(const struct delta *delta)
{
	if (isnan(delta->relative))
		return cell_blank();
	return cell_with_sign(cell_share(fabs(delta->relative), 1), delta->by);
}

static struct cell shown_change(const struct cell_source *source)
{
	return diff_change_cell(diff_of(source), delta_in(source));
}

static struct cell shown_relative(const struct cell_source *source)
{
	return diff_relative_cell(delta_in(source));
}

static struct cell shown_noise(const struct cell_source *source)
{
	double noise = delta_in(source)->noise;

	return noise == 0 ? cell_blank() : shown_size(diff_of(source), noise);
}

static struct cell shown_verdict(const struct cell_source *source)
{
	const struct delta *delta = delta_in(source);

	return delta->verdict == VERDICT_UNKNOWN || delta->by == 0 ? cell_blank()
								   : verdict_cell(source);
}

static const void *self_of(const void *row)
{
	return &((const struct diff_row *)row)->self;
}

static const void *total_of(const void *row)
{
	return &details_of(row)->total;
}

/* For CSV and JSON. `of` is "total" or NULL. */
static void add_data_columns(struct diff_table *diff, const char *of)
{
	static const struct column columns[] = {
		{ NULL, "old", weight_cell, OLD, .json = "*.old.weight" },
		{ NULL, "new", weight_cell, NEW, .json = "*.new.weight" },
		{ NULL, "old_share", share_cell, OLD, .json = "*.old.share" },
		{ NULL, "new_share", share_cell, NEW, .json = "*.new.share" },
		{ NULL, "old_samples", samples_cell, OLD, .json = "*.old.samples" },
		{ NULL, "new_samples", samples_cell, NEW, .json = "*.new.samples" },
		{ NULL, NULL, state_cell, OLD, .json = "*.old.reload_state" },
		{ NULL, NULL, state_cell, NEW, .json = "*.new.reload_state" },
		{ NULL, "change", change_cell, .json = "*.change" },
		{ NULL, "relative", relative_cell, .json = "*.relative" },
		{ NULL, "noise", noise_cell, .json = "*.noise" },
		{ NULL, "verdict", verdict_cell, .json = "*.verdict" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		struct column column = columns[i];

		column.of = of;
		column.part = of ? total_of : self_of;
		column.json += of ? 0 : strlen("*.");
		if (column.cell != state_cell || diff->model->reload)
			table_add_column(&diff->table, column);
	}
}

static struct owner owner_of_row(const struct diff_table *diff, const struct diff_row *row)
{
	struct owner owner = owner_of_kind(row->kind);

	if (diff->by == DIFF_BY_CGROUP)
		owner.cgroup = row->name;
	else if (row->kind == CACHEBLAME_KIND_TASK)
		owner.comm = row->name;
	return owner;
}

static struct cell kind_cell(const struct cell_source *source)
{
	return cell_text(owner_kind_names[((const struct diff_row *)source->row)->kind]);
}

static struct cell cgroup_cell(const struct cell_source *source)
{
	const struct owner owner = owner_of_row(diff_of(source), source->row);

	return table_cgroup_cell(source->table, &owner);
}

/* The new profile's, unless the line has weight only in the old. */
static const struct source_line *place_of(const struct diff_row *row)
{
	return &details_of(row)->places[details_of(row)->places[NEW].function ? NEW : OLD];
}

static struct cell line_function(const struct cell_source *source)
{
	return cell_text(place_of(source->row)->function);
}

static struct cell line_source(const struct cell_source *source)
{
	return cell_text(place_of(source->row)->source);
}

/* Of the side in `arg`, or with SIDES as place_of() has it. */
static struct cell line_number(const struct cell_source *source)
{
	const struct diff_row *row = source->row;
	uint32_t line = source->arg == SIDES ? place_of(row)->line
					     : details_of(row)->places[source->arg].line;

	return line ? cell_id(line) : cell_absent();
}

static struct cell shown_line(const struct cell_source *source)
{
	const struct diff_row *row = source->row;
	const struct source_line *place = place_of(row);

	if (!place->source || !place->line)
		return cell_absent();
	return table_text(source->table, "%s:%" PRIu32 "%s", basename(place->source), place->line,
			  place == &details_of(row)->places[OLD] ? " (old)" : "");
}

static const void *field_of(const void *row)
{
	return &details_of(row)->field;
}

static struct cell stack_cell(const struct cell_source *source)
{
	CLEANUP(freep)
	struct path *path = must(path_new(((const struct diff_row *)source->row)->site));

	return frames_cell(source->table, path, source->arg);
}

static void print_stack(struct table *table UNUSED, const struct output *out, const void *row)
{
	CLEANUP(freep) struct path *path = must(path_new(((const struct diff_row *)row)->site));

	print_path(out, path);
}

static json_t *identity_to_json(const struct table *table, const void *item)
{
	const struct diff_table *diff = table->context;
	const struct diff_row *row = item;
	const struct owner owner = owner_of_row(diff, row);
	CLEANUP(freep) struct path *path = NULL;

	switch (diff->by) {
	case DIFF_BY_FUNCTION:
		return json_pack("{sosb}", "function", name_to_json(row->name), "kernel",
				 row->kernel);
	case DIFF_BY_LINE:
		return json_pack("{sosb}", "function", name_to_json(place_of(row)->function),
				 "kernel", row->kernel);
	case DIFF_BY_FIELD:
		return json_object();
	case DIFF_BY_STACK:
		path = must(path_new(row->site));
		return json_pack("{sososo}", "comm", name_to_json(row->name), "user",
				 frames_to_json(path, SIDE_USER), "kernel",
				 frames_to_json(path, SIDE_KERNEL));
	default:
		return owner_to_json(table->aliases, &owner,
				     diff->by == DIFF_BY_CGROUP ? CACHEBLAME_BY_CGROUP
								: CACHEBLAME_BY_COMM);
	}
}

/* JSON has a change as an integer with a sign, which no cell holds. */
static json_t *with_change(json_t *object, double by)
{
	json_put(&object, "change",
		 isnan(by) ? json_null()
			   : json_integer((json_int_t)whole_number(fabs(by)) * (by < 0 ? -1 : 1)));
	return object;
}

static json_t *row_to_json(const struct table *table, const void *item)
{
	const struct diff_row *row = item;
	json_t *object = with_change(identity_to_json(table, row), row->self.delta.by);

	if (((const struct diff_table *)table->context)->by == DIFF_BY_FUNCTION)
		json_put(&object, "total",
			 with_change(json_object(), details_of(row)->total.delta.by));
	return object;
}

static void add_name_columns(struct table *table, enum diff_by by)
{
	switch (by) {
	case DIFF_BY_FUNCTION:
		table_column(table, "FUNCTION", "function", MEMBER_CELL(struct diff_row, name),
			     .fit = FIT_CUT_END, .label = true);
		table_column(table, NULL, "kernel", MEMBER_CELL(struct diff_row, kernel));
		break;
	case DIFF_BY_STACK:
		table_column(table, "COMM", "comm", MEMBER_CELL(struct diff_row, name),
			     .fit = FIT_CUT_END, .label = true);
		table_column(table, NULL, "user", stack_cell, SIDE_USER);
		table_column(table, NULL, "kernel", stack_cell, SIDE_KERNEL);
		table->detail = print_stack;
		break;
	case DIFF_BY_LINE:
		table_column(table, "LINE", NULL, shown_line, .fit = FIT_CUT_START);
		table_column(table, "FUNCTION", "function", line_function, .fit = FIT_CUT_END,
			     .label = true);
		table_column(table, NULL, "source", line_source);
		table_column(table, NULL, "line", line_number, SIDES);
		table_column(table, NULL, "old_line", line_number, OLD);
		table_column(table, NULL, "new_line", line_number, NEW);
		table_column(table, NULL, "kernel", MEMBER_CELL(struct diff_row, kernel));
		break;
	case DIFF_BY_FIELD:
		add_field_columns(table, field_of);
		break;
	case DIFF_BY_PROCESS:
		table_column(table, NULL, "kind", kind_cell);
		table_column(table, "COMM", "comm", MEMBER_CELL(struct diff_row, name),
			     .fit = FIT_CUT_END, .label = true);
		break;
	default:
		table_column(table, NULL, "kind", kind_cell);
		table_column(table, NULL, "cgroup", MEMBER_CELL(struct diff_row, name));
		table_alias_columns(table,
				    (struct column){ .offset = offsetof(struct diff_row, name) });
		table_column(table, "CGROUP", NULL, cgroup_cell, .fit = FIT_CUT_START,
			     .label = true);
	}
}

void diff_table_open(struct diff_table *diff, const struct comparison *comparison,
		     const struct diff_rows *rows, enum format format)
{
	struct cell (*side)(const struct cell_source *) =
		comparison->request->normalise ? share_cell : weight_cell;
	/* On the page, a column needs a heading to be sorted by. */
	const char *verdict = format == FORMAT_HTML ? "VERDICT" : "";
	struct table *table = &diff->table;

	*diff = (struct diff_table){
		{ .context = diff, .aliases = &comparison->aliases, .indent = 2 },
		comparison,
		&rows->model,
		rows->by
	};
	table->row_json = format == FORMAT_HTML ? identity_to_json : row_to_json;
	table_column(table, "OLD", NULL, side, OLD, .part = self_of, .adds = true);
	table_column(table, "NEW", NULL, side, NEW, .part = self_of, .adds = true);
	table_column(table, "CHANGE", NULL, shown_change, .part = self_of);
	table_column(table, "RELATIVE", NULL, shown_relative, .part = self_of,
		     .importance = IMPORTANCE_HIGH);
	table_column(table, "NOISE", NULL, shown_noise, .part = self_of,
		     .importance = IMPORTANCE_MEDIUM, .hidden = rows->model.reload,
		     .help = "The largest change that sampling explains");
	table_column(table, verdict, NULL, shown_verdict, .part = self_of,
		     .hidden = rows->model.reload);
	add_data_columns(diff, NULL);
	if (rows->by == DIFF_BY_FUNCTION) {
		table_column(table, "TOTAL", NULL, shown_change, .part = total_of,
			     .help = "The change with all that it calls");
		table_column(table, *verdict ? "TOTAL VERDICT" : "", NULL, shown_verdict,
			     .part = total_of, .hidden = rows->model.reload);
		add_data_columns(diff, "total");
	}
	add_name_columns(table, rows->by);
	array_for_each(row, &rows->list)
		table_add_row(table, *row);
}

static json_t *total_to_json(const struct table *table UNUSED, const void *row)
{
	return with_change(json_object(), ((const struct diff_row *)row)->self.delta.by);
}

json_t *diff_total_to_json(const struct comparison *comparison)
{
	CLEANUP(diff_table_free)
	struct diff_table diff = { { .context = &diff, .row_json = total_to_json },
				   comparison,
				   .model = &comparison->owned };

	add_data_columns(&diff, NULL);
	return table_row_to_json(&diff.table, &(struct diff_row){ .self = comparison->total });
}

void diff_table_free(struct diff_table *diff)
{
	table_free(&diff->table);
}
