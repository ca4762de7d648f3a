// SPDX-License-Identifier: BSD-2-Clause
#include "output/table/layout.h"

#include "base/text.h"

void layout_open(struct layout *layout, const struct table *table)
{
	array_for_each(column, &table->columns) {
		struct slot slot = { column, column->importance, column->group, column->width,
				     .offered = true };

		if (column == table->sorted_by) {
			slot.importance = MIN(slot.importance, IMPORTANCE_ESSENTIAL);
			slot.group = 0;
		}
		if (column->title)
			must_append(&layout->slots, slot);
	}
}

void slot_measure(struct slot *slot, enum cell_type type, const char *text)
{
	slot->wanted = MAX(slot->wanted, text_width(text));
	slot->has_text |= type == CELL_TEXT;
	slot->has_figure |= type != CELL_TEXT && type != CELL_ABSENT && type != CELL_BLANK;
	slot->has_amount |= type > CELL_ID;
}

static size_t usual_least(const struct layout *layout, const struct slot *slot)
{
	return slot->importance == IMPORTANCE_KEY ? layout->least_key : layout->least;
}

size_t slot_need(const struct layout *layout, const struct slot *slot)
{
	const struct column *column = slot->column;

	if (column->fit == FIT_WHOLE)
		return slot->wanted;
	return MIN(slot->wanted, MAX(column->least ?: usual_least(layout, slot), column->width));
}

/* Once scrolled, columns come in their own order, so that all are reached. */
static int turn_of(const struct layout *layout, const struct slot *slot)
{
	if (layout->shift)
		return 2 * MIN(slot->importance, IMPORTANCE_ESSENTIAL);
	/* Groups can have a panel of their own, so they come after their equals. */
	return 2 * slot->importance + (slot->group && !layout->bounded);
}

static size_t used(const struct layout *layout)
{
	size_t width = 0;

	array_for_each(slot, &layout->slots)
		width += slot->width ? slot->width + layout->gap : 0;
	return sub_or_zero(width, layout->gap);
}

static void choose(struct layout *layout)
{
	size_t passed = 0, width = 0;

	for (int turn = 2 * IMPORTANCE_KEY; turn <= 2 * IMPORTANCE_EXTRA + 1; turn++) {
		array_for_each(slot, &layout->slots) {
			size_t need = slot_need(layout, slot);

			if (!slot->offered || !need || turn_of(layout, slot) != turn ||
			    (slot->importance != IMPORTANCE_KEY && ++passed < layout->shift))
				continue;
			if (width + need <= layout->room ||
			    (!layout->bounded && turn <= 2 * IMPORTANCE_ESSENTIAL)) {
				slot->width = need;
				width += need + layout->gap;
				continue;
			}
			layout->cut = true;
			if (layout->bounded)
				return;
		}
	}
}

/* The narrowest texts of this importance grow together, for as long as there is room. */
static void widen(struct layout *layout, enum importance importance)
{
	for (size_t room = sub_or_zero(layout->room, used(layout)), cap = 1;; cap++) {
		size_t growing = 0, wanting = 0;

		array_for_each(slot, &layout->slots) {
			bool wants = slot->importance == importance && slot->width &&
				     slot->width < slot->wanted;

			wanting += wants;
			growing += wants && slot->width == cap;
		}
		if (!wanting || growing > room)
			return;
		room -= growing;
		array_for_each(slot, &layout->slots)
			slot->width += slot->importance == importance && slot->width == cap &&
				       cap < slot->wanted;
	}
}

void layout_fit(struct layout *layout)
{
	size_t gap = layout->gap;

	layout->cut = false;
	array_for_each(slot, &layout->slots)
		slot->width = 0;
	choose(layout);
	/* Where even the essential columns are too wide, no text gets more than the usual. */
	if (used(layout) > layout->room) {
		array_for_each(slot, &layout->slots) {
			if (slot->column->fit != FIT_WHOLE)
				slot->width = MIN(slot->width, usual_least(layout, slot));
		}
	}
	widen(layout, IMPORTANCE_KEY);
	layout->gap = COLUMN_GAP;
	if (used(layout) > layout->room)
		layout->gap = gap;
	for (enum importance each = IMPORTANCE_ESSENTIAL; each <= IMPORTANCE_EXTRA; each++)
		widen(layout, each);
}
