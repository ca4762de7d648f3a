// SPDX-License-Identifier: BSD-2-Clause
/* A contended line and its verdict, for people. */
#include <inttypes.h>

#include "analysis/sharing.h"
#include "base/append.h"
#include "profile/fields.h"

#define THREAD_SIZE 96
#define PLACE_SIZE 200

const char *line_use_member(const struct profile *profile, const struct line_use *use,
			    char text[OBJECT_LABEL_SIZE])
{
	struct data_field field = profile_field(profile, use->stack);
	const struct data_member *member = data_field_member(&field);

	if (use->access->line.element || !member)
		return use->access->line.element;
	snprintf(text, OBJECT_LABEL_SIZE, "%.300s.%.300s", field.layout->name, member->name);
	return text;
}

const char *shared_line_object(const struct shared_line *line, char text[OBJECT_LABEL_SIZE])
{
	struct data_object whole = *line->object;

	whole.member = NULL;
	return object_label(&whole, text);
}

static const char *thread_name(const struct line_use *use)
{
	return use->key->thread.comm ?: use->key->owner.comm ?: "a thread";
}

/* An id is added only where the name would not tell the two apart. */
static const char *name_thread(const struct line_use *use, const struct line_use *other,
			       char text[THREAD_SIZE])
{
	snprintf(text, THREAD_SIZE, "%.40s", thread_name(use));
	if (use->key->owner.pid != other->key->owner.pid)
		append(text, THREAD_SIZE, " (pid %d)", use->key->owner.pid);
	else if (streq(thread_name(use), thread_name(other)))
		append(text, THREAD_SIZE, " (tid %" PRId64 ")", use->key->thread.tid);
	return text;
}

static const char *name_place(const struct profile *profile, const struct line_use *use,
			      char text[PLACE_SIZE])
{
	char label[OBJECT_LABEL_SIZE];

	snprintf(text, PLACE_SIZE, "%.160s (offset %" PRIu64 ")",
		 line_use_member(profile, use, label) ?: object_label(use->access->object, label),
		 use->key->offset);
	return text;
}

const char *shared_line_sentence(const struct profile *profile, const struct shared_line *line,
				 char text[VERDICT_TEXT_SIZE])
{
	const struct line_use *a = line->writer, *b = line->victim;
	char who[2][THREAD_SIZE], where[2][PLACE_SIZE];

	if (line->verdict == SHARING_UNCLEAR) {
		snprintf(text, VERDICT_TEXT_SIZE, "Unclear: %s.", line->why_unclear);
		return text;
	}
	if (b->writes && (COMPARE(b->key->offset, a->key->offset)
				  ?: COMPARE(b->key->thread.tid, a->key->thread.tid)) < 0) {
		a = line->victim;
		b = line->writer;
	}
	name_thread(a, b, who[0]);
	name_thread(b, a, who[1]);
	name_place(profile, a, where[0]);
	name_place(profile, b, where[1]);
	if (line->verdict == SHARING_TRUE && b->writes)
		snprintf(text, VERDICT_TEXT_SIZE, "True sharing: threads %s and %s both write %s.",
			 who[0], who[1], where[0]);
	else if (line->verdict == SHARING_TRUE)
		snprintf(text, VERDICT_TEXT_SIZE,
			 "True sharing: thread %s writes %s, which thread %s reads.", who[0],
			 where[0], who[1]);
	else if (b->writes)
		snprintf(text, VERDICT_TEXT_SIZE,
			 "False sharing: threads %s and %s write %s and %s, on one cache line.",
			 who[0], who[1], where[0], where[1]);
	else
		snprintf(
			text, VERDICT_TEXT_SIZE,
			"False sharing: thread %s writes %s and thread %s reads %s, on one cache line.",
			who[0], where[0], who[1], where[1]);
	if (line->verdict == SHARING_FALSE && !(a->key->offset < b->key->offset ? a : b)->width)
		append(text, VERDICT_TEXT_SIZE,
		       " One access is of unknown width, and a wide one would overlap.");
	return text;
}
