// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/range_index.h"

/* Real tables have a few aliases at one address; a crafted one must not make a search slow. */
#define OVERLAP_LIMIT 1024

int range_index_add(struct range_index *index, struct range range)
{
	struct range *slot = array_push(&index->ranges);

	if (!slot)
		return -ENOMEM;
	*slot = range;
	return 0;
}

static int by_start_then_rank(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	if (a->start != b->start)
		return COMPARE(a->start, b->start);
	return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(b->value, a->value);
}

void range_index_seal(struct range_index *index)
{
	struct range *ranges = index->ranges.at;
	uint64_t next_start = UINT64_MAX, reach = 0;

	array_sort(&index->ranges, by_start_then_rank);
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

const struct range *range_index_find(const struct range_index *index, uint64_t address)
{
	const struct range *ranges = index->ranges.at, *best = NULL;
	size_t low = 0, high = index->ranges.len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (ranges[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t i = low; i-- && ranges[i].reach > address && low - i <= OVERLAP_LIMIT;) {
		if (address < ranges[i].end && (!best || ranges[i].rank > best->rank))
			best = &ranges[i];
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
