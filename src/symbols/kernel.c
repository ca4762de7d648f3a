// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/kernel.h"

#include <bpf/bpf.h>
#include <ctype.h>
#include <limits.h>

#include "symbols/limits.h"

/* kallsyms has no sizes: a symbol ends at the next one, or after this much. */
#define FUNCTION_REACH (256 << 10)
#define GENERATED_REACH (16 << 10)
#define GENERATED_LIMIT 65536
#define SUBPROGRAM_LIMIT 256

/* The low bits of a rank say where a symbol is from. */
enum origin {
	ORIGIN_IMAGE,
	ORIGIN_MODULE,
	ORIGIN_BPF,
	ORIGIN_TRAMPOLINE, /* of ftrace or kprobes */
	ORIGINS,
};

struct generated_code {
	uint64_t start;
	uint64_t end;
	char name[160];
};

static FILE *open_file(const struct kernel *kernel, const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s%s", kernel->root, name);
	return fopen(path, "re");
}

/* NAME SIZE USERS DEPENDENCIES STATE ADDRESS */
static void read_modules(const struct kernel *kernel, struct symbol_table *modules)
{
	CLEANUP(fclosep) FILE *file = open_file(kernel, "/proc/modules");
	CLEANUP(freep) char *line = NULL;
	size_t capacity = 0;

	modules->byte_limit = MIB;
	while (file && getline(&line, &capacity, file) > 0) {
		const char *address = strstr(line, " 0x");
		size_t length = strcspn(line, " ");
		/* The size includes data, which newer kernels keep elsewhere. */
		struct range range = { .open_ended = true };

		if (!address)
			continue;
		range.start = strtoull(address, NULL, 16);
		range.end = range.start + strtoull(line + length, NULL, 10);
		if (range.start && symbol_table_add(modules, range, line, length))
			break;
	}
	range_index_seal(&modules->index);
}

void kernel_init(struct kernel *kernel, const char *root)
{
	*kernel = (struct kernel){ .root = root };
	read_modules(kernel, &kernel->first_modules);
}

void kernel_unload(struct kernel *kernel)
{
	symbol_table_free(&kernel->modules);
	symbol_table_free(&kernel->symbols);
	symbol_table_free(&kernel->outdated);
	kernel->loaded = kernel->inherited = false;
}

void kernel_inherit(struct kernel *kernel, struct kernel *from)
{
	if (!from->loaded || from->trouble)
		return;
	kernel_unload(kernel);
	SWAP(kernel->modules, from->modules);
	SWAP(kernel->symbols, from->symbols);
	SWAP(kernel->outdated, from->outdated);
	range_index_seal(&kernel->outdated.index);
	memcpy(kernel->build_id, from->build_id, sizeof(kernel->build_id));
	kernel->loaded = kernel->inherited = true;
	kernel->trouble = 0;
	kernel_unload(from);
}

int kernel_note_outdated(struct kernel *kernel, const struct mapped_range *range)
{
	if (kernel->outdated.index.ranges.len >= GENERATED_LIMIT)
		return -EFBIG;
	kernel->outdated.byte_limit = SYMBOL_BYTES_LIMIT;
	return symbol_table_add(&kernel->outdated,
				(struct range){ .start = range->start, .end = range->end },
				range->path, strlen(range->path));
}

void kernel_free(struct kernel *kernel)
{
	kernel_unload(kernel);
	symbol_table_free(&kernel->first_modules);
	symbol_table_free(&kernel->generated_names);
	dict_free(&kernel->generated);
}

int kernel_note_code(struct kernel *kernel, const struct mapped_range *range)
{
	struct generated_code code = { .start = range->start, .end = range->end };

	snprintf(code.name, sizeof(code.name), "%s", range->path);
	kernel->generated_changed = true;
	if (dict_len(&kernel->generated) >= GENERATED_LIMIT)
		return 0;
	return dict_get(&kernel->generated, &code) ? 0 : -ENOMEM;
}

/* Where each loaded BPF function ends. It takes CAP_SYS_ADMIN; without, the reach must do. */
static void add_bpf_ends(struct symbol_table *symbols)
{
	for (uint32_t id = 0; bpf_prog_get_next_id(id, &id) == 0;) {
		CLEANUP(closep) int fd = bpf_prog_get_fd_by_id(id);
		uint64_t starts[SUBPROGRAM_LIMIT] = {};
		uint32_t sizes[SUBPROGRAM_LIMIT] = {};
		struct bpf_prog_info info = { .nr_jited_ksyms = SUBPROGRAM_LIMIT,
					      .nr_jited_func_lens = SUBPROGRAM_LIMIT,
					      .jited_ksyms = (uintptr_t)starts,
					      .jited_func_lens = (uintptr_t)sizes };
		uint32_t size = sizeof(info);

		if (fd < 0 || bpf_obj_get_info_by_fd(fd, &info, &size))
			continue;
		for (size_t i = 0; i < SUBPROGRAM_LIMIT && starts[i]; i++) {
			uint64_t end = starts[i] + sizes[i];

			if (range_index_add(&symbols->index,
					    (struct range){ .start = end, .end = end }))
				return;
		}
	}
}

static enum origin origin_of(const char *after_name)
{
	if (after_name[0] != '\t')
		return ORIGIN_IMAGE;
	if (after_prefix(after_name, "\t[bpf]"))
		return ORIGIN_BPF;
	return after_prefix(after_name, "\t[__builtin__") ? ORIGIN_TRAMPOLINE : ORIGIN_MODULE;
}

/* Data, padding and the end of the text only end the function before them. */
static bool is_function(char type, const char *name)
{
	return strchr("tTwW", type) && !after_prefix(name, "__pfx_") &&
	       !after_prefix(name, "_etext\n") && !after_prefix(name, "_einittext\n") &&
	       name[0] != '$';
}

/* Labels such as __sched_text_start, and __do_sys_NAME, share their address with a function. */
static uint32_t preference_of(char type, const char *name, size_t length)
{
	bool label =
		strstr(name, "text") &&
		(memmem(name, length, "text_start", 10) || memmem(name, length, "text_end", 8) ||
		 after_prefix(name, "_stext\n") || after_prefix(name, "_text\n"));

	return label ? 0 : 1 + (type == 'T') + 2 * (name[0] != '_');
}

/* The image is listed in order, so a symbol that is no function need not be stored to end one. */
static void end_last_function(struct range_index *index, uint64_t address)
{
	struct range *ranges = index->ranges.at;
	size_t count = index->ranges.len;

	for (size_t i = count;
	     i-- && ranges[i].start == ranges[count - 1].start && ranges[i].start < address;)
		ranges[i].end = MIN(ranges[i].end, address);
}

/* Returns what follows it. With strtoull(), this was the slowest part of reading a line. */
static const char *parse_address(const char *text, uint64_t *address)
{
	uint64_t value = 0;

	for (; isxdigit((unsigned char)*text); text++)
		value = value << 4 | (*text <= '9' ? *text - '0' : (*text | ' ') - 'a' + 10);
	*address = value;
	return text;
}

/* ADDRESS TYPE NAME [MODULE] */
static int add_symbol(struct symbol_table *symbols, const char *line)
{
	struct range range = { .open_ended = true };
	const char *rest = parse_address(line, &range.start);
	const char *name = rest + 3;
	enum origin origin;
	size_t length;

	if (!range.start || strnlen(rest, 4) < 4)
		return 0;
	length = strcspn(name, "\t\n");
	origin = origin_of(name + length);
	range.end = range.start;
	if (!is_function(rest[1], name) && origin == ORIGIN_IMAGE) {
		end_last_function(&symbols->index, range.start);
		return 0;
	}
	if (!is_function(rest[1], name))
		return name[0] == '$' ? 0 : range_index_add(&symbols->index, range);
	range.end += origin <= ORIGIN_MODULE ? FUNCTION_REACH : GENERATED_REACH;
	range.rank = preference_of(rest[1], name, length) * ORIGINS + origin;
	return symbol_table_add(symbols, range, name, length);
}

static int read_symbols(struct kernel *kernel)
{
	/* The kernel seeks its place anew for each read, and stdio would ask for only 1 kB. */
	char buffer[4096];
	CLEANUP(fclosep) FILE *file = open_file(kernel, "/proc/kallsyms");
	CLEANUP(freep) char *line = NULL;
	size_t capacity = 0;
	int ret = 0;

	if (!file)
		return -errno;
	setvbuf(file, buffer, _IOFBF, sizeof(buffer));
	kernel->symbols.byte_limit = SYMBOL_BYTES_LIMIT;
	while (!ret && getline(&line, &capacity, file) > 0)
		ret = add_symbol(&kernel->symbols, line);
	if (ret || !kernel->symbols.names) {
		symbol_table_free(&kernel->symbols);
		return ret ? ret : -EACCES;
	}
	if (!kernel->root[0])
		add_bpf_ends(&kernel->symbols);
	range_index_seal(&kernel->symbols.index);
	return 0;
}

void kernel_load(struct kernel *kernel)
{
	CLEANUP(fclosep) FILE *file = open_file(kernel, "/sys/kernel/notes");
	uint8_t notes[4096];

	kernel_unload(kernel);
	if (file)
		build_id_of_notes(notes, fread(notes, 1, sizeof(notes), file), kernel->build_id);
	kernel->trouble = read_symbols(kernel);
	read_modules(kernel, &kernel->modules);
	kernel->loaded = true;
}

static bool has_same_modules(const struct kernel *kernel)
{
	CLEANUP(symbol_table_free) struct symbol_table now = {};
	const struct symbol_table *then = &kernel->modules;

	read_modules(kernel, &now);
	if (now.index.ranges.len != then->index.ranges.len)
		return false;
	for (size_t i = 0; i < now.index.ranges.len; i++) {
		const struct range *a = &now.index.ranges.at[i], *b = &then->index.ranges.at[i];

		if (a->start != b->start || a->end != b->end ||
		    !streq(symbol_name(&now, a), symbol_name(then, b)))
			return false;
	}
	return true;
}

static void need_symbols(struct kernel *kernel)
{
	if (!kernel->loaded || (kernel->inherited && !has_same_modules(kernel)))
		kernel_load(kernel);
	kernel->inherited = false;
}

static void index_generated(struct kernel *kernel)
{
	symbol_table_free(&kernel->generated_names);
	kernel->generated_names.byte_limit = SYMBOL_BYTES_LIMIT;
	dict_for_each_key(code, &kernel->generated) {
		if (symbol_table_add(&kernel->generated_names,
				     (struct range){ .start = code->start, .end = code->end },
				     code->name, sizeof(code->name)))
			break;
	}
	range_index_seal(&kernel->generated_names.index);
	kernel->generated_changed = false;
}

/* A kernel address has no time, so memory that held two programs in turn gets neither's name. */
static const char *only_name_at(const struct symbol_table *table, uint64_t address)
{
	const char *name = NULL;

	array_for_each(range, &table->index.ranges) {
		if (address < range->start || address >= range->end)
			continue;
		if (name && !streq(name, symbol_name(table, range)))
			return NULL;
		name = symbol_name(table, range);
	}
	return name;
}

static uint32_t ordinal_at(struct kernel *kernel, uint64_t address)
{
	struct source_line line = {};

	symbol_table_describe(&kernel->symbols, address, &line);
	return line.ordinal;
}

static struct kernel_name module_name(struct kernel *kernel, const struct range *symbol,
				      uint64_t address)
{
	const char *module = symbol_table_find(&kernel->modules, address);
	const char *at_first = symbol_table_find(&kernel->first_modules, address);
	const char *of_symbol = symbol_table_find(&kernel->modules, symbol->start);

	if (!module || module != of_symbol || (at_first && !streq(at_first, module)))
		return (struct kernel_name){ .path = "[kernel]", .build_id = kernel->build_id };
	snprintf(kernel->path, sizeof(kernel->path), "[%s]", module);
	return (struct kernel_name){ symbol_name(&kernel->symbols, symbol), kernel->path, "",
				     ordinal_at(kernel, address) };
}

static struct kernel_name generated_name(const char *name)
{
	return (struct kernel_name){ name,
				     name && after_prefix(name, "bpf_") ? "[bpf]" : "[kernel]", "",
				     0 };
}

struct kernel_name kernel_name(struct kernel *kernel, uint64_t address)
{
	const struct range *symbol;
	enum origin origin;

	need_symbols(kernel);
	if (kernel->generated_changed)
		index_generated(kernel);
	if (symbol_table_find(&kernel->generated_names, address))
		return generated_name(only_name_at(&kernel->generated_names, address));
	if (symbol_table_find(&kernel->outdated, address)) {
		const char *name = only_name_at(&kernel->outdated, address);

		if (name)
			return generated_name(name);
		/* Notices have no order, so only the kernel can tell which one stayed. */
		kernel_load(kernel);
	}
	symbol = range_index_find(&kernel->symbols.index, address);
	origin = symbol ? symbol->rank % ORIGINS : ORIGIN_IMAGE;
	if (origin == ORIGIN_MODULE)
		return module_name(kernel, symbol, address);
	return (struct kernel_name){
		.function = symbol ? symbol_name(&kernel->symbols, symbol) : NULL,
		.path = origin == ORIGIN_BPF ? "[bpf]" : "[kernel]",
		.build_id = origin == ORIGIN_BPF ? "" : kernel->build_id,
		.ordinal = origin == ORIGIN_BPF ? 0 : ordinal_at(kernel, address),
	};
}

struct range kernel_function_range(struct kernel *kernel, const char *function)
{
	need_symbols(kernel);
	array_for_each(symbol, &kernel->symbols.index.ranges) {
		const char *rest =
			symbol->end > symbol->start
				? after_prefix(symbol_name(&kernel->symbols, symbol), function)
				: NULL;

		if (rest && (!*rest || (*rest == '.' && !strstr(rest, ".cold"))))
			return *symbol;
	}
	return (struct range){};
}
