// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include <math.h>

#include "analysis/victims.h"
#include "base/clock.h"
#include "collect/steal.h"
#include "tests/unit/collect/staged.h"
#include "tests/unit/events/fake_machine.h"

#define PERIOD 7

/* Slices that miss at a steady rate, and `burst` more within their first `burst_us`. */
struct slices {
	int count;
	double length_us;
	double misses_per_us;
	double burst;
	double burst_us;
	enum wait_class after;
};

static struct curve_key victim(enum wait_class after)
{
	return (struct curve_key){ staged_process(1, "victim", "/web"), STAGED_MISSES, after };
}

static double overlap_us(int age, double length_us)
{
	double from = (double)age_bucket_start_ns(age) / 1e3;
	double to = age + 1 < AGE_BUCKETS ? (double)age_bucket_start_ns(age + 1) / 1e3 : INFINITY;

	return fmax(fmin(to, length_us) - from, 0);
}

static void stage(struct snapshot *snapshot, struct slices slices)
{
	struct curve *curve = snapshot_curve(snapshot, victim(slices.after));

	snapshot->sampling[STAGED_MISSES].has_reload = true;
	for (int age = 0; age < AGE_BUCKETS; age++) {
		double misses = slices.misses_per_us * overlap_us(age, slices.length_us);

		if (slices.burst)
			misses += slices.burst * overlap_us(age, slices.burst_us) / slices.burst_us;
		curve->time_ns[age] +=
			whole_number(slices.count * overlap_us(age, slices.length_us) * 1e3);
		curve->misses[age] += whole_number(slices.count * misses);
		curve->samples[age] += whole_number(slices.count * misses / PERIOD);
	}
}

/* Gives `evictor` this share of the victim's misses at every age. */
static void vote(struct snapshot *snapshot, struct owner evictor, double share)
{
	const struct curve *curve = snapshot_curve(snapshot, victim(WAIT_SLEPT));
	struct votes *votes =
		snapshot_votes(snapshot, (struct votes_key){ victim(WAIT_SLEPT), evictor });

	for (int age = 0; age < AGE_BUCKETS; age++)
		votes->misses[age] = whole_number(share * (double)curve->misses[age]);
}

static struct victim estimate(const struct snapshot *snapshot)
{
	CLEANUP(victims_free) struct victims victims = {};

	assert_int_equal(victims_estimate(&victims, snapshot, STAGED_MISSES, CACHEBLAME_BY_PROCESS,
					  RELOAD_OF_SAMPLES),
			 0);
	assert_int_equal(victims.list.len, 1);
	if (figure_known(victims.total.reload))
		assert_int_equal(victims.total.steady.value + victims.total.reload.value,
				 victims.total.misses.value);
	return victims.total;
}

static uint64_t blame_on(const struct snapshot *snapshot, enum cacheblame_kind kind, int pid)
{
	CLEANUP(victims_free) struct victims victims = {};

	assert_int_equal(victims_estimate(&victims, snapshot, STAGED_MISSES, CACHEBLAME_BY_PROCESS,
					  RELOAD_OF_SAMPLES),
			 0);
	array_for_each(evictor, &victims.list.at[0]->evictors) {
		if (evictor->owner.kind == kind && evictor->owner.pid == pid)
			return evictor->reload.value;
	}
	return 0;
}

TEST(a_burst_above_a_steady_rate_is_reload_after_its_kind_of_wait)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = staged_snapshot();
	struct victim victim;

	stage(snapshot, (struct slices){ 100, 4000, 0.1, 300, 200, WAIT_SLEPT });
	stage(snapshot, (struct slices){ 100, 4000, 0.1, 50, 100, WAIT_PREEMPTED });
	stage(snapshot, (struct slices){ 10, 4000, 0.1, 900, 500, WAIT_PREEMPTED | WAIT_MIGRATED });
	victim = estimate(snapshot);
	assert_int_equal(victim.reload.state, FIGURE_ESTIMATE);
	assert_in_range(victim.after[CAUSE_SLEPT].value, 29990, 30010);
	assert_in_range(victim.after[CAUSE_PREEMPTED].value, 4990, 5010);
	assert_in_range(victim.after[CAUSE_MIGRATED].value, 8990, 9010);
}

TEST(the_quiet_way_into_a_wait_does_not_make_reload_of_short_steady_slices)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = staged_snapshot();

	stage(snapshot, (struct slices){ 6000, 105, 0.9, .after = WAIT_SLEPT });
	snapshot_curve(snapshot, victim(WAIT_SLEPT))->time_ns[3] += 6000 * 15 * NS_PER_US;
	assert_int_equal(estimate(snapshot).reload.value, 0);
}

TEST(a_steady_rate_is_no_reload_at_any_length_of_slice)
{
	for (int length_us = 30; length_us < 1000000; length_us += length_us / 7) {
		CLEANUP(snapshot_freep) struct snapshot *snapshot = staged_snapshot();
		struct victim victim;

		stage(snapshot, (struct slices){ .count = 1000, length_us, 0.5 });
		victim = estimate(snapshot);
		assert_in_range(victim.reload.value, 0, victim.misses.value / 1000);
		if (length_us < 150 || length_us > 200)
			assert_int_equal(victim.reload.state,
					 length_us < 150 ? FIGURE_LOWER_BOUND : FIGURE_ESTIMATE);
	}
}

TEST(a_few_stalled_slices_do_not_make_the_rest_look_cold)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = staged_snapshot();
	struct victim victim;

	stage(snapshot, (struct slices){ .count = 1000, 1000, 0.5 });
	stage(snapshot, (struct slices){ .count = 20, 15000, .burst = 500, 1000 });
	victim = estimate(snapshot);
	assert_in_range(victim.reload.value, 0, victim.misses.value / 100);
}

TEST(a_curve_that_has_not_flattened_gives_a_lower_bound)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = staged_snapshot();

	for (int burst_us = 125; burst_us <= 1000; burst_us *= 2)
		stage(snapshot, (struct slices){ 100, 1000, 0, 400, burst_us, WAIT_SLEPT });
	assert_int_equal(estimate(snapshot).reload.state, FIGURE_LOWER_BOUND);
}

TEST(reload_that_hardly_lifts_a_high_rate_is_a_lower_bound)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = staged_snapshot();

	stage(snapshot, (struct slices){ 100, 4000, 0.5, 300, 1000, WAIT_SLEPT });
	assert_int_equal(estimate(snapshot).reload.state, FIGURE_LOWER_BOUND);
}

TEST(a_burst_that_fills_its_slice_gives_a_lower_bound)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = staged_snapshot();

	stage(snapshot, (struct slices){ 100, 1000, 0, 400, 1000, WAIT_SLEPT });
	stage(snapshot, (struct slices){ .count = 100, 300 });
	assert_int_equal(estimate(snapshot).reload.state, FIGURE_LOWER_BOUND);
}

TEST(heavy_steal_is_told_from_light)
{
	const char *root = fake_intel(85);
	struct steal before, light, heavy;

	fake_file("/proc/stat", "cpu  100 0 100 5000 0 0 0 40 0 0\nintr %0300d", 0);
	before = steal_read(root);
	fake_file("/proc/stat", "cpu  200 0 200 9000 0 0 0 55 0 0");
	light = steal_read(root);
	fake_file("/proc/stat", "cpu  200 0 200 9000 0 0 0 70 0 0");
	heavy = steal_read(root);
	assert_false(steal_is_heavy(before, light));
	assert_true(steal_is_heavy(before, heavy));
	assert_int_equal(steal_read("/nonexistent").busy, 0);
}

TEST(too_few_samples_give_no_reload_and_no_blame)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = staged_snapshot();

	stage(snapshot, (struct slices){ 2, 4000, 0, 100, 200, WAIT_SLEPT });
	vote(snapshot, staged_process(2, "thrasher", "/"), 1);
	assert_int_equal(estimate(snapshot).reload.state, FIGURE_UNKNOWN);
	assert_int_equal(blame_on(snapshot, CACHEBLAME_KIND_TASK, 2), 0);
}

TEST(a_cold_start_is_not_reload)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = staged_snapshot();
	struct victim victim;

	stage(snapshot, (struct slices){ 1, 50000, 0.01, 9000, 200, WAIT_UNSEEN });
	victim = estimate(snapshot);
	assert_int_equal(victim.reload.state, FIGURE_ESTIMATE);
	assert_int_equal(victim.reload.value, 0);
}

TEST(waits_without_a_sample_are_shared_among_the_tasks_that_were_sampled)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = staged_snapshot();

	stage(snapshot, (struct slices){ 100, 4000, 0.1, 100, 200, WAIT_SLEPT });
	vote(snapshot, staged_process(2, "thrasher", "/"), 0.3);
	vote(snapshot, staged_process(3, "other", "/"), 0.1);
	vote(snapshot, owner_of_kind(CACHEBLAME_KIND_OVERFLOW), 0.4);
	vote(snapshot, owner_of_kind(CACHEBLAME_KIND_IDLE), 0.2);
	assert_in_range(blame_on(snapshot, CACHEBLAME_KIND_TASK, 2), 5980, 6020);
	assert_in_range(blame_on(snapshot, CACHEBLAME_KIND_TASK, 3), 1980, 2020);
	assert_in_range(blame_on(snapshot, CACHEBLAME_KIND_IDLE, NO_ID), 1980, 2020);
}

TEST(a_task_that_was_hardly_ever_sampled_does_not_answer_for_the_rest)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = staged_snapshot();

	stage(snapshot, (struct slices){ 100, 4000, 0.1, 100, 200, WAIT_SLEPT });
	vote(snapshot, staged_process(2, "bystander", "/"), 0.02);
	vote(snapshot, owner_of_kind(CACHEBLAME_KIND_OVERFLOW), 0.98);
	assert_in_range(blame_on(snapshot, CACHEBLAME_KIND_TASK, 2), 190, 210);
	assert_in_range(blame_on(snapshot, CACHEBLAME_KIND_IDLE, NO_ID), 9780, 9820);
}

TEST(a_slice_that_a_flush_split_counts_each_moment_once)
{
	uint64_t whole[AGE_BUCKETS] = {}, rest[AGE_BUCKETS] = {};

	add_slices(whole, 3, 1, 100000);
	assert_int_equal(whole[0] + whole[1] + whole[2], 65536);
	assert_int_equal(whole[3], 100000 - 65536);

	add_slices(rest, 3, 1, 100000);
	add_slices(rest, 1, -1, -20000);
	assert_int_equal(rest[0], 0);
	assert_int_equal(rest[1], 32768 - 20000);
	assert_memory_equal(&rest[2], &whole[2], 2 * sizeof(rest[0]));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_burst_above_a_steady_rate_is_reload_after_its_kind_of_wait),
		cmocka_unit_test(
			the_quiet_way_into_a_wait_does_not_make_reload_of_short_steady_slices),
		cmocka_unit_test(a_steady_rate_is_no_reload_at_any_length_of_slice),
		cmocka_unit_test(a_few_stalled_slices_do_not_make_the_rest_look_cold),
		cmocka_unit_test(a_curve_that_has_not_flattened_gives_a_lower_bound),
		cmocka_unit_test(reload_that_hardly_lifts_a_high_rate_is_a_lower_bound),
		cmocka_unit_test(a_burst_that_fills_its_slice_gives_a_lower_bound),
		cmocka_unit_test(heavy_steal_is_told_from_light),
		cmocka_unit_test(too_few_samples_give_no_reload_and_no_blame),
		cmocka_unit_test(a_cold_start_is_not_reload),
		cmocka_unit_test(
			waits_without_a_sample_are_shared_among_the_tasks_that_were_sampled),
		cmocka_unit_test(a_task_that_was_hardly_ever_sampled_does_not_answer_for_the_rest),
		cmocka_unit_test(a_slice_that_a_flush_split_counts_each_moment_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
