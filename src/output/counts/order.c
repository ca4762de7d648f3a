// SPDX-License-Identifier: BSD-2-Clause
#include "output/counts/order.h"

/* A row with what it is sorted by, and its place in the tree. */
struct node {
	struct tally_row row;
	struct cell key;
	size_t index; /* before sorting, which decides ties */
	size_t depth;
	const struct node *parent;
};

size_t cgroup_depth(const char *path)
{
	size_t depth = 0;

	for (; path && *path; path++)
		depth += path[0] == '/' && path[1];
	return depth;
}

const char *cgroup_leaf(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash && slash[1] ? slash + 1 : path;
}

static int link_parents(struct node *nodes, size_t count)
{
	CLEANUP(dict_free) struct dict by_path = {};

	for (size_t i = 0; i < count; i++) {
		const char *path = nodes[i].row.owner.cgroup;
		const struct node **slot;

		if (!path || nodes[i].row.owner.kind != CACHEBLAME_KIND_TASK)
			continue;
		slot = dict_get(&by_path, path, strlen(path), sizeof(void *));
		if (!slot)
			return -ENOMEM;
		*slot = &nodes[i];
	}
	for (size_t i = 0; i < count; i++) {
		const char *path = nodes[i].row.owner.cgroup;
		const struct node **slot;

		if (!path || cgroup_depth(path) == 0)
			continue;
		slot = dict_find(&by_path, path, MAX(strrchr(path, '/') - path, 1));
		nodes[i].parent = slot ? *slot : NULL;
	}
	for (size_t i = 0; i < count; i++) {
		for (const struct node *above = nodes[i].parent; above; above = above->parent)
			nodes[i].depth++;
	}
	return 0;
}

static int compare_keys(const void *first, const void *second)
{
	const struct node *a = *(const struct node *const *)first;
	const struct node *b = *(const struct node *const *)second;
	int order = cell_compare(a->key, b->key);

	return order ? order : COMPARE(a->index, b->index);
}

static int compare_in_tree(const void *first, const void *second)
{
	const struct node *a = *(const struct node *const *)first;
	const struct node *b = *(const struct node *const *)second;
	int ancestor_first = COMPARE(a->depth, b->depth);

	while (a->depth > b->depth)
		a = a->parent;
	while (b->depth > a->depth)
		b = b->parent;
	if (a == b)
		return ancestor_first;
	while (a->parent != b->parent) {
		a = a->parent;
		b = b->parent;
	}
	return compare_keys(&a, &b);
}

struct ranking {
	struct node *nodes;
	const struct node **sorted;
};

static void ranking_free(struct ranking *ranking)
{
	free(ranking->nodes);
	free(ranking->sorted);
}

static int rank(struct ranking *ranking, const struct tally *tally, const struct columns *columns,
		const struct column *column, int (*compare)(const void *, const void *))
{
	size_t count = tally->rows.len;

	ranking->nodes = calloc(count + 1, sizeof(struct node));
	ranking->sorted = calloc(count + 1, sizeof(void *));
	if (!ranking->nodes || !ranking->sorted)
		return -ENOMEM;
	if (!column)
		column = columns_get(columns, COLUMN_COUNT, -1);
	for (size_t i = 0; i < count; i++) {
		const struct tally_row *row = &tally->rows.at[i];

		ranking->nodes[i] = (struct node){ .row = *row,
						   .key = column_cell(column, tally, row),
						   .index = i };
		ranking->sorted[i] = &ranking->nodes[i];
	}
	if (tally->by == CACHEBLAME_BY_CGROUP && link_parents(ranking->nodes, count))
		return -ENOMEM;
	qsort(ranking->sorted, count, sizeof(void *), compare);
	return 0;
}

int tally_sort(struct tally *tally, const struct columns *columns, const struct column *column)
{
	CLEANUP(ranking_free) struct ranking ranking = {};

	if (rank(&ranking, tally, columns, column, compare_in_tree))
		return -ENOMEM;
	for (size_t i = 0; i < tally->rows.len; i++)
		tally->rows.at[i] = ranking.sorted[i]->row;
	return 0;
}

int tally_choose(const struct tally *tally, const struct columns *columns,
		 const struct column *column, size_t limit, bool *shown)
{
	CLEANUP(ranking_free) struct ranking ranking = {};
	size_t chosen = 0;

	if (rank(&ranking, tally, columns, column, compare_keys))
		return -ENOMEM;
	for (size_t i = 0; i < tally->rows.len && chosen < limit; i++) {
		const struct node *node = ranking.sorted[i];

		for (; node && !shown[node->index]; node = node->parent) {
			shown[node->index] = true;
			chosen++;
		}
	}
	return 0;
}
