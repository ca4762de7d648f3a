/* SPDX-License-Identifier: BSD-2-Clause */
/* Choosing among the presets and events of this machine. */
#pragma once

#include "tui/widgets/field.h"

/* Replaces `events`, a list as for -e, unless the user goes back: then it returns false. */
bool event_menu(struct field *events);
