// SPDX-License-Identifier: BSD-2-Clause
/* The page holds the views themselves. Any that it has no picture for is shown as its table. */
#include "output/html/html.h"

#include "analysis/hotspots.h"
#include "output/html/blocks.h"
#include "profile/fields.h"

struct report_page {
	FILE *file;
	const struct profile *profile;
	size_t event;
	const char *value; /* that the views are of */
	struct source_access sources;
	struct cacheblame_error *err;
};

static int write_view(const struct report_page *page, const char *id, struct report_request request,
		      enum format format)
{
	CLEANUP(fclosep) FILE *block = document_block(page->file, id);
	const struct output out = { .file = block, .format = format };

	request.sources = page->sources;
	return report_write(page->profile, &request, &out, NULL, page->err);
}

/* One table of a view. `key` and `choice` say how it differs from the view's others. */
static int write_variant(const struct report_page *page, struct report_request request,
			 const char *key, const char *choice, json_t **variants)
{
	char id[64];

	snprintf(id, sizeof(id), "%s-%zu", view_names[request.view], json_array_size(*variants));
	json_push(variants, json_pack("{ssso}", "block", id, key, name_to_json(choice)));
	return write_view(page, id, request, FORMAT_HTML);
}

static bool suits_view(const struct event_info *event, enum view view)
{
	if (view == VIEW_FIELDS)
		return event_has_fields(event);
	return view == VIEW_DATA ? event->addresses : view != VIEW_SHARING;
}

/* The page's own event comes first, unless the view needs another. */
static int write_each_event(const struct report_page *page, enum view view, json_t **variants)
{
	const struct snapshot *snapshot = page->profile->snapshot;
	const char *own = report_default_value(page->profile, view);
	const char *first = own ?: page->value;
	int ret = write_variant(page, (struct report_request){ view, .value = first }, "event",
				first, variants);

	for (size_t i = 0; !ret && i < snapshot->nr_events; i++) {
		const char *name = snapshot->events[i].name;

		if ((own ? name != own : i != page->event) && snapshot->sampling[i].samples &&
		    suits_view(&snapshot->events[i], view))
			ret = write_variant(page, (struct report_request){ view, .value = name },
					    "event", name, variants);
	}
	return ret;
}

static int write_each_grouping(const struct report_page *page, enum view view, json_t **variants)
{
	struct report_request request = { view, .value = page->value };
	int ret = write_variant(page, request, "by", "process", variants);

	request.by = CACHEBLAME_BY_CGROUP;
	if (ret || !view_specs[view].groups)
		return ret;
	return write_variant(page, request, "by", "cgroup", variants);
}

/* The block "views" lists those that get a section, each with the blocks of its tables. */
static int write_views(const struct report_page *page)
{
	CLEANUP(json_decrefp) json_t *views = json_array();
	int ret = 0;

	for (enum view view = 0; !ret && view < VIEWS; view++) {
		CLEANUP(json_decrefp) json_t *variants = json_array();
		bool of_data = view == VIEW_DATA || view == VIEW_SHARING;

		if (view == VIEW_STACKS || (of_data && profile_data_event(page->profile) < 0))
			continue;
		if (view == VIEW_SUMMARY || view == VIEW_PRESSURE || view == VIEW_WARM_UP)
			ret = write_view(page, view_names[view],
					 (struct report_request){ view, .value = page->value },
					 FORMAT_JSON);
		else if (view == VIEW_FUNCTIONS || view == VIEW_LINES || view == VIEW_SOURCE ||
			 view == VIEW_FIELDS || of_data)
			ret = write_each_event(page, view, &variants);
		else
			ret = write_each_grouping(page, view, &variants);
		if (view != VIEW_SUMMARY)
			json_push(&views, json_pack("{sssO}", "name", view_names[view], "variants",
						    variants));
	}
	return ret ?: document_value(page->file, "views", take(views));
}

/* What the script needs to know, and no view says. */
static json_t *page_to_json(const struct snapshot *snapshot, struct sample_type type)
{
	json_t *object = json_pack("{si}", "ratio_samples", RATIO_SAMPLES),
	       *endings = json_object();
	char name[SAMPLE_TYPE_NAME_SIZE];

	for (int end = STACK_COMPLETE + 1; end < STACK_ENDS; end++)
		json_put(&endings, stack_endings[end].name,
			 name_to_json(stack_endings[end].reason));
	json_put(&endings, OVERFLOW_END, json_string(OVERFLOW_REASON));
	json_put(&object, "event", name_to_json(snapshot->events[type.event].name));
	json_put(&object, "value", name_to_json(sample_type_name(snapshot, type, name)));
	json_put(&object, "endings", endings);
	json_put(&object, "warnings", warnings_to_json(&snapshot->warnings));
	return object;
}

int html_report(const struct profile *profile, const struct report_request *request, FILE *file,
		struct cacheblame_error *err)
{
	const struct snapshot *snapshot = profile->snapshot;
	struct report_page page = {
		.file = file, .profile = profile, .sources = request->sources, .err = err
	};
	char name[SAMPLE_TYPE_NAME_SIZE];
	struct sample_type type;
	int ret = sample_type_find(profile, request->value, &type, err);

	if (ret)
		return ret;
	page.event = type.event;
	page.value = sample_type_name(snapshot, type, name);
	/* Functions and lines stay those of the event, unless the profile has only waits. */
	if (snapshot->events[type.event].sampled &&
	    profile->recording.mode != CACHEBLAME_MODE_OFF_CPU)
		page.value = snapshot->events[type.event].name;
	ret = document_begin(file, "report", page_to_json(snapshot, type))
		      ?: write_overview_blocks(file, snapshot, type.event)
		      ?: write_heat_map_block(file, snapshot, type.event)
		      ?: write_views(&page) ?: write_stack_blocks(file, profile, type.event);
	if (!ret)
		document_end(file);
	return ret == -ENOMEM ? fail_no_memory(err) : ret;
}
