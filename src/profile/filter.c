// SPDX-License-Identifier: BSD-2-Clause
#include "profile/filter.h"

#include <fnmatch.h>
#include <regex.h>

#include "base/text.h"
#include "collect/cgroup/title.h"

#define COMM_LENGTH 15 /* the kernel cuts names here */

static bool comm_matches(const char *comm, const char *wanted)
{
	if (strlen(comm) == COMM_LENGTH && after_prefix(wanted, comm))
		return true;
	return streq(comm, wanted) || fnmatch(wanted, comm, 0) == 0;
}

/* Whether `path` opens with the components of `wanted`. Neither starts with a slash. */
static bool opens_with(const char *path, const char *wanted)
{
	size_t length = strlen(wanted);

	while (length && wanted[length - 1] == '/')
		length--;
	if (strncmp(path, wanted, length) == 0 && (!length || !path[length] || path[length] == '/'))
		return true;
	return fnmatch(wanted, path, FNM_PATHNAME | FNM_LEADING_DIR) == 0;
}

/* The profile may come from another machine, so this looks at no file system. */
static bool cgroup_matches(const char *path, const char *wanted)
{
	static const char *const roots[] = { "/", "/sys/fs/cgroup/", "/sys/fs/cgroup/unified/" };

	for (size_t i = 0; i < ARRAY_SIZE(roots); i++) {
		const char *below = after_prefix(wanted, roots[i]);

		if (below && *path == '/' && opens_with(path + 1, below))
			return true;
	}
	if (*wanted == '/')
		return false;
	for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
		if (opens_with(slash + 1, wanted))
			return true;
	}
	return streq(path, wanted) ||
	       (strlen(wanted) >= SHORTEST_SURE_ID && has_container_id(path, wanted));
}

static bool any_matches(const char *name, const char *const *wanted, size_t nr_wanted,
			bool (*matches)(const char *, const char *))
{
	for (size_t i = 0; name && i < nr_wanted; i++) {
		if (matches(name, wanted[i]))
			return true;
	}
	return nr_wanted == 0;
}

static bool any_id_matches(int64_t id, const int *wanted, size_t nr_wanted)
{
	for (size_t i = 0; i < nr_wanted; i++) {
		if (id == wanted[i])
			return true;
	}
	return nr_wanted == 0;
}

static bool admits_thread(const struct profile_filter *filter, const struct sample_thread *thread)
{
	return any_id_matches(thread->tid, filter->tids, filter->nr_tids) &&
	       any_matches(thread->comm, filter->threads, filter->nr_threads, comm_matches);
}

static bool name_matches(const char *name, const char *wanted)
{
	return streq(name, wanted) || fnmatch(wanted, name, FNM_PATHNAME) == 0;
}

static bool any_cgroup_is_called(const struct profile_filter *filter, const struct aliases *aliases,
				 const char *path)
{
	struct cgroup_labels labels;

	if (!cgroup_labels_parse(path, aliases, &labels))
		return false;
	for (size_t i = 0; i < filter->nr_cgroups; i++) {
		if (cgroup_is_called(&labels, filter->cgroups[i], name_matches) ||
		    cgroup_has_pod_uid(&labels, filter->cgroups[i]))
			return true;
	}
	return false;
}

bool filter_admits(const struct profile_filter *filter, const struct aliases *aliases,
		   const struct owner *owner)
{
	return any_id_matches(owner->pid, filter->pids, filter->nr_pids) &&
	       any_matches(owner->comm, filter->comms, filter->nr_comms, comm_matches) &&
	       (any_matches(owner->cgroup, filter->cgroups, filter->nr_cgroups, cgroup_matches) ||
		any_cgroup_is_called(filter, aliases, owner->cgroup));
}

static bool admits_any(const struct profile_filter *filter, const struct snapshot *snapshot)
{
	dict_for_each_key(owner, &snapshot->tasks) {
		if (filter_admits(filter, &snapshot->aliases, owner))
			return true;
	}
	return false;
}

static int warn_if_unmatched(struct snapshot *snapshot, struct profile_filter one,
			     const char *wanted)
{
	if (admits_any(&one, snapshot))
		return 0;
	return warnings_add(
		&snapshot->warnings, "filter-unmatched",
		"nothing in this report matches '%s', so the figures are those of the rest of its list",
		wanted);
}

/* The pod or container that has `wanted` as its name alone, if the cgroup is in one. */
static const char *bearer_of(const struct snapshot *snapshot, const char *path, const char *wanted,
			     char title[CGROUP_TITLE_SIZE])
{
	struct cgroup_labels labels;

	cgroup_labels_parse(path, &snapshot->aliases, &labels);
	if (*labels.at[LABEL_POD_UID])
		return streq(labels.at[LABEL_POD], wanted)
			       ? aliases_get(&snapshot->aliases, labels.at[LABEL_POD_UID])
			       : NULL;
	return streq(labels.at[LABEL_CONTAINER], wanted)
		       ? cgroup_title(path, &snapshot->aliases, title)
		       : NULL;
}

/* One name may be that of pods in several namespaces, of a container, and of a folder. */
static int warn_of_namesakes(struct snapshot *snapshot, const char *wanted)
{
	char first[CGROUP_TITLE_SIZE] = "", title[CGROUP_TITLE_SIZE];
	const char *other = NULL;

	dict_for_each_key(owner, &snapshot->tasks) {
		const char *bearer = bearer_of(snapshot, owner->cgroup, wanted, title);

		if (bearer && *first && !streq(bearer, first)) {
			other = bearer;
			break;
		}
		if (bearer)
			snprintf(first, sizeof(first), "%s", bearer);
		else if (owner->cgroup && cgroup_matches(owner->cgroup, wanted))
			other = owner->cgroup;
	}
	if (!*first || !other)
		return 0;
	return warnings_add(&snapshot->warnings, "several-pods",
			    "'%s' is both %s and %s, which are added up; give one of those", wanted,
			    first, other);
}

int filter_warn(const struct profile_filter *filter, struct snapshot *snapshot)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < filter->nr_cgroups; i++)
		ret = warn_of_namesakes(snapshot, filter->cgroups[i]);
	for (size_t i = 0; !ret && filter->nr_cgroups > 1 && i < filter->nr_cgroups; i++)
		ret = warn_if_unmatched(
			snapshot,
			(struct profile_filter){ .cgroups = &filter->cgroups[i], .nr_cgroups = 1 },
			filter->cgroups[i]);
	for (size_t i = 0; !ret && filter->nr_comms > 1 && i < filter->nr_comms; i++)
		ret = warn_if_unmatched(
			snapshot,
			(struct profile_filter){ .comms = &filter->comms[i], .nr_comms = 1 },
			filter->comms[i]);
	for (size_t i = 0; !ret && filter->nr_pids > 1 && i < filter->nr_pids; i++) {
		char pid[16];

		snprintf(pid, sizeof(pid), "%d", filter->pids[i]);
		ret = warn_if_unmatched(
			snapshot, (struct profile_filter){ .pids = &filter->pids[i], .nr_pids = 1 },
			pid);
	}
	return ret;
}

static int add_name(struct function_set *names, const char *name)
{
	return dict_get(names, &name) ? 0 : -ENOMEM;
}

static int collect_names(const struct profile *profile, struct function_set *names)
{
	int ret = 0;

	dict_for_each_key(location, &profile->locations) {
		for (uint32_t i = 0; i < location->nr_lines; i++)
			ret = ret ?: add_name(names, location->lines[i].function);
	}
	/* Every marker, used or not, since each is also a pattern that matches nearly anything. */
	for (int end = 0; end < STACK_ENDS; end++) {
		const char *marker = stack_marker(&(struct stack){ .end = end });

		ret = ret ?: add_name(names, marker);
	}
	return ret;
}

/* Removes from `names` those that do not match. */
static int keep_matching(struct function_set *names, const char *pattern,
			 struct cacheblame_error *err)
{
	struct suggestion nearest = { .typed = pattern };
	bool exact = false;
	char problem[128];
	regex_t regex;
	int status;

	dict_for_each(member, names)
		exact |= streq(*dict_key(names, member), pattern);
	status = regcomp(&regex, exact ? "" : pattern, REG_EXTENDED | REG_NOSUB);
	if (status) {
		regerror(status, &regex, problem, sizeof(problem));
		return fail_usage(err,
				  "'%s' is neither a function here nor a regular expression: %s",
				  pattern, problem);
	}
	dict_for_each(member, names) {
		const char *name = *dict_key(names, member);

		if (exact ? streq(name, pattern) : regexec(&regex, name, 0, NULL, 0) == 0)
			continue;
		suggestion_consider(&nearest, name);
		dict_remove(names, member);
	}
	regfree(&regex);
	if (!dict_len(names) && *nearest.best)
		return with_remedy(err, fail(err, -ENOENT, "no function matches '%s'", pattern),
				   "did you mean %s?", nearest.best);
	return 0;
}

static bool holds_any(const struct stack *stack, const struct function_set *names)
{
	const char *marker = stack_marker(stack);

	for (size_t depth = 0; depth < stack_depth(stack); depth++) {
		const struct location *location = stack_frame(stack, depth);

		for (uint32_t i = 0; i < location->nr_lines; i++) {
			if (dict_find(names, &location->lines[i].function))
				return true;
		}
	}
	return dict_find(names, &marker);
}

static int consider_site(struct profile *profile, const struct profile_filter *filter,
			 const struct kept_site *key, const void *entry)
{
	if (!admits_thread(filter, &key->sample->thread) ||
	    (filter->function && !holds_any(key->stack, &profile->focus_functions)))
		return 0;
	return dict_get(&profile->focus, &entry) ? 0 : -ENOMEM;
}

static int fail_unmatched(const struct profile *profile, const struct profile_filter *filter,
			  struct cacheblame_error *err)
{
	if (!filter_picks_threads(filter))
		return with_remedy(err,
				   fail(err, -ENOENT, "no function matches '%s'", filter->function),
				   "try: cacheblame report --view functions");
	if (!profile_has_threads(profile))
		return fail(err, -ENODATA, "this profile has no threads to filter by: %s",
			    why_no_threads(profile));
	return with_remedy(err, fail(err, -ENOENT, "no thread has samples that match the filters"),
			   "try: cacheblame report --view threads   (those that there are)");
}

static int warn_of_focus(struct warnings *warnings, const struct profile_filter *filter)
{
	if (filter->function &&
	    warnings_add(
		    warnings, "function-filter",
		    "a filter by function narrows only stacks, functions, lines and wait sites; exact counts, each process's reload, blame and pressure are not known by function, and stay whole"))
		return -ENOMEM;
	if (!filter_picks_threads(filter))
		return 0;
	return warnings_add(
		warnings, "thread-filter",
		"only samples are known by thread, so a filter by thread hides every wait site, and leaves exact counts, reload, blame and pressure whole");
}

int profile_focus(struct profile *profile, const struct profile_filter *filter,
		  struct cacheblame_error *err)
{
	struct function_set *names = &profile->focus_functions;
	int ret = 0;

	dict_free(names);
	dict_free(&profile->focus);
	if (filter->function)
		ret = collect_names(profile, names) ? fail_no_memory(err)
						    : keep_matching(names, filter->function, err);
	if (ret)
		return ret;
	dict_for_each_entry(key, sums, &profile->samples)
		ret = ret ?: consider_site(profile, filter, key, sums);
	dict_for_each_entry(key, wait, &profile->waits)
		ret = ret ?: consider_site(profile, filter, key, wait);
	if (ret)
		return fail_no_memory(err);
	profile->has_focus = dict_len(&profile->focus) > 0;
	if (!profile->has_focus)
		return fail_unmatched(profile, filter, err);
	return warn_of_focus(&profile->snapshot->warnings, filter) ? fail_no_memory(err) : 0;
}
