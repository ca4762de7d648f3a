// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "analysis/victims.h"
#include "tests/unit/profile/made.h"

static void estimate(struct victims *victims, const struct profile *profile, enum cacheblame_by by)
{
	assert_int_equal(
		victims_estimate(victims, profile->snapshot, MADE_MISSES, by, RELOAD_OF_COUNTS), 0);
}

static void assert_same(struct figure a, struct figure b)
{
	assert_int_equal(a.state, b.state);
	assert_int_equal(a.value, b.value);
}

static uint64_t all_blame(const struct victim *victim)
{
	uint64_t sum = 0;

	array_for_each(evictor, &victim->evictors)
		sum += evictor->reload.value;
	return sum;
}

static void assert_sum_of_processes(const struct victim *group, enum cacheblame_by by,
				    const struct victims *processes)
{
	struct victim sum = {};
	uint64_t blame = 0;

	array_for_each(process, &processes->list) {
		struct owner owner = owner_reduce(&(*process)->owner, by);

		if (owner_compare(&owner, &group->owner))
			continue;
		victim_add(&sum, *process);
		blame += all_blame(*process);
	}
	assert_same(group->reload, sum.reload);
	assert_same(group->steady, sum.steady);
	assert_int_equal(all_blame(group), blame);
}

TEST(every_grouping_is_the_sum_of_its_processes)
{
	size_t with_blame = 0;

	for (uint64_t seed = 1; seed <= 60; seed++) {
		CLEANUP(profile_freep) struct profile *profile = made_random_profile(seed, 40);
		enum cacheblame_by by = seed % 2 ? CACHEBLAME_BY_COMM : CACHEBLAME_BY_CGROUP;
		CLEANUP(victims_free) struct victims processes = {};
		CLEANUP(victims_free) struct victims groups = {};

		estimate(&processes, profile, CACHEBLAME_BY_PROCESS);
		estimate(&groups, profile, by);
		assert_same(groups.total.reload, processes.total.reload);
		array_for_each(group, &groups.list) {
			assert_sum_of_processes(*group, by, &processes);
			with_blame += all_blame(*group) > 0;
		}
	}
	assert_true(with_blame > 30);
}

static struct owner web_in(const struct profile *story)
{
	struct owner web = made_process(100, "web", "/services/web.service");

	assert_int_equal(owner_intern(&web, &story->snapshot->strings), 0);
	return web;
}

/* As in `stat --by cgroup`. Its count is a quarter of what web's samples weigh. */
TEST(the_count_of_a_cgroup_scales_processes_that_have_none_of_their_own)
{
	CLEANUP(profile_freep) struct profile *story = made_story();
	struct owner web = web_in(story), cgroup = owner_reduce(&web, CACHEBLAME_BY_CGROUP);
	CLEANUP(victims_free) struct victims victims = {};

	dict_free(&story->snapshot->tasks);
	snapshot_task(story->snapshot, cgroup)->counts[MADE_MISSES].raw = 128000;
	estimate(&victims, story, CACHEBLAME_BY_CGROUP);
	assert_same(victims_find(&victims, &cgroup)->misses, figure_make(FIGURE_EXACT, 128000));
	assert_same(victims_find(&victims, &cgroup)->reload, figure_make(FIGURE_ESTIMATE, 64000));
	assert_int_equal(all_blame(victims_find(&victims, &cgroup)), 64000);
}

TEST(an_unsampled_process_makes_its_cgroup_a_lower_bound_only_if_it_missed)
{
	for (uint64_t misses = 0; misses <= 1; misses++) {
		CLEANUP(profile_freep) struct profile *story = made_story();
		struct owner web = web_in(story), cgroup = owner_reduce(&web, CACHEBLAME_BY_CGROUP);
		CLEANUP(victims_free) struct victims victims = {};

		snapshot_task(story->snapshot, made_process(101, "sh", web.cgroup))
			->counts[MADE_MISSES]
			.raw = misses;
		estimate(&victims, story, CACHEBLAME_BY_CGROUP);
		assert_same(victims_find(&victims, &cgroup)->reload,
			    figure_make(misses ? FIGURE_LOWER_BOUND : FIGURE_ESTIMATE, 256000));
	}
}

static const struct victim *victim_called(const struct victims *victims, const char *comm)
{
	array_for_each(victim, &victims->list) {
		if (streq((*victim)->owner.comm, comm))
			return *victim;
	}
	fail_msg("no victim is called %s", comm);
	return &victims->total;
}

/* They run all the time, so none has a control. Each has a fifth of the misses of the last. */
static struct profile *steady_neighbours(const struct owner owners[3])
{
	static const uint64_t misses[] = { 100000, 20000, 4000 };
	struct profile *profile = made_profile();

	for (size_t victim = 0; victim < ARRAY_SIZE(misses); victim++) {
		made_samples(profile, owners[victim], made_stack(profile, "main", STACK_COMPLETE),
			     MADE_MISSES, misses[victim] / MADE_PERIOD);
		for (size_t other = 0; other < ARRAY_SIZE(misses); other++) {
			const struct contrast_key key = { owners[victim], owners[other],
							  .event = MADE_MISSES,
							  .by = CACHEBLAME_BY_PROCESS };
			struct contrast *contrast = snapshot_contrast(profile->snapshot, key);

			contrast->exposed = (struct activity){ (double)misses[victim], 1e9, 1e9 };
			contrast->exposed_dose = (double)misses[other];
		}
	}
	return profile;
}

TEST(without_a_control_the_suspect_is_the_thrasher_and_never_its_victim)
{
	const struct owner owners[] = { made_process(3, "thrasher", "/"),
					made_process(2, "victim", "/"),
					made_process(1, "bystander", "/") };
	CLEANUP(profile_freep) struct profile *profile = steady_neighbours(owners);
	CLEANUP(victims_free) struct victims victims = {};
	const struct victim *thrasher, *victim, *bystander;

	estimate(&victims, profile, CACHEBLAME_BY_PROCESS);
	thrasher = victim_called(&victims, "thrasher");
	victim = victim_called(&victims, "victim");
	bystander = victim_called(&victims, "bystander");
	assert_null(victim_main_evictor(thrasher));
	assert_string_equal(victim_main_evictor(victim)->owner.comm, "thrasher");
	assert_string_equal(victim_main_evictor(bystander)->owner.comm, "thrasher");
	assert_true(evictor_compare(victim->evictors.at, thrasher->evictors.at) < 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_grouping_is_the_sum_of_its_processes),
		cmocka_unit_test(
			the_count_of_a_cgroup_scales_processes_that_have_none_of_their_own),
		cmocka_unit_test(
			an_unsampled_process_makes_its_cgroup_a_lower_bound_only_if_it_missed),
		cmocka_unit_test(
			without_a_control_the_suspect_is_the_thrasher_and_never_its_victim),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
