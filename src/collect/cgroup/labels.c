// SPDX-License-Identifier: BSD-2-Clause
#include "collect/cgroup/labels.h"

#define UUID_LENGTH 36
/* A static pod's UID is a hash of its manifest. */
#define HASH_LENGTH 32

const char *const cgroup_label_names[] = {
	[LABEL_UNIT] = "unit",
	[LABEL_CONTAINER_ID] = "container_id",
	[LABEL_RUNTIME] = "runtime",
	[LABEL_POD_UID] = "pod_uid",
	[LABEL_QOS_CLASS] = "qos_class",
	[LABEL_NAMESPACE] = "namespace",
	[LABEL_POD] = "pod",
	[LABEL_CONTAINER] = "container",
};

/* What stands before a container's id. The runtimes' monitors, such as crio-conmon-, are absent. */
static const struct {
	const char *prefix;
	const char *runtime;
} containers[] = {
	{ "docker-", "docker" },
	{ "cri-containerd-", "containerd" },
	{ "containerd-", "containerd" },
	{ "nerdctl-", "containerd" },
	{ "crio-", "cri-o" },
	{ "libpod-", "podman" },
	{ "libpod-payload-", "podman" },
	{ "", "" },
};

struct label_parser {
	struct cgroup_labels *labels;
	char parent[NAME_MAX + 1];
	const char *rest;      /* of the path, after the name that is being read */
	const char *qos_class; /* NULL until the path has entered the kubelet's tree */
};

static void set(struct label_parser *walk, enum cgroup_label label, const char *text, size_t length)
{
	snprintf(walk->labels->at[label], sizeof(walk->labels->at[label]), "%.*s", (int)length,
		 text);
}

static bool ends_with(const char *name, const char *suffix)
{
	size_t length = strlen(name);

	return length > strlen(suffix) && streq(name + length - strlen(suffix), suffix);
}

static void note_unit(struct label_parser *walk, const char *name)
{
	static const char *const kinds[] = { ".service", ".scope", ".socket", ".mount", ".swap" };

	/* A container may run a systemd of its own, whose units the host does not know. */
	if (walk->labels->at[LABEL_CONTAINER_ID][0])
		return;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		/* systemd puts an underscore before a name that could clash with the kernel's
		 * files. */
		if (ends_with(name, kinds[i]))
			set(walk, LABEL_UNIT, name + (name[0] == '_'), NAME_MAX);
	}
}

static void note_pod(struct label_parser *walk, const char *name)
{
	const char *marker = strstr(name, "-pod");
	const char *uid = marker ? marker + strlen("-pod") : after_prefix(name, "pod");
	size_t length = uid ? strspn(uid, HEX_DIGITS "-_") : 0;

	if (strstr(name, "kubepods"))
		walk->qos_class = "guaranteed";
	if (!walk->qos_class)
		return;
	if (streq(name, "burstable") || strstr(name, "kubepods-burstable"))
		walk->qos_class = "burstable";
	if (streq(name, "besteffort") || strstr(name, "kubepods-besteffort"))
		walk->qos_class = "besteffort";
	if ((length != UUID_LENGTH && length != HASH_LENGTH) ||
	    (uid[length] && !after_prefix(uid + length, ".slice")))
		return;

	/* A container around the pod is its node, as with kind, and not one of its own. */
	set(walk, LABEL_CONTAINER_ID, "", 0);
	set(walk, LABEL_CONTAINER, "", 0);
	set(walk, LABEL_RUNTIME, "", 0);
	set(walk, LABEL_QOS_CLASS, walk->qos_class, NAME_MAX);
	set(walk, LABEL_POD_UID, uid, length);
	walk->labels->below = walk->rest;
	for (char *at = walk->labels->at[LABEL_POD_UID]; (at = strchr(at, '_'));)
		*at = '-';
}

static const char *runtime_of_parent(const char *parent)
{
	if (streq(parent, "docker"))
		return "docker";
	/* containerd names the directory after its namespace. */
	return streq(parent, "k8s.io") || streq(parent, "default") ? "containerd" : "";
}

static void note_container(struct label_parser *walk, const char *name)
{
	/* Told to use systemd's names without systemd, containerd makes SLICE:PREFIX:ID one name.
	 */
	const char *colon = strchr(name, ':');
	char scope[NAME_MAX + 1];

	snprintf(scope, sizeof(scope), "%s", colon ? colon + 1 : name);
	for (char *at = scope; (at = strchr(at, ':'));)
		*at = '-';

	for (size_t i = 0; i < ARRAY_SIZE(containers); i++) {
		const char *id = after_prefix(scope, containers[i].prefix);
		const char *runtime = containers[i].runtime;

		if (!id || strspn(id, HEX_DIGITS) != CONTAINER_ID_LENGTH ||
		    (id[CONTAINER_ID_LENGTH] && !streq(id + CONTAINER_ID_LENGTH, ".scope")))
			continue;
		walk->labels->below = walk->rest;
		set(walk, LABEL_CONTAINER, "", 0);
		set(walk, LABEL_CONTAINER_ID, id, CONTAINER_ID_LENGTH);
		set(walk, LABEL_RUNTIME, *runtime ? runtime : runtime_of_parent(walk->parent),
		    NAME_MAX);
	}
}

/* LXC's containers, and so LXD's and Incus's, have no ids: the path has the name itself. */
static void note_lxc(struct label_parser *walk, const char *name)
{
	bool is_below_lxc = streq(walk->parent, "lxc") || streq(walk->parent, "lxc.payload");
	const char *container = is_below_lxc ? name : after_prefix(name, "lxc.payload.");

	if (!container || !*container || walk->labels->at[LABEL_CONTAINER_ID][0])
		return;
	walk->labels->below = walk->rest;
	set(walk, LABEL_RUNTIME, "lxc", NAME_MAX);
	set(walk, LABEL_CONTAINER, container, NAME_MAX);
}

static void note_aliases(struct label_parser *walk, const struct aliases *aliases)
{
	const char *pod = aliases_get(aliases, walk->labels->at[LABEL_POD_UID]);
	const char *container = aliases_get(aliases, walk->labels->at[LABEL_CONTAINER_ID]);
	const char *slash = pod ? strchr(pod, '/') : NULL;

	if (slash) {
		set(walk, LABEL_NAMESPACE, pod, slash - pod);
		set(walk, LABEL_POD, slash + 1, NAME_MAX);
	}
	if (container)
		set(walk, LABEL_CONTAINER, container, NAME_MAX);
}

bool cgroup_labels_parse(const char *path, const struct aliases *aliases,
			 struct cgroup_labels *labels)
{
	struct label_parser walk = { .labels = labels };

	for (int label = 0; label < CGROUP_LABELS; label++)
		labels->at[label][0] = '\0';
	labels->below = "";
	while (path && *path == '/') {
		size_t length = strcspn(++path, "/");
		char name[NAME_MAX + 1];

		snprintf(name, sizeof(name), "%.*s", (int)length, path);
		walk.rest = path + length;
		note_unit(&walk, name);
		note_pod(&walk, name);
		note_container(&walk, name);
		note_lxc(&walk, name);
		memcpy(walk.parent, name, sizeof(name));
		path += length;
	}
	note_aliases(&walk, aliases);
	return labels->at[LABEL_UNIT][0] || labels->at[LABEL_CONTAINER_ID][0] ||
	       labels->at[LABEL_POD_UID][0] || labels->at[LABEL_CONTAINER][0];
}

bool has_container_id(const char *text, const char *prefix)
{
	if (prefix[strspn(prefix, HEX_DIGITS)])
		return false;
	for (const char *at = text; *at; at += MAX(strspn(at, HEX_DIGITS), 1)) {
		if (strspn(at, HEX_DIGITS) == CONTAINER_ID_LENGTH && after_prefix(at, prefix))
			return true;
	}
	return false;
}
