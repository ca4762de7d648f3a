// SPDX-License-Identifier: BSD-2-Clause
/* What the findings say of neighbours and delays, and the next step that each gives. */
#include "tests/unit/unit.h"

#include "analysis/delays.h"
#include "base/clock.h"
#include "output/advice.h"
#include "tests/unit/analysis/scene.h"

static const struct scene harmful = { 1, COMES_AND_GOES, .harm = 4 };

static struct findings findings_of(const struct profile *profile)
{
	struct findings findings = {};

	assert_int_equal(findings_collect(&findings, profile->snapshot, MADE_MISSES,
					  &(struct weighted_stacks){}, &(struct hotspots){},
					  &(struct wait_groups){}),
			 0);
	return findings;
}

static const char *first_advice(const struct profile *profile)
{
	CLEANUP(findings_free) struct findings findings = findings_of(profile);
	static char text[ADVICE_SIZE];

	assert_true(findings.list.len > 0);
	return advice_for(&findings.list.at[0], profile->snapshot, MADE_MISSES, NULL, text);
}

TEST(an_observed_neighbour_is_named_with_its_cost_in_time)
{
	CLEANUP(profile_freep) struct profile *profile = scene_play(harmful, NULL);
	CLEANUP(findings_free) struct findings findings = findings_of(profile);

	assert_int_equal(findings.list.len, 1);
	assert_int_equal(findings.list.at[0].evidence, CACHEBLAME_EVIDENCE_OBSERVED);
	assert_contains(findings.list.at[0].message, "hog (pid 200) was observed to cause about 6");
	assert_contains(findings.list.at[0].message, "% more CPU time for each instruction");
}

TEST(a_weaker_unit_of_work_is_stated)
{
	struct scene scene = harmful;

	for (scene.unit = WORK_INSTRUCTIONS; scene.unit < WORK_UNITS; scene.unit++) {
		CLEANUP(profile_freep) struct profile *profile = scene_play(scene, NULL);
		CLEANUP(findings_free) struct findings findings = findings_of(profile);

		assert_int_equal(
			!strstr(findings.list.at[0].message, "Instructions were not counted"),
			scene.unit == WORK_INSTRUCTIONS);
	}
}

TEST(a_neighbour_that_is_not_seen_has_no_finding)
{
	CLEANUP(profile_freep)
	struct profile *profile = scene_play((struct scene){ 2, .hog = COMES_AND_GOES }, NULL);
	CLEANUP(findings_free) struct findings findings = findings_of(profile);

	assert_int_equal(findings.list.len, 0);
}

TEST(a_steady_neighbour_is_possible_and_the_next_step_is_a_trial_that_a_shell_can_take)
{
	CLEANUP(profile_freep)
	struct profile *profile = scene_play((struct scene){ 1, STEADY, .harm = 4 }, NULL);
	CLEANUP(findings_free) struct findings findings = findings_of(profile);

	assert_contains(findings.list.at[0].message, "hog (pid 200) is a possible cause");
	assert_string_equal(first_advice(profile),
			    "sudo cacheblame trial -G /web.service --pause '/batch jobs/hog'");
}

TEST(blame_without_contrasts_is_possible_and_is_not_called_reload)
{
	CLEANUP(profile_freep) struct profile *story = made_story();
	CLEANUP(findings_free) struct findings findings = findings_of(story);

	assert_int_equal(findings.list.at[0].evidence, CACHEBLAME_EVIDENCE_POSSIBLE);
	assert_contains(findings.list.at[0].message, "refill or new work");
	assert_null(strstr(findings.list.at[0].message, "reload"));
}

TEST(the_remedy_follows_the_machines_caches)
{
	CLEANUP(profile_freep) struct profile *profile = scene_play(harmful, NULL);
	struct topology *topology = &profile->snapshot->topology;

	snapshot_pressure(profile->snapshot,
			  (struct pressure_key){ SCENE_WEB, "0-3", 0, MADE_MISSES, true })
		->misses = 1;
	*topology = (struct topology){ .online_cpus = "0-7" };
	assert_contains(first_advice(profile), "set cpuset.cpus of /batch jobs/hog to 4-7.");
	assert_null(strstr(first_advice(profile), "resctrl"));
	*topology = (struct topology){ "0-3", .has_resctrl = true };
	assert_contains(first_advice(profile), "span every CPU");
	assert_contains(first_advice(profile), "cd /sys/fs/resctrl");
}

TEST(the_harm_that_costs_more_time_comes_first)
{
	for (uint64_t ms = 200; ms <= 2000; ms *= 10) {
		CLEANUP(profile_freep)
		struct profile *profile =
			scene_play((struct scene){ 1, COMES_AND_GOES, .harm = 16 }, NULL);
		CLEANUP(findings_free) struct findings findings = {};

		scene_delay(profile->snapshot, SCENE_BYSTANDER, ms);
		findings = findings_of(profile);
		assert_int_equal(findings.list.len, 2);
		assert_int_equal(findings.list.at[0].kind,
				 ms > 200 ? FINDING_DELAY : FINDING_PRESSURE);
	}
}

TEST(a_delay_names_its_holder_or_the_limit)
{
	CLEANUP(profile_freep) struct profile *profile = made_profile();

	scene_delay(profile->snapshot, SCENE_HOG, 500);
	assert_contains(first_advice(profile), "Raise cpu.weight of /web.service");
	scene_delay(profile->snapshot, owner_of_kind(CACHEBLAME_KIND_THROTTLE), 900);
	assert_contains(first_advice(profile), "Raise cpu.max of /web.service");
}

TEST(a_holder_is_named_behind_idle_time_and_beside_unknown_time_as_a_lower_bound)
{
	static const struct {
		enum cacheblame_kind first;
		const char *words;
	} cases[] = { { CACHEBLAME_KIND_IDLE, "for about 40%" },
		      { CACHEBLAME_KIND_OVERFLOW, "for at least 40%" } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP(profile_freep) struct profile *profile = made_profile();
		CLEANUP(findings_free) struct findings findings = {};

		scene_delay(profile->snapshot, owner_of_kind(cases[i].first), 600);
		scene_delay(profile->snapshot, SCENE_HOG, 400);
		findings = findings_of(profile);
		assert_int_equal(findings.list.len, 1);
		assert_contains(findings.list.at[0].message, cases[i].words);
	}
}

TEST(beyond_the_limit_the_shortest_holders_become_unknown_and_keep_their_time)
{
	CLEANUP(profile_freep) struct profile *profile = made_profile();
	CLEANUP(delays_free) struct delays delays = {};

	scene_delay(profile->snapshot, SCENE_HOG, 20000);
	for (int pid = 1000; pid < 1000 + CONTRAST_LIMIT; pid++)
		scene_delay(profile->snapshot, made_process(pid, "sh", "/"), 1);
	assert_int_equal(snapshot_bound_pairs(profile->snapshot), 0);
	assert_int_equal(delays_estimate(&delays, profile->snapshot, CACHEBLAME_BY_PROCESS), 0);
	assert_int_equal(delays.list.len, CONTRAST_LIMIT / 2 + 1);
	assert_int_equal(delays.list.at[0].delay_ns.value, 20000 * NS_PER_MS);
	assert_int_equal(delays.list.at[1].owner.kind, CACHEBLAME_KIND_OVERFLOW);
	assert_int_equal(delays.list.at[1].delay_ns.value, (CONTRAST_LIMIT / 2 + 1) * NS_PER_MS);
}

TEST(holders_share_the_exact_wait_and_samples_do_not_answer_for_far_more_than_they_saw)
{
	static const struct {
		uint64_t waited_ms, first_ms;
		enum cacheblame_kind first;
	} cases[] = { { 480, 360, CACHEBLAME_KIND_TASK },
		      { 4000, 3600, CACHEBLAME_KIND_OVERFLOW } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP(profile_freep) struct profile *profile = made_profile();
		CLEANUP(delays_free) struct delays delays = {};
		uint64_t sum = 0;

		scene_delay(profile->snapshot, SCENE_HOG, 300);
		scene_delay(profile->snapshot, SCENE_BYSTANDER, 100);
		snapshot_task(profile->snapshot, SCENE_WEB)->runqueue_ns =
			cases[i].waited_ms * NS_PER_MS;
		assert_int_equal(delays_estimate(&delays, profile->snapshot, CACHEBLAME_BY_COMM),
				 0);
		assert_int_equal(delays.list.at[0].owner.kind, cases[i].first);
		assert_int_equal(delays.list.at[0].delay_ns.value, cases[i].first_ms * NS_PER_MS);
		array_for_each(holder, &delays.list)
			sum += holder->delay_ns.value;
		assert_int_equal(sum, cases[i].waited_ms * NS_PER_MS);
	}
}

TEST(a_finding_on_one_kind_of_wait_also_gives_the_share_of_all_kinds)
{
	CLEANUP(profile_freep) struct profile *profile = made_profile();
	struct site_key key = { .owner = SCENE_WEB,
				.stack = made_stack(profile, "main", STACK_COMPLETE) };
	CLEANUP(findings_free) struct findings findings = {};

	made_waits(profile, (struct made_waits){ key, 1000, 6 * MADE_STEADY });
	key.preempted = true;
	made_waits(profile, (struct made_waits){ key, 1000, 2 * MADE_STEADY });
	made_samples(profile, SCENE_WEB, key.stack, MADE_MISSES, 1000 * MADE_STEADY);
	findings = findings_of(profile);
	assert_int_equal(findings.list.len, 1);
	assert_contains(findings.list.at[0].message, "About 60% of the cache-misses");
	assert_contains(findings.list.at[0].message, "other kinds of wait, about 80% come after");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_observed_neighbour_is_named_with_its_cost_in_time),
		cmocka_unit_test(a_weaker_unit_of_work_is_stated),
		cmocka_unit_test(a_neighbour_that_is_not_seen_has_no_finding),
		cmocka_unit_test(
			a_steady_neighbour_is_possible_and_the_next_step_is_a_trial_that_a_shell_can_take),
		cmocka_unit_test(blame_without_contrasts_is_possible_and_is_not_called_reload),
		cmocka_unit_test(the_remedy_follows_the_machines_caches),
		cmocka_unit_test(the_harm_that_costs_more_time_comes_first),
		cmocka_unit_test(a_delay_names_its_holder_or_the_limit),
		cmocka_unit_test(
			a_holder_is_named_behind_idle_time_and_beside_unknown_time_as_a_lower_bound),
		cmocka_unit_test(
			beyond_the_limit_the_shortest_holders_become_unknown_and_keep_their_time),
		cmocka_unit_test(
			holders_share_the_exact_wait_and_samples_do_not_answer_for_far_more_than_they_saw),
		cmocka_unit_test(a_finding_on_one_kind_of_wait_also_gives_the_share_of_all_kinds),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
