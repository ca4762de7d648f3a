// SPDX-License-Identifier: BSD-2-Clause
#include "tui/job.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "output/heading.h"

#define GRACE_STEP_MS 10
/* A command that prints without pause must not keep the screen busy. */
#define REDRAW_GAP_NS (200 * NS_PER_MS)

static bool read_output(void *context)
{
	struct job *job = context;
	char bytes[JOB_OUTPUT_LIMIT / 2];
	ssize_t size = read(job->reader.fd, bytes, sizeof(bytes));

	if (size == 0)
		closep(&job->reader.fd);
	if (size > 0) {
		size_t excess = sub_or_zero(job->length + size, JOB_OUTPUT_LIMIT);

		job->length -= excess;
		memmove(job->output, job->output + excess, job->length);
		for (ssize_t i = 0; i < size; i++)
			job->output[job->length++] = strchr("\t\r", bytes[i]) ? ' ' : bytes[i];
		job->output[job->length] = '\0';
	}
	job->reader.due_ns = job->shown_ns + REDRAW_GAP_NS;
	if (now_ns() < job->reader.due_ns)
		return false;
	job->reader.due_ns = NEVER;
	job->shown_ns = now_ns();
	return true;
}

int job_hold(struct job *job, char *const *argv, const struct launch_settings *settings,
	     struct cacheblame_error *err)
{
	CLEANUP(closep) int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
	int ends[2], result;

	if (nothing < 0 || pipe2(ends, O_CLOEXEC))
		return fail_errno(err, -errno, "cannot start '%s'", argv[0]);
	/* So that a command of another user can open /dev/stdout. */
	fchmod(ends[1], 0622);
	fcntl(ends[0], F_SETFL, O_NONBLOCK);
	job->reader = (struct poll_source){ ends[0], NEVER, read_output, job };
	terminal_add_source(&job->reader);
	result = launch_hold(&job->launch, argv, settings, (int[]){ nothing, ends[1], ends[1] },
			     err);
	close(ends[1]);
	return result;
}

/* A command that blocks on a full pipe cannot end. */
static void keep_reading(void *context, uint64_t deadline_ns UNUSED)
{
	struct job *job = context;

	poll(&(struct pollfd){ .fd = job->reader.fd, .events = POLLIN }, 1, GRACE_STEP_MS);
	read_output(job);
}

void job_close(struct job *job)
{
	struct cacheblame_error err;

	if (!job->reader.dispatch)
		return;
	if (launch_end(&job->launch, keep_reading, job, &err))
		notice_error(&err);
	launch_close(&job->launch);
	terminal_remove_source(&job->reader);
	closep(&job->reader.fd);
	job->reader.dispatch = NULL;
}

void job_print(const struct output *out, const void *context)
{
	const struct job *job = context;

	if (!job->length)
		print_paragraph(out, "", "The command has printed nothing.");
	for (const char *line = job->output; *line;) {
		int length = (int)strcspn(line, "\n");

		print_paragraph(out, "", "%.*s", length, line);
		line += length + (line[length] == '\n');
	}
}
