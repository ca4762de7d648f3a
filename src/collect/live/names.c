// SPDX-License-Identifier: BSD-2-Clause
#include "collect/live/names.h"

struct task_key {
	uint64_t start_ns;
	uint64_t thread_start_ns;
	int pid;
	int tid;
};

struct task_name {
	uint64_t time_ns;
	uint32_t learnt_in; /* generation */
	char comm[COMM_SIZE];
};

int names_owner(struct owner_names *names, const struct process_key *process, struct owner *owner)
{
	static const enum cacheblame_kind kinds[] = {
		[PROCESS_TASK] = CACHEBLAME_KIND_TASK,
		[PROCESS_IDLE] = CACHEBLAME_KIND_IDLE,
		[PROCESS_OVERFLOW] = CACHEBLAME_KIND_OVERFLOW,
		[PROCESS_MIGRATION] = CACHEBLAME_KIND_MIGRATION,
		[PROCESS_THROTTLE] = CACHEBLAME_KIND_THROTTLE,
		[PROCESS_UNSAMPLED] = CACHEBLAME_KIND_OVERFLOW,
	};

	*owner = owner_of_kind(kinds[process->kind]);
	if (process->kind != PROCESS_TASK)
		return 0;
	owner->pid = process->pid;
	owner->start_ns = process->start_ns;
	owner->cgroup = cgroup_names_path(&names->cgroups, process->cgroup_id);
	return owner->cgroup ? 0 : -ENOMEM;
}

static struct task_key key_of(const struct owner *owner)
{
	return (struct task_key){ owner->start_ns, owner->thread_start_ns, owner->pid, owner->tid };
}

int names_learn(struct owner_names *names, const struct owner *owner, const char comm[COMM_SIZE],
		uint64_t time_ns)
{
	struct task_key key = key_of(owner);
	struct task_name *name;

	if (owner->kind != CACHEBLAME_KIND_TASK)
		return 0;
	name = dict_get(&names->tasks, &key);
	if (!name)
		return -ENOMEM;
	name->learnt_in = names->generation;
	if (time_ns >= name->time_ns) {
		name->time_ns = time_ns;
		memcpy(name->comm, comm, COMM_SIZE - 1);
	}
	return 0;
}

static const char *find_name(const struct owner_names *names, const struct owner *owner)
{
	struct task_key key = key_of(owner);
	const struct task_name *name = dict_find(&names->tasks, &key);

	return name ? name->comm : NULL;
}

bool names_apply(struct owner *owner, void *names)
{
	struct owner process = owner_reduce(owner, CACHEBLAME_BY_PROCESS);

	if (owner->kind != CACHEBLAME_KIND_TASK)
		return true;
	/* Contrasts bring names of their own, since they outlast a sweep, or stand for a name. */
	owner->comm = find_name(names, &process) ?: owner->comm;
	if (owner->tid != NO_ID || owner->thread_start_ns)
		owner->thread_comm = find_name(names, owner);
	return true;
}

void names_keep(struct owner_names *names, const struct owner *owner)
{
	struct owner process = owner_reduce(owner, CACHEBLAME_BY_PROCESS);
	const struct task_key keys[] = { key_of(&process), key_of(owner) };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		struct task_name *name = dict_find(&names->tasks, &keys[i]);

		if (name)
			name->learnt_in = names->generation;
	}
}

void names_sweep_tasks(struct owner_names *names)
{
	dict_for_each(name, &names->tasks) {
		if (name->learnt_in != names->generation)
			dict_remove(&names->tasks, name);
	}
	names->generation++;
}

void names_sweep(struct owner_names *names, bool keep_tasks)
{
	cgroup_names_sweep(&names->cgroups);
	if (!keep_tasks)
		names_sweep_tasks(names);
}

void names_free(struct owner_names *names)
{
	cgroup_names_free(&names->cgroups);
	dict_free(&names->tasks);
}
