/* SPDX-License-Identifier: BSD-2-Clause */
/* What a contrast says: the misses that would vanish without a neighbour, and how sure that is. */
#pragma once

#include "base/clock.h"
#include "collect/snapshot.h"

/* Fewer windows with a control give no evidence either way. */
#define LEAST_WINDOWS 5
#define LEAST_EVIDENCE_NS (2 * NS_PER_S) /* about as long as those take */
/* A neighbour is not seen if it causes at most this share of the victim's misses. */
#define NOT_SEEN_BOUND 0.05

extern const char *const evidence_names[CACHEBLAME_EVIDENCE_NOT_SEEN + 1];

/* An estimate with its 95% interval. */
struct interval {
	double estimate;
	double low;
	double high;
};

/* A zeroed one is possible, with nothing known. */
struct effect {
	enum cacheblame_evidence evidence;
	enum work_unit unit;
	double dose;	       /* the neighbour's misses for each of the victim's */
	double suspicion;      /* the share of the victim's misses that it could well account for */
	struct interval share; /* of the victim's misses, unless merely possible */
	bool is_lower_bound;   /* the control was not the victim at its best */
	/* More CPU time for the same work, as a share of the time without it. */
	bool has_slowdown;
	struct interval slowdown;
	double ns_per_miss; /* that time, for each of the victim's misses */
};

/*
 * `whole` is the victim's contrast with itself, and `misses` its whole count. `nr_pairs` is how
 * many pairs are being judged, since chance has that many tries.
 */
struct effect effect_of(const struct contrast *contrast, const struct contrast *whole,
			double misses, enum work_unit unit, size_t nr_pairs);
