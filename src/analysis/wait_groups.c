// SPDX-License-Identifier: BSD-2-Clause
#include "analysis/wait_groups.h"

#include "analysis/own_code.h"
#include "base/append.h"

/* A process that runs for less than this share of the busiest one's time is a helper. */
#define LEAST_WORK 0.05
/* Of all off-CPU time. Preemptions have many small sites, which would push every sleep aside. */
#define LEAST_DELAY 0.01

const char *const wait_reason_words[] = {
	[REASON_CPU] = "a CPU",	      [REASON_DISK] = "the disk",   [REASON_LOCK] = "a lock",
	[REASON_READER] = "a reader", [REASON_OTHER] = "a wake-up",
};

/*
 * A stack has the reason of the first of these that is part of a name in it. A bare futex or
 * semaphore is not here, since idle threads wait on those too.
 */
static const struct sign {
	const char *part;
	bool kernel;
	enum wait_reason reason;
} signs[] = {
	/* In some kernels an idle ring calls io_schedule(). */
	{ "io_cqring_wait", true, REASON_OTHER },
	{ "io_schedule", true, REASON_DISK },
	{ "fsync", true, REASON_DISK },
	{ "fdatasync", true, REASON_DISK },
	{ "jbd2_log_wait_commit", true, REASON_DISK },
	{ "wait_transaction_locked", true, REASON_DISK },
	{ "balance_dirty_pages", true, REASON_DISK },
	{ "submit_bio_wait", true, REASON_DISK },
	{ "rwsem_down_", true, REASON_LOCK },
	{ "__mutex_lock", true, REASON_LOCK },
	{ "futex_lock_pi", true, REASON_LOCK },
	{ "locks_lock_inode_wait", true, REASON_LOCK },
	{ "fcntl_setlk", true, REASON_LOCK },
	{ "pipe_write", true, REASON_READER },
	{ "sk_stream_wait_memory", true, REASON_READER },
	{ "sock_alloc_send_pskb", true, REASON_READER },
	{ "pthread_mutex_", false, REASON_LOCK },
	{ "pthread_rwlock_", false, REASON_LOCK },
	{ "lll_lock_wait", false, REASON_LOCK },
	{ "lock_contended", false, REASON_LOCK },      /* Rust */
	{ "RawMutex::lock_slow", false, REASON_LOCK }, /* parking_lot */
	{ "Mutex::LockSlow", false, REASON_LOCK },     /* Abseil */
	{ "take_gil", false, REASON_LOCK },	       /* CPython */
	{ "PGSemaphoreLock", false, REASON_LOCK },     /* PostgreSQL */
	{ "ProcSleep", false, REASON_LOCK },
};

/* One more than the index of each location's first sign, since many stacks share it. */
DEFINE_DICT(sign_cache, const struct location *, size_t);

static size_t first_sign(const struct location *location)
{
	for (size_t i = 0; i < ARRAY_SIZE(signs); i++) {
		for (uint32_t line = 0; line < location->nr_lines; line++) {
			if (signs[i].kernel == location->kernel &&
			    strstr(location->lines[line].function, signs[i].part))
				return i;
		}
	}
	return ARRAY_SIZE(signs);
}

struct diagnosis {
	enum wait_reason reason;
	size_t frame; /* that shows it; those below only put the thread to sleep */
};

static int diagnose(struct diagnosis *found, struct sign_cache *cache, const struct site_key *site)
{
	size_t first = ARRAY_SIZE(signs);

	*found = (struct diagnosis){ .reason = site->preempted ? REASON_CPU : REASON_OTHER };
	if (site->preempted)
		return 0;
	for (size_t i = 0; i < stack_depth(site->stack); i++) {
		const struct location *frame = stack_frame(site->stack, i);
		size_t *known = dict_get(cache, &frame);

		if (!known)
			return -ENOMEM;
		*known = *known ?: 1 + first_sign(frame);
		if (*known - 1 < first) {
			first = *known - 1;
			*found = (struct diagnosis){ signs[first].reason, i };
		}
	}
	return 0;
}

static int any_user_line(const struct location *location)
{
	return !location->kernel && location->named ? 0 : -1;
}

static int line_outside_scheduler(const struct location *location)
{
	const char *name = location->lines[0].function;

	return strstr(name, "schedule") || after_prefix(name, "finish_task_switch") ? -1 : 0;
}

static void find_place(struct wait_group_key *key, const struct stack *stack, size_t from)
{
	static int (*const choices[])(const struct location *) = { own_line_of, any_user_line,
								   line_outside_scheduler };
	size_t found = 0;

	for (size_t choice = 0; !found && choice < ARRAY_SIZE(choices); choice++) {
		for (size_t i = from; i < stack_depth(stack) && found < WAIT_GROUP_FRAMES; i++) {
			int line = choices[choice](stack_frame(stack, i));

			if (line >= 0)
				key->functions[found++] =
					stack_frame(stack, i)->lines[line].function;
		}
	}
}

static uint64_t busiest_ns(const struct snapshot *snapshot)
{
	uint64_t most = 0;

	dict_for_each_entry(owner, usage, &snapshot->tasks) {
		if (owner->kind == CACHEBLAME_KIND_TASK)
			most = MAX(most, usage->on_cpu_ns);
	}
	return most;
}

static bool is_idling(const struct weighted_stacks *waits, const struct site_key *site,
		      const struct stack_sum *sums, enum wait_reason reason, double least_work_ns)
{
	const struct usage *usage = dict_find(&waits->profile->snapshot->tasks, &site->owner);
	const struct stack *stack = site->stack;

	if (reason == REASON_CPU)
		return false;
	if (!stack->nr_user && stack->end == STACK_COMPLETE)
		return true;
	if (reason != REASON_OTHER)
		return false;
	if (waits->primary != VALUE_OFF_CPU && sums[waits->primary].weight)
		return false;
	return stack->end == STACK_STILL_WAITING || !usage ||
	       (double)usage->on_cpu_ns < least_work_ns;
}

static int add_site(struct wait_groups *groups, const struct weighted_stacks *waits,
		    const struct site *site, struct diagnosis found)
{
	struct wait_group_key key = { .comm = site->key.owner.comm, .reason = found.reason };
	struct wait_group *group;

	/* A preemption strikes anywhere, so its place tells nothing. */
	if (found.reason != REASON_CPU)
		find_place(&key, site->key.stack, found.frame);
	group = dict_get(&groups->by_key, &key);
	if (!group)
		return -ENOMEM;
	if (!group->key) {
		group->key = dict_key(&groups->by_key, group);
		group->owner = site->key.owner;
		if (array_append(&groups->list, group))
			return -ENOMEM;
	} else if (owner_compare(&group->owner, &site->key.owner) != 0) {
		group->owner = owner_reduce(&group->owner, CACHEBLAME_BY_COMM);
	}
	stack_sum_add(&group->time, site->sums[VALUE_OFF_CPU]);
	stack_sum_add(&group->waits, site->sums[VALUE_WAITS]);
	stack_sum_add(&group->primary, site->sums[waits->primary]);
	return 0;
}

/* The longest sleeps are those of idle threads, so sleeps go by their reload or their number. */
static int compare_groups(const void *first, const void *second, void *context)
{
	const struct wait_group *a = *(const void *const *)first, *b = *(const void *const *)second;
	const struct weighted_stacks *waits = context;
	bool a_sleeps = a->key->reason == REASON_OTHER, b_sleeps = b->key->reason == REASON_OTHER;
	int order = COMPARE(a_sleeps, b_sleeps);

	if (!order && a_sleeps && waits->primary != VALUE_OFF_CPU)
		order = COMPARE(b->primary.weight, a->primary.weight);
	if (!order && a_sleeps)
		order = COMPARE(b->waits.weight, a->waits.weight);
	return order ?: COMPARE(b->time.weight, a->time.weight) ?: owner_compare(&a->owner, &b->owner);
}

int wait_groups_build(struct wait_groups *groups, const struct weighted_stacks *waits)
{
	CLEANUP(dict_free) struct sign_cache cache = {};
	double least_work_ns;

	if (!waits->nr_values)
		return 0;
	least_work_ns = LEAST_WORK * (double)busiest_ns(waits->profile->snapshot);
	for (struct site site = {}; weighted_stacks_next(waits, &site);) {
		struct diagnosis found;

		if (diagnose(&found, &cache, &site.key))
			return -ENOMEM;
		if (site.key.owner.kind == CACHEBLAME_KIND_TASK &&
		    !is_idling(waits, &site.key, site.sums, found.reason, least_work_ns) &&
		    add_site(groups, waits, &site, found))
			return -ENOMEM;
	}
	array_sort_with(&groups->list, compare_groups, (void *)waits);
	return 0;
}

int wait_paths_order(struct paths *paths, const struct weighted_stacks *waits)
{
	CLEANUP(dict_free) struct sign_cache cache = {};
	CLEANUP(array_free) ARRAY(struct path_sum) sleeps = {}, idle = {};
	double least_work_ns = LEAST_WORK * (double)busiest_ns(waits->profile->snapshot);
	double least_ns = LEAST_DELAY * (double)waits->values[VALUE_OFF_CPU].shown.weight;
	struct path_sum *next = paths->list.at;

	array_for_each(path, &paths->list) {
		const struct site_key key = site_key_of(path->site);
		struct diagnosis found;
		int ret = diagnose(&found, &cache, &key);

		if (ret)
			return ret;
		/* What overflowed may be any of the three. */
		if (key.owner.kind == CACHEBLAME_KIND_TASK &&
		    is_idling(waits, &key, path->sums, found.reason, least_work_ns))
			ret = array_append(&idle, *path);
		else if (found.reason == REASON_OTHER ||
			 (double)path->sums[VALUE_OFF_CPU].weight < least_ns)
			ret = array_append(&sleeps, *path);
		else
			*next++ = *path;
		if (ret)
			return -ENOMEM;
	}
	array_for_each(path, &sleeps)
		*next++ = *path;
	array_for_each(path, &idle)
		*next++ = *path;
	return 0;
}

void wait_groups_free(struct wait_groups *groups)
{
	array_free(&groups->list);
	dict_free(&groups->by_key);
}

const char *wait_group_place(const struct wait_group *group, char text[WAIT_PLACE_SIZE])
{
	*text = '\0';
	for (size_t i = 0; i < WAIT_GROUP_FRAMES && group->key->functions[i]; i++)
		append(text, WAIT_PLACE_SIZE, "%s%.160s", i ? " < " : "", group->key->functions[i]);
	return text;
}
