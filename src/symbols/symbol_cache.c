// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/symbol_cache.h"

#include "symbols/limits.h"
#include "symbols/process/side_band.h"

struct kept_file {
	struct code_file tables; /* empty while a symbolizer has them */
	struct timespec changed; /* the file's ctime */
	uint64_t read_ns;
};

struct symbol_cache {
	struct kernel kernel;
	struct side_band kernel_code;	       /* tells where `kernel` has gone out of date */
	DICT(uint8_t, struct kept_file) files; /* the least recently used first */
	struct allowance allowance;
};

DEFINE_CLEANUP(struct symbol_cache *, symbol_cache_free)

int symbol_cache_open(struct symbol_cache **opened, struct cacheblame_error *err)
{
	CLEANUP(symbol_cache_freep) struct symbol_cache *cache = calloc(1, sizeof(*cache));
	int ret;

	if (!cache)
		return fail_no_memory(err);
	kernel_init(&cache->kernel, "");
	ret = side_band_open(&cache->kernel_code, KERNEL_CODE_ONLY, false, err);
	if (!ret)
		*opened = take(cache);
	return ret;
}

static void drop(struct symbol_cache *cache, struct kept_file *kept)
{
	code_file_clear(&kept->tables);
	dict_remove(&cache->files, kept);
}

void symbol_cache_free(struct symbol_cache *cache)
{
	if (!cache)
		return;
	dict_for_each(kept, &cache->files)
		drop(cache, kept);
	side_band_close(&cache->kernel_code);
	kernel_free(&cache->kernel);
	free(cache);
}

static int on_kernel_code(void *kernel, const struct notice *notice)
{
	return kernel_note_outdated(kernel, &notice->range);
}

/* Where a notice may be missing, any name could be that of code which has since been replaced. */
static void follow_kernel(struct symbol_cache *cache)
{
	struct side_band *band = &cache->kernel_code;

	if (!side_band_read(band, on_kernel_code, &cache->kernel) && !band->gap.until_ns &&
	    side_band_covers_every_cpu(band))
		return;
	kernel_unload(&cache->kernel);
	side_band_close(band);
	side_band_open(band, KERNEL_CODE_ONLY, false, NULL);
}

void symbol_cache_read_kernel(struct symbol_cache *cache)
{
	follow_kernel(cache);
	kernel_load(&cache->kernel);
}

void symbol_cache_take_kernel(struct symbol_cache *cache, struct kernel *kernel)
{
	follow_kernel(cache);
	kernel_inherit(kernel, &cache->kernel);
}

void symbol_cache_put_kernel(struct symbol_cache *cache, struct kernel *kernel)
{
	kernel_inherit(&cache->kernel, kernel);
}

static size_t bytes_of(const struct code_file *file)
{
	return file->taken.tables + file->taken.dwarf;
}

/* A debug file may have been installed meanwhile. */
static bool is_too_old(const struct kept_file *kept)
{
	return now_ns() - kept->read_ns >= KEPT_TABLES_NS;
}

void symbol_cache_take_file(struct symbol_cache *cache, const void *key, size_t key_size,
			    struct code_file *file)
{
	struct kept_file *kept = dict_find(&cache->files, key, key_size);
	const struct timespec *changed = &file->elf.status.st_ctim;

	if (!kept)
		return;
	/* Nothing has kept the inode's number from going to another file with the same mtime. */
	if (is_too_old(kept) ||
	    (!file->elf.build_id[0] && memcmp(changed, &kept->changed, sizeof(*changed)) != 0))
		drop(cache, kept);
	else
		code_file_move_tables(file, &kept->tables);
}

/* What failed may work the next time, and its warning must come again if it does not. */
static bool is_worth_keeping(const struct code_file *file)
{
	return file->kind == CODE_ELF && bytes_of(file) && bytes_of(file) <= KEPT_TABLES_LIMIT &&
	       !file->trouble && (!file->lines_trouble || file->lines_trouble == GO_DWARF_MISSING);
}

void symbol_cache_put_file(struct symbol_cache *cache, const void *key, size_t key_size,
			   struct code_file *file)
{
	struct kept_file *kept = dict_find(&cache->files, key, key_size);
	uint64_t read_ns = kept ? kept->read_ns : now_ns();

	if (kept)
		drop(cache, kept);
	kept = is_worth_keeping(file) ? dict_get(&cache->files, key, key_size, sizeof(*kept))
				      : NULL;
	if (!kept)
		return;
	*kept = (struct kept_file){ .tables = { .allowance = &cache->allowance, .elf.fd = -1 },
				    .changed = file->elf.status.st_ctim,
				    .read_ns = read_ns };
	code_file_move_tables(&kept->tables, file);
}

void symbol_cache_trim(struct symbol_cache *cache, size_t bytes)
{
	size_t used = 0;

	dict_for_each(kept, &cache->files) {
		if (is_too_old(kept) || !bytes_of(&kept->tables))
			drop(cache, kept);
		else
			used += bytes_of(&kept->tables);
	}
	dict_for_each(kept, &cache->files) {
		if (used <= bytes)
			break;
		used -= bytes_of(&kept->tables);
		drop(cache, kept);
	}
}
