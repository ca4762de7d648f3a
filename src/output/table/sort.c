// SPDX-License-Identifier: BSD-2-Clause
/* Which column --sort means, the order of the rows, and which of them a short table shows. */
#include <ctype.h>

#include "base/append.h"
#include "base/text.h"
#include "output/table/table.h"

#define WORD_SIZE 160

/* As it is best typed. */
static int plain_letter(char letter)
{
	return letter && strchr(" _.", letter) ? '-' : tolower((unsigned char)letter);
}

static bool spells(const char *word, const char *name, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (plain_letter(word[i]) != plain_letter(name[i]))
			return false;
	}
	return length && !word[length];
}

static bool is_name(const char *word, const char *name)
{
	return name && spells(word, name, strlen(name));
}

static bool is_alias(const char *word, const char *aliases)
{
	for (const char *at = aliases; at && *at; at += strspn(at, " ")) {
		size_t length = strcspn(at, " ");

		if (spells(word, at, length))
			return true;
		at += length;
	}
	return false;
}

/* A key or an alias may stand for several events' columns, and then means one that is shown. */
static const struct column *find(const struct table *table, const char *word)
{
	const struct column *shown = NULL, *other = NULL;

	array_for_each(column, &table->columns) {
		if (is_name(word, column->title) || is_name(word, column->name))
			return column;
		if (!is_name(word, column->key) && !is_alias(word, column->alias))
			continue;
		shown = shown ?: column->title ? column : NULL;
		other = other ?: column;
	}
	return shown ?: other;
}

/* The title, unless that is awkward to type and there is a key. An event keeps its spelling. */
static const char *word_for(const struct column *column, char word[WORD_SIZE])
{
	const char *name = strchr(column->title, '%') && column->key ? column->key : column->title;

	snprintf(word, WORD_SIZE, "%s", name);
	for (char *at = word; *at && name != column->of; at++)
		*at = (char)plain_letter(*at);
	return word;
}

int table_find(const struct table *table, const char *word, const struct column **column,
	       struct cacheblame_error *err)
{
	char known[sizeof(err->remedy)] = "", text[WORD_SIZE];
	struct suggestion nearest = { .typed = word };

	*column = find(table, word);
	if (*column)
		return 0;
	array_for_each(each, &table->columns) {
		if (!each->title || find(table, word_for(each, text)) != each)
			continue;
		suggestion_consider(&nearest, text);
		append(known, sizeof(known), "%s%s", *known ? ", " : "", text);
	}
	error_set(err, -EINVAL, true, "--sort: this table has no column '%s'", word);
	if (*nearest.best)
		return with_remedy(err, -EINVAL, "did you mean '%s'?", nearest.best);
	return with_remedy(err, -EINVAL, "its columns: %s", known);
}

/* A row with what it is sorted by, and its place in the tree. */
struct node {
	const void *row;
	struct cell key;
	size_t depth;
	const struct node *parent;
};

struct ranking {
	struct node *nodes; /* in the order before sorting, which decides ties */
	const struct node **sorted;
};

static void ranking_free(struct ranking *ranking)
{
	free(ranking->nodes);
	free(ranking->sorted);
}

static void link_parents(const struct table *table, struct node *nodes)
{
	CLEANUP(dict_free) DICT(const void *, const struct node *) by_row = {};

	for (size_t i = 0; i < table->rows.len; i++)
		*must(dict_get(&by_row, &nodes[i].row)) = &nodes[i];
	for (size_t i = 0; i < table->rows.len; i++) {
		const void *parent = table->parent(table, nodes[i].row);
		const struct node **slot = dict_find(&by_row, &parent);

		nodes[i].parent = slot ? *slot : NULL;
	}
	for (size_t i = 0; i < table->rows.len; i++) {
		for (const struct node *above = nodes[i].parent; above; above = above->parent)
			nodes[i].depth++;
	}
}

static int compare_keys(const void *first, const void *second, void *context)
{
	const struct node *a = *(const struct node *const *)first;
	const struct node *b = *(const struct node *const *)second;
	int order = cell_compare(a->key, b->key) ?: COMPARE(a, b);

	return ((const struct table *)context)->reversed ? -order : order;
}

static int compare_in_tree(const void *first, const void *second, void *context)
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
	return compare_keys(&a, &b, context);
}

static void rank(struct ranking *ranking, struct table *table,
		 int (*compare)(const void *, const void *, void *))
{
	size_t count = table->rows.len;

	ranking->nodes = must(calloc(count + 1, sizeof(struct node)));
	ranking->sorted = must(calloc(count + 1, sizeof(void *)));
	for (size_t i = 0; i < count; i++) {
		ranking->nodes[i].row = table->rows.at[i];
		if (table->sorted_by)
			ranking->nodes[i].key =
				table_cell(table, table->rows.at[i], table->sorted_by);
		ranking->sorted[i] = &ranking->nodes[i];
	}
	if (table->parent)
		link_parents(table, ranking->nodes);
	qsort_r(ranking->sorted, count, sizeof(void *), compare, table);
	table_drop_texts(table);
}

void table_sort(struct table *table, const struct column *column)
{
	CLEANUP(ranking_free) struct ranking ranking = {};

	table->sorted_by = column;
	rank(&ranking, table, compare_in_tree);
	for (size_t i = 0; i < table->rows.len; i++)
		table->rows.at[i] = ranking.sorted[i]->row;
}

int table_sort_by(struct table *table, const char *word, struct cacheblame_error *err)
{
	const struct column *column;
	int ret = word ? table_find(table, word, &column, err) : 0;

	if (word && !ret)
		table_sort(table, column);
	return ret;
}

void table_choose(struct table *table, bool *chosen)
{
	size_t limit = table->limit ?: SIZE_MAX, count = 0;
	CLEANUP(ranking_free) struct ranking ranking = {};

	for (size_t i = 0; i < table->rows.len; i++)
		chosen[i] = !table->parent && i < limit;
	if (!table->parent)
		return;
	rank(&ranking, table, compare_keys);
	for (size_t i = 0; i < table->rows.len && count < limit; i++) {
		const struct node *node = ranking.sorted[i];

		for (; node && !chosen[node - ranking.nodes]; node = node->parent) {
			chosen[node - ranking.nodes] = true;
			count++;
		}
	}
}
