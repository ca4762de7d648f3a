// SPDX-License-Identifier: BSD-2-Clause
#include "output/report/folded.h"

#include <inttypes.h>

#include "base/text.h"
#include "output/report/view.h"

#define KERNEL_SUFFIX "_[k]"

struct line {
	const char *const *frames;
	size_t depth;
	const uint64_t *weights;
};

/* Lines are lists of interned frames, so memory follows the profile and not the output. */
struct folder {
	DICT(uintptr_t[2], const char *) spelled; /* a raw name and its side -> its frame */
	struct string_set frames;
	DICT(const char *, uint64_t) weights; /* a line's frames -> uint64_t[FOLDED_COLUMNS] */
	ARRAY(const char *) current;
	ARRAY(struct line) lines;
};

/* The format has no escapes, so ';' becomes ':'. */
static const char *spell(struct folder *folder, const char *name, bool kernel)
{
	CLEANUP(freep) char *escaped = must(text_escape(name, SPELL_NAME));
	CLEANUP(freep) char *frame = must_format("%s%s", escaped, kernel ? KERNEL_SUFFIX : "");

	for (char *at = frame; (at = strchr(at, ';'));)
		*at = ':';
	return must(dict_intern(&folder->frames, frame));
}

static void add_frame(struct folder *folder, const char *name, bool kernel)
{
	const uintptr_t key[] = { (uintptr_t)name, kernel };
	const char **frame = must(dict_get(&folder->spelled, &key));

	*frame = *frame ?: spell(folder, name, kernel);
	must_append(&folder->current, *frame);
}

const char *root_name(const struct owner *owner, const char *command)
{
	if (!command || owner->kind != CACHEBLAME_KIND_TASK)
		command = cell_comm(owner).text;
	return command && *command ? command : "[unnamed]";
}

/* The weights of the path's line. */
static uint64_t *line_of(struct folder *folder, const struct kept_site *site, const char *command)
{
	CLEANUP(freep) struct path *path = must(path_new(site));

	folder->current.len = 0;
	add_frame(folder, root_name(&path->owner, command), false);
	for (size_t i = 0; i < path_depth(path); i++)
		add_frame(folder, path->names[i], i >= path->nr_user);
	return must(dict_get(&folder->weights, folder->current.at,
			     folder->current.len * sizeof(char *),
			     FOLDED_COLUMNS * sizeof(uint64_t)));
}

static void add_column(struct folder *folder, const struct folded_column *column, size_t index)
{
	CLEANUP(paths_free) struct paths paths = {};

	must_succeed(paths_build(&paths, column->weighted));
	array_for_each(sum, &paths.list) {
		if (sum->weight)
			line_of(folder, sum->site, column->command)[index] += sum->weight;
	}
	if (column->scale > 0) {
		dict_for_each(weights, &folder->weights)
			weights[index] = whole_number((double)weights[index] * column->scale);
	}
}

static int byte_at(const struct line *line, size_t frame, size_t offset)
{
	unsigned char byte = line->frames[frame][offset];

	if (byte)
		return byte;
	return frame + 1 < line->depth ? ';' : ' ';
}

/* The order of the lines' bytes. */
static int compare_lines(const void *first, const void *second)
{
	const struct line *a = first, *b = second;

	for (size_t i = 0; i < MIN(a->depth, b->depth); i++) {
		size_t offset = 0;

		if (a->frames[i] == b->frames[i])
			continue;
		while (a->frames[i][offset] == b->frames[i][offset])
			offset++;
		return COMPARE(byte_at(a, i, offset), byte_at(b, i, offset))
			       ?: strcmp(a->frames[i], b->frames[i]);
	}
	return COMPARE(a->depth, b->depth);
}

static void print_lines(struct folder *folder, FILE *file, size_t nr_columns)
{
	dict_for_each_entry(frames, weights, &folder->weights)
		must_append(&folder->lines,
			    { frames, dict_key_size(weights) / sizeof(char *), weights });
	array_sort(&folder->lines, compare_lines);
	array_for_each(line, &folder->lines) {
		for (size_t i = 0; i < line->depth; i++) {
			fputs(line->frames[i], file);
			fputc(i + 1 < line->depth ? ';' : ' ', file);
		}
		for (size_t i = 0; i < nr_columns; i++)
			fprintf(file, "%" PRIu64 "%c", line->weights[i],
				i + 1 < nr_columns ? ' ' : '\n');
	}
}

static void folder_free(struct folder *folder)
{
	dict_free(&folder->spelled);
	dict_free(&folder->frames);
	dict_free(&folder->weights);
	array_free(&folder->current);
	array_free(&folder->lines);
}

void folded_write(FILE *file, const struct folded_column *columns, size_t nr_columns)
{
	CLEANUP(folder_free) struct folder folder = {};

	for (size_t i = 0; i < nr_columns; i++)
		add_column(&folder, &columns[i], i);
	print_lines(&folder, file, nr_columns);
}

int folded_view(struct report *report)
{
	CLEANUP(weighted_stacks_free) struct weighted_stacks weighted = {};
	const struct folded_column column = { .weighted = &weighted };
	int ret = report_weigh(report, &weighted);

	if (!ret)
		folded_write(report->out->file, &column, 1);
	return ret;
}
