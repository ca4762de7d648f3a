// SPDX-License-Identifier: BSD-2-Clause
#include "analysis/calls.h"

struct call_frame {
	const struct location *location; /* NULL for a marker, and beyond the ends of the stack */
	const struct source_line *line;	 /* NULL beyond the ends */
};

struct call_builder {
	struct calls *calls;
	const struct weighted_stacks *weighted;
	const struct hotspot *const *functions;
	DICT(struct hotspot_key, size_t) ranks;
};

static bool is_inlined(struct call_frame frame)
{
	return frame.location && frame.line + 1 < frame.location->lines + frame.location->nr_lines;
}

static int charge(struct call_builder *builder, const struct site *site, size_t rank,
		  struct call_key key, bool inlined)
{
	size_t size =
		sizeof(struct call_sum) + builder->weighted->nr_values * sizeof(struct stack_sum);
	struct call_sum *call;

	key.function = builder->functions[rank];
	call = dict_get_sized(&builder->calls->by_key, &key, size);
	if (!call)
		return -ENOMEM;
	call->inlined = inlined && (call->inlined || !call->key);
	call->key = dict_key(&builder->calls->by_key, call);
	call->rank = rank;
	if (call->last_site != site->entry)
		weighted_stacks_add(builder->weighted, call->sums, site->sums);
	call->last_site = site->entry;
	return 0;
}

static const size_t *rank_of(const struct call_builder *builder, struct call_frame frame)
{
	struct hotspot_key key = {};

	if (!frame.line)
		return NULL;
	key.function = frame.line->function;
	if (frame.location) {
		key.file = frame.location->mapping->path;
		key.kernel = frame.location->kernel;
	}
	return dict_find(&builder->ranks, &key);
}

static int add_call(struct call_builder *builder, const struct site *site, struct call_frame caller,
		    struct call_frame callee)
{
	const size_t *of_caller = rank_of(builder, caller), *of_callee = rank_of(builder, callee);
	struct call_key key = { .other = caller.line->function, .relation = CALL_OF_SELF };

	if (!callee.line)
		return of_caller ? charge(builder, site, *of_caller, key, false) : 0;
	key.source = caller.line->source;
	key.line = caller.line->line;
	key.relation = CALL_FROM_CALLER;
	if (of_callee && charge(builder, site, *of_callee, key, is_inlined(callee)))
		return -ENOMEM;
	key.other = callee.line->function;
	key.relation = CALL_TO_CALLEE;
	return of_caller ? charge(builder, site, *of_caller, key, is_inlined(callee)) : 0;
}

static int add_site(struct call_builder *builder, const struct site *site)
{
	const struct stack *stack = site->key.stack;
	const struct source_line marker = { .function = stack_marker(stack) };
	struct call_frame callee = {};

	for (size_t depth = 0; depth < stack_depth(stack); depth++) {
		const struct location *location = stack_frame(stack, depth);

		for (uint32_t i = 0; i < location->nr_lines; i++) {
			struct call_frame caller = { location, &location->lines[i] };

			if (add_call(builder, site, caller, callee))
				return -ENOMEM;
			callee = caller;
		}
	}
	return marker.function
		       ? add_call(builder, site, (struct call_frame){ NULL, &marker }, callee)
		       : 0;
}

static int compare_calls(const void *first, const void *second, void *weighted)
{
	const struct call_sum *a = *(void *const *)first, *b = *(void *const *)second;
	size_t primary = ((const struct weighted_stacks *)weighted)->primary;

	return COMPARE(a->rank, b->rank) ?: COMPARE(a->key->relation, b->key->relation)
	    ?: COMPARE(b->sums[primary].weight, a->sums[primary].weight)
	    ?: strcmp(a->key->other, b->key->other) ?: COMPARE(a->key->line, b->key->line)
	    ?: strcmp(a->key->source ?: "", b->key->source ?: "");
}

int calls_build(struct calls *calls, const struct weighted_stacks *weighted,
		const struct hotspot *const *functions, size_t nr_functions)
{
	struct call_builder builder = { calls, weighted, functions, {} };
	int ret = 0;

	*calls = (struct calls){};
	for (size_t i = 0; !ret && i < nr_functions; i++) {
		size_t *rank = dict_get(&builder.ranks, functions[i]->key);

		if (rank)
			*rank = i;
		ret = rank ? 0 : -ENOMEM;
	}
	for (struct site site = {}; !ret && nr_functions && weighted_stacks_next(weighted, &site);)
		ret = add_site(&builder, &site);
	dict_free(&builder.ranks);
	if (ret)
		return ret;

	dict_for_each(call, &calls->by_key) {
		if (call->sums[weighted->primary].weight && array_append(&calls->list, call))
			return -ENOMEM;
	}
	array_sort_with(&calls->list, compare_calls, (void *)weighted);
	return 0;
}

void calls_free(struct calls *calls)
{
	array_free(&calls->list);
	dict_free(&calls->by_key);
}
