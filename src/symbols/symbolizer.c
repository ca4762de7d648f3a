// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/symbolizer.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/sysfile.h"
#include "symbols/demangle.h"
#include "symbols/file_warnings.h"
#include "symbols/kernel.h"
#include "symbols/process/process_code.h"
#include "symbols/unwind/unwind.h"

/* The kernel's default for perf_event_max_stack. */
#define FRAME_POINTER_DEPTH 127
/* In one update. Any others wait for their first sample. */
#define EARLY_COMPARISONS 16

struct symbolizer {
	struct side_band band;
	struct processes processes;
	struct file_cache files;
	struct kernel kernel;
	struct code_file kernel_file;
	struct code_file dated_file; /* its offsets point to the keys of `dated` */
	struct dict dated;
	struct dict runtime_uses;
	struct debuginfod *debuginfod;
	const char *why_no_debuginfod;
	size_t frame_pointer_depth;
	uint64_t forgotten_ns;
	struct gap gaps;      /* from the start of the first to the end of the last */
	bool lost_to_gap;     /* a sample fell into a gap, or found no mapping after one... */
	bool lost_to_refusal; /* ...or in a process that we may not look into */
	char names[INLINE_DEPTH_LIMIT][SYMBOL_NAME_LIMIT];
};

/* Has no padding. */
struct dated_address {
	struct code_address address;
	struct jit_verdict verdict;
};

/* The context of a struct code_map. */
struct moment {
	struct symbolizer *symbolizer;
	struct processes *processes;
	struct process *process; /* NULL if it is not known */
	uint64_t time_ns;
};

DEFINE_CLEANUP(struct symbolizer *, symbolizer_free)

int symbolizer_open(const struct symbolizer_opts *opts, struct symbolizer **symbolizer,
		    struct cacheblame_error *err)
{
	CLEANUP(symbolizer_freep) struct symbolizer *opened = calloc(1, sizeof(*opened));
	long depth = FRAME_POINTER_DEPTH;
	int ret;

	if (!opened)
		return fail_no_memory(err);
	ret = side_band_open(&opened->band, ALL_PROCESSES, err);
	if (ret)
		return ret;
	ret = file_cache_init(&opened->files);
	if (ret)
		return fail_errno(err, ret, "cannot open the root directory");
	opened->processes = (struct processes){ .files = &opened->files,
						.follow_all = opts->follow_all,
						.has_proc = proc_is_ours() };
	opened->files.jit_names.watch_all = !opts->follow_all;
	opened->dated_file.kind = CODE_OPAQUE;
	kernel_init(&opened->kernel, "");
	opened->kernel_file.kind = CODE_KERNEL;
	if (opts->debuginfod)
		opened->debuginfod = debuginfod_open(&opened->why_no_debuginfod);
	sysfile_read_long(&depth, "/proc/sys/kernel/perf_event_max_stack");
	opened->frame_pointer_depth = MIN(depth, FRAME_POINTER_DEPTH);
	opened->forgotten_ns = now_ns();
	opened->gaps.from_ns = FOREVER;
	*symbolizer = take(opened);
	return 0;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	side_band_close(&symbolizer->band);
	processes_free(&symbolizer->processes);
	file_cache_free(&symbolizer->files);
	dict_free(&symbolizer->dated);
	dict_free(&symbolizer->runtime_uses);
	kernel_free(&symbolizer->kernel);
	debuginfod_close(symbolizer->debuginfod);
	free(symbolizer);
}

int symbolizer_fd(const struct symbolizer *symbolizer)
{
	return symbolizer->band.epoll_fd;
}

static int apply_notice(void *context, const struct notice *notice)
{
	struct symbolizer *symbolizer = context;

	if (notice->kind == NOTICE_KERNEL_CODE)
		return kernel_note_code(&symbolizer->kernel, &notice->range);
	return processes_apply(&symbolizer->processes, notice);
}

static int read_notices(struct symbolizer *symbolizer)
{
	int ret = side_band_read(&symbolizer->band, apply_notice, symbolizer);
	struct gap gap = symbolizer->band.gap;

	jit_names_read(&symbolizer->files.jit_names, JIT_READ_DUE);
	if (ret || !gap.until_ns)
		return ret;
	/* Notices from within the gap may be waiting still, and are no more to be trusted. */
	ret = side_band_read(&symbolizer->band, apply_notice, symbolizer);
	gap = symbolizer->band.gap;
	symbolizer->band.gap = (struct gap){};
	symbolizer->gaps.from_ns = MIN(symbolizer->gaps.from_ns, gap.from_ns);
	symbolizer->gaps.until_ns = gap.until_ns;
	return ret ? ret : processes_note_gap(&symbolizer->processes, gap);
}

/* Before a sample the copying may still be under way, so only a match is final. */
static int check_copy(struct symbolizer *symbolizer, struct process *process, uint64_t address,
		      uint64_t time_ns, enum effort effort)
{
	enum likeness likeness =
		process_compare_text(&symbolizer->processes, process, address, time_ns);
	int ret;

	if (likeness == LIKENESS_UNCHECKED || (effort == EFFORT_QUICK && likeness != LIKENESS_SAME))
		return 0;
	ret = read_notices(symbolizer);
	process_note_likeness(process, address, time_ns, likeness);
	return ret;
}

int symbolizer_update(struct symbolizer *symbolizer)
{
	struct processes *processes = &symbolizer->processes;
	int ret = read_notices(symbolizer);

	for (int i = 0; !ret && i < EARLY_COMPARISONS && processes->new_copies.len; i++) {
		struct new_copy copy = processes->new_copies.at[--processes->new_copies.len];
		struct process *process =
			process_at(processes_get(processes, copy.pid), copy.time_ns);

		if (process)
			ret = check_copy(symbolizer, process, copy.address, copy.time_ns,
					 EFFORT_QUICK);
	}
	processes->new_copies.len = 0;
	return ret;
}

static int complete_from_proc(struct symbolizer *symbolizer, struct process *process)
{
	CLEANUP(proc_reading_free) struct proc_reading reading = {};
	int ret;

	process->followed = true;
	if (!process->incomplete)
		return 0;
	ret = process_read_proc(&symbolizer->processes, process, &reading);
	if (!ret)
		ret = symbolizer_update(symbolizer);
	return ret ? ret : process_complete(&symbolizer->processes, process, &reading);
}

int symbolizer_follow(struct symbolizer *symbolizer, int pid)
{
	struct process *process;
	int ret = symbolizer_update(symbolizer);

	if (ret)
		return ret;
	process = processes_get(&symbolizer->processes, pid);
	if (!process)
		return -ENOMEM;
	/* If it was not followed so far, neither its root nor its files are open. */
	process->incomplete |= !process->followed;
	return complete_from_proc(symbolizer, process);
}

/*
 * By its next sample a process may have ended, and /proc can no longer close the gap. Those that
 * have lain idle since the start are left for later, as a machine has thousands.
 */
static int complete_active_processes(struct symbolizer *symbolizer)
{
	ARRAY(int) pids = {};
	int ret = symbolizer_update(symbolizer);

	dict_for_each(struct process *, latest, &symbolizer->processes.newest) {
		const struct process *process = *latest;
		int *pid;

		if (ret || !process->followed || process->until_ns != FOREVER ||
		    !(process->sampled || process->since_ns))
			continue;
		pid = array_push(&pids);
		if (pid)
			*pid = process->pid;
		else
			ret = -ENOMEM;
	}
	for (size_t i = 0; !ret && i < pids.len; i++)
		ret = symbolizer_follow(symbolizer, pids.at[i]);
	array_free(&pids);
	return ret;
}

int symbolizer_watch_cpu(struct symbolizer *symbolizer, int cpu, struct cacheblame_error *err)
{
	int ret;

	if (symbolizer_update(symbolizer))
		return fail_no_memory(err);
	ret = side_band_watch_cpu(&symbolizer->band, cpu, symbolizer->forgotten_ns, err);
	if (ret)
		return ret;
	return complete_active_processes(symbolizer) ? fail_no_memory(err) : 0;
}

void symbolizer_forget_before(struct symbolizer *symbolizer, uint64_t time_ns)
{
	symbolizer->forgotten_ns = MAX(symbolizer->forgotten_ns, time_ns);
	processes_forget_before(&symbolizer->processes, time_ns);
	file_cache_trim(&symbolizer->files);
}

static int find_code(void *context, uint64_t address, struct code_address *found)
{
	const struct moment *moment = context;

	*found = (struct code_address){};
	if (!moment->process)
		return 0;
	if (moment->process->space.may_have_copies &&
	    check_copy(moment->symbolizer, moment->process, address, moment->time_ns, EFFORT_FULL))
		return -ENOMEM;
	return process_find_code(moment->processes, moment->process, address, moment->time_ns,
				 found);
}

const struct dict *symbolizer_runtime_uses(const struct symbolizer *symbolizer)
{
	return &symbolizer->runtime_uses;
}

int symbolizer_user_stack(struct symbolizer *symbolizer, const struct user_sample *sample,
			  struct user_stack *stack)
{
	struct moment moment = { .symbolizer = symbolizer,
				 .processes = &symbolizer->processes,
				 .time_ns = sample->time_ns };
	const struct code_map map = { find_code, &moment };
	int ret = 0;

	if (sample->pid > 0) {
		struct process *latest = processes_get(moment.processes, sample->pid);

		if (latest)
			latest->sampled = true;
		ret = latest ? complete_from_proc(symbolizer, latest) : -ENOMEM;
		moment.process =
			process_at(processes_get(moment.processes, sample->pid), sample->time_ns);
	}
	if (!ret && moment.process &&
	    process_is_loading(moment.process, unwind_leaf_address(sample), sample->time_ns)) {
		stack->depth = 0;
		stack->end = sample->leaf_only ? STACK_NOT_WANTED : STACK_COMPLETE;
		return 0;
	}
	if (!ret && sample->registers)
		ret = unwind_stack_copy(&map, sample, stack);
	else if (!ret)
		ret = unwind_address_list(&map, sample, symbolizer->frame_pointer_depth, stack);
	symbolizer->lost_to_gap |= symbolizer->gaps.from_ns <= sample->time_ns &&
				   sample->time_ns < symbolizer->gaps.until_ns;
	if (!ret && moment.process)
		ret = runtimes_recognise(&symbolizer->runtime_uses, moment.process, stack);
	if (!ret && stack->depth && !stack->frames[0].file) {
		symbolizer->lost_to_gap |= symbolizer->gaps.until_ns != 0;
		symbolizer->lost_to_refusal |= moment.process && moment.process->refused;
	}
	return ret;
}

struct code_address symbolizer_kernel_address(struct symbolizer *symbolizer, uint64_t address,
					      bool is_caller)
{
	return (struct code_address){ &symbolizer->kernel_file, address - is_caller };
}

bool symbolizer_needs_date(struct code_address address)
{
	return address.file && address.file->jit;
}

int symbolizer_date(struct symbolizer *symbolizer, struct code_address *address, uint64_t from_ns,
		    uint64_t until_ns)
{
	struct dated_address dated = { .address = *address };
	const void *kept;

	if (!symbolizer_needs_date(*address))
		return 0;
	if (jit_program_judge(address->file->jit, address->offset, from_ns, until_ns,
			      &dated.verdict))
		return -ENOMEM;
	kept = dict_get(&symbolizer->dated, &dated, sizeof(dated), 0);
	if (!kept)
		return -ENOMEM;
	*address = (struct code_address){ &symbolizer->dated_file, (uintptr_t)dict_key(kept) };
	return 0;
}

void symbolizer_read_jit_maps(struct symbolizer *symbolizer)
{
	jit_names_read(&symbolizer->files.jit_names, JIT_READ_ALL);
}

static void describe(struct symbolizer *symbolizer, struct code_address address,
		     struct code_name *name)
{
	struct kernel_name kernel;

	if (address.file->kind == CODE_KERNEL) {
		kernel = kernel_name(&symbolizer->kernel, address.offset);
		name->path = kernel.path;
		name->build_id = kernel.build_id;
		name->kernel = true;
		name->lines[0].system_name = kernel.function;
		name->lines[0].ordinal = kernel.ordinal;
		return;
	}
	if (!address.file->has_lines)
		file_cache_reopen(&symbolizer->files, address.file);
	name->path = address.file->path;
	name->build_id = address.file->elf.build_id;
	name->segment = code_file_segment(address.file, address.offset);
	name->nr_lines = code_file_describe(address.file, address.offset, symbolizer->debuginfod,
					    name->lines);
}

void symbolizer_name(struct symbolizer *symbolizer, struct code_address address,
		     struct code_name *name)
{
	const struct dated_address *dated = NULL;

	if (address.file == &symbolizer->dated_file) {
		dated = (const struct dated_address *)(uintptr_t)address.offset;
		address = dated->address;
	}
	*name = (struct code_name){
		.path = "[unknown]", .build_id = "", .offset = address.offset, .nr_lines = 1
	};
	if (address.file)
		describe(symbolizer, address, name);
	if (dated) {
		name->lines[0].system_name =
			jit_program_name(address.file->jit, address.offset, &dated->verdict);
		address.file->trouble = jit_program_trouble(address.file->jit);
	}
	name->named = name->lines[0].system_name;
	for (size_t i = 0; i < name->nr_lines; i++) {
		struct source_line *line = &name->lines[i];
		char *text = symbolizer->names[i];

		if (line->system_name) {
			line->function = demangle(line->system_name, text);
			continue;
		}
		snprintf(text, SYMBOL_NAME_LIMIT, "%s+0x%" PRIx64, basename(name->path),
			 address.file ? code_file_function_start(address.file, address.offset) : 0);
		line->function = line->system_name = address.file ? text : name->path;
	}
}

static int warn_about_processes(const struct symbolizer *symbolizer, struct warnings *warnings)
{
	int ret = 0;

	if (symbolizer->lost_to_gap && symbolizer->band.overflows)
		ret = warnings_add(
			warnings, "mappings-lost",
			"processes started faster than their mappings could be read (at least %" PRIu64
			" notices lost), so some stacks are [unknown] or have the names of what was mapped before and after",
			MAX(symbolizer->band.lost, symbolizer->band.overflows));
	else if (symbolizer->lost_to_gap)
		ret = warnings_add(
			warnings, "mappings-lost",
			"a CPU came online before its mappings could be followed, so some stacks are [unknown] or have the names of what was mapped before and after");
	if (!ret && symbolizer->lost_to_refusal)
		ret = warnings_add(
			warnings, "mappings-denied",
			"some stacks are [unknown]: reading the mappings of a process that was already running takes root or CAP_SYS_PTRACE");
	if (!ret && symbolizer->processes.sampled_unknown_copy)
		ret = warnings_add(
			warnings, "text-copy-unchecked",
			"anonymous code took the place of a file's text, and could not be compared with it in time; in a program's place it has the program's names, and in a library's it counts as JIT code");
	if (!ret && !symbolizer->processes.has_proc)
		ret = warnings_add(
			warnings, "foreign-proc",
			"/proc is not that of this PID namespace, so processes that were already running and JIT code have no names (try: unshare --mount-proc)");
	return ret;
}

static int warn_about_sources(const struct symbolizer *symbolizer, struct warnings *warnings)
{
	int failure = symbolizer->debuginfod ? debuginfod_failure(symbolizer->debuginfod) : 0;
	int ret = 0;

	if (symbolizer->kernel.trouble == -EACCES)
		ret = warnings_add(
			warnings, "kernel-names-hidden",
			"kernel functions have no names: /proc/kallsyms shows addresses only with CAP_SYSLOG, and never while kernel.kptr_restrict is 2");
	else if (symbolizer->kernel.trouble)
		ret = warnings_add(warnings, "kernel-names-hidden",
				   "kernel functions have no names: cannot read /proc/kallsyms: %s",
				   strerror(-symbolizer->kernel.trouble));
	if (!ret && (symbolizer->why_no_debuginfod || failure))
		ret = warnings_add(warnings, "debuginfod", "debug files could not be fetched: %s",
				   failure ? strerror(failure) : symbolizer->why_no_debuginfod);
	return ret;
}

int symbolizer_warnings(const struct symbolizer *symbolizer, struct warnings *warnings)
{
	if (warn_about_processes(symbolizer, warnings) || warn_about_sources(symbolizer, warnings))
		return -ENOMEM;
	return file_warnings(&symbolizer->files, warnings)
		       ?: jit_names_warnings(&symbolizer->files.jit_names, warnings);
}
