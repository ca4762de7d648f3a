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

/* Moves `at` to its child of this name. `file` is as in struct call. */
static int descend(struct path_tree *tree, uint32_t *at, const char *name, uint32_t file,
		   bool kernel)
{
	struct call call = { .parent = *at, .file = file, .kernel = kernel };
	uint32_t *known;

	if (find_name(tree, name, &call.name))
		return -ENOMEM;
	known = dict_get(&tree->children, (&(uint32_t[4]){ call.parent, call.name, file, kernel }));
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

static int enter_command(struct path_tree *tree, const char *command, uint32_t *at)
{
	if (!tree->calls.len && !array_push(&tree->calls))
		return -ENOMEM;
	*at = CALL_ROOT;
	return descend(tree, at, command, 0, false);
}

int path_tree_add(struct path_tree *tree, const char *command, const struct kept_site *site,
		  uint32_t *leaf)
{
	CLEANUP(freep) struct path *path = path_new(site);
	int ret = path ? enter_command(tree, command, leaf) : -ENOMEM;

	for (size_t i = 0; !ret && i < path_depth(path); i++) {
		size_t at = tree->inverted ? path_depth(path) - 1 - i : i;

		ret = descend(tree, leaf, path->names[at], 0, at >= path->nr_user);
	}
	return ret;
}

int path_tree_add_stack(struct path_tree *tree, const char *command, const struct stack *stack,
			uint32_t *leaf)
{
	int ret = enter_command(tree, command, leaf);

	if (!ret && stack_marker(stack))
		ret = descend(tree, leaf, stack_marker(stack), 0, false);
	for (size_t i = stack_depth(stack); !ret && i--;) {
		const struct location *location = stack_frame(stack, i);
		uint32_t file;

		ret = find_name(tree, location->mapping->path, &file);
		for (uint32_t line = location->nr_lines; !ret && line--;)
			ret = descend(tree, leaf, location->lines[line].function, file + 1,
				      location->kernel);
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
