// SPDX-License-Identifier: BSD-2-Clause
/* What the library must leave alone in the program that it is part of. */
#include "tests/unit/session/user.h"

#include <bpf/libbpf.h>
#include <pthread.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "session/session.h"

#define OWN_WORK_NS (50 * NS_PER_MS)
#define OPENERS 3

static const struct cacheblame_session_opts plain = { .size = sizeof(plain),
						      .events = "page-faults" };

static void need_root(void)
{
	if (geteuid())
		skip();
}

static uint64_t thread_ns(void)
{
	return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

/* What a session says that it cost in user space, while its host does some work of its own. */
static uint64_t billed_ns(const struct cacheblame_session_opts *opts, uint64_t *in_calls_ns)
{
	CLEANUP(cacheblame_session_closep) struct cacheblame_session *session = NULL;
	CLEANUP(cacheblame_snapshot_freep) struct cacheblame_snapshot *snapshot = NULL;
	uint64_t began_ns, work_began_ns, work_ns;

	assert_ok(cacheblame_session_open(opts, &session, NULL));
	began_ns = thread_ns();
	assert_ok(cacheblame_session_start(session, NULL));
	work_began_ns = thread_ns();
	do
		work_ns = thread_ns() - work_began_ns;
	while (work_ns < OWN_WORK_NS);
	assert_ok(cacheblame_session_poll(session, 0, NULL));
	assert_ok(cacheblame_session_snapshot(session, &snapshot, NULL));
	*in_calls_ns = thread_ns() - began_ns - work_ns;
	return session_snapshot_model(snapshot)->cost_loader_ns;
}

TEST(a_session_is_billed_for_its_own_calls_alone)
{
	uint64_t in_calls_ns, cost_ns;

	need_root();
	cost_ns = billed_ns(&plain, &in_calls_ns);
	assert_in_range(cost_ns, 1, in_calls_ns);
}

TEST(a_session_is_billed_for_the_whole_process_when_it_asks)
{
	struct cacheblame_session_opts opts = plain;
	struct cacheblame_session *session;
	uint64_t in_calls_ns;

	opts.flags = UINT64_C(1) << 63;
	assert_int_equal(cacheblame_session_open(&opts, &session, NULL), -E2BIG);
	need_root();
	opts.flags = CACHEBLAME_BILL_PROCESS;
	assert_true(billed_ns(&opts, &in_calls_ns) >= OWN_WORK_NS);
}

/* Opens a session under a soft limit of open files, which must then be as it was. */
static int open_within(rlim_t soft, struct cacheblame_error *err)
{
	struct cacheblame_session *session;
	struct rlimit before, after;
	int ret;

	assert_ok(getrlimit(RLIMIT_NOFILE, &before));
	assert_ok(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ soft, before.rlim_max }));
	ret = cacheblame_session_open(&plain, &session, err);
	cacheblame_session_close(session);
	assert_ok(getrlimit(RLIMIT_NOFILE, &after));
	assert_ok(setrlimit(RLIMIT_NOFILE, &before));
	assert_int_equal(after.rlim_cur, soft);
	return ret;
}

TEST(the_limit_of_open_files_stays_and_a_failure_names_it)
{
	struct cacheblame_error error;

	need_root();
	assert_ok(open_within(256 + 4 * sysconf(_SC_NPROCESSORS_CONF), NULL));
	assert_int_equal(open_within(count_descriptors() + 8, &error), -EMFILE);
	assert_true(strstr(error.remedy, "ulimit -n") || strstr(error.remedy, "--nofile"));
}

static int hosts_log(enum libbpf_print_level level UNUSED, const char *format UNUSED,
		     va_list args UNUSED)
{
	return 0;
}

static void *open_and_close(void *result)
{
	struct cacheblame_session *session;

	*(int *)result = cacheblame_session_open(&plain, &session, NULL);
	cacheblame_session_close(session);
	return NULL;
}

TEST(libbpfs_log_is_the_hosts_again_after_threads_have_opened_sessions_at_once)
{
	pthread_t threads[OPENERS];
	int results[OPENERS];

	need_root();
	libbpf_set_print(hosts_log);
	for (int i = 0; i < OPENERS; i++)
		assert_ok(pthread_create(&threads[i], NULL, open_and_close, &results[i]));
	for (int i = 0; i < OPENERS; i++) {
		assert_ok(pthread_join(threads[i], NULL));
		assert_ok(results[i]);
	}
	assert_ptr_equal(libbpf_set_print(NULL), hosts_log);
}

TEST(a_message_names_the_option_as_the_header_does)
{
	const struct cacheblame_session_opts opts = { .size = sizeof(opts), .max_overhead = 101 };
	struct cacheblame_session *session;
	struct cacheblame_error error;

	assert_int_equal(cacheblame_session_open(&opts, &session, &error), -EINVAL);
	assert_string_equal(error.message, "`max_overhead` is a percentage, from 0 to 100");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_session_is_billed_for_its_own_calls_alone),
		cmocka_unit_test(a_session_is_billed_for_the_whole_process_when_it_asks),
		cmocka_unit_test(the_limit_of_open_files_stays_and_a_failure_names_it),
		cmocka_unit_test(
			libbpfs_log_is_the_hosts_again_after_threads_have_opened_sessions_at_once),
		cmocka_unit_test(a_message_names_the_option_as_the_header_does),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
