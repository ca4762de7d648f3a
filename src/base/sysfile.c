// SPDX-License-Identifier: BSD-2-Clause
#include "base/sysfile.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>

static int read_text(char *text, size_t size, const char *path_format, va_list args)
{
	CLEANUP(closep) int fd = -1;
	char path[PATH_MAX];
	size_t used = 0;
	ssize_t got;

	text[0] = '\0';
	if (vsnprintf(path, sizeof(path), path_format, args) >= (int)sizeof(path))
		return -ENAMETOOLONG;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	while ((got = read(fd, text + used, size - used)) > 0) {
		used += got;
		if (used == size) {
			text[size - 1] = '\0';
			return -EFBIG;
		}
	}
	if (used && text[used - 1] == '\n')
		used--;
	text[used] = '\0';
	return got < 0 ? -errno : 0;
}

int sysfile_read(char *text, size_t size, const char *path_format, ...)
{
	va_list args;
	int ret;

	va_start(args, path_format);
	ret = read_text(text, size, path_format, args);
	va_end(args);
	return ret;
}

int sysfile_read_long(long *value, const char *path_format, ...)
{
	char text[32], *end;
	va_list args;
	long parsed;
	int ret;

	va_start(args, path_format);
	ret = read_text(text, sizeof(text), path_format, args);
	va_end(args);
	if (ret)
		return ret;
	parsed = strtol(text, &end, 10);
	if (end == text || *end)
		return -EINVAL;
	*value = parsed;
	return 0;
}
