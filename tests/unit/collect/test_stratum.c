// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "base/clock.h"
#include "collect/rows.h"
#include "collect/stratum.h"
#include "tests/unit/collect/staged.h"

#define MS NS_PER_MS

/* One second, of which a tenth was in windows. */
static const struct stratum_facts tenth = {
	.duration_ns = 1000 * MS, .gap_ns = 900 * MS, .stretch = 1, .switch_ns = 10000
};

struct thread {
	uint64_t seen_ns, seen_switches, misses;
	struct sched_sums kernel;
};

/* Its cycles rise each nanosecond, and it is alive for all of the second. */
static struct usage *stage_row(struct usage *row, bool of_cpu, struct stratum *stratum,
			       struct thread thread)
{
	struct usage *seen = calloc(1, usage_size(STAGED_EVENTS));

	assert_non_null(seen);
	seen->on_cpu_ns = thread.seen_ns;
	seen->off_cpu_ns = 1000 * MS - thread.seen_ns;
	seen->switches = thread.seen_switches;
	seen->counts[STAGED_MISSES] =
		(struct count){ .raw = thread.misses, .covered_ns = thread.seen_ns };
	seen->counts[STAGED_CYCLES] =
		(struct count){ .raw = thread.seen_ns, .covered_ns = thread.seen_ns };
	usage_add(row, seen, STAGED_EVENTS);
	assert_int_equal(
		stratum_add(stratum, (struct stratum_part){ row, seen, CACHEBLAME_KIND_TASK, of_cpu,
							    thread.kernel }),
		0);
	return row;
}

static struct usage *stage(struct snapshot *snapshot, struct stratum *stratum, int pid,
			   struct thread thread)
{
	return stage_row(snapshot_task(snapshot, staged_process(pid, "work", "/")), false, stratum,
			 thread);
}

static uint64_t misses_of(const struct snapshot *snapshot, const struct usage *row)
{
	return usage_figure(snapshot, row, STAGED_MISSES).value;
}

TEST(times_are_the_schedulers_and_idle_has_the_rest)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = staged_snapshot();
	struct stratum stratum = {};
	struct usage *row = stage(snapshot, &stratum, 1,
				  (struct thread){ 60 * MS, 0, 600, { 400 * MS, 70 * MS, 3 } });
	struct figure misses;

	assert_int_equal(stratum_close(&stratum, &tenth, snapshot), 0);
	assert_int_equal(row->on_cpu_ns, 400 * MS);
	assert_int_equal(row->off_cpu_ns, 600 * MS);
	assert_int_equal(row->runqueue_ns, 70 * MS);
	assert_int_equal(row->switches, 3);
	misses = usage_figure(snapshot, row, STAGED_MISSES);
	assert_int_equal(misses.state, FIGURE_SCALED);
	assert_int_equal(misses.value, 4000);
	assert_true(misses.coverage == 0.15);
	assert_int_equal(snapshot_task(snapshot, owner_of_kind(CACHEBLAME_KIND_IDLE))->on_cpu_ns,
			 560 * MS);
}

TEST(a_thread_that_the_programs_slow_down_is_scaled_by_its_work_and_its_sibling_by_its_time)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = staged_snapshot();
	struct stratum stratum = {};
	/* A slice takes 10 us, or 20 in a window, and has 7 misses. */
	struct usage *row =
		stage(snapshot, &stratum, 1,
		      (struct thread){ 100 * MS, 5000, 35000, { 1000 * MS, 0, 95000 } });

	stage(snapshot, &stratum, 1, (struct thread){ 100 * MS, 0, 50000, { 1000 * MS, 0, 0 } });
	assert_int_equal(stratum_close(&stratum, &tenth, snapshot), 0);
	assert_int_equal(misses_of(snapshot, row), 7 * 95000 + 500000);
	assert_int_equal(usage_figure(snapshot, row, STAGED_CYCLES).value, 2000 * MS);
}

TEST(the_cpus_add_up_to_the_threads_although_those_were_slowed_down)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = staged_snapshot();
	struct owner owner = owner_of_kind(CACHEBLAME_KIND_TASK);
	struct stratum stratum = {};
	struct usage *cpus[2];

	/* A slice takes 10 us, or 20 in a window, and has 7 misses. One in five is on CPU 0. */
	stage(snapshot, &stratum, 1,
	      (struct thread){ 100 * MS, 5000, 35000, { 1000 * MS, 0, 95000 } });
	for (owner.cpu = 0; owner.cpu < 2; owner.cpu++) {
		uint64_t fifths = owner.cpu ? 4 : 1;

		cpus[owner.cpu] = stage_row(snapshot_cpu(snapshot, owner), true, &stratum,
					    (struct thread){ .seen_ns = fifths * 20 * MS,
							     .seen_switches = fifths * 1000,
							     .misses = fifths * 7000 });
	}
	assert_int_equal(stratum_close(&stratum, &tenth, snapshot), 0);
	assert_int_equal(misses_of(snapshot, cpus[0]), 7 * 95000 / 5);
	assert_int_equal(misses_of(snapshot, cpus[1]), 7 * 95000 * 4 / 5);
}

TEST(a_storm_weighs_as_much_as_the_calm_that_was_counted_whole)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = staged_snapshot();
	struct stratum stratum = {};
	struct usage *row;

	stage_count(snapshot, staged_process(1, "work", "/"), STAGED_MISSES,
		    (struct count){ .raw = 1000, .covered_ns = 1000 * MS });
	row = stage(snapshot, &stratum, 1,
		    (struct thread){ 100 * MS, 0, 900, { 1000 * MS, 0, 0 } });
	assert_int_equal(stratum_close(&stratum, &tenth, snapshot), 0);
	assert_int_equal(misses_of(snapshot, row), 1000 + 9000);
	assert_int_equal(snapshot_total(snapshot, STAGED_MISSES, NULL).value, 1000 + 9000);
}

TEST(a_stratum_without_a_window_is_scaled_as_if_the_programs_had_slowed_it_too)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = staged_snapshot();
	struct stratum_facts facts = tenth;
	struct stratum stratum = {};
	struct usage *row;

	/* A slice takes 10 us, or 20 while it is counted, and has 7 misses. */
	stage_count(snapshot, staged_process(1, "work", "/"), STAGED_MISSES,
		    (struct count){ .raw = 7 * 5000, .covered_ns = 100 * MS });
	row = stage(snapshot, &stratum, 1, (struct thread){ 0, 0, 0, { 1000 * MS, 0, 100000 } });
	facts.gap_ns = facts.duration_ns;
	assert_int_equal(stratum_close(&stratum, &facts, snapshot), 0);
	assert_int_equal(misses_of(snapshot, row), 7 * 105000);
	assert_int_equal(row->counts[STAGED_MISSES].uncovered_ns, 1000 * MS);
}

TEST(time_that_was_stolen_does_not_thin_out_a_count)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = staged_snapshot();
	struct stratum_facts facts = tenth;
	struct stratum stratum = {};
	struct usage *row = stage(snapshot, &stratum, 1,
				  (struct thread){ 100 * MS, 0, 800, { 800 * MS, 0, 0 } });

	facts.stretch = 1.25;
	assert_int_equal(stratum_close(&stratum, &facts, snapshot), 0);
	assert_int_equal(misses_of(snapshot, row), 8000);
}

TEST(a_process_that_no_window_saw_has_no_count_and_enters_the_total_like_its_namesakes)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = staged_snapshot();
	struct stratum stratum = {};
	struct usage *unseen =
		stage(snapshot, &stratum, 1, (struct thread){ 0, 0, 0, { 30 * MS, 0, 1 } });
	struct usage *asleep = stage(snapshot, &stratum, 2, (struct thread){});

	stage(snapshot, &stratum, 3, (struct thread){ 30 * MS, 1, 500, { 30 * MS, 0, 1 } });
	assert_int_equal(stratum_close(&stratum, &tenth, snapshot), 0);
	assert_int_equal(usage_figure(snapshot, unseen, STAGED_MISSES).state, FIGURE_NOT_COUNTED);
	assert_int_equal(usage_figure(snapshot, asleep, STAGED_MISSES).state, FIGURE_SCALED);
	assert_int_equal(snapshot_total(snapshot, STAGED_MISSES, NULL).value, 1000);
	assert_true(snapshot_lacks_only_gaps(snapshot, STAGED_MISSES));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(times_are_the_schedulers_and_idle_has_the_rest),
		cmocka_unit_test(
			a_thread_that_the_programs_slow_down_is_scaled_by_its_work_and_its_sibling_by_its_time),
		cmocka_unit_test(the_cpus_add_up_to_the_threads_although_those_were_slowed_down),
		cmocka_unit_test(a_storm_weighs_as_much_as_the_calm_that_was_counted_whole),
		cmocka_unit_test(
			a_stratum_without_a_window_is_scaled_as_if_the_programs_had_slowed_it_too),
		cmocka_unit_test(time_that_was_stolen_does_not_thin_out_a_count),
		cmocka_unit_test(
			a_process_that_no_window_saw_has_no_count_and_enters_the_total_like_its_namesakes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
