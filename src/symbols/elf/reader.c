// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/elf/reader.h"

/* Linked files have a dozen segments and a few dozen sections. */
#define SEGMENT_LIMIT 256
#define SECTION_LIMIT 4096
#define SECTION_NAMES_LIMIT (256 << 10)
#define NOTES_LIMIT 4096

static int read_exactly(int fd, uint64_t offset, uint8_t *bytes, size_t size)
{
	while (size) {
		ssize_t got = TEMP_FAILURE_RETRY(pread(fd, bytes, size, (off_t)offset));

		if (got <= 0)
			return got ? -errno : -ESTALE;
		bytes += got;
		offset += got;
		size -= got;
	}
	return 0;
}

static bool is_within(const struct elf_file *elf, uint64_t offset, uint64_t size)
{
	uint64_t file_size = elf->status.st_size;

	return offset <= file_size && size <= file_size - offset;
}

static int read_unchecked(const struct elf_file *elf, uint64_t offset, void *bytes, size_t size)
{
	if (!is_within(elf, offset, size))
		return -ENOEXEC;
	if (elf->copy) {
		memcpy(bytes, elf->copy + offset, size);
		return 0;
	}
	return elf->fd < 0 ? -ENOENT : read_exactly(elf->fd, offset, bytes, size);
}

bool build_id_format(const uint8_t *id, size_t size, char text[static BUILD_ID_TEXT_SIZE])
{
	if (size < 2 || size > BUILD_ID_LIMIT)
		return false;
	for (size_t i = 0; i < size; i++)
		snprintf(text + 2 * i, 3, "%02x", id[i]);
	return true;
}

bool build_id_of_notes(const uint8_t *notes, size_t size, char text[static BUILD_ID_TEXT_SIZE])
{
	Elf64_Nhdr note;

	for (size_t at = 0; at + sizeof(note) <= size;) {
		size_t name, id;

		memcpy(&note, notes + at, sizeof(note));
		name = at + sizeof(note);
		id = name + roundup((size_t)note.n_namesz, 4);
		at = id + roundup((size_t)note.n_descsz, 4);
		if (id + note.n_descsz <= size && note.n_type == NT_GNU_BUILD_ID &&
		    note.n_namesz == 4 && memcmp(notes + name, "GNU", 4) == 0)
			return build_id_format(notes + id, note.n_descsz, text);
	}
	return false;
}

static bool read_notes(const struct elf_file *elf, uint64_t offset, uint64_t size, char *build_id)
{
	uint8_t notes[NOTES_LIMIT];

	size = MIN(size, sizeof(notes));
	return !read_unchecked(elf, offset, notes, size) &&
	       build_id_of_notes(notes, size, build_id);
}

/* The section comes first, since the segments of a debug file need not match its contents. */
static void read_build_id(const struct elf_file *elf, char *build_id)
{
	const Elf64_Shdr *section = elf_section(elf, ".note.gnu.build-id");

	if (section && read_notes(elf, section->sh_offset, section->sh_size, build_id))
		return;
	for (size_t i = 0; i < elf->nr_segments; i++) {
		const Elf64_Phdr *segment = &elf->segments[i];

		if (segment->p_type == PT_NOTE &&
		    read_notes(elf, segment->p_offset, segment->p_filesz, build_id))
			return;
	}
}

static bool same_time(struct timespec a, struct timespec b)
{
	return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

bool elf_is_unchanged(const struct elf_file *elf)
{
	char build_id[BUILD_ID_TEXT_SIZE] = "";
	struct elf_file original = *elf;
	struct stat now;

	if (elf->fd < 0 || fstat(elf->fd, &now) || now.st_size != elf->status.st_size ||
	    !same_time(now.st_mtim, elf->status.st_mtim))
		return false;
	if (same_time(now.st_ctim, elf->status.st_ctim))
		return true;
	/* It was renamed or deleted, or else written by something that restores the time. */
	original.copy = NULL;
	read_build_id(&original, build_id);
	return streq(build_id, elf->build_id);
}

int elf_read(const struct elf_file *elf, uint64_t offset, void *bytes, size_t size)
{
	int ret = read_unchecked(elf, offset, bytes, size);

	return ret || elf->copy || elf_is_unchanged(elf) ? ret : -ESTALE;
}

int elf_keep_copy(struct elf_file *elf)
{
	CLEANUP(freep) uint8_t *copy = malloc(elf->status.st_size);
	int ret = copy ? elf_read(elf, 0, copy, elf->status.st_size) : -ENOMEM;

	if (!ret)
		elf->copy = take(copy);
	return ret;
}

static int read_header(struct elf_file *elf)
{
	const unsigned char *ident = elf->header.e_ident;
	Elf32_Ehdr narrow;
	int ret = read_unchecked(elf, 0, &elf->header, sizeof(elf->header));

	if (ret)
		return ret;
	if (memcmp(ident, ELFMAG, SELFMAG) != 0 || ident[EI_DATA] != ELFDATA2LSB)
		return -ENOEXEC;
	if (elf_is_64_bit(elf))
		return 0;
	memcpy(&narrow, &elf->header, sizeof(narrow));
	elf->header.e_entry = narrow.e_entry;
	elf->header.e_phoff = narrow.e_phoff;
	elf->header.e_shoff = narrow.e_shoff;
	elf->header.e_phnum = narrow.e_phnum;
	elf->header.e_shnum = narrow.e_shnum;
	elf->header.e_shstrndx = narrow.e_shstrndx;
	return 0;
}

static int read_segments(struct elf_file *elf)
{
	size_t count = elf->header.e_phnum;
	size_t size = elf_is_64_bit(elf) ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
	int ret;

	if (!count || count > SEGMENT_LIMIT)
		return count ? -ENOEXEC : 0;
	elf->segments = calloc(count, sizeof(*elf->segments));
	if (!elf->segments)
		return -ENOMEM;
	ret = read_unchecked(elf, elf->header.e_phoff, elf->segments, count * size);
	if (ret)
		return ret;
	/* Widening in place works from the back. */
	for (size_t i = count; !elf_is_64_bit(elf) && i--;) {
		Elf32_Phdr narrow;

		memcpy(&narrow, (char *)elf->segments + i * size, sizeof(narrow));
		elf->segments[i] = (Elf64_Phdr){ .p_type = narrow.p_type,
						 .p_flags = narrow.p_flags,
						 .p_offset = narrow.p_offset,
						 .p_vaddr = narrow.p_vaddr,
						 .p_filesz = narrow.p_filesz,
						 .p_align = narrow.p_align };
	}
	elf->nr_segments = count;
	return 0;
}

static int read_section_names(struct elf_file *elf, const Elf64_Shdr *names)
{
	if (names->sh_size > SECTION_NAMES_LIMIT)
		return -ENOEXEC;
	elf->section_names = calloc(1, names->sh_size + 1);
	if (!elf->section_names)
		return -ENOMEM;
	elf->section_names_size = names->sh_size;
	return read_unchecked(elf, names->sh_offset, elf->section_names, names->sh_size);
}

static int read_sections(struct elf_file *elf)
{
	size_t count = elf->header.e_shnum;
	size_t size = elf_is_64_bit(elf) ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
	int ret;

	if (!elf->header.e_shoff)
		return 0;
	if (count > SECTION_LIMIT || elf->header.e_shstrndx >= count)
		return -ENOEXEC;
	elf->sections = calloc(count, sizeof(*elf->sections));
	if (!elf->sections)
		return -ENOMEM;
	ret = read_unchecked(elf, elf->header.e_shoff, elf->sections, count * size);
	if (ret)
		return ret;
	for (size_t i = count; !elf_is_64_bit(elf) && i--;) {
		Elf32_Shdr narrow;

		memcpy(&narrow, (char *)elf->sections + i * size, sizeof(narrow));
		elf->sections[i] = (Elf64_Shdr){ .sh_name = narrow.sh_name,
						 .sh_type = narrow.sh_type,
						 .sh_flags = narrow.sh_flags,
						 .sh_addr = narrow.sh_addr,
						 .sh_offset = narrow.sh_offset,
						 .sh_size = narrow.sh_size,
						 .sh_link = narrow.sh_link };
	}
	ret = read_section_names(elf, &elf->sections[elf->header.e_shstrndx]);
	if (!ret)
		elf->nr_sections = count;
	return ret;
}

static int read_headers(struct elf_file *elf)
{
	int ret = read_header(elf);

	if (!ret)
		ret = read_segments(elf);
	if (ret)
		return ret;
	/* A program runs without its sections, and its segments still lead to its CFI. */
	elf->damaged = read_sections(elf) != 0;
	read_build_id(elf, elf->build_id);
	return 0;
}

int elf_open(struct elf_file *elf, int fd)
{
	*elf = (struct elf_file){ .fd = fd };
	return fstat(fd, &elf->status) ? -errno : read_headers(elf);
}

int elf_open_memory(struct elf_file *elf, void *bytes, size_t size)
{
	*elf = (struct elf_file){ .fd = -1, .copy = bytes, .status.st_size = (off_t)size };
	return read_headers(elf);
}

void elf_close(struct elf_file *elf)
{
	closep(&elf->fd);
	free(elf->copy);
	free(elf->segments);
	free(elf->sections);
	free(elf->section_names);
	*elf = (struct elf_file){ .fd = -1 };
}

const char *elf_section_name(const struct elf_file *elf, const Elf64_Shdr *section)
{
	return section->sh_name < elf->section_names_size ? elf->section_names + section->sh_name
							  : "";
}

/* GNU's older way to mark compression is to call .debug_NAME .zdebug_NAME. */
static bool is_called(const char *found, const char *wanted)
{
	return streq(found, wanted) ||
	       (after_prefix(found, ".zdebug") && wanted[0] == '.' && streq(found + 2, wanted + 1));
}

const Elf64_Shdr *elf_next_section(const struct elf_file *elf, const char *name,
				   const Elf64_Shdr *after)
{
	for (size_t i = after ? after - elf->sections + 1 : 0; i < elf->nr_sections; i++) {
		const Elf64_Shdr *section = &elf->sections[i];

		if (section->sh_type != SHT_NOBITS && section->sh_size &&
		    is_called(elf_section_name(elf, section), name))
			return section;
	}
	return NULL;
}

const Elf64_Shdr *elf_section(const struct elf_file *elf, const char *name)
{
	return elf_next_section(elf, name, NULL);
}

const Elf64_Phdr *elf_segment(const struct elf_file *elf, uint32_t type)
{
	for (size_t i = 0; i < elf->nr_segments; i++) {
		if (elf->segments[i].p_type == type)
			return &elf->segments[i];
	}
	return NULL;
}

const Elf64_Phdr *elf_segment_at(const struct elf_file *elf, uint64_t offset)
{
	for (size_t i = 0; i < elf->nr_segments; i++) {
		const Elf64_Phdr *segment = &elf->segments[i];

		if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz)
			return segment;
	}
	return NULL;
}

bool elf_address_of(const struct elf_file *elf, uint64_t offset, uint64_t *address)
{
	const Elf64_Phdr *segment = elf_segment_at(elf, offset);

	if (segment)
		*address = segment->p_vaddr + (offset - segment->p_offset);
	return segment;
}
