// SPDX-License-Identifier: BSD-2-Clause
/*
 * A context fixes the functions of a stack, but not the calls: its caller may have several that
 * lead to it. Callgrind gives each call's total, so an instruction's counts are divided among them
 * in that proportion.
 */
#include "simulate/stacks.h"

#include "profile/sample_type.h"

/* Counts below this share of every total go to one call whole, which bounds the work. */
#define DIVIDED_SHARE 1e-3

struct loaded_file_key {
	const char *path;
	uint64_t program_ns;
};

struct stack_walk {
	struct stack_builder *builder;
	struct owner owner;
	uint64_t program_ns;
	bool pooled;
	const struct location *frames[SIMULATED_DEPTH_LIMIT];
};

static const struct location *locate(struct stack_walk *walk, const struct dump_place *place)
{
	struct stack_builder *builder = walk->builder;
	const struct loaded_file_key key = { place->object, walk->program_ns };
	struct code_file **file = dict_get(&builder->files, &key);
	struct code_address address = {};
	const struct location **known;

	if (!file)
		return NULL;
	if (key.path) {
		*file = *file
				?: symbolizer_open_file(builder->symbolizer, key.path,
							key.program_ns);
		if (!*file)
			return NULL;
		address = symbolizer_linked_address(*file, place->address);
	}
	known = dict_get(&builder->locations, &address);
	if (known && !*known) {
		symbolizer_name(builder->symbolizer, address, &builder->name);
		*known = profile_location(builder->profile, &builder->name, builder->name.offset);
	}
	return known ? *known : NULL;
}

static const struct location *locate_call(struct stack_walk *walk, struct dump_call *call)
{
	call->location = call->location ?: locate(walk, &call->place);
	return call->location;
}

/* An event is a sample of its own, and so is a pool of them. */
static int add_stack(struct stack_walk *walk, size_t depth, enum stack_end end,
		     const struct dump_counts *counts)
{
	struct profile *profile = walk->builder->profile;
	struct site_key site = { .owner = walk->owner,
				 .stack = profile_stack(profile, walk->frames, depth, end) };
	struct sample_sum *sums = site.stack ? profile_samples(profile, site) : NULL;

	if (!sums)
		return -ENOMEM;
	for (size_t i = 0; i < profile->snapshot->nr_events; i++) {
		struct sample_sum sum = { walk->pooled ? counts->of[i] > 0 : counts->of[i],
					  counts->of[i] };

		sample_sum_add(&sums[i], sum);
		profile->snapshot->sampling[i].samples += sum.samples;
		profile->snapshot->sampling[i].weight += sum.weight;
	}
	return 0;
}

/* The event of whose total `counts` has the largest share, and that share. */
static double largest_share(const struct stack_builder *builder, const struct dump_counts *counts,
			    size_t *event)
{
	double largest = 0;

	*event = 0;
	for (size_t i = 0; i < NR_SIMULATED_EVENTS; i++) {
		double share = (double)counts->of[i] / (double)MAX(builder->total.of[i], 1);

		if (share > largest) {
			largest = share;
			*event = i;
		}
	}
	return largest;
}

static struct dump_call *fullest_call(struct dump_call *calls, size_t event)
{
	struct dump_call *fullest = calls;

	for (struct dump_call *call = calls; call; call = call->next) {
		if (call->counts.of[event] > fullest->counts.of[event])
			fullest = call;
	}
	return fullest;
}

static bool in_same_functions(const struct location *a, const struct location *b)
{
	for (uint32_t i = 0; a->nr_lines == b->nr_lines && i < a->nr_lines; i++) {
		if (a->lines[i].function != b->lines[i].function)
			return false;
	}
	return a->nr_lines == b->nr_lines;
}

static int climb(struct stack_walk *walk, const struct dump_context *context, size_t depth,
		 const struct dump_counts *counts);

static int climb_call(struct stack_walk *walk, struct dump_call *call, size_t depth,
		      const struct dump_counts *counts)
{
	for (size_t i = 0; i < NR_SIMULATED_EVENTS; i++)
		call->counts.of[i] = sub_or_zero(call->counts.of[i], counts->of[i]);
	walk->frames[depth] = locate_call(walk, call);
	return walk->frames[depth] ? climb(walk, call->place.context, depth + 1, counts) : -ENOMEM;
}

/* What is left of a call's total decides its part, so that rounding does not add up. */
static int divide(struct stack_walk *walk, struct dump_call *calls, struct dump_call *fullest,
		  size_t depth, struct dump_counts rest)
{
	struct dump_counts room = {};
	int ret = locate_call(walk, fullest) ? 0 : -ENOMEM;

	for (const struct dump_call *call = calls; call; call = call->next)
		dump_counts_add(&room, &call->counts);
	for (struct dump_call *call = calls; call && !ret; call = call->next) {
		struct dump_counts part = {};

		if (call == fullest)
			continue;
		for (size_t i = 0; i < NR_SIMULATED_EVENTS; i++) {
			double share = (double)call->counts.of[i] / (double)MAX(room.of[i], 1);

			part.of[i] = MIN(whole_number(share * (double)rest.of[i]), rest.of[i]);
			rest.of[i] -= part.of[i];
			room.of[i] = sub_or_zero(room.of[i], call->counts.of[i]);
		}
		ret = climb_call(walk, call, depth, &part);
		if (!ret && !in_same_functions(call->location, fullest->location))
			dump_counts_add(&walk->builder->guessed, &part);
	}
	return ret ?: climb_call(walk, fullest, depth, &rest);
}

static int climb(struct stack_walk *walk, const struct dump_context *context, size_t depth,
		 const struct dump_counts *counts)
{
	const struct stack_builder *builder = walk->builder;
	struct dump_call *calls = context->calls;
	size_t event;
	double share = largest_share(builder, counts, &event);

	if (share == 0)
		return 0;
	if (!calls)
		return add_stack(walk, depth, STACK_COMPLETE, counts);
	if (depth == builder->max_depth)
		return add_stack(walk, depth, depth == 1 ? STACK_NOT_WANTED : STACK_TOO_DEEP,
				 counts);
	if (!calls->next || share < DIVIDED_SHARE)
		return climb_call(walk, fullest_call(calls, event), depth, counts);
	return divide(walk, calls, fullest_call(calls, event), depth, *counts);
}

int stack_builder_add(struct stack_builder *builder, struct dump *dump, struct owner owner,
		      uint64_t program_ns)
{
	struct stack_walk walk = { .builder = builder, .owner = owner, .program_ns = program_ns };

	array_for_each(cost, &dump->costs) {
		walk.pooled = cost->pooled;
		walk.frames[0] = locate(&walk, &cost->place);
		if (!walk.frames[0] || climb(&walk, cost->place.context, 1, &cost->counts))
			return -ENOMEM;
		if (!cost->place.object)
			dump_counts_add(&builder->unknown, &cost->counts);
	}
	return 0;
}

void stack_builder_free(struct stack_builder *builder)
{
	dict_free(&builder->files);
	dict_free(&builder->locations);
}
