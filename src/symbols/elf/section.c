// SPDX-License-Identifier: BSD-2-Clause
/* The contents of sections, which may be compressed. */
#include "symbols/elf/reader.h"

#include <endian.h>
#include <zlib.h>
#include <zstd.h>

#include "symbols/limits.h"

/*
 * A hole or a compression bomb costs its maker no disk. Past a size that does no harm, contents
 * may be only so many times larger than what the file really stores.
 */
#define HARMLESS_SIZE (16 * MIB)
#define EXPANSION_LIMIT 32

/* The values of ch_type. Debian 12's <elf.h> lacks the last. */
enum codec {
	CODEC_NONE,
	CODEC_ZLIB,
	CODEC_ZSTD,
};

struct packing {
	enum codec codec;
	size_t header_size;
	uint64_t full_size;
};

/* What a .zdebug section starts with. */
struct __attribute__((packed)) gnu_header {
	char magic[4];
	uint64_t big_endian_size;
};

static int read_header(const struct elf_file *elf, const Elf64_Shdr *section, void *header,
		       size_t size)
{
	return section->sh_size < size ? -ENOEXEC : elf_read(elf, section->sh_offset, header, size);
}

static int read_gnu_packing(const struct elf_file *elf, const Elf64_Shdr *section,
			    struct packing *packing)
{
	struct gnu_header header = {};
	int ret = read_header(elf, section, &header, sizeof(header));

	if (ret)
		return ret;
	*packing = (struct packing){ CODEC_ZLIB, sizeof(header), be64toh(header.big_endian_size) };
	return memcmp(header.magic, "ZLIB", sizeof(header.magic)) == 0 ? 0 : -ENOTSUP;
}

static int read_packing(const struct elf_file *elf, const Elf64_Shdr *section,
			struct packing *packing)
{
	size_t size = elf_is_64_bit(elf) ? sizeof(Elf64_Chdr) : sizeof(Elf32_Chdr);
	union {
		Elf64_Chdr wide;
		Elf32_Chdr narrow;
	} header = {};
	int ret;

	*packing = (struct packing){ .full_size = section->sh_size };
	if (after_prefix(elf_section_name(elf, section), ".zdebug"))
		return read_gnu_packing(elf, section, packing);
	if (!(section->sh_flags & SHF_COMPRESSED))
		return 0;
	ret = read_header(elf, section, &header, size);
	if (ret)
		return ret;
	if (header.wide.ch_type != CODEC_ZLIB && header.wide.ch_type != CODEC_ZSTD)
		return -ENOTSUP;
	*packing = (struct packing){ header.wide.ch_type, size,
				     elf_is_64_bit(elf) ? header.wide.ch_size
							: header.narrow.ch_size };
	return 0;
}

int elf_section_size(const struct elf_file *elf, const Elf64_Shdr *section, uint64_t *size)
{
	uint64_t file_size = elf->status.st_size;
	uint64_t stored = elf->copy ? file_size : (uint64_t)elf->status.st_blocks * 512;
	struct packing packing;
	int ret;

	if (section->sh_size > sub_or_zero(file_size, section->sh_offset))
		return -ENOEXEC;
	ret = read_packing(elf, section, &packing);
	*size = packing.full_size;
	if (!ret && *size > HARMLESS_SIZE &&
	    *size / EXPANSION_LIMIT > MIN(stored, section->sh_size))
		return -EFBIG;
	return ret;
}

static bool expand(enum codec codec, const void *packed, size_t packed_size, void *bytes,
		   size_t size)
{
	uLongf expanded = size;

	if (codec == CODEC_ZSTD)
		return ZSTD_decompress(bytes, size, packed, packed_size) == size;
	return uncompress(bytes, &expanded, packed, packed_size) == Z_OK && expanded == size;
}

int elf_section_read(const struct elf_file *elf, const Elf64_Shdr *section, void *bytes,
		     size_t size)
{
	CLEANUP(freep) void *packed = NULL;
	struct packing packing;
	size_t packed_size;
	int ret = read_packing(elf, section, &packing);

	if (ret || packing.codec == CODEC_NONE)
		return ret ? ret : elf_read(elf, section->sh_offset, bytes, size);
	/* Neither codec grows its input by an eighth; more is padding that only wastes memory. */
	packed_size = MIN(section->sh_size - packing.header_size, size + size / 8 + 4096);
	packed = malloc(packed_size + 1);
	if (!packed)
		return -ENOMEM;
	ret = elf_read(elf, section->sh_offset + packing.header_size, packed, packed_size);
	if (ret)
		return ret;
	return expand(packing.codec, packed, packed_size, bytes, size) ? 0 : -ENOEXEC;
}

int elf_section_load(const struct elf_file *elf, const Elf64_Shdr *section, size_t limit,
		     struct section_data *data)
{
	CLEANUP(freep) char *bytes = NULL;
	uint64_t size = 0;
	int ret = elf_section_size(elf, section, &size);

	if (ret)
		return ret;
	if (size > limit)
		return -EFBIG;
	bytes = calloc(1, size + 1);
	if (!bytes)
		return -ENOMEM;
	ret = elf_section_read(elf, section, bytes, size);
	if (!ret)
		*data = (struct section_data){ take(bytes), size };
	return ret;
}
