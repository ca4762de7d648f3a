/* SPDX-License-Identifier: BSD-2-Clause */
/* Reading back what `bench --format json` wrote. */
#pragma once

#include "bench/results.h"

/* Whether the file opens as JSON does. Takes nothing from a pipe. */
bool looks_like_json(const char *path);
/* Free `bench` whether or not this fails. */
int bench_load(const char *path, struct bench *bench, struct cacheblame_error *err);
