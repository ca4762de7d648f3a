// SPDX-License-Identifier: BSD-2-Clause
#include "base/array.h"

void *array_grow(void **elements, size_t *len, size_t *capacity, size_t element_size)
{
	if (*len == *capacity) {
		size_t larger = MAX(*capacity * 2, 8);
		void *moved = reallocarray(*elements, larger, element_size);

		if (!moved)
			return NULL;
		*elements = moved;
		*capacity = larger;
	}
	return memset((char *)*elements + (*len)++ * element_size, 0, element_size);
}
