// SPDX-License-Identifier: BSD-2-Clause
/*
 * Units and functions are indexed here: libdw's own search needs .debug_aranges, which clang does
 * not write, and walks a whole unit for every address.
 */
#include "symbols/elf/lines.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/clock.h"
#include "base/dict.h"
#include "symbols/elf/image.h"
#include "symbols/elf/line_program.h"
#include "symbols/range_index.h"

#define NESTING_LIMIT 256
/* libdw keeps what it allocated for a table that then proves corrupt. */
#define BAD_LINE_TABLE_LIMIT 3
#define BYTES_PER_ROW 64
#define BYTES_PER_UNIT 1024
/* The CPU time that one file may take. A real lookup takes some microseconds. */
#define FIRST_TIME_NS (10 * NS_PER_S)
#define TIME_PER_LOOKUP_NS (200 * NS_PER_US)

struct debug_info {
	struct elf_image image;
	Dwarf *dwarf;
	struct image_part line_programs;
};

struct unit {
	struct range_index functions; /* values are offsets of DIEs */
	bool has_lines;
};

struct lines {
	struct debug_info own;
	struct debug_info shared;
	struct range_index unit_ranges; /* values are offsets of DIEs */
	struct dict units;		/* those visited, by that offset */
	size_t bytes;
	size_t byte_limit;
	uint64_t time_left_ns;
	uint64_t deadline_ns; /* on the thread's CPU clock, during a call */
	unsigned int steps;
	unsigned int bad_line_tables;
	int loss;  /* why some unit has no lines */
	int error; /* why the whole file has none */
};

static int debug_info_open(struct debug_info *info, const struct elf_file *elf, size_t limit)
{
	struct image_part parts[] = {
		{ .name = ".debug_line" },	  { .name = ".debug_info" },
		{ .name = ".debug_abbrev" },	  { .name = ".debug_str" },
		{ .name = ".debug_line_str" },	  { .name = ".debug_addr" },
		{ .name = ".debug_ranges" },	  { .name = ".debug_rnglists" },
		{ .name = ".debug_str_offsets" },
	};
	int ret;

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		parts[i].section = elf_section(elf, parts[i].name);
	ret = elf_image_build(&info->image, elf, parts, ARRAY_SIZE(parts), limit);
	if (ret)
		return ret;
	info->line_programs = parts[0];
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (streq(parts[i].name, ".debug_str") || streq(parts[i].name, ".debug_line_str"))
			cut_long_strings(&parts[i]);
	}
	info->dwarf = dwarf_begin_elf(info->image.elf, DWARF_C_READ, NULL);
	return info->dwarf ? 0 : -ENOEXEC;
}

static void debug_info_close(struct debug_info *info)
{
	dwarf_end(info->dwarf);
	elf_image_free(&info->image);
}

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
	if (lines->bytes > lines->byte_limit)
		lines->error = -EFBIG;
	if (++lines->steps % 256 == 0)
		stop_clock(lines);
	return !lines->error;
}

static void index_ranges(struct lines *lines, Dwarf_Die *die, struct range_index *index)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t at = 0;

	while (may_go_on(lines) && (at = dwarf_ranges(die, at, &base, &start, &end)) > 0) {
		/* Linkers move the code that they discard to 0 or 1. */
		if (start <= 1 || start >= end)
			continue;
		if (range_index_add(index, (struct range){ .start = start,
							   .end = end,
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
	while (may_go_on(lines) &&
	       dwarf_get_units(lines->own.dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0) {
		lines->bytes += BYTES_PER_UNIT;
		if (die.addr)
			index_ranges(lines, &die, &lines->unit_ranges);
	}
	range_index_seal(&lines->unit_ranges);
}

static void index_functions(struct lines *lines, Dwarf_Die *unit_die, struct range_index *index)
{
	Dwarf_Die path[NESTING_LIMIT];
	size_t depth = dwarf_child(unit_die, &path[0]) == 0;

	while (depth && may_go_on(lines)) {
		Dwarf_Die *die = &path[depth - 1];
		int tag = dwarf_tag(die);

		if (tag == DW_TAG_subprogram)
			index_ranges(lines, die, index);
		if (tag != DW_TAG_inlined_subroutine && depth < NESTING_LIMIT &&
		    dwarf_child(die, &path[depth]) == 0) {
			depth++;
			continue;
		}
		while (depth && dwarf_siblingof(&path[depth - 1], &path[depth - 1]) != 0)
			depth--;
	}
	range_index_seal(index);
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned int name, Dwarf_Word otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : otherwise;
}

static bool load_line_table(struct lines *lines, Dwarf_Die *unit_die)
{
	Dwarf_Word offset = number_of(unit_die, DW_AT_stmt_list, UINT64_MAX);
	Dwarf_Attribute attribute;
	const char *directory = dwarf_formstring(dwarf_attr(unit_die, DW_AT_comp_dir, &attribute));
	size_t nr_rows, nr_files;
	Dwarf_Lines *rows;
	Dwarf_Files *files;
	uint8_t address_size;
	int ret;

	if (offset == UINT64_MAX || !dwarf_diecu(unit_die, &(Dwarf_Die){}, &address_size, NULL))
		return false;
	ret = line_program_prepare(&lines->own.line_programs, offset, directory, address_size);
	if (ret || dwarf_getsrclines(unit_die, &rows, &nr_rows) != 0 ||
	    dwarf_getsrcfiles(unit_die, &files, &nr_files) != 0) {
		lines->loss = ret ?: -ENOEXEC;
		if (++lines->bad_line_tables > BAD_LINE_TABLE_LIMIT)
			lines->error = lines->loss;
		return false;
	}
	lines->bytes += nr_rows * BYTES_PER_ROW;
	for (size_t i = 0; i < nr_files; i++)
		lines->bytes += BYTES_PER_ROW + strlen(dwarf_filesrc(files, i, NULL, NULL) ?: "");
	return true;
}

static struct unit *unit_at(struct lines *lines, uint64_t address, Dwarf_Die *die)
{
	const struct range *range = range_index_find(&lines->unit_ranges, address);
	struct unit *unit;

	if (!range || !dwarf_offdie(lines->own.dwarf, range->value, die))
		return NULL;
	unit = dict_find(&lines->units, &range->value, sizeof(range->value));
	if (unit)
		return unit;
	unit = dict_get(&lines->units, &range->value, sizeof(range->value), sizeof(*unit));
	if (!unit) {
		lines->error = -ENOMEM;
		return NULL;
	}
	index_functions(lines, die, &unit->functions);
	unit->has_lines = load_line_table(lines, die);
	return unit;
}

/* Moves `scope` to its child block or inlined call that holds `address`. */
static bool enter_scope(struct lines *lines, Dwarf_Die *scope, uint64_t address)
{
	Dwarf_Die child;

	for (int end = dwarf_child(scope, &child); !end && may_go_on(lines);
	     end = dwarf_siblingof(&child, &child)) {
		int tag = dwarf_tag(&child);

		if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block ||
		     tag == DW_TAG_try_block || tag == DW_TAG_catch_block) &&
		    dwarf_haspc(&child, address) > 0) {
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
	Dwarf_Die scope;
	size_t count = 0;

	if (!function || !dwarf_offdie(lines->own.dwarf, function->value, &scope))
		return 0;
	calls[count++] = scope;
	while (count < NESTING_LIMIT && enter_scope(lines, &scope, address)) {
		if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
			calls[count++] = scope;
	}
	return count;
}

static const char *name_of(Dwarf_Die *die)
{
	static const unsigned int names[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name,
					      DW_AT_name };
	Dwarf_Attribute attribute;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const char *name =
			dwarf_formstring(dwarf_attr_integrate(die, names[i], &attribute));

		if (name && name[0])
			return name;
	}
	return NULL;
}

static struct source_line place_of_code(Dwarf_Die *unit_die, uint64_t address)
{
	Dwarf_Line *row = dwarf_getsrc_die(unit_die, address);
	int line;

	if (!row || dwarf_lineno(row, &line) != 0)
		return (struct source_line){};
	return (struct source_line){ .source = dwarf_linesrc(row, NULL, NULL),
				     .line = MAX(line, 0) };
}

static struct source_line place_of_call(Dwarf_Die *unit_die, Dwarf_Die *call)
{
	Dwarf_Files *files;
	size_t nr_files;

	if (dwarf_getsrcfiles(unit_die, &files, &nr_files) != 0)
		return (struct source_line){};
	return (struct source_line){
		.source = dwarf_filesrc(files, number_of(call, DW_AT_call_file, nr_files), NULL,
					NULL),
		.line = number_of(call, DW_AT_call_line, 0),
	};
}

static int describe(struct lines *lines, uint64_t address, struct source_line *found)
{
	Dwarf_Die unit_die, calls[NESTING_LIMIT];
	const struct unit *unit = unit_at(lines, address, &unit_die);
	struct source_line place = {};
	int count = 0;

	if (!unit)
		return 0;
	if (unit->has_lines)
		place = place_of_code(&unit_die, address);
	for (size_t i = find_calls(lines, unit, address, calls); i--;) {
		place.system_name = name_of(&calls[i]);
		if (!i)
			break;
		/* The last place is kept for the function itself. */
		if (place.system_name && count < INLINE_DEPTH_LIMIT - 1)
			found[count++] = place;
		if (unit->has_lines)
			place = place_of_call(&unit_die, &calls[i]);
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

static int load(struct lines *lines, const struct elf_file *elf, const struct elf_file *shared)
{
	int ret = debug_info_open(&lines->own, elf, lines->byte_limit);

	if (ret)
		return ret;
	/* Without the shared file some inlined functions have no name; the rest still holds. */
	if (shared && !debug_info_open(&lines->shared, shared,
				       sub_or_zero(lines->byte_limit, lines->own.image.size)))
		dwarf_setalt(lines->own.dwarf, lines->shared.dwarf);
	lines->bytes = lines->own.image.size + lines->shared.image.size;
	start_clock(lines);
	index_units(lines);
	stop_clock(lines);
	return lines->error;
}

int lines_open(const struct elf_file *elf, const struct elf_file *shared, size_t byte_limit,
	       struct lines **lines)
{
	struct lines *opened = calloc(1, sizeof(*opened));
	int ret;

	if (!opened)
		return -ENOMEM;
	opened->byte_limit = byte_limit;
	opened->time_left_ns = FIRST_TIME_NS;
	ret = load(opened, elf, shared);
	if (ret)
		lines_free(opened);
	else
		*lines = opened;
	return ret;
}

size_t lines_bytes(const struct lines *lines)
{
	return lines ? lines->bytes : 0;
}

int lines_loss(const struct lines *lines)
{
	return lines->loss;
}

void lines_free(struct lines *lines)
{
	if (!lines)
		return;
	dict_for_each(struct unit, unit, &lines->units)
		range_index_free(&unit->functions);
	dict_free(&lines->units);
	range_index_free(&lines->unit_ranges);
	debug_info_close(&lines->own);
	debug_info_close(&lines->shared);
	free(lines);
}
