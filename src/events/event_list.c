// SPDX-License-Identifier: BSD-2-Clause
#include "events/event_list.h"

#include "events/precision.h"
#include "events/presets.h"
#include "events/trace.h"

#define BLANKS " \t\n"

struct parser {
	struct event_list *list;
	const char *text;
	const char *at;
	struct cacheblame_error *err;
	int nr_groups;
	int nr_sources; /* presets and single events that brought events which need a counter */
};

/* What a pair of braces passes on to the events between them. */
struct braces {
	int group;
	char letters[16];
};

static int refuse_syntax(const struct parser *parser, const char *problem)
{
	struct cacheblame_error *err = parser->err;

	return with_remedy(err,
			   fail_usage(err, "%s in the event list '%.200s'", problem, parser->text),
			   "write a list such as cache-misses:u,{instructions,cycles}");
}

static struct event_spec *find_name(struct event_list *list, const char *name)
{
	for (size_t i = 0; i < list->nr_specs; i++) {
		if (streq(list->specs[i].event.name, name))
			return &list->specs[i];
	}
	return NULL;
}

/* Names are keys, so an event that comes again is left out, unless it differs or has a group. */
static int add_spec(struct parser *parser, struct event_spec *spec, const char *name)
{
	struct event_list *list = parser->list;
	struct event_spec *twin = find_name(list, name);
	size_t size = sizeof(spec->event.name);
	int length;

	event_spec_describe(&list->machine, spec);
	if (twin && streq(twin->event.encoding, spec->event.encoding) &&
	    (!spec->group || spec->group == twin->group)) {
		twin->named |= spec->named;
		return 0;
	}
	length = snprintf(spec->event.name, size, "%s", name);
	for (int copy = 2; (size_t)length < size && find_name(list, spec->event.name); copy++)
		length = snprintf(spec->event.name, size, "%s#%d", name, copy);
	if ((size_t)length >= size)
		return with_remedy(parser->err,
				   fail_usage(parser->err,
					      "'%.60s...' is longer than %zu characters", name,
					      size - 1),
				   "give it a short name with the term name=NAME");
	if (list->nr_specs == EVENT_LIMIT)
		return with_remedy(
			parser->err,
			fail_usage(parser->err, "there are more than %d events", EVENT_LIMIT),
			"split them over several runs");
	spec->position = (int)list->nr_specs;
	list->specs[list->nr_specs++] = *spec;
	return 0;
}

/* `suffix` is the text of `modifiers`, which each event's name gets. */
static int add_preset(struct parser *parser, const struct preset *preset, int group,
		      const struct event_modifiers *modifiers, const char *suffix)
{
	struct event_list *list = parser->list;
	struct preset_events events;
	bool needs_counters = false;
	int ret = 0;

	preset_choose(preset, &list->machine, &events);
	if (events.caveat && list->machine.has_pmu &&
	    warnings_add(&list->warnings, "preset-fallback", "on this CPU (%s), %s",
			 list->machine.kinds[0].model.name, events.caveat))
		return fail_no_memory(parser->err);
	for (size_t i = 0; i < events.nr_defs && !ret; i++) {
		char name[2 * EVENT_TEXT_SIZE];
		struct event_spec spec;

		event_spec_of_def(&list->machine, events.defs[i], &spec);
		spec.modifiers = *modifiers;
		spec.group = group;
		spec.leads_default = !i && streq(preset->name, "default");
		needs_counters |= spec.unit == UNIT_CORE;
		snprintf(name, sizeof(name), "%s%s", events.defs[i]->name, suffix);
		ret = add_spec(parser, &spec, name);
	}
	parser->nr_sources += needs_counters;
	list->multiplexes |= preset->multiplexes;
	return ret;
}

static int add_uprobe(struct parser *parser, const char *typed, int group)
{
	CLEANUP(array_free) struct uprobe_sites sites = {};
	struct event_list *list = parser->list;
	int ret = uprobe_resolve(&list->machine, typed, &sites, parser->err);

	/* Typed twice, its further sites would be added twice. */
	if (find_name(list, typed))
		return ret;
	array_for_each(site, &sites.list) {
		site->group = group;
		site->named = true;
		ret = ret ?: add_spec(parser, site, typed);
	}
	if (!ret && sites.list.len > 1 &&
	    warnings_add(
		    &list->warnings, "probe-sites",
		    "%s is at %zu addresses, and each has a count of its own; those after the first end in #2 and so on",
		    typed, sites.list.len))
		return fail_no_memory(parser->err);
	return ret;
}

static int add_member(struct parser *parser, const char *typed, const struct braces *braces)
{
	char bare[EVENT_TEXT_SIZE], name[EVENT_TEXT_SIZE + sizeof(braces->letters)];
	struct event_modifiers modifiers = {};
	const struct preset *preset;
	struct event_spec spec;
	bool has_modifiers;
	int ret;

	if (is_uprobe(typed))
		return add_uprobe(parser, typed, braces->group);
	snprintf(bare, sizeof(bare), "%s", typed);
	ret = event_modifiers_cut(bare, &modifiers, parser->err);
	if (!ret && braces->letters[0])
		ret = event_modifiers_parse(braces->letters, &modifiers, parser->err);
	if (ret)
		return ret;
	has_modifiers = !streq(bare, typed);
	snprintf(name, sizeof(name), "%s%s%s", typed,
		 braces->letters[0] && !has_modifiers ? ":" : "", braces->letters);

	preset = preset_find(bare);
	if (preset)
		return add_preset(parser, preset, braces->group, &modifiers, name + strlen(bare));
	ret = event_spec_resolve(&parser->list->machine, bare, &spec, parser->err);
	if (ret)
		return ret;
	if (spec.event.name[0])
		snprintf(name, sizeof(name), "%s", spec.event.name);
	spec.modifiers = modifiers;
	spec.group = braces->group;
	spec.named = true;
	parser->list->multiplexes |= spec.unit == UNIT_CORE;
	return add_spec(parser, &spec, name);
}

/* The first of `stops`, or the end of the text, that is not between a PMU's slashes. */
static const char *find_outside_terms(const char *at, const char *stops)
{
	bool inside = false, in_path = false;

	for (; *at && (inside || !strchr(stops, *at)); at++) {
		in_path = (in_path && *at != ',') || is_uprobe(at);
		inside ^= *at == '/' && !in_path;
	}
	return at;
}

static int parse_member(struct parser *parser, const struct braces *braces)
{
	const char *start = parser->at + strspn(parser->at, BLANKS), *end;
	char typed[EVENT_TEXT_SIZE];

	parser->at = end = find_outside_terms(start, ",{}");
	while (end > start && strchr(BLANKS, end[-1]))
		end--;
	if (*parser->at == '{')
		return refuse_syntax(parser, "a '{' is out of place");
	if (end == start)
		return refuse_syntax(parser, "an event is missing");
	if (end - start >= EVENT_TEXT_SIZE)
		return fail_usage(parser->err, "'%.60s...' is longer than %d characters", start,
				  EVENT_TEXT_SIZE - 1);
	snprintf(typed, sizeof(typed), "%.*s", (int)(end - start), start);
	return add_member(parser, typed, braces);
}

static int parse_group(struct parser *parser)
{
	struct braces braces = { .group = ++parser->nr_groups };
	const char *close = find_outside_terms(parser->at, "}"), *end;
	int ret;

	if (!*close)
		return refuse_syntax(parser, "a '}' is missing");
	end = close + 1;
	if (*end == ':') {
		size_t length = strcspn(++end, "," BLANKS);

		if (!length || length >= sizeof(braces.letters))
			return refuse_syntax(parser, "a group's modifiers are malformed");
		memcpy(braces.letters, end, length);
		end += length;
	}
	do {
		parser->at++;
		ret = parse_member(parser, &braces);
	} while (!ret && parser->at < close);
	parser->at = end + strspn(end, BLANKS);
	return ret;
}

static int parse_list(struct parser *parser)
{
	for (;; parser->at++) {
		int ret;

		parser->at += strspn(parser->at, BLANKS);
		ret = *parser->at == '{' ? parse_group(parser)
					 : parse_member(parser, &(struct braces){});
		if (ret || !*parser->at)
			return ret;
		if (*parser->at != ',')
			return refuse_syntax(parser, *parser->at == '}' ? "a '}' is out of place"
									: "a comma is missing");
	}
}

/* Requests that the kernel takes, and answers with something other than what they seem to ask. */
static int warn_of_pitfalls(struct event_list *list, const struct event_spec *spec)
{
	const struct event_modifiers *has = &spec->modifiers;
	bool user = has->user || !(has->kernel || has->hypervisor);
	bool kernel = has->kernel || !(has->user || has->hypervisor);
	const char *name = spec->event.name;

	if (spec->by_number && !spec->def && __builtin_popcount(event_spec_kinds(spec)) > 1)
		return warnings_add(
			&list->warnings, "raw-on-hybrid",
			"%s is given to every kind of CPU, and may mean something else on "
			"each; %s/.../ names one kind",
			name, list->machine.kinds[0].pmu);
	for (int kind = 0; kind < list->machine.nr_kinds; kind++) {
		if (spec->codes[kind].has_factor && spec->event.presence == EVENT_PRESENT)
			return warnings_add(
				&list->warnings, "raw-units",
				"%s is the bare count, which perf would multiply by the "
				"factor in the event's .scale file in sysfs",
				name);
	}
	if (precision_is_required(&list->machine, spec))
		return warnings_add(
			&list->warnings, "precise-only",
			"%s is defined for precise sampling alone, so its count may stay 0; newer CPUs also "
			"need an auxiliary event for its samples, which only `CACHEBLAME_DATA` opens",
			name);
	if (spec->def && spec->def->kernel_only && !kernel)
		return warnings_add(&list->warnings, "modifier-misleads",
				    "%s is always 0, since the event happens in the kernel alone",
				    name);
	if (spec->event.nanoseconds && !(user && kernel))
		return warnings_add(
			&list->warnings, "modifier-misleads",
			"%s counts the time in every mode; the modifier picks only its samples",
			name);
	if (spec->unit == UNIT_SOFTWARE && has->guest != has->host)
		return warnings_add(&list->warnings, "modifier-misleads",
				    "%s counts guests and the host alike, as software events do",
				    name);
	return 0;
}

int event_list_parse_for(const struct machine *machine, const char *text, struct event_list **list,
			 struct cacheblame_error *err)
{
	CLEANUP(event_list_freep) struct event_list *made = calloc(1, sizeof(*made));
	struct parser parser = { .list = made, .text = text, .at = text, .err = err };
	int ret;

	if (!made)
		return fail_no_memory(err);
	made->machine = *machine;
	ret = parse_list(&parser);
	if (ret)
		return ret;
	made->multiplexes |= parser.nr_sources > 1;
	for (size_t i = 0; i < made->nr_specs; i++) {
		made->specs[i].event.subset_of = event_list_superset(made, i);
		if (warn_of_pitfalls(made, &made->specs[i]))
			return fail_no_memory(err);
	}
	*list = take(made);
	return 0;
}

void event_list_free(struct event_list *list)
{
	if (!list)
		return;
	warnings_free(&list->warnings);
	free(list);
}

int event_list_superset(const struct event_list *list, size_t miss)
{
	const struct event_spec *part = &list->specs[miss];
	int found = -1;

	for (size_t i = 0; i < list->nr_specs && part->event.presence == EVENT_PRESENT; i++) {
		const struct event_spec *whole = &list->specs[i];

		if (whole->event.presence == EVENT_PRESENT &&
		    event_spec_is_subset(&list->machine, part, whole) &&
		    (found < 0 || whole->group == part->group))
			found = (int)i;
	}
	return found;
}
