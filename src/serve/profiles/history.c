// SPDX-License-Identifier: BSD-2-Clause
/*
 * The stored profiles of a range of time, for a client. Adding them up can take seconds and much
 * memory, so `cacheblame report` does it, as a process that scrapes never wait for.
 */
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "app/messages.h"
#include "serve/server.h"

#define CHECK_EVERY_NS (50 * NS_PER_MS)
#define REPORT_NICENESS 10

enum history_parameter {
	HISTORY_SINCE,
	HISTORY_UNTIL,
	HISTORY_CGROUP,
	HISTORY_VALUE,
	HISTORY_FORMAT,
	HISTORY_PARAMETERS,
};

/* Each is the option of `report` by the same name. */
static const char *const parameter_names[HISTORY_PARAMETERS] = { "since", "until", "cgroup",
								 "value", "format" };

/* Those that carry their warnings with them. */
static const struct history_format {
	const char *option;
	const char *type;
	const char *disposition;
} formats[] = {
	{ "--format=pprof", "application/octet-stream",
	  "attachment; filename=\"cacheblame.pb.gz\"" },
	{ "--format=html", "text/html; charset=utf-8", "attachment; filename=\"cacheblame.html\"" },
	{ "--format=json", "application/json", "inline" },
};

struct history_job {
	struct server *server;
	struct evhttp_request *client;
	char *options[HISTORY_PARAMETERS];
	const struct history_format *format;
	struct cacheblame_error error;
	pid_t pid;
	int output;
	int messages;
	struct watch *timer;
};

static void job_free(struct history_job *job)
{
	if (job->pid && kill(job->pid, SIGKILL) == 0)
		waitpid(job->pid, NULL, 0);
	for (int i = 0; i < HISTORY_PARAMETERS; i++)
		free(job->options[i]);
	watch_free(job->timer);
	closep(&job->output);
	closep(&job->messages);
	free(job);
}

DEFINE_CLEANUP(struct history_job *, job_free)

static int read_parameter(const char *name, const char *value, void *context)
{
	int index = name_index(parameter_names, HISTORY_PARAMETERS, name);
	struct history_job *job = context;

	if (index < 0)
		return fail_usage(
			&job->error,
			"the parameters are since, until, cgroup, value and format, not '%.40s'",
			name);
	if (job->options[index] || !*value)
		return fail_usage(&job->error, "%s takes one value", name);
	job->options[index] = must_format("--%s=%s", name, value);
	return 0;
}

static int read_query(struct history_job *job)
{
	char **format = &job->options[HISTORY_FORMAT];
	int ret = http_query(job->client, read_parameter, job);

	if (ret == -EBADMSG || (!ret && !job->options[HISTORY_SINCE]))
		return fail_usage(&job->error,
				  "the query is not of the form since=TIME&until=TIME&cgroup=NAME");
	if (ret)
		return ret;
	*format = *format ?: must(strdup(formats[0].option));
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (streq(*format, formats[i].option))
			job->format = &formats[i];
	}
	return job->format ? 0 : fail_usage(&job->error, "format is pprof, html or json");
}

/* Under memory pressure, the kernel is to end the report and spare the server. */
static void make_expendable(pid_t pid)
{
	CLEANUP(freep) char *path = must_format("/proc/%d/oom_score_adj", pid);
	CLEANUP(fclosep) FILE *score = fopen(path, "we");

	setpriority(PRIO_PROCESS, pid, REPORT_NICENESS);
	if (score)
		fputs("1000", score);
}

static int spawn_report(struct history_job *job)
{
	char *argv[HISTORY_PARAMETERS + 5] = { "cacheblame", "report" }, **next = argv + 2;
	posix_spawn_file_actions_t streams;
	int ret;

	for (int i = 0; i < HISTORY_PARAMETERS; i++) {
		if (job->options[i])
			*next++ = job->options[i];
	}
	*next++ = "--";
	*next = (char *)job->server->opts->profile_path;
	job->output = memfd_create("report", MFD_CLOEXEC);
	job->messages = memfd_create("messages", MFD_CLOEXEC);
	if (job->output < 0 || job->messages < 0)
		return fail_errno(&job->error, -errno, "cannot start a report");
	must_succeed(posix_spawn_file_actions_init(&streams) ||
		     posix_spawn_file_actions_adddup2(&streams, job->output, STDOUT_FILENO) ||
		     posix_spawn_file_actions_adddup2(&streams, job->messages, STDERR_FILENO));
	/* A parent may have left it ignored, and then there would be nothing to wait for. */
	signal(SIGCHLD, SIG_DFL);
	ret = posix_spawn(&job->pid, "/proc/self/exe", &streams, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&streams);
	if (ret) {
		job->pid = 0;
		return fail_errno(&job->error, -ret, "cannot start a report");
	}
	make_expendable(job->pid);
	return 0;
}

/* With a NUL after it. The caller frees it. */
static char *contents_of(int fd, size_t *size)
{
	size_t length = MAX(lseek(fd, 0, SEEK_END), 0);
	char *bytes = must(malloc(length + 1));
	ssize_t got = pread(fd, bytes, length, 0);

	*size = MAX(got, 0);
	bytes[*size] = '\0';
	return bytes;
}

static void answer(const struct history_job *job, int status)
{
	struct http *http = job->server->http;
	size_t size;
	CLEANUP(freep) char *bytes = contents_of(status ? job->messages : job->output, &size);
	char *rest = bytes;
	const char *message, *remedy;

	if (!status) {
		http_header(job->client, "Content-Disposition", job->format->disposition);
		http_reply(http, job->client, job->format->type, take(bytes), size);
		return;
	}
	if (!WIFEXITED(status)) {
		http_reply_text(http, job->client, STATUS_BROKEN,
				"the report was ended by a signal, as when memory runs out",
				"ask for a shorter range, or for one cgroup");
		return;
	}
	message = strsep(&rest, "\n");
	remedy = strsep(&rest, "\n");
	http_reply_text(http, job->client,
			WEXITSTATUS(status) == STATUS_BAD_USAGE ? STATUS_BAD_REQUEST
								: STATUS_NO_SUCH_THING,
			after_prefix(message, "cacheblame: ") ?: message,
			remedy ? remedy + strspn(remedy, " ") : NULL);
}

static uint64_t nanoseconds(struct timeval time)
{
	return time.tv_sec * NS_PER_S + time.tv_usec * NS_PER_US;
}

static void check_on_report(void *context)
{
	struct server *server = context;
	struct history_job *job = server->history;
	struct rusage usage;
	int status;

	if (wait4(job->pid, &status, WNOHANG, &usage) == job->pid) {
		job->pid = 0;
		server->model.cost_loader_ns +=
			nanoseconds(usage.ru_utime) + nanoseconds(usage.ru_stime);
		answer(job, status);
		job_free(take(server->history));
	} else if (http_client_left(job->client)) {
		history_abandon(server);
	}
}

void history_abandon(struct server *server)
{
	CLEANUP(job_freep) struct history_job *job = take(server->history);

	if (job)
		http_reply_text(server->http, job->client, STATUS_UNAVAILABLE,
				"the report was abandoned", NULL);
}

static enum http_status begin(struct history_job *job)
{
	struct server *server = job->server;
	enum http_status status = profiles_admit(server, job->client, &job->error);

	if (status != STATUS_OK)
		return status;
	if (!server->opts->profile_path) {
		error_set(&job->error, -ENOENT, false, "this server keeps no profiles");
		error_set_remedy(&job->error, "start it with --profile-dir DIR");
		return STATUS_NO_SUCH_THING;
	}
	if (read_query(job))
		return STATUS_BAD_REQUEST;
	if (server->history) {
		http_header(job->client, "Retry-After", "1");
		error_set(&job->error, -EBUSY, false, "another report is being made; ask again");
		return STATUS_BUSY;
	}
	job->timer = must(watch_every(server->loop, CHECK_EVERY_NS, check_on_report, server));
	return spawn_report(job) ? STATUS_BROKEN : STATUS_OK;
}

void history_for_client(struct server *server, struct evhttp_request *request)
{
	CLEANUP(job_freep) struct history_job *job = must(malloc(sizeof(*job)));
	enum http_status status;

	*job = (struct history_job){ server, request, .output = -1, .messages = -1 };
	status = begin(job);
	if (status != STATUS_OK) {
		http_reply_text(server->http, request, status, job->error.message,
				job->error.remedy);
		return;
	}
	server->history = take(job);
	http_defer(server->http, request);
}
