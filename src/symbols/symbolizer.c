// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/symbolizer.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/sysfile.h"
#include "symbols/demangle.h"
#include "symbols/file_warnings.h"
#include "symbols/kernel.h"
#include "symbols/process/process_data.h"
#include "symbols/process/tracker.h"
#include "symbols/symbol_cache.h"
#include "symbols/unwind/unwind.h"

/* The kernel's default for perf_event_max_stack. */
#define FRAME_POINTER_DEPTH 127

struct symbolizer {
	struct tracker tracker;
	struct file_cache files;
	struct kernel kernel;
	struct code_file kernel_file;
	struct code_file dated_file; /* its offsets point to the keys of `dated` */
	SET(struct dated_address) dated;
	struct runtime_uses runtime_uses;
	struct debuginfod *debuginfod;
	const char *why_no_debuginfod;
	size_t frame_pointer_depth;
	char names[INLINE_DEPTH_LIMIT][SYMBOL_NAME_LIMIT];
};

/* Has no padding. */
struct dated_address {
	struct code_address address;
	struct jit_verdict verdict;
};

/* The context of a struct code_map. */
struct moment {
	struct tracker *tracker;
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
	opened->tracker.band.epoll_fd = -1;
	ret = opts->files_only
		      ? 0
		      : side_band_open(&opened->tracker.band, ALL_PROCESSES, opts->data, err);
	if (ret)
		return ret;
	ret = file_cache_init(&opened->files);
	if (ret)
		return fail_errno(err, ret, "cannot open the root directory");
	opened->tracker.processes = (struct processes){ .files = &opened->files,
							.follow_all = opts->follow_all,
							.follow_data = opts->data,
							.has_proc = proc_is_ours() };
	opened->files.jit_names.watch_all = !opts->follow_all;
	opened->dated_file.kind = CODE_OPAQUE;
	kernel_init(&opened->kernel, "");
	opened->files.kept = opts->cache;
	if (opts->cache)
		symbol_cache_take_kernel(opts->cache, &opened->kernel);
	opened->kernel_file.kind = CODE_KERNEL;
	if (opts->debuginfod)
		opened->debuginfod = debuginfod_open(&opened->why_no_debuginfod);
	sysfile_read_long(&depth, "/proc/sys/kernel/perf_event_max_stack");
	opened->frame_pointer_depth = MIN(depth, FRAME_POINTER_DEPTH);
	opened->tracker.forgotten_ns = now_ns();
	opened->tracker.kernel = &opened->kernel;
	*symbolizer = take(opened);
	return 0;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	side_band_close(&symbolizer->tracker.band);
	processes_free(&symbolizer->tracker.processes);
	file_cache_free(&symbolizer->files);
	dict_free(&symbolizer->dated);
	dict_free(&symbolizer->runtime_uses);
	if (symbolizer->files.kept)
		symbol_cache_put_kernel(symbolizer->files.kept, &symbolizer->kernel);
	kernel_free(&symbolizer->kernel);
	debuginfod_close(symbolizer->debuginfod);
	free(symbolizer);
}

int symbolizer_fd(const struct symbolizer *symbolizer)
{
	return symbolizer->tracker.band.epoll_fd;
}

int symbolizer_update(struct symbolizer *symbolizer)
{
	return tracker_update(&symbolizer->tracker);
}

int symbolizer_follow(struct symbolizer *symbolizer, int pid)
{
	return tracker_follow(&symbolizer->tracker, pid);
}

int symbolizer_watch_cpu(struct symbolizer *symbolizer, int cpu, struct cacheblame_error *err)
{
	return tracker_watch_cpu(&symbolizer->tracker, cpu, err);
}

void symbolizer_forget_before(struct symbolizer *symbolizer, uint64_t time_ns)
{
	symbolizer->tracker.forgotten_ns = MAX(symbolizer->tracker.forgotten_ns, time_ns);
	processes_forget_before(&symbolizer->tracker.processes, time_ns);
	file_cache_trim(&symbolizer->files);
}

bool symbolizer_keeps_tables(const struct symbolizer *symbolizer)
{
	return symbolizer->files.kept;
}

void symbolizer_drop_tables(struct symbolizer *symbolizer)
{
	if (symbolizer_keeps_tables(symbolizer))
		return;
	kernel_unload(&symbolizer->kernel);
	dict_for_each(file, &symbolizer->files.files)
		code_file_drop_lines(file);
}

uint64_t symbolizer_table_bytes(const struct symbolizer *symbolizer)
{
	return file_cache_bytes(&symbolizer->files);
}

void symbolizer_limit_tables(struct symbolizer *symbolizer, uint64_t bytes)
{
	file_cache_limit(&symbolizer->files, bytes);
}

static int find_code(void *context, uint64_t address, struct code_address *found)
{
	const struct moment *moment = context;

	*found = (struct code_address){};
	if (!moment->process)
		return 0;
	return tracker_find_code(moment->tracker, moment->process, address, moment->time_ns, found);
}

const struct runtime_uses *symbolizer_runtime_uses(const struct symbolizer *symbolizer)
{
	return &symbolizer->runtime_uses;
}

int symbolizer_user_stack(struct symbolizer *symbolizer, const struct user_sample *sample,
			  struct user_stack *stack)
{
	struct moment moment = { .tracker = &symbolizer->tracker, .time_ns = sample->time_ns };
	const struct code_map map = { find_code, &moment };
	uint64_t leaf = unwind_leaf_address(sample);
	int ret = 0;

	stack->skips_callers = false;
	if (sample->pid > 0)
		ret = tracker_find_process(moment.tracker, sample->pid, leaf, sample->time_ns,
					   &moment.process);
	if (!ret && moment.process && process_is_loading(moment.process, leaf, sample->time_ns)) {
		stack->depth = 0;
		stack->end = sample->leaf_only ? STACK_NOT_WANTED : STACK_COMPLETE;
		return 0;
	}
	if (!ret && sample->registers)
		ret = unwind_stack_copy(&map, sample, stack);
	else if (!ret)
		ret = unwind_address_list(&map, sample, symbolizer->frame_pointer_depth, stack);
	if (!ret && moment.process)
		ret = runtimes_recognise(&symbolizer->runtime_uses, moment.process, stack);
	if (!ret && stack->depth && !stack->frames[0].file)
		tracker_note_unknown_leaf(moment.tracker, moment.process);
	return ret;
}

struct code_address symbolizer_kernel_address(struct symbolizer *symbolizer, uint64_t address,
					      bool is_caller)
{
	return (struct code_address){ &symbolizer->kernel_file, address - is_caller };
}

int symbolizer_allocate(struct symbolizer *symbolizer, const struct allocation_call *call)
{
	return call->pid > 0 ? processes_allocate(&symbolizer->tracker.processes, call) : 0;
}

int symbolizer_find_data(struct symbolizer *symbolizer, int pid, uint64_t time_ns, uint64_t address,
			 struct data_place *found)
{
	struct processes *processes = &symbolizer->tracker.processes;
	struct process *process;

	*found = (struct data_place){};
	if ((int64_t)address < 0) {
		/* Every process has the same. The even number is no other memory's. */
		*found = (struct data_place){ DATA_KERNEL, .memory = 2,
					      .position = address & INT64_MAX };
		return 0;
	}
	process = pid > 0 ? process_at(processes_get(processes, pid), time_ns) : NULL;
	return process ? process_find_data(processes, process, address, time_ns, found) : 0;
}

int symbolizer_huge_percent(struct symbolizer *symbolizer, int pid, uint64_t time_ns,
			    const struct data_place *place)
{
	struct processes *processes = &symbolizer->tracker.processes;
	const struct process *process = process_at(processes_get(processes, pid), time_ns);
	int tid = process ? process_thread_in_proc(processes, process) : 0;

	return tid ? proc_huge_percent(tid, place->start, place->start + place->size) : -1;
}

struct code_file *symbolizer_open_file(struct symbolizer *symbolizer, const char *path,
				       uint64_t since_ns)
{
	struct mapped_range range = { .path = path };
	CLEANUP(backing_releasep) struct backing *backing = NULL;
	struct mapping_span span = {};
	const struct file_search search = { &span, symbolizer->files.roots.own,
					    .effort = EFFORT_FULL };
	struct stat status;

	if (!stat(path, &status))
		range.id = (struct inode_id){ .device = status.st_dev, .inode = status.st_ino };
	span.backing = backing = backing_new(&range, since_ns);
	if (!backing || file_cache_open(&symbolizer->files, &search) || !backing->file)
		return NULL;
	code_file_note_sample(backing->file);
	return backing->file;
}

struct code_address symbolizer_linked_address(struct code_file *file, uint64_t address)
{
	for (size_t i = 0; i < file->elf.nr_segments; i++) {
		const Elf64_Phdr *segment = &file->elf.segments[i];

		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			return (struct code_address){ file, address - segment->p_vaddr +
								    segment->p_offset };
	}
	return (struct code_address){ file, address };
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
	kept = dict_intern(&symbolizer->dated, &dated);
	if (!kept)
		return -ENOMEM;
	*address = (struct code_address){ &symbolizer->dated_file, (uintptr_t)kept };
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
	name->extent = code_file_extent(address.file, address.offset);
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
	if (address.file && dated) {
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

void symbolizer_reopen(struct symbolizer *symbolizer, struct code_file *file)
{
	file_cache_reopen(&symbolizer->files, file);
}

void symbolizer_read_lines(struct symbolizer *symbolizer, struct code_file *file)
{
	file_cache_reopen(&symbolizer->files, file);
	code_file_read_lines(file, symbolizer->debuginfod);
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
	if (tracker_warnings(&symbolizer->tracker, warnings) ||
	    warn_about_sources(symbolizer, warnings))
		return -ENOMEM;
	return file_warnings(&symbolizer->files, warnings)
		       ?: jit_names_warnings(&symbolizer->files.jit_names, warnings);
}
