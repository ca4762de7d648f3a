// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/elf/debuginfod.h"

#include <dlfcn.h>
#include <sys/auxv.h>

/* Loaded on demand: it brings in libcurl and some thirty other libraries. */
#define LIBRARY "libdebuginfod.so.1"
/* A server that is down must not cost its timeout for every file. */
#define FAILURE_LIMIT 3

struct debuginfod {
	void *client;
	int (*find)(void *client, const unsigned char *build_id, int size, char **path);
	void (*end)(void *client);
	int first_failure;
	int failures_in_a_row;
};

static bool start_client(struct debuginfod *debuginfod)
{
	/* Never closed, since what it loads leaves exit handlers behind. */
	void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
	void *(*begin)(void);

	if (!library)
		return false;
	begin = dlsym(library, "debuginfod_begin");
	debuginfod->find = dlsym(library, "debuginfod_find_debuginfo");
	debuginfod->end = dlsym(library, "debuginfod_end");
	if (begin && debuginfod->find && debuginfod->end)
		debuginfod->client = begin();
	return debuginfod->client;
}

struct debuginfod *debuginfod_open(const char **why_not)
{
	CLEANUP(freep) struct debuginfod *debuginfod = calloc(1, sizeof(*debuginfod));
	const char *urls = getenv("DEBUGINFOD_URLS");

	if (!debuginfod)
		*why_not = "out of memory";
	else if (!urls || !urls[0])
		*why_not = "DEBUGINFOD_URLS is not set (sudo drops it unless told to keep it)";
	else if (!getauxval(AT_BASE))
		*why_not = "a statically linked program cannot load " LIBRARY;
	else if (!start_client(debuginfod))
		*why_not = LIBRARY " is not installed";
	else
		return take(debuginfod);
	return NULL;
}

void debuginfod_close(struct debuginfod *debuginfod)
{
	if (debuginfod)
		debuginfod->end(debuginfod->client);
	free(debuginfod);
}

int debuginfod_fetch(struct debuginfod *debuginfod, const char *build_id)
{
	int fd;

	if (debuginfod->failures_in_a_row >= FAILURE_LIMIT)
		return -debuginfod->first_failure;
	/* A size of 0 says that the id is text. */
	fd = debuginfod->find(debuginfod->client, (const unsigned char *)build_id, 0, NULL);
	if (fd >= 0 || fd == -ENOENT) {
		debuginfod->failures_in_a_row = 0;
		return fd;
	}
	debuginfod->failures_in_a_row++;
	if (!debuginfod->first_failure)
		debuginfod->first_failure = -fd;
	return fd;
}

int debuginfod_failure(const struct debuginfod *debuginfod)
{
	return debuginfod->first_failure;
}
