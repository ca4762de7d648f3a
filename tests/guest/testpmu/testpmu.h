/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The interface of /dev/testpmu, through which a workload says what events it "caused". */
#pragma once

#include <linux/ioctl.h>
#include <linux/types.h>

#define TESTPMU_MAX_CALLS 32
#define TESTPMU_MAX_TOUCHES 32
#define TESTPMU_LINE_LIMIT 65536

/* The events happen in kernel mode. Otherwise they happen at the caller's system call. */
#define TESTPMU_KERNEL 1U
/* They happen in a virtual machine that the caller runs. */
#define TESTPMU_GUEST 2U

struct testpmu_call {
	__u64 from;
	__u64 to;
	__u64 switches; /* how often the thread had left a CPU when it made the call */
};

struct testpmu_add {
	__u64 event; /* see events.h */
	__u64 count;
	__u32 flags;
	/* What a branch recorder in call-stack mode would hold, innermost call first. */
	__u32 nr_calls;
	__u64 calls; /* the address of that many struct testpmu_call */
};

/* Loads for the cache model. Each thread has lines of its own, numbered from 0. */
struct testpmu_touch {
	__u32 nr;
	__u32 lines[TESTPMU_MAX_TOUCHES];
};

/* An instruction may do both. */
#define TESTPMU_LOAD 1U
#define TESTPMU_STORE 2U
#define TESTPMU_LOCKED 4U
#define TESTPMU_TLB_MISS 8U
/* Where other traffic has pushed the line since the thread last used it. By default, nowhere. */
#define TESTPMU_IN_L3 16U
#define TESTPMU_IN_RAM 32U
#define TESTPMU_IN_REMOTE_RAM 64U

/* What the instruction after the system call is about to do. */
struct testpmu_access {
	__u64 address;
	__u64 decoy; /* an address that nothing uses, for fields that a driver does not fill */
	__u32 times; /* it stands for this many that fare alike; with 0 it only moves the line */
	__u32 flags;
};

#define TESTPMU_ADD _IOW('P', 1, struct testpmu_add)
/* Returns the number of misses. */
#define TESTPMU_TOUCH _IOW('P', 2, struct testpmu_touch)
#define TESTPMU_ACCESS _IOW('P', 3, struct testpmu_access)
