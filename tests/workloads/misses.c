// SPDX-License-Identifier: BSD-2-Clause
/*
 * Reads known numbers of lines that no cache holds, for the simulator. The arguments are pairs of a
 * scene, which is one of the functions in `scenes`, and its number of lines.
 */
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/util.h"

#define KEEP __attribute__((noinline))
#define LINE 64
#define LINES 65536
/* Odd, so that it comes to every line once, and over a page, so that no prefetcher follows it. */
#define STRIDE 67

/* Valgrind drops a load whose value nothing uses. */
static volatile int sink;

static volatile char *fresh_lines(void)
{
	void *lines =
		mmap(NULL, (size_t)LINES * LINE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (lines == MAP_FAILED)
		err(1, "mmap");
	return lines;
}

KEEP static void gather_from(const volatile char *lines, long count)
{
	for (long i = 0; i < count; i++)
		sink += lines[i * STRIDE % LINES * LINE]; /* the miss */
}

KEEP static void gather(long count)
{
	gather_from(fresh_lines(), count);
}

KEEP static void scan(long count)
{
	volatile char *lines = fresh_lines();

	for (long i = 0; i < count; i++)
		sink += lines[i * LINE];
}

KEEP static void twice_over(long count)
{
	volatile char *lines = fresh_lines();

	gather_from(lines, count);
	gather_from(lines, count);
}

KEEP static void two_calls(long count)
{
	gather(count / 4);     /* a quarter */
	gather(count / 4 * 3); /* the rest */
}

KEEP static void ping(long count, int depth);

KEEP static void pong(long count, int depth)
{
	ping(count, depth);
}

static void ping(long count, int depth)
{
	if (depth)
		pong(count, depth - 1);
	else
		gather(count);
}

KEEP static void deep(long count)
{
	ping(count, 100);
}

KEEP static void *thread_main(void *count)
{
	gather(*(long *)count);
	return NULL;
}

KEEP static void in_thread(long count)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, thread_main, &count) || pthread_join(thread, NULL))
		errx(1, "no thread");
}

static void be_child_or_parent(long child, long count)
{
	if (child) {
		wait(NULL);
		return;
	}
	gather(count);
	_exit(0);
}

KEEP static void in_fork(long count)
{
	be_child_or_parent(fork(), count);
}

KEEP static void in_raw_clone(long count)
{
	be_child_or_parent(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0), count);
}

/* An exec of a program that forks makes Valgrind use the name of an earlier dump again. */
KEEP static void start_again(long count, bool in_child)
{
	char text[32], *argv[] = { program_invocation_name, "in_fork", text, NULL };
	pid_t child;

	snprintf(text, sizeof(text), "%ld", count);
	if (in_child ? posix_spawn(&child, argv[0], NULL, NULL, argv, environ)
		     : execv(argv[0], argv))
		errx(1, "cannot start again");
	wait(NULL);
}

KEEP static void spawn(long count)
{
	start_again(count, true);
}

KEEP static void exec(long count)
{
	start_again(count, false);
}

KEEP static void kill_child(long count)
{
	int ready[2];
	pid_t child = pipe(ready) ? -1 : fork();
	char byte;

	if (!child) {
		gather(count);
		if (write(ready[1], "", 1) == 1)
			pause();
	}
	if (child <= 0 || read(ready[0], &byte, 1) != 1 || kill(child, SIGKILL))
		err(1, "no child");
	wait(NULL);
}

KEEP static void then_hang(long count)
{
	gather(count);
	warnx("waiting");
	pause();
}

#define SCENE(name)         \
	{                   \
#name, name \
	}

static const struct {
	const char *name;
	void (*play)(long count);
} scenes[] = {
	SCENE(gather), SCENE(scan),	 SCENE(twice_over), SCENE(two_calls),
	SCENE(deep),   SCENE(in_thread), SCENE(in_fork),    SCENE(in_raw_clone),
	SCENE(spawn),  SCENE(exec),	 SCENE(kill_child), SCENE(then_hang),
};

int main(int argc, char **argv)
{
	for (int i = 1; i + 1 < argc; i += 2) {
		size_t scene = 0;

		while (!streq(scenes[scene].name, argv[i])) {
			if (++scene == ARRAY_SIZE(scenes))
				errx(2, "there is no scene %s", argv[i]);
		}
		scenes[scene].play(atol(argv[i + 1]));
	}
	return 0;
}
