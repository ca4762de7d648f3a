/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The headers and bytes of an ELF file that anyone may have crafted, and may be changing now.
 * Nothing is mapped, so truncation cannot raise SIGBUS, and no count in the file decides how much
 * is allocated; libelf promises neither. 32-bit headers are widened.
 *
 * Errors: -ENOEXEC corrupt, -ESTALE rewritten, -EFBIG above a limit, -ENOTSUP unknown compression.
 */
#pragma once

#include <elf.h>
#include <sys/stat.h>

#include "base/util.h"

#define BUILD_ID_LIMIT 64
#define BUILD_ID_TEXT_SIZE (2 * BUILD_ID_LIMIT + 1)

/* For a reader that goes on after a failure. */
static inline void keep_first_failure(int *first, int ret)
{
	if (!*first)
		*first = ret;
}

struct elf_file {
	int fd;		    /* owned; -1 while the file is closed */
	uint8_t *copy;	    /* owned; the whole file, read in place of `fd` */
	struct stat status; /* when it was opened */

	Elf64_Ehdr header;
	Elf64_Phdr *segments;
	size_t nr_segments;
	Elf64_Shdr *sections;
	size_t nr_sections;
	char *section_names;
	size_t section_names_size;
	bool damaged; /* it claims sections that cannot be read */
	char build_id[BUILD_ID_TEXT_SIZE];
};

/* Each takes over its source. Call elf_close() even after a failure. */
int elf_open(struct elf_file *elf, int fd);
int elf_open_memory(struct elf_file *elf, void *bytes, size_t size);
void elf_close(struct elf_file *elf);

/* Whether `fd` is open, and its file has not been written since. */
bool elf_is_unchanged(const struct elf_file *elf);
/* From now on reads a private copy. */
int elf_keep_copy(struct elf_file *elf);

int elf_read(const struct elf_file *elf, uint64_t offset, void *bytes, size_t size);
/* The first section of this name that has contents, or NULL. */
const Elf64_Shdr *elf_section(const struct elf_file *elf, const char *name);
const Elf64_Shdr *elf_next_section(const struct elf_file *elf, const char *name,
				   const Elf64_Shdr *after);
const char *elf_section_name(const struct elf_file *elf, const Elf64_Shdr *section);
/* The size of the contents once they are decompressed. */
int elf_section_size(const struct elf_file *elf, const Elf64_Shdr *section, uint64_t *size);
/* `size` comes from elf_section_size(). */
int elf_section_read(const struct elf_file *elf, const Elf64_Shdr *section, void *bytes,
		     size_t size);

struct section_data {
	char *bytes; /* followed by a NUL */
	size_t size;
};

int elf_section_load(const struct elf_file *elf, const Elf64_Shdr *section, size_t limit,
		     struct section_data *data);

static inline void section_data_free(struct section_data *data)
{
	free(take(data->bytes));
}

static inline bool elf_is_64_bit(const struct elf_file *elf)
{
	return elf->header.e_ident[EI_CLASS] == ELFCLASS64;
}

const Elf64_Phdr *elf_segment(const struct elf_file *elf, uint32_t type);
/* The loaded segment that holds a file offset, or NULL. */
const Elf64_Phdr *elf_segment_at(const struct elf_file *elf, uint64_t offset);
/* The link-time address of the code at a file offset. */
bool elf_address_of(const struct elf_file *elf, uint64_t offset, uint64_t *address);

/* These return false, and leave `text` alone, if there is no usable id. */
bool build_id_format(const uint8_t *id, size_t size, char text[static BUILD_ID_TEXT_SIZE]);
bool build_id_of_notes(const uint8_t *notes, size_t size, char text[static BUILD_ID_TEXT_SIZE]);
