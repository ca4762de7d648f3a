// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "analysis/sharing.h"
#include "tests/unit/profile/made_data.h"

#define MODIFIED .source = { MEMORY_L3, .modified = true }
#define ACCESS(...) made_access(profile, (struct made_access){ __VA_ARGS__ })
#define PROFILE CLEANUP(profile_freep) struct profile *profile = made_data_profile(CONTENTION_SEEN)

static enum sharing_verdict verdict_of(const struct profile *profile, char text[VERDICT_TEXT_SIZE])
{
	CLEANUP(weighted_stacks_free) struct weighted_stacks weighted = {};
	CLEANUP(shared_lines_free) struct shared_lines lines = {};

	assert_int_equal(weighted_stacks_open(&weighted, profile, (struct sample_type){}), 0);
	assert_int_equal(shared_lines_build(&lines, &weighted), 0);
	assert_int_equal(lines.list.len, 1);
	shared_line_sentence(profile, lines.list.at[0], text);
	return lines.list.at[0]->verdict;
}

static void assert_verdict(const struct profile *profile, enum sharing_verdict verdict,
			   const char *words)
{
	char text[VERDICT_TEXT_SIZE];
	enum sharing_verdict found = verdict_of(profile, text);

	assert_contains(text, words);
	assert_int_equal(found, verdict);
}

TEST(writers_of_different_bytes_share_falsely_even_beside_a_rare_reader_of_both)
{
	PROFILE;

	made_increments(profile, 1, 8, 100);
	made_increments(profile, 0, 0, 100);
	assert_verdict(
		profile, SHARING_FALSE,
		"False sharing: threads worker-0 and worker-1 write stats.at0 (offset 0) and stats.at8 (offset 8), on one cache line.");
	ACCESS(.tid = 2, .samples = 5, .width = 16, MODIFIED);
	assert_verdict(profile, SHARING_FALSE, "threads worker-0 and worker-1 write");
}

TEST(a_wide_access_overlaps_its_neighbour)
{
	PROFILE;

	made_increments(profile, 0, 8, 20);
	ACCESS(.tid = 1, .samples = 100, .width = 16, MODIFIED);
	assert_verdict(profile, SHARING_TRUE,
		       "worker-0 writes stats.at8 (offset 8), which thread worker-1 reads");
}

TEST(a_lock_and_the_data_beside_it_are_shared_truly)
{
	PROFILE;

	for (int tid = 0; tid < 2; tid++) {
		made_increments(profile, tid, 0, 50);
		ACCESS(.tid = tid, .samples = 500, .offset = 8, .width = 8, .is_store = true);
	}
	assert_verdict(profile, SHARING_TRUE, "both write");
}

/* Each end of a queue misses on its own index, and then hits on the other's. */
TEST(a_load_that_hits_turns_the_verdict)
{
	PROFILE;

	made_increments(profile, 0, 0, 100);
	made_increments(profile, 1, 8, 100);
	ACCESS(.tid = 0, .samples = 100, .offset = 8, .width = 8, .hit = true);
	ACCESS(.tid = 1, .samples = 100, .offset = 0, .width = 8, .hit = true);
	assert_verdict(profile, SHARING_TRUE, "True sharing");
}

TEST(a_reader_beside_a_writer_is_named_as_one)
{
	PROFILE;

	ACCESS(.tid = 0, .samples = 30, .offset = 8, .width = 4, .is_store = true);
	ACCESS(.tid = 1, .samples = 30, .offset = 4, .width = 4, MODIFIED);
	assert_verdict(profile, SHARING_FALSE,
		       "worker-0 writes stats.at8 (offset 8) and thread worker-1 reads stats.at4");
}

TEST(too_little_evidence_of_either_side_is_unclear)
{
	PROFILE;

	ACCESS(.tid = 0, .samples = LEAST_CONTENDED - 1, .width = 8, MODIFIED);
	ACCESS(.tid = 1, .samples = 1, .offset = 8, .width = 8, .is_store = true);
	assert_verdict(profile, SHARING_UNCLEAR, "too few samples found it modified");
	ACCESS(.tid = 0, .samples = 100, .width = 8, MODIFIED);
	assert_verdict(profile, SHARING_UNCLEAR, "too few samples show who writes it");
}

TEST(one_thread_that_moves_and_threads_that_follow_each_other_do_not_share)
{
	PROFILE;

	ACCESS(.tid = 0, .samples = 50, .width = 8, MODIFIED, .until_ms = 400);
	ACCESS(.tid = 0, .samples = 50, .width = 8, .is_store = true, .until_ms = 400);
	assert_verdict(profile, SHARING_UNCLEAR, "no other thread");
	ACCESS(.tid = 1, .samples = 50, .offset = 8, .width = 8, MODIFIED, .from_ms = 500);
	ACCESS(.tid = 1, .samples = 50, .offset = 8, .width = 8, .is_store = true, .from_ms = 500);
	assert_verdict(profile, SHARING_UNCLEAR, "no other thread");
}

TEST(without_widths_only_accesses_a_word_apart_are_called_disjoint)
{
	for (uint64_t offset = 4; offset <= 8; offset += 4) {
		PROFILE;

		ACCESS(.tid = 0, .samples = 50, .undecoded = true, .is_store = true);
		ACCESS(.tid = 1, .samples = 50, .offset = offset, .undecoded = true, MODIFIED);
		assert_verdict(profile, offset == 8 ? SHARING_FALSE : SHARING_UNCLEAR,
			       offset == 8 ? "a wide one would overlap" : "widths");
	}
}

TEST(a_message_is_not_false_sharing_although_only_its_first_load_is_seen)
{
	uint64_t seed = 1;
	int wrong = 0;

	/* One thread writes all eight words, and another misses on the first and hits on the rest.
	 */
	for (int round = 0; round < 400; round++) {
		PROFILE;
		uint64_t stores[8] = {};

		for (int i = 0; i < 3 + round % 100; i++)
			stores[made_random(&seed, ARRAY_SIZE(stores))]++;
		for (size_t word = 0; word < ARRAY_SIZE(stores); word++)
			ACCESS(.samples = stores[word], .offset = 8 * word, .width = 8,
			       .is_store = true);
		ACCESS(.tid = 1, .samples = 500, .width = 8, MODIFIED);
		wrong += verdict_of(profile, (char[VERDICT_TEXT_SIZE]){ 0 }) == SHARING_FALSE;
	}
	assert_in_range(wrong, 0, 8);
}

TEST(a_setting_that_seldom_changes_beside_a_busy_counter_is_shared_falsely)
{
	PROFILE;

	ACCESS(.tid = 1, .samples = 500, .width = 8, MODIFIED);
	ACCESS(.tid = 0, .samples = 5, .width = 8, .is_store = true);
	for (uint64_t offset = 8; offset < CACHE_LINE_BYTES; offset += 8)
		ACCESS(.tid = 0, .samples = 5, .offset = offset, .width = 8, .is_store = true);
	assert_verdict(profile, SHARING_UNCLEAR, "may read the rest");
	ACCESS(.tid = 0, .samples = 500, .offset = 8, .width = 8, .is_store = true);
	assert_verdict(profile, SHARING_FALSE, "worker-0 writes stats.at8");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			writers_of_different_bytes_share_falsely_even_beside_a_rare_reader_of_both),
		cmocka_unit_test(a_wide_access_overlaps_its_neighbour),
		cmocka_unit_test(a_lock_and_the_data_beside_it_are_shared_truly),
		cmocka_unit_test(a_load_that_hits_turns_the_verdict),
		cmocka_unit_test(a_reader_beside_a_writer_is_named_as_one),
		cmocka_unit_test(too_little_evidence_of_either_side_is_unclear),
		cmocka_unit_test(
			one_thread_that_moves_and_threads_that_follow_each_other_do_not_share),
		cmocka_unit_test(without_widths_only_accesses_a_word_apart_are_called_disjoint),
		cmocka_unit_test(
			a_message_is_not_false_sharing_although_only_its_first_load_is_seen),
		cmocka_unit_test(
			a_setting_that_seldom_changes_beside_a_busy_counter_is_shared_falsely),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
