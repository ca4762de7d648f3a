// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "pprof/pprof.h"
#include "profile/merge.h"
#include "tests/unit/profile/made_data.h"
#include "tests/unit/report/written.h"

#define STORED "tests/unit/profile/version-2-data.pb.gz"

static void assert_same_views(const struct profile *a, const struct profile *b)
{
	for (enum view view = VIEW_DATA; view <= VIEW_SHARING; view++) {
		CLEANUP(freep) char *first = table_of(a, view);
		CLEANUP(freep) char *second = table_of(b, view);

		assert_string_equal(first, second);
	}
}

TEST(a_random_subset_gives_shares_and_each_object_its_levels)
{
	CLEANUP(profile_freep) struct profile *story = made_data_story(CONTENTION_SEEN, 0);
	CLEANUP(json_decrefp) json_t *data = json_of(story, VIEW_DATA, 0);
	CLEANUP(json_decrefp) json_t *functions = json_of(story, VIEW_FUNCTIONS, 0);

	assert_json(data, "rows.0.object", "\"[mapped by make_table]\"");
	assert_json(data, "rows.0.counts.mem-loads", "0.6");
	assert_json(data, "rows.0.levels.remote-ram", "1.0");
	assert_json(data, "rows.0.touched", "104857600");
	assert_json(data, "rows.1.size", "null");
	assert_json(data, "rows.2.modified_share", "1.0");
	assert_json(data, "events.0.total", "null");
	assert_json(functions, "rows.0.self.mem-loads", "1.0");
	assert_json(functions, "warnings.0.code", "\"shares-only\"");
}

TEST(a_mapping_goes_by_the_allocators_caller_and_no_two_rows_look_the_same)
{
	static const char *const stacks[] = {
		"main load grow malloc _int_malloc sysmalloc sysmalloc_mmap.constprop.0 mmap64",
		"main parse grow __libc_realloc mremap_chunk mremap",
		"__libc_start_main __fopen __libc_calloc sysmalloc mmap",
	};
	CLEANUP(profile_freep) struct profile *profile = made_data_profile(CONTENTION_SEEN);
	CLEANUP(json_decrefp) json_t *data = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(stacks); i++) {
		const struct data_object object = {
			.name = "[anonymous]",
			.made_by = made_stack(profile, stacks[i], STACK_COMPLETE),
			.class = DATA_ANONYMOUS,
		};

		made_access(profile, (struct made_access){ profile_object(profile, object),
							   .samples = 30 - i });
	}
	data = json_of(profile, VIEW_DATA, 0);
	assert_json(data, "rows.0.object", "\"[mapped by grow]\"");
	assert_json(data, "rows.1.object", "\"[mapped by grow] #2\"");
	assert_json(data, "rows.2.object", "\"[mapped by __fopen]\"");
}

TEST(the_summary_names_false_sharing_small_pages_and_remote_memory)
{
	CLEANUP(profile_freep) struct profile *story = made_data_story(CONTENTION_SEEN, 0);
	CLEANUP(freep) char *text = table_of(story, VIEW_SUMMARY);

	assert_contains(text, "on one cache line. That line has 20% of the loads that missed.\n"
			      "  next: give each its own 64 bytes.");
	assert_contains(text,
			"60% of the sampled loads missed the TLB in [mapped by make_table] of "
			"server (pid 100), which has 1024 MiB and no huge pages.");
	assert_contains(text, "75% came from another NUMA node");
}

TEST(huge_pages_and_mostly_local_memory_are_no_finding)
{
	CLEANUP(profile_freep) struct profile *story = made_data_story(CONTENTION_SEEN, 90);
	CLEANUP(freep) char *text = NULL;

	made_access(story, (struct made_access){ .samples = 401, .source.level = MEMORY_RAM });
	text = table_of(story, VIEW_SUMMARY);
	assert_null(strstr(text, "huge pages"));
	assert_null(strstr(text, "NUMA"));
}

TEST(a_cpu_that_cannot_show_contention_does_not_report_none)
{
	CLEANUP(profile_freep) struct profile *blind = made_data_story(CONTENTION_UNSEEN, 0);
	CLEANUP(json_decrefp) json_t *data = json_of(blind, VIEW_DATA, 0);
	CLEANUP(freep) char *before = table_of(blind, VIEW_SHARING);
	CLEANUP(freep) char *after = NULL;

	assert_contains(before, "cannot show contention");
	assert_json(data, "rows.0.modified_share", "null");
	blind->snapshot->events[MADE_LOADS].contention = CONTENTION_SEEN;
	after = table_of(blind, VIEW_SHARING);
	assert_contains(after, "none of the 800 sampled loads found its line modified");
}

TEST(a_stored_profile_and_a_copy_have_the_same_objects_and_lines)
{
	CLEANUP(profile_freep) struct profile *story = made_data_story(CONTENTION_SEEN, 0);
	CLEANUP(profile_freep) struct profile *copy = profile_new_like(story);
	CLEANUP(profile_freep) struct profile *stored = NULL;
	CLEANUP(profile_freep) struct profile *decoded = NULL;
	CLEANUP(freep) void *bytes = NULL;
	size_t size;

	assert_int_equal(pprof_read(STORED, &stored, NULL), 0);
	assert_same_views(story, stored);
	assert_int_equal(pprof_encode(story, &bytes, &size, NULL), 0);
	assert_int_equal(pprof_decode(bytes, size, "it", &decoded, NULL), 0);
	assert_same_views(story, decoded);
	assert_int_equal(profile_merge(copy, story, NULL, NULL), 0);
	assert_same_views(story, copy);
}

TEST(loads_without_a_level_are_no_evidence_against_contention)
{
	CLEANUP(profile_freep) struct profile *profile = made_data_profile(CONTENTION_SEEN);
	CLEANUP(json_decrefp) json_t *sharing = NULL;

	made_access(profile, (struct made_access){ .samples = 5000 });
	made_access(profile, (struct made_access){ .samples = 7, .source.level = MEMORY_RAM });
	sharing = json_of(profile, VIEW_SHARING, 0);
	assert_json(sharing, "warnings.1.code", "\"few-loads\"");
}

TEST(a_size_that_adds_up_mappings_says_how_many)
{
	CLEANUP(profile_freep) struct profile *profile = made_data_profile(CONTENTION_SEEN);
	const struct data_object buffers = {
		.name = "[anonymous]", .size = 3200 * MIB, .mappings = 100, .class = DATA_ANONYMOUS
	};
	CLEANUP(freep) char *data = NULL;
	CLEANUP(freep) char *summary = NULL;

	made_access(profile, (struct made_access){ profile_object(profile, buffers), .samples = 600,
						   .source = { MEMORY_RAM, .tlb_miss = true } });
	data = table_of(profile, VIEW_DATA);
	summary = table_of(profile, VIEW_SUMMARY);
	assert_contains(data, "SIZE  MAPS");
	assert_contains(summary, "which has 100 mappings of about 32 MiB and no huge pages");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_random_subset_gives_shares_and_each_object_its_levels),
		cmocka_unit_test(
			a_mapping_goes_by_the_allocators_caller_and_no_two_rows_look_the_same),
		cmocka_unit_test(the_summary_names_false_sharing_small_pages_and_remote_memory),
		cmocka_unit_test(huge_pages_and_mostly_local_memory_are_no_finding),
		cmocka_unit_test(a_cpu_that_cannot_show_contention_does_not_report_none),
		cmocka_unit_test(a_stored_profile_and_a_copy_have_the_same_objects_and_lines),
		cmocka_unit_test(loads_without_a_level_are_no_evidence_against_contention),
		cmocka_unit_test(a_size_that_adds_up_mappings_says_how_many),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
