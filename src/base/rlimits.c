// SPDX-License-Identifier: BSD-2-Clause
#include "base/rlimits.h"

#include <fcntl.h>
#include <sys/resource.h>

static const struct {
	int code;
	int resource;
	const char *what;
	const char *unit;
	unsigned int unit_size;
	char ulimit;
} limits[] = {
	{ EMFILE, RLIMIT_NOFILE, "open files", "", 1, 'n' },
	{ ENOMEM, RLIMIT_AS, "address space", " KiB", 1024, 'v' },
	{ ENOMEM, RLIMIT_DATA, "data memory", " KiB", 1024, 'd' },
	{ EFBIG, RLIMIT_FSIZE, "the size of a file", " bytes", 1, 'f' },
};

bool limit_remedy(int code, char *remedy, size_t size)
{
	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		struct rlimit limit;

		if (code != -limits[i].code || getrlimit(limits[i].resource, &limit) ||
		    limit.rlim_cur == RLIM_INFINITY)
			continue;
		snprintf(remedy, size, "raise the limit on %s, which is %llu%s (ulimit -%c)",
			 limits[i].what, (unsigned long long)limit.rlim_cur / limits[i].unit_size,
			 limits[i].unit, limits[i].ulimit);
		return true;
	}
	return false;
}

bool descriptors_are_free(size_t count)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return true;
	for (rlim_t fd = 0; count && fd < limit.rlim_cur; fd++)
		count -= fcntl((int)fd, F_GETFD) < 0;
	return !count;
}
