// SPDX-License-Identifier: BSD-2-Clause
#include "events/trace.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <sys/syscall.h>

#include "base/sysfile.h"
#include "symbols/elf/debug_file.h"
#include "symbols/elf/symbols.h"
#include "symbols/limits.h"

#define SEMAPHORE_SHIFT 32
#define NT_STAPSDT 3

struct search {
	struct elf_file elf;
	const char *name;
	const char *provider; /* NULL for a function */
	bool indirect;	      /* the function is an IFUNC */
	struct event_spec spec;
	struct uprobe_sites *sites;
};

/* A mount that is attached nowhere, so that no process sees it, and that goes with its fd. */
static int open_private_tracefs(void)
{
	CLEANUP(closep) int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);

	if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		return -1;
	return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
}

int tracepoint_id(const char *root, const char *name, uint64_t *id)
{
	CLEANUP(closep) int tracefs = -1;
	long number = 0;
	int ret = sysfile_read_long(&number, "%s/sys/kernel/tracing/events/%s/id", root, name);

	if (ret == -ENOENT && !root[0] && (tracefs = open_private_tracefs()) >= 0)
		ret = sysfile_read_long(&number, "/proc/self/fd/%d/events/%s/id", tracefs, name);
	*id = number;
	return ret;
}

bool is_uprobe(const char *text)
{
	return after_prefix(text, "uprobe:") || after_prefix(text, "usdt:");
}

/* 0 if the file has no bytes for that address. */
static uint64_t offset_of(const struct elf_file *elf, uint64_t address)
{
	for (size_t i = 0; i < elf->nr_segments; i++) {
		const Elf64_Phdr *segment = &elf->segments[i];

		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			return address - segment->p_vaddr + segment->p_offset;
	}
	return 0;
}

static int add_site(struct search *search, uint64_t address, uint64_t semaphore)
{
	uint64_t offset = offset_of(&search->elf, address);
	struct event_spec *site;

	array_for_each(known, &search->sites->list) {
		if (known->codes[0].config[2] == offset)
			return 0;
	}
	if (!offset || search->sites->list.len > EVENT_LIMIT)
		return 0;
	site = array_push(&search->sites->list);
	if (!site)
		return -ENOMEM;
	*site = search->spec;
	for (int kind = 0; kind < CPU_KIND_LIMIT; kind++) {
		site->codes[kind].config[0] =
			semaphore ? offset_of(&search->elf, semaphore) << SEMAPHORE_SHIFT : 0;
		site->codes[kind].config[2] = offset;
	}
	return 0;
}

static int find_in_symbols(struct search *search, const struct elf_file *elf, const char *table)
{
	const Elf64_Shdr *section = elf_section(elf, table);
	CLEANUP(elf_symbols_free) struct elf_symbols symbols = {};
	int ret = section ? elf_symbols_load(elf, section, SYMBOL_BYTES_LIMIT, &symbols) : 0;

	for (size_t i = 0; !ret && i < symbols.count; i++) {
		Elf64_Sym symbol;
		const char *version =
			after_prefix(elf_symbols_get(&symbols, i, &symbol), search->name);

		if (!version || (*version && *version != '@') || symbol.st_shndx == SHN_UNDEF)
			continue;
		search->indirect |= ELF64_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC;
		if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC)
			ret = add_site(search, symbol.st_value, 0);
	}
	return ret;
}

static int find_function(struct search *search)
{
	CLEANUP(elf_close) struct elf_file debug = { .fd = -1 };
	CLEANUP(roots_free) struct roots roots = {};
	struct debug_search where = {};
	int ret = find_in_symbols(search, &search->elf, ".symtab")
			  ?: find_in_symbols(search, &search->elf, ".dynsym");

	if (ret || search->sites->list.len || roots_init(&roots, 1))
		return ret;
	where.root = roots.own;
	if (!realpath(search->spec.path, where.path) ||
	    !debug_file_find(&where, &search->elf, &debug))
		return 0;
	return find_in_symbols(search, &debug, ".symtab");
}

/* A note holds the addresses of the probe, the base and the semaphore, and then the names. */
static int consider_note(struct search *search, const char *note, size_t size)
{
	const Elf64_Shdr *base = elf_section(&search->elf, ".stapsdt.base");
	size_t word = elf_is_64_bit(&search->elf) ? 8 : 4, length = strlen(search->provider) + 1;
	uint64_t addresses[3] = {}, moved;

	if (size < 3 * word + length || !streq(note + 3 * word, search->provider) ||
	    !streq(note + 3 * word + length, search->name))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(addresses); i++)
		memcpy(&addresses[i], note + i * word, word);
	moved = base && addresses[1] ? base->sh_addr - addresses[1] : 0;
	return add_site(search, addresses[0] + moved, addresses[2] ? addresses[2] + moved : 0);
}

static int find_usdt(struct search *search)
{
	const Elf64_Shdr *section = elf_section(&search->elf, ".note.stapsdt");
	CLEANUP(section_data_free) struct section_data notes = {};
	int ret = section ? elf_section_load(&search->elf, section, SYMBOL_BYTES_LIMIT, &notes) : 0;
	Elf64_Nhdr head;

	for (size_t at = 0; !ret && at + sizeof(head) <= notes.size;
	     at += roundup((size_t)head.n_descsz, 4)) {
		memcpy(&head, notes.bytes + at, sizeof(head));
		at += sizeof(head) + roundup((size_t)head.n_namesz, 4);
		if (head.n_type == NT_STAPSDT && at + head.n_descsz <= notes.size)
			ret = consider_note(search, notes.bytes + at, head.n_descsz);
	}
	return ret;
}

static int find_sites(struct search *search, struct cacheblame_error *err)
{
	const char *path = search->spec.path;
	int fd = open(path, O_PATH | O_CLOEXEC), ret;

	fd = open_regular(fd < 0 ? -errno : fd);
	if (fd < 0)
		return with_remedy(err, fail_errno(err, fd, "cannot read '%s'", path),
				   "give the path of a program or library, such as /proc/PID/exe");
	ret = elf_open(&search->elf, fd)
		      ?: search->provider ? find_usdt(search)
					  : find_function(search);
	elf_close(&search->elf);
	if (ret)
		return fail_errno(err, ret, "cannot read '%s' as a program or library", path);
	if (search->indirect)
		return with_remedy(err,
				   fail(err, -ENOTSUP,
					"'%s' only chooses an implementation when %s is loaded",
					search->name, path),
				   "name that implementation, or a function that calls it");
	if (search->sites->list.len)
		return 0;
	if (search->provider)
		return with_remedy(err,
				   fail(err, -ENOENT, "%s has no USDT probe %s:%s", path,
					search->provider, search->name),
				   "try: readelf -n %s", path);
	return with_remedy(err, fail(err, -ENOENT, "%s has no function '%s'", path, search->name),
			   "spell it as in its symbol table or debug file; try: readelf -sW %s",
			   path);
}

int uprobe_resolve(const struct machine *machine, const char *text, struct uprobe_sites *sites,
		   struct cacheblame_error *err)
{
	struct search search = {
		.spec = { .event = { .source = SOURCE_SOFTWARE, .subset_of = -1 },
			  .unit = UNIT_SOFTWARE,
			  .pmu = "uprobe",
			  .traced = true },
		.sites = sites,
	};
	struct event_spec *spec = &search.spec;
	char copy[EVENT_TEXT_SIZE], *rest = copy, *path;
	struct event_code code = {};
	bool usdt;

	snprintf(copy, sizeof(copy), "%s", text);
	usdt = streq(strsep(&rest, ":"), "usdt");
	path = strsep(&rest, ":");
	search.provider = usdt ? strsep(&rest, ":") : NULL;
	search.name = rest;
	if (!rest || !*rest || !*path)
		return with_remedy(err, fail_usage(err, "'%s' is not complete", text),
				   "write uprobe:PATH:FUNCTION or usdt:PATH:PROVIDER:NAME");
	if (strlen(text) >= sizeof(spec->path))
		return with_remedy(
			err,
			fail_usage(err, "'%.60s...' is longer than %zu characters", text,
				   sizeof(spec->path) - 1),
			"name the file by a shorter path, such as /proc/PID/exe or a link");
	snprintf(spec->path, sizeof(spec->path), "%s", path);
	snprintf(spec->event.meaning, sizeof(spec->event.meaning), "%s %s",
		 usdt ? "hits of the probe" : "calls of", search.name);
	code.exists = !pmu_type(machine->root, spec->pmu, &code.type);
	for (int kind = 0; kind < machine->nr_kinds; kind++)
		spec->codes[kind] = code;
	if (!code.exists)
		event_spec_set_absent(spec, EVENT_UNSUPPORTED, "this kernel has no uprobes");
	return find_sites(&search, err);
}
