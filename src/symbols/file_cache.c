// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/file_cache.h"

#include <sys/auxv.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "symbols/limits.h"
#include "symbols/symbol_cache.h"

#define OPEN_FILES_LIMIT 2048
#define ROOTS_LIMIT 1024
/* Long enough for a program that a script runs again and again. */
#define UNUSED_FILE_NS (5 * NS_PER_S)
#define FOUR_GIB (UINT64_C(1) << 32)

/*
 * Anyone can give a file the build id of another, and stripping keeps it. So files count as one
 * only if owner, size, time and path agree too, as they do for a package in many containers.
 */
struct file_key {
	uint64_t kind;
	uint64_t device; /* these two only without a build id */
	uint64_t inode;
	uint64_t owner;
	uint64_t size;
	struct timespec modified;
	char build_id[roundup(BUILD_ID_TEXT_SIZE, 8)];
	char path[PATH_MAX]; /* only its text is part of the key */
};

int file_cache_init(struct file_cache *cache)
{
	struct rlimit descriptors = { 1024, 1024 };

	getrlimit(RLIMIT_NOFILE, &descriptors);
	*cache = (struct file_cache){
		.allowance = { ALL_TABLES_LIMIT, ALL_DWARF_LIMIT, ALL_COPIES_LIMIT },
		.open_limit = MIN(OPEN_FILES_LIMIT, descriptors.rlim_cur / 4 + 1),
	};
	cache->jit_names = (struct jit_names){ .allowance = &cache->allowance.tables,
					       .open_limit = cache->open_limit / 4 + 1 };
	return roots_init(&cache->roots, MIN(ROOTS_LIMIT, descriptors.rlim_cur / 16 + 1));
}

static size_t sum_of(struct allowance allowance)
{
	return allowance.tables + allowance.dwarf + allowance.copies;
}

uint64_t file_cache_bytes(const struct file_cache *cache)
{
	return sub_or_zero(ALL_TABLES_LIMIT + ALL_DWARF_LIMIT + ALL_COPIES_LIMIT,
			   sum_of(cache->allowance) + sum_of(cache->withheld));
}

static void withhold(size_t *left, size_t *withheld, uint64_t most)
{
	size_t whole = *left + *withheld;

	*left = MIN(whole, most);
	*withheld = whole - *left;
}

/* Lines get the smaller part, since libdw takes memory of its own, and exits if there is none. */
void file_cache_limit(struct file_cache *cache, uint64_t bytes)
{
	withhold(&cache->allowance.tables, &cache->withheld.tables, bytes / 2);
	withhold(&cache->allowance.dwarf, &cache->withheld.dwarf, bytes / 3);
	withhold(&cache->allowance.copies, &cache->withheld.copies, bytes / 16);
}

static void clear_file(struct file_cache *cache, struct code_file *file)
{
	if (cache->kept)
		symbol_cache_put_file(cache->kept, dict_key(&cache->files, file),
				      dict_key_size(file), file);
	code_file_clear(file);
}

void file_cache_free(struct file_cache *cache)
{
	dict_for_each(file, &cache->files)
		clear_file(cache, file);
	if (cache->kept)
		symbol_cache_trim(cache->kept, KEPT_TABLES_LIMIT);
	dict_free(&cache->files);
	dict_free(&cache->by_inode);
	jit_names_free(&cache->jit_names);
	roots_free(&cache->roots);
}

static struct code_file *get_file(struct file_cache *cache, struct file_key *key, const char *path)
{
	size_t path_at = offsetof(struct file_key, path);
	struct code_file *file;

	snprintf(key->path, sizeof(key->path), "%s", path);
	file = dict_get(&cache->files, key, path_at + strlen(key->path), sizeof(*file));
	if (!file)
		return NULL;
	if (!file->path)
		*file = (struct code_file){ .kind = key->kind,
					    .path = dict_key(&cache->files, file)->path,
					    .allowance = &cache->allowance,
					    .elf.fd = -1 };
	file->used_ns = now_ns();
	return file;
}

static struct code_file *get_opaque(struct file_cache *cache, const char *path, int trouble)
{
	struct file_key key = { .kind = CODE_OPAQUE, .inode = -trouble };
	struct code_file *file = get_file(cache, &key, path);

	if (file)
		file->trouble = trouble;
	return file;
}

static int copy_vdso(void *context, const struct mapped_range *range)
{
	struct elf_file *elf = context;
	size_t size = range->end - range->start;
	void *copy;

	if (range->start != getauxval(AT_SYSINFO_EHDR))
		return 0;
	copy = malloc(size);
	if (copy && elf_open_memory(elf, memcpy(copy, (void *)range->start, size), size))
		elf_close(elf);
	return 1;
}

/* Every 64-bit process has the same vDSO as we do. */
static struct code_file *get_vdso(struct file_cache *cache, const struct mapping_span *span)
{
	struct file_key key = { .kind = CODE_ELF };
	struct code_file *file;

	if (span->start < FOUR_GIB)
		return get_opaque(cache, VDSO32_PATH, 0);
	file = get_file(cache, &key, "[vdso]");
	if (file && !file->root) {
		file->root = root_hold(cache->roots.own);
		proc_for_each_mapping(PROC_SELF, copy_vdso, &file->elf);
	}
	return file;
}

struct code_file *file_cache_recall(struct file_cache *cache, const struct mapping_span *span)
{
	const struct backing *backing = span->backing;
	struct code_file **known;

	if (backing->kind == BACKING_VDSO)
		return code_file_hold(get_vdso(cache, span));
	known = dict_find(&cache->by_inode, &backing->id);
	/* Our descriptor keeps the inode's number from being given to another file. */
	if (!known || !streq((*known)->path, backing->path) ||
	    file_time_is_after((*known)->elf.status.st_mtim, backing->seen_ns) ||
	    !elf_is_unchanged(&(*known)->elf))
		return NULL;
	(*known)->used_ns = now_ns();
	return code_file_hold(*known);
}

static void forget_inode(struct file_cache *cache, struct code_file *file)
{
	struct code_file **known = dict_find(&cache->by_inode, &file->mapped_as);

	if (known && *known == file)
		dict_remove(&cache->by_inode, known);
}

static int locate_again(const struct code_file *file, const struct root *root)
{
	CLEANUP(closep) int fd = root ? root_locate(root, file->path, FOLLOW_LINKS) : -1;
	struct stat status;

	if (fd < 0 || fstat(fd, &status) || status.st_dev != file->elf.status.st_dev ||
	    status.st_ino != file->elf.status.st_ino)
		return -ENOENT;
	return take_fd(&fd);
}

static void close_file(struct file_cache *cache, struct code_file *file)
{
	CLEANUP(closep) int ours = locate_again(file, cache->roots.own);

	if (file->sampled && ours < 0 && !file->elf.copy)
		code_file_save_names(file);
	forget_inode(cache, file);
	closep(&file->elf.fd);
}

/* Files that no process maps go first, and among them those that no sample needs. */
static int by_need(const void *left, const void *right)
{
	const struct code_file *a = *(void *const *)left, *b = *(void *const *)right;
	int need_a = 2 * (a->holders != 0) + a->sampled,
	    need_b = 2 * (b->holders != 0) + b->sampled;

	return need_a != need_b ? COMPARE(need_a, need_b) : COMPARE(a->used_ns, b->used_ns);
}

/* Call it before a file takes a descriptor. It closes many at once, so it seldom has to look. */
static void make_room(struct file_cache *cache)
{
	CLEANUP(array_free) ARRAY(void *) open = {};

	if (cache->opened++ < cache->open_limit)
		return;
	dict_for_each(file, &cache->files) {
		/* Without memory, a file at worst stays open. */
		if (file->elf.fd >= 0)
			array_append(&open, file);
	}
	array_sort(&open, by_need);
	cache->opened = open.len + 1;
	for (size_t i = 0; i < open.len && cache->opened > cache->open_limit * 3 / 4; i++) {
		close_file(cache, open.at[i]);
		cache->opened--;
	}
}

void file_cache_reopen(struct file_cache *cache, struct code_file *file)
{
	int fd;

	if (!code_file_is_closed(file))
		return;
	fd = locate_again(file, cache->roots.own);
	fd = open_regular(fd < 0 ? locate_again(file, file->root) : fd);
	if (fd < 0)
		return;
	make_room(cache);
	file->elf.fd = fd;
}

static struct code_file *get_elf(struct file_cache *cache, struct elf_file *elf,
				 const struct backing *backing, struct root *root)
{
	struct file_key key = { .kind = CODE_ELF,
				.device = elf->build_id[0] ? 0 : elf->status.st_dev,
				.inode = elf->build_id[0] ? 0 : elf->status.st_ino,
				.owner = elf->status.st_uid,
				.size = elf->status.st_size,
				.modified = elf->status.st_mtim };
	struct code_file *file, **known;
	bool is_new;

	snprintf(key.build_id, sizeof(key.build_id), "%s", elf->build_id);
	file = get_file(cache, &key, backing->path);
	if (!file || elf_is_unchanged(&file->elf))
		return file;
	is_new = !file->elf.status.st_ino;
	make_room(cache);
	forget_inode(cache, file);
	elf->copy = take(file->elf.copy);
	elf_close(&file->elf);
	file->elf = *elf;
	*elf = (struct elf_file){ .fd = -1 };
	root_hold(root);
	root_release(file->root);
	file->root = root;
	code_file_protect(file);
	if (is_new && cache->kept)
		symbol_cache_take_file(cache->kept, dict_key(&cache->files, file),
				       dict_key_size(file), file);

	file->mapped_as = backing->id;
	if (inodes_are_ambiguous(file->elf.fd))
		return file;
	known = dict_get(&cache->by_inode, &backing->id);
	if (known)
		*known = file;
	return file;
}

int file_cache_open(struct file_cache *cache, const struct file_search *search)
{
	CLEANUP(elf_close) struct elf_file elf = { .fd = -1 };
	struct backing *backing = search->span->backing;
	struct code_file *file;
	struct root *root;
	int fd = mapped_file_open(search, cache->roots.own, &root);
	int ret = fd < 0 ? fd : elf_open(&elf, fd);

	/* Some JIT compilers map their code from a memfd, to write it at another address. */
	if (ret && !backing->file && after_prefix(backing->path, "/memfd:")) {
		backing->kind = BACKING_ANONYMOUS;
		return 0;
	}
	if (ret && (backing->file || search->effort == EFFORT_QUICK))
		return 0;
	file = ret ? get_opaque(cache, backing->path, ret) : get_elf(cache, &elf, backing, root);
	if (!file)
		return -ENOMEM;
	code_file_release(backing->file);
	backing->file = code_file_hold(file);
	return 0;
}

struct code_file *file_cache_add_jit(struct file_cache *cache)
{
	struct file_key key = { .kind = CODE_JIT, .inode = cache->nr_jits++ };

	return code_file_hold(get_file(cache, &key, JIT_PATH));
}

void file_cache_trim(struct file_cache *cache)
{
	uint64_t now = now_ns();

	dict_for_each(file, &cache->files) {
		if (file->holders) {
			file->used_ns = now;
			continue;
		}
		jit_program_retire(file->jit);
		if (now - file->used_ns < UNUSED_FILE_NS)
			continue;
		if (file->sampled) {
			code_file_drop_rules(file);
			continue;
		}
		forget_inode(cache, file);
		clear_file(cache, file);
		dict_remove(&cache->files, file);
	}
}
