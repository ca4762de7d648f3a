// SPDX-License-Identifier: BSD-2-Clause
/* The rows of a comparison as a listing. A table shows shares where they are what is compared. */
#include <math.h>

#include "base/duration.h"
#include "output/diff/comparison.h"
#include "output/report/frames.h"

#define SHOWN_STACKS 10

enum {
	/* Of a pair; `arg` is OF_SELF or OF_TOTAL. The first four are followed by the new
	 * side's. */
	SHOWN_WEIGHT = 0,
	WEIGHT = SHOWN_WEIGHT + SIDES,
	SHARE = WEIGHT + SIDES,
	SAMPLES = SHARE + SIDES,
	SHOWN_CHANGE = SAMPLES + SIDES,
	SHOWN_RELATIVE,
	SHOWN_NOISE,
	MARK,
	CHANGE,
	RELATIVE,
	NOISE,
	VERDICT,
	/* Of the row: */
	NAME,
	SHOWN_NAME,
	KIND,
	KERNEL,
	COMMAND,
	FRAMES,
};

enum {
	OF_SELF,
	OF_TOTAL,
};

struct diff_table {
	const struct comparison *comparison;
	const struct diff_rows *rows;
};

static struct cell weight_cell(const struct comparison *comparison, uint64_t weight)
{
	return compared_value(comparison)->is_time ? cell_time(weight) : cell_count(weight);
}

static struct cell side_cell(const struct comparison *comparison, const struct noise_model *model,
			     const struct old_new *pair, int id)
{
	enum side side = id % SIDES;
	const struct weight *weight = &pair->weights[side];
	int column = id - (int)side;
	struct cell cell = weight_cell(comparison, weight->sum.weight);

	if (column == SAMPLES)
		return model->exact ? cell_absent() : cell_count(weight->sum.samples);
	if (column == SHARE || (column == SHOWN_WEIGHT && comparison->request->normalise))
		cell = cell_share((double)weight->sum.weight, (double)model->whole[side]);
	return model->reload ? cell_in_state(cell, weight_state(weight)) : cell;
}

/* The size of a change or of its noise, in the unit that the table shows. */
static struct cell size_cell(const struct comparison *comparison, const struct noise_model *model,
			     double size)
{
	if (isnan(size))
		return cell_absent();
	if (comparison->request->normalise)
		return cell_share(fabs(size), (double)model->whole[NEW]);
	return weight_cell(comparison, whole_number(fabs(size)));
}

static struct cell with_sign(struct cell cell, double change)
{
	if (change != 0)
		cell.prefix = change > 0 ? "+" : "-";
	return cell;
}

static struct cell old_new_cell(const struct comparison *comparison,
				const struct noise_model *model, const struct old_new *pair, int id)
{
	const struct delta *delta = &pair->delta;

	switch (id) {
	case SHOWN_CHANGE:
		return with_sign(size_cell(comparison, model, delta->by), delta->by);
	case SHOWN_RELATIVE:
		if (isnan(delta->relative))
			return cell_blank();
		return with_sign(cell_share(fabs(delta->relative), 1), delta->by);
	case SHOWN_NOISE:
		return delta->noise == 0 ? cell_blank()
					 : size_cell(comparison, model, delta->noise);
	case MARK:
		return delta->verdict == VERDICT_UNKNOWN || delta->by == 0
			       ? cell_blank()
			       : cell_text(delta_verdict_names[delta->verdict]);
	case CHANGE:
		return cell_number(round(delta->by));
	case RELATIVE:
		return cell_number(delta->relative);
	case NOISE:
		return cell_number(round(delta->noise));
	case VERDICT:
		return cell_text(delta_verdict_names[delta->verdict]);
	default:
		return side_cell(comparison, model, pair, id);
	}
}

static struct cell stack_cell(struct listing *listing, const struct diff_row *row,
			      const struct listing_column *column)
{
	const struct diff_table *table = listing->context;
	CLEANUP(freep) struct path *path = path_of_call(&table->comparison->tree, row->call);

	if (!path)
		return listing_text(listing, NULL);
	return column->id == FRAMES ? path_cell(listing, path, column->arg)
				    : cell_text(path->owner.comm);
}

static struct cell row_cell(struct listing *listing, const void *item,
			    const struct listing_column *column)
{
	const struct diff_row *row = *(struct diff_row *const *)item;
	const struct diff_table *table = listing->context;
	struct owner owner = owner_of_kind(row->kind);

	switch (column->id) {
	case NAME:
		return cell_text(row->name);
	case SHOWN_NAME:
		owner.cgroup = row->name;
		return owner_cell(listing, &owner, OWNER_GROUP);
	case KIND:
		return owner_cell(listing, &owner, OWNER_KIND);
	case KERNEL:
		return cell_flag(row->kernel);
	case COMMAND:
	case FRAMES:
		return stack_cell(listing, row, column);
	default:
		return old_new_cell(table->comparison, &table->rows->model,
				    column->arg == OF_TOTAL ? &row->total : &row->self, column->id);
	}
}

static json_t *row_to_json(const struct listing *listing, const void *item)
{
	const struct diff_table *table = listing->context;

	return diff_row_to_json(table->comparison, table->rows, *(struct diff_row *const *)item);
}

static void print_stack(struct listing *listing, const void *item)
{
	const struct diff_table *table = listing->context;
	CLEANUP(freep)
	struct path *path =
		path_of_call(&table->comparison->tree, (*(struct diff_row *const *)item)->call);

	if (path)
		print_path(listing->report->out, path);
	listing->failed |= !path;
}

static void add_csv_columns(struct listing *listing, size_t of)
{
	static const struct {
		int id;
		const char *key;
	} columns[] = {
		{ WEIGHT + OLD, "old" },
		{ WEIGHT + NEW, "new" },
		{ SHARE + OLD, "old_share" },
		{ SHARE + NEW, "new_share" },
		{ SAMPLES + OLD, "old_samples" },
		{ SAMPLES + NEW, "new_samples" },
		{ CHANGE, "change" },
		{ RELATIVE, "relative" },
		{ NOISE, "noise" },
		{ VERDICT, "verdict" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		listing_column(listing, columns[i].id, of, .key = columns[i].key,
			       .of = of == OF_TOTAL ? "total" : NULL);
}

static void add_name_columns(struct listing *listing, enum diff_by by)
{
	switch (by) {
	case DIFF_BY_FUNCTION:
		listing_column(listing, SHOWN_CHANGE, OF_TOTAL, "TOTAL");
		listing_column(listing, MARK, OF_TOTAL, "");
		add_csv_columns(listing, OF_TOTAL);
		listing_column(listing, NAME, 0, "FUNCTION", "function", .fit = FIT_CUT_END,
			       .label = true);
		listing_column(listing, KERNEL, .key = "kernel");
		break;
	case DIFF_BY_STACK:
		listing_column(listing, COMMAND, 0, "COMM", "comm", .fit = FIT_CUT_END,
			       .label = true);
		listing_column(listing, FRAMES, SIDE_USER, .key = "user");
		listing_column(listing, FRAMES, SIDE_KERNEL, .key = "kernel");
		break;
	case DIFF_BY_PROCESS:
		listing_column(listing, KIND, .key = "kind");
		listing_column(listing, NAME, 0, "COMM", "comm", .fit = FIT_CUT_END, .label = true);
		break;
	default:
		listing_column(listing, KIND, .key = "kind");
		listing_column(listing, NAME, .key = "cgroup");
		listing_column(listing, SHOWN_NAME, 0, "CGROUP", .fit = FIT_CUT_START,
			       .label = true);
	}
}

static void add_columns(struct listing *listing, const struct diff_rows *rows)
{
	listing_column(listing, SHOWN_WEIGHT + OLD, OF_SELF, "OLD", .adds = true);
	listing_column(listing, SHOWN_WEIGHT + NEW, OF_SELF, "NEW", .adds = true);
	listing_column(listing, SHOWN_CHANGE, OF_SELF, "CHANGE");
	listing_column(listing, SHOWN_RELATIVE, OF_SELF, "RELATIVE", .fit = FIT_DROP);
	if (!rows->model.reload)
		listing_column(listing, SHOWN_NOISE, OF_SELF, "NOISE", .fit = FIT_DROP);
	listing_column(listing, MARK, OF_SELF, "");
	add_csv_columns(listing, OF_SELF);
	add_name_columns(listing, rows->by);
}

static void print_side(const struct comparison *comparison, const struct output *out,
		       enum side side)
{
	const struct report *report = &comparison->reports[side];
	const struct weight *total = &comparison->total.weights[side];
	struct cell cell =
		side_cell(comparison, &comparison->owned, &comparison->total, WEIGHT + (int)side);
	bool simulated =
		report->snapshot->events[report->sample_type.event].source == SOURCE_SIMULATED;
	bool filtered = report->profile->filtered || report->profile->has_focus;
	char text[CELL_TEXT_SIZE], basis[CELL_TEXT_SIZE + 16] = "counted";

	if (!comparison->owned.exact)
		snprintf(basis, sizeof(basis), "from %s samples", count_text(total->sum.samples));
	print_paragraph(out, side == OLD ? "old: " : "new: ", "%s in %s, %s%s%s (%s)",
			cell.type == CELL_ABSENT ? "unknown" : cell_format(cell, text),
			duration_text(report->snapshot->duration_ns), basis,
			simulated ? ", simulated" : "", filtered ? ", filtered" : "",
			comparison->request->paths[side]);
}

static void print_head(const struct comparison *comparison, const struct output *out,
		       enum diff_by by)
{
	const struct noise_model *model = &comparison->owned;
	const struct old_new *total = &comparison->total;
	bool normalised = comparison->request->normalise;
	char change[CELL_TEXT_SIZE], relative[CELL_TEXT_SIZE];

	print_title(out, "Change in %s by %s%s", compared_value(comparison)->name,
		    diff_by_names[by], normalised ? ", as shares of each profile" : "");
	print_side(comparison, out, OLD);
	print_side(comparison, out, NEW);
	if (!isnan(total->delta.by) && (!normalised || comparison->reports[NEW].profile->has_focus))
		print_paragraph(
			out, "all: ", "%s (%s)%s",
			cell_format(old_new_cell(comparison, model, total, SHOWN_CHANGE), change),
			isnan(total->delta.relative)
				? "from nothing"
				: cell_format(
					  old_new_cell(comparison, model, total, SHOWN_RELATIVE),
					  relative),
			total->delta.verdict == VERDICT_SAME ? ", within noise" : "");
	fputc('\n', out->file);
}

static void print_legend(const struct report *report, const struct diff_rows *rows)
{
	char text[512];

	snprintf(
		text, sizeof(text), "%s%s",
		rows->by == DIFF_BY_FUNCTION
			? "Figures are of the code itself; total is the change with all that it calls. "
			: "",
		rows->model.reload
			? "Reload is an estimate, so its changes are not judged; " RELOAD_MARKS
			: "Noise is the largest change that sampling explains; runs may differ by more.");
	report_legend(report, text);
}

int diff_rows_write(struct comparison *comparison, const struct diff_rows *rows,
		    const struct output *out)
{
	static const enum view views[] = {
		[DIFF_BY_FUNCTION] = VIEW_FUNCTIONS,
		[DIFF_BY_STACK] = VIEW_STACKS,
		[DIFF_BY_PROCESS] = VIEW_PROCESSES,
		[DIFF_BY_CGROUP] = VIEW_CGROUPS,
	};
	const struct diff_table table = { comparison, rows };
	struct report report = comparison->reports[NEW];
	CLEANUP(listing_free)
	struct listing listing = { .report = &report,
				   .context = &table,
				   LISTING_OF(&rows->list),
				   .cell = row_cell,
				   .to_json = row_to_json };
	int ret;

	report.out = out;
	report.view = views[rows->by];
	if (rows->by == DIFF_BY_STACK) {
		listing.detail = print_stack;
		listing.top = SHOWN_STACKS;
	}
	add_columns(&listing, rows);
	ret = listing_check(&listing);
	if (ret)
		return ret;
	if (out->format == FORMAT_JSON) {
		listing.head = diff_to_json(comparison, rows);
		if (!listing.head)
			return -ENOMEM;
	}
	if (out->format == FORMAT_TABLE)
		print_head(comparison, out, rows->by);
	ret = listing_print(&listing);
	if (!ret && rows->list.len)
		print_legend(&report, rows);
	return ret;
}
