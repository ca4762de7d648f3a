// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include <jansson.h>

#include "output/report/report.h"
#include "tests/unit/output/json_path.h"
#include "tests/unit/output/page.h"
#include "tests/unit/profile/made.h"
#include "tests/unit/report/written.h"

#define ID_OF(start) start "0123456789abcdef0123456789abcdef0123456789abcdef0123456789ab"

TEST(stacks_are_root_first_and_an_early_end_is_visible)
{
	CLEANUP(profile_freep) struct profile *story = made_story();
	CLEANUP(json_decrefp) json_t *report = json_of(story, VIEW_STACKS, 0);

	assert_json(report, "rows.1.user", "[\"main\",\"serve\",\"find\",\"lookup\"]");
	assert_json(report, "rows.1.counts",
		    "{\"cache-misses\":307200,\"cache-references\":614400}");
	assert_json(report, "rows.1.samples.cache-misses", "30720");
	assert_json(report, "rows.1.cgroup", "\"/services/web.service\"");
	assert_json(report, "rows.3.user", "[\"[cut: no frame pointer]\",\"read\"]");
	assert_json(report, "rows.3.kernel", "[\"vfs_read\",\"copy_to_user\"]");
}

TEST(each_wait_site_has_its_own_reload)
{
	CLEANUP(profile_freep) struct profile *story = made_story();
	CLEANUP(json_decrefp) json_t *report = json_of(story, VIEW_OFF_CPU, 0);
	CLEANUP(freep) char *table = table_of(story, VIEW_OFF_CPU);

	assert_contains(table, "1.00 s in 1,001 sleeps, and 1.00 s in 1,000 preemptions");
	assert_json(report, "rows.0.cause", "\"preempted\"");
	assert_json(report, "rows.0.migrated", "false");
	assert_json(report, "rows.0.waits", "1000");
	assert_json(report, "rows.0.off_cpu_ns", "1000000000");
	assert_json(report, "rows.0.reload", "{\"cache-misses\":256000}");
	assert_json(report, "rows.0.reload_per_wait.cache-misses", "256.0");
	assert_json(report, "rows.0.reload_state", "\"estimate\"");
	assert_json(report, "rows.1.reload", "{\"cache-misses\":0}");
	assert_json(report, "rows.2.user", "[\"[still waiting]\"]");
	assert_json(report, "rows.2.reload", "{\"cache-misses\":null}");
	assert_json(report, "rows.2.reload_state", "\"unknown\"");
}

TEST(evictors_are_listed_by_process_name_and_cgroup)
{
	CLEANUP(profile_freep) struct profile *story = made_story();
	CLEANUP(json_decrefp) json_t *processes = json_of(story, VIEW_EVICTORS, 0);
	CLEANUP(json_decrefp) json_t *cgroups = json_of(story, VIEW_EVICTORS, CACHEBLAME_BY_CGROUP);
	CLEANUP(json_decrefp) json_t *names = json_of(story, VIEW_EVICTORS, CACHEBLAME_BY_COMM);
	CLEANUP(freep) char *table = table_of(story, VIEW_EVICTORS);

	assert_json(processes, "rows.0.victim.pid", "100");
	assert_json(processes, "rows.0.evictor.comm", "\"batch\"");
	assert_json(processes, "rows.0.reload", "{\"cache-misses\":230400}");
	assert_json(processes, "rows.1.share.cache-misses", "0.1");
	assert_json(cgroups, "rows.0.evictor.cgroup", "\"/jobs/batch\"");
	assert_json(cgroups, "rows.0.evictor.pid", "null");
	assert_json(names, "rows.1.evictor.comm", "\"logger\"");
	assert_contains(table, "an estimate");
}

TEST(pressure_shows_when_a_neighbour_ran)
{
	CLEANUP(profile_freep) struct profile *story = made_story();
	CLEANUP(json_decrefp) json_t *report = json_of(story, VIEW_PRESSURE, 0);
	CLEANUP(freep) char *table = table_of(story, VIEW_PRESSURE);

	assert_int_equal(json_array_size(json_object_get(report, "rows")), 15);
	assert_json(report, "rows.4.at_ns", "400000000");
	assert_json(report, "rows.4.counts", "{\"cache-misses\":200000}");
	assert_json(report, "rows.4.in_target", "false");
	assert_contains(table, "|#####     |");
	assert_contains(table, "--view evictors says who is harmed");
}

TEST(the_warm_up_curve_falls_to_the_steady_rate)
{
	CLEANUP(profile_freep) struct profile *story = made_story();
	CLEANUP(json_decrefp) json_t *report = json_of(story, VIEW_WARM_UP, 0);

	/* 128 misses in 2,097,152 ns; and 129 on average in the first 16,384. */
	assert_json(report, "rows.0.warm_misses_per_ms", "61.0352");
	assert_json(report, "rows.0.curve.0.misses_per_ms", "7873.54");
	assert_json(report, "rows.0.curve.0.warm", "false");
	assert_json(report, "rows.0.curve.7.warm", "true");
}

TEST(folded_stacks_are_merged_and_sorted_for_each_value)
{
	static const char *const cases[][2] = {
		{ "misses", "batch;main;scan 1000000\n"
			    "logger;main;flush 30\n"
			    "web;[cut: no frame pointer];read;vfs_read_[k];copy_to_user_[k] 51200\n"
			    "web;main;serve;find;lookup 307200\n"
			    "web;main;serve;parse 153600\n" },
		{ "accesses", "web;main;serve;find;lookup 614400\nweb;main;serve;parse 1536000\n" },
		{ "cache-references-samples",
		  "web;main;serve;find;lookup 61440\nweb;main;serve;parse 153600\n" },
		{ "off-cpu", "logger;[still waiting];pipe_read_[k];schedule_[k] 1000000\n"
			     "web;main;poll;do_poll_[k];schedule_[k] 1000000000\n"
			     "web;main;serve;irq_exit_[k];schedule_[k] 1000000000\n" },
		{ "reload", "web;main;serve;irq_exit_[k];schedule_[k] 256000\n" },
	};
	CLEANUP(profile_freep) struct profile *story = made_story();

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP(freep)
		char *text = written(story, (struct report_request){ .value = cases[i][0] },
				     (struct output){ .format = FORMAT_FOLDED });

		assert_string_equal(text, cases[i][1]);
	}
}

TEST(a_table_names_a_container_and_csv_keeps_its_path)
{
	static const char path[] = "/system.slice/docker-" ID_OF("4f9a") ".scope";
	const struct report_request stacks = { .view = VIEW_STACKS };
	CLEANUP(profile_freep) struct profile *profile = made_profile();
	CLEANUP(freep) char *table = NULL, *csv = NULL;

	made_samples(profile, made_process(1, "app", path),
		     made_stack(profile, "main", STACK_COMPLETE), MADE_MISSES, 1);
	table = table_of(profile, VIEW_STACKS);
	csv = written(profile, stacks, (struct output){ .format = FORMAT_CSV });
	assert_contains(table, "docker 4f9a01234567\n");
	assert_contains(csv, path);
}

TEST(a_table_sorts_and_sums_the_rows_that_it_leaves_out)
{
	const struct report_request functions = { .view = VIEW_FUNCTIONS };
	CLEANUP(profile_freep) struct profile *story = made_story();
	CLEANUP(freep)
	char *text = written(story, functions, (struct output){ .sort = "Miss_Ratio", .top = 1 });
	struct cacheblame_error err;

	assert_contains(text, "lookup (inlined)");
	assert_null(strstr(text, "scan"));
	assert_contains(text, "1,204,830");
	assert_int_equal(
		report_write(story, &functions, &(struct output){ .sort = "colour" }, NULL, &err),
		-EINVAL);
	assert_contains(err.remedy, "miss-ratio");
}

TEST(a_view_that_the_profile_cannot_support_says_why)
{
	static const enum view views[] = { VIEW_OFF_CPU, VIEW_EVICTORS, VIEW_WARM_UP };
	CLEANUP(profile_freep) struct profile *profile = made_profile();
	CLEANUP(freep) char *blameless = NULL;

	profile->snapshot->sampling[MADE_MISSES].has_blame = false;
	blameless = table_of(profile, VIEW_EVICTORS);
	assert_contains(blameless, "--blame never");

	profile->recording.mode = CACHEBLAME_MODE_ON_CPU;
	profile->snapshot->has_waits = false;
	profile->snapshot->sampling[MADE_MISSES].has_reload = false;
	for (size_t i = 0; i < ARRAY_SIZE(views); i++) {
		CLEANUP(json_decrefp) json_t *report = json_of(profile, views[i], 0);
		CLEANUP(freep) char *table = table_of(profile, views[i]);

		assert_contains(table, "--mode on-cpu");
		assert_json(report, "rows", "[]");
		assert_int_equal(json_array_size(json_object_get(report, "warnings")), 1);
	}
}

static void assert_only_text(const char *text)
{
	CLEANUP(json_decrefp) json_t *valid_utf8 = json_string(text);

	assert_non_null(valid_utf8);
	for (const unsigned char *at = (const unsigned char *)text; *at; at++)
		assert_true(*at == '\n' || (*at >= ' ' && *at != 127));
}

static void assert_even_csv(const char *text)
{
	size_t commas = 0, expected = 0;
	bool quoted = false;

	for (const char *at = text; *at; at++) {
		bool opens_field = at == text || (!quoted && (at[-1] == ',' || at[-1] == '\n'));

		assert_false(opens_field && strchr("=+@", at[*at == '"']));
		quoted ^= *at == '"';
		commas += !quoted && *at == ',';
		if (*at != '\n')
			continue;
		expected = expected ?: commas;
		assert_int_equal(commas, expected);
		commas = 0;
	}
}

static uint64_t folded_total(char *text)
{
	uint64_t total = 0;

	for (char *line; (line = strsep(&text, "\n")) && *line;)
		total += strtoull(strrchr(line, ' '), NULL, 10);
	return total;
}

TEST(names_of_any_bytes_stay_text_in_every_view_and_format)
{
	for (uint64_t seed = 0; seed < 12; seed++) {
		CLEANUP(profile_freep)
		struct profile *profile = made_random_profile(seed, 5 * seed);
		CLEANUP(freep)
		char *folded = written(profile, (struct report_request){},
				       (struct output){ .format = FORMAT_FOLDED });

		for (enum view view = 0; view < VIEWS; view++) {
			const struct report_request request = { .view = view };
			CLEANUP(freep)
			char *table =
				written(profile, request, (struct output){ .width = 7 * seed });
			CLEANUP(freep)
			char *csv =
				written(profile, request, (struct output){ .format = FORMAT_CSV });

			assert_only_text(table);
			assert_only_text(csv);
			assert_even_csv(csv);
			json_decref(json_of(profile, view, 0));
		}
		assert_only_text(folded);
		assert_int_equal(folded_total(folded),
				 profile->snapshot->sampling[MADE_MISSES].weight);
	}
}

/* Adds a process whose miss rate still falls at the end of its slices. */
static void add_cold_process(struct profile *profile, int pid)
{
	const struct site_key key = { .owner = made_process(pid, "cold", "/"),
				      .stack = made_stack(profile, "main", STACK_COMPLETE) };

	made_waits(profile, (struct made_waits){ key, .waits = 1000 });
	made_samples(profile, key.owner, key.stack, MADE_MISSES, 1000);
	dict_for_each(curve, &profile->snapshot->curves) {
		if (dict_key(&profile->snapshot->curves, curve)->owner.pid != pid)
			continue;
		for (int age = 0; age < AGE_BUCKETS; age++)
			curve->misses[age] = curve->samples[age] = curve->time_ns[age] ? 1000 : 0;
	}
}

TEST(a_lower_bound_is_noted_where_no_mark_can_show_it)
{
	const struct report_request request = { VIEW_FUNCTIONS, .value = "reload" };
	CLEANUP(profile_freep) struct profile *story = made_story();
	CLEANUP(freep) char *before = written(story, request, (struct output){}), *after = NULL;

	assert_null(strstr(before, "lower bound"));
	add_cold_process(story, 400);
	after = written(story, request, (struct output){});
	assert_contains(after, "note: reload is only a lower bound for some processes");
}

TEST(a_sum_of_bounds_is_a_bound_only_if_they_all_point_one_way)
{
	const struct output top = { .top = 2 };
	CLEANUP(profile_freep) struct profile *story = made_story();
	CLEANUP(freep) char *mixed = NULL, *upper = NULL;

	add_cold_process(story, 400);
	mixed = written(story, (struct report_request){}, top);
	/* Of the steady misses, cold's are at most so many, and logger's are unknown. */
	assert_matches(mixed, "\\(2 more\\) +10,030 +- +>=");
	dict_for_each(usage, &story->snapshot->tasks) {
		if (dict_key(&story->snapshot->tasks, usage)->pid == 300)
			dict_remove(&story->snapshot->tasks, usage);
	}
	upper = written(story, (struct report_request){}, (struct output){ .top = 1 });
	assert_matches(upper, "\\(2 more\\) +522,000 +<=[0-9,]+ +>=");
}

TEST(the_tables_of_stat_sort_by_the_columns_that_only_some_profiles_have)
{
	CLEANUP(profile_freep) struct profile *profile = made_profile();
	const struct stack *stack = made_stack(profile, "main", STACK_COMPLETE);
	struct owner light = made_process(1, "light", "/docker-" ID_OF("aaaa") ".scope");
	struct owner heavy = made_process(2, "heavy", "/docker-" ID_OF("bbbb") ".scope");
	CLEANUP(freep) char *processes = NULL, *cgroups = NULL;

	light.host = "alpha";
	heavy.host = "beta";
	made_samples(profile, light, stack, MADE_MISSES, 1);
	made_samples(profile, heavy, stack, MADE_MISSES, 2);
	profile->nr_merged = 2;
	processes = written(profile, (struct report_request){ .view = VIEW_PROCESSES },
			    (struct output){ .sort = "host" });
	cgroups = written(profile, (struct report_request){ .view = VIEW_CGROUPS },
			  (struct output){ .sort = "name" });
	assert_matches(processes, "^alpha .*\nbeta ");
	assert_matches(cgroups, "docker aaaa.*\n.*docker bbbb");
}

TEST(the_sum_of_the_waits_names_only_the_causes_that_there_were)
{
	CLEANUP(profile_freep) struct profile *profile = made_profile();
	struct site_key key = { .owner = made_process(1, "app", "/"),
				.stack = made_stack(profile, "main", STACK_COMPLETE),
				.preempted = true };
	CLEANUP(freep) char *table = NULL;

	made_waits(profile, (struct made_waits){ key, .waits = 1 });
	table = table_of(profile, VIEW_OFF_CPU);
	assert_contains(table, "In all: 1.00 ms in 1 preemption. ");
}

TEST(wait_sites_that_part_far_from_the_leaf_show_where)
{
	CLEANUP(profile_freep) struct profile *profile = made_profile();
	struct site_key key = { .owner = made_process(1, "app", "/") };
	CLEANUP(freep) char *wide = NULL, *narrow = NULL;

	key.stack = made_stack(profile, "main login run_the_query send_and_wait_for_a_reply poll",
			       STACK_COMPLETE);
	made_waits(profile, (struct made_waits){ key, .waits = 2 });
	key.stack = made_stack(profile, "main logout run_the_query send_and_wait_for_a_reply poll",
			       STACK_COMPLETE);
	made_waits(profile, (struct made_waits){ key, .waits = 1 });
	wide = table_of(profile, VIEW_OFF_CPU);
	narrow = written(profile, (struct report_request){ .view = VIEW_OFF_CPU },
			 (struct output){ .width = 50 });
	assert_null(strstr(wide, "..."));
	assert_matches(narrow, "\\.\\.\\. < login$");
	assert_matches(narrow, "\\.\\.\\. < logout$");
}

TEST(the_reload_of_a_clock_is_a_time_in_every_view)
{
	static const enum view views[] = { VIEW_SUMMARY, VIEW_PROCESSES, VIEW_OFF_CPU,
					   VIEW_EVICTORS, VIEW_WARM_UP };
	CLEANUP(profile_freep) struct profile *story = made_story();

	story->snapshot->events[MADE_MISSES].nanoseconds = true;
	for (size_t i = 0; i < ARRAY_SIZE(views); i++) {
		CLEANUP(freep) char *table = table_of(story, views[i]);

		assert_matches(table, "~2(56|30) us");
		assert_null(strstr(table, "~256,000"));
	}
}

TEST(the_warm_up_of_a_clock_is_a_time_for_people_and_a_number_for_scripts)
{
	CLEANUP(profile_freep) struct profile *story = made_story();
	CLEANUP(json_decrefp) json_t *before = json_of(story, VIEW_WARM_UP, 0), *after = NULL;
	CLEANUP(freep) char *table = NULL;

	story->snapshot->events[MADE_MISSES].nanoseconds = true;
	table = table_of(story, VIEW_WARM_UP);
	after = json_of(story, VIEW_WARM_UP, 0);
	/* MADE_STEADY in a slice of 2.1 ms. */
	assert_matches(table, "web .* 61 ns ");
	assert_matches(table, " 61 ns +#+ warm$");
	assert_true(json_equal(json_object_get(before, "rows"), json_object_get(after, "rows")));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(stacks_are_root_first_and_an_early_end_is_visible),
		cmocka_unit_test(each_wait_site_has_its_own_reload),
		cmocka_unit_test(evictors_are_listed_by_process_name_and_cgroup),
		cmocka_unit_test(pressure_shows_when_a_neighbour_ran),
		cmocka_unit_test(the_warm_up_curve_falls_to_the_steady_rate),
		cmocka_unit_test(folded_stacks_are_merged_and_sorted_for_each_value),
		cmocka_unit_test(a_table_names_a_container_and_csv_keeps_its_path),
		cmocka_unit_test(a_table_sorts_and_sums_the_rows_that_it_leaves_out),
		cmocka_unit_test(a_view_that_the_profile_cannot_support_says_why),
		cmocka_unit_test(names_of_any_bytes_stay_text_in_every_view_and_format),
		cmocka_unit_test(a_lower_bound_is_noted_where_no_mark_can_show_it),
		cmocka_unit_test(a_sum_of_bounds_is_a_bound_only_if_they_all_point_one_way),
		cmocka_unit_test(
			the_tables_of_stat_sort_by_the_columns_that_only_some_profiles_have),
		cmocka_unit_test(wait_sites_that_part_far_from_the_leaf_show_where),
		cmocka_unit_test(the_reload_of_a_clock_is_a_time_in_every_view),
		cmocka_unit_test(the_sum_of_the_waits_names_only_the_causes_that_there_were),
		cmocka_unit_test(
			the_warm_up_of_a_clock_is_a_time_for_people_and_a_number_for_scripts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
