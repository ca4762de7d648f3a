// SPDX-License-Identifier: BSD-2-Clause
#include "pprof/format.h"

#include <endian.h>
#include <zlib.h>

const char *const sample_label_names[] = {
	[LABEL_KIND] = "kind",	 [LABEL_PID] = "pid",	    [LABEL_START] = "start_ns",
	[LABEL_COMM] = "comm",	 [LABEL_CGROUP] = "cgroup", [LABEL_HOST] = "host",
	[LABEL_END] = "stack",	 [LABEL_CAUSE] = "cause",   [LABEL_MIGRATED] = "migrated",
	[LABEL_TID] = "tid",	 [LABEL_THREAD] = "thread", [LABEL_OBJECT] = "object",
	[LABEL_LEVEL] = "level",
};

uint32_t format_checksum(uint32_t checksum, const int64_t *values, size_t nr_values)
{
	for (size_t i = 0; i < nr_values; i++) {
		uint64_t value = htole64(values[i]);

		checksum = crc32(checksum, (const void *)&value, sizeof(value));
	}
	return checksum;
}

int format_unescape(const void *text, size_t length, struct string_set *pool, const char **raw)
{
	CLEANUP(freep) char *copy = strndup(length ? text : "", length);

	if (!copy)
		return -ENOMEM;
	if (strlen(copy) != length)
		return -EBADMSG;
	*raw = dict_intern(pool, text_unescape(copy));
	return *raw ? 0 : -ENOMEM;
}
