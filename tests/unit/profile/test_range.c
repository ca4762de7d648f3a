// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "collect/rows.h"
#include "pprof/pprof.h"
#include "pprof/range.h"
#include "tests/unit/events/fake_machine.h"
#include "tests/unit/profile/made.h"

/* So many seconds after 2026-03-10 03:00:00 UTC. */
#define AT(seconds) ((uint64_t)(INT64_C(1773111600) + (seconds)) * NS_PER_S)

static char folder[PATH_MAX], last_path[2 * PATH_MAX];
static struct cacheblame_error err;
static struct profile *sum;

static int make_folder(void **state UNUSED)
{
	snprintf(folder, sizeof(folder), "%s/kept", fake_intel(85));
	fake_file("/kept/README", "%s", "not a profile");
	setenv("TZ", "UTC", 1);
	tzset();
	return 0;
}

/* Ten seconds with `samples` samples. Without a name, it gets the one that `serve` would give. */
static void store(int64_t start_s, uint64_t samples, const char *name, const char *event)
{
	CLEANUP(profile_freep) struct profile *profile = made_profile();
	char stored[STORED_NAME_SIZE];

	made_samples(profile, made_process(7, "web", "/web"),
		     made_stack(profile, "main", STACK_COMPLETE), MADE_MISSES, samples);
	profile->snapshot->wall_ns = AT(start_s);
	profile->snapshot->duration_ns = 10 * NS_PER_S;
	assert_int_equal(warnings_add(&profile->snapshot->warnings, "busy", "at %d", (int)start_s),
			 0);
	if (event)
		snprintf(profile->snapshot->events[MADE_INSTRUCTIONS].name,
			 sizeof(profile->snapshot->events->name), "%s", event);
	snprintf(last_path, sizeof(last_path), "%s/%s", folder,
		 name ?: stored_profile_name(AT(start_s + 11), stored));
	assert_int_equal(pprof_write(profile, last_path, NULL), 0);
}

/* The samples in the range, or a negative errno. */
static int64_t load(uint64_t since_ns, uint64_t until_ns)
{
	CLEANUP(profile_files_free) struct profile_files files = {};
	int ret = profile_files_add(&files, folder, &err);

	profile_free(take(sum));
	ret = ret
		      ?: profiles_load_range(&files, (struct time_range){ since_ns, until_ns },
					     NULL, &sum, &err);
	return ret
		       ?: (int64_t)(snapshot_total(sum->snapshot, MADE_MISSES, NULL).value /
				    MADE_PERIOD);
}

static const char *warning(const char *code)
{
	array_for_each(each, &sum->snapshot->warnings.list) {
		if (streq(each->code, code))
			return each->message;
	}
	return "";
}

TEST(the_range_takes_what_it_touches_and_says_how_little_that_is)
{
	for (int i = -1; i < 5; i++)
		store(INT64_C(300) * i, 2 << (i + 1), NULL, NULL);
	assert_int_equal(load(AT(0), AT(900)), 4 + 8 + 16);
	assert_contains(warning("range-sampled"),
			"30.0 s (3.33%) of the time from 2026-03-10 03:00:00 to 03:15:00 UTC");
	assert_string_equal(warning("range-gap"), "");
	assert_string_equal(warning("range-exceeded"), "");

	assert_int_equal(load(AT(4), AT(303)), 4 + 8);
	assert_contains(warning("range-exceeded"), "11.0 s outside");
	assert_int_equal(load(AT(300), AT(310)), 8);
	assert_int_equal(sum->nr_merged, 0);
	assert_int_equal(sum->snapshot->warnings.list.len, 1);

	assert_int_equal(load(0, 0), 126);
	assert_int_equal(sum->range.since_ns, AT(-300));
	assert_int_equal(sum->range.until_ns, AT(1210));
	assert_string_equal(warning("busy"), "at -300 (and 5 more like this)");
}

TEST(a_gap_is_named_between_profiles_and_at_either_end)
{
	static const int starts[] = { 0, 300, 600, 1200, 1500 };

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		store(starts[i], 1, NULL, NULL);
	assert_int_equal(load(AT(0), AT(1800)), 5);
	assert_contains(warning("range-gap"), "none from 2026-03-10 03:10:10 to 03:20:00 UTC");
	assert_int_equal(load(AT(-3600), AT(600)), 2);
	assert_contains(warning("range-gap"), "none from 2026-03-10 02:00:00 to 03:00:00 UTC");
	assert_int_equal(load(AT(0), AT(3600)), 5);
	assert_contains(warning("range-gap"), "03:25:10 to 04:00:00 UTC; that is the longest of 2");
}

TEST(an_empty_range_says_where_the_nearest_are)
{
	store(0, 1, "z.pb.gz", NULL);
	store(600, 2, "a.pb.gz", NULL);
	assert_int_equal(load(AT(10), AT(600)), -ENOENT);
	assert_string_equal(err.message,
			    "there is no profile from 2026-03-10 03:00:10 to 03:10:00 UTC");
	assert_contains(err.remedy, "ended at 2026-03-10 03:00:10 UTC");
	assert_contains(err.remedy, "is of 2026-03-10 03:10:00 UTC");
	assert_int_equal(load(0, 0), 3);
	assert_int_equal(sum->snapshot->wall_ns, AT(0));
}

TEST(a_half_written_file_is_left_out_and_said_unless_it_is_far_off)
{
	store(0, 1, NULL, NULL);
	store(7200, 2, NULL, NULL);
	store(7500, 4, NULL, NULL);
	assert_int_equal(truncate(last_path, 100), 0);
	assert_int_equal(load(AT(0), AT(9000)), 3);
	assert_contains(warning("profiles-skipped"), last_path);
	assert_int_equal(load(AT(0), AT(10)), 1);
	assert_string_equal(warning("profiles-skipped"), "");
	assert_int_equal(load(AT(7400), AT(9000)), -ENOENT);
	assert_contains(err.message, last_path);
}

TEST(a_change_of_events_is_refused_with_its_time)
{
	store(0, 1, NULL, NULL);
	store(300, 2, NULL, NULL);
	store(600, 4, NULL, "cycles");
	store(900, 8, NULL, "cycles");
	assert_int_equal(load(AT(0), AT(1000)), -EINVAL);
	assert_contains(err.message, "the events differ");
	assert_contains(err.remedy, "changed by 2026-03-10 03:10:00 UTC");
	assert_int_equal(load(AT(0), AT(600)), 3);
	assert_int_equal(load(AT(600), AT(1000)), 12);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(the_range_takes_what_it_touches_and_says_how_little_that_is,
				       make_folder),
		cmocka_unit_test_setup(a_gap_is_named_between_profiles_and_at_either_end,
				       make_folder),
		cmocka_unit_test_setup(an_empty_range_says_where_the_nearest_are, make_folder),
		cmocka_unit_test_setup(
			a_half_written_file_is_left_out_and_said_unless_it_is_far_off, make_folder),
		cmocka_unit_test_setup(a_change_of_events_is_refused_with_its_time, make_folder),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
