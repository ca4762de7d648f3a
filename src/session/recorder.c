// SPDX-License-Identifier: BSD-2-Clause
#include "session/recorder.h"

#include "base/clock.h"
#include "session/session.h"

/* A slice refers to its wait's stack until it is warm, which takes a quarter of a second. */
#define ID_LIFETIME_NS (500 * NS_PER_MS)

DEFINE_CLEANUP(struct recorder *, recorder_free)

int recorder_update(struct recorder *recorder)
{
	recorder->updated_ns = now_ns();
	return symbolizer_update(recorder->symbolizer);
}

static void skip_markers(const uint64_t **addresses, size_t *count)
{
	while (*count && **addresses >= FIRST_CONTEXT_MARKER) {
		++*addresses;
		--*count;
	}
}

/* Begins a trace in the scratch space. Only a sample's first frame is not a return address. */
static struct trace *begin_trace(struct recorder *recorder, const uint64_t *kernel, size_t count,
				 bool is_sample)
{
	struct trace *trace = recorder->scratch;

	*trace = (struct trace){ .end = STACK_COMPLETE };
	skip_markers(&kernel, &count);
	for (size_t i = 0; i < count && kernel[i] < FIRST_CONTEXT_MARKER; i++)
		trace->frames[trace->nr_kernel++] =
			symbolizer_kernel_address(recorder->symbolizer, kernel[i], i || !is_sample);
	return trace;
}

static int add_user_side(struct recorder *recorder, const struct user_sample *sample)
{
	struct user_stack *stack = &recorder->unwound;
	struct trace *trace = recorder->scratch;
	int ret = symbolizer_user_stack(recorder->symbolizer, sample, stack);

	if (ret)
		return ret;
	memcpy(&trace->frames[trace->nr_kernel], stack->frames,
	       stack->depth * sizeof(stack->frames[0]));
	trace->nr_user = stack->depth;
	trace->end = stack->end;
	trace->skips_callers = stack->skips_callers;
	return 0;
}

static int find_user_leaf(struct recorder *recorder, int pid, uint64_t time_ns, uint64_t address,
			  struct code_address *leaf)
{
	struct user_sample sample = { .pid = pid,
				      .time_ns = time_ns,
				      .addresses = &address,
				      .nr_addresses = 1,
				      .leaf_only = true };
	int ret = symbolizer_user_stack(recorder->symbolizer, &sample, &recorder->unwound);

	*leaf = !ret && recorder->unwound.depth ? recorder->unwound.frames[0]
						: (struct code_address){ .offset = address };
	return ret;
}

/* The lasting copy of the trace in the scratch space, or NULL. */
static const struct kept_trace *keep_trace(struct recorder *recorder)
{
	return traces_keep(&recorder->traces, recorder->scratch);
}

/*
 * A precise sample's address is earlier than the interrupt, whose frames the trace has. It goes on
 * top of them; only their names can tell whether the thread had called or returned in between.
 */
static int add_exact_leaf(struct recorder *recorder, const struct stack_record *record)
{
	struct trace *trace = recorder->scratch;
	bool in_kernel = (int64_t)record->ip < 0;
	size_t dropped = in_kernel ? 0 : trace->nr_kernel;
	struct code_address leaf =
		symbolizer_kernel_address(recorder->symbolizer, record->ip, false);
	int ret = 0;

	if (!record->ip || (!in_kernel && !trace->nr_user))
		return 0;
	if (!in_kernel)
		ret = find_user_leaf(recorder, record->pid, record->time_ns, record->ip, &leaf);
	if (ret ||
	    (trace->nr_kernel + trace->nr_user && !memcmp(&leaf, trace->frames, sizeof(leaf))))
		return ret;

	if (!in_kernel && recorder->leaf_only)
		trace->nr_user = 0;
	trace->nr_kernel -= dropped;
	memmove(&trace->frames[1], &trace->frames[dropped],
		(trace->nr_kernel + trace->nr_user) * sizeof(leaf));
	trace->frames[0] = leaf;
	trace->nr_kernel += in_kernel;
	trace->nr_user += !in_kernel;
	trace->has_exact_leaf = true;
	return 0;
}

static int unwind(struct recorder *recorder, const struct stack_record *record)
{
	const uint64_t *kernel = (const uint64_t *)record->words,
		       *user = kernel + record->nr_kernel;
	struct trace *trace = begin_trace(recorder, kernel, record->nr_kernel, record->ip);
	struct user_sample sample = { .pid = record->pid, .time_ns = record->time_ns };
	int ret;

	if (record->flags & STACK_BARE_LEAF) {
		*trace = (struct trace){ .end = STACK_DROPPED, .nr_user = 1 };
		return find_user_leaf(recorder, record->pid, record->time_ns, record->ip,
				      trace->frames);
	}
	if (record->flags & STACK_IN_GUEST)
		trace->end = STACK_OF_GUEST;
	if (record->flags & (STACK_KERNEL_THREAD | STACK_IN_GUEST))
		return 0;
	if (record->flags & STACK_HAS_REGISTERS) {
		sample.registers = user;
		sample.stack = user + record->nr_user;
		sample.stack_address = record->stack_address;
		sample.stack_size = record->stack_size - record->second_size;
		sample.second_address = record->second_address;
		sample.second_size = record->second_size;
		sample.left_goroutine = record->flags & STACK_LEFT_GOROUTINE;
		sample.nr_register_words = record->nr_user;
		sample.stack_cut = record->flags & STACK_CUT;
	} else {
		sample.addresses = user;
		sample.nr_addresses = record->nr_user;
		sample.from_branches = record->flags & STACK_FROM_BRANCHES;
		sample.leaf_only = recorder->leaf_only;
		skip_markers(&sample.addresses, &sample.nr_addresses);
	}
	ret = add_user_side(recorder, &sample);
	if (sample.from_branches && trace->end == STACK_TOO_DEEP &&
	    record->nr_user <= recorder->branch_depth)
		trace->end = STACK_CALLS_WIPED;
	return ret;
}

static int on_stack(void *context, const struct stack_record *record)
{
	struct recorder *recorder = context;
	int ret = record->time_ns > recorder->updated_ns ? recorder_update(recorder) : 0;
	struct known_id *known;

	ret = ret ?: unwind(recorder, record);
	if (!ret && recorder->has_precise_samples && !(record->flags & STACK_IN_GUEST))
		ret = add_exact_leaf(recorder, record);
	if (ret)
		return ret;
	known = dict_get(&recorder->ids, &(uint64_t){ record->id });
	if (!known)
		return -ENOMEM;
	*known = (struct known_id){
		.trace = keep_trace(recorder),
		.taken_ns = MIN(known->taken_ns ?: UINT64_MAX, record->time_ns),
		.used_ns = recorder->updated_ns,
	};
	return known->trace ? 0 : -ENOMEM;
}

/* A hash stands for samples up to the end of its epoch, and a serial number for only one. */
static const struct kept_trace *date_trace(struct recorder *recorder, const struct known_id *known,
					   uint64_t id)
{
	uint64_t until_ns = id & STACK_ID_HASHED ? recorder->draining_ns : known->taken_ns;
	size_t depth = (size_t)known->trace->nr_kernel + known->trace->nr_user, first = 0;
	struct trace *trace = traces_expand(&recorder->traces, known->trace, recorder->scratch);

	while (first < depth && !symbolizer_needs_date(trace->frames[first]))
		first++;
	if (first == depth)
		return known->trace;
	for (size_t i = first; i < depth; i++) {
		if (symbolizer_date(recorder->symbolizer, &trace->frames[i], known->taken_ns,
				    until_ns))
			return NULL;
	}
	return keep_trace(recorder);
}

/* An id that is not a record's is the sampled address in the kernel, if there is one at all. */
static const struct kept_trace *trace_of(struct recorder *recorder, uint64_t id)
{
	struct known_id *known = dict_find(&recorder->ids, &id);
	uint64_t tag = id & STACK_ID_TAG_MASK;
	struct trace *trace;

	if (known) {
		if (!known->dated)
			known->trace = date_trace(recorder, known, id);
		known->dated = true;
		known->used_ns = recorder->updated_ns;
		return known->trace;
	}
	trace = begin_trace(recorder, &id, tag == STACK_ID_TAG_MASK, true);
	trace->end = STACK_DROPPED;
	return keep_trace(recorder);
}

int recorder_key(struct recorder *recorder, struct sample_key sample,
		 const struct kept_trace *trace, struct trace_key *key)
{
	const bool *known = owner_intern(&sample.owner, &recorder->strings)
				    ? NULL
				    : dict_get(&recorder->keys, &sample);

	*key = (struct trace_key){ dict_key(&recorder->keys, known), trace };
	return known ? 0 : -ENOMEM;
}

static int add_to_waits(struct recorder *recorder, struct trace_waits_dict *sums,
			const struct aggregate *agg, const struct kept_trace *trace)
{
	struct trace_key key;
	struct trace_waits *sum =
		recorder_key(recorder, agg->sample, trace, &key)
			? NULL
			: dict_get_sized(sums, &key, recorder_waits_size(recorder));

	if (!sum)
		return -ENOMEM;
	if (agg->kind == AGG_WAIT) {
		sum->samples += agg->samples;
		sum->waits += agg->count;
		sum->off_cpu_ns += agg->weight;
	} else if (agg->kind == AGG_SITE_SLICE) {
		add_slices(sum->time_ns, agg->age, agg->count, agg->weight);
	} else {
		sum->by_event[recorder->curve_of[agg->event]].misses[agg->age] += agg->weight;
		sum->by_event[recorder->curve_of[agg->event]].samples[agg->age] += agg->samples;
	}
	return 0;
}

static int on_mapping(void *context, const struct mapping_notice *notice)
{
	return array_append(&((struct recorder *)context)->mappings, *notice);
}

/* Without the kernel's frames, which vary from call to call and would split an object. */
static const struct kept_trace *maker_of(struct recorder *recorder, uint64_t id)
{
	const struct kept_trace *whole = trace_of(recorder, id);
	struct trace *trace = recorder->scratch;

	if (!whole)
		return NULL;
	traces_expand(&recorder->traces, whole, trace);
	memmove(trace->frames, &trace->frames[trace->nr_kernel],
		trace->nr_user * sizeof(trace->frames[0]));
	trace->nr_kernel = 0;
	trace->skips_callers = false;
	return keep_trace(recorder);
}

static int add_allocation(struct recorder *recorder, const struct mapping_notice *notice)
{
	bool has_stack = dict_find(&recorder->ids, &(uint64_t){ notice->stack_id });
	const struct kept_trace *maker = has_stack ? maker_of(recorder, notice->stack_id) : NULL;
	struct allocation_call call;

	if (has_stack && !maker)
		return -ENOMEM;
	traces_mark(&recorder->traces, maker, TRACE_PINNED);
	call = allocation_of(
		notice, maker ? traces_expand(&recorder->traces, maker, recorder->scratch) : NULL,
		maker);
	recorder->data.lost_makers |= call.class == DATA_ANONYMOUS && !maker;
	return symbolizer_allocate(recorder->symbolizer, &call);
}

/* Each epoch's stacks are in by its first aggregate, or else by its end. */
static int begin_draining(struct recorder *recorder)
{
	int ret;

	if (recorder->draining_ns)
		return 0;
	recorder->draining_ns = now_ns();
	ret = recorder->has_data ? recorder_update(recorder) : 0;
	array_for_each(notice, &recorder->mappings)
		ret = ret ?: add_allocation(recorder, notice);
	recorder->mappings.len = 0;
	return ret;
}

static int on_aggregate(void *context, const struct aggregate *agg)
{
	struct recorder *recorder = context;
	const struct kept_trace *trace = NULL;
	struct sample_sum *sums;
	struct trace_key key;

	if (agg->owner.kind != CACHEBLAME_KIND_OVERFLOW) {
		trace = begin_draining(recorder) ? NULL : trace_of(recorder, agg->stack_id);
		if (!trace)
			return -ENOMEM;
	}
	if (agg->kind != AGG_SAMPLE)
		return add_to_waits(recorder, &recorder->waits, agg, trace);
	if (recorder_key(recorder, agg->sample, trace, &key))
		return -ENOMEM;
	if (agg->data)
		return data_recorder_add(&recorder->data, &key, agg);
	sums = dict_get_sized(&recorder->samples, &key, recorder->nr_events * sizeof(*sums));
	if (!sums)
		return -ENOMEM;
	sums[agg->event].samples += agg->samples;
	sums[agg->event].weight += agg->weight;
	return 0;
}

static int on_open_wait(void *context, const struct aggregate *agg, const uint64_t *frames,
			size_t nr_frames)
{
	struct recorder *recorder = context;
	const struct kept_trace *trace;

	begin_trace(recorder, frames, nr_frames, false)->end = STACK_STILL_WAITING;
	trace = keep_trace(recorder);
	return trace ? add_to_waits(recorder, &recorder->open_waits, agg, trace) : -ENOMEM;
}

static void on_forget_open_waits(void *context)
{
	dict_free(&((struct recorder *)context)->open_waits);
}

/* What the epoch before the one that just ended did not use, no aggregate can mention again. */
static int on_epoch_done(void *context)
{
	struct recorder *recorder = context;
	uint64_t now = now_ns();
	uint64_t horizon_ns = MIN(recorder->epoch_began_ns[1], now - ID_LIFETIME_NS);

	if (begin_draining(recorder))
		return -ENOMEM;
	dict_for_each(known, &recorder->ids) {
		if (known->used_ns < horizon_ns)
			dict_remove(&recorder->ids, known);
	}
	symbolizer_forget_before(recorder->symbolizer, horizon_ns);
	recorder->epoch_began_ns[1] = recorder->epoch_began_ns[0];
	recorder->epoch_began_ns[0] = now;
	recorder->draining_ns = 0;
	return 0;
}

static int on_process_present(void *context, int pid)
{
	return symbolizer_follow(((struct recorder *)context)->symbolizer, pid);
}

static int on_cpu_returned(void *context, int cpu, struct cacheblame_error *err)
{
	return symbolizer_watch_cpu(((struct recorder *)context)->symbolizer, cpu, err);
}

static int open_symbolizer(struct recorder *recorder, const struct cacheblame_session_opts *opts,
			   struct cacheblame_error *err)
{
	struct symbolizer_opts wanted = {
		.cache = session_symbol_cache(opts->share_counters_with),
		.follow_all = opts->nr_cgroups || opts->comm || (!opts->nr_pids && !opts->nr_tids),
		.debuginfod = opts->debuginfod,
		.data = recorder->has_data,
	};
	int ret = symbolizer_open(&wanted, &recorder->symbolizer, err);

	/* A process that is yet to call exec is not in the target, so no iterator finds it. */
	for (size_t i = 0; !ret && i < opts->nr_pids; i++) {
		if (symbolizer_follow(recorder->symbolizer, opts->pids[i]))
			return fail_no_memory(err);
	}
	return ret;
}

int recorder_open(struct collector *collector, const struct cacheblame_session_opts *opts,
		  struct recorder **opened, struct cacheblame_error *err)
{
	CLEANUP(recorder_freep) struct recorder *recorder = calloc(1, sizeof(*recorder));
	const struct stack_sink sink = {
		.stack = on_stack,
		.aggregate = on_aggregate,
		.mapping = on_mapping,
		.open_wait = on_open_wait,
		.forget_open_waits = on_forget_open_waits,
		.epoch_done = on_epoch_done,
		.process_present = on_process_present,
		.cpu_returned = on_cpu_returned,
		.context = recorder,
	};
	const struct event_info *events;
	int ret;

	if (!recorder)
		return fail_no_memory(err);
	recorder->scratch = trace_new();
	if (!recorder->scratch)
		return fail_no_memory(err);
	recorder->leaf_only = collector_unwinder(collector) == CACHEBLAME_UNWIND_NONE;
	recorder->has_sample_stacks = opts->mode & CACHEBLAME_MODE_ON_CPU;
	recorder->has_data = opts->flags & CACHEBLAME_DATA;
	recorder->has_precise_samples = collector_samples_precisely(collector);
	recorder->branch_depth = collector_branch_depth(collector);
	events = collector_events(collector, &recorder->nr_events);
	for (size_t event = 0; event < recorder->nr_events; event++)
		recorder->curve_of[event] = events[event].sampled ? (int)recorder->nr_curves++ : -1;

	ret = open_symbolizer(recorder, opts, err)
		      ?: collector_set_sink(collector, &sink, symbolizer_fd(recorder->symbolizer),
					    err);
	if (ret)
		return ret;
	data_recorder_init(&recorder->data, recorder->symbolizer, events, recorder->nr_events);
	*opened = take(recorder);
	return 0;
}

void recorder_free(struct recorder *recorder)
{
	if (!recorder)
		return;
	data_recorder_free(&recorder->data);
	array_free(&recorder->mappings);
	dict_free(&recorder->open_waits);
	dict_free(&recorder->waits);
	dict_free(&recorder->samples);
	dict_free(&recorder->ids);
	traces_free(&recorder->traces);
	dict_free(&recorder->keys);
	dict_free(&recorder->strings);
	symbolizer_free(recorder->symbolizer);
	free(recorder->scratch);
	free(recorder);
}
