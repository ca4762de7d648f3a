/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Taking fewer stacks while the loader is behind. The programs decide that by themselves, since a
 * loader that gets no CPU cannot lengthen a period either.
 */
#pragma once

#include "bpf/maps.h"

/* `stream` is a sampler, or WAIT_STREAM. Returns the weight to record with a stack, or 0. */
__u64 thin_weight(__u32 stream, __u64 weight);
