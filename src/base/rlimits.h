/* SPDX-License-Identifier: BSD-2-Clause */
/* The resource limits behind an errno. */
#pragma once

#include "base/util.h"

/* Fills `remedy` if a limit of this process accounts for `code`, a negative errno. */
bool limit_remedy(int code, char *remedy, size_t size);
/* Whether this many more can be opened. */
bool descriptors_are_free(size_t count);
