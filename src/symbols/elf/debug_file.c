// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/elf/debug_file.h"

#include <stdarg.h>
#include <zlib.h>

#include "symbols/limits.h"

#define CHECKSUM_LIMIT (2 * DWARF_BYTES_LIMIT)

struct debug_file_query {
	const char *build_id; /* "" to go by the checksum */
	uint32_t checksum;
	bool supplementary; /* its id is in .debug_sup */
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

static bool load_link(const struct elf_file *elf, const char *name, struct section_data *link)
{
	const Elf64_Shdr *section = elf_section(elf, name);

	return section && !elf_section_load(elf, section, PATH_MAX, link);
}

/* Both files of DWARF 5 have this section: a version, a flag, a path, and an id with its size. */
static const char *read_supplement(const struct elf_file *elf, struct section_data *link,
				   char id[static BUILD_ID_TEXT_SIZE])
{
	const size_t path_at = 3;
	size_t id_at;

	if (!load_link(elf, ".debug_sup", link) || link->size <= path_at)
		return NULL;
	id_at = path_at + strlen(link->bytes + path_at) + 2;
	if (id_at >= link->size ||
	    !build_id_format((const uint8_t *)link->bytes + id_at, link->size - id_at, id))
		return NULL;
	return link->bytes + path_at;
}

/* This one holds a path and a build id. */
static const char *read_alt_link(const struct elf_file *elf, struct section_data *link,
				 char id[static BUILD_ID_TEXT_SIZE])
{
	size_t id_at;

	if (!load_link(elf, ".gnu_debugaltlink", link))
		return NULL;
	id_at = strlen(link->bytes) + 1;
	if (!build_id_format((const uint8_t *)link->bytes + id_at, sub_or_zero(link->size, id_at),
			     id))
		return NULL;
	return link->bytes;
}

static bool is_wanted(const struct debug_file_query *wanted, const struct elf_file *elf)
{
	CLEANUP(section_data_free) struct section_data link = {};
	char id[BUILD_ID_TEXT_SIZE] = "";

	if (wanted->supplementary)
		return read_supplement(elf, &link, id) && streq(id, wanted->build_id);
	return wanted->build_id[0] ? streq(elf->build_id, wanted->build_id)
				   : has_checksum(elf, wanted->checksum);
}

static bool accept_file(struct debug_search *search, const struct debug_file_query *wanted, int fd)
{
	struct elf_file *elf = wanted->found;

	if (fd < 0)
		return false;
	if (elf_open(elf, fd) || elf->damaged || (has_debug_data(elf) && !is_wanted(wanted, elf)))
		search->mismatch = true;
	else if (has_debug_data(elf))
		return true;
	elf_close(elf);
	return false;
}

PRINTF_LIKE(3)
static bool try_path(struct debug_search *search, const struct debug_file_query *wanted,
		     const char *format, ...)
{
	char path[PATH_MAX];
	va_list args;
	int length;

	va_start(args, format);
	length = vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	if (!search->root || length >= PATH_MAX || streq(path, search->path) ||
	    !accept_file(search, wanted,
			 open_regular(root_locate(search->root, path, FOLLOW_LINKS))))
		return false;
	memcpy(search->path, path, length + 1);
	return true;
}

static bool try_build_id(struct debug_search *search, const struct debug_file_query *wanted)
{
	return wanted->build_id[0] &&
	       try_path(search, wanted, DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug",
			wanted->build_id, wanted->build_id + 2);
}

static bool try_debuginfod(struct debug_search *search, const struct debug_file_query *wanted)
{
	return search->debuginfod && wanted->build_id[0] &&
	       accept_file(search, wanted, debuginfod_fetch(search->debuginfod, wanted->build_id));
}

/* The section holds a file name, padding to four bytes, and a checksum. */
static bool try_debuglink(struct debug_search *search, const struct elf_file *program,
			  struct debug_file_query *wanted)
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
	struct debug_file_query wanted = { .build_id = program->build_id, .found = debug };

	return try_build_id(search, &wanted) || try_debuglink(search, program, &wanted) ||
	       try_debuginfod(search, &wanted);
}

int debug_file_find_shared(const struct debug_search *search, const struct elf_file *debug,
			   struct elf_file *shared)
{
	CLEANUP(section_data_free) struct section_data link = {};
	char id[BUILD_ID_TEXT_SIZE] = "";
	struct debug_file_query wanted = { .build_id = id,
					   .supplementary = elf_section(debug, ".debug_sup"),
					   .found = shared };
	struct debug_search onward = *search;
	const char *path;

	if (!wanted.supplementary && !elf_section(debug, ".gnu_debugaltlink"))
		return 0;
	path = wanted.supplementary ? read_supplement(debug, &link, id)
				    : read_alt_link(debug, &link, id);
	if (path &&
	    (try_build_id(&onward, &wanted) ||
	     try_path(&onward, &wanted, "%.*s/%s",
		      path[0] == '/' ? 0 : directory_length(search->path), search->path, path) ||
	     try_debuginfod(&onward, &wanted)))
		return 1;
	return SHARED_FILE_MISSING;
}
