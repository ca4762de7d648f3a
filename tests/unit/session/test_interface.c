// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/session/user.h"

#include <poll.h>
#include <signal.h>
#include <sys/time.h>

#include "collect/rows.h"
#include "pprof/load.h"

#define OPEN(...) open_session((struct cacheblame_session_opts){ __VA_ARGS__ })

static struct cacheblame_error error;

static void need_root(void)
{
	if (geteuid())
		skip();
}

/* Of the calling thread's faults. */
static struct cacheblame_session *open_session(struct cacheblame_session_opts opts)
{
	struct cacheblame_session *session;
	int tid = gettid();

	need_root();
	opts.size = sizeof(opts);
	opts.events = "page-faults";
	opts.tids = &tid;
	opts.nr_tids = 1;
	if (cacheblame_session_open(&opts, &session, &error))
		fail_msg("%s", error.message);
	return session;
}

static uint64_t faults_since(struct cacheblame_session *session)
{
	struct cacheblame_reading total = { .size = sizeof(total) };
	struct cacheblame_snapshot *snapshot;

	assert_ok(cacheblame_session_snapshot(session, &snapshot, NULL));
	assert_ok(cacheblame_snapshot_total(snapshot, 0, &total));
	assert_int_equal(total.state, CACHEBLAME_EXACT);
	cacheblame_snapshot_free(snapshot);
	return total.value;
}

TEST(calls_out_of_order_are_refused_and_do_no_harm)
{
	struct cacheblame_session *session = OPEN();
	struct cacheblame_snapshot *snapshot = (void *)session;

	assert_int_equal(cacheblame_session_snapshot(session, &snapshot, &error), -EINVAL);
	assert_null(snapshot);
	assert_int_equal(cacheblame_session_stop(session, NULL), -EINVAL);
	assert_ok(cacheblame_session_poll(session, 0, NULL));
	assert_ok(cacheblame_session_start(session, NULL));
	assert_int_equal(cacheblame_session_start(session, NULL), -EINVAL);
	assert_int_equal(cacheblame_session_write_profile(session, "/dev/null", &error), -EINVAL);
	assert_contains(error.remedy, "profile");
	fault(3000);
	assert_ok(cacheblame_session_stop(session, NULL));
	assert_int_equal(cacheblame_session_start(session, NULL), -EINVAL);
	fault(3000);
	assert_ok(cacheblame_session_poll(session, 0, NULL));
	assert_faults(faults_since(session), 3000);
	assert_int_equal(faults_since(session), 0);
	cacheblame_session_close(session);
	cacheblame_session_close(NULL);
	cacheblame_snapshot_free(NULL);
}

TEST(options_from_an_older_or_a_newer_header_are_taken_for_what_they_say)
{
	struct {
		struct cacheblame_session_opts known;
		uint64_t added;
	} opts = { { .size = sizeof(opts), .events = "page-faults", .cpus = "none" }, .added = 1 };
	struct cacheblame_session *session;

	assert_int_equal(cacheblame_session_open(&opts.known, &session, NULL), -E2BIG);
	opts.known.size = 0;
	assert_int_equal(cacheblame_session_open(&opts.known, &session, NULL), -EINVAL);
	need_root();
	opts.known.size = sizeof(opts);
	opts.added = 0;
	assert_int_equal(cacheblame_session_open(&opts.known, &session, &error), -EINVAL);
	assert_contains(error.message, "none");
	opts.known.size = offsetof(struct cacheblame_session_opts, cpus);
	assert_ok(cacheblame_session_open(&opts.known, &session, NULL));
	cacheblame_session_close(session);
}

TEST(a_snapshot_outlives_its_session_and_fills_rows_of_any_size)
{
	struct cacheblame_session *session = OPEN(.by = CACHEBLAME_BY_THREAD);
	struct cacheblame_row older = { .size = offsetof(struct cacheblame_row, pid), .pid = -7 };
	struct {
		struct cacheblame_row known;
		uint64_t added;
	} newer = { { .size = sizeof(newer) }, .added = 9 };
	struct cacheblame_reading count = { .size = sizeof(count) };
	struct cacheblame_snapshot *snapshot;

	assert_ok(cacheblame_session_start(session, NULL));
	fault(3000);
	assert_ok(cacheblame_session_snapshot(session, &snapshot, NULL));
	cacheblame_session_close(session);
	assert_int_equal(cacheblame_snapshot_rows(snapshot), 1);
	assert_ok(cacheblame_snapshot_row(snapshot, 0, &older));
	assert_string_equal(older.comm, "test_interface");
	assert_int_equal(older.pid, -7);
	assert_ok(cacheblame_snapshot_row(snapshot, 0, &newer.known));
	assert_true(newer.known.tid == gettid() && newer.added == 0);
	assert_ok(cacheblame_snapshot_count(snapshot, 0, 0, &count));
	assert_string_equal(count.event, "page-faults");
	assert_faults(count.value, 3000);
	assert_int_equal(cacheblame_snapshot_row(snapshot, 1, &older), -ERANGE);
	assert_int_equal(cacheblame_snapshot_count(snapshot, 0, 1, &count), -ERANGE);
	assert_int_equal(cacheblame_snapshot_total(snapshot, 1, &count), -ERANGE);
	cacheblame_snapshot_free(snapshot);
}

static void ignore(int signal UNUSED)
{
}

TEST(a_signal_ends_a_poll_and_the_session_goes_on)
{
	struct cacheblame_session *session = OPEN();
	struct pollfd work = { .fd = cacheblame_session_fd(session), .events = POLLIN };
	const struct timeval often = { .tv_usec = 20000 };

	assert_ok(cacheblame_session_start(session, NULL));
	assert_ok(sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore }, NULL));
	assert_ok(setitimer(ITIMER_REAL, &(struct itimerval){ often, often }, NULL));
	assert_int_equal(cacheblame_session_poll(session, 60000, NULL), -EINTR);
	assert_ok(setitimer(ITIMER_REAL, &(struct itimerval){}, NULL));
	assert_int_equal(poll(&work, 1, 60000), 1);
	assert_ok(cacheblame_session_poll(session, 0, NULL));
	fault(3000);
	assert_faults(faults_since(session), 3000);
	cacheblame_session_close(session);
}

_Static_assert(offsetof(struct cacheblame_session_opts, lender) ==
		       offsetof(struct cacheblame_session_opts, share_counters_with),
	       "the released name is an alias");

TEST(two_sessions_count_side_by_side_and_close_in_either_order)
{
	for (int shares = 0; shares <= 1; shares++) {
		struct cacheblame_session *first = OPEN();
		struct cacheblame_session *second =
			OPEN(.share_counters_with = shares ? first : NULL);

		assert_ok(cacheblame_session_start(first, NULL));
		fault(2000);
		assert_ok(cacheblame_session_start(second, NULL));
		fault(3000);
		assert_faults(faults_since(first), 5000);
		assert_faults(faults_since(second), 3000);
		cacheblame_session_close(shares ? second : first);
		faults_since(shares ? first : second);
		fault(1000);
		assert_faults(faults_since(shares ? first : second), 1000);
		cacheblame_session_close(shares ? first : second);
	}
}

TEST(a_profile_holds_everything_since_the_start_and_nothing_is_left_open)
{
	int before = count_descriptors();
	struct cacheblame_session *session = OPEN(.profile = true, .period = 7);
	char path[] = "/tmp/cacheblame-test-XXXXXX";
	struct profile *profile;

	close(mkstemp(path));
	assert_ok(cacheblame_session_start(session, NULL));
	fault(3000);
	assert_true(faults_since(session) >= 3000);
	fault(4000);
	assert_ok(cacheblame_session_stop(session, NULL));
	assert_int_equal(cacheblame_session_write_profile(session, "/nowhere/profile", NULL),
			 -ENOENT);
	assert_ok(cacheblame_session_write_profile(session, path, NULL));
	cacheblame_session_close(session);
	assert_int_equal(count_descriptors(), before);
	assert_ok(profiles_load((const char *[]){ path }, 1, &(struct profile_filter){}, &profile,
				NULL));
	unlink(path);
	assert_true(snapshot_total(profile->snapshot, 0, NULL).value >= 7000);
	profile_free(profile);
}

TEST(a_sessions_profile_outlives_it_and_says_why_it_has_no_evictors)
{
	struct cacheblame_session *session =
		OPEN(.profile = true, .period = 7, .by = CACHEBLAME_BY_THREAD);
	struct cacheblame_evictor evictor = { .size = sizeof(evictor) };
	struct cacheblame_stack stack = { .size = sizeof(stack) };
	struct cacheblame_snapshot *snapshot;
	struct cacheblame_profile *profile;
	struct cacheblame_stacks *stacks;

	assert_ok(cacheblame_session_start(session, NULL));
	fault(3000);
	assert_false(cacheblame_session_target_gone(session));
	assert_ok(cacheblame_session_stop(session, NULL));
	assert_ok(cacheblame_session_snapshot(session, &snapshot, NULL));
	assert_int_equal(cacheblame_snapshot_evictor(snapshot, 0, 0, 0, &evictor, &error),
			 -ENODATA);
	assert_contains(error.message, "threads");
	cacheblame_snapshot_free(snapshot);
	assert_ok(cacheblame_session_profile(session, &profile, NULL));
	cacheblame_session_close(session);

	assert_ok(cacheblame_profile_snapshot(profile, CACHEBLAME_BY_PROCESS, &snapshot, NULL));
	assert_int_equal(cacheblame_snapshot_evictor(snapshot, 0, 0, 0, &evictor, &error),
			 -ENODATA);
	assert_contains(error.remedy, "`blame`");
	assert_ok(cacheblame_profile_stacks(profile, "page-faults", &stacks, NULL));
	assert_ok(cacheblame_stacks_get(stacks, 0, &stack));
	assert_true(stack.pid == getpid() && stack.weight.value > 0 && stack.nr_frames > 0);
	cacheblame_stacks_free(stacks);
	cacheblame_snapshot_free(snapshot);
	cacheblame_profile_free(profile);
}

TEST(a_failed_open_leaves_nothing_open)
{
	const struct cacheblame_session_opts opts = {
		.size = sizeof(opts), .pids = (int[]){ INT32_MAX }, .nr_pids = 1, .profile = true
	};
	int before = count_descriptors();
	struct cacheblame_session *session;

	need_root();
	assert_int_equal(cacheblame_session_open(&opts, &session, NULL), -ESRCH);
	assert_null(session);
	assert_int_equal(count_descriptors(), before);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(calls_out_of_order_are_refused_and_do_no_harm),
		cmocka_unit_test(
			options_from_an_older_or_a_newer_header_are_taken_for_what_they_say),
		cmocka_unit_test(a_snapshot_outlives_its_session_and_fills_rows_of_any_size),
		cmocka_unit_test(a_signal_ends_a_poll_and_the_session_goes_on),
		cmocka_unit_test(two_sessions_count_side_by_side_and_close_in_either_order),
		cmocka_unit_test(
			a_profile_holds_everything_since_the_start_and_nothing_is_left_open),
		cmocka_unit_test(a_sessions_profile_outlives_it_and_says_why_it_has_no_evictors),
		cmocka_unit_test(a_failed_open_leaves_nothing_open),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
