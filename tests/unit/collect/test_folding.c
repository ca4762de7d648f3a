// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "collect/folding.h"
#include "tests/unit/collect/staged.h"

static bool keep_name(struct owner *owner UNUSED, void *context UNUSED)
{
	return true;
}

static void fold_lighter_half(struct snapshot **snapshot)
{
	CLEANUP(folds_free) struct folds folds = { .name = keep_name };
	CLEANUP(snapshot_freep) struct snapshot *before = *snapshot;

	snapshot_visit_owners(before, folds_add_to_totals, &folds);
	snapshot_visit_owners(before, folds_add_share, &folds);
	assert_true(folds_choose(&folds, false, 1) > 0);
	*snapshot = snapshot_fold(before, &folds);
	assert_non_null(*snapshot);
}

static uint64_t misses_of(struct snapshot *snapshot, struct owner owner)
{
	return snapshot_task(snapshot, owner)->counts[STAGED_MISSES].raw;
}

static struct owner compiler(int pid)
{
	return staged_process(pid, "cc", "/build");
}

/* Processes 1 to 4, each with as many misses as its pid. */
static struct snapshot *four_compilers(void)
{
	struct snapshot *snapshot = staged_snapshot();

	for (int pid = 1; pid <= 4; pid++)
		stage_count(snapshot, compiler(pid), STAGED_MISSES, (struct count){ .raw = pid });
	return snapshot;
}

TEST(light_processes_join_their_name_and_then_the_overflow_row)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = four_compilers();

	stage_count(snapshot, compiler(3), STAGED_MISSES, (struct count){ .raw = 30 });
	fold_lighter_half(&snapshot);
	assert_int_equal(dict_len(&snapshot->tasks), 3);
	assert_int_equal(misses_of(snapshot, compiler(NO_ID)), 1 + 2);

	fold_lighter_half(&snapshot);
	assert_int_equal(dict_len(&snapshot->tasks), 3);
	assert_int_equal(misses_of(snapshot, owner_of_kind(CACHEBLAME_KIND_OVERFLOW)), 1 + 2);
	assert_int_equal(misses_of(snapshot, compiler(3)), 30);
	assert_int_equal(misses_of(snapshot, compiler(4)), 4);
}

TEST(a_process_that_misses_little_but_delays_others_keeps_its_row)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = four_compilers();

	snapshot_delay(snapshot, (struct delay_key){ compiler(2), compiler(1) })->ns = 10;
	snapshot_delay(snapshot, (struct delay_key){ compiler(4), compiler(1) })->ns = 990;
	fold_lighter_half(&snapshot);
	assert_int_equal(misses_of(snapshot, compiler(1)), 1);
	assert_int_equal(misses_of(snapshot, compiler(NO_ID)), 2 + 3);
	assert_int_equal(dict_len(&snapshot->delays), 2);
	assert_int_equal(
		snapshot_delay(snapshot, (struct delay_key){ compiler(NO_ID), compiler(1) })->ns,
		10);
}

TEST(a_group_gets_no_evidence_from_its_members)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = four_compilers();
	struct contrast_key key = { .victim = compiler(4), .by = CACHEBLAME_BY_PROCESS };

	for (int pid = 1; pid <= 3; pid++) {
		key.neighbour = compiler(pid);
		assert_non_null(snapshot_contrast(snapshot, key));
	}
	fold_lighter_half(&snapshot);
	assert_int_equal(dict_len(&snapshot->contrasts), 1);
	dict_for_each_key(left, &snapshot->contrasts)
		assert_int_equal(left->neighbour.pid, 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(light_processes_join_their_name_and_then_the_overflow_row),
		cmocka_unit_test(a_process_that_misses_little_but_delays_others_keeps_its_row),
		cmocka_unit_test(a_group_gets_no_evidence_from_its_members),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
