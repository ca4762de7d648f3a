/* SPDX-License-Identifier: BSD-2-Clause */
/* The page at /metrics, as a pure function of the model. docs/serve.md lists the metrics. */
#pragma once

#include "serve/metrics/model.h"

/* The caller checks `file`. */
void page_write(FILE *file, const struct model *model);
/* The part of it that has series for each cgroup and command name. */
void page_write_series(FILE *file, const struct model *model);
/* And the part for pairs of cgroups. */
void page_write_pairs(FILE *file, const struct model *model);
