// SPDX-License-Identifier: BSD-2-Clause
/* A profile has two entries for each stack, so an entry's header is as small as it can be. */
#include "base/dict.h"

#define FIRST_BUCKETS 8

struct dict_entry {
	struct dict_entry *next; /* these two in the order of insertion */
	struct dict_entry *previous;
	struct dict_entry *chain; /* of its bucket */
	uint32_t key_at;	  /* from `value` on */
	uint32_t key_size;
	uint64_t value[]; /* then the key, and a NUL */
};

struct dict_table {
	struct dict_entry *first;
	struct dict_entry *last;
	size_t len;
	size_t bytes;	   /* of the entries */
	size_t nr_buckets; /* a power of two */
	struct dict_entry *buckets[];
};

/* A word at a time, since keys are as long as whole stacks. */
uint64_t hash_bytes(const void *start, size_t size)
{
	const char *bytes = start;
	uint64_t hash = size, word;

	for (; size; bytes += MIN(size, sizeof(word)), size -= MIN(size, sizeof(word))) {
		word = 0;
		if (size >= sizeof(word))
			memcpy(&word, bytes, sizeof(word));
		else
			memcpy(&word, bytes, size);
		hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
		hash ^= hash >> 29;
	}
	hash *= UINT64_C(0xbf58476d1ce4e5b9);
	return hash ^ hash >> 32;
}

static struct dict_entry *entry_of(const void *value)
{
	return (struct dict_entry *)((char *)value - offsetof(struct dict_entry, value));
}

static void *value_of(struct dict_entry *entry)
{
	return entry ? entry->value : NULL;
}

static char *key_of(const struct dict_entry *entry)
{
	return (char *)entry->value + entry->key_at;
}

static size_t entry_size(size_t key_at, size_t key_size)
{
	return sizeof(struct dict_entry) + key_at + key_size + 1;
}

static size_t size_of(const void *key, size_t key_size)
{
	return key_size == DICT_STRING ? strlen(key) : key_size;
}

static struct dict_entry **bucket_of(struct dict_table *table, const struct dict_entry *entry)
{
	return &table->buckets[hash_bytes(key_of(entry), entry->key_size) &
			       (table->nr_buckets - 1)];
}

static void *find(const struct dict_table *table, uint64_t hash, const void *key, size_t key_size)
{
	struct dict_entry *entry = table ? table->buckets[hash & (table->nr_buckets - 1)] : NULL;

	while (entry && (entry->key_size != key_size || memcmp(key_of(entry), key, key_size) != 0))
		entry = entry->chain;
	return value_of(entry);
}

void *dict_look_up(const struct dict_table *table, const void *key, size_t key_size)
{
	if (!table)
		return NULL;
	key_size = size_of(key, key_size);
	return find(table, hash_bytes(key, key_size), key, key_size);
}

static struct dict_table *grow(struct dict_table *old)
{
	size_t nr_buckets = old ? 2 * old->nr_buckets : FIRST_BUCKETS;
	struct dict_table *table = calloc(1, sizeof(*table) + nr_buckets * sizeof(void *));

	if (!table)
		return NULL;
	if (old)
		*table = *old;
	free(old);
	table->nr_buckets = nr_buckets;
	for (struct dict_entry *entry = table->first; entry; entry = entry->next) {
		struct dict_entry **bucket = bucket_of(table, entry);

		entry->chain = *bucket;
		*bucket = entry;
	}
	return table;
}

static void append(struct dict_table *table, struct dict_entry *entry, uint64_t hash)
{
	struct dict_entry **bucket = &table->buckets[hash & (table->nr_buckets - 1)];

	entry->chain = *bucket;
	*bucket = entry;
	entry->previous = table->last;
	*(table->last ? &table->last->next : &table->first) = entry;
	table->last = entry;
	table->len++;
	table->bytes += entry_size(entry->key_at, entry->key_size);
}

void *dict_insert(struct dict_table **table, const void *key, size_t key_size, size_t value_size)
{
	size_t key_at = roundup(value_size, sizeof(uint64_t));
	struct dict_entry *entry;
	uint64_t hash;
	void *known;

	key_size = size_of(key, key_size);
	hash = hash_bytes(key, key_size);
	known = find(*table, hash, key, key_size);
	if (known || MAX(key_at, key_size) > UINT32_MAX)
		return known;

	entry = calloc(1, entry_size(key_at, key_size));
	/* A table that cannot grow only gets slower. */
	if (entry && (!*table || (*table)->len >= (*table)->nr_buckets))
		*table = grow(*table) ?: *table;
	if (!entry || !*table) {
		free(entry);
		return NULL;
	}
	entry->key_at = key_at;
	entry->key_size = key_size;
	memcpy(key_of(entry), key, key_size);
	append(*table, entry, hash);
	return entry->value;
}

void dict_delete(struct dict_table **dict, const void *value)
{
	struct dict_table *table = *dict;
	struct dict_entry *entry = entry_of(value), **link = bucket_of(table, entry);

	while (*link != entry)
		link = &(*link)->chain;
	*link = entry->chain;
	*(entry->previous ? &entry->previous->next : &table->first) = entry->next;
	*(entry->next ? &entry->next->previous : &table->last) = entry->previous;
	table->bytes -= entry_size(entry->key_at, entry->key_size);
	free(entry);
	if (!--table->len)
		free(take(*dict));
}

const void *dict_key_of(const void *value)
{
	return value ? key_of(entry_of(value)) : NULL;
}

size_t dict_key_size(const void *value)
{
	return entry_of(value)->key_size;
}

size_t dict_count(const struct dict_table *table)
{
	return table ? table->len : 0;
}

size_t dict_footprint(const struct dict_table *table)
{
	/* Its share of the buckets, and what malloc() adds to a block. */
	const size_t overhead = 2 * sizeof(void *) + 16;

	return table ? table->bytes + table->len * overhead : 0;
}

void(dict_free)(void *dict)
{
	struct dict_table *table = take(*(struct dict_table **)dict);

	for (struct dict_entry *entry = table ? table->first : NULL, *next; entry; entry = next) {
		next = entry->next;
		free(entry);
	}
	free(table);
}

void *dict_first_value(const struct dict_table *table)
{
	return table ? value_of(table->first) : NULL;
}

void *dict_value_after(const void *value)
{
	return value_of(entry_of(value)->next);
}
