// SPDX-License-Identifier: BSD-2-Clause
#include "session/runtime_warnings.h"

/* A runtime that is in fewer of the stacks than this is not what the profile is about. */
#define NOTABLE_SHARE 0.01
/* Even with its flags a runtime leaves a few stubs without names. */
#define UNNAMED_SHARE 0.25

#define FOR_A_COMMAND "cacheblame record --runtime-flags does that for a command"

/* Of one process, in samples or in waits. */
struct managed_stacks {
	const struct runtime *interpreted_by;
	uint64_t managed; /* with a frame of JIT code or of an interpreter */
	uint64_t compiled;
	uint64_t named; /* with a frame of JIT code that has a name */
};

struct affected {
	uint64_t stacks;
	uint64_t heaviest;
	int pid; /* of the process that has that many */
};

struct stack_counts {
	DICT(int, struct managed_stacks) by_pid;
	uint64_t stacks;
};

static int count(struct stack_counts *counts, const struct kept_site *site, uint64_t stacks)
{
	const struct runtime *interpreted_by = NULL;
	bool compiled = false, named = false;
	struct managed_stacks *own;

	counts->stacks += stacks;
	for (size_t i = site->stack->nr_kernel; i < stack_depth(site->stack); i++) {
		const struct location *frame = stack_frame(site->stack, i);
		bool is_jit = streq(frame->mapping->path, JIT_PATH);

		compiled |= is_jit;
		named |= is_jit && frame->named;
		/* A leaf alone is in the interpreter whether or not its callers have names. */
		if (!interpreted_by && site->stack->end != STACK_NOT_WANTED)
			interpreted_by =
				runtime_of_interpreter(frame->lines[frame->nr_lines - 1].function);
	}
	if (!compiled && !interpreted_by)
		return 0;
	own = dict_get(&counts->by_pid, &site->sample->owner.pid);
	if (!own)
		return -ENOMEM;
	own->interpreted_by = own->interpreted_by ?: interpreted_by;
	own->managed += stacks;
	own->compiled += compiled ? stacks : 0;
	own->named += named ? stacks : 0;
	return 0;
}

static void add_affected(struct affected *affected, int pid, uint64_t stacks)
{
	affected->stacks += stacks;
	if (stacks > affected->heaviest) {
		affected->heaviest = stacks;
		affected->pid = pid;
	}
}

/* An interpreter may host the JIT code of some library, which its flags would not name. */
static bool lacks_names(const struct managed_stacks *own, const struct runtime *runtime)
{
	return !own->named ||
	       (!runtime->interpreter &&
		(double)(own->compiled - own->named) > UNNAMED_SHARE * (double)own->compiled);
}

static bool is_notable(const struct affected *affected, const struct stack_counts *counts)
{
	return (double)affected->stacks > NOTABLE_SHARE * (double)counts->stacks;
}

static int warn_of(const struct runtime *runtime, const struct stack_counts *counts,
		   const struct runtime_uses *uses, struct warnings *warnings)
{
	struct affected names = {}, callers = {};
	const struct runtime_use *heaviest;
	int ret = 0;

	dict_for_each(own, &counts->by_pid) {
		int pid = *dict_key(&counts->by_pid, own);
		const struct runtime_use *use = dict_find(uses, &pid);

		if ((use && use->runtime ? use->runtime : own->interpreted_by) != runtime)
			continue;
		if (lacks_names(own, runtime))
			add_affected(&names, pid, own->managed - own->named);
		if (use && use->lacks_frame_pointers)
			add_affected(&callers, pid, own->compiled);
	}
	heaviest = dict_find(uses, &names.pid);
	if (is_notable(&names, counts) && heaviest && heaviest->asked_for_names)
		ret = warnings_add(
			warnings, "runtime-names",
			"%s functions have no names, as in process %d, though it has the flags for them: %s",
			runtime->name, names.pid, runtime->remedy_if_asked);
	else if (is_notable(&names, counts))
		ret = warnings_add(
			warnings, "runtime-names",
			"%s functions have no names, as in process %d: %s; " FOR_A_COMMAND,
			runtime->name, names.pid, runtime->names_remedy);
	if (!ret && is_notable(&callers, counts))
		ret = warnings_add(
			warnings, "runtime-callers",
			"%s stacks may end early or skip callers, as in process %d: start it with %s; " FOR_A_COMMAND,
			runtime->name, callers.pid, runtime->frame_pointer_flag);
	return ret;
}

int runtime_warnings(struct profile *profile, const struct runtime_uses *uses)
{
	struct warnings *warnings = &profile->snapshot->warnings;
	struct stack_counts samples = {}, waits = {};
	int ret = 0;

	dict_for_each_entry(site, sums, &profile->samples) {
		for (size_t event = 0; !ret && event < profile->snapshot->nr_events; event++)
			ret = count(&samples, site, sums[event].samples);
	}
	dict_for_each_entry(site, sum, &profile->waits)
		ret = ret ?: count(&waits, site, sum->samples);
	for (size_t i = 0; !ret && i < NR_RUNTIMES; i++)
		ret = warn_of(&runtimes[i], &samples, uses, warnings);
	for (size_t i = 0; !ret && i < NR_RUNTIMES; i++)
		ret = warn_of(&runtimes[i], &waits, uses, warnings);
	dict_free(&samples.by_pid);
	dict_free(&waits.by_pid);
	return ret;
}
