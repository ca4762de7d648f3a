// SPDX-License-Identifier: BSD-2-Clause
#include "events/machine.h"

#include <limits.h>
#include <linux/perf_event.h>

#include "base/sysfile.h"

struct pmu_search {
	struct machine *machine;
	struct cpu_list online;
};

static int read_pmu_cpus(const char *root, const char *pmu, struct cpu_list *cpus)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s" PMU_DIRECTORY "/%s/cpus", root, pmu);
	return cpu_list_read(path, cpus, NULL);
}

/* A core PMU is called "cpu", or else it lists its CPUs. */
static int add_if_core(const char *pmu, void *context)
{
	struct pmu_search *search = context;
	struct machine *machine = search->machine;
	struct cpu_kind kind = {};

	if (machine->nr_kinds == CPU_KIND_LIMIT || pmu_type(machine->root, pmu, &kind.type))
		return 0;
	if (streq(pmu, "cpu"))
		kind.cpus = search->online;
	else if (read_pmu_cpus(machine->root, pmu, &kind.cpus))
		return 0;
	cpu_list_intersect(&kind.cpus, &search->online);
	sysfile_read_long(&kind.branch_depth, "%s" PMU_DIRECTORY "/%s/caps/branches", machine->root,
			  pmu);
	snprintf(kind.pmu, sizeof(kind.pmu), "%s", pmu);
	machine->kinds[machine->nr_kinds++] = kind;
	return 0;
}

/* A kind whose CPUs are all offline comes last. */
static int compare_kinds(const void *left, const void *right)
{
	const struct cpu_kind *a = left, *b = right;

	return COMPARE((unsigned int)cpu_list_next(&a->cpus, -1),
		       (unsigned int)cpu_list_next(&b->cpus, -1));
}

int machine_read(const char *root, struct machine *machine, struct cacheblame_error *err)
{
	struct pmu_search search = { .machine = machine };
	int ret;

	*machine = (struct machine){};
	if (snprintf(machine->root, sizeof(machine->root), "%s", root) >=
	    (int)sizeof(machine->root))
		return fail_errno(err, -ENAMETOOLONG, "cannot read a machine's description");
	ret = cpu_list_of_system(root, "online", &search.online, err);
	if (ret)
		return ret;
	if (pmu_for_each(root, add_if_core, &search))
		return fail_no_memory(err);

	machine->has_pmu = machine->nr_kinds > 0;
	if (!machine->has_pmu) {
		machine->kinds[machine->nr_kinds++] = (struct cpu_kind){
			.pmu = "cpu",
			.type = PERF_TYPE_RAW,
			.cpus = search.online,
		};
	}
	qsort(machine->kinds, machine->nr_kinds, sizeof(machine->kinds[0]), compare_kinds);
	for (int i = 0; i < machine->nr_kinds; i++) {
		struct cpu_kind *kind = &machine->kinds[i];

		cpu_model_read(root, cpu_list_next(&kind->cpus, -1), kind->pmu, &kind->model);
	}
	return 0;
}

int machine_kind_of_cpu(const struct machine *machine, int cpu)
{
	struct cpu_list now;

	if (machine->nr_kinds == 1)
		return 0;
	for (int i = 0; i < machine->nr_kinds; i++) {
		if (cpu_list_has(&machine->kinds[i].cpus, cpu))
			return i;
	}
	for (int i = 0; i < machine->nr_kinds; i++) {
		if (!read_pmu_cpus(machine->root, machine->kinds[i].pmu, &now) &&
		    cpu_list_has(&now, cpu))
			return i;
	}
	return -1;
}

/* Arm's is an NMI only with pseudo-NMIs, which few kernels are booted with. */
bool machine_masks_overflows(const struct machine *machine)
{
	return machine->kinds[0].model.family == FAMILY_ARM;
}

int machine_kind_of_pmu(const struct machine *machine, const char *pmu)
{
	for (int i = 0; i < machine->nr_kinds; i++) {
		if (streq(machine->kinds[i].pmu, pmu))
			return i;
	}
	return -1;
}
