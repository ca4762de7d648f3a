// SPDX-License-Identifier: BSD-2-Clause
#include "events/cpu_model.h"

#include <limits.h>

#define ARM_IMPLEMENTER 0x41

struct cpuinfo {
	char vendor[32];
	long family, model;
	long implementer, part;
	bool hypervisor;
};

static const struct intel_design {
	const char *name;
	enum cpu_family family;
	enum cpu_family efficiency_cores;
	uint8_t models[8];
	bool from_ice_lake;
} intel_designs[] = {
	{ "Haswell", FAMILY_INTEL_CLIENT, 0, { 0x3c, 0x45, 0x46 }, false },
	{ "Haswell server", FAMILY_HASWELL_SERVER, 0, { 0x3f }, false },
	{ "Broadwell", FAMILY_INTEL_CLIENT, 0, { 0x3d, 0x47 }, false },
	{ "Broadwell server", FAMILY_HASWELL_SERVER, 0, { 0x4f, 0x56 }, false },
	{ "Skylake", FAMILY_INTEL_CLIENT, 0, { 0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6 }, false },
	{ "Skylake server", FAMILY_INTEL_SERVER, 0, { 0x55 }, false },
	{ "Ice Lake", FAMILY_INTEL_CLIENT, 0, { 0x7d, 0x7e }, true },
	{ "Ice Lake server", FAMILY_INTEL_SERVER, 0, { 0x6a, 0x6c }, true },
	{ "Tiger Lake", FAMILY_INTEL_CLIENT, 0, { 0x8c, 0x8d }, true },
	{ "Rocket Lake", FAMILY_INTEL_CLIENT, 0, { 0xa7 }, true },
	{ "Sapphire Rapids", FAMILY_INTEL_SERVER, 0, { 0x8f }, true },
	{ "Emerald Rapids", FAMILY_INTEL_SERVER, 0, { 0xcf }, true },
	{ "Granite Rapids", FAMILY_INTEL_SERVER, 0, { 0xad, 0xae }, true },
	{ "Alder Lake", FAMILY_INTEL_CLIENT, FAMILY_GRACEMONT, { 0x97, 0x9a }, true },
	{ "Raptor Lake", FAMILY_INTEL_CLIENT, FAMILY_GRACEMONT, { 0xb7, 0xba, 0xbf }, true },
	{ "Meteor Lake", FAMILY_INTEL_CLIENT, FAMILY_CRESTMONT, { 0xaa, 0xac }, true },
	{ "Goldmont", FAMILY_GOLDMONT, 0, { 0x5c, 0x5f, 0x7a }, false },
	{ "Tremont", FAMILY_GOLDMONT, 0, { 0x86, 0x96, 0x9c }, false },
	{ "Alder Lake N", FAMILY_GRACEMONT, 0, { 0xbe }, false },
	{ "Sierra Forest", FAMILY_CRESTMONT_SERVER, 0, { 0xaf }, false },
	{ "Grand Ridge", FAMILY_CRESTMONT_SERVER, 0, { 0xb6 }, false },
};

/* The first row that holds the model applies. */
static const struct amd_design {
	const char *name;
	enum cpu_family family;
	uint8_t cpu_family, first_model, last_model;
} amd_designs[] = {
	{ "Zen 1", FAMILY_ZEN1, 0x17, 0x00, 0x2f }, { "Zen 2", FAMILY_ZEN2, 0x17, 0x30, 0xff },
	{ "Zen 3", FAMILY_ZEN3, 0x19, 0x00, 0x0f }, { "Zen 3", FAMILY_ZEN3, 0x19, 0x20, 0x2f },
	{ "Zen 3", FAMILY_ZEN3, 0x19, 0x40, 0x5f }, { "Zen 4", FAMILY_ZEN4, 0x19, 0x00, 0xff },
	{ "Zen 5", FAMILY_ZEN4, 0x1a, 0x00, 0x2f }, { "Zen 5", FAMILY_ZEN4, 0x1a, 0x40, 0x4f },
	{ "Zen 5", FAMILY_ZEN4, 0x1a, 0x60, 0x7f },
};

static const struct arm_design {
	const char *name;
	uint16_t part;
} arm_designs[] = {
	{ "Cortex-A53", 0xd03 },  { "Cortex-A55", 0xd05 },  { "Cortex-A72", 0xd08 },
	{ "Cortex-A76", 0xd0b },  { "Cortex-A78", 0xd41 },  { "Neoverse N1", 0xd0c },
	{ "Neoverse N2", 0xd49 }, { "Neoverse N3", 0xd8e }, { "Neoverse V1", 0xd40 },
	{ "Neoverse V2", 0xd4f }, { "Neoverse V3", 0xd84 },
};

static void read_field(const char *key, const char *value, struct cpuinfo *info)
{
	if (streq(key, "vendor_id"))
		sscanf(value, "%31s", info->vendor);
	else if (streq(key, "cpu family"))
		info->family = strtol(value, NULL, 0);
	else if (streq(key, "model"))
		info->model = strtol(value, NULL, 0);
	else if (streq(key, "CPU implementer"))
		info->implementer = strtol(value, NULL, 0);
	else if (streq(key, "CPU part"))
		info->part = strtol(value, NULL, 0);
	else if (streq(key, "flags"))
		info->hypervisor = strstr(value, " hypervisor");
}

/* Stops after the CPU's own entry: the kernel takes long over all of a big machine's. */
static void read_cpuinfo(const char *root, int cpu, struct cpuinfo *info)
{
	CLEANUP(fclosep) FILE *file = NULL;
	CLEANUP(freep) char *line = NULL;
	char path[PATH_MAX];
	bool inside = false;
	size_t size = 0;

	snprintf(path, sizeof(path), "%s/proc/cpuinfo", root);
	file = fopen(path, "re");
	while (file && getline(&line, &size, file) > 0) {
		char *colon = strchr(line, ':'), *end = colon;

		if (!colon)
			continue;
		while (end > line && (end[-1] == ' ' || end[-1] == '\t'))
			end--;
		*end = '\0';
		if (!streq(line, "processor")) {
			if (inside)
				read_field(line, colon + 1, info);
		} else if (inside) {
			return;
		} else {
			inside = strtol(colon + 1, NULL, 10) >= cpu;
		}
	}
}

static void identify_intel(const struct cpuinfo *info, const char *pmu, struct cpu_model *model)
{
	bool efficiency = streq(pmu, "cpu_atom");
	const char *core = efficiency ? " E-core" : "";

	if (streq(pmu, "cpu_core"))
		core = " P-core";
	model->family = FAMILY_INTEL_OTHER;
	snprintf(model->name, sizeof(model->name), "Intel family %ld model %#lx%s", info->family,
		 info->model, core);
	if (info->family != 6 || info->model <= 0 || info->model > UINT8_MAX)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(intel_designs); i++) {
		const struct intel_design *design = &intel_designs[i];

		if (!memchr(design->models, (int)info->model, sizeof(design->models)))
			continue;
		model->family = efficiency && design->efficiency_cores ? design->efficiency_cores
								       : design->family;
		model->from_ice_lake = design->from_ice_lake;
		snprintf(model->name, sizeof(model->name), "Intel %s%s", design->name, core);
	}
}

static void identify_amd(const struct cpuinfo *info, struct cpu_model *model)
{
	for (size_t i = 0; i < ARRAY_SIZE(amd_designs); i++) {
		const struct amd_design *design = &amd_designs[i];

		if (info->family == design->cpu_family && info->model >= design->first_model &&
		    info->model <= design->last_model) {
			model->family = design->family;
			snprintf(model->name, sizeof(model->name), "AMD %s", design->name);
			return;
		}
	}
	/* Families with an L3 cache. Below them are the made-up models of emulators. */
	if (info->family >= 0x10)
		model->family = FAMILY_AMD_OTHER;
}

static void identify_arm(const struct cpuinfo *info, struct cpu_model *model)
{
	model->family = FAMILY_ARM;
	snprintf(model->name, sizeof(model->name), "Arm implementer %#lx part %#lx",
		 info->implementer, info->part);
	for (size_t i = 0; i < ARRAY_SIZE(arm_designs); i++) {
		if (info->implementer == ARM_IMPLEMENTER && info->part == arm_designs[i].part)
			snprintf(model->name, sizeof(model->name), "Arm %s", arm_designs[i].name);
	}
}

void cpu_model_read(const char *root, int cpu, const char *pmu, struct cpu_model *model)
{
	struct cpuinfo info = {};

	read_cpuinfo(root, cpu, &info);
	*model = (struct cpu_model){
		.family = FAMILY_UNKNOWN,
		.name = "unknown CPU",
		.hypervisor = info.hypervisor,
	};
	if (info.vendor[0])
		snprintf(model->name, sizeof(model->name), "%s family %#x model %#x", info.vendor,
			 (uint8_t)info.family, (uint8_t)info.model);
	if (streq(info.vendor, "GenuineIntel"))
		identify_intel(&info, pmu, model);
	else if (streq(info.vendor, "AuthenticAMD") || streq(info.vendor, "HygonGenuine"))
		identify_amd(&info, model);
	else if (info.implementer)
		identify_arm(&info, model);
}
