// SPDX-License-Identifier: BSD-2-Clause
#include <sys/resource.h>

#include "cli/doctor/checks.h"
#include "collect/cgroup/choose.h"
#include "collect/cgroup/survey.h"
#include "events/diagnose.h"
#include "events/perf.h"

/* The defaults of `record`: four counts, two samplers with links, a dummy and side-band. */
#define DESCRIPTORS_PER_CPU 10
#define OTHER_DESCRIPTORS 128
/* Below this, the default rate of samples does not fit with its headroom. */
#define LOW_SAMPLE_RATE 6000

static void add_explained(struct checkup *checkup, const char *name, enum check_status status,
			  const struct explanation *why)
{
	check_add(checkup, name, status, why->remedy, "%s", why->cause);
}

static void check_kernel(struct checkup *checkup)
{
	const struct host *host = &checkup->host;
	struct explanation why;

	/* Distributions backport, so only the sessions below can fail an old kernel. */
	if (explain_old_kernel(host, &why))
		add_explained(checkup, "kernel", CHECK_WARN, &why);
	else
		check_add(checkup, "kernel", CHECK_OK, NULL, "Linux %s", host->release);

	if (explain_missing_btf(host, &why))
		add_explained(checkup, "btf", CHECK_FAIL, &why);
	else
		check_add(checkup, "btf", CHECK_OK, NULL, "the kernel describes its types");

	if (explain_lockdown(host, &why))
		add_explained(checkup, "lockdown", CHECK_FAIL, &why);
	else if (host->lockdown[0])
		check_add(checkup, "lockdown", CHECK_OK, NULL, "%s", host->lockdown);
	else
		check_add(checkup, "lockdown", CHECK_OK, NULL, "the kernel shows none");
}

static void check_privileges(struct checkup *checkup)
{
	const struct host *host = &checkup->host;
	struct explanation why;

	if (explain_missing_privileges(host, &why))
		add_explained(checkup, "capabilities", CHECK_FAIL, &why);
	else if (explain_hidden_processes(host, &why))
		add_explained(checkup, "capabilities", CHECK_WARN, &why);
	else
		check_add(checkup, "capabilities", CHECK_OK, NULL,
			  "CAP_BPF, CAP_PERFMON and CAP_SYS_PTRACE are there");
}

static void check_perf_events(struct checkup *checkup)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_PAGE_FAULTS };
	int cpu = cpu_list_next(&checkup->machine.kinds[0].cpus, -1);
	CLEANUP(closep) int fd = perf_open(&attr, -1, cpu, -1);
	long rate = checkup->host.max_sample_rate;
	struct cacheblame_error err;

	if (fd < 0) {
		diagnose_perf_open("page-faults", &attr, cpu, fd, &err);
		check_add_error(checkup, "perf-events", CHECK_FAIL, &err);
	} else if (rate > 0 && rate < LOW_SAMPLE_RATE) {
		check_add(
			checkup, "perf-events", CHECK_WARN,
			"try: sudo sysctl kernel.perf_event_max_sample_rate=100000",
			"kernel.perf_event_max_sample_rate is only %ld, so profiles get fewer samples, and a short -c is throttled. The kernel lowers it by itself when samples take long",
			rate);
	} else {
		check_add(checkup, "perf-events", CHECK_OK, NULL,
			  "a whole CPU can be counted, at kernel.perf_event_paranoid %ld",
			  checkup->host.paranoid);
	}
}

/* Hidden addresses read as 0, and so do the few per-CPU symbols that come first on x86. */
static bool kallsyms_has_addresses(void)
{
	CLEANUP(fclosep) FILE *file = fopen("/proc/kallsyms", "re");
	unsigned long long address = 0;
	char line[1024];

	for (int i = 0; file && i < 100 && !address && fgets(line, sizeof(line), file); i++)
		address = strtoull(line, NULL, 16);
	return address;
}

static void check_kernel_symbols(struct checkup *checkup)
{
	struct explanation why = {
		.cause = "/proc/kallsyms is missing or hidden",
		.remedy = "use a kernel built with CONFIG_KALLSYMS=y, with procfs unmasked",
	};

	if (kallsyms_has_addresses()) {
		check_add(checkup, "kernel-symbols", CHECK_OK, NULL,
			  "/proc/kallsyms has addresses, at kernel.kptr_restrict %ld",
			  checkup->host.kptr_restrict);
		return;
	}
	explain_hidden_kallsyms(&checkup->host, &why);
	check_add(checkup, "kernel-symbols", CHECK_WARN, why.remedy,
		  "kernel frames will have no names: %s", why.cause);
}

static void check_descriptors(struct checkup *checkup)
{
	unsigned long long needed = OTHER_DESCRIPTORS;
	struct rlimit limit = {};
	char remedy[128];

	for (int kind = 0; kind < checkup->machine.nr_kinds; kind++)
		needed += DESCRIPTORS_PER_CPU * cpu_list_count(&checkup->machine.kinds[kind].cpus);
	getrlimit(RLIMIT_NOFILE, &limit);
	snprintf(remedy, sizeof(remedy), "try: sudo prlimit --pid $$ --nofile=%llu",
		 MAX(needed, 65536));
	check_add(checkup, "descriptors", limit.rlim_max < needed ? CHECK_WARN : CHECK_OK,
		  limit.rlim_max < needed ? remedy : NULL,
		  "record needs up to %llu open files here, and the hard limit is %llu", needed,
		  (unsigned long long)limit.rlim_max);
}

/* Says so if another hierarchy tells more of the running processes apart. */
static bool check_other_hierarchies(struct checkup *checkup, const struct cgroup_mount *mount)
{
	CLEANUP(cgroup_survey_free) struct cgroup_survey survey = {};
	const struct cgroup_mount *finer;
	char remedy[64];

	if (cgroup_survey_begin(&survey, "", mount, NULL) || cgroup_survey_add_all(&survey))
		return false;
	finer = cgroup_survey_finest(&survey);
	if (!finer)
		return false;
	snprintf(remedy, sizeof(remedy), "try: --hierarchy %s", cgroup_mount_name(finer));
	check_add(checkup, "cgroups", CHECK_WARN, remedy,
		  "%s, at %s, lumps together processes that the %s hierarchy at %s tells apart",
		  cgroup_mount_name(mount), mount->directory, cgroup_mount_name(finer),
		  finer->directory);
	return true;
}

static void check_cgroups(struct checkup *checkup)
{
	struct cacheblame_error err;
	struct cgroup_mount mount;

	if (cgroup_mount_choose("", NULL, &mount, &err))
		check_add_error(checkup, "cgroups", CHECK_FAIL, &err);
	else if (!mount.directory[0])
		check_add(checkup, "cgroups", CHECK_WARN,
			  "try: sudo mount -t cgroup2 cgroup2 /sys/fs/cgroup",
			  "no hierarchy is mounted, so -G cannot find a cgroup");
	else if (check_other_hierarchies(checkup, &mount))
		return;
	else if (mount.controller)
		check_add(checkup, "cgroups", CHECK_OK, NULL, "v1, by the %s hierarchy at %s",
			  mount.controller, mount.directory);
	else
		check_add(checkup, "cgroups", CHECK_OK, NULL, "v2, at %s", mount.directory);
}

void check_system(struct checkup *checkup)
{
	check_kernel(checkup);
	check_privileges(checkup);
	check_perf_events(checkup);
	check_kernel_symbols(checkup);
	check_descriptors(checkup);
	check_cgroups(checkup);
}
