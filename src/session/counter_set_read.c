// SPDX-License-Identifier: BSD-2-Clause
/*
 * Starting, stopping and reading counter sets.
 *
 * A figure may rest on several descriptors: one for each kind of CPU, and the clock. They cannot be
 * started or read at one instant, so a period opens with the first of them and closes with the
 * first too. Each period then holds the later ones, and a count is exact if it ran for as long as
 * the shortest.
 */
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/sized.h"
#include "session/counter_set.h"

#define NR_PARTS (CPU_KIND_LIMIT + 1)
#define CLOCK_PART CPU_KIND_LIMIT
/* A kernel that does not trust perf's clock holds it still while a tick is overdue. */
#define OVERDUE_TICK_NS (20 * NS_PER_MS)

enum edge {
	OPENING,
	CLOSING,
};

static size_t in_order(enum edge edge, size_t step, size_t steps)
{
	return edge == OPENING ? step : steps - 1 - step;
}

static void unlock(pthread_mutex_t **held)
{
	pthread_mutex_unlock(*held);
}

#define HOLD(set)       \
	CLEANUP(unlock) \
	UNUSED pthread_mutex_t *held = (pthread_mutex_lock(&(set)->lock), &(set)->lock)

static int switch_fd(int fd, enum edge edge)
{
	unsigned long request = edge == OPENING ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;

	return fd >= 0 && ioctl(fd, request, 0) ? -errno : 0;
}

static int switch_leaders(struct cacheblame_counters *set, enum edge edge)
{
	int ret = 0;

	for (size_t i = 0; i < set->nr_counters; i++) {
		const struct counter *counter = &set->counters[in_order(edge, i, set->nr_counters)];

		for (size_t kind = 0; kind < CPU_KIND_LIMIT && counter->leader == counter; kind++)
			ret = switch_fd(counter->fds[in_order(edge, kind, CPU_KIND_LIMIT)], edge)
				      ?: ret;
	}
	return ret;
}

static bool cpu_has_left(const struct cacheblame_counters *set)
{
	struct counter_value first, second;

	return set->hotplug_fd >= 0 &&
	       read(set->hotplug_fd, &first, sizeof(first)) == sizeof(first) &&
	       set->opened_ns + first.enabled_ns + OVERDUE_TICK_NS < now_ns() &&
	       read(set->hotplug_fd, &second, sizeof(second)) == sizeof(second) &&
	       first.enabled_ns == second.enabled_ns;
}

static void check_children(struct cacheblame_counters *set)
{
	exec_watch_read(&set->children);
	if (set->children.missed_some)
		set->children_unwatched = true;
	if (dict_len(&set->children.lost)) {
		set->child_lost = true;
		set->children_uncounted = true;
	}
	dict_free(&set->children.lost);
}

/* Events that the kernel has taken away, for good, still read without an error. */
static void check_for_loss(struct cacheblame_counters *set)
{
	if (set->counting && cpu_has_left(set))
		set->lost = "its CPU went offline, which ends the counting; open a new set";
	if (set->counting && exec_ring_saw_events_taken(&set->execs))
		set->lost = PRIVILEGED_EXEC_REASON;
	if (set->counting)
		check_children(set);
}

int cacheblame_counters_start(struct cacheblame_counters *set, struct cacheblame_error *err)
{
	HOLD(set);
	int ret;

	if (!counter_set_works(set))
		return fail(err, -ENODEV, "no event of the set works: %s",
			    set->counters[0].event.reason);
	set->started = set->counting = true;
	ret = switch_leaders(set, OPENING) ?: switch_fd(set->clock_fd, OPENING);
	return ret ? fail_errno(err, ret, "cannot start the counters") : 0;
}

int cacheblame_counters_stop(struct cacheblame_counters *set, struct cacheblame_error *err)
{
	HOLD(set);
	int ret = switch_fd(set->clock_fd, CLOSING);

	ret = switch_leaders(set, CLOSING) ?: ret;
	check_for_loss(set);
	set->counting = false;
	return ret ? fail_errno(err, ret, "cannot stop the counters") : 0;
}

/* Since the set was opened. */
static int read_total(const struct cacheblame_counters *set, const struct counter *counter,
		      enum edge edge, struct counter_value *total)
{
	int clock_fd = counter->may_multiplex ? set->clock_fd : -1;
	size_t innermost = 0;

	*total = (struct counter_value){};
	for (size_t step = 0; step < NR_PARTS; step++) {
		size_t part = in_order(edge, step, NR_PARTS);
		int fd = part == CLOCK_PART ? clock_fd : counter->fds[part];
		struct counter_value value;
		ssize_t size;

		if (fd < 0)
			continue;
		size = read(fd, &value, sizeof(value));
		if (size != sizeof(value))
			return size < 0 ? -errno : -EIO;
		if (part != CLOCK_PART) {
			total->count += value.count;
			total->running_ns += value.running_ns;
		}
		if (part >= innermost) {
			total->enabled_ns =
				part == CLOCK_PART ? value.running_ns : value.enabled_ns;
			innermost = part;
		}
	}
	return 0;
}

/* Not by the kernel's own reset, which keeps the times, and the counts of children that ended. */
int cacheblame_counters_reset(struct cacheblame_counters *set, struct cacheblame_error *err)
{
	HOLD(set);

	check_children(set);
	set->child_lost = false;
	for (size_t i = 0; i < set->nr_counters; i++) {
		struct counter *counter = &set->counters[i];
		struct counter_value total;
		int ret = read_total(set, counter, OPENING, &total);

		if (ret)
			return fail_errno(err, ret, "cannot reset %s", counter->event.name);
		counter->zero = total;
	}
	return 0;
}

static void scale(struct cacheblame_reading *reading)
{
	if (reading->running_ns >= reading->enabled_ns) {
		reading->state = CACHEBLAME_EXACT;
		reading->running_ns = reading->enabled_ns;
		reading->value = reading->raw;
	} else if (reading->running_ns) {
		reading->state = CACHEBLAME_SCALED;
		reading->value = whole_number((double)reading->raw * (double)reading->enabled_ns /
					      (double)reading->running_ns);
	} else {
		reading->reason = "it has not had a turn on a counter";
	}
}

static int take_reading(struct cacheblame_counters *set, const struct counter *counter,
			struct cacheblame_reading *reading, struct cacheblame_error *err)
{
	struct counter_value total;
	int ret = read_total(set, counter, CLOSING, &total);

	if (ret)
		return fail_errno(err, ret, "cannot read %s", counter->event.name);
	*reading = (struct cacheblame_reading){
		.event = counter->event.name,
		.raw = sub_or_zero(total.count, counter->zero.count),
		.enabled_ns = sub_or_zero(total.enabled_ns, counter->zero.enabled_ns),
		.running_ns = sub_or_zero(total.running_ns, counter->zero.running_ns),
		.state = counter->event.presence == EVENT_UNSUPPORTED ? CACHEBLAME_UNSUPPORTED
								      : CACHEBLAME_NOT_COUNTED,
		.user_only = counter->user_only,
	};
	/* Such an event stops running only while its task is on a CPU that is not ours. */
	if (!counter->may_multiplex)
		reading->enabled_ns = reading->running_ns;
	check_for_loss(set);
	if (!counter->leader)
		reading->reason = counter->event.reason;
	else if (set->lost)
		reading->reason = set->lost;
	else if (set->child_lost)
		reading->reason = "a child is missing from it, since " PRIVILEGED_EXEC_REASON;
	else if (!set->started && !total.enabled_ns && !total.running_ns && !total.count)
		reading->reason = "the set has not been started";
	else
		scale(reading);
	return 0;
}

static int check_index(const struct cacheblame_counters *set, size_t event,
		       struct cacheblame_error *err)
{
	if (event < set->nr_counters)
		return 0;
	return fail(err, -ERANGE, "there is no event %zu in a set of %zu", event, set->nr_counters);
}

/* A count that may lack a child keeps its value, but only as an estimate. */
static int export_reading(const struct cacheblame_counters *set, struct cacheblame_reading *reading,
			  struct cacheblame_reading *theirs, struct cacheblame_error *err)
{
	if (reading->state == CACHEBLAME_EXACT &&
	    (set->children_uncounted || set->children_unwatched))
		reading->state = CACHEBLAME_SCALED;
	return sized_export(theirs, reading, sizeof(*reading), err);
}

int cacheblame_counters_read(struct cacheblame_counters *set, size_t event,
			     struct cacheblame_reading *theirs, struct cacheblame_error *err)
{
	HOLD(set);
	struct cacheblame_reading reading;
	int ret = check_index(set, event, err);

	ret = ret ?: take_reading(set, &set->counters[event], &reading, err);
	return ret ?: export_reading(set, &reading, theirs, err);
}

static int take_measured(struct cacheblame_counters *set, const struct counter *counter,
			 struct cacheblame_reading *reading, struct cacheblame_error *err)
{
	int ret = take_reading(set, counter, reading, err);

	if (!ret && reading->reason)
		return fail(err, -ENODATA, "%s was not measured: %s", reading->event,
			    reading->reason);
	return ret;
}

int cacheblame_counters_hits(struct cacheblame_counters *set, size_t event,
			     struct cacheblame_reading *theirs, struct cacheblame_error *err)
{
	HOLD(set);
	const struct counter *miss, *access;
	struct cacheblame_reading misses, hits;
	int ret = check_index(set, event, err);

	if (ret)
		return ret;
	miss = &set->counters[event];
	/* Misses first, so that in a running set the accesses are the ones to gain meanwhile. */
	ret = take_measured(set, miss, &misses, err);
	if (ret)
		return ret;
	if (miss->event.subset_of < 0)
		return fail(err, -EDOM,
			    "no working event of the set counts accesses that include all of %s",
			    miss->event.name);
	access = &set->counters[miss->event.subset_of];
	ret = take_measured(set, access, &hits, err);
	if (ret)
		return ret;
	if (miss->leader != access->leader &&
	    (misses.state != CACHEBLAME_EXACT || hits.state != CACHEBLAME_EXACT))
		return fail(err, -EDOM, "%s and %s were counted at different times", misses.event,
			    hits.event);
	if (misses.raw > hits.raw)
		return fail(err, -EDOM, "there were more %s than %s", misses.event, hits.event);
	hits.event = misses.event;
	hits.raw -= misses.raw;
	scale(&hits);
	return export_reading(set, &hits, theirs, err);
}
