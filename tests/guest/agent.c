// SPDX-License-Identifier: BSD-2-Clause
/*
 * Process 1 of a guest: runs the shell scripts that arrive on a serial port, one at a time.
 *
 * It greets with one byte. Then, all numbers being 32 bits wide:
 *   request: script size, input size, script, input
 *   reply:   status, output size, error size, output, error
 */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	STREAMS = 3
};

/* Any failure ends process 1, and with it the guest. So does the host's hanging up. */
static void read_all(int fd, void *data, size_t size)
{
	for (ssize_t done; size; data = (char *)data + done, size -= done) {
		done = read(fd, data, size);
		if (done <= 0)
			err(1, "read");
	}
}

static void write_all(int fd, const void *data, size_t size)
{
	for (ssize_t done; size; data = (const char *)data + done, size -= done) {
		done = write(fd, data, size);
		if (done <= 0)
			err(1, "write");
	}
}

static void copy(int from, int to, size_t size)
{
	static char buffer[1 << 15];

	for (size_t step; size; size -= step) {
		step = MIN(size, sizeof(buffer));
		read_all(from, buffer, step);
		write_all(to, buffer, step);
	}
}

static uint32_t run(const char *script, const int streams[STREAMS])
{
	pid_t shell = fork();
	int status;

	if (shell < 0)
		err(1, "fork");
	if (!shell) {
		for (int fd = 0; fd < STREAMS; fd++)
			dup2(streams[fd], fd);
		setsid();
		execl("/bin/sh", "sh", "-ec", script, NULL);
		err(127, "sh");
	}
	/* This reaps orphans too. */
	while (wait(&status) != shell)
		continue;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void serve(int port)
{
	uint32_t request[2], reply[STREAMS];
	int streams[STREAMS];
	char *script;

	read_all(port, request, sizeof(request));
	script = calloc(request[0] + 1, 1);
	if (!script)
		err(1, "calloc");
	read_all(port, script, request[0]);
	/* Files, not pipes, so that a process left in the background holds nothing up. */
	for (int fd = 0; fd < STREAMS; fd++) {
		streams[fd] = memfd_create("stream", MFD_CLOEXEC);
		fcntl(streams[fd], F_SETFL, O_APPEND);
	}
	copy(port, streams[0], request[1]);
	lseek(streams[0], 0, SEEK_SET);

	reply[0] = run(script, streams);
	for (int fd = 1; fd < STREAMS; fd++)
		reply[fd] = lseek(streams[fd], 0, SEEK_END);
	write_all(port, reply, sizeof(reply));
	for (int fd = 1; fd < STREAMS; fd++) {
		lseek(streams[fd], 0, SEEK_SET);
		copy(streams[fd], port, reply[fd]);
	}
	for (int fd = 0; fd < STREAMS; fd++)
		close(streams[fd]);
	free(script);
}

int main(int argc, char **argv)
{
	int port = argc == 2 ? open(argv[1], O_RDWR | O_CLOEXEC) : -1;

	if (port < 0)
		err(1, "cannot open the port");
	write_all(port, "+", 1);
	for (;;)
		serve(port);
}
