// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/demangle.h"

#include <setjmp.h>

#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h> /* Red Hat's place for it */
#endif

#define BASE_62 "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define EXPANDED_PARTS_LIMIT 16384
/* libiberty's own limit for printing. */
#define CXX_SYMBOL_LIMIT (DEMANGLE_RECURSION_LIMIT / 2)

struct demangle_buffer {
	char *text;
	size_t length;
	jmp_buf full;
};

typedef int demangler(const char *symbol, int options, demangle_callbackref emit, void *output);

/* Back-references let a short symbol stand for terabytes, so stop once the buffer is full. */
static void append(const char *piece, size_t length, void *context)
{
	struct demangle_buffer *output = context;

	if (!length)
		return;
	if (length >= SYMBOL_NAME_LIMIT - output->length)
		longjmp(output->full, 1);
	*(char *)mempcpy(output->text + output->length, piece, length) = '\0';
	output->length += length;
}

static bool run(demangler *decode, const char *symbol, int options, struct demangle_buffer *output)
{
	output->length = 0;
	if (setjmp(output->full))
		return false;
	return decode(symbol, options, append, output) && output->length;
}

/*
 * libiberty counts through the lifetimes that a Rust type binds ("FG" or "DG" and a number) even
 * where it prints nothing. Such letters may also be part of a crate's hash, which is not printed.
 */
static bool defuse_rust(char *symbol)
{
	const char *hash_end = symbol;

	for (char *at = symbol; *at; at++) {
		size_t digits;

		if (after_prefix(at, "Cs"))
			hash_end = at + strspn(at, BASE_62);
		if (!after_prefix(at, "FG") && !after_prefix(at, "DG"))
			continue;
		digits = strspn(at + 2, BASE_62);
		if (digits < 2 || at[2 + digits] != '_')
			continue;
		if (at >= hash_end)
			return false;
		at[1] = 'H';
	}
	return true;
}

struct parse_tree {
	uintptr_t memory;
	size_t size;
	size_t visits;
};

/* These leave one of the two words unset. */
static bool is_leaf(enum demangle_component_type type)
{
	return type == DEMANGLE_COMPONENT_BUILTIN_TYPE || type == DEMANGLE_COMPONENT_OPERATOR ||
	       type == DEMANGLE_COMPONENT_TEMPLATE_PARAM ||
	       type == DEMANGLE_COMPONENT_FUNCTION_PARAM || type == DEMANGLE_COMPONENT_NUMBER ||
	       type == DEMANGLE_COMPONENT_CHARACTER || type == DEMANGLE_COMPONENT_UNNAMED_TYPE;
}

/* Each of a part's two words is a child if it points into the tree. */
static void visit(struct parse_tree *tree, const struct demangle_component *part)
{
	uintptr_t offset = (uintptr_t)part - tree->memory;

	if (offset >= tree->size || offset % sizeof(*part) ||
	    ++tree->visits > EXPANDED_PARTS_LIMIT || is_leaf(part->type))
		return;
	visit(tree, part->u.s_binary.left);
	visit(tree, part->u.s_binary.right);
}

/* To expand a C++ pack, libiberty searches a type with its back-references, printing nothing. */
static bool is_modest_cxx(const char *symbol, int options)
{
	CLEANUP(freep) void *memory = NULL;
	const struct demangle_component *root;
	struct parse_tree tree = {};

	if (strlen(symbol) > CXX_SYMBOL_LIMIT)
		return false;
	if (!strstr(symbol, "Dp") && !strstr(symbol, "sp") && !strstr(symbol, "sZ"))
		return true;
	root = cplus_demangle_v3_components(symbol, options, &memory);
	if (!root)
		return false;
	/* libiberty sets aside two parts for each letter. */
	tree.memory = (uintptr_t)memory;
	tree.size = 2 * strlen(symbol) * sizeof(*root);
	visit(&tree, root);
	return tree.visits <= EXPANDED_PARTS_LIMIT;
}

static bool run_cxx(const char *symbol, int options, struct demangle_buffer *output)
{
	return is_modest_cxx(symbol, options) &&
	       run(cplus_demangle_v3_callback, symbol, options, output);
}

static bool decode_name(char *symbol, struct demangle_buffer *output)
{
	if (after_prefix(symbol, "_R"))
		return defuse_rust(symbol) &&
		       run(rust_demangle_callback, symbol, DMGL_NO_OPTS, output);
	/* Rust's older scheme is valid C++ too, so it goes first. */
	output->length = demangle_old_rust(symbol, output->text);
	return output->length || run_cxx(symbol, DMGL_NO_OPTS, output);
}

const char *demangle(const char *symbol, char text[static SYMBOL_NAME_LIMIT])
{
	const char *stub = strstr(symbol, "@plt");
	struct demangle_buffer output = { .text = text };
	char bare[SYMBOL_NAME_LIMIT];

	if (!after_prefix(symbol, "_Z") && !after_prefix(symbol, "_R"))
		return symbol;
	snprintf(bare, sizeof(bare), "%.*s", (int)strcspn(symbol, "@"), symbol);
	if (!decode_name(bare, &output))
		return symbol;
	if (stub)
		snprintf(text + output.length, SYMBOL_NAME_LIMIT - output.length, "%s", stub);
	return text;
}

const char *demangle_parameters(const char *symbol, char text[static SYMBOL_NAME_LIMIT])
{
	char bare[SYMBOL_NAME_LIMIT], name[SYMBOL_NAME_LIMIT];
	const char *rest;

	if (!after_prefix(symbol, "_Z") || rust_hash(symbol))
		return NULL;
	/* A clone, such as NAME.cold, has those of its function. */
	snprintf(bare, sizeof(bare), "%.*s", (int)strcspn(symbol, ".@"), symbol);
	if (!run_cxx(bare, DMGL_NO_OPTS, &(struct demangle_buffer){ .text = name }) ||
	    !run_cxx(bare, DMGL_PARAMS | DMGL_RET_DROP, &(struct demangle_buffer){ .text = text }))
		return NULL;
	rest = after_prefix(text, name);
	return rest && *rest == '(' ? rest : NULL;
}
