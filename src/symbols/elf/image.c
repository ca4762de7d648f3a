// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/elf/image.h"

/* Zeroes after each part, which end any string or number that runs past it. */
#define PADDING 64
/* After the null section and that of the names. */
#define FIRST_PART 2

struct image_headers {
	Elf64_Ehdr file;
	Elf64_Shdr sections[FIRST_PART + IMAGE_PART_LIMIT];
	char names[IMAGE_PART_LIMIT * 32];
};

static size_t padded(size_t size)
{
	return roundup(size + PADDING, sizeof(uint64_t));
}

static int measure(const struct elf_file *from, struct image_part *parts, size_t nr_parts,
		   size_t limit, size_t *size)
{
	*size = sizeof(struct image_headers);
	for (struct image_part *part = parts; part < parts + nr_parts; part++) {
		int ret = part->section ? elf_section_size(from, part->section, &part->size) : 0;

		if (ret)
			return ret;
		if (part->size > sub_or_zero(limit, *size))
			return -EFBIG;
		*size += padded(part->size);
	}
	return 0;
}

static void start_headers(struct image_headers *headers, uint16_t machine)
{
	headers->file = (Elf64_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT },
		.e_type = ET_DYN,
		.e_machine = machine,
		.e_version = EV_CURRENT,
		.e_shoff = offsetof(struct image_headers, sections),
		.e_ehsize = sizeof(Elf64_Ehdr),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = FIRST_PART,
		.e_shstrndx = 1,
	};
	headers->sections[1] = (Elf64_Shdr){
		.sh_type = SHT_STRTAB,
		.sh_offset = offsetof(struct image_headers, names),
		.sh_size = 1,
	};
}

static void add_section(struct image_headers *headers, const struct image_part *part, size_t offset)
{
	Elf64_Shdr *names = &headers->sections[1];

	headers->sections[headers->file.e_shnum++] = (Elf64_Shdr){
		.sh_name = names->sh_size,
		.sh_type = SHT_PROGBITS,
		.sh_addr = part->section ? part->section->sh_addr : 0,
		.sh_offset = offset,
		.sh_size = part->size,
	};
	memcpy(headers->names + names->sh_size, part->name, strlen(part->name) + 1);
	names->sh_size += strlen(part->name) + 1;
}

/* Takes over `headers`, which the parts follow. */
static int wrap(struct elf_image *image, struct image_headers *headers, size_t size)
{
	elf_version(EV_CURRENT);
	image->elf = elf_memory((char *)headers, size);
	if (!image->elf) {
		free(headers);
		return -ENOMEM;
	}
	image->bytes = (uint8_t *)headers;
	image->size = size;
	return 0;
}

int elf_image_build(struct elf_image *image, const struct elf_file *from, struct image_part *parts,
		    size_t nr_parts, size_t limit)
{
	size_t size, offset = sizeof(struct image_headers);
	CLEANUP(freep) struct image_headers *headers = NULL;
	int ret = measure(from, parts, nr_parts, limit, &size);

	if (ret)
		return ret;
	headers = calloc(1, size);
	if (!headers)
		return -ENOMEM;
	start_headers(headers, from->header.e_machine);
	for (struct image_part *part = parts; part < parts + nr_parts; part++) {
		if (!part->section)
			continue;
		part->bytes = (uint8_t *)headers + offset;
		ret = elf_section_read(from, part->section, part->bytes, part->size);
		if (ret)
			return ret;
		add_section(headers, part, offset);
		offset += padded(part->size);
	}
	return wrap(image, take(headers), size);
}

/* Versions of libdw differ in which of the two they ask for. */
static bool redirect(Elf_Scn *section, const struct image_part *part)
{
	Elf_Data *raw = elf_rawdata(section, NULL), *converted = elf_getdata(section, NULL);

	if (!raw || !converted)
		return false;
	raw->d_buf = converted->d_buf = part->bytes;
	raw->d_size = converted->d_size = part->size;
	return true;
}

int elf_image_view(struct elf_image *view, const struct image_part *parts, size_t nr_parts)
{
	struct image_headers *headers = calloc(1, sizeof(*headers));
	size_t index = FIRST_PART;
	int ret;

	if (!headers)
		return -ENOMEM;
	start_headers(headers, EM_NONE);
	for (const struct image_part *part = parts; part < parts + nr_parts; part++) {
		if (part->size)
			add_section(headers, &(struct image_part){ .name = part->name, .size = 1 },
				    0);
	}
	ret = wrap(view, headers, sizeof(*headers));
	for (const struct image_part *part = parts; !ret && part < parts + nr_parts; part++) {
		if (part->size && !redirect(elf_getscn(view->elf, index++), part))
			ret = -ENOMEM;
	}
	return ret;
}

void elf_image_free(struct elf_image *image)
{
	elf_end(image->elf);
	free(image->bytes);
	*image = (struct elf_image){};
}
