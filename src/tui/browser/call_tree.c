// SPDX-License-Identifier: BSD-2-Clause
#include "tui/browser/call_tree.h"

#include "base/append.h"
#include "output/cell.h"
#include "output/must.h"
#include "tui/identity.h"

/* A call is open at first if a child of it has this share of the whole. */
#define HEAVY_SHARE 0.05

static void add_path(struct call_tree *tree, const struct kept_site *site, uint32_t *last)
{
	const struct owner *owner = &site->sample->owner;
	char process[NAME_MAX + 32];

	snprintf(process, sizeof(process), "%.*s", NAME_MAX, cell_comm(owner).text ?: "?");
	if (owner->pid != NO_ID)
		append(process, sizeof(process), " (pid %d)", owner->pid);
	must_succeed(path_tree_add(&tree->merged, process, site, last));
}

static void name_calls(struct call_tree *tree)
{
	for (size_t i = CALL_ROOT + 1; i < tree->merged.calls.len; i++) {
		const struct call *from = &tree->merged.calls.at[i];
		struct call_row *parent =
			from->parent == CALL_ROOT ? NULL : &tree->calls[from->parent];
		uint64_t above = parent ? parent->id : identity_add(IDENTITY_SEED, tree->inverted);
		const char *name = tree->merged.names.at[from->name];

		tree->calls[i] = (struct call_row){
			.name = name,
			.parent = parent,
			.id = identity_add_text(identity_add(above, from->kernel), name),
			.depth = parent ? parent->depth + 1 : 0,
			.kernel = from->kernel
		};
	}
}

static void add_weight(struct call_tree *tree, struct call_row *last, struct stack_sum sum)
{
	for (struct call_row *call = last; call; call = call->parent) {
		stack_sum_add(&call->total, sum);
		if (call->depth && (tree->inverted ? call->depth == 1 : call == last))
			stack_sum_add(&call->self, sum);
	}
}

static int lightest_first(const void *first, const void *second)
{
	const struct call_row *a = *(struct call_row *const *)first,
			      *b = *(struct call_row *const *)second;

	return COMPARE(a->total.weight, b->total.weight) ?: COMPARE(a->id, b->id);
}

static void link_calls(struct call_tree *tree)
{
	CLEANUP(array_free) ARRAY(struct call_row *) sorted = {};

	for (size_t i = CALL_ROOT + 1; i < tree->merged.calls.len; i++)
		must_append(&sorted, &tree->calls[i]);
	array_sort(&sorted, lightest_first);
	array_for_each(slot, &sorted) {
		struct call_row *parent = (*slot)->parent;
		struct call_row **first = parent ? &parent->first_child : &tree->first_root;

		(*slot)->next_sibling = *first;
		*first = *slot;
	}
}

static bool is_open(const struct call_tree *tree, const struct call_row *call)
{
	const bool *fold = dict_find(&tree->folds, &call->id);
	uint64_t whole = tree->weighted->values[tree->weighted->primary].whole.weight;

	if (fold || !call->first_child)
		return call->first_child && *fold;
	/* The kernel's long chains would push the program's own calls off the screen. */
	return (tree->inverted || !call->kernel) &&
	       (double)call->first_child->total.weight >= HEAVY_SHARE * (double)whole;
}

static void list_rows(struct call_tree *tree)
{
	tree->rows.len = 0;
	for (struct call_row *call = tree->first_root; call;) {
		must_append(&tree->rows, call);
		call->open = is_open(tree, call);
		if (call->open) {
			call = call->first_child;
			continue;
		}
		while (!call->next_sibling && call->parent)
			call = call->parent;
		call = call->next_sibling;
	}
}

static void clear(struct call_tree *tree)
{
	path_tree_free(&tree->merged);
	free(take(tree->calls));
	tree->first_root = NULL;
	tree->rows.len = 0;
}

void call_tree_build(struct call_tree *tree, const struct weighted_stacks *weighted)
{
	CLEANUP(paths_free) struct paths paths = {};
	CLEANUP(freep) uint32_t *lasts = NULL;
	size_t count = 0;

	clear(tree);
	tree->weighted = weighted;
	tree->merged.inverted = tree->inverted;
	must_succeed(paths_build(&paths, weighted));
	lasts = must(calloc(paths.list.len + 1, sizeof(*lasts)));
	/* Paths come heaviest first, and those without weight are not shown. */
	for (; count < paths.list.len && paths.list.at[count].weight; count++)
		add_path(tree, paths.list.at[count].site, &lasts[count]);
	tree->calls = must(calloc(tree->merged.calls.len + 1, sizeof(*tree->calls)));
	name_calls(tree);
	for (size_t i = 0; i < count; i++)
		add_weight(tree, &tree->calls[lasts[i]], paths.list.at[i].sums[weighted->primary]);
	link_calls(tree);
	list_rows(tree);
}

void call_tree_fold(struct call_tree *tree, struct call_row *call, bool open)
{
	*must(dict_get(&tree->folds, &call->id)) = open;
	list_rows(tree);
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
	clear(tree);
	dict_free(&tree->folds);
	array_free(&tree->rows);
}
