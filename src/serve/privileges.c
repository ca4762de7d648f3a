// SPDX-License-Identifier: BSD-2-Clause
#include "serve/privileges.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/prctl.h>

#include "base/append.h"
#include "events/perf.h"

#define BIT(capability) (UINT64_C(1) << (capability))
#define NEED(capability, for_profiles)                    \
	{                                                 \
#capability, (capability), (for_profiles) \
	}

static const struct {
	const char *name;
	int capability;
	bool for_profiles;
} capabilities[] = {
	/* To read maps, and to open counters and samplers anew when a CPU returns. */
	NEED(CAP_BPF, false),
	NEED(CAP_PERFMON, false),
	NEED(CAP_SYS_ADMIN, false),
	/* For other users' mappings, the files behind them, and the kernel's symbols. */
	NEED(CAP_SYS_PTRACE, true),
	NEED(CAP_DAC_READ_SEARCH, true),
	NEED(CAP_CHECKPOINT_RESTORE, true),
	NEED(CAP_SYSLOG, true),
	/* For the rings that report new mappings. */
	NEED(CAP_IPC_LOCK, true),
};

static int get_permitted(uint64_t *permitted)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct halves[2] = {};

	if (syscall(SYS_capget, &header, halves))
		return -errno;
	*permitted = (uint64_t)halves[1].permitted << 32 | halves[0].permitted;
	return 0;
}

/* With nothing inheritable, the ambient set empties too. */
static int set(uint64_t permitted, uint64_t effective)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct halves[2] = {
		{ .effective = effective, .permitted = permitted },
		{ .effective = effective >> 32, .permitted = permitted >> 32 },
	};

	return syscall(SYS_capset, &header, halves) ? -errno : 0;
}

/* Debian's and Ubuntu's kernels can insist on CAP_SYS_ADMIN, and only trying tells. */
static bool manages_without_admin(uint64_t permitted)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY };
	CLEANUP(closep) int fd = -1;

	if (!(permitted & BIT(CAP_BPF)) || !(permitted & BIT(CAP_PERFMON)) ||
	    set(permitted, permitted & ~BIT(CAP_SYS_ADMIN)))
		return false;
	fd = perf_open(&attr, -1, sched_getcpu(), -1);
	return fd >= 0;
}

const char *privileges_first_denied(const struct privilege_needs *needs)
{
	for (size_t i = 0; i < needs->nr_files; i++) {
		/* access() would judge by the user alone, without the capabilities in effect. */
		CLEANUP(closep)
		int fd = needs->files[i] ? open(needs->files[i], O_RDONLY | O_NONBLOCK | O_CLOEXEC)
					 : -1;

		if (needs->files[i] && fd < 0 && errno == EACCES)
			return needs->files[i];
	}
	return NULL;
}

int privileges_drop(const struct privilege_needs *needs, char *kept, size_t size,
		    struct cacheblame_error *err)
{
	uint64_t permitted = 0, keep = 0, for_files = 0;
	int ret = get_permitted(&permitted);

	if (!ret && manages_without_admin(permitted))
		permitted &= ~BIT(CAP_SYS_ADMIN);
	if (!ret && !set(permitted, 0) && privileges_first_denied(needs))
		for_files = BIT(CAP_DAC_READ_SEARCH);
	ret = ret ?: set(permitted, permitted);
	kept[0] = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(capabilities); i++) {
		uint64_t bit = BIT(capabilities[i].capability);

		if (!(permitted & bit) ||
		    (capabilities[i].for_profiles && !needs->profiles && !(for_files & bit)))
			continue;
		append(kept, size, "%s%s", keep ? ", " : "", capabilities[i].name);
		keep |= bit;
	}

	/* This takes CAP_SETPCAP. Without it, no_new_privs keeps exec from bringing any back. */
	for (int capability = 0; prctl(PR_CAPBSET_READ, capability, 0, 0, 0) >= 0; capability++)
		prctl(PR_CAPBSET_DROP, capability, 0, 0, 0);
	if (!ret)
		ret = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ? -errno : set(keep, keep);
	return ret ? fail_errno(err, ret, "cannot give up capabilities") : 0;
}
