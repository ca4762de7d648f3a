// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/process/address_space.h"

#include "symbols/code_file.h"

#define DELETED " (deleted)"
/* Between two calls of address_space_forget_before(). Beyond it, old mappings lose their names. */
#define REPLACED_LIMIT 16384

static enum backing_kind kind_of(const char *path)
{
	static const char *const anonymous[] = { "//anon", "/dev/zero", "/anon_hugepage", "/SYSV" };

	if (streq(path, "[vdso]"))
		return BACKING_VDSO;
	for (size_t i = 0; i < ARRAY_SIZE(anonymous); i++) {
		if (after_prefix(path, anonymous[i]))
			return BACKING_ANONYMOUS;
	}
	return path[0] == '/' ? BACKING_FILE : BACKING_ANONYMOUS;
}

static bool is_deleted(const char *path)
{
	return streq(path + sub_or_zero(strlen(path), strlen(DELETED)), DELETED);
}

bool mapping_may_be_copy(const struct mapped_range *range)
{
	return kind_of(range->path) == BACKING_ANONYMOUS || is_deleted(range->path);
}

struct backing *backing_new(const struct mapped_range *range, uint64_t seen_ns)
{
	size_t length = strlen(range->path), bare = sub_or_zero(length, strlen(DELETED));
	struct backing *backing = calloc(1, sizeof(*backing) + length + 1);

	if (!backing)
		return NULL;
	backing->holders = 1;
	backing->kind = kind_of(range->path);
	backing->id = range->id;
	backing->seen_ns = seen_ns;
	backing->deleted = is_deleted(range->path);
	memcpy(backing->path, range->path, backing->deleted ? bare : length);
	return backing;
}

void backing_release(struct backing *backing)
{
	while (backing && !--backing->holders) {
		struct backing *original = backing->original;

		code_file_release(backing->file);
		free(backing->allocation);
		free(backing);
		backing = original;
	}
}

static int add_span(struct span_list *list, size_t index, struct mapping_span span)
{
	if (!array_push(&list->spans))
		return -ENOMEM;
	memmove(&list->spans.at[index + 1], &list->spans.at[index],
		(list->spans.len - 1 - index) * sizeof(span));
	list->spans.at[index] = span;
	span.backing->holders++;
	return 0;
}

static void remove_span(struct span_list *list, size_t index)
{
	struct mapping_span *span = &list->spans.at[index];

	backing_release(span->backing);
	memmove(span, span + 1, (--list->spans.len - index) * sizeof(*span));
}

static void free_spans(struct span_list *list)
{
	array_for_each(span, &list->spans)
		backing_release(span->backing);
	array_free(&list->spans);
}

void address_space_free(struct address_space *space)
{
	free_spans(&space->current);
	free_spans(&space->replaced);
	free_spans(&space->doubted);
}

int address_space_copy(struct address_space *space, const struct address_space *parent)
{
	space->may_have_copies = parent->may_have_copies;
	array_for_each(span, &parent->current.spans) {
		if (add_span(&space->current, space->current.spans.len, *span))
			return -ENOMEM;
	}
	return 0;
}

/* In a list sorted by address, the index of the first span that ends above `address`. */
static size_t first_above(const struct span_list *list, uint64_t address)
{
	size_t low = 0, high = list->spans.len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (list->spans.at[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct mapping_span *span_at(const struct span_list *list, uint64_t address)
{
	size_t index = first_above(list, address);

	return index < list->spans.len && list->spans.at[index].start <= address
		       ? &list->spans.at[index]
		       : NULL;
}

static struct mapping_span clipped(struct mapping_span span, uint64_t start, uint64_t end)
{
	start = MAX(start, span.start);
	span.offset += start - span.start;
	span.start = start;
	span.end = MIN(end, span.end);
	return span;
}

static int retire(struct address_space *space, struct mapping_span span, uint64_t time_ns)
{
	span.until_ns = MIN(span.until_ns, time_ns);
	if (span.since_ns >= span.until_ns)
		return 0;
	if (space->replaced.spans.len >= REPLACED_LIMIT) {
		space->forgot_some = true;
		return 0;
	}
	return add_span(&space->replaced, space->replaced.spans.len, span);
}

/* Makes `address` a border between spans. */
static int split_at(struct span_list *list, uint64_t address)
{
	struct mapping_span *span = span_at(list, address);
	size_t index;

	if (!span || span->start == address)
		return 0;
	index = span - list->spans.at;
	if (add_span(list, index + 1, clipped(*span, address, span->end)))
		return -ENOMEM;
	list->spans.at[index].end = address;
	return 0;
}

static bool has_same_bytes(const struct mapping_span *known, const struct mapping_span *span)
{
	if (known->backing->kind != span->backing->kind)
		return false;
	return span->backing->kind == BACKING_ANONYMOUS ||
	       (known->backing->id.device == span->backing->id.device &&
		known->backing->id.inode == span->backing->id.inode &&
		known->start - known->offset == span->start - span->offset);
}

static bool covers_alike(const struct mapping_span *known, const struct mapping_span *span)
{
	return known && known->end >= span->end && has_same_bytes(known, span);
}

/* The file of which `next` may be a copy where it replaces `span`, or NULL. */
static struct backing *original_under(const struct mapping_span *span, const struct backing *next)
{
	const struct backing *old = span->backing;
	struct backing *file =
		old->original && old->likeness != LIKENESS_OTHER ? old->original : span->backing;

	if (file->kind != BACKING_FILE)
		return NULL;
	/* A deleted file in a library's place may well be another library, with the same text. */
	if (next->kind == BACKING_ANONYMOUS ||
	    (next->deleted && file->is_program && next->id.inode != file->id.inode))
		return file;
	return NULL;
}

/* Puts a part of `span` in the place of `old`, with a backing that remembers the file. */
static int replace_by_copy(struct address_space *space, struct mapping_span *old,
			   struct mapping_span span, const struct mapped_range *range)
{
	struct backing *original = original_under(old, span.backing);

	if (retire(space, *old, span.since_ns))
		return -ENOMEM;
	span.backing = backing_new(range, span.since_ns);
	if (!span.backing)
		return -ENOMEM;
	span.backing->took_over = true;
	span.backing->original = original;
	span.backing->original_start =
		original == old->backing ? old->start - old->offset : old->backing->original_start;
	original->holders++;
	space->may_have_copies = true;
	backing_release(old->backing);
	*old = clipped(span, old->start, old->end);
	return 0;
}

static int fill_holes(struct span_list *list, struct mapping_span span)
{
	size_t index = first_above(list, span.start);

	for (uint64_t from = span.start; from < span.end; from = list->spans.at[index++].end) {
		uint64_t next = index < list->spans.len ? list->spans.at[index].start : span.end;

		if (from < next && add_span(list, index, clipped(span, from, next)))
			return -ENOMEM;
	}
	return 0;
}

int address_space_map(struct address_space *space, const struct mapped_range *range,
		      uint64_t time_ns)
{
	CLEANUP(backing_releasep) struct backing *backing = backing_new(range, time_ns);
	struct mapping_span span = { range->start, range->end, range->offset,
				     time_ns,	   FOREVER,    backing };
	struct span_list *current = &space->current;
	const struct mapping_span *first = span_at(current, span.start);
	size_t index;

	if (!backing)
		return -ENOMEM;
	/* A JIT compiler changes the protection of its pages all the time. */
	if (span.start >= span.end ||
	    (backing->kind == BACKING_ANONYMOUS && covers_alike(first, &span) &&
	     !original_under(first, backing)))
		return 0;
	if (split_at(current, span.start) || split_at(current, span.end))
		return -ENOMEM;
	index = first_above(current, span.start);
	while (index < current->spans.len && current->spans.at[index].start < span.end) {
		const struct mapping_span *old = &current->spans.at[index];

		if (original_under(old, backing)) {
			if (replace_by_copy(space, &current->spans.at[index++], span, range))
				return -ENOMEM;
			continue;
		}
		backing->took_over |= old->backing->took_over || !has_same_bytes(old, &span);
		if (retire(space, *old, time_ns))
			return -ENOMEM;
		remove_span(current, index);
	}
	return fill_holes(current, span);
}

int address_space_put(struct address_space *space, struct mapping_span span,
		      bool (*stays)(const struct mapping_span *known,
				    const struct mapping_span *span))
{
	struct span_list *current = &space->current;
	size_t index;

	if (span.start >= span.end)
		return 0;
	index = first_above(current, span.start);
	while (index < current->spans.len && current->spans.at[index].start < span.end) {
		const struct mapping_span *old = &current->spans.at[index];

		if (stays && stays(old, &span)) {
			index++;
		} else if (old->start < span.start) {
			if (split_at(current, span.start))
				return -ENOMEM;
			index++;
		} else {
			if ((old->end > span.end && split_at(current, span.end)) ||
			    retire(space, current->spans.at[index], span.since_ns))
				return -ENOMEM;
			remove_span(current, index);
		}
	}
	return fill_holes(current, span);
}

int address_space_fill(struct address_space *space, const struct mapped_range *range,
		       uint64_t since_ns, uint64_t seen_ns)
{
	CLEANUP(backing_releasep) struct backing *backing = backing_new(range, seen_ns);
	struct mapping_span span = { range->start, range->end, range->offset,
				     since_ns,	   FOREVER,    backing };
	const struct mapping_span *before = span_at(&space->doubted, span.start);

	if (!backing)
		return -ENOMEM;
	/* What is the same on both sides of a gap has stayed, unless code takes turns there. */
	backing->took_over = before && (before->backing->took_over || !covers_alike(before, &span));
	if (before && !backing->took_over) {
		span.since_ns = before->since_ns;
		span.backing = before->backing;
	}
	return fill_holes(&space->current, span);
}

int address_space_doubt(struct address_space *space, uint64_t time_ns)
{
	array_for_each(span, &space->replaced.spans)
		span->until_ns = MIN(span->until_ns, time_ns);
	array_for_each(span, &space->current.spans) {
		if (retire(space, *span, time_ns))
			return -ENOMEM;
	}
	if (space->current.spans.len) {
		free_spans(&space->doubted);
		space->doubted = space->current;
		space->current = (struct span_list){};
	}
	return 0;
}

void address_space_forget_before(struct address_space *space, uint64_t time_ns)
{
	size_t kept = 0;

	array_for_each(span, &space->replaced.spans) {
		if (span->until_ns > time_ns)
			space->replaced.spans.at[kept++] = *span;
		else
			backing_release(span->backing);
	}
	space->replaced.spans.len = kept;
}

const struct mapping_span *address_space_find(const struct address_space *space, uint64_t address,
					      uint64_t time_ns)
{
	const struct mapping_span *now = span_at(&space->current, address);

	if (now && now->since_ns <= time_ns)
		return now;
	array_for_each(span, &space->replaced.spans) {
		if (span->start <= address && address < span->end && span->since_ns <= time_ns &&
		    time_ns < span->until_ns)
			return span;
	}
	return NULL;
}

const struct mapping_span *address_space_beside(const struct address_space *space, uint64_t address,
						bool above)
{
	const struct span_list *list = &space->current;
	size_t next = first_above(list, address) + (span_at(list, address) != NULL);

	if (above)
		return next < list->spans.len ? &list->spans.at[next] : NULL;
	return next ? &list->spans.at[next - 1] : NULL;
}
