/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Chosen sections of a file, decompressed and wrapped as a new ELF file in memory. libdw sees only
 * this, so it reads nothing large that is not needed, and finds no link to another file to follow.
 */
#pragma once

#include <libelf.h>

#include "symbols/elf/reader.h"

#define IMAGE_PART_LIMIT 12

struct image_part {
	const char *name;
	const Elf64_Shdr *section; /* NULL leaves the part out */
	uint8_t *bytes;		   /* set by elf_image_build(), as is `size` */
	uint64_t size;
};

/* A zeroed one is empty. */
struct elf_image {
	uint8_t *bytes;
	size_t size;
	Elf *elf;
};

int elf_image_build(struct elf_image *image, const struct elf_file *from, struct image_part *parts,
		    size_t nr_parts, size_t limit);
/* An image of parts, or pieces of parts, of another. It copies nothing, so that must outlast it. */
int elf_image_view(struct elf_image *view, const struct image_part *parts, size_t nr_parts);
void elf_image_free(struct elf_image *image);

/* The little-endian number of `size` bytes at `offset`; 0 outside the part. */
static inline uint64_t image_part_number(const struct image_part *part, uint64_t offset,
					 size_t size)
{
	uint64_t number = 0;

	if (size && size <= sub_or_zero(part->size, offset))
		memcpy(&number, part->bytes + offset, MIN(size, sizeof(number)));
	return number;
}
