// SPDX-License-Identifier: BSD-2-Clause
#include "trial/load.h"

#include "base/clock.h"
#include "base/sysfile.h"

static int read_thread(struct cpu_load *load, pid_t tid, uint64_t now, bool learns)
{
	struct thread_load *thread;
	struct thread_times times;
	char text[128], *rest;

	if (sysfile_read(text, sizeof(text), "/proc/%d/schedstat", tid))
		return 0;
	thread = dict_get(&load->threads, &tid);
	if (!thread)
		return -ENOMEM;
	thread->tid = tid;
	thread->seen_ns = now;
	times.on_cpu_ns = strtoull(text, &rest, 10);
	times.runqueue_ns = strtoull(rest, NULL, 10);
	if (times.on_cpu_ns == thread->last.on_cpu_ns)
		return 0;
	times.sleeps = process_status(tid, "voluntary_ctxt_switches");
	/* One that was moved into the cgroup just now comes with a past. */
	if (learns && (thread->last.on_cpu_ns || times.on_cpu_ns <= now - load->read_ns)) {
		thread->learnt.on_cpu_ns += sub_or_zero(times.on_cpu_ns, thread->last.on_cpu_ns);
		thread->learnt.runqueue_ns +=
			sub_or_zero(times.runqueue_ns, thread->last.runqueue_ns);
		thread->learnt.sleeps += sub_or_zero(times.sleeps, thread->last.sleeps);
	}
	thread->last = times;
	return 0;
}

static int read_threads(struct cpu_load *load, pid_t pid, uint64_t now, bool learns)
{
	CLEANUP(closedirp) DIR *tasks = NULL;
	struct dirent *entry;
	char path[32];
	int ret = 0;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	tasks = opendir(path);
	while (tasks && !ret && (entry = readdir(tasks))) {
		if (entry->d_name[0] != '.')
			ret = read_thread(load, (pid_t)strtol(entry->d_name, NULL, 10), now,
					  learns);
	}
	return ret;
}

static uint64_t total_cpu_ns(const struct suspect *suspect)
{
	uint64_t total_ns = 0;
	const char *usage;
	char text[1024];

	if (!suspect->pid && !sysfile_read(text, sizeof(text), "%s/cpu.stat", suspect->directory) &&
	    (usage = after_prefix(text, "usage_usec ")))
		return strtoull(usage, NULL, 10) * NS_PER_US;
	array_for_each(member, &suspect->members)
		total_ns += process_cpu_ns(member->pid) + member->process.reaped_ns;
	return total_ns;
}

int load_read(struct cpu_load *load, struct suspect *suspect, bool learns,
	      struct cacheblame_error *err)
{
	int ret = suspect_refresh(suspect, err);
	uint64_t now = now_ns(), total_ns = total_cpu_ns(suspect);
	/* It may fall: a child's time reaches its parent's sum late, and in whole ticks. */
	double used_ns = (double)(int64_t)(total_ns - load->total_ns);

	if (ret)
		return ret;
	array_for_each(member, &suspect->members) {
		if (read_threads(load, member->pid, now, learns))
			return fail_no_memory(err);
	}
	dict_for_each(thread, &load->threads) {
		if (thread->seen_ns != now)
			dict_remove(&load->threads, thread);
	}
	if (learns) {
		load->learnt_ns += now - load->read_ns;
		load->learnt_cpu_ns += used_ns;
	}
	load->cpus = used_ns / (double)MAX(now - load->read_ns, 1);
	load->read_ns = now;
	load->total_ns = total_ns;
	return 0;
}
