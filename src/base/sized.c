// SPDX-License-Identifier: BSD-2-Clause
#include "base/sized.h"

/* No public struct will grow to this; a larger size is an unset field. */
#define SIZE_LIMIT 4096

static int read_size(const void *theirs, size_t *size, struct cacheblame_error *err)
{
	*size = *(const size_t *)theirs;
	if (*size >= sizeof(size_t) && *size <= SIZE_LIMIT)
		return 0;
	return with_remedy(err, fail_usage(err, "a struct's size field holds %zu", *size),
			   "set .size to the sizeof of the struct");
}

int sized_import(void *ours, size_t our_size, const void *theirs, struct cacheblame_error *err)
{
	size_t size;
	int ret;

	memset(ours, 0, our_size);
	if (!theirs)
		return 0;
	ret = read_size(theirs, &size, err);
	if (ret)
		return ret;
	for (size_t i = our_size; i < size; i++) {
		if (((const char *)theirs)[i])
			return with_remedy(
				err, fail(err, -E2BIG, "an option is newer than this library"),
				"install a libcacheblame later than " CACHEBLAME_VERSION);
	}
	memcpy(ours, theirs, MIN(size, our_size));
	return 0;
}

int sized_export(void *theirs, const void *ours, size_t our_size, struct cacheblame_error *err)
{
	size_t size;
	int ret = read_size(theirs, &size, err);

	if (ret)
		return ret;
	memset(theirs, 0, size);
	memcpy(theirs, ours, MIN(size, our_size));
	*(size_t *)theirs = size;
	return 0;
}
