/* SPDX-License-Identifier: BSD-2-Clause */
#pragma once

#include "bench/history/trend.h"

/* As inline SVG: the medians, the quartiles behind each, and the significant changes. */
void chart_write(FILE *file, const struct metric_trend *trend);
