/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * libbpf has one log for the process. While a thread is inside a QUIET_LIBBPF scope, its messages
 * are dropped, unless CACHEBLAME_BPF_LOG is set. Those of the host's other threads go on as before.
 */
#pragma once

#include "base/util.h"

#define QUIET_LIBBPF CLEANUP(libbpf_log_resume) UNUSED bool muted_ = libbpf_log_mute()

/* Returns whether it did. */
bool libbpf_log_mute(void);
void libbpf_log_resume(const bool *muted);
