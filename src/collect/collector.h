/* SPDX-License-Identifier: BSD-2-Clause */
/* A running measurement: perf events on every CPU, the BPF programs, and what they have summed. */
#pragma once

#include "base/error.h"
#include "bpf/shared.h"
#include "collect/budget.h"
#include "collect/folding.h"
#include "collect/sample_key.h"

struct collector;

/* Without names. The value is for its holder. */
DEFINE_DICT(sample_keys, struct sample_key, bool);

/* An aggregate that is keyed by a stack. The owner has no names yet; see collector_name(). */
struct aggregate {
	enum agg_kind kind;
	SAMPLE_KEY;
	uint64_t stack_id;
	size_t event;
	int age;
	uint64_t samples;
	uint64_t count;
	uint64_t weight;
	/* Of an AGG_SAMPLE with a data address; otherwise NULL. */
	const struct data_key *data_key;
	const struct data_value *data;
};

/* Whoever keeps the stacks. Each returns 0 or -errno. A stack comes before its aggregates. */
struct stack_sink {
	int (*stack)(void *context, const struct stack_record *record);
	int (*aggregate)(void *context, const struct aggregate *agg);
	/* It may come before its stack, which is there by the next aggregate. */
	int (*mapping)(void *context, const struct mapping_notice *notice);
	/* `agg` is an AGG_WAIT with no stack id. */
	int (*open_wait)(void *context, const struct aggregate *agg, const uint64_t *frames,
			 size_t nr_frames);
	/* The open waits that follow replace any that came before. */
	void (*forget_open_waits)(void *context);
	/* An epoch's aggregates are all in. */
	int (*epoch_done)(void *context);
	int (*process_present)(void *context, int pid);
	int (*cpu_returned)(void *context, int cpu, struct cacheblame_error *err);
	void *context;
};

/* `opts` is complete and checked. `counter_owner` is NULL, or outlives this collector. */
int collector_open(const struct cacheblame_session_opts *opts, struct collector *counter_owner,
		   struct collector **opened, struct cacheblame_error *err);
void collector_free(struct collector *collector);

/* From now on, those that share its counters reuse each other's programs. Returns 0 or -ENOMEM. */
int collector_keep_programs(struct collector *collector);
/* See session_set_budget_share(). */
void collector_set_budget_share(struct collector *collector, double share);

/* Needed before the start, if `opts` asked for a profile. `fd` is added to collector_fd(). */
int collector_set_sink(struct collector *collector, const struct stack_sink *sink, int fd,
		       struct cacheblame_error *err);

int collector_start(struct collector *collector, struct cacheblame_error *err);
int collector_stop(struct collector *collector, struct cacheblame_error *err);

/* Readable when collector_work() has something to do. */
int collector_fd(const struct collector *collector);
int collector_work(struct collector *collector, struct cacheblame_error *err);

/* What happened since the last call. */
int collector_snapshot(struct collector *collector, struct snapshot **snapshot,
		       struct cacheblame_error *err);
/*
 * Everything since the start, by process, for a profile. While running, this also gives the sink
 * the waits that are open now; otherwise it got them at the stop.
 */
int collector_total(struct collector *collector, struct snapshot **snapshot,
		    struct cacheblame_error *err);

/* Gives a key from the sink its last names, which stay valid until the next call here. */
void collector_name(struct collector *collector, struct sample_key *key);

/* The next five are for a collector with a profile. The first is about how much its sums take. */
size_t collector_kept_bytes(const struct collector *collector);
void collector_visit_owners(const struct collector *collector, owner_visit_fn *visit,
			    void *context);
/* Brings the sink and the sums up to date, but for the counts of tasks that live. */
int collector_catch_up(struct collector *collector, struct cacheblame_error *err);
/* Folds the chosen owners and adds `warnings`, or does nothing. `folds` then uses its names. */
int collector_fold(struct collector *collector, struct folds *folds,
		   const struct warnings *warnings);
/* Forgets the names that neither its sums nor the sink's need. */
void collector_sweep_names(struct collector *collector, const struct sample_keys *in_use);

bool collector_target_gone(struct collector *collector);
const struct event_info *collector_events(const struct collector *collector, size_t *nr_events);
enum cacheblame_unwind collector_unwinder(const struct collector *collector);
/* Whether the address of some samples is the CPU's own record, and earlier than their frames. */
bool collector_samples_precisely(const struct collector *collector);
/* Whether reload depends on knowing the code in which a switch turns interrupts on again. */
bool collector_needs_unmask_code(const struct collector *collector);
/* An empty range gives a warning. Returns 0 or -ENOMEM. */
int collector_set_unmask_code(struct collector *collector, uint64_t start, uint64_t end);
/* How many calls a full branch recorder gives; 0 if that is not known. */
size_t collector_branch_depth(const struct collector *collector);
const struct warnings *collector_warnings(const struct collector *collector);

/* What the programs count about themselves, summed over the CPUs. Only ever rises. */
struct self_stats {
	uint64_t samples[MAX_SAMPLERS];
	uint64_t weight[MAX_SAMPLERS];
	uint64_t unplaced_samples[MAX_SAMPLERS];
	uint64_t unplaced_weight[MAX_SAMPLERS];
	uint64_t throttles[MAX_SAMPLERS];
	uint64_t probed_overflows[MAX_SAMPLERS];
	uint64_t probed_events[MAX_SAMPLERS];
	uint64_t waits;
	uint64_t thinned; /* samples and waits that others stand for */
	uint64_t unplaced_wait_ns;
	uint64_t lost[LOSS_KINDS];
	struct cost cost;
};

void collector_read_stats(const struct collector *collector, struct self_stats *stats);

/* The calling thread's CPU time is the session's own cost, from here to the end of the scope. */
#define BILL_CALL(to) \
	CLEANUP(collector_leave_call) UNUSED struct collector *billed_ = collector_enter_call(to)

struct collector *collector_enter_call(struct collector *collector);
void collector_leave_call(struct collector *const *collector);
