// SPDX-License-Identifier: BSD-2-Clause
#include "app/measure_options.h"

#include "base/append.h"
#include "base/clock.h"
#include "base/cpu_list.h"
#include "base/size.h"
#include "collect/cgroup/choose.h"
#include "output/counts/columns.h"
#include "session/session.h"

#define SETTINGS struct measure_settings

static const char *const by_names[] = {
	[CACHEBLAME_BY_PROCESS] = "process", [CACHEBLAME_BY_THREAD] = "thread",
	[CACHEBLAME_BY_COMM] = "comm",	     [CACHEBLAME_BY_CGROUP] = "cgroup",
	[CACHEBLAME_BY_CPU] = "cpu",
};

static const char *const mode_names[] = {
	[CACHEBLAME_MODE_ON_CPU] = "on-cpu",
	[CACHEBLAME_MODE_OFF_CPU] = "off-cpu",
	[CACHEBLAME_MODE_BOTH] = "both",
};

static const char *const blame_names[] = {
	[CACHEBLAME_BLAME_AUTO] = "auto",
	[CACHEBLAME_BLAME_ALWAYS] = "always",
	[CACHEBLAME_BLAME_NEVER] = "never",
};

/* perf's METHOD[,SIZE]. It sets two fields, so it is given the whole of the settings. */
static int parse_call_graph(void *field, const char *text, struct cacheblame_error *err)
{
	static const struct option_spec methods = { CHOICES(recording_unwind_names) };
	struct measure_settings *settings = field;
	const char *size = strchr(text, ',');
	char method[32];
	int result;

	snprintf(method, sizeof(method), "%.*s", (int)strcspn(text, ","), text);
	result = option_set(&methods, &settings->unwind, method, err);
	if (result || !size)
		return result;
	if (settings->unwind != CACHEBLAME_UNWIND_DWARF)
		return fail_usage(err, "only dwarf takes a size");
	return parse_number(size + 1, 1, UINT32_MAX, &settings->stack_bytes, err);
}

static int parse_size(void *field, const char *text, struct cacheblame_error *err)
{
	int result = size_parse(text, field, err);

	return result ?: *(uint64_t *)field ? 0 : fail_usage(err, "'%s' is no memory at all", text);
}

static const struct option_spec targets[] = {
	{ .name = "all-cpus",
	  .letter = 'a',
	  .help = "the whole machine, which is the default without a command",
	  SETS_FLAG(whole_machine) },
	{ .name = "pid",
	  .letter = 'p',
	  .argument = "PID,...",
	  .help = "these processes, with their threads and descendants",
	  SETS_IDS(pids),
	  .completion = COMPLETE_PID },
	{ .name = "tid",
	  .letter = 't',
	  .argument = "TID,...",
	  .help = "these threads",
	  SETS_IDS(tids),
	  .completion = COMPLETE_PID },
	{ .name = "cgroup",
	  .letter = 'G',
	  .argument = "CGROUP,...",
	  .help = "these cgroups and all below: a path, a systemd unit, a container, or a pod as NAMESPACE/POD[/CONTAINER] or its UID",
	  SETS_LIST(cgroups),
	  .completion = COMPLETE_CGROUP },
	{ .name = "hierarchy",
	  .argument = "NAME",
	  .help = "the cgroups to account by: v2 (by default), v1, or a v1 controller such as memory",
	  SETS_TEXT(hierarchy) },
	{ .name = "pod-logs",
	  .argument = "DIR",
	  .help = "the folder that holds the kubelet's pods/ and containers/, which give pods their names (/var/log by default)",
	  SETS_TEXT(pod_logs),
	  .completion = COMPLETE_DIRECTORY },
	{ .name = "comm",
	  .argument = "NAME",
	  .help = "processes of this name, present and future",
	  SETS_TEXT(comm) },
	{ .name = "cpu",
	  .letter = 'C',
	  .argument = "LIST",
	  .help = "only these CPUs, such as 0-3,8",
	  SETS_TEXT(cpus) },
};

static const struct option_spec events[] = {
	{ .name = "event",
	  .letter = 'e',
	  .argument = "LIST",
	  .help = "events and presets, spelled as for perf; see cacheblame list",
	  SETS_JOINED(events),
	  .completion = COMPLETE_EVENT },
	{ .name = "max-tasks",
	  .argument = "N",
	  .help = "threads that can be told apart at once; the rest share an overflow row",
	  SETS_NUMBER(max_tasks, 1, UINT32_MAX) },
};

static const struct option_spec timings[] = {
	{ .name = "duration",
	  .letter = 'd',
	  .argument = "TIME",
	  .help = "stop after this long: 2, 0.5, 500ms, 5m",
	  SETS_SECONDS(duration_ns, NS_PER_MS) },
	{ .name = "timeout",
	  .argument = "MS",
	  .help = "perf's spelling of -d, in milliseconds",
	  SETS_MILLISECONDS(duration_ns, NS_PER_MS) },
	{ .name = "delay",
	  .argument = "TIME",
	  .help = "start measuring this much later",
	  SETS_SECONDS(delay_ns, 0) },
	{ .letter = 'D',
	  .argument = "MS",
	  .help = "perf's spelling of --delay, in milliseconds",
	  SETS_MILLISECONDS(delay_ns, 0) },
};

static const struct option_spec samplings[] = {
	{ .name = "period",
	  .alias = "count",
	  .letter = 'c',
	  .argument = "N",
	  .help = "take a sample every N events, in place of a calibrated period",
	  SETS_NUMBER(period, 1, UNBOUNDED) },
	{ .name = "max-overhead",
	  .argument = "PERCENT",
	  .help = "sample less often, to cost at most this share of the machine",
	  SETS_PERCENT(max_overhead, 100) },
	{ .name = "blame",
	  .argument = "WHEN",
	  .help = "when to name evictors (by default, for cache and TLB events)",
	  SETS_CHOICE(blame, blame_names) },
};

static const struct option_spec budgets[] = {
	{ .name = "strict-overhead",
	  .help = "where counting alone would pass --max-overhead, count in random windows and scale up",
	  SETS_FLAG(strict_overhead) },
};

static const struct option_spec stacks[] = {
	{ .name = "freq",
	  .letter = 'F',
	  .argument = "HZ",
	  .help = "take this many samples a second on each CPU; reload then stays unknown",
	  SETS_NUMBER(frequency, 1, UNBOUNDED) },
	{ .name = "mode",
	  .argument = "MODE",
	  .help = "what to record (both by default)",
	  SETS_CHOICE(mode, mode_names) },
	{ .name = "off-cpu",
	  .help = "perf's spelling of --mode both",
	  SETS_PRESET(mode, CACHEBLAME_MODE_BOTH) },
	{ .name = "unwind",
	  .argument = "METHOD",
	  .help = "how to find user stacks (by default dwarf, and fp for the whole machine)",
	  SETS_CHOICE(unwind, recording_unwind_names) },
	{ .name = "call-graph",
	  .argument = "METHOD[,BYTES]",
	  .help = "perf's spelling of --unwind and --stack-size",
	  .type = OPTION_CUSTOM,
	  .parse = parse_call_graph },
	{ .letter = 'g',
	  .help = "accepted as in perf; stacks are always taken",
	  SETS_FLAG(profile) },
	{ .name = "stack-size",
	  .argument = "BYTES",
	  .help = "how much of the stack to copy for each dwarf sample",
	  SETS_NUMBER(stack_bytes, 1, UINT32_MAX) },
	{ .name = "max-stacks",
	  .argument = "N",
	  .help = "distinct stacks within about a second; the rest share an overflow row",
	  SETS_NUMBER(max_stacks, 1, UINT32_MAX) },
	{ .name = "max-memory",
	  .argument = "SIZE",
	  .help = "near this much memory (4G by default), shed detail and keep the totals",
	  FIELD_OF(OPTION_CUSTOM, uint64_t *, max_memory),
	  .parse = parse_size },
	{ .name = "debuginfod",
	  .help = "fetch missing debug files from the servers in DEBUGINFOD_URLS",
	  SETS_FLAG(debuginfod) },
};

static const struct option_spec addresses[] = {
	{ .name = "data",
	  .help = "also sample which memory is accessed, for the data and sharing views",
	  SETS_FLAG(data) },
};

static const struct option_spec groupings[] = {
	{ .name = "by",
	  .argument = "KEY",
	  .help = "what a row stands for (a process by default)",
	  SETS_CHOICE(by, by_names) },
	{ .name = "per-thread",
	  .help = "perf's spelling of --by thread",
	  SETS_PRESET(by, CACHEBLAME_BY_THREAD) },
	{ .name = "no-aggr",
	  .letter = 'A',
	  .help = "perf's spelling of --by cpu",
	  SETS_PRESET(by, CACHEBLAME_BY_CPU) },
};

static const struct option_spec messages[] = {
	{ .name = "verbose",
	  .letter = 'v',
	  .help = "say when measuring has begun, for a script to wait on",
	  SETS_FLAG(verbose) },
	{ .name = "quiet", .letter = 'q', .help = "show no progress line", SETS_FLAG(quiet) },
};

const struct option_group target_options = OPTION_GROUP("Target", targets);
const struct option_group event_options = OPTION_GROUP("Measurement", events);
const struct option_group timing_options = OPTION_GROUP("Measurement", timings);
const struct option_group sampling_options = OPTION_GROUP("Sampling", samplings);
const struct option_group budget_options = OPTION_GROUP("Sampling", budgets);
const struct option_group stack_options = OPTION_GROUP("Sampling", stacks);
const struct option_group data_options = OPTION_GROUP("Sampling", addresses);
const struct option_group grouping_options = OPTION_GROUP("Output", groupings);
const struct option_group message_options = OPTION_GROUP("Output", messages);

static bool has_narrow_target(const struct measure_settings *settings)
{
	return settings->pids.list.len || settings->tids.list.len || settings->cgroups.list.len ||
	       settings->comm;
}

bool measure_has_target(const struct measure_settings *settings)
{
	return settings->whole_machine || has_narrow_target(settings);
}

int measure_check(const struct measure_settings *settings, char *const *command,
		  struct cacheblame_error *err)
{
	const struct launch_settings *launch = &settings->launch;
	struct cpu_list cpus;

	if (settings->whole_machine && has_narrow_target(settings))
		return with_remedy(err, fail_usage(err, "-a contradicts -p, -t, -G and --comm"),
				   "leave out -a to measure only that target");
	if (settings->period && settings->frequency)
		return with_remedy(err, fail_usage(err, "-c and -F both set how often to sample"),
				   "give one of them, or neither for a calibrated period");
	if (!command && (launch->user || launch->directory || launch->environment.list.len))
		return with_remedy(err, fail_usage(err, "--user, --env and --cwd need a command"),
				   "put the command last, after --");
	return settings->cpus ? cpu_list_parse(settings->cpus, &cpus, err) : 0;
}

int measure_check_sort(const struct cacheblame_session *session, enum cacheblame_by by,
		       const char *sort, struct cacheblame_error *err)
{
	struct columns_request request = { .by = by, .titles = true, .for_people = true };

	request.events = session_events(session, &request.nr_events);
	for (size_t i = 0; i < request.nr_events; i++)
		request.reload[i] = request.events[i].sampled;
	return columns_check_sort(&request, sort, err);
}

const struct option_name measure_flags[] = {
	{ "`CACHEBLAME_DATA`", "--data" },
	{ "`CACHEBLAME_STRICT_OVERHEAD`", "--strict-overhead" },
	{ "`blame`", "--blame" },
	{ "`cgroup_hierarchy`", "--hierarchy" },
	{ "`cgroups`", "-G" },
	{ "`cpus`", "-C" },
	{ "`events`", "-e" },
	{ "`frequency`", "-F" },
	{ "`max_memory`", "--max-memory" },
	{ "`max_overhead`", "--max-overhead" },
	{ "`max_stacks`", "--max-stacks" },
	{ "`max_tasks`", "--max-tasks" },
	{ "`mode`", "--mode" },
	{ "`period`", "-c" },
	{ "`pod_logs`", "--pod-logs" },
	{ "`stack_bytes`", "--stack-size" },
	{ "`tids`", "-t" },
	{ "`unwind`", "--unwind" },
	{},
};

struct cacheblame_session_opts measure_session_opts(const struct measure_settings *settings)
{
	return (struct cacheblame_session_opts){
		.size = sizeof(struct cacheblame_session_opts),
		.events = settings->events,
		.cpus = settings->cpus,
		.pids = settings->pids.list.at,
		.nr_pids = settings->pids.list.len,
		.tids = settings->tids.list.at,
		.nr_tids = settings->tids.list.len,
		.cgroups = (const char *const *)settings->cgroups.list.at,
		.nr_cgroups = settings->cgroups.list.len,
		.cgroup_hierarchy = settings->hierarchy,
		.pod_logs = settings->pod_logs,
		.comm = settings->comm,
		.period = settings->period,
		.frequency = settings->frequency,
		.max_overhead = settings->max_overhead,
		.by = settings->by,
		.mode = settings->mode,
		.unwind = settings->unwind,
		.blame = settings->blame,
		.max_tasks = settings->max_tasks,
		.max_stacks = settings->max_stacks,
		.max_memory = settings->max_memory,
		.stack_bytes = settings->stack_bytes,
		.profile = settings->profile,
		.debuginfod = settings->debuginfod,
		.leave_a_counter = settings->leave_a_counter,
		.flags = (settings->data && settings->profile ? CACHEBLAME_DATA : 0) |
			 (settings->strict_overhead ? CACHEBLAME_STRICT_OVERHEAD : 0),
	};
}

const char *measure_hierarchy(const struct measure_settings *settings)
{
	struct cacheblame_session_opts opts = measure_session_opts(settings);
	struct cgroup_mount mount;

	if (cgroup_mount_choose("", &opts, &mount, NULL) == 0 && mount.asked_for)
		return cgroup_mount_name(&mount);
	return settings->hierarchy;
}

static void append_ids(char *text, size_t size, const char *noun, const struct id_list *ids)
{
	for (size_t i = 0; i < ids->list.len; i++)
		append(text, size, "%s%s%d",
		       i       ? ","
		       : *text ? " and "
			       : "",
		       i ? "" : noun, ids->list.at[i]);
}

const char *measure_describe(const struct measure_settings *settings, char *const *command,
			     char *text, size_t size)
{
	text[0] = '\0';
	append_ids(text, size, "pid ", &settings->pids);
	append_ids(text, size, "tid ", &settings->tids);
	array_for_each(cgroup, &settings->cgroups.list)
		append(text, size, "%scgroup %s", *text ? " and " : "", *cgroup);
	if (settings->comm)
		append(text, size, "%sprocesses named %s", *text ? " and " : "", settings->comm);
	if (command && !measure_has_target(settings))
		command_line_format(command, text, size);
	else if (!*text)
		append(text, size, "the whole machine");
	if (settings->cpus)
		append(text, size, " on CPU %s", settings->cpus);
	return text;
}
