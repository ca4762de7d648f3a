// SPDX-License-Identifier: BSD-2-Clause
#include "profile/library_names.h"

#include <limits.h>

#include "symbols/demangle.h"

/* A crafted profile may use one huge string everywhere. */
#define FUNCTION_LIMIT (2 * SYMBOL_NAME_LIMIT)

/* A file's name without its version, which may differ between builds. Empty for a program. */
struct library {
	const char *name;
	int length;
};

struct use {
	const struct profile *profile; /* the latest that has the name */
	struct library library;	       /* in which that one has it first */
	bool shared;
};

static struct library library_of(const struct mapping *mapping)
{
	const char *name =
		strnlen(mapping->path, PATH_MAX) < PATH_MAX ? basename(mapping->path) : "";

	for (const char *at = name; (at = strstr(at, ".so")); at++) {
		if (!at[3] || at[3] == '.' || at[3] == ' ')
			return (struct library){ name, (int)MIN(at + 3 - name, NAME_MAX) };
	}
	return (struct library){ "", 0 };
}

static bool has_user_names(const struct location *location)
{
	return location->named && !location->kernel;
}

DEFINE_DICT(use_dict, char, struct use);

static int note_uses(struct use_dict *uses, const struct profile *profile)
{
	dict_for_each_key(location, &profile->locations) {
		struct library library = library_of(location->mapping);

		for (uint32_t i = 0; has_user_names(location) && i < location->nr_lines; i++) {
			const char *name = location->lines[i].function;
			struct use *use =
				dict_get(uses, name, strnlen(name, FUNCTION_LIMIT), sizeof(*use));

			if (!use)
				return -ENOMEM;
			if (use->profile != profile)
				*use = (struct use){ profile, library, use->shared };
			use->shared |=
				use->library.length != library.length ||
				strncmp(use->library.name, library.name, library.length) != 0;
		}
	}
	return 0;
}

static int extend_names(const struct use_dict *uses, struct profile *profile)
{
	char label[FUNCTION_LIMIT + NAME_MAX + sizeof(" []")];

	dict_for_each(member, &profile->locations) {
		struct location *location =
			(struct location *)dict_key(&profile->locations, member);
		struct library library = library_of(location->mapping);

		for (uint32_t i = 0; has_user_names(location) && i < location->nr_lines; i++) {
			const char *name = location->lines[i].function;
			size_t length = strnlen(name, FUNCTION_LIMIT);
			const struct use *use = dict_find(uses, name, length);

			if (!library.length || length == FUNCTION_LIMIT || !use || !use->shared)
				continue;
			snprintf(label, sizeof(label), "%.*s [%.*s]", (int)length, name,
				 library.length, library.name);
			name = dict_intern(&profile->snapshot->strings, label);
			if (!name)
				return -ENOMEM;
			location->lines[i].function = name;
		}
	}
	return 0;
}

int library_names_add(struct profile *const *profiles, size_t nr_profiles)
{
	CLEANUP(dict_free) struct use_dict uses = {};
	int ret = 0;

	for (size_t i = 0; i < nr_profiles; i++)
		ret = ret ?: note_uses(&uses, profiles[i]);
	for (size_t i = 0; i < nr_profiles; i++)
		ret = ret ?: extend_names(&uses, profiles[i]);
	return ret;
}
