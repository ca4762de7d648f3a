// SPDX-License-Identifier: BSD-2-Clause
#include <math.h>

#include "output/diff/comparison.h"
#include "output/report/frames.h"

static json_t *real_to_json(double value)
{
	return cell_to_json(cell_number(value));
}

static json_t *rounded_to_json(double value)
{
	return isnan(value)
		       ? json_null()
		       : json_integer((json_int_t)whole_number(fabs(value)) * (value < 0 ? -1 : 1));
}

static json_t *weight_to_json(const struct weight *weight, const struct noise_model *model,
			      enum side side)
{
	enum figure_state state = weight_state(weight);
	double value = state == FIGURE_UNKNOWN ? NAN : (double)weight->sum.weight;
	json_t *object = json_object();

	json_put(&object, "weight",
		 state == FIGURE_UNKNOWN ? json_null() : count_to_json(weight->sum.weight));
	json_put(&object, "share", cell_to_json(cell_share(value, (double)model->whole[side])));
	json_put(&object, "samples",
		 model->exact ? json_null() : count_to_json(weight->sum.samples));
	if (model->reload)
		json_put(&object, "reload_state", json_string(figure_state_names[state]));
	return object;
}

static json_t *with_old_new(json_t *object, const struct old_new *pair,
			    const struct noise_model *model)
{
	json_put(&object, "old", weight_to_json(&pair->weights[OLD], model, OLD));
	json_put(&object, "new", weight_to_json(&pair->weights[NEW], model, NEW));
	json_put(&object, "change", rounded_to_json(pair->delta.by));
	json_put(&object, "relative", real_to_json(pair->delta.relative));
	json_put(&object, "noise", rounded_to_json(pair->delta.noise));
	json_put(&object, "verdict", json_string(delta_verdict_names[pair->delta.verdict]));
	return object;
}

static json_t *stack_to_json(const struct comparison *comparison, uint32_t leaf)
{
	CLEANUP(freep) struct path *path = path_of_call(&comparison->tree, leaf);
	json_t *object = path ? path_to_json(path) : NULL;
	static const char *const unmatched[] = { "kind", "pid", "start_ns", "cgroup" };

	for (size_t i = 0; i < ARRAY_SIZE(unmatched); i++)
		json_object_del(object, unmatched[i]);
	return object;
}

static json_t *identity_to_json(const struct comparison *comparison, enum diff_by by,
				const struct diff_row *row)
{
	struct owner owner = owner_of_kind(row->kind);

	switch (by) {
	case DIFF_BY_FUNCTION:
		return json_pack("{sosb}", "function", name_to_json(row->name), "kernel",
				 row->kernel);
	case DIFF_BY_STACK:
		return stack_to_json(comparison, row->call);
	case DIFF_BY_PROCESS:
		owner.comm = row->kind == CACHEBLAME_KIND_TASK ? row->name : NULL;
		return owner_to_json(&owner, CACHEBLAME_BY_COMM);
	default:
		owner.cgroup = row->name;
		return owner_to_json(&owner, CACHEBLAME_BY_CGROUP);
	}
}

json_t *diff_row_to_json(const struct comparison *comparison, const struct diff_rows *rows,
			 const struct diff_row *row)
{
	json_t *object =
		with_old_new(identity_to_json(comparison, rows->by, row), &row->self, &rows->model);

	if (rows->by == DIFF_BY_FUNCTION)
		json_put(&object, "total", with_old_new(json_object(), &row->total, &rows->model));
	return object;
}

static json_t *side_to_json(const struct comparison *comparison, enum side side)
{
	json_t *object = report_to_json(&comparison->reports[side]);

	json_object_del(object, "schema");
	json_object_del(object, "view");
	json_put(&object, "path", name_to_json(comparison->request->paths[side]));
	return object;
}

static json_t *limit_to_json(const struct comparison *comparison)
{
	const char *reason = comparison->outcome->over_limit;

	if (comparison->request->fail_over < 0)
		return json_null();
	return json_pack("{sfsbso}", "percent", comparison->request->fail_over, "over", *reason,
			 "reason", name_to_json(*reason ? reason : NULL));
}

json_t *diff_to_json(const struct comparison *comparison, const struct diff_rows *rows)
{
	const struct stack_value *series = compared_value(comparison);
	json_t *object = json_pack("{siss}", "schema", JSON_SCHEMA, "by", diff_by_names[rows->by]);

	json_put(&object, "value", name_to_json(series->name));
	json_put(&object, "unit", json_string(series->is_time ? "nanoseconds" : "count"));
	json_put(&object, "normalised", json_boolean(comparison->request->normalise));
	json_put(&object, "scale", real_to_json(rows->model.scale));
	json_put(&object, "old", side_to_json(comparison, OLD));
	json_put(&object, "new", side_to_json(comparison, NEW));
	json_put(&object, "total",
		 with_old_new(json_object(), &comparison->total, &comparison->owned));
	json_put(&object, "limit", limit_to_json(comparison));
	json_put(&object, "warnings", warnings_to_json(&comparison->outcome->warnings));
	return object;
}
