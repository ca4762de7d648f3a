// SPDX-License-Identifier: BSD-2-Clause
/* A profile as the library's users see it: its snapshot, and its stacks by weight. */
#include "analysis/weighted_stacks.h"
#include "base/sized.h"
#include "pprof/load.h"
#include "session/session.h"
#include "session/view.h"

struct cacheblame_profile {
	struct profile *model;
};

struct listed_stack {
	const struct stack *frames;
	struct cacheblame_stack public;
	size_t order; /* in the profile, which settles ties */
};

struct cacheblame_stacks {
	ARRAY(struct listed_stack) list;
};

DEFINE_CLEANUP(struct cacheblame_stacks *, cacheblame_stacks_free)

/* `ret` is the result of making `model`, which this takes over. */
static int wrap(int ret, struct profile *model, struct cacheblame_profile **profile,
		struct cacheblame_error *err)
{
	*profile = ret ? NULL : malloc(sizeof(**profile));
	if (*profile)
		(*profile)->model = model;
	else
		profile_free(model);
	return ret ?: *profile ? 0 : fail_no_memory(err);
}

int cacheblame_profile_read(const char *path, struct cacheblame_profile **profile,
			    struct cacheblame_error *err)
{
	struct profile *model = NULL;
	int ret = profiles_load(&path, path ? 1 : 0, NULL, &model, err);

	return wrap(ret, model, profile, err);
}

int cacheblame_session_profile(struct cacheblame_session *session,
			       struct cacheblame_profile **profile, struct cacheblame_error *err)
{
	struct profile *model = NULL;
	int ret = session_profile(session, &model, err);

	return wrap(ret, model, profile, err);
}

void cacheblame_profile_free(struct cacheblame_profile *profile)
{
	if (profile)
		profile_free(profile->model);
	free(profile);
}

int cacheblame_profile_snapshot(const struct cacheblame_profile *profile, enum cacheblame_by by,
				struct cacheblame_snapshot **snapshot, struct cacheblame_error *err)
{
	struct snapshot *copy;

	*snapshot = NULL;
	if (by != CACHEBLAME_BY_PROCESS && by != CACHEBLAME_BY_COMM && by != CACHEBLAME_BY_CGROUP)
		return fail_usage(err, "a profile is grouped by process, comm or cgroup");
	copy = snapshot_rewrite(profile->model->snapshot, NULL, NULL);
	*snapshot = copy ? view_new(copy, by) : NULL;
	return *snapshot ? 0 : fail_no_memory(err);
}

static struct cacheblame_stack describe(const struct weighted_stacks *weighted,
					const struct site *site)
{
	const struct stack_sum *sum = &site->sums[weighted->primary];
	const struct owner *owner = &site->key.owner;
	const struct stack *frames = site->key.stack;
	struct cacheblame_stack stack = {
		.comm = owner->comm,
		.cgroup = owner->cgroup,
		.start_ns = owner->start_ns,
		.kind = owner->kind,
		.pid = owner->pid,
		.weight = view_figure(figure_make(sum->state, sum->weight)),
		.samples = sum->samples,
		.waits = weighted->of_waits ? site->sums[VALUE_WAITS].weight : 0,
		.off_cpu_ns = weighted->of_waits ? site->sums[VALUE_OFF_CPU].weight : 0,
		.end = stack_endings[frames->end].name,
		.preempted = site->key.preempted,
		.migrated = site->key.migrated,
	};

	for (size_t i = 0; i < stack_depth(frames); i++)
		stack.nr_frames += stack_frame(frames, i)->nr_lines;
	return stack;
}

static int compare_stacks(const void *first, const void *second)
{
	const struct listed_stack *a = first, *b = second;

	return COMPARE(b->public.weight.value, a->public.weight.value)
		       ?: COMPARE(a->order, b->order);
}

static int list_stacks(struct cacheblame_stacks *stacks, const struct profile *profile,
		       struct sample_type type, struct cacheblame_error *err)
{
	CLEANUP(weighted_stacks_free) struct weighted_stacks weighted = {};

	if (weighted_stacks_open(&weighted, profile, type))
		return fail_no_memory(err);
	if (!weighted.nr_values ||
	    (!weighted.of_waits && !(profile->recording.mode & CACHEBLAME_MODE_ON_CPU)))
		return with_remedy(
			err, fail(err, -ENODATA, "this profile has no stacks of samples"),
			"they take an event that can be sampled, and `mode` on-cpu or both");
	for (struct site site = {}; weighted_stacks_next(&weighted, &site);) {
		const struct stack_sum *sum = &site.sums[weighted.primary];

		if (!weighted.of_waits && !sum->samples && !sum->weight)
			continue;
		if (array_append(&stacks->list,
				 { site.key.stack, describe(&weighted, &site), stacks->list.len }))
			return fail_no_memory(err);
	}
	array_sort(&stacks->list, compare_stacks);
	return 0;
}

int cacheblame_profile_stacks(const struct cacheblame_profile *profile, const char *value,
			      struct cacheblame_stacks **listed, struct cacheblame_error *err)
{
	CLEANUP(cacheblame_stacks_freep)
	struct cacheblame_stacks *stacks = calloc(1, sizeof(*stacks));
	struct sample_type type;
	int ret;

	*listed = NULL;
	if (!stacks)
		return fail_no_memory(err);
	ret = sample_type_find(profile->model, value, &type, err)
		      ?: list_stacks(stacks, profile->model, type, err);
	if (!ret)
		*listed = take(stacks);
	return ret;
}

void cacheblame_stacks_free(struct cacheblame_stacks *stacks)
{
	if (stacks)
		array_free(&stacks->list);
	free(stacks);
}

size_t cacheblame_stacks_size(const struct cacheblame_stacks *stacks)
{
	return stacks->list.len;
}

int cacheblame_stacks_get(const struct cacheblame_stacks *stacks, size_t index,
			  struct cacheblame_stack *stack)
{
	if (index >= stacks->list.len)
		return -ERANGE;
	return sized_export(stack, &stacks->list.at[index].public, sizeof(*stack), NULL);
}

static int export_frame(struct cacheblame_frame *theirs, const struct location *location,
			size_t line)
{
	const struct cacheblame_frame frame = {
		.function = location->lines[line].function,
		.source = location->lines[line].source,
		.binary = location->mapping->path,
		.build_id = location->mapping->build_id,
		.offset = location->offset,
		.line = location->lines[line].line,
		.kernel = location->kernel,
		.inlined = line + 1 < location->nr_lines,
		.named = location->named,
	};

	return sized_export(theirs, &frame, sizeof(frame), NULL);
}

int cacheblame_stacks_frame(const struct cacheblame_stacks *stacks, size_t index, size_t depth,
			    struct cacheblame_frame *frame)
{
	const struct stack *stack = index < stacks->list.len ? stacks->list.at[index].frames : NULL;

	for (size_t i = 0; stack && i < stack_depth(stack); i++) {
		if (depth < stack_frame(stack, i)->nr_lines)
			return export_frame(frame, stack_frame(stack, i), depth);
		depth -= stack_frame(stack, i)->nr_lines;
	}
	return -ERANGE;
}
