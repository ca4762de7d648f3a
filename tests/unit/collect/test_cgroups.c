// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "collect/cgroup/choose.h"
#include "collect/cgroup/find.h"
#include "collect/cgroup/names.h"
#include "collect/cgroup/survey.h"
#include "tests/unit/events/fake_machine.h"

#define ID_TAIL "00112233445566778899aabbccddeeff00112233445566778899aabbccdd"
#define V1_CPU "31 25 0:27 / /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
#define V1_CPUSET "32 25 0:28 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
#define V2 "30 25 0:26 / /sys/fs/cgroup/unified rw shared:5 - cgroup2 cgroup2 rw\n"

static struct cgroup_mount mount;
static struct cacheblame_error err;

static const char *find_mount(const char *mountinfo)
{
	const char *root = fake_intel(85);

	fake_file("/proc/self/mountinfo", "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n%s", mountinfo);
	fake_file("/proc/self/cgroup", "7:cpuset:/\n4:cpu,cpuacct:/user\n0::/\n");
	assert_int_equal(cgroup_mount_choose(root, NULL, &mount, &err), 0);
	return root;
}

TEST(version_2_wins_on_a_hybrid_host)
{
	find_mount(V1_CPU V2);
	assert_string_equal(mount.directory, "/sys/fs/cgroup/unified");
	assert_null(mount.controller);
	assert_int_equal(mount.hierarchy_id, 0);
}

TEST(a_version_1_host_is_accounted_by_a_controller_that_containers_use)
{
	find_mount(V1_CPUSET V1_CPU);
	assert_string_equal(mount.controller, "cpuacct");
	assert_int_equal(mount.hierarchy_id, 4);
	find_mount(V1_CPUSET);
	assert_string_equal(mount.directory, "");
}

TEST(the_widest_view_is_taken_and_its_path_unescaped)
{
	find_mount("30 25 0:26 /pod /my\\040cgroups rw - cgroup2 cgroup2 rw\n"
		   "31 25 0:26 /pod/one /narrow rw - cgroup2 cgroup2 rw\n");
	assert_string_equal(mount.directory, "/my cgroups");
	assert_string_equal(mount.top, "/pod");
}

/* The name of the hierarchy that is chosen on a hybrid host, or the error. */
static const char *chosen(const char *name, const char *first, const char *second)
{
	const char *const cgroups[] = { first, second };
	const struct cacheblame_session_opts opts = { .cgroup_hierarchy = name,
						      .cgroups = cgroups,
						      .nr_cgroups = !!first + !!second };
	const char *root = find_mount(V1_CPUSET V1_CPU V2);

	return cgroup_mount_choose(root, &opts, &mount, &err) ? err.message
							      : cgroup_mount_name(&mount);
}

TEST(a_hierarchy_is_chosen_by_version_controller_or_path)
{
	assert_string_equal(chosen(NULL, "/job", "nginx"), "v2");
	assert_string_equal(chosen("v2", NULL, NULL), "v2");
	assert_string_equal(chosen("v1", NULL, NULL), "cpuacct");
	assert_string_equal(chosen("cpu", NULL, NULL), "cpuacct");
	assert_string_equal(chosen("cpuset", "/job", NULL), "cpuset");
	assert_int_equal(mount.hierarchy_id, 7);
	assert_string_equal(chosen(NULL, "/job", "/sys/fs/cgroup/cpu,cpuacct/job"), "cpuacct");
	assert_string_equal(chosen("v1", "/sys/fs/cgroup/cpuset/job", NULL), "cpuset");
}

TEST(a_hierarchy_that_is_missing_or_contradicted_is_refused)
{
	assert_contains(chosen("memory", NULL, NULL), "is not mounted");
	assert_contains(err.remedy, "v2, cpuacct, cpuset");
	assert_contains(chosen("v3", NULL, NULL), "is not v2, v1 or a controller");
	assert_contains(chosen("v2", "/sys/fs/cgroup/cpuset/job", NULL), "is not in the hierarchy");
	assert_contains(chosen(NULL, "/sys/fs/cgroup/cpuset/job", "/sys/fs/cgroup/unified/job"),
			"different hierarchies");
}

static const char *finest_after(struct cgroup_survey *survey, int pid, const char *v2,
				const char *cpu, bool runs_a_program)
{
	const struct cgroup_mount *finest;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/cgroup", pid);
	fake_file(path, "7:cpuset:/\n4:cpu,cpuacct:%s\n0::%s\n", cpu, v2);
	snprintf(path, sizeof(path), "/proc/%d/exe", pid);
	if (runs_a_program)
		fake_file(path, "%s", "");
	assert_int_equal(cgroup_survey_add_all(survey), 0);
	finest = cgroup_survey_finest(survey);
	return finest ? cgroup_mount_name(finest) : "none";
}

TEST(a_survey_finds_the_hierarchy_that_splits_a_cgroup_of_the_one_in_use)
{
	CLEANUP(cgroup_survey_free) struct cgroup_survey survey = {};
	const char *root = find_mount(V1_CPUSET V1_CPU V2);

	assert_int_equal(cgroup_survey_begin(&survey, root, &mount, &err), 0);
	assert_string_equal(finest_after(&survey, 1, "/ssh.service", "/ssh", true), "none");
	assert_string_equal(finest_after(&survey, 2, "/docker.service", "/docker/a", true), "none");
	assert_string_equal(finest_after(&survey, 3, "/docker.service", "/", false), "none");
	assert_string_equal(finest_after(&survey, 4, "/docker.service", "/docker/b", true),
			    "cpuacct");
}

static void fake_hierarchy(void)
{
	const char *root = fake_intel(85);

	mount = (struct cgroup_mount){ .top = "/" };
	snprintf(mount.directory, sizeof(mount.directory), "%s/cgroup", root);
	fake_file("/cgroup/system.slice/nginx.service/cgroup.procs", "%s", "");
	fake_file("/cgroup/system.slice/docker-abcd" ID_TAIL ".scope/init/cgroup.procs", "%s", "");
	fake_file("/cgroup/machine.slice/libpod-conmon-ab99" ID_TAIL ".scope/cgroup.procs", "%s",
		  "");
	fake_file("/cgroup/machine.slice/libpod-ab99" ID_TAIL ".scope/cgroup.procs", "%s", "");
}

static const char *path_of(const char *spec)
{
	static struct cgroup_found found;

	return cgroup_find(&mount, spec, &found, &err) ? err.message : found.path;
}

TEST(a_cgroup_is_found_by_path_unit_or_container_id)
{
	char under_mount[2 * PATH_MAX];

	fake_hierarchy();
	snprintf(under_mount, sizeof(under_mount), "%s/system.slice/", mount.directory);
	assert_string_equal(path_of("/"), "/");
	assert_string_equal(path_of("system.slice"), "/system.slice");
	assert_string_equal(path_of(under_mount), "/system.slice");
	assert_string_equal(path_of("nginx"), "/system.slice/nginx.service");
	assert_string_equal(path_of("nginx.service"), "/system.slice/nginx.service");
	assert_string_equal(path_of("abc"), "/system.slice/docker-abcd" ID_TAIL ".scope");
	assert_string_equal(path_of("ab99"), "/machine.slice/libpod-ab99" ID_TAIL ".scope");
}

TEST(what_is_ambiguous_missing_or_outside_is_refused)
{
	fake_hierarchy();
	assert_contains(path_of("ab"), "matches both");
	assert_contains(path_of("ngin"), "there is no cgroup");
	assert_contains(path_of("0011"), "there is no cgroup");
	assert_contains(path_of("/.."), "there is no cgroup");
	assert_contains(path_of("system.slice/nginx.service/cgroup.procs"), "there is no cgroup");
}

TEST(a_removed_cgroup_keeps_its_path_while_it_is_in_use)
{
	CLEANUP(cgroup_names_free) struct cgroup_names names = {};

	assert_int_equal(cgroup_names_add(&names, 20, 1, "job"), 0);
	assert_int_equal(cgroup_names_add(&names, 21, 20, "step"), 0);
	cgroup_names_note_removed(&names, 21);
	for (int report = 0; report < 3; report++) {
		cgroup_names_sweep(&names);
		assert_string_equal(cgroup_names_path(&names, 21), "/job/step");
	}
	cgroup_names_sweep(&names);
	cgroup_names_sweep(&names);
	assert_string_equal(cgroup_names_path(&names, 21), "[cgroup 21]");
	assert_string_equal(cgroup_names_path(&names, 20), "/job");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(version_2_wins_on_a_hybrid_host),
		cmocka_unit_test(a_version_1_host_is_accounted_by_a_controller_that_containers_use),
		cmocka_unit_test(the_widest_view_is_taken_and_its_path_unescaped),
		cmocka_unit_test(a_hierarchy_is_chosen_by_version_controller_or_path),
		cmocka_unit_test(a_hierarchy_that_is_missing_or_contradicted_is_refused),
		cmocka_unit_test(
			a_survey_finds_the_hierarchy_that_splits_a_cgroup_of_the_one_in_use),
		cmocka_unit_test(a_cgroup_is_found_by_path_unit_or_container_id),
		cmocka_unit_test(what_is_ambiguous_missing_or_outside_is_refused),
		cmocka_unit_test(a_removed_cgroup_keeps_its_path_while_it_is_in_use),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
