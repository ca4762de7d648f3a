// SPDX-License-Identifier: BSD-2-Clause
/* The input is a perf-PID.map. */
#include "tests/fuzz/fuzz.h"

#include "symbols/jit_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(symbol_table_free) struct symbol_table table = { .byte_limit = 2048 };
	CLEANUP(closep) int fd = file_of(data, size);
	int ret = jit_map_read(fd, &table);

	require(ret == 0 || (ret == -EFBIG && !table.index.ranges.len));
	require(symbol_table_bytes(&table) <= 2048);
	array_for_each(range, &table.index.ranges) {
		const struct range *found = range_index_find(&table.index, range->end - 1);
		const char *name = symbol_name(&table, range);

		require(found && found->rank >= range->rank && found->end >= range->end);
		require(!strchr(name, '\n') && memmem(data, size, name, strlen(name)));
	}
	return 0;
}
