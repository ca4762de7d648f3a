/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A hash table from bytes to values, in insertion order. A zeroed one is empty. Keys are copied
 * and compared as bytes, so a struct that serves as a key has no padding. Values never move.
 */
#pragma once

#include "base/util.h"

struct dict {
	struct dict_entry *head;
};

void *dict_find(const struct dict *dict, const void *key, size_t key_size);
/* The value for `key`, added as `value_size` zeroes if it is new. NULL when out of memory. */
void *dict_get(struct dict *dict, const void *key, size_t key_size, size_t value_size);
void dict_remove(struct dict *dict, void *value);
/* The dict's copy of the key of `value`, followed by a NUL. */
const void *dict_key(const void *value);
size_t dict_key_size(const void *value);
size_t dict_len(const struct dict *dict);
/* Leaves the dict empty; also serves as CLEANUP(dict_free). */
void dict_free(struct dict *dict);

void *dict_first(const struct dict *dict);
void *dict_next(const void *value);

/* Declares `value`, a pointer to each `type` in turn. The body may remove that value. */
#define dict_for_each(type, value, dict)                                         \
	for (__typeof__(type) *(value) = dict_first(dict), *next_##value = NULL; \
	     (value) && (next_##value = dict_next(value), true); (value) = next_##value)

/* One copy of each string, owned by `pool`, so that equal strings are equal pointers. */
const char *dict_intern(struct dict *pool, const char *text);
