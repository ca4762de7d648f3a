// SPDX-License-Identifier: BSD-2-Clause
/*
 * A load that finds a line modified shows the reader. So each thread's such loads are shared out
 * over the writes of the threads that used the line at the same time: those to bytes that the
 * reader uses too are true sharing, and the others false, unless there is reason to doubt that.
 */
#include "analysis/sharing.h"

/* Padding cures a line only if it removes nearly all of the contention. */
#define LEAST_FALSE 0.8
#define LEAST_TRUE 0.2
/* Of the writes behind a verdict. */
#define LEAST_WRITES 3
/* The readers that are judged, which keeps the work linear. */
#define READER_LIMIT 256
/* An instruction that cannot be decoded is taken to access no more than a word. */
#define WORD_BYTES 8
/* The words of a message are written about equally often: within this factor, in samples. */
#define ALIKE_WRITES 4

enum write_kind {
	WRITE_APART,
	WRITE_OVERLAPS,
	WRITE_MAY_OVERLAP, /* by its width, which is not known */
	WRITE_MAY_BE_READ, /* by a load that hits, and so is not sampled */
	WRITE_SELDOM_SEEN, /* one of several places, so that others will have gone unseen */
	WRITE_KINDS,
};

#define TOO_FEW_WRITES "too few samples show who writes it"

static const char *const doubts[WRITE_KINDS] = {
	[WRITE_MAY_OVERLAP] =
		"the widths of its accesses are not known, so they may or may not overlap",
	[WRITE_MAY_BE_READ] =
		"a thread reads some of what another writes, and may read the rest with loads that hit, which are seldom sampled",
	[WRITE_SELDOM_SEEN] = TOO_FEW_WRITES,
};

/* A thread stays itself under another name or cgroup. */
struct thread_key {
	int64_t pid;
	int64_t tid;
};

/* The masks have a bit for each byte of the line. */
struct line_thread {
	uint64_t surely;
	uint64_t maybe;
	uint64_t modified;
	uint64_t first_ns;
	uint64_t last_ns;
	uint64_t writes;
	uint64_t writes_at[CACHE_LINE_BYTES];
	uint64_t overlapping_writes; /* with the reader that is being judged */
};

DEFINE_DICT(line_threads, struct thread_key, struct line_thread);

/* The samples that one kind of write explains, and the pair with the most of them. */
struct explained {
	double samples;
	uint64_t writes;
	double most;
	const struct line_use *writer;
	const struct line_thread *reader;
};

static uint64_t bytes_of(const struct line_use *use, uint64_t unknown_width)
{
	uint64_t width = use->width ?: unknown_width;

	return (width < CACHE_LINE_BYTES ? (UINT64_C(1) << width) - 1 : UINT64_MAX)
	       << use->key->offset;
}

static struct line_thread *thread_of(const struct line_threads *threads, const struct line_use *use)
{
	return dict_find(threads,
			 (&(struct thread_key){ use->key->owner.pid, use->key->thread.tid }));
}

static int list_threads(const struct shared_line *line, struct line_threads *threads)
{
	array_for_each(each, &line->uses) {
		const struct line_use *use = *each;
		const struct thread_key key = { use->key->owner.pid, use->key->thread.tid };
		struct line_thread *thread = dict_get(threads, &key);

		if (!thread)
			return -ENOMEM;
		thread->first_ns =
			thread->maybe ? MIN(thread->first_ns, use->first_ns) : use->first_ns;
		thread->last_ns = MAX(thread->last_ns, use->last_ns);
		thread->surely |= bytes_of(use, 1);
		thread->maybe |= bytes_of(use, WORD_BYTES);
		thread->modified += use->modified;
		thread->writes += use->writes;
		thread->writes_at[use->key->offset] += use->writes;
	}
	return 0;
}

static bool is_rival(const struct line_thread *reader, const struct line_thread *writer)
{
	return reader != writer && reader->first_ns <= writer->last_ns &&
	       writer->first_ns <= reader->last_ns;
}

static bool overlaps(const struct line_thread *reader, const struct line_use *write)
{
	return reader->surely & bytes_of(write, 1);
}

static enum write_kind kind_of_write(const struct line_thread *reader,
				     const struct line_thread *writer, const struct line_use *write)
{
	uint64_t there = writer->writes_at[write->key->offset];

	if (overlaps(reader, write))
		return WRITE_OVERLAPS;
	if (reader->maybe & bytes_of(write, WORD_BYTES))
		return WRITE_MAY_OVERLAP;
	if (there <= ALIKE_WRITES * writer->overlapping_writes)
		return WRITE_MAY_BE_READ;
	return there < MIN(LEAST_WRITES, writer->writes) ? WRITE_SELDOM_SEEN : WRITE_APART;
}

static void explain_reader(const struct shared_line *line, const struct line_threads *threads,
			   const struct line_thread *reader, struct explained by_kind[WRITE_KINDS])
{
	uint64_t all = 0, writes[WRITE_KINDS] = {};

	dict_for_each(writer, threads) {
		all += is_rival(reader, writer) ? writer->writes : 0;
		writer->overlapping_writes = 0;
	}
	array_for_each(use, &line->uses)
		thread_of(threads, *use)->overlapping_writes +=
			overlaps(reader, *use) ? (*use)->writes : 0;
	array_for_each(use, &line->uses) {
		const struct line_thread *writer = thread_of(threads, *use);
		enum write_kind kind = kind_of_write(reader, writer, *use);
		struct explained *into = &by_kind[kind];
		double samples;

		if (!(*use)->writes || !is_rival(reader, writer))
			continue;
		samples = (double)reader->modified * (double)(*use)->writes / (double)all;
		writes[kind] += (*use)->writes;
		*into = samples > into->most ? (struct explained){ into->samples, into->writes,
								   samples, *use, reader }
					     : *into;
		into->samples += samples;
		into->writes = MAX(into->writes, writes[kind]);
	}
}

/* For true sharing it is one at the writer's bytes. */
static const struct line_use *use_of_reader(const struct shared_line *line,
					    const struct line_threads *threads,
					    const struct explained *best)
{
	const struct line_use *found = NULL;

	array_for_each(use, &line->uses) {
		if (thread_of(threads, *use) != best->reader ||
		    (line->verdict == SHARING_TRUE &&
		     !(bytes_of(*use, 1) & bytes_of(best->writer, 1))))
			continue;
		if (!found || (*use)->modified + (*use)->writes > found->modified + found->writes)
			found = *use;
	}
	return found;
}

static enum write_kind kind_behind(enum sharing_verdict verdict)
{
	return verdict == SHARING_FALSE ? WRITE_APART : WRITE_OVERLAPS;
}

static const char *weigh(struct shared_line *line, const struct explained by_kind[WRITE_KINDS],
			 double judged)
{
	enum sharing_verdict verdict = SHARING_TRUE;
	enum write_kind doubt = WRITE_MAY_OVERLAP;
	double explained = 0;

	for (enum write_kind kind = 0; kind < WRITE_KINDS; kind++) {
		explained += by_kind[kind].samples;
		if (doubts[kind] && by_kind[kind].samples > by_kind[doubt].samples)
			doubt = kind;
	}
	if (line->modified.samples < LEAST_CONTENDED)
		return "too few samples found it modified";
	if (2 * explained < judged || !explained)
		return "no other thread was seen to write it at the same time, as when one thread moves between CPUs, or the writer is outside the target";
	if (by_kind[WRITE_APART].samples > LEAST_FALSE * explained)
		verdict = SHARING_FALSE;
	else if (by_kind[WRITE_OVERLAPS].samples < LEAST_TRUE * explained)
		return doubts[doubt];
	if (by_kind[kind_behind(verdict)].writes < LEAST_WRITES)
		return TOO_FEW_WRITES;
	line->verdict = verdict;
	return NULL;
}

static int compare_readers(const void *first, const void *second)
{
	return COMPARE((*(const struct line_thread *const *)second)->modified,
		       (*(const struct line_thread *const *)first)->modified);
}

int shared_line_judge(struct shared_line *line)
{
	CLEANUP(array_free) ARRAY(const struct line_thread *) readers = {};
	CLEANUP(dict_free) struct line_threads threads = {};
	struct explained by_kind[WRITE_KINDS] = {};
	const struct explained *best;
	double judged = 0;

	if (list_threads(line, &threads))
		return -ENOMEM;
	dict_for_each(thread, &threads) {
		if (thread->modified && array_append(&readers, thread))
			return -ENOMEM;
	}
	array_sort(&readers, compare_readers);
	for (size_t i = 0; i < MIN(readers.len, READER_LIMIT); i++) {
		explain_reader(line, &threads, readers.at[i], by_kind);
		judged += (double)readers.at[i]->modified;
	}
	line->why_unclear = weigh(line, by_kind, judged);
	best = &by_kind[kind_behind(line->verdict)];
	if (line->why_unclear || !best->writer)
		return 0;
	line->writer = best->writer;
	line->victim = use_of_reader(line, &threads, best);
	return 0;
}
