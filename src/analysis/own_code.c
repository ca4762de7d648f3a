// SPDX-License-Identifier: BSD-2-Clause
#include "analysis/own_code.h"

/* Lists end in NULL. */
static const char *const library_folders[] = { "/lib/",	      "/lib64/",	 "/usr/lib/",
					       "/usr/lib64/", "/usr/local/lib/", NULL };
/* Wherever they are installed. */
static const char *const runtime_files[] = { "libc.so",	  "libc-",	 "libm.so",
					     "ld-linux",  "ld-musl",	 "libstdc++.so",
					     "libc++.so", "libgcc_s.so", "libjvm.so",
					     "libpython", "libstd-",	 "vgpreload_",
					     "[vdso",	  NULL };
/* Anywhere in the path of a source file. */
static const char *const library_sources[] = {
	"/usr/include/",
	"/usr/local/include/",
	"/include/c++/",
	"/lib/gcc/",
	"/lib/clang/",
	"/rustc/",
	"/rustc-",
	"/rust/deps/",
	"/rustlib/src/",
	"/cargo/registry/",
	"/.cargo/registry/",
	"/.cargo/git/",
	"/usr/lib/go",
	"/usr/share/go",
	"/usr/local/go/",
	"/pkg/mod/",
	NULL,
};
/* A template of the standard library is the library's, even where no line says so. */
static const char *const library_names[] = {
	"__",	  "_dl_",    "_IO_",	 "_int_",	"std::",	"core::",   "alloc::",
	"<std::", "<core::", "<alloc::", "hashbrown::", "<hashbrown::", "runtime.", NULL
};

static bool starts_with_any(const char *text, const char *const *prefixes)
{
	while (*prefixes && !after_prefix(text, *prefixes))
		prefixes++;
	return *prefixes;
}

static bool holds_any(const char *text, const char *const *parts)
{
	while (*parts && !strstr(text, *parts))
		parts++;
	return *parts;
}

static bool is_library_file(const char *path)
{
	const char *name = basename(path);

	return starts_with_any(name, runtime_files) ||
	       (strstr(name, ".so") && starts_with_any(path, library_folders));
}

static bool is_library_line(const struct source_line *line)
{
	if (line->source)
		return holds_any(line->source, library_sources);
	return starts_with_any(line->function, library_names) || streq(line->function, "_start");
}

int own_line_of(const struct location *location)
{
	if (location->kernel || !location->named || is_library_file(location->mapping->path))
		return -1;
	for (uint32_t i = 0; i < location->nr_lines; i++) {
		if (!is_library_line(&location->lines[i]))
			return (int)i;
	}
	return -1;
}
