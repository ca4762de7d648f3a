// SPDX-License-Identifier: BSD-2-Clause
#include "output/diff/comparison.h"

#include <math.h>

#include "base/duration.h"
#include "output/heading.h"
#include "output/report/envelope.h"
#include "output/report/folded.h"
#include "profile/merge.h"

/* One recording may be this many times as long as the other without a word. */
#define LIKE_DURATIONS 1.25

#define warn(comparison, ...) must_warn(&(comparison)->outcome->warnings, __VA_ARGS__)

static const struct snapshot *snapshot_of(const struct comparison *comparison, enum side side)
{
	return comparison->request->profiles[side]->snapshot;
}

static bool has_warning(const struct warnings *warnings, const struct warning *wanted)
{
	array_for_each(warning, &warnings->list) {
		if (streq(warning->code, wanted->code) && streq(warning->message, wanted->message))
			return true;
	}
	return false;
}

/* What both profiles say is said once. */
static void pass_on(struct comparison *comparison, const struct warnings *old,
		    const struct warnings *new)
{
	const struct warnings *sides[] = { [OLD] = old, [NEW] = new };

	for (enum side side = OLD; side < SIDES; side++) {
		array_for_each(warning, &sides[side]->list) {
			const char *whose = has_warning(sides[!side], warning)
						    ? BOTH_PROFILES
						    : comparison->request->paths[side];

			warn(comparison, warning->code, "%s: %s", whose, warning->message);
		}
	}
}

/* An event that was not measured must not pass for one that fell to nothing. */
static int check_event(struct comparison *comparison, enum side side, struct cacheblame_error *err)
{
	struct compared_profile *one = &comparison->sides[side];
	const struct event_info *event = &one->snapshot->events[one->sample_type.event];
	const char *path = comparison->request->paths[side];
	struct figure total = snapshot_total(one->snapshot, one->sample_type.event, NULL);

	if (one->profile->recording.mode == CACHEBLAME_MODE_OFF_CPU)
		return with_remedy(err,
				   fail(err, -ENODATA, "%s has only waits (--mode off-cpu)", path),
				   "try: --value off-cpu");
	if (event_gives_shares(event))
		return with_remedy(
			err,
			fail(err, -ENODATA,
			     "%s gives shares and no counts, so it cannot show a rise or a fall",
			     event->name),
			"leave out --value, or report on each profile");
	if (!figure_known(total) && !one->snapshot->sampling[one->sample_type.event].samples)
		return fail(err, -ENODATA, "%s has no figure for %s: %s", path, event->name,
			    absence_reason(event));
	if (total.state == FIGURE_SCALED && total.coverage < 1)
		must_warn(
			&one->caveats, "scaled",
			"%s was counted for %.0f%% of the time; the noise leaves out the error of scaling it up",
			event->name, floor(100 * total.coverage));
	return 0;
}

static int open_side(struct comparison *comparison, enum side side, const char *value,
		     struct cacheblame_error *err)
{
	const struct profile *profile = comparison->request->profiles[side];
	const char *path = comparison->request->paths[side];
	struct compared_profile *one = &comparison->sides[side];
	struct cacheblame_error why;
	int ret;

	*one = (struct compared_profile){ .profile = profile, .snapshot = profile->snapshot };
	if (sample_type_find(profile, value, &one->sample_type, &why))
		return with_remedy(err, fail(err, -ENODATA, "%s: %s", path, why.message), "%s",
				   why.remedy);
	ret = sample_type_is_wait(one->sample_type) ? 0 : check_event(comparison, side, err);
	if (ret)
		return ret;
	must_succeed(weighted_stacks_open(&one->stacks, profile, one->sample_type));
	add_stack_caveats(&one->caveats, &one->stacks);
	/* The noise goes by a row's mean period, but its heaviest samples make most of it. */
	if (warnings_have(&one->snapshot->warnings, "sampling-slowed") &&
	    one->sample_type.kind != SAMPLE_TYPE_RELOAD)
		must_warn(
			&one->caveats, "noise-understated",
			"samples differ in weight, so a sampled change may be marked although it is noise; a fixed period (-c) avoids that");
	must_succeed(paths_build(&one->paths, &one->stacks));
	return 0;
}

/* The one name of all of a profile's tasks, or NULL. */
static const char *only_command(const struct snapshot *snapshot)
{
	const char *only = NULL;

	dict_for_each_key(owner, &snapshot->tasks) {
		if (owner->kind != CACHEBLAME_KIND_TASK)
			continue;
		if (!owner->comm || (only && only != owner->comm))
			return NULL;
		only = owner->comm;
	}
	return only;
}

/* Two builds of one program often differ in name alone. */
static void match_commands(struct comparison *comparison)
{
	const char *before = only_command(snapshot_of(comparison, OLD));
	const char *after = only_command(snapshot_of(comparison, NEW));

	if (!before || !after || streq(before, after))
		return;
	comparison->command = after;
	warn(comparison, "renamed", "%s is compared with %s, and shown under that name", before,
	     after);
}

static void warn_of_differences(struct comparison *comparison)
{
	const struct diff_request *request = comparison->request;
	const struct snapshot *old = snapshot_of(comparison, OLD),
			      *new = snapshot_of(comparison, NEW);
	enum cacheblame_unwind before = request->profiles[OLD]->recording.unwind;
	enum cacheblame_unwind after = request->profiles[NEW]->recording.unwind;
	size_t event = comparison->sides[NEW].sample_type.event;
	/* Each then holds all of the work, and a change of its length is a result. */
	bool whole_runs = request->profiles[OLD]->recording.whole_run &&
			  request->profiles[NEW]->recording.whole_run;

	if (!request->normalise && !snapshot_is_simulated(new) && !whole_runs &&
	    (double)MAX(old->duration_ns, new->duration_ns) >
		    LIKE_DURATIONS * (double)MIN(old->duration_ns, new->duration_ns))
		warn(comparison, "durations-differ",
		     "the recordings took %s and %s; unless both hold the same work, compare shares with --normalise",
		     duration_text(old->duration_ns), duration_text(new->duration_ns));
	if (before != after)
		warn(comparison, "unwinders-differ",
		     "the unwinders differ (%s and %s), which changes stacks and totals of functions by itself",
		     recording_unwind_names[before], recording_unwind_names[after]);
	if (!streq(old->events[event].meaning, new->events[event].meaning))
		warn(comparison, "meanings-differ", "%s counts two things: %s, and %s",
		     new->events[event].name, old->events[event].meaning,
		     new->events[event].meaning);
}

static bool has_exact_counts(const struct comparison *comparison, enum side side)
{
	const struct compared_profile *one = &comparison->sides[side];

	return one->sample_type.kind == SAMPLE_TYPE_EVENT && !one->profile->has_focus &&
	       snapshot_total(one->snapshot, one->sample_type.event, NULL).state == FIGURE_EXACT;
}

/* Waits differ too much for one's length to say anything about another's. */
static double usual_period(const struct compared_profile *one, const struct stack_value *value)
{
	if (sample_type_is_wait(one->sample_type))
		return 0;
	if (value->whole.samples)
		return (double)value->whole.weight / (double)value->whole.samples;
	return (double)MAX(one->snapshot->sampling[one->sample_type.event].period,
			   value->whole.weight);
}

static int set_scale(struct noise_model *model, const struct diff_request *request,
		     struct cacheblame_error *err)
{
	model->scale = 1;
	if (!request->normalise)
		return 0;
	for (enum side side = OLD; side < SIDES; side++) {
		if (!model->whole[side])
			return with_remedy(err,
					   fail(err, -ENODATA, "%s has no weight, and so no shares",
						request->paths[side]),
					   "try: without --normalise");
	}
	model->scale = (double)model->whole[NEW] / (double)model->whole[OLD];
	return 0;
}

static int make_noise_models(struct comparison *comparison, struct cacheblame_error *err)
{
	struct noise_model *sampled = &comparison->sampled;
	struct noise_model counted = { .period = { 1, 1 }, .exact = true };

	sampled->reload = comparison->sides[NEW].sample_type.kind == SAMPLE_TYPE_RELOAD;
	for (enum side side = OLD; side < SIDES; side++) {
		const struct weighted_stacks *stacks = &comparison->sides[side].stacks;
		const struct stack_value *value = &stacks->values[stacks->primary];
		const struct compared_profile *one = &comparison->sides[side];

		sampled->whole[side] = value->whole.weight;
		sampled->period[side] = usual_period(one, value);
		if (!weights_are_sampled(stacks))
			sampled->pool[side] =
				(double)one->snapshot->sampling[one->sample_type.event].period;
		counted.exact &= has_exact_counts(comparison, side);
		counted.whole[side] =
			snapshot_total(one->snapshot, one->sample_type.event, NULL).value;
	}
	comparison->owned = counted.exact ? counted : *sampled;
	return set_scale(sampled, comparison->request, err)
		       ?: set_scale(&comparison->owned, comparison->request, err);
}

struct stack_sum path_weight(const struct comparison *comparison, enum side side,
			     const struct path_sum *sum)
{
	return sum->sums[comparison->sides[side].stacks.primary];
}

static void add_up_total(struct comparison *comparison)
{
	struct stack_sum *weights = comparison->total.weights;

	for (enum side side = OLD; side < SIDES; side++) {
		uint64_t count = comparison->owned.whole[side];

		array_for_each(sum, &comparison->sides[side].paths.list)
			stack_sum_add(&weights[side], path_weight(comparison, side, sum));
		if (comparison->owned.exact)
			weights[side] = exact_weight(count);
	}
	comparison->total.delta = delta_of(weights, &comparison->owned);
}

struct leaf {
	uint32_t call;
	enum side side;
	struct stack_sum weight;
};

void comparison_build_tree(struct comparison *comparison)
{
	CLEANUP(array_free) ARRAY(struct leaf) leaves = {};
	struct path_tree *tree = &comparison->tree;

	for (enum side side = OLD; side < SIDES; side++) {
		array_for_each(sum, &comparison->sides[side].paths.list) {
			const char *command =
				root_name(&sum->site->sample->owner, comparison->command);
			struct leaf leaf = { .side = side,
					     .weight = path_weight(comparison, side, sum) };

			if (!weight_matters(&leaf.weight))
				continue;
			must_succeed(path_tree_add(tree, command, sum->site, &leaf.call));
			must_append(&leaves, leaf);
		}
	}
	comparison->calls = must(calloc(tree->calls.len + 1, sizeof(*comparison->calls)));
	array_for_each(leaf, &leaves) {
		for (uint32_t at = leaf->call;; at = tree->calls.at[at].parent) {
			stack_sum_add(&comparison->calls[at].total[leaf->side], leaf->weight);
			if (at == CALL_ROOT)
				break;
		}
	}
}

int comparison_open(struct comparison *comparison, struct cacheblame_error *err)
{
	const struct diff_request *request = comparison->request;
	const struct profile *old = request->profiles[OLD], *new = request->profiles[NEW];
	const char *value = request->value;
	char name[SAMPLE_TYPE_NAME_SIZE];
	struct sample_type usual;
	int ret = profile_check_events(old, request->paths[OLD], new, request->paths[NEW], err)
			  ?: sample_type_find(new, NULL, &usual, err);

	if (ret)
		return ret;
	ret = open_side(comparison, NEW, value ?: sample_type_name(new->snapshot, usual, name),
			err);
	if (ret)
		return ret;
	/* By its full name, since "misses" may be another event in the old profile. */
	ret = open_side(comparison, OLD, compared_value(comparison)->name, err)
		      ?: make_noise_models(comparison, err);
	if (ret)
		return ret;
	pass_on(comparison, &old->snapshot->warnings, &new->snapshot->warnings);
	pass_on(comparison, &comparison->sides[OLD].caveats, &comparison->sides[NEW].caveats);
	must_succeed(aliases_merge(&comparison->aliases, &old->snapshot->aliases)
			     ?: aliases_merge(&comparison->aliases, &new->snapshot->aliases));
	match_commands(comparison);
	warn_of_differences(comparison);
	add_up_total(comparison);
	return 0;
}

void comparison_free(struct comparison *comparison)
{
	free(comparison->calls);
	aliases_free(&comparison->aliases);
	path_tree_free(&comparison->tree);
	for (enum side side = OLD; side < SIDES; side++) {
		paths_free(&comparison->sides[side].paths);
		weighted_stacks_free(&comparison->sides[side].stacks);
		warnings_free(&comparison->sides[side].caveats);
	}
}
