// SPDX-License-Identifier: BSD-2-Clause
#include "output/counts/counts.h"

#include "base/duration.h"
#include "output/heading.h"

static void write_text(const struct output *out, struct table *table,
		       const struct snapshot *snapshot, const struct counts_request *request)
{
	double began = (double)snapshot->began_ns / NS_PER_S;

	if (out->continued)
		fputc('\n', out->file);
	if (request->interval)
		print_title(out, "%s, from %.3f to %.3f s", request->target, began,
			    began + (double)snapshot->duration_ns / NS_PER_S);
	else
		print_title(out, "%s, for %s", request->target,
			    duration_text(snapshot->duration_ns));
	must_succeed(print_events(out, snapshot));
	fputc('\n', out->file);
	table->limit = output_top(out);
	if (!table->rows.len)
		fputs("No task of the target was seen.\n", out->file);
	table_write_text(table, out);
	print_losses(out, snapshot);
}

/* All that the page needs for its links. */
static json_t *row_owner_to_json(const struct table *table, const void *row)
{
	const struct count_table *counts = table->context;

	return owner_to_json(table->aliases, &((const struct count_row *)row)->owner,
			     counts->counted->by);
}

int counts_write(const struct output *out, const struct snapshot *snapshot,
		 const struct counts_request *request, struct cacheblame_error *err)
{
	CLEANUP(count_rows_free) struct count_rows counted = {};
	CLEANUP(count_table_free) struct count_table counts = {};

	count_rows_make(&counted, snapshot, request->by, RELOAD_OF_COUNTS);
	counted.interrupts = request->interrupts;
	/* The caller checked the name; a column that has since gone costs only the order. */
	count_table_open(&counts, &counted, out->sort, false);
	if (out->format == FORMAT_TABLE) {
		write_text(out, &counts.table, snapshot, request);
		return 0;
	}

	/* Every format has the order that people see. */
	if (out->format == FORMAT_HTML) {
		counts.table.row_json = row_owner_to_json;
	} else {
		counts.request = columns_request_for(&counted, false);
		counts.request.series = request->interval;
		count_table_set_columns(&counts);
	}
	if (out->format != FORMAT_CSV) {
		counts.table.head = snapshot_to_json(snapshot);
		json_put(&counts.table.head, "target", name_to_json(request->target));
	}
	return table_write(&counts.table, out) ? fail_no_memory(err) : 0;
}
