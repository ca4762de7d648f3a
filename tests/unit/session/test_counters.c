// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/session/user.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define FAULTS "page-faults:u"
/* No kernel has a software event of this number. */
#define MISSING "software/config=999/u"
#define NR_THREADS 4
#define NOBODY 65534

#define OPEN(...) open_set((struct cacheblame_counters_opts){ __VA_ARGS__ })

static struct cacheblame_error error;

static struct cacheblame_reading read_event(struct cacheblame_counters *set, size_t event)
{
	struct cacheblame_reading reading = { .size = sizeof(reading) };

	assert_ok(cacheblame_counters_read(set, event, &reading, NULL));
	return reading;
}

static struct cacheblame_counters *open_set(struct cacheblame_counters_opts opts)
{
	struct cacheblame_counters *set;
	const char *reason;

	opts.size = sizeof(opts);
	assert_ok(cacheblame_counters_open(&opts, &set, NULL));
	reason = read_event(set, 0).reason;
	if (geteuid() && reason && strstr(reason, "paranoid")) {
		cacheblame_counters_close(set);
		skip();
	}
	return set;
}

static void count_faults(struct cacheblame_counters *set, long count)
{
	assert_ok(cacheblame_counters_start(set, NULL));
	fault(count);
	assert_ok(cacheblame_counters_stop(set, NULL));
}

TEST(only_what_happens_between_start_and_stop_is_counted)
{
	struct cacheblame_counters *set = OPEN(.events = FAULTS);
	struct cacheblame_reading reading;

	fault(1000);
	count_faults(set, 2000);
	fault(1000);
	count_faults(set, 500);
	reading = read_event(set, 0);
	assert_faults(reading.value, 2500);
	assert_int_equal(reading.state, CACHEBLAME_EXACT);
	assert_int_equal(reading.raw, reading.value);
	assert_true(reading.running_ns > 0 && reading.running_ns == reading.enabled_ns);
	assert_null(reading.reason);
	cacheblame_counters_close(set);
}

TEST(not_measured_differs_from_zero)
{
	struct cacheblame_counters *set = OPEN(.events = "emulation-faults:u");

	assert_int_equal(read_event(set, 0).state, CACHEBLAME_NOT_COUNTED);
	assert_contains(read_event(set, 0).reason, "not been started");
	count_faults(set, 1);
	assert_int_equal(read_event(set, 0).state, CACHEBLAME_EXACT);
	assert_int_equal(read_event(set, 0).value, 0);
	cacheblame_counters_close(set);
}

TEST(an_absent_event_keeps_its_place_and_spares_the_others)
{
	struct cacheblame_counters *set = OPEN(.events = "minor-faults:u," MISSING "," FAULTS);

	count_faults(set, 1000);
	assert_int_equal(cacheblame_counters_size(set), 3);
	assert_string_equal(read_event(set, 1).event, MISSING);
	assert_int_equal(read_event(set, 1).state, CACHEBLAME_UNSUPPORTED);
	assert_non_null(read_event(set, 1).reason);
	assert_string_equal(read_event(set, 2).event, FAULTS);
	assert_faults(read_event(set, 2).value, 1000);
	cacheblame_counters_close(set);
}

TEST(a_set_with_no_working_event_says_so_and_does_not_start)
{
	struct cacheblame_counters *set = OPEN(.events = MISSING);
	const char *code = NULL;

	for (size_t i = 0; cacheblame_counters_warning(set, i, &code); i++)
		continue;
	assert_string_equal(code, "no-events");
	assert_int_equal(cacheblame_counters_start(set, &error), -ENODEV);
	assert_contains(error.message, read_event(set, 0).reason);
	cacheblame_counters_close(set);
}

TEST(the_default_is_every_generic_cache_event)
{
	struct cacheblame_counters *set;

	assert_ok(cacheblame_counters_open(NULL, &set, NULL));
	assert_int_equal(cacheblame_counters_size(set), 7 * 3 * 2);
	cacheblame_counters_close(set);
}

static void *fault_in_thread(void *unused UNUSED)
{
	fault(3000);
	return NULL;
}

TEST(later_threads_count_only_with_inherit_and_a_reset_forgets_them)
{
	struct cacheblame_counters *own = OPEN(.events = FAULTS);
	struct cacheblame_counters *all = OPEN(.events = FAULTS, .inherit = true);
	pthread_t thread;

	assert_ok(cacheblame_counters_start(own, NULL));
	assert_ok(cacheblame_counters_start(all, NULL));
	assert_ok(pthread_create(&thread, NULL, fault_in_thread, NULL));
	assert_ok(pthread_join(thread, NULL));
	assert_faults(read_event(own, 0).value, 0);
	assert_faults(read_event(all, 0).value, 3000);
	assert_ok(cacheblame_counters_reset(all, NULL));
	fault(1000);
	assert_faults(read_event(all, 0).value, 1000);
	assert_ok(cacheblame_counters_stop(all, NULL));
	assert_ok(cacheblame_counters_reset(all, NULL));
	assert_true(!read_event(all, 0).value && !read_event(all, 0).enabled_ns);
	cacheblame_counters_close(own);
	cacheblame_counters_close(all);
}

TEST(another_process_counts_from_its_exec_and_can_be_read_after_its_end)
{
	struct cacheblame_counters *set;
	int go[2], status;
	char byte;
	pid_t pid;

	assert_ok(pipe(go));
	pid = fork();
	if (!pid) {
		close(go[1]);
		if (read(go[0], &byte, 1) == 0)
			fault(5000);
		execlp("true", "true", NULL);
		_exit(127);
	}
	set = OPEN(.events = FAULTS, .pid = pid, .from_exec = true);
	assert_int_equal(read_event(set, 0).state, CACHEBLAME_NOT_COUNTED);
	close(go[0]);
	close(go[1]);
	assert_true(waitpid(pid, &status, 0) == pid && status == 0);
	assert_int_equal(read_event(set, 0).state, CACHEBLAME_EXACT);
	assert_in_range(read_event(set, 0).value, 1, 400);
	cacheblame_counters_close(set);
}

static const char *path_of(int fd)
{
	static char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return path;
}

/* To the kernel, a program that the task may not read is as privileged as a set-user-ID one. */
static int copy_of_true(mode_t mode)
{
	CLEANUP(closep) int original = open("/bin/true", O_RDONLY);
	CLEANUP(closep) int copy = memfd_create("true", 0);

	while (sendfile(copy, original, NULL, 1 << 20) > 0)
		continue;
	assert_ok(fchmod(copy, mode));
	/* A file that is open for writing cannot be run. */
	return open(path_of(copy), O_PATH);
}

/* Maps code, of which a ring is told each time, and then runs `program` without privileges. */
static void run_when_told(int go, int program, int mappings)
{
	char byte;

	if (read(go, &byte, 1) != 0 || (!geteuid() && setuid(NOBODY)))
		_exit(126);
	for (int i = 0; i < mappings; i++)
		munmap(mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
	execl(path_of(program), "true", NULL);
	_exit(127);
}

enum span {
	FROM_EXEC,
	THROUGHOUT,
	BEFORE_EXEC,
};

static struct cacheblame_counters *count_program(mode_t mode, enum span span)
{
	CLEANUP(closep) int program = copy_of_true(mode);
	struct cacheblame_counters *set;
	int go[2], status;
	pid_t pid;

	assert_ok(pipe(go));
	pid = fork();
	if (!pid) {
		close(go[1]);
		run_when_told(go[0], program, 5000);
	}
	set = OPEN(.events = FAULTS, .pid = pid, .from_exec = span == FROM_EXEC);
	if (span != FROM_EXEC)
		assert_ok(cacheblame_counters_start(set, NULL));
	if (span == BEFORE_EXEC)
		assert_ok(cacheblame_counters_stop(set, NULL));
	close(go[0]);
	close(go[1]);
	assert_true(waitpid(pid, &status, 0) == pid && status == 0);
	return set;
}

TEST(a_count_that_a_privileged_program_cut_short_is_not_measured)
{
	for (enum span span = FROM_EXEC; span <= BEFORE_EXEC; span++) {
		struct cacheblame_counters *plain = count_program(0555, span);
		struct cacheblame_counters *privileged = count_program(0111, span);

		assert_int_equal(read_event(plain, 0).state, CACHEBLAME_EXACT);
		if (span == BEFORE_EXEC) {
			assert_int_equal(read_event(privileged, 0).state, CACHEBLAME_EXACT);
			assert_ok(cacheblame_counters_start(privileged, NULL));
		}
		assert_int_equal(read_event(privileged, 0).state, CACHEBLAME_NOT_COUNTED);
		assert_contains(read_event(privileged, 0).reason, "set-user-ID");
		cacheblame_counters_close(plain);
		cacheblame_counters_close(privileged);
	}
}

static struct cacheblame_counters *count_child(mode_t mode, int mappings)
{
	struct cacheblame_counters *set = OPEN(.events = FAULTS, .inherit = true);
	CLEANUP(closep) int go = open("/dev/null", O_RDONLY);
	CLEANUP(closep) int program = copy_of_true(mode);
	int status;
	pid_t pid;

	assert_ok(cacheblame_counters_start(set, NULL));
	pid = fork();
	if (!pid) {
		cpu_set_t here = {};

		CPU_SET(sched_getcpu(), &here);
		sched_setaffinity(0, sizeof(here), &here);
		signal(SIGSEGV, SIG_DFL);
		cacheblame_counters_close(set);
		run_when_told(go, program, mappings);
	}
	assert_true(waitpid(pid, &status, 0) == pid && status == 0);
	assert_ok(cacheblame_counters_stop(set, NULL));
	return set;
}

static const char *first_warning(const struct cacheblame_counters *set)
{
	const char *code = "";

	cacheblame_counters_warning(set, 0, &code);
	return code;
}

TEST(a_count_that_may_lack_a_privileged_child_is_not_exact)
{
	struct cacheblame_counters *set = count_child(0555, 0);

	assert_int_equal(read_event(set, 0).state, CACHEBLAME_EXACT);
	assert_string_equal(first_warning(set), "");
	cacheblame_counters_close(set);

	set = count_child(0111, 0);
	assert_int_equal(read_event(set, 0).state, CACHEBLAME_NOT_COUNTED);
	assert_contains(read_event(set, 0).reason, "set-user-ID");
	assert_string_equal(first_warning(set), "children-uncounted");
	assert_ok(cacheblame_counters_reset(set, NULL));
	assert_int_equal(read_event(set, 0).state, CACHEBLAME_SCALED);
	cacheblame_counters_close(set);

	set = count_child(0111, 10000);
	assert_int_equal(read_event(set, 0).state, CACHEBLAME_SCALED);
	assert_string_equal(first_warning(set), "children-unwatched");
	cacheblame_counters_close(set);
}

TEST(a_forked_caller_can_still_read_and_close_a_set)
{
	struct cacheblame_counters *set = OPEN(.events = FAULTS, .pid = getpid());
	struct cacheblame_reading reading = { .size = sizeof(reading) };
	int status;
	pid_t pid;

	assert_ok(cacheblame_counters_start(set, NULL));
	fault(1000);
	pid = fork();
	if (!pid) {
		signal(SIGSEGV, SIG_DFL);
		status = cacheblame_counters_read(set, 0, &reading, NULL);
		cacheblame_counters_close(set);
		_exit(status || reading.value < 1000);
	}
	assert_true(waitpid(pid, &status, 0) == pid && status == 0);
	cacheblame_counters_close(set);
}

struct worker {
	pthread_t thread;
	struct cacheblame_counters *set;
	bool failed;
};

static void *use_set(void *argument)
{
	struct worker *worker = argument;

	for (int i = 0; i < 2000; i++) {
		struct cacheblame_reading reading = { .size = sizeof(reading) };

		worker->failed |= cacheblame_counters_start(worker->set, NULL) ||
				  cacheblame_counters_read(worker->set, i % 2, &reading, NULL) ||
				  cacheblame_counters_reset(worker->set, NULL) ||
				  cacheblame_counters_stop(worker->set, NULL) ||
				  reading.state != CACHEBLAME_EXACT || reading.value > 20000;
	}
	return NULL;
}

TEST(threads_may_share_a_set)
{
	struct cacheblame_counters *set = OPEN(.events = FAULTS ",minor-faults:u");
	struct worker workers[NR_THREADS] = {};

	for (int i = 0; i < NR_THREADS; i++) {
		workers[i].set = set;
		assert_ok(pthread_create(&workers[i].thread, NULL, use_set, &workers[i]));
	}
	fault(10000);
	for (int i = 0; i < NR_THREADS; i++) {
		assert_ok(pthread_join(workers[i].thread, NULL));
		assert_false(workers[i].failed);
	}
	assert_ok(cacheblame_counters_reset(set, NULL));
	count_faults(set, 1000);
	assert_faults(read_event(set, 1).value, 1000);
	cacheblame_counters_close(set);
}

static int refusal(struct cacheblame_counters_opts opts)
{
	struct cacheblame_counters *set = (void *)&opts;
	int ret;

	opts.size = sizeof(opts);
	ret = cacheblame_counters_open(&opts, &set, &error);
	assert_null(set);
	assert_int_equal(error.code, ret);
	return ret;
}

#define REFUSAL(...) refusal((struct cacheblame_counters_opts){ __VA_ARGS__ })

TEST(a_wrong_request_is_refused)
{
	struct cacheblame_counters *set = OPEN(.events = FAULTS);
	struct cacheblame_reading reading = { .size = sizeof(reading) }, unsized = {};

	assert_int_equal(REFUSAL(.events = "page-fualts"), -EINVAL);
	assert_contains(error.message, "page-faults");
	assert_int_equal(REFUSAL(.pid = -1), -EINVAL);
	assert_int_equal(REFUSAL(.cpu = 1), -EINVAL);
	assert_int_equal(REFUSAL(.cpu = -1, .one_cpu = true), -ENODEV);
	assert_int_equal(REFUSAL(.events = FAULTS, .pid = INT32_MAX), -ESRCH);
	assert_int_equal(REFUSAL(.events = MISSING, .pid = INT32_MAX), -ESRCH);
	count_faults(set, 1);
	assert_int_equal(cacheblame_counters_read(set, 1, &reading, NULL), -ERANGE);
	assert_int_equal(cacheblame_counters_read(set, 0, &unsized, NULL), -EINVAL);
	assert_int_equal(cacheblame_counters_hits(set, 0, &reading, NULL), -EDOM);
	cacheblame_counters_close(set);
	cacheblame_counters_close(NULL);
}

TEST(a_set_leaves_no_descriptor_and_does_not_move_its_caller)
{
	int before = count_descriptors();
	cpu_set_t allowed, after;

	assert_ok(sched_getaffinity(0, sizeof(allowed), &allowed));
	cacheblame_counters_close(OPEN(.events = "all:u", .cpu = sched_getcpu(), .one_cpu = true));
	assert_int_equal(count_descriptors(), before);
	assert_ok(sched_getaffinity(0, sizeof(after), &after));
	assert_true(CPU_EQUAL(&allowed, &after));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_what_happens_between_start_and_stop_is_counted),
		cmocka_unit_test(not_measured_differs_from_zero),
		cmocka_unit_test(an_absent_event_keeps_its_place_and_spares_the_others),
		cmocka_unit_test(a_set_with_no_working_event_says_so_and_does_not_start),
		cmocka_unit_test(the_default_is_every_generic_cache_event),
		cmocka_unit_test(later_threads_count_only_with_inherit_and_a_reset_forgets_them),
		cmocka_unit_test(
			another_process_counts_from_its_exec_and_can_be_read_after_its_end),
		cmocka_unit_test(a_count_that_a_privileged_program_cut_short_is_not_measured),
		cmocka_unit_test(a_count_that_may_lack_a_privileged_child_is_not_exact),
		cmocka_unit_test(a_forked_caller_can_still_read_and_close_a_set),
		cmocka_unit_test(threads_may_share_a_set),
		cmocka_unit_test(a_wrong_request_is_refused),
		cmocka_unit_test(a_set_leaves_no_descriptor_and_does_not_move_its_caller),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
