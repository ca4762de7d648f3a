// SPDX-License-Identifier: BSD-2-Clause
#include "collect/owner.h"

_Static_assert(sizeof(struct owner) == 32 + 4 * sizeof(char *), "a dict key has no padding");

const char *const owner_kind_names[] = {
	[CACHEBLAME_KIND_TASK] = "task",	 [CACHEBLAME_KIND_IDLE] = "idle",
	[CACHEBLAME_KIND_OVERFLOW] = "overflow", [CACHEBLAME_KIND_MIGRATION] = "migration",
	[CACHEBLAME_KIND_THROTTLE] = "throttle",
};

struct owner owner_of_kind(enum cacheblame_kind kind)
{
	return (struct owner){ .kind = kind, .pid = NO_ID, .tid = NO_ID, .cpu = NO_ID };
}

struct owner owner_reduce(const struct owner *owner, enum cacheblame_by by)
{
	struct owner reduced = owner_of_kind(owner->kind);

	switch (by) {
	case CACHEBLAME_BY_THREAD:
		reduced = *owner;
		reduced.cpu = NO_ID;
		break;
	case CACHEBLAME_BY_PROCESS:
		reduced.host = owner->host;
		reduced.pid = owner->pid;
		reduced.start_ns = owner->start_ns;
		reduced.comm = owner->comm;
		reduced.cgroup = owner->cgroup;
		break;
	case CACHEBLAME_BY_COMM:
		reduced.comm = owner->comm;
		break;
	case CACHEBLAME_BY_CGROUP:
		reduced.cgroup = owner->cgroup;
		break;
	case CACHEBLAME_BY_CPU:
		reduced.cpu = owner->cpu;
		break;
	}
	return reduced;
}

int owner_intern(struct owner *owner, struct string_set *pool)
{
	const char **strings[] = { &owner->comm, &owner->thread_comm, &owner->cgroup,
				   &owner->host };

	for (size_t i = 0; i < ARRAY_SIZE(strings); i++) {
		if (!*strings[i])
			continue;
		*strings[i] = dict_intern(pool, *strings[i]);
		if (!*strings[i])
			return -ENOMEM;
	}
	return 0;
}

static int compare_names(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) : COMPARE(a != NULL, b != NULL);
}

int owner_compare(const struct owner *a, const struct owner *b)
{
	const int keys[] = {
		COMPARE(a->kind, b->kind),
		compare_names(a->host, b->host),
		COMPARE(a->cpu, b->cpu),
		COMPARE(a->pid, b->pid),
		COMPARE(a->start_ns, b->start_ns),
		COMPARE(a->tid, b->tid),
		COMPARE(a->thread_start_ns, b->thread_start_ns),
		compare_names(a->comm, b->comm),
		compare_names(a->thread_comm, b->thread_comm),
		compare_names(a->cgroup, b->cgroup),
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (keys[i])
			return keys[i];
	}
	return 0;
}
