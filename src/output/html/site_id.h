/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A number that tells a wait site from the others of its process. The off-cpu view and the flame
 * graph are written apart, and the page matches a row to its stacks by this.
 */
#pragma once

#include "collect/sample_key.h"
#include "output/json.h"

/* FNV-1a. */
#define SITE_ID_BASIS UINT64_C(0xcbf29ce484222325)
#define SITE_ID_PRIME UINT64_C(0x100000001b3)

static inline uint64_t site_id_begin(const struct sample_key *key)
{
	return (SITE_ID_BASIS ^ (2 * key->preempted + key->migrated)) * SITE_ID_PRIME;
}

/* For each of the site's frames, from the leaf outward. */
static inline uint64_t site_id_add(uint64_t id, const char *function)
{
	for (; *function; function++)
		id = (id ^ (unsigned char)*function) * SITE_ID_PRIME;
	return id * SITE_ID_PRIME;
}

/* A script's numbers have 53 bits. */
static inline json_t *site_id_to_json(uint64_t id)
{
	return json_integer((json_int_t)(id & ((UINT64_C(1) << 53) - 1)));
}
