// SPDX-License-Identifier: BSD-2-Clause
/* The page holds the JSON of the text views themselves. Only stacks have a shorter form. */
#include "output/html/html.h"

#include "output/html/document.h"
#include "output/report/folded.h"
#include "output/report/view.h"

static const struct {
	const char *id;
	enum view view;
	enum cacheblame_by by;
} blocks[] = {
	{ "summary", VIEW_SUMMARY, CACHEBLAME_BY_PROCESS },
	{ "functions", VIEW_FUNCTIONS, CACHEBLAME_BY_PROCESS },
	{ "lines", VIEW_LINES, CACHEBLAME_BY_PROCESS },
	{ "cgroups", VIEW_CGROUPS, CACHEBLAME_BY_PROCESS },
	{ "evictors-process", VIEW_EVICTORS, CACHEBLAME_BY_PROCESS },
	{ "evictors-cgroup", VIEW_EVICTORS, CACHEBLAME_BY_CGROUP },
	{ "pressure", VIEW_PRESSURE, CACHEBLAME_BY_PROCESS },
	{ "warm-up", VIEW_WARM_UP, CACHEBLAME_BY_PROCESS },
};

/* The stacks of either the samples or the waits. */
struct stacks {
	struct weighted_stacks weighted;
	struct paths paths;
	DICT(struct owner, int) owners; /* its index plus one */
};

static void stacks_free(struct stacks *stacks)
{
	dict_free(&stacks->owners);
	paths_free(&stacks->paths);
	weighted_stacks_free(&stacks->weighted);
}

/* Functions and lines stay those of the event, unless the profile has only waits. */
static int write_views(FILE *file, const struct profile *profile, const char *value,
		       struct sample_type sample_type, struct cacheblame_error *err)
{
	const struct event *event = &profile->snapshot->events[sample_type.event];

	if (event->sampled && profile->recording.mode != CACHEBLAME_MODE_OFF_CPU)
		value = event->name;
	for (size_t i = 0; i < ARRAY_SIZE(blocks); i++) {
		const struct report_request request = { blocks[i].view, blocks[i].by, value };
		CLEANUP(fclosep) FILE *block = document_block(file, blocks[i].id);
		const struct output out = { .file = block, .format = FORMAT_JSON };
		int ret = block ? report_write(profile, &request, &out, NULL, err) : -ENOMEM;

		if (ret)
			return ret;
	}
	return 0;
}

/* The series that gives this one a miss ratio, or null. */
static json_t *accesses_to_json(const struct weighted_stacks *weighted, size_t series)
{
	const struct event *events = weighted->profile->snapshot->events;

	if (miss_ratio_obstacle(weighted, series))
		return json_null();
	return json_integer(
		weighted_stacks_find(weighted, SAMPLE_TYPE_EVENT,
				     events[weighted->values[series].sample_type.event].subset_of));
}

static json_t *series_to_json(const struct weighted_stacks *weighted, size_t index)
{
	const struct stack_value *series = &weighted->values[index];
	json_t *object = json_object();

	json_put(&object, "name", name_to_json(series->name));
	json_put(&object, "is_time", json_boolean(series->is_time));
	json_put(&object, "is_reload",
		 json_boolean(series->sample_type.kind == SAMPLE_TYPE_RELOAD));
	json_put(&object, "whole", count_to_json(series->whole.weight));
	json_put(&object, "accesses", accesses_to_json(weighted, index));
	json_put(&object, "no_ratio", name_to_json(miss_ratio_obstacle(weighted, index)));
	return object;
}

static json_t *stack_owner_to_json(const struct weighted_stacks *weighted,
				   const struct owner *owner)
{
	json_t *object = owner_to_json(owner, CACHEBLAME_BY_PROCESS), *states = json_array();
	json_t *scales = json_array();

	for (size_t i = 0; i < weighted->nr_values; i++) {
		json_push(
			&states,
			json_string(figure_state_names[weighted_stacks_state(weighted, i, owner)]));
		json_push(&scales, json_real(weighted_stacks_scale(weighted, i, owner)));
	}
	json_put(&object, "states", states);
	json_put(&object, "scales", scales);
	return object;
}

/* Numbers the owners on the way. */
static json_t *stacks_head(struct stacks *stacks)
{
	json_t *series = json_array(), *owners = json_array();

	for (size_t i = 0; i < stacks->weighted.nr_values; i++)
		json_push(&series, series_to_json(&stacks->weighted, i));
	array_for_each(sum, &stacks->paths.list) {
		const struct owner *owner = &sum->path->owner;
		int *index = dict_get(&stacks->owners, owner);

		if (index && *index)
			continue;
		json_push(&owners, index ? stack_owner_to_json(&stacks->weighted, owner) : NULL);
		if (index)
			*index = (int)dict_len(&stacks->owners);
	}
	return json_pack("{soso}", "series", series, "owners", owners);
}

/* The leaf, the owner, preempted and migrated; then the weight and samples of each series. */
static json_t *stack_to_json(const struct stacks *stacks, const struct path_sum *sum,
			     struct path_tree *tree)
{
	const struct path *path = sum->path;
	const int *owner = dict_find(&stacks->owners, &path->owner);
	uint32_t leaf;
	json_t *row;

	if (!owner || path_tree_add(tree, root_name(&path->owner, NULL), path, &leaf))
		return NULL;
	row = json_pack("[iiii]", leaf, *owner - 1, path->preempted, path->migrated);
	for (size_t i = 0; i < stacks->weighted.nr_values; i++) {
		json_push(&row, count_to_json(sum->sums[i].weight));
		json_push(&row, count_to_json(sum->sums[i].samples));
	}
	return row;
}

static int write_stacks(FILE *file, const struct profile *profile, struct sample_type sample_type,
			struct path_tree *tree)
{
	CLEANUP(fclosep)
	FILE *block = document_block(file, sample_type_is_wait(sample_type) ? "waits" : "samples");
	CLEANUP(stacks_free) struct stacks stacks = {};
	struct json_rows rows;

	if (!block || weighted_stacks_open(&stacks.weighted, profile, sample_type) ||
	    paths_build(&stacks.paths, &stacks.weighted))
		return -ENOMEM;
	rows = json_rows_begin(block, stacks_head(&stacks), "rows");
	array_for_each(sum, &stacks.paths.list)
		json_rows_add(&rows, stack_to_json(&stacks, sum, tree));
	return json_rows_end(&rows);
}

/* What the script needs to know, and no view says. */
static json_t *page_to_json(const struct snapshot *snapshot, struct sample_type sample_type)
{
	json_t *object = json_pack("{si}", "ratio_samples", RATIO_SAMPLES);
	json_t *times = json_array(), *endings = json_object();
	char name[SAMPLE_TYPE_NAME_SIZE];

	for (size_t i = 0; i < snapshot->nr_events; i++) {
		if (snapshot->events[i].nanoseconds)
			json_push(&times, name_to_json(snapshot->events[i].name));
	}
	for (int end = STACK_COMPLETE + 1; end < STACK_ENDS; end++)
		json_put(&endings, stack_endings[end].name,
			 name_to_json(stack_endings[end].reason));
	json_put(&endings, OVERFLOW_END, json_string(OVERFLOW_REASON));
	json_put(&object, "event", name_to_json(snapshot->events[sample_type.event].name));
	json_put(&object, "value", name_to_json(sample_type_name(snapshot, sample_type, name)));
	json_put(&object, "time_events", times);
	json_put(&object, "endings", endings);
	return object;
}

int html_report(const struct profile *profile, const char *value, FILE *file,
		struct cacheblame_error *err)
{
	CLEANUP(path_tree_free) struct path_tree tree = {};
	struct sample_type sample_type;
	int ret = sample_type_find(profile, value, &sample_type, err);

	if (ret)
		return ret;
	ret = document_begin(file, "report", page_to_json(profile->snapshot, sample_type))
		      ?: write_views(file, profile, value, sample_type, err)
		      ?: write_stacks(file, profile, (struct sample_type){ SAMPLE_TYPE_EVENT, sample_type.event }, &tree)
		      ?: write_stacks(file, profile, (struct sample_type){ SAMPLE_TYPE_OFF_CPU, sample_type.event }, &tree)
		      ?: document_calls(file, &tree);
	if (!ret)
		document_end(file);
	return ret == -ENOMEM ? fail_no_memory(err) : ret;
}
