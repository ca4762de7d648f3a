// SPDX-License-Identifier: BSD-2-Clause
#include "collect/cgroup/pod_logs.h"

#include "collect/cgroup/labels.h"

#define LOG_SUFFIX ".log"
/* The kubelet cuts a long name, and with it the id, of which it too needs this much. */
#define SHORTEST_CUT_ID 6

struct container_log {
	char pod[ALIAS_LIMIT + 1]; /* NAMESPACE/POD */
	char name[ALIAS_LIMIT + 1];
};

/* Each takes the name of an entry apart in place, and passes over one that is not the kubelet's. */
typedef int add_entry_fn(struct pod_logs *logs, char *entry);

/* Kubernetes allows no underscore in a name. */
static int add_pod(struct pod_logs *logs, char *entry)
{
	char *first = strchr(entry, '_'), *last = strrchr(entry, '_');

	if (!first || first == entry || last <= first + 1)
		return 0;
	*first = '/';
	*last = '\0';
	return MIN(aliases_set(&logs->pods, last + 1, entry), 0);
}

static int add_log(struct pod_logs *logs, char *entry)
{
	bool is_cut = strlen(entry) == NAME_MAX;
	const char *pod = strsep(&entry, "_"), *namespace = strsep(&entry, "_");
	char *dash = entry ? strrchr(entry, '-') : NULL;
	size_t length = dash ? strspn(dash + 1, HEX_DIGITS) : 0;
	struct container_log *log;

	if (!dash || dash == entry || !*pod || !*namespace ||
	    !streq(dash + 1 + length, LOG_SUFFIX) ||
	    length < (is_cut ? SHORTEST_CUT_ID : CONTAINER_ID_LENGTH))
		return 0;
	dash[0] = dash[1 + length] = '\0';
	log = dict_get(&logs->logs, dash + 1);
	if (!log)
		return -ENOMEM;
	snprintf(log->pod, sizeof(log->pod), "%s/%s", namespace, pod);
	snprintf(log->name, sizeof(log->name), "%s", entry);
	return 0;
}

static int list(struct pod_logs *logs, const char *path, add_entry_fn *add)
{
	CLEANUP(closedirp) DIR *directory = opendir(path);
	const struct dirent *entry;
	int ret = directory ? 0 : -errno;

	while (directory && !ret && (entry = readdir(directory))) {
		char name[NAME_MAX + 1];

		snprintf(name, sizeof(name), "%s", entry->d_name);
		ret = add(logs, name);
	}
	return ret;
}

int pod_logs_read(struct pod_logs *logs, const char *directory)
{
	char path[PATH_MAX + sizeof("/containers")];
	bool changed = false;

	snprintf(path, sizeof(path), "%s/pods", directory);
	if (file_stamp_renew(&logs->pods_stamp, path) || logs->failure || !logs->pods_stamp.inode) {
		aliases_free(&logs->pods);
		logs->failure = list(logs, path, add_pod);
		changed = !logs->failure;
	}
	snprintf(path, sizeof(path), "%s/containers", directory);
	if (file_stamp_renew(&logs->logs_stamp, path)) {
		dict_free(&logs->logs);
		if (list(logs, path, add_log) == -ENOMEM)
			return -ENOMEM;
		changed = true;
	}
	return logs->failure == -ENOMEM ? -ENOMEM : changed;
}

/* A part of an id is believed only of a log of the right pod. */
static const struct container_log *find_log(const struct pod_logs *logs, const char *pod,
					    const char *id)
{
	const struct container_log *log = dict_find(&logs->logs, id);

	for (size_t length = strlen(id); !log && pod && length > SHORTEST_CUT_ID;) {
		log = dict_find(&logs->logs, id, --length);
		if (log && !streq(log->pod, pod))
			log = NULL;
	}
	return log;
}

int pod_logs_name(const struct pod_logs *logs, const char *uid, const char *id,
		  struct aliases *aliases)
{
	const char *pod = aliases_get(&logs->pods, uid);
	const struct container_log *log = find_log(logs, pod, id);

	/* pods/ can be configured away, and containers/ cannot. */
	if (aliases_set(aliases, uid, pod ?: log ? log->pod : NULL) < 0)
		return -ENOMEM;
	return log ? MIN(aliases_set(aliases, id, log->name), 0) : 0;
}

static bool has_log(const struct pod_logs *logs, const char *pod, const char *container)
{
	dict_for_each(log, &logs->logs) {
		if (streq(log->pod, pod) && (!container || streq(log->name, container)))
			return true;
	}
	return false;
}

bool pod_logs_are_whole(const struct pod_logs *logs, const char *directory, const char *uid)
{
	const char *pod = aliases_get(&logs->pods, uid);
	CLEANUP(closedirp) DIR *folder = NULL;
	char path[PATH_MAX + 3 * NAME_MAX];
	const struct dirent *entry;

	if (!pod || !has_log(logs, pod, NULL))
		return false;
	snprintf(path, sizeof(path), "%s/pods/%.*s_%s_%s", directory, (int)strcspn(pod, "/"), pod,
		 strchr(pod, '/') + 1, uid);
	folder = opendir(path);
	/* CRI-O keeps the pause container's own log there, as ID.log. */
	while (folder && (entry = readdir(folder))) {
		if (!strchr(entry->d_name, '.') && !has_log(logs, pod, entry->d_name))
			return false;
	}
	return folder;
}

void pod_logs_free(struct pod_logs *logs)
{
	aliases_free(&logs->pods);
	dict_free(&logs->logs);
}
