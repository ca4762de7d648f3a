/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A command under callgrind, and the profile that comes of it.
 *
 * Open it, launch `valgrind.argv`, call dump_watch_update() until that ends, and take the profile.
 */
#pragma once

#include "app/launch.h"
#include "profile/profile.h"
#include "simulate/watch.h"

struct simulation_settings {
	bool enabled;
	struct cache_model model; /* 0 stands for the usual size */
	uint64_t max_depth;	  /* likewise */
};

/* Fills a struct simulation_settings. */
extern const struct option_group simulation_options;

/* A zeroed one is closed. */
struct simulation {
	struct simulation_settings settings;
	struct simulated_events events;
	struct valgrind valgrind;
	struct dump_watch watch;
	char depth_option[48];
};

/* Refuses the other options without --simulate. */
int simulation_check(const struct simulation_settings *settings, struct cacheblame_error *err);
/* `events` may be NULL. Borrows `command`. Close it whether or not this fails. */
int simulation_open(struct simulation *simulation, const struct simulation_settings *settings,
		    const char *events, char *const *command, const char *user,
		    struct cacheblame_error *err);
void simulation_close(struct simulation *simulation);

/* Of the dumps so far. The caller fills in the times. */
int simulation_profile(struct simulation *simulation, bool debuginfod, struct profile **built,
		       struct cacheblame_error *err);
