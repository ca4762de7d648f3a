// SPDX-License-Identifier: BSD-2-Clause
#include "analysis/listings.h"

#include "profile/fields.h"

static int add_site(struct listings *listings, const struct weighted_stacks *weighted,
		    const struct site *site)
{
	const struct stack *stack = site->key.stack;
	const struct location *leaf = stack_depth(stack) ? stack_frame(stack, 0) : NULL;
	const struct source_line place =
		leaf ? leaf->lines[0] : (struct source_line){ .function = stack_marker(stack) };
	const struct listing_key key = { place.function, place.source };
	struct listing *listing = dict_get(&listings->by_key, &key);
	uint64_t built_ns = leaf ? profile_built(weighted->profile, leaf->mapping) : 0;
	struct line_sum *line = NULL;

	if (listing)
		line = dict_get_sized(&listing->by_line, &place.line,
				      sizeof(*line) + weighted->nr_values * sizeof(*line->sums));
	if (!line)
		return -ENOMEM;
	listing->key = dict_key(&listings->by_key, listing);
	if (place.home == place.source)
		listing->first_line = place.home_line;
	if (built_ns)
		listing->built_ns = MIN(listing->built_ns ?: UINT64_MAX, built_ns);
	stack_sum_add(&listing->self, site->sums[weighted->primary]);
	line->line = place.line;
	weighted_stacks_add(weighted, line->sums, site->sums);
	return 0;
}

static int compare_lines(const void *first, const void *second)
{
	return COMPARE((*(const struct line_sum *const *)first)->line,
		       (*(const struct line_sum *const *)second)->line);
}

static int compare_listings(const void *first, const void *second)
{
	const struct listing *a = *(const struct listing *const *)first;
	const struct listing *b = *(const struct listing *const *)second;

	return COMPARE(b->self.weight, a->self.weight) ?: strcmp(a->key->function, b->key->function)
		       ?: strcmp(a->key->source ?: "", b->key->source ?: "");
}

static int add_to_list(struct listings *listings, struct listing *listing, size_t primary)
{
	if (array_append(&listings->list, listing))
		return -ENOMEM;
	dict_for_each(line, &listing->by_line) {
		const struct line_sum **place;

		if (!line->sums[primary].weight)
			continue;
		place = array_push(&listing->lines);
		if (!place)
			return -ENOMEM;
		*place = line;
	}
	array_sort(&listing->lines, compare_lines);
	return 0;
}

int listings_build(struct listings *listings, const struct weighted_stacks *weighted)
{
	*listings = (struct listings){};
	for (struct site site = {}; weighted->nr_values && weighted_stacks_next(weighted, &site);) {
		if (add_site(listings, weighted, &site))
			return -ENOMEM;
	}
	dict_for_each(listing, &listings->by_key) {
		if (listing->self.weight && add_to_list(listings, listing, weighted->primary))
			return -ENOMEM;
	}
	array_sort(&listings->list, compare_listings);
	return 0;
}

void listings_free(struct listings *listings)
{
	dict_for_each(listing, &listings->by_key) {
		array_free(&listing->lines);
		dict_free(&listing->by_line);
	}
	dict_free(&listings->by_key);
	array_free(&listings->list);
}
