/* SPDX-License-Identifier: BSD-2-Clause */
#pragma once

#include "base/error.h"

/*
 * If root would have what this process lacks, says `lack` and asks whether to start again through
 * sudo. It returns only if the process stays as it is: true if it asked.
 */
bool offer_sudo(const struct cacheblame_error *lack);
