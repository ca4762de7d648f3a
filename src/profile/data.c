// SPDX-License-Identifier: BSD-2-Clause
#include "profile/profile.h"

const char *const data_class_names[] = {
	[DATA_GLOBAL] = "global", [DATA_HEAP] = "heap",		  [DATA_STACK] = "stack",
	[DATA_FILE] = "file",	  [DATA_ANONYMOUS] = "anonymous", [DATA_KERNEL] = "kernel",
};

/* Empty text becomes NULL. */
static bool keep_text(struct profile *profile, const char **text)
{
	if (!*text || !**text) {
		*text = NULL;
		return true;
	}
	*text = dict_intern(&profile->snapshot->strings, *text);
	return *text;
}

const struct data_object *profile_object(struct profile *profile, struct data_object object)
{
	if (!object.name || !*object.name)
		object.name = "[unknown]";
	if (!keep_text(profile, &object.name) || !keep_text(profile, &object.member) ||
	    !keep_text(profile, &object.file))
		return NULL;
	return dict_intern(&profile->objects, &object);
}

const struct data_access *profile_access(struct profile *profile, struct data_access access)
{
	return access.object && keep_text(profile, &access.line.element)
		       ? dict_intern(&profile->accesses, &access)
		       : NULL;
}

int profile_data_event(const struct profile *profile)
{
	const struct snapshot *snapshot = profile->snapshot;
	int found = -1;

	for (size_t i = 0; i < snapshot->nr_events; i++) {
		if (snapshot->events[i].addresses == ADDRESSES_OF_LOADS)
			return (int)i;
		if (snapshot->events[i].addresses && found < 0)
			found = (int)i;
	}
	return found;
}
