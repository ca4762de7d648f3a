// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/symbol_table.h"

#include <zlib.h>

/* Names that were crafted to collide must not make numbering them slow. */
#define PROBE_LIMIT 128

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

static int add_name(struct symbol_table *table, const char *name, size_t length)
{
	length = strnlen(name, MIN(length, SYMBOL_NAME_LIMIT - 1));
	if (symbol_table_bytes(table) + sizeof(struct range) + length >= table->byte_limit)
		return -EFBIG;
	if (reserve_names(table, table->names_size + length + 1))
		return -ENOMEM;
	*(char *)mempcpy(table->names + table->names_size, name, length) = '\0';
	table->names_size += length + 1;
	return 0;
}

int symbol_table_add(struct symbol_table *table, struct range range, const char *name,
		     size_t length)
{
	range.value = table->names_size;
	return add_name(table, name, length) ?: range_index_add(&table->index, range);
}

static const char *source_of(const struct symbol_table *table, uint32_t name)
{
	size_t low = 0, high = table->sources.len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (table->sources.at[middle] <= name)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? table->names + table->sources.at[low - 1] : "";
}

int symbol_table_start_source(struct symbol_table *table, const char *name)
{
	source_start start = table->names_size;

	if (!*name && !*source_of(table, start))
		return 0;
	return add_name(table, name, SYMBOL_NAME_LIMIT) ?: array_append(&table->sources, start);
}

/* In the order of addresses. Each slot holds 1 plus the index of the last range of some name. */
static uint16_t *number_namesakes(const struct symbol_table *table)
{
	const struct range *ranges = table->index.ranges.at;
	size_t count = table->index.ranges.len, nr_slots = 2 * count + 1;
	CLEANUP(freep) uint32_t *slots = calloc(nr_slots, sizeof(*slots));
	uint16_t *ordinals = slots ? calloc(count + 1, sizeof(*ordinals)) : NULL;

	for (size_t i = 0; ordinals && i < count; i++) {
		const char *name = symbol_name(table, &ranges[i]);
		size_t slot = crc32(0, (const uint8_t *)name, strlen(name)) % nr_slots;

		for (int probe = 0; slots[slot] && probe < PROBE_LIMIT; probe++) {
			size_t last = slots[slot] - 1;

			if (streq(name, symbol_name(table, &ranges[last]))) {
				ordinals[i] =
					ordinals[last] + (ranges[last].start != ranges[i].start);
				break;
			}
			slot = (slot + 1) % nr_slots;
		}
		slots[slot] = i + 1;
	}
	return ordinals;
}

bool symbol_table_describe(struct symbol_table *table, uint64_t address, struct source_line *line)
{
	const struct range *range = range_index_find(&table->index, address);
	const char *source = range ? source_of(table, range->value) : "";

	if (!range)
		return false;
	line->system_name = symbol_name(table, range);
	if (line->home)
		return true;
	line->home = *source ? source : NULL;
	if (!table->ordinals)
		table->ordinals = number_namesakes(table);
	line->ordinal = table->ordinals ? table->ordinals[range - table->index.ranges.at] : 0;
	return true;
}

const char *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
	const struct range *range = range_index_find(&table->index, address);

	return range ? symbol_name(table, range) : NULL;
}

size_t symbol_table_bytes(const struct symbol_table *table)
{
	return range_index_bytes(&table->index) + table->names_size +
	       table->sources.len * sizeof(source_start);
}

void symbol_table_free(struct symbol_table *table)
{
	range_index_free(&table->index);
	free(table->names);
	free(table->ordinals);
	array_free(&table->sources);
	*table = (struct symbol_table){};
}
