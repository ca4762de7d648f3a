// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "base/moment.h"

/* 2026-03-10 09:30:00 in Berlin. Its clocks go forward on 29 March, and back on 25 October. */
#define NOW (UINT64_C(1773131400) * NS_PER_S)
#define BERLIN "CET-1CEST,M3.5.0,M10.5.0/3"

static struct cacheblame_error err;
static struct time_range range;

static const char *parsed(const char *since, const char *until)
{
	static char text[2 * MOMENT_TEXT_SIZE];

	setenv("TZ", BERLIN, 1);
	if (time_range_parse(since, until, NOW, &range, &err)) {
		assert_true(err.bad_usage);
		return err.message;
	}
	return since && until ? time_range_format(range, text)
			      : moment_format(range.since_ns ?: range.until_ns, text);
}

TEST(every_spelling_of_one_moment_agrees)
{
	static const char *const spellings[] = {
		"03:00",
		"3:00:00",
		"today 03:00",
		"2026-03-10 03:00",
		"2026-03-10T03:00:00",
		"2026-03-10T02:00:00Z",
		"2026-03-10t02:00:00.000z",
		"2026-03-09T21:00:00-05:00",
		"2026-03-10 07:30 +0530",
		"2026-03-10 03:00:00 +01:00",
		"02:00 UTC",
		"21:00-05",
		"@1773108000",
		"1773108000",
		"1773108000000",
		"6h30m",
		"-390m",
		"now-6.5h",
		"6 hours 30 minutes ago",
		"390 min ago",
	};

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		if (!streq(parsed(spellings[i], NULL), "2026-03-10 03:00:00 +01:00"))
			fail_msg("%s gives %s", spellings[i], parsed(spellings[i], NULL));
		assert_int_equal(range.since_ns, UINT64_C(1773108000) * NS_PER_S);
		assert_int_equal(range.until_ns, 0);
	}
	parsed(NULL, "2026-03-10T02:00:00.25Z");
	assert_int_equal(range.until_ns, UINT64_C(1773108000250) * NS_PER_MS);
}

TEST(a_time_of_day_is_the_last_such_and_an_end_follows_its_start)
{
	assert_string_equal(parsed("23:00", NULL), "2026-03-09 23:00:00 +01:00");
	assert_string_equal(parsed("03:00", "03:15"), "2026-03-10 03:00:00 to 03:15:00 +01:00");
	assert_string_equal(parsed("09:00", "10:00"), "2026-03-10 09:00:00 to 10:00:00 +01:00");
	assert_string_equal(parsed("23:50", "00:10"),
			    "2026-03-09 23:50:00 to 2026-03-10 00:10:00 +01:00");
	assert_string_equal(parsed("2026-03-01 03:00", "23:30"),
			    "2026-03-01 03:00:00 to 23:30:00 +01:00");
	assert_string_equal(parsed("03:00", "2026-03-01 04:00"),
			    "2026-03-01 03:00:00 to 04:00:00 +01:00");
	assert_string_equal(parsed("yesterday", "today"),
			    "2026-03-09 00:00:00 to 2026-03-10 00:00:00 +01:00");
	assert_contains(parsed("03:10", "03:00"), "before its start");
	assert_contains(parsed("now", "1h ago"), "not after its start");
}

TEST(a_change_of_the_clocks_is_not_guessed_at)
{
	assert_contains(parsed("2026-03-29 02:30", NULL), "skipped");
	assert_contains(parsed("2026-10-25 02:30", NULL), "twice");
	assert_string_equal(err.remedy,
			    "give '2026-10-25 02:30:00 +02:00' or '2026-10-25 02:30:00 +01:00'");
	assert_string_equal(parsed("2026-03-29 01:00", "04:00"),
			    "2026-03-29 01:00:00 +01:00 to 2026-03-29 04:00:00 +02:00");
	assert_int_equal(range.until_ns - range.since_ns, 7200 * NS_PER_S);
}

TEST(what_is_no_time_is_refused)
{
	static const char *const texts[] = {
		"",
		"3",
		"0300",
		"24:00",
		"03:60",
		"03:00pm",
		"03:00 CET",
		"03:00+1",
		"1x",
		"5ms",
		"1 month ago",
		"ago",
		"@",
		"@99999999999999999999",
		"2026-03-10T",
		"10/03/2026",
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		assert_contains(parsed(texts[i], NULL), "is not a time");
	assert_contains(parsed("2026-02-30", NULL), "the calendar lacks it");
	assert_contains(parsed("9999-01-01", NULL), "between 1970 and");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_spelling_of_one_moment_agrees),
		cmocka_unit_test(a_time_of_day_is_the_last_such_and_an_end_follows_its_start),
		cmocka_unit_test(a_change_of_the_clocks_is_not_guessed_at),
		cmocka_unit_test(what_is_no_time_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
