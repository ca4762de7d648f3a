// SPDX-License-Identifier: BSD-2-Clause
/* Each feature in a real session on this thread. Page faults give a known count on any machine. */
#include <inttypes.h>

#include "base/clock.h"
#include "cli/doctor/chase.h"
#include "cli/doctor/checks.h"
#include "cli/doctor/own_thread.h"

#define PAGES 2000
/* The session's own faults. */
#define PAGE_SLACK 1000
#define CHASE_BYTES (128 << 20)
#define CHASE_STEPS 500000

struct trial {
	const char *name;
	const char *proves;
	struct cacheblame_session_opts opts;
	enum check_status if_refused;
	bool on_cache; /* it samples cache misses, and not page faults */
};

/* clang-format off */
#define FAULTS .events = "page-faults", .period = 101, .profile = true
#define MISSES .events = "llc", .period = 1009, .profile = true

static const struct trial trials[] = {
	{ "sampling", "with frame-pointer stacks",
	  { FAULTS, .mode = CACHEBLAME_MODE_ON_CPU, .unwind = CACHEBLAME_UNWIND_FP }, CHECK_FAIL, false },
	{ "dwarf", "with stacks for DWARF unwinding",
	  { FAULTS, .mode = CACHEBLAME_MODE_ON_CPU, .unwind = CACHEBLAME_UNWIND_DWARF }, CHECK_WARN, false },
	{ "off-cpu", "while waits are followed",
	  { FAULTS, .mode = CACHEBLAME_MODE_BOTH, .unwind = CACHEBLAME_UNWIND_FP }, CHECK_WARN, false },
	{ "pmu-sampling", "from the PMU's interrupt",
	  { MISSES, .mode = CACHEBLAME_MODE_ON_CPU, .unwind = CACHEBLAME_UNWIND_FP }, CHECK_FAIL, true },
	{ "lbr", "with stacks from the branch recorder",
	  { MISSES, .mode = CACHEBLAME_MODE_ON_CPU, .unwind = CACHEBLAME_UNWIND_LBR }, CHECK_SKIP, true },
};
/* clang-format on */

static int work(bool on_cache, struct cacheblame_error *err)
{
	CLEANUP(chase_free) struct chase chase = {};
	int ret = on_cache ? chase_make(&chase, CHASE_BYTES, err) : touch_fresh_pages(PAGES, err);

	if (!ret && on_cache)
		chase_run(&chase, CHASE_STEPS);
	nanosleep(&(struct timespec){ .tv_nsec = NS_PER_MS }, NULL);
	return ret;
}

static int measure(const struct trial *trial, struct own_result *result,
		   struct cacheblame_error *err)
{
	CLEANUP(cacheblame_session_closep) struct cacheblame_session *session = NULL;

	return own_session_start(trial->opts, &session, err) ?: work(trial->on_cache, err) ?:
	       cacheblame_session_stop(session, err) ?: own_session_read(session, result, err);
}

static bool check_counting(struct checkup *checkup)
{
	const struct trial trial = { .opts.events = "page-faults" };
	struct cacheblame_error err;
	struct own_result result;
	bool right;

	if (measure(&trial, &result, &err)) {
		check_add_error(checkup, "bpf", CHECK_FAIL, &err);
		return false;
	}
	if (!figure_known(result.figure)) {
		check_add(checkup, "bpf", CHECK_FAIL, NULL,
			  "the programs load, but counted nothing");
		return false;
	}
	right = result.figure.value >= PAGES && result.figure.value <= PAGES + PAGE_SLACK;
	check_add(checkup, "bpf", right ? CHECK_OK : CHECK_FAIL, NULL,
		  "the programs load, %s counted %" PRIu64 " faults for %d fresh pages",
		  right ? "and" : "but", result.figure.value, PAGES);
	return right;
}

static void check_sampling(struct checkup *checkup, const struct trial *trial)
{
	struct cacheblame_error err;
	struct own_result result;

	if (measure(trial, &result, &err))
		check_add_error(checkup, trial->name, trial->if_refused, &err);
	else if (!result.sampling.samples)
		check_add(checkup, trial->name, trial->if_refused,
			  "count with cacheblame stat, which takes no samples",
			  "no sample arrived %s, although the count rose by %" PRIu64,
			  trial->proves, result.figure.value);
	else if (trial->opts.mode & CACHEBLAME_MODE_OFF_CPU && !result.has_waits)
		check_add(checkup, trial->name, trial->if_refused, NULL,
			  "this kernel has no hook at which waits can be followed");
	else
		check_add(checkup, trial->name, CHECK_OK, NULL, "%" PRIu64 " samples arrived %s",
			  result.sampling.samples, trial->proves);
}

void check_sessions(struct checkup *checkup, bool with_cache)
{
	bool counts = check_counting(checkup);

	for (size_t i = 0; i < ARRAY_SIZE(trials); i++) {
		if (!counts)
			check_add(checkup, trials[i].name, CHECK_SKIP, NULL,
				  "needs the BPF programs");
		else if (trials[i].on_cache && !with_cache)
			check_add(checkup, trials[i].name, CHECK_SKIP, NULL,
				  "needs a cache event that counts");
		else
			check_sampling(checkup, &trials[i]);
	}
}
