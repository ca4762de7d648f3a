// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "output/diff/change.h"
#include "output/diff/diff.h"
#include "profile/filter.h"
#include "tests/unit/output/json_path.h"
#include "tests/unit/profile/made.h"

#define NO_LIMIT (-1)

struct trial {
	struct profile *old;
	struct profile *new;
	struct diff_outcome outcome;
	struct cacheblame_error err;
	char *text;
	json_t *json;
};

static void trial_forget(struct trial *trial)
{
	warnings_free(&trial->outcome.warnings);
	trial->outcome = (struct diff_outcome){};
	free(take(trial->text));
	json_decref(take(trial->json));
}

static void trial_free(struct trial *trial)
{
	trial_forget(trial);
	profile_free(trial->old);
	profile_free(trial->new);
}

static int run(struct trial *trial, struct diff_request request, enum format format)
{
	struct output out = { .format = format };
	size_t size;
	int ret;

	trial_forget(trial);
	request.profiles[OLD] = trial->old;
	request.profiles[NEW] = trial->new;
	request.paths[OLD] = "old.pb.gz";
	request.paths[NEW] = "new.pb.gz";
	out.file = open_memstream(&trial->text, &size);
	ret = diff_write(&request, &out, &trial->outcome, &trial->err);
	fclose(out.file);
	trial->json = json_loads(trial->text, JSON_REJECT_DUPLICATES, NULL);
	return ret;
}

static const char *written(struct trial *trial, struct diff_request request, enum format format)
{
	request.fail_over = NO_LIMIT;
	if (run(trial, request, format))
		fail_msg("%s", trial->err.message);
	return trial->text;
}

static json_t *compared(struct trial *trial, struct diff_request request)
{
	written(trial, request, FORMAT_JSON);
	assert_non_null(trial->json);
	return trial->json;
}

static bool trips(struct trial *trial, double percent, bool normalise)
{
	struct diff_request request = { .normalise = normalise, .fail_over = percent };

	assert_int_equal(run(trial, request, FORMAT_JSON), 0);
	assert_json(trial->json, "limit.over", *trial->outcome.over_limit ? "true" : "false");
	return *trial->outcome.over_limit;
}

static void add(struct profile *profile, struct owner owner, const char *frames, uint64_t samples)
{
	made_samples(profile, owner, made_stack(profile, frames, STACK_COMPLETE), MADE_MISSES,
		     samples);
}

/* Samples of 10 misses each. No two profiles have the same pid. */
static struct profile *web(uint64_t lookups, uint64_t parses)
{
	static int pid = 100;
	struct owner owner = made_process(pid++, "web", "/web");
	struct profile *profile = made_profile();

	add(profile, owner, "main lookup", lookups);
	add(profile, owner, "main parse k:copy", parses);
	return profile;
}

TEST(a_function_that_doubled_stands_out_and_a_small_change_is_noise)
{
	CLEANUP(trial_free) struct trial trial = { .old = web(1000, 1000), .new = web(2000, 980) };
	json_t *diff = compared(&trial, (struct diff_request){});

	assert_json(diff, "rows.0.function", "\"lookup\"");
	assert_json(diff, "rows.0.old", "{\"weight\":10000,\"share\":0.5,\"samples\":1000}");
	assert_json(diff, "rows.0.change", "10000");
	assert_json(diff, "rows.0.relative", "1.0");
	assert_json(diff, "rows.0.verdict", "\"higher\"");
	assert_json(diff, "rows.1.function", "\"main\"");
	assert_json(diff, "rows.1.total.change", "9800");
	assert_json(diff, "rows.2.function", "\"copy\"");
	assert_json(diff, "rows.2.kernel", "true");
	assert_json(diff, "rows.2.change", "-200");
	assert_json(diff, "rows.2.verdict", "\"noise\"");
	assert_json(diff, "total.relative", "0.49");
}

TEST(a_caller_is_ranked_by_what_changed_below_it_and_not_by_its_own_noise)
{
	CLEANUP(trial_free) struct trial trial = { .old = web(0, 0), .new = web(0, 0) };
	const struct owner owner = made_process(7, "web", "/web");

	add(trial.new, owner, "small", 1);
	add(trial.new, owner, "small work", 500);
	add(trial.new, owner, "large work", 900);
	assert_json(compared(&trial, (struct diff_request){}), "rows.1.function", "\"large\"");
}

TEST(a_recursive_function_counts_once_and_a_new_one_has_no_relative_change)
{
	CLEANUP(trial_free) struct trial trial = { .old = web(10, 10), .new = web(10, 10) };

	add(trial.new, made_process(7, "web", "/web"), "main walk walk walk", 500);
	compared(&trial, (struct diff_request){});
	assert_json(trial.json, "rows.0.function", "\"walk\"");
	assert_json(trial.json, "rows.0.total.new.weight", "5000");
	assert_json(trial.json, "rows.0.relative", "null");
}

TEST(stacks_processes_and_cgroups_match_by_name_whatever_their_pids)
{
	CLEANUP(trial_free) struct trial trial = { .old = web(1000, 1000), .new = web(1000, 100) };

	add(trial.new, made_process(7, "batch", "/jobs"), "main scan", 300);
	compared(&trial, (struct diff_request){ .by = DIFF_BY_STACK });
	assert_json(trial.json, "rows.0.user", "[\"main\",\"parse\"]");
	assert_json(trial.json, "rows.0.kernel", "[\"copy\"]");
	assert_json(trial.json, "rows.0.verdict", "\"lower\"");
	assert_json(trial.json, "rows.1.comm", "\"batch\"");
	assert_json(trial.json, "rows.2.change", "0");
	compared(&trial, (struct diff_request){ .by = DIFF_BY_PROCESS });
	assert_json(trial.json, "rows.0.comm", "\"web\"");
	assert_json(trial.json, "rows.0.change", "-9000");
	assert_json(trial.json, "rows.0.new.samples", "null");
	compared(&trial, (struct diff_request){ .by = DIFF_BY_CGROUP });
	assert_json(trial.json, "rows.1.cgroup", "\"/jobs\"");
	assert_json(trial.json, "rows.1.change", "3000");
}

TEST(two_builds_under_different_names_are_one_program)
{
	CLEANUP(trial_free) struct trial trial = { .old = made_profile(), .new = made_profile() };

	add(trial.old, made_process(1, "app-1", "/"), "main work", 3);
	add(trial.new, made_process(2, "app-2", "/"), "main work", 4);
	assert_string_equal(written(&trial, (struct diff_request){}, FORMAT_FOLDED),
			    "app-2;main;work 30 40\n");
	assert_true(warnings_have(&trial.outcome.warnings, "renamed"));
}

TEST(normalising_leaves_no_change_in_a_recording_three_times_as_long)
{
	CLEANUP(trial_free) struct trial trial = { .old = web(3000, 1000), .new = web(9000, 3000) };
	const struct diff_request request = { .normalise = true };

	trial.new->snapshot->duration_ns *= 3;
	assert_string_equal(written(&trial, (struct diff_request){}, FORMAT_FOLDED),
			    "web;main;lookup 30000 90000\nweb;main;parse;copy_[k] 10000 30000\n");
	assert_true(warnings_have(&trial.outcome.warnings, "durations-differ"));
	assert_string_equal(written(&trial, request, FORMAT_FOLDED),
			    "web;main;lookup 90000 90000\nweb;main;parse;copy_[k] 30000 30000\n");
	assert_false(warnings_have(&trial.outcome.warnings, "durations-differ"));
	assert_json(compared(&trial, request), "rows.0.change", "0");
	assert_contains(written(&trial, request, FORMAT_TABLE), "75.0%  75.0%    0.0%");
	assert_false(trips(&trial, 0, true));
}

TEST(a_share_that_stays_whole_has_no_change_from_rounding)
{
	const struct stack_sum weights[] = { { .samples = 49, .weight = 49 },
					     { .samples = 1, .weight = 1 } };

	assert_true(delta_of(weights, &(struct noise_model){ .scale = 1.0 / 49 }).by == 0);
}

TEST(a_table_and_csv_carry_the_sign_of_a_change)
{
	CLEANUP(trial_free) struct trial trial = { .old = web(4000, 1000), .new = web(1000, 1000) };
	const struct diff_request request = { .by = DIFF_BY_PROCESS };

	assert_contains(written(&trial, request, FORMAT_TABLE), "all: -30,000 (-60.0%)\n");
	assert_contains(trial.text, "50,000  20,000  -30,000    -60.0%");
	assert_contains(written(&trial, request, FORMAT_CSV), "\n50000,20000,1,1,,,-30000,-0.6,");
	assert_contains(trial.text, ",lower,task,web\n");
}

TEST(the_limit_is_on_growth_of_the_total)
{
	CLEANUP(trial_free) struct trial grown = { .old = web(5000, 5000), .new = web(7000, 5000) };
	CLEANUP(trial_free)
	struct trial shrunk = { .old = web(7000, 5000), .new = web(5000, 5000) };
	CLEANUP(trial_free) struct trial nothing = { .old = web(0, 0), .new = web(500, 0) };

	assert_false(trips(&grown, 20, false));
	assert_true(trips(&grown, 19.9, false));
	assert_contains(grown.outcome.over_limit, "cache-misses grew by 20.0%");
	assert_false(trips(&shrunk, 0, false));
	assert_true(trips(&nothing, 1000, false));
}

TEST(the_normalised_limit_is_on_the_points_that_a_row_gained)
{
	CLEANUP(trial_free) struct trial trial = { .old = web(5000, 5000), .new = web(3500, 1500) };

	assert_false(trips(&trial, 21, true));
	assert_true(trips(&trial, 19, true));
	assert_contains(trial.outcome.over_limit, "lookup in cache-misses grew by 20.0 points");
}

TEST(noise_alone_does_not_trip_the_limit_and_that_is_said)
{
	CLEANUP(trial_free) struct trial trial = { .old = web(10, 900), .new = web(20, 900) };

	assert_int_equal(
		profile_focus(trial.old, &(struct profile_filter){ .function = "lookup" }, NULL),
		0);
	assert_int_equal(
		profile_focus(trial.new, &(struct profile_filter){ .function = "lookup" }, NULL),
		0);
	assert_false(trips(&trial, 5, false));
	assert_json(trial.json, "total.relative", "1.0");
	assert_true(warnings_have(&trial.outcome.warnings, "limit-in-noise"));
}

TEST(the_noise_of_a_profile_whose_sampling_was_slowed_comes_with_a_warning)
{
	CLEANUP(trial_free) struct trial trial = { .old = web(900, 900), .new = web(900, 900) };

	compared(&trial, (struct diff_request){});
	assert_false(warnings_have(&trial.outcome.warnings, "noise-understated"));
	warnings_add(&trial.old->snapshot->warnings, "sampling-slowed", "fewer were taken");
	compared(&trial, (struct diff_request){});
	assert_true(warnings_have(&trial.outcome.warnings, "noise-understated"));
}

/* Each event is sampled with a chance of 1 in `period`. */
static struct stack_sum drawn(uint64_t *seed, uint64_t events, uint64_t period)
{
	struct stack_sum weight = { .state = FIGURE_SAMPLED };

	for (uint64_t i = 0; i < events; i++)
		weight.samples += made_random(seed, period) == 0;
	weight.weight = weight.samples * period;
	return weight;
}

TEST(samples_of_the_same_work_are_noise_at_any_periods_and_a_third_more_is_not)
{
	static const uint64_t periods[] = { 3, 10, 100, 2000 };
	uint64_t seed = 1;
	int alarms = 0, found = 0;

	for (size_t i = 0; i < 1600; i++) {
		uint64_t before = periods[i % 4], after = periods[i / 4 % 4];
		uint64_t events = 1 + made_random(&seed, 3000);
		const struct noise_model model = { .period = { (double)before, (double)after },
						   .scale = 1 };
		const struct stack_sum same[] = { drawn(&seed, events, before),
						  drawn(&seed, events, after) };

		alarms += delta_of(same, &model).verdict != VERDICT_SAME;
	}
	for (int i = 0; i < 100; i++) {
		const struct stack_sum grown[] = { drawn(&seed, 9000, 10),
						   drawn(&seed, 12000, 10) };

		found += delta_of(grown, &(struct noise_model){ .scale = 1 }).verdict ==
			 VERDICT_HIGHER;
	}
	assert_in_range(alarms, 0, 16);
	assert_in_range(found, 99, 100);
}

TEST(unknown_reload_is_absent_and_reload_is_never_judged)
{
	CLEANUP(trial_free) struct trial trial = { .old = made_story(), .new = made_story() };
	const struct diff_request request = { .by = DIFF_BY_PROCESS, .value = "reload" };

	compared(&trial, request);
	assert_json(trial.json, "rows.0.new.weight", "256000");
	assert_json(trial.json, "rows.0.verdict", "\"unjudged\"");
	assert_json(trial.json, "rows.1.comm", "\"logger\"");
	assert_json(trial.json, "rows.1.new.weight", "null");
	assert_json(trial.json, "rows.1.change", "null");
	assert_json(trial.json, "total.new.reload_state", "\"lower-bound\"");
	assert_int_equal(run(&trial, request, FORMAT_JSON), -EINVAL);
	assert_contains(trial.err.message, "--fail-over cannot judge reload");
}

static void assert_refused(struct trial *trial, struct diff_request request, const char *reason)
{
	assert_true(run(trial, request, FORMAT_TABLE) < 0);
	assert_contains(trial->err.message, reason);
	assert_string_equal(trial->text, "");
}

TEST(what_cannot_be_compared_is_refused_with_the_reason)
{
	CLEANUP(trial_free) struct trial trial = { .old = web(0, 0), .new = web(10, 10) };
	struct event_info *misses = &trial.old->snapshot->events[MADE_MISSES];

	assert_refused(&trial, (struct diff_request){ .normalise = true },
		       "old.pb.gz has no weight");
	assert_refused(&trial, (struct diff_request){ .value = "instructions" }, "was not sampled");
	misses->presence = EVENT_NOT_COUNTED;
	assert_refused(&trial, (struct diff_request){}, "old.pb.gz has no figure for cache-misses");
	trial.old->recording.mode = CACHEBLAME_MODE_OFF_CPU;
	assert_refused(&trial, (struct diff_request){}, "old.pb.gz has only waits");
	strcpy(misses->name, "page-faults");
	assert_refused(&trial, (struct diff_request){},
		       "the events differ: old.pb.gz has page-faults");
}

TEST(the_rows_of_any_two_profiles_add_up_to_their_samples_in_every_format)
{
	for (uint64_t seed = 1; seed <= 8; seed++) {
		CLEANUP(trial_free)
		struct trial trial = { .old = made_random_profile(seed, 40),
				       .new = made_random_profile(seed + 50, 40) };
		struct diff_request request = { .by = seed % DIFF_GROUPINGS, .value = "samples" };
		json_int_t expected = 0, sum = 0;
		json_t *row;
		size_t i;

		trial.old->snapshot->events[MADE_MISSES].precision = PRECISION_EXACT;
		trial.new->snapshot->events[MADE_MISSES].precision = PRECISION_EXACT;
		for (enum format format = FORMAT_TABLE; format <= FORMAT_HTML; format++)
			assert_null(strchr(written(&trial, request, format), '\033'));
		dict_for_each(sums, &trial.new->samples)
			expected += (json_int_t)sums[MADE_MISSES].samples;
		compared(&trial, request);
		json_array_foreach(json_object_get(trial.json, "rows"), i, row)
			sum += json_integer_value(
				json_object_get(json_object_get(row, "new"), "weight"));
		assert_int_equal(sum, expected);
	}
}

TEST(a_warning_of_both_profiles_is_said_once)
{
	CLEANUP(trial_free) struct trial trial = { .old = web(500, 500), .new = web(500, 500) };

	warnings_add(&trial.old->snapshot->warnings, "no-pmu", "there is no PMU");
	warnings_add(&trial.new->snapshot->warnings, "no-pmu", "there is no PMU");
	warnings_add(&trial.old->snapshot->warnings, "samples-lost", "3 were lost");
	warnings_add(&trial.new->snapshot->warnings, "samples-lost", "4 were lost");
	compared(&trial, (struct diff_request){});
	assert_int_equal(trial.outcome.warnings.list.len, 3);
	assert_json(trial.json, "warnings.0.message", "\"both profiles: there is no PMU\"");
	assert_json(trial.json, "warnings.1.message", "\"old.pb.gz: 3 were lost\"");
	assert_json(trial.json, "warnings.2.message", "\"new.pb.gz: 4 were lost\"");
}

TEST(only_the_pooled_part_of_a_simulated_row_widens_its_noise)
{
	const struct noise_model model = { .scale = 1, .nr_rows = 1, .pool = { 1000, 1000 } };
	const struct stack_sum counted[] = { { 10000, 10000, FIGURE_SAMPLED, 0 },
					     { 12000, 12000, FIGURE_SAMPLED, 0 } };
	const struct stack_sum half_pooled[] = { { 5005, 10000, FIGURE_SAMPLED, 0 },
						 { 5007, 12000, FIGURE_SAMPLED, 0 } };

	assert_int_equal(delta_of(counted, &model).verdict, VERDICT_HIGHER);
	assert_int_equal(delta_of(half_pooled, &model).verdict, VERDICT_SAME);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_pooled_part_of_a_simulated_row_widens_its_noise),
		cmocka_unit_test(a_function_that_doubled_stands_out_and_a_small_change_is_noise),
		cmocka_unit_test(
			a_caller_is_ranked_by_what_changed_below_it_and_not_by_its_own_noise),
		cmocka_unit_test(
			a_recursive_function_counts_once_and_a_new_one_has_no_relative_change),
		cmocka_unit_test(stacks_processes_and_cgroups_match_by_name_whatever_their_pids),
		cmocka_unit_test(two_builds_under_different_names_are_one_program),
		cmocka_unit_test(normalising_leaves_no_change_in_a_recording_three_times_as_long),
		cmocka_unit_test(a_share_that_stays_whole_has_no_change_from_rounding),
		cmocka_unit_test(a_table_and_csv_carry_the_sign_of_a_change),
		cmocka_unit_test(the_limit_is_on_growth_of_the_total),
		cmocka_unit_test(the_normalised_limit_is_on_the_points_that_a_row_gained),
		cmocka_unit_test(noise_alone_does_not_trip_the_limit_and_that_is_said),
		cmocka_unit_test(
			the_noise_of_a_profile_whose_sampling_was_slowed_comes_with_a_warning),
		cmocka_unit_test(
			samples_of_the_same_work_are_noise_at_any_periods_and_a_third_more_is_not),
		cmocka_unit_test(unknown_reload_is_absent_and_reload_is_never_judged),
		cmocka_unit_test(what_cannot_be_compared_is_refused_with_the_reason),
		cmocka_unit_test(
			the_rows_of_any_two_profiles_add_up_to_their_samples_in_every_format),
		cmocka_unit_test(a_warning_of_both_profiles_is_said_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
