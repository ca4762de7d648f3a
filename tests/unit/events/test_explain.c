// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "events/explain.h"
#include "tests/unit/events/fake_machine.h"

#define BIT(capability) (1ULL << (capability))

static const struct perf_event_attr misses = {
	.type = PERF_TYPE_HARDWARE,
	.config = PERF_COUNT_HW_CACHE_MISSES,
};

static struct explanation why;

static void set_status(unsigned long long capabilities, int seccomp)
{
	fake_file("/proc/self/status", "CapEff:\t%016llx\nSeccomp:\t%d", capabilities, seccomp);
}

static const struct host *host_at(const char *root)
{
	static struct host host;

	host_read(root, &host);
	return &host;
}

TEST(a_missing_pmu_is_told_apart_from_a_missing_event)
{
	const char *root = fake_guest_without_pmu();

	explain_perf_open(host_at(root), &misses, 0, -ENOENT, &why);
	assert_string_equal(why.cause, "this virtual machine has no PMU");
	assert_contains(why.remedy, "cacheblame list");
	fake_file("/sys/class/dmi/id/sys_vendor", "Google");
	explain_no_pmu(host_at(root), &why);
	assert_contains(why.remedy, "--performance-monitoring-unit");

	explain_perf_open(host_at(fake_intel(0x55)), &misses, 0, -ENOENT, &why);
	assert_string_equal(why.cause, "this CPU has no such event");
	explain_perf_open(host_at(fake_intel(0x55)), &misses, 0, -ENXIO, &why);
	assert_contains(why.cause, "hypervisor hides");
}

TEST(an_arm_guest_is_known_by_its_firmware)
{
	const char *root = fake_arm(NEOVERSE_N1, "");

	fake_file("/sys/class/dmi/id/sys_vendor", "Amazon EC2");
	fake_file("/sys/class/dmi/id/product_name", "c6g.metal");
	assert_false(host_at(root)->virtual);
	fake_file("/sys/class/dmi/id/product_name", "c6g.large");
	assert_true(host_at(root)->virtual);
}

TEST(the_paranoid_remedy_asks_for_no_more_than_the_event_needs)
{
	const char *root = fake_guest_without_pmu();
	struct perf_event_attr user = misses;

	set_status(0, 0);
	explain_perf_open(host_at(root), &misses, 0, -EACCES, &why);
	assert_contains(why.remedy, "sysctl kernel.perf_event_paranoid=0");
	explain_perf_open(host_at(root), &misses, -1, -EACCES, &why);
	assert_contains(why.remedy, "perf_event_paranoid=1\nor add :u");

	fake_file("/proc/sys/kernel/perf_event_paranoid", "3");
	user.exclude_kernel = true;
	explain_perf_open(host_at(root), &user, -1, -EACCES, &why);
	assert_contains(why.remedy, "perf_event_paranoid=2");
}

TEST(debians_paranoid_3_is_named_when_cap_perfmon_is_not_enough)
{
	const char *root = fake_guest_without_pmu();

	set_status(BIT(CAP_BPF) | BIT(CAP_PERFMON), 0);
	fake_file("/proc/sys/kernel/perf_event_paranoid", "3");
	explain_perf_open(host_at(root), &misses, 0, -EACCES, &why);
	assert_contains(why.cause, "CAP_SYS_ADMIN");
	assert_contains(why.remedy, "perf_event_paranoid=2");
	set_status(0, 0);
	explain_missing_privileges(host_at(root), &why);
	assert_contains(why.remedy, "&& sudo sysctl kernel.perf_event_paranoid=2");
}

TEST(only_the_capabilities_that_are_missing_are_named)
{
	const char *root = fake_guest_without_pmu();

	assert_false(explain_missing_privileges(host_at(root), &why));
	set_status(BIT(CAP_SYS_ADMIN), 0);
	assert_false(explain_missing_privileges(host_at(root), &why));
	set_status(BIT(CAP_BPF), 0);
	assert_true(explain_missing_privileges(host_at(root), &why));
	assert_contains(why.cause, "lacks CAP_PERFMON");
	set_status(0, 2);
	assert_true(explain_missing_privileges(host_at(root), &why));
	assert_contains(why.cause, "lacks CAP_BPF and CAP_PERFMON");
	assert_contains(why.remedy, "--cap-add BPF");
}

TEST(a_container_is_never_told_to_add_only_what_it_has)
{
	const char *root = fake_guest_without_pmu();

	set_status(BIT(CAP_BPF) | BIT(CAP_PERFMON), 2);
	explain_perf_open(host_at(root), &misses, 0, -EPERM, &why);
	assert_contains(why.remedy, "--cap-add SYS_ADMIN");
	explain_hidden_kallsyms(host_at(root), &why);
	assert_contains(why.remedy, "--cap-add SYSLOG");
	explain_hidden_processes(host_at(root), &why);
	assert_contains(why.remedy, "--cap-add SYS_PTRACE");
	fake_file("/proc/sys/kernel/perf_event_paranoid", "3");
	explain_perf_open(host_at(root), &misses, 0, -EACCES, &why);
	assert_contains(why.remedy, "--cap-add SYS_ADMIN");

	set_status(BIT(CAP_BPF) | BIT(CAP_PERFMON) | BIT(CAP_SYS_ADMIN), 2);
	explain_perf_open(host_at(root), &misses, 0, -EPERM, &why);
	assert_contains(why.remedy, "seccomp=unconfined");
	assert_null(strstr(why.remedy, "--cap-add"));
}

TEST(a_filter_that_denies_knowing_a_call_is_not_taken_for_a_kernel_without_it)
{
	const char *root = fake_guest_without_pmu();

	set_status(BIT(CAP_SYS_ADMIN), 2);
	explain_perf_open(host_at(root), &misses, 0, -ENOSYS, &why);
	assert_contains(why.remedy, "--cap-add PERFMON");
	explain_bpf(host_at(root), -ENOSYS, &why);
	assert_contains(why.cause, "seccomp");
	fake_remove("/proc/sys/kernel/perf_event_paranoid");
	explain_perf_open(host_at(root), &misses, 0, -ENOSYS, &why);
	assert_contains(why.remedy, "CONFIG_PERF_EVENTS");
}

TEST(root_of_a_user_namespace_has_no_privileges)
{
	const char *root = fake_guest_without_pmu();

	fake_file("/proc/self/uid_map", "         0       1000          1");
	explain_bpf(host_at(root), -EPERM, &why);
	assert_contains(why.cause, "user namespace");
}

TEST(a_programs_path_is_in_a_remedy_only_if_a_shell_would_leave_it_alone)
{
	const char *root = fake_guest_without_pmu();
	char link[PATH_MAX];

	set_status(0, 0);
	snprintf(link, sizeof(link), "%s/proc/self/exe", root);
	assert_int_equal(symlink("/opt/bin/cacheblame", link), 0);
	explain_missing_privileges(host_at(root), &why);
	assert_contains(why.remedy, "+ep /opt/bin/cacheblame");
	fake_remove("/proc/self/exe");
	assert_int_equal(symlink("/tmp/a; b/cacheblame", link), 0);
	explain_missing_privileges(host_at(root), &why);
	assert_contains(why.remedy, "+ep \"$(command -v cacheblame)\"");
}

TEST(a_refused_bpf_program_is_put_down_to_what_the_host_lacks)
{
	const char *root = fake_guest_without_pmu();

	explain_bpf(host_at(root), -EINVAL, &why);
	assert_string_equal(why.cause, "Invalid argument");
	set_status(~0ULL, 2);
	explain_bpf(host_at(root), -EPERM, &why);
	assert_contains(why.cause, "seccomp");
	fake_file("/sys/kernel/security/lockdown", "none [integrity] confidentiality");
	assert_false(explain_lockdown(host_at(root), &why));
	fake_file("/sys/kernel/security/lockdown", "none integrity [confidentiality]");
	explain_bpf(host_at(root), -EINVAL, &why);
	assert_contains(why.remedy, "lockdown=integrity");
	fake_remove("/sys/kernel/btf");
	explain_bpf(host_at(root), -ESRCH, &why);
	assert_contains(why.remedy, "CONFIG_DEBUG_INFO_BTF");
	fake_file("/proc/sys/kernel/osrelease", "5.4.0-150-generic");
	explain_bpf(host_at(root), -EINVAL, &why);
	assert_contains(why.cause, "5.4.0-150-generic is too old");
	explain_bpf(host_at(root), -EMFILE, &why);
	assert_contains(why.remedy, "--nofile");
}

TEST(a_refused_sampler_is_put_down_to_how_it_samples)
{
	const struct host *host = host_at(fake_guest_without_pmu());
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.freq = true,
					.sample_freq = 100001 };

	explain_perf_open(host, &attr, 0, -EINVAL, &why);
	assert_contains(why.cause,
			"100001 Hz is above kernel.perf_event_max_sample_rate, which is 100000");
	attr.sample_freq = 99;
	attr.sample_type = PERF_SAMPLE_BRANCH_STACK;
	explain_perf_open(host, &attr, 0, -EOPNOTSUPP, &why);
	assert_contains(why.remedy, "`unwind` dwarf");
}

TEST(kernel_addresses_are_hidden_as_the_kernel_hides_them)
{
	const char *root = fake_guest_without_pmu();

	assert_false(explain_hidden_kallsyms(host_at(root), &why));
	set_status(BIT(CAP_BPF) | BIT(CAP_PERFMON), 0);
	assert_true(explain_hidden_kallsyms(host_at(root), &why));
	assert_contains(why.cause, "CAP_SYSLOG");
	fake_file("/proc/sys/kernel/perf_event_paranoid", "1");
	assert_false(explain_hidden_kallsyms(host_at(root), &why));
	set_status(~0ULL, 0);
	fake_file("/proc/sys/kernel/kptr_restrict", "2");
	assert_true(explain_hidden_kallsyms(host_at(root), &why));
	assert_contains(why.remedy, "kptr_restrict=1");
}

TEST(the_watchdog_is_blamed_only_while_it_is_on)
{
	const char *root = fake_amd(0x19, 1);

	explain_held_counters(host_at(root), &why);
	assert_null(strstr(why.remedy, "nmi_watchdog"));
	fake_file("/proc/sys/kernel/nmi_watchdog", "1");
	explain_held_counters(host_at(root), &why);
	assert_contains(why.remedy, "sysctl kernel.nmi_watchdog=0");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_missing_pmu_is_told_apart_from_a_missing_event),
		cmocka_unit_test(an_arm_guest_is_known_by_its_firmware),
		cmocka_unit_test(the_paranoid_remedy_asks_for_no_more_than_the_event_needs),
		cmocka_unit_test(debians_paranoid_3_is_named_when_cap_perfmon_is_not_enough),
		cmocka_unit_test(only_the_capabilities_that_are_missing_are_named),
		cmocka_unit_test(root_of_a_user_namespace_has_no_privileges),
		cmocka_unit_test(
			a_programs_path_is_in_a_remedy_only_if_a_shell_would_leave_it_alone),
		cmocka_unit_test(a_refused_bpf_program_is_put_down_to_what_the_host_lacks),
		cmocka_unit_test(a_refused_sampler_is_put_down_to_how_it_samples),
		cmocka_unit_test(kernel_addresses_are_hidden_as_the_kernel_hides_them),
		cmocka_unit_test(the_watchdog_is_blamed_only_while_it_is_on),
		cmocka_unit_test(a_container_is_never_told_to_add_only_what_it_has),
		cmocka_unit_test(
			a_filter_that_denies_knowing_a_call_is_not_taken_for_a_kernel_without_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
