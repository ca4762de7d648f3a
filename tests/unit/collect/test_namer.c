// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include <sys/stat.h>

#include "collect/cgroup/find.h"
#include "collect/cgroup/names.h"
#include "collect/cgroup/title.h"
#include "output/advice.h"
#include "tests/unit/events/fake_machine.h"

#define TAIL "112233445566778899aabbccddeeff00112233445566778899aabbccddeeff"
#define ID "a1" TAIL
#define OTHER_ID "b2" TAIL
#define UID "0a1b2c3d-1111-2222-3333-444455556666"
#define OTHER_UID "9f8e7d6c111122223333444455556666"
#define POD "/kubepods/pod" UID
#define OTHER_POD "/kubepods/besteffort/pod" OTHER_UID
#define ROOTLESS "/user.slice/user-1000.slice/user@1000.service/user.slice/libpod-"

static struct cgroup_mount mount;
static struct cacheblame_error err;
static const char *root;

static int make_machine(void **state UNUSED)
{
	root = fake_intel(85);
	mount = (struct cgroup_mount){ .top = "/" };
	snprintf(mount.directory, sizeof(mount.directory), "%s/cgroup", root);
	snprintf(mount.pod_logs, sizeof(mount.pod_logs), "%s/log", root);
	return 0;
}

#define add_cgroup(path, populated) \
	fake_file("/cgroup" path "/cgroup.events", "populated %d\n", populated)
#define add_file(path) fake_file(path, "%s", "")

static const char *title_of(const char *path)
{
	static char title[CGROUP_TITLE_SIZE];
	CLEANUP(namer_free) struct namer namer = { .root = root };

	assert_int_equal(namer_add(&namer, path) ?: namer_look(&namer, &mount), 0);
	return cgroup_title(path, &namer.known, title);
}

static const char *path_of(const char *spec)
{
	static struct cgroup_found found;

	return cgroup_find(&mount, spec, &found, &err) ? err.message : found.path;
}

TEST(either_folder_names_the_pod_and_other_entries_are_passed_over)
{
	add_file("/log/pods/" UID "/app/0.log");
	add_file("/log/pods/__" UID "/x");
	add_file("/log/containers/web_shop_app-a11122.log");
	add_file("/log/containers/web_shop_-" ID ".log");
	assert_string_equal(title_of(POD "/" ID), "pod 0a1b2c3d container a11122334455");
	add_file("/log/containers/web.v2-0_shop_log-shipper-" ID ".log");
	assert_string_equal(title_of(POD "/" ID), "shop/web.v2-0/log-shipper");
	add_file("/log/pods/jobs_etl_" OTHER_UID "/spark/0.log");
	assert_string_equal(title_of(OTHER_POD), "jobs/etl");
	assert_string_equal(title_of(OTHER_POD "/" OTHER_ID), "jobs/etl/b21122334455");
}

TEST(a_log_whose_name_was_cut_still_names_its_container)
{
	char pod[211] = "", path[PATH_MAX];

	memset(pod, 'p', sizeof(pod) - 1);
	snprintf(path, sizeof(path), "/log/pods/shop_%s_" UID "/app/0.log", pod);
	add_file(path);
	snprintf(path, sizeof(path), "/log/containers/%s_shop_app-%.31s.log", pod, ID);
	assert_int_equal(strlen(strrchr(path, '/') + 1), NAME_MAX);
	add_file(path);
	assert_contains(title_of(POD "/" ID), "ppp/app");
	add_file("/log/pods/jobs_etl_" OTHER_UID "/spark/0.log");
	assert_string_equal(title_of(OTHER_POD "/" ID), "jobs/etl/a11122334455");
}

TEST(a_late_log_corrects_the_pause_mark_and_names_go_with_their_cgroup)
{
	CLEANUP(cgroup_names_free) struct cgroup_names names = {};
	const struct aliases *known = &names.namer.known;

	add_cgroup(POD "/" ID, 1);
	add_file("/log/pods/shop_web_" UID "/init/0.log");
	add_file("/log/containers/web_shop_init-" OTHER_ID ".log");
	assert_int_equal(cgroup_names_scan(&names, &mount) ?: namer_look(&names.namer, &mount), 0);
	assert_string_equal(aliases_get(known, ID), PAUSE_CONTAINER);
	add_file("/log/containers/web_shop_app-" ID ".log");
	assert_int_equal(namer_look(&names.namer, &mount), 0);
	assert_string_equal(aliases_get(known, ID), "app");

	fake_remove("/cgroup" POD "/" ID "/cgroup.events");
	fake_remove("/cgroup" POD "/" ID);
	assert_int_equal(cgroup_names_scan(&names, &mount), 0);
	cgroup_names_sweep(&names);
	cgroup_names_sweep(&names);
	assert_null(aliases_get(known, ID));
	assert_string_equal(aliases_get(known, UID), "shop/web");
}

TEST(state_files_are_found_where_each_runtime_keeps_them)
{
	fake_file("/etc/docker/daemon.json", "{\"data-root\": \"/srv/docker\"}");
	fake_file("/srv/docker/containers/" ID "/config.v2.json", "{\"Name\": \"/db\"}");
	assert_string_equal(title_of("/docker/" ID), "docker db");
	assert_string_equal(title_of("/ecs/task/" ID), "container db");

	fake_file("/etc/passwd", "root:x:0:0::/root:/bin/sh\nann:x:1000:1000::/home/ann:/bin/sh\n");
	fake_file("/home/ann/.local/share/containers/storage/overlay-containers/containers.json",
		  "[7, {\"id\": \"" OTHER_ID "\", \"names\": [\"toolbox\"]},"
		  " {\"id\": \"" ID "\", \"names\": [\"forged\"]}]");
	assert_string_equal(title_of(ROOTLESS OTHER_ID ".scope"), "podman toolbox");
	assert_string_equal(title_of(ROOTLESS ID ".scope"), "podman db");
	assert_string_equal(title_of("/machine.slice/libpod-" OTHER_ID ".scope"),
			    "podman b21122334455");
}

TEST(a_state_file_that_is_broken_a_pipe_or_names_a_pod_gives_nothing)
{
	static const char file[] = "/var/lib/docker/containers/" ID "/config.v2.json";
	static const char *const contents[] = { "{\"Name\": \"/d", "{\"Name\": 7}", "[]",
						"{\"Name\": \"/shop/web\"}" };
	char path[PATH_MAX];

	for (size_t i = 0; i < ARRAY_SIZE(contents); i++) {
		fake_file(file, "%s", contents[i]);
		assert_string_equal(title_of("/docker/" ID), "docker a11122334455");
	}
	fake_remove(file);
	snprintf(path, sizeof(path), "%s%s", root, file);
	assert_int_equal(mkfifo(path, 0600), 0);
	assert_string_equal(title_of("/docker/" ID), "docker a11122334455");
}

TEST(every_title_and_id_finds_its_cgroup)
{
	add_cgroup(POD, 1);
	add_cgroup(POD "/crio-" ID, 1);
	add_cgroup("/lxc.payload.mail", 1);
	add_cgroup("/lxc.payload.mail/system.slice", 1);
	add_file("/log/pods/shop_web_" UID "/app/0.log");
	add_file("/log/containers/web_shop_app-" ID ".log");
	assert_string_equal(path_of("shop/web"), POD);
	assert_string_equal(path_of("web"), POD);
	assert_string_equal(path_of("pod 0a1b2c3d"), POD);
	assert_string_equal(path_of("0a1b2c3d"), POD);
	assert_string_equal(path_of("0a1b2c3d_1111_2222_3333_444455556666"), POD);
	assert_string_equal(path_of("shop/web/app"), POD "/crio-" ID);
	assert_string_equal(path_of("shop/web/a11122334455"), POD "/crio-" ID);
	assert_string_equal(path_of("pod 0a1b2c3d cri-o a11122334455"), POD "/crio-" ID);
	assert_string_equal(path_of("lxc mail"), "/lxc.payload.mail");
	assert_contains(path_of("app"), "there is no");
	assert_contains(err.remedy, "shop/web/app");
	assert_contains(path_of("0a1b2c3"), "there is no");
	assert_contains(path_of("shop/wbe"), "there is no");
	assert_string_equal(err.remedy, "did you mean shop/web?");

	/* One container's name is not taken for the start of another's id. */
	assert_string_equal(path_of("a1"), POD "/crio-" ID);
	add_cgroup(POD "/crio-" OTHER_ID, 1);
	add_file("/log/containers/web_shop_a1-" OTHER_ID ".log");
	assert_contains(path_of("a1"), "there is no");
}

TEST(of_two_pods_with_one_name_the_running_one_is_meant)
{
	add_cgroup(POD, 0);
	add_cgroup(OTHER_POD, 1);
	add_file("/log/pods/shop_web_" UID "/app/0.log");
	add_file("/log/pods/shop_web_" OTHER_UID "/app/0.log");
	assert_string_equal(path_of("shop/web"), OTHER_POD);
	add_cgroup(POD, 1);
	assert_contains(path_of("shop/web"), "matches both");
}

TEST(advice_uses_a_name_only_where_it_selects_that_very_cgroup)
{
	CLEANUP(aliases_free) struct aliases aliases = {};
	struct finding finding = { .kind = FINDING_PRESSURE,
				   .aliases = &aliases,
				   .victim.cgroup = POD "/" ID "/container",
				   .neighbour.cgroup = OTHER_POD "/" OTHER_ID };
	struct snapshot snapshot = {};
	char text[ADVICE_SIZE];

	aliases_set(&aliases, UID, "shop/web");
	aliases_set(&aliases, ID, "app");
	aliases_set(&aliases, OTHER_UID, "jobs/$(etl)");
	assert_string_equal(
		advice_for(&finding, &snapshot, 0, NULL, text),
		"sudo cacheblame trial -G shop/web/app --pause 'jobs/$(etl)/b21122334455'");
	strcpy(snapshot.topology.pod_logs, "/host/log");
	finding.neighbour.cgroup = POD "/" ID "/worker";
	assert_string_equal(advice_for(&finding, &snapshot, 0, NULL, text),
			    "sudo cacheblame trial -G shop/web/app --pause " POD "/" ID
			    "/worker --pod-logs /host/log");
	finding.kind = FINDING_DELAY;
	assert_contains(advice_for(&finding, &snapshot, 0, NULL, text),
			"CPU request of shop/web/app,");
	aliases_set(&aliases, UID, "kubepods/besteffort");
	assert_string_equal(cgroup_selector(POD, &aliases, text), POD);
	assert_string_equal(cgroup_selector("/docker/" ID, &aliases, text), "docker app");
}

#define ON_A_MACHINE(test) cmocka_unit_test_setup(test, make_machine)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_A_MACHINE(either_folder_names_the_pod_and_other_entries_are_passed_over),
		ON_A_MACHINE(a_log_whose_name_was_cut_still_names_its_container),
		ON_A_MACHINE(a_late_log_corrects_the_pause_mark_and_names_go_with_their_cgroup),
		ON_A_MACHINE(state_files_are_found_where_each_runtime_keeps_them),
		ON_A_MACHINE(a_state_file_that_is_broken_a_pipe_or_names_a_pod_gives_nothing),
		ON_A_MACHINE(every_title_and_id_finds_its_cgroup),
		ON_A_MACHINE(of_two_pods_with_one_name_the_running_one_is_meant),
		cmocka_unit_test(advice_uses_a_name_only_where_it_selects_that_very_cgroup),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
