/* SPDX-License-Identifier: BSD-2-Clause */
/* Unsigned numbers of seven bits a byte, the lowest first, as in protocol buffers. */
#pragma once

#include "base/util.h"

#define VARINT32_LIMIT 5 /* bytes */

/* Returns the place after it. */
static inline uint8_t *varint_put(uint8_t *at, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		*at++ = number | 0x80;
	*at = number;
	return at + 1;
}

/* Moves `*at` past it. False if there is no whole one before `end`. */
static inline bool varint_take(const uint8_t **at, const uint8_t *end, uint64_t *number)
{
	*number = 0;
	for (unsigned int shift = 0; *at < end && shift < 64; shift += 7) {
		uint8_t byte = *(*at)++;

		*number |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return true;
	}
	return false;
}
