// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/runtimes.h"

#include <fcntl.h>
#include <fnmatch.h>

#include "symbols/process/processes.h"

#define JVM_MAP_FLAGS "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"
#define JVM_FRAME_POINTER_FLAG "-XX:+PreserveFramePointer"
#define NODE_FLAGS "--perf-basic-prof --interpreted-frames-native-stack"
#define CHECK_THE_MAP "see that it can write /tmp/perf-PID.map, and that nothing removes that file"

/* Linux gives a program's arguments and environment 2 MiB by default. */
#define ARGUMENTS_LIMIT (2 << 20)

/* Python comes last, since it is the one that hosts the others. */
const struct runtime runtimes[NR_RUNTIMES] = {
	{ .name = "Java",
	  .files = { "libjvm.so" },
	  .names_remedy =
		  "run 'jcmd PID Compiler.perfmap' just before the recording ends, or start "
		  "a JVM that exits by then with " JVM_MAP_FLAGS " (JDK 16 or later)",
	  .names_flags = { "-XX:+DumpPerfMapAtExit" },
	  .remedy_if_asked =
		  "only a JVM of JDK 16 or later that exits normally writes its map; for one that "
		  "keeps running, run 'jcmd PID Compiler.perfmap' just before the recording ends",
	  .frame_pointer_flag = JVM_FRAME_POINTER_FLAG,
	  .variable = "JAVA_TOOL_OPTIONS",
	  /* A JVM that is too old for a flag would refuse to start. */
	  .value = "-XX:+IgnoreUnrecognizedVMOptions " JVM_MAP_FLAGS " " JVM_FRAME_POINTER_FLAG,
	  .value_is_options = true },
	{ .name = "JavaScript",
	  .files = { "node", "nodejs", "libnode.so*" },
	  .interpreter = "Builtins_InterpreterEntryTrampoline",
	  .names_remedy = "start node with " NODE_FLAGS,
	  .names_flags = { "--perf-basic-prof", "--interpreted-frames-native-stack" },
	  .remedy_if_asked = CHECK_THE_MAP,
	  .variable = "NODE_OPTIONS",
	  .value = NODE_FLAGS,
	  .value_is_options = true },
	{ .name = ".NET",
	  .files = { "libcoreclr.so" },
	  .names_remedy = "start it with DOTNET_PerfMapEnabled=1",
	  .names_flags = { "DOTNET_PerfMapEnabled=1" },
	  .remedy_if_asked = CHECK_THE_MAP,
	  .variable = "DOTNET_PerfMapEnabled",
	  .value = "1" },
	{ .name = "Python",
	  .files = { "python3*", "libpython3*" },
	  .interpreter = "_PyEval_EvalFrameDefault",
	  .names_remedy =
		  "before 3.12 no flag gives them; a later Python needs `unwind` dwarf, and "
		  "-X perf or PYTHONPERFSUPPORT=1",
	  .variable = "PYTHONPERFSUPPORT",
	  .value = "1" },
};

static bool maps_runtime(const struct process *process, const struct runtime *runtime)
{
	array_for_each(span, &process->space.current.spans) {
		for (size_t i = 0; i < ARRAY_SIZE(runtime->files) && runtime->files[i]; i++) {
			if (!fnmatch(runtime->files[i], basename(span->backing->path), 0))
				return true;
		}
	}
	return false;
}

static bool proc_file_has(int tid, const char *name, const char *text)
{
	CLEANUP(closep) int fd = proc_open(tid, O_RDONLY, name);
	CLEANUP(freep) char *bytes = malloc(ARGUMENTS_LIMIT);
	ssize_t size = fd >= 0 && bytes ? read(fd, bytes, ARGUMENTS_LIMIT) : 0;

	return size > 0 && memmem(bytes, size, text, strlen(text));
}

/* Stacks cannot tell: code that leaves the register alone hides its caller and looks whole. */
static bool was_started_with(const struct process *process, const char *flag)
{
	return proc_file_has(process->tid, "cmdline", flag) ||
	       proc_file_has(process->tid, "environ", flag);
}

static bool was_asked_for_names(const struct process *process, const struct runtime *runtime)
{
	for (size_t i = 0; i < ARRAY_SIZE(runtime->names_flags) && runtime->names_flags[i]; i++) {
		if (!was_started_with(process, runtime->names_flags[i]))
			return false;
	}
	return runtime->remedy_if_asked;
}

static bool has_jit_code(const struct user_stack *stack)
{
	for (size_t i = 0; i < stack->depth; i++) {
		if (stack->frames[i].file && stack->frames[i].file->kind == CODE_JIT)
			return true;
	}
	return false;
}

int runtimes_recognise(struct runtime_uses *uses, const struct process *process,
		       const struct user_stack *stack)
{
	size_t nr_mappings = process->space.current.spans.len;
	struct runtime_use *use;

	if (!has_jit_code(stack))
		return 0;
	use = dict_get(uses, &process->pid);
	if (!use)
		return -ENOMEM;
	if (use->since_ns == process->since_ns && (use->runtime || use->nr_mappings == nr_mappings))
		return 0;
	*use = (struct runtime_use){ .since_ns = process->since_ns, .nr_mappings = nr_mappings };
	for (size_t i = 0; i < NR_RUNTIMES && !use->runtime; i++) {
		if (maps_runtime(process, &runtimes[i]))
			use->runtime = &runtimes[i];
	}
	use->lacks_frame_pointers = use->runtime && use->runtime->frame_pointer_flag &&
				    !was_started_with(process, use->runtime->frame_pointer_flag);
	use->asked_for_names = use->runtime && was_asked_for_names(process, use->runtime);
	return 0;
}

const struct runtime *runtime_of_interpreter(const char *function)
{
	for (size_t i = 0; i < NR_RUNTIMES; i++) {
		if (runtimes[i].interpreter && after_prefix(function, runtimes[i].interpreter))
			return &runtimes[i];
	}
	return NULL;
}
