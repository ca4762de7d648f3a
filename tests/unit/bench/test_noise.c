// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include <ftw.h>
#include <limits.h>
#include <sys/stat.h>

#include "bench/run/conditions.h"
#include "bench/run/noise.h"

#define CPUS "sys/devices/system/cpu/"

static struct machine machine;
static struct warnings warnings;

static int make_root(void **state UNUSED)
{
	machine = (struct machine){ .root = "/tmp/cacheblame-test-XXXXXX" };
	return !mkdtemp(machine.root);
}

static int remove_entry(const char *path, const struct stat *file UNUSED, int type UNUSED,
			struct FTW *place UNUSED)
{
	return remove(path);
}

static int remove_root(void **state UNUSED)
{
	warnings_free(&warnings);
	return nftw(machine.root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *name, const char *text)
{
	CLEANUP(fclosep) FILE *file = NULL;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", machine.root, name);
	for (char *slash = path + strlen(machine.root); (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	file = fopen(path, "we");
	assert_non_null(file);
	fprintf(file, "%s\n", text);
}

static struct cpu_list cpus_of(const char *text)
{
	struct cpu_list cpus;

	assert_int_equal(cpu_list_parse(text, &cpus, NULL), 0);
	return cpus;
}

static void check(const char *text)
{
	struct cpu_list cpus = cpus_of(text);

	warnings_free(&warnings);
	noise_check_cpus(machine.root, &cpus, &warnings);
}

static int choose_among(const char *text)
{
	struct cpu_list cpus = cpus_of(text);

	return choose_cpu(&machine, &cpus);
}

TEST(only_the_cpus_in_use_are_warned_of)
{
	put(CPUS "cpu0/cpufreq/scaling_governor", "performance");
	put(CPUS "cpu0/topology/thread_siblings_list", "0");
	put(CPUS "cpu1/cpufreq/scaling_governor", "powersave");
	put(CPUS "cpu1/topology/thread_siblings_list", "1,9");
	check("0");
	assert_int_equal(warnings.list.len, 0);
	check("0-1");
	assert_true(warnings_have(&warnings, "governor") && warnings_have(&warnings, "smt"));
	assert_contains(warnings.list.at[0].message, "CPU 1 has the powersave governor");
}

TEST(turbo_is_found_by_either_switch)
{
	put(CPUS "intel_pstate/no_turbo", "0");
	check("0");
	assert_contains(warnings.list.at[0].message, "echo 1 | sudo tee /" CPUS "intel_pstate");
	put(CPUS "intel_pstate/no_turbo", "1");
	put(CPUS "cpufreq/boost", "0");
	check("0");
	assert_int_equal(warnings.list.len, 0);
	put(CPUS "cpufreq/boost", "1");
	check("0");
	assert_true(warnings_have(&warnings, "turbo"));
}

TEST(a_machine_is_busy_by_what_runs_now_and_not_by_its_load_average)
{
	struct crowd crowd = {};

	put(CPUS "online", "0-3");
	put("proc/loadavg", "9.00 9.00 9.00 1/200 4242");
	crowd_look(machine.root, &crowd);
	crowd_warn(machine.root, &crowd, &warnings);
	assert_int_equal(warnings.list.len, 0);
	put("proc/loadavg", "0.00 0.00 0.00 5/200 4242");
	crowd_look(machine.root, &crowd);
	crowd_warn(machine.root, &crowd, &warnings);
	assert_contains(warnings.list.at[0].message, "2.0 other tasks");
}

TEST(a_performance_core_is_chosen_on_hybrid_intel)
{
	machine.nr_kinds = 2;
	machine.kinds[0] = (struct cpu_kind){ .pmu = "cpu_core", .cpus = cpus_of("0-3") };
	machine.kinds[1] = (struct cpu_kind){ .pmu = "cpu_atom", .cpus = cpus_of("4-7") };
	assert_int_equal(choose_among("0-7"), 3);
	assert_int_equal(choose_among("5-6"), 6);
}

TEST(a_big_core_is_chosen_on_arm)
{
	machine.nr_kinds = 1;
	machine.kinds[0] = (struct cpu_kind){ .pmu = "armv8_pmuv3", .cpus = cpus_of("0-2") };
	put(CPUS "cpu0/cpu_capacity", "446");
	put(CPUS "cpu1/cpu_capacity", "1024");
	put(CPUS "cpu2/cpu_capacity", "446");
	assert_int_equal(choose_among("0-2"), 1);
}

#define WITH_ROOT(test) cmocka_unit_test_setup_teardown(test, make_root, remove_root)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_ROOT(only_the_cpus_in_use_are_warned_of),
		WITH_ROOT(turbo_is_found_by_either_switch),
		WITH_ROOT(a_machine_is_busy_by_what_runs_now_and_not_by_its_load_average),
		WITH_ROOT(a_performance_core_is_chosen_on_hybrid_intel),
		WITH_ROOT(a_big_core_is_chosen_on_arm),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
