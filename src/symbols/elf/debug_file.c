// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/elf/debug_file.h"

#include <stdarg.h>
#include <zlib.h>

#include "symbols/limits.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"
#define CHECKSUM_LIMIT (2 * DWARF_BYTES_LIMIT)

struct wanted {
	const char *build_id; /* "" to go by the checksum */
	uint32_t checksum;
	struct elf_file *found;
};

static bool has_checksum(const struct elf_file *elf, uint32_t wanted)
{
	uint64_t size = elf->status.st_size;
	uint8_t block[32 << 10];
	uLong checksum = 0;

	if (size > CHECKSUM_LIMIT)
		return false;
	for (uint64_t at = 0; at < size; at += sizeof(block)) {
		size_t length = MIN(sizeof(block), size - at);

		if (elf_read(elf, at, block, length))
			return false;
		checksum = crc32(checksum, block, length);
	}
	return checksum == wanted;
}

/* A debuglink may name a file like the program itself, and that has the same build id. */
static bool has_debug_data(const struct elf_file *elf)
{
	return elf_section(elf, ".symtab") || elf_section(elf, ".debug_info") ||
	       elf_section(elf, ".debug_str");
}

static bool accept_file(const struct wanted *wanted, int fd)
{
	if (fd < 0)
		return false;
	if (!elf_open(wanted->found, fd) && has_debug_data(wanted->found) &&
	    (wanted->build_id[0] ? streq(wanted->found->build_id, wanted->build_id)
				 : has_checksum(wanted->found, wanted->checksum)))
		return true;
	elf_close(wanted->found);
	return false;
}

PRINTF_LIKE(3)
static bool try_path(struct debug_search *search, const struct wanted *wanted, const char *format,
		     ...)
{
	char path[PATH_MAX];
	va_list args;
	int length;

	va_start(args, format);
	length = vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	if (!search->root || length >= PATH_MAX || streq(path, search->path) ||
	    !accept_file(wanted, open_regular(root_locate(search->root, path, FOLLOW_LINKS))))
		return false;
	memcpy(search->path, path, length + 1);
	return true;
}

static bool try_build_id(struct debug_search *search, const struct wanted *wanted)
{
	return wanted->build_id[0] &&
	       try_path(search, wanted, DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug",
			wanted->build_id, wanted->build_id + 2);
}

static bool try_debuginfod(const struct debug_search *search, const struct wanted *wanted)
{
	return search->debuginfod && wanted->build_id[0] &&
	       accept_file(wanted, debuginfod_fetch(search->debuginfod, wanted->build_id));
}

static int directory_length(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? (int)(slash - path) : 0;
}

static bool load_link(const struct elf_file *elf, const char *name, struct section_data *link)
{
	const Elf64_Shdr *section = elf_section(elf, name);

	return section && !elf_section_load(elf, section, PATH_MAX, link);
}

/* The section holds a file name, padding to four bytes, and a checksum. */
static bool try_debuglink(struct debug_search *search, const struct elf_file *program,
			  struct wanted *wanted)
{
	CLEANUP(section_data_free) struct section_data link = {};
	int length = directory_length(search->path);
	const char *directory = search->path;
	size_t checksum_at;

	if (!load_link(program, ".gnu_debuglink", &link) || strchr(link.bytes, '/'))
		return false;
	checksum_at = roundup(strlen(link.bytes) + 1, 4);
	if (checksum_at + sizeof(wanted->checksum) > link.size)
		return false;
	memcpy(&wanted->checksum, link.bytes + checksum_at, sizeof(wanted->checksum));
	return try_path(search, wanted, "%.*s/%s", length, directory, link.bytes) ||
	       try_path(search, wanted, "%.*s/.debug/%s", length, directory, link.bytes) ||
	       try_path(search, wanted, DEBUG_DIRECTORY "%.*s/%s", length, directory, link.bytes);
}

bool debug_file_find(struct debug_search *search, const struct elf_file *program,
		     struct elf_file *debug)
{
	struct wanted wanted = { .build_id = program->build_id, .found = debug };

	return try_build_id(search, &wanted) || try_debuglink(search, program, &wanted) ||
	       try_debuginfod(search, &wanted);
}

/* The section holds a path and a build id. */
bool debug_file_find_shared(struct debug_search *search, const struct elf_file *debug,
			    struct elf_file *shared)
{
	CLEANUP(section_data_free) struct section_data link = {};
	char build_id[BUILD_ID_TEXT_SIZE] = "";
	struct wanted wanted = { .build_id = build_id, .found = shared };
	size_t id_at;

	if (!load_link(debug, ".gnu_debugaltlink", &link))
		return false;
	id_at = strlen(link.bytes) + 1;
	if (!build_id_format((const uint8_t *)link.bytes + id_at, sub_or_zero(link.size, id_at),
			     build_id))
		return false;
	return try_build_id(search, &wanted) ||
	       try_path(search, &wanted, "%.*s/%s",
			link.bytes[0] == '/' ? 0 : directory_length(search->path), search->path,
			link.bytes) ||
	       try_debuginfod(search, &wanted);
}
