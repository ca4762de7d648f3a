// SPDX-License-Identifier: BSD-2-Clause
#include "output/report/frames.h"

#include "base/text.h"
#include "output/heading.h"

#define INDENT 6
#define CALLED_BY " < "
#define ELLIPSIS "..."
/* Of a brief line that no terminal bounds. */
#define BRIEF_WIDTH 160
#define LINE_SIZE 2048

struct names {
	const char *const *at; /* root first */
	size_t len;
};

static struct names names_of(const struct path *path, enum path_side side)
{
	if (side == SIDE_USER)
		return (struct names){ path->names, path->nr_user };
	return (struct names){ path->names + path->nr_user, path->nr_kernel };
}

json_t *frames_to_json(const struct path *path, enum path_side side)
{
	struct names names = names_of(path, side);
	json_t *array = json_array();

	for (size_t i = 0; i < names.len; i++)
		json_push(&array, name_to_json(names.at[i]));
	return array;
}

json_t *path_to_json(const struct aliases *aliases, const struct path *path)
{
	json_t *row = owner_to_json(aliases, &path->owner, CACHEBLAME_BY_PROCESS);

	json_put(&row, "user", frames_to_json(path, SIDE_USER));
	json_put(&row, "kernel", frames_to_json(path, SIDE_KERNEL));
	return row;
}

static char *joined(const struct path *path, enum path_side side)
{
	struct names names = names_of(path, side);
	char *text;
	size_t size = 1, used = 0;

	for (size_t i = 0; i < names.len; i++)
		size += strlen(names.at[i]) + 1;
	text = must(calloc(size, 1));
	for (size_t i = 0; i < names.len; i++) {
		if (i)
			text[used++] = ';';
		for (const char *at = names.at[i]; *at; at++)
			text[used++] = (char)(*at == ';' ? ':' : *at);
	}
	return text;
}

struct cell frames_cell(struct table *table, const struct path *path, enum path_side side)
{
	CLEANUP(freep) char *text = joined(path, side);

	return table_text(table, "%s", text);
}

/* `text` is escaped. */
static void print_cut(FILE *file, const char *text, size_t width)
{
	if (text_width(text) <= width)
		fputs(text, file);
	else
		fprintf(file, "%.*s" ELLIPSIS,
			(int)text_head(text, sub_or_zero(width, strlen(ELLIPSIS))), text);
}

static void print_frame(const struct output *out, const char *name, const char *suffix)
{
	char text[LINE_SIZE];

	fprintf(out->file, "%*s", INDENT, "");
	if (out->width)
		print_cut(out->file, text_escape_to(text, sizeof(text), name, SPELL_NAME),
			  sub_or_zero(out->width, INDENT + strlen(suffix)));
	else
		text_print(out->file, name, SPELL_NAME);
	fprintf(out->file, "%s\n", suffix);
}

static void print_side(const struct output *out, struct names names, const char *tag)
{
	while (names.len) {
		const char *name = names.at[--names.len];
		size_t calls = 1;
		char suffix[64];

		for (; names.len && names.at[names.len - 1] == name; names.len--)
			calls++;
		if (calls > 1)
			snprintf(suffix, sizeof(suffix), "%s (%zu times)", tag, calls);
		print_frame(out, name, calls > 1 ? suffix : tag);
	}
}

void print_path(const struct output *out, const struct path *path)
{
	print_side(out, names_of(path, SIDE_KERNEL), " [kernel]");
	print_side(out, names_of(path, SIDE_USER), "");
	fputc('\n', out->file);
}

/* Every wait ends in these, so they tell none from another. */
static bool is_scheduler(const char *name)
{
	return streq(name, "schedule") || streq(name, "__schedule") ||
	       after_prefix(name, "finish_task_switch");
}

static struct names brief_names_of(const struct path *path, enum path_side side)
{
	struct names names = names_of(path, side);

	while (side == SIDE_KERNEL && names.len > 1 && is_scheduler(names.at[names.len - 1]))
		names.len--;
	return names;
}

/* The index of the innermost frame that `other` does not share, or SIZE_MAX if none is. */
static size_t parting_frame(const struct path *path, const struct path *other, enum path_side side)
{
	struct names own = brief_names_of(path, side), theirs = brief_names_of(other, side);

	while (own.len && theirs.len && own.at[own.len - 1] == theirs.at[theirs.len - 1]) {
		own.len--;
		theirs.len--;
	}
	return own.len - 1;
}

static bool is_parting(const struct path *path, enum path_side side, size_t frame,
		       const struct path_list *alike)
{
	array_for_each(other, &alike->list) {
		/* One side is enough to tell two paths apart. */
		if (parting_frame(path, *other, side) == frame &&
		    (side == SIDE_USER || parting_frame(path, *other, SIDE_USER) == SIZE_MAX))
			return true;
	}
	return false;
}

void print_path_briefly(const struct output *out, const struct path *path, enum path_side side,
			const struct path_list *alike)
{
	const char *lead = side == SIDE_USER ? "user:   " : "kernel: ";
	size_t room = sub_or_zero(out->width ?: BRIEF_WIDTH, INDENT + strlen(lead));
	struct names names = brief_names_of(path, side);
	size_t used = 0, unseen = names.len;
	char text[LINE_SIZE] = "";

	if (!names.len)
		return;
	while (names.len && used + 2 * strlen(CALLED_BY) < sizeof(text)) {
		const char *name = names.at[--names.len];

		used += snprintf(text + used, sizeof(text) - used, "%s", used ? CALLED_BY : "");
		used += strlen(text_escape_to(text + used, sizeof(text) - used, name, SPELL_NAME));
		if (text_width(text) + (names.len ? strlen(ELLIPSIS) : 0) <= room)
			unseen = names.len;
		if (streq(name, "main"))
			break;
	}
	fprintf(out->file, "%*s%s", INDENT, "", lead);
	print_cut(out->file, text, room);
	fputc('\n', out->file);
	while (unseen--) {
		if (is_parting(path, side, unseen, alike))
			print_paragraph(
				out, "              ... < ", "%s",
				text_escape_to(text, sizeof(text), names.at[unseen], SPELL_NAME));
	}
}
