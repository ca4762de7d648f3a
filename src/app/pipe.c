// SPDX-License-Identifier: BSD-2-Clause
#include "app/pipe.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>

#include "base/util.h"

#define PATIENCE_MS 1000

struct pipe {
	int fd;
	bool abandoned; /* for good, so that a reader who comes back finds no gap */
};

static bool stop_is_pending(void)
{
	sigset_t pending;

	return !sigpending(&pending) &&
	       (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) ||
		sigismember(&pending, SIGHUP));
}

static bool await_room(struct pipe *pipe)
{
	while (!pipe->abandoned) {
		bool last_chance = stop_is_pending();

		if (poll(&(struct pollfd){ .fd = pipe->fd, .events = POLLOUT }, 1, PATIENCE_MS))
			return true;
		pipe->abandoned = last_chance;
	}
	errno = EINTR;
	return false;
}

static ssize_t write_pipe(void *cookie, const char *bytes, size_t size)
{
	struct pipe *pipe = cookie;
	size_t done = 0;

	while (done < size && await_room(pipe)) {
		/* poll() promises room for no more. */
		ssize_t written = write(pipe->fd, bytes + done, MIN(size - done, PIPE_BUF));

		if (written < 0)
			break;
		done += written;
	}
	return (ssize_t)done;
}

static int close_pipe(void *cookie)
{
	free(cookie);
	return 0;
}

static bool may_stall(FILE *file)
{
	struct stat status;

	/* poll() would never find room in a descriptor that is only for reading. */
	return !fstat(fileno(file), &status) &&
	       (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) &&
	       (fcntl(fileno(file), F_GETFL) & O_ACCMODE) != O_RDONLY;
}

FILE *pipe_stream(FILE *file)
{
	const cookie_io_functions_t functions = { .write = write_pipe, .close = close_pipe };
	struct pipe *pipe = may_stall(file) ? malloc(sizeof(*pipe)) : NULL;
	FILE *stream;

	if (!pipe)
		return NULL;
	*pipe = (struct pipe){ .fd = fileno(file) };
	stream = fopencookie(pipe, "w", functions);
	if (!stream)
		free(pipe);
	return stream;
}

void pipe_replace_stderr(void)
{
	/* Static, since this stream is never closed. */
	static struct pipe pipe = { .fd = STDERR_FILENO };
	const cookie_io_functions_t functions = { .write = write_pipe };
	FILE *stream = may_stall(stderr) ? fopencookie(&pipe, "w", functions) : NULL;

	if (!stream)
		return;
	setvbuf(stream, NULL, _IONBF, 0);
	stderr = stream;
}
