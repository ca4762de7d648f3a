// SPDX-License-Identifier: BSD-2-Clause
/* The data view: which variables, stacks and mappings the samples' addresses fell in. */
#include "output/report/data_columns.h"

static const struct object_sum *sum_in(const struct cell_source *source)
{
	return source->row;
}

static const void *sums_of(const void *row)
{
	return ((const struct object_sum *)row)->sums;
}

static struct cell label(const struct cell_source *source)
{
	const struct object_sum *sum = sum_in(source);
	char text[OBJECT_LABEL_SIZE];

	object_label(&sum->object, text);
	if (sum->namesakes_before)
		return table_text(source->table, "%s #%u", text, sum->namesakes_before + 1);
	return table_text(source->table, "%s", text);
}

static struct cell class(const struct cell_source *source)
{
	return cell_text(data_class_names[sum_in(source)->object.class]);
}

static struct cell variable(const struct cell_source *source)
{
	const struct data_object *object = &sum_in(source)->object;

	return cell_text(object->class == DATA_GLOBAL ? object->name : NULL);
}

static struct cell member(const struct cell_source *source)
{
	const char *dot = strchr(sum_in(source)->object.member ?: "", '.');

	return cell_text(dot ? dot + 1 : NULL);
}

static struct cell stack_tid(const struct cell_source *source)
{
	return cell_id(sum_in(source)->object.tid ?: NO_ID);
}

static struct cell size(const struct cell_source *source)
{
	const struct data_object *object = &sum_in(source)->object;

	return object->size ? cell_bytes(object->size) : cell_absent();
}

static struct cell touched(const struct cell_source *source)
{
	const struct data_object *object = &sum_in(source)->object;

	return object->touched ? cell_in_state(cell_bytes(object->touched), FIGURE_LOWER_BOUND)
			       : cell_absent();
}

static struct cell mappings(const struct cell_source *source)
{
	const struct data_object *object = &sum_in(source)->object;

	return object->mappings ? cell_count(object->mappings) : cell_absent();
}

static struct cell huge_share(const struct cell_source *source)
{
	int percent = sum_in(source)->object.huge_percent;

	return percent < 0 ? cell_absent() : cell_share(percent, 100);
}

static const struct event_info *event_in(const struct cell_source *source)
{
	const struct weighted_stacks *weighted = source->context;

	return value_event(weighted, weighted->primary);
}

/* Absent where the samples do not tell. */
static struct cell part_of_row(const struct cell_source *source, uint64_t weight)
{
	const struct weighted_stacks *weighted = source->context;

	if (!event_gives_shares(event_in(source)))
		return cell_absent();
	return cell_share((double)weight, (double)sum_in(source)->sums[weighted->primary].weight);
}

static struct cell level(const struct cell_source *source)
{
	return part_of_row(source, sum_in(source)->split.by_level[source->arg]);
}

static struct cell modified(const struct cell_source *source)
{
	return event_in(source)->contention && sum_in(source)->object.class
		       ? part_of_row(source, sum_in(source)->split.modified.weight)
		       : cell_absent();
}

static struct cell tlb_misses(const struct cell_source *source)
{
	return sum_in(source)->object.class ? part_of_row(source,
							  sum_in(source)->split.tlb_misses.weight)
					    : cell_absent();
}

static struct cell latency(const struct cell_source *source)
{
	const struct memory_split *split = &sum_in(source)->split;

	return cell_number(split->cycles / (double)split->timed_weight);
}

/* People see only the columns that some row has a figure above 0 in. */
static void hide_if_empty(struct table *table, struct column *column)
{
	bool any = false;

	array_for_each(row, &table->rows) {
		struct cell cell = table_cell(table, *row, column);

		any |= cell.type != CELL_ABSENT && cell.real > 0;
	}
	column->title = any ? column->title : NULL;
}

static void add_split_columns(struct table *table)
{
	static const char *const titles[MEMORY_LEVELS][2] = {
		[MEMORY_L1] = { "L1", "hit L1, but missed the TLB or were stores" },
		[MEMORY_FILL_BUFFER] = { "FILL", "waited for a line that was on its way" },
		[MEMORY_L2] = { "L2", "came from L2" },
		[MEMORY_L3] = { "L3", "came from L3, or another cache of this NUMA node" },
		[MEMORY_RAM] = { "RAM", "came from this node's memory" },
		[MEMORY_REMOTE_CACHE] = { "FAR CACHE", "came from a cache of another node" },
		[MEMORY_REMOTE_RAM] = { "FAR RAM", "came from another node's memory" },
		[MEMORY_OTHER] = { "OTHER",
				   "came from a device, or uncached, persistent or CXL memory" },
		[MEMORY_UNKNOWN] = { "UNKNOWN", "missed, and the CPU does not say how far" },
	};

	for (size_t i = 1; i <= MEMORY_LEVELS; i++) {
		enum memory_level each = i % MEMORY_LEVELS;

		hide_if_empty(table, table_column(table, titles[each][0], "share", level, each,
						  memory_level_names[each], "levels.*",
						  .help = titles[each][1],
						  .importance = IMPORTANCE_MEDIUM));
	}
	hide_if_empty(table, table_column(table, "HITM", "modified_share", modified,
					  .help = "found the line modified in another core",
					  .importance = IMPORTANCE_MEDIUM));
	hide_if_empty(table,
		      table_column(table, "TLB", "tlb_miss_share", tlb_misses,
				   .help = "missed the TLB", .importance = IMPORTANCE_MEDIUM));
	hide_if_empty(table,
		      table_column(table, "CYCLES", "latency_cycles", latency, .alias = "latency",
				   .help = "the mean latency of its loads",
				   .importance = IMPORTANCE_LOW));
}

static bool adds_up_mappings(const struct table *table)
{
	array_for_each(row, &table->rows) {
		if (((const struct object_sum *)*row)->object.mappings > 1)
			return true;
	}
	return false;
}

static void add_columns(struct table *table, const struct report *report)
{
	add_addressed_columns(table, sums_of);
	table_column(table, "SIZE", "size", size, .importance = IMPORTANCE_HIGH,
		     .help = "of the variable or member, or of all its sampled mappings");
	table_column(table, "MAPS", NULL, mappings, .importance = IMPORTANCE_HIGH,
		     .hidden = !adds_up_mappings(table),
		     .help = "the mappings that SIZE adds up, which need not have existed at once");
	table_column(table, "TOUCHED", "touched", touched, .importance = IMPORTANCE_HIGH,
		     .help = "how much of that was used, at least");
	add_split_columns(table);
	table_column(table, "CLASS", "class", class, .importance = IMPORTANCE_HIGH);
	table_column(table, "OBJECT", "object", label, .fit = FIT_CUT_START, .least = 32,
		     .label = true, .importance = IMPORTANCE_KEY);
	add_minor_owner_columns(table, report);
	table_column(table, NULL, "variable", variable);
	table_column(table, NULL, "member", member);
	table_column(table, NULL, "file", MEMBER_CELL(struct object_sum, object.file));
	table_column(table, NULL, "stack_tid", stack_tid);
	table_column(table, NULL, "mappings", mappings);
	table_column(table, NULL, "huge_page_share", huge_share);
}

static json_t *object_to_json(const struct table *table, const void *row)
{
	const struct object_sum *sum = row;
	json_t *object = owner_to_json(table->aliases, &sum->owner, CACHEBLAME_BY_PROCESS);

	json_put_maker(&object, &sum->object);
	return object;
}

static void print_detail(struct table *table UNUSED, const struct output *out, const void *row)
{
	print_maker(out, &((const struct object_sum *)row)->object);
}

int data_view(struct report *report)
{
	CLEANUP(weighted_stacks_free) struct weighted_stacks weighted = {};
	CLEANUP(object_sums_free) struct object_sums objects = {};
	CLEANUP(table_free) struct table table = report_table(report, &weighted);
	int ret = report_weigh(report, &weighted) ?: object_sums_build(&objects, &weighted, true);

	if (ret)
		return ret;
	if (report_has_addresses(report, &weighted) &&
	    value_event(&weighted, weighted.primary)->source == SOURCE_SOFTWARE)
		report_caveat(
			report, "data-of-faults",
			"page faults show where memory is first touched, and say nothing of the cache");
	array_for_each(sum, &objects.list) {
		if ((*sum)->sums[weighted.primary].weight || !is_for_people(report->out))
			table_add_row(&table, *sum);
	}
	add_columns(&table, report);
	table.row_json = object_to_json;
	table.detail = print_detail;
	report_stacks_title(report, &weighted, "object");
	return report_write_table(
		report, &table,
		"SIZE is address space, such as 64 MiB for each of malloc's arenas, and adds up mappings that came and went. TOUCHED is a lower bound, from how often pages turn up in the samples; a sweep that skips pages can make it too high. The heap, and a mapping that an allocator made, hold the blocks of many callers; --view fields has their types.");
}
