// SPDX-License-Identifier: BSD-2-Clause
#include "pprof/format.h"

#include <endian.h>
#include <inttypes.h>
#include <zlib.h>

const char *const sample_label_names[] = {
	[LABEL_KIND] = "kind",	 [LABEL_PID] = "pid",	    [LABEL_START] = "start_ns",
	[LABEL_COMM] = "comm",	 [LABEL_CGROUP] = "cgroup", [LABEL_HOST] = "host",
	[LABEL_END] = "stack",	 [LABEL_CAUSE] = "cause",   [LABEL_MIGRATED] = "migrated",
	[LABEL_TID] = "tid",	 [LABEL_THREAD] = "thread", [LABEL_OBJECT] = "object",
	[LABEL_LEVEL] = "level", [LABEL_SHED] = "shed",
};

uint32_t format_checksum(uint32_t checksum, const int64_t *values, size_t nr_values)
{
	for (size_t i = 0; i < nr_values; i++) {
		uint64_t value = htole64(values[i]);

		checksum = crc32(checksum, (const void *)&value, sizeof(value));
	}
	return checksum;
}

char *format_escape(const char *raw)
{
	const size_t ending = sizeof("...0123456789abcdef");
	size_t length = strlen(raw);
	char cut[NAME_LIMIT];

	if (length <= NAME_LIMIT)
		return text_escape(raw, SPELL_NAME);
	memcpy(cut, raw, sizeof(cut) - ending);
	snprintf(cut + sizeof(cut) - ending, ending, "...%016" PRIx64, hash_bytes(raw, length));
	return text_escape(cut, SPELL_NAME);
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
