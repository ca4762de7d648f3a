/* SPDX-License-Identifier: BSD-2-Clause */
/* The test PMU, for workloads. Each call is inlined, so that its events land in the caller. */
#pragma once

#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "events.h"
#include "testpmu.h"

#define TESTPMU_INLINE static inline __attribute__((always_inline))

/* -1 where there is no test PMU. */
static inline int testpmu_open(void)
{
	return open("/dev/testpmu", O_RDWR | O_CLOEXEC);
}

/* Not through libc, whose ioctl() would be the leaf of every stack and has no frame pointer. */
TESTPMU_INLINE long testpmu_ioctl(int fd, unsigned long request, const void *argument)
{
	long ret;

#ifdef __x86_64__
	__asm__ volatile("syscall"
			 : "=a"(ret)
			 : "0"((long)SYS_ioctl), "D"((long)fd), "S"(request), "d"(argument)
			 : "rcx", "r11", "memory");
#else
	ret = ioctl(fd, request, argument);
#endif
	if (ret < 0)
		errx(1, "the test PMU refused a request (%ld)", ret);
	return ret;
}

/* `event` comes from testpmu_event_named() or TESTPMU_HARDWARE(). */
TESTPMU_INLINE void testpmu_add(int fd, uint64_t event, uint64_t count)
{
	struct testpmu_add add = { .event = event, .count = count };

	testpmu_ioctl(fd, TESTPMU_ADD, &add);
}

/* Loads up to TESTPMU_MAX_TOUCHES lines through the cache model. Returns how many missed. */
TESTPMU_INLINE long testpmu_touch(int fd, const uint32_t *lines, uint32_t nr)
{
	struct testpmu_touch touch = { .nr = nr };

	for (uint32_t i = 0; i < nr && i < TESTPMU_MAX_TOUCHES; i++)
		touch.lines[i] = lines[i];
	return testpmu_ioctl(fd, TESTPMU_TOUCH, &touch);
}
