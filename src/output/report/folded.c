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
	CLEANUP(freep) char *escaped = text_escape(name, SPELL_NAME);
	CLEANUP(freep) char *frame = NULL;

	if (!escaped || asprintf(&frame, "%s%s", escaped, kernel ? KERNEL_SUFFIX : "") < 0) {
		frame = NULL;
		return NULL;
	}
	for (char *at = frame; (at = strchr(at, ';'));)
		*at = ':';
	return dict_intern(&folder->frames, frame);
}

static int add_frame(struct folder *folder, const char *name, bool kernel)
{
	const uintptr_t key[] = { (uintptr_t)name, kernel };
	const char **frame = dict_get(&folder->spelled, &key);
	const char **slot = array_push(&folder->current);

	if (!frame || !slot)
		return -ENOMEM;
	*frame = *frame ?: spell(folder, name, kernel);
	*slot = *frame;
	return *slot ? 0 : -ENOMEM;
}

const char *root_name(const struct owner *owner, const char *command)
{
	if (!command || owner->kind != CACHEBLAME_KIND_TASK)
		command = cell_comm(owner).text;
	return command && *command ? command : "[unnamed]";
}

/* The weights of the site's line, or NULL. */
static uint64_t *line_of(struct folder *folder, const struct site_key *site, const char *command)
{
	const char *marker = stack_marker(site->stack);
	int ret;

	folder->current.len = 0;
	ret = add_frame(folder, root_name(&site->owner, command), false);
	if (marker)
		ret = ret ?: add_frame(folder, marker, false);
	for (size_t i = stack_depth(site->stack); i--;) {
		const struct location *location = site->stack->frames[i];

		for (uint32_t line = location->nr_lines; line--;)
			ret = ret
				      ?: add_frame(folder, location->lines[line].function,
						   location->kernel);
	}
	if (ret)
		return NULL;
	return dict_get(&folder->weights, folder->current.at, folder->current.len * sizeof(char *),
			FOLDED_COLUMNS * sizeof(uint64_t));
}

static int add_column(struct folder *folder, const struct folded_column *column, size_t index)
{
	const struct weighted_stacks *weighted = column->weighted;

	for (struct site site = {}; weighted_stacks_next(weighted, &site);) {
		uint64_t weight = site.sums[weighted->primary].weight, *weights;

		if (!weight)
			continue;
		weights = line_of(folder, &site.key, column->command);
		if (!weights)
			return -ENOMEM;
		weights[index] += weight;
	}
	if (column->scale > 0) {
		dict_for_each(weights, &folder->weights)
			weights[index] = whole_number((double)weights[index] * column->scale);
	}
	return 0;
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

static int print_lines(struct folder *folder, FILE *file, size_t nr_columns)
{
	dict_for_each(weight, &folder->weights) {
		struct line *line = array_push(&folder->lines);

		if (!line)
			return -ENOMEM;
		*line = (struct line){ dict_key(&folder->weights, weight),
				       dict_key_size(weight) / sizeof(char *), weight };
	}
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
	return 0;
}

static void folder_free(struct folder *folder)
{
	dict_free(&folder->spelled);
	dict_free(&folder->frames);
	dict_free(&folder->weights);
	array_free(&folder->current);
	array_free(&folder->lines);
}

int folded_write(FILE *file, const struct folded_column *columns, size_t nr_columns)
{
	CLEANUP(folder_free) struct folder folder = {};
	int ret = 0;

	for (size_t i = 0; !ret && i < nr_columns; i++)
		ret = add_column(&folder, &columns[i], i);
	return ret ?: print_lines(&folder, file, nr_columns);
}

int folded_view(struct report *report)
{
	CLEANUP(weighted_stacks_free) struct weighted_stacks weighted = {};
	const struct folded_column column = { .weighted = &weighted };

	return report_weigh(report, &weighted) ?: folded_write(report->out->file, &column, 1);
}
