/* SPDX-License-Identifier: BSD-2-Clause */
/* Sources of noise that belong to the whole machine. They are named, and never changed. */
#pragma once

#include "base/cpu_list.h"
#include "output/must.h"

/* `root` is where sysfs and procfs are; "" for the running system. */
void noise_check_cpus(const char *root, const struct cpu_list *cpus, struct warnings *warnings);

/* How many other tasks want a CPU. A zeroed one has seen nothing. */
struct crowd {
	size_t looks;
	size_t tasks;
};

/* Call it between runs, when the caller is the only task of its own that runs. */
void crowd_look(const char *root, struct crowd *crowd);
void crowd_warn(const char *root, const struct crowd *crowd, struct warnings *warnings);
