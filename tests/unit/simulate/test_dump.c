// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "simulate/dump.h"

#define HEAD                                                                      \
	"cmd:  /bin/sh -c one\nevents: Ir\nsummary: 7\npart: 2\n"                 \
	"desc: Timerange: Basic block 5 - 9\ndesc: Trigger: --dump-before=fork\n" \
	"events: Ir ILmr DLmr DLmw\nsummary: 40 1 2 3\n"

#define BODY                                                                                \
	"ob=(1) /bin/sh\nfn=(1) main\n0x100 10 1\n"                                         \
	"cob=(2) /lib/libc.so\ncfn=(2) read\ncfn=(3) (2)'(1)\ncalls=1 0x900\n+4 30 0 2 3\n" \
	"ob=(2)\nfn=(3)\n0x900 20 0 2\n-16 5\n* 5 0 0 3\n"

struct reading {
	struct dump_head head;
	struct dump dump;
	struct thinning thinning;
	struct string_set paths;
};

static void reading_free(struct reading *reading)
{
	dump_free(&reading->dump);
	dict_free(&reading->paths);
}

static int read_text(struct reading *reading, const char *text, size_t length)
{
	CLEANUP(fclosep) FILE *file = fmemopen((void *)text, length, "r");
	struct simulated_events events;

	assert_int_equal(simulated_events_choose(&events, "cache-misses,instructions", "callgrind",
						 &(struct cache_model){ USUAL_CACHES }, NULL),
			 0);
	return dump_read_head(&reading->head, file, &events)
		       ?: dump_read(&reading->dump, file, &reading->head, &reading->thinning,
				    &reading->paths);
}

TEST(costs_and_calls_keep_their_places_and_a_call_adds_nothing_to_the_total)
{
	static const char text[] = HEAD BODY "totals: 40 1 2 3\n";
	CLEANUP(reading_free) struct reading reading = {};
	const struct dump_cost *costs;

	assert_int_equal(read_text(&reading, text, strlen(text)), 0);
	assert_string_equal(reading.head.program, "sh");
	assert_true(reading.head.before_fork && reading.head.began == 5 && reading.head.ended == 9);
	assert_int_equal(reading.head.summary.of[1], 40);
	assert_int_equal(reading.dump.total.of[0], 6);

	costs = reading.dump.costs.at;
	assert_int_equal(reading.dump.costs.len, 3);
	assert_string_equal(costs[2].place.object, "/lib/libc.so");
	assert_int_equal(costs[2].place.address, 0x8f0);
	assert_int_equal(costs[2].counts.of[0], 3);
	assert_int_equal(costs[2].counts.of[1], 10);
	assert_string_equal(costs[2].place.context->calls->place.object, "/bin/sh");
	assert_int_equal(costs[2].place.context->calls->place.address, 0x104);
	assert_ptr_equal(costs[2].place.context->calls->place.context, costs[0].place.context);
	assert_null(costs[0].place.context->calls);
}

TEST(a_dump_that_is_cut_anywhere_or_does_not_add_up_is_refused)
{
	static const char whole[] = HEAD BODY "totals: 40 1 2 3";
	static const char *const wrong[] = {
		HEAD BODY "totals: 41 1 2 3\n",
		HEAD "0x10 1\ntotals: 1\n",
		HEAD "fn=main\ntotals: 0\n",
		HEAD "fn=(1) main\ncalls=1 0x10\n0x10 1\ntotals: 0\n",
	};

	for (size_t length = 1; length < strlen(whole); length++) {
		CLEANUP(reading_free) struct reading reading = {};

		assert_int_equal(read_text(&reading, whole, length), -EBADMSG);
	}
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++) {
		CLEANUP(reading_free) struct reading reading = {};

		assert_int_equal(read_text(&reading, wrong[i], strlen(wrong[i])), -EBADMSG);
	}
}

/* The pattern's period divides the quantum, which a fixed stride would fall in step with. */
TEST(thinning_keeps_the_total_and_the_heavy_lines_and_favours_no_light_one)
{
	CLEANUP(reading_free) struct reading reading = { .thinning.quantum.of[1] = 40 };
	CLEANUP(freep) char *text = NULL;
	uint64_t at[4] = {};
	size_t size;
	FILE *file = open_memstream(&text, &size);

	fputs(HEAD "fn=(1) main\n0x3 777\n", file);
	for (int i = 0; i < 20000; i++)
		fputs("0x1 1\n0x2 3\n", file);
	fputs("0x1 1\ntotals: 80778\n", file);
	fclose(file);
	assert_int_equal(read_text(&reading, text, size), 0);
	assert_true(reading.thinning.was_used);
	assert_in_range(reading.dump.costs.len, 1, 2002);
	array_for_each(cost, &reading.dump.costs)
		at[cost->place.address] += cost->counts.of[1];
	assert_true(!reading.dump.costs.at[0].pooled && reading.dump.costs.at[1].pooled);
	assert_int_equal(at[3], 777);
	assert_int_equal(at[1] + at[2], 80001);
	/* Four standard errors of 2,000 draws. */
	assert_in_range(at[1], 20000 - 3100, 20000 + 3100);
}

TEST(sizes_that_are_no_power_of_two_get_more_ways)
{
	struct cache_model model = { .line = 64 };
	struct cache_options options;

	assert_int_equal(cache_size_parse(&model.first_level, "48K", NULL), 0);
	assert_int_equal(cache_size_parse(&model.last_level, "30MiB", NULL), 0);
	assert_int_equal(cache_model_options(&model, &options, NULL), 0);
	assert_string_equal(options.words[1], "--D1=49152,12,64");
	assert_string_equal(options.words[2], "--LL=31457280,30,64");
}

TEST(the_model_of_stored_benchmarks_stays_as_it_was_released)
{
	const struct cache_model model = { USUAL_CACHES, .no_prefetch = true };
	struct simulated_events events;
	struct cache_options options;

	assert_int_equal(cache_model_options(&model, &options, NULL), 0);
	assert_string_equal(options.words[0], "--I1=32768,8,64");
	assert_string_equal(options.words[1], "--D1=32768,8,64");
	assert_string_equal(options.words[2], "--LL=8388608,16,64");
	assert_int_equal(simulated_events_choose(&events, NULL, "cachegrind", &model, NULL), 0);
	assert_string_equal(events.at[1].meaning, "loads that missed a 32 KiB L1D");
	assert_string_equal(events.at[4].encoding, "cachegrind:ILmr+DLmr+DLmw");
	assert_string_equal(events.at[4].meaning,
			    "loads, stores and fetches that missed an 8 MiB last level");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			costs_and_calls_keep_their_places_and_a_call_adds_nothing_to_the_total),
		cmocka_unit_test(a_dump_that_is_cut_anywhere_or_does_not_add_up_is_refused),
		cmocka_unit_test(
			thinning_keeps_the_total_and_the_heavy_lines_and_favours_no_light_one),
		cmocka_unit_test(sizes_that_are_no_power_of_two_get_more_ways),
		cmocka_unit_test(the_model_of_stored_benchmarks_stays_as_it_was_released),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
