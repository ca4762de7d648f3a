// SPDX-License-Identifier: BSD-2-Clause
/* The contents of sections, which may be compressed. */
#include "symbols/elf/reader.h"

#include <zlib.h>

#include "symbols/limits.h"

/*
 * A hole or a compression bomb costs its maker no disk. Past a size that does no harm, contents
 * may be only so many times larger than what the file really stores.
 */
#define HARMLESS_SIZE (16 * MIB)
#define EXPANSION_LIMIT 32

static size_t compression_header_size(const struct elf_file *elf)
{
	return elf_is_64_bit(elf) ? sizeof(Elf64_Chdr) : sizeof(Elf32_Chdr);
}

static int read_full_size(const struct elf_file *elf, const Elf64_Shdr *section, uint64_t *size)
{
	union {
		Elf64_Chdr wide;
		Elf32_Chdr narrow;
	} header = {};
	int ret;

	if (section->sh_size < compression_header_size(elf))
		return -ENOEXEC;
	ret = elf_read(elf, section->sh_offset, &header, compression_header_size(elf));
	if (ret)
		return ret;
	*size = elf_is_64_bit(elf) ? header.wide.ch_size : header.narrow.ch_size;
	return header.wide.ch_type == ELFCOMPRESS_ZLIB ? 0 : -ENOTSUP;
}

int elf_section_size(const struct elf_file *elf, const Elf64_Shdr *section, uint64_t *size)
{
	uint64_t file_size = elf->status.st_size;
	uint64_t stored = elf->copy ? file_size : (uint64_t)elf->status.st_blocks * 512;
	int ret = 0;

	if (section->sh_size > sub_or_zero(file_size, section->sh_offset))
		return -ENOEXEC;
	*size = section->sh_size;
	if (section->sh_flags & SHF_COMPRESSED)
		ret = read_full_size(elf, section, size);
	if (!ret && *size > HARMLESS_SIZE &&
	    *size / EXPANSION_LIMIT > MIN(stored, section->sh_size))
		return -EFBIG;
	return ret;
}

static int inflate_section(const struct elf_file *elf, const Elf64_Shdr *section, z_stream *stream)
{
	/* Deflate never doubles its input; more than that is padding that only wastes time. */
	uint64_t end = MIN(section->sh_size, 2 * (uint64_t)stream->avail_out + 4096);
	uint8_t input[32 << 10];

	for (uint64_t at = compression_header_size(elf); at < end; at += sizeof(input)) {
		size_t size = MIN(sizeof(input), end - at);
		int ret = elf_read(elf, section->sh_offset + at, input, size);

		if (ret)
			return ret;
		stream->next_in = input;
		stream->avail_in = size;
		ret = inflate(stream, Z_NO_FLUSH);
		stream->next_in = NULL;
		if (ret == Z_STREAM_END && !stream->avail_out)
			return 0;
		if (ret != Z_OK || stream->avail_in)
			break;
	}
	return -ENOEXEC;
}

int elf_section_read(const struct elf_file *elf, const Elf64_Shdr *section, void *bytes,
		     size_t size)
{
	z_stream stream = { .next_out = bytes, .avail_out = size };
	int ret;

	if (!(section->sh_flags & SHF_COMPRESSED))
		return elf_read(elf, section->sh_offset, bytes, size);
	if (inflateInit(&stream) != Z_OK)
		return -ENOMEM;
	ret = inflate_section(elf, section, &stream);
	inflateEnd(&stream);
	return ret;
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
