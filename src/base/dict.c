// SPDX-License-Identifier: BSD-2-Clause
#include "base/dict.h"

/* A word at a time: keys are as long as whole stacks, and uthash's own hashes go byte by byte. */
static unsigned int hash_bytes(const char *bytes, size_t size)
{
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
	return (hash * UINT64_C(0xbf58476d1ce4e5b9)) >> 32;
}

#define HASH_FUNCTION(key, size, hash) ((hash) = hash_bytes((const char *)(key), (size)))
#define HASH_NONFATAL_OOM 1
#include <uthash.h>

/* Each link of a chain is a cache miss in a large table, so tables grow sooner than by default. */
#undef HASH_BKT_CAPACITY_THRESH
#define HASH_BKT_CAPACITY_THRESH 6U

struct dict_entry {
	UT_hash_handle hh;
	uint64_t value[]; /* then the key, and a NUL */
};

static struct dict_entry *entry_of(const void *value)
{
	return (struct dict_entry *)((char *)value - offsetof(struct dict_entry, value));
}

void *dict_value_of(struct dict_entry *entry)
{
	return entry ? entry->value : NULL;
}

static size_t size_of(const void *key, size_t key_size)
{
	return key_size == DICT_STRING ? strlen(key) : key_size;
}

void *dict_look_up(const struct dict_entry *head, const void *key, size_t key_size)
{
	struct dict_entry *entry;

	key_size = size_of(key, key_size);
	HASH_FIND(hh, head, key, key_size, entry);
	return dict_value_of(entry);
}

void *dict_insert(struct dict_entry **head, const void *key, size_t key_size, size_t value_size)
{
	size_t key_at = roundup(value_size, sizeof(uint64_t));
	struct dict_entry *entry;
	unsigned int hash;
	char *key_copy;

	key_size = size_of(key, key_size);
	HASH_VALUE(key, key_size, hash);
	HASH_FIND_BYHASHVALUE(hh, *head, key, key_size, hash, entry);
	if (entry)
		return entry->value;

	entry = calloc(1, sizeof(*entry) + key_at + key_size + 1);
	if (!entry)
		return NULL;
	key_copy = memcpy((char *)entry->value + key_at, key, key_size);
	HASH_ADD_KEYPTR_BYHASHVALUE(hh, *head, key_copy, key_size, hash, entry);
	if (!entry->hh.tbl) {
		free(entry);
		return NULL;
	}
	return entry->value;
}

void dict_delete(struct dict_entry **head, const void *value)
{
	struct dict_entry *entry = entry_of(value);

	HASH_DELETE(hh, *head, entry);
	free(entry);
}

const void *dict_key_of(const void *value)
{
	return value ? entry_of(value)->hh.key : NULL;
}

size_t dict_key_size(const void *value)
{
	return entry_of(value)->hh.keylen;
}

size_t dict_count(const struct dict_entry *head)
{
	return HASH_COUNT(head);
}

void(dict_free)(void *dict)
{
	struct dict_entry **head = dict, *entry = *head;

	HASH_CLEAR(hh, *head);
	while (entry) {
		struct dict_entry *next = entry->hh.next;

		free(entry);
		entry = next;
	}
}

void *dict_value_after(const void *value)
{
	return dict_value_of(entry_of(value)->hh.next);
}
