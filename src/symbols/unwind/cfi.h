/* SPDX-License-Identifier: BSD-2-Clause */
/* The call frame information of one file, from .eh_frame, .debug_frame and Go's table. */
#pragma once

#include "symbols/elf/go_table.h"
#include "symbols/elf/image.h"
#include "symbols/unwind/rule.h"

/* A zeroed one is empty. */
struct cfi {
	struct elf_image eh_image;
	Dwarf_CFI *eh_frame;
	struct elf_image debug_image;
	Dwarf *debug;
	struct go_table go;
	size_t word_size;
};

/* A file without CFI is no failure. After a failure it holds what could be read. */
int cfi_load(struct cfi *cfi, const struct elf_file *elf, size_t byte_limit);
void cfi_free(struct cfi *cfi);
/* For a file without section headers. .eh_frame then runs at most to its segment's end. */
bool cfi_sections_from_segments(const struct elf_file *elf, Elf64_Shdr *index, Elf64_Shdr *frames);
/* Fills a zeroed `rule`, whose expressions last as long as `cfi`. */
bool cfi_rule(const struct cfi *cfi, uint64_t address, struct unwind_rule *rule);

static inline size_t cfi_bytes(const struct cfi *cfi)
{
	return cfi->eh_image.size + cfi->debug_image.size + cfi->go.data.size;
}
