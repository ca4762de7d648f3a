// SPDX-License-Identifier: BSD-2-Clause
/* Noticing that the target's jobs live in another cgroup hierarchy than the one in use. */
#include "collect/cgroup/survey.h"
#include "collect/live/state.h"

#define SURVEY_GAP_NS (60 * NS_PER_S)

static int survey_entry(const void *address UNUSED, const void *value, void *survey)
{
	const struct task_entry *entry = value;

	return entry->process.pid > 0 ? cgroup_survey_add(survey, entry->process.pid) : 0;
}

int hierarchy_survey(struct collector *collector)
{
	CLEANUP(cgroup_survey_free) struct cgroup_survey survey = {};
	const struct programs *programs = &collector->programs;
	struct hierarchy_watch *watch = &collector->hierarchies;
	const struct cgroup_mount *finest;
	int ret;

	if (!watch->wanted)
		return 0;
	watch->surveyed_ns = now_ns();
	ret = cgroup_survey_begin(&survey, "", &collector->mount, NULL);
	if (!ret && survey.others.list.len)
		ret = map_for_each(programs->maps.tasks, sizeof(uint64_t), programs->entry_size,
				   survey_entry, &survey);
	finest = cgroup_survey_finest(&survey);
	watch->finer = finest ? cgroup_mount_name(finest) : NULL;
	memset(watch->others, 0, sizeof(watch->others));
	for (size_t i = 0; i < MIN(survey.others.list.len, ARRAY_SIZE(watch->others)); i++) {
		watch->others[i].name = cgroup_mount_name(&survey.others.list.at[i]);
		watch->others[i].id = survey.others.list.at[i].hierarchy_id;
	}
	return ret == -ENOMEM ? ret : 0;
}

/* Jobs that come and go between two surveys leave no trace but their moves. */
static const char *moved_only_in(const struct collector *collector)
{
	const volatile bool *moved_in = collector->programs.control->moved_in;
	const struct hierarchy_watch *watch = &collector->hierarchies;

	if (moved_in[collector->mount.hierarchy_id % HIERARCHY_SLOTS])
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(watch->others) && watch->others[i].name; i++) {
		if (moved_in[watch->others[i].id % HIERARCHY_SLOTS])
			return watch->others[i].name;
	}
	return NULL;
}

int hierarchy_review(struct collector *collector, struct warnings *warnings)
{
	const struct hierarchy_watch *watch = &collector->hierarchies;
	const char *in_use = cgroup_mount_name(&collector->mount), *finer;

	if (now_ns() - watch->surveyed_ns >= SURVEY_GAP_NS && hierarchy_survey(collector))
		return -ENOMEM;
	finer = watch->finer ?: moved_only_in(collector);
	if (!finer)
		return 0;
	return warnings_add(
		warnings, "cgroups-elsewhere",
		"cgroups are those of the %s hierarchy, which lumps together tasks that the %s hierarchy tells apart; try: `cgroup_hierarchy` %s (or `cgroup_hierarchy` %s to keep this one)",
		in_use, finer, finer, in_use);
}
