// SPDX-License-Identifier: BSD-2-Clause
/* Caused misses and their evidence, on simulations whose truth is known. */
#include "tests/unit/unit.h"

#include "tests/unit/analysis/scene.h"

#define SEEDS 40

static struct evictor verdict_of(struct scene scene, struct owner neighbour,
				 struct scene_truth *truth)
{
	CLEANUP(profile_freep) struct profile *profile = scene_play(scene, truth);

	return scene_verdict(profile->snapshot, CACHEBLAME_BY_PROCESS, neighbour);
}

static bool holds(struct interval interval, double truth)
{
	return interval.low <= truth && truth <= interval.high;
}

TEST(a_neighbour_that_comes_and_goes_is_observed_and_the_intervals_hold_the_truth)
{
	int shares_held = 0, slowdowns_held = 0;

	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		const struct scene scene = { seed, COMES_AND_GOES, .harm = 1 + (double)(seed % 8),
					     .drift = (double)(seed % 3) };
		struct scene_truth truth;
		struct evictor hog = verdict_of(scene, SCENE_HOG, &truth);

		assert_int_equal(hog.effect.evidence, CACHEBLAME_EVIDENCE_OBSERVED);
		assert_float_equal(hog.effect.share.estimate, truth.share, 0.10);
		assert_true(hog.caused_low.value < hog.caused.value &&
			    hog.caused.value < hog.caused_high.value);
		assert_true(hog.effect.has_slowdown);
		assert_float_equal(hog.effect.slowdown.estimate, truth.slowdown,
				   0.01 + 0.2 * truth.slowdown);
		shares_held += holds(hog.effect.share, truth.share);
		slowdowns_held += holds(hog.effect.slowdown, truth.slowdown);
	}
	assert_true(shares_held >= SEEDS * 9 / 10);
	assert_true(slowdowns_held >= SEEDS * 9 / 10);
}

TEST(a_neighbour_without_an_effect_is_never_observed_however_the_misses_are_timed)
{
	for (uint64_t seed = 1; seed <= 5UL * SEEDS; seed++) {
		const struct scene scene = { seed, COMES_AND_GOES, .surge = (double)(seed % 5),
					     .drift = 3 * (double)(seed % 2) };

		assert_int_not_equal(verdict_of(scene, SCENE_HOG, NULL).effect.evidence,
				     CACHEBLAME_EVIDENCE_OBSERVED);
	}
}

TEST(beside_a_calm_victim_it_is_mostly_not_seen_and_then_has_a_bound)
{
	int not_seen = 0;

	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		struct evictor hog =
			verdict_of((struct scene){ seed, .hog = COMES_AND_GOES }, SCENE_HOG, NULL);

		if (hog.effect.evidence != CACHEBLAME_EVIDENCE_NOT_SEEN)
			continue;
		not_seen++;
		assert_true(hog.caused_high.value > 0 && hog.effect.share.high <= NOT_SEEN_BOUND);
	}
	assert_true(not_seen > SEEDS / 2);
}

TEST(a_small_effect_is_not_called_unseen_if_it_is_beyond_the_bound)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		struct scene_truth truth;
		struct evictor hog = verdict_of((struct scene){ seed, COMES_AND_GOES, .harm = 0.2 },
						SCENE_HOG, &truth);

		assert_true(truth.share > NOT_SEEN_BOUND);
		assert_int_not_equal(hog.effect.evidence, CACHEBLAME_EVIDENCE_NOT_SEEN);
	}
}

TEST(a_steady_neighbour_is_possible_and_has_no_figure)
{
	struct evictor hog = verdict_of((struct scene){ 1, STEADY, .harm = 4 }, SCENE_HOG, NULL);

	assert_int_equal(hog.owner.pid, SCENE_HOG.pid);
	assert_int_equal(hog.effect.evidence, CACHEBLAME_EVIDENCE_POSSIBLE);
	assert_false(figure_known(hog.caused) || figure_known(hog.extra_cpu_ns));
}

TEST(a_bystander_beside_a_thrasher_is_not_observed)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		const struct scene scene = { seed, COMES_AND_GOES,
					     seed % 2 ? STEADY : COMES_AND_GOES, .harm = 8 };

		assert_int_equal(verdict_of(scene, SCENE_HOG, NULL).effect.evidence,
				 CACHEBLAME_EVIDENCE_OBSERVED);
		assert_int_not_equal(verdict_of(scene, SCENE_BYSTANDER, NULL).effect.evidence,
				     CACHEBLAME_EVIDENCE_OBSERVED);
	}
}

TEST(a_neighbour_that_shares_the_traffic_is_spared_if_it_misses_too_little_to_be_the_cause)
{
	const struct scene scene = { 1, .bystander = WITH_SURGES, .surge = 20 };

	assert_int_equal(verdict_of(scene, SCENE_BYSTANDER, NULL).effect.evidence,
			 CACHEBLAME_EVIDENCE_POSSIBLE);
}

TEST(a_victim_that_refills_slowly_gets_a_figure_that_is_right_or_marked)
{
	int marked = 0;

	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		const struct scene scene = { seed, COMES_AND_GOES, .harm = 8,
					     .lingers = 0.3 + 0.1 * (double)(seed % 7) };
		struct scene_truth truth;
		struct evictor hog = verdict_of(scene, SCENE_HOG, &truth);

		assert_int_equal(hog.effect.evidence, CACHEBLAME_EVIDENCE_OBSERVED);
		if (hog.caused.state == FIGURE_LOWER_BOUND)
			assert_true(hog.effect.share.low <= truth.share &&
				    hog.effect.share.estimate <= truth.share + 0.03);
		else
			assert_float_equal(hog.effect.share.estimate, truth.share, 0.10);
		marked += hog.caused.state == FIGURE_LOWER_BOUND;
	}
	assert_in_range(marked, SEEDS / 4, SEEDS - SEEDS / 8);
}

TEST(a_neighbour_that_busier_ones_crowd_out_is_not_cleared_for_that_time)
{
	for (int percent = 20; percent < 100; percent += 15) {
		const struct scene scene = { 1, COMES_AND_GOES, .harm = 2,
					     .crowded = percent / 100.0 };
		struct scene_truth truth;
		struct evictor hog = verdict_of(scene, SCENE_HOG, &truth);

		assert_int_not_equal(hog.effect.evidence, CACHEBLAME_EVIDENCE_NOT_SEEN);
		if (percent < 50)
			assert_int_equal(hog.effect.evidence, CACHEBLAME_EVIDENCE_OBSERVED);
		if (hog.effect.evidence == CACHEBLAME_EVIDENCE_OBSERVED)
			assert_true(hog.effect.is_lower_bound &&
				    holds(hog.effect.share, truth.share));
	}
}

TEST(cpu_time_as_the_work_gives_a_lower_bound_and_no_slowdown)
{
	struct scene_truth truth;
	struct evictor hog =
		verdict_of((struct scene){ 1, COMES_AND_GOES, .harm = 8, .unit = WORK_CPU_TIME },
			   SCENE_HOG, &truth);

	assert_int_equal(hog.caused.state, FIGURE_LOWER_BOUND);
	assert_true(hog.effect.share.estimate < truth.share && hog.effect.share.estimate > 0.5);
	assert_false(figure_known(hog.extra_cpu_ns));
}

TEST(recordings_add_up_in_every_grouping)
{
	static const enum cacheblame_by groupings[] = { CACHEBLAME_BY_PROCESS, CACHEBLAME_BY_COMM,
							CACHEBLAME_BY_CGROUP };

	for (size_t i = 0; i < ARRAY_SIZE(groupings); i++) {
		CLEANUP(profile_freep)
		struct profile *first =
			scene_play((struct scene){ 1, COMES_AND_GOES, .harm = 4 }, NULL);
		CLEANUP(profile_freep)
		struct profile *second =
			scene_play((struct scene){ 2, COMES_AND_GOES, .harm = 4 }, NULL);
		uint64_t apart =
			scene_verdict(first->snapshot, groupings[i], SCENE_HOG).caused.value +
			scene_verdict(second->snapshot, groupings[i], SCENE_HOG).caused.value;

		assert_true(apart > 0);
		assert_int_equal(snapshot_merge(first->snapshot, second->snapshot, NULL, NULL), 0);
		assert_in_range(
			scene_verdict(first->snapshot, groupings[i], SCENE_HOG).caused.value,
			apart * 98 / 100, apart * 102 / 100);
	}
}

TEST(beyond_the_limit_of_pairs_the_least_go_with_a_warning)
{
	CLEANUP(profile_freep)
	struct profile *profile = scene_play((struct scene){ 1, COMES_AND_GOES, .harm = 4 }, NULL);
	struct snapshot *snapshot = profile->snapshot;
	uint64_t caused = scene_verdict(snapshot, CACHEBLAME_BY_PROCESS, SCENE_HOG).caused.value;

	for (int pid = 1000; pid < 1000 + CONTRAST_LIMIT; pid++)
		snapshot_contrast(snapshot,
				  (struct contrast_key){ made_process(pid, "sh", "/"), SCENE_HOG,
							 .event = MADE_MISSES })
			->exposed.misses = 1;
	assert_int_equal(snapshot_bound_pairs(snapshot), 0);
	assert_true(dict_len(&snapshot->contrasts) <= CONTRAST_LIMIT / 2);
	assert_string_equal(snapshot->warnings.list.at[0].code, "pairs-dropped");
	assert_int_equal(scene_verdict(snapshot, CACHEBLAME_BY_PROCESS, SCENE_HOG).caused.value,
			 caused);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_neighbour_that_comes_and_goes_is_observed_and_the_intervals_hold_the_truth),
		cmocka_unit_test(
			a_neighbour_without_an_effect_is_never_observed_however_the_misses_are_timed),
		cmocka_unit_test(beside_a_calm_victim_it_is_mostly_not_seen_and_then_has_a_bound),
		cmocka_unit_test(a_small_effect_is_not_called_unseen_if_it_is_beyond_the_bound),
		cmocka_unit_test(a_steady_neighbour_is_possible_and_has_no_figure),
		cmocka_unit_test(a_bystander_beside_a_thrasher_is_not_observed),
		cmocka_unit_test(
			a_neighbour_that_shares_the_traffic_is_spared_if_it_misses_too_little_to_be_the_cause),
		cmocka_unit_test(
			a_victim_that_refills_slowly_gets_a_figure_that_is_right_or_marked),
		cmocka_unit_test(
			a_neighbour_that_busier_ones_crowd_out_is_not_cleared_for_that_time),
		cmocka_unit_test(cpu_time_as_the_work_gives_a_lower_bound_and_no_slowdown),
		cmocka_unit_test(recordings_add_up_in_every_grouping),
		cmocka_unit_test(beyond_the_limit_of_pairs_the_least_go_with_a_warning),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
