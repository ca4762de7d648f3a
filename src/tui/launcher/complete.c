// SPDX-License-Identifier: BSD-2-Clause
#include "tui/launcher/complete.h"

#include <sys/stat.h>

#include "app/caller.h"
#include "base/append.h"
#include "base/dict.h"

#define NAMES_SHOWN 20

struct completion_search {
	const char *start; /* of the name */
	bool directories;
	bool programs;
	SET(char) found; /* names; a directory's ends with '/' */
};

static void search_in(struct completion_search *search, const char *path)
{
	CLEANUP(closedirp) DIR *directory = opendir(path);

	for (struct dirent *entry; directory && (entry = readdir(directory));) {
		char name[NAME_MAX + 2];
		struct stat file;

		if (!after_prefix(entry->d_name, search->start) ||
		    (*entry->d_name == '.' && *search->start != '.') ||
		    fstatat(dirfd(directory), entry->d_name, &file, 0))
			continue;
		snprintf(name, sizeof(name), "%s%s", entry->d_name,
			 S_ISDIR(file.st_mode) ? "/" : "");
		if (S_ISDIR(file.st_mode) ? search->directories
					  : search->programs && file.st_mode & 0111)
			dict_intern(&search->found, name);
	}
}

static void search_commands(struct completion_search *search)
{
	CLEANUP(freep) char *copy = strdup(getenv("PATH") ?: "");

	for (char *rest = copy; rest;)
		search_in(search, strsep(&rest, ":"));
}

static void search_beside(struct completion_search *search, const char *typed,
			  const char *directory)
{
	char path[2 * FIELD_SIZE + 2] = "", expanded[FIELD_SIZE];

	if (*expand_home(typed, expanded) != '/')
		append(path, sizeof(path), "%s/",
		       *directory ? expand_home(directory, expanded) : ".");
	append(path, sizeof(path), "%s", expand_home(typed, expanded));
	*strrchr(path, '/') = '\0';
	search_in(search, *path ? path : "/");
}

static void use_candidates(struct field *field, const struct completion_search *search)
{
	char common[NAME_MAX + 2], names[512] = "";
	size_t count = 0;

	snprintf(common, sizeof(common), "%s",
		 dict_key(&search->found, dict_first(&search->found)));
	dict_for_each_key(name, &search->found) {
		size_t same = 0;

		while (common[same] && common[same] == name[same])
			same++;
		common[same] = '\0';
		if (count++ < NAMES_SHOWN)
			append(names, sizeof(names), "%s  ", name);
	}
	field->after = 0;
	field_insert(field, common + strlen(search->start));
	if (count > NAMES_SHOWN)
		notice("%sand %zu more", names, count - NAMES_SHOWN);
	else if (count > 1)
		notice("%s", names);
}

void complete_path(struct field *field, enum completion kind, const char *directory)
{
	const char *slash = strrchr(field->text, '/');
	CLEANUP(as_caller_end) struct as_caller as = {};
	struct completion_search search = {
		.start = slash ? slash + 1 : field->text,
		.programs = kind == COMPLETE_COMMAND,
	};

	if (as_caller_begin(&as, NULL))
		return;
	if (search.programs && !slash && *search.start)
		search_commands(&search);
	if (!dict_len(&search.found)) {
		search.directories = true;
		search_beside(&search, field->text, directory);
		/* A bare name would be looked for in PATH. */
		if (search.programs && !slash && dict_len(&search.found)) {
			field->after = strlen(field->text);
			search.start += field_insert(field, "./") ? strlen("./") : 0;
		}
	}
	if (dict_len(&search.found))
		use_candidates(field, &search);
	else
		notice("nothing completes that");
	dict_free(&search.found);
}
