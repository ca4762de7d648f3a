/* SPDX-License-Identifier: BSD-2-Clause */
/* The settings and privileges that decide what the kernel allows this process. */
#pragma once

#include <limits.h>
#include <linux/capability.h>

#include "base/util.h"

/* A sysctl that is not there. */
#define SETTING_UNKNOWN LONG_MIN

struct host {
	char release[80];	/* of the kernel */
	char lockdown[32];	/* "none", "integrity", "confidentiality", or empty if not shown */
	char vendor[64];	/* of the machine, or of its hypervisor */
	char program[PATH_MAX]; /* the running one, as a word for a shell */
	uint64_t capabilities;	/* effective; all of them if procfs does not say */
	long paranoid;
	long kptr_restrict;
	long nmi_watchdog;
	long max_sample_rate;
	bool user_namespace; /* other than the first, so that capabilities count for nothing */
	bool seccomp;
	bool has_btf;
	bool has_pmu;
	bool virtual;
	bool mediated_pmu; /* KVM may hand the PMU itself to a guest */
};

/* `root` is where sysfs and procfs are; "" for the running system. */
void host_read(const char *root, struct host *host);
/* CAP_SYS_ADMIN stands for CAP_BPF and CAP_PERFMON, as it does in the kernel. */
bool host_capable(const struct host *host, int capability);
bool host_kernel_before(const struct host *host, int major, int minor);
