/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A hash table in insertion order, whose declaration gives the types of its keys and values. A
 * zeroed one is empty. Keys are copied and compared as bytes, so a struct that serves as a key has
 * no padding. A key of type char is a string. Values never move.
 */
#pragma once

#include "base/util.h"

/* The two typed pointers are never used: they carry the types for the macros below. */
#define DICT_FIELDS(key, value)                  \
	union {                                  \
		struct dict_table *table;        \
		__typeof__(key) const *key_type; \
		__typeof__(value) *value_type;   \
	}

#define DICT(key, value)                 \
	struct {                         \
		DICT_FIELDS(key, value); \
	}

/* Defines `struct tag`, for a dict that functions take. */
#define DEFINE_DICT(tag, key, value)     \
	struct tag {                     \
		DICT_FIELDS(key, value); \
	}

/* The value in a set, which takes no room. */
struct set_member {
};

#define SET(key) DICT(key, struct set_member)
#define DEFINE_SET(tag, key) DEFINE_DICT(tag, key, struct set_member)

/* A pool of strings, for dict_intern(). */
DEFINE_SET(string_set, char);

/* dict_find(dict, key), or with a key of varying length, dict_find(dict, key, key_size). */
#define dict_find(...) DICT_BY_ARITY(__VA_ARGS__, , DICT_FIND_3, DICT_FIND_2, )(__VA_ARGS__)

/*
 * dict_get(dict, key), or dict_get(dict, key, key_size, value_size). The value is added as zeroes
 * if it is new. NULL when out of memory.
 */
#define dict_get(...) DICT_BY_ARITY(__VA_ARGS__, DICT_GET_4, , DICT_GET_2, )(__VA_ARGS__)

/* For a value that is an array, or ends in one. */
#define dict_get_sized(dict, key, value_size) DICT_GET_4(dict, key, DICT_KEY_SIZE(dict), value_size)

/* The dict's copy of the key of `value`, followed by a NUL. */
#define dict_key(dict, value) \
	((__typeof__(*(dict)->key_type) *)dict_key_of(DICT_VALUE(dict, value)))
size_t dict_key_size(const void *value);
/* The reverse of dict_key(), for values of their declared size. */
#define dict_value(dict, key)                                                                 \
	((__typeof__(*(dict)->value_type) *)((const char *)DICT_KEY(dict, key) -              \
					     roundup(sizeof(__typeof__(*(dict)->value_type)), \
						     sizeof(uint64_t))))

#define dict_remove(dict, value) dict_delete(&(dict)->table, DICT_VALUE(dict, value))
#define dict_len(dict) dict_count((dict)->table)
/* About how much memory it takes. */
#define dict_bytes(dict) dict_footprint((dict)->table)
#define dict_first(dict) ((__typeof__(*(dict)->value_type) *)dict_first_value((dict)->table))
#define dict_next(value) ((__typeof__(*(value)) *)dict_value_after(value))

/* Takes a pointer to any dict and leaves it empty; also serves as CLEANUP(dict_free). */
void dict_free(void *dict);
#define dict_free(dict) dict_free(&(dict)->table)

/* Declares `value`, a pointer to each in turn. The body may remove that one. */
#define dict_for_each(value, dict)                                                              \
	for (__typeof__(*(dict)->value_type) *(value) = dict_first(dict), *next_##value = NULL; \
	     (value) && (next_##value = dict_next(value), true); (value) = next_##value)

/* The same, and declares `key` too. */
#define dict_for_each_entry(key, value, dict)                                             \
	for (__typeof__(*(dict)->key_type) *(key) = NULL, *once_##key = (const void *)""; \
	     once_##key; once_##key = NULL)                                               \
		for (__typeof__(*(dict)->value_type) *(value) = dict_first(dict),         \
						     *next_##value = NULL;                \
		     (value) &&                                                           \
		     ((key) = dict_key_of(value), next_##value = dict_next(value), true); \
		     (value) = next_##value)

#define dict_for_each_key(key, dict) dict_for_each_entry(key, member_##key, dict)

/* The set's one copy of a key, so that equal keys are equal pointers. NULL when out of memory. */
#define dict_intern(set, key) dict_intern_sized(set, key, DICT_KEY_SIZE(set))
#define dict_intern_sized(set, key, key_size) \
	((__typeof__(*(set)->key_type) *)dict_key_of(DICT_GET_4(set, key, key_size, 0)))

uint64_t hash_bytes(const void *start, size_t size);

/* The rest serves the macros above. */

#define DICT_STRING SIZE_MAX
#define DICT_BY_ARITY(a, b, c, d, chosen, ...) chosen
#define DICT_KEY(dict, key) ((__typeof__(*(dict)->key_type) *){ key })
#define DICT_VALUE(dict, value) ((__typeof__(*(dict)->value_type) const *){ value })
#define DICT_KEY_SIZE(dict) \
	_Generic((dict)->key_type, const char * : DICT_STRING, default : sizeof(__typeof__(*(dict)->key_type)))
#define DICT_FIND_2(dict, key) DICT_FIND_3(dict, key, DICT_KEY_SIZE(dict))
#define DICT_FIND_3(dict, key, key_size)                                                     \
	((__typeof__(*(dict)->value_type) *)dict_look_up((dict)->table, DICT_KEY(dict, key), \
							 key_size))
#define DICT_GET_2(dict, key) dict_get_sized(dict, key, sizeof(__typeof__(*(dict)->value_type)))
#define DICT_GET_4(dict, key, key_size, value_size)                                          \
	((__typeof__(*(dict)->value_type) *)dict_insert(&(dict)->table, DICT_KEY(dict, key), \
							key_size, value_size))

struct dict_table;

void *dict_look_up(const struct dict_table *table, const void *key, size_t key_size);
void *dict_insert(struct dict_table **table, const void *key, size_t key_size, size_t value_size);
void dict_delete(struct dict_table **dict, const void *value);
size_t dict_count(const struct dict_table *table);
size_t dict_footprint(const struct dict_table *table);
/* These two pass NULL on. */
const void *dict_key_of(const void *value);
void *dict_first_value(const struct dict_table *table);
void *dict_value_after(const void *value);
