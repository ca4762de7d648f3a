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

	if (html_report(profile, value, file, &err))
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
			      struct report_request request)
{
	CLEANUP(json_decrefp) json_t *block = block_of(page, id), *view = NULL;
	CLEANUP(freep) char *text = NULL;
	size_t size;
	const struct output out = { .file = open_memstream(&text, &size), .format = FORMAT_JSON };

	assert_int_equal(report_write(profile, &request, &out, NULL, NULL), 0);
	fclose(out.file);
	view = json_loads(text, 0, NULL);
	assert_true(json_equal(block, view));
}

TEST(the_page_holds_the_very_json_of_the_views_whatever_the_names)
{
	for (uint64_t seed = 0; seed < 6; seed++) {
		CLEANUP(profile_freep)
		struct profile *profile = seed ? made_random_profile(seed, 40) : made_story();
		CLEANUP(freep) char *page = page_of(profile, NULL);

		for (enum view view = 0; view < VIEWS; view++) {
			if (view != VIEW_STACKS && view != VIEW_OFF_CPU && view != VIEW_PROCESSES)
				assert_holds_view(page,
						  view == VIEW_EVICTORS ? "evictors-process"
									: view_names[view],
						  profile, (struct report_request){ .view = view });
		}
	}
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
	assert_json(samples, "rows", "[[3,0,0,0,50,5,0,0]]");
}

TEST(reload_chooses_the_flame_graph_and_leaves_the_functions_those_of_its_event)
{
	CLEANUP(profile_freep) struct profile *story = made_story();
	CLEANUP(freep) char *page = page_of(story, "reload");
	CLEANUP(json_decrefp) json_t *head = block_of(page, "page");

	assert_json(head, "value", "\"cache-misses-reload\"");
	assert_holds_view(page, "functions", story,
			  (struct report_request){ .view = VIEW_FUNCTIONS });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_page_holds_the_very_json_of_the_views_whatever_the_names),
		cmocka_unit_test(a_name_cannot_close_its_block),
		cmocka_unit_test(
			reload_chooses_the_flame_graph_and_leaves_the_functions_those_of_its_event),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
