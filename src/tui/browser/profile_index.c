// SPDX-License-Identifier: BSD-2-Clause
#include "tui/browser/profile_index.h"

#include "analysis/paths.h"
#include "output/must.h"

bool place_next(const struct stack *stack, size_t *frame, struct place *place)
{
	if (place->location && ++place->line < place->location->lines + place->location->nr_lines)
		return true;
	if (*frame == stack_depth(stack))
		return false;
	place->location = stack_frame(stack, (*frame)++);
	place->line = place->location->lines;
	return true;
}

bool place_is_own(struct place place)
{
	static const char *const runtime[] = { "libc.so", "libc-", "libpthread", "ld-", "[vdso]" };
	const char *file = basename(place.location->mapping->path);

	for (size_t i = 0; i < ARRAY_SIZE(runtime); i++) {
		if (after_prefix(file, runtime[i]))
			return false;
	}
	return !place.location->kernel;
}

static bool is_scheduler(const char *function)
{
	return strstr(function, "schedule") || after_prefix(function, "finish_task_switch");
}

struct wait_caller_key wait_caller_of(const struct site_key *wait)
{
	const struct stack *stack = wait->stack;
	struct wait_caller_key key = { .owner = wait->owner, .preempted = wait->preempted };
	const char *in_kernel = NULL, *in_runtime = NULL;
	struct place place = {};

	for (size_t frame = 0; !key.function && place_next(stack, &frame, &place);) {
		const char *function = place.line->function;

		if (place_is_own(place)) {
			key.function = function;
			key.source = place.line->source;
			key.line = place.line->line;
		} else if (!place.location->kernel) {
			in_runtime = function;
		} else if (!in_kernel && !is_scheduler(function)) {
			in_kernel = function;
		}
	}
	if (!key.function)
		key.function = take(in_runtime) ?: stack_marker(stack) ?: "[kernel]";
	/* A task is preempted at no line in particular. */
	if (wait->preempted)
		key.line = 0;
	else
		key.call = in_runtime ?: in_kernel;
	return key;
}

const char *source_label(const char *source, uint32_t line, char *text, size_t size)
{
	if (!source)
		return NULL;
	snprintf(text, size, line ? "%s:%u" : "%s", basename(source), line);
	return text;
}

static int compare_wait_callers(const void *first, const void *second, void *context)
{
	const struct wait_caller *a = *(const struct wait_caller *const *)first;
	const struct wait_caller *b = *(const struct wait_caller *const *)second;
	size_t primary = ((const struct weighted_stacks *)context)->primary;

	return COMPARE(b->sums[primary].weight, a->sums[primary].weight)
		       ?: COMPARE(b->sums[VALUE_OFF_CPU].weight, a->sums[VALUE_OFF_CPU].weight);
}

static void gather_wait_callers(struct profile_index *indexed)
{
	const struct weighted_stacks *waits = &indexed->waits;
	size_t size = sizeof(struct wait_caller) + waits->nr_values * sizeof(struct stack_sum);

	for (struct site site = {}; waits->nr_values && weighted_stacks_next(waits, &site);) {
		struct wait_caller_key key = wait_caller_of(&site.key);
		struct wait_caller *sum =
			must(dict_get_sized(&indexed->wait_callers_by_key, &key, size));

		weighted_stacks_add(waits, sum->sums, site.sums);
	}
	dict_for_each_entry(key, caller, &indexed->wait_callers_by_key) {
		caller->key = key;
		must_append(&indexed->wait_callers, caller);
	}
	array_sort_with(&indexed->wait_callers, compare_wait_callers, &indexed->waits);
}

void profile_index_make(struct profile_index *indexed, struct profile *profile,
			struct sample_type of_samples, struct sample_type of_waits)
{
	CLEANUP(wait_groups_free) struct wait_groups waits = {};

	profile_index_free(indexed);
	indexed->profile = profile;
	must_succeed(weighted_stacks_open(&indexed->samples, profile, of_samples));
	must_succeed(weighted_stacks_open(&indexed->waits, profile, of_waits));
	must_succeed(hotspots_build(&indexed->functions, &indexed->samples, BY_FUNCTION));
	must_succeed(hotspots_build(&indexed->lines, &indexed->samples, BY_LINE));
	gather_wait_callers(indexed);
	must_succeed(wait_groups_build(&waits, &indexed->waits));
	must_succeed(findings_collect(&indexed->findings, profile->snapshot, of_samples.event,
				      &indexed->samples, &indexed->functions, &waits));
}

void profile_index_free(struct profile_index *indexed)
{
	findings_free(&indexed->findings);
	array_free(&indexed->wait_callers);
	dict_free(&indexed->wait_callers_by_key);
	hotspots_free(&indexed->lines);
	hotspots_free(&indexed->functions);
	weighted_stacks_free(&indexed->waits);
	weighted_stacks_free(&indexed->samples);
	profile_free(indexed->profile);
	memset(indexed, 0, sizeof(*indexed));
}
