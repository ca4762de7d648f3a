/* SPDX-License-Identifier: BSD-2-Clause */
/* The options that describe a session. A command lists the groups that it takes. */
#pragma once

#include "app/launch.h"
#include "base/option_names.h"

struct measure_settings {
	bool whole_machine;
	struct id_list pids;
	struct id_list tids;
	struct text_list cgroups;
	const char *hierarchy;
	const char *pod_logs;
	const char *comm;
	const char *cpus;

	char *events;
	uint64_t max_tasks;
	enum cacheblame_by by;
	bool leave_a_counter; /* set by the commands that stay on; no option */

	uint64_t duration_ns; /* 0 for no limit */
	uint64_t delay_ns;

	uint64_t period;
	uint64_t frequency;
	double max_overhead;
	bool strict_overhead;
	enum cacheblame_blame blame;

	bool profile;
	enum cacheblame_mode mode;
	enum cacheblame_unwind unwind;
	uint64_t max_stacks;
	uint64_t max_memory;
	uint64_t stack_bytes;
	bool debuginfod;
	bool data;

	bool verbose;
	bool quiet;

	struct launch_settings launch; /* filled by launch_options */
};

/* Each fills a struct measure_settings. */
extern const struct option_group target_options;   /* -a, -p, -t, -G, --hierarchy, --comm, -C */
extern const struct option_group event_options;	   /* -e, --max-tasks */
extern const struct option_group timing_options;   /* -d, --delay */
extern const struct option_group sampling_options; /* -c, --max-overhead, --blame */
extern const struct option_group budget_options;   /* --strict-overhead */
extern const struct option_group stack_options;	   /* -F, --mode, --unwind and their limits */
extern const struct option_group data_options;	   /* --data */
extern const struct option_group grouping_options; /* --by */
extern const struct option_group message_options;  /* -v, -q */

/* The flag for each field of the library's options that its messages name. */
extern const struct option_name measure_flags[];

/* Whether an option names the target, so that a launched command only sets how long to measure. */
bool measure_has_target(const struct measure_settings *settings);
/* Refuses options that contradict each other. `command` is NULL if none is launched. */
int measure_check(const struct measure_settings *settings, char *const *command,
		  struct cacheblame_error *err);
/* Refuses a --sort that the session's table will have no column for. */
int measure_check_sort(const struct cacheblame_session *session, enum cacheblame_by by,
		       const char *sort, struct cacheblame_error *err);
/* Borrows from `settings`. */
struct cacheblame_session_opts measure_session_opts(const struct measure_settings *settings);
/* The hierarchy that --hierarchy or a path of -G asks for; NULL if neither does. */
const char *measure_hierarchy(const struct measure_settings *settings);
/* For people: "the whole machine", "pid 12 on CPU 0", a command line. Returns `text`. */
const char *measure_describe(const struct measure_settings *settings, char *const *command,
			     char *text, size_t size);
