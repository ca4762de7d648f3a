// SPDX-License-Identifier: BSD-2-Clause
/*
 * Units and functions are indexed here: libdw's own search needs .debug_aranges, which clang does
 * not write, and walks a whole unit for every address.
 */
#include "symbols/elf/lines.h"

#include "base/clock.h"
#include "symbols/elf/debug_info.h"
#include "symbols/elf/definition.h"
#include "symbols/elf/line_table.h"
#include "symbols/elf/split_file.h"
#include "symbols/range_index.h"

#define NESTING_LIMIT 256
/* libdw keeps what it allocated for a table that then proves corrupt. */
#define BAD_LINE_TABLE_LIMIT 3
#define BYTES_PER_UNIT 1024
#define BYTES_PER_SPLIT_UNIT (32 << 10)
/* The CPU time that one file may take. A real lookup takes some microseconds. */
#define FIRST_TIME_NS (10 * NS_PER_S)
#define TIME_PER_LOOKUP_NS (200 * NS_PER_US)

struct unit {
	struct range_index functions; /* values are offsets of DIEs */
	struct line_table *table;     /* may be NULL */
	struct split_unit *split;     /* has the DIEs, if there is one */
	bool is_skeleton;
};

struct lines {
	struct debug_info own;
	struct debug_info shared;
	struct range_index unit_ranges;	   /* values are offsets of DIEs */
	DICT(uint32_t, struct unit) units; /* those visited, by that offset */
	struct line_tables tables;
	struct split_files split_files;
	size_t bytes; /* beside those two */
	size_t byte_limit;
	uint64_t time_left_ns;
	uint64_t deadline_ns; /* on the thread's CPU clock, during a call */
	unsigned int steps;
	int loss;  /* why some unit has no lines or calls */
	int error; /* why the whole file has none */
};

static void start_clock(struct lines *lines)
{
	lines->deadline_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + lines->time_left_ns;
}

static void stop_clock(struct lines *lines)
{
	lines->time_left_ns = sub_or_zero(lines->deadline_ns, clock_ns(CLOCK_THREAD_CPUTIME_ID));
	if (!lines->time_left_ns)
		lines->error = -EFBIG;
}

/* Every loop over the file's entries asks this. */
static bool may_go_on(struct lines *lines)
{
	if (lines_bytes(lines) > lines->byte_limit)
		lines->error = -EFBIG;
	if (++lines->steps % 256 == 0)
		stop_clock(lines);
	return !lines->error;
}

/* Takes what libdw returned for a step: 0 if it was made, 1 at the end, or -1. */
static bool stepped(struct lines *lines, int status)
{
	if (status < 0)
		keep_first_failure(&lines->loss, -ENOEXEC);
	return status == 0;
}

static bool next_range(struct lines *lines, const struct split_unit *split, Dwarf_Die *die,
		       struct range_walk *walk)
{
	if (!may_go_on(lines))
		return false;
	walk->at = split ? split_unit_next_range(split, die, walk)
			 : dwarf_ranges(die, walk->at, &walk->base, &walk->start, &walk->end);
	return stepped(lines, walk->at < 0 ? -1 : !walk->at);
}

static void index_ranges(struct lines *lines, const struct split_unit *split, Dwarf_Die *die,
			 struct range_index *index)
{
	for (struct range_walk walk = {}; next_range(lines, split, die, &walk);) {
		/* Linkers move the code that they discard to 0 or 1. */
		if (walk.start <= 1 || walk.start >= walk.end)
			continue;
		if (range_index_add(index, (struct range){ .start = walk.start,
							   .end = walk.end,
							   .value = dwarf_dieoffset(die) }))
			lines->error = -ENOMEM;
		lines->bytes += sizeof(struct range);
	}
}

static void index_units(struct lines *lines)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	/* Asking for a unit's second DIE would make libdw open the .dwo file that it names. */
	while (may_go_on(lines) && stepped(lines, dwarf_get_units(lines->own.dwarf, unit, &unit,
								  NULL, NULL, &die, NULL))) {
		lines->bytes += BYTES_PER_UNIT;
		/* A unit of an unknown version has no DIE. */
		if (stepped(lines, die.addr ? 0 : -1))
			index_ranges(lines, NULL, &die, &lines->unit_ranges);
	}
	range_index_seal(&lines->unit_ranges);
}

static void index_functions(struct lines *lines, struct unit *unit, Dwarf_Die *unit_die)
{
	Dwarf_Die path[NESTING_LIMIT];
	size_t depth = stepped(lines, dwarf_child(unit_die, &path[0]));

	while (depth && may_go_on(lines)) {
		Dwarf_Die *die = &path[depth - 1];
		int tag = dwarf_tag(die);

		if (tag == DW_TAG_subprogram)
			index_ranges(lines, unit->split, die, &unit->functions);
		if (tag != DW_TAG_inlined_subroutine && depth < NESTING_LIMIT &&
		    stepped(lines, dwarf_child(die, &path[depth]))) {
			depth++;
			continue;
		}
		while (depth &&
		       !stepped(lines, dwarf_siblingof(&path[depth - 1], &path[depth - 1])))
			depth--;
	}
	range_index_seal(&unit->functions);
}

static struct line_table *table_of(struct lines *lines, Dwarf_Die *unit_die)
{
	const struct debug_info *info =
		dwarf_cu_getdwarf(unit_die->cu) == lines->own.dwarf ? &lines->own : &lines->shared;
	struct line_table *table;
	int ret = line_tables_get(&lines->tables, &info->parts[PART_LINE], unit_die, &table);

	keep_first_failure(&lines->loss, ret);
	if (ret && lines->tables.nr_bad > BAD_LINE_TABLE_LIMIT)
		lines->error = ret;
	return table;
}

/* Without its other half a skeleton still has lines, and rustc's also has inlined calls. */
static void open_split_unit(struct lines *lines, struct unit *unit, Dwarf_Die *unit_die)
{
	const struct image_part *parts = lines->own.parts;
	struct skeleton skeleton;

	if (!skeleton_read(unit_die, &parts[PART_ADDR], &parts[PART_RANGES], &skeleton))
		return;
	unit->is_skeleton = true;
	lines->bytes += BYTES_PER_SPLIT_UNIT;
	keep_first_failure(&lines->loss,
			   split_files_open_unit(&lines->split_files, &skeleton,
						 sub_or_zero(lines->byte_limit, lines_bytes(lines)),
						 &unit->split));
}

static struct unit *unit_at(struct lines *lines, uint64_t address)
{
	const struct range *range = range_index_find(&lines->unit_ranges, address);
	struct unit *unit;
	Dwarf_Die die;

	if (!range || !dwarf_offdie(lines->own.dwarf, range->value, &die))
		return NULL;
	unit = dict_find(&lines->units, &range->value);
	if (unit)
		return unit;
	unit = dict_get(&lines->units, &range->value);
	if (!unit) {
		lines->error = -ENOMEM;
		return NULL;
	}
	open_split_unit(lines, unit, &die);
	index_functions(lines, unit, unit->split ? &unit->split->die : &die);
	unit->table = table_of(lines, &die);
	return unit;
}

static bool holds(struct lines *lines, const struct unit *unit, Dwarf_Die *die, uint64_t address)
{
	struct range_walk walk = {};
	bool more = next_range(lines, unit->split, die, &walk);

	if (!more && !walk.at && range_walk_skip_false_end(die, &walk))
		more = next_range(lines, unit->split, die, &walk);
	for (; more; more = next_range(lines, unit->split, die, &walk)) {
		if (walk.start <= address && address < walk.end)
			return true;
	}
	return false;
}

/* Moves `scope` to its child block or inlined call that holds `address`. */
static bool enter_scope(struct lines *lines, const struct unit *unit, Dwarf_Die *scope,
			uint64_t address)
{
	Dwarf_Die child;

	for (int end = dwarf_child(scope, &child); stepped(lines, end) && may_go_on(lines);
	     end = dwarf_siblingof(&child, &child)) {
		int tag = dwarf_tag(&child);

		if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block ||
		     tag == DW_TAG_try_block || tag == DW_TAG_catch_block) &&
		    holds(lines, unit, &child, address)) {
			*scope = child;
			return true;
		}
	}
	return false;
}

/* The function at `address` and the calls inlined there, outermost first. */
static size_t find_calls(struct lines *lines, const struct unit *unit, uint64_t address,
			 Dwarf_Die calls[static NESTING_LIMIT])
{
	const struct range *function = range_index_find(&unit->functions, address);
	Dwarf *dwarf = unit->split ? unit->split->dwarf : lines->own.dwarf;
	Dwarf_Die scope;
	size_t count = 0;

	if (!function || !dwarf_offdie(dwarf, function->value, &scope))
		return 0;
	calls[count++] = scope;
	while (count < NESTING_LIMIT && enter_scope(lines, unit, &scope, address)) {
		if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
			calls[count++] = scope;
	}
	return count;
}

static void name_place(struct lines *lines, const struct unit *unit, Dwarf_Die *function,
		       struct source_line *place)
{
	struct definition definition = definition_of(function);
	struct line_table *table = NULL;
	Dwarf_Die unit_die;

	place->system_name = definition.name;
	keep_first_failure(&lines->loss, definition.broken ? -ENOEXEC : 0);
	/* After LTO or dwz the definition is in another unit, which numbers files in its own way.
	 */
	if (definition.file.cu == function->cu)
		table = unit->table;
	else if (!unit->split &&
		 dwarf_cu_die(definition.file.cu, &unit_die, NULL, NULL, NULL, NULL, NULL, NULL))
		table = table_of(lines, &unit_die);
	place->home = line_table_file(table, &definition.file);
	if (place->home && definition.line.cu)
		place->home_line = attribute_number(&definition.line);
}

static int describe(struct lines *lines, uint64_t address, struct source_line *found)
{
	const struct unit *unit = unit_at(lines, address);
	Dwarf_Die calls[NESTING_LIMIT];
	struct source_line place;
	int count = 0;

	if (!unit)
		return 0;
	place = line_table_place_of_code(unit->table, address);
	for (size_t i = find_calls(lines, unit, address, calls); i--;) {
		name_place(lines, unit, &calls[i], &place);
		if (!i)
			break;
		/* The last place is kept for the function itself. */
		if (place.system_name && count < INLINE_DEPTH_LIMIT - 1)
			found[count++] = place;
		place = line_table_place_of_call(unit->table, &calls[i]);
	}
	found[count++] = place;
	return count;
}

int lines_find(struct lines *lines, uint64_t address,
	       struct source_line found[static INLINE_DEPTH_LIMIT])
{
	int count;

	if (lines->error)
		return lines->error;
	lines->time_left_ns += TIME_PER_LOOKUP_NS;
	start_clock(lines);
	count = describe(lines, address, found);
	stop_clock(lines);
	return lines->error ? lines->error : count;
}

int lines_find_function(struct lines *lines, uint64_t address, Dwarf_Die *function)
{
	const struct range *range;
	const struct unit *unit;

	lines->time_left_ns += TIME_PER_LOOKUP_NS;
	start_clock(lines);
	unit = lines->error ? NULL : unit_at(lines, address);
	stop_clock(lines);
	if (lines->error || !unit)
		return lines->error ?: -ENOENT;
	if (unit->is_skeleton)
		return -ENOTSUP;
	range = range_index_find(&unit->functions, address);
	return range && dwarf_offdie(lines->own.dwarf, range->value, function) ? 0 : -ENOENT;
}

Dwarf *lines_dwarf(const struct lines *lines)
{
	return lines->own.dwarf;
}

/* Without the shared file some inlined functions have no name; the rest still holds. */
static int open_shared(struct lines *lines, const struct elf_file *elf,
		       const struct debug_search *search)
{
	CLEANUP(elf_close) struct elf_file shared = { .fd = -1 };
	int ret = debug_file_find_shared(search, elf, &shared);

	if (ret <= 0)
		return ret;
	ret = debug_info_open(&lines->shared, &shared,
			      sub_or_zero(lines->byte_limit, lines->own.image.size));
	if (!ret)
		dwarf_setalt(lines->own.dwarf, lines->shared.dwarf);
	return ret;
}

static int load(struct lines *lines, const struct elf_file *elf, const struct debug_search *search)
{
	int ret = debug_info_open(&lines->own, elf, lines->byte_limit);

	if (ret)
		return ret;
	lines->loss = open_shared(lines, elf, search);
	lines->bytes = lines->own.image.size + lines->shared.image.size;
	start_clock(lines);
	index_units(lines);
	stop_clock(lines);
	return lines->error;
}

int lines_open(const struct elf_file *elf, const struct debug_search *search, const char *program,
	       size_t byte_limit, struct lines **lines)
{
	struct lines *opened = calloc(1, sizeof(*opened));
	int ret;

	if (!opened)
		return -ENOMEM;
	opened->byte_limit = byte_limit;
	opened->time_left_ns = FIRST_TIME_NS;
	ret = split_files_init(&opened->split_files, search, program) ?: load(opened, elf, search);
	if (ret)
		lines_free(opened);
	else
		*lines = opened;
	return ret;
}

void lines_set_root(struct lines *lines, struct root *root)
{
	if (!lines)
		return;
	root_hold(root);
	root_release(lines->split_files.root);
	lines->split_files.root = root;
	lines->time_left_ns = FIRST_TIME_NS;
}

size_t lines_bytes(const struct lines *lines)
{
	return lines ? lines->bytes + lines->tables.bytes + lines->split_files.bytes : 0;
}

int lines_loss(const struct lines *lines)
{
	return lines->loss;
}

void lines_free(struct lines *lines)
{
	if (!lines)
		return;
	dict_for_each(unit, &lines->units) {
		range_index_free(&unit->functions);
		split_unit_free(unit->split);
	}
	split_files_free(&lines->split_files);
	line_tables_free(&lines->tables);
	dict_free(&lines->units);
	range_index_free(&lines->unit_ranges);
	debug_info_close(&lines->own);
	debug_info_close(&lines->shared);
	free(lines);
}
