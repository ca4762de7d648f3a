// SPDX-License-Identifier: BSD-2-Clause
#include "cli/report_filter.h"

#define FIELD(name) .offset = offsetof(struct filter_settings, name)

static const struct option_spec filters[] = {
	{ .name = "pid",
	  .letter = 'p',
	  .argument = "PID,...",
	  .help = "only these processes",
	  FIELD(pids),
	  .type = OPTION_IDS },
	{ .name = "comm",
	  .alias = "comms",
	  .argument = "NAME,...",
	  .help = "only processes of these names; * and ? match as in the shell",
	  FIELD(comms),
	  .type = OPTION_LIST },
	{ .name = "tid",
	  .letter = 't',
	  .argument = "TID,...",
	  .help = "only the samples of these threads",
	  FIELD(tids),
	  .type = OPTION_IDS },
	{ .name = "thread",
	  .argument = "NAME,...",
	  .help = "only the samples of threads of these names, matched as for --comm",
	  FIELD(threads),
	  .type = OPTION_LIST },
	{ .name = "cgroup",
	  .letter = 'G',
	  .argument = "CGROUP,...",
	  .help = "only these cgroups and all below: a path, a systemd unit or a container id",
	  FIELD(cgroups),
	  .type = OPTION_LIST },
	{ .name = "function",
	  .alias = "focus",
	  .argument = "PATTERN",
	  .help = "only stacks that pass through this function, or one that matches this regular expression",
	  FIELD(function),
	  .type = OPTION_TEXT },
	{ .name = "no-inline",
	  .help = "count an inlined call as the function and line that it was inlined into",
	  FIELD(inlining),
	  .type = OPTION_PRESET,
	  .value = INLINED_AS_HOST },
	{ .name = "inline",
	  .help = "give an inlined call its own row (the default)",
	  FIELD(inlining),
	  .type = OPTION_PRESET,
	  .value = INLINED_APART },
};

const struct option_group filter_options = OPTION_GROUP("Filters", filters);

struct profile_filter filter_of(const struct filter_settings *settings)
{
	return (struct profile_filter){
		.pids = settings->pids.list.at,
		.nr_pids = settings->pids.list.len,
		.comms = (const char *const *)settings->comms.list.at,
		.nr_comms = settings->comms.list.len,
		.cgroups = (const char *const *)settings->cgroups.list.at,
		.nr_cgroups = settings->cgroups.list.len,
		.function = settings->function,
		.tids = settings->tids.list.at,
		.nr_tids = settings->tids.list.len,
		.threads = (const char *const *)settings->threads.list.at,
		.nr_threads = settings->threads.list.len,
		.no_inline = settings->inlining == INLINED_AS_HOST,
	};
}
