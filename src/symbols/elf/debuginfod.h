/* SPDX-License-Identifier: BSD-2-Clause */
/* Debug files from the servers in DEBUGINFOD_URLS, through libdebuginfod if it is installed. */
#pragma once

#include "base/util.h"

struct debuginfod;

/* Returns NULL and the reason if nothing can be fetched. */
struct debuginfod *debuginfod_open(const char **why_not);
void debuginfod_close(struct debuginfod *debuginfod);
/* Returns a descriptor or -errno. It may wait for the network. */
int debuginfod_fetch(struct debuginfod *debuginfod, const char *build_id);
/* The errno of the first fetch that failed for another reason than an unknown file, or 0. */
int debuginfod_failure(const struct debuginfod *debuginfod);
