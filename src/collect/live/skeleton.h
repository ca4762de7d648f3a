/* SPDX-License-Identifier: BSD-2-Clause */
/* The generated skeleton, after the types that its variables have. */
#pragma once

#include <bpf/bpf.h>

#include "bpf/shared.h"

#include "cacheblame.skel.h"
