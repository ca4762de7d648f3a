/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * libcacheblame: who misses the CPU cache, where in the code, and because of whom.
 *
 * There are two ways in. A counter set counts events for one task or CPU, and needs neither BPF
 * nor root. A session attributes events to every thread, process, cgroup and stack, and needs
 * CAP_BPF and CAP_PERFMON. Its snapshots hold counts, reload and evictors. Its profile adds the
 * stacks, and anyone can read one from a file.
 *
 * A function that can fail returns 0 or a negative errno, and describes the failure in `err`,
 * which may be NULL. The library never prints, exits or handles a signal.
 *
 * Structs that may grow open with their size. Zero them and set `size`; zero is every option's
 * default. A program built against this header works with every later library.
 */
#ifndef CACHEBLAME_H
#define CACHEBLAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CACHEBLAME_VERSION "0.1.0"
#define CACHEBLAME_API __attribute__((visibility("default")))

/* The version of the library in use, which may be later than CACHEBLAME_VERSION. */
CACHEBLAME_API const char *cacheblame_version(void);

/* Never grows. Names inside the texts are raw bytes: escape them before showing them. */
struct cacheblame_error {
	int code;	   /* the negative errno that was returned */
	bool bad_usage;	   /* the request is wrong on any machine */
	char message[512]; /* what failed, and the cause */
	char remedy[512];  /* what to do about it; may be empty */
};

enum cacheblame_state {
	CACHEBLAME_EXACT,
	CACHEBLAME_SCALED, /* an estimate: scaled up from part of the time, or may lack a child */
	CACHEBLAME_NOT_COUNTED, /* the event exists here, but no counter measured it */
	CACHEBLAME_UNSUPPORTED, /* this machine lacks the event */
};

/* One event's figure. `value` means nothing unless `state` is exact or scaled. */
struct cacheblame_reading {
	size_t size;
	const char *event;  /* as spelled in the request; owned by the set or snapshot */
	const char *reason; /* why there is no figure, or NULL; owned likewise */
	uint64_t value;
	uint64_t raw; /* before scaling */
	uint64_t enabled_ns;
	uint64_t running_ns;
	enum cacheblame_state state;
	bool user_only; /* the kernel's share was asked for too, but that takes privileges */
};

/* Counter sets. Every function but close may be called from several threads at once. */

struct cacheblame_counters;

struct cacheblame_counters_opts {
	size_t size;
	const char *events; /* events and presets, as for -e; NULL for every cache event */
	int pid;	    /* 0 for the calling thread; -1 for every task, which needs `one_cpu` */
	int cpu;
	bool one_cpu;	/* count only on `cpu` */
	bool inherit;	/* also count the threads and children that `pid` starts later */
	bool from_exec; /* start by itself when `pid` next calls exec */
};

/*
 * Opens a stopped set, to be freed by cacheblame_counters_close(). `opts` may be NULL. An event
 * that cannot be opened does not fail the others: its reading gives the reason. Events are
 * numbered from 0 in the order of the request, with a preset's events in its place.
 */
CACHEBLAME_API int cacheblame_counters_open(const struct cacheblame_counters_opts *opts,
					    struct cacheblame_counters **counters,
					    struct cacheblame_error *err);
/* Counts go on from where they stopped. Fails with -ENODEV when no event of the set works. */
CACHEBLAME_API int cacheblame_counters_start(struct cacheblame_counters *counters,
					     struct cacheblame_error *err);
CACHEBLAME_API int cacheblame_counters_stop(struct cacheblame_counters *counters,
					    struct cacheblame_error *err);
/* Takes counts and times back to zero. A running set keeps running. */
CACHEBLAME_API int cacheblame_counters_reset(struct cacheblame_counters *counters,
					     struct cacheblame_error *err);
/* The number of events, working or not. */
CACHEBLAME_API size_t cacheblame_counters_size(const struct cacheblame_counters *counters);
/* Works on a running set too. Fails with -ERANGE past the last event. */
CACHEBLAME_API int cacheblame_counters_read(struct cacheblame_counters *counters, size_t event,
					    struct cacheblame_reading *reading,
					    struct cacheblame_error *err);
/*
 * Accesses minus misses, for the miss event `event`, whose name the reading has. Fails with
 * -ENODATA if either was not measured, and with -EDOM unless the set holds an access event that
 * includes those misses on this CPU and was counted at the same times.
 */
CACHEBLAME_API int cacheblame_counters_hits(struct cacheblame_counters *counters, size_t event,
					    struct cacheblame_reading *reading,
					    struct cacheblame_error *err);
/* What a reader of the figures must know, or NULL past the last one. `code` may be NULL. */
CACHEBLAME_API const char *cacheblame_counters_warning(const struct cacheblame_counters *counters,
						       size_t index, const char **code);
/* Accepts NULL. */
CACHEBLAME_API void cacheblame_counters_close(struct cacheblame_counters *counters);

/* Attribution sessions. Use a session, or a snapshot, from one thread at a time. */

struct cacheblame_session;
struct cacheblame_snapshot;

enum cacheblame_by {
	CACHEBLAME_BY_PROCESS,
	CACHEBLAME_BY_THREAD,
	CACHEBLAME_BY_COMM,
	CACHEBLAME_BY_CGROUP,
	CACHEBLAME_BY_CPU,
};

enum cacheblame_mode {
	CACHEBLAME_MODE_COUNT = 0,   /* exact counts and times alone */
	CACHEBLAME_MODE_ON_CPU = 1,  /* also sample where the events happen */
	CACHEBLAME_MODE_OFF_CPU = 2, /* also follow waits, and compare neighbours for blame */
	CACHEBLAME_MODE_BOTH = 3,
};

enum cacheblame_unwind {
	CACHEBLAME_UNWIND_AUTO, /* fp for the whole machine, dwarf for other targets */
	CACHEBLAME_UNWIND_DWARF,
	CACHEBLAME_UNWIND_FP,
	CACHEBLAME_UNWIND_LBR,
	CACHEBLAME_UNWIND_NONE, /* in user code, the sampled instruction alone */
};

enum cacheblame_blame {
	CACHEBLAME_BLAME_AUTO, /* for cache and TLB events */
	CACHEBLAME_BLAME_ALWAYS,
	CACHEBLAME_BLAME_NEVER,
};

enum cacheblame_flags {
	/*
	 * For a program that does nothing but measure: all of its CPU time counts against
	 * `max_overhead`, and not only the time inside this session's functions.
	 */
	CACHEBLAME_BILL_PROCESS = 1,
	/* For a profile with counters of its own: also sample which memory is accessed. */
	CACHEBLAME_DATA = 2,
	/*
	 * Keep `max_overhead` even where counting alone would pass it, by counting in random
	 * windows. No figure is exact then. Not with `profile` or `cpus`. Poll as soon as there is
	 * work.
	 */
	CACHEBLAME_STRICT_OVERHEAD = 4,
};

/* Nothing here needs to outlive cacheblame_session_open(), except `share_counters_with`. */
struct cacheblame_session_opts {
	size_t size;
	const char *events; /* as for -e; NULL for the default preset */
	const char *cpus;   /* as for -C; NULL for all */

	/* The target is the union of these, or the whole machine when there is none. */
	const int *pids; /* with their threads and descendants */
	size_t nr_pids;
	const int *tids;
	size_t nr_tids;
	const char *const *cgroups; /* as for -G; with all below them */
	size_t nr_cgroups;
	const char *comm;

	uint64_t period;     /* events per sample; 0 to calibrate it */
	uint64_t frequency;  /* samples per second and CPU, in place of a period */
	double max_overhead; /* percent of the machine; sampling slows down to stay inside */

	/*
	 * Read the counters of this open session, so that the two do not compete for the PMU. Its
	 * events and CPUs apply, and its own sampling is paused until this session is closed.
	 */
	__extension__ union {
		struct cacheblame_session *share_counters_with;
		struct cacheblame_session *lender; /* the same, by its name in 0.1.0 */
	};

	enum cacheblame_by by; /* the rows of a snapshot */
	enum cacheblame_mode mode;
	enum cacheblame_unwind unwind;
	enum cacheblame_blame blame;
	uint32_t max_tasks;   /* threads alive at once, before the overflow row is used */
	uint32_t max_stacks;  /* distinct stacks within about a second, likewise */
	uint32_t stack_bytes; /* copied for each dwarf sample */

	bool profile;	 /* take stacks, for cacheblame_session_write_profile() */
	bool from_exec;	 /* `pids` count from their next exec on */
	bool debuginfod; /* fetch missing debug files from the servers in DEBUGINFOD_URLS */

	/*
	 * The cgroups that tasks are accounted by: "v2", "v1", or a controller of v1. NULL for that
	 * of `share_counters_with`, or the hierarchy that a path in `cgroups` leads into, or else
	 * v2 if it is mounted.
	 */
	const char *cgroup_hierarchy;

	/* For a session that stays on: a preset goes without cycles rather than fill the PMU. */
	bool leave_a_counter;

	uint64_t flags; /* of enum cacheblame_flags */

	/* The folder that holds the kubelet's pods/ and containers/. NULL for /var/log. */
	const char *pod_logs;

	/*
	 * The bytes that a profile may take, up to and including its writing; 0 for 4 GiB. Near
	 * that, or a limit of the process or its cgroup, it sheds detail and keeps its totals. With
	 * CACHEBLAME_BILL_PROCESS, this is a limit on the resident memory of the whole process.
	 */
	uint64_t max_memory;
};

/*
 * Loads the BPF programs and opens the events. Free with cacheblame_session_close(). Each event
 * takes a descriptor on each CPU. The library never raises RLIMIT_NOFILE, and fails with -EMFILE.
 */
CACHEBLAME_API int cacheblame_session_open(const struct cacheblame_session_opts *opts,
					   struct cacheblame_session **session,
					   struct cacheblame_error *err);
/* A session starts once and stops once. */
CACHEBLAME_API int cacheblame_session_start(struct cacheblame_session *session,
					    struct cacheblame_error *err);
/* Readable when cacheblame_session_poll() has work. The session owns the descriptor. */
CACHEBLAME_API int cacheblame_session_fd(const struct cacheblame_session *session);
/*
 * Keeps the session up to date for `timeout_ms`, or does only what is due when that is 0. Returns
 * -EINTR on a signal. A session that is not polled stays correct, but loses detail: weight moves
 * to the overflow row, and a CPU that comes online is not counted.
 */
CACHEBLAME_API int cacheblame_session_poll(struct cacheblame_session *session, int timeout_ms,
					   struct cacheblame_error *err);
/*
 * Whether a running session's `pids` and `tids` have no task left, and so never will again. False
 * for any other target. It may walk every task, so ask a few times a second at most.
 */
CACHEBLAME_API bool cacheblame_session_target_gone(struct cacheblame_session *session);
CACHEBLAME_API int cacheblame_session_stop(struct cacheblame_session *session,
					   struct cacheblame_error *err);
/* What happened since the last snapshot, or the start. Free with cacheblame_snapshot_free(). */
CACHEBLAME_API int cacheblame_session_snapshot(struct cacheblame_session *session,
					       struct cacheblame_snapshot **snapshot,
					       struct cacheblame_error *err);
/* Writes everything since the start as a gzipped pprof file, whole or not at all. */
CACHEBLAME_API int cacheblame_session_write_profile(struct cacheblame_session *session,
						    const char *path, struct cacheblame_error *err);
/* Unloads everything. Accepts NULL. Snapshots stay valid. */
CACHEBLAME_API void cacheblame_session_close(struct cacheblame_session *session);

/* How an accusation is backed. The control is the victim while the neighbour was quiet. */
enum cacheblame_evidence {
	CACHEBLAME_EVIDENCE_POSSIBLE, /* it used the cache, but there was no control that tells */
	CACHEBLAME_EVIDENCE_OBSERVED, /* the victim missed more while it was active */
	CACHEBLAME_EVIDENCE_NOT_SEEN, /* it caused at most 5% of the victim's misses */
};

enum cacheblame_kind {
	CACHEBLAME_KIND_TASK,
	CACHEBLAME_KIND_IDLE,
	CACHEBLAME_KIND_OVERFLOW,  /* what no map had room for */
	CACHEBLAME_KIND_MIGRATION, /* as an evictor: the task came back to another cache */
	CACHEBLAME_KIND_THROTTLE,  /* as the holder of a CPU: the limit of the task's own cgroup */
};

/* A key that the grouping lacks is -1, 0 (start_ns) or NULL. The snapshot owns the strings. */
struct cacheblame_row {
	size_t size;
	const char *comm;
	const char *cgroup;
	uint64_t start_ns;
	uint64_t on_cpu_ns;
	uint64_t off_cpu_ns;
	int64_t runqueue_ns; /* -1 where the kernel does not keep it */
	uint64_t switches;
	enum cacheblame_kind kind;
	int pid;
	int tid;
	int cpu;
	/* The share of the time that was counted. Below 1, the times and switches are estimates. */
	double window_coverage;
};

CACHEBLAME_API uint64_t cacheblame_snapshot_duration_ns(const struct cacheblame_snapshot *snapshot);
/* A group's events are numbered together, so the order may not be that of the request. */
CACHEBLAME_API size_t cacheblame_snapshot_events(const struct cacheblame_snapshot *snapshot);
/* Rows are ordered by the first counted event, heaviest first. */
CACHEBLAME_API size_t cacheblame_snapshot_rows(const struct cacheblame_snapshot *snapshot);
/* These three fail with -ERANGE past the last row or event. */
CACHEBLAME_API int cacheblame_snapshot_row(const struct cacheblame_snapshot *snapshot, size_t index,
					   struct cacheblame_row *row);
CACHEBLAME_API int cacheblame_snapshot_count(const struct cacheblame_snapshot *snapshot, size_t row,
					     size_t event, struct cacheblame_reading *reading);
CACHEBLAME_API int cacheblame_snapshot_total(const struct cacheblame_snapshot *snapshot,
					     size_t event, struct cacheblame_reading *reading);
/*
 * As cacheblame_snapshot_row() and cacheblame_snapshot_count(), with all the cgroups below the
 * row's own. They fail with -ENODATA unless the rows are cgroups. Every ancestor has a row.
 */
CACHEBLAME_API int cacheblame_snapshot_subtree_row(const struct cacheblame_snapshot *snapshot,
						   size_t index, struct cacheblame_row *row);
CACHEBLAME_API int cacheblame_snapshot_subtree_count(const struct cacheblame_snapshot *snapshot,
						     size_t row, size_t event,
						     struct cacheblame_reading *reading);

/* What people know a cgroup by, as raw bytes. What is not known, or does not apply, is empty. */
struct cacheblame_names {
	size_t size;
	char title[768]; /* the short form that tables show, such as "shop/web-0/nginx" */
	char unit[256];
	char runtime[16];
	char container_id[72];
	char container[256]; /* "[pause]" for a pod's pause container */
	char pod_uid[40];
	char pod_namespace[256];
	char pod[256];
	char qos_class[16];
};

/* `cgroup` is that of a row, evictor, holder or stack of the same measurement, and may be NULL. */
CACHEBLAME_API int cacheblame_snapshot_names(const struct cacheblame_snapshot *snapshot,
					     const char *cgroup, struct cacheblame_names *names);
/* What a reader of the figures must know, or NULL past the last one. `code` may be NULL. */
CACHEBLAME_API const char *cacheblame_snapshot_warning(const struct cacheblame_snapshot *snapshot,
						       size_t index, const char **code);
/* Accepts NULL. */
CACHEBLAME_API void cacheblame_snapshot_free(struct cacheblame_snapshot *snapshot);

/* Reload and blame. Reload is a task's extra misses after waking: refill or new work. */

enum cacheblame_figure_state {
	CACHEBLAME_FIGURE_UNKNOWN, /* there is no value, for example for lack of samples */
	CACHEBLAME_FIGURE_EXACT,
	CACHEBLAME_FIGURE_SAMPLED,  /* a sum of the weights of samples */
	CACHEBLAME_FIGURE_SCALED,   /* a count that was scaled up from part of the time */
	CACHEBLAME_FIGURE_ESTIMATE, /* worked out from samples */
	CACHEBLAME_FIGURE_LOWER_BOUND,
	CACHEBLAME_FIGURE_UPPER_BOUND,
};

/* A number, and what is known of it. Never grows. */
struct cacheblame_figure {
	uint64_t value;
	enum cacheblame_figure_state state;
};

/* A row's misses of one event, split up. The three `after_` figures add up to `reload`. */
struct cacheblame_reload {
	size_t size;
	struct cacheblame_figure reload;
	struct cacheblame_figure steady; /* the rest of its misses */
	struct cacheblame_figure after_sleep;
	struct cacheblame_figure after_preemption;
	struct cacheblame_figure after_migration;
	uint64_t samples; /* that these rest on */
	size_t nr_evictors;
};

/* Grouped as the rows are, and with keys as in struct cacheblame_row. */
struct cacheblame_evictor {
	size_t size;
	const char *comm;
	const char *cgroup;
	uint64_t start_ns;
	enum cacheblame_kind kind; /* overflow stands for tasks that ran, but had no sample */
	int pid;
	struct cacheblame_figure reload; /* of the row's, by its misses during the waits */
	struct cacheblame_figure after_preemption; /* of that, after a preemption on the same CPU */
	double share;				   /* of the row's reload, from 0 to 1 */

	enum cacheblame_evidence evidence;
	/* What the misses were divided by: "instructions", "accesses" or "cpu-time". May be NULL.
	 */
	const char *work;
	/* The row's misses that would vanish without it, with a 95% interval. Unknown if possible.
	 */
	struct cacheblame_figure caused;
	uint64_t caused_low;
	uint64_t caused_high;
	/* The CPU time that those cost the row. `slowdown` is that over the rest, or NAN if
	 * unknown. */
	struct cacheblame_figure extra_cpu_ns;
	double slowdown;
};

/* Who had the CPU while a row waited for it. Grouped and keyed as an evictor is. */
struct cacheblame_holder {
	size_t size;
	const char *comm;
	const char *cgroup;
	uint64_t start_ns;
	enum cacheblame_kind kind; /* overflow stands for time whose holder is not known */
	int pid;
	struct cacheblame_figure delay_ns;
	double share; /* of the row's run-queue time, from 0 to 1 */
};

/* In place of a row: the sum of them all, which has no evictors. */
#define CACHEBLAME_ALL_ROWS SIZE_MAX

/*
 * Fails with -ENODATA if the event's reload was not measured, or the rows are threads or CPUs, and
 * with -ERANGE past the last row or event. The first call for an event does the estimating.
 */
CACHEBLAME_API int cacheblame_snapshot_reload(struct cacheblame_snapshot *snapshot, size_t row,
					      size_t event, struct cacheblame_reload *reload,
					      struct cacheblame_error *err);
/*
 * Those who cause the row's misses, or may: the observed first, the not seen last, and within each
 * the heavier. Fails likewise, and also with -ENODATA if the event has no blame, and with -ERANGE
 * past the last evictor.
 */
CACHEBLAME_API int cacheblame_snapshot_evictor(struct cacheblame_snapshot *snapshot, size_t row,
					       size_t event, size_t index,
					       struct cacheblame_evictor *evictor,
					       struct cacheblame_error *err);
/* Longest first. Fails with -ENODATA unless waits were followed, and -ERANGE past the last one. */
CACHEBLAME_API int cacheblame_snapshot_holder(struct cacheblame_snapshot *snapshot, size_t row,
					      size_t index, struct cacheblame_holder *holder,
					      struct cacheblame_error *err);

/* Profiles: a whole recording, with the stacks of its samples and its waits. */

struct cacheblame_profile;
struct cacheblame_stacks;

/* Everything since the start, of a session with `profile`. It stays valid after the session. */
CACHEBLAME_API int cacheblame_session_profile(struct cacheblame_session *session,
					      struct cacheblame_profile **profile,
					      struct cacheblame_error *err);
/* Reads a file of any release up to this one. The path "-" is standard input. */
CACHEBLAME_API int cacheblame_profile_read(const char *path, struct cacheblame_profile **profile,
					   struct cacheblame_error *err);
/* Frees what either of those gave. Accepts NULL. Snapshots stay valid, and stacks do not. */
CACHEBLAME_API void cacheblame_profile_free(struct cacheblame_profile *profile);
/* Its counts, reload, evictors and warnings, by process, comm or cgroup. The caller frees it. */
CACHEBLAME_API int cacheblame_profile_snapshot(const struct cacheblame_profile *profile,
					       enum cacheblame_by by,
					       struct cacheblame_snapshot **snapshot,
					       struct cacheblame_error *err);

/* One path through the code of one process. The profile owns the strings. */
struct cacheblame_stack {
	size_t size;
	const char *comm;
	const char *cgroup;
	uint64_t start_ns;
	enum cacheblame_kind kind; /* overflow has the weight for which no stack was kept */
	int pid;
	struct cacheblame_figure weight; /* in the value that was asked for */
	uint64_t samples;
	size_t nr_frames;
	const char *end; /* "complete", or why callers are missing, such as "too-deep" */

	/* Only for waits. Short ones are sampled, so these are estimates if `waits` > `samples`. */
	uint64_t waits;
	uint64_t off_cpu_ns;
	bool preempted; /* otherwise the task slept */
	bool migrated;	/* it came back on another CPU */
};

struct cacheblame_frame {
	size_t size;
	const char *function; /* demangled */
	const char *source;   /* the source file, or NULL if it is not known */
	const char *binary;   /* a program's or library's path, or such as "[kernel]" */
	const char *build_id; /* of that, in hex; may be empty */
	uint64_t offset;      /* of the instruction within it */
	uint32_t line;	      /* 0 if it is not known */
	bool kernel;
	bool inlined; /* into the next frame */
	bool named;   /* otherwise `function` only stands in for a name */
};

/*
 * Lists the stacks, heaviest first. `value` is an event's name or "misses" for the stacks of
 * samples. It is "off-cpu" (in ns), "waits", "reload" or "EVENT-reload" for those of waits, and
 * NULL for the profile's main value. If the profile lacks it, the error says what it has.
 */
CACHEBLAME_API int cacheblame_profile_stacks(const struct cacheblame_profile *profile,
					     const char *value, struct cacheblame_stacks **stacks,
					     struct cacheblame_error *err);
CACHEBLAME_API size_t cacheblame_stacks_size(const struct cacheblame_stacks *stacks);
/* These two fail with -ERANGE past the last stack or frame. The leaf is at depth 0. */
CACHEBLAME_API int cacheblame_stacks_get(const struct cacheblame_stacks *stacks, size_t index,
					 struct cacheblame_stack *stack);
CACHEBLAME_API int cacheblame_stacks_frame(const struct cacheblame_stacks *stacks, size_t index,
					   size_t depth, struct cacheblame_frame *frame);
/* Accepts NULL. */
CACHEBLAME_API void cacheblame_stacks_free(struct cacheblame_stacks *stacks);

#ifdef __cplusplus
}
#endif

#endif
