// SPDX-License-Identifier: BSD-2-Clause
#include "pprof/folder.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include "base/clock.h"

#define STAMP "cacheblame-%Y%m%dT%H%M%S."

const char *stored_profile_name(uint64_t wall_ns, char name[STORED_NAME_SIZE])
{
	time_t seconds = (time_t)(wall_ns / NS_PER_S);
	struct tm utc;
	size_t length = strftime(name, STORED_NAME_SIZE, STAMP, gmtime_r(&seconds, &utc));

	snprintf(name + length, STORED_NAME_SIZE - length, "%03dZ.pb.gz",
		 (int)(wall_ns % NS_PER_S / NS_PER_MS));
	return name;
}

static uint64_t stored_time(const char *name)
{
	struct tm utc = {};
	const char *rest = strptime(name, STAMP, &utc);
	uint64_t ns = rest ? timegm(&utc) * NS_PER_S + strtoul(rest, NULL, 10) * NS_PER_MS : 0;
	char again[STORED_NAME_SIZE];

	return rest && streq(name, stored_profile_name(ns, again)) ? ns : 0;
}

static int is_profile_name(const struct dirent *entry)
{
	return fnmatch("*.pb.gz", entry->d_name, FNM_PERIOD) == 0;
}

static int compare_names(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

static int add_entry(struct profile_files *files, const char *folder, const char *name)
{
	const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
	struct profile_file file = { .stored_ns = stored_time(name), .in_folder = true };
	struct stat status;
	int ret = 0;

	if (asprintf(&file.path, "%s%s%s", folder, slash, name) < 0)
		return -ENOMEM;
	if (stat(file.path, &status) == 0 && S_ISREG(status.st_mode)) {
		file.size = status.st_size;
		ret = array_append(&files->list, file);
		if (!ret)
			return 0;
	}
	free(file.path);
	return ret;
}

int profile_files_add_folder(struct profile_files *files, const char *path,
			     struct cacheblame_error *err)
{
	struct dirent **entries;
	int count = scandir(path, &entries, is_profile_name, compare_names), ret = 0;

	if (count < 0)
		return fail_errno(err, -errno, "cannot list %s", path);
	for (int i = 0; i < count; i++) {
		ret = ret ?: add_entry(files, path, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return ret ? fail_no_memory(err) : 0;
}

int profile_files_add(struct profile_files *files, const char *path, struct cacheblame_error *err)
{
	size_t before = files->list.len;
	struct profile_file *file;
	struct stat status;
	int ret;

	if (streq(path, "-") || stat(path, &status) || !S_ISDIR(status.st_mode)) {
		file = array_push(&files->list);
		if (file)
			file->path = strdup(path);
		return file && file->path ? 0 : fail_no_memory(err);
	}
	ret = profile_files_add_folder(files, path, err);
	if (ret == -EACCES)
		return with_remedy(err, ret, "a server's profiles are its user's alone; try sudo");
	if (ret || files->list.len > before)
		return ret;
	return with_remedy(err, fail_errno(err, -EISDIR, "cannot read %s", path),
			   "a folder stands for its profiles, *.pb.gz, and this one has none");
}

void profile_files_free(struct profile_files *files)
{
	array_for_each(file, &files->list)
		free(file->path);
	array_free(&files->list);
}
