/* SPDX-License-Identifier: BSD-2-Clause */
#pragma once

#include "bench/history/trend.h"

/* What page/trend_chart.js draws: the medians, the quartiles and the significant changes. */
json_t *trend_chart_to_json(const struct metric_trend *trend);
