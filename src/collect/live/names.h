/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Who the programs' ids stand for. Figures are summed under nameless owners, and get their names
 * when a snapshot is taken, so that a process has one row, under its last name.
 */
#pragma once

#include "bpf/shared.h"
#include "collect/cgroup/names.h"
#include "collect/owner.h"

/* A zeroed one is empty. */
struct owner_names {
	struct cgroup_names cgroups;
	DICT(struct task_key, struct task_name) tasks;
	uint32_t generation;
};

/* The nameless owner of a process. Its cgroup is valid until the next call here. */
int names_owner(struct owner_names *names, const struct process_key *process, struct owner *owner);

/*
 * Offers the name that the process, or the thread if `owner` has a tid, had at `time_ns`. The
 * latest one is kept. A name of unknown age has time 0.
 */
int names_learn(struct owner_names *names, const struct owner *owner, const char comm[COMM_SIZE],
		uint64_t time_ns);
/* Gives `owner` its names, which `names` goes on owning. Serves as an owner_filter_fn. */
bool names_apply(struct owner *owner, void *names);

/* Has the names of the process and the thread outlast the next sweep. */
void names_keep(struct owner_names *names, const struct owner *owner);
/* Each forgets what has not been in use since the last call. */
void names_sweep_tasks(struct owner_names *names);
void names_sweep(struct owner_names *names, bool keep_tasks);
void names_free(struct owner_names *names);
