/* SPDX-License-Identifier: BSD-2-Clause */
/* The inside of a collector, shared by the files of this folder. */
#pragma once

#include "base/clock.h"
#include "collect/activity_log.h"
#include "collect/collector.h"
#include "collect/live/delta_reader.h"
#include "collect/live/samplers.h"
#include "collect/live/spare_programs.h"
#include "collect/live/target.h"
#include "collect/live/windows.h"
#include "collect/steal.h"

#define TICK_NS (100 * NS_PER_MS)
#define EPOCH_NS NS_PER_S
/* Waits from this length on always have their stack taken, unless there are too many of them. */
#define SHORTEST_WAIT_THRESHOLD_NS (200 * NS_PER_US)

struct cpu_watch {
	uint32_t generation; /* of the counters that the programs read; 0 for none */
	uint64_t switches;   /* at the last tick */
	uint64_t waits;	     /* at the last review of the threshold */
};

struct hierarchy_watch {
	bool wanted; /* cgroups matter to the session, and the user has not chosen their hierarchy
		      */
	uint64_t surveyed_ns;
	const char *finer; /* by the last survey; NULL for none */
	struct {
		const char *name;
		uint32_t id;
	} others[16];
};

/* The CPU time that the session costs in user space. It has no threads while it measures. */
struct billed_time {
	bool whole_process;  /* otherwise that of the calls into the library */
	unsigned int depth;  /* of the calls that are under way */
	uint64_t entered_ns; /* by the CPU clock of the thread that made the outermost */
	uint64_t earlier_calls_ns;
};

struct collector {
	struct counter_fds *counters;
	struct programs programs;
	struct samplers samplers;
	struct delta_reader deltas;
	struct owner_names names;
	uint64_t named_ns; /* when the names of pods and containers were last looked for */
	struct target target;
	struct cgroup_mount mount;
	struct hierarchy_watch hierarchies;
	struct cpu_watch *watches; /* by CPU */
	struct warnings warnings;  /* that hold for the whole session */
	struct stack_sink sink;
	enum cacheblame_unwind unwinder;

	struct collector *counter_owner;
	struct spare_programs *spares; /* of those that share its counters; NULL to keep none */
	struct spare_programs *owners_spares;
	bool pauses_owner;
	bool sampling_paused; /* another session is using the samplers' counters */
	bool was_paused;      /* since the last snapshot */

	int epoll_fd;
	int timer_fd;
	int hotplug_fd;
	struct ring_buffer *notices;
	struct ring_buffer *stacks[MAX_SHARDS];
	uint64_t read_stacks_until_ns;
	uint64_t stacks_read;

	/* These two have nameless owners. */
	struct snapshot *pending; /* since the last snapshot */
	struct snapshot *earlier; /* before it; kept only for a profile */
	uint64_t wall_start_ns;
	uint64_t read_until_ns; /* `pending` covers the time up to here */
	struct steal steal;
	uint64_t preemptions;
	struct self_stats last_stats; /* as read at that time */
	uint64_t reported_slack[MAX_SAMPLERS];
	uint64_t reported_throttles[MAX_SAMPLERS];

	struct activity_log activity;
	enum work_unit work_units[MAX_SAMPLERS];
	uint64_t unplaced_activity; /* by the last epoch */
	struct topology topology;

	uint64_t epoch_began_ns;
	uint64_t next_review_ns; /* of moved tasks */
	bool review_put_off;
	uint64_t threshold_reviewed_ns;
	bool dispatch_is_assumed;
	uint64_t dispatch_ns; /* from a tracepoint to its program and back */
	struct billed_time billed;
	double max_overhead;
	double budget_share;
	double slowdown;
	uint64_t cost_reviewed_ns;
	struct cost cost_reviewed;
	uint64_t unbudgeted_since_ns; /* while its share is 0, */
	struct cost unbudgeted_since; /* and the cost by then */
	struct windows windows;
};

/* comparison.c */

/* Chooses each sampler's unit of work, and fills in that part of the programs' config. */
void comparison_plan(struct collector *collector);
int comparison_add(struct collector *collector, const struct agg_key *key,
		   const struct agg_value *value);
/* Compares the windows that the epoch has completed, once all of it is drained. */
int comparison_end_epoch(struct collector *collector);

/* cpus.c */

/* Opens what an online CPU lacks, and has the programs read its counters. */
int cpus_open_counters(struct collector *collector, int cpu, struct cacheblame_error *err);
/* Sees to the CPUs that came, went, or whose counters stopped. */
int cpus_check_hotplug(struct collector *collector, struct cacheblame_error *err);
int cpus_flush(struct collector *collector, enum flush_job job, struct cacheblame_error *err);
int cpus_open_samplers(struct collector *collector, struct cacheblame_error *err);

/* drain.c */

int drain_open(struct collector *collector, struct cacheblame_error *err);
void drain_close(struct collector *collector);
int drain_notices(struct collector *collector);
int drain_stacks(struct collector *collector);
/* Reads the aggregates of the epoch that the last flush ended. */
int drain_aggregates(struct collector *collector);
int drain_open_waits(struct collector *collector);

/* hierarchy.c */

/* Compares the hierarchies, by the processes that are in the target now. */
int hierarchy_survey(struct collector *collector);
/* Warns if another hierarchy would tell more tasks apart. */
int hierarchy_review(struct collector *collector, struct warnings *warnings);

/* self_stats.c */

/* Adds to `pending` what the programs have counted about themselves since the last call. */
int self_stats_add_delta(struct collector *collector);

/* moves.c */

/* If any task has moved, flushes every CPU and reviews every waiting task. */
int moves_review(struct collector *collector, struct cacheblame_error *err);
/* The same, unless reviews have been taking too much of the time. */
int moves_review_if_due(struct collector *collector, struct cacheblame_error *err);

/* run.c */

/* Lets the counters' owner sample again, if this collector had taken its place. */
void run_resume_owner(struct collector *collector);

/* tune.c */

/* Reviews the periods and the wait threshold; and, once per epoch, the overhead. */
int tune(struct collector *collector);
/* For long work to call as it goes, since a throttled sampler loses most of each tick. */
void tune_if_throttled(struct collector *collector);

/* report.c */

/* An empty snapshot that describes this session, or NULL. */
struct snapshot *report_blank(const struct collector *collector);
/* Flushes every CPU, and reads the aggregates so far. */
int report_end_epoch(struct collector *collector, struct cacheblame_error *err);
/* Brings `pending` up to this moment. */
int report_catch_up(struct collector *collector, struct cacheblame_error *err);
/* Stops every CPU, and brings `pending` up to date for the last time. */
int report_stop(struct collector *collector, struct cacheblame_error *err);
