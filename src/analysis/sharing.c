// SPDX-License-Identifier: BSD-2-Clause
#include "analysis/sharing.h"

const char *const sharing_verdict_names[] = {
	[SHARING_UNCLEAR] = "unclear",
	[SHARING_FALSE] = "false-sharing",
	[SHARING_TRUE] = "true-sharing",
};

static struct shared_line_key line_key_of(const struct site_key *site)
{
	const struct line_access *access = &site->access->line;

	return (struct shared_line_key){ site->owner.host, access->memory,
					 access->position / CACHE_LINE_BYTES };
}

static int add_use(struct shared_line *line, const struct site_key *site, uint64_t samples)
{
	const struct line_access *access = &site->access->line;
	const struct location *leaf = stack_depth(site->stack) ? stack_frame(site->stack, 0) : NULL;
	const struct line_use_key key = { site->owner, site->thread,
					  leaf ? leaf->lines[0].function : NULL,
					  access->position % CACHE_LINE_BYTES };
	struct line_use *use = dict_get(&line->by_key, &key);

	if (!use)
		return -ENOMEM;
	if (!use->key)
		*use = (struct line_use){ dict_key(&line->by_key, use), site->access, site->stack,
					  .first_ns = access->first_ns };
	use->width = MAX(use->width, access->width);
	use->sightings += access->sightings;
	use->writes += access->writes ? access->sightings : 0;
	use->modified += site->access->source.modified ? samples : 0;
	use->first_ns = MIN(use->first_ns, access->first_ns);
	use->last_ns = MAX(use->last_ns, access->last_ns);
	return 0;
}

static int add_site(struct shared_lines *lines, const struct weighted_stacks *weighted,
		    const struct site *site)
{
	const struct data_access *access = site->key.access;
	struct sample_sum contended = { .weight = site->sums[weighted->primary].weight };
	struct shared_line_key key = line_key_of(&site->key);
	struct shared_line *line;

	for (size_t i = 0; i < weighted->nr_values; i++)
		contended.samples += site->sums[i].samples;
	if (access->source.level && site_in_focus(weighted->profile, site))
		lines->telling_loads += site->sums[weighted->primary].samples;
	if (!key.memory) {
		if (access->source.modified)
			sample_sum_add(&lines->unplaced, contended);
		return 0;
	}
	line = dict_get_sized(&lines->by_key, &key,
			      sizeof(*line) + weighted->nr_values * sizeof(*line->sums));
	if (!line)
		return -ENOMEM;
	line->position = key.number * CACHE_LINE_BYTES;
	line->in_focus |= site_in_focus(weighted->profile, site);
	if (access->source.modified)
		sample_sum_add(&line->modified, contended);
	weighted_stacks_add(weighted, line->sums, site->sums);
	return add_use(line, &site->key, contended.samples);
}

static int compare_uses(const void *first, const void *second)
{
	const struct line_use *a = *(void *const *)first, *b = *(void *const *)second;

	return COMPARE(a->key->offset, b->key->offset) ?: COMPARE(a->key->thread.tid, b->key->thread.tid)
	       ?: strcmp(a->key->function ?: "", b->key->function ?: "");
}

static int finish_line(struct shared_line *line)
{
	uint64_t most = 0;

	dict_for_each(use, &line->by_key) {
		if (array_append(&line->uses, use))
			return -ENOMEM;
	}
	array_sort(&line->uses, compare_uses);
	array_for_each(use, &line->uses) {
		if (line->object && (*use)->sightings <= most)
			continue;
		most = (*use)->sightings;
		line->owner = (*use)->key->owner;
		line->object = (*use)->access->object;
	}
	return shared_line_judge(line);
}

static int compare_lines(const void *first, const void *second)
{
	const struct shared_line *a = *(void *const *)first, *b = *(void *const *)second;

	return COMPARE(b->modified.weight, a->modified.weight)
		       ?: COMPARE(b->modified.samples, a->modified.samples)
		       ?: COMPARE(a->position, b->position);
}

int shared_lines_build(struct shared_lines *lines, const struct weighted_stacks *weighted)
{
	*lines = (struct shared_lines){};
	if (!value_has_addresses(weighted, weighted->primary) ||
	    value_event(weighted, weighted->primary)->addresses != ADDRESSES_OF_LOADS)
		return 0;
	for (struct site site = {}; weighted_stacks_step(weighted, &site);) {
		if (site.key.access && add_site(lines, weighted, &site))
			return -ENOMEM;
	}
	dict_for_each(line, &lines->by_key) {
		if (line->in_focus && line->modified.samples &&
		    (finish_line(line) || array_append(&lines->list, line)))
			return -ENOMEM;
	}
	array_sort(&lines->list, compare_lines);
	return 0;
}

void shared_lines_free(struct shared_lines *lines)
{
	dict_for_each(line, &lines->by_key) {
		array_free(&line->uses);
		dict_free(&line->by_key);
	}
	array_free(&lines->list);
	dict_free(&lines->by_key);
}
