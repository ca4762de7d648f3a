// SPDX-License-Identifier: BSD-2-Clause
#include "trial/stand_in.h"

#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/cpu_list.h"
#include "base/sysfile.h"
#include "trial/guard.h"

#define THREAD_LIMIT 1024
#define STACK_BYTES (256 << 10)
#define LEAST_DUTY 0.001
/* A thread that runs or is queued for this share of the time takes whatever it gets. */
#define SATURATED 0.9
/* Longer bursts and sleeps are cut, so that one arm holds several. */
#define LONGEST_PERIOD_NS (10 * NS_PER_MS)
#define SHORTEST_BURST_NS (10 * NS_PER_US)

struct part {
	pid_t model; /* the thread whose CPUs, policy and nice value it takes */
	double duty; /* 1 for one that never sleeps */
	uint64_t burst_ns;
};

static void spin(uint64_t ns)
{
	for (uint64_t until_ns = now_ns() + ns; now_ns() < until_ns;) {
		for (int i = 0; i < 256; i++)
			__asm__ volatile("" : "+r"(i));
	}
}

/* A real-time stand-in could starve the guard, so there is none. */
static bool schedule_like(pid_t model)
{
	int policy = sched_getscheduler(model) & ~SCHED_RESET_ON_FORK;
	struct cpu_list cpus = {};

	return (policy == SCHED_OTHER || policy == SCHED_BATCH || policy == SCHED_IDLE) &&
	       !sched_getaffinity(model, sizeof(cpus), (cpu_set_t *)&cpus) &&
	       !setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, model)) &&
	       !sched_setscheduler(0, policy, &(struct sched_param){}) &&
	       !cpu_list_set_affinity(&cpus);
}

static void *play(void *argument)
{
	const struct part *part = argument;
	uint64_t began_ns, used_ns = 0, used_before_ns;

	if (!schedule_like(part->model))
		return NULL;
	if (part->duty >= 1)
		spin(LEASE_NS);
	/* Threads start at any point of their period, so that they do not run in step. */
	began_ns = now_ns() + (uint64_t)(drand48() * (double)part->burst_ns / part->duty);
	used_before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	for (;;) {
		uint64_t due_ns = began_ns + (uint64_t)((double)used_ns / part->duty);
		struct timespec due = { (time_t)(due_ns / NS_PER_S), (long)(due_ns % NS_PER_S) };

		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
		spin(part->burst_ns);
		used_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - used_before_ns;
	}
}

static struct part part_like(pid_t model, double duty, double burst_ns)
{
	burst_ns = fmin(burst_ns, duty * LONGEST_PERIOD_NS);
	return (struct part){ model, duty, (uint64_t)fmax(burst_ns, SHORTEST_BURST_NS) };
}

/* The busiest comes first. */
static size_t cast(const struct suspect *suspect, const struct cpu_load *load, struct part *parts)
{
	double span_ns = (double)load->learnt_ns, rest = load->learnt_cpu_ns / span_ns;
	size_t count = 0;

	dict_for_each(thread, &load->threads) {
		const struct thread_times *times = &thread->learnt;
		double on_cpu_ns = (double)times->on_cpu_ns, duty = on_cpu_ns / span_ns;
		struct part part;

		if (duty < LEAST_DUTY || count == THREAD_LIMIT)
			continue;
		rest -= duty;
		if (!times->sleeps || on_cpu_ns + (double)times->runqueue_ns > SATURATED * span_ns)
			duty = 1;
		part = part_like(thread->tid, duty, on_cpu_ns / (double)MAX(times->sleeps, 1));
		parts[count++] = part;
		if (part.duty > parts[0].duty) {
			parts[count - 1] = parts[0];
			parts[0] = part;
		}
	}
	/* For the tasks that came and went. A little is left over by rounding alone. */
	for (; rest > 0.05 && count < THREAD_LIMIT && suspect->members.len; rest -= 1, count++)
		parts[count] = part_like(count ? parts[0].model : suspect->members.at[0].pid,
					 fmin(rest, 1), INFINITY);
	return count;
}

/* Inside a paused cgroup it would be paused too, so it gets a sibling of the same weight. */
static bool join_cgroup(const struct suspect *suspect, pid_t model)
{
	static const char *const settings[] = { "cpu.weight",	    "cpu.max",
						"cpu.shares",	    "cpu.cfs_period_us",
						"cpu.cfs_quota_us", "cpu.idle" };
	const struct cgroup_mount *cpu = suspect_cpu_hierarchy(suspect);
	char theirs[PATH_MAX], ours[PATH_MAX], text[64];

	if (!suspect->sibling[0])
		return !process_cgroup(model, cpu, theirs) ||
		       (process_cgroup(getpid(), cpu, ours) && streq(ours, theirs)) ||
		       !file_write(theirs, "cgroup.procs", "0");
	if (!mkdir(suspect->sibling, 0755)) {
		for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
			if (!sysfile_read(text, sizeof(text), "%s/%s", suspect->directory,
					  settings[i]))
				file_write(suspect->sibling, settings[i], text);
		}
	}
	return !file_write(suspect->sibling, "cgroup.procs", "0");
}

/*
 * With autogroups, sessions share a CPU before their tasks do. No other session can be joined, so
 * a new one gets the weight that the suspect has beside the victim.
 */
static void join_session(pid_t model, pid_t victim)
{
	const char *nice;
	char text[64];

	if (getsid(model) == getsid(0)) {
		setpgid(0, 0);
		return;
	}
	setsid();
	if (victim && getsid(model) == getsid(victim))
		snprintf(text, sizeof(text), "nice %d", getpriority(PRIO_PROCESS, model));
	else if (sysfile_read(text, sizeof(text), "/proc/%d/autogroup", model))
		return;
	nice = strstr(text, "nice ");
	if (nice)
		file_write("/proc/self", "autogroup", nice + strlen("nice "));
}

static void stand_in(const struct suspect *suspect, const struct cpu_load *load, pid_t victim,
		     int ready)
{
	struct part parts[THREAD_LIMIT];
	size_t count = cast(suspect, load, parts);
	pthread_attr_t attributes;
	pthread_t thread;

	if (!count || !join_cgroup(suspect, parts[0].model))
		return;
	join_session(parts[0].model, victim);
	/* Its threads must not start out with the tool's raised priority. */
	setpriority(PRIO_PROCESS, 0, 0);
	prctl(PR_SET_TIMERSLACK, 1);
	srand48((long)now_ns());
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	for (size_t i = 0; i < count; i++)
		pthread_create(&thread, &attributes, play, &parts[i]);
	close(ready);
	for (;;)
		pause();
}

pid_t stand_in_start(const struct suspect *suspect, const struct cpu_load *load, pid_t victim)
{
	pid_t tool = getpid(), pid;
	int ready[2];

	if (pipe2(ready, O_CLOEXEC))
		return 0;
	pid = fork();
	if (!pid) {
		signal(SIGALRM, SIG_DFL);
		sigprocmask(SIG_SETMASK, &(sigset_t){}, NULL);
		ualarm(LEASE_NS / NS_PER_US, 0);
		prctl(PR_SET_NAME, "trial-stand-in");
		if (!prctl(PR_SET_PDEATHSIG, SIGKILL) && getppid() == tool)
			stand_in(suspect, load, victim, ready[1]);
		_exit(0);
	}
	close(ready[1]);
	poll(&(struct pollfd){ .fd = ready[0] }, 1, LEASE_NS / 4 / NS_PER_MS);
	close(ready[0]);
	return MAX(pid, 0);
}
