// SPDX-License-Identifier: BSD-2-Clause
#include "serve/metrics/scrapers.h"

#include "output/must.h"

void scrapers_note(struct scrapers *scrapers, const char *name, uint64_t now_ns)
{
	struct scrape *scrape = &scrapers->last;
	struct scraper *own;

	scrape->common = ++scrape->number;
	scrape->by_scraper = name;
	dict_for_each(scraper, &scrapers->by_name) {
		if (now_ns - scraper->seen_ns >= SCRAPER_GONE_NS)
			dict_remove(&scrapers->by_name, scraper);
		else
			scrape->common = MIN(scrape->common, scraper->scrape);
	}
	own = name ? dict_find(&scrapers->by_name, name) : NULL;
	if (own)
		own->asked = scrape->number;
	/* A newcomer holds nothing back: it may have seen the counters from another address. */
	else if (name && dict_len(&scrapers->by_name) < MOST_SCRAPERS)
		*must(dict_get(&scrapers->by_name, name)) =
			(struct scraper){ scrape->number, scrape->number, now_ns };
}

void scrapers_note_receipt(struct scrapers *scrapers, uint64_t number, uint64_t now_ns)
{
	scrapers->last.received = MAX(scrapers->last.received, number);
	dict_for_each(scraper, &scrapers->by_name) {
		if (scraper->asked == number)
			*scraper = (struct scraper){ number, number, now_ns };
	}
}
