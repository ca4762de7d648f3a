// SPDX-License-Identifier: BSD-2-Clause
#include "output/advice.h"

#include <limits.h>

#include "base/append.h"
#include "base/cpu_list.h"
#include "base/shell.h"
#include "collect/cgroup/title.h"

#define say(text, ...) append((text), ADVICE_SIZE, __VA_ARGS__)

static bool holds(const char *cgroup, const char *other)
{
	const char *rest = after_prefix(other, cgroup);

	return streq(cgroup, "/") || (rest && (!*rest || *rest == '/'));
}

/* Whether a cgroup's setting reaches the one and not the other. */
static bool are_in_separate_cgroups(const struct finding *finding)
{
	const char *victim = finding->victim.cgroup, *neighbour = finding->neighbour.cgroup;

	return victim && neighbour && *victim == '/' && *neighbour == '/' &&
	       !holds(victim, neighbour) && !holds(neighbour, victim);
}

static const char *quoted(const char *word, char text[PATH_MAX])
{
	return command_line_format((char *[]){ (char *)word, NULL }, text, PATH_MAX);
}

static void say_view(char *text, const char *path, const char *view)
{
	say(text, "cacheblame report%s%s --view %s", path ? " " : "",
	    path ? quoted(path, (char[PATH_MAX]){ 0 }) : "", view);
}

/* By its name where it has one, in a buffer that lasts to the end of the enclosing block. */
#define cgroup_of(finding, side) \
	cgroup_selector((finding)->side.cgroup, (finding)->aliases, (char[CGROUP_TITLE_SIZE]){ 0 })

static void say_trial_of_cgroups(char *text, const struct finding *finding, const char *pod_logs)
{
	const char *victim = cgroup_of(finding, victim), *neighbour = cgroup_of(finding, neighbour);
	char word[PATH_MAX];

	say(text, "sudo cacheblame trial -G %s", quoted(victim, word));
	say(text, " --pause %s", quoted(neighbour, word));
	if (*pod_logs && (*victim != '/' || *neighbour != '/'))
		say(text, " --pod-logs %s", quoted(pod_logs, word));
}

static void say_trial(char *text, const struct finding *finding, const struct snapshot *snapshot)
{
	/* A cgroup outlasts its processes. */
	if (are_in_separate_cgroups(finding))
		say_trial_of_cgroups(text, finding, snapshot->topology.pod_logs);
	else if (finding->victim.pid != NO_ID && finding->neighbour.pid != NO_ID)
		say(text, "sudo cacheblame trial -p %d --pause %d", finding->victim.pid,
		    finding->neighbour.pid);
	else if (finding->neighbour.pid != NO_ID)
		say(text, "sudo cacheblame trial -p PID --pause %d, with the victim's PID",
		    finding->neighbour.pid);
	else
		say(text,
		    "sudo cacheblame trial -G CGROUP, which lists the suspects of that cgroup");
}

/* False if the machine's CPUs or the victim's caches are not known. */
static bool find_distant_cpus(const struct finding *finding, const struct snapshot *snapshot,
			      size_t event, struct cpu_list *distant)
{
	struct cpu_list online, near = {}, sharers;
	const char *last = NULL;

	if (cpu_list_parse(snapshot->topology.online_cpus, &online, NULL))
		return false;
	dict_for_each_key(key, &snapshot->pressure) {
		if (key->event != event || key->cache == last ||
		    owner_compare(&key->owner, &finding->victim) != 0)
			continue;
		last = key->cache;
		if (cpu_list_parse(key->cache, &sharers, NULL))
			return false;
		cpu_list_for_each(cpu, &sharers)
			cpu_list_add(&near, cpu);
	}
	cpu_list_for_each(cpu, &online) {
		if (!cpu_list_has(&near, cpu))
			cpu_list_add(distant, cpu);
	}
	return last;
}

static void say_move(char *text, const struct finding *finding, const struct cpu_list *cpus)
{
	char list[256];

	cpu_list_format(cpus, list, sizeof(list));
	say(text, "CPUs %s do not share that cache with the victim, so ", list);
	if (are_in_separate_cgroups(finding))
		say(text, "set cpuset.cpus of %s to %s. ", cgroup_of(finding, neighbour), list);
	else
		say(text, "move the neighbour there: taskset -a -cp %s %d. ", list,
		    finding->neighbour.pid);
}

static void say_cache_remedy(char *text, const struct finding *finding,
			     const struct snapshot *snapshot, size_t event)
{
	const struct event_info *meaning = &snapshot->events[event];
	struct cpu_list distant = {};
	bool known = find_distant_cpus(finding, snapshot, event, &distant);

	if (known && cpu_list_count(&distant))
		say_move(text, finding, &distant);
	else if (known)
		say(text,
		    "The victim's caches span every CPU, so give each of the two a cpuset on a cache of its own, or else a machine or a time of its own. ");
	if (snapshot->topology.has_resctrl && meaning->level == LEVEL_LLC &&
	    finding->neighbour.pid != NO_ID)
		say(text,
		    "resctrl can hold the neighbour to two ways of the cache; with it mounted, run: cd /sys/fs/resctrl; mkdir noisy; sed -n '/L3:/s/=[0-9a-f]*/=3/gp' schemata > noisy/schemata; for tid in $(ls /proc/%d/task); do echo $tid > noisy/tasks; done. ",
		    finding->neighbour.pid);
	say(text, "Traffic that drives both would look the same, so confirm the cause: ");
	say_trial(text, finding, snapshot);
}

/* The kubelet writes the files of a pod's cgroups, and would undo a change to them. */
static bool is_in_pod(const struct owner *owner)
{
	struct cgroup_labels labels;

	return cgroup_labels_parse(owner->cgroup, NULL, &labels) && *labels.at[LABEL_POD_UID];
}

static void say_delay_remedy(char *text, const struct finding *finding, const char *path)
{
	if (finding->neighbour.kind == CACHEBLAME_KIND_THROTTLE && is_in_pod(&finding->victim))
		say(text, "Raise the CPU limit of %s, which sets its cpu.max.",
		    cgroup_of(finding, victim));
	else if (finding->neighbour.kind == CACHEBLAME_KIND_THROTTLE)
		say(text, "Raise cpu.max of %s, or of the ancestor that limits it.",
		    cgroup_of(finding, victim) ?: "its cgroup");
	else if (finding->is_own_doing)
		say(text, "Run fewer at once, or give them more CPUs.");
	else if (!finding_names_neighbour(finding))
		say_view(text, path, "delays --by comm");
	else if (are_in_separate_cgroups(finding) && is_in_pod(&finding->victim) &&
		 is_in_pod(&finding->neighbour))
		say(text,
		    "Raise the CPU request of %s, which sets its cpu.weight, or give %s a CPU limit or another node.",
		    cgroup_of(finding, victim), cgroup_of(finding, neighbour));
	else if (are_in_separate_cgroups(finding))
		say(text,
		    "Raise cpu.weight of %s or lower that of %s, where their paths part, or give each a cpuset.cpus of its own.",
		    cgroup_of(finding, victim), cgroup_of(finding, neighbour));
	else
		say(text,
		    "Give the two different CPUs with taskset or a cpuset, or put them in separate cgroups and set cpu.weight.");
}

const char *stand_in_notice(const struct snapshot *snapshot)
{
	if (!warnings_have(&snapshot->warnings, "no-pmu"))
		return NULL;
	return "Page faults were counted, not cache misses. For those, run `cacheblame record --simulate -- CMD`; for a neighbour's harm, `sudo cacheblame trial -p PID`.";
}

const char *sharing_advice(enum sharing_verdict verdict)
{
	if (verdict == SHARING_FALSE)
		return "give each its own 64 bytes.";
	if (verdict == SHARING_TRUE)
		return "padding does not cure this; write it less often, or give each thread a copy and combine them later.";
	return NULL;
}

static void say_data_remedy(char *text, enum finding_kind kind, const char *path)
{
	if (kind == FINDING_SMALL_PAGES) {
		say(text,
		    "Call madvise(MADV_HUGEPAGE) on it, or for malloc set GLIBC_TUNABLES=glibc.malloc.hugetlb=1; both need madvise or always in /sys/kernel/mm/transparent_hugepage/enabled.");
	} else if (kind == FINDING_REMOTE_MEMORY) {
		say(text,
		    "Have the threads that use the memory touch it first, or keep the program on one node with numactl --cpunodebind=0 --membind=0. The objects: ");
		say_view(text, path, "data");
	} else if (kind == FINDING_SCATTERED || kind == FINDING_DILUTED) {
		say(text, "%s The layout: ",
		    kind == FINDING_SCATTERED
			    ? "Put them side by side, or into an array of their own."
			    : "Move the rarely used members elsewhere, so that a line holds several objects. One that is used just after a hot one, on its line, shows no misses and should stay.");
		say_view(text, path, "fields");
	} else {
		say(text, "%s Every thread's part: ",
		    sharing_advice(kind == FINDING_FALSE_SHARING ? SHARING_FALSE : SHARING_TRUE));
		say_view(text, path, "sharing");
	}
}

const char *advice_for(const struct finding *finding, const struct snapshot *snapshot, size_t event,
		       const char *path, char text[ADVICE_SIZE])
{
	*text = '\0';
	switch (finding->kind) {
	case FINDING_FUNCTION:
		if (stand_in_notice(snapshot))
			say(text, "Memory is first touched there: ");
		say_view(text, path, "lines");
		break;
	case FINDING_INTERRUPTS:
		say(text,
		    "Steer the busiest interrupts of /proc/interrupts to other CPUs, with /proc/irq/N/smp_affinity_list.");
		break;
	case FINDING_DELAY:
		say_delay_remedy(text, finding, path);
		break;
	case FINDING_BLOCKING:
		say_view(text, path, "off-cpu");
		if (finding->wait.functions[0])
			say(text, " --function %s",
			    quoted(finding->wait.functions[0], (char[PATH_MAX]){ 0 }));
		break;
	case FINDING_RELOAD:
	case FINDING_PRESSURE:
		if (!finding_names_neighbour(finding))
			say_view(text, path, "off-cpu --sort reload");
		else if (finding->evidence == CACHEBLAME_EVIDENCE_OBSERVED)
			say_cache_remedy(text, finding, snapshot, event);
		else
			say_trial(text, finding, snapshot);
		break;
	default:
		say_data_remedy(text, finding->kind, path);
	}
	return text;
}
