// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "base/clock.h"
#include "tests/unit/analysis/scene.h"
#include "tests/unit/output/page.h"
#include "tests/unit/profile/made_data.h"
#include "tests/unit/report/written.h"

static char *in_full(const struct profile *profile)
{
	return written(profile, (struct report_request){ .verbose = true }, (struct output){});
}

static size_t count_of(const char *text, const char *part)
{
	size_t count = 0;

	for (; (text = strstr(text, part)); text++)
		count++;
	return count;
}

static struct owner app(int pid)
{
	return made_process(pid, "app", "/app");
}

/* Each lasts a millisecond. */
static void add_waits(struct profile *profile, int pid, const char *frames, uint64_t waits)
{
	const struct site_key key = { .owner = app(pid),
				      .stack = made_stack(profile, frames, STACK_COMPLETE) };

	made_waits(profile, (struct made_waits){ key, .waits = waits });
}

TEST(the_summary_splits_each_process_and_leaves_the_unknown_absent)
{
	CLEANUP(profile_freep) struct profile *story = made_story();
	CLEANUP(json_decrefp) json_t *report = json_of(story, VIEW_SUMMARY, 0);

	assert_json(report, "rows.0.reload", "{\"cache-misses\":0}");
	assert_json(report, "rows.1.counts.cache-misses", "512000");
	assert_json(report, "rows.1.split.cache-misses.steady", "256000");
	assert_json(report, "rows.1.split.cache-misses.after_preemption", "256000");
	assert_json(report, "rows.1.split.cache-misses.after_sleep", "0");
	assert_json(report, "rows.2.reload", "{\"cache-misses\":null}");
	assert_json(report, "rows.2.split.cache-misses.steady", "null");
	assert_json(report, "rows.2.reload_state", "\"unknown\"");
	assert_json(report, "stacks.on_cpu.ends.broken-chain", "5120");
	assert_json(report, "findings.1.code", "\"reload\"");
}

TEST(the_summary_suggests_dwarf_only_when_most_stacks_end_early)
{
	CLEANUP(profile_freep) struct profile *story = made_story();
	CLEANUP(freep) char *before = in_full(story), *after = NULL;

	assert_contains(before, "96.6% of the stacks of samples are complete");
	assert_contains(before, "3.4%: the frame pointers gave out");
	assert_null(strstr(before, "--unwind dwarf"));
	made_samples(story, made_process(100, "web", "/"),
		     made_stack(story, "memcpy", STACK_BROKEN_CHAIN), MADE_MISSES, 200000);
	after = table_of(story, VIEW_SUMMARY);
	assert_contains(after, "--unwind dwarf");
}

TEST(the_summary_is_not_padded_with_idle_threads)
{
	CLEANUP(profile_freep) struct profile *story = made_story();
	CLEANUP(freep) char *table = NULL, *full = NULL;

	for (int pid = 400; pid < 410; pid++) {
		const struct site_key site = { .owner = made_process(pid, "idler", "/"),
					       .stack = made_stack(story, "k:park",
								   STACK_STILL_WAITING) };

		profile_wait(story, site)->off_cpu_ns = 5000000000;
		snapshot_task(story->snapshot, site.owner)->off_cpu_ns = 5000000000;
	}
	table = table_of(story, VIEW_SUMMARY);
	full = in_full(story);
	assert_contains(full, "(10 more)");
	assert_matches(table, "^ +1.00 s +a CPU +1,000 +~256,000 +web ");
	assert_null(strstr(full, "idler"));
	assert_null(strstr(table, "idler"));
}

TEST(the_usual_summary_fits_a_screen_without_the_columns_that_say_nothing)
{
	CLEANUP(profile_freep) struct profile *profile = made_profile();
	CLEANUP(freep) char *text = NULL;

	add_waits(profile, 1, "main serve k:io_schedule", 900);
	add_waits(profile, 1, "main poll", 100);
	scene_delay(profile->snapshot, SCENE_HOG, 500);
	made_samples(profile, app(1), made_stack(profile, "main lookup", STACK_COMPLETE),
		     MADE_MISSES, 12800);
	made_samples(profile, app(1), made_stack(profile, "main trifle", STACK_COMPLETE),
		     MADE_MISSES, 10);
	text = written(profile, (struct report_request){}, (struct output){ .width = 80 });
	assert_int_equal(count_of(text, "\n* "), 3);
	assert_in_range(count_of(text, "\n"), 1, 24);
	assert_null(strstr(text, "~0"));
	assert_null(strstr(text, "trifle"));
	assert_null(strstr(text, "instructions"));
}

TEST(five_findings_are_shown_by_cost_each_with_a_next_step_and_the_rest_stay_in_reach)
{
	CLEANUP(profile_freep) struct profile *story = made_data_story(CONTENTION_SEEN, 0);
	CLEANUP(freep) char *brief = NULL, *full = NULL;
	CLEANUP(json_decrefp) json_t *report = NULL;
	static const char *const codes[] = { "delay",	      "blocking",      "small-pages",
					     "remote-memory", "false-sharing", "function" };

	story->recording.mode = CACHEBLAME_MODE_BOTH;
	story->snapshot->has_waits = true;
	add_waits(story, 1, "main commit k:io_schedule", 400);
	scene_delay(story->snapshot, SCENE_HOG, 500);
	brief = written(story, (struct report_request){ .path = "my profile" }, (struct output){});
	full = in_full(story);
	report = json_of(story, VIEW_SUMMARY, 0);
	assert_int_equal(count_of(brief, "\n* "), 5);
	assert_int_equal(count_of(brief, "\n  next: "), 5);
	assert_contains(brief, "(and 1 more, with report -v)");
	assert_contains(brief,
			"next: cacheblame report 'my profile' --view off-cpu --function commit\n");
	assert_int_equal(count_of(full, "\n* "), ARRAY_SIZE(codes));
	for (size_t i = 0; i < ARRAY_SIZE(codes); i++) {
		json_t *finding = json_array_get(json_object_get(report, "findings"), i);

		assert_string_equal(json_string_value(json_object_get(finding, "code")), codes[i]);
	}
}

TEST(waits_that_delay_work_come_before_longer_sleeps_and_workers_share_a_row)
{
	CLEANUP(profile_freep) struct profile *profile = made_profile();
	CLEANUP(freep) char *text = NULL;

	for (int pid = 1; pid <= 2; pid++) {
		add_waits(profile, pid, "main poll k:ep_poll", 400);
		add_waits(profile, pid, "main insert __lll_lock_wait k:futex_wait", 20);
		add_waits(profile, pid, "main commit k:vfs_fsync k:__mutex_lock", 200);
	}
	add_waits(profile, 3, "main helper k:nanosleep", 15);
	text = in_full(profile);
	assert_contains(
		text,
		"* app waited about 400 ms for the disk, and ran for 2.63 s; 100% of that wait was in commit < main.");
	assert_matches(text, "400 ms +the disk +400 +app +commit < main\n"
			     " +40.0 ms +a lock +40 +app +insert < main\n"
			     " +800 ms +a wake-up +800 +app +poll < main\n\n");
}

TEST(a_wait_is_placed_where_its_reason_shows_and_is_not_said_twice)
{
	CLEANUP(profile_freep) struct profile *profile = made_profile();
	CLEANUP(freep) char *text = NULL;

	add_waits(profile, 1, "main update ProcSleep WaitLatch k:ep_poll", 400);
	add_waits(profile, 1, "main insert __lll_lock_wait k:futex_wait", 100);
	add_waits(profile, 1, "main read_query WaitLatch k:ep_poll", 400);
	text = table_of(profile, VIEW_SUMMARY);
	assert_contains(text, "80% of that wait was in ProcSleep < update < main.");
	assert_contains(text, "--function ProcSleep\n");
	assert_int_equal(count_of(text, "< update"), 1);
	assert_matches(text, "100 ms +a lock +100 +app +insert < main\n");
	assert_null(strstr(text, "read_query"));
}

TEST(workers_get_rows_only_if_one_stands_out)
{
	for (uint64_t extra = 0; extra <= 5000; extra += 5000) {
		CLEANUP(profile_freep) struct profile *profile = made_profile();
		CLEANUP(freep) char *text = NULL;

		for (int pid = 1; pid <= 4; pid++)
			made_samples(profile, app(pid),
				     made_stack(profile, "main lookup", STACK_COMPLETE),
				     MADE_MISSES, 1000 + (pid == 1 ? extra : 0));
		text = table_of(profile, VIEW_SUMMARY);
		assert_int_equal(count_of(text, "PID"), extra ? 1 : 0);
	}
}

TEST(a_thread_that_waits_for_work_is_no_finding)
{
	static const char *const stacks[] = { "main pthread_cond_wait k:futex_wait",
					      "main k:do_epoll_wait",
					      "main k:io_cqring_wait k:io_schedule",
					      "k:kjournald2 k:io_schedule" };

	for (size_t i = 0; i < ARRAY_SIZE(stacks); i++) {
		CLEANUP(profile_freep) struct profile *profile = made_profile();
		CLEANUP(freep) char *text = NULL;

		add_waits(profile, 1, stacks[i], 900);
		text = table_of(profile, VIEW_SUMMARY);
		assert_contains(text, "No function, wait or neighbour stands out.");
	}
}

TEST(workers_that_delay_each_other_are_one_finding_and_no_neighbours)
{
	CLEANUP(profile_freep) struct profile *profile = made_profile();
	CLEANUP(json_decrefp) json_t *report = NULL;

	profile->snapshot->has_delays = profile->snapshot->has_runqueue = true;
	for (int pid = 0; pid < 8; pid++) {
		snapshot_task(profile->snapshot, app(pid))->on_cpu_ns = 125 * NS_PER_MS;
		snapshot_task(profile->snapshot, app(pid))->runqueue_ns = 700 * NS_PER_MS;
		for (int step = 1; step < 8; step++)
			*snapshot_delay(profile->snapshot,
					(struct delay_key){ app(pid), app((pid + step) % 8) }) =
				(struct delay){ 100 * NS_PER_MS, 100 };
	}
	report = json_of(profile, VIEW_SUMMARY, 0);
	assert_int_equal(json_array_size(json_object_get(report, "findings")), 1);
	assert_json(
		report, "findings.0.message",
		"\"8 processes of app waited 5.60 s for a CPU, and ran for 1.00 s; they were behind each other for about 100% of that wait.\"");
	assert_json(report, "findings.0.next", "\"Run fewer at once, or give them more CPUs.\"");
}

TEST(wait_sites_that_delay_work_lead_the_table_and_scripts_keep_the_order_by_time)
{
	CLEANUP(profile_freep) struct profile *profile = made_profile();
	CLEANUP(freep) char *text = NULL, *sorted = NULL;
	CLEANUP(json_decrefp) json_t *report = NULL;

	add_waits(profile, 2, "main helper", 900);
	snapshot_task(profile->snapshot, app(2))->on_cpu_ns = NS_PER_MS;
	add_waits(profile, 1, "main poll", 400);
	add_waits(profile, 1, "main commit k:vfs_fsync", 200);
	add_waits(profile, 1, "main trifle __lll_lock_wait", 1);
	text = table_of(profile, VIEW_OFF_CPU);
	sorted = written(profile, (struct report_request){ .view = VIEW_OFF_CPU },
			 (struct output){ .sort = "off-cpu" });
	report = json_of(profile, VIEW_OFF_CPU, 0);
	assert_contains(text, "commit");
	assert_true(strstr(text, "commit") < strstr(text, "poll"));
	assert_true(strstr(text, "poll") < strstr(text, "trifle"));
	assert_true(strstr(text, "trifle") < strstr(text, "helper"));
	assert_contains(sorted, "helper");
	assert_true(strstr(sorted, "helper") < strstr(sorted, "commit"));
	assert_json(report, "rows.0.user", "[\"main\",\"helper\"]");
}

TEST(a_summary_without_findings_vouches_only_for_what_was_measured)
{
	CLEANUP(profile_freep) struct profile *profile = made_profile();
	CLEANUP(freep) char *text = NULL;

	profile->recording.mode = CACHEBLAME_MODE_ON_CPU;
	profile->snapshot->has_waits = false;
	made_samples(profile, app(1), made_stack(profile, "main lookup", STACK_COMPLETE),
		     MADE_MISSES, 50);
	text = table_of(profile, VIEW_SUMMARY);
	assert_contains(text, "Waits and neighbours were not recorded.");
	assert_contains(text, "a function needs 100 for a finding");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_summary_splits_each_process_and_leaves_the_unknown_absent),
		cmocka_unit_test(the_summary_suggests_dwarf_only_when_most_stacks_end_early),
		cmocka_unit_test(the_summary_is_not_padded_with_idle_threads),
		cmocka_unit_test(
			the_usual_summary_fits_a_screen_without_the_columns_that_say_nothing),
		cmocka_unit_test(
			five_findings_are_shown_by_cost_each_with_a_next_step_and_the_rest_stay_in_reach),
		cmocka_unit_test(
			waits_that_delay_work_come_before_longer_sleeps_and_workers_share_a_row),
		cmocka_unit_test(a_wait_is_placed_where_its_reason_shows_and_is_not_said_twice),
		cmocka_unit_test(workers_get_rows_only_if_one_stands_out),
		cmocka_unit_test(a_thread_that_waits_for_work_is_no_finding),
		cmocka_unit_test(workers_that_delay_each_other_are_one_finding_and_no_neighbours),
		cmocka_unit_test(
			wait_sites_that_delay_work_lead_the_table_and_scripts_keep_the_order_by_time),
		cmocka_unit_test(a_summary_without_findings_vouches_only_for_what_was_measured),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
