// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/file_warnings.h"

#include "base/append.h"
#include "symbols/jit_map.h"

#define PATHS_SHOWN 3

enum subject {
	OF_FILE,
	OF_LINES,
	OF_JIT_MAP,
};

struct cause {
	enum subject subject;
	int trouble; /* 0 for all others */
	const char *code;
	const char *text;
};

static const struct cause causes[] = {
	{ OF_FILE, -ENOENT, "file-gone",
	  "names are missing for files that were deleted, replaced or out of reach before they could be read" },
	{ OF_FILE, -ESTALE, "file-rewritten",
	  "names are missing for files that were overwritten during the recording" },
	{ OF_FILE, -EACCES, "file-denied",
	  "names are missing for files that only root could read" },
	{ OF_FILE, -EPERM, "file-denied",
	  "names are missing for deleted files that only root could read" },
	{ OF_FILE, -ENOEXEC, "file-corrupt",
	  "names or callers are missing for files that are corrupt, or not ELF" },
	{ OF_FILE, -EFBIG, "file-too-large",
	  "names or callers are missing for files whose tables pass the limits on memory" },
	{ OF_FILE, -ENOMEM, "file-too-large",
	  "names or callers are missing for files whose tables found no memory" },
	{ OF_FILE, -EMFILE, "file-unreadable",
	  "names are missing for files that could not be opened, since the limit of open files was reached (try: a higher ulimit -n)" },
	{ OF_FILE, 0, "file-unreadable", "names are missing for files that could not be read" },
	{ OF_LINES, -ENOTSUP, "lines-missing",
	  "lines are missing for files whose DWARF is compressed with neither zlib nor zstd (try: objcopy --compress-debug-sections=zlib)" },
	{ OF_LINES, -EFBIG, "lines-missing",
	  "lines are missing for files whose DWARF passes the limits on memory or time" },
	{ OF_LINES, -ENOMEM, "lines-missing",
	  "lines are missing for files whose DWARF found no memory" },
	{ OF_LINES, SPLIT_FILE_MISSING, "lines-missing",
	  "inlined functions count as their callers in files whose split DWARF was not found, or is of another build (try: put the .dwo files, or PROGRAM.dwp, beside the program)" },
	{ OF_LINES, SHARED_FILE_MISSING, "lines-missing",
	  "some inlined functions count as their callers in files whose shared DWARF, which dwz made, was not found" },
	{ OF_LINES, GO_DWARF_MISSING, "lines-missing",
	  "inlined functions count as their callers in Go programs without DWARF (try: go build, without -s or -w in -ldflags)" },
	{ OF_LINES, DEBUG_FILE_MISMATCH, "lines-missing",
	  "lines and some names are missing for files whose debug file is corrupt, or of another build" },
	{ OF_LINES, 0, "lines-missing",
	  "lines or inlined functions are missing for files whose DWARF is corrupt, of an unknown form, or was gone before it was read" },
	{ OF_JIT_MAP, -EFBIG, "jit-map-refused",
	  "JIT maps were not read, since they are too large" },
	{ OF_JIT_MAP, -ESTALE, "jit-map-refused",
	  "JIT maps were not read, since they are older than their processes" },
	{ OF_JIT_MAP, -EMFILE, "jit-map-refused",
	  "JIT maps were not read, since the limit of open files was reached (try: a higher ulimit -n)" },
	{ OF_JIT_MAP, 0, "jit-map-refused",
	  "JIT maps were not read, since they are not plain files of their process's user or of root" },
};

/* The first that fits; each subject ends with one that fits anything. */
static const struct cause *cause_of(enum subject subject, int trouble)
{
	const struct cause *cause = causes;

	while (cause->subject != subject || (cause->trouble && cause->trouble != trouble))
		cause++;
	return cause;
}

static bool suffers(const struct code_file *file, const struct cause *cause)
{
	if (!file->sampled)
		return false;
	return (file->trouble &&
		cause == cause_of(file->kind == CODE_JIT ? OF_JIT_MAP : OF_FILE, file->trouble)) ||
	       (file->lines_trouble && cause == cause_of(OF_LINES, file->lines_trouble));
}

static void append_name(char *list, size_t size, const struct code_file *file)
{
	const char *comma = *list ? ", " : "";

	if (file->kind == CODE_JIT)
		append(list, size, "%s" JIT_MAP_PATH, comma, file->jit_process.inner_pid);
	else
		append(list, size, "%s%.160s", comma, file->path);
}

int file_warnings(const struct file_cache *cache, struct warnings *warnings)
{
	for (const struct cause *cause = causes; cause < causes + ARRAY_SIZE(causes); cause++) {
		char list[544] = "";
		size_t count = 0;

		dict_for_each(file, &cache->files) {
			if (suffers(file, cause) && count++ < PATHS_SHOWN)
				append_name(list, sizeof(list), file);
		}
		if (count > PATHS_SHOWN)
			append(list, sizeof(list), " and %zu more", count - PATHS_SHOWN);
		if (count && warnings_add(warnings, cause->code, "%s: %s", cause->text, list))
			return -ENOMEM;
	}
	return 0;
}
