// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/elf/split_file.h"

#include <stdarg.h>

/* The index of a package's units follows the sections that units have a share of. */
#define PART_INDEX SPLIT_PARTS
#define BYTES_PER_PATH 512

struct split_file {
	bool sought;
	int error;
	struct elf_image image;
	struct image_part parts[SPLIT_PARTS + 1];
};

/*
 * Then come the id in each slot of a hash table, the row of each slot, the kind of each column, and
 * two tables of rows: where each unit's share of each section starts, and its size.
 */
struct index_header {
	uint32_t version;
	uint32_t nr_columns;
	uint32_t nr_rows;
	uint32_t nr_slots;
};

struct attempt {
	struct split_files *files;
	const struct skeleton *skeleton;
	size_t byte_limit;
	struct split_unit **unit;
	int failure; /* of a file that is there */
};

/* gcc gives each type unit a section of this name too, before that of the compile unit. */
static const Elf64_Shdr *last_section(const struct elf_file *elf, const char *name)
{
	const Elf64_Shdr *last = NULL, *next;

	while ((next = elf_next_section(elf, name, last)))
		last = next;
	return last;
}

static int load(struct split_file *file, const struct root *root, const char *path, size_t limit)
{
	CLEANUP(elf_close) struct elf_file elf = { .fd = -1 };
	int fd = open_regular(root_locate(root, path, FOLLOW_LINKS));
	int ret = fd < 0 ? SPLIT_FILE_MISSING : elf_open(&elf, fd);

	if (ret || elf.damaged)
		return ret ? ret : -ENOEXEC;
	for (size_t i = 0; i < ARRAY_SIZE(file->parts); i++) {
		file->parts[i].name = i == PART_INDEX ? ".debug_cu_index" : split_part_names[i];
		file->parts[i].section = last_section(&elf, file->parts[i].name);
	}
	return elf_image_build(&file->image, &elf, file->parts, ARRAY_SIZE(file->parts), limit);
}

/* Counts from 1. Returns 0 if the package lacks the unit. */
static uint64_t find_row(const struct image_part *index, uint64_t nr_slots, uint64_t id)
{
	uint64_t ids = sizeof(struct index_header), rows = ids + nr_slots * sizeof(id);
	uint64_t mask = nr_slots - 1, slot = id & mask, stride = (id >> 32 & mask) | 1;

	for (uint64_t tries = 0; tries < nr_slots; tries++, slot = (slot + stride) & mask) {
		uint64_t row = image_part_number(index, rows + 4 * slot, 4);

		if (!row || image_part_number(index, ids + sizeof(id) * slot, sizeof(id)) == id)
			return row;
	}
	return 0;
}

/* The part that a column describes, or SPLIT_PARTS. GNU's version 2 has no range lists. */
static enum split_part part_of_column(uint64_t kind, uint32_t version)
{
	switch (kind) {
	case DW_SECT_INFO:
		return SPLIT_INFO;
	case DW_SECT_ABBREV:
		return SPLIT_ABBREV;
	case DW_SECT_STR_OFFSETS:
		return SPLIT_STR_OFFSETS;
	case DW_SECT_RNGLISTS:
		return version == 5 ? SPLIT_RNGLISTS : SPLIT_PARTS;
	default:
		return SPLIT_PARTS;
	}
}

static int narrow_to_unit(const struct image_part *index, uint64_t id, struct image_part *parts)
{
	struct index_header header;
	uint64_t row, kinds, row_size;

	/* An image has room after each part. */
	memcpy(&header, index->bytes, sizeof(header));
	kinds = sizeof(header) + (sizeof(id) + 4) * (uint64_t)header.nr_slots;
	row_size = 4 * (uint64_t)header.nr_columns;
	if ((header.version != 2 && header.version != 5) || kinds + row_size > index->size)
		return -ENOEXEC;
	row = find_row(index, header.nr_slots, id);
	if (!row)
		return SPLIT_FILE_MISSING;
	for (uint64_t at = kinds; at < kinds + row_size; at += 4) {
		enum split_part part =
			part_of_column(image_part_number(index, at, 4), header.version);
		uint64_t start = image_part_number(index, at + row * row_size, 4);
		uint64_t size = image_part_number(index, at + (row + header.nr_rows) * row_size, 4);

		if (part == SPLIT_PARTS || !parts[part].size)
			continue;
		if (start + size > parts[part].size)
			return -ENOEXEC;
		parts[part].bytes += start;
		parts[part].size = size;
	}
	return 0;
}

static int open_unit_in(struct attempt *attempt, const char *path)
{
	struct split_files *files = attempt->files;
	struct split_file *file = dict_get(&files->files, path);
	struct image_part parts[SPLIT_PARTS];
	int ret;

	if (!file)
		return -ENOMEM;
	if (!file->sought) {
		file->sought = true;
		file->error = load(file, files->root, path,
				   sub_or_zero(attempt->byte_limit, files->bytes));
		files->bytes += file->image.size + BYTES_PER_PATH + strlen(path);
	}
	memcpy(parts, file->parts, sizeof(parts));
	ret = file->error;
	if (!ret && file->parts[PART_INDEX].size)
		ret = narrow_to_unit(&file->parts[PART_INDEX], attempt->skeleton->id, parts);
	return ret ? ret : split_unit_open(parts, attempt->skeleton, attempt->unit);
}

PRINTF_LIKE(2)
static bool try_path(struct attempt *attempt, const char *format, ...)
{
	char path[PATH_MAX];
	va_list args;
	int length, ret;

	va_start(args, format);
	length = vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	ret = length < PATH_MAX ? open_unit_in(attempt, path) : SPLIT_FILE_MISSING;
	if (ret != SPLIT_FILE_MISSING)
		keep_first_failure(&attempt->failure, ret);
	return !ret;
}

static bool try_packages(struct attempt *attempt)
{
	const char *program = attempt->files->program, *debug_file = attempt->files->debug_file;
	const char *dot = strrchr(basename(debug_file), '.');

	return try_path(attempt, "%s.dwp", program) || try_path(attempt, "%s.dwp", debug_file) ||
	       (dot && try_path(attempt, "%.*s.dwp", (int)(dot - debug_file), debug_file)) ||
	       try_path(attempt, DEBUG_DIRECTORY "%s.dwp", program);
}

/* Where the compiler left it; then beside the program, since the two may have moved together. */
static bool try_own_file(struct attempt *attempt)
{
	const char *name = attempt->skeleton->file, *directory = attempt->skeleton->directory;
	const char *program = attempt->files->program;
	int length = directory_length(program);

	if (name[0] == '/')
		directory = "";
	return try_path(attempt, "%.*s/%s/%s", name[0] == '/' || directory[0] == '/' ? 0 : length,
			program, directory, name) ||
	       try_path(attempt, "%.*s/%s", length, program, name) ||
	       try_path(attempt, "%.*s/%s", length, program, basename(name));
}

int split_files_open_unit(struct split_files *files, const struct skeleton *skeleton,
			  size_t byte_limit, struct split_unit **unit)
{
	struct attempt attempt = { files, skeleton, files->bytes + byte_limit, unit, 0 };

	if (files->root && (try_packages(&attempt) || try_own_file(&attempt)))
		return 0;
	return attempt.failure ? attempt.failure : SPLIT_FILE_MISSING;
}

int split_files_init(struct split_files *files, const struct debug_search *search,
		     const char *program)
{
	*files = (struct split_files){ .root = root_hold(search->root),
				       .program = strdup(program),
				       .debug_file = strdup(search->path) };
	return files->program && files->debug_file ? 0 : -ENOMEM;
}

void split_files_free(struct split_files *files)
{
	dict_for_each(file, &files->files)
		elf_image_free(&file->image);
	dict_free(&files->files);
	root_release(files->root);
	free(files->program);
	free(files->debug_file);
	*files = (struct split_files){};
}
