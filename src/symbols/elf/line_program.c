// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/elf/line_program.h"

#include <dwarf.h>

#include "symbols/limits.h"

#define STRING_LIMIT 4096
#define PROGRAM_LIMIT (8 * MIB)
#define PATHS_LIMIT (256 * MIB)
/* The fewest bytes that an entry for a file takes. */
#define FILE_ENTRY_SIZE 4
/* The highest byte of an address at which no program is linked. */
#define FAR_AWAY 0xf0

/* In place of a length, this says that lengths and offsets take 64 bits. */
#define DWARF_64_MARK UINT32_MAX
/* The mark, a length, the version, the sizes of addresses, and the header's length. */
#define LONGEST_START 24

struct program {
	uint8_t *bytes;
	uint64_t size;
	uint64_t header_size;
	uint16_t version;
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

static uint64_t next_number(const uint8_t *bytes, size_t *at, size_t size)
{
	uint64_t number = 0;

	memcpy(&number, bytes + *at, size);
	*at += size;
	return number;
}

static int locate(const struct image_part *programs, uint64_t offset, struct program *program)
{
	uint64_t left = sub_or_zero(programs->size, offset), length;
	size_t at = 0, width = sizeof(uint32_t);

	if (left < LONGEST_START)
		return -ENOEXEC;
	program->bytes = programs->bytes + offset;
	length = next_number(program->bytes, &at, width);
	if (length == DWARF_64_MARK) {
		width = sizeof(uint64_t);
		length = next_number(program->bytes, &at, width);
	}
	if (length > left - at)
		return -ENOEXEC;
	program->size = at + length;
	program->version = next_number(program->bytes, &at, sizeof(uint16_t));
	at += program->version < 5 ? 0 : sizeof(uint16_t);
	length = next_number(program->bytes, &at, width);
	program->header_size = at + length;
	return length > program->size || program->header_size > program->size ? -ENOEXEC : 0;
}

static bool is_modest(const struct program *program, const char *directory)
{
	uint64_t files = 0, longest;

	if (program->size > PROGRAM_LIMIT)
		return false;
	longest = longest_string(program->bytes, program->header_size);
	longest = MAX(longest, strlen(directory ?: ""));
	/* Version 5 may take its paths from the string sections. */
	if (program->header_size / FILE_ENTRY_SIZE *
		    (program->version < 5 ? longest : MAX(longest, STRING_LIMIT)) >
	    PATHS_LIMIT)
		return false;
	/* The program may define more files, each with this byte among others. */
	for (size_t at = program->header_size; at < program->size; at++)
		files += program->bytes[at] == DW_LNE_define_file;
	return files * longest <= PATHS_LIMIT;
}

/*
 * Linkers leave the lines of discarded code at address 0, where a long function reaches into real
 * code, and libdw mixes the rows of both. No other valid instructions hold this many zeroes.
 */
static void move_discarded_code(const struct program *program, size_t address_size)
{
	const uint8_t to_zero[3 + sizeof(uint64_t)] = { 0, 1 + address_size, DW_LNE_set_address };
	uint8_t *at = program->bytes + program->header_size, *end = program->bytes + program->size;
	size_t size = 3 + address_size;

	while (size <= sizeof(to_zero) && (at = memmem(at, end - at, to_zero, size))) {
		at += size;
		at[-1] = FAR_AWAY;
	}
}

int line_program_prepare(const struct image_part *programs, uint64_t offset, const char *directory,
			 size_t address_size)
{
	struct program program;
	int ret = locate(programs, offset, &program);

	if (ret)
		return ret;
	if (!is_modest(&program, directory))
		return -EFBIG;
	move_discarded_code(&program, address_size);
	return 0;
}
