// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "output/counts/counts.h"
#include "output/json.h"
#include "page.h"

enum {
	MISSES,
	ACCESSES,
	INSTRUCTIONS,
	CYCLES,
	LACKING,
	EVENTS
};

static const struct event_info events[] = {
	{ .name = "cache-misses", .role = ROLE_MISS, .level = LEVEL_LLC, .subset_of = ACCESSES },
	{ .name = "cache-references", .role = ROLE_ACCESS, .level = LEVEL_LLC, .subset_of = -1 },
	{ .name = "instructions", .role = ROLE_INSTRUCTIONS, .subset_of = -1 },
	{ .name = "cycles", .role = ROLE_CYCLES, .subset_of = -1 },
	{ .name = "node-loads",
	  .presence = EVENT_UNSUPPORTED,
	  .reason = "no such",
	  .subset_of = -1 },
};

#define CONTAINER_ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static struct page page;

static struct usage *add_process(struct snapshot *snapshot, int pid, const char *comm,
				 const char *cgroup, uint64_t misses, uint64_t accesses)
{
	struct owner owner = owner_of_kind(CACHEBLAME_KIND_TASK);
	const uint64_t counts[] = { misses, accesses, 2000000, 1000000 };
	struct usage *usage;

	owner.pid = pid;
	owner.comm = comm;
	owner.cgroup = cgroup;
	usage = snapshot_task(snapshot, owner);
	usage->on_cpu_ns = pid * 1000000L;
	for (size_t i = 0; i < snapshot->nr_events; i++)
		usage->counts[i] =
			(struct count){ .raw = counts[i % 4], .covered_ns = usage->on_cpu_ns };
	return usage;
}

static struct snapshot *sample(void)
{
	struct snapshot *snapshot = snapshot_new(events, EVENTS);

	add_process(snapshot, 1, "web", "/a/web", 5000, 20000);
	add_process(snapshot, 2, "batch", "/b/one", 3000, 2000);
	add_process(snapshot, 3, "batch", "/b/two", 1500, 15000);
	add_process(snapshot, 4, "cron", "/b", 500, 0);
	return snapshot;
}

static const char *written(const struct snapshot *snapshot, enum cacheblame_by by,
			   struct output form)
{
	const struct counts_request request = { .by = by, .target = "test" };

	assert_int_equal(counts_write(page_open(&page, form), snapshot, &request, NULL), 0);
	return page_close(&page);
}

TEST(a_row_has_its_share_and_ratios_and_none_is_clamped)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = sample();
	const char *text = written(snapshot, CACHEBLAME_BY_PROCESS, (struct output){});

	assert_matches(text,
		       "^PID +COMM +cache-misses +SHARE +cache-references +MISS% +MPKI +IPC ");
	assert_matches(text, "^ +1 +web +5,000 +50.0% +20,000 +25.0% +2.50 +2.00 .* /a/web$");
	assert_matches(text, "^ +2 +batch +3,000 +30.0% +2,000 +150.0% ");
	assert_matches(text, "^ +4 +cron +500 +5.0% +0 +- ");
	assert_matches(text, "unsupported: node-loads \\(no such\\)");
}

TEST(events_that_are_not_a_whole_and_its_part_get_no_ratio)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = sample();

	snapshot->events[MISSES].subset_of = -1;
	strcpy(snapshot->events[INSTRUCTIONS].name, "instructions:u");
	written(snapshot, CACHEBLAME_BY_PROCESS, (struct output){});
	assert_null(strstr(page.text, "MISS%"));
	assert_null(strstr(page.text, "MPKI"));
	assert_null(strstr(page.text, "IPC"));
}

TEST(a_scaled_figure_is_marked_and_one_never_counted_is_absent)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = snapshot_new(events, EVENTS);

	add_process(snapshot, 1, "half", "/", 100, 1000)->counts[MISSES].uncovered_ns = 1000000;
	add_process(snapshot, 2, "never", "/", 0, 1000)->counts[MISSES] =
		(struct count){ .uncovered_ns = 5 };
	written(snapshot, CACHEBLAME_BY_PROCESS, (struct output){});
	assert_matches(page.text, "half +~200 \\(50%\\) +~100.0% +1,000 +~20.0% +~0.10 +2.00 ");
	assert_matches(page.text, "never +- +- +1,000 +- +- +2.00 ");
	written(snapshot, CACHEBLAME_BY_COMM, (struct output){ .format = FORMAT_CSV });
	assert_matches(page.text, "^kind,comm,cache-misses,cache-misses.coverage,");
	assert_matches(page.text, "^task,half,200,0.5,.*\ntask,never,,0,");
}

TEST(the_rows_beyond_the_top_are_summed_with_ratios_of_the_sums)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = sample();

	written(snapshot, CACHEBLAME_BY_PROCESS, (struct output){ .top = 1, .sort = "ratio" });
	assert_matches(page.text, " 2 +batch .*\n +\\(3 more\\) +7,000 +70.0% +35,000 +20.0% ");
}

TEST(cgroups_form_a_tree_in_which_siblings_are_sorted_by_subtree)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = sample();

	add_process(snapshot, 5, "cron", "/b-2", 1, 1);
	add_process(snapshot, 6, "cron", "/b/two", 2000, 1);
	assert_matches(written(snapshot, CACHEBLAME_BY_CGROUP, (struct output){}),
		       "^/ +12,001 +100.0% +0 .*\n"
		       "  b +7,000 +58.3% +500 .*\n"
		       "    two +3,500 .*\n"
		       "    one +3,000 .*\n"
		       "  a +5,000 +41.7% +0 .*\n"
		       "    web +5,000 .*\n"
		       "  b-2 +1 ");
	assert_matches(
		written(snapshot, CACHEBLAME_BY_CGROUP, (struct output){ .top = 1, .sort = "own" }),
		"^/ .*\n  a .*\n    web .*\n\\(4 more\\) +7,001$");
}

TEST(a_container_is_shown_under_the_names_that_operators_know)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = sample();

	assert_null(strstr(written(snapshot, CACHEBLAME_BY_CGROUP, (struct output){}), "NAME"));
	add_process(snapshot, 5, "db", "/system.slice/docker-" CONTAINER_ID ".scope", 90000, 1);
	assert_matches(written(snapshot, CACHEBLAME_BY_CGROUP, (struct output){ .width = 100 }),
		       "^    docker-0123.*  docker 0123456789ab +90,000 ");
	written(snapshot, CACHEBLAME_BY_PROCESS, (struct output){ .format = FORMAT_CSV });
	assert_matches(
		page.text,
		",container_id,runtime,pod_uid,qos_class,namespace,pod,container\n.*," CONTAINER_ID
		",docker,,,,,$");
	written(snapshot, CACHEBLAME_BY_PROCESS, (struct output){ .format = FORMAT_JSON });
	assert_contains(page.text,
			"\"container_id\": \"" CONTAINER_ID "\", \"runtime\": \"docker\"");
}

TEST(any_number_of_events_fits_the_terminal_and_each_gets_a_column)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = NULL;
	CLEANUP(freep) struct event_info *many = calloc(EVENT_LIMIT, sizeof(*many));

	for (int i = 0; many && i < EVENT_LIMIT; i++) {
		snprintf(many[i].name, sizeof(many[i].name), "event-%d-loads", i);
		many[i].role = i % 2 ? ROLE_ACCESS : ROLE_MISS;
		many[i].subset_of = i % 2 ? -1 : i + 1;
	}
	snapshot = snapshot_new(many, EVENT_LIMIT);
	add_process(snapshot, 1, "web", "/a/very/long/path/to/the/cgroup/of/it", 5000, 20000);
	written(snapshot, CACHEBLAME_BY_PROCESS, (struct output){ .width = 80 });
	for (const char *line = page.text; *line; line += strcspn(line, "\n") + 1)
		assert_in_range(strcspn(line, "\n"), 0, 80);
	for (int i = 2; i < EVENT_LIMIT; i += 2) {
		char pair[128];

		snprintf(pair, sizeof(pair), "^PID.* event-%d-loads +event-%d-loads +MISS%%", i,
			 i + 1);
		assert_matches(page.text, pair);
	}
}

TEST(json_has_null_for_what_is_not_known_and_names_in_ascii)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = sample();
	const char *comm, *event_state;
	json_int_t misses, total;
	json_t *report;

	add_process(snapshot, 5, "\xff\xc2\x9b", "/", 90000, 1);
	written(snapshot, CACHEBLAME_BY_PROCESS,
		(struct output){ .format = FORMAT_JSON, .top = 1 });
	assert_contains(page.text, "\"\\\\xff\\u009B\"");
	report = json_loads(page.text, JSON_REJECT_DUPLICATES, NULL);
	assert_int_equal(json_unpack(report, "{s[{sI}{}{}{}{sssn}] s[{ss sn s{sIsn}}{}{}{}{}!]}",
				     "events", "total", &total, "state", &event_state, "total",
				     "rows", "comm", &comm, "runqueue_ns", "counts", "cache-misses",
				     &misses, "node-loads"),
			 0);
	assert_int_equal(total, 100000);
	assert_int_equal(misses, 90000);
	assert_string_equal(event_state, "unsupported");
	json_decref(report);
}

TEST(reload_is_the_misses_above_the_warm_rate_and_names_the_main_evictor)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = sample();
	struct votes_key key = { .victim = { .event = MISSES, .wait_class = WAIT_PREEMPTED } };
	struct curve *curve;

	key.victim.owner = *dict_key(&snapshot->tasks, dict_first(&snapshot->tasks));
	key.evictor = *dict_key(&snapshot->tasks, dict_next(dict_first(&snapshot->tasks)));
	snapshot->sampling[MISSES] = (struct sampling){ .has_reload = true, .has_blame = true };
	/* Slices that fill eight ages, with 8,000 misses spread evenly and 2,000 more at once. */
	curve = snapshot_curve(snapshot, key.victim);
	for (int age = 0; age < 8; age++) {
		static const uint64_t misses[] = { 2062, 63, 125, 250, 500, 1000, 2000, 4000 };

		curve->time_ns[age] =
			100 * (age_bucket_start_ns(age + 1) - age_bucket_start_ns(age));
		curve->misses[age] = curve->samples[age] = misses[age];
		snapshot_votes(snapshot, key)->misses[age] = curve->misses[age];
	}
	/* The samples give only the share. The exact count is 5,000. */
	written(snapshot, CACHEBLAME_BY_PROCESS, (struct output){});
	assert_matches(
		page.text,
		"1 +web +~1,000 +~20.0% +~0 +~1,000 +~0 +estimate +10,000 +batch +possible +- +- +2 +100.0%");
	assert_matches(page.text, "4 +cron +- +- +- +- +- +unknown ");
	written(snapshot, CACHEBLAME_BY_PROCESS, (struct output){ .format = FORMAT_JSON });
	assert_contains(page.text, "\"reload\": {\"cache-misses\": 1000}");
	assert_contains(page.text, "\"reload\": {\"cache-misses\": null}");
}

TEST(a_column_is_found_by_key_title_or_plain_word)
{
	static const char *const names[][2] = {
		{ "misses", "cache-misses" },
		{ "accesses", "cache-references" },
		{ "MISS%", "cache-misses.miss_ratio" },
		{ "miss-ratio", "cache-misses.miss_ratio" },
		{ "cache-misses_miss_ratio", "cache-misses.miss_ratio" },
		{ "on-cpu", "on_cpu_ns" },
		{ "off_cpu_ns", "off_cpu_ns" },
		{ "IPC", "ipc" },
	};
	CLEANUP(count_table_free)
	struct count_table counts = {
		.request = { .events = events, .nr_events = EVENTS, .for_people = true },
	};
	const struct column *column;
	struct cacheblame_error err;

	count_table_set_columns(&counts);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		assert_int_equal(table_find(&counts.table, names[i][0], &column, NULL), 0);
		assert_string_equal(column->name, names[i][1]);
	}
	assert_int_equal(table_find(&counts.table, "mkpi", &column, &err), -EINVAL);
	assert_string_equal(err.remedy, "did you mean 'mpki'?");
}

TEST(a_series_in_csv_keeps_its_columns_when_a_counter_sticks)
{
	const struct counts_request request = { .by = CACHEBLAME_BY_COMM, .interval = true };
	const struct output csv = { .format = FORMAT_CSV };
	CLEANUP(snapshot_freep) struct snapshot *snapshot = sample();
	CLEANUP(freep) char *header = NULL;

	assert_int_equal(counts_write(page_open(&page, csv), snapshot, &request, NULL), 0);
	page_close(&page);
	header = strndup(page.text, strcspn(page.text, "\n") + 1);
	snapshot->events[MISSES].presence = EVENT_NOT_COUNTED;
	assert_int_equal(counts_write(page_open(&page, csv), snapshot, &request, NULL), 0);
	page_close(&page);
	assert_contains(page.text, header);
	assert_matches(page.text, ",task,web,,0,,20000,1,");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_row_has_its_share_and_ratios_and_none_is_clamped),
		cmocka_unit_test(events_that_are_not_a_whole_and_its_part_get_no_ratio),
		cmocka_unit_test(a_scaled_figure_is_marked_and_one_never_counted_is_absent),
		cmocka_unit_test(the_rows_beyond_the_top_are_summed_with_ratios_of_the_sums),
		cmocka_unit_test(cgroups_form_a_tree_in_which_siblings_are_sorted_by_subtree),
		cmocka_unit_test(a_container_is_shown_under_the_names_that_operators_know),
		cmocka_unit_test(any_number_of_events_fits_the_terminal_and_each_gets_a_column),
		cmocka_unit_test(json_has_null_for_what_is_not_known_and_names_in_ascii),
		cmocka_unit_test(
			reload_is_the_misses_above_the_warm_rate_and_names_the_main_evictor),
		cmocka_unit_test(a_column_is_found_by_key_title_or_plain_word),
		cmocka_unit_test(a_series_in_csv_keeps_its_columns_when_a_counter_sticks),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
