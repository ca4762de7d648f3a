// SPDX-License-Identifier: BSD-2-Clause
#include "app/destination.h"
#include "app/messages.h"
#include "base/append.h"
#include "cli/commands.h"
#include "events/catalogue.h"
#include "output/heading.h"
#include "output/json.h"
#include "output/table/table.h"

/* A table names a preset's events up to this many. */
#define MEMBERS_SHOWN 4
#define LEAST_MEANING_WIDTH 32
/* Room for the names of every event of a preset. */
#define TEXT_SIZE (EVENT_LIMIT * 32)

struct widths {
	int name;
	int encoding; /* with the space after it; 0 where there is no such column */
};

struct list_settings {
	struct output_settings output;
	const char *root;
};

static const struct section {
	const char *title;
	const char *other_name;
} sections[] = {
	[CATEGORY_PRESET] = { "Presets", "presets" },
	[CATEGORY_HARDWARE] = { "Generic hardware events", "hw" },
	[CATEGORY_CACHE] = { "Generic cache events", "hwcache" },
	[CATEGORY_MODEL] = { "Events encoded for the CPU model", "models" },
	[CATEGORY_SOFTWARE] = { "Software events", "sw" },
	[CATEGORY_PMU] = { "Events named in sysfs", "sysfs" },
	[CATEGORY_VENDOR] = { "Vendor events", "pfm" },
};

static const char *const availability_names[] = {
	[WORKS] = "yes",
	[WORKS_PARTLY] = "partly",
	[WORKS_NOT] = "no",
	[WORKS_UNTRIED] = "untried",
};

static const char *or_null(const char *text)
{
	return text[0] ? text : NULL;
}

/* A preset's events, or else the encoding. Returns how many events there are. */
static size_t describe(const struct catalogue_entry *entry, const char *between,
		       char text[TEXT_SIZE])
{
	size_t count = 0;

	snprintf(text, TEXT_SIZE, "%s", entry->event.encoding);
	for (; entry->members[count]; count++)
		append(text, TEXT_SIZE, "%s%s", count ? between : "", entry->members[count]);
	return count;
}

/* Each reason once, after the names that it applies to if those are few. */
static void print_reasons(const struct output *out, const struct catalogue_entry *entries,
			  size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const char *reason = entries[i].event.reason;
		size_t first = count, sharing = 0;
		char names[256] = "";

		for (size_t j = 0; j < count; j++) {
			if (!streq(entries[j].event.reason, reason))
				continue;
			first = MIN(first, j);
			append(names, sizeof(names), "%s%s", sharing++ ? ", " : "",
			       entries[j].event.name);
		}
		if (!reason[0] || first < i)
			continue;
		if (sharing > MEMBERS_SHOWN)
			snprintf(names, sizeof(names), "%s and %zu more", entries[i].event.name,
				 sharing - 1);
		print_paragraph(out, "  * ", "%s: %s", names, reason);
	}
}

/* A meaning is never cut: it wraps in its column, or goes below where that would be narrow. */
static void print_row(const struct output *out, const struct widths *widths,
		      const char *const cells[4], const char *meaning)
{
	char lead[3 * sizeof(struct event_info)];
	int length =
		snprintf(lead, sizeof(lead), "  %-*s  %-7s  %-5s  %-*s", widths->name, cells[0],
			 cells[1], cells[2], widths->encoding, widths->encoding ? cells[3] : "");

	if (!out->width || (size_t)length + LEAST_MEANING_WIDTH <= out->width) {
		print_paragraph(out, lead, "%s", meaning ?: "MEANING");
		return;
	}
	while (lead[length - 1] == ' ')
		length--;
	fprintf(out->file, "%.*s\n", length, lead);
	if (meaning)
		print_paragraph(out, "      ", "%s", meaning);
}

static void print_entry(const struct output *out, const struct widths *widths,
			const struct catalogue_entry *entry)
{
	const struct event_info *event = &entry->event;
	const char *const cells[] = { event->name, availability_names[entry->availability],
				      cache_level_names[event->level] ?: "",
				      or_null(event->encoding) ?: "-" };
	char meaning[TEXT_SIZE], members[TEXT_SIZE];
	size_t nr_members = describe(entry, ", ", members);

	snprintf(meaning, sizeof(meaning), "%s", event->meaning);
	if (entry->alias)
		append(meaning, sizeof(meaning), " (also %s)", entry->alias);
	if (nr_members && nr_members <= MEMBERS_SHOWN)
		append(meaning, sizeof(meaning), " (%s)", members);
	print_row(out, widths, cells, meaning);
}

static void print_category(const struct output *out, const struct catalogue_entry *entries,
			   size_t count)
{
	static const char *const titles[] = { "NAME", "WORKS", "LEVEL", "ENCODING" };
	struct widths widths = { .name = strlen(titles[0]) };

	for (size_t i = 0; i < count; i++) {
		const struct event_info *event = &entries[i].event;

		widths.name = MAX(widths.name, (int)strlen(event->name));
		if (entries[i].category != CATEGORY_PRESET)
			widths.encoding =
				MAX(widths.encoding,
				    (int)MAX(strlen(event->encoding), strlen(titles[3])) + 2);
	}
	fputc('\n', out->file);
	print_title(out, "%s", sections[entries->category].title);
	print_row(out, &widths, titles, NULL);
	for (size_t i = 0; i < count; i++)
		print_entry(out, &widths, &entries[i]);
	print_reasons(out, entries, count);
}

static void print_table(const struct output *out, const struct catalogue *catalogue, bool whole)
{
	const struct catalogue_entry *entries = catalogue->entries.at;
	const struct machine *machine = &catalogue->machine;

	for (int i = 0; i < machine->nr_kinds; i++) {
		const struct cpu_kind *kind = &machine->kinds[i];
		char cpus[64];

		print_paragraph(out, "", "CPUs %s: %s, %s%s",
				or_null(cpu_list_format(&kind->cpus, cpus, sizeof(cpus)))
					?: "offline",
				kind->model.name, machine->has_pmu ? "PMU " : "no PMU",
				machine->has_pmu ? kind->pmu : "");
	}
	for (size_t first = 0, end = 0; first < catalogue->entries.len; first = end) {
		while (end < catalogue->entries.len &&
		       entries[end].category == entries[first].category)
			end++;
		print_category(out, entries + first, end - first);
	}
	if (whole) {
		fputc('\n', out->file);
		print_paragraph(
			out, "",
			"-e also takes raw codes (r412e), terms (cpu/event=0x2e,umask=0x41/) "
			"and the names of 'cacheblame list vendor'.");
	}
}

static int print_csv(const struct output *out, const struct catalogue *catalogue)
{
	static const char *const keys[] = { "name",	 "category", "works",	"level", "encoding",
					    "subset_of", "alias",    "meaning", "reason" };
	CLEANUP(table_free) struct table table = {};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		table_column(&table, NULL, keys[i]);
	array_for_each(entry, &catalogue->entries) {
		char encoding[TEXT_SIZE];

		describe(entry, ",", encoding);
		table_put(&table, cell_text(entry->event.name));
		table_put(&table, cell_text(event_category_names[entry->category]));
		table_put(&table, cell_text(availability_names[entry->availability]));
		table_put(&table, cell_text(cache_level_names[entry->event.level]));
		table_put(&table, cell_text(or_null(encoding)));
		table_put(&table, cell_text(entry->subset_of));
		table_put(&table, cell_text(entry->alias));
		table_put(&table, cell_text(entry->event.meaning));
		table_put(&table, cell_text(or_null(entry->event.reason)));
	}
	return table_write(&table, out);
}

static json_t *entry_to_json(const struct catalogue_entry *entry)
{
	const struct event_info *event = &entry->event;
	json_t *object = json_object(), *members;

	json_put(&object, "name", name_to_json(event->name));
	json_put(&object, "works", name_to_json(availability_names[entry->availability]));
	json_put(&object, "reason", name_to_json(or_null(event->reason)));
	json_put(&object, "level", name_to_json(cache_level_names[event->level]));
	json_put(&object, "meaning", name_to_json(event->meaning));
	if (entry->category == CATEGORY_PRESET) {
		members = json_array();
		for (const char *const *member = entry->members; *member; member++)
			json_push(&members, name_to_json(*member));
		json_put(&object, "events", members);
		return object;
	}
	json_put(&object, "category", name_to_json(event_category_names[entry->category]));
	json_put(&object, "source", name_to_json(event_source_names[event->source]));
	json_put(&object, "encoding", name_to_json(or_null(event->encoding)));
	json_put(&object, "precision", name_to_json(precision_names[event->precision]));
	json_put(&object, "alias", name_to_json(entry->alias));
	json_put(&object, "subset_of", name_to_json(entry->subset_of));
	return object;
}

static json_t *kinds_to_json(const struct machine *machine)
{
	json_t *kinds = json_array();

	for (int i = 0; i < machine->nr_kinds; i++) {
		const struct cpu_kind *kind = &machine->kinds[i];
		json_t *object = json_object();
		char cpus[CPU_LIMIT * 3];

		json_put(&object, "cpus",
			 name_to_json(cpu_list_format(&kind->cpus, cpus, sizeof(cpus))));
		json_put(&object, "model", name_to_json(kind->model.name));
		json_put(&object, "pmu", name_to_json(machine->has_pmu ? kind->pmu : NULL));
		json_push(&kinds, object);
	}
	return kinds;
}

static int print_json(const struct output *out, const struct catalogue *catalogue)
{
	json_t *object = json_object(), *presets = json_array(), *events = json_array();

	array_for_each(entry, &catalogue->entries)
		json_push(entry->category == CATEGORY_PRESET ? &presets : &events,
			  entry_to_json(entry));
	json_put(&object, "schema", json_integer(JSON_SCHEMA));
	json_put(&object, "cpu_kinds", kinds_to_json(&catalogue->machine));
	json_put(&object, "presets", presets);
	json_put(&object, "events", events);
	json_put(&object, "warnings", warnings_to_json(&catalogue->warnings));
	return json_print(out->file, object);
}

/* `word` is a category, a part of a name, or NULL. */
static struct catalogue_request request_for(const char *root, const char *word)
{
	struct catalogue_request request = { .root = root,
					     .categories = EVERY_CATEGORY,
					     .part = word };

	if (!word)
		request.categories &= ~(1U << CATEGORY_VENDOR);
	for (size_t i = 0; word && i < ARRAY_SIZE(sections); i++) {
		if (streq(word, event_category_names[i]) || streq(word, sections[i].other_name))
			return (struct catalogue_request){ .root = root, .categories = 1U << i };
	}
	return request;
}

static int list_events(const struct list_settings *settings, const char *word,
		       struct cacheblame_error *err)
{
	struct catalogue_request request = request_for(settings->root ?: "", word);
	CLEANUP(destination_close) struct destination destination = {};
	CLEANUP(catalogue_free) struct catalogue catalogue = {};
	const struct output *out = &destination.out;
	int ret = destination_open(&destination, &settings->output, err)
			  ?: catalogue_make(&request, &catalogue, err);

	if (ret)
		return ret;
	if (!catalogue.entries.len && request.part)
		return with_remedy(err, fail(err, -ENOENT, "no event has '%s' in its name", word),
				   "try: cacheblame list");
	if (!catalogue.entries.len)
		say("there are no %s events here", word);
	say_warnings(&catalogue.warnings, NULL);
	if (out->format == FORMAT_JSON)
		ret = print_json(out, &catalogue);
	else if (out->format == FORMAT_CSV)
		ret = print_csv(out, &catalogue);
	else
		print_table(out, &catalogue, !word);
	return ret ? fail_no_memory(err) : destination_commit(&destination, err);
}

static int run_list(void *settings, char **operands)
{
	struct cacheblame_error err;

	return list_events(settings, operands[0], &err) ? say_error(&err) : STATUS_DONE;
}

#define SETTINGS struct list_settings

static const struct option_spec list_specs[] = {
	{ .name = "sysroot",
	  .argument = "DIR",
	  .help = "describe the machine whose /sys and /proc are copied there, and try nothing",
	  SETS_TEXT(root),
	  .completion = COMPLETE_DIRECTORY },
};
static const struct option_group list_options = OPTION_GROUP("Machine", list_specs);

const struct command list_command = {
	.name = "list",
	.summary = "show events and presets, and which of them work here",
	.operands = "[CATEGORY | PART-OF-NAME]",
	.description =
		"Opens each event to see whether this machine has it, and shows its encoding "
		"and what it counts on this CPU. The categories are preset, hardware, cache, "
		"model, software, pmu and vendor; the last is shown only on request.",
	.options =
		(const struct command_options[]){
			OPTIONS_AT(format_options, output),
			OPTIONS_AT(output_path_options, output),
			{ &list_options, 0 },
			{},
		},
	.examples =
		(const struct example[]){
			{ "cacheblame list presets", "what each preset measures on this CPU" },
			{ "cacheblame list l3_miss", "search every name, the vendor's too" },
			{},
		},
	.settings_size = sizeof(struct list_settings),
	.max_operands = 1,
	.run = run_list,
};
