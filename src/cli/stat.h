/* SPDX-License-Identifier: BSD-2-Clause */
/* What stat_command.run() takes, for a command that hands its work to `stat`. */
#pragma once

#include "app/destination.h"
#include "app/measure_options.h"

struct stat_settings {
	struct measure_settings measure;
	struct output_settings output;
	uint64_t interval_ns;
	uint64_t interval_count;
};
