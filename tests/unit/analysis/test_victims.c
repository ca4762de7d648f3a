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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_grouping_is_the_sum_of_its_processes),
		cmocka_unit_test(
			the_count_of_a_cgroup_scales_processes_that_have_none_of_their_own),
		cmocka_unit_test(
			an_unsampled_process_makes_its_cgroup_a_lower_bound_only_if_it_missed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
