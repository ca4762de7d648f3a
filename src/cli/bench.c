// SPDX-License-Identifier: BSD-2-Clause
#include "cli/bench.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>

#include "app/messages.h"
#include "base/clock.h"
#include "bench/history/database.h"
#include "bench/report.h"
#include "bench/run/provenance.h"
#include "bench/run/runner.h"
#include "cli/bench_options.h"
#include "cli/commands.h"

struct commands {
	struct bench_command list[COMMAND_LIMIT];
	char *shell_words[COMMAND_LIMIT][4];
	size_t count;
};

static bool same_file(const char *a, const char *b)
{
	struct stat x, y;

	return !stat(a, &x) && !stat(b, &y) && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

/* Also for a file that is not there yet. */
static bool same_place(const char *a, const char *b)
{
	char copies[4][PATH_MAX];

	for (int i = 0; i < 4; i++)
		snprintf(copies[i], PATH_MAX, "%s", i % 2 ? b : a);
	return same_file(a, b) || (same_file(dirname(copies[0]), dirname(copies[1])) &&
				   streq(basename(copies[2]), basename(copies[3])));
}

int spare_database(const char *database, const char *output, struct cacheblame_error *err)
{
	if (!database || !output || !same_place(database, output))
		return 0;
	return fail_usage(err, "-o would overwrite the database %s", database);
}

/* Cuts `operands` at each separator. */
static int split_commands(char **operands, bool shell, struct commands *commands,
			  struct cacheblame_error *err)
{
	for (bool more = true; more; commands->count++) {
		char **end = operands;

		if (commands->count == COMMAND_LIMIT)
			return fail_usage(err, "there are more than %d commands", COMMAND_LIMIT);
		while (*end && !streq(*end, COMMAND_SEPARATOR) && !(shell && end > operands))
			end++;
		if (end == operands)
			return fail_usage(err, "a command is missing beside " COMMAND_SEPARATOR);
		commands->list[commands->count].argv = operands;
		if (shell) {
			char **words = commands->shell_words[commands->count];

			memcpy(words, (char *[]){ "sh", "-c", *operands }, 3 * sizeof(*words));
			commands->list[commands->count] =
				(struct bench_command){ words, *operands };
		}
		more = *end;
		if (more && streq(*end, COMMAND_SEPARATOR))
			*end++ = NULL;
		operands = end;
	}
	return 0;
}

static int name_commands(const struct text_list *names, struct commands *commands,
			 struct cacheblame_error *err)
{
	if (names->list.len && names->list.len != commands->count)
		return fail_usage(err, "give --name once for each command: %zu times, not %zu",
				  commands->count, names->list.len);
	for (size_t i = 0; i < names->list.len; i++)
		commands->list[i].name = names->list.at[i];
	return 0;
}

static int copy_text(const char *option, const char *text, char *field, size_t size,
		     struct cacheblame_error *err)
{
	if (text && (size_t)snprintf(field, size, "%s", text) >= size)
		return fail_usage(err, "%s is longer than %zu bytes", option, size - 1);
	return 0;
}

/* Checks the settings, and fills in those whose defaults depend on others. */
static int settle(struct bench_settings *settings, struct bench *bench,
		  struct cacheblame_error *err)
{
	struct bench_request *request = &settings->request;

	if (settings->separator && settings->output.format != FORMAT_TABLE)
		return fail_usage(err, "-x and --format exclude each other");
	if (settings->separator && streq(settings->separator, "\\t"))
		settings->separator = "\t";
	if (request->runs == NOT_GIVEN)
		request->runs = request->simulate ? 2 : 10;
	if (request->warmups == NOT_GIVEN)
		request->warmups = !request->simulate;
	if (request->seed == NOT_GIVEN)
		request->seed = now_ns();
	if (copy_text("--label", settings->label, bench->label, sizeof(bench->label), err) ||
	    copy_text("--commit", settings->commit, bench->commit, sizeof(bench->commit), err))
		return -EINVAL;
	return spare_database(settings->database, settings->output.path, err);
}

/* The commands never get the tool's standard output, so it is free to be replaced. */
static int redirect_result(const struct bench_settings *settings, struct cacheblame_error *err)
{
	int fd = (int)settings->log_fd, flags = fcntl(fd, F_GETFL);

	if (!fd)
		return 0;
	if (settings->output.path)
		return fail_usage(err, "--log-fd and -o exclude each other");
	if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY)
		return with_remedy(
			err,
			fail(err, -EBADF, "--log-fd: descriptor %d is not open for writing", fd),
			"open it in the shell, as with %d>counts.txt", fd);
	if (dup2(fd, STDOUT_FILENO) < 0)
		return fail_errno(err, -errno, "cannot write to descriptor %d", fd);
	return 0;
}

static int write_results(const struct bench_settings *settings, const struct bench *bench,
			 struct destination *destination, struct cacheblame_error *err)
{
	const struct output *out = &destination->out;

	if (settings->separator) {
		bench_write_separated(bench, settings->request.events, settings->separator,
				      out->file);
	} else {
		bench_write(bench, out);
		destination_add_warnings(destination, &bench->warnings);
	}
	return destination_commit(destination, err);
}

/* Stored first, since a closed pipe ends the tool. Neither failure stops the other. */
static int deliver(const struct bench_settings *settings, const struct bench *bench,
		   struct destination *destination)
{
	const struct output_file_opts file = callers_file(0666);
	struct cacheblame_error err;
	int status = STATUS_DONE;

	if (settings->database && database_store(settings->database, &file, bench, &err))
		status = say_error(&err);
	return write_results(settings, bench, destination, &err) ? say_error(&err) : status;
}

static int run_bench(void *parsed, char **operands)
{
	struct bench_settings *settings = parsed;
	CLEANUP(destination_close) struct destination destination = {};
	CLEANUP(bench_free) struct bench bench = {};
	struct commands commands = {};
	struct cacheblame_error err;

	if (settle(settings, &bench, &err) || redirect_result(settings, &err) ||
	    split_commands(operands, settings->shell, &commands, &err) ||
	    name_commands(&settings->names, &commands, &err) ||
	    (settings->database && database_check(settings->database, &err)) ||
	    destination_open(&destination, &settings->output, &err))
		return say_error(&err);
	if (!settings->commit && (settings->database || settings->output.format == FORMAT_JSON))
		provenance_find_commit(&bench, &settings->request.setup.launch);
	if (bench_run(&settings->request, commands.list, commands.count, &bench, &err))
		return say_error(&err);
	return deliver(settings, &bench, &destination);
}

static const struct command_options options[] = {
	{ &bench_run_options, 0 },
	{ &bench_noise_options, 0 },
	{ &launch_options, offsetof(struct bench_settings, request.setup.launch) },
	{ &bench_launch_options, 0 },
	{ &bench_storing_options, 0 },
	{ &format_options, offsetof(struct bench_settings, output) },
	{ &output_path_options, offsetof(struct bench_settings, output) },
	{ &bench_output_options, 0 },
	{},
};

static const struct example examples[] = {
	{ "cacheblame bench -- ./parse big.json", "ten runs, with their median and spread" },
	{ "cacheblame bench -- ./old big.json ::: ./new big.json", "which of the two misses more" },
	{ "cacheblame bench --simulate --db bench.db --label nightly -- ./parse big.json",
	  "in CI, without a PMU; see `cacheblame history`" },
	{ "cacheblame bench -e l1d,tlb --format json -o new.json -- ./parse big.json",
	  "for `cacheblame diff old.json new.json`" },
	{},
};

static const struct bench_settings defaults = {
	.request = { .runs = NOT_GIVEN, .warmups = NOT_GIVEN, .seed = NOT_GIVEN },
};

const struct command bench_command = {
	.name = "bench",
	.summary = "count a command's misses repeatably, and compare or store them",
	.operands = "-- CMD [ARGS] [" COMMAND_SEPARATOR " CMD [ARGS]]...",
	.description =
		"Runs a command over and over on one CPU, with fixed addresses and an environment "
		"of a fixed size, and counts it with its children. No count is scaled: when the "
		"counters do not suffice, the command runs again for the rest. Several commands "
		"take turns, and are compared with the first. It needs no privileges.",
	.options = options,
	.examples = examples,
	.settings_size = sizeof(struct bench_settings),
	.defaults = &defaults,
	.min_operands = 1,
	.max_operands = SIZE_MAX,
	.completion = COMPLETE_COMMAND,
	.run = run_bench,
};
