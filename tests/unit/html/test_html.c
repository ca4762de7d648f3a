// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "base/clock.h"
#include "output/html/html.h"
#include "output/report/report.h"
#include "tests/unit/output/json_path.h"
#include "tests/unit/profile/made.h"
#include "tests/unit/profile/made_data.h"

#define HOSTILE "</script><img/src=x/onerror=alert(1)><!--<script>"

static char *page_of(const struct profile *profile, const char *value)
{
	struct cacheblame_error err;
	char *text;
	size_t size;
	FILE *file = open_memstream(&text, &size);

	if (html_report(profile, &(struct report_request){ .value = value }, file, &err))
		fail_msg("%s", err.message);
	fclose(file);
	return text;
}

/* Ends where a browser would end it. */
static json_t *block_of(const char *page, const char *id)
{
	char opening[64];
	const char *start;
	json_t *block;

	snprintf(opening, sizeof(opening), "id=\"data-%s\">", id);
	assert_contains(page, opening);
	start = strstr(page, opening) + strlen(opening);
	assert_memory_equal(start + strcspn(start, "<"), "</script>", strlen("</script>"));
	block = json_loadb(start, strcspn(start, "<"), 0, NULL);
	assert_non_null(block);
	return block;
}

static void assert_holds_view(const char *page, const char *id, const struct profile *profile,
			      struct report_request request, enum format format)
{
	CLEANUP(json_decrefp) json_t *block = block_of(page, id), *view = NULL;
	CLEANUP(freep) char *text = NULL;
	size_t size;
	const struct output out = { .file = open_memstream(&text, &size), .format = format };

	assert_int_equal(report_write(profile, &request, &out, NULL, NULL), 0);
	fclose(out.file);
	view = json_loads(text, 0, NULL);
	assert_true(json_equal(block, view));
}

static struct profile *profile_of(uint64_t seed)
{
	if (seed > 1)
		return made_random_profile(seed, 40);
	return seed ? made_data_story(CONTENTION_SEEN, 0) : made_story();
}

TEST(the_page_holds_every_view_but_the_stacks_whatever_the_names)
{
	for (uint64_t seed = 0; seed < 7; seed++) {
		CLEANUP(profile_freep) struct profile *profile = profile_of(seed);
		CLEANUP(freep) char *page = page_of(profile, NULL);

		for (enum view view = 0; view < VIEWS; view++) {
			bool drawn = view == VIEW_SUMMARY || view == VIEW_PRESSURE ||
				     view == VIEW_WARM_UP;
			bool lacks_addresses = (view == VIEW_DATA || view == VIEW_SHARING) &&
					       profile_data_event(profile) < 0;
			char id[64];

			snprintf(id, sizeof(id), "%s%s", view_names[view], drawn ? "" : "-0");
			if (view != VIEW_STACKS && !lacks_addresses)
				assert_holds_view(page, id, profile,
						  (struct report_request){ .view = view },
						  drawn ? FORMAT_JSON : FORMAT_HTML);
		}
	}
}

/* Of the story's processes, web has an estimate, and logger too few samples for one. */
TEST(sums_reach_the_page_with_their_state)
{
	CLEANUP(profile_freep) struct profile *story = made_story();
	CLEANUP(freep) char *page = page_of(story, NULL);
	CLEANUP(json_decrefp) json_t *tiles = block_of(page, "tiles");
	CLEANUP(json_decrefp) json_t *waits = block_of(page, "waits");
	CLEANUP(json_decrefp) json_t *map = block_of(page, "heat-map");

	assert_json(tiles, "4.value", "\">=256,000\"");
	assert_json(waits, "types.2.call_states.0", "\"lower-bound\"");
	assert_json(map, "process.evictors.0.comm", "\"batch\"");
	assert_json(map, "process.grid.0.0", "[230400,\"~230,400\",\"estimate\"]");
	assert_json(map, "cgroup.grid.0.2", "[256000,\"~256,000\",\"estimate\"]");
}

/* Twenty victims reload 256,000 each, and take turns among eleven evictors. */
TEST(the_heat_map_sums_the_lightest_victims_and_evictors)
{
	CLEANUP(profile_freep) struct profile *profile = made_profile();
	const struct stack *stack = made_stack(profile, "main", STACK_COMPLETE);
	CLEANUP(json_decrefp) json_t *map = NULL;
	CLEANUP(freep) char *page = NULL;

	for (int i = 0; i < 20; i++) {
		const struct owner victim = made_process(100 + i, "victim", "/victims");
		const struct votes_key key = { { .owner = victim, .event = MADE_MISSES },
					       made_process(200 + i % 11, "evictor", "/evictors") };

		made_samples(profile, victim, stack, MADE_MISSES,
			     1000 * (MADE_STEADY + 256) / MADE_PERIOD);
		made_waits(profile,
			   (struct made_waits){ { .owner = victim, .stack = stack }, 1000, 256 });
		snapshot_votes(profile->snapshot, key)->misses[0] = 1000;
	}
	page = page_of(profile, NULL);
	map = block_of(page, "heat-map");
	assert_json(map, "process.victims.14.pid", "114");
	assert_json(map, "process.victims.15", "5");
	assert_json(map, "process.evictors.8", "3");
	assert_json(map, "process.grid.15.0", "null");
	assert_json(map, "process.grid.15.8.0", "256000");
	assert_json(map, "process.grid.15.9.0", "1280000");
	assert_json(map, "cgroup.grid.0.1.0", "5120000");
}

TEST(a_name_cannot_close_its_block)
{
	CLEANUP(profile_freep) struct profile *profile = made_profile();
	CLEANUP(json_decrefp) json_t *calls = NULL, *samples = NULL;
	CLEANUP(freep) char *page = NULL;

	made_samples(profile, made_process(1, HOSTILE, "/" HOSTILE),
		     made_stack(profile, "main " HOSTILE, STACK_COMPLETE), MADE_MISSES, 5);
	page = page_of(profile, NULL);
	assert_null(strstr(page, "<img"));
	assert_null(strstr(page, "<!--"));
	calls = block_of(page, "calls");
	samples = block_of(page, "samples");
	assert_json(calls, "names", "[\"" HOSTILE "\",\"/usr/bin/service\",\"main\"]");
	assert_json(calls, "rows", "[[0,0,0,0],[0,0,0,0],[1,2,0,2],[2,0,0,2]]");
	assert_json(samples, "owners.0.cgroup", "\"/" HOSTILE "\"");
	assert_json(samples, "rows", "[[3,0,50,5,0,0]]");
}

static const struct stack *stack_in(struct profile *profile, const char *library)
{
	struct code_name name = { .path = library, .build_id = "", .named = true, .nr_lines = 1 };
	const struct location *frame;

	name.lines[0].function = "init";
	frame = profile_location(profile, &name, 0);
	return profile_stack(profile, &frame, 1, STACK_COMPLETE);
}

TEST(one_name_in_two_files_has_two_frames)
{
	CLEANUP(profile_freep) struct profile *profile = made_profile();
	const struct owner owner = made_process(1, "host", "/");
	CLEANUP(json_decrefp) json_t *calls = NULL, *samples = NULL;
	CLEANUP(freep) char *page = NULL;

	made_samples(profile, owner, stack_in(profile, "/a.so"), MADE_MISSES, 5);
	made_samples(profile, owner, stack_in(profile, "/b.so"), MADE_MISSES, 2);
	page = page_of(profile, NULL);
	calls = block_of(page, "calls");
	samples = block_of(page, "samples");
	assert_json(calls, "names", "[\"host\",\"/a.so\",\"init\",\"/b.so\"]");
	assert_json(calls, "rows", "[[0,0,0,0],[0,0,0,0],[1,2,0,2],[1,2,0,4]]");
	assert_json(samples, "rows", "[[2,0,50,5,0,0],[3,0,20,2,0,0]]");
}

/* The off-CPU time of the graph's rows that have the site of a row of the table. */
static json_int_t time_at_site(const json_t *waits, const json_t *row)
{
	const json_t *site = json_object_get(json_object_get(row, "about"), "site"), *stack;
	json_int_t ns = 0;
	size_t i;

	json_array_foreach(json_object_get(waits, "rows"), i, stack) {
		if (json_equal(json_array_get(stack, json_array_size(stack) - 1), site))
			ns += json_integer_value(json_array_get(stack, 2));
	}
	return ns;
}

/* The table goes by names, so each of its rows has the waits of two files. */
TEST(wait_sites_that_differ_only_in_their_cause_each_find_their_own_stacks)
{
	CLEANUP(profile_freep) struct profile *profile = made_profile();
	CLEANUP(json_decrefp) json_t *waits = NULL, *table = NULL;
	CLEANUP(freep) char *page = NULL;

	for (uint32_t i = 0; i < 8; i++) {
		const struct site_key key = { .owner = made_process(1, "host", "/"),
					      .preempted = i & 1,
					      .migrated = i >> 1 & 1,
					      .stack = stack_in(profile,
								i < 4 ? "/a.so" : "/b.so") };

		made_waits(profile, (struct made_waits){ .key = key, .waits = 4 - i % 4 });
	}
	page = page_of(profile, NULL);
	waits = block_of(page, "waits");
	table = block_of(page, "off-cpu-0");
	for (size_t i = 0; i < 4; i++)
		assert_int_equal(
			time_at_site(waits, json_array_get(json_object_get(table, "rows"), i)),
			2 * (4 - i) * NS_PER_MS);
}

TEST(reload_chooses_the_flame_graph_and_leaves_the_functions_those_of_its_event)
{
	CLEANUP(profile_freep) struct profile *story = made_story();
	CLEANUP(freep) char *page = page_of(story, "reload");
	CLEANUP(json_decrefp) json_t *head = block_of(page, "page");

	assert_json(head, "value", "\"cache-misses-reload\"");
	assert_holds_view(page, "functions-0", story,
			  (struct report_request){ .view = VIEW_FUNCTIONS }, FORMAT_HTML);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_page_holds_every_view_but_the_stacks_whatever_the_names),
		cmocka_unit_test(sums_reach_the_page_with_their_state),
		cmocka_unit_test(the_heat_map_sums_the_lightest_victims_and_evictors),
		cmocka_unit_test(a_name_cannot_close_its_block),
		cmocka_unit_test(one_name_in_two_files_has_two_frames),
		cmocka_unit_test(
			wait_sites_that_differ_only_in_their_cause_each_find_their_own_stacks),
		cmocka_unit_test(
			reload_chooses_the_flame_graph_and_leaves_the_functions_those_of_its_event),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
