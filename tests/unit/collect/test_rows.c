// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "base/clock.h"
#include "collect/rows.h"
#include "tests/unit/collect/staged.h"

static const struct row *row_of(const struct rows *rows, const char *cgroup)
{
	array_for_each(row, &rows->list) {
		if (row->owner.cgroup && streq(row->owner.cgroup, cgroup))
			return row;
	}
	fail_msg("no row for %s", cgroup);
	return NULL;
}

TEST(a_subtree_holds_its_descendants_and_not_its_look_alikes)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = staged_snapshot();
	CLEANUP(rows_free) struct rows rows = {};

	stage_count(snapshot, staged_process(1, "a", "/web/a/deep"), 0,
		    (struct count){ .raw = 1, .covered_ns = 9 });
	stage_count(snapshot, staged_process(2, "b", "/web"), 0,
		    (struct count){ .raw = 20, .covered_ns = 9 });
	stage_count(snapshot, staged_process(3, "c", "/web2"), 0,
		    (struct count){ .raw = 300, .covered_ns = 9 });
	stage_count(snapshot, staged_process(4, "d", "[cgroup 7]"), 0,
		    (struct count){ .raw = 4000, .covered_ns = 9 });
	assert_int_equal(rows_group(&rows, snapshot, CACHEBLAME_BY_CGROUP), 0);

	assert_int_equal(rows.list.len, 6);
	assert_int_equal(row_of(&rows, "/")->subtree->counts[0].raw, 321);
	assert_int_equal(row_of(&rows, "/")->own->counts[0].raw, 0);
	assert_int_equal(row_of(&rows, "/web")->subtree->counts[0].raw, 21);
	assert_int_equal(row_of(&rows, "/web")->own->counts[0].raw, 20);
	assert_int_equal(row_of(&rows, "/web/a")->subtree->counts[0].raw, 1);
	assert_string_equal(rows.list.at[0].owner.cgroup, "[cgroup 7]");
}

TEST(a_row_is_scaled_over_its_sums_and_one_never_covered_is_not_zero)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = staged_snapshot();
	CLEANUP(rows_free) struct rows rows = {};
	struct figure figure;

	stage_count(snapshot, staged_process(1, "job", "/"), 0,
		    (struct count){ .raw = 100, .covered_ns = 10 });
	stage_count(snapshot, staged_process(2, "job", "/"), 0,
		    (struct count){ .uncovered_ns = 30 });
	assert_int_equal(rows_group(&rows, snapshot, CACHEBLAME_BY_PROCESS), 0);
	assert_int_equal(usage_figure(snapshot, rows.list.at[0].own, 0).state, FIGURE_EXACT);
	assert_int_equal(usage_figure(snapshot, rows.list.at[1].own, 0).state, FIGURE_NOT_COUNTED);

	rows_free(&rows);
	assert_int_equal(rows_group(&rows, snapshot, CACHEBLAME_BY_COMM), 0);
	figure = usage_figure(snapshot, rows.list.at[0].own, 0);
	assert_int_equal(figure.state, FIGURE_SCALED);
	assert_int_equal(figure.value, 400);
	assert_true(figure.coverage == 0.25);
}

TEST(idle_time_does_not_decide_how_the_tasks_total_is_scaled)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = staged_snapshot();

	stage_count(snapshot, staged_process(1, "job", "/"), 0,
		    (struct count){ .raw = 100, .covered_ns = 10, .uncovered_ns = 10 });
	stage_count(snapshot, owner_of_kind(CACHEBLAME_KIND_IDLE), 0,
		    (struct count){ .raw = 5, .covered_ns = 1000 });
	assert_int_equal(snapshot_total(snapshot, 0, NULL).value, 205);
}

static struct count timed(uint64_t raw, uint64_t covered_ms, uint64_t uncovered_ms)
{
	return (struct count){ .raw = raw,
			       .covered_ns = covered_ms * NS_PER_MS,
			       .uncovered_ns = uncovered_ms * NS_PER_MS };
}

static uint64_t value_of(const struct snapshot *snapshot, const struct usage *usage)
{
	return usage_figure(snapshot, usage, 0).value;
}

static uint64_t sum_of_rows(const struct snapshot *snapshot, enum cacheblame_by by)
{
	CLEANUP(rows_free) struct rows rows = {};
	uint64_t sum = 0;

	assert_int_equal(rows_group(&rows, snapshot, by), 0);
	array_for_each(row, &rows.list)
		sum += value_of(snapshot, row->own);
	return sum;
}

TEST(rows_of_unequal_coverage_add_up_to_their_subtree_and_to_the_total)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = staged_snapshot();
	CLEANUP(rows_free) struct rows rows = {};

	stage_count(snapshot, staged_process(1, "spinner", "/web"), 0, timed(7, 900, 0));
	stage_count(snapshot, staged_process(2, "mover", "/web/a"), 0, timed(100, 20, 180));
	stage_count(snapshot, staged_process(3, "spinner", "/db"), 0, timed(30, 100, 100));
	assert_int_equal(snapshot_total(snapshot, 0, NULL).value, 7 + 1000 + 60);
	for (enum cacheblame_by by = 0; by < CACHEBLAME_BY_CPU; by++)
		assert_int_equal(sum_of_rows(snapshot, by), 7 + 1000 + 60);

	assert_int_equal(rows_group(&rows, snapshot, CACHEBLAME_BY_CGROUP), 0);
	assert_int_equal(value_of(snapshot, row_of(&rows, "/web/a")->subtree), 1000);
	assert_int_equal(value_of(snapshot, row_of(&rows, "/web")->subtree), 7 + 1000);
	assert_int_equal(value_of(snapshot, row_of(&rows, "/")->subtree), 7 + 1000 + 60);
}

TEST(a_task_that_was_never_covered_enters_sums_at_the_rate_of_those_most_like_it)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = staged_snapshot();

	stage_count(snapshot, staged_process(1, "job", "/a"), 0, timed(1000, 100, 0));
	stage_count(snapshot, staged_process(2, "quiet", "/a"), 0, timed(0, 100, 0));
	stage_count(snapshot, staged_process(3, "quiet", "/b"), 0, timed(0, 800, 0));
	stage_count(snapshot, staged_process(4, "job", "/a"), 0, timed(0, 0, 100));
	assert_int_equal(snapshot_total(snapshot, 0, NULL).value, 1000 + 1000);
	stage_count(snapshot, staged_process(5, "other", "/a"), 0, timed(0, 0, 100));
	assert_int_equal(snapshot_total(snapshot, 0, NULL).value, 2000 + 500);
	stage_count(snapshot, staged_process(6, "other", "/c"), 0, timed(0, 0, 100));
	assert_int_equal(snapshot_total(snapshot, 0, NULL).value, 2500 + 100);
}

/* Each runs for 10 ms and has its 100 events in the first. The counter has half of the time. */
TEST(many_brief_tasks_whose_events_come_first_are_not_scaled_too_high)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = staged_snapshot();

	for (int ms = 1; ms <= 10; ms++) {
		stage_count(snapshot, staged_process(ms, "cc", "/"), 0, timed(100, ms, 10 - ms));
		stage_count(snapshot, staged_process(10 + ms, "cc", "/"), 0, timed(0, 10 - ms, ms));
	}
	assert_int_equal(snapshot_total(snapshot, 0, NULL).value, 20 * 100);
	assert_int_equal(sum_of_rows(snapshot, CACHEBLAME_BY_COMM), 20 * 100);
	assert_in_range(sum_of_rows(snapshot, CACHEBLAME_BY_PROCESS), 10 * 100, 20 * 100);
}

TEST(rare_events_are_not_rounded_away)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = staged_snapshot();

	for (int pid = 0; pid < 100; pid++) {
		stage_count(snapshot, staged_process(pid, "cc", "/"), 0, timed(pid < 10, 1, 0));
		stage_count(snapshot, staged_process(100 + pid, "cc", "/"), 0, timed(0, 0, 1));
	}
	assert_int_equal(snapshot_total(snapshot, 0, NULL).value, 20);
}

TEST(the_rows_of_cpus_stay_within_the_total)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = staged_snapshot();
	struct owner cpu = owner_of_kind(CACHEBLAME_KIND_TASK);

	stage_count(snapshot, staged_process(1, "job", "/"), 0, timed(100, 920, 180));
	cpu.cpu = 0;
	snapshot_cpu(snapshot, cpu)->counts[0] = timed(0, 900, 0);
	cpu.cpu = 1;
	snapshot_cpu(snapshot, cpu)->counts[0] = timed(100, 20, 180);
	assert_int_equal(sum_of_rows(snapshot, CACHEBLAME_BY_CPU), 1000);
	assert_int_equal(snapshot_total(snapshot, 0, NULL).value, 1000);
}

TEST(a_sum_with_a_part_that_was_not_counted_is_not_counted)
{
	CLEANUP(snapshot_freep) struct snapshot *sum = staged_snapshot();
	CLEANUP(snapshot_freep) struct snapshot *part = staged_snapshot();

	stage_count(part, staged_process(1, "job", "/"), 0,
		    (struct count){ .raw = 100, .covered_ns = 10 });
	assert_int_equal(snapshot_merge(sum, part, NULL, NULL), 0);
	assert_int_equal(snapshot_merge(sum, part, NULL, NULL), 0);
	assert_int_equal(snapshot_total(sum, 0, NULL).value, 200);
	part->events[0].presence = EVENT_NOT_COUNTED;
	assert_int_equal(snapshot_merge(sum, part, NULL, NULL), 0);
	assert_false(figure_known(snapshot_total(sum, 0, NULL)));
}

TEST(wider_slots_keep_all_the_pressure)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = staged_snapshot();

	for (uint64_t at_ns = 0; at_ns < 800; at_ns += 100) {
		struct pressure_key key = { staged_process(1, "job", "/"), "0-1", at_ns, 0, true };

		snapshot_pressure(snapshot, key)->misses = 3;
	}
	assert_int_equal(snapshot_widen_slots(snapshot, 400), 0);
	assert_int_equal(dict_len(&snapshot->pressure), 2);
	dict_for_each(pressure, &snapshot->pressure)
		assert_int_equal(pressure->misses, 12);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_subtree_holds_its_descendants_and_not_its_look_alikes),
		cmocka_unit_test(a_row_is_scaled_over_its_sums_and_one_never_covered_is_not_zero),
		cmocka_unit_test(idle_time_does_not_decide_how_the_tasks_total_is_scaled),
		cmocka_unit_test(rows_of_unequal_coverage_add_up_to_their_subtree_and_to_the_total),
		cmocka_unit_test(
			a_task_that_was_never_covered_enters_sums_at_the_rate_of_those_most_like_it),
		cmocka_unit_test(many_brief_tasks_whose_events_come_first_are_not_scaled_too_high),
		cmocka_unit_test(rare_events_are_not_rounded_away),
		cmocka_unit_test(the_rows_of_cpus_stay_within_the_total),
		cmocka_unit_test(a_sum_with_a_part_that_was_not_counted_is_not_counted),
		cmocka_unit_test(wider_slots_keep_all_the_pressure),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
