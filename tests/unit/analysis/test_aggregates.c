// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include <math.h>

#include "analysis/findings.h"
#include "analysis/paths.h"
#include "analysis/victims.h"
#include "collect/rows.h"
#include "tests/unit/profile/made.h"

struct weighed {
	struct weighted_stacks weighted;
	struct hotspots hotspots;
};

static void weighed_free(struct weighed *weighed)
{
	hotspots_free(&weighed->hotspots);
	weighted_stacks_free(&weighed->weighted);
}

static void weigh(struct weighed *weighed, const struct profile *profile, const char *value,
		  enum hotspot_by by)
{
	struct sample_type sample_type;

	assert_int_equal(sample_type_find(profile, value, &sample_type, NULL), 0);
	assert_int_equal(weighted_stacks_open(&weighed->weighted, profile, sample_type), 0);
	assert_int_equal(hotspots_build(&weighed->hotspots, &weighed->weighted, by), 0);
}

static const struct hotspot *spot(const struct weighed *weighed, const char *function,
				  uint32_t line)
{
	array_for_each(hotspot, &weighed->hotspots.list) {
		if (streq((*hotspot)->key->function, function) && (*hotspot)->key->line == line)
			return *hotspot;
	}
	fail_msg("there is no %s", function);
	abort();
}

TEST(recursion_counts_once_in_a_total)
{
	CLEANUP(profile_freep) struct profile *profile = made_profile();
	struct owner owner = made_process(1, "tree", "/");
	CLEANUP(weighed_free) struct weighed weighed = {};

	made_samples(profile, owner,
		     made_stack(profile, "main walk:1 visit walk:2", STACK_COMPLETE), MADE_MISSES,
		     7);
	made_samples(profile, owner, made_stack(profile, "main walk:1 visit", STACK_COMPLETE),
		     MADE_MISSES, 3);
	weigh(&weighed, profile, NULL, BY_FUNCTION);
	assert_int_equal(spot(&weighed, "walk", 0)->self[0].weight, 70);
	assert_int_equal(spot(&weighed, "walk", 0)->total[0].weight, 100);
	assert_int_equal(spot(&weighed, "main", 0)->self[0].weight, 0);
}

TEST(an_inlined_function_has_its_own_weight_and_line)
{
	CLEANUP(profile_freep) struct profile *story = made_story();
	CLEANUP(weighed_free) struct weighed lines = {};

	weigh(&lines, story, "misses", BY_LINE);
	assert_true(spot(&lines, "lookup", 12)->inlined);
	assert_int_equal(spot(&lines, "lookup", 12)->self[0].weight, 307200);
	assert_false(spot(&lines, "find", 40)->inlined);
	assert_int_equal(spot(&lines, "find", 40)->self[0].weight, 0);
	assert_int_equal(spot(&lines, "serve", 21)->total[0].weight, 307200);
	assert_int_equal(spot(&lines, "serve", 20)->total[0].weight, 153600);
	assert_int_equal(spot(&lines, "[cut: no frame pointer]", 0)->total[0].weight, 51200);
}

TEST(a_miss_ratio_needs_a_subset_and_samples_of_both_events)
{
	CLEANUP(profile_freep) struct profile *story = made_story();
	CLEANUP(weighed_free) struct weighed weighed = {};
	const struct weighted_stacks *weighted = &weighed.weighted;
	struct sampling *accesses = &story->snapshot->sampling[MADE_ACCESSES];

	weigh(&weighed, story, NULL, BY_FUNCTION);
	assert_float_equal(miss_ratio(weighted, 0, spot(&weighed, "lookup", 0)->self), 0.5, 1e-6);
	assert_float_equal(miss_ratio(weighted, 0, spot(&weighed, "parse", 0)->self), 0.1, 1e-6);
	assert_true(isnan(miss_ratio(weighted, 0, spot(&weighed, "scan", 0)->self)));
	assert_true(isnan(miss_ratio(weighted, 0,
				     (struct stack_sum[]){ { 29, 290, FIGURE_SAMPLED, 290 },
							   { 99, 990, FIGURE_SAMPLED, 990 } })));

	accesses->lost = accesses->weight / 4;
	assert_contains(miss_ratio_obstacle(weighted, 0), "unsampled");
	story->snapshot->events[MADE_MISSES].subset_of = -1;
	assert_contains(miss_ratio_obstacle(weighted, 0), "no event here");
	assert_true(isnan(miss_ratio(weighted, 0, spot(&weighed, "lookup", 0)->self)));
}

static void assert_conserved(const struct profile *profile, const char *value, uint64_t whole)
{
	CLEANUP(weighed_free) struct weighed weighed = {};
	CLEANUP(paths_free) struct paths paths = {};
	uint64_t of_functions = 0, of_paths = 0;
	size_t primary;

	weigh(&weighed, profile, value, BY_FUNCTION);
	primary = weighed.weighted.primary;
	array_for_each(hotspot, &weighed.hotspots.list) {
		of_functions += (*hotspot)->self[primary].weight;
		assert_in_range((*hotspot)->total[primary].weight, (*hotspot)->self[primary].weight,
				whole);
	}
	assert_int_equal(paths_build(&paths, &weighed.weighted), 0);
	array_for_each(path, &paths.list)
		of_paths += path->weight;
	assert_int_equal(of_functions, whole);
	assert_int_equal(of_paths, whole);
}

TEST(no_aggregate_loses_or_invents_weight)
{
	for (uint64_t seed = 1; seed <= 30; seed++) {
		CLEANUP(profile_freep) struct profile *profile = made_random_profile(seed, 100);
		const struct sampling *sampling = profile->snapshot->sampling;
		uint64_t off_cpu_ns = 0;

		dict_for_each(usage, &profile->snapshot->tasks)
			off_cpu_ns += usage->off_cpu_ns;
		assert_conserved(profile, "misses", sampling[MADE_MISSES].weight);
		assert_conserved(profile, "accesses", sampling[MADE_ACCESSES].weight);
		assert_conserved(profile, "samples", sampling[MADE_MISSES].samples);
		assert_conserved(profile, "off-cpu", off_cpu_ns);
	}
}

TEST(stacks_that_differ_only_in_addresses_are_one_path)
{
	CLEANUP(profile_freep) struct profile *profile = made_profile();
	struct owner owner = made_process(1, "one", "/");
	CLEANUP(weighed_free) struct weighed weighed = {};
	CLEANUP(paths_free) struct paths paths = {};
	CLEANUP(freep) struct path *path = NULL;

	made_samples(profile, owner, made_stack(profile, "a:1+b:2 k:c", STACK_TOO_DEEP),
		     MADE_MISSES, 1);
	made_samples(profile, owner, made_stack(profile, "a:3 b:4 k:c", STACK_TOO_DEEP),
		     MADE_MISSES, 2);
	weigh(&weighed, profile, NULL, BY_FUNCTION);
	assert_int_equal(paths_build(&paths, &weighed.weighted), 0);
	assert_int_equal(paths.list.len, 1);
	assert_int_equal(paths.list.at[0].weight, 30);
	path = path_new(paths.list.at[0].site);
	assert_int_equal(path->nr_user, 3);
	assert_int_equal(path->nr_kernel, 1);
	assert_string_equal(path->names[0], "[cut: stack too deep]");
	assert_string_equal(path->names[2], "b");
}

TEST(the_parts_of_a_split_add_up_to_the_exact_count)
{
	size_t known = 0;

	for (uint64_t seed = 1; seed <= 30; seed++) {
		CLEANUP(profile_freep) struct profile *profile = made_random_profile(seed, 60);
		CLEANUP(victims_free) struct victims victims = {};
		const struct snapshot *snapshot = profile->snapshot;
		CLEANUP(rows_free) struct rows rows = {};

		assert_int_equal(victims_estimate(&victims, snapshot, 0, CACHEBLAME_BY_PROCESS,
						  RELOAD_OF_COUNTS),
				 0);
		assert_int_equal(rows_group(&rows, snapshot, CACHEBLAME_BY_PROCESS), 0);
		array_for_each(row, &rows.list) {
			const struct victim *victim = victims_find(&victims, &row->owner);
			uint64_t exact = row->own->counts[MADE_MISSES].raw,
				 sum = victim->steady.value;

			for (int cause = 0; cause < WAIT_CAUSES; cause++) {
				assert_in_range(victim->after[cause].value, 0, exact);
				sum += victim->after[cause].value;
			}
			assert_int_equal(sum, figure_known(victim->reload) ? exact : 0);
			known += figure_known(victim->reload);
		}
	}
	assert_true(known > 100);
}

/* The story, but web was counted at 128,000 misses: a quarter of what its samples weigh. */
TEST(blame_and_wait_sites_are_scaled_to_the_exact_count)
{
	CLEANUP(profile_freep) struct profile *story = made_story();
	CLEANUP(victims_free) struct victims victims = {};
	CLEANUP(weighed_free) struct weighed weighed = {};
	const struct snapshot *snapshot = story->snapshot;
	const struct evictor *evictors;

	dict_for_each(usage, &snapshot->tasks)
		usage->counts[MADE_MISSES].raw /= 4;
	assert_int_equal(
		victims_estimate(&victims, snapshot, 0, CACHEBLAME_BY_PROCESS, RELOAD_OF_COUNTS),
		0);
	assert_int_equal(victims.list.at[0]->evictors.len, 2);
	evictors = victims.list.at[0]->evictors.at;
	assert_in_range(evictors[0].reload.value, 57500, 57700);
	assert_int_equal(evictors[0].reload.value + evictors[1].reload.value, 64000);
	weigh(&weighed, story, "reload", BY_FUNCTION);
	assert_int_equal(weighed.weighted.values[weighed.weighted.primary].whole.weight, 64000);
}

TEST(samples_that_overflowed_are_not_complete)
{
	CLEANUP(profile_freep) struct profile *profile = made_profile();
	CLEANUP(weighed_free) struct weighed weighed = {};
	struct completeness stacks;

	made_samples(profile, made_process(1, "one", "/"),
		     made_stack(profile, "main", STACK_COMPLETE), MADE_MISSES, 30);
	made_samples(profile, owner_of_kind(CACHEBLAME_KIND_OVERFLOW),
		     profile_placeholder(profile, "[overflow]"), MADE_MISSES, 70);
	weigh(&weighed, profile, NULL, BY_FUNCTION);
	stacks = weighted_stacks_completeness(&weighed.weighted);
	assert_int_equal(stacks.samples, 100);
	assert_int_equal(stacks.by_end[STACK_COMPLETE], 30);
	assert_int_equal(stacks.overflow, 70);
}

/* Every other site has its process's early misses, and the rest have none: no reload in all. */
TEST(noise_in_many_thin_sites_does_not_add_up_to_reload)
{
	CLEANUP(profile_freep) struct profile *profile = made_profile();
	struct site_key key = { .owner = made_process(1, "steady", "/") };
	CLEANUP(weighed_free) struct weighed weighed = {};

	key.stack = made_stack(profile, "main costly", STACK_COMPLETE);
	made_waits(profile, (struct made_waits){ key, 100, 500 });
	made_samples(profile, key.owner, key.stack, MADE_MISSES,
		     (1100 * MADE_STEADY + 100 * 500) / MADE_PERIOD);
	for (int i = 0; i < 1000; i++) {
		char frames[32];
		struct curve *curve;

		snprintf(frames, sizeof(frames), "main free:%d", i + 1);
		key.stack = made_stack(profile, frames, STACK_COMPLETE);
		made_waits(profile, (struct made_waits){ key, 1, 0 });
		curve = profile_wait(profile, key)->curves;
		for (int age = 0; age < 7; age++)
			curve->misses[age] *= i % 2 ? 2 : 0;
	}
	weigh(&weighed, profile, "reload", BY_FUNCTION);
	assert_in_range(weighed.weighted.values[weighed.weighted.primary].whole.weight, 49990,
			50000);
	assert_in_range(spot(&weighed, "costly", 0)->self[weighed.weighted.primary].weight, 45000,
			50000);
}

static void find(struct findings *findings, const struct profile *profile)
{
	CLEANUP(weighed_free) struct weighed weighed = {};

	weigh(&weighed, profile, NULL, BY_FUNCTION);
	assert_int_equal(findings_collect(findings, profile->snapshot, MADE_MISSES,
					  &weighed.weighted, &weighed.hotspots,
					  &(struct wait_groups){}),
			 0);
}

TEST(findings_tell_the_story)
{
	CLEANUP(profile_freep) struct profile *story = made_story();
	CLEANUP(findings_free) struct findings findings = {};

	find(&findings, story);
	assert_int_equal(findings.list.len, 2);
	assert_string_equal(
		findings.list.at[1].message,
		"About 50% of the cache-misses of web (pid 100) come after waking from preemption: refill or new work. batch (pid 200) is a possible cause: it had 90% of the misses during those waits, but no control shows whether it matters.");
	assert_int_equal(findings.list.at[1].evidence, CACHEBLAME_EVIDENCE_POSSIBLE);
	assert_string_equal(findings.list.at[0].message, "66% of cache-misses are in scan.");
}

TEST(a_steady_or_thinly_sampled_process_gets_no_finding)
{
	const struct made_waits cases[] = { { .waits = 1000 }, { .waits = 2, .reload = 200 } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP(profile_freep) struct profile *profile = made_profile();
		CLEANUP(findings_free) struct findings findings = {};
		struct made_waits waits = cases[i];
		struct site_key *site = &waits.key;

		site->owner = made_process(1, "one", "/");
		site->stack = made_stack(profile, "main", STACK_COMPLETE);
		made_waits(profile, waits);
		made_samples(profile, site->owner, site->stack, MADE_MISSES, 65);
		find(&findings, profile);
		assert_int_equal(findings.list.len, 0);
	}
}

TEST(a_quiet_tail_on_a_steady_curve_is_no_finding)
{
	CLEANUP(profile_freep) struct profile *profile = made_profile();
	CLEANUP(findings_free) struct findings findings = {};
	const struct site_key site = { .owner = made_process(1, "stalled", "/"),
				       .stack = made_stack(profile, "main", STACK_COMPLETE) };
	struct curve *curve;

	made_waits(profile, (struct made_waits){ .key = site, .waits = 1000 });
	made_samples(profile, site.owner, site.stack, MADE_MISSES, 12800);
	curve = dict_first(&profile->snapshot->curves);
	curve->time_ns[8] = curve->time_ns[7] / 2;
	find(&findings, profile);
	assert_false(findings_have(&findings, FINDING_RELOAD));
}

TEST(a_value_that_is_not_there_is_refused_with_those_that_are)
{
	CLEANUP(profile_freep) struct profile *profile = made_profile();
	struct cacheblame_error err;
	struct sample_type sample_type;

	assert_int_equal(sample_type_find(profile, "instructions", &sample_type, &err), -ENODATA);
	assert_contains(err.message, "not sampled");
	assert_contains(err.remedy, "cache-misses-reload");
	profile->snapshot->has_waits = false;
	assert_int_equal(sample_type_find(profile, "reload", &sample_type, &err), -ENODATA);
	assert_contains(err.message, "`mode` on-cpu");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(recursion_counts_once_in_a_total),
		cmocka_unit_test(an_inlined_function_has_its_own_weight_and_line),
		cmocka_unit_test(a_miss_ratio_needs_a_subset_and_samples_of_both_events),
		cmocka_unit_test(no_aggregate_loses_or_invents_weight),
		cmocka_unit_test(stacks_that_differ_only_in_addresses_are_one_path),
		cmocka_unit_test(the_parts_of_a_split_add_up_to_the_exact_count),
		cmocka_unit_test(blame_and_wait_sites_are_scaled_to_the_exact_count),
		cmocka_unit_test(samples_that_overflowed_are_not_complete),
		cmocka_unit_test(noise_in_many_thin_sites_does_not_add_up_to_reload),
		cmocka_unit_test(findings_tell_the_story),
		cmocka_unit_test(a_steady_or_thinly_sampled_process_gets_no_finding),
		cmocka_unit_test(a_quiet_tail_on_a_steady_curve_is_no_finding),
		cmocka_unit_test(a_value_that_is_not_there_is_refused_with_those_that_are),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
