/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The types that the BPF programs share with the loader. */
#pragma once

#ifndef __bpf__
#include <linux/types.h>
#include <stdbool.h>
#endif

#include "bpf/quantities.h"

#define MAX_COUNTERS 64
#define MAX_SAMPLERS 8
#define MAX_FRAMES 127 /* the default of kernel.perf_event_max_stack */
#define MAX_BRANCHES 32
#define MAX_STACK_BYTES (256 << 10)
#define COMM_SIZE 16
#define CGROUP_NAME_SIZE 256
#define PID_LIMIT (4 << 20)
#define CGROUP_VERDICTS 4096
#define TASKS_PER_FETCH 12 /* the most arguments that BPF_PROG_TEST_RUN can pass */

/* Ages since switch-in: under 2^14 ns, then doubling. */
#define AGE_SHIFT 14
#define NR_AGES 16

/* The fixed-point 1 of the factor by which a sampled wait stands for others. */
#define SCALE_ONE 256
/* A wait with fewer samples than this votes weakly, so that a chance sample cannot decide it.
 */
#define FULL_VOTE 4
#define PRESSURE_SLOT_NS 100000000
/* A whole number of scheduler ticks at every usual HZ. */
#define ACTIVITY_SLOT_NS 20000000
/* Each CPU has this many of each. Both are powers of two. */
#define RECENT_RUNS 128
#define SLOT_SUMS 16
#define NO_COUNTER 0xff
#define CONTENDED_LINES 4096
#define MAX_SHARDS 16

/* One switch in this many is timed, to estimate the cost of all. A prime, to dodge rhythms. */
#define TIMED_SWITCH_GAP 251

/* After all the counters comes a dummy event for each CPU, which only tells perf's time. */
#define CLOCK_EVENT_SLOT(nr_cpus, nr_counters, cpu) ((nr_cpus) * (nr_counters) + (cpu))

enum unwinder {
	UNWINDER_LEAF,
	UNWINDER_FP,
	UNWINDER_LBR,
	UNWINDER_DWARF,
};

/* Fixed before loading, so that the verifier removes what a session does not use. */
struct config {
	__u64 group_leaders; /* a bit for each counter that begins a group */
	__u64 comm[2];
	__u64 comm_mask[2];
	__u32 nr_counters;
	__u32 nr_cpus;	      /* the highest possible CPU, plus one */
	__u32 hierarchy_id;   /* 0 for cgroup v2 */
	__u32 v1_controller;  /* its index in css_set.subsys */
	__u32 wake_at_keys;   /* a quarter of the room: the loader then drains early */
	__u32 history_length; /* of each ring of recent misses; a power of two */
	__u32 stack_bytes;
	__u32 outsider_reads_per_tick;
	__u8 sampled_counters[MAX_SAMPLERS]; /* the exact counter of each sampler's event */
	__u8 work_counters[MAX_SAMPLERS];    /* and that of the work behind its misses, if any */
	__u8 unwinder;
	__u8 stack_samplers;	 /* a bit for each sampler whose stacks are wanted, */
	__u8 miss_samplers;	 /* that samples misses, */
	__u8 reload_samplers;	 /* that measures reload, */
	__u8 blame_samplers;	 /* that gives blame, */
	__u8 pmu_samplers;	 /* that is on a PMU, */
	__u8 capped_samplers;	 /* that the kernel may throttle, */
	__u8 data_samplers;	 /* that has data addresses, */
	__u8 subset_samplers;	 /* and that takes a random subset of the loads or stores */
	__u8 store_sampler;	 /* which of those stands for the stores */
	bool samples_operations; /* the other one then takes both, among operations of any kind */
	bool at_frequency;
	bool whole_machine;
	bool all_cpus;
	bool by_pid;
	bool by_tid;
	bool by_cgroup;
	bool by_comm;
	bool from_exec;
	bool cgroups_only; /* nobody asks which task of a cgroup an event belongs to */
	bool may_share_slices;
	bool counter_keeps_time; /* the first one's times may stand in for the clock */
	bool per_cpu;
	bool follow_waits;
	bool wait_stacks;
	bool thins_stacks;
	__u8 shard_mask; /* one less than the number of stack rings, and of a key's copies */
	__u8 most_history_rings; /* of one cache */
	__u8 key_batch;		 /* how many new keys a CPU adds to control.agg_keys at a time */
	bool windows;		 /* counting may pause, to keep the budget: see gap.h */
	__u8 padding[2];
};

enum phase {
	PHASE_LOADED,
	PHASE_MEASURING,
	PHASE_STOPPED,
};

enum iter_job {
	ITER_MARK,   /* extend the target from the wanted pids to their children */
	ITER_TRACK,  /* give every task of the target an entry */
	ITER_COUNT,  /* just count those tasks */
	ITER_REVIEW, /* catch up with waiting tasks that were moved or renamed */
};

/* Changed while the programs run. */
#define HIERARCHY_SLOTS 64
#define GAP_IS_OPEN (~0ULL)

struct control {
	__u64 start_ns;
	__u64 stop_ns;
	__u64 probed_ns;
	__u64 unseen_until_ns; /* the end of the last gap between windows, or GAP_IS_OPEN */
	__u64 unmask_start;    /* the code in which a switch turns interrupts on again, */
	__u64 unmask_end;      /* where overflows are maskable */
	__u64 pid_namespace;   /* the loader's, and how deeply it is nested */
	__u32 pid_level;
	__u32 phase;
	__u32 wait_threshold_ns; /* shorter waits are sampled */
	__u32 iter_job;
	__u32 iter_found;
	__u32 target_version; /* rises whenever a task may have entered the target */
	bool has_runqueue;
	bool shares_slices;	   /* see sharing.h */
	bool may_have_left_target; /* some may have left the target with a wait still open */
	bool cgroup_too_deep;	   /* one has more than CGROUP_DEPTH_LIMIT ancestors to look at */
	__u8 padding[4];
	bool moved_in[HIERARCHY_SLOTS]; /* by cgroup hierarchy: a task of the target ever moved
					   there */

	/* Written from every CPU, so kept off the lines that each switch reads. */
	__s32 agg_keys; /* less those that each CPU has yet to add */
	bool loader_woken;
	bool tasks_moved; /* between cgroups or names, where no program could see to them all */
	bool cgroup_lost; /* a cgroup's notice found no room */
	bool stacks_backed_up;
};

#define CGROUP_DEPTH_LIMIT 4096

enum wanted_kind {
	WANTED_PID,
	WANTED_TID,
	WANTED_CGROUP,
	WANTED_CGROUP_NAME, /* by hash_cgroup_name(), for one that is removed and made again */
};

struct wanted {
	__u64 id;
	__u64 kind;
};

struct counter_total {
	__u64 count;
	__u64 covered_ns;
	__u64 uncovered_ns;
};

struct totals {
	QUANTITY_FIELDS;
	struct counter_total counters[MAX_COUNTERS];
};

enum process_kind {
	PROCESS_TASK,
	PROCESS_IDLE,
	PROCESS_OVERFLOW,
	PROCESS_MIGRATION,
	PROCESS_THROTTLE,
	PROCESS_UNSAMPLED, /* as an evictor: others ran, and no sample says who */
	PROCESS_NONE,
};

/* A process in a cgroup. The pid is in the loader's namespace, or -1 outside it. */
struct process_key {
	__u64 start_ns;
	__u64 cgroup_id;
	__s32 pid;
	__u32 kind;
};

/* Flags, with the values of enum wait_class. */
enum {
	AFTER_PREEMPTION = 1,
	AFTER_MIGRATION = 2,
	AFTER_NOTHING = 4,
};

enum notice_kind {
	NOTICE_WAKE,
	NOTICE_RETIRED, /* struct task_entry */
	NOTICE_CGROUP_MADE,
	NOTICE_CGROUP_REMOVED,
	NOTICE_MAPPING,
};

/* Where the next sample falls among a thread's short waits, laid end to end. */
struct wait_sampler {
	__s32 until_ns;
	__u32 weight_ns;
};

/* What the scheduler itself sums for a thread. */
struct sched_sums {
	__u64 runtime_ns;
	__u64 queued_ns;
	__u64 switches;
};

/* With config.windows, this follows an entry's last counter. Other sessions have no room for it. */
struct entry_tail {
	struct sched_sums at_open;
	struct sched_sums fetched;
	__u64 exited_ns;
};

/*
 * One thread's stay in one cgroup, keyed by the address of its task_struct: unlike a tid, that
 * survives exec. Maps and notices hold it only as far as the last counter in use.
 */
struct task_entry {
	__u32 notice_kind; /* NOTICE_RETIRED from just before it is sent */
	__s32 tid;
	__u64 address;
	__u64 opened_ns; /* with `address`, names this entry for good; 0 until it is filled in */
	__u64 thread_start_ns;
	__u64 named_ns; /* when `comm` was read */
	char comm[COMM_SIZE];
	char thread_comm[COMM_SIZE];
	struct process_key process;

	__u64 left_ns;	    /* when its open wait began, or 0 if it has none */
	__u64 exposed_ns;   /* since when others may have been evicting its lines */
	__u64 run_delay_ns; /* the kernel's sum of its run-queue time, as far as that is charged, */
	__u64 queued_ns;    /* and as last fetched, with any wait that was then open */
	__u32 left_cpu;
	__u32 left_how;	     /* AFTER_PREEMPTION, AFTER_NOTHING */
	__u32 left_switches; /* the kernel's count of its switches by then */
	__u32 left_arrivals; /* cpu_state.arrivals by then */
	struct wait_sampler waits;
	struct wait_sampler delays;
	__u64 pulled_ns;   /* when it was last taken from a run queue, */
	__u32 pulled_from; /* and whose */
	__u32 throttles;   /* of its cgroups, by its last long delay */
	struct totals totals;
	struct entry_tail room_for_tail; /* see ENTRY_TAIL() */
};

#define ENTRY_TAIL_OFFSET(config)                                 \
	(__builtin_offsetof(struct task_entry, totals.counters) + \
	 (config).nr_counters * sizeof(struct counter_total))
#define ENTRY_TAIL(entry, config) \
	((struct entry_tail *)((char *)(entry) + ENTRY_TAIL_OFFSET(config)))
#define TASK_ENTRY_SIZE(config) \
	(ENTRY_TAIL_OFFSET(config) + (config).windows * sizeof(struct entry_tail))

struct cgroup_notice {
	__u32 notice_kind;
	__u32 padding;
	__u64 id;
	__u64 parent_id;
	union {
		char name[CGROUP_NAME_SIZE]; /* padded with NULs */
		__u64 name_words[CGROUP_NAME_SIZE / 8];
	};
};

enum mapping_call {
	CALL_MMAP,
	CALL_MREMAP,
	CALL_BRK, /* for the whole heap */
};

struct mapping_notice {
	__u32 notice_kind;
	__s32 pid;
	__u64 time_ns;
	__u64 start;
	__u64 size;
	__u64 old_start; /* of mremap() */
	__u64 stack_id;
	__u32 flags; /* these two of mmap() */
	__u16 protection;
	__u16 call;
};

/* The wait that the running task came back from. */
struct resume {
	__u64 from_ns;
	__u64 exposed_ns;
	__u64 at_ns;
	__u64 weight_ns; /* not 0 while its stack is still to be taken */
	__u64 stack_id;
	__u32 scale; /* how many waits it stands for; 0 if it was not sampled */
	__u32 from_cpu;
	__u8 wait_class;
	bool others_ran;
	__u8 padding[6];
	struct process_key process;
};

struct sampler_state {
	__u64 overflows; /* in any task */
	__u64 target_samples;
	__u64 target_weight;
	__u64 thinned_samples;	/* of the target's, those that others stand for, */
	__u64 unplaced_samples; /* and those that found no room */
	__u64 unplaced_weight;
	__u64 throttles;
	__u64 throttled_period; /* not 0 from a throttle to the next overflow, */
	__u64 throttled_count;	/* with the exact count by then */
	__u64 gap_events;	/* the most that passed unsampled in one throttle, */
	__u64 gap_period;	/* and its period; the loader clears both */
	__u64 probed_overflows; /* those in which the exact counter was read twice, */
	__u64 probed_events;	/* and how far it moved */
	__u64 own_count;	/* of the sampler itself, at its last overflow */
	__u32 cache;		/* the lowest CPU that shares this one's */
	__u32 first_history;	/* the rings that hold that cache's recent misses, */
	__u32 nr_histories;
	__u32 own_history; /* and the one that this CPU writes */
};

/* Each sampler's stacks are thinned apart, and so are those of waits. */
#define WAIT_STREAM MAX_SAMPLERS

struct stack_thinning {
	__u64 recent_weight; /* a decaying sum */
	__u64 length;	     /* of the last stratum, */
	__u64 position;	     /* how much of it has passed, */
	__u64 point;	     /* and where its stack is taken */
};

/* One of the misses during a wait, drawn from the rings that were searched so far. */
struct evictor_draw {
	__u64 candidates;
	__u64 position;
	__u32 ring;
	bool others_ran;
	__u8 padding[3];
};

/* A sampler may interrupt any other program, so the two kinds never write the same field. */
struct cpu_losses {
	__u64 stacks;
	__u64 reload_aggs;
	__u64 busy_ns;
};

struct counter_state {
	struct counter_total last;  /* as it last read, */
	struct counter_total moved; /* and how far that was past the read before */
	__u64 enabled_ns;
};

/* A slice that has ended. The overflow kind stands for several whose switches went unread. */
struct recent_run {
	__u64 end_ns;
	struct process_key process;
	char comm[COMM_SIZE];
};

/* One process's part of the CPU's current slot of activity. Free while `on_cpu_ns` is 0. */
struct slot_sums {
	struct process_key process;
	__u64 on_cpu_ns;
	bool in_target;
	__u8 padding[7];
	char comm[COMM_SIZE];
	struct {
		__u64 misses;
		__u64 work;
	} counts[MAX_SAMPLERS];
};

enum agg_kind {
	AGG_SAMPLE,	/* by stack */
	AGG_MISS,	/* by wait class, age and evictor; `count` is the weight times the vote */
	AGG_SITE_MISS,	/* by wait class, age and the wait's stack; scaled */
	AGG_PRESSURE,	/* by cache and slot */
	AGG_WAIT,	/* by wait class and stack; `count` is scaled */
	AGG_SLICE,	/* by wait class and the age at which it ended */
	AGG_SITE_SLICE, /* and by the wait's stack; scaled */
	AGG_DELAY,	/* by the holder of the CPU, as `evictor` */
	AGG_ACTIVITY, /* by cache and slot; `samples` is CPU time, `count` work, `weight` misses */
	AGG_SPOILT_SLOTS, /* by cache and first slot; `age` is their number */
};

struct agg_key {
	struct process_key process;
	union {
		struct process_key evictor;
		struct {
			__u64 stack_id;
			__u64 thread_start_ns; /* these two only in AGG_SAMPLE */
			__s32 tid;
		};
		struct {
			__u32 cache;
			__u32 slot;
		};
	};
	__u8 kind;
	__u8 epoch; /* the loader drains the past one while the programs fill the next */
	__u8 sampler;
	__u8 wait_class;
	__u8 age;
	bool in_target;
	__u8 shard; /* means nothing; see agg_shard() */
	__u8 padding;
};

struct agg_value {
	__u64 samples;
	__u64 count;
	__u64 weight;
	char comm[COMM_SIZE];
	union {
		char evictor_comm[COMM_SIZE];
		char thread_comm[COMM_SIZE];
	};
};

struct data_key {
	struct agg_key sample;
	__u64 address;
	__u64 source; /* a union perf_mem_data_src, or 0 */
};

struct data_value {
	struct agg_value sum;
	__u64 sightings; /* the samples, and the loads that were kept without weight */
	__u64 timed;	 /* those that had a latency, */
	__u64 latency;	 /* and its sum in cycles */
	__u64 first_ns;
	__u64 last_ns;
	__u64 thread_pointer;
};

enum context {
	CONTEXT_SCHEDULER,
	CONTEXT_SAMPLER,
	CONTEXT_SYSCALL,
	NR_CONTEXTS,
};

/* What a switch needs comes first, to touch few cache lines. */
struct cpu_state {
	bool running;
	bool watched;  /* -C includes this CPU */
	bool selected; /* the running task is in the target */
	bool idling;
	bool has_baseline;	/* the counters were read when it arrived */
	bool counters_detached; /* the counters are missing or being replaced */
	bool stalled;		/* a counter's clock stood still */
	bool slice_is_mixed;	/* it holds switches between outsiders that went unread */
	bool slot_was_multiplexed;
	bool in_gap; /* between two windows */
	__u8 padding[4];
	__u8 nesting[2]; /* by enum context: our programs that a flush would be interrupting */
	__u64 task;	 /* that is running, as far as the programs were told */
	__u64 cgroup_id;
	__u64 switches;
	__u64 timed_switches;
	__u64 shared_tick; /* in which the open slice may be handed on, or 0, */
	__u64 handovers;   /* and how often it has been */

	__u64 since_ns;	  /* the running task is charged up to here, */
	__u64 read_ns;	  /* and the counters up to here */
	__u64 clock_tick; /* in which the first counter was last set by the clock, or 0 */
	__u64 timed_ns;
	__u32 epoch;
	__u32 arrivals; /* of any task but idle */
	struct counter_state counters[MAX_COUNTERS];

	struct totals idle;
	struct totals overflow;
	struct totals busy; /* with config.per_cpu: every charge but idle's, again */
	__u64 lost_tasks;
	__u64 unreported_switches;
	__u64 preempted_splits;

	struct resume resume;
	__u64 waits;
	__u64 unplaced_waits;
	__u64 unplaced_wait_ns;
	__u64 stack_serial[NR_CONTEXTS];
	struct cpu_losses losses[NR_CONTEXTS];
	struct sampler_state samplers[MAX_SAMPLERS];
	struct stack_thinning thinning[WAIT_STREAM + 1];
	__u64 thinned_waits;
	__s64 uncounted_keys; /* not yet in control.agg_keys */
	struct evictor_draw draw;

	__u64 other_tracepoints; /* runs of the programs on timers and migrations */
	__u64 ticks_ns;		 /* spent in ending slots from a timer */
	__u64 delays;		 /* that were sampled */
	__u64 unplaced_activity;
	__u64 outsider_tick;  /* the last in which a switch between outsiders came, */
	__u64 outsider_reads; /* and how many did */
	__u64 slot_end_ns;    /* 0 while the counters have no baseline */
	__u64 nr_runs;
	struct recent_run runs[RECENT_RUNS];
	struct slot_sums slot_sums[SLOT_SUMS];

	__u64 syscalls;
	__u64 unreported_mappings;
	__u64 mapping_window; /* the last in which a mapping's stack was wanted, */
	__u64 mapping_stacks; /* and how many were */
	__u64 unplaced_addresses;
	struct data_key data_key; /* the sampler's scratch entry, to spare the stack */
	struct data_value data_value;

	/* With config.windows. */
	__u64 switch_stamp;
	__u64 busy_ns;	    /* in the target's slices, */
	__u64 hidden_ns;    /* and how much of that is in no task's runtime */
	__u64 rq_hidden_ns; /* the run queue's sum of such time, when the slice began */
	__u64 slowest_switch_ns;
	__u64 alarm_ns;	    /* the loader is woken when `timed_ns` passes this */
	struct totals gaps; /* what the counters moved by between windows */
} __attribute__((aligned(64)));

enum flush_job {
	FLUSH_PROBE, /* learn what the loader cannot find out by itself */
	FLUSH_START,
	FLUSH_SPLIT,
	FLUSH_DETACH,
	FLUSH_ATTACH,
	FLUSH_CLOSE_WINDOW,
	FLUSH_OPEN_WINDOW,
	FLUSH_STOP,
};

enum flush_result {
	FLUSH_DONE,
	FLUSH_AGAIN,
};

/* perf marks the parts of a precise event's call chain with small negative numbers. */
#define FIRST_CONTEXT_MARKER ((__u64)-4095)

/* A stack id is 0 for none, a bare kernel address, or tagged as the id of a record. */
#define STACK_ID_TAG_MASK (3ULL << 62)
#define STACK_ID_RECORD (1ULL << 62)
#define STACK_ID_HASHED 1 /* of a record: later samples of its epoch may share it */

enum stack_flags {
	STACK_HAS_REGISTERS = 1,
	STACK_FROM_BRANCHES = 2,
	STACK_CUT = 4,
	STACK_KERNEL_THREAD = 8,
	STACK_IN_GUEST = 16,	   /* the sample interrupted a virtual machine, and has no frames */
	STACK_LEFT_GOROUTINE = 32, /* the second copy starts a word below that one's saved sp */
	STACK_BARE_LEAF = 64,	   /* there was no room for more than `ip` */
};

/*
 * Followed by the kernel's frames, then the user's frames. In place of those may come the registers
 * and the frame records that the frame pointer leads through, then the bytes of one or two stacks.
 */
struct stack_record {
	__u64 id;
	__u64 time_ns;
	__u64 ip; /* of the sample, which if precise is earlier than the frames; 0 for a wait */
	__u64 stack_address;
	__u64 stack_top;      /* 0 if unknown */
	__u64 second_address; /* on the stack that the thread switched from, if any */
	__u64 second_top;
	__u32 second_size; /* how much of `stack_size` is from there */
	__u32 padding;
	__s32 pid;
	__u32 stack_size;
	__u16 nr_kernel;
	__u16 nr_user;
	__u32 flags;
	__u64 words[];
};

#define STACK_RECORD_WORDS (3 * MAX_FRAMES + 34) /* arm64 has that many registers */
/* The most that a record can take, with room to copy one page too many. */
#define STACK_RECORD_SIZE(stack_bytes) \
	(sizeof(struct stack_record) + sizeof(__u64[STACK_RECORD_WORDS]) + (stack_bytes) + 4096)

struct recent_miss {
	__u64 time_ns;
	struct process_key process;
	char comm[COMM_SIZE];
	__u32 cpu;
	__u32 check; /* several CPUs write a ring without a lock; this exposes a torn entry */
};

/* How many entries a ring of those has ever had. Each has a cache line to itself. */
struct history_head {
	__u64 position;
	__u64 padding[7];
};

/* A wait that was still open at the end. */
struct open_wait {
	struct process_key process;
	__u64 wait_ns;
	__u32 wait_class;
	__u32 nr_frames;
	__u64 frames[MAX_FRAMES];
};

static inline __attribute__((always_inline)) __u64 hash_mix(__u64 hash, __u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 29;
}

static inline __attribute__((always_inline)) __u64
hash_cgroup_name(const struct cgroup_notice *notice)
{
	__u64 hash = hash_mix(0, notice->parent_id);

	for (int i = 0; i < CGROUP_NAME_SIZE / 8; i++)
		hash = hash_mix(hash, notice->name_words[i]);
	return hash;
}

_Static_assert(sizeof(struct config) == 120, "no hidden padding");
_Static_assert(sizeof(struct control) == 160, "no hidden padding");
_Static_assert(sizeof(struct process_key) == 24, "part of a hash key");
_Static_assert(sizeof(struct agg_key) == 56, "a hash key");
_Static_assert(sizeof(struct task_entry) == 232 + sizeof(struct totals), "no hidden padding");
_Static_assert(sizeof(struct stack_record) == 80, "no hidden padding");
