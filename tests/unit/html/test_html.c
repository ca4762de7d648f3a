// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "output/html/html.h"
#include "output/report/report.h"
#include "tests/unit/output/json_path.h"
#include "tests/unit/profile/made.h"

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

TEST(the_page_holds_every_view_but_the_stacks_whatever_the_names)
{
	for (uint64_t seed = 0; seed < 6; seed++) {
		CLEANUP(profile_freep)
		struct profile *profile = seed ? made_random_profile(seed, 40) : made_story();
		CLEANUP(freep) char *page = page_of(profile, NULL);

		for (enum view view = 0; view < VIEWS; view++) {
			bool drawn = view == VIEW_SUMMARY || view == VIEW_PRESSURE ||
				     view == VIEW_WARM_UP;
			char id[64];

			snprintf(id, sizeof(id), "%s%s", view_names[view], drawn ? "" : "-0");
			if (view != VIEW_STACKS)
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
	assert_json(calls, "names", "[\"" HOSTILE "\",\"main\"]");
	assert_json(calls, "rows", "[[0,0,0],[0,0,0],[1,1,0],[2,0,0]]");
	assert_json(samples, "owners.0.cgroup", "\"/" HOSTILE "\"");
	assert_json(samples, "rows", "[[3,0,50,5,0,0]]");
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
		cmocka_unit_test(
			reload_chooses_the_flame_graph_and_leaves_the_functions_those_of_its_event),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
