// SPDX-License-Identifier: BSD-2-Clause
/* The grid that page/heat_map.js draws: the heaviest victims and evictors, and the rest as one. */
#include "analysis/victims.h"
#include "output/html/blocks.h"

#define VICTIM_LINES 16
#define EVICTOR_LINES 9

struct axis_owner {
	const struct owner *owner;
	uint64_t weight;
	size_t line;
};

struct axis {
	DICT(struct owner, struct axis_owner) owners;
	ARRAY(struct axis_owner *) order;
	size_t nr_lines;
};

static void axis_free(struct axis *axis)
{
	dict_free(&axis->owners);
	array_free(&axis->order);
}

static void axis_add(struct axis *axis, const struct owner *owner, uint64_t weight)
{
	struct axis_owner *entry = must(dict_get(&axis->owners, owner));

	if (!entry->owner)
		must_append(&axis->order, entry);
	entry->owner = owner;
	entry->weight += weight;
}

static int heavier_first(const void *first, const void *second)
{
	const struct axis_owner *a = *(struct axis_owner *const *)first;
	const struct axis_owner *b = *(struct axis_owner *const *)second;

	return COMPARE(b->weight, a->weight) ?: owner_compare(a->owner, b->owner);
}

/* Gives each owner its line. The result has each line's owner, or the number that share it. */
static json_t *axis_arrange(struct axis *axis, const struct aliases *aliases, size_t most_lines)
{
	json_t *lines = json_array();

	array_sort(&axis->order, heavier_first);
	axis->nr_lines = MIN(axis->order.len, most_lines);
	for (size_t i = 0; i < axis->order.len; i++)
		axis->order.at[i]->line = MIN(i, most_lines - 1);
	for (size_t i = 0; i < axis->nr_lines; i++) {
		bool shared = i == most_lines - 1 && axis->order.len > most_lines;

		json_push(&lines, shared ? count_to_json(axis->order.len - i)
					 : owner_to_json(aliases, axis->order.at[i]->owner,
							 CACHEBLAME_BY_PROCESS));
	}
	return lines;
}

static size_t line_of(const struct axis *axis, const struct owner *owner)
{
	return dict_find(&axis->owners, owner)->line;
}

static bool any_observed(const struct victims *victims)
{
	array_for_each(victim, &victims->list) {
		const struct evictor *evictor = victim_main_evictor(*victim);

		if (evictor && evictor->effect.evidence == CACHEBLAME_EVIDENCE_OBSERVED)
			return true;
	}
	return false;
}

/* A map holds one kind of evidence: the observed causes, or if there are none the possible ones. */
static struct figure heat_of(const struct evictor *evictor, bool observed)
{
	if (!observed)
		return evictor->reload;
	return evictor->effect.evidence == CACHEBLAME_EVIDENCE_OBSERVED ? evictor->caused
									: (struct figure){};
}

/* The last figure of each row is its sum. */
static json_t *grid_to_json(const struct victims *victims, bool observed, const struct axis *rows,
			    const struct axis *columns)
{
	struct figure grid[VICTIM_LINES][EVICTOR_LINES + 1] = {};
	json_t *lines = json_array();

	array_for_each(victim, &victims->list) {
		array_for_each(evictor, &(*victim)->evictors) {
			struct figure heat = heat_of(evictor, observed), *row;

			if (!heat.value)
				continue;
			row = grid[line_of(rows, &(*victim)->owner)];
			figure_add(&row[line_of(columns, &evictor->owner)], heat);
			figure_add(&row[columns->nr_lines], heat);
		}
	}
	for (size_t row = 0; row < rows->nr_lines; row++) {
		json_t *cells = json_array();

		for (size_t column = 0; column <= columns->nr_lines; column++)
			json_push(&cells, cell_to_page_json(cell_figure(NULL, grid[row][column])));
		json_push(&lines, cells);
	}
	return lines;
}

static json_t *heat_map_to_json(const struct snapshot *snapshot, size_t event,
				enum cacheblame_by by)
{
	CLEANUP(victims_free) struct victims victims = {};
	CLEANUP(axis_free) struct axis rows = {};
	CLEANUP(axis_free) struct axis columns = {};
	json_t *object;
	bool observed;

	must_succeed(victims_estimate(&victims, snapshot, event, by, RELOAD_OF_COUNTS));
	observed = any_observed(&victims);
	array_for_each(victim, &victims.list) {
		array_for_each(evictor, &(*victim)->evictors) {
			uint64_t weight = heat_of(evictor, observed).value;

			if (!weight)
				continue;
			axis_add(&rows, &(*victim)->owner, weight);
			axis_add(&columns, &evictor->owner, weight);
		}
	}
	object = json_object();
	json_put(&object, "observed", json_boolean(observed));
	json_put(&object, "victims", axis_arrange(&rows, &snapshot->aliases, VICTIM_LINES));
	json_put(&object, "evictors", axis_arrange(&columns, &snapshot->aliases, EVICTOR_LINES));
	json_put(&object, "grid", grid_to_json(&victims, observed, &rows, &columns));
	return object;
}

int write_heat_map_block(FILE *file, const struct snapshot *snapshot, size_t event)
{
	return document_value(file, "heat-map",
			      json_pack("{soso}", "process",
					heat_map_to_json(snapshot, event, CACHEBLAME_BY_PROCESS),
					"cgroup",
					heat_map_to_json(snapshot, event, CACHEBLAME_BY_CGROUP)));
}
