// SPDX-License-Identifier: BSD-2-Clause
#include "profile/profile.h"

#define UNKNOWN_NAME "[unknown]"

const char *const recording_mode_names[] = {
	[CACHEBLAME_MODE_COUNT] = "count",
	[CACHEBLAME_MODE_ON_CPU] = "on-cpu",
	[CACHEBLAME_MODE_OFF_CPU] = "off-cpu",
	[CACHEBLAME_MODE_BOTH] = "both",
};

const char *const recording_unwind_names[] = {
	[CACHEBLAME_UNWIND_AUTO] = "auto", [CACHEBLAME_UNWIND_DWARF] = "dwarf",
	[CACHEBLAME_UNWIND_FP] = "fp",	   [CACHEBLAME_UNWIND_LBR] = "lbr",
	[CACHEBLAME_UNWIND_NONE] = "none",
};

const char *const wait_cause_names[] = { "slept", "preempted" };

const struct stack_ending stack_endings[] = {
	[STACK_COMPLETE] = { "complete", NULL, "complete" },
	[STACK_NOT_WANTED] = { "not-wanted", NULL, "not unwound, as the recording asked" },
	[STACK_BROKEN_CHAIN] = { "broken-chain", "[cut: no frame pointer]",
				 "the frame pointers gave out" },
	[STACK_TOO_LARGE] = { "too-large", "[cut: stack too large]",
			      "the stack goes on past the bytes that were copied" },
	[STACK_TOO_DEEP] = { "too-deep", "[cut: stack too deep]",
			     "the stack has more frames than can be recorded" },
	[STACK_NO_RULES] = { "no-rules", "[cut: no unwind rules]",
			     "code with neither unwind tables nor a frame pointer" },
	[STACK_UNREADABLE] = { "unreadable", "[cut: stack unreadable]",
			       "the stack or the registers could not be read" },
	[STACK_DROPPED] = { "dropped", "[cut: unwinder fell behind]",
			    "the unwinder fell behind, and kept only the leaf" },
	[STACK_STILL_WAITING] = { "still-waiting", "[still waiting]",
				  "the task was still waiting at the end" },
	[STACK_CALLS_WIPED] = { "calls-wiped", "[cut: branch records wiped]",
				"the CPU's record of calls was wiped, as at a context switch" },
	[STACK_OF_GUEST] = { "guest", "[in a virtual machine]",
			     "a virtual machine was running, whose code cannot be seen from here" },
	[STACK_SHED] = { "shed", "[cut: memory limit]",
			 "the recording reached its memory limit, and kept at most the leaf" },
};

const char *stack_marker(const struct stack *stack)
{
	return stack_endings[stack->end].marker ?: stack_depth(stack) ? NULL : "[no stack]";
}

struct profile *profile_new(struct snapshot *snapshot)
{
	struct profile *profile = snapshot ? calloc(1, sizeof(*profile)) : NULL;

	if (!profile) {
		snapshot_free(snapshot);
		return NULL;
	}
	profile->snapshot = snapshot;
	return profile;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	dict_free(&profile->focus);
	dict_free(&profile->focus_functions);
	dict_free(&profile->built);
	dict_free(&profile->fields);
	dict_free(&profile->layouts);
	dict_free(&profile->objects);
	dict_free(&profile->accesses);
	dict_free(&profile->waits);
	dict_free(&profile->samples);
	dict_free(&profile->stacks);
	dict_free(&profile->sample_keys);
	array_free(&profile->numbered.list);
	dict_free(&profile->locations);
	dict_free(&profile->mappings);
	snapshot_free(profile->snapshot);
	free(profile);
}

const struct mapping *profile_mapping(struct profile *profile, struct mapping mapping)
{
	struct string_set *pool = &profile->snapshot->strings;

	mapping.path = dict_intern(pool, mapping.path ?: UNKNOWN_NAME);
	mapping.build_id = dict_intern(pool, mapping.build_id ?: "");
	/* A file may claim any address, also one that would pass for the kernel's. */
	if (mapping.segment.start >= mapping.segment.end || mapping.segment.end >= USER_LIMIT)
		mapping.segment = (struct code_segment){};
	if (!mapping.path || !mapping.build_id)
		return NULL;
	return dict_intern(&profile->mappings, &mapping);
}

static const char *unless_empty(const char *text)
{
	return text && *text ? text : NULL;
}

static const struct location *keep_location(struct profile *profile,
					    const struct location *location, size_t size)
{
	uint32_t *number = dict_get(&profile->locations, location, size, sizeof(*number));

	if (!number || dict_len(&profile->locations) == profile->numbered.list.len)
		return dict_key(&profile->locations, number);
	*number = profile->numbered.list.len;
	if (!array_append(&profile->numbered.list, dict_key(&profile->locations, number)))
		return dict_key(&profile->locations, number);
	dict_remove(&profile->locations, number);
	return NULL;
}

const struct location *profile_add_location(struct profile *profile, const struct location *head,
					    const struct source_line *lines)
{
	size_t size = sizeof(*head) + head->nr_lines * sizeof(*lines);
	CLEANUP(freep) struct location *location = calloc(1, size);

	if (!location)
		return NULL;
	location->mapping = head->mapping;
	location->offset = head->offset;
	location->extent = head->extent;
	location->kernel = head->kernel;
	location->named = head->named;
	location->nr_lines = head->nr_lines;
	for (uint32_t i = 0; i < head->nr_lines; i++) {
		const char *system_name = head->named ? unless_empty(lines[i].system_name) : NULL;

		location->lines[i] = lines[i];
		location->lines[i].system_name = system_name ?: lines[i].function;
		location->lines[i].source = unless_empty(lines[i].source);
		location->lines[i].home = unless_empty(lines[i].home);
	}
	return keep_location(profile, location, size);
}

const struct location *profile_location(struct profile *profile, const struct code_name *name,
					uint64_t offset)
{
	struct string_set *pool = &profile->snapshot->strings;
	struct source_line lines[INLINE_DEPTH_LIMIT];
	const struct location head = {
		.mapping = profile_mapping(
			profile, (struct mapping){ name->path, name->build_id, name->segment }),
		.offset = name->kernel ? offset & ~KERNEL_START : offset,
		.extent = name->extent,
		.kernel = name->kernel,
		.named = name->named,
		.nr_lines = name->nr_lines,
	};

	if (!head.mapping)
		return NULL;
	for (uint32_t i = 0; i < head.nr_lines; i++) {
		const struct source_line *line = &name->lines[i];

		lines[i] = *line;
		lines[i].function = dict_intern(pool, unless_empty(line->function) ?: UNKNOWN_NAME);
		lines[i].system_name = dict_intern(pool, line->system_name ?: "");
		lines[i].source = dict_intern(pool, line->source ?: "");
		lines[i].home = dict_intern(pool, line->home ?: "");
		if (!lines[i].function || !lines[i].system_name || !lines[i].source ||
		    !lines[i].home)
			return NULL;
	}
	return profile_add_location(profile, &head, lines);
}

const struct stack *profile_stack(struct profile *profile, const struct location *const *frames,
				  size_t depth, enum stack_end end)
{
	size_t size = offsetof(struct stack, numbers) + depth * sizeof(uint32_t);
	CLEANUP(freep) struct stack *stack = malloc(MAX(size, sizeof(*stack)));

	if (!stack)
		return NULL;
	*stack = (struct stack){ .locations = &profile->numbered, .end = end };
	for (size_t i = 0; i < depth; i++)
		stack->numbers[i] = *dict_value(&profile->locations, frames[i]);
	while (stack->nr_kernel < depth && frames[stack->nr_kernel]->kernel)
		stack->nr_kernel++;
	stack->nr_user = depth - stack->nr_kernel;
	return dict_intern_sized(&profile->stacks, stack, size);
}

const struct stack *profile_placeholder(struct profile *profile, const char *name)
{
	const struct code_name code = { .path = name, .nr_lines = 1, .lines[0].function = name };
	const struct location *location = profile_location(profile, &code, 0);

	return location ? profile_stack(profile, &location, 1, STACK_COMPLETE) : NULL;
}

static int keep_site(struct profile *profile, struct site_key key, struct kept_site *site)
{
	struct string_set *pool = &profile->snapshot->strings;

	if (owner_intern(&key.owner, pool))
		return -ENOMEM;
	if (key.thread.comm) {
		key.thread.comm = dict_intern(pool, key.thread.comm);
		if (!key.thread.comm)
			return -ENOMEM;
	}
	*site = (struct kept_site){ dict_intern(&profile->sample_keys, &key.sample), key.stack,
				    key.access };
	return site->sample ? 0 : -ENOMEM;
}

struct sample_sum *profile_samples(struct profile *profile, struct site_key key)
{
	struct kept_site site;

	key.preempted = key.migrated = false;
	if (keep_site(profile, key, &site))
		return NULL;
	return dict_get_sized(&profile->samples, &site,
			      profile->snapshot->nr_events * sizeof(struct sample_sum));
}

struct wait_sum *profile_wait(struct profile *profile, struct site_key key)
{
	struct kept_site site;

	key.thread = (struct sample_thread){};
	key.preempted = key.preempted != 0;
	key.migrated = key.migrated != 0;
	if (keep_site(profile, key, &site))
		return NULL;
	return dict_get_sized(&profile->waits, &site,
			      sizeof(struct wait_sum) +
				      profile_nr_curves(profile) * sizeof(struct curve));
}

bool profile_has_threads(const struct profile *profile)
{
	dict_for_each_key(key, &profile->samples) {
		if (key->sample->thread.tid || key->sample->thread.comm)
			return true;
	}
	return false;
}

const char *why_no_threads(const struct profile *profile)
{
	if (snapshot_is_simulated(profile->snapshot))
		return "a simulation adds up the threads of each process; their stacks tell them apart";
	return dict_len(&profile->samples) ? "it is from an earlier release"
					   : "only samples are known by thread, and it has none";
}

void profile_fold_inlined(struct profile *profile)
{
	dict_for_each(member, &profile->locations) {
		struct location *location =
			(struct location *)dict_key(&profile->locations, member);

		location->lines[0] = location->lines[location->nr_lines - 1];
		location->nr_lines = 1;
	}
}

static size_t curves_before(const struct snapshot *snapshot, size_t event)
{
	size_t curves = 0;

	for (size_t i = 0; i < event; i++)
		curves += snapshot->sampling[i].has_reload;
	return curves;
}

size_t profile_nr_curves(const struct profile *profile)
{
	return curves_before(profile->snapshot, profile->snapshot->nr_events);
}

int profile_curve_of(const struct profile *profile, size_t event)
{
	const struct snapshot *snapshot = profile->snapshot;

	return snapshot->sampling[event].has_reload ? (int)curves_before(snapshot, event) : -1;
}
