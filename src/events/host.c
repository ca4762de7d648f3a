// SPDX-License-Identifier: BSD-2-Clause
#include "events/host.h"

#include <inttypes.h>

#include "base/sysfile.h"
#include "events/machine.h"

#define PLAIN_IN_SHELL "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./"

static long read_setting(const char *root, const char *name)
{
	long value = SETTING_UNKNOWN;

	sysfile_read_long(&value, "%s/proc/sys/kernel/%s", root, name);
	return value;
}

static void read_status(const char *root, struct host *host)
{
	CLEANUP(fclosep) FILE *file = NULL;
	CLEANUP(freep) char *line = NULL;
	char path[PATH_MAX];
	size_t size = 0;
	int mode = 0;

	host->capabilities = UINT64_MAX;
	snprintf(path, sizeof(path), "%s/proc/self/status", root);
	file = fopen(path, "re");
	while (file && getline(&line, &size, file) > 0) {
		sscanf(line, "CapEff: %" SCNx64, &host->capabilities);
		sscanf(line, "Seccomp: %d", &mode);
	}
	host->seccomp = mode;
}

/* Only the first user namespace has every id. */
static bool in_user_namespace(const char *root)
{
	unsigned long count = 0;
	char map[4096];

	if (sysfile_read(map, sizeof(map), "%s/proc/self/uid_map", root) == -ENOENT)
		return false;
	sscanf(map, "%*u %*u %lu", &count);
	return count != UINT32_MAX;
}

static void read_lockdown(const char *root, struct host *host)
{
	char modes[128];
	const char *chosen;

	sysfile_read(modes, sizeof(modes), "%s/sys/kernel/security/lockdown", root);
	chosen = strchr(modes, '[');
	if (chosen)
		sscanf(chosen, "[%31[a-z]", host->lockdown);
}

static void read_program(const char *root, struct host *host)
{
	char path[PATH_MAX];
	ssize_t length;

	snprintf(path, sizeof(path), "%s/proc/self/exe", root);
	length = readlink(path, host->program, sizeof(host->program) - 1);
	if (length <= 0 || length > 200 || host->program[strspn(host->program, PLAIN_IN_SHELL)])
		snprintf(host->program, sizeof(host->program), "\"$(command -v cacheblame)\"");
}

/* Arm CPUs do not say that they are virtual, but the firmware's tables may. */
static bool firmware_is_virtual(const char *root, const char *vendor)
{
	char text[128];

	sysfile_read(text, sizeof(text), "%s/sys/firmware/devicetree/base/compatible", root);
	if (streq(text, "linux,dummy-virt") || streq(vendor, "QEMU"))
		return true;
	sysfile_read(text, sizeof(text), "%s/sys/class/dmi/id/product_name", root);
	if (streq(vendor, "Amazon EC2"))
		return !strstr(text, "metal");
	return strstr(text, "Virtual") || streq(text, "Google Compute Engine");
}

static bool has_mediated_pmu(const char *root, const char *module)
{
	char value[8];

	sysfile_read(value, sizeof(value), "%s/sys/module/%s/parameters/enable_mediated_pmu", root,
		     module);
	return streq(value, "Y");
}

void host_read(const char *root, struct host *host)
{
	struct machine machine;
	char path[PATH_MAX];

	*host = (struct host){
		.paranoid = read_setting(root, "perf_event_paranoid"),
		.kptr_restrict = read_setting(root, "kptr_restrict"),
		.nmi_watchdog = read_setting(root, "nmi_watchdog"),
		.max_sample_rate = read_setting(root, "perf_event_max_sample_rate"),
		.user_namespace = in_user_namespace(root),
		.mediated_pmu =
			has_mediated_pmu(root, "kvm_intel") || has_mediated_pmu(root, "kvm_amd"),
	};
	read_status(root, host);
	read_lockdown(root, host);
	read_program(root, host);
	sysfile_read(host->release, sizeof(host->release), "%s/proc/sys/kernel/osrelease", root);
	sysfile_read(host->vendor, sizeof(host->vendor), "%s/sys/class/dmi/id/sys_vendor", root);
	snprintf(path, sizeof(path), "%s/sys/kernel/btf/vmlinux", root);
	host->has_btf = access(path, F_OK) == 0;

	machine_read(root, &machine, NULL);
	host->has_pmu = machine.has_pmu;
	host->virtual = machine.kinds[0].model.hypervisor ||
			firmware_is_virtual(root, host->vendor);
}

bool host_capable(const struct host *host, int capability)
{
	uint64_t enough = UINT64_C(1) << capability;

	if (capability == CAP_BPF || capability == CAP_PERFMON)
		enough |= UINT64_C(1) << CAP_SYS_ADMIN;
	return !host->user_namespace && host->capabilities & enough;
}

bool host_kernel_before(const struct host *host, int major, int minor)
{
	int its_major, its_minor;

	return sscanf(host->release, "%d.%d", &its_major, &its_minor) == 2 &&
	       (its_major < major || (its_major == major && its_minor < minor));
}
