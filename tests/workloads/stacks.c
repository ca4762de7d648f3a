// SPDX-License-Identifier: BSD-2-Clause
/*
 * Takes page faults under known stacks. It is built with -O2 and without frame pointers, as
 * distributions build, and in other ways under other names. Usage: stacks [SCENE COUNT]...
 * The scenes are listed at the end; most take COUNT faults in fault_here().
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>

#include "tests/workloads/faults.h"

/* The linker warns of dlopen() in a static program. */
#ifdef STATIC
#define dlopen(path, flags) ((void)(path), NULL)
#endif

#define TREE_DEPTH 16
#define FOREST_DEPTH 19
#define LARGEST_PAGE 65536

static long wanted;

static FRAME void fault_here(long count)
{
	cause_faults(count);
}

static FRAME void plain(void)
{
	fault_here(wanted);
}

static FRAME int compare(const void *count, UNUSED const void *other)
{
	fault_here(*(const long *)count);
	return 0;
}

static FRAME void through_qsort(void)
{
	long pair[] = { 6, 6 };

	qsort(pair, 2, sizeof(*pair), compare);
}

static FRAME void through_lfind(void)
{
	size_t length = 1;
	long count = 3;

	check(lfind(&count, &count, &length, sizeof(count), compare));
}

static FRAME void directly(void)
{
	fault_here(1);
}

/* 60% through qsort(), 30% through lfind(), 10% directly. */
static FRAME void callbacks(void)
{
	for (long i = 0; i < wanted; i += 10) {
		through_qsort();
		through_lfind();
		directly();
	}
}

INLINED void inner_inline(volatile char *page)
{
	*page = 1; /* the faulting line */
}

INLINED void outer_inline(void)
{
	inner_inline(absent_page()); /* the inner call */
}

static FRAME void inlines(void)
{
	for (long i = 0; i < wanted; i++)
		outer_inline(); /* the outer call */
}

static FRAME void handler(UNUSED int signal)
{
	fault_here(wanted);
}

static FRAME void in_signal(void)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_ONSTACK };

	check(sigaction(SIGUSR1, &action, NULL) == 0 && raise(SIGUSR1) == 0);
}

static FRAME void on_signal_stack(void)
{
	static char memory[LARGEST_PAGE];

	check(sigaltstack(&(stack_t){ .ss_sp = memory, .ss_size = sizeof(memory) }, NULL) == 0);
	in_signal();
}

static FRAME void *thread_main(void *unused)
{
	fault_here(wanted);
	return unused;
}

static FRAME void in_thread(void)
{
	pthread_t thread;

	check(!pthread_create(&thread, NULL, thread_main, NULL) && !pthread_join(thread, NULL));
}

static FRAME void in_child(void)
{
	if (fork() == 0) {
		fault_here(wanted);
		_exit(0);
	}
	check(wait(NULL) > 0);
}

/* The vDSO serves the coarse clock with any clock source. */
static FRAME void in_vdso(void)
{
	for (long i = 0; i < wanted; i++)
		clock_gettime(CLOCK_MONOTONIC_COARSE, absent_page());
}

static FRAME void in_kernel(void)
{
	CLEANUP(closep) int fd = open("/dev/zero", O_RDONLY);

	for (long i = 0; i < wanted; i++)
		check(read(fd, absent_page(), 1) == 1);
}

/* The PLT follows .init. This function is on another page, so the fault is taken in the stub. */
static FRAME __attribute__((aligned(LARGEST_PAGE))) void in_plt(void)
{
	extern char _init[];
	uintptr_t page = (uintptr_t)_init & -sysconf(_SC_PAGESIZE);

	for (long i = 0; i < wanted; i++) {
		check(madvise((void *)page, 1, MADV_DONTNEED) == 0);
		getppid();
	}
}

static FRAME void asleep(void)
{
	for (long i = 0; i < wanted; i++)
		usleep(20000);
}

static FRAME void recurse(long depth, size_t frame_size)
{
	volatile char *space = __builtin_alloca(frame_size);

	space[0] = 1;
	if (depth)
		recurse(depth - 1, frame_size);
	else
		fault_here(wanted);
}

static FRAME void large(void)
{
	recurse(64, 1024);
}

static FRAME void deep(void)
{
	recurse(200, 1);
}

static void left(long path, int depth);
static void right(long path, int depth);

INLINED void descend(long path, int depth)
{
	if (depth == TREE_DEPTH)
		fault_here(1 + path % 3);
	else
		(path >> depth & 1 ? right : left)(path, depth + 1);
}

static FRAME void left(long path, int depth)
{
	descend(path, depth);
}

static FRAME void right(long path, int depth)
{
	descend(path, depth);
}

/* COUNT stacks. Stack N spells N in binary from the lowest bit, and takes 1 + N % 3 faults. */
static FRAME void tree(void)
{
	for (long path = 0; path < wanted; path++) {
		descend(path, 0);
		if (path % 64 == 0)
			usleep(2000);
	}
}

static void east(long path, int depth);
static void west(long path, int depth);

INLINED void roam(long path, int depth)
{
	if (depth == FOREST_DEPTH)
		fault_here(1);
	else
		(path >> depth & 1 ? east : west)(path, depth + 1);
}

static FRAME void east(long path, int depth)
{
	roam(path, depth);
}

static FRAME void west(long path, int depth)
{
	roam(path, depth);
}

/* As tree(), for up to 524,288 stacks of one fault each. */
static FRAME void forest(void)
{
	for (long path = 0; path < wanted; path++) {
		roam(path, 0);
		if (path % 128 == 0)
			usleep(1000);
	}
}

/* COUNT children, one after the other, that each take five faults in fault_here(). */
static FRAME void children(void)
{
	for (long i = 0; i < wanted; i++) {
		pid_t child = fork();

		check(child >= 0);
		if (!child) {
			fault_here(5);
			_exit(0);
		}
		check(waitpid(child, NULL, 0) == child);
	}
}

/* Loads each library of $PLUGINS in turn, which puts them all at one address. */
static FRAME void plugins(void)
{
	for (char *list = getenv("PLUGINS"), *path; (path = strsep(&list, ":"));) {
		void *library = dlopen(path, RTLD_NOW);
		void (*run)(long count) = library ? dlsym(library, "plugin_main") : NULL;

		check(run);
		run(wanted);
		dlclose(library);
	}
}

/* Code without CFI that builds a frame and calls its second argument. */
#ifdef __x86_64__
static const uint8_t jit_code[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd6, 0x5d, 0xc3 };
#else
static const uint32_t jit_code[] = { 0xa9bf7bfd, 0x910003fd, 0xd63f0020, 0xa8c17bfd, 0xd65f03c0 };
#endif

/* Leaves /tmp/perf-PID.map alone if it exists. */
static FRAME void jit(void)
{
	char *code = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CLEANUP(closep) int map = -1;
	char path[32];

	check(code != MAP_FAILED);
	memcpy(code, jit_code, sizeof(jit_code));
	__builtin___clear_cache(code, code + sizeof(jit_code));
	check(mprotect(code, 1, PROT_READ | PROT_EXEC) == 0);
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
	if (map >= 0)
		dprintf(map, "%p %zx compiled just in time\n", code, sizeof(jit_code));
	((void (*)(long, void (*)(long)))code)(wanted, fault_here);
}

/* Prints a line, and goes on when it has read one. */
static void await(void)
{
	char line[16];

	check(write(STDOUT_FILENO, "ready\n", 6) == 6 &&
	      read(STDIN_FILENO, line, sizeof(line)) >= 0);
}

#define SCENE(name)         \
	{                   \
#name, name \
	}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenes[] = {
		SCENE(plain),
		SCENE(callbacks),
		SCENE(inlines),
		SCENE(in_signal),
		SCENE(on_signal_stack),
		SCENE(in_thread),
		SCENE(in_child),
		SCENE(in_vdso),
		SCENE(in_kernel),
		SCENE(in_plt),
		SCENE(asleep),
		SCENE(large),
		SCENE(deep),
		SCENE(tree),
		SCENE(forest),
		SCENE(children),
		SCENE(plugins),
		SCENE(jit),
		SCENE(await),
	};

	for (int i = 1; i + 1 < argc; i += 2) {
		size_t scene = 0;

		/* "exec PROGRAM" passes on the arguments after it. */
		if (streq(argv[i], "exec"))
			check(execv(argv[i + 1], argv + i + 1) == 0);
		while (scene < ARRAY_SIZE(scenes) && !streq(scenes[scene].name, argv[i]))
			scene++;
		check(scene < ARRAY_SIZE(scenes));
		wanted = strtol(argv[i + 1], NULL, 10);
		scenes[scene].run();
	}
	return 0;
}
