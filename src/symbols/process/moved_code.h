/* SPDX-License-Identifier: BSD-2-Clause */
/* No notice tells of mremap(), so only /proc can show that it put code where other code was. */
#pragma once

#include "symbols/process/address_space.h"

/* Whether thread `tid` has other code at `address` now than `span` says. */
bool moved_code_is_at(int tid, const struct mapping_span *span, uint64_t address);
