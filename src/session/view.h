/* SPDX-License-Identifier: BSD-2-Clause */
/* A snapshot as the library's users see it: grouped, and behind accessors. */
#pragma once

#include "collect/snapshot.h"

/* Takes over `model`, also when it fails and returns NULL. */
struct cacheblame_snapshot *view_new(struct snapshot *model, enum cacheblame_by by);
