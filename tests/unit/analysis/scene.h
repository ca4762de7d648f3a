/* SPDX-License-Identifier: BSD-2-Clause */
/* A seeded simulation of a server and its neighbours on one cache, slot by slot. */
#pragma once

#include "analysis/victims.h"
#include "tests/unit/profile/made.h"

#define SCENE_WEB made_process(100, "web", "/web.service")
#define SCENE_HOG made_process(200, "hog", "/batch jobs/hog")
#define SCENE_BYSTANDER made_process(300, "bystander", "/log.service")

enum presence_pattern {
	ABSENT,
	COMES_AND_GOES, /* about every 80 ms */
	STEADY,
	WITH_SURGES, /* whenever the server's own misses surge */
};

struct scene {
	uint64_t seed;
	enum presence_pattern hog;
	enum presence_pattern bystander; /* has a fiftieth of the hog's misses, and no effect */
	double harm;			 /* the hog adds this many times the server's own misses */
	double lingers;			 /* the share of that which is left after each quiet slot */
	double surge;			 /* as `harm`, in phases of the server's own */
	double drift;			 /* likewise, by the end */
	double crowded; /* the share of the time at the end in which ten busier processes run */
	enum work_unit unit;
};

/* The server's misses and CPU time that the hog added, as shares of those with and without it. */
struct scene_truth {
	double share;
	double slowdown;
};

/* Ten seconds, as a profile of made_profile()'s events without samples. `truth` may be NULL. */
struct profile *scene_play(struct scene scene, struct scene_truth *truth);
/* The server's row for a neighbour, by its name. A zeroed one if there is none. */
struct evictor scene_verdict(const struct snapshot *snapshot, enum cacheblame_by by,
			     struct owner neighbour);
/* The server ran for a second, and waited `ms` more for a CPU that `holder` had. */
void scene_delay(struct snapshot *snapshot, struct owner holder, uint64_t ms);
