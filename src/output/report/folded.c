// SPDX-License-Identifier: BSD-2-Clause
/* Folded stacks, for flame graphs: "command;root;...;leaf_[k] weight". */
#include <inttypes.h>

#include "base/text.h"
#include "output/report/view.h"

#define KERNEL_SUFFIX "_[k]"

struct line {
	const char *const *frames;
	size_t depth;
	uint64_t weight;
};

/* Lines are lists of interned frames, so memory follows the profile and not the output. */
struct folder {
	struct dict spelled; /* a raw name and its side -> its frame */
	struct dict frames;
	struct dict weights; /* a line's frames -> uint64_t */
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
	const char **frame = dict_get(&folder->spelled, key, sizeof(key), sizeof(*frame));
	const char **slot = array_push(&folder->current);

	if (!frame || !slot)
		return -ENOMEM;
	*frame = *frame ?: spell(folder, name, kernel);
	*slot = *frame;
	return *slot ? 0 : -ENOMEM;
}

static int add_site(struct folder *folder, const struct site_key *site, uint64_t weight)
{
	const char *command = cell_comm(&site->owner).text, *marker = stack_marker(site->stack);
	uint64_t *sum;
	int ret;

	folder->current.len = 0;
	ret = add_frame(folder, command && *command ? command : "[unnamed]", false);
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
		return ret;
	sum = dict_get(&folder->weights, folder->current.at, folder->current.len * sizeof(char *),
		       sizeof(*sum));
	if (!sum)
		return -ENOMEM;
	*sum += weight;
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

static int print_lines(struct folder *folder, FILE *file)
{
	dict_for_each(uint64_t, weight, &folder->weights) {
		struct line *line = array_push(&folder->lines);

		if (!line)
			return -ENOMEM;
		*line = (struct line){ dict_key(weight), dict_key_size(weight) / sizeof(char *),
				       *weight };
	}
	array_sort(&folder->lines, compare_lines);
	array_for_each(line, &folder->lines) {
		for (size_t i = 0; i < line->depth; i++) {
			fputs(line->frames[i], file);
			fputc(i + 1 < line->depth ? ';' : ' ', file);
		}
		fprintf(file, "%" PRIu64 "\n", line->weight);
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

int folded_view(struct report *report)
{
	CLEANUP(weighing_free) struct weighing weighing = {};
	CLEANUP(folder_free) struct folder folder = {};
	int ret = report_weigh(report, &weighing);

	for (struct site site = {}; !ret && weighing_next(&weighing, &site);) {
		if (site.sums[weighing.lead].weight)
			ret = add_site(&folder, &site.key.site, site.sums[weighing.lead].weight);
	}
	return ret ?: print_lines(&folder, report->out->file);
}
