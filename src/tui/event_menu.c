// SPDX-License-Identifier: BSD-2-Clause
#include "tui/event_menu.h"

#include "events/catalogue.h"
#include "tui/widgets/menu.h"

static void add_entries(struct menu *menu, const struct catalogue *catalogue, bool working,
			const char *chosen)
{
	array_for_each(entry, &catalogue->entries) {
		const struct event_info *event = &entry->event;
		char meaning[sizeof(event->meaning) + sizeof(event->reason) + 4];

		/* Of the hundreds that do not work, only the presets are worth a row. */
		if (working != (entry->availability != WORKS_NOT) ||
		    (!working && entry->category != CATEGORY_PRESET))
			continue;
		if (streq(event->name, chosen))
			menu->chosen = menu->items.len;
		snprintf(meaning, sizeof(meaning), "%s%s%s", event->meaning,
			 *event->reason ? "; " : "", event->reason);
		menu_add(menu, (struct menu_item){
				       .name = event->name,
				       .group = event_category_names[entry->category],
				       .meaning = meaning,
				       .obstacle = working ? NULL : event->reason,
			       });
	}
}

bool event_menu(struct field *events)
{
	const struct catalogue_request request = {
		.root = "",
		.categories = EVERY_CATEGORY & ~(1U << CATEGORY_VENDOR),
	};
	CLEANUP(catalogue_free) struct catalogue catalogue = {};
	CLEANUP(menu_free)
	struct menu menu = {
		.title = "presets and events",
		.headings = { "NAME", "CATEGORY", "MEANING" },
		.several = true,
	};
	struct cacheblame_error err;

	draw_busy("Trying the events");
	if (catalogue_make(&request, &catalogue, &err)) {
		notice_error(&err);
		return false;
	}
	add_entries(&menu, &catalogue, true, events->text);
	add_entries(&menu, &catalogue, false, events->text);
	return menu_fill(&menu, events);
}
