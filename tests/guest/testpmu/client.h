/* SPDX-License-Identifier: BSD-2-Clause */
/* The test PMU, for workloads. Its calls are macros, so that their events land in the caller. */
#pragma once

#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "events.h"
#include "testpmu.h"

/* -1 where there is no test PMU. */
static inline int testpmu_open(void)
{
	return open("/dev/testpmu", O_RDWR | O_CLOEXEC);
}

#ifdef __x86_64__
/*
 * Not through libc, whose ioctl() would be the leaf of every stack and has no frame pointer. The
 * nops keep a short skid in the caller.
 */
#define testpmu_syscall(fd, request, argument)                                                  \
	({                                                                                      \
		long result_;                                                                   \
		__asm__ volatile("syscall; .fill 8, 1, 0x90"                                    \
				 : "=a"(result_)                                                \
				 : "0"((long)SYS_ioctl), "D"((long)(fd)), "S"((long)(request)), \
				   "d"(argument)                                                \
				 : "rcx", "r11", "memory");                                     \
		result_;                                                                        \
	})
#else
#define testpmu_syscall ioctl
#endif

static inline long testpmu_checked(long result)
{
	if (result < 0)
		errx(1, "the test PMU refused a request (%ld)", result);
	return result;
}

#define testpmu_ioctl(fd, request, argument) testpmu_checked(testpmu_syscall(fd, request, argument))

/* `id` comes from testpmu_event_named() or TESTPMU_HARDWARE(). */
#define testpmu_add(fd, id, n) \
	testpmu_ioctl(fd, TESTPMU_ADD, (&(struct testpmu_add){ .event = (id), .count = (n) }))

/* Loads up to TESTPMU_MAX_TOUCHES lines through the cache model. Returns how many missed. */
#define testpmu_touch(fd, numbers, count)                                         \
	({                                                                        \
		struct testpmu_touch touch_ = { .nr = (count) };                  \
		memcpy(touch_.lines, numbers, touch_.nr * sizeof(*touch_.lines)); \
		testpmu_ioctl(fd, TESTPMU_TOUCH, &touch_);                        \
	})

#ifdef __x86_64__
/* Reports `request`, and then runs `instruction`, which is where its precise samples land. */
#define testpmu_access(fd, request, instruction, place, value)                              \
	({                                                                                  \
		long result_ = SYS_ioctl;                                                   \
		__asm__ volatile("syscall; " instruction "; .fill 8, 1, 0x90"               \
				 : "+a"(result_), [memory] "+m"(place), [reg] "+r"(value)   \
				 : "D"((long)(fd)), "S"((long)TESTPMU_ACCESS), "d"(request) \
				 : "rcx", "r11", "memory", "cc");                           \
		testpmu_checked(result_);                                                   \
	})
#else
#define testpmu_access(fd, request, instruction, place, value) \
	testpmu_ioctl(fd, TESTPMU_ACCESS, request)
#endif

#define TESTPMU_LOAD_INSTRUCTION "mov %[memory], %[reg]"
#define TESTPMU_STORE_INSTRUCTION "mov %[reg], %[memory]"
#define TESTPMU_ATOMIC_ADD_INSTRUCTION "lock add %[reg], %[memory]"
