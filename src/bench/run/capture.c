// SPDX-License-Identifier: BSD-2-Clause
#include "bench/run/capture.h"

#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/clock.h"

/* Freeing holds up a writer, so a command that prints less than this is left alone. */
#define KEPT_BYTES (1 << 20)
#define TRIM_EVERY_MS 10

/* One for the whole process, since closing one takes milliseconds. Negative if there is none. */
static int notifier(void)
{
	static bool tried;
	static int fd;

	if (!tried)
		fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	tried = true;
	return fd;
}

static bool was_written(void)
{
	struct inotify_event event;
	bool written = false;

	while (read(notifier(), &event, sizeof(event)) == sizeof(event))
		written |= !!(event.mask & IN_MODIFY);
	return written;
}

static void trim_soon(struct capture *capture)
{
	capture->trim_at_ns = now_ns() + TRIM_EVERY_MS * NS_PER_MS;
}

/* A tool that wakes may preempt the command, so it has a timer only while the command writes. */
static void await_write(struct capture *capture)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fileno(capture->file));
	capture->trim_at_ns = 0;
	if (inotify_add_watch(notifier(), path, IN_MODIFY | IN_ONESHOT) < 0)
		trim_soon(capture);
}

int capture_open(struct capture *capture)
{
	int fd = memfd_create("output", MFD_CLOEXEC);
	char path[32];

	*capture = (struct capture){};
	if (fd < 0)
		return -errno;
	/* Newer kernels tell of writes only through a descriptor that was opened by name. */
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	capture->file = fopen(path, "r+e");
	if (capture->file) {
		closep(&fd);
		await_write(capture);
		return 0;
	}
	capture->file = fdopen(fd, "r");
	if (!capture->file) {
		closep(&fd);
		return -errno;
	}
	trim_soon(capture);
	return 0;
}

void capture_close(struct capture *capture)
{
	fclosep(&capture->file);
	*capture = (struct capture){};
}

static off_t size_of(FILE *file)
{
	struct stat status;

	return fstat(fileno(file), &status) ? 0 : status.st_size;
}

static void free_all_but_end(struct capture *capture)
{
	off_t size = size_of(capture->file);

	if (size > KEPT_BYTES)
		fallocate(fileno(capture->file), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
			  size - KEPT_BYTES);
	await_write(capture);
	/* The watch has missed what was written meanwhile, which may have been the last of it. */
	if (size_of(capture->file) != size)
		trim_soon(capture);
}

int capture_trim(struct capture *capture, int *timeout_ms)
{
	if (!capture->file)
		return -1;
	if (capture->trim_at_ns && now_ns() >= capture->trim_at_ns)
		free_all_but_end(capture);
	if (!capture->trim_at_ns && was_written())
		trim_soon(capture);
	if (!capture->trim_at_ns)
		return notifier();
	if (*timeout_ms < 0 || *timeout_ms > TRIM_EVERY_MS)
		*timeout_ms = TRIM_EVERY_MS;
	return -1;
}
