// SPDX-License-Identifier: BSD-2-Clause
#include "analysis/paths.h"

#define HASH_FACTOR UINT64_C(0x9e3779b97f4a7c15)

/* One name of a stack after another, from its root. */
struct name_cursor {
	const struct stack *stack;
	size_t frames_left;
	const struct location *location;
	uint32_t lines_left;
	const char *marker; /* until it has been given */
	const char *name;
	bool kernel;
};

/*
 * What a location's names do to the hash of their callers: it is multiplied, and then added to. So
 * a path has the same hash whichever of its calls were inlined.
 */
struct hash_step {
	uint64_t factor;
	uint64_t term;
};

static struct name_cursor names_of(const struct stack *stack)
{
	return (struct name_cursor){ stack, stack_depth(stack), .marker = stack_marker(stack) };
}

static bool next_name(struct name_cursor *cursor)
{
	if (cursor->marker) {
		cursor->name = take(cursor->marker);
		return true;
	}
	if (!cursor->lines_left) {
		if (!cursor->frames_left)
			return false;
		cursor->location = stack_frame(cursor->stack, --cursor->frames_left);
		cursor->lines_left = cursor->location->nr_lines;
		cursor->kernel = cursor->frames_left < cursor->stack->nr_kernel;
	}
	cursor->name = cursor->location->lines[--cursor->lines_left].function;
	return true;
}

bool stacks_share_path(const struct stack *a, const struct stack *b)
{
	struct name_cursor one = names_of(a), other = names_of(b);

	while (next_name(&one)) {
		if (!next_name(&other) || one.kernel != other.kernel ||
		    (one.name != other.name && !streq(one.name, other.name)))
			return false;
	}
	return !next_name(&other);
}

struct path *path_new(const struct kept_site *site)
{
	struct path *path;
	size_t depth = 0;

	for (struct name_cursor cursor = names_of(site->stack); next_name(&cursor);)
		depth++;
	path = malloc(sizeof(*path) + depth * sizeof(*path->names));
	if (!path)
		return NULL;
	*path = (struct path){ .owner = site->sample->owner };
	for (struct name_cursor cursor = names_of(site->stack); next_name(&cursor);) {
		path->names[path_depth(path)] = cursor.name;
		path->nr_kernel += cursor.kernel;
		path->nr_user += !cursor.kernel;
	}
	return path;
}

/* By the number of each location. The caller frees them. NULL when out of memory. */
static struct hash_step *hash_steps_of(const struct profile *profile)
{
	CLEANUP(freep)
	struct hash_step *steps = calloc(profile->numbered.list.len + 1, sizeof(*steps));
	CLEANUP(dict_free) DICT(const char *, uint64_t) hashes = {};

	for (size_t i = 0; steps && i < profile->numbered.list.len; i++) {
		const struct location *location = profile->numbered.list.at[i];

		steps[i].factor = 1;
		for (uint32_t line = location->nr_lines; line--;) {
			const char *name = location->lines[line].function;
			uint64_t *hash = dict_get(&hashes, &name);

			if (!hash)
				return NULL;
			*hash = *hash ?: hash_bytes(name, strlen(name));
			steps[i].factor *= HASH_FACTOR;
			steps[i].term = steps[i].term * HASH_FACTOR + *hash;
		}
	}
	return take(steps);
}

static uint64_t hash_names(const struct hash_step *steps, const struct stack *stack)
{
	const char *marker = stack_marker(stack);
	uint64_t hash = marker ? hash_bytes(marker, strlen(marker)) : 0;

	for (size_t i = stack_depth(stack); i--;)
		hash = hash * steps[stack->numbers[i]].factor + steps[stack->numbers[i]].term;
	return hash;
}

static struct sample_key without_thread(const struct kept_site *site)
{
	struct sample_key key = *site->sample;

	key.thread = (struct sample_thread){};
	return key;
}

static bool share_path(const struct kept_site *a, const struct kept_site *b)
{
	const struct sample_key keys[] = { without_thread(a), without_thread(b) };

	return !memcmp(&keys[0], &keys[1], sizeof(*keys)) && stacks_share_path(a->stack, b->stack);
}

/* Each stands as a path of its own, with a hash in place of its weight. */
static int list_sites(struct paths *paths, const struct weighted_stacks *weighted)
{
	const struct profile *profile = weighted->profile;
	size_t most = weighted->of_waits ? dict_len(&profile->waits) : dict_len(&profile->samples);
	CLEANUP(freep) struct hash_step *steps = hash_steps_of(profile);

	paths->sums = calloc(most + 1, weighted->nr_values * sizeof(*paths->sums));
	if (!steps || !paths->sums)
		return -ENOMEM;
	for (struct site site = {}; weighted_stacks_next(weighted, &site);) {
		struct stack_sum *sums = &paths->sums[paths->list.len * weighted->nr_values];
		const struct sample_key key = without_thread(site_as_kept(&site));
		uint64_t hash = hash_names(steps, site.key.stack);

		weighted_stacks_add(weighted, sums, site.sums);
		if (array_append(&paths->list,
				 { site_as_kept(&site), sums, hash ^ hash_bytes(&key, sizeof(key)),
				   paths->list.len, hash >> 32 }))
			return -ENOMEM;
	}
	return 0;
}

/* Sites of one path lie side by side by now, unless another path has the same hash. */
static void merge_sites(struct paths *paths, const struct weighted_stacks *weighted)
{
	struct path_sum *list = paths->list.at;
	size_t kept = 0, first_alike = 0;

	for (size_t i = 0; i < paths->list.len; i++) {
		size_t same;

		if (list[first_alike].weight != list[i].weight)
			first_alike = kept;
		for (same = first_alike; same < kept && !share_path(list[same].site, list[i].site);)
			same++;
		if (same == kept)
			list[kept++] = list[i];
		else
			weighted_stacks_add(weighted,
					    &paths->sums[list[same].order * weighted->nr_values],
					    list[i].sums);
	}
	paths->list.len = kept;
}

static int compare_paths(const void *first, const void *second)
{
	const struct path_sum *a = first, *b = second;

	return COMPARE(b->weight, a->weight) ?: COMPARE(a->order, b->order);
}

int paths_build(struct paths *paths, const struct weighted_stacks *weighted)
{
	*paths = (struct paths){};
	if (!weighted->nr_values)
		return 0;
	if (list_sites(paths, weighted))
		return -ENOMEM;
	array_sort(&paths->list, compare_paths);
	merge_sites(paths, weighted);
	array_for_each(sum, &paths->list)
		sum->weight = sum->sums[weighted->primary].weight;
	array_sort(&paths->list, compare_paths);
	return 0;
}

void paths_free(struct paths *paths)
{
	array_free(&paths->list);
	free(take(paths->sums));
}
