// SPDX-License-Identifier: BSD-2-Clause
/*
 * Causes known events on the test PMU of a guest. The arguments are steps, taken in order:
 *
 *   EVENT=N, EVENT:k=N  N events in user or kernel mode; EVENT is perf's generic name, or rNNN
 *   EVENT:G=N           N events in a virtual machine that the thread runs
 *   in=NAME             call cause(), where events happen, through alpha(), beta() or delta()
 *   record-calls        give later events their call stack as branch records
 *   load=FIRST-LAST     load these lines through the cache model
 *   cpu=N, cpu=next     move to that CPU
 *   name=NAME           rename the thread
 *   cgroup=/PATH        move the process there in every hierarchy, making it if need be
 *   sleep=MS, spin=US   pass time off the CPU, or on it
 *   yield               give up the CPU
 *   pin=N               hold N counters on every CPU, with pinned events
 *   write=FILE=TEXT     write a file: a test PMU setting or a CPU's `online`, say
 *   await=FILE          wait until the file exists
 *   ids                 print the name, the pid and the tid
 *   clock               print the time, in nanoseconds
 *   repeat=N ... end    those steps N times
 *   thread ... end      those steps in a new thread
 *   fork ... end        those steps in a new process
 *   join                wait for those; the end of a thread or process does that too
 */
#include <glob.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unwind.h>

#include "base/clock.h"
#include "base/util.h"
#include "bind.h"
#include "tests/guest/testpmu/client.h"

#define NOINLINE __attribute__((noinline))
#define MAX_CHILDREN 128
/* The calls of cause(), of its path and of the step, which each event makes anew. */
#define FRESH_CALLS 3

struct task;

struct step {
	void (*act)(struct task *task, const struct step *step);
	const char *text; /* what follows the = */
	long number;	  /* the same, as a number */
	struct testpmu_add add;
	const struct step *end; /* of a block */
};

struct task {
	const struct step *first, *end;
	void (*path)(const struct task *task, struct testpmu_add add);
	bool records_calls;
	uint64_t switches; /* when it began to record calls */
	pthread_t threads[MAX_CHILDREN];
	pid_t processes[MAX_CHILDREN];
	int nr_threads, nr_processes;
};

struct backtrace {
	struct testpmu_call calls[TESTPMU_MAX_CALLS];
	uint32_t nr;
	uint64_t callee;
};

static int pmu;

static _Unwind_Reason_Code note_call(struct _Unwind_Context *frame, void *context)
{
	struct backtrace *trace = context;
	uint64_t return_address = _Unwind_GetIP(frame);
	/* No call instruction is shorter than two bytes. */
	struct testpmu_call call = { .from = return_address - 2, .to = trace->callee };

	if (!return_address || trace->nr == TESTPMU_MAX_CALLS)
		return _URC_END_OF_STACK;
	if (call.to)
		trace->calls[trace->nr++] = call;
	trace->callee = _Unwind_GetRegionStart(frame);
	return _URC_NO_REASON;
}

static NOINLINE void cause(const struct task *task, struct testpmu_add add)
{
	struct backtrace trace;

	if (task->records_calls) {
		memset(&trace, 0, sizeof(trace));
		_Unwind_Backtrace(note_call, &trace);
		for (uint32_t i = 0; i < trace.nr; i++)
			trace.calls[i].switches = i < FRESH_CALLS ? UINT64_MAX : task->switches;
		add.calls = (uintptr_t)trace.calls;
		add.nr_calls = trace.nr;
	}
	testpmu_ioctl(pmu, TESTPMU_ADD, &add);
}

#define DEFINE_PATH(name)                                                          \
	static NOINLINE void name(const struct task *task, struct testpmu_add add) \
	{                                                                          \
		cause(task, add);                                                  \
	}

DEFINE_PATH(alpha)
DEFINE_PATH(beta)
DEFINE_PATH(delta)

static void write_file(const char *path, const char *text)
{
	CLEANUP(closep) int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);

	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		err(1, "%s", path);
}

static void take_steps(struct task *task, const struct step *step, const struct step *end)
{
	for (; step < end; step = (step->end ?: step) + 1)
		step->act(task, step);
}

static void step_event(struct task *task, const struct step *step)
{
	task->path(task, step->add);
}

static void step_in(struct task *task, const struct step *step)
{
	if (streq(step->text, "alpha"))
		task->path = alpha;
	else if (streq(step->text, "beta"))
		task->path = beta;
	else if (streq(step->text, "delta"))
		task->path = delta;
	else
		errx(2, "no such function: %s", step->text);
}

static void step_record_calls(struct task *task, UNUSED const struct step *step)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	task->switches = usage.ru_nvcsw + usage.ru_nivcsw;
	task->records_calls = true;
}

static void step_load(UNUSED struct task *task, const struct step *step)
{
	uint32_t line, last;

	if (sscanf(step->text, "%u-%u", &line, &last) != 2)
		errx(2, "not a range: %s", step->text);
	for (; line <= last; line++)
		testpmu_touch(pmu, &line, 1);
}

static void step_cpu(UNUSED struct task *task, const struct step *step)
{
	long cpu = step->number;

	if (streq(step->text, "next"))
		cpu = (sched_getcpu() + 1) % sysconf(_SC_NPROCESSORS_ONLN);
	bind_to_cpu(cpu);
}

static void step_name(UNUSED struct task *task, const struct step *step)
{
	prctl(PR_SET_NAME, step->text);
}

static void enter_cgroup(const char *mount, int mount_length, const char *cgroup)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%.*s%s/cgroup.procs", mount_length, mount, cgroup);
	for (char *slash = path + mount_length; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0755);
		*slash = '/';
	}
	write_file(path, "0");
}

static void step_cgroup(UNUSED struct task *task, const struct step *step)
{
	glob_t roots;

	if (glob("/sys/fs/cgroup/cgroup.procs", 0, NULL, &roots) &&
	    glob("/sys/fs/cgroup/*/cgroup.procs", 0, NULL, &roots))
		errx(1, "no cgroups are mounted");
	for (char **root = roots.gl_pathv; *root; root++)
		enter_cgroup(*root, strrchr(*root, '/') - *root, step->text);
	globfree(&roots);
}

static void step_sleep(UNUSED struct task *task, const struct step *step)
{
	usleep(step->number * 1000);
}

static void step_spin(UNUSED struct task *task, const struct step *step)
{
	/* An emulator is slow to read the clock, and spends next to nothing on these. */
	for (uint64_t until = now_ns() + step->number * NS_PER_US; now_ns() < until;)
		__asm__ volatile(".rept 400; nop; .endr");
}

static void step_pin(UNUSED struct task *task, const struct step *step)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = PERF_TYPE_RAW, .config = 0x1234, .pinned = 1
	};

	for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) {
		for (long i = 0; i < step->number; i++) {
			if (syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0) < 0)
				err(1, "cannot pin a counter on CPU %ld", cpu);
		}
	}
}

static void step_write(UNUSED struct task *task, const struct step *step)
{
	const char *equals = strchrnul(step->text, '=');
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%.*s", (int)(equals - step->text), step->text);
	write_file(path, *equals ? equals + 1 : "");
}

static void step_await(UNUSED struct task *task, const struct step *step)
{
	while (access(step->text, F_OK))
		usleep(10000);
}

static void step_ids(UNUSED struct task *task, UNUSED const struct step *step)
{
	char name[16];

	prctl(PR_GET_NAME, name);
	dprintf(STDOUT_FILENO, "%s %d %d\n", name, getpid(), gettid());
}

static void step_clock(UNUSED struct task *task, UNUSED const struct step *step)
{
	dprintf(STDOUT_FILENO, "%lu\n", now_ns());
}

static void step_yield(UNUSED struct task *task, UNUSED const struct step *step)
{
	sched_yield();
}

static void step_repeat(struct task *task, const struct step *step)
{
	for (long i = 0; i < step->number; i++)
		take_steps(task, step + 1, step->end);
}

static void step_join(struct task *task, UNUSED const struct step *step)
{
	int status;

	while (task->nr_threads)
		pthread_join(task->threads[--task->nr_threads], NULL);
	while (task->nr_processes) {
		if (waitpid(task->processes[--task->nr_processes], &status, 0) < 0 || status)
			errx(1, "a child failed");
	}
}

static void *run_task(void *task)
{
	struct task *self = task;

	take_steps(self, self->first, self->end);
	step_join(self, NULL);
	free(self);
	return NULL;
}

static struct task *new_task(const struct task *parent, const struct step *first,
			     const struct step *end)
{
	struct task *task = malloc(sizeof(*task));

	if (!task || parent->nr_threads == MAX_CHILDREN || parent->nr_processes == MAX_CHILDREN)
		errx(1, "too many children");
	*task = (struct task){ first, end, parent->path, .records_calls = parent->records_calls };
	return task;
}

static void step_thread(struct task *task, const struct step *step)
{
	struct task *child = new_task(task, step + 1, step->end);

	if (pthread_create(&task->threads[task->nr_threads++], NULL, run_task, child))
		errx(1, "cannot start a thread");
}

static void step_fork(struct task *task, const struct step *step)
{
	struct task *child = new_task(task, step + 1, step->end);
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (!pid) {
		run_task(child);
		_exit(0);
	}
	task->processes[task->nr_processes++] = pid;
	free(child);
}

static struct step parse_step(char *word)
{
	static const struct {
		const char *name;
		void (*act)(struct task *task, const struct step *step);
	} verbs[] = {
		{ "in", step_in },	   { "record-calls", step_record_calls },
		{ "load", step_load },	   { "cpu", step_cpu },
		{ "name", step_name },	   { "cgroup", step_cgroup },
		{ "sleep", step_sleep },   { "spin", step_spin },
		{ "pin", step_pin },	   { "write", step_write },
		{ "await", step_await },   { "ids", step_ids },
		{ "clock", step_clock },   { "yield", step_yield },
		{ "repeat", step_repeat }, { "thread", step_thread },
		{ "fork", step_fork },	   { "join", step_join },
	};
	char *name = strsep(&word, "="), *mode = strchr(name, ':');
	struct step step = { .act = step_event, .text = word ?: "" };

	step.number = strtol(step.text, NULL, 0);
	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++) {
		if (streq(name, verbs[i].name)) {
			step.act = verbs[i].act;
			return step;
		}
	}
	if (mode) {
		*mode = '\0';
		step.add.flags = mode[1] == 'G' ? TESTPMU_GUEST : TESTPMU_KERNEL;
	}
	step.add.event = testpmu_event_named(name);
	step.add.count = step.number;
	if (step.add.event == TESTPMU_NO_EVENT)
		errx(2, "no such step or event: %s", name);
	return step;
}

/* Parses from `at` up to the "end" of the block, or `nr` without one, and returns where that is. */
static int parse_block(char **words, struct step *steps, int at, int nr)
{
	for (; at < nr && !streq(words[at], "end"); at++) {
		struct step *step = &steps[at];

		*step = parse_step(words[at]);
		if (step->act == step_repeat || step->act == step_thread ||
		    step->act == step_fork) {
			at = parse_block(words, steps, at + 1, nr);
			step->end = &steps[at];
		}
	}
	return at;
}

int main(int argc, char **argv)
{
	CLEANUP(freep) struct step *steps = calloc(argc + 1, sizeof(*steps));

	if (!steps || parse_block(argv, steps, 1, argc) != argc)
		errx(2, "each repeat, thread and fork needs one end");
	/* Steps that pin counters and make cgroups must never run on a real machine. */
	if (access("/etc/machine", F_OK))
		errx(2, "this is for the test guests; try: tools/run-guest");
	pmu = testpmu_open();
	run_task(new_task(&(struct task){ .path = cause }, steps + 1, steps + argc));
	return 0;
}
