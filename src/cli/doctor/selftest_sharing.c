// SPDX-License-Identifier: BSD-2-Clause
/* The selftest's false-sharing pair: two cores count side by side, and then each on its own line.
 */
#include <pthread.h>
#include <stdatomic.h>

#include "analysis/sharing.h"
#include "base/clock.h"
#include "base/sysfile.h"
#include "cli/doctor/own_thread.h"
#include "cli/doctor/selftest.h"
#include "output/cell.h"

#define RUN_MS 1000
#define COUNTS_PER_TURN 20000
/* Some CPUs fetch lines in pairs. */
#define APART __attribute__((aligned(2 * CACHE_LINE_BYTES)))

struct counters {
	long side_by_side[2] APART;
	struct {
		long count APART;
	} padded[2];
	atomic_bool over APART;
};

struct counting_thread {
	struct counters *counters;
	int number;
	int cpu;
	pthread_t id;
	bool started;
};

/*
 * The locked add empties the store buffer, so the plain load after it has to ask the cache. Only
 * x86 can show contention, and there the instructions are the same with every compiler.
 */
static void count_up(long *word)
{
#ifdef __x86_64__
	long left = COUNTS_PER_TURN, seen;

	__asm__ volatile("1: lock add %0, (%2); mov (%2), %1; dec %0; jnz 1b"
			 : "+c"(left), "=&a"(seen)
			 : "D"(word)
			 : "memory");
#else
	__atomic_fetch_add(word, COUNTS_PER_TURN, __ATOMIC_RELAXED);
#endif
}

static void *count_in_turns(void *context)
{
	const struct counting_thread *thread = context;
	struct counters *counters = thread->counters;
	struct cpu_list only = {};

	cpu_list_add(&only, thread->cpu);
	cpu_list_set_affinity(&only);
	while (!counters->over) {
		count_up(&counters->side_by_side[thread->number]);
		count_up(&counters->padded[thread->number].count);
	}
	return NULL;
}

/* Cores that share an L2 cache pass a line on without its being seen. */
static bool choose_cpus(struct counting_thread threads[2])
{
	struct cpu_list allowed = {}, near = {};
	char text[256];

	if (cpu_list_get_affinity(&allowed))
		return false;
	threads[0].cpu = cpu_list_next(&allowed, -1);
	if (!sysfile_read(text, sizeof(text),
			  "/sys/devices/system/cpu/cpu%d/cache/index2/shared_cpu_list",
			  threads[0].cpu))
		cpu_list_parse(text, &near, NULL);
	cpu_list_for_each(cpu, &allowed) {
		threads[1].cpu = cpu;
		if (cpu != threads[0].cpu && !cpu_list_has(&near, cpu))
			return true;
	}
	return false;
}

static int run_pair(struct cacheblame_session *session, struct counting_thread threads[2],
		    struct cacheblame_error *err)
{
	int ret = cacheblame_session_start(session, err);

	for (int i = 0; !ret && i < 2; i++) {
		ret = -pthread_create(&threads[i].id, NULL, count_in_turns, &threads[i]);
		threads[i].started = !ret;
		if (ret)
			ret = fail_errno(err, ret, "cannot start a thread to test with");
	}
	ret = ret ?: cacheblame_session_poll(session, RUN_MS, err);
	threads->counters->over = true;
	for (int i = 0; i < 2 && threads[i].started; i++)
		pthread_join(threads[i].id, NULL);
	return ret ?: cacheblame_session_stop(session, err);
}

static const struct shared_line *line_at(const struct shared_lines *lines, const void *address)
{
	array_for_each(line, &lines->list) {
		if ((*line)->position == (uintptr_t)address)
			return *line;
	}
	return NULL;
}

static enum verdict judge_pair(struct checkup *checkup, const struct shared_lines *lines,
			       const struct counting_thread threads[2])
{
	const struct counters *counters = threads->counters;
	const struct shared_line *line = line_at(lines, counters->side_by_side);
	bool found = line && line->verdict == SHARING_FALSE, cured = true;

	for (int i = 0; i < 2; i++) {
		const struct shared_line *own = line_at(lines, &counters->padded[i]);

		cured &= !own || own->verdict == SHARING_UNCLEAR;
	}
	check_add(
		checkup, "false-sharing", found && cured ? CHECK_OK : CHECK_FAIL, NULL,
		"CPUs %d and %d: two counters on one line are called %s, from %s samples that found it modified; once padded, they are %s",
		threads[0].cpu, threads[1].cpu,
		line ? sharing_verdict_names[line->verdict] : "uncontended",
		count_text(line ? line->modified.samples : 0),
		cured ? "not called shared" : "still called shared");
	return found && cured ? VERDICT_TRUSTED : VERDICT_UNTRUSTED;
}

static int judge_profile(struct checkup *checkup, struct selftest *selftest,
			 const struct profile *profile, const struct counting_thread threads[2])
{
	const struct sample_type loads = { SAMPLE_TYPE_EVENT, profile_data_event(profile) };
	CLEANUP(weighted_stacks_free) struct weighted_stacks weighted = {};
	CLEANUP(shared_lines_free) struct shared_lines lines = {};
	enum verdict verdict;

	if (weighted_stacks_open(&weighted, profile, loads) ||
	    shared_lines_build(&lines, &weighted))
		return -ENOMEM;
	verdict = judge_pair(checkup, &lines, threads);
	selftest->verdict = MAX(selftest->verdict, verdict);
	return 0;
}

static bool shows_contention(struct cacheblame_session *session)
{
	size_t nr_events;
	const struct event_info *events = session_events(session, &nr_events);

	while (nr_events && !events[nr_events - 1].contention)
		nr_events--;
	return nr_events;
}

int selftest_sharing(struct checkup *checkup, struct selftest *selftest, const char *event,
		     struct cacheblame_error *err)
{
	CLEANUP(cacheblame_session_closep) struct cacheblame_session *session = NULL;
	CLEANUP(profile_freep) struct profile *profile = NULL;
	struct counters counters = {};
	struct counting_thread threads[] = { { &counters, .number = 0 },
					     { &counters, .number = 1 } };
	const int pid = getpid();
	const struct cacheblame_session_opts opts = { .size = sizeof(opts),
						      .events = event,
						      .pids = &pid,
						      .nr_pids = 1,
						      .profile = true,
						      .mode = CACHEBLAME_MODE_ON_CPU,
						      .unwind = CACHEBLAME_UNWIND_NONE,
						      .flags = CACHEBLAME_DATA };
	bool has_pair = choose_cpus(threads);
	int ret = has_pair ? cacheblame_session_open(&opts, &session, err) : 0;

	if (ret)
		return ret;
	if (!has_pair || !shows_contention(session)) {
		check_add(checkup, "false-sharing", CHECK_SKIP, NULL, "%s",
			  has_pair
				  ? "this machine's samples cannot show contention for a cache line"
				  : "it takes two CPUs that do not share an L2 cache");
		return 0;
	}
	ret = run_pair(session, threads, err) ?: session_profile(session, &profile, err);
	if (ret)
		return ret;
	return judge_profile(checkup, selftest, profile, threads) ? fail_no_memory(err) : 0;
}
