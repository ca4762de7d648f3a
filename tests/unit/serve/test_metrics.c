// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "serve/metrics/page.h"

#define MISSES(cgroup) "cacheblame_events_total{cgroup=\"" cgroup "\",event=\"misses\"} "

static const struct event_info events[] = {
	{ .name = "misses", .role = ROLE_MISS, .level = LEVEL_LLC, .subset_of = -1 },
	{ .name = "lacking", .presence = EVENT_UNSUPPORTED, .subset_of = -1 },
};

static void begin(struct model *model, uint64_t max_cgroups)
{
	struct model_limits limits = { max_cgroups, .max_depth = 10, .retain_ns = 10 * NS_PER_S };

	model_init(model, events, ARRAY_SIZE(events), &limits);
}

static struct snapshot *a_second(void)
{
	struct snapshot *snapshot = snapshot_new(events, ARRAY_SIZE(events));

	assert_non_null(snapshot);
	snapshot->duration_ns = NS_PER_S;
	snapshot->sampling[0] = (struct sampling){ .has_reload = true, .has_blame = true };
	return snapshot;
}

static struct owner in(const char *cgroup)
{
	return (struct owner){ .cgroup = cgroup, .pid = 1, .tid = NO_ID, .cpu = NO_ID };
}

/* A second in which only `cgroup` ran, or nothing if that is NULL. */
static void add(struct model *model, const char *cgroup, struct count count)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = a_second();

	if (cgroup) {
		struct usage *usage = snapshot_task(snapshot, in(cgroup));

		usage->on_cpu_ns = count.covered_ns + count.uncovered_ns;
		usage->counts[0] = count;
	}
	model_add(model, snapshot);
}

static struct count exactly(uint64_t raw)
{
	return (struct count){ .raw = raw, .covered_ns = 1 };
}

/* Every cgroup has been removed. The page lasts until the next call. */
static const char *scrape_by(struct model *model, const char *scraper)
{
	static char page[1 << 16];
	FILE *file = fmemopen(page, sizeof(page), "w");

	model_scrape_received(model, model_scrape(model, scraper, NULL, NULL));
	page_write(file, model);
	assert_int_equal(fclose(file), 0);
	return page;
}

static const char *scrape(struct model *model)
{
	return scrape_by(model, NULL);
}

TEST(each_interval_is_scaled_by_itself_and_then_added)
{
	CLEANUP(model_free) struct model model;

	begin(&model, 10);
	add(&model, "/a", (struct count){ .raw = 100, .covered_ns = 10, .uncovered_ns = 30 });
	assert_contains(scrape(&model), MISSES("/a") "400\n");
	/* Scaling the sums would now give 101 * 1040 / 1010, which is less than before. */
	add(&model, "/a", (struct count){ .raw = 1, .covered_ns = 1000 });
	assert_contains(scrape(&model), MISSES("/a") "401\n");
}

TEST(work_between_a_counters_turns_is_absent_until_a_rate_is_known)
{
	CLEANUP(model_free) struct model model;

	begin(&model, 10);
	add(&model, "/a", (struct count){ .uncovered_ns = 30 });
	assert_null(strstr(scrape(&model), MISSES("/a")));
	add(&model, "/a", (struct count){ .raw = 100, .covered_ns = 10 });
	assert_contains(scrape(&model), MISSES("/a") "400\n");
	assert_contains(scrape(&model),
			"_uncovered_seconds_total{cgroup=\"/a\",event=\"misses\"} 0.000000030\n");
}

TEST(an_event_that_is_not_counted_has_no_zero)
{
	CLEANUP(model_free) struct model model;

	begin(&model, 10);
	add(&model, "/a", exactly(5));
	assert_null(strstr(scrape(&model), "_total{event=\"lacking\""));
	assert_null(strstr(scrape(&model), "\"/a\",event=\"lacking\""));
	assert_contains(scrape(&model), "presence=\"unsupported\"");
}

TEST(a_line_break_in_a_name_does_not_break_the_line)
{
	CLEANUP(model_free) struct model model;

	begin(&model, 10);
	add(&model, "/a\n\"\\\xff", exactly(5));
	assert_contains(scrape(&model), MISSES("/a\\n\\\"\\\\\\\\\\\\xff") "5\n");
}

TEST(final_counts_stay_for_their_time_and_for_a_scrape)
{
	CLEANUP(model_free) struct model model;

	begin(&model, 10);
	add(&model, "/scraped", exactly(5));
	for (int second = 0; second < 9; second++) {
		add(&model, NULL, exactly(0));
		assert_contains(scrape(&model), MISSES("/scraped") "5\n");
	}
	add(&model, "/unscraped", exactly(7));
	for (int second = 0; second < 100; second++)
		add(&model, NULL, exactly(0));
	assert_contains(scrape(&model), MISSES("/unscraped") "7\n");
	assert_null(strstr(scrape(&model), "scraped\""));
	assert_contains(scrape(&model), "expired_events_total{event=\"misses\"} 12\n");
}

TEST(a_removed_cgroup_gives_its_place_up_early_when_places_are_short)
{
	CLEANUP(model_free) struct model model;

	begin(&model, 1);
	add(&model, "/old", exactly(5));
	add(&model, "/new", exactly(7));
	assert_contains(scrape(&model), MISSES("/old") "5\n" MISSES("[other]") "7\n");
	scrape(&model);
	add(&model, "/new", exactly(2));
	assert_contains(scrape(&model), MISSES("[other]") "7\n" MISSES("/new") "2\n");
}

TEST(each_of_two_scrapers_gets_a_zero_and_then_the_final_count)
{
	CLEANUP(model_free) struct model model;

	begin(&model, 1);
	scrape_by(&model, "fast");
	scrape_by(&model, "slow");
	add(&model, "/job", exactly(5));
	assert_contains(scrape(&model), MISSES("/job") "5\n");
	assert_contains(scrape_by(&model, "fast"), MISSES("/job") "0\n");
	assert_contains(scrape_by(&model, "fast"),
			"on_cpu_seconds_total{cgroup=\"/job\"} 0.000000000");
	assert_contains(scrape_by(&model, "slow"), MISSES("/job") "0\n");
	assert_contains(scrape(&model), MISSES("/job") "5\n");
	assert_contains(scrape_by(&model, "fast"), MISSES("/job") "5\n");
	assert_contains(scrape_by(&model, "fast"),
			"on_cpu_seconds_total{cgroup=\"/job\"} 0.000000001");
	assert_contains(scrape_by(&model, "slow"), MISSES("/job") "5\n");
	assert_null(strstr(scrape_by(&model, "fast"), "/job"));
}

TEST(a_counter_that_appears_later_than_its_cgroup_starts_at_zero_too)
{
	CLEANUP(model_free) struct model model;
	const char *page;

	begin(&model, 10);
	add(&model, "/a", exactly(5));
	assert_contains(scrape_by(&model, "one"), MISSES("/a") "5\n");
	add(&model, "/a", (struct count){ .raw = 100, .covered_ns = 10, .uncovered_ns = 30 });
	page = scrape_by(&model, "one");
	assert_contains(page, MISSES("/a") "405\n");
	assert_contains(page,
			"uncovered_seconds_total{cgroup=\"/a\",event=\"misses\"} 0.000000000");
	assert_contains(scrape_by(&model, "one"), "event=\"misses\"} 0.000000030");
}

TEST(a_scraper_that_changes_its_address_sees_no_counter_fall_and_is_not_awaited_for_ever)
{
	CLEANUP(model_free) struct model model;

	begin(&model, 10);
	add(&model, "/old", exactly(5));
	scrape_by(&model, "before");
	add(&model, "/new", exactly(7));
	assert_contains(scrape_by(&model, "after"), MISSES("/old") "5\n" MISSES("/new") "0\n");
	for (uint64_t ns = NS_PER_S; ns < SCRAPER_GONE_NS; ns += NS_PER_S) {
		assert_contains(scrape_by(&model, "after"), MISSES("/new") "0\n");
		add(&model, NULL, exactly(0));
	}
	assert_contains(scrape_by(&model, "after"), MISSES("/new") "7\n");
	add(&model, "/new", exactly(1));
	assert_contains(scrape_by(&model, "before"), MISSES("/new") "8\n");
}

TEST(a_zero_that_did_not_arrive_is_sent_again)
{
	CLEANUP(model_free) struct model model;

	begin(&model, 10);
	scrape_by(&model, "one");
	add(&model, "/job", exactly(5));
	model_scrape(&model, "one", NULL, NULL);
	assert_contains(scrape_by(&model, "one"), MISSES("/job") "0\n");
	assert_contains(scrape_by(&model, "one"), MISSES("/job") "5\n");
}

TEST(scrapers_beyond_the_limit_are_served_but_not_remembered)
{
	CLEANUP(model_free) struct model model;

	begin(&model, 10);
	add(&model, "/a", exactly(5));
	for (int i = 0; i < 2 * MOST_SCRAPERS; i++)
		assert_contains(scrape_by(&model, (char[]){ (char)(i + 1), 0 }),
				MISSES("/a") "5\n");
	assert_int_equal(dict_len(&model.scrapers.by_name), MOST_SCRAPERS);
}

TEST(counters_have_stopped_after_two_seconds_of_uncovered_work)
{
	CLEANUP(model_free) struct model model;

	begin(&model, 10);
	for (int second = 0; second < 5; second++)
		add(&model, NULL, exactly(0));
	add(&model, "/a", (struct count){ .uncovered_ns = 30 });
	assert_null(model_stopped_event(&model));
	add(&model, "/a", (struct count){ .uncovered_ns = 30 });
	assert_ptr_equal(model_stopped_event(&model), &model.events[0]);
	add(&model, "/a", exactly(0));
	assert_null(model_stopped_event(&model));
}

/* The victim runs as long at a young age as at an old one, after /noisy each time. Then a review.
 */
static void add_curve(struct model *model, uint64_t young, uint64_t old)
{
	CLEANUP(snapshot_freep) struct snapshot *snapshot = a_second();
	struct curve_key key = { .owner = in("/victim"), .wait_class = WAIT_SLEPT };

	*snapshot_curve(snapshot, key) = (struct curve){
		.time_ns = { [1] = 1000, [8] = 1000 },
		.misses = { [1] = young, [8] = old },
		.samples = { [1] = young, [8] = old },
	};
	snapshot_votes(snapshot, (struct votes_key){ key, in("/noisy") })->misses[1] = young;
	model_add(model, snapshot);
	model_review(model);
}

TEST(chance_cancels_out_of_the_counters_of_victim_and_evictor_alike)
{
	CLEANUP(model_free) struct model model;

	begin(&model, 10);
	add_curve(&model, 110, 90);
	add_curve(&model, 90, 110);
	assert_contains(
		scrape(&model),
		"suffered_misses_total{cgroup=\"/victim\",event=\"misses\",cause=\"slept\"} 200\n");
	assert_contains(
		scrape(&model),
		"suffered_baseline_total{cgroup=\"/victim\",event=\"misses\",cause=\"slept\"} 200\n");
	assert_contains(
		scrape(&model),
		"caused_misses_total{cgroup=\"/noisy\",event=\"misses\",victim=\"others\"} 200\n");
	assert_contains(
		scrape(&model),
		"caused_baseline_total{cgroup=\"/noisy\",event=\"misses\",victim=\"others\"} 200\n");
	assert_null(strstr(scrape(&model), MISSES("/noisy")));
}

TEST(a_process_with_few_samples_is_judged_once_they_add_up)
{
	CLEANUP(model_free) struct model model;

	begin(&model, 10);
	add_curve(&model, 25, 5);
	assert_null(strstr(scrape(&model), "reload"));
	add_curve(&model, 25, 5);
	assert_contains(
		scrape(&model),
		"caused_misses_total{cgroup=\"/noisy\",event=\"misses\",victim=\"others\"} 50\n");
	assert_contains(
		scrape(&model),
		"caused_baseline_total{cgroup=\"/noisy\",event=\"misses\",victim=\"others\"} 10\n");
}

TEST(a_process_that_ends_with_few_samples_has_unknown_reload_and_no_counters)
{
	CLEANUP(model_free) struct model model;

	begin(&model, 10);
	add_curve(&model, 25, 5);
	add(&model, NULL, exactly(0));
	model_review(&model);
	assert_contains(scrape(&model), "state=\"unknown\"} 30\n");
	assert_null(strstr(scrape(&model), "baseline"));
	assert_int_equal(dict_len(&model.pending.carried->curves), 0);
}

TEST(a_name_that_is_no_path_is_not_cut_to_a_depth)
{
	CLEANUP(model_free) struct model model;

	begin(&model, 10);
	model.cgroups.depth = 0;
	add(&model, "/a/b", exactly(5));
	add(&model, "[cgroup 12]", exactly(7));
	assert_contains(scrape(&model), MISSES("/") "5\n" MISSES("[cgroup 12]") "7\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_interval_is_scaled_by_itself_and_then_added),
		cmocka_unit_test(work_between_a_counters_turns_is_absent_until_a_rate_is_known),
		cmocka_unit_test(an_event_that_is_not_counted_has_no_zero),
		cmocka_unit_test(a_line_break_in_a_name_does_not_break_the_line),
		cmocka_unit_test(final_counts_stay_for_their_time_and_for_a_scrape),
		cmocka_unit_test(a_removed_cgroup_gives_its_place_up_early_when_places_are_short),
		cmocka_unit_test(counters_have_stopped_after_two_seconds_of_uncovered_work),
		cmocka_unit_test(chance_cancels_out_of_the_counters_of_victim_and_evictor_alike),
		cmocka_unit_test(a_process_with_few_samples_is_judged_once_they_add_up),
		cmocka_unit_test(
			a_process_that_ends_with_few_samples_has_unknown_reload_and_no_counters),
		cmocka_unit_test(a_name_that_is_no_path_is_not_cut_to_a_depth),
		cmocka_unit_test(each_of_two_scrapers_gets_a_zero_and_then_the_final_count),
		cmocka_unit_test(a_counter_that_appears_later_than_its_cgroup_starts_at_zero_too),
		cmocka_unit_test(
			a_scraper_that_changes_its_address_sees_no_counter_fall_and_is_not_awaited_for_ever),
		cmocka_unit_test(scrapers_beyond_the_limit_are_served_but_not_remembered),
		cmocka_unit_test(a_zero_that_did_not_arrive_is_sent_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
