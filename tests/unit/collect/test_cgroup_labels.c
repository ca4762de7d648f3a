// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "collect/cgroup/title.h"

#define ID "3f4e5a6b7c8d9e0f1a2b3c4d5e6f708192a3b4c5d6e7f8091a2b3c4d5e6f7081"
#define NODE "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
#define UID "0a1b2c3d-1111-2222-3333-444455556666"
#define UID_ "0a1b2c3d_1111_2222_3333_444455556666"
#define HASH "0a1b2c3d111122223333444455556666"
#define BURSTABLE "/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod" UID_ ".slice"

/* `expected` is the labels in their order, joined by bars. */
static void check(const char *path, const char *expected)
{
	struct cgroup_labels labels;
	bool any = cgroup_labels_parse(path, NULL, &labels);
	char joined[sizeof(labels) + 1];

	snprintf(joined, sizeof(joined), "%s|%s|%s|%s|%s", labels.at[0], labels.at[1], labels.at[2],
		 labels.at[3], labels.at[4]);
	assert_string_equal(joined, expected);
	assert_int_equal(any, !streq(expected, "||||"));
}

TEST(the_unit_is_the_innermost_one)
{
	check("/system.slice/web.service", "web.service||||");
	check("/system.slice/web.service/workers", "web.service||||");
	check("/user.slice/user-7.slice/user@7.service/app.slice/x.scope", "x.scope||||");
	check("/system.slice/_cpu.service", "cpu.service||||");
	check("/system.slice", "||||");
}

TEST(docker_podman_and_containerd_are_known_under_both_drivers)
{
	check("/system.slice/docker-" ID ".scope", "docker-" ID ".scope|" ID "|docker||");
	check("/docker/" ID, "|" ID "|docker||");
	check("/machine.slice/libpod-" ID ".scope/container",
	      "libpod-" ID ".scope|" ID "|podman||");
	check("/libpod_parent/libpod-" ID, "|" ID "|podman||");
	check("/system.slice/db.service/libpod-payload-" ID, "db.service|" ID "|podman||");
	check("/default/" ID, "|" ID "|containerd||");
	check("/containerd-" ID ".scope", "containerd-" ID ".scope|" ID "|containerd||");
	check("/lxc/101/system.slice/web.service", "web.service||lxc||");
	check("/lxc.payload.mail/docker/" ID, "|" ID "|docker||");
	check("/lxc.monitor.mail", "||||");
}

TEST(pods_are_known_under_both_drivers)
{
	check(BURSTABLE, "|||" UID "|burstable");
	check(BURSTABLE "/cri-containerd-" ID ".scope",
	      "cri-containerd-" ID ".scope|" ID "|containerd|" UID "|burstable");
	check("/kubepods.slice/kubepods-pod" UID_ ".slice/crio-" ID ".scope",
	      "crio-" ID ".scope|" ID "|cri-o|" UID "|guaranteed");
	check("/kubepods/besteffort/pod" UID "/crio-" ID, "|" ID "|cri-o|" UID "|besteffort");
	check("/kubepods/pod" HASH "/" ID, "|" ID "||" HASH "|guaranteed");
	check("/system.slice/containerd.service/kubepods-besteffort-pod" UID_
	      ".slice:cri-containerd:" ID,
	      "containerd.service|" ID "|containerd|" UID "|besteffort");
}

TEST(a_runtimes_monitor_is_not_its_container)
{
	check(BURSTABLE "/crio-conmon-" ID ".scope",
	      "crio-conmon-" ID ".scope|||" UID "|burstable");
	check("/libpod_parent/libpod-conmon-" ID, "||||");
}

TEST(what_nests_in_a_container_is_told_apart_from_it)
{
	check("/docker/" ID "/system.slice/cron.service", "|" ID "|docker||");
	check("/docker/" NODE "/kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-pod" UID_
	      ".slice",
	      "|||" UID "|guaranteed");
	check("/docker/" NODE "/kubelet/kubepods/burstable/pod" UID "/" ID,
	      "|" ID "||" UID "|burstable");
}

TEST(near_misses_tell_nothing)
{
	const char *paths[] = { NULL,
				"",
				"/",
				"[cgroup 7]",
				"/docker/" ID "0",
				"/docker/3f4e",
				"/pod" UID,
				"/kubepods/pod",
				"/kubepods/pod" UID "x",
				"/.service" };

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		check(paths[i], "||||");
}

TEST(a_title_is_as_short_as_the_runtimes_own_tools_show)
{
	char text[CGROUP_TITLE_SIZE];

	assert_string_equal(cgroup_title("/docker/" ID, NULL, text), "docker 3f4e5a6b7c8d");
	assert_string_equal(cgroup_title(BURSTABLE "/crio-" ID ".scope", NULL, text),
			    "pod 0a1b2c3d cri-o 3f4e5a6b7c8d");
	assert_string_equal(cgroup_title("/system.slice/web.service/a", NULL, text), "web.service");
	assert_null(cgroup_title("/batch", NULL, text));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_unit_is_the_innermost_one),
		cmocka_unit_test(docker_podman_and_containerd_are_known_under_both_drivers),
		cmocka_unit_test(pods_are_known_under_both_drivers),
		cmocka_unit_test(a_runtimes_monitor_is_not_its_container),
		cmocka_unit_test(what_nests_in_a_container_is_told_apart_from_it),
		cmocka_unit_test(near_misses_tell_nothing),
		cmocka_unit_test(a_title_is_as_short_as_the_runtimes_own_tools_show),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
