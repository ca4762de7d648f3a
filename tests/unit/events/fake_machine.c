// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/events/fake_machine.h"

#include <err.h>
#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/stat.h>

#include "base/append.h"
#include "events/machine.h"

static char root[256];
static char cpuinfo[8192];

static int remove_entry(const char *path, const struct stat *status UNUSED, int type UNUSED,
			struct FTW *walk UNUSED)
{
	return remove(path);
}

void fake_remove(const char *path)
{
	char whole[PATH_MAX];

	snprintf(whole, sizeof(whole), "%s%s", root, path);
	if (root[0] && nftw(whole, remove_entry, 16, FTW_DEPTH | FTW_PHYS))
		err(1, "%s", whole);
}

static void remove_root(void)
{
	fake_remove("");
}

void fake_file(const char *path, const char *format, ...)
{
	CLEANUP(fclosep) FILE *file = NULL;
	char whole[PATH_MAX];
	va_list args;

	snprintf(whole, sizeof(whole), "%s%s", root, path);
	for (char *slash = whole + strlen(root); (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(whole, 0700);
		*slash = '/';
	}
	file = fopen(whole, "we");
	if (!file)
		err(1, "%s", whole);
	va_start(args, format);
	vfprintf(file, format, args);
	va_end(args);
	fputc('\n', file);
}

void fake_pmu_file(const char *pmu, const char *name, const char *text)
{
	char path[512];

	snprintf(path, sizeof(path), PMU_DIRECTORY "/%s/%s", pmu, name);
	fake_file(path, "%s", text);
}

static void add_pmu(const char *pmu, int type, const char *cpus)
{
	char number[16];

	snprintf(number, sizeof(number), "%d", type);
	fake_pmu_file(pmu, "type", number);
	if (cpus)
		fake_pmu_file(pmu, "cpus", cpus);
}

static void begin(int nr_cpus)
{
	if (!root[0])
		atexit(remove_root);
	remove_root();
	snprintf(root, sizeof(root), "%s/cacheblame-machine-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	if (!mkdtemp(root))
		err(1, "%s", root);
	cpuinfo[0] = '\0';
	fake_file("/sys/devices/system/cpu/online", "0-%d", nr_cpus - 1);
	add_pmu("software", 1, NULL);
	add_pmu("tracepoint", 2, NULL);
}

static void begin_x86(int nr_cpus, const char *vendor, int family, int model, const char *flags)
{
	begin(nr_cpus);
	for (int cpu = 0; cpu < nr_cpus; cpu++)
		append(cpuinfo, sizeof(cpuinfo),
		       "processor\t: %d\nvendor_id\t: %s\ncpu family\t: %d\nmodel\t\t: %d\n"
		       "model name\t: 9000 Plus\nflags\t\t: fpu tsc%s\npower management:\n\n",
		       cpu, vendor, family, model, flags);
	fake_file("/proc/cpuinfo", "%s", cpuinfo);
	add_pmu("msr", 11, NULL);
	fake_pmu_file("msr", "format/event", "config:0-63");
	fake_pmu_file("msr", "events/smi", "event=0x04");
	add_pmu("power", 12, NULL);
	fake_pmu_file("power", "cpumask", "0");
	fake_pmu_file("power", "format/event", "config:0-7");
	fake_pmu_file("power", "events/energy-pkg", "event=0x02");
	fake_pmu_file("power", "events/energy-pkg.unit", "Joules");
}

static void add_x86_pmu(const char *pmu, int type, const char *cpus, const char *event_format)
{
	add_pmu(pmu, type, cpus);
	fake_pmu_file(pmu, "format/event", event_format);
	fake_pmu_file(pmu, "format/umask", "config:8-15");
	fake_pmu_file(pmu, "format/inv", "config:23");
	fake_pmu_file(pmu, "format/cmask", "config:24-31");
}

static void add_intel_pmu(const char *pmu, int type, const char *cpus, const char *mem_loads)
{
	add_x86_pmu(pmu, type, cpus, "config:0-7");
	fake_pmu_file(pmu, "format/ldlat", "config1:0-15");
	fake_pmu_file(pmu, "format/offcore_rsp", "config1:0-63");
	fake_pmu_file(pmu, "events/cache-misses", "event=0x2e,umask=0x41");
	fake_pmu_file(pmu, "events/mem-loads", mem_loads);
}

const char *fake_intel(int model)
{
	begin_x86(4, "GenuineIntel", 6, model, "");
	add_intel_pmu("cpu", 4, NULL, "event=0xcd,umask=0x1,ldlat=3");
	return root;
}

const char *fake_hybrid_intel(int model)
{
	begin_x86(8, "GenuineIntel", 6, model, "");
	add_intel_pmu("cpu_core", 4, "0-3", "event=0xcd,umask=0x1,ldlat=3");
	add_intel_pmu("cpu_atom", ATOM_TYPE, "4-7", "event=0xd0,umask=0x5,ldlat=3");
	fake_pmu_file("cpu_core", "events/slots", "event=0x00,umask=0x4");
	return root;
}

const char *fake_amd(int family, int model)
{
	begin_x86(4, "AuthenticAMD", family, model, "");
	add_x86_pmu("cpu", 4, NULL, "config:0-7,32-35");
	return root;
}

const char *fake_guest_without_pmu(void)
{
	begin_x86(4, "GenuineIntel", 6, 0x6a, " hypervisor");
	fake_file("/proc/self/status", "Name:\tcacheblame\nCapEff:\t000001ffffffffff\nSeccomp:\t0");
	fake_file("/proc/self/uid_map", "         0          0 4294967295");
	fake_file("/proc/sys/kernel/osrelease", "6.1.0-28-amd64");
	fake_file("/proc/sys/kernel/perf_event_paranoid", "2");
	fake_file("/proc/sys/kernel/perf_event_max_sample_rate", "100000");
	fake_file("/proc/sys/kernel/kptr_restrict", "0");
	fake_file("/sys/kernel/btf/vmlinux", "BTF");
	return root;
}

/* Adds four CPUs from `first` on, and their PMU. The numbers are the architecture's. */
static void add_arm_cpus(int first, int part, const char *pmu, int type, const char *events)
{
	static const struct {
		const char *name, *terms;
	} known[] = {
		{ "l2d_cache", "event=0x0016" },   { "l2d_cache_refill", "event=0x0017" },
		{ "l3d_cache", "event=0x002b" },   { "l3d_cache_refill", "event=0x002a" },
		{ "ll_cache_rd", "event=0x0036" }, { "ll_cache_miss_rd", "event=0x0037" },
	};
	char text[64], padded[256];

	for (int cpu = first; cpu < first + 4; cpu++)
		append(cpuinfo, sizeof(cpuinfo),
		       "processor\t: %d\nBogoMIPS\t: 50.00\nCPU implementer\t: 0x41\n"
		       "CPU architecture: 8\nCPU part\t: %#x\nCPU revision\t: 1\n\n",
		       cpu, part);
	fake_file("/proc/cpuinfo", "%s", cpuinfo);
	snprintf(text, sizeof(text), "%d-%d", first, first + 3);
	add_pmu(pmu, type, text);
	fake_pmu_file(pmu, "format/event", "config:0-15");
	fake_pmu_file(pmu, "events/l1d_cache", "event=0x0004");
	fake_pmu_file(pmu, "events/l1d_cache_refill", "event=0x0003");
	snprintf(padded, sizeof(padded), " %s ", events);
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		snprintf(text, sizeof(text), " %s ", known[i].name);
		if (!strstr(padded, text))
			continue;
		snprintf(text, sizeof(text), "events/%s", known[i].name);
		fake_pmu_file(pmu, text, known[i].terms);
	}
}

const char *fake_arm(int part, const char *events)
{
	begin(4);
	add_arm_cpus(0, part, "armv8_pmuv3_0", FIRST_ARM_TYPE, events);
	return root;
}

const char *fake_big_little(const char *little_events, const char *big_events)
{
	begin(8);
	add_arm_cpus(0, CORTEX_A55, "armv8_cortex_a55", FIRST_ARM_TYPE, little_events);
	add_arm_cpus(4, CORTEX_A76, "armv8_cortex_a76", SECOND_ARM_TYPE, big_events);
	return root;
}
