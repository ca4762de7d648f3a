/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A victim while a neighbour was active, set against the same victim while that one was quiet. The
 * two are compared within short windows, so that slow changes of load cancel out. Every field is a
 * sum over windows, so contrasts add up. docs/blame.md has the method.
 */
#pragma once

#include "collect/owner.h"

#define WINDOW_SLOTS 16

/* A neighbour causes at most about this many misses with each line that it brings in. */
#define MISSES_PER_LINE 2

/* What a victim's misses are divided by, best first. */
enum work_unit {
	WORK_INSTRUCTIONS,
	WORK_ACCESSES,
	WORK_CPU_TIME,
	WORK_UNITS,
};

extern const char *const work_unit_names[WORK_UNITS];

struct activity {
	double misses;
	double work;
	double on_cpu_ns;
};

/* Of a figure that each window gives, for its variance. */
struct moments {
	double squares;
	double by_work; /* times the window's matched work */
};

/* The victim's cost above what its controls predict. */
struct excess {
	double sum;
	struct moments moments;
	struct moments predicted;
};

/* A large working set refills slowly, so quiet slots are also summed by how long the quiet has
 * lasted. */
#define QUIET_AGES 4

#define CONTRAST_SUMS (22 + 3 * QUIET_AGES)

struct contrast {
	union {
		struct {
			struct activity exposed; /* the victim's, while the neighbour was active */
			struct activity matched; /* the part of that which had a control */
			double exposed_dose;	 /* the neighbour's own misses in each */
			double matched_dose;
			double residual; /* the most that it can have caused while called quiet */
			double windows;	 /* with a control */
			double work_squares;
			struct excess misses;
			struct excess on_cpu_ns;
			struct activity quiet[QUIET_AGES];
			double crowded; /* the most that any one neighbour beyond the limit can have
					   caused */
		};
		double sums[CONTRAST_SUMS]; /* in the order of the profile's file */
	};
};

/*
 * A group's quiet moments do not follow from its members', so each grouping has sums of its own.
 * Where the neighbour is the victim itself, `exposed` holds all of the victim that was examined.
 */
struct contrast_key {
	struct owner victim;
	struct owner neighbour;
	uint32_t event;
	uint16_t by;   /* process, comm or cgroup */
	uint16_t unit; /* enum work_unit */
};

DEFINE_DICT(contrasts, struct contrast_key, struct contrast);

void activity_add(struct activity *into, const struct activity *from);
void contrast_add(struct contrast *into, const struct contrast *from);
/* Whether nothing that was counted is negative, as in a damaged file it may be. */
bool contrast_is_sound(const struct contrast *contrast);
/* Adds the sums of one window, whose moments are still 0. */
void contrast_add_window(struct contrast *into, const struct contrast *window);

#define CONTRAST_LIMIT 16384

/* Beyond the limit, drops the half whose victims missed least. Returns 1 if so, 0 or -ENOMEM. */
int contrasts_prune(struct contrasts *contrasts);
