// SPDX-License-Identifier: BSD-2-Clause
#include "analysis/paths.h"

/* Room for one path at a time. */
struct path_buffer {
	struct path *path;
	size_t capacity; /* in names */
};

static size_t path_size(size_t depth)
{
	return sizeof(struct path) + depth * sizeof(const char *);
}

static int reserve(struct path_buffer *scratch, size_t depth)
{
	struct path *larger;

	if (scratch->path && depth <= scratch->capacity)
		return 0;
	larger = realloc(scratch->path, path_size(2 * depth));
	if (!larger)
		return -ENOMEM;
	*scratch = (struct path_buffer){ larger, 2 * depth };
	return 0;
}

static const struct path *path_of(struct path_buffer *scratch, const struct site_key *key)
{
	const struct stack *stack = key->stack;
	const char *marker = stack_marker(stack);
	size_t depth = 1, used = 0;
	struct path *path;

	for (size_t i = 0; i < stack_depth(stack); i++)
		depth += stack->frames[i]->nr_lines;
	if (reserve(scratch, depth))
		return NULL;
	path = scratch->path;
	*path = (struct path){ .sample = key->sample };
	path->thread = (struct sample_thread){};
	if (marker)
		path->names[used++] = marker;
	for (size_t i = stack_depth(stack); i--;) {
		const struct location *location = stack->frames[i];

		for (uint32_t line = location->nr_lines; line--;)
			path->names[used++] = location->lines[line].function;
		if (i < stack->nr_kernel)
			path->nr_kernel += location->nr_lines;
	}
	path->nr_user = used - path->nr_kernel;
	return path;
}

static int add_sites(struct paths *paths, const struct weighted_stacks *weighted)
{
	struct path_buffer scratch = {};
	int ret = 0;

	for (struct site site = {}; !ret && weighted_stacks_next(weighted, &site);) {
		const struct path *path = path_of(&scratch, &site.key);
		struct stack_sum *sums = NULL;

		if (path)
			sums = dict_get(&paths->sums, path, path_size(path_depth(path)),
					weighted->nr_values * sizeof(*sums));
		if (sums)
			weighted_stacks_add(weighted, sums, site.sums);
		else
			ret = -ENOMEM;
	}
	free(scratch.path);
	return ret;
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
	if (add_sites(paths, weighted))
		return -ENOMEM;
	dict_for_each_entry(path, sums, &paths->sums) {
		if (array_append(&paths->list,
				 { path, sums, sums[weighted->primary].weight, paths->list.len }))
			return -ENOMEM;
	}
	array_sort(&paths->list, compare_paths);
	return 0;
}

void paths_free(struct paths *paths)
{
	array_free(&paths->list);
	dict_free(&paths->sums);
}
