// SPDX-License-Identifier: BSD-2-Clause
#include "profile/overlap.h"

#include "base/clock.h"
#include "base/duration.h"

/* Until a kernel has a fine clock, its processes start at the same times as another machine's. */
#define BOOT_NS (60 * NS_PER_S)

struct recorded_span {
	const char *path;
	uint64_t from_ns, until_ns;
};

struct recorded_process {
	uint64_t start_ns;
	int64_t pid;
	char host[sizeof(((struct recording *)0)->host)];
};

struct process_spans {
	ARRAY(uint32_t) indices;
};

/* A recorder in a container sees another pid and host name, but the same nanosecond of birth. */
static struct recorded_process key_of(const struct owner *owner, const char *host)
{
	struct recorded_process key = { .start_ns = owner->start_ns };

	if (owner->start_ns < BOOT_NS) {
		key.pid = owner->pid;
		snprintf(key.host, sizeof(key.host), "%s", host);
	}
	return key;
}

static int add_process(struct overlaps *overlaps, struct recorded_process key, uint32_t index)
{
	struct process_spans *process = dict_get(&overlaps->processes, &key);

	if (!process)
		return -ENOMEM;
	/* It has a row for each cgroup that it was in. */
	if (process->indices.len && process->indices.at[process->indices.len - 1] == index)
		return 0;
	return array_append(&process->indices, index);
}

int overlaps_add(struct overlaps *overlaps, const struct profile *part, const char *path,
		 const struct profile_filter *filter)
{
	const struct snapshot *snapshot = part->snapshot;

	if (array_append(&overlaps->spans,
			 { path, snapshot->wall_ns, snapshot->wall_ns + snapshot->duration_ns }))
		return -ENOMEM;
	dict_for_each_key(owner, &snapshot->tasks) {
		if (owner->kind == CACHEBLAME_KIND_TASK &&
		    filter_admits(filter, &snapshot->aliases, owner) &&
		    add_process(overlaps, key_of(owner, part->recording.host),
				overlaps->spans.len - 1))
			return -ENOMEM;
	}
	return 0;
}

static int compare_starts(const void *a, const void *b, void *context)
{
	const struct recorded_span *spans = context;

	return COMPARE(spans[*(const uint32_t *)a].from_ns, spans[*(const uint32_t *)b].from_ns);
}

struct overlap {
	const struct recorded_span *first, *second;
	uint64_t length_ns;
};

static struct overlap longest_overlap(struct process_spans *process, struct recorded_span *spans)
{
	const struct recorded_span *open = NULL;
	struct overlap longest = {};

	qsort_r(process->indices.at, process->indices.len, sizeof(uint32_t), compare_starts, spans);
	array_for_each(index, &process->indices) {
		const struct recorded_span *span = &spans[*index];
		/* Two that begin in one nanosecond are copies, which the loader sees to. */
		uint64_t length_ns =
			open && open->from_ns != span->from_ns
				? sub_or_zero(MIN(open->until_ns, span->until_ns), span->from_ns)
				: 0;

		if (length_ns > longest.length_ns)
			longest = (struct overlap){ open, span, length_ns };
		if (!open || span->until_ns > open->until_ns)
			open = span;
	}
	return longest;
}

int overlaps_warn(struct overlaps *overlaps, struct warnings *warnings)
{
	struct overlap longest = {};
	size_t count = 0;

	dict_for_each(process, &overlaps->processes) {
		struct overlap overlap = longest_overlap(process, overlaps->spans.at);

		count += overlap.length_ns > 0;
		if (overlap.length_ns > longest.length_ns)
			longest = overlap;
	}
	if (!longest.first)
		return 0;
	return warnings_add(
		warnings, "merged-overlap",
		"%zu %s in recordings that overlap in time, so the sums are not exact and may count the same events twice; the longest overlap is %s, of %.200s and %.200s; report on each by itself",
		count, count == 1 ? "process is" : "processes are",
		duration_text(longest.length_ns), longest.first->path, longest.second->path);
}

void overlaps_free(struct overlaps *overlaps)
{
	dict_for_each(process, &overlaps->processes)
		array_free(&process->indices);
	dict_free(&overlaps->processes);
	array_free(&overlaps->spans);
}
