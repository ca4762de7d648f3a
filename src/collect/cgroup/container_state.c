// SPDX-License-Identifier: BSD-2-Clause
#include "collect/cgroup/container_state.h"

#include <fcntl.h>
#include <jansson.h>
#include <pwd.h>
#include <sys/stat.h>

#include "collect/cgroup/file_stamp.h"

/* Podman's list takes some 700 bytes for each container. */
#define LARGEST_STATE_FILE (8 * MIB)

struct podman_list {
	struct file_stamp stamp;
	struct aliases names;
};

struct name_search {
	struct container_state *state;
	const char *root;
	const char *id;
	struct aliases *aliases;
};

/* A user may have put anything there, so this waits for no pipe and opens no device. */
static json_t *read_json(const char *path)
{
	CLEANUP(closep) int place = open(path, O_PATH | O_CLOEXEC);
	CLEANUP(fclosep) FILE *file = NULL;
	struct stat status;
	char same[32];

	if (place < 0 || fstat(place, &status) || !S_ISREG(status.st_mode) || !status.st_size ||
	    (uint64_t)status.st_size > LARGEST_STATE_FILE)
		return NULL;
	snprintf(same, sizeof(same), "/proc/self/fd/%d", place);
	file = fopen(same, "re");
	return file ? json_loadf(file, 0, NULL) : NULL;
}

/* With a slash, a container could pass for a pod. */
static int offer(struct aliases *aliases, const char *id, const char *name)
{
	return id && name && !strchr(name, '/') ? aliases_set(aliases, id, name) : 0;
}

/* These return 1 if they have named it, 0 or -ENOMEM. */

static int ask_docker(const struct name_search *search, const char *home, const char *data)
{
	CLEANUP(json_decrefp) json_t *config = NULL;
	char path[3 * PATH_MAX];
	const char *name;

	snprintf(path, sizeof(path), "%s%s%s/containers/%s/config.v2.json", search->root, home,
		 data, search->id);
	config = read_json(path);
	name = json_string_value(json_object_get(config, "Name"));
	return name ? offer(search->aliases, search->id, name + (*name == '/')) : 0;
}

static int read_podman_list(struct podman_list *list, const char *path)
{
	CLEANUP(json_decrefp) json_t *containers = read_json(path);

	aliases_free(&list->names);
	for (size_t i = 0; i < json_array_size(containers); i++) {
		const json_t *container = json_array_get(containers, i);
		const json_t *names = json_object_get(container, "names");

		if (offer(&list->names, json_string_value(json_object_get(container, "id")),
			  json_string_value(json_array_get(names, 0))) < 0)
			return -ENOMEM;
	}
	return 0;
}

static int ask_podman_list(const struct name_search *search, const char *path)
{
	struct podman_list *list = dict_get(&search->state->lists, path);

	if (!list || (file_stamp_renew(&list->stamp, path) && read_podman_list(list, path)))
		return -ENOMEM;
	return offer(search->aliases, search->id, aliases_get(&list->names, search->id));
}

static int ask_podman(const struct name_search *search, const char *home, const char *storage)
{
	static const char *const drivers[] = { "overlay", "vfs", "btrfs", "zfs" };
	/* The second has those of `podman run --rm`. */
	static const char *const lists[] = { "containers.json", "volatile-containers.json" };
	int ret = 0;

	for (size_t i = 0; !ret && i < ARRAY_SIZE(drivers) * ARRAY_SIZE(lists); i++) {
		char path[3 * PATH_MAX];

		snprintf(path, sizeof(path), "%s%s%s/%s-containers/%s", search->root, home, storage,
			 drivers[i / ARRAY_SIZE(lists)], lists[i % ARRAY_SIZE(lists)]);
		ret = ask_podman_list(search, path);
	}
	return ret;
}

static int ask_system(const struct name_search *search)
{
	CLEANUP(json_decrefp) json_t *daemon = NULL;
	char path[PATH_MAX];
	const char *moved;

	snprintf(path, sizeof(path), "%s/etc/docker/daemon.json", search->root);
	daemon = read_json(path);
	moved = json_string_value(json_object_get(daemon, "data-root"));
	return ask_docker(search, "", moved && *moved ? moved : "/var/lib/docker") ?:
	       ask_docker(search, "", "/var/snap/docker/common/var-lib-docker") ?:
	       ask_podman(search, "", "/var/lib/containers/storage") ?:
	       ask_podman(search, "", "/run/containers/storage");
}

/* Not through NSS, which may wait for a network, and which a static program lacks. */
static int ask_user(const struct name_search *search, unsigned long uid)
{
	CLEANUP(fclosep) FILE *users = NULL;
	struct passwd entry, *user;
	char text[PATH_MAX];

	snprintf(text, sizeof(text), "%s/etc/passwd", search->root);
	users = fopen(text, "re");
	while (users && fgetpwent_r(users, &entry, text, sizeof(text), &user) == 0) {
		if (user->pw_uid == uid)
			return ask_podman(search, user->pw_dir, "/.local/share/containers/storage")
				       ?: ask_docker(search, user->pw_dir, "/.local/share/docker");
	}
	return 0;
}

int container_state_name(struct container_state *state, const char *root, const char *path,
			 const char *id, struct aliases *aliases)
{
	const struct name_search search = { state, root, id, aliases };
	const char *slice = strstr(path, "/user.slice/user-");
	int ret = ask_system(&search);

	/* A user's files can name only what is in that user's slice. */
	if (!ret && slice && !aliases_get(aliases, id))
		ret = ask_user(&search, strtoul(strchr(slice, '-') + 1, NULL, 10));
	return MIN(ret, 0);
}

void container_state_free(struct container_state *state)
{
	dict_for_each(list, &state->lists)
		aliases_free(&list->names);
	dict_free(&state->lists);
}
