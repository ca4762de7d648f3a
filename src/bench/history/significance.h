/* SPDX-License-Identifier: BSD-2-Clause */
#pragma once

#include "bench/history/trend.h"

/* Judges the last of two points or more against the one before. */
void trend_judge_last(struct metric_trend *trend);
