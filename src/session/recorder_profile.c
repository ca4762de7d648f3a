// SPDX-License-Identifier: BSD-2-Clause
/* From a recorder's addresses and ids to a profile's names. */
#include "profile/fields.h"
#include "profile/namesakes.h"
#include "session/profile_builder.h"
#include "session/runtime_warnings.h"

/* The hook that takes a wait's stack is itself this near the top of it. */
#define HOOK_DEPTH 8
/* The most calls that fit between a precise sample and its interrupt. */
#define SKID_DEPTH 3
#define TOLERABLE_RETURNED_SHARE 0.02

static const struct location *locate(struct profile_builder *builder, struct code_address address)
{
	const struct location **known = dict_get(&builder->locations, &address);

	if (known && !*known) {
		symbolizer_name(builder->recorder->symbolizer, address, &builder->name);
		*known = profile_location(builder->profile, &builder->name, builder->name.offset);
	}
	return known ? *known : NULL;
}

static bool is_our_hook(const struct location *frame)
{
	static const char *const prefixes[] = { "bpf_", "__bpf_", "__traceiter_", "kprobe_",
						"trace_call_bpf" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (after_prefix(frame->lines[0].function, prefixes[i]))
			return true;
	}
	return false;
}

static size_t count_hook_frames(const struct location *const *frames, size_t nr_kernel)
{
	size_t count = 0;

	for (size_t i = 0; i < MIN(nr_kernel, HOOK_DEPTH); i++) {
		if (strstr(frames[i]->lines[0].function, "schedule"))
			break;
		if (is_our_hook(frames[i]))
			count = i + 1;
	}
	return count;
}

static bool in_same_function(const struct location *a, const struct location *b)
{
	return a->mapping == b->mapping &&
	       a->lines[a->nr_lines - 1].system_name == b->lines[b->nr_lines - 1].system_name;
}

/*
 * Where the exact leaf's function was still running at the interrupt, the leaf takes the place of
 * its frame and of what it had called since. Otherwise it had returned, and stays on top.
 */
static size_t join_exact_leaf(const struct location **frames, size_t depth)
{
	for (size_t i = 1; i < depth && i <= SKID_DEPTH + 1; i++) {
		if (in_same_function(frames[0], frames[i])) {
			frames[i] = frames[0];
			return i;
		}
	}
	return 0;
}

static bool locate_all(struct profile_builder *builder, const struct code_address *frames,
		       size_t depth)
{
	for (size_t i = 0; i < depth; i++) {
		builder->frames[i] = locate(builder, frames[i]);
		if (!builder->frames[i])
			return false;
	}
	return true;
}

const struct stack *builder_user_stack(struct profile_builder *builder,
				       const struct kept_trace *kept)
{
	const struct trace *trace = builder_expand(builder, kept);

	if (!locate_all(builder, &trace->frames[trace->nr_kernel], trace->nr_user))
		return NULL;
	return profile_stack(builder->profile, builder->frames, trace->nr_user, trace->end);
}

static const struct stack *name_trace(struct profile_builder *builder, const struct trace *trace,
				      bool is_wait)
{
	size_t depth = (size_t)trace->nr_kernel + trace->nr_user, skipped = 0;

	if (!locate_all(builder, trace->frames, depth))
		return NULL;
	if (is_wait)
		skipped = count_hook_frames(builder->frames, MIN(trace->nr_kernel, depth));
	else if (trace->has_exact_leaf)
		skipped = join_exact_leaf(builder->frames, depth);
	builder->leaf_had_returned =
		trace->has_exact_leaf && !skipped && trace->nr_user > 1 && !trace->nr_kernel;
	return profile_stack(builder->profile, builder->frames + skipped, depth - skipped,
			     trace->end);
}

static int find_site(struct profile_builder *builder, const struct trace_key *key, bool is_wait,
		     struct site_key *site)
{
	*site = (struct site_key){ .sample = *key->sample };
	collector_name(builder->collector, &site->sample);
	site->stack = key->trace ? name_trace(builder, builder_expand(builder, key->trace), is_wait)
				 : profile_placeholder(builder->profile, "[overflow]");
	return site->stack ? 0 : -ENOMEM;
}

int builder_add_samples(struct profile_builder *builder, const struct trace_key *key,
			const struct data_access *access, const struct sample_sum *sums)
{
	struct sample_sum *into;
	struct site_key site;

	if (find_site(builder, key, false, &site))
		return -ENOMEM;
	site.access = access;
	into = profile_samples(builder->profile, site);
	if (!into)
		return -ENOMEM;
	for (size_t event = 0; event < builder->recorder->nr_events; event++) {
		into[event].samples += sums[event].samples;
		into[event].weight += sums[event].weight;
		if (builder->leaf_had_returned)
			builder->returned_weight[event] += sums[event].weight;
	}
	builder->leaf_had_returned = false;
	return 0;
}

static int add_samples(struct profile_builder *builder)
{
	dict_for_each_entry(key, sums, &builder->recorder->samples) {
		if (builder_add_samples(builder, key, NULL, sums))
			return -ENOMEM;
	}
	return builder_add_data(builder);
}

/* The interrupt then came in the leaf's caller, further out, or in the next function called. */
static int warn_of_returned_leaves(const struct profile_builder *builder)
{
	struct snapshot *snapshot = builder->profile->snapshot;

	for (size_t event = 0; event < snapshot->nr_events; event++) {
		double share = (double)builder->returned_weight[event] /
			       (double)MAX(snapshot->sampling[event].weight, 1);

		if (share > TOLERABLE_RETURNED_SHARE &&
		    warnings_add(
			    &snapshot->warnings, "callers-skidded",
			    "for %.0f%% of %s, the function had returned before its stack was "
			    "taken: its line is exact, but its nearest caller may be wrong or missing",
			    100 * share, snapshot->events[event].name))
			return -ENOMEM;
	}
	return 0;
}

static int add_unsampled_weight(struct profile *profile)
{
	const struct snapshot *snapshot = profile->snapshot;

	for (size_t event = 0; event < snapshot->nr_events; event++) {
		struct site_key site = { .owner = owner_of_kind(CACHEBLAME_KIND_OVERFLOW) };
		struct sample_sum *into;

		if (!snapshot->sampling[event].lost)
			continue;
		site.stack = profile_placeholder(profile, "[not sampled]");
		into = site.stack ? profile_samples(profile, site) : NULL;
		if (!into)
			return -ENOMEM;
		into[event].weight += snapshot->sampling[event].lost;
	}
	return 0;
}

static uint64_t unscale(uint64_t scaled)
{
	return (scaled + SCALE_ONE / 2) / SCALE_ONE;
}

static void add_curves(const struct profile_builder *builder, struct wait_sum *into,
		       const struct trace_waits *from)
{
	for (size_t event = 0; event < builder->recorder->nr_events; event++) {
		int index = profile_curve_of(builder->profile, event);
		const struct age_misses *misses;

		if (index < 0)
			continue;
		misses = &from->by_event[builder->recorder->curve_of[event]];
		for (int age = 0; age < AGE_BUCKETS; age++) {
			into->curves[index].time_ns[age] += unscale(from->time_ns[age]);
			into->curves[index].misses[age] += unscale(misses->misses[age]);
			into->curves[index].samples[age] += misses->samples[age];
		}
	}
}

static int add_waits(struct profile_builder *builder, const struct trace_waits_dict *waits)
{
	dict_for_each_entry(source, from, waits) {
		struct site_key key;
		struct wait_sum *into = NULL;

		if (!find_site(builder, source, true, &key))
			into = profile_wait(builder->profile, key);
		if (!into)
			return -ENOMEM;
		into->samples += from->samples;
		into->waits += unscale(from->waits);
		into->off_cpu_ns += from->off_cpu_ns;
		add_curves(builder, into, from);
	}
	return 0;
}

struct skipping {
	uint64_t all;
	uint64_t skipping;
};

static void count_skipping(struct skipping *count, const struct trace_key *key, uint64_t samples)
{
	count->all += samples;
	if (key->trace && key->trace->skips_callers)
		count->skipping += samples;
}

static int warn_of_skipping(struct skipping count, const char *what, struct warnings *warnings)
{
	uint64_t percent = 100 * count.skipping / MAX(count.all, 1);

	if (!percent)
		return 0;
	return warnings_add(
		warnings, "callers-skipped",
		"%d%% of the stacks of %s count as complete but lack a caller, which frame pointers skip where a function builds no frame; `unwind` dwarf finds it",
		(int)percent, what);
}

static int warn_of_skipped_callers(const struct recorder *recorder, struct warnings *warnings)
{
	struct skipping samples = {}, waits = {};

	dict_for_each(sums, &recorder->samples) {
		for (size_t event = 0; event < recorder->nr_events; event++)
			count_skipping(&samples, dict_key(&recorder->samples, sums),
				       sums[event].samples);
	}
	dict_for_each_entry(key, access, &recorder->data.accesses)
		count_skipping(&samples, &key->site, access->sum.samples);
	dict_for_each(sum, &recorder->waits)
		count_skipping(&waits, dict_key(&recorder->waits, sum), sum->samples);
	return warn_of_skipping(samples, "samples", warnings)
		       ?: warn_of_skipping(waits, "waits", warnings);
}

/* After the end, a second profile is rare, and memory is at its peak. */
static void drop_tables(const struct recorder *recorder)
{
	if (recorder->has_stopped)
		symbolizer_drop_tables(recorder->symbolizer);
}

/* These come first, so that the kernel's symbols can make room for DWARF. */
static int locate_kernel_frames(struct profile_builder *builder)
{
	dict_for_each_key(address, &builder->recorder->traces.numbers) {
		if (address->file && address->file->kind == CODE_KERNEL &&
		    !locate(builder, *address))
			return -ENOMEM;
	}
	return 0;
}

int recorder_profile(struct recorder *recorder, struct collector *collector, struct profile **built,
		     struct cacheblame_error *err)
{
	CLEANUP(profile_freep) struct profile *profile = NULL;
	CLEANUP(freep) struct profile_builder *builder = calloc(1, sizeof(*builder));
	struct snapshot *snapshot;
	int ret = builder ? collector_total(collector, &snapshot, err) : fail_no_memory(err);

	if (ret)
		return ret;
	profile = profile_new(snapshot);
	if (!profile)
		return fail_no_memory(err);
	builder->recorder = recorder;
	builder->collector = collector;
	builder->profile = profile;

	symbolizer_read_jit_maps(recorder->symbolizer);
	ret = locate_kernel_frames(builder);
	drop_tables(recorder);
	ret = ret ?: add_samples(builder) ?: add_waits(builder, &recorder->waits);
	ret = ret ?: add_waits(builder, &recorder->open_waits);
	ret = ret ?: profile_resolve_fields(profile, recorder->symbolizer, &builder->locations);
	ret = ret ?: namesakes_separate(&profile, 1);
	ret = ret ?: symbolizer_warnings(recorder->symbolizer, &snapshot->warnings);
	ret = ret ?: warn_of_returned_leaves(builder);
	ret = ret ?: warn_of_skipped_callers(recorder, &snapshot->warnings);
	ret = ret ?: runtime_warnings(profile, symbolizer_runtime_uses(recorder->symbolizer));
	if (!ret && recorder->has_sample_stacks)
		ret = add_unsampled_weight(profile);
	dict_free(&builder->locations);
	drop_tables(recorder);
	if (ret)
		return fail_no_memory(err);
	*built = take(profile);
	return 0;
}
