// SPDX-License-Identifier: BSD-2-Clause
/* Figures from valgrind's cachegrind, which needs no PMU and gives the same on a busy machine. */
#include <fcntl.h>

#include "app/account.h"
#include "base/append.h"
#include "bench/run/backend.h"

/* Size, ways and line. Changing these would part every stored result from the later ones. */
#define FIRST_LEVEL "32768,8,64"
#define LAST_LEVEL "8388608,16,64"
#define ENCODING "cachegrind:"
#define COUNTS_FILE "counts."
#define REMOVAL_TRIES 100
#define LOG_FILE "log."

static const char *const options[] = {
	"valgrind",
	"--tool=cachegrind",
	"--command-line-only=yes",
	"--cache-sim=yes",
	"--branch-sim=yes",
	("--I1=" FIRST_LEVEL),
	("--D1=" FIRST_LEVEL),
	("--LL=" LAST_LEVEL),
	"--trace-children=yes",
	"--child-silent-after-fork=yes",
	"--vgdb=no",
	"--quiet",
};

/* An encoding names the columns of cachegrind's that add up to the event. */
#define SIMULATED(event, columns, at, what, text)                                     \
	{                                                                             \
		.name = { event }, .encoding = ENCODING columns, .meaning = { text }, \
		.source = SOURCE_SIMULATED, .level = LEVEL_##at, .role = ROLE_##what  \
	}

static const struct event_info events[] = {
	SIMULATED("instructions", "Ir", NONE, INSTRUCTIONS, "instructions executed"),
	SIMULATED("L1-dcache-load-misses", "D1mr", L1D, MISS, "loads that missed a 32 KiB L1D"),
	SIMULATED("L1-dcache-store-misses", "D1mw", L1D, MISS, "stores that missed a 32 KiB L1D"),
	SIMULATED("L1-icache-load-misses", "I1mr", L1I, MISS, "fetches that missed a 32 KiB L1I"),
	SIMULATED("cache-misses", "ILmr+DLmr+DLmw", LLC, MISS,
		  "loads, stores and fetches that missed an 8 MiB last level"),
	SIMULATED("LLC-load-misses", "DLmr", LLC, MISS, "loads that missed an 8 MiB last level"),
	SIMULATED("branch-misses", "Bcm+Bim", NONE, MISS,
		  "branches that a simple predictor missed"),
};

/* Where each process leaves its counts. */
struct scratch_directory {
	char path[PATH_MAX];
	DIR *directory;
	char counts_option[PATH_MAX + 64];
	char log_option[PATH_MAX + 64];
};

static void remove_files(DIR *directory)
{
	struct dirent *entry;

	rewinddir(directory);
	while ((entry = readdir(directory)))
		unlinkat(dirfd(directory), entry->d_name, 0);
}

static void scratch_remove(struct scratch_directory *scratch)
{
	/* A process that ends after the command may leave its counts at just this moment. */
	for (int try = 0; try < REMOVAL_TRIES && scratch->path[0]; try++) {
		if (scratch->directory)
			remove_files(scratch->directory);
		if (!rmdir(scratch->path) || errno != ENOTEMPTY)
			break;
	}
	closedirp(&scratch->directory);
}

static int scratch_make(struct scratch_directory *scratch, const char *user,
			struct cacheblame_error *err)
{
	const char *parent = getenv("TMPDIR");
	struct account account;
	char path[PATH_MAX];

	/* The command may change directory, and valgrind gives % a meaning. */
	if (!parent || *parent != '/' || strchr(parent, '%'))
		parent = "/tmp";
	snprintf(path, sizeof(path), "%s/cacheblame-XXXXXX", parent);
	if (mkdtemp(path)) {
		memcpy(scratch->path, path, sizeof(path));
		scratch->directory = opendir(path);
	}
	if (!scratch->directory)
		return fail_errno(err, -errno, "cannot make a directory in %s", parent);
	if (geteuid() == 0 &&
	    (user ? !account_find(user, &account, NULL) : account_of_sudo_user(&account)) &&
	    fchown(dirfd(scratch->directory), account.uid, account.gid))
		return fail_errno(err, -errno, "cannot hand %s to the command's user", path);
	snprintf(scratch->counts_option, sizeof(scratch->counts_option),
		 "--cachegrind-out-file=%s/" COUNTS_FILE "%%p", path);
	snprintf(scratch->log_option, sizeof(scratch->log_option), "--log-file=%s/" LOG_FILE "%%p",
		 path);
	return 0;
}

static FILE *scratch_open(const struct scratch_directory *scratch, const char *kind,
			  const char *pid)
{
	char name[NAME_MAX + 16];
	FILE *file;
	int fd;

	snprintf(name, sizeof(name), "%s%s", kind, pid);
	fd = openat(dirfd(scratch->directory), name,
		    O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	file = fd < 0 ? NULL : fdopen(fd, "r");
	if (!file)
		closep(&fd);
	return file;
}

/* The caller frees it. Borrows from `scratch` and `argv`. */
static char **wrap_command(struct scratch_directory *scratch, char *const *argv)
{
	size_t count = 0;
	char **words, **next;

	while (argv[count])
		count++;
	words = must(calloc(ARRAY_SIZE(options) + count + 4, sizeof(*words)));
	next = mempcpy(words, options, sizeof(options));
	*next++ = scratch->counts_option;
	*next++ = scratch->log_option;
	*next++ = "--";
	memcpy(next, argv, count * sizeof(*words));
	return words;
}

/* Adds the number in `values` that stands where the word `column` does in `names`. */
static bool add_column(const char *names, const char *values, const char *column, size_t length,
		       uint64_t *sum)
{
	for (;;) {
		char *rest;
		uint64_t value = strtoull(values, &rest, 10);
		size_t word;

		names += strspn(names, " ");
		word = strcspn(names, " \n");
		if (!word || rest == values)
			return false;
		if (word == length && !strncmp(names, column, length)) {
			*sum += value;
			return true;
		}
		names += word;
		values = rest;
	}
}

static bool add_event(const char *names, const char *values, const struct event_info *event,
		      uint64_t *sum)
{
	for (const char *column = event->encoding + strlen(ENCODING); *column;) {
		size_t length = strcspn(column, "+");

		if (!add_column(names, values, column, length, sum))
			return false;
		column += length + (column[length] == '+');
	}
	return true;
}

/* The last line of the file has a process's totals. False if they are not all there. */
static bool add_process(FILE *file, const struct bench_result *result, uint64_t *sums)
{
	CLEANUP(freep) char *line = NULL;
	char names[256] = "", values[1024] = "";
	size_t size = 0;
	bool whole = true;

	while (getline(&line, &size, file) > 0) {
		if (after_prefix(line, "events:"))
			snprintf(names, sizeof(names), "%s", after_prefix(line, "events:"));
		else if (after_prefix(line, "summary:"))
			snprintf(values, sizeof(values), "%s", after_prefix(line, "summary:"));
	}
	for (size_t i = 0; i < result->metrics.len && whole; i++)
		whole = add_event(names, values, &result->metrics.at[i].event, &sums[i]);
	return whole;
}

/* A process has a log from its exec on, and counts from its exit on. */
static void add_processes(const struct backend *backend, const struct scratch_directory *scratch,
			  const struct bench_result *result, uint64_t *sums)
{
	struct warnings *warnings = &backend->request.bench->warnings;
	struct dirent *entry;

	rewinddir(scratch->directory);
	while ((entry = readdir(scratch->directory))) {
		const char *counted = after_prefix(entry->d_name, COUNTS_FILE);
		const char *pid = counted ?: after_prefix(entry->d_name, LOG_FILE);
		CLEANUP(fclosep)
		FILE *counts = pid ? scratch_open(scratch, COUNTS_FILE, pid) : NULL;
		CLEANUP(fclosep) FILE *log = pid ? scratch_open(scratch, LOG_FILE, pid) : NULL;

		if (pid && (!counts || (counted && !add_process(counts, result, sums))))
			must_warn(warnings, "simulation-incomplete",
				  "a process of %.300s was killed or outlived it, and is "
				  "missing from the counts",
				  result->command);
		else if (counted && !log)
			must_warn(warnings, "simulation-forked",
				  "%.300s forks without exec; cachegrind gives such a child "
				  "a copy of its parent's counts, so the sums are too high",
				  result->command);
	}
}

static int run_simulated(struct backend *backend, char *const *argv, int round UNUSED,
			 bool last_try UNUSED, struct bench_result *result,
			 struct cacheblame_error *err)
{
	CLEANUP(scratch_remove) struct scratch_directory scratch = {};
	CLEANUP(freep) char **words = NULL;
	CLEANUP(bench_run_close) struct bench_run run = {};
	uint64_t sums[ARRAY_SIZE(events)] = {};
	CLEANUP(fclosep) FILE *counts = NULL;
	CLEANUP(fclosep) FILE *log = NULL;
	char pid[16];
	int ret = scratch_make(&scratch, backend->request.setup->launch.user, err);

	if (ret)
		return ret;
	words = wrap_command(&scratch, argv);
	ret = bench_run_hold(&run, backend->request.setup, words, err);
	if (!ret)
		backend_watch_first_run(backend, result, &run);
	ret = ret ?: bench_run_finish(&run, result->command, err);
	if (!ret)
		backend_review_run(backend, result, &run);
	snprintf(pid, sizeof(pid), "%d", run.launch.pid);
	log = scratch_open(&scratch, LOG_FILE, pid);
	counts = scratch_open(&scratch, COUNTS_FILE, pid);
	if (!ret && !(counts && add_process(counts, result, (uint64_t[ARRAY_SIZE(events)]){ 0 })))
		ret = fail(err, -ENODATA, "cachegrind left no counts of %.300s", result->command);
	/* Where valgrind got as far as counts, its log has only remarks on the real caches. */
	if (ret && ret != -EINTR && log && !counts)
		show_tail(log);
	if (ret)
		return ret;
	add_processes(backend, &scratch, result, sums);
	for (size_t i = 0; i < result->metrics.len; i++) {
		result->metrics.at[i].running_ns = run.wall_ns;
		metric_add_run(&result->metrics.at[i], sums[i]);
	}
	return 0;
}

static int refuse_event(const char *name, struct cacheblame_error *err)
{
	char known[256] = "";

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		append(known, sizeof(known), "%s%s", i ? ", " : "", events[i].name);
	return with_remedy(err, fail_usage(err, "--simulate has no event '%.100s'", name),
			   "it has %s", known);
}

/* All that is simulated is in user mode, so :u changes nothing. */
static int add_named(struct backend *backend, const char *name, struct cacheblame_error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		const char *rest = after_prefix(name, events[i].name);

		if (!rest || (*rest && !streq(rest, ":u")))
			continue;
		if (!result_find(&backend->blank, events[i].name))
			must_append(&backend->blank.metrics, { .event = events[i] });
		return 0;
	}
	return refuse_event(name, err);
}

static int choose_metrics(struct backend *backend, struct cacheblame_error *err)
{
	CLEANUP(freep) char *list = NULL;
	char *rest;
	int ret = 0;

	if (!backend->request.events) {
		for (size_t i = 0; i < ARRAY_SIZE(events); i++)
			must_append(&backend->blank.metrics, { .event = events[i] });
		return 0;
	}
	rest = list = must(strdup(backend->request.events));
	while (rest && !ret)
		ret = add_named(backend, strsep(&rest, ","), err);
	return ret;
}

int backend_open_simulator(struct backend *backend, struct cacheblame_error *err)
{
	struct bench *bench = backend->request.bench;
	struct cacheblame_error cause;
	char version[64];
	int ret = choose_metrics(backend, err);

	if (ret)
		return ret;
	ret = first_line_of((char *[]){ "valgrind", "--version", NULL },
			    &backend->request.setup->launch, version, sizeof(version), &cause);
	if (ret)
		return with_remedy(err, fail(err, ret, "--simulate: %.400s", cause.message), "%s",
				   ret == -ENOENT ? "install valgrind: sudo apt install valgrind"
						  : cause.remedy);
	append(bench->setup, sizeof(bench->setup), ", simulated by %s", version);
	backend->nr_rounds = 1;
	backend->run = run_simulated;
	return 0;
}
