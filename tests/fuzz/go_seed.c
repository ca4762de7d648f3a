// SPDX-License-Identifier: BSD-2-Clause
/* One function, and the table that Go 1.20 would write for it: a real Go program is too large. */
#include <stddef.h>
#include <stdint.h>

void leaf(void);

void leaf(void)
{
}

struct table {
	uint32_t magic;
	uint8_t sizes[4];
	uint64_t nr_functions, nr_files;
	void (*text)(void);
	uint64_t names_at, units_at, files_at, steps_at, index_at;
	char names[12];
	uint8_t steps[8];
	uint32_t index[4];
	uint32_t record[11];
};

__attribute__((used, section(".gopclntab"))) static const struct table table = {
	.magic = 0xfffffff1,
	.sizes = { 0, 0, 1, 8 },
	.nr_functions = 1,
	.text = leaf,
	.names_at = offsetof(struct table, names),
	.steps_at = offsetof(struct table, steps),
	.index_at = offsetof(struct table, index),
	.names = "main.leaf",
	.steps = { 0, 2, 64, 16, 64 },
	.index = { 0, sizeof(table.index), 128 },
	.record = { [4] = 1 },
};
