// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/range_index.h"

/* Real tables have a few aliases at one address; a crafted one must not make a search slow. */
#define OVERLAP_LIMIT 1024

int range_index_add(struct range_index *index, struct range range)
{
	return array_append(&index->ranges, range);
}

static int by_start(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->value, b->value);
}

/* The kernel's list is in order but for its end, and is too long to sort for nothing. */
static void sort_what_is_out_of_order(struct range *ranges, size_t count)
{
	uint64_t lowest = UINT64_MAX;
	size_t first = 1;

	while (first < count && ranges[first - 1].start <= ranges[first].start)
		first++;
	if (first >= count)
		return;
	for (size_t i = first; i < count; i++)
		lowest = MIN(lowest, ranges[i].start);
	while (first && ranges[first - 1].start > lowest)
		first--;
	qsort(ranges + first, count - first, sizeof(*ranges), by_start);
}

void range_index_seal(struct range_index *index)
{
	struct range *ranges = index->ranges.at;
	uint64_t next_start = UINT64_MAX, reach = 0;

	sort_what_is_out_of_order(ranges, index->ranges.len);
	for (size_t i = index->ranges.len; i--;) {
		if (ranges[i].open_ended)
			ranges[i].end = MIN(ranges[i].end, next_start);
		if (i && ranges[i - 1].start != ranges[i].start)
			next_start = ranges[i].start;
	}
	array_for_each(range, &index->ranges) {
		reach = MAX(reach, range->end);
		range->reach = reach;
	}
}

const struct range *range_index_next(const struct range_index *index, uint64_t address,
				     const struct range *last)
{
	const struct range *ranges = index->ranges.at;
	size_t low = 0, high = index->ranges.len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (ranges[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t i = last ? (size_t)(last - ranges) : low;
	     i-- && ranges[i].reach > address && low - i <= OVERLAP_LIMIT;) {
		if (address < ranges[i].end)
			return &ranges[i];
	}
	return NULL;
}

const struct range *range_index_find(const struct range_index *index, uint64_t address)
{
	const struct range *range = NULL, *best = NULL;

	while ((range = range_index_next(index, address, range))) {
		if (!best || range->rank > best->rank ||
		    (range->rank == best->rank && range->start == best->start))
			best = range;
	}
	return best;
}

size_t range_index_bytes(const struct range_index *index)
{
	return index->ranges.len * sizeof(struct range);
}

void range_index_free(struct range_index *index)
{
	array_free(&index->ranges);
}
