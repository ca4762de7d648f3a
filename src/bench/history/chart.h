/* SPDX-License-Identifier: BSD-2-Clause */
#pragma once

#include "bench/history/trend.h"

/* As inline SVG: the medians, the range of the runs behind each, and the significant changes. */
void chart_write(FILE *file, const struct trend *trend);
