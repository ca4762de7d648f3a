// SPDX-License-Identifier: BSD-2-Clause
/* What the data addresses of loads show: contended lines, small pages and remote memory. */
#include "analysis/finders.h"
#include "analysis/sharing.h"

/* Each is a share of the weight of all sampled loads. */
#define LEAST_LINES 0.02
#define LEAST_TLB_MISSES 0.10
#define LEAST_REMOTE 0.10

#define LEAST_TELLING_SAMPLES 30
#define SHARING_FINDINGS 3
#define MOSTLY_HUGE_PERCENT 50

static double share_of(uint64_t weight, const struct weighted_stacks *loads)
{
	return (double)weight / (double)MAX(loads->values[loads->primary].whole.weight, 1);
}

static bool are_alike(const struct shared_line *a, const struct shared_line *b)
{
	return a->verdict == b->verdict && a->object->name == b->object->name &&
	       a->object->made_by == b->object->made_by && a->owner.pid == b->owner.pid &&
	       (!a->verdict || a->writer->key->function == b->writer->key->function);
}

/* An array's lines are one finding. Returns 1 if that was made, or else 0 or -ENOMEM. */
static int judge_lines(struct findings *findings, const struct weighted_stacks *loads,
		       const struct shared_lines *lines, size_t first)
{
	const struct shared_line *line = lines->list.at[first];
	char sentence[VERDICT_TEXT_SIZE];
	struct finding *finding;
	uint64_t weight = 0;
	size_t count = 0;

	for (size_t i = 0; i < lines->list.len; i++) {
		if (!are_alike(line, lines->list.at[i]))
			continue;
		if (i < first)
			return 0;
		weight += lines->list.at[i]->modified.weight;
		count++;
	}
	if (share_of(weight, loads) < LEAST_LINES)
		return 0;
	finding = finding_add(findings,
			      line->verdict == SHARING_FALSE ? FINDING_FALSE_SHARING
							     : FINDING_TRUE_SHARING,
			      &line->owner);
	if (!finding)
		return -ENOMEM;
	finding->share = share_of(weight, loads);
	finding_say(finding, "%s That line", shared_line_sentence(loads->profile, line, sentence));
	if (count > 1)
		finding_say(finding, ", with %zu more like it,", count - 1);
	finding_say(finding, " has %d%% of the loads that missed.",
		    finding_percent(finding->share));
	return 1;
}

static int find_sharing(struct findings *findings, const struct weighted_stacks *loads)
{
	CLEANUP(shared_lines_free) struct shared_lines lines = {};
	int found = shared_lines_build(&lines, loads);

	/* No more lines than this can each have the least share. */
	for (size_t i = 0; found >= 0 && found < SHARING_FINDINGS &&
			   i < MIN(lines.list.len, (size_t)(1 / LEAST_LINES));
	     i++) {
		int ret = lines.list.at[i]->verdict ? judge_lines(findings, loads, &lines, i) : 0;

		found = ret < 0 ? ret : found + ret;
	}
	return MIN(found, 0);
}

static uint64_t mean_mapping_size(const struct data_object *object)
{
	return object->size / MAX(object->mappings, 1);
}

static bool lacks_huge_pages(const struct object_sum *sum, const struct weighted_stacks *loads)
{
	const struct data_object *object = &sum->object;

	return object->class != DATA_FILE && mean_mapping_size(object) >= LARGE_REGION &&
	       object->huge_percent < MOSTLY_HUGE_PERCENT &&
	       sum->split.tlb_misses.samples >= LEAST_TELLING_SAMPLES &&
	       share_of(sum->split.tlb_misses.weight, loads) >= LEAST_TLB_MISSES;
}

static int find_small_pages(struct findings *findings, const struct weighted_stacks *loads,
			    const struct object_sums *objects)
{
	const struct object_sum *worst = NULL;
	char label[OBJECT_LABEL_SIZE];
	struct finding *finding;

	array_for_each(sum, &objects->list) {
		if (lacks_huge_pages(*sum, loads) &&
		    (!worst || (*sum)->split.tlb_misses.weight > worst->split.tlb_misses.weight))
			worst = *sum;
	}
	if (!worst)
		return 0;
	finding = finding_add(findings, FINDING_SMALL_PAGES, &worst->owner);
	if (!finding)
		return -ENOMEM;
	finding->share = share_of(worst->split.tlb_misses.weight, loads);
	finding_say(finding, "%d%% of the sampled loads missed the TLB in %.300s of %s, which has ",
		    finding_percent(finding->share), object_label(&worst->object, label),
		    who(finding, &worst->owner));
	if (worst->object.mappings > 1)
		finding_say(finding, "%zu mappings of about ", (size_t)worst->object.mappings);
	finding_say(finding, "%zu MiB", (size_t)(mean_mapping_size(&worst->object) / MIB));
	if (worst->object.huge_percent < 0)
		finding_say(finding, "; whether it has huge pages could not be read in time.");
	else if (worst->object.huge_percent)
		finding_say(finding, ", and only %d%% of it in huge pages.",
			    worst->object.huge_percent);
	else
		finding_say(finding, " and no huge pages.");
	return 0;
}

struct process_memory {
	struct sample_sum remote;
	uint64_t local; /* from RAM */
	const struct object_sum *farthest;
};

static int say_remote(struct findings *findings, const struct weighted_stacks *loads,
		      const struct process_memory *memory)
{
	struct finding *finding =
		finding_add(findings, FINDING_REMOTE_MEMORY, &memory->farthest->owner);
	double remote = (double)memory->remote.weight;
	char label[OBJECT_LABEL_SIZE];

	if (!finding)
		return -ENOMEM;
	finding->share = share_of(memory->remote.weight, loads);
	finding_say(
		finding,
		"Of the loads of %s that left the caches, %d%% came from another NUMA node, most often in %.300s; they are %d%% of the loads that missed.",
		who(finding, &memory->farthest->owner),
		finding_percent(remote / (remote + (double)memory->local)),
		object_label(&memory->farthest->object, label), finding_percent(finding->share));
	return 0;
}

static int find_remote_memory(struct findings *findings, const struct weighted_stacks *loads,
			      const struct object_sums *objects)
{
	CLEANUP(dict_free) DICT(struct owner, struct process_memory) processes = {};
	const struct process_memory *worst = NULL;

	array_for_each(sum, &objects->list) {
		struct process_memory *memory = dict_get(&processes, &(*sum)->owner);
		const struct memory_split *split = &(*sum)->split;

		if (!memory)
			return -ENOMEM;
		if (!memory->farthest ||
		    split->remote.weight > memory->farthest->split.remote.weight)
			memory->farthest = *sum;
		sample_sum_add(&memory->remote, split->remote);
		memory->local += split->by_level[MEMORY_RAM];
	}
	dict_for_each(memory, &processes) {
		if (memory->remote.weight > memory->local &&
		    memory->remote.samples >= LEAST_TELLING_SAMPLES &&
		    share_of(memory->remote.weight, loads) >= LEAST_REMOTE &&
		    (!worst || memory->remote.weight > worst->remote.weight))
			worst = memory;
	}
	return worst ? say_remote(findings, loads, worst) : 0;
}

int find_data(struct findings *findings, const struct weighted_stacks *loads)
{
	CLEANUP(object_sums_free) struct object_sums objects = {};
	int ret = find_sharing(findings, loads) ?: object_sums_build(&objects, loads, false);

	return ret ?: find_small_pages(findings, loads, &objects) ?: find_remote_memory(findings, loads, &objects);
}
