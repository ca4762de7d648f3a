// SPDX-License-Identifier: BSD-2-Clause
#include "app/brief_warnings.h"

#include "base/append.h"
#include "output/must.h"

/* Each keeps what may be wrong with the figures, and leaves out the cause and the remedy. */
static const struct short_form {
	const char *code;
	const char *words;
	const char *until; /* where a message is cut instead, to keep its names and figures */
} forms[] = {
	{ "addresses-overflow", .words = "some samples lost their data address, for lack of room" },
	{ "addresses-shed", .until = "; those" },
	{ "allocations-lost",
	  .words = "some memory may get an earlier name, and its reuse pass for sharing" },
	{ "callers-skidded",
	  .words = "the nearest caller of some samples may be wrong or missing" },
	{ "callers-skipped", .until = ", which" },
	{ "cgroup-remade", .until = "; a cgroup further up" },
	{ "cgroup-too-deep", .words = "a task in too deep a cgroup was left out" },
	{ "cgroups-elsewhere", .until = "; try" },
	{ "cgroups-unnamed", .words = "some cgroups may appear by id" },
	{ "code-moved", .words = "some code was moved, and has the names of earlier code" },
	{ "comm-shortened", .words = "names were matched by their first 15 bytes" },
	{ "cost-assumed", .words = "the tool's own cost is partly assumed" },
	{ "count-short", .until = ": its counter" },
	{ "counter-failed", .words = "a counter stopped for a while, so the counts have a gap" },
	{ "counter-starved", .until = ". " },
	{ "counter-still", .until = ". " },
	{ "counter-stuck", .until = ". " },
	{ "counters-shared", .words = "another program shared the counters, so counts are scaled" },
	{ "cpu-hotplug", .words = "a CPU went offline or came online, so the counts have a gap" },
	{ "data-from-faults", .words = "the data addresses are of page faults, not of misses" },
	{ "dead-counters", .words = "any count may be too low: some counters here do not count" },
	{ "dwarf-unavailable",
	  .words = "stacks follow frame pointers, since the kernel was too old" },
	{ "events-dropped", .until = "; events that" },
	{ "exported-sum",
	  .words = "this is a sum of profiles, so its rates and disassembly may be wrong" },
	{ "file-corrupt", .words = "some files were corrupt, and lack names or callers" },
	{ "file-denied", .words = "some files lack names, since only root could read them" },
	{ "file-gone", .words = "some files lack names, since they were gone too soon" },
	{ "file-rewritten", .words = "some files lack names, since they were overwritten" },
	{ "file-too-large", .words = "some files were too large, and lack names or callers" },
	{ "file-unreadable", .words = "some files lack names, since they could not be read" },
	{ "foreign-proc", .words = "running processes and JIT code lack names (a foreign /proc)" },
	{ "frequency-mode", .words = "-F skews bursts, and leaves reload and blame unknown" },
	{ "function-filter", .words = "--function leaves exact counts, reload and blame whole" },
	{ "guests-blocked", .words = "KVM could not create a mediated PMU meanwhile" },
	{ "guests-excluded", .words = "some events leave out virtual machines" },
	{ "jit-address-reused", .words = "JIT code reused addresses, so some names may be wrong" },
	{ "jit-map-late", .words = "JIT names came late, so some may be those of later code" },
	{ "jit-names-ambiguous",
	  .words = "some JIT code had several names, and is left without one" },
	{ "kernel-names-hidden", .words = "kernel functions have no names" },
	{ "lbr-wiped", .words = "lbr stacks hold only the calls since the last wait" },
	{ "less-precise", .words = "a sample may land some instructions after its event" },
	{ "lines-missing", .words = "some files lack lines or inlined functions" },
	{ "lines-overflow", .words = "the least contended cache lines have only their object" },
	{ "makers-unknown", .words = "some objects are too low, and [anonymous] has the rest" },
	{ "mappings-denied", .words = "some stacks are [unknown], for lack of CAP_SYS_PTRACE" },
	{ "mappings-lost", .words = "some stacks are [unknown], or may have the wrong names" },
	{ "mappings-uncounted", .words = "the size of an object with many mappings is too low" },
	{ "merged-overlap", .words = "recordings overlap in time, so events may count twice" },
	{ "moves-late", .words = "some waits are missing, or under a former cgroup" },
	{ "multiplexed", .words = "the events took turns on the counters, so counts are scaled" },
	{ "no-cgroupfs", .words = "cgroups appear by id" },
	{ "no-pmu", .words = "page faults stand in for misses" },
	{ "no-samples", .until = ": " },
	{ "not-sampled", .until = "; events that" },
	{ "objects-unknown", .until = ": " },
	{ "over-budget", .words = "measuring cost more than --max-overhead" },
	{ "pairs-dropped", .words = "there were too many neighbours, so some blame is too low" },
	{ "partial-coverage",
	  .words = "some CPUs lack an event, so its counts are scaled or absent" },
	{ "pid-namespace",
	  .words = "tasks outside the PID namespace lack ids, symbols and early waits" },
	{ "pods-unnamed", .words = "pods appear by their UIDs" },
	{ "precise-only", .until = "; newer" },
	{ "processes-folded", .until = ", but" },
	{ "processes-overflow", .until = ", but" },
	{ "profile-shortened", .until = ", to stay" },
	{ "programs-preempted",
	  .words = "a task may have an earlier name, or be wrongly in or out" },
	{ "raw-on-hybrid", .words = "a raw event may mean something else on each kind of CPU" },
	{ "reload-includes-switch",
	  .words = "reload may be too high: it holds the scheduler's misses" },
	{ "round-period", .words = "a round period may give one path too many samples" },
	{ "runtime-callers", .until = ", as in" },
	{ "runtime-names", .until = ", as in" },
	{ "sample-cap-low", .words = "the kernel allowed under 100 samples a second" },
	{ "sampler-counted", .until = "; try" },
	{ "samples-lost", .until = ": " },
	{ "samples-overflow", .words = "some samples are in [overflow], for lack of room" },
	{ "sampling-slowed", .words = "sampling was slowed, so there are fewer samples" },
	{ "scaled", .until = ". " },
	{ "shares-throttled",
	  .words = "the sampler was throttled, so bursts have too small a share" },
	{ "simulated", .words = "counts are simulated, not measured" },
	{ "simulation-forked", .words = "a forked child repeats counts, so the sums are too high" },
	{ "simulation-inlined-callers",
	  .words = "inlined callers share what lies below them in proportion" },
	{ "simulation-thinned",
	  .words = "the smallest stacks were sampled, so their rows are rough" },
	{ "simulation-unnamed", .until = ": " },
	{ "stacks-dropped", .words = "some samples lack callers, since stacks came too fast" },
	{ "stacks-shed",
	  .words =
		  "near a limit, light stacks were cut: callers, threads and small rows may be low" },
	{ "stolen-time",
	  .words = "the hypervisor stole time, so reload and blame may be far too high" },
	{ "switches-unreported",
	  .words = "switches went unreported, so events may be in the wrong row" },
	{ "target-removed", .until = "; a cgroup further up" },
	{ "tasks-overflow", .words = "some tasks are in [overflow], and their waits are missing" },
	{ "terms-overflow",
	  .words = "reload, blame and pressure may be far off, for lack of room" },
	{ "text-copy-unchecked", .words = "some anonymous code may have the wrong names" },
	{ "thread-filter",
	  .words = "a filter by thread hides waits, and leaves exact counts whole" },
	{ "waits-overflow", .words = "some waits are in [overflow], for lack of room" },
};

static size_t subject_length(const char *message, const char *const *subjects)
{
	for (; *subjects; subjects++) {
		if (after_prefix(after_prefix(message, *subjects) ?: "", ": "))
			return strlen(*subjects) + strlen(": ");
	}
	return 0;
}

/* Returns whether it did. */
static bool shorten(struct warning *warning, const char *const *subjects)
{
	char *text = warning->message + subject_length(warning->message, subjects);

	for (const struct short_form *form = forms; form < forms + ARRAY_SIZE(forms); form++) {
		char *end = form->until ? strstr(text, form->until) : text;

		if (!streq(form->code, warning->code) || !end)
			continue;
		*end = '\0';
		append(warning->message, sizeof(warning->message), "%s", form->words ?: "");
		return true;
	}
	return false;
}

void warnings_abridge(struct warnings *brief, const struct warnings *whole,
		      const char *const *subjects)
{
	size_t last = 0;

	array_for_each(warning, &whole->list) {
		struct warning copy = *warning;
		bool shortened = shorten(&copy, subjects);

		must_warn(brief, copy.code, "%s", copy.message);
		last = shortened ? brief->list.len : last;
	}
	if (last)
		append(brief->list.at[last - 1].message, sizeof(brief->list.at->message),
		       " (see -v)");
}
