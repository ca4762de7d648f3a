// SPDX-License-Identifier: BSD-2-Clause
/*
 * Who resumes the suspects:
 *
 *	the tool ends in any way	the guard, at the end of its channel
 *	the tool is stopped or hangs	the guard, at the end of the lease
 *	the guard is stopped		the guard, which its own timers continue
 *	the guard is killed		the kernel, through the SIGCONT pipes; the tool thaws
 */
#include "trial/guard.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

/* Without the tool's name in it, so that whoever kills the tool by that name misses the guard. */
#define GUARD_NAME "trial-guard"
/* For a suspect to stop. One in an uninterruptible sleep does so only when that ends. */
#define PATIENCE_NS (50 * NS_PER_MS)
#define POLL_US 200
#define REPLY_MS 10000
/* The longest that the guard sleeps. */
#define PASS_NS (50 * NS_PER_MS)
#define WATCHDOGS 10

static void resume(struct suspect *suspect)
{
	if (suspect->freezes)
		file_write(suspect->directory, "cgroup.freeze", "0");
	/* Children first, so that no parent wakes to find a child stopped. */
	for (size_t i = suspect->members.len; i--;) {
		struct member *member = &suspect->members.at[i];

		if (member->stopped.ends[0] < 0)
			continue;
		member_signal(member, SIGCONT);
		sigcont_pipe_disarm(&member->stopped);
	}
}

static void resume_all_but(struct guard *guard, unsigned int kept)
{
	for (size_t i = 0; i < guard->nr_suspects; i++) {
		if ((guard->paused & ~kept) >> i & 1)
			resume(&guard->suspects[i]);
	}
	guard->paused &= kept;
}

/* Returns how many it signalled. Whoever stopped one of the others is left to continue it. */
static int stop_members(struct suspect *suspect, struct cacheblame_error *err)
{
	int signalled = 0, ret;

	array_for_each(member, &suspect->members) {
		if (member->directory < 0 || member->stopped.ends[0] >= 0 ||
		    !process_may_run(member->pid))
			continue;
		ret = sigcont_pipe_open(&member->stopped, member->pid)
			      ?: member_signal(member, SIGSTOP);
		if (ret && ret != -ESRCH)
			return fail_errno(err, ret, "cannot stop process %d", member->pid);
		signalled++;
	}
	return signalled;
}

static bool has_stopped(const struct suspect *suspect)
{
	if (suspect->freezes)
		return cgroup_is_frozen(suspect->directory);
	array_for_each(member, &suspect->members) {
		if (member->stopped.ends[0] >= 0 && process_may_run(member->pid))
			return false;
	}
	return true;
}

static bool await_stop(const struct suspect *suspect, uint64_t deadline_ns)
{
	while (!has_stopped(suspect)) {
		if (now_ns() >= deadline_ns)
			return false;
		usleep(POLL_US);
	}
	return true;
}

/* Returns 1 if it is late. */
static int pause_suspect(struct suspect *suspect, uint64_t deadline_ns,
			 struct cacheblame_error *err)
{
	int ret;

	if (suspect->freezes) {
		ret = file_write(suspect->directory, "cgroup.freeze", "1");
		return ret ? fail_errno(err, ret, "cannot freeze %s", suspect->name)
			   : !await_stop(suspect, deadline_ns);
	}
	/* A fork that had begun is completed before its parent stops. */
	while ((ret = stop_members(suspect, err)) > 0) {
		if (!await_stop(suspect, deadline_ns))
			return 1;
		ret = suspect_refresh(suspect, err);
		if (ret)
			break;
	}
	return ret;
}

static void grant(struct guard *guard, unsigned int wanted, struct guard_reply *reply)
{
	uint64_t deadline_ns = now_ns() + PATIENCE_NS;
	int ret = 0;

	resume_all_but(guard, wanted);
	for (size_t i = 0; i < guard->nr_suspects && ret >= 0; i++) {
		if (!((wanted & ~guard->paused) >> i & 1))
			continue;
		ret = suspect_check(&guard->suspects[i], &reply->err);
		if (ret)
			break;
		guard->paused |= 1U << i;
		ret = pause_suspect(&guard->suspects[i], deadline_ns, &reply->err);
		reply->late |= (unsigned int)(ret > 0) << i;
	}
	if (ret < 0)
		resume_all_but(guard, 0);
}

/* A stand-in that has been killed may take a moment to leave its cgroup. */
static void clean_up(struct guard *guard)
{
	uint64_t deadline_ns = now_ns() + 2 * LEASE_NS;

	resume_all_but(guard, 0);
	for (size_t i = 0; i < guard->nr_suspects; i++) {
		while (rmdir(guard->suspects[i].sibling) && errno == EBUSY &&
		       now_ns() < deadline_ns)
			usleep(POLL_US);
	}
}

static void on_watchdog(int signal UNUSED)
{
}

/* SIGCONT ends a stop even of the process whose timer sends it. */
static int watchdogs_create(timer_t watchdogs[static WATCHDOGS])
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT };
	sigset_t blocked;

	sigfillset(&blocked);
	sigdelset(&blocked, SIGCONT);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	signal(SIGCONT, on_watchdog);
	for (int i = 0; i < WATCHDOGS; i++) {
		if (timer_create(CLOCK_MONOTONIC, &event, &watchdogs[i]))
			return -errno;
	}
	return 0;
}

/*
 * SIGSTOP discards a pending SIGCONT, and a periodic timer whose signal is lost never fires again.
 * So there are several, each twice as far off as the last, and all are put off at every pass.
 */
static void watchdogs_put_off(const timer_t watchdogs[static WATCHDOGS])
{
	for (int i = 0; i < WATCHDOGS; i++) {
		uint64_t ns = 2 * PASS_NS << i;
		const struct itimerspec due = { .it_value = { (time_t)(ns / NS_PER_S),
							      (long)(ns % NS_PER_S) } };

		timer_settime(watchdogs[i], 0, &due, NULL);
	}
}

/* Out of the way of whatever is aimed at the tool. Where that is not allowed, it does without. */
static void detach(const struct guard *guard)
{
	CLEANUP(closep) int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	setsid();
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	prctl(PR_SET_NAME, GUARD_NAME);
	strncpy(program_invocation_name, GUARD_NAME, strlen(program_invocation_name));
	file_write("/proc/self", "oom_score_adj", "-1000");
	/* The kernel thaws nothing by itself, so this must outlive a kill of the tool's cgroup. */
	for (size_t i = 0; i < guard->nr_suspects; i++) {
		if (guard->suspects[i].freezes)
			file_write(guard->suspects[i].mount.directory, "cgroup.procs", "0");
	}
}

static void serve(struct guard *guard)
{
	struct pollfd channel = { .fd = guard->channel, .events = POLLIN };
	struct guard_reply reply = {};
	uint64_t lease_end_ns = 0;
	timer_t watchdogs[WATCHDOGS];
	unsigned int wanted;

	if (watchdogs_create(watchdogs))
		return;
	for (;;) {
		watchdogs_put_off(watchdogs);
		if (guard->paused && now_ns() >= lease_end_ns) {
			resume_all_but(guard, 0);
			reply.lapsed = true;
		}
		if (poll(&channel, 1, PASS_NS / NS_PER_MS) <= 0)
			continue;
		if (recv(channel.fd, &wanted, sizeof(wanted), 0) != sizeof(wanted))
			return;
		lease_end_ns = now_ns() + LEASE_NS;
		grant(guard, wanted, &reply);
		send(channel.fd, &reply, sizeof(reply), MSG_NOSIGNAL);
		reply = (struct guard_reply){};
	}
}

int guard_open(struct guard *guard, struct suspect *suspects, size_t nr_suspects,
	       struct cacheblame_error *err)
{
	int ends[2], ret;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return fail_errno(err, -errno, "cannot start the guard process");
	pid = fork();
	ret = -errno;
	close(ends[pid != 0]);
	*guard = (struct guard){ MAX(pid, 0), ends[pid == 0], suspects, nr_suspects, 0 };
	if (pid < 0) {
		close(guard->channel);
		return fail_errno(err, ret, "cannot start the guard process");
	}
	if (!pid) {
		detach(guard);
		serve(guard);
		clean_up(guard);
		_exit(0);
	}
	for (size_t i = 0; i < nr_suspects; i++)
		suspects[i].care = CARE_NONE;
	return 0;
}

static bool receive(const struct guard *guard, struct guard_reply *reply)
{
	struct pollfd channel = { .fd = guard->channel, .events = POLLIN };

	return TEMP_FAILURE_RETRY(poll(&channel, 1, REPLY_MS)) > 0 &&
	       recv(channel.fd, reply, sizeof(*reply), 0) == sizeof(*reply);
}

int guard_pause(struct guard *guard, unsigned int suspects, struct guard_reply *reply)
{
	*reply = (struct guard_reply){};
	if (send(guard->channel, &suspects, sizeof(suspects), MSG_NOSIGNAL) >= 0) {
		guard->paused |= suspects;
		if (receive(guard, reply)) {
			guard->paused = reply->err.code ? 0 : suspects;
			return reply->err.code;
		}
	}
	guard_close(guard);
	return fail(&reply->err, -EPIPE, "the guard process has ended");
}

void guard_close(struct guard *guard)
{
	struct guard_reply none;
	int status = -1;

	if (!guard->pid)
		return;
	shutdown(guard->channel, SHUT_WR);
	receive(guard, &none);
	/* Its end of the channel has closed, so it is exiting, or else it hangs. */
	kill(guard->pid, SIGKILL);
	waitpid(guard->pid, &status, 0);
	if (status)
		clean_up(guard);
	closep(&guard->channel);
	guard->pid = 0;
}
