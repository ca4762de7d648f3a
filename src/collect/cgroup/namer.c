// SPDX-License-Identifier: BSD-2-Clause
#include "collect/cgroup/namer.h"

#include "base/clock.h"
#include "base/sysfile.h"
#include "collect/cgroup/labels.h"

#define LONGEST_GAP_NS (30 * NS_PER_S)

struct unnamed {
	uint64_t added_ns;
	uint64_t due_ns; /* for another look, whether or not the logs have changed */
};

static bool lacks_a_name(const struct cgroup_labels *labels)
{
	const char *name = labels->at[LABEL_CONTAINER];

	/* The mark is a guess, which a log that comes later corrects. */
	return (*labels->at[LABEL_POD_UID] && !*labels->at[LABEL_POD]) ||
	       (*labels->at[LABEL_CONTAINER_ID] && (!*name || streq(name, PAUSE_CONTAINER)));
}

int namer_add(struct namer *namer, const char *path)
{
	struct cgroup_labels labels;
	struct unnamed *unnamed;

	if (!cgroup_labels_parse(path, &namer->known, &labels) || *labels.below ||
	    !lacks_a_name(&labels))
		return 0;
	unnamed = dict_get(&namer->unnamed, path);
	if (unnamed)
		*unnamed = (struct unnamed){ .added_ns = now_ns() };
	return unnamed ? 0 : -ENOMEM;
}

/* It takes the host's PID namespace. OpenShift calls the program "pod". */
static bool runs_only_pause(const struct namer *namer, const char *directory)
{
	char comm[32];
	long pid;

	if (sysfile_read_long(&pid, "%s/cgroup.procs", directory) &&
	    sysfile_read_long(&pid, "%s/container/cgroup.procs", directory))
		return false;
	return sysfile_read(comm, sizeof(comm), "%s/proc/%ld/comm", namer->root ?: "", pid) == 0 &&
	       (streq(comm, "pause") || streq(comm, "pod"));
}

static bool is_alone_without_a_name(const struct namer *namer, const char *directory,
				    const struct cgroup_labels *own)
{
	CLEANUP(closedirp) DIR *pod = NULL;
	const struct dirent *entry;
	char path[2 * PATH_MAX + 4];

	snprintf(path, sizeof(path), "%s/..", directory);
	pod = opendir(path);
	while (pod && (entry = readdir(pod))) {
		struct cgroup_labels other;

		snprintf(path, sizeof(path), "/%s", entry->d_name);
		cgroup_labels_parse(path, &namer->known, &other);
		if (lacks_a_name(&other) &&
		    !streq(other.at[LABEL_CONTAINER_ID], own->at[LABEL_CONTAINER_ID]))
			return false;
	}
	return pod;
}

/* The pause container has no log, but for a moment after its start nor has any other. */
static bool is_pause(const struct namer *namer, const struct cgroup_mount *mount, const char *path,
		     const struct cgroup_labels *labels)
{
	const char *inside = path_below(path, mount->top);
	char directory[2 * PATH_MAX];

	if (!inside)
		return false;
	snprintf(directory, sizeof(directory), "%s%s", mount->directory, inside);
	return runs_only_pause(namer, directory) ||
	       (pod_logs_are_whole(&namer->logs, cgroup_mount_pod_logs(mount),
				   labels->at[LABEL_POD_UID]) &&
		is_alone_without_a_name(namer, directory, labels));
}

static int look_up(struct namer *namer, const char *path)
{
	struct cgroup_labels labels;
	const char *uid = labels.at[LABEL_POD_UID], *id = labels.at[LABEL_CONTAINER_ID];

	cgroup_labels_parse(path, NULL, &labels);
	if (*uid)
		return pod_logs_name(&namer->logs, uid, id, &namer->known);
	return container_state_name(&namer->state, namer->root ?: "", path, id, &namer->known);
}

/* A second pass, since it goes by what the first has left unnamed. */
static int conclude(struct namer *namer, const struct cgroup_mount *mount, struct unnamed *unnamed)
{
	const char *path = dict_key(&namer->unnamed, unnamed);
	uint64_t now = now_ns();
	struct cgroup_labels labels;
	const char *id = labels.at[LABEL_CONTAINER_ID];

	cgroup_labels_parse(path, &namer->known, &labels);
	if (!lacks_a_name(&labels)) {
		dict_remove(&namer->unnamed, unnamed);
		return 0;
	}
	unnamed->due_ns = now + MIN((now - unnamed->added_ns) / 4, LONGEST_GAP_NS);
	if (!*id || !*labels.at[LABEL_POD] || *labels.at[LABEL_CONTAINER] ||
	    !is_pause(namer, mount, path, &labels))
		return 0;
	return MIN(aliases_set(&namer->known, id, PAUSE_CONTAINER), 0);
}

int namer_look(struct namer *namer, const struct cgroup_mount *mount)
{
	uint64_t now = now_ns();
	int ret = 0, changed;

	if (!dict_len(&namer->unnamed))
		return 0;
	changed = pod_logs_read(&namer->logs, cgroup_mount_pod_logs(mount));
	if (changed < 0)
		return changed;
	dict_for_each_entry(path, unnamed, &namer->unnamed) {
		if (!ret && (changed || unnamed->due_ns <= now))
			ret = look_up(namer, path);
	}
	dict_for_each(unnamed, &namer->unnamed) {
		if (!ret && (changed || unnamed->due_ns <= now))
			ret = conclude(namer, mount, unnamed);
	}
	return ret;
}

static int add_visited(uint64_t id UNUSED, const char *path, void *namer)
{
	return namer_add(namer, path);
}

int namer_look_at_all(struct namer *namer, const struct cgroup_mount *mount)
{
	return cgroup_mount_walk(mount, add_visited, namer) ?: namer_look(namer, mount);
}

bool namer_lacks_logs(const struct namer *namer)
{
	struct cgroup_labels labels;

	dict_for_each_key(path, &namer->unnamed) {
		if (namer->logs.failure && cgroup_labels_parse(path, &namer->known, &labels) &&
		    *labels.at[LABEL_POD_UID] && !*labels.at[LABEL_POD])
			return true;
	}
	return false;
}

void namer_remove(struct namer *namer, const char *path)
{
	const struct unnamed *unnamed = dict_find(&namer->unnamed, path);

	if (unnamed)
		dict_remove(&namer->unnamed, unnamed);
}

void namer_free(struct namer *namer)
{
	aliases_free(&namer->known);
	dict_free(&namer->unnamed);
	pod_logs_free(&namer->logs);
	container_state_free(&namer->state);
}
