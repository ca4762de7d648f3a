// SPDX-License-Identifier: BSD-2-Clause
#include "output/report/source_files.h"

#include <limits.h>
#include <sys/stat.h>

#include "base/clock.h"

/* Longer lines are cut. */
#define LINE_LIMIT 1000

static int open_source(const struct source_access *access, const char *path, FILE **file)
{
	char moved[PATH_MAX];

	if (!access->open)
		return -ECANCELED;
	for (const char *end = path; access->directory && end; end = strchr(end + 1, '/')) {
		if (snprintf(moved, sizeof(moved), "%s/%s", access->directory, end) < PATH_MAX &&
		    access->open(moved, file) == 0)
			return 0;
	}
	return access->open(path, file);
}

static int split_lines(struct source_file *file, size_t size)
{
	for (char *line = file->bytes, *end; line < file->bytes + size; line = end + 1) {
		const char **slot = array_push(&file->lines);

		if (!slot)
			return -ENOMEM;
		end = memchr(line, '\n', file->bytes + size - line) ?: file->bytes + size;
		line[MIN(end - line - (end > line && end[-1] == '\r'), LINE_LIMIT)] = '\0';
		*slot = line;
	}
	return 0;
}

static uint64_t nanoseconds_of(struct timespec time)
{
	return MAX(time.tv_sec, 0) * NS_PER_S + time.tv_nsec;
}

static int read_source(struct source_files *files, const char *path, struct source_file *file)
{
	CLEANUP(fclosep) FILE *stream = NULL;
	int ret = open_source(&files->access, path, &stream);
	struct stat status;
	size_t size;

	if (ret || fstat(fileno(stream), &status))
		return ret ?: -errno;
	size = status.st_size;
	if (size > MIN(SOURCE_FILE_LIMIT, sub_or_zero(ALL_SOURCES_LIMIT, files->bytes)))
		return -EFBIG;
	file->bytes = malloc(size + 1);
	if (!file->bytes)
		return -ENOMEM;
	size = fread(file->bytes, 1, size, stream);
	file->written_ns = nanoseconds_of(status.st_mtim);
	file->placed_ns = nanoseconds_of(status.st_ctim);
	ret = ferror(stream) ? -EIO : split_lines(file, size);
	files->bytes += size + file->lines.len * sizeof(char *);
	return ret;
}

const struct source_file *source_files_get(struct source_files *files, const char *path)
{
	struct source_file *file = dict_get(&files->by_path, path);

	if (file && !file->bytes && !file->error)
		file->error = read_source(files, path, file);
	return file && file->error != -ENOMEM ? file : NULL;
}

void source_files_free(struct source_files *files)
{
	dict_for_each(file, &files->by_path) {
		free(file->bytes);
		array_free(&file->lines);
	}
	dict_free(&files->by_path);
}
