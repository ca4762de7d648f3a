// SPDX-License-Identifier: BSD-2-Clause
#include "collect/cgroup/survey.h"

#include "base/sysfile.h"

/* Each takes some tens of microseconds to read. */
#define MOST_PROCESSES 1000

int cgroup_survey_begin(struct cgroup_survey *survey, const char *root,
			const struct cgroup_mount *in_use, struct cacheblame_error *err)
{
	struct cgroup_mounts *others = &survey->others;
	size_t kept = 0;
	int ret;

	*survey = (struct cgroup_survey){ .root = root, .in_use = in_use->hierarchy_id };
	ret = in_use->directory[0] ? cgroup_mounts_list(root, others, err) : 0;
	array_for_each(mount, &others->list) {
		if (mount->hierarchy_id != in_use->hierarchy_id)
			memmove(&others->list.at[kept++], mount, sizeof(*mount));
	}
	others->list.len = kept;
	return ret;
}

void cgroup_survey_free(struct cgroup_survey *survey)
{
	array_free(&survey->others);
	dict_free(&survey->pids);
	dict_free(&survey->cgroups);
	dict_free(&survey->pairs);
}

/* In the text of /proc/PID/cgroup, the path for one hierarchy, which ends with its line. */
static const char *path_in(const char *text, uint32_t hierarchy_id)
{
	for (const char *line = text; *line; line += strcspn(line, "\n"), line += !!*line) {
		const char *colon;
		char *end;

		if (strtoul(line, &end, 10) == hierarchy_id && *end == ':' &&
		    (colon = strchr(end + 1, ':')))
			return colon + 1;
	}
	return NULL;
}

/* A kernel thread is in no job, and v1 shows a process that has ended at its root. */
static bool runs_a_program(const char *root, int pid)
{
	char path[PATH_MAX], first;

	snprintf(path, sizeof(path), "%s/proc/%d/exe", root, pid);
	return readlink(path, &first, sizeof(first)) >= 0 || errno != ENOENT;
}

static int add_pair(struct cgroup_survey *survey, uint32_t hierarchy_id, const char *ours,
		    const char *theirs)
{
	char key[2 * PATH_MAX];
	uint32_t *of;

	snprintf(key, sizeof(key), "%u\n%.*s\n%.*s", hierarchy_id, (int)strcspn(ours, "\n"), ours,
		 (int)strcspn(theirs, "\n"), theirs);
	of = dict_get(&survey->pairs, key);
	if (!of)
		return -ENOMEM;
	*of = hierarchy_id;
	return 0;
}

int cgroup_survey_add(struct cgroup_survey *survey, int pid)
{
	char text[4 * PATH_MAX];
	const char *ours;

	if (!survey->others.list.len || dict_len(&survey->pids) >= MOST_PROCESSES ||
	    dict_find(&survey->pids, &pid) ||
	    sysfile_read(text, sizeof(text), "%s/proc/%d/cgroup", survey->root, pid) ||
	    !runs_a_program(survey->root, pid) || !(ours = path_in(text, survey->in_use)))
		return 0;
	if (!dict_get(&survey->pids, &pid) ||
	    !dict_get(&survey->cgroups, ours, strcspn(ours, "\n"), 0))
		return -ENOMEM;
	array_for_each(other, &survey->others.list) {
		const char *theirs = path_in(text, other->hierarchy_id);

		if (theirs && add_pair(survey, other->hierarchy_id, ours, theirs))
			return -ENOMEM;
	}
	return 0;
}

int cgroup_survey_add_all(struct cgroup_survey *survey)
{
	CLEANUP(closedirp) DIR *proc = NULL;
	const struct dirent *entry;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/proc", survey->root);
	proc = opendir(path);
	while (proc && (entry = readdir(proc))) {
		int pid = (int)strtol(entry->d_name, NULL, 10);

		if (pid > 0 && cgroup_survey_add(survey, pid))
			return -ENOMEM;
	}
	return 0;
}

/* A hierarchy that splits none of our cgroups has just one pair for each of them. */
const struct cgroup_mount *cgroup_survey_finest(const struct cgroup_survey *survey)
{
	const struct cgroup_mount *finest = NULL;
	size_t most = dict_len(&survey->cgroups);

	array_for_each(other, &survey->others.list) {
		size_t pairs = 0;

		dict_for_each(of, &survey->pairs)
			pairs += *of == other->hierarchy_id;
		if (pairs > most) {
			most = pairs;
			finest = other;
		}
	}
	return finest;
}
