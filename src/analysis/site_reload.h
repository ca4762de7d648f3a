/* SPDX-License-Identifier: BSD-2-Clause */
/* The reload of each wait site, for one event. */
#pragma once

#include "analysis/victims.h"
#include "profile/profile.h"

/* Borrows from the profile. A zeroed one is empty. */
struct site_reloads {
	struct victims victims; /* by process */
	DICT(const struct wait_sum *, uint64_t) sites;
};

/*
 * A site's reload is its misses above its process's warm rate, and is never negative. Over many
 * thinly sampled sites, noise alone would then add up to a large reload. So where a process's
 * sites claim more than the process had, each gives up the same multiple of its sampling error.
 */
int site_reloads_estimate(struct site_reloads *reloads, const struct profile *profile,
			  size_t event);
void site_reloads_free(struct site_reloads *reloads);

struct figure site_reload_of(const struct site_reloads *reloads, const struct owner *owner,
			     const struct wait_sum *wait);
/* That of all the owner's sites. */
enum figure_state site_reload_state(const struct site_reloads *reloads, const struct owner *owner);
