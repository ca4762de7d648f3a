// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/process/text_copy.h"

#include <fcntl.h>

#include "base/clock.h"

#define PROBES 16
#define PROBE_SIZE 256
/* A copy may be in several pieces, with no file right beside each. */
#define NEIGHBOUR_REACH 8

struct text_search {
	int tid;
	struct root *root;
	struct root *own_root;
	int (*visit)(void *context, const struct mapped_range *range);
	void *context;
};

static bool is_text(const Elf64_Phdr *segment)
{
	return segment->p_type == PT_LOAD && segment->p_flags & PF_X;
}

/* Adds to a count for each likeness. Padding would match memory that is still empty. */
static void probe_segment(int memory, const struct mapped_range *range, const struct elf_file *elf,
			  const Elf64_Phdr *segment, unsigned int *counts)
{
	static const uint8_t padding[PROBE_SIZE];
	uint64_t from = MAX(range->offset, segment->p_offset);
	uint64_t until = MIN(range->offset + (range->end - range->start),
			     segment->p_offset + segment->p_filesz);
	uint64_t stride = MAX(sub_or_zero(until, from) / PROBES, PROBE_SIZE);

	for (uint64_t i = 0, at = from; i < PROBES && at < until; i++, at += stride) {
		uint8_t in_file[PROBE_SIZE], in_memory[PROBE_SIZE];
		size_t size = MIN(PROBE_SIZE, until - at);
		off_t address = (off_t)(range->start + (at - range->offset));

		if (elf_read(elf, at, in_file, size) ||
		    pread(memory, in_memory, size, address) != (ssize_t)size)
			counts[LIKENESS_UNKNOWN]++;
		else if (memcmp(in_file, padding, size) != 0)
			counts[memcmp(in_file, in_memory, size) ? LIKENESS_OTHER : LIKENESS_SAME]++;
	}
}

enum likeness text_copy_compare(int tid, const struct mapped_range *range,
				const struct elf_file *elf)
{
	CLEANUP(closep) int memory = proc_open(tid, O_RDONLY, "mem");
	unsigned int counts[LIKENESSES] = {};

	for (size_t i = 0; i < elf->nr_segments; i++) {
		if (is_text(&elf->segments[i]))
			probe_segment(memory, range, elf, &elf->segments[i], counts);
	}
	if (counts[LIKENESS_UNKNOWN])
		return LIKENESS_UNKNOWN;
	/* Breakpoints and live patches change a few places. */
	return counts[LIKENESS_SAME] > 3 * counts[LIKENESS_OTHER] ? LIKENESS_SAME : LIKENESS_OTHER;
}

/* `bias` is how far the file would be from its link-time addresses. */
static int try_bias(const struct text_search *search, const struct mapped_range *suspect,
		    const struct mapped_range *neighbour, const struct elf_file *elf, uint64_t bias)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < elf->nr_segments; i++) {
		const Elf64_Phdr *text = &elf->segments[i];
		struct mapped_range copy = *neighbour;

		copy.is_data = false;
		copy.start = MAX(suspect->start, bias + text->p_vaddr);
		copy.end = MIN(suspect->end, bias + text->p_vaddr + text->p_filesz);
		copy.offset = text->p_offset + (copy.start - bias - text->p_vaddr);
		if (is_text(text) && copy.start < copy.end &&
		    text_copy_compare(search->tid, &copy, elf) == LIKENESS_SAME)
			ret = search->visit(search->context, &copy);
	}
	return ret;
}

/* The rest of the file is still mapped beside its text. Two segments may share a page of it. */
static int try_neighbour(const struct text_search *search, const struct mapped_range *suspect,
			 const struct mapped_range *neighbour)
{
	CLEANUP(backing_releasep) struct backing *backing = backing_new(neighbour, now_ns());
	CLEANUP(elf_close) struct elf_file elf = { .fd = -1 };
	struct mapping_span span = { neighbour->start, neighbour->end, .backing = backing };
	struct file_search file = { &span, search->root, search->tid, EFFORT_QUICK };
	uint64_t page_size = sysconf(_SC_PAGESIZE);
	int fd, ret = 0, tries = 2;
	struct root *root;

	if (!backing)
		return -ENOMEM;
	if (backing->kind != BACKING_FILE || neighbour->id.inode == suspect->id.inode)
		return 0;
	fd = mapped_file_open(&file, search->own_root, &root);
	if (fd < 0 || elf_open(&elf, fd))
		return 0;
	for (size_t i = 0; !ret && tries && i < elf.nr_segments; i++) {
		const Elf64_Phdr *segment = &elf.segments[i];

		if (segment->p_type != PT_LOAD ||
		    neighbour->offset < (segment->p_offset & -page_size) ||
		    neighbour->offset >= segment->p_offset + segment->p_filesz)
			continue;
		tries--;
		ret = try_bias(search, suspect, neighbour, &elf,
			       neighbour->start - neighbour->offset + segment->p_offset -
				       segment->p_vaddr);
	}
	return ret;
}

static bool is_suspect(const struct mapped_range *range)
{
	return !range->is_data && mapping_may_be_copy(range);
}

int text_copies_find(int tid, struct root *root, struct root *own_root,
		     int (*visit)(void *context, const struct mapped_range *range), void *context)
{
	const struct text_search search = { tid, root, own_root, visit, context };
	CLEANUP(proc_reading_free) struct proc_reading all = {};
	int ret = proc_for_each_range(tid, proc_reading_add, &all);
	const struct mapped_range *ranges = all.ranges.at;

	for (size_t i = 0; !ret && i < all.ranges.len; i++) {
		size_t below = i, above = i;

		if (!is_suspect(&ranges[i]))
			continue;
		while (below && i - below < NEIGHBOUR_REACH && is_suspect(&ranges[below]))
			below--;
		while (above + 1 < all.ranges.len && above - i < NEIGHBOUR_REACH &&
		       is_suspect(&ranges[above]))
			above++;
		ret = try_neighbour(&search, &ranges[i], &ranges[below])
			      ?: try_neighbour(&search, &ranges[i], &ranges[above]);
	}
	return ret == -ENOMEM ? ret : 0;
}
