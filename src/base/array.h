/* SPDX-License-Identifier: BSD-2-Clause */
/* A growing array. A zeroed one is empty. Pushing moves the elements. */
#pragma once

#include "base/util.h"

#define ARRAY(type)                   \
	struct {                      \
		__typeof__(type) *at; \
		size_t len;           \
		size_t capacity;      \
	}

/* Appends a zeroed element and returns it, or NULL when out of memory. */
#define array_push(array)                                                          \
	((__typeof__((array)->at))array_grow((void **)&(array)->at, &(array)->len, \
					     &(array)->capacity,                   \
					     sizeof(__typeof__(*(array)->at))))

/* Appends a value, or an initialiser in braces. Returns 0 or -ENOMEM. */
#define array_append(array, ...)                                                           \
	({                                                                                 \
		__typeof__(*(array)->at) value_ = __VA_ARGS__, *slot_ = array_push(array); \
		slot_ ? (*slot_ = value_, 0) : -ENOMEM;                                    \
	})

/* Declares `item`, a pointer to each element in turn. */
#define array_for_each(item, array)                          \
	for (__typeof__(*(array)->at) *(item) = (array)->at; \
	     (item) && (item) < (array)->at + (array)->len; (item)++)

#define array_sort(array, compare)                                                             \
	((array)->len                                                                          \
		 ? qsort((array)->at, (array)->len, sizeof(__typeof__(*(array)->at)), compare) \
		 : (void)0)

#define array_sort_with(array, compare, context)                                             \
	((array)->len ? qsort_r((array)->at, (array)->len, sizeof(__typeof__(*(array)->at)), \
				compare, context)                                            \
		      : (void)0)

void *array_grow(void **elements, size_t *len, size_t *capacity, size_t element_size);

/* Takes a pointer to any ARRAY() and leaves it empty; also serves as CLEANUP(array_free). */
static inline void array_free(void *array)
{
	ARRAY(char) any;

	memcpy(&any, array, sizeof(any));
	free(any.at);
	memset(array, 0, sizeof(any));
}
