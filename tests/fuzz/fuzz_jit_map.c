// SPDX-License-Identifier: BSD-2-Clause
/* The input is a perf-PID.map. */
#include "tests/fuzz/fuzz.h"

#include "symbols/jit_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(jit_map_free) struct jit_map map = { .lines.byte_limit = 2048 };
	CLEANUP(closep) int fd = file_of(data, size);
	int ret = jit_map_read(&map, fd);
	size_t count = map.lines.index.ranges.len;
	struct jit_line line = {};

	require(ret == 0 || (ret == -EFBIG && !count));
	require(symbol_table_bytes(&map.lines) <= 2048);
	require(ret || (jit_map_read(&map, fd) == 0 && map.lines.index.ranges.len == count));
	/* The first search puts the lines in order. */
	jit_map_next(&map, 0, &line);
	array_for_each(range, &map.lines.index.ranges) {
		for (line = (struct jit_line){}; line.range != range;)
			require(jit_map_next(&map, range->end - 1, &line));
		require(!strchr(line.name, '\n') &&
			memmem(data, size, line.name, strlen(line.name)));
	}
	return 0;
}
