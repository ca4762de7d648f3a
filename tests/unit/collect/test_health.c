// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "base/clock.h"
#include "collect/health.h"
#include "collect/rows.h"
#include "tests/unit/collect/staged.h"

#define PERIOD 101

static const struct sampler_health samplers[STAGED_EVENTS] = { { .slack = PERIOD } };

static struct snapshot *with_counts(uint64_t misses, uint64_t accesses, uint64_t cycles)
{
	struct snapshot *snapshot = staged_snapshot();
	const uint64_t counts[] = { misses, accesses, cycles };

	for (size_t event = 0; event < STAGED_EVENTS; event++)
		stage_count(snapshot, staged_process(1, "job", "/"), event,
			    (struct count){ .raw = counts[event], .covered_ns = NS_PER_S });
	return snapshot;
}

static void assert_only_warning(struct snapshot *snapshot, const char *code, const char *part)
{
	assert_int_equal(health_check(snapshot, samplers), 0);
	assert_int_equal(snapshot->warnings.list.len, 1);
	assert_string_equal(snapshot->warnings.list.at[0].code, code);
	assert_contains(snapshot->warnings.list.at[0].message, part);
}

TEST(sound_counts_and_samples_bring_no_warning)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = with_counts(1000, 2000, 3000);

	snapshot->events[STAGED_MISSES].sampled = true;
	snapshot->sampling[STAGED_MISSES] =
		(struct sampling){ .samples = 9, .weight = 9UL * PERIOD };
	assert_int_equal(health_check(snapshot, samplers), 0);
	assert_int_equal(snapshot->warnings.list.len, 0);
	assert_int_equal(snapshot->sampling[STAGED_MISSES].lost, 0);
}

TEST(no_misses_is_a_count_but_comes_with_a_doubt)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = with_counts(0, 2000, 3000);

	assert_only_warning(snapshot, "counter-still", "misses");
	assert_true(figure_known(snapshot_total(snapshot, STAGED_MISSES, NULL)));
}

TEST(misses_without_accesses_cannot_be)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = with_counts(1000, 0, 3000);

	assert_only_warning(snapshot, "counter-stuck", "accesses");
	assert_false(figure_known(snapshot_total(snapshot, STAGED_ACCESSES, NULL)));
}

TEST(without_cycles_no_zero_is_believed)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = with_counts(0, 0, 0);

	assert_only_warning(snapshot, "counter-stuck", "misses, accesses, cycles");
	assert_false(figure_known(snapshot_total(snapshot, STAGED_MISSES, NULL)));
}

TEST(a_counter_that_never_ran_is_starved_and_one_that_ran_a_while_is_scaled)
{
	CLEANUP(snapshot_freep) struct snapshot *starved = with_counts(1000, 2000, 3000);
	CLEANUP(snapshot_freep) struct snapshot *scaled = with_counts(1000, 2000, 3000);
	struct owner job = staged_process(1, "job", "/");

	stage_count(starved, job, STAGED_CYCLES, (struct count){ .uncovered_ns = NS_PER_S });
	assert_only_warning(starved, "counter-starved", "cycles");
	stage_count(scaled, job, STAGED_CYCLES,
		    (struct count){ .raw = 5, .covered_ns = NS_PER_S, .uncovered_ns = NS_PER_S });
	assert_only_warning(scaled, "scaled", "other perf users");
}

TEST(weight_that_no_sample_stands_for_is_measured_from_the_exact_count)
{
	CLEANUP(snapshot_freep) struct snapshot *throttled = with_counts(10000, 20000, 3000);
	CLEANUP(snapshot_freep) struct snapshot *silent = with_counts(10000, 20000, 3000);

	throttled->events[STAGED_MISSES].sampled = silent->events[STAGED_MISSES].sampled = true;
	throttled->sampling[STAGED_MISSES] = (struct sampling){ .samples = 40, .weight = 4000 };
	assert_only_warning(throttled, "samples-lost", "60%");
	assert_int_equal(throttled->sampling[STAGED_MISSES].lost, 6000);
	assert_only_warning(silent, "no-samples", "rose by 10000");
}

TEST(every_kind_of_loss_has_a_warning)
{
	for (int loss = 0; loss < LOSS_KINDS; loss++) {
		CLEANUP(snapshot_freep) struct snapshot *snapshot = with_counts(1000, 2000, 3000);

		snapshot->lost[loss] = 1;
		assert_int_equal(health_check(snapshot, samplers), 0);
		assert_int_equal(snapshot->warnings.list.len, 1);
		assert_contains(snapshot->warnings.list.at[0].code, loss_names[loss]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sound_counts_and_samples_bring_no_warning),
		cmocka_unit_test(no_misses_is_a_count_but_comes_with_a_doubt),
		cmocka_unit_test(misses_without_accesses_cannot_be),
		cmocka_unit_test(without_cycles_no_zero_is_believed),
		cmocka_unit_test(
			a_counter_that_never_ran_is_starved_and_one_that_ran_a_while_is_scaled),
		cmocka_unit_test(weight_that_no_sample_stands_for_is_measured_from_the_exact_count),
		cmocka_unit_test(every_kind_of_loss_has_a_warning),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
