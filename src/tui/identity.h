/* SPDX-License-Identifier: BSD-2-Clause */
/* Numbers that stay with a row from one snapshot to the next, whose strings are other copies. */
#pragma once

#include "base/util.h"

#define IDENTITY_SEED UINT64_C(0xcbf29ce484222325)

/* FNV-1a. */
static inline uint64_t identity_add(uint64_t id, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		id = (id ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
	return id;
}

static inline uint64_t identity_add_text(uint64_t id, const char *text)
{
	return text ? identity_add(id, text, strlen(text) + 1) : id;
}
