// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/elf/line_table.h"

#include <dwarf.h>
#include <limits.h>

#include "symbols/elf/line_program.h"

#define BYTES_PER_ROW 64
/* What libdw calls file 0 before version 5, where it means none. */
#define NO_FILE "???"

struct line_table {
	struct line_tables *set; /* NULL until it was tried */
	Dwarf_Die unit_die;
	Dwarf_Files *files; /* NULL if it could not be read */
	const char *directory;
};

static int load(struct line_table *table, const struct image_part *programs, uint64_t offset)
{
	size_t nr_rows, nr_files;
	Dwarf_Lines *rows;
	Dwarf_Files *files;
	uint8_t address_size;
	int ret;

	if (!dwarf_diecu(&table->unit_die, &(Dwarf_Die){}, &address_size, NULL))
		return -ENOEXEC;
	ret = line_program_prepare(programs, offset, table->directory, address_size);
	if (ret || dwarf_getsrclines(&table->unit_die, &rows, &nr_rows) != 0 ||
	    dwarf_getsrcfiles(&table->unit_die, &files, &nr_files) != 0)
		return ret ? ret : -ENOEXEC;
	table->files = files;
	table->set->bytes += nr_rows * BYTES_PER_ROW;
	for (size_t i = 0; i < nr_files; i++)
		table->set->bytes +=
			BYTES_PER_ROW + strlen(dwarf_filesrc(files, i, NULL, NULL) ?: "");
	return 0;
}

int line_tables_get(struct line_tables *tables, const struct image_part *programs,
		    Dwarf_Die *unit_die, struct line_table **table)
{
	uint64_t key[] = { (uintptr_t)programs, 0 };
	struct line_table *known;
	Dwarf_Attribute attribute;
	int ret = 0;

	*table = NULL;
	if (!dwarf_attr(unit_die, DW_AT_stmt_list, &attribute))
		return 0;
	if (dwarf_formudata(&attribute, &key[1]) != 0)
		key[1] = UINT64_MAX;
	known = dict_get(&tables->tables, &key);
	if (!known)
		return -ENOMEM;
	if (!known->set) {
		*known = (struct line_table){ .set = tables, .unit_die = *unit_die };
		known->directory =
			dwarf_formstring(dwarf_attr(unit_die, DW_AT_comp_dir, &attribute));
		ret = load(known, programs, key[1]);
		tables->nr_bad += ret != 0;
	}
	if (known->files)
		*table = known;
	return ret;
}

void line_tables_free(struct line_tables *tables)
{
	dict_free(&tables->tables);
	dict_free(&tables->paths);
}

static bool is_below(const char *path, const char *directory)
{
	const char *rest = after_prefix(path, directory);

	return rest && *rest == '/';
}

/* libdw puts the unit's directory only before the files that lie directly in it. */
static const char *whole_path(struct line_table *table, const char *path)
{
	struct string_set *paths = &table->set->paths;
	size_t known = dict_len(paths);
	char whole[PATH_MAX];

	if (!path || streq(path, NO_FILE))
		return NULL;
	if (path[0] == '/' || !table->directory || !table->directory[0] ||
	    streq(table->directory, ".") || is_below(path, table->directory) ||
	    snprintf(whole, sizeof(whole), "%s/%s", table->directory, path) >= PATH_MAX)
		return path;
	path = dict_intern(paths, whole) ?: path;
	if (dict_len(paths) > known)
		table->set->bytes += BYTES_PER_ROW + strlen(whole);
	return path;
}

uint32_t attribute_number(Dwarf_Attribute *attribute)
{
	Dwarf_Word number;

	return dwarf_formudata(attribute, &number) == 0 && number <= UINT32_MAX ? number : 0;
}

const char *line_table_file(struct line_table *table, Dwarf_Attribute *number)
{
	if (!table || !number)
		return NULL;
	return whole_path(table, dwarf_filesrc(table->files, attribute_number(number), NULL, NULL));
}

struct source_line line_table_place_of_code(struct line_table *table, uint64_t address)
{
	Dwarf_Line *row = table ? dwarf_getsrc_die(&table->unit_die, address) : NULL;
	int line, column;

	if (!row || dwarf_lineno(row, &line) != 0 || dwarf_linecol(row, &column) != 0)
		return (struct source_line){};
	return (struct source_line){ .source = whole_path(table, dwarf_linesrc(row, NULL, NULL)),
				     .line = MAX(line, 0),
				     .column = MAX(column, 0) };
}

struct source_line line_table_place_of_call(struct line_table *table, Dwarf_Die *call)
{
	struct source_line place = {};
	Dwarf_Attribute attribute;

	if (!table)
		return place;
	place.source = line_table_file(table, dwarf_attr(call, DW_AT_call_file, &attribute));
	place.line = attribute_number(dwarf_attr(call, DW_AT_call_line, &attribute));
	place.column = attribute_number(dwarf_attr(call, DW_AT_call_column, &attribute));
	return place;
}
