/* SPDX-License-Identifier: BSD-2-Clause */
/* A trial without --pause: it only watches, and names the neighbours that are worth one. */
#pragma once

#include "app/measure_options.h"
#include "output/output.h"

/* `victim` is for people, and `events` are those to watch. `per` is NULL unless it was given. */
int candidates_write(const struct output *out, const struct measure_settings *settings,
		     const char *victim, const char *events, const char *per,
		     struct cacheblame_error *err);
