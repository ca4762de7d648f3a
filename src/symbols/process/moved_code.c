// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/process/moved_code.h"

#include "symbols/process/text_copy.h"

struct moved_code_search {
	uint64_t address;
	const char *known_path;
	struct mapped_range found; /* without its path, which does not last */
	bool may_be_jit;
	bool has_other_name;
};

static int match_address(void *context, const struct mapped_range *range)
{
	struct moved_code_search *search = context;

	if (range->end <= search->address)
		return 0;
	search->found = *range;
	search->found.path = NULL;
	search->may_be_jit = mapping_may_be_copy(range);
	search->has_other_name = !streq(basename(range->path), basename(search->known_path));
	return 1;
}

bool moved_code_is_at(int tid, const struct mapping_span *span, uint64_t address)
{
	const struct backing *backing = span->backing;
	struct moved_code_search search = { .address = address, .known_path = backing->path };
	struct mapped_range *now = &search.found;

	if (backing->kind == BACKING_VDSO ||
	    proc_for_each_mapping(tid, match_address, &search) <= 0 || now->start > address)
		return false;
	if (backing->kind == BACKING_ANONYMOUS)
		return !search.may_be_jit;
	if (!backing->file || backing->file->kind != CODE_ELF ||
	    (now->id.inode == backing->id.inode &&
	     now->start - now->offset == span->start - span->offset))
		return false;
	/* On an overlay, /proc may give the same file another inode than the notice did. */
	if (!search.may_be_jit && search.has_other_name)
		return true;
	/* A copy of the same text, as on huge pages, keeps its names. */
	now->start = MAX(now->start, span->start);
	now->end = MIN(now->end, span->end);
	now->offset = span->offset + (now->start - span->start);
	return text_copy_compare(tid, now, &backing->file->elf) == LIKENESS_OTHER;
}
