// SPDX-License-Identifier: BSD-2-Clause
/*
 * Puts one piece of code after another at the same address, and lets each take a known number of
 * page faults under the same callers. Usage: changing_code [STEP TEXT COUNT]...
 * The steps are listed at the end.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "tests/workloads/faults.h"

#define WORDS_PER_STEP 3
#define LARGEST_PAGE 65536
/* Free in every process, and within a 39-bit address space. */
#define SLOT ((char *)0x4000000000)
#define READ_WRITE (PROT_READ | PROT_WRITE)
#define READ_EXECUTE (PROT_READ | PROT_EXEC)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)

typedef void toucher(volatile char *pages, long count, long page_size);

extern char __executable_start[], __start_movable[], __stop_movable[];
static char **next_step;
static bool slot_is_anonymous;

/* It refers to nothing else, so its bytes run anywhere. */
static FRAME __attribute__((section("movable"), aligned(LARGEST_PAGE))) void
fault_here(volatile char *pages, long count, long page_size)
{
	while (count--)
		pages[count * page_size] = 1;
}

static FRAME void run(const void *code, long count)
{
	long page_size = sysconf(_SC_PAGESIZE);
	char *pages = mmap(NULL, count * page_size, READ_WRITE, ANONYMOUS, -1, 0);

	check(pages != MAP_FAILED);
	madvise(pages, count * page_size, MADV_NOHUGEPAGE);
	((toucher *)code)(pages, count, page_size);
	munmap(pages, count * page_size);
}

static void in_program(UNUSED const char *text, long count)
{
	run(fault_here, count);
}

/* The library is a copy of stacks-plugin. */
static FRAME void *run_library(const char *path, long count)
{
	void *library = dlopen(path, RTLD_NOW);
	void (*entry)(long count) = library ? dlsym(library, "plugin_main") : NULL;

	check(entry);
	entry(count);
	return library;
}

static void in_library(const char *path, long count)
{
	check(dlclose(run_library(path, count)) == 0);
}

/* The file is a copy of this program. Its fault_here() lands on the slot. */
static void map_file(const char *path)
{
	CLEANUP(closep) int fd = open(path, O_RDONLY);

	check(mmap(SLOT, LARGEST_PAGE, READ_EXECUTE, MAP_PRIVATE | MAP_FIXED, fd,
		   __start_movable - __executable_start) == SLOT);
	slot_is_anonymous = false;
}

static void in_file(const char *path, long count)
{
	map_file(path);
	run(SLOT, count);
}

/* Only the first in a row maps anything, so the kernel has nothing to report of the others. */
static void compile(void)
{
	if (!slot_is_anonymous)
		check(mmap(SLOT, LARGEST_PAGE, READ_WRITE | PROT_EXEC, ANONYMOUS | MAP_FIXED, -1,
			   0) == SLOT);
	slot_is_anonymous = true;
	memcpy(SLOT, __start_movable, __stop_movable - __start_movable);
	__builtin___clear_cache(SLOT, SLOT + LARGEST_PAGE);
}

/* Also prints the map's path, for whoever cleans up. */
static void write_map(const char *name, int flags)
{
	CLEANUP(closep) int map = -1;
	char path[32];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	dprintf(STDOUT_FILENO, "%s\n", path);
	map = open(path, O_WRONLY | O_CREAT | flags, 0600);
	check(dprintf(map, "%p %tx %s\n", SLOT, __stop_movable - __start_movable, name) > 0);
}

static void in_jit(const char *name, long count)
{
	compile();
	write_map(name, O_APPEND);
	run(SLOT, count);
}

static void in_jit_with_new_map(const char *name, long count)
{
	compile();
	write_map(name, O_TRUNC);
	run(SLOT, count);
}

static void in_nameless_jit(UNUSED const char *text, long count)
{
	compile();
	run(SLOT, count);
}

static void name_late(const char *name, UNUSED long count)
{
	write_map(name, O_APPEND);
}

static void again(UNUSED const char *text, long count)
{
	run(SLOT, count);
}

/* As helpers for huge pages do it, in one of their ways: "mmap", "memfd" or "mremap". */
static void move_text(void *function, const char *how)
{
	size_t size = sysconf(_SC_PAGESIZE);
	char *text = (char *)((uintptr_t)function & -size);
	char *copy = mmap(NULL, size, READ_WRITE, ANONYMOUS, -1, 0);
	CLEANUP(closep) int fd = memfd_create("text", 0);

	check(copy != MAP_FAILED);
	memcpy(copy, text, size);
	if (streq(how, "mremap")) {
		check(mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, text) == text);
	} else if (streq(how, "memfd")) {
		check(write(fd, copy, size) == (ssize_t)size);
		check(mmap(text, size, READ_EXECUTE, MAP_PRIVATE | MAP_FIXED, fd, 0) == text);
	} else {
		check(mmap(text, size, READ_WRITE, ANONYMOUS | MAP_FIXED, -1, 0) == text);
		memcpy(text, copy, size);
	}
	check(mprotect(text, size, READ_EXECUTE) == 0);
	__builtin___clear_cache(text, text + size);
}

static void move_program(const char *how, UNUSED long count)
{
	move_text(fault_here, how);
}

/* The library stays loaded, so a later "library" step runs the copy. */
static void move_library(const char *path, UNUSED long count)
{
	move_text(dlsym(run_library(path, 0), "plugin_main"), "mmap");
}

/* Other code than the program's own, in its place. */
static void over_program(UNUSED const char *text, long count)
{
	size_t size = sysconf(_SC_PAGESIZE), shift = 16;
	char *text_page = __start_movable;

	compile();
	check(mmap(text_page, size, READ_WRITE | PROT_EXEC, ANONYMOUS | MAP_FIXED, -1, 0) ==
	      text_page);
	memcpy(text_page + shift, SLOT, __stop_movable - __start_movable);
	__builtin___clear_cache(text_page, text_page + size);
	run(text_page + shift, count);
}

/* The kernel reports no move. */
static void in_moved_slot(UNUSED const char *text, long count)
{
	char *elsewhere = SLOT + LARGEST_PAGE;

	check(mremap(SLOT, LARGEST_PAGE, LARGEST_PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, elsewhere) ==
	      elsewhere);
	slot_is_anonymous = false;
	run(elsewhere, count);
}

static void remap(const char *path, long count)
{
	while (count--)
		map_file(path);
}

static void run_steps(long count);

/* The child takes the next COUNT steps. */
static void in_child(UNUSED const char *text, long count)
{
	int status;

	if (fork() == 0) {
		run_steps(count);
		_exit(0);
	}
	check(wait(&status) > 0 && status == 0);
	next_step += count * WORDS_PER_STEP;
}

/* The new program takes the next COUNT steps. */
static void exec(const char *path, long count)
{
	next_step[count * WORDS_PER_STEP] = NULL;
	check(execv(path, next_step - 1) == 0);
}

static void pause_ms(UNUSED const char *text, long count)
{
	usleep(count * 1000);
}

static void signal_recorder(const char *how, UNUSED long count)
{
	const char *pid = getenv("RECORDER");

	check(pid && !kill((pid_t)strtol(pid, NULL, 10), streq(how, "stop") ? SIGSTOP : SIGCONT));
}

/* Prints a line, and goes on when it has read one. */
static void await(UNUSED const char *text, UNUSED long count)
{
	char line[16];

	check(dprintf(STDOUT_FILENO, "ready\n") > 0 && read(STDIN_FILENO, line, sizeof(line)) >= 0);
}

static void run_steps(long count)
{
	static const struct {
		const char *name;
		void (*run)(const char *text, long count);
	} steps[] = {
		{ "program", in_program },
		{ "library", in_library },
		{ "file", in_file },
		{ "jit", in_jit },
		{ "jit-new-map", in_jit_with_new_map },
		{ "jit-nameless", in_nameless_jit },
		{ "name", name_late },
		{ "again", again },
		{ "move-program", move_program },
		{ "move-library", move_library },
		{ "over-program", over_program },
		{ "moved", in_moved_slot },
		{ "remap", remap },
		{ "fork", in_child },
		{ "exec", exec },
		{ "pause", pause_ms },
		{ "recorder", signal_recorder },
		{ "await", await },
	};

	for (char **end = next_step + count * WORDS_PER_STEP; next_step < end;) {
		char **words = next_step;
		size_t step = 0;

		while (step < ARRAY_SIZE(steps) && !streq(steps[step].name, words[0]))
			step++;
		check(step < ARRAY_SIZE(steps));
		next_step += WORDS_PER_STEP;
		steps[step].run(words[1], strtol(words[2], NULL, 10));
	}
}

int main(int argc, char **argv)
{
	next_step = argv + 1;
	run_steps((argc - 1) / WORDS_PER_STEP);
	return 0;
}
