// SPDX-License-Identifier: BSD-2-Clause
#include "analysis/path_tree.h"

/* Both dicts hold an index plus one, so that 0 marks a new entry. */
static int find_name(struct path_tree *tree, const char *name, uint32_t *index)
{
	uint32_t *known = dict_get(&tree->name_indexes, name);

	if (!known)
		return -ENOMEM;
	if (!*known) {
		if (array_append(&tree->names, dict_key(&tree->name_indexes, known)))
			return -ENOMEM;
		*known = tree->names.len;
	}
	*index = *known - 1;
	return 0;
}

/* Moves `at` to its child of this name. */
static int descend(struct path_tree *tree, uint32_t *at, const char *name, bool kernel)
{
	struct call call = { .parent = *at, .kernel = kernel };
	uint32_t *known;

	if (find_name(tree, name, &call.name))
		return -ENOMEM;
	known = dict_get(&tree->children, (&(uint32_t[3]){ call.parent, call.name, kernel }));
	if (!known)
		return -ENOMEM;
	if (!*known) {
		if (array_append(&tree->calls, call))
			return -ENOMEM;
		*known = tree->calls.len;
	}
	*at = *known - 1;
	return 0;
}

int path_tree_add(struct path_tree *tree, const char *command, const struct kept_site *site,
		  uint32_t *leaf)
{
	CLEANUP(freep) struct path *path = path_new(site);
	int ret;

	if (!path || (!tree->calls.len && !array_push(&tree->calls)))
		return -ENOMEM;
	*leaf = CALL_ROOT;
	ret = descend(tree, leaf, command, false);
	for (size_t i = 0; !ret && i < path_depth(path); i++) {
		size_t at = tree->inverted ? path_depth(path) - 1 - i : i;

		ret = descend(tree, leaf, path->names[at], at >= path->nr_user);
	}
	return ret;
}

void path_tree_free(struct path_tree *tree)
{
	array_free(&tree->calls);
	array_free(&tree->names);
	dict_free(&tree->name_indexes);
	dict_free(&tree->children);
}
