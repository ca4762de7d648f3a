// SPDX-License-Identifier: BSD-2-Clause
#include "output/counts/counts.h"

#include "base/duration.h"
#include "output/counts/order.h"
#include "output/heading.h"

static int write_csv(const struct output *out, const struct tally *tally, bool interval)
{
	const struct snapshot *snapshot = tally->snapshot;
	struct columns_request request = columns_request_for(tally, false);
	CLEANUP(array_free) struct columns columns = {};
	CLEANUP(sheet_free) struct sheet sheet = {};

	request.series = interval;
	if (columns_make(&columns, &request))
		return -ENOMEM;
	if (interval) {
		sheet_column(&sheet, NULL, "began_ns", FIT_WHOLE);
		sheet_column(&sheet, NULL, "duration_ns", FIT_WHOLE);
	}
	array_for_each(column, &columns.list)
		sheet_column(&sheet, NULL, column->key, FIT_WHOLE);
	array_for_each(row, &tally->rows) {
		if (interval) {
			sheet_add(&sheet, cell_time(snapshot->began_ns));
			sheet_add(&sheet, cell_time(snapshot->duration_ns));
		}
		array_for_each(column, &columns.list)
			sheet_add(&sheet, column_cell(column, tally, row));
	}
	return sheet_print(&sheet, out);
}

static int write_heading(const struct output *out, const struct snapshot *snapshot,
			 const struct counts_request *request)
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
	if (print_events(out, snapshot))
		return -ENOMEM;
	fputc('\n', out->file);
	return 0;
}

static int write_table(const struct output *out, const struct tally *tally,
		       const struct columns *columns, const struct column *sorted_by,
		       const struct counts_request *request)
{
	if (write_heading(out, tally->snapshot, request))
		return -ENOMEM;
	if (!tally->rows.len)
		fputs("No task of the target was seen.\n", out->file);
	else if (counts_write_table(out, tally, columns, sorted_by))
		return -ENOMEM;
	print_losses(out, tally->snapshot);
	return 0;
}

int counts_write(const struct output *out, const struct snapshot *snapshot,
		 const struct counts_request *request, struct cacheblame_error *err)
{
	CLEANUP(array_free) struct columns columns = {};
	CLEANUP(tally_free) struct tally tally = {};
	const struct column *sorted_by = NULL;
	struct columns_request wanted;
	int result;

	if (tally_make(&tally, snapshot, request->by, RELOAD_OF_COUNTS))
		return fail_no_memory(err);
	tally.interrupts = request->interrupts;
	/* Every format has the table's order. */
	wanted = columns_request_for(&tally, true);
	if (columns_make(&columns, &wanted))
		return fail_no_memory(err);
	/* The caller checked the name; a column that has since gone costs only the order. */
	if (out->sort)
		columns_find(&columns, out->sort, &sorted_by, NULL);
	if (tally_sort(&tally, &columns, sorted_by))
		return fail_no_memory(err);

	if (out->format == FORMAT_JSON)
		result = counts_write_json(out->file, &tally, request);
	else if (out->format == FORMAT_CSV)
		result = write_csv(out, &tally, request->interval);
	else
		result = write_table(out, &tally, &columns, sorted_by, request);
	return result ? fail_no_memory(err) : 0;
}
