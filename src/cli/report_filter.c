// SPDX-License-Identifier: BSD-2-Clause
#include "cli/report_filter.h"

#define SETTINGS struct filter_settings

static const struct option_spec filters[] = {
	{ .name = "pid",
	  .letter = 'p',
	  .argument = "PID,...",
	  .help = "only these processes",
	  SETS_IDS(pids) },
	{ .name = "comm",
	  .alias = "comms",
	  .argument = "NAME,...",
	  .help = "only processes of these names; * and ? match as in the shell",
	  SETS_LIST(comms) },
	{ .name = "tid",
	  .letter = 't',
	  .argument = "TID,...",
	  .help = "only the samples of these threads",
	  SETS_IDS(tids) },
	{ .name = "thread",
	  .argument = "NAME,...",
	  .help = "only the samples of threads of these names, matched as for --comm",
	  SETS_LIST(threads) },
	{ .name = "cgroup",
	  .letter = 'G',
	  .argument = "CGROUP,...",
	  .help = "only these cgroups and all below: a path, a systemd unit, a container, or a pod as NAMESPACE/POD[/CONTAINER] or its UID",
	  SETS_LIST(cgroups) },
	{ .name = "function",
	  .alias = "focus",
	  .argument = "PATTERN",
	  .help = "only stacks that pass through this function, or one that matches this regular expression",
	  SETS_TEXT(function) },
	{ .name = "no-inline",
	  .help = "count an inlined call as the function and line that it was inlined into",
	  SETS_PRESET(inlining, INLINED_AS_HOST) },
	{ .name = "inline",
	  .help = "give an inlined call its own row (the default)",
	  SETS_PRESET(inlining, INLINED_APART) },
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
