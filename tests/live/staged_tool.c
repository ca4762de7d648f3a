// SPDX-License-Identifier: BSD-2-Clause
/*
 * The tool, linked so that whatever it measures, its writers get one made-up profile. That lets a
 * test hold `stat` and the browser to known figures. `staged_tool stage FILE` writes the profile.
 *
 * It is the story of made.h, with two more processes:
 *
 *   worker (101)  in web's cgroup. Its curve is still falling, so its reload is a lower bound:
 *		   60,000 of the 80,000 misses that its samples weigh. It was counted at 240,000
 *		   misses and as many accesses, although the samples of those weigh 95,000.
 *   cron (201)	   in batch's cgroup, with 50 misses: too few for its reload to be known.
 */
#include "pprof/pprof.h"
#include "session/session.h"
#include "tests/unit/profile/made.h"

#define WORKER_AGES 8
#define WORKER_COUNT 240000

static void add_worker(struct profile *profile)
{
	const struct owner worker = made_process(101, "worker", "/services/web.service");
	const struct stack *stack = made_stack(profile, "main refill", STACK_COMPLETE);
	const struct site_key wait = {
		.owner = worker, .stack = made_stack(profile, "main nap k:schedule", STACK_COMPLETE)
	};
	const struct curve_key key = { worker, MADE_MISSES, WAIT_SLEPT };
	const struct votes_key votes = { key, made_process(200, "batch", "/jobs/batch") };
	struct usage *usage = snapshot_task(profile->snapshot, worker);
	struct curve *curve;

	made_samples(profile, worker, stack, MADE_MISSES, 8000);
	made_samples(profile, worker, stack, MADE_ACCESSES, 9500);
	usage->counts[MADE_MISSES].raw = usage->counts[MADE_ACCESSES].raw = WORKER_COUNT;
	made_waits(profile, (struct made_waits){ wait, 100, 0 });
	curve = snapshot_curve(profile->snapshot, key);
	for (int age = 0; age < WORKER_AGES; age++) {
		curve->misses[age] = 10000;
		curve->samples[age] = 10000 / MADE_PERIOD;
	}
	profile_wait(profile, wait)->curves[0] = *curve;
	snapshot_votes(profile->snapshot, votes)->misses[0] = 10000;
}

static struct profile *staged(void)
{
	const struct owner cron = made_process(201, "cron", "/jobs/batch");
	struct profile *profile = made_story();
	const struct site_key wait = {
		.owner = cron, .stack = made_stack(profile, "tick k:schedule", STACK_COMPLETE)
	};

	add_worker(profile);
	made_samples(profile, cron, made_stack(profile, "tick", STACK_COMPLETE), MADE_MISSES, 5);
	made_waits(profile, (struct made_waits){ wait, 1, 0 });
	return profile;
}

/* NOLINTBEGIN: the linker's --wrap sets these names. */
__typeof__(session_profile) __wrap_session_profile;
__typeof__(session_snapshot_model) __wrap_session_snapshot_model;
int __real_main(int argc, char **argv);
int __wrap_main(int argc, char **argv);

int __wrap_session_profile(struct cacheblame_session *session, struct profile **profile,
			   struct cacheblame_error *err)
{
	(void)session, (void)err;
	*profile = staged();
	return 0;
}

const struct snapshot *__wrap_session_snapshot_model(const struct cacheblame_snapshot *snapshot)
{
	(void)snapshot;
	return staged()->snapshot;
}

int __wrap_main(int argc, char **argv)
{
	if (argc == 3 && streq(argv[1], "stage"))
		return pprof_write(staged(), argv[2], NULL) != 0;
	return __real_main(argc, argv);
}
/* NOLINTEND */
