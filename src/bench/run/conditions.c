// SPDX-License-Identifier: BSD-2-Clause
#include "bench/run/conditions.h"

#include <sys/personality.h>

#include "base/append.h"
#include "base/sysfile.h"

/* The environment lies above the stack, so its size decides which cache sets the stack uses. */
#define VARIABLES_STEP 128
#define BYTES_STEP 16384
#define PADDING "CACHEBLAME_PAD"
#define QUERY_PERSONALITY 0xffffffff

static long speed_of(const struct machine *machine, int cpu)
{
	int kind = machine_kind_of_cpu(machine, cpu);
	long capacity = 0;

	/* Intel's favoured cores differ in capacity too, and only its PMUs tell the kinds apart. */
	if (kind >= 0 && after_prefix(machine->kinds[kind].pmu, "cpu_"))
		return streq(machine->kinds[kind].pmu, "cpu_core");
	sysfile_read_long(&capacity, "%s/sys/devices/system/cpu/cpu%d/cpu_capacity", machine->root,
			  cpu);
	return capacity;
}

int choose_cpu(const struct machine *machine, const struct cpu_list *allowed)
{
	long fastest = -1;
	int chosen = -1;

	cpu_list_for_each(cpu, allowed) {
		long speed = speed_of(machine, cpu);

		if (speed >= fastest) {
			fastest = speed;
			chosen = cpu;
		}
	}
	return chosen;
}

/* By trying: a CPU outside our affinity, an isolated one say, may be ours for the asking. */
static int check_cpus(const struct cpu_list *wanted, const struct cpu_list *allowed,
		      struct cacheblame_error *err)
{
	struct cpu_list granted = {};

	if (!cpu_list_set_affinity(wanted))
		cpu_list_get_affinity(&granted);
	cpu_list_set_affinity(allowed);
	cpu_list_for_each(cpu, wanted) {
		if (!cpu_list_has(&granted, cpu))
			return fail(err, -ENODEV,
				    "-C: CPU %d is not online, or not in this process's cpuset",
				    cpu);
	}
	return 0;
}

static int choose_cpus(const struct condition_settings *settings, const struct machine *machine,
		       struct cpu_list *cpus, struct cacheblame_error *err)
{
	struct cpu_list allowed;
	int cpu, ret = cpu_list_get_affinity(&allowed);

	if (ret)
		return fail_errno(err, ret, "cannot tell which CPUs this process may use");
	if (settings->cpus)
		return cpu_list_parse(settings->cpus, cpus, err) ?: check_cpus(cpus, &allowed, err);
	cpu = settings->no_pin ? -1 : choose_cpu(machine, &allowed);
	if (cpu < 0)
		*cpus = allowed;
	else
		cpu_list_add(cpus, cpu);
	return 0;
}

static bool can_fix_addresses(void)
{
	int before = personality(QUERY_PERSONALITY);

	return before >= 0 && personality(before | ADDR_NO_RANDOMIZE) >= 0 &&
	       personality(before) >= 0;
}

int conditions_choose(const struct condition_settings *settings, const struct machine *machine,
		      struct conditions *conditions, struct warnings *warnings,
		      struct cacheblame_error *err)
{
	if (settings->cpus && settings->no_pin)
		return fail_usage(err, "-C and --no-pin exclude each other");
	*conditions = (struct conditions){
		.pinned = !settings->no_pin,
		.fixed_addresses = !settings->aslr && can_fix_addresses(),
		.fixed_environment = !settings->no_pad,
	};
	if (!settings->aslr && !conditions->fixed_addresses)
		must_warn(warnings, "aslr",
			  "address randomisation cannot be turned off here, as under a container's "
			  "seccomp filter, so misses vary more from run to run");
	return choose_cpus(settings, machine, &conditions->cpus, err);
}

static size_t measure_environment(size_t *bytes)
{
	size_t count = 0;

	for (*bytes = 0; environ && environ[count]; count++)
		*bytes += strlen(environ[count]) + 1;
	return count;
}

/* Both the number of variables and their bytes, since each variable also takes a pointer. */
static int pad_environment(void)
{
	char text[BYTES_STEP];
	size_t bytes, missing;

	if (setenv(PADDING, "", 1))
		return -errno;
	for (int i = 0; measure_environment(&bytes) % VARIABLES_STEP; i++) {
		snprintf(text, sizeof(text), PADDING "%d", i);
		if (setenv(text, "", 0))
			return -errno;
	}
	missing = roundup(bytes, BYTES_STEP) - bytes;
	memset(text, '.', missing);
	text[missing] = '\0';
	return setenv(PADDING, text, 1) ? -errno : 0;
}

int conditions_apply(const void *context, struct cacheblame_error *err)
{
	const struct conditions *conditions = context;
	int ret = conditions->pinned ? cpu_list_set_affinity(&conditions->cpus) : 0;

	if (ret)
		return fail_errno(err, ret, "cannot pin the command to its CPUs");
	if (conditions->fixed_addresses &&
	    personality(personality(QUERY_PERSONALITY) | ADDR_NO_RANDOMIZE) < 0)
		return fail_errno(err, -errno, "cannot turn off address randomisation");
	ret = conditions->fixed_environment ? pad_environment() : 0;
	return ret ? fail_errno(err, ret, "cannot pad the environment") : 0;
}

void conditions_describe(const struct conditions *conditions, char *text, size_t size)
{
	int count = cpu_list_count(&conditions->cpus);

	append(text, size, "%s %d CPU%s, ASLR %s, %s environment",
	       conditions->pinned ? "pinned to" : "free on", count, count == 1 ? "" : "s",
	       conditions->fixed_addresses ? "off" : "on",
	       conditions->fixed_environment ? "fixed-size" : "unpadded");
}
