/* SPDX-License-Identifier: BSD-2-Clause */
#pragma once

#include "bench/history/trend.h"

/* As a table, JSON, CSV or an HTML page. Returns 0 or -ENOMEM. */
int history_write(const struct bench_history *history, const struct output *out);
