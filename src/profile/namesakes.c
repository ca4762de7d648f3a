// SPDX-License-Identifier: BSD-2-Clause
#include "profile/namesakes.h"

#include <inttypes.h>

#include "base/append.h"
#include "symbols/demangle.h"

#define PATH_DEPTH 12
#define HASH_DIGITS_SHOWN 8
#define LABEL_SIZE (2 * SYMBOL_NAME_LIMIT)
#define ALL_LABELS_LIMIT (256 * MIB)

/* What can tell functions apart. Those that change least from build to build come first. */
enum trait {
	TRAIT_PARAMETERS,
	TRAIT_FILE, /* then each folder above it */
	TRAIT_LINE = TRAIT_FILE + PATH_DEPTH,
	TRAIT_INSTANCE,
	TRAITS,
};

struct function_name {
	size_t nr_functions;
	uint32_t needs; /* a bit for each trait */
};

/* A dict key without padding. */
struct function_key {
	const struct mapping *mapping;
	uint64_t inlined;
	struct source_line line; /* without its place in the source */
};

struct function {
	struct function_name *name;
	const void *group;	    /* shared by those that nothing has told apart so far */
	const char *traits[TRAITS]; /* interned; NULL where unknown */
	const char *label;	    /* in the pool of its profile */
};

struct separator {
	DICT(struct function_key, struct function) functions;
	DICT(char, struct function_name) names;
	SET(const void *[2]) groups; /* a group and a trait's text */
	struct string_set texts;
	size_t label_bytes;
	bool failed; /* for lack of memory */
};

/* Passes on a pointer, and notes a failure if it is NULL. */
#define checked(separator, pointer) \
	((pointer) ?: ((separator)->failed = true, (__typeof__(pointer))NULL))

static const char *intern(struct separator *separator, const char *text, size_t length)
{
	return text ? checked(separator, dict_intern_sized(&separator->texts, text, length)) : NULL;
}

/* A crafted profile may use one huge string everywhere. */
static bool is_modest(const char *text)
{
	return strnlen(text, LABEL_SIZE) < LABEL_SIZE;
}

/* Without what an earlier call added. */
static const char *plain_name(const struct source_line *line, char text[static SYMBOL_NAME_LIMIT])
{
	const char *plain, *added;

	if (!strpbrk(line->function, "(["))
		return line->function;
	plain = demangle(line->system_name, text);
	added = after_prefix(line->function, plain);
	return added && (*added == '(' || after_prefix(added, " [")) ? plain : line->function;
}

static struct function *function_at(struct separator *separator, const struct location *location,
				    uint32_t index)
{
	struct function_key key = { location->mapping, index + 1 < location->nr_lines,
				    location->lines[index] };
	char text[SYMBOL_NAME_LIMIT];
	struct function *function;
	const char *plain;

	if (!is_modest(key.line.function) || !is_modest(key.line.system_name))
		return NULL;
	key.line.source = NULL;
	key.line.line = key.line.column = 0;
	function = checked(separator, dict_get(&separator->functions, &key));
	if (!function || function->name)
		return function;
	plain = plain_name(&key.line, text);
	function->name = checked(separator, dict_get(&separator->names, plain));
	if (!function->name)
		return NULL;
	function->name->nr_functions++;
	return function;
}

/* From the end, and resolving "..", since units spell the path of one header in many ways. */
static void read_path(struct separator *separator, const char *path, const char **parts)
{
	size_t end = strlen(path), skip = 0, depth = 0;

	while (end && depth < PATH_DEPTH) {
		const char *slash = memrchr(path, '/', end), *part = slash ? slash + 1 : path;
		size_t length = path + end - part;

		end = slash ? slash - path : 0;
		if (!length || (length == 1 && *part == '.'))
			continue;
		if (length == 2 && after_prefix(part, ".."))
			skip++;
		else if (skip)
			skip--;
		else
			parts[depth++] = intern(separator, part, length);
	}
}

static void read_traits(struct separator *separator, struct function *function)
{
	const struct function_key *key = dict_key(&separator->functions, function);
	const struct source_line *line = &key->line;
	const char *hash = rust_hash(line->system_name), **traits = function->traits;
	char text[SYMBOL_NAME_LIMIT];
	const char *parameters = demangle_parameters(line->system_name, text);

	if (parameters)
		traits[TRAIT_PARAMETERS] = intern(separator, parameters, strlen(parameters));
	if (line->home && is_modest(line->home))
		read_path(separator, line->home, &traits[TRAIT_FILE]);
	if (line->home_line)
		traits[TRAIT_LINE] =
			intern(separator, text, sprintf(text, "%" PRIu32, line->home_line));
	/* Copies of one definition are one function, but instances of a generic one are not. */
	if (!key->inlined && hash)
		traits[TRAIT_INSTANCE] = intern(separator, hash, 1 + HASH_DIGITS_SHOWN);
	else if (!key->inlined && !line->home_line)
		traits[TRAIT_INSTANCE] = intern(
			separator, text, sprintf(text, "#%" PRIu64, (uint64_t)line->ordinal + 1));
}

static void regroup(struct separator *separator, struct function *function, const void *group,
		    const void *by)
{
	const void *key[] = { group, by };

	function->group = checked(separator, dict_get(&separator->groups, &key));
}

/* A trait is needed if it differs within a group. What is unknown differs from nothing. */
static void apply_trait(struct separator *separator, enum trait trait)
{
	CLEANUP(dict_free) DICT(const void *, const char *) firsts = {};

	dict_for_each(function, &separator->functions) {
		const char *text = function->traits[trait], **first;

		first = text ? checked(separator, dict_get(&firsts, &function->group)) : NULL;
		if (first && !*first)
			*first = text;
		else if (first && *first != text)
			function->name->needs |= 1U << trait;
	}
	dict_for_each(function, &separator->functions) {
		if (function->name->needs >> trait & 1)
			regroup(separator, function, function->group, function->traits[trait]);
	}
}

static const char *needed(const struct function *function, enum trait trait)
{
	return function->name->needs >> trait & 1 ? function->traits[trait] : NULL;
}

static const char *write_label(const struct separator *separator, const struct function *function,
			       char label[static LABEL_SIZE])
{
	const char *instance = needed(function, TRAIT_INSTANCE),
		   *line = needed(function, TRAIT_LINE);
	char place[SYMBOL_NAME_LIMIT] = "";
	bool shown = false;

	for (int trait = TRAIT_LINE - 1; trait >= TRAIT_FILE; trait--) {
		shown |= function->name->needs >> trait & 1 || (trait == TRAIT_FILE && line);
		if (shown && function->traits[trait])
			append(place, sizeof(place), "%s%s", *place ? "/" : "",
			       function->traits[trait]);
	}
	if (line)
		append(place, sizeof(place), ":%s", line);
	if (instance)
		append(place, sizeof(place), "%s%s", *place ? " " : "", instance);
	snprintf(label, LABEL_SIZE, "%s%s", dict_key(&separator->names, function->name),
		 needed(function, TRAIT_PARAMETERS) ?: "");
	if (*place)
		append(label, LABEL_SIZE, " [%s]", place);
	return label;
}

/* Notes each function. Once the needs are known, it also renames them. */
static void visit(struct separator *separator, struct profile *profile)
{
	char label[LABEL_SIZE];

	dict_for_each(member, &profile->locations) {
		/* The set no longer finds a renamed location, which could only cost a second copy.
		 */
		struct location *location =
			(struct location *)dict_key(&profile->locations, member);

		for (uint32_t i = 0; location->named && i < location->nr_lines; i++) {
			struct function *function = function_at(separator, location, i);

			if (!function || !function->name->needs)
				continue;
			if (!function->label && separator->label_bytes < ALL_LABELS_LIMIT) {
				separator->label_bytes +=
					strlen(write_label(separator, function, label));
				function->label = dict_intern(&profile->snapshot->strings, label);
			}
			separator->failed |= !function->label;
			location->lines[i].function =
				function->label ?: location->lines[i].function;
		}
	}
}

/* Only within one build does a difference prove that two functions are not the same one, edited. */
static void find_needs(struct separator *separator)
{
	dict_for_each(function, &separator->functions) {
		const struct mapping *mapping = dict_key(&separator->functions, function)->mapping;

		if (function->name->nr_functions < 2)
			continue;
		read_traits(separator, function);
		regroup(separator, function, function->name,
			*mapping->build_id
				? intern(separator, mapping->build_id, strlen(mapping->build_id))
				: (const void *)mapping);
	}
	for (enum trait trait = 0; !separator->failed && trait < TRAITS; trait++)
		apply_trait(separator, trait);
}

int namesakes_separate(struct profile *const *profiles, size_t nr_profiles)
{
	struct separator separator = {};

	for (size_t i = 0; i < nr_profiles; i++)
		visit(&separator, profiles[i]);
	if (!separator.failed)
		find_needs(&separator);
	for (size_t i = 0; !separator.failed && i < nr_profiles; i++)
		visit(&separator, profiles[i]);
	dict_free(&separator.functions);
	dict_free(&separator.names);
	dict_free(&separator.groups);
	dict_free(&separator.texts);
	return separator.failed ? -ENOMEM : 0;
}
