// SPDX-License-Identifier: BSD-2-Clause
#include "collect/live/target.h"

#include <bpf/bpf.h>
#include <signal.h>
#include <sys/syscall.h>

#include "collect/cgroup/choose.h"
#include "collect/cgroup/find.h"
#include "events/diagnose.h"

/* Each pass reaches one more generation at least, and nearly always all of them. */
#define MARK_PASSES 64

static int want(struct target *target, enum wanted_kind kind, uint64_t id,
		struct cacheblame_error *err)
{
	return array_append(&target->wanted, { .id = id, .kind = kind }) ? fail_no_memory(err) : 0;
}

/* Signal 0 only checks. It works where /proc hides other users' tasks or shows another namespace.
 */
static int want_task(struct target *target, enum wanted_kind kind, int id,
		     struct cacheblame_error *err)
{
	const char *noun = kind == WANTED_PID ? "process" : "thread";

	if (id <= 0)
		return fail_usage(err, "%d is not the id of a %s", id, noun);
	if (kill(id, 0) && errno == ESRCH)
		return with_remedy(err, fail(err, -ESRCH, "there is no %s %d", noun, id),
				   "try: ps -e%s   (the ids in use)",
				   kind == WANTED_PID ? "" : "L");
	if (kind == WANTED_PID && syscall(SYS_tgkill, id, id, 0) && errno == ESRCH)
		return with_remedy(err, fail(err, -ESRCH, "%d is a thread, not a process", id),
				   "try: `tids` %d", id);
	return want(target, kind, id, err);
}

static int want_cgroup(struct target *target, const struct cgroup_mount *mount, const char *spec,
		       struct warnings *warnings, struct cacheblame_error *err)
{
	struct cgroup_notice name = {};
	struct cgroup_found found;
	int ret = cgroup_find(mount, spec, &found, err);
	uint64_t *hash;

	if (ret == -ENOENT)
		cgroup_suggest_hierarchy("", mount, spec, err);
	if (ret)
		return ret;
	if (found.by_short_id &&
	    warnings_add(
		    warnings, "target-by-id",
		    "nothing here is called '%s', so that was taken for the start of a container's id, and selects %s",
		    spec, found.path))
		return fail_no_memory(err);
	name.parent_id = found.parent_id;
	snprintf(name.name, sizeof(name.name), "%s", strrchr(found.path, '/') + 1);
	hash = dict_get(&target->cgroups, found.path);
	if (!hash)
		return fail_no_memory(err);
	*hash = hash_cgroup_name(&name);
	return want(target, WANTED_CGROUP, found.id, err)
		       ?: want(target, WANTED_CGROUP_NAME, *hash, err);
}

static int want_comm(const char *comm, struct config *config, struct warnings *warnings,
		     struct cacheblame_error *err)
{
	size_t length = strnlen(comm, COMM_SIZE - 1);

	if (!length)
		return fail_usage(err, "the command name is empty");
	memcpy(config->comm, comm, length);
	memset(config->comm_mask, 0xff, length + 1);
	if (comm[length] &&
	    warnings_add(
		    warnings, "comm-shortened",
		    "the kernel keeps %d bytes of a name, so every process whose name starts with '%.*s' is measured",
		    COMM_SIZE - 1, COMM_SIZE - 1, comm))
		return fail_no_memory(err);
	return 0;
}

int target_resolve(struct target *target, const struct cacheblame_session_opts *opts,
		   const struct cgroup_mount *mount, struct config *config,
		   struct warnings *warnings, struct cacheblame_error *err)
{
	int ret = opts->comm ? want_comm(opts->comm, config, warnings, err) : 0;

	for (size_t i = 0; !ret && i < opts->nr_pids; i++)
		ret = want_task(target, WANTED_PID, opts->pids[i], err);
	for (size_t i = 0; !ret && i < opts->nr_tids; i++)
		ret = want_task(target, WANTED_TID, opts->tids[i], err);
	for (size_t i = 0; !ret && i < opts->nr_cgroups; i++)
		ret = want_cgroup(target, mount, opts->cgroups[i], warnings, err);

	config->by_pid = opts->nr_pids;
	config->by_tid = opts->nr_tids;
	config->by_cgroup = opts->nr_cgroups;
	config->by_comm = opts->comm;
	config->from_exec = opts->from_exec && config->by_pid;
	config->whole_machine = !target->wanted.len && !config->by_comm;
	return ret;
}

int target_install(const struct target *target, struct programs *programs,
		   struct cacheblame_error *err)
{
	const uint8_t present = 1;

	array_for_each(wanted, &target->wanted) {
		int ret = bpf_map_update_elem(programs->maps.wanted, wanted, &present, BPF_ANY);

		if (ret)
			return diagnose_bpf("hand the target to the BPF programs", ret, err);
	}
	return 0;
}

int target_mark_present_tasks(struct programs *programs, struct cacheblame_error *err)
{
	const struct config *config = &programs->config;

	if (!config->by_tid && (!config->by_pid || config->from_exec))
		return 0;
	for (int pass = 0; pass < MARK_PASSES; pass++) {
		int ret = programs_iterate_tasks(programs, ITER_MARK, err);

		if (ret || !programs->control->iter_found)
			return ret;
	}
	return 0;
}

int target_follow_cgroup(struct target *target, struct programs *programs,
			 const struct cgroup_notice *made, const char *path)
{
	uint64_t *hash = dict_find(&target->cgroups, path);
	const struct wanted id = { made->id, WANTED_CGROUP },
			    name = { hash_cgroup_name(made), WANTED_CGROUP_NAME };
	const uint64_t unknown = 0;
	const uint8_t present = 1;
	int ret;

	if (!hash || *hash == name.id)
		return 0;
	bpf_map_delete_elem(programs->maps.wanted, &(struct wanted){ *hash, WANTED_CGROUP_NAME });
	*hash = name.id;
	ret = bpf_map_update_elem(programs->maps.wanted, &name, &present, BPF_ANY)
		      ?: bpf_map_update_elem(programs->maps.wanted, &id, &present, BPF_ANY);
	for (uint32_t slot = 0; !ret && slot < CGROUP_VERDICTS; slot++)
		ret = bpf_map_update_elem(programs->maps.cgroup_verdicts, &slot, &unknown, BPF_ANY);
	__atomic_fetch_add(&programs->control->target_version, 1, __ATOMIC_RELAXED);
	programs->control->tasks_moved = true;
	return ret ?: 1;
}

void target_free(struct target *target)
{
	dict_free(&target->cgroups);
	array_free(&target->wanted);
}
