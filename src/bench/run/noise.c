// SPDX-License-Identifier: BSD-2-Clause
#include "bench/run/noise.h"

#include "base/sysfile.h"

#define CPUS "%s/sys/devices/system/cpu"

static void check_governor(const char *root, const struct cpu_list *cpus, struct warnings *warnings)
{
	char governor[64];

	cpu_list_for_each(cpu, cpus) {
		if (sysfile_read(governor, sizeof(governor), CPUS "/cpu%d/cpufreq/scaling_governor",
				 root, cpu) ||
		    streq(governor, "performance"))
			continue;
		must_warn(warnings, "governor",
			  "CPU %d has the %s governor, so times and cycles vary with its "
			  "frequency; try: sudo cpupower frequency-set -g performance",
			  cpu, governor);
		return;
	}
}

static void check_turbo(const char *root, struct warnings *warnings)
{
	static const struct {
		const char *file;
		long off;
	} switches[] = { { "intel_pstate/no_turbo", 1 }, { "cpufreq/boost", 0 } };

	for (size_t i = 0; i < ARRAY_SIZE(switches); i++) {
		long value;

		if (sysfile_read_long(&value, CPUS "/%s", root, switches[i].file) ||
		    value == switches[i].off)
			continue;
		must_warn(warnings, "turbo",
			  "turbo is on, so times vary with heat and load; try: "
			  "echo %ld | sudo tee " CPUS "/%s",
			  switches[i].off, "", switches[i].file);
		return;
	}
}

static void check_siblings(const char *root, const struct cpu_list *cpus, struct warnings *warnings)
{
	char siblings[256];

	cpu_list_for_each(cpu, cpus) {
		if (sysfile_read(siblings, sizeof(siblings),
				 CPUS "/cpu%d/topology/thread_siblings_list", root, cpu) ||
		    !strpbrk(siblings, ",-"))
			continue;
		must_warn(warnings, "smt",
			  "CPUs %s share a core (SMT), so what runs on the others uses the "
			  "caches of CPU %d; keep them idle, or turn SMT off",
			  siblings, cpu);
		return;
	}
}

void noise_check_cpus(const char *root, const struct cpu_list *cpus, struct warnings *warnings)
{
	check_governor(root, cpus, warnings);
	check_turbo(root, warnings);
	check_siblings(root, cpus, warnings);
}

/* Not the load averages, which would still hold the build that came before the benchmark. */
void crowd_look(const char *root, struct crowd *crowd)
{
	size_t runnable;
	char text[128];

	if (sysfile_read(text, sizeof(text), "%s/proc/loadavg", root) ||
	    sscanf(text, "%*s %*s %*s %zu/", &runnable) != 1)
		return;
	crowd->looks++;
	crowd->tasks += sub_or_zero(runnable, 1);
}

void crowd_warn(const char *root, const struct crowd *crowd, struct warnings *warnings)
{
	double others = crowd->looks ? (double)crowd->tasks / (double)crowd->looks : 0;
	struct cpu_list online = {};

	cpu_list_of_system(root, "online", &online, NULL);
	if (others >= MAX(0.9, cpu_list_count(&online) / 4.0))
		must_warn(warnings, "busy",
			  "the machine is busy: on average %.1f other tasks wanted a CPU, which "
			  "adds to times, cycles, switches and misses",
			  others);
}
