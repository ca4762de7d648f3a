/* SPDX-License-Identifier: BSD-2-Clause */
/* Numbers that stay with a row from one snapshot to the next, whose strings are other copies. */
#pragma once

#include "base/util.h"

#define IDENTITY_SEED UINT64_C(0xcbf29ce484222325)

/* FNV-1a, with whole numbers for bytes. */
static inline uint64_t identity_add(uint64_t id, uint64_t number)
{
	id = (id ^ number) * UINT64_C(0x100000001b3);
	return id ^ id >> 32;
}

static inline uint64_t identity_add_text(uint64_t id, const char *text)
{
	for (; text && *text; text++)
		id = identity_add(id, (unsigned char)*text);
	return identity_add(id, 0);
}
