// SPDX-License-Identifier: BSD-2-Clause
#include "output/counts/column_specs.h"

#include "output/interrupts.h"
#include "output/table/common.h"
#include "output/table/owner.h"

#define TREE_WIDTH 32
#define DEEPEST_INDENT 64

static const struct count_rows *counted_of(const struct cell_source *source)
{
	return ((const struct count_table *)source->context)->counted;
}

static const struct count_row *row_of(const struct cell_source *source)
{
	return source->row;
}

static struct cell began(const struct cell_source *source)
{
	return cell_time(counted_of(source)->snapshot->began_ns);
}

static struct cell duration(const struct cell_source *source)
{
	return cell_time(counted_of(source)->snapshot->duration_ns);
}

/* The last component or its name, indented by its depth. */
static struct cell tree(const struct cell_source *source)
{
	const char *path = row_of(source)->owner.cgroup, *leaf = path;
	const struct row_names *names = row_of(source)->names;
	int depth = 0;

	if (!path)
		return owner_comm_cell(source);
	for (const char *at = path; *at; at++) {
		if (at[0] == '/' && at[1]) {
			leaf = at + 1;
			depth++;
		}
	}
	return table_text(source->table, "%*s%s", 2 * MIN(depth, DEEPEST_INDENT), "",
			  names && names->in_tree ? names->title : leaf);
}

struct cell count_cgroup_cell(const struct cell_source *source, const struct owner *owner)
{
	const struct count_table *counts = source->context;

	return counts->request.for_people && owner->cgroup ? table_cgroup_cell(source->table, owner)
							   : cell_text(owner->cgroup);
}

static struct cell cgroup(const struct cell_source *source)
{
	return count_cgroup_cell(source, &row_of(source)->owner);
}

static struct cell cgroup_name(const struct cell_source *source)
{
	const struct row_names *names = row_of(source)->names;

	return names && names->title && !names->in_tree ? cell_text(names->title) : cell_blank();
}

static struct cell cgroup_label(const struct cell_source *source)
{
	const struct row_names *names = row_of(source)->names;

	return cell_text(names ? names->labels[source->arg] : NULL);
}

/* NULL where the column is of subtrees, and the row has none. */
static const struct usage *usage_of(const struct cell_source *source)
{
	const struct columns_request *request =
		&((const struct count_table *)source->context)->request;
	const struct column_spec *spec = source->column->data;

	return spec->of_subtree && request->for_people && request->by == CACHEBLAME_BY_CGROUP
		       ? row_of(source)->subtree
		       : row_of(source)->own;
}

static struct cell count_in(const struct cell_source *source, const struct usage *usage)
{
	const struct snapshot *snapshot = counted_of(source)->snapshot;

	return usage ? cell_figure(&snapshot->events[source->arg],
				   usage_figure(snapshot, usage, source->arg))
		     : cell_blank();
}

static struct cell count(const struct cell_source *source)
{
	return count_in(source, usage_of(source));
}

static struct cell subtree(const struct cell_source *source)
{
	return count_in(source, row_of(source)->subtree);
}

static struct cell coverage(const struct cell_source *source)
{
	struct figure figure;

	if (!usage_of(source))
		return cell_blank();
	figure = usage_figure(counted_of(source)->snapshot, usage_of(source), source->arg);
	return figure.state == FIGURE_UNSUPPORTED ? cell_absent() : cell_number(figure.coverage);
}

static struct cell share(const struct cell_source *source)
{
	const struct count_rows *counted = counted_of(source);

	if (!usage_of(source))
		return cell_blank();
	return cell_ratio(usage_figure(counted->snapshot, usage_of(source), source->arg),
			  counted->totals[source->arg]);
}

/* Of the events `arg` and `arg2`. */
static struct cell ratio(const struct cell_source *source)
{
	const struct snapshot *snapshot = counted_of(source)->snapshot;

	if (!usage_of(source))
		return cell_blank();
	return cell_ratio(usage_figure(snapshot, usage_of(source), source->arg),
			  usage_figure(snapshot, usage_of(source), source->column->arg2));
}

static struct cell times(struct cell cell, double factor)
{
	return cell.type == CELL_PERCENT
		       ? cell_in_state(cell_number(cell.real * factor), cell.state)
		       : cell;
}

static struct cell mpki(const struct cell_source *source)
{
	return times(ratio(source), 1000);
}

static struct cell ipc(const struct cell_source *source)
{
	return times(ratio(source), 1);
}

static struct cell quantity(const struct cell_source *source)
{
	const struct quantity_spec *spec = &quantity_specs[source->arg];
	const struct snapshot *snapshot = counted_of(source)->snapshot;
	const struct usage *usage = usage_of(source);
	struct cell cell;

	if (!usage || (spec->source == QUANTITY_OF_WAITS &&
		       row_of(source)->owner.kind == CACHEBLAME_KIND_IDLE))
		return cell_blank();
	if (!snapshot_has_quantity(snapshot, source->arg))
		return cell_absent();
	cell = (spec->unit == QUANTITY_IN_NS ? cell_time
					     : cell_count)(usage->quantities[source->arg]);
	return snapshot->gap_ns ? cell_in_state(cell, FIGURE_ESTIMATE) : cell;
}

static struct cell window_coverage(const struct cell_source *source)
{
	return cell_number(snapshot_window_coverage(counted_of(source)->snapshot));
}

static struct cell interrupts(const struct cell_source *source)
{
	return cell_interrupt_share(counted_of(source)->interrupts, &row_of(source)->owner,
				    source->arg);
}

static struct cell interrupt_state(const struct cell_source *source)
{
	return cell_interrupt_state(counted_of(source)->interrupts, &row_of(source)->owner,
				    source->arg);
}

/* clang-format off */
const struct column_spec column_specs[] = {
	[COLUMN_BEGAN] = { .column = { .title = NULL, "began_ns", began, .json = NO_JSON } },
	[COLUMN_DURATION] = { .column = { .title = NULL, "duration_ns", duration, .json = NO_JSON } },
	[COLUMN_WINDOW_COVERAGE] = { .column = { .title = NULL, "window_coverage", window_coverage, .json = NO_JSON,
		.since = SINCE_ALIASES } },
	[COLUMN_KIND] = { .column = { .title = "KIND", "kind", owner_kind_cell, .label = true,
		.help = "a task, idle, or the overflow row", .importance = IMPORTANCE_KEY } },
	[COLUMN_HOST] = { .column = { .title = "HOST", "host", MEMBER_CELL(struct count_row, owner.host), .json = NO_JSON, .fit = FIT_CUT_END,
		.help = "the machine", .importance = IMPORTANCE_KEY } },
	[COLUMN_CPU] = { .column = { .title = "CPU", "cpu", MEMBER_CELL(struct count_row, owner.cpu), .help = "the CPU", .importance = IMPORTANCE_KEY } },
	[COLUMN_PID] = { .column = { .title = "PID", "pid", MEMBER_CELL(struct count_row, owner.pid), .help = "the process id",
		.importance = IMPORTANCE_KEY }, .live.width = 5 },
	[COLUMN_START] = { .column = { .title = NULL, "start_ns", owner_start_cell, .alias = "start" } },
	[COLUMN_TID] = { .column = { .title = "TID", "tid", MEMBER_CELL(struct count_row, owner.tid), .help = "the thread id",
		.importance = IMPORTANCE_KEY } },
	[COLUMN_COMM] = { .column = { .title = "COMM", "comm", owner_comm_cell, .alias = "name", .label = true, .fit = FIT_CUT_END,
		.help = "the last name of the process or thread", .importance = IMPORTANCE_KEY },
		.live.width = 15 },
	[COLUMN_CGROUP] = { .column = { .title = "CGROUP", "cgroup", cgroup, .fit = FIT_CUT_START, .least = PATH_WIDTH,
		.help = "the cgroup", .importance = IMPORTANCE_LOW }, .live.form = LIVE_CGROUP },
	[COLUMN_TREE] = { .column = { .title = "CGROUP", "cgroup", tree, .label = true, .fit = FIT_CUT_END,
		.least = TREE_WIDTH, .help = "the cgroup", .importance = IMPORTANCE_KEY } },
	[COLUMN_CGROUP_TITLE] = { .column = { .title = "NAME", "name", cgroup_name, .fit = FIT_CUT_END,
		.least = PATH_WIDTH, .help = "its container, pod or unit",
		.importance = IMPORTANCE_HIGH } },
	[COLUMN_CGROUP_LABEL] = { .column = { .title = NULL, NULL, cgroup_label, .json = NO_JSON } },
	[COLUMN_COUNT] = { .column = { .title = NULL, "", count, .json = "counts.*", .adds = true,
		.help = "the count; ~ marks one that is scaled up" },
		.of_subtree = true, .live.form = LIVE_PER_SECOND },
	[COLUMN_COVERAGE] = { .column = { .title = NULL, "coverage", coverage }, .of_subtree = true },
	[COLUMN_SHARE] = { .column = { .title = "SHARE", "share", share, .json = NO_JSON, .adds = true, .bar = true,
		.help = "the share of the event's total" },
		.of_subtree = true, .live = { .width = 6, RERANK(IMPORTANCE_MEDIUM) } },
	[COLUMN_OWN] = { .column = { .title = "OWN", "own", count, .adds = true,
		.help = "the count without the cgroups below" },
		.live = { LIVE_PER_SECOND, RERANK(IMPORTANCE_MEDIUM) } },
	[COLUMN_SUBTREE] = { .column = { .title = NULL, "subtree", subtree, .json = NO_JSON } },
	[COLUMN_MISS_RATIO] = { .column = { .title = MISS_RATIO_COLUMN, .cell = ratio, .json = NO_JSON, .adds = true,
		.importance = IMPORTANCE_HIGH }, .of_subtree = true, .live.width = 5 },
	[COLUMN_MPKI] = { .column = { .title = "MPKI", "mpki", mpki, .json = NO_JSON, .adds = true,
		.help = "misses per thousand instructions", .importance = IMPORTANCE_HIGH },
		.of_subtree = true, .live.width = 5 },
	[COLUMN_IPC] = { .column = { .title = "IPC", "ipc", ipc, .json = NO_JSON, .adds = true,
		.help = "instructions per cycle", .importance = IMPORTANCE_MEDIUM },
		.of_subtree = true, .live = { RERANK(IMPORTANCE_HIGH) } },
};

#define QUANTITY_COLUMN(id, name, unit, source, heading, text) [QUANTITY_##id] = { \
	.column = { .title = (heading), #name, quantity, QUANTITY_##id, .adds = true, .help = (text), \
		.importance = QUANTITY_##id <= QUANTITY_OFF_CPU ? IMPORTANCE_HIGH : IMPORTANCE_EXTRA }, \
	.of_subtree = true, .of_waits = QUANTITY_OF_##source == QUANTITY_OF_WAITS, \
	.live = { LIVE_IN_##unit, RERANK(QUANTITY_##id == QUANTITY_ON_CPU ? IMPORTANCE_MEDIUM : IMPORTANCE_EXTRA) } },
#define LIVE_IN_NS LIVE_SHARE_OF_TIME, 6
#define LIVE_IN_COUNT LIVE_PER_SECOND

const struct column_spec quantity_columns[NR_QUANTITIES] = { FOR_EACH_QUANTITY(QUANTITY_COLUMN) };

const struct column_spec interrupt_columns[] = {
	{ .column = { .title = INTERRUPTS_COLUMN, .cell = interrupts, .importance = IMPORTANCE_HIGH } },
	{ .column = { .title = NULL, "interrupt_state", interrupt_state, .json = "interrupt_states.*" } },
	{},
};
/* clang-format on */
