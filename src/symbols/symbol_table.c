// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/symbol_table.h"

static int reserve_names(struct symbol_table *table, size_t size)
{
	size_t capacity = MAX(table->names_capacity * 2, size);
	char *names;

	if (size <= table->names_capacity)
		return 0;
	names = realloc(table->names, capacity);
	if (!names)
		return -ENOMEM;
	table->names = names;
	table->names_capacity = capacity;
	return 0;
}

int symbol_table_add(struct symbol_table *table, struct range range, const char *name,
		     size_t length)
{
	length = strnlen(name, MIN(length, SYMBOL_NAME_LIMIT - 1));
	if (symbol_table_bytes(table) + sizeof(range) + length >= table->byte_limit)
		return -EFBIG;
	range.value = table->names_size;
	if (reserve_names(table, table->names_size + length + 1) ||
	    range_index_add(&table->index, range))
		return -ENOMEM;
	*(char *)mempcpy(table->names + table->names_size, name, length) = '\0';
	table->names_size += length + 1;
	return 0;
}

const char *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
	const struct range *range = range_index_find(&table->index, address);

	return range ? symbol_name(table, range) : NULL;
}

size_t symbol_table_bytes(const struct symbol_table *table)
{
	return range_index_bytes(&table->index) + table->names_size;
}

void symbol_table_free(struct symbol_table *table)
{
	range_index_free(&table->index);
	free(table->names);
	*table = (struct symbol_table){};
}
