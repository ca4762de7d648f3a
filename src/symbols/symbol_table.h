/* SPDX-License-Identifier: BSD-2-Clause */
/* Names for address ranges. */
#pragma once

#include "symbols/frame.h"
#include "symbols/range_index.h"

/* Longer names are cut. */
#define SYMBOL_NAME_LIMIT 4096

/* From this offset in `names` on, symbols come from the source file whose name is there. */
typedef uint32_t source_start;

/* A zeroed one is empty, and takes nothing until it has a limit. */
struct symbol_table {
	struct range_index index; /* values are offsets into `names` */
	char *names;
	size_t names_size;
	size_t names_capacity;
	size_t byte_limit; /* below 4 GiB */
	ARRAY(source_start) sources;
	uint16_t *ordinals; /* of each range; made at the first need */
};

/* Copies at most `length` bytes of `name`. Returns -EFBIG at the table's limit. */
int symbol_table_add(struct symbol_table *table, struct range range, const char *name,
		     size_t length);
/* The name at `address` in a table whose index is sealed, or NULL. */
const char *symbol_table_find(const struct symbol_table *table, uint64_t address);
/* The symbols that are added next come from this source file; "" if that is not known. */
int symbol_table_start_source(struct symbol_table *table, const char *name);
/* Gives `line` the name at `address`, and if it has no home yet, what is known instead. */
bool symbol_table_describe(struct symbol_table *table, uint64_t address, struct source_line *line);
size_t symbol_table_bytes(const struct symbol_table *table);
void symbol_table_free(struct symbol_table *table);

static inline const char *symbol_name(const struct symbol_table *table, const struct range *range)
{
	return table->names + range->value;
}
