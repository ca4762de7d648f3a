// SPDX-License-Identifier: BSD-2-Clause
#include "output/field_names.h"

#include "profile/fields.h"

const char *field_label(const struct data_field *field, char text[FIELD_LABEL_SIZE])
{
	const struct data_member *member = data_field_member(field);

	if (field->gap)
		snprintf(text, FIELD_LABEL_SIZE, "[%s]", field_gaps[field->gap].reason);
	else if (member)
		snprintf(text, FIELD_LABEL_SIZE, "%s.%s", field->layout->name, member->name);
	else if (field->member == SEVERAL_MEMBERS)
		snprintf(text, FIELD_LABEL_SIZE, "%s, as a block", field->layout->name);
	else if (field->member == PAYLOAD)
		snprintf(text, FIELD_LABEL_SIZE, "%s, the bytes after it", field->layout->name);
	else
		snprintf(text, FIELD_LABEL_SIZE, "%s%s%s", field->layout->name,
			 field->via ? " via " : "", field->via ?: "");
	return text;
}

static const struct data_field *field_in(const struct cell_source *source)
{
	return source->row;
}

static struct cell label(const struct cell_source *source)
{
	char text[FIELD_LABEL_SIZE];

	return table_text(source->table, "%s", field_label(field_in(source), text));
}

static struct cell type_name(const struct cell_source *source)
{
	return cell_text(field_in(source)->layout ? field_in(source)->layout->name : NULL);
}

static struct cell member_name(const struct cell_source *source)
{
	const struct data_member *member = data_field_member(field_in(source));

	return cell_text(member ? member->name : NULL);
}

static struct cell via(const struct cell_source *source)
{
	return cell_text(field_in(source)->via);
}

static struct cell reason(const struct cell_source *source)
{
	return cell_text(field_gaps[field_in(source)->gap].reason);
}

static struct cell reason_code(const struct cell_source *source)
{
	return cell_text(field_gaps[field_in(source)->gap].code);
}

void add_field_columns(struct table *table, const void *(*part)(const void *row))
{
	table_column(table, "FIELD", NULL, label, .part = part, .fit = FIT_CUT_END, .label = true,
		     .least = 48, .importance = IMPORTANCE_KEY);
	table_column(table, NULL, "type", type_name, .part = part);
	table_column(table, NULL, "field", member_name, .part = part);
	table_column(table, NULL, "via", via, .part = part);
	table_column(table, NULL, "reason", reason, .part = part);
	table_column(table, NULL, "reason_code", reason_code, .part = part);
}
