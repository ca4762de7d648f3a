// SPDX-License-Identifier: BSD-2-Clause
#include "tui/browser/call_tree.h"

#include "analysis/paths.h"
#include "output/cell.h"
#include "tui/identity.h"

/* A call is open at first if a child of it has this share of the whole. */
#define HEAVY_SHARE 0.05

static struct call *add_call(struct call_tree *tree, struct call *parent, const char *name,
			     const struct path_sum *sum)
{
	const struct call_key key = { parent, name, sum->path->owner.pid };
	struct call *call = dict_get(&tree->calls, &key, sizeof(key), sizeof(*call));

	if (call && !call->key) {
		uint64_t id =
			parent ? parent->id
			       : identity_add(identity_add(IDENTITY_SEED, tree->inverted), key.pid);

		*call = (struct call){ .key = dict_key(call),
				       .owner = sum->path->owner,
				       .id = identity_add_text(id, name),
				       .depth = parent ? parent->depth + 1 : 0 };
	}
	if (call)
		stack_sum_add(&call->total, sum->sums[tree->weighted->primary]);
	return call;
}

static int add_path(struct call_tree *tree, const struct path_sum *sum)
{
	const struct path *path = sum->path;
	struct call *call = add_call(tree, NULL, cell_comm(&path->owner).text ?: "?", sum);
	size_t depth = path_depth(path);

	for (size_t i = 0; call && i < depth; i++) {
		size_t at = tree->inverted ? depth - 1 - i : i;

		call = add_call(tree, call, path->names[at], sum);
		if (!call)
			break;
		call->kernel = at >= path->nr_user;
		if (at + 1 == depth)
			stack_sum_add(&call->self, sum->sums[tree->weighted->primary]);
	}
	return call ? 0 : -ENOMEM;
}

static int lightest_first(const void *first, const void *second)
{
	const struct call *a = *(struct call *const *)first, *b = *(struct call *const *)second;

	return COMPARE(a->total.weight, b->total.weight) ?: COMPARE(a->id, b->id);
}

static int link_calls(struct call_tree *tree)
{
	CLEANUP(array_free) ARRAY(struct call *) sorted = {};

	dict_for_each(struct call, call, &tree->calls) {
		struct call **slot = array_push(&sorted);

		if (!slot)
			return -ENOMEM;
		*slot = call;
	}
	array_sort(&sorted, lightest_first);
	array_for_each(slot, &sorted) {
		struct call *parent = (*slot)->key->parent;
		struct call **first = parent ? &parent->first_child : &tree->first_root;

		(*slot)->next_sibling = *first;
		*first = *slot;
	}
	return 0;
}

static bool is_open(const struct call_tree *tree, const struct call *call)
{
	const bool *fold = dict_find(&tree->folds, &call->id, sizeof(call->id));
	uint64_t whole = tree->weighted->values[tree->weighted->primary].whole.weight;

	if (fold || !call->first_child)
		return call->first_child && *fold;
	/* The kernel's long chains would push the program's own calls off the screen. */
	return (tree->inverted || !call->kernel) &&
	       (double)call->first_child->total.weight >= HEAVY_SHARE * (double)whole;
}

static int list_rows(struct call_tree *tree)
{
	tree->rows.len = 0;
	for (struct call *call = tree->first_root; call;) {
		struct call **row = array_push(&tree->rows);

		if (!row)
			return -ENOMEM;
		*row = call;
		call->open = is_open(tree, call);
		if (call->open) {
			call = call->first_child;
			continue;
		}
		while (!call->next_sibling && call->key->parent)
			call = call->key->parent;
		call = call->next_sibling;
	}
	return 0;
}

int call_tree_build(struct call_tree *tree, const struct weighted_stacks *weighted)
{
	CLEANUP(paths_free) struct paths paths = {};

	dict_free(&tree->calls);
	tree->first_root = NULL;
	tree->rows.len = 0;
	tree->weighted = weighted;
	if (paths_build(&paths, weighted))
		return -ENOMEM;
	array_for_each(sum, &paths.list) {
		if (sum->weight && add_path(tree, sum))
			return -ENOMEM;
	}
	return link_calls(tree) ?: list_rows(tree);
}

int call_tree_fold(struct call_tree *tree, struct call *call, bool open)
{
	bool *fold = dict_get(&tree->folds, &call->id, sizeof(call->id), sizeof(*fold));

	if (!fold)
		return -ENOMEM;
	*fold = open;
	return list_rows(tree);
}

size_t call_tree_find(const struct call_tree *tree, uint64_t id, size_t otherwise)
{
	for (size_t i = 0; i < tree->rows.len; i++) {
		if (tree->rows.at[i]->id == id)
			return i;
	}
	return otherwise;
}

void call_tree_free(struct call_tree *tree)
{
	dict_free(&tree->calls);
	dict_free(&tree->folds);
	array_free(&tree->rows);
}
