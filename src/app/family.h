/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A child of the tool, with its descendants in the tool's process group. The group itself cannot be
 * signalled, since the caller's script and the rest of a pipeline are in it too.
 */
#pragma once

#include <sys/types.h>

/*
 * As a terminal would: each process that exists at one instant gets the signal, and none that a
 * handler of it starts. Those that were stopped are continued, so that they can act on it. None is
 * left stopped if the tool is killed meanwhile.
 */
void family_signal(pid_t head, int signal);
