// SPDX-License-Identifier: BSD-2-Clause
#include "events/explain.h"

#include <sys/resource.h>

#include "base/append.h"
#include "base/option_names.h"
#include "base/rlimits.h"

#define CAPABILITIES "cap_bpf,cap_perfmon,cap_syslog,cap_sys_ptrace"
#define CONTAINER_FLAGS "--cap-add BPF --cap-add PERFMON"
/* Podman's and CRI-O's seccomp filter lets bpf() and perf_event_open() through only with it. */
#define ADMIN_FLAG "--cap-add SYS_ADMIN"

#define set_cause(why, ...) (*(why) = (struct explanation){}, add_cause(why, __VA_ARGS__))
#define add_cause(why, ...) append((why)->cause, sizeof((why)->cause), __VA_ARGS__)
#define add_remedy(why, ...)                                        \
	(append((why)->remedy, sizeof((why)->remedy), __VA_ARGS__), \
	 option_names_apply((why)->remedy, sizeof((why)->remedy)))

static void explain_errno(int code, struct explanation *why)
{
	char text[128];

	set_cause(why, "%s", strerror_r(-code, text, sizeof(text)));
	add_remedy(why, DOCTOR_REMEDY);
}

static void explain_descriptors(int code, struct explanation *why)
{
	struct rlimit limit = {};

	if (code == -ENFILE) {
		set_cause(why, "the system's table of open files is full");
		add_remedy(why, "try: sudo sysctl fs.file-max=$(($(sysctl -n fs.file-max) * 2))");
		return;
	}
	getrlimit(RLIMIT_NOFILE, &limit);
	set_cause(why, "the limit of %llu open files is reached; each event takes one on each CPU",
		  (unsigned long long)limit.rlim_cur);
	add_remedy(why, "try: sudo prlimit --pid $$ --nofile=%llu   (or fewer events, or `cpus`)",
		   MAX(65536ULL, 4ULL * limit.rlim_cur));
}

static void explain_user_namespace(struct explanation *why)
{
	set_cause(why,
		  "this process is in a user namespace, where even root has no privileges for it");
	add_remedy(
		why,
		"run it on the host, or in a container that is not rootless, with " CONTAINER_FLAGS
		"   (for Podman, also " ADMIN_FLAG ")");
}

static void explain_seccomp(const struct host *host, const char *call, struct explanation *why)
{
	const uint64_t all =
		UINT64_C(1) << CAP_BPF | UINT64_C(1) << CAP_PERFMON | UINT64_C(1) << CAP_SYS_ADMIN;

	set_cause(why, "a seccomp filter is in force, and %s() was refused", call);
	if ((host->capabilities & all) == all)
		add_remedy(why, "in a container: --security-opt seccomp=unconfined   "
				"(or a filter that allows bpf and perf_event_open)");
	else
		add_remedy(why, "in a container: " CONTAINER_FLAGS " " ADMIN_FLAG
				"   (Podman's and CRI-O's filter asks for all three)");
	add_remedy(why, "\nin a systemd unit: SystemCallFilter=bpf perf_event_open");
}

/* A filter may answer so too, and only a kernel with perf events has their sysctl. */
static bool is_filtered_out(const struct host *host, int code)
{
	return code == -ENOSYS && host->seccomp && host->paranoid != SETTING_UNKNOWN;
}

/* The privileges are there, and something else still said no. */
static void explain_policy(const struct host *host, const char *call, struct explanation *why)
{
	if (host->seccomp) {
		explain_seccomp(host, call, why);
		return;
	}
	set_cause(why,
		  "%s() was refused despite the privileges, as by SELinux, AppArmor or lockdown",
		  call);
	add_remedy(why, "try: sudo dmesg | grep -iE 'denied|lockdown'");
}

/* `flags` are those with which a container gets what is missing. */
static void remedy_privileges(const struct host *host, const char *flags, struct explanation *why)
{
	add_remedy(why, "run it with sudo, or: sudo setcap " CAPABILITIES "+ep %s", host->program);
	if (host->paranoid > 2)
		add_remedy(why, " && sudo sysctl kernel.perf_event_paranoid=2");
	if (host->seccomp)
		add_remedy(why, "\nin a container: %s", flags);
}

/* The highest kernel.perf_event_paranoid at which anyone may open the event. */
static int paranoid_limit(const struct perf_event_attr *attr, int cpu)
{
	if (cpu >= 0)
		return 0;
	return attr->exclude_kernel ? 2 : 1;
}

static void explain_perf_denied(const struct host *host, const struct perf_event_attr *attr,
				int cpu, struct explanation *why)
{
	static const char *const needs[] = { "count for a whole CPU", "count in kernel mode",
					     "count anything" };
	bool privileged = host_capable(host, CAP_PERFMON);
	int limit = paranoid_limit(attr, cpu);

	if (host->paranoid > 2 && privileged && !host_capable(host, CAP_SYS_ADMIN)) {
		set_cause(why,
			  "kernel.perf_event_paranoid is %ld, at which this kernel asks for "
			  "CAP_SYS_ADMIN and not just CAP_PERFMON",
			  host->paranoid);
		add_remedy(why, "run it with sudo, or: sudo sysctl kernel.perf_event_paranoid=2");
		if (host->seccomp)
			add_remedy(
				why,
				"\nin a container: that sysctl on the host, or also " ADMIN_FLAG);
	} else if (!privileged && host->paranoid > limit) {
		set_cause(why, "kernel.perf_event_paranoid is %ld, so it takes CAP_PERFMON to %s",
			  host->paranoid, needs[limit]);
		add_remedy(why, "run it with sudo%s, or: sudo sysctl kernel.perf_event_paranoid=%d",
			   host->user_namespace ? " outside this user namespace" : "", limit);
		if (limit == 1 && host->paranoid == 2)
			add_remedy(why, "\nor add :u to the event, to count user mode alone");
	} else if (!privileged && cpu < 0 && !host->seccomp) {
		set_cause(why, "it takes CAP_PERFMON to count this event, or another user's task");
		remedy_privileges(host, CONTAINER_FLAGS, why);
	} else if (!(attr->sample_type & PERF_SAMPLE_REGS_INTR) || !explain_lockdown(host, why)) {
		explain_policy(host, "perf_event_open", why);
	}
}

void explain_no_pmu(const struct host *host, struct explanation *why)
{
	if (!host->virtual) {
		set_cause(why, "the kernel found no PMU on this machine");
		add_remedy(why, "for cache events, see why with: sudo dmesg | grep -iE 'pmu|perf'");
		return;
	}
	set_cause(why, "this virtual machine has no PMU");
	add_remedy(why, "for cache events, use ");
	if (streq(host->vendor, "Amazon EC2"))
		add_remedy(why, "a metal instance, or one of at least a whole socket");
	else if (streq(host->vendor, "Google"))
		add_remedy(why, "an instance created with --performance-monitoring-unit=enhanced");
	else
		add_remedy(
			why,
			"a physical machine, or a guest with a virtual PMU (QEMU and KVM: -cpu host)");
}

void explain_held_counters(const struct host *host, struct explanation *why)
{
	set_cause(why, "every usable counter is held by another program%s",
		  host->nmi_watchdog > 0 ? " or the NMI watchdog" : "");
	add_remedy(why, "find the holder with: sudo find /proc/[0-9]*/fd -lname '*perf_event*'");
	if (host->nmi_watchdog > 0)
		add_remedy(why, "\nfree one counter with: sudo sysctl kernel.nmi_watchdog=0");
}

/* Errors that are about how the event is sampled. Returns false for any other. */
static bool explain_sampling(const struct host *host, const struct perf_event_attr *attr, int code,
			     struct explanation *why)
{
	bool declined = code == -EOPNOTSUPP || code == -EINVAL;

	if (code == -EINVAL && attr->freq && host->max_sample_rate > 0 &&
	    attr->sample_freq > (uint64_t)host->max_sample_rate) {
		set_cause(why, "%llu Hz is above kernel.perf_event_max_sample_rate, which is %ld",
			  attr->sample_freq, host->max_sample_rate);
		add_remedy(
			why,
			"lower `frequency`, or: sudo sysctl kernel.perf_event_max_sample_rate=%llu",
			attr->sample_freq);
	} else if (declined && attr->sample_type & PERF_SAMPLE_BRANCH_STACK) {
		set_cause(why, "this %s records no call stacks (LBR) for the event",
			  host->virtual ? "virtual machine" : "CPU");
		add_remedy(why, "use `unwind` dwarf or `unwind` fp");
	} else if (declined && attr->precise_ip) {
		set_cause(why, "this CPU cannot sample it precisely");
		add_remedy(why, "leave out :p");
	} else if (declined && attr->sample_period) {
		set_cause(why, "its PMU can count it, but takes no samples of it like these");
		add_remedy(why, "count it with cacheblame stat, or sample another event");
	} else {
		return false;
	}
	return true;
}

static void explain_absent(const struct host *host, const struct perf_event_attr *attr, int code,
			   struct explanation *why)
{
	bool core = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
		    attr->type == PERF_TYPE_RAW;
	bool generic = core && attr->type != PERF_TYPE_RAW;

	if (core && !host->has_pmu) {
		explain_no_pmu(host, why);
		add_remedy(why, "\n");
	} else if (attr->type == PERF_TYPE_SOFTWARE) {
		set_cause(why, "Linux %s does not have this event", host->release);
	} else if (code == -ENXIO) {
		set_cause(why,
			  "it needs an off-core response register, which the hypervisor hides");
	} else if (code == -ENOENT || (generic && code == -EINVAL)) {
		set_cause(why, "this %s has no such event", host->virtual ? "virtual CPU" : "CPU");
	} else {
		set_cause(why, "its PMU does not accept this encoding or these modifiers");
	}
	add_remedy(why, LIST_REMEDY);
}

void explain_perf_open(const struct host *host, const struct perf_event_attr *attr, int cpu,
		       int code, struct explanation *why)
{
	if (explain_sampling(host, attr, code, why))
		return;
	if (is_filtered_out(host, code)) {
		explain_seccomp(host, "perf_event_open", why);
		return;
	}
	switch (-code) {
	case EACCES:
	case EPERM:
		explain_perf_denied(host, attr, cpu, why);
		break;
	case ENOENT:
	case ENXIO:
	case EINVAL:
	case EOPNOTSUPP:
		explain_absent(host, attr, code, why);
		break;
	case EMFILE:
	case ENFILE:
		explain_descriptors(code, why);
		break;
	case ENODEV:
		if (cpu < 0)
			explain_absent(host, attr, code, why);
		else
			set_cause(why, "CPU %d is offline", cpu);
		break;
	case EBUSY:
		explain_held_counters(host, why);
		break;
	case ESRCH:
		set_cause(why, "the task does not exist");
		break;
	case ENOSYS:
		set_cause(why, "this kernel or sandbox has no perf events");
		add_remedy(why, "use a kernel built with CONFIG_PERF_EVENTS=y");
		break;
	default:
		explain_errno(code, why);
	}
}

bool explain_missing_privileges(const struct host *host, struct explanation *why)
{
	bool bpf = host_capable(host, CAP_BPF), perfmon = host_capable(host, CAP_PERFMON);

	if (bpf && perfmon)
		return false;
	if (host->user_namespace) {
		explain_user_namespace(why);
		return true;
	}
	set_cause(why, "this process lacks %s%s%s, which root has", bpf ? "" : "CAP_BPF",
		  bpf || perfmon ? "" : " and ", perfmon ? "" : "CAP_PERFMON");
	remedy_privileges(host,
			  host->paranoid > 2 ? CONTAINER_FLAGS " " ADMIN_FLAG
					     : CONTAINER_FLAGS "   (for Podman, also " ADMIN_FLAG
							       ")",
			  why);
	return true;
}

bool explain_missing_btf(const struct host *host, struct explanation *why)
{
	if (host->has_btf)
		return false;
	set_cause(why,
		  "this kernel does not describe its types: there is no /sys/kernel/btf/vmlinux");
	add_remedy(
		why,
		"boot a kernel built with CONFIG_DEBUG_INFO_BTF=y, as those of Debian 11 and "
		"later are\nin a container: docker run -v /sys/kernel/btf:/sys/kernel/btf:ro ...");
	return true;
}

bool explain_old_kernel(const struct host *host, struct explanation *why)
{
	if (!host_kernel_before(host, 5, 10))
		return false;
	set_cause(why, "Linux %s is too old: it takes 5.10 or later", host->release);
	add_remedy(why, "boot a newer kernel");
	return true;
}

bool explain_lockdown(const struct host *host, struct explanation *why)
{
	if (!streq(host->lockdown, "confidentiality"))
		return false;
	set_cause(why,
		  "the kernel is in lockdown (confidentiality), so BPF may not read its memory");
	add_remedy(why, "boot with lockdown=integrity on the kernel's command line");
	return true;
}

bool explain_hidden_kallsyms(const struct host *host, struct explanation *why)
{
	if (host->kptr_restrict >= 2) {
		set_cause(
			why,
			"kernel.kptr_restrict is %ld, which hides the kernel's addresses even from root",
			host->kptr_restrict);
		add_remedy(why, "try: sudo sysctl kernel.kptr_restrict=1");
		return true;
	}
	if (host_capable(host, CAP_SYSLOG) || (host->kptr_restrict <= 0 && host->paranoid <= 1))
		return false;
	set_cause(why, "it takes CAP_SYSLOG to see the kernel's addresses");
	remedy_privileges(host, "also --cap-add SYSLOG", why);
	return true;
}

bool explain_hidden_processes(const struct host *host, struct explanation *why)
{
	if (host_capable(host, CAP_SYS_PTRACE))
		return false;
	set_cause(why, "without CAP_SYS_PTRACE, other users' running processes have no symbols");
	remedy_privileges(host, "also --cap-add SYS_PTRACE", why);
	return true;
}

void explain_bpf(const struct host *host, int code, struct explanation *why)
{
	char remedy[128];

	if (code == -EMFILE || code == -ENFILE) {
		explain_descriptors(code, why);
	} else if (is_filtered_out(host, code)) {
		explain_seccomp(host, "bpf", why);
	} else if (code == -ENOSYS) {
		set_cause(why, "this kernel or sandbox has no BPF");
		add_remedy(why,
			   "use a kernel built with CONFIG_BPF_SYSCALL=y and CONFIG_BPF_EVENTS=y");
	} else if (code == -ENOMEM && limit_remedy(code, remedy, sizeof(remedy))) {
		set_cause(why, "this process is out of memory");
		add_remedy(why, "%s", remedy);
	} else if (code == -ENOMEM) {
		set_cause(why,
			  "the kernel has no memory for it; a cgroup's limit includes BPF maps");
		add_remedy(why, "raise the memory limit, or lower `max_tasks` and `max_stacks`");
	} else if (explain_missing_privileges(host, why) || explain_old_kernel(host, why) ||
		   explain_missing_btf(host, why) || explain_lockdown(host, why)) {
		return;
	} else if (code == -EPERM && host_kernel_before(host, 5, 11) &&
		   !host_capable(host, CAP_SYS_RESOURCE)) {
		set_cause(why,
			  "before Linux 5.11, BPF maps count against the limit on locked memory");
		add_remedy(why, "try: sudo prlimit --pid $$ --memlock=unlimited");
	} else if (code == -EPERM) { /* the verifier's own refusal is EACCES */
		explain_policy(host, "bpf", why);
	} else {
		explain_errno(code, why);
	}
}
