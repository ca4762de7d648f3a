// SPDX-License-Identifier: BSD-2-Clause
/* The selftest's checks of the PMU as a whole. Nothing here names a process or the host. */
#include "base/clock.h"
#include "cli/doctor/own_thread.h"
#include "cli/doctor/selftest.h"
#include "collect/live/programs.h"
#include "events/liveness.h"
#include "output/cell.h"

/* A hypervisor may take a counter away only now and then. */
#define COMPARED_NS (300 * NS_PER_MS)
#define AGREEMENT 0.02
#define SLEEPS 200
#define SLEEP_NS (100 * NS_PER_US)
#define MANY_MISSES_PER_WAIT 100

void selftest_describe_machine(struct checkup *checkup)
{
	const struct machine *machine = &checkup->machine;
	const struct host *host = &checkup->host;

	for (int kind = 0; kind < machine->nr_kinds; kind++)
		check_add(checkup, "machine", CHECK_OK, NULL,
			  "cacheblame %s on Linux %s; %d x %s%s; the NMI watchdog is %s",
			  cacheblame_version(), host->release,
			  cpu_list_count(&machine->kinds[kind].cpus),
			  machine->kinds[kind].model.name, host->virtual ? ", virtual" : "",
			  host->nmi_watchdog > 0 ? "on" : "off");
	if (machine->has_pmu && machine_masks_overflows(machine))
		check_add(
			checkup, "interrupt", CHECK_WARN,
			"boot with irqchip.gicv3_pseudo_nmi=1, if the kernel has CONFIG_ARM64_PSEUDO_NMI",
			"an overflow may be an ordinary interrupt here, so misses of kernel code "
			"that runs with interrupts off land where they come on again");
	if (machine->kinds[0].model.family & ANY_INTEL && machine->kinds[0].branch_depth &&
	    !programs_keep_branches())
		check_add(checkup, "lbr", CHECK_WARN, "use --unwind dwarf, or Linux 6.15",
			  "this kernel wipes the branch records at each context switch, so lbr "
			  "stacks are cut short");
}

enum verdict selftest_compare_counters(struct checkup *checkup, int kind, int cpu)
{
	uint64_t least = UINT64_MAX, most = 0;
	struct copies copies;
	int dead = 0;

	liveness_compare_counters(&checkup->machine, kind, COMPARED_NS, &copies);
	for (int i = 1; i < copies.count; i++) {
		dead += !copies.values[i];
		least = copies.values[i] ? MIN(least, copies.values[i]) : least;
		most = MAX(most, copies.values[i]);
	}
	if (copies.count < 3) {
		check_add(checkup, "counters-agree", CHECK_SKIP, NULL,
			  "CPU %d: too few counters are free to compare them", cpu);
	} else if (!most || (double)(most - least) > AGREEMENT * (double)most) {
		check_add(
			checkup, "counters-agree", CHECK_FAIL,
			"on the hypervisor's host, stop other users of the PMU and its NMI watchdog",
			"CPU %d: %d counters counted the same instructions as anything from %s to "
			"%s, so counts here may be too low and still be called exact",
			cpu, copies.count - 1, count_text(most ? least : 0), count_text(most));
		return VERDICT_UNTRUSTED;
	} else if (dead) {
		check_add(
			checkup, "counters-agree", CHECK_WARN, NULL,
			"CPU %d: only %d of %d counters count at once. Presets keep to that many, "
			"but events that are multiplexed cannot",
			cpu, copies.count - dead, copies.count);
	} else {
		check_add(checkup, "counters-agree", CHECK_OK, NULL,
			  "CPU %d: %d counters agree on %s instructions", cpu, copies.count - 1,
			  count_text(most));
	}
	return VERDICT_TRUSTED;
}

int selftest_count_waits(struct checkup *checkup, const char *event, int cpu,
			 struct cacheblame_error *err)
{
	CLEANUP(cacheblame_session_closep) struct cacheblame_session *session = NULL;
	struct cacheblame_session_opts opts = { .events = event };
	struct own_result result;
	uint64_t per_wait;
	int ret = own_session_start(opts, &session, err) ?: own_session_read(session, &result, err);

	for (int i = 0; i < SLEEPS && !ret; i++)
		nanosleep(&(struct timespec){ .tv_nsec = SLEEP_NS }, NULL);
	ret = ret ?: own_session_read(session, &result, err);
	if (ret || !figure_known(result.figure))
		return ret;
	per_wait = result.figure.value / SLEEPS;
	check_add(checkup, "wait-misses", per_wait < MANY_MISSES_PER_WAIT ? CHECK_OK : CHECK_WARN,
		  per_wait < MANY_MISSES_PER_WAIT ? NULL : "add :u to an event to leave them out",
		  "CPU %d: a thread that only sleeps is charged %s %s for each wait, which are the "
		  "kernel's and this tool's",
		  cpu, count_text(per_wait), event);
	return 0;
}
