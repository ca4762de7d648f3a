// SPDX-License-Identifier: BSD-2-Clause
#include "tests/unit/unit.h"

#include "base/append.h"
#include "tests/unit/events/parsed.h"

static int parse_at(const char *root, const char *text, struct event_list **list,
		    struct cacheblame_error *err)
{
	struct machine machine;

	return machine_read(root, &machine, err) ?: event_list_parse_for(&machine, text, list, err);
}

const struct event_list *parsed(const char *root, const char *text)
{
	static struct event_list *list;
	struct cacheblame_error err;

	event_list_free(take(list));
	if (parse_at(root, text, &list, &err))
		fail_msg("%s: %s", text, err.message);
	return list;
}

const char *summary(const char *root, const char *text)
{
	const struct event_list *list = parsed(root, text);
	static char line[8192];

	line[0] = '\0';
	for (size_t i = 0; i < list->nr_specs; i++) {
		const struct event_info *event = &list->specs[i].event;
		bool present = event->presence == EVENT_PRESENT;

		append(line, sizeof(line), "%s%s=%s", i ? " " : "", event->name,
		       present ? event->encoding : "-");
		if (present && event->level)
			append(line, sizeof(line), "@%s", cache_level_names[event->level]);
	}
	return line;
}

bool has_ratio(const char *root, const char *text)
{
	return parsed(root, text)->specs[0].event.subset_of >= 0;
}

const struct cacheblame_error *refusal(const char *root, const char *text)
{
	CLEANUP(event_list_freep) struct event_list *list = NULL;
	static struct cacheblame_error err;

	if (!parse_at(root, text, &list, &err))
		fail_msg("'%s' was accepted", text);
	assert_true(err.bad_usage);
	return &err;
}
