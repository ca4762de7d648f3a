// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include <sys/stat.h>

#include "analysis/weighted_stacks.h"
#include "collect/rows.h"
#include "pprof/load.h"
#include "pprof/pprof.h"
#include "tests/unit/profile/made.h"

#define STORY_MISSES UINT64_C(1512030)
#define CONTAINER "4f9a0c1be2d34f9a0c1be2d34f9a0c1be2d34f9a0c1be2d34f9a0c1be2d34f9a"

/* Writes `first` and `second`, which may be NULL, loads them, and frees them. */
static int load(struct profile *first, struct profile *second, struct profile_filter filter,
		struct profile **result, struct cacheblame_error *err)
{
	char directory[] = "/tmp/cacheblame-test-XXXXXX", names[2][64];
	const char *const paths[] = { names[0], names[1] };
	struct profile *parts[] = { first, second };
	size_t nr_parts = second ? 2 : 1;
	struct stat status;
	int ret;

	assert_non_null(mkdtemp(directory));
	for (size_t i = 0; i < nr_parts; i++) {
		snprintf(names[i], sizeof(names[i]), "%s/%zu.pb.gz", directory, i);
		assert_int_equal(pprof_write(parts[i], paths[i], NULL), 0);
		assert_int_equal(stat(paths[i], &status), 0);
		assert_int_equal(status.st_mode & 0777, 0600);
		profile_free(parts[i]);
	}
	ret = profiles_load(paths, nr_parts, &filter, result, err);
	for (size_t i = 0; i < nr_parts; i++)
		unlink(paths[i]);
	rmdir(directory);
	return ret;
}

static struct profile *story_on(const char *host)
{
	struct profile *story = made_story();

	snprintf(story->recording.host, sizeof(story->recording.host), "%s", host);
	return story;
}

static struct stack_value series_of(const struct profile *profile, const char *value)
{
	CLEANUP(weighted_stacks_free) struct weighted_stacks weighted = {};
	struct sample_type sample_type;

	assert_int_equal(sample_type_find(profile, value, &sample_type, NULL), 0);
	assert_int_equal(weighted_stacks_open(&weighted, profile, sample_type), 0);
	return weighted.values[weighted.primary];
}

TEST(the_same_pid_on_two_hosts_stays_two_processes)
{
	CLEANUP(victims_free) struct victims victims = {};
	CLEANUP(profile_freep) struct profile *sum = NULL;

	assert_int_equal(load(story_on("a"), story_on("b"), (struct profile_filter){}, &sum, NULL),
			 0);
	assert_int_equal(dict_len(&sum->snapshot->tasks), 6);
	assert_int_equal(dict_len(&sum->stacks), 8);
	assert_int_equal(snapshot_total(sum->snapshot, MADE_MISSES, NULL).value, 2 * STORY_MISSES);
	assert_int_equal(series_of(sum, "misses").whole.weight, 2 * STORY_MISSES);
	assert_int_equal(series_of(sum, "reload").whole.weight, 2 * 256000);
	assert_int_equal(sum->snapshot->warnings.list.len, 0);

	assert_int_equal(victims_estimate(&victims, sum->snapshot, 0, CACHEBLAME_BY_PROCESS,
					  RELOAD_OF_COUNTS),
			 0);
	for (int i = 0; i < 2; i++) {
		const struct victim *web = victims.list.at[i];

		assert_int_equal(web->evictors.len, 2);
		array_for_each(evictor, &web->evictors)
			assert_string_equal(web->owner.host, evictor->owner.host);
	}
}

TEST(one_recording_given_twice_is_warned_of)
{
	CLEANUP(profile_freep) struct profile *sum = NULL;

	assert_int_equal(load(made_story(), made_story(), (struct profile_filter){}, &sum, NULL),
			 0);
	assert_int_equal(dict_len(&sum->snapshot->tasks), 3);
	assert_true(warnings_have(&sum->snapshot->warnings, "merged-twice"));
}

static bool warns_of_overlap(struct profile *second, int64_t after_first_ns)
{
	CLEANUP(profile_freep) struct profile *sum = NULL;
	struct profile *first = story_on("a");

	second->snapshot->wall_ns = first->snapshot->wall_ns + after_first_ns;
	assert_int_equal(load(first, second, (struct profile_filter){}, &sum, NULL), 0);
	return warnings_have(&sum->snapshot->warnings, "merged-overlap");
}

TEST(recordings_of_one_process_at_one_time_are_warned_of)
{
	CLEANUP(profile_freep) struct profile *story = made_story();
	int64_t length_ns = (int64_t)story->snapshot->duration_ns;

	assert_true(warns_of_overlap(story_on("a"), length_ns - 1));
	assert_true(warns_of_overlap(story_on("a"), 1 - length_ns));
	assert_false(warns_of_overlap(story_on("a"), length_ns));
	assert_false(warns_of_overlap(story_on("a"), -length_ns));
	assert_false(warns_of_overlap(story_on("b"), 1));
}

TEST(a_sum_of_two_frequencies_says_that_it_shows_one)
{
	for (uint64_t frequency = 99; frequency <= 100; frequency++) {
		struct profile *first = story_on("a"), *second = story_on("b");
		CLEANUP(profile_freep) struct profile *sum = NULL;

		first->recording.frequency = 99;
		second->recording.frequency = frequency;
		assert_int_equal(load(first, second, (struct profile_filter){}, &sum, NULL), 0);
		assert_int_equal(warnings_have(&sum->snapshot->warnings, "merged-frequencies"),
				 frequency != 99);
	}
}

static void assert_not_merged(struct profile *other, const char *reason)
{
	struct cacheblame_error err;
	struct profile *sum;

	assert_int_equal(load(made_story(), other, (struct profile_filter){}, &sum, &err), -EINVAL);
	assert_contains(err.message, reason);
	assert_contains(err.message, "1.pb.gz");
	assert_contains(err.remedy, "try: ");
}

TEST(profiles_that_measure_different_things_are_not_merged)
{
	struct profile *other = made_profile();

	snprintf(other->snapshot->events[0].name, sizeof(other->snapshot->events[0].name),
		 "faults");
	assert_not_merged(other, "faults,cache-references");
	other = made_profile();
	other->snapshot->events[0].level = LEVEL_L2;
	assert_not_merged(other, "event of L2");
	other = made_profile();
	other->snapshot->events[0].source = SOURCE_SIMULATED;
	assert_not_merged(other, "simulated");
	other = made_profile();
	other->recording.mode = CACHEBLAME_MODE_ON_CPU;
	assert_not_merged(other, "`mode` on-cpu");
	other = made_profile();
	other->snapshot->sampling[0].has_blame = false;
	assert_not_merged(other, "has blame");
}

TEST(a_filter_narrows_counts_samples_and_waits_but_keeps_evictors)
{
	const struct profile_filter web = { .pids = (int[]){ 100 }, .nr_pids = 1 };
	CLEANUP(victims_free) struct victims victims = {};
	CLEANUP(profile_freep) struct profile *profile = NULL;

	assert_int_equal(load(made_story(), NULL, web, &profile, NULL), 0);
	assert_int_equal(snapshot_total(profile->snapshot, MADE_MISSES, NULL).value, 512000);
	assert_int_equal(profile->snapshot->sampling[MADE_MISSES].weight, 512000);
	assert_int_equal(profile->snapshot->sampling[MADE_MISSES].lost, 0);
	assert_int_equal(series_of(profile, "waits").whole.weight, 2000);
	assert_int_equal(victims_estimate(&victims, profile->snapshot, 0, CACHEBLAME_BY_PROCESS,
					  RELOAD_OF_COUNTS),
			 0);
	assert_string_equal(victim_main_evictor(victims.list.at[0])->owner.comm, "batch");
}

TEST(a_cgroup_is_named_by_path_unit_pattern_or_container)
{
	static const struct {
		const char *wanted;
		bool matches;
	} cases[] = {
		{ "/", true },
		{ "/system.slice", true },
		{ "/system.slice/", true },
		{ "/sys/fs/cgroup/system.slice", true },
		{ "system.slice", true },
		{ "docker-*.scope", true },
		{ "4f9a0c", true },
		{ "init", true },
		{ "/system", false },
		{ "/init", false },
		{ "9a0c", false },
		{ "slice", false },
	};
	const struct owner owner =
		made_process(1, "a", "/system.slice/docker-" CONTAINER ".scope/init");

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct profile_filter filter = { .cgroups = &cases[i].wanted,
						       .nr_cgroups = 1 };

		if (filter_admits(&filter, NULL, &owner) != cases[i].matches)
			fail_msg("wrong for %s", cases[i].wanted);
	}
}

TEST(a_name_that_the_kernel_cut_short_matches_the_whole_one)
{
	const char *const wanted[] = { "systemd-journald" };
	const struct profile_filter filter = { .comms = wanted, .nr_comms = 1 };
	const struct owner cut = made_process(1, "systemd-journal", "/");
	const struct owner other = made_process(2, "systemd", "/");

	assert_true(filter_admits(&filter, NULL, &cut));
	assert_false(filter_admits(&filter, NULL, &other));
}

TEST(a_function_filter_narrows_stacks_and_says_that_counts_stay_whole)
{
	static const struct {
		const char *pattern;
		uint64_t misses;
	} cases[] = {
		{ "find", 307200 },
		{ "^(parse|scan)$", 1153600 },
		{ "read", 51200 },
		{ "[cut: no frame pointer]", 51200 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct profile_filter filter = { .function = cases[i].pattern };
		CLEANUP(profile_freep) struct profile *profile = NULL;

		assert_int_equal(load(made_story(), NULL, filter, &profile, NULL), 0);
		assert_int_equal(series_of(profile, "misses").shown.weight, cases[i].misses);
		assert_int_equal(series_of(profile, "misses").whole.weight, STORY_MISSES);
		/* "read" is a function, so it does not also match the wait in pipe_read. */
		assert_int_equal(series_of(profile, "waits").shown.weight, 0);
		assert_true(warnings_have(&profile->snapshot->warnings, "function-filter"));
	}
}

TEST(the_name_for_no_stack_is_a_function_and_not_a_set_of_letters)
{
	const struct profile_filter filter = { .function = "[no stack]" };
	CLEANUP(profile_freep) struct profile *profile = NULL;
	struct profile *story = made_story();

	made_samples(story, made_process(1, "bare", "/"), made_stack(story, "", STACK_COMPLETE),
		     MADE_MISSES, 7);
	assert_int_equal(load(story, NULL, filter, &profile, NULL), 0);
	assert_int_equal(series_of(profile, "samples").shown.weight, 7);
}

TEST(a_filter_that_leaves_nothing_is_an_error)
{
	const struct profile_filter pid = { .pids = (int[]){ 7 }, .nr_pids = 1 };
	struct cacheblame_error err;
	struct profile *profile;

	assert_int_equal(load(made_story(), NULL, pid, &profile, &err), -ENOENT);
	assert_int_equal(load(made_story(), NULL, (struct profile_filter){ .function = "lookpu" },
			      &profile, &err),
			 -ENOENT);
	assert_contains(err.remedy, "lookup");
	assert_int_equal(load(made_story(), NULL, (struct profile_filter){ .function = "(" },
			      &profile, &err),
			 -EINVAL);
	assert_true(err.bad_usage);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_same_pid_on_two_hosts_stays_two_processes),
		cmocka_unit_test(one_recording_given_twice_is_warned_of),
		cmocka_unit_test(recordings_of_one_process_at_one_time_are_warned_of),
		cmocka_unit_test(a_sum_of_two_frequencies_says_that_it_shows_one),
		cmocka_unit_test(profiles_that_measure_different_things_are_not_merged),
		cmocka_unit_test(a_filter_narrows_counts_samples_and_waits_but_keeps_evictors),
		cmocka_unit_test(a_cgroup_is_named_by_path_unit_pattern_or_container),
		cmocka_unit_test(a_name_that_the_kernel_cut_short_matches_the_whole_one),
		cmocka_unit_test(a_function_filter_narrows_stacks_and_says_that_counts_stay_whole),
		cmocka_unit_test(the_name_for_no_stack_is_a_function_and_not_a_set_of_letters),
		cmocka_unit_test(a_filter_that_leaves_nothing_is_an_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
