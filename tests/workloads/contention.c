// SPDX-License-Identifier: BSD-2-Clause
/*
 * Victims and suspects for trials. Each prints "ready" and then runs until it is killed.
 *
 *   contention ROLE [KEY=VALUE,...] [FILE]
 *
 *   chase    serves requests, each of which follows 1,000 pointers through `kib`
 *   sweep    writes through `kib`, line by line
 *   spin     touches no memory
 *   read     serves requests, each of which reads 32 pages of FILE and takes 8 other faults
 *   drop     takes the pages of FILE from whoever has mapped them, over and over
 *   fork     starts short-lived children that spin
 *   count    makes `calls` requests and as many sleeps, and then exits
 *
 * A request calls request(), passes the USDT probe contention:request, and makes one system call.
 * The other keys are `cpu`, `threads`, `busy` (the percentage of each `period` of milliseconds in
 * which it works) and `pause` (microseconds of sleep after a request).
 */
#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/util.h"
#include "bind.h"
#include "fresh_pages.h"

#define LINE_WORDS 8
#define CHASED 1000
#define SWEPT_LINES 4096
#define FILE_PAGES 32
#define OTHER_FAULTS 8

/* What <sys/sdt.h> emits for a probe with a semaphore and no arguments. */
#define PROBE(name)                                                                          \
	__asm__ volatile("990: nop\n.pushsection .note.stapsdt, \"\", \"note\"\n.balign 4\n" \
			 ".4byte 8, 992f - 991f, 3\n.asciz \"stapsdt\"\n"                    \
			 "991: .8byte 990b, 0, semaphore\n.asciz \"contention\", \"" name    \
			 "\", \"\"\n"                                                        \
			 "992: .balign 4\n.popsection")

enum key {
	CPU,
	THREADS,
	KIB,
	BUSY,
	PERIOD,
	PAUSE,
	CALLS,
	KEYS
};

static char *const key_names[] = {
	"cpu", "threads", "kib", "busy", "period", "pause", "calls", NULL
};
static long settings[KEYS] = { [CPU] = -1, [THREADS] = 1, [KIB] = 64, [BUSY] = 100, [PERIOD] = 30 };
static void (*step)(size_t *memory, size_t *at);
static size_t nr_lines;
static int file;
static volatile char *file_pages;
static struct fresh_pages fresh;

__attribute__((section(".probes"), used)) volatile unsigned short semaphore;
void request(void);

__attribute__((noinline)) void request(void)
{
	if (semaphore)
		PROBE("request");
	PROBE("twice");
	syscall(SYS_getppid);
	PROBE("twice");
	if (settings[PAUSE])
		usleep(settings[PAUSE]);
}

static void chase(size_t *memory, size_t *at)
{
	for (int i = 0; i < CHASED; i++)
		*at = memory[*at * LINE_WORDS];
	request();
}

static void sweep(size_t *memory, size_t *at)
{
	for (size_t i = 0, line = *at; i < SWEPT_LINES;
	     i++, line = line + 1 < nr_lines ? line + 1 : 0)
		memory[line * LINE_WORDS]++;
	*at = (*at + SWEPT_LINES) % nr_lines;
}

static void spin(size_t *memory UNUSED, size_t *at UNUSED)
{
	for (int i = 0; i < 20000; i++)
		__asm__ volatile("" : "+r"(i));
}

static void read_pages(size_t *memory UNUSED, size_t *at UNUSED)
{
	/* A write, since a read fault would map the pages around it too. */
	for (long page = 0; page < FILE_PAGES; page++)
		file_pages[page * fresh.page_size] = 1;
	fresh_pages_touch(&fresh, OTHER_FAULTS);
	request();
}

static void drop_pages(size_t *memory UNUSED, size_t *at UNUSED)
{
	if (fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
		      FILE_PAGES * fresh.page_size))
		err(1, "fallocate");
	usleep(settings[PAUSE]);
}

static void fork_child(size_t *memory, size_t *at)
{
	if (fork()) {
		wait(NULL);
		return;
	}
	while (clock_ns(CLOCK_PROCESS_CPUTIME_ID) < 5 * NS_PER_MS)
		spin(memory, at);
	_exit(0);
}

static void count(size_t *memory UNUSED, size_t *at UNUSED)
{
	for (long i = 0; i < settings[CALLS]; i++)
		request();
	exit(0);
}

/* One cycle through every line, in an order that no prefetcher follows (Sattolo). */
static size_t *make_memory(void)
{
	size_t *memory = aligned_alloc(64, nr_lines * LINE_WORDS * sizeof(*memory));

	if (!memory)
		err(1, "malloc");
	for (size_t line = 0; line < nr_lines; line++)
		memory[line * LINE_WORDS] = line;
	for (size_t line = nr_lines - 1; step == chase && line; line--) {
		size_t *other = &memory[random() % line * LINE_WORDS], kept = *other;

		*other = memory[line * LINE_WORDS];
		memory[line * LINE_WORDS] = kept;
	}
	return memory;
}

static __attribute__((noreturn)) void *work(void *memory)
{
	uint64_t period_ns = settings[PERIOD] * NS_PER_MS;
	size_t at = 0;

	for (;;) {
		uint64_t phase_ns = settings[BUSY] < 100 ? now_ns() % period_ns : 0;

		if (phase_ns < period_ns * settings[BUSY] / 100)
			step(memory, &at);
		else
			usleep((period_ns - phase_ns) / NS_PER_US);
	}
}

static void map_file(const char *path)
{
	size_t size;

	fresh = fresh_pages_map();
	size = FILE_PAGES * fresh.page_size;
	file = open(path, O_RDWR);
	if (file < 0 || ftruncate(file, (off_t)size))
		err(1, "%s", path);
	file_pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	if (file_pages == MAP_FAILED)
		err(1, "mmap");
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*step)(size_t *memory, size_t *at);
	} roles[] = { { "chase", chase },     { "sweep", sweep },     { "spin", spin },
		      { "read", read_pages }, { "drop", drop_pages }, { "fork", fork_child },
		      { "count", count } };
	pthread_t thread;
	size_t *memory;

	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(roles); i++)
		step = streq(argv[1], roles[i].name) ? roles[i].step : step;
	if (!step)
		errx(2, "usage: contention ROLE [KEY=VALUE,...] [FILE]");
	for (char *options = argv[2], *value; options && *options;) {
		int key = getsubopt(&options, key_names, &value);

		if (key < 0 || !value)
			errx(2, "not a KEY=VALUE: %s", value ?: key_names[key]);
		settings[key] = strtol(value, NULL, 10);
	}
	if (argc > 3)
		map_file(argv[3]);
	if (settings[CPU] >= 0)
		bind_to_cpu(settings[CPU]);
	prctl(PR_SET_NAME, argv[1]);
	nr_lines = MAX(settings[KIB], 1) * 1024 / 64;
	for (long i = 1; i < settings[THREADS]; i++) {
		if (pthread_create(&thread, NULL, work, make_memory()))
			errx(1, "cannot start a thread");
	}
	memory = make_memory();
	if (step != count && (puts("ready") < 0 || fflush(stdout)))
		err(1, "write");
	work(memory);
}
