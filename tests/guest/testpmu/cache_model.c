// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A fully associative LRU cache that drives the counters, and knows the truth about each miss.
 *
 * Beside the real cache, each thread has a shadow of the same size that only it uses. A miss that
 * the shadow would have hit is a neighbour's fault: that of whoever evicted the line. It is reload
 * if the thread was off the CPU when that happened, and pressure if it was running.
 *
 * A thread that refills its lines pushes out more of its own. Those inherit the cause of its latest
 * such miss, since without that neighbour there would have been room.
 */
#include <linux/proc_fs.h>
#include <linux/sched/clock.h>
#include <linux/sched/task.h>
#include <linux/seq_file.h>
#include <linux/vmalloc.h>

#include "internal.h"

#define MAX_THREADS 16
#define MAX_CACHES 64
/* Stands in for the evictor of a line that was left behind in another CPU's cache. */
#define MIGRATION MAX_THREADS

struct lru {
	struct list_head lines; /* the latest first */
	unsigned int nr;
};

struct cause {
	u8 evictor;
	bool while_running;
};

struct line {
	struct list_head in_cache;
	struct list_head in_shadow;
	struct lru *cache; /* NULL if it is in none */
	bool shadowed;
	u8 owner;
	struct cause lost_to;
};

struct thread {
	struct task_struct *task;
	u8 id;
	struct lru shadow;
	struct cause latest_cause;
	u64 accesses;
	u64 misses;
	u64 reload[MAX_THREADS + 1];
	u64 pressure[MAX_THREADS + 1];
	struct line lines[TESTPMU_LINE_LIMIT];
};

static DEFINE_RAW_SPINLOCK(lock);
static struct thread *threads[MAX_THREADS];
static unsigned int nr_threads;
static struct lru caches[MAX_CACHES];

/* Whether the line was in its thread's shadow. */
static bool load_shadow(struct thread *thread, struct line *line)
{
	struct lru *shadow = &thread->shadow;

	if (line->shadowed) {
		list_move(&line->in_shadow, &shadow->lines);
		return true;
	}
	line->shadowed = true;
	list_add(&line->in_shadow, &shadow->lines);
	if (++shadow->nr > settings.cache_lines) {
		struct line *oldest = list_last_entry(&shadow->lines, struct line, in_shadow);

		list_del(&oldest->in_shadow);
		oldest->shadowed = false;
		shadow->nr--;
	}
	return false;
}

static void evict(struct line *line, struct cause cause)
{
	list_del(&line->in_cache);
	line->cache->nr--;
	line->cache = NULL;
	line->lost_to = cause;
}

static void make_room(struct lru *cache, struct thread *thread)
{
	struct line *oldest = list_last_entry(&cache->lines, struct line, in_cache);
	struct thread *owner = threads[oldest->owner];

	if (owner != thread)
		owner->latest_cause = (struct cause){ thread->id, READ_ONCE(owner->task->on_cpu) };
	evict(oldest, owner->latest_cause);
}

/* Whether it missed. */
static bool load(struct lru *cache, struct thread *thread, struct line *line)
{
	bool would_hit_alone = load_shadow(thread, line);

	if (line->cache == cache) {
		list_move(&line->in_cache, &cache->lines);
		return false;
	}
	if (line->cache)
		evict(line, (struct cause){ MIGRATION, false });
	if (would_hit_alone) {
		u64 *tally = line->lost_to.while_running ? thread->pressure : thread->reload;

		tally[line->lost_to.evictor]++;
		thread->latest_cause = line->lost_to;
	}
	line->owner = thread->id;
	line->cache = cache;
	list_add(&line->in_cache, &cache->lines);
	if (++cache->nr > settings.cache_lines)
		make_room(cache, thread);
	return true;
}

static struct thread *find_current(void)
{
	for (unsigned int id = 0; id < nr_threads; id++) {
		if (threads[id]->task == current)
			return threads[id];
	}
	return NULL;
}

static int enrol_current(void)
{
	struct thread *thread = vzalloc(sizeof(*thread));
	bool has_room;

	if (!thread)
		return -ENOMEM;
	INIT_LIST_HEAD(&thread->shadow.lines);
	raw_spin_lock_irq(&lock);
	has_room = nr_threads < MAX_THREADS;
	if (has_room) {
		thread->task = get_task_struct(current);
		thread->id = thread->latest_cause.evictor = nr_threads;
		threads[nr_threads++] = thread;
	}
	raw_spin_unlock_irq(&lock);
	if (has_room)
		return 0;
	vfree(thread);
	return -EUSERS;
}

static void count(u64 access_event, u64 miss_event, u64 accesses, u64 misses)
{
	inject(&(struct injection){ .event = access_event, .count = accesses });
	if (misses)
		inject(&(struct injection){ .event = miss_event, .count = misses });
}

/* A shared cache is the last level, and a private one the first. */
static void count_loads(u64 accesses, u64 misses)
{
	int level = settings.cache_shared ? PERF_COUNT_HW_CACHE_LL : PERF_COUNT_HW_CACHE_L1D;

	count(TESTPMU_CACHE(level, PERF_COUNT_HW_CACHE_OP_READ, PERF_COUNT_HW_CACHE_RESULT_ACCESS),
	      TESTPMU_CACHE(level, PERF_COUNT_HW_CACHE_OP_READ, PERF_COUNT_HW_CACHE_RESULT_MISS),
	      accesses, misses);
	if (settings.cache_shared)
		count(TESTPMU_HARDWARE(CACHE_REFERENCES), TESTPMU_HARDWARE(CACHE_MISSES), accesses,
		      misses);
}

long cache_model_touch(const struct testpmu_touch *touch)
{
	struct thread *thread;
	struct lru *cache;
	long misses = 0;
	u64 began;

	raw_spin_lock_irq(&lock);
	began = local_clock();
	thread = find_current();
	if (!thread) {
		raw_spin_unlock_irq(&lock);
		return enrol_current() ?: cache_model_touch(touch);
	}
	cache = &caches[settings.cache_shared ? 0 : smp_processor_id() % MAX_CACHES];
	for (u32 i = 0; i < touch->nr; i++)
		misses += load(cache, thread, &thread->lines[touch->lines[i]]);
	thread->accesses += touch->nr;
	thread->misses += misses;
	raw_spin_unlock(&lock);

	count_loads(touch->nr, misses);
	/* The model works harder for a miss, where a program would not. */
	if (settings.miss_ns)
		stall(began, misses * settings.miss_ns);
	local_irq_enable();
	return misses;
}

void cache_model_reset(void)
{
	struct thread *old[MAX_THREADS];
	unsigned int nr;

	raw_spin_lock_irq(&lock);
	memcpy(old, threads, sizeof(old));
	nr = xchg(&nr_threads, 0);
	for (int i = 0; i < MAX_CACHES; i++) {
		INIT_LIST_HEAD(&caches[i].lines);
		caches[i].nr = 0;
	}
	raw_spin_unlock_irq(&lock);
	while (nr--) {
		put_task_struct(old[nr]->task);
		vfree(old[nr]);
	}
}

static void show_tally(struct seq_file *file, const char *name, const u64 *tally)
{
	seq_printf(file, ", \"%s\": {\"migration\": %llu", name, tally[MIGRATION]);
	for (unsigned int id = 0; id < nr_threads; id++)
		seq_printf(file, ", \"%d\": %llu", threads[id]->task->pid, tally[id]);
	seq_putc(file, '}');
}

/* /proc/testpmu: a line of JSON for each thread. Evictors go by their thread ids. */
static int show_truth(struct seq_file *file, void *unused)
{
	raw_spin_lock_irq(&lock);
	for (unsigned int id = 0; id < nr_threads; id++) {
		const struct thread *thread = threads[id];

		seq_printf(file,
			   "{\"tid\": %d, \"comm\": \"%s\", \"accesses\": %llu, \"misses\": %llu",
			   thread->task->pid, thread->task->comm, thread->accesses, thread->misses);
		show_tally(file, "reload", thread->reload);
		show_tally(file, "pressure", thread->pressure);
		seq_puts(file, "}\n");
	}
	raw_spin_unlock_irq(&lock);
	return 0;
}

int cache_model_init(void)
{
	cache_model_reset();
	return proc_create_single("testpmu", 0444, NULL, show_truth) ? 0 : -ENOMEM;
}
