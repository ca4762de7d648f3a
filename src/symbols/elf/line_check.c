// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/elf/line_check.h"

#include <dwarf.h>

#include "symbols/limits.h"

#define STRING_LIMIT 4096
#define PROGRAM_LIMIT (8 * MIB)
#define PATHS_LIMIT (256 * MIB)
/* The fewest bytes that an entry for a file takes. */
#define FILE_ENTRY_SIZE 4

/* How a line program starts. Before version 5 the sizes of addresses are left out. */
struct __attribute__((packed)) program_start {
	uint32_t length;
	uint16_t version;
	union __attribute__((packed)) {
		uint32_t header_length;
		struct __attribute__((packed)) {
			uint16_t address_sizes;
			uint32_t header_length;
		} version_5;
	};
};

void cut_long_strings(const struct image_part *strings)
{
	for (size_t at = 0; at + STRING_LIMIT < strings->size; at++) {
		at += strnlen((const char *)strings->bytes + at, STRING_LIMIT);
		strings->bytes[at] = '\0';
	}
}

static size_t longest_string(const uint8_t *bytes, size_t size)
{
	size_t longest = 0;

	for (size_t at = 0, length; at < size; at += length + 1) {
		length = strnlen((const char *)bytes + at, size - at);
		longest = MAX(longest, length);
	}
	return longest;
}

int line_program_check(const struct image_part *programs, uint64_t offset, const char *directory)
{
	uint64_t header_size, size, files, longest = directory ? strlen(directory) : 0;
	struct program_start start;
	const uint8_t *bytes;

	if (offset >= sub_or_zero(programs->size, sizeof(start)))
		return -ENOEXEC;
	bytes = programs->bytes + offset;
	memcpy(&start, bytes, sizeof(start));
	size = sizeof(start.length) + (uint64_t)start.length;
	if (size > programs->size - offset)
		return -ENOEXEC;
	if (size > PROGRAM_LIMIT)
		return -EFBIG;
	header_size = start.version < 5 ? start.header_length : start.version_5.header_length;
	header_size = MIN(sizeof(start) + header_size, size);
	longest = MAX(longest, longest_string(bytes, header_size));
	/* Version 5 may take its paths from the string sections. */
	if (header_size / FILE_ENTRY_SIZE *
		    (start.version < 5 ? longest : MAX(longest, STRING_LIMIT)) >
	    PATHS_LIMIT)
		return -EFBIG;
	/* The program may define more files, each with this byte among others. */
	files = 0;
	for (size_t at = header_size; at < size; at++)
		files += bytes[at] == DW_LNE_define_file;
	return files * longest <= PATHS_LIMIT ? 0 : -EFBIG;
}
