// SPDX-License-Identifier: BSD-2-Clause
#include "pprof/placement.h"

#include "base/array.h"

/* Above the addresses of JIT code, and a multiple of any alignment. */
#define FIRST_SPARE_ADDRESS (UINT64_C(1) << 48)
#define SPARE_ALIGNMENT (UINT64_C(1) << 32)
/* The main program gives way only to a file with this many times its own samples. */
#define PROGRAM_FAVOUR 20

struct placed_file {
	uint64_t own_samples;
	uint64_t program_samples;
	bool moved;
	uint64_t start; /* if it was moved */
};

/* A sampled function, at the linker's addresses. */
struct span {
	uint64_t start;
	uint64_t end;
	struct placed_file *file;
};

struct spans {
	ARRAY(struct span) list;
};

static struct placed_file *file_of(struct placement *placement, const struct mapping *mapping)
{
	return dict_get(&placement->files, &mapping);
}

static const struct mapping *mapping_of(const struct placement *placement,
					const struct placed_file *file)
{
	return *dict_key(&placement->files, file);
}

static bool is_program(const struct location *frame)
{
	const char *suffix = strstr(basename(frame->mapping->path), ".so");

	return !frame->kernel && *frame->mapping->path == '/' &&
	       (!suffix || (suffix[3] && suffix[3] != '.'));
}

/* To the file of the user's leaf, and to the program nearest the root. */
static int credit(struct placement *placement, const struct kept_site *site, uint64_t samples)
{
	const struct stack *stack = site->stack;
	size_t root = stack_depth(stack);
	struct placed_file *file;

	if (!stack->nr_user)
		return 0;
	file = file_of(placement, stack_frame(stack, stack->nr_kernel)->mapping);
	if (!file)
		return -ENOMEM;
	file->own_samples += samples;
	while (root && !is_program(stack_frame(stack, root - 1)))
		root--;
	if (!root)
		return 0;
	file = file_of(placement, stack_frame(stack, root - 1)->mapping);
	if (!file)
		return -ENOMEM;
	file->program_samples += samples;
	return 0;
}

static int weigh_files(struct placement *placement, const struct profile *profile)
{
	uint64_t most = 0;
	int ret = 0;

	dict_for_each(sums, &profile->samples) {
		uint64_t samples = 0;

		for (size_t i = 0; i < profile->snapshot->nr_events; i++)
			samples += sums[i].samples;
		ret = ret ?: credit(placement, dict_key(&profile->samples, sums), samples);
	}
	dict_for_each(wait, &profile->waits)
		ret = ret ?: credit(placement, dict_key(&profile->waits, wait), wait->samples);
	dict_for_each(file, &placement->files) {
		if (file->program_samples > most) {
			most = file->program_samples;
			placement->program = mapping_of(placement, file);
		}
	}
	return ret;
}

static int compare_spans(const void *first, const void *second)
{
	return COMPARE(((const struct span *)first)->start, ((const struct span *)second)->start);
}

static int list_spans(struct placement *placement, const struct profile *profile,
		      struct spans *spans)
{
	dict_for_each_key(location, &profile->locations) {
		const struct code_segment *segment = &location->mapping->segment;
		uint64_t address = segment->start + (location->offset - segment->offset);
		struct span *span;

		if (location->kernel || !segment->end)
			continue;
		span = array_push(&spans->list);
		if (!span)
			return -ENOMEM;
		*span = (struct span){ sub_or_zero(address, location->extent.before),
				       address + location->extent.after + 1,
				       file_of(placement, location->mapping) };
		if (!span->file)
			return -ENOMEM;
	}
	array_sort(&spans->list, compare_spans);
	return 0;
}

/* A program gives way to the library that does most of its work, and to no other. */
static uint64_t claim_of(const struct placement *placement, const struct placed_file *file)
{
	if (mapping_of(placement, file) != placement->program)
		return file->own_samples;
	return MAX(PROGRAM_FAVOUR * (file->own_samples + 1), file->program_samples / 2);
}

static struct placed_file *lesser(const struct placement *placement, struct placed_file *a,
				  struct placed_file *b)
{
	return claim_of(placement, a) < claim_of(placement, b) ? a : b;
}

/* A span that is moved may have hidden others, so this is repeated until it returns false. */
static bool move_overlapping(const struct placement *placement, const struct spans *spans)
{
	const struct span *furthest = NULL;
	bool any = false;

	array_for_each(span, &spans->list) {
		if (span->file->moved)
			continue;
		if (furthest && span->start < furthest->end && span->file != furthest->file) {
			lesser(placement, furthest->file, span->file)->moved = true;
			any = true;
		}
		if (!span->file->moved &&
		    (!furthest || furthest->file->moved || span->end > furthest->end))
			furthest = span;
	}
	return any;
}

static void find_room(struct placement *placement)
{
	uint64_t next = FIRST_SPARE_ADDRESS;

	dict_for_each(file, &placement->files)
		next = MAX(next, mapping_of(placement, file)->segment.end);
	dict_for_each(file, &placement->files) {
		const struct code_segment *segment = &mapping_of(placement, file)->segment;

		file->start = roundup(next, SPARE_ALIGNMENT);
		file->moved &= file->start + (segment->end - segment->start) < USER_LIMIT;
		if (file->moved)
			next = file->start + (segment->end - segment->start);
	}
}

int placement_make(struct placement *placement, const struct profile *profile)
{
	CLEANUP(array_free) struct spans spans = {};
	int ret = weigh_files(placement, profile) ?: list_spans(placement, profile, &spans);

	if (ret)
		return ret;
	while (move_overlapping(placement, &spans))
		continue;
	find_room(placement);
	return 0;
}

struct code_segment placement_of(const struct placement *placement, const struct mapping *mapping,
				 bool kernel)
{
	const struct placed_file *file = dict_find(&placement->files, &mapping);
	struct code_segment segment = mapping->segment;

	if (kernel)
		return (struct code_segment){ .start = KERNEL_START, .end = UINT64_MAX };
	if (!segment.end)
		return (struct code_segment){ .end = USER_LIMIT };
	if (file && file->moved)
		return (struct code_segment){ file->start,
					      file->start + (segment.end - segment.start),
					      segment.offset };
	return segment;
}

void placement_free(struct placement *placement)
{
	dict_free(&placement->files);
}
