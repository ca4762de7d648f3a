// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Who holds each line of physical memory, and whether it is modified.
 *
 * Each thread counts as a core of its own under one L3, so that threads contend on one CPU too.
 */
#include <linux/hash.h>

#include "internal.h"

#define SET_BITS 10
#define WAYS 8
#define MAX_HOLDERS 4

struct held_line {
	u64 number;
	pid_t holders[MAX_HOLDERS]; /* the latest first; 0 for nobody */
	bool modified;		    /* by the only holder */
};

struct set {
	struct held_line ways[WAYS];
	unsigned int oldest;
};

static DEFINE_RAW_SPINLOCK(lock);
static struct set sets[1 << SET_BITS];

static struct held_line *find(struct set *set, u64 number)
{
	for (unsigned int way = 0; way < WAYS; way++) {
		if (set->ways[way].number == number)
			return &set->ways[way];
	}
	return NULL;
}

static bool is_holder(const struct held_line *line)
{
	for (unsigned int i = 0; i < MAX_HOLDERS; i++) {
		if (line->holders[i] == current->pid)
			return true;
	}
	return false;
}

static enum source source_of(const struct held_line *line, u32 flags)
{
	bool held = is_holder(line), held_elsewhere = !held || line->holders[1];

	if (line->modified && !held)
		return SOURCE_HITM;
	/* A store must first take the other copies away. */
	if (held && !(flags & TESTPMU_IN_L3) && !(flags & TESTPMU_STORE && held_elsewhere))
		return SOURCE_L1;
	return held_elsewhere ? SOURCE_L3_SHARED : SOURCE_L3;
}

static void take(struct held_line *line, u32 flags)
{
	if (flags & TESTPMU_STORE) {
		*line = (struct held_line){ line->number, { current->pid }, .modified = true };
	} else if (!is_holder(line)) {
		memmove(line->holders + 1, line->holders, sizeof(line->holders) - sizeof(pid_t));
		line->holders[0] = current->pid;
		line->modified = false;
	}
}

enum source coherence_access(phys_addr_t address, u32 flags)
{
	u64 number = address / L1_CACHE_BYTES;
	struct set *set = &sets[hash_64(number, SET_BITS)];
	enum source source = SOURCE_RAM;
	struct held_line *line;

	/* Such a line will be gone again by its next use. */
	if (flags & (TESTPMU_IN_RAM | TESTPMU_IN_REMOTE_RAM))
		return flags & TESTPMU_IN_REMOTE_RAM ? SOURCE_REMOTE_RAM : SOURCE_RAM;
	raw_spin_lock(&lock);
	line = find(set, number);
	if (line) {
		source = source_of(line, flags);
	} else {
		line = &set->ways[set->oldest++ % WAYS];
		*line = (struct held_line){ .number = number };
	}
	take(line, flags);
	raw_spin_unlock(&lock);
	return source;
}
