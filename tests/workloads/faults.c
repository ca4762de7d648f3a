// SPDX-License-Identifier: BSD-2-Clause
/*
 * Takes known numbers of page faults, in any arrangement of threads and processes. The arguments
 * are a script:
 *
 *   touch N, nap US, burn US  fault on N pages; sleep; use that much CPU time
 *   name TEXT, cpu N          rename the thread; bind it to a CPU
 *   cgroup DIRECTORY          move the process there
 *   realtime, yield           let no ordinary task preempt the thread; give up the CPU
 *   ids, times                print the pid and tid; the time, its CPU time and its switches
 *   pause                     wait for a byte, or the end, of standard input
 *   loop N { }                run the block N times
 *   thread { }, fork { }      run the block in a new thread or process
 *   fork-as PID { }           the same, with a chosen pid
 *   join, reap                wait for the last thread; for every child process
 *   exec { }                  replace the process with one that runs the block
 *   leave, exit N             end this thread alone; the whole process
 */
#include <fcntl.h>
#include <limits.h>
#include <linux/sched.h>
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/util.h"
#include "bind.h"
#include "fresh_pages.h"

static __thread pthread_t last_thread;

static void *run(void *script);

/* The "}" that closes the block whose first word is `words[0]`. */
static char **block_end(char **words)
{
	for (int depth = 1; *words; words++) {
		depth += streq(*words, "{") - streq(*words, "}");
		if (!depth)
			return words;
	}
	errx(2, "a block is not closed");
}

static void touch(long count)
{
	struct fresh_pages pages = fresh_pages_map();

	fresh_pages_touch(&pages, count);
	fresh_pages_unmap(&pages);
}

static __attribute__((noinline)) void nap(long us)
{
	nanosleep(&(struct timespec){ us / 1000000, us % 1000000 * 1000 }, NULL);
}

static void burn(long us)
{
	uint64_t until = clock_ns(CLOCK_THREAD_CPUTIME_ID) + us * NS_PER_US;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < until)
		continue;
}

static void move_to(const char *directory)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/cgroup.procs", directory);
	fd = open(path, O_WRONLY);
	if (fd < 0 || write(fd, "0", 1) != 1 || close(fd))
		err(1, "%s", path);
}

static void print_times(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	dprintf(STDOUT_FILENO, "%lu %lu %ld\n", now_ns(), clock_ns(CLOCK_THREAD_CPUTIME_ID),
		usage.ru_nvcsw + usage.ru_nivcsw);
}

static void start_process(pid_t wanted, char **block)
{
	struct clone_args args = {
		.exit_signal = SIGCHLD,
		.set_tid = (uintptr_t)&wanted,
		.set_tid_size = 1,
	};
	long pid = wanted ? syscall(SYS_clone3, &args, sizeof(args)) : fork();

	if (pid < 0)
		err(1, "fork");
	if (pid == 0) {
		run(block);
		_exit(0);
	}
}

static void replace_process(char **block)
{
	/* A copy, since the other threads are still reading the script. */
	size_t length = block_end(block) - block;
	char **argv = calloc(length + 2, sizeof(*argv));

	if (argv) {
		/* Not /proc/self/exe, which goes away with the first thread. */
		argv[0] = program_invocation_name;
		memcpy(argv + 1, block, length * sizeof(*argv));
		execv(argv[0], argv);
	}
	err(1, "exec");
}

static void run_block(const char *verb, long number, char **block)
{
	if (streq(verb, "loop")) {
		while (number--)
			run(block);
	} else if (streq(verb, "thread")) {
		if (pthread_create(&last_thread, NULL, run, block))
			errx(1, "no thread");
	} else if (streq(verb, "exec")) {
		replace_process(block);
	} else if (after_prefix(verb, "fork")) {
		start_process(number, block);
	} else {
		errx(2, "'%s' takes no block", verb);
	}
}

/* Returns false if `verb` needs an argument. */
static bool run_bare(const char *verb)
{
	char byte;

	if (streq(verb, "ids")) {
		dprintf(STDOUT_FILENO, "%d %d\n", getpid(), gettid());
	} else if (streq(verb, "times")) {
		print_times();
	} else if (streq(verb, "pause")) {
		if (read(STDIN_FILENO, &byte, 1) < 0)
			err(1, "read");
	} else if (streq(verb, "realtime")) {
		if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }))
			err(1, "realtime");
	} else if (streq(verb, "yield")) {
		sched_yield();
	} else if (streq(verb, "join")) {
		pthread_join(last_thread, NULL);
	} else if (streq(verb, "reap")) {
		while (wait(NULL) > 0)
			continue;
	} else if (streq(verb, "leave")) {
		syscall(SYS_exit, 0);
	} else {
		return false;
	}
	return true;
}

static void run_with(const char *verb, const char *text, long number)
{
	if (streq(verb, "touch"))
		touch(number);
	else if (streq(verb, "nap"))
		nap(number);
	else if (streq(verb, "burn"))
		burn(number);
	else if (streq(verb, "name"))
		prctl(PR_SET_NAME, text);
	else if (streq(verb, "cpu"))
		bind_to_cpu(number);
	else if (streq(verb, "cgroup"))
		move_to(text);
	else if (streq(verb, "exit"))
		_exit(number);
	else
		errx(2, "what is '%s'?", verb);
}

static void *run(void *script)
{
	for (char **word = script; *word && !streq(*word, "}"); word++) {
		const char *verb = *word;
		long number;

		if (run_bare(verb))
			continue;
		if (!*++word)
			errx(2, "'%s' needs more", verb);
		number = strtol(*word, NULL, 10);
		if (word[1] && streq(word[1], "{"))
			word++;
		if (streq(*word, "{")) {
			run_block(verb, number, word + 1);
			word = block_end(word + 1);
		} else {
			run_with(verb, *word, number);
		}
	}
	return NULL;
}

int main(UNUSED int argc, char **argv)
{
	run(argv + 1);
	return 0;
}
