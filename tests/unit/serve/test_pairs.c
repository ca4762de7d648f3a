// SPDX-License-Identifier: BSD-2-Clause
/* The metrics of which cgroup harms which. */
#include "tests/unit/unit.h"

#include "serve/metrics/page.h"
#include "tests/unit/analysis/scene.h"

#define PAIR "{victim=\"/web.service\",evictor=\"/batch jobs/hog\",evidence="
#define NAMES "victim_name=\"/web.service\",evictor_name=\"/batch jobs/hog\""

static const struct scene harmful = { 1, COMES_AND_GOES, STEADY, .harm = 4 };

static void begin(struct model *model, uint64_t max_pairs)
{
	CLEANUP(profile_freep) struct profile *profile = made_profile();
	const struct model_limits limits = { 10, 10, .retain_ns = 300 * NS_PER_S,
					     .max_pairs = max_pairs };

	model_init(model, profile->snapshot->events, MADE_EVENTS, &limits);
}

/* The page after ten more seconds, or after as many as `duration_ns` makes of them. */
static const char *page_after(struct model *model, struct scene scene, uint64_t duration_ns)
{
	CLEANUP(profile_freep) struct profile *profile = scene_play(scene, NULL);
	static char page[1 << 16];
	FILE *file = fmemopen(page, sizeof(page), "w");

	profile->snapshot->duration_ns = duration_ns;
	scene_delay(profile->snapshot, SCENE_HOG, 2500);
	scene_delay(profile->snapshot, SCENE_BYSTANDER, 100);
	model_add(model, profile->snapshot);
	model_review(model);
	page_write(file, model);
	assert_int_equal(fclose(file), 0);
	return page;
}

TEST(only_a_pair_with_evidence_has_a_share)
{
	CLEANUP(model_free) struct model model;
	const char *page;

	begin(&model, 10);
	page = page_after(&model, harmful, 10 * NS_PER_S);
	assert_contains(page, "_caused_ratio" PAIR "\"observed\"," NAMES
			      ",event=\"cache-misses\",bound=\"estimate\"} 0.6");
	assert_contains(page, "_slowdown_ratio" PAIR "\"observed\"");
	assert_contains(page, "evictor=\"/log.service\",evidence=\"possible\"");
	assert_null(strstr(page, "evictor_name=\"/log.service\",event=\"cache-misses\",bound"));
	assert_contains(page, "delay_ratio{victim=\"/web.service\",holder=\"/batch jobs/hog\","
			      "victim_name=\"/web.service\",holder_name=\"/batch jobs/hog\"} 0.25");
}

TEST(the_cost_is_the_time_of_the_caused_misses_in_each_second)
{
	const char *sample = "_cost_ratio" PAIR "\"observed\"," NAMES ",event=\"cache-misses\"} ";
	/* 500 slots with 1,250 misses of its own; in half of them four times as many, of 100 ns. */
	const double truth = 500 * 1250 * 0.5 * 4 * 100e-9 / 10;
	CLEANUP(model_free) struct model model;
	const char *page;

	begin(&model, 10);
	page = page_after(&model, harmful, 10 * NS_PER_S);
	assert_contains(page, sample);
	assert_float_equal(strtod(strstr(page, sample) + strlen(sample), NULL), truth, truth / 5);
}

TEST(beyond_the_limit_the_gravest_stay_and_the_rest_are_counted)
{
	CLEANUP(model_free) struct model model;
	const char *page;

	begin(&model, 1);
	page = page_after(&model, harmful, 10 * NS_PER_S);
	assert_contains(page, PAIR "\"observed\"");
	assert_null(strstr(page, "evictor=\"/log.service\""));
	assert_null(strstr(page, "holder=\"/log.service\""));
	assert_contains(page, "pairs_omitted{kind=\"evictor\"} 1\n");
	assert_contains(page, "pairs_omitted{kind=\"delay\"} 1\n");
}

TEST(an_accusation_lapses_two_generations_after_the_harm)
{
	const struct scene alone = { .seed = 2 };
	CLEANUP(model_free) struct model model;

	begin(&model, 10);
	page_after(&model, harmful, LONGEST_GENERATION_NS);
	assert_contains(page_after(&model, alone, LONGEST_GENERATION_NS), PAIR "\"observed\"");
	assert_null(strstr(page_after(&model, alone, LONGEST_GENERATION_NS), PAIR));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_a_pair_with_evidence_has_a_share),
		cmocka_unit_test(beyond_the_limit_the_gravest_stay_and_the_rest_are_counted),
		cmocka_unit_test(an_accusation_lapses_two_generations_after_the_harm),
		cmocka_unit_test(the_cost_is_the_time_of_the_caused_misses_in_each_second),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
