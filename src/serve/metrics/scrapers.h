/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * How far each Prometheus has got. Its rate() is blind to the step from no series to the first
 * value, and to whatever is dropped before it has looked. So a counter must wait at 0 until every
 * scraper has seen it, and stay until they all have its last value.
 */
#pragma once

#include "base/clock.h"
#include "base/dict.h"

/* Prometheus itself copes badly with intervals above two minutes. */
#define SCRAPER_GONE_NS (150 * NS_PER_S)
#define MOST_SCRAPERS 64

struct scraper {
	uint64_t asked;	 /* its last scrape */
	uint64_t scrape; /* the last that reached it */
	uint64_t seen_ns;
};

/* Scrapes are numbered from 1. */
struct scrape {
	uint64_t number;
	uint64_t common;   /* each scraper has had this one or a later one; it never falls */
	uint64_t received; /* the last that reached any client */
	bool by_scraper;   /* and not by a person or a script, who wants the totals as they are */
};

struct scrapers {
	DICT(char, struct scraper) by_name;
	struct scrape last;
};

/* Begins a scrape, which becomes `last`. `name` is NULL if the client is no scraper. */
void scrapers_note(struct scrapers *scrapers, const char *name, uint64_t now_ns);
/* That scrape has reached its client. */
void scrapers_note_receipt(struct scrapers *scrapers, uint64_t number, uint64_t now_ns);
