// SPDX-License-Identifier: BSD-2-Clause
#include "output/heading.h"

#include <stdarg.h>

#include "base/text.h"
#include "output/table/table.h"

/* Above the longest warning with every byte escaped. */
#define PARAGRAPH_SIZE 4096

const char *absence_reason(const struct event_info *event)
{
	return *event->reason ? event->reason : "its counter did not run while the target did";
}

static void format_prose(char text[PARAGRAPH_SIZE], const char *format, va_list args)
{
	char raw[PARAGRAPH_SIZE];

	vsnprintf(raw, sizeof(raw), format, args);
	text_escape_to(text, PARAGRAPH_SIZE, raw, SPELL_PROSE);
}

void print_title(const struct output *out, const char *format, ...)
{
	char text[PARAGRAPH_SIZE];
	va_list args;

	va_start(args, format);
	format_prose(text, format, args);
	va_end(args);
	fprintf(out->file, out->styled ? STYLE_BOLD "%s" STYLE_PLAIN "\n" : "%s\n", text);
}

void print_section(const struct output *out, const char *title)
{
	fputc('\n', out->file);
	print_title(out, "%s", title);
}

/* The length of the words that fit in `width`; a longer word gets a line of its own. */
static size_t line_length(const char *text, size_t width)
{
	size_t length = text_head(text, width);
	const char *space = memrchr(text, ' ', length + 1);

	if (!text[length])
		return length;
	return space && space > text ? (size_t)(space - text) : 1 + strcspn(text + 1, " ");
}

void print_paragraph(const struct output *out, const char *lead, const char *format, ...)
{
	size_t indent = text_width(lead), width = out->width ? sub_or_zero(out->width, indent) : 0;
	char text[PARAGRAPH_SIZE];
	const char *rest = text;
	va_list args;

	va_start(args, format);
	format_prose(text, format, args);
	va_end(args);
	do {
		size_t length = line_length(rest, width ? width : SIZE_MAX);

		fprintf(out->file, "%-*s%.*s\n", (int)indent, lead, (int)length, rest);
		rest += length + strspn(rest + length, " ");
		lead = "";
	} while (*rest);
}

static void add_event(struct table *table, const struct snapshot *snapshot, size_t index)
{
	const struct event_info *event = &snapshot->events[index];
	struct figure total = snapshot_total(snapshot, index, NULL);
	const char *level = cache_level_names[event->level];
	const char *source = event->source == SOURCE_SIMULATED ? ", simulated" : "";
	bool doubled = snapshot->overlaps && figure_known(total);

	table_put(table, cell_text(event->name));
	table_put(table, cell_figure(event, total));
	table_put(table, level ? cell_text(level) : cell_blank());
	table_putf(table, "%s%s", doubled ? "may count twice" : figure_state_names[total.state],
		   source);
	table_put(table, cell_text(figure_known(total) ? event->meaning : absence_reason(event)));
}

/* Events that are absent for one reason share a line, since a preset may have dozens of them. */
static void print_absent(const struct output *out, const struct snapshot *snapshot, size_t first,
			 bool done[EVENT_LIMIT])
{
	const struct event_info *model = &snapshot->events[first];
	char names[PARAGRAPH_SIZE / 2] = "";
	size_t used = 0;

	for (size_t i = first; i < snapshot->nr_events && used < sizeof(names); i++) {
		const struct event_info *event = &snapshot->events[i];

		if (event->presence != model->presence || !streq(event->reason, model->reason))
			continue;
		used += snprintf(names + used, sizeof(names) - used, "%s%s", used ? ", " : "",
				 event->name);
		done[i] = true;
	}
	print_paragraph(
		out, model->presence == EVENT_UNSUPPORTED ? "  unsupported: " : "  not counted: ",
		"%s (%s)", names, absence_reason(model));
}

int print_events_except(const struct output *out, const struct snapshot *snapshot,
			const bool left_out[EVENT_LIMIT])
{
	static const enum fit fits[] = { FIT_WHOLE, FIT_WHOLE, FIT_WHOLE, FIT_WHOLE, FIT_CUT_END };
	CLEANUP(table_free) struct table table = { .indent = 2 };
	bool done[EVENT_LIMIT] = {};

	for (size_t i = 0; i < ARRAY_SIZE(fits); i++)
		table_column(&table, "", .fit = fits[i]);
	for (size_t i = 0; i < snapshot->nr_events; i++) {
		done[i] = left_out[i] || snapshot->events[i].presence == EVENT_PRESENT;
		if (done[i] && !left_out[i])
			add_event(&table, snapshot, i);
	}
	if (table_write(&table, out))
		return -ENOMEM;
	for (size_t i = 0; i < snapshot->nr_events; i++) {
		if (!done[i])
			print_absent(out, snapshot, i, done);
	}
	return 0;
}

int print_events(const struct output *out, const struct snapshot *snapshot)
{
	return print_events_except(out, snapshot, (const bool[EVENT_LIMIT]){ false });
}

void print_losses(const struct output *out, const struct snapshot *snapshot)
{
	static const struct {
		const char *lead, *one, *several, *effect;
	} words[LOSS_KINDS] = {
		[LOSS_TASKS] = { "there was no room for", "run of a task", "runs of tasks",
				 "whose counts are in [overflow] and whose waits are missing; raise --max-tasks" },
		[LOSS_SAMPLES] = { "there was no room for", "sample", "samples",
				   "which the [overflow] row holds instead; raise --max-stacks" },
		[LOSS_WAITS] = { "there was no room for", "wait", "waits",
				 "which the [overflow] row holds instead; raise --max-stacks" },
		[LOSS_STACKS] = { "there was no time to read", "stack", "stacks",
				  "so some samples have no callers" },
		[LOSS_RELOAD] = { "there was no room for", "sample", "samples",
				  "so reload and blame may be far off; raise --max-stacks" },
		[LOSS_SWITCHES] = { "the kernel did not report", "context switch",
				    "context switches", "so some events may be in the wrong row" },
		[LOSS_ADDRESSES] = { "there was no room for", "data address", "data addresses",
				     "so some samples have no object; raise --max-stacks" },
	};

	for (size_t i = 0; i < LOSS_KINDS; i++) {
		if (snapshot->lost[i])
			print_paragraph(out, "note: ", "%s %s %s, %s", words[i].lead,
					count_text(snapshot->lost[i]),
					snapshot->lost[i] == 1 ? words[i].one : words[i].several,
					words[i].effect);
	}
}

void print_warnings(const struct output *out, const struct warnings *warnings)
{
	array_for_each(warning, &warnings->list)
		print_paragraph(out, "warning: ", "%s", warning->message);
}
