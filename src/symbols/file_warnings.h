/* SPDX-License-Identifier: BSD-2-Clause */
#pragma once

#include "base/warnings.h"
#include "symbols/file_cache.h"

/* Adds one warning for each thing that cost sampled files their names or lines. */
int file_warnings(const struct file_cache *cache, struct warnings *warnings);
