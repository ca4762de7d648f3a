/* SPDX-License-Identifier: BSD-2-Clause */
/* A snapshot as the library's users see it: grouped, and behind accessors. */
#pragma once

#include "analysis/delays.h"
#include "analysis/victims.h"
#include "collect/rows.h"

struct cacheblame_snapshot {
	struct snapshot *model;
	enum cacheblame_by by;
	struct rows rows;
	struct victims *victims[EVENT_LIMIT]; /* each is NULL until it is asked for */
	struct delays delays;		      /* empty until then */
};

/* Takes over `model`, also when it fails and returns NULL. */
struct cacheblame_snapshot *view_new(struct snapshot *model, enum cacheblame_by by);

struct cacheblame_figure view_figure(struct figure figure);
