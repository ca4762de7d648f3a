// SPDX-License-Identifier: BSD-2-Clause
#include "trial/suspect.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/syscall.h>

#include "base/sysfile.h"
#include "collect/cgroup/choose.h"
#include "collect/cgroup/find.h"
#include "collect/cgroup/title.h"
#include "symbols/process/proc.h"

#define NARROWER \
	"name the processes or cgroups that do the work; cacheblame trial lists them without --pause"
#define TAKEN "is held by another trial, or named twice in this one"
#define TAKEN_REMEDY "wait for that trial to end, and name no suspect that is part of another"

static int refuse(const struct suspect *suspect, const struct member *member, const char *cause,
		  const char *remedy, struct cacheblame_error *err)
{
	char who[128] = "it";

	if (member)
		snprintf(who, sizeof(who), "process %d (%s)", member->pid, member->process.comm);
	return with_remedy(err,
			   fail(err, -EPERM, "will not pause %s: %s %s", suspect->name, who, cause),
			   "%s", remedy);
}

int member_signal(const struct member *member, int signal)
{
	return syscall(SYS_pidfd_send_signal, member->directory, signal, NULL, 0) ? -errno : 0;
}

const struct member *suspect_member(const struct suspect *suspect, pid_t pid)
{
	array_for_each(member, &suspect->members) {
		if (member->pid == pid)
			return member;
	}
	return NULL;
}

bool cgroup_is_frozen(const char *directory)
{
	char text[256];

	return !sysfile_read(text, sizeof(text), "%s/cgroup.events", directory) &&
	       strstr(text, "frozen 1");
}

/* It may not have finished freezing. */
static bool is_to_freeze(const char *directory)
{
	long freeze = 0;

	sysfile_read_long(&freeze, "%s/cgroup.freeze", directory);
	return freeze || cgroup_is_frozen(directory);
}

static bool is_paused(const struct suspect *suspect, pid_t pid)
{
	char directory[PATH_MAX], state[32];

	if (process_cgroup(pid, hierarchy_named(suspect->mounts, "v2"), directory) &&
	    is_to_freeze(directory))
		return true;
	if (process_cgroup(pid, hierarchy_named(suspect->mounts, "freezer"), directory) &&
	    !sysfile_read(state, sizeof(state), "%s/freezer.state", directory) &&
	    !streq(state, "THAWED"))
		return true;
	return !process_may_run(pid);
}

static int hold(const struct suspect *suspect, struct member *member, struct cacheblame_error *err)
{
	if (member->pid == 1)
		return refuse(suspect, member, "is init", NARROWER, err);
	if (member->process.kernel_thread)
		return refuse(suspect, member, "is a kernel thread", NARROWER, err);
	if (process_is_self_or_ancestor(member->pid))
		return refuse(suspect, member, "is cacheblame or one of its ancestors", NARROWER,
			      err);
	if (suspect->care != CARE_LOCKS)
		return 0;
	member->directory = proc_open(member->pid, O_RDONLY | O_DIRECTORY, ".");
	if (member->directory == -ENOENT || member->directory == -ESRCH)
		return 0;
	if (member->directory < 0)
		return fail_errno(err, member->directory, "cannot hold process %d", member->pid);
	if (flock(member->directory, LOCK_EX | LOCK_NB))
		return refuse(suspect, member, TAKEN, TAKEN_REMEDY, err);
	if (suspect->freezes)
		return 0;
	if (member_signal(member, 0) == -EPERM)
		return refuse(suspect, member, "is another user's", "run it with sudo", err);
	/* A debugger would take SIGSTOP for itself, and no SIGCONT would undo that. */
	if (process_status(member->pid, "TracerPid"))
		return refuse(suspect, member, "is being traced",
			      "detach its debugger, or name its cgroup", err);
	return 0;
}

static int admit(struct suspect *suspect, pid_t pid, struct cacheblame_error *err)
{
	struct process_stat process;
	struct member *member;

	if (!pid)
		return refuse(suspect, NULL, "has processes outside this PID namespace",
			      "run cacheblame on the host", err);
	if (suspect_member(suspect, pid) || !process_read(pid, &process))
		return 0;
	member = array_push(&suspect->members);
	if (!member)
		return fail_no_memory(err);
	*member = (struct member){ pid, process, -1, { { -1, -1 } } };
	return suspect->care != CARE_NONE ? hold(suspect, member, err) : 0;
}

static int list_cgroup(uint64_t id UNUSED, const char *directory, void *pids)
{
	char path[2 * PATH_MAX];

	snprintf(path, sizeof(path), "%s/cgroup.procs", directory);
	return pids_read(path, pids);
}

static int list_cgroups(const struct suspect *suspect, struct id_list *pids)
{
	struct cgroup_mount subtree = {};

	/* The walk then gives directories in place of paths from the root. */
	memcpy(subtree.directory, suspect->directory, PATH_MAX);
	memcpy(subtree.top, suspect->directory, PATH_MAX);
	return cgroup_mount_walk(&subtree, list_cgroup, pids);
}

static bool stays(const struct suspect *suspect, struct member *member,
		  const struct id_list *listed)
{
	uint64_t start_ticks = member->process.start_ticks;
	bool inside = suspect->pid;

	if (member->stopped.ends[0] >= 0)
		return true;
	array_for_each(pid, &listed->list)
		inside |= *pid == member->pid;
	return inside && process_read(member->pid, &member->process) &&
	       member->process.start_ticks == start_ticks;
}

int suspect_refresh(struct suspect *suspect, struct cacheblame_error *err)
{
	CLEANUP(array_free) struct id_list found = {};
	size_t kept = 0;
	int ret = 0;

	if (!suspect->pid && list_cgroups(suspect, &found) == -ENOMEM)
		return fail_no_memory(err);
	array_for_each(member, &suspect->members) {
		if (stays(suspect, member, &found))
			suspect->members.at[kept++] = *member;
		else
			closep(&member->directory);
	}
	suspect->members.len = kept;

	for (size_t parent = 0, next = 0; !ret;) {
		if (next < found.list.len)
			ret = admit(suspect, found.list.at[next++], err);
		else if (!suspect->pid || parent == suspect->members.len)
			break;
		else if (process_children(suspect->members.at[parent++].pid, &found))
			ret = fail_no_memory(err);
	}
	return ret;
}

int suspect_check(struct suspect *suspect, struct cacheblame_error *err)
{
	int ret = suspect_refresh(suspect, err);
	const struct member *head = suspect_member(suspect, suspect->pid);
	bool runs = false;

	if (ret)
		return ret;
	if (!suspect->members.len)
		return with_remedy(err,
				   fail(err, -ESRCH, "%s %s", suspect->name,
					suspect->pid ? "has exited" : "has no processes"),
				   NARROWER);
	for (size_t i = 0; i < (head ? 1 : suspect->members.len) && !runs; i++)
		runs = !is_paused(suspect, suspect->members.at[i].pid);
	/* One that has exited just now does not run either. */
	if (!runs && process_read(suspect->members.at[0].pid, &(struct process_stat){}))
		return refuse(suspect, NULL, "is already stopped or frozen",
			      "resume it first; the trial would otherwise undo another's pause",
			      err);
	return 0;
}

const struct cgroup_mount *suspect_cpu_hierarchy(const struct suspect *suspect)
{
	return hierarchy_named(suspect->mounts, "cpu") ?: hierarchy_named(suspect->mounts, "v2");
}

static int open_process(struct suspect *suspect, struct cacheblame_error *err)
{
	uint64_t pid, leader;

	if (parse_number(suspect->name, 1, INT_MAX, &pid, NULL))
		return fail_usage(err, "%s is not the id of a process", suspect->name);
	suspect->pid = (pid_t)pid;
	leader = process_status(suspect->pid, "Tgid");
	if (!leader)
		return with_remedy(err, fail(err, -ESRCH, "there is no process %d", suspect->pid),
				   "try: ps -e   (the ids in use)");
	if (leader != pid)
		return with_remedy(err,
				   fail(err, -ESRCH, "%d is a thread, which cannot be paused alone",
					suspect->pid),
				   "try: --pause %d", (int)leader);
	return admit(suspect, suspect->pid, err);
}

static int open_cgroup(struct suspect *suspect, const char *hierarchy, const char *pod_logs,
		       struct cacheblame_error *err)
{
	const struct cacheblame_session_opts opts = { .cgroups = &suspect->name,
						      .nr_cgroups = 1,
						      .cgroup_hierarchy = hierarchy,
						      .pod_logs = pod_logs };
	const struct cgroup_mount *cpu = suspect_cpu_hierarchy(suspect);
	struct cgroup_found found;
	int ret = cgroup_mount_choose("", &opts, &suspect->mount, err)
			  ?: cgroup_find(&suspect->mount, suspect->name, &found, err);

	if (ret)
		return ret;
	if (found.by_short_id)
		return refuse(suspect, NULL,
			      "is no name here, and may start a container's id by chance",
			      "give the container's name, or more of its id", err);
	if (!found.parent_id || !cgroup_directory(&suspect->mount, found.path, suspect->directory))
		return refuse(suspect, NULL, "is the root cgroup", NARROWER, err);
	suspect->lock = open(suspect->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (suspect->lock < 0)
		return fail_errno(err, -errno, "cannot open %s", suspect->directory);
	if (suspect->care == CARE_LOCKS && flock(suspect->lock, LOCK_EX | LOCK_NB))
		return refuse(suspect, NULL, TAKEN, TAKEN_REMEDY, err);
	suspect->freezes = !faccessat(suspect->lock, "cgroup.freeze", W_OK, AT_EACCESS);
	if (cpu && cpu->hierarchy_id == suspect->mount.hierarchy_id)
		snprintf(suspect->sibling, PATH_MAX, "%.*s/cacheblame-stand-in-%llu",
			 (int)(strrchr(suspect->directory, '/') - suspect->directory),
			 suspect->directory, (unsigned long long)found.id);
	return 0;
}

int suspect_open(struct suspect *suspect, const char *name, const char *hierarchy,
		 const char *pod_logs, const struct cgroup_mounts *mounts, enum care care,
		 struct cacheblame_error *err)
{
	/* The id of a pod or a container may have no letter. No pid is as long. */
	bool is_number = !name[strspn(name, "0123456789")] && !cgroup_is_as_long_as_id(name);

	*suspect = (struct suspect){ .name = name, .mounts = mounts, .lock = -1, .care = care };
	if (!proc_is_ours())
		return refuse(
			suspect, NULL, "cannot be checked, since /proc is of another PID namespace",
			"mount this namespace's own /proc, as unshare --mount-proc does", err);
	return (is_number ? open_process(suspect, err)
			  : open_cgroup(suspect, hierarchy, pod_logs, err))
		       ?: suspect_check(suspect, err);
}

void suspect_close(struct suspect *suspect)
{
	if (!take(suspect->name))
		return;
	array_for_each(member, &suspect->members)
		closep(&member->directory);
	array_free(&suspect->members);
	closep(&suspect->lock);
}
