// SPDX-License-Identifier: BSD-2-Clause
/* A hot type whose layout shows a remedy. */
#include <inttypes.h>

#include "analysis/field_sums.h"
#include "analysis/finders.h"

#define LEAST_TYPE 0.20	  /* of all samples */
#define LEAST_MEMBER 0.05 /* of the type's, for a member to be hot */
#define LEAST_HOT 0.80	  /* of the type's, in the hot members together */
#define NAMED_MEMBERS 4

struct hot_members {
	size_t count;
	uint64_t bytes;
	uint64_t lines;
	uint64_t weight;
	bool has_open_array;
	char names[NAMED_MEMBERS * 64];
};

static struct hot_members hot_members_of(const struct layout_sum *sum)
{
	struct hot_members hot = {};
	uint64_t next_line = 0;

	for (size_t i = 0; i < sum->layout->nr_members; i++) {
		const struct data_member *member = &sum->layout->members[i];
		uint64_t end_line = howmany(member->offset + member->size, CACHE_LINE_BYTES);

		if ((double)sum->members[i].weight < LEAST_MEMBER * (double)sum->all.weight)
			continue;
		hot.bytes += member->size;
		hot.weight += sum->members[i].weight;
		hot.lines +=
			sub_or_zero(end_line, MAX(next_line, member->offset / CACHE_LINE_BYTES));
		hot.has_open_array |= !member->size;
		next_line = end_line;
		if (hot.count++ <= NAMED_MEMBERS)
			append(hot.names, sizeof(hot.names), "%s%.48s", *hot.names ? ", " : "",
			       hot.count > NAMED_MEMBERS ? "..." : member->name);
	}
	return hot;
}

static const char *number_word(uint64_t number, char text[24])
{
	static const char *const words[] = { "no", "one", "two", "three", "four", "five", "six" };

	if (number < ARRAY_SIZE(words))
		return words[number];
	snprintf(text, 24, "%" PRIu64, number);
	return text;
}

/*
 * Only the first member that is used on a line misses, so the others there look cold. A split is
 * therefore advised only where most lines have no misses at all.
 */
static int judge_layout(struct findings *findings, const struct stack_value *value,
			const struct layout_sum *sum)
{
	const struct data_layout *layout = sum->layout;
	struct hot_members hot = hot_members_of(sum);
	bool scattered = hot.count > 1 && hot.lines > howmany(hot.bytes, CACHE_LINE_BYTES);
	bool diluted = 2 * hot.lines <= layout->size / CACHE_LINE_BYTES;
	struct finding *finding;
	char number[24];

	if (hot.has_open_array || (double)hot.weight < LEAST_HOT * (double)sum->all.weight ||
	    (!scattered && !diluted))
		return 0;
	finding = finding_add(findings, scattered ? FINDING_SCATTERED : FINDING_DILUTED, NULL);
	if (!finding)
		return -ENOMEM;
	finding->share = (double)hot.weight / (double)value->whole.weight;
	finding_say(finding,
		    "The %s hot member%s of %.200s (%s) use%s %" PRIu64 " of its %" PRIu64 " bytes",
		    number_word(hot.count, number), hot.count > 1 ? "s" : "", layout->name,
		    hot.names, hot.count > 1 ? "" : "s", hot.bytes, layout->size);
	if (scattered)
		finding_say(finding, " and lie on %s lines", number_word(hot.lines, number));
	finding_say(finding, "; %s %d%% of %s.", hot.count > 1 ? "they have" : "it has",
		    finding_percent(finding->share), value->name);
	return 0;
}

/* Page faults and TLB misses say nothing about cache lines. */
int find_layouts(struct findings *findings, const struct weighted_stacks *weighted)
{
	const struct stack_value *value = &weighted->values[weighted->primary];
	CLEANUP(field_sums_free) struct field_sums fields = {};
	enum cache_level level;
	int ret;

	if (!weighted->nr_values)
		return 0;
	level = weighted->profile->snapshot->events[value->sample_type.event].level;
	if (level != LEVEL_L1D && level != LEVEL_L2 && level != LEVEL_LLC)
		return 0;
	ret = field_sums_build(&fields, weighted);
	array_for_each(sum, &fields.layouts) {
		if (!ret && (*sum)->all.samples >= LEAST_SAMPLES &&
		    (double)(*sum)->all.weight >= LEAST_TYPE * (double)value->whole.weight)
			ret = judge_layout(findings, value, *sum);
	}
	return ret;
}
