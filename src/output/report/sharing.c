// SPDX-License-Identifier: BSD-2-Clause
/* The sharing view: each contended cache line, who uses which of its bytes, and the verdict. */
#include "analysis/sharing.h"

#include <inttypes.h>

#include "output/advice.h"
#include "output/report/data_columns.h"

#define SHOWN_USES 12
/* With fewer loads than this, finding none that was contended says little. */
#define TELLING_LOADS 100

static const struct shared_line *line_in(const struct cell_source *source)
{
	return source->row;
}

static const void *sums_of(const void *row)
{
	return ((const struct shared_line *)row)->sums;
}

static struct cell label(const struct cell_source *source)
{
	char text[OBJECT_LABEL_SIZE];

	return table_text(source->table, "%s", shared_line_object(line_in(source), text));
}

static struct cell class(const struct cell_source *source)
{
	return cell_text(data_class_names[line_in(source)->object->class]);
}

static struct cell verdict(const struct cell_source *source)
{
	return cell_text(sharing_verdict_names[line_in(source)->verdict]);
}

/* A kernel address has lost its top bit, so that files can hold it. */
static struct cell position(const struct cell_source *source)
{
	const struct shared_line *line = line_in(source);

	return table_text(source->table, "0x%" PRIx64,
			  line->position | (uint64_t)(line->object->class == DATA_KERNEL) << 63);
}

static struct cell modified_share(const struct cell_source *source)
{
	const struct weighted_stacks *weighted = source->context;

	return cell_share((double)line_in(source)->modified.weight,
			  (double)weighted->values[weighted->primary].whole.weight);
}

static const struct profile *profile_of(const struct table *table)
{
	return ((const struct weighted_stacks *)table->context)->profile;
}

static struct cell message(const struct cell_source *source)
{
	char text[VERDICT_TEXT_SIZE];

	return table_text(source->table, "%s",
			  shared_line_sentence(profile_of(source->table), line_in(source), text));
}

static struct cell next(const struct cell_source *source)
{
	return cell_text(sharing_advice(line_in(source)->verdict));
}

static const struct line_use *use_in(const struct cell_source *source)
{
	return source->row;
}

static struct cell use_offset(const struct cell_source *source)
{
	return cell_id((int64_t)use_in(source)->key->offset);
}

static struct cell use_size(const struct cell_source *source)
{
	return cell_id(use_in(source)->width ? (int64_t)use_in(source)->width : NO_ID);
}

static struct cell use_writes(const struct cell_source *source)
{
	return cell_flag(use_in(source)->writes);
}

static struct cell use_verb(const struct cell_source *source)
{
	return cell_text(use_in(source)->writes ? "writes" : "reads");
}

static struct cell use_id(const struct cell_source *source)
{
	const struct line_use_key *key = use_in(source)->key;

	return cell_id(source->arg ? key->owner.pid : key->thread.tid ?: NO_ID);
}

static struct cell use_thread(const struct cell_source *source)
{
	const struct line_use_key *key = use_in(source)->key;

	return cell_text(key->thread.comm ?: key->owner.comm);
}

static struct cell use_member(const struct cell_source *source)
{
	char text[OBJECT_LABEL_SIZE];
	const char *member = line_use_member(profile_of(source->table), use_in(source), text);

	return member ? table_text(source->table, "%s", member) : cell_absent();
}

static struct cell use_function(const struct cell_source *source)
{
	return cell_text(use_in(source)->key->function);
}

static struct cell use_place(const struct cell_source *source)
{
	const struct stack *stack = use_in(source)->stack;
	const struct source_line *line = stack_depth(stack) ? stack_frame(stack, 0)->lines : NULL;

	if (!line || !line->source || !line->line)
		return cell_blank();
	return table_text(source->table, "%s:%" PRIu32, basename(line->source), line->line);
}

static void fill_uses(struct table *table, const struct shared_line *line)
{
	table_column(table, "OFFSET", "offset", use_offset);
	table_column(table, "SIZE", "size", use_size, .importance = IMPORTANCE_MEDIUM);
	table_column(table, NULL, "writes", use_writes);
	table_column(table, "ACCESS", NULL, use_verb);
	table_column(table, "SEEN", "samples", MEMBER_CELL(struct line_use, sightings),
		     .adds = true, .importance = IMPORTANCE_LOW);
	table_column(table, "HITM", "modified_samples", MEMBER_CELL(struct line_use, modified),
		     .adds = true, .importance = IMPORTANCE_MEDIUM);
	table_column(table, NULL, "pid", use_id, true);
	table_column(table, "TID", "tid", use_id, .importance = IMPORTANCE_HIGH);
	table_column(table, "THREAD", "thread", use_thread, .fit = FIT_CUT_END, .label = true);
	table_column(table, "MEMBER", "member", use_member, .fit = FIT_CUT_START);
	table_column(table, "FUNCTION", "function", use_function, .fit = FIT_CUT_END);
	table_column(table, "LINE", "source_line", use_place, .importance = IMPORTANCE_LOW);
	array_for_each(use, &line->uses)
		table_add_row(table, *use);
}

static json_t *line_to_json(const struct table *table, const void *row)
{
	CLEANUP(table_free) struct table uses = { .context = table->context };
	const struct shared_line *line = row;
	json_t *object = owner_to_json(table->aliases, &line->owner, CACHEBLAME_BY_PROCESS),
	       *list = json_array();

	fill_uses(&uses, line);
	array_for_each(use, &uses.rows)
		json_push(&list, table_row_to_json(&uses, *use));
	json_put(&object, "accesses", list);
	json_put_maker(&object, line->object);
	return object;
}

static void print_line(struct table *table, const struct output *out, const void *row)
{
	CLEANUP(table_free)
	struct table uses = { .context = table->context, .indent = 6, .limit = SHOWN_USES };
	const struct shared_line *line = row;
	char sentence[VERDICT_TEXT_SIZE];

	print_maker(out, line->object);
	fill_uses(&uses, line);
	table_write_text(&uses, out);
	print_paragraph(out, "      ", "%s",
			shared_line_sentence(profile_of(table), line, sentence));
	if (line->verdict)
		print_paragraph(out, "      next: ", "%s", sharing_advice(line->verdict));
	fputc('\n', out->file);
}

static void add_columns(struct table *table, const struct report *report)
{
	table_column(
		table, "HITM", "modified_share", modified_share, .adds = true, .bar = true,
		.help = "the share of all sampled loads that found this line modified in another core");
	table_column(table, NULL, "modified_samples",
		     MEMBER_CELL(struct shared_line, modified.samples));
	add_addressed_columns(table, sums_of);
	table_column(table, "VERDICT", "verdict", verdict);
	table_column(table, "OBJECT", "object", label, .fit = FIT_CUT_START, .least = 24,
		     .label = true, .importance = IMPORTANCE_KEY);
	table_column(table, "AT", "line", position, .importance = IMPORTANCE_LOW,
		     .tone = TONE_FAINT,
		     .help = "the line's address, or its offset in shared memory");
	add_minor_owner_columns(table, report);
	table_column(table, NULL, "class", class);
	table_column(table, NULL, "message", message);
	table_column(table, NULL, "next", next);
}

/* Returns whether finding no contended line means anything. */
static bool note_blind_spots(struct report *report, const struct weighted_stacks *weighted)
{
	const struct event_info *event;

	if (!report_has_addresses(report, weighted))
		return false;
	event = value_event(weighted, weighted->primary);
	if (event->source == SOURCE_SOFTWARE)
		report_caveat(
			report, "contention-unseen",
			"page faults cannot show contention, so there may be sharing that is not here; that takes Intel's precise load events or AMD's IBS");
	else if (event->addresses != ADDRESSES_OF_LOADS)
		report_caveat(report, "contention-unseen",
			      "%s cannot show contention; leave out --value", event->name);
	else if (event->contention == CONTENTION_UNSEEN)
		report_caveat(
			report, "contention-unseen",
			"this CPU never says that a load found its line modified, so it cannot show contention, and there may be sharing that is not here");
	else if (event->contention == CONTENTION_NEARBY)
		report_caveat(
			report, "contention-nearby",
			"this CPU shows contention only among cores that share an L3 cache, so there may be more");
	return event->contention;
}

static void note_outcome(struct report *report, const struct shared_lines *lines)
{
	const char *scope = report->profile->has_focus ? " in view" : "";

	if (lines->unplaced.samples)
		report_caveat(
			report, "lines-unplaced",
			"%s of the samples found a line modified that was not kept, or that is in no known mapping",
			count_text(lines->unplaced.samples));
	else if (!lines->list.len && lines->telling_loads < TELLING_LOADS)
		report_caveat(
			report, "few-loads",
			"no line was found contended, but only %s sampled loads%s had an address and a level, which says little; record for longer",
			count_text(lines->telling_loads), scope);
	else if (!lines->list.len)
		report_caveat(
			report, "no-contention",
			"none of the %s sampled loads%s found its line modified in another core; a line that is only ever stored to would not show",
			count_text(lines->telling_loads), scope);
}

int sharing_view(struct report *report)
{
	CLEANUP(weighted_stacks_free) struct weighted_stacks weighted = {};
	CLEANUP(shared_lines_free) struct shared_lines lines = {};
	CLEANUP(table_free) struct table table = report_table(report, &weighted);
	int ret = report_weigh(report, &weighted) ?: shared_lines_build(&lines, &weighted);
	bool can_tell;

	if (ret)
		return ret;
	can_tell = note_blind_spots(report, &weighted);
	if (can_tell)
		note_outcome(report, &lines);
	add_columns(&table, report);
	table.row_json = line_to_json;
	table.detail = print_line;
	array_for_each(line, &lines.list)
		table_add_row(&table, *line);
	report_stacks_title(report, &weighted, "contended cache line");
	if (report->out->format == FORMAT_JSON) {
		table.head = report_to_json(report);
		json_put(&table.head, "shows_contention", json_boolean(can_tell));
		if (!table.head)
			return -ENOMEM;
	}
	return report_write_table(
		report, &table,
		"HITM counts the loads that found the line modified in another core. A verdict goes by the accesses that were sampled, and a rare or fast one may be missing: check that no thread uses the other's bytes. A block that malloc hands out again counts as the same memory.");
}
