// SPDX-License-Identifier: BSD-2-Clause
/*
 * A trial of a row's main suspect. It runs as a command of its own, with its own guard, so that
 * nothing that happens to the screen can leave the suspect paused.
 */
#include <signal.h>
#include <sys/prctl.h>

#include "output/heading.h"
#include "trial/trial.h"
#include "tui/live/state.h"
#include "tui/widgets/page.h"

#define TICK_NS (500 * NS_PER_MS)

/* A copy, since rows go with the next interval. */
struct trial_side {
	char name[PATH_MAX]; /* as the command takes it */
	char label[LABEL_SIZE];
	pid_t pid; /* NO_ID for a cgroup */
	uint64_t start_ticks;
};

struct trial_offer {
	struct trial_side victim, suspect;
	const char *grounds;
	const char *argv[12];
};

static bool is_nested(const char *cgroup, const char *other)
{
	return path_below(cgroup, other) || path_below(other, cgroup);
}

/* The trial has the last word. This only passes over those that it is sure to refuse. */
static bool may_be_suspect(const struct owner *neighbour, const struct owner *victim)
{
	struct process_stat process;

	if (neighbour->kind != CACHEBLAME_KIND_TASK)
		return false;
	if (victim->pid == NO_ID)
		return neighbour->cgroup && *neighbour->cgroup == '/' &&
		       !strchr(neighbour->cgroup, ',') &&
		       !is_nested(neighbour->cgroup, victim->cgroup);
	return neighbour->pid > 1 && neighbour->pid != victim->pid &&
	       !process_is_self_or_ancestor(neighbour->pid) &&
	       process_read(neighbour->pid, &process) && !process.kernel_thread;
}

static const struct owner *find_suspect(const struct count_rows *counted,
					const struct count_row *row, const char **grounds)
{
	const struct evictor *evictor = victim_main_evictor(
		count_rows_victim(counted, row, snapshot_primary_event(counted->snapshot)));
	const struct holder *holder = count_rows_holder(counted, row);
	const struct count_row *busiest = NULL;

	*grounds = "its main evictor";
	if (evictor && may_be_suspect(&evictor->owner, &row->owner))
		return &evictor->owner;
	*grounds = "the neighbour that it waited behind the most";
	if (holder && holder_matters(holder) && may_be_suspect(&holder->owner, &row->owner))
		return &holder->owner;
	*grounds = "the busiest of the other rows";
	array_for_each(other, &counted->rows) {
		if (other->own->on_cpu_ns > (busiest ? busiest->own->on_cpu_ns : 0) &&
		    may_be_suspect(&other->owner, &row->owner))
			busiest = other;
	}
	return busiest ? &busiest->owner : NULL;
}

/* 0 for a cgroup, and for a process that has exited. */
static uint64_t start_ticks_of(pid_t pid)
{
	struct process_stat process;

	return pid != NO_ID && process_read(pid, &process) ? process.start_ticks : 0;
}

static void take_side(struct trial_side *side, const struct live *live, const struct owner *owner)
{
	char title[CGROUP_TITLE_SIZE];

	side->pid = owner->pid;
	side->start_ticks = start_ticks_of(owner->pid);
	if (owner->pid == NO_ID)
		snprintf(side->name, sizeof(side->name), "%s", owner->cgroup);
	else
		snprintf(side->name, sizeof(side->name), "%d", owner->pid);
	snprintf(side->label, sizeof(side->label), "%.*s", LABEL_SIZE - 1,
		 cgroup_label_for_people(side->name, &live->recent.frame->aliases, title));
	process_label(owner->pid, side->label, sizeof(side->label));
}

static void make_command(struct trial_offer *offer, const struct live *live)
{
	const char *hierarchy = measure_hierarchy(live->request->settings);
	const char *words[] = { "cacheblame",
				"trial",
				offer->victim.pid == NO_ID ? "-G" : "-p",
				offer->victim.name,
				"--pause",
				offer->suspect.name,
				hierarchy ? "--hierarchy" : NULL,
				hierarchy };

	memcpy(offer->argv, words, sizeof(words));
}

static void print_offer(const struct output *out, const void *context)
{
	const struct trial_offer *offer = context;
	char command[3 * PATH_MAX];

	print_title(out, "Pause %s?", offer->suspect.label);
	fputc('\n', out->file);
	print_paragraph(out, "", "The victim is %s, and %s is %s.", offer->victim.label,
			offer->suspect.label, offer->grounds);
	fputc('\n', out->file);
	print_paragraph(
		out, "",
		"A trial pauses that suspect and %s for two thirds of %d s, up to %d ms at a time, and measures what the victim gains. Nothing has been paused yet.",
		offer->suspect.pid == NO_ID ? "the cgroups below it" : "its descendants",
		(int)(TRIAL_USUAL_NS / NS_PER_S), (int)(4 * ARM_USUAL_NS / NS_PER_MS));
	fputc('\n', out->file);
	print_paragraph(out, "$ ", "%s",
			command_line_format((char **)offer->argv, command, sizeof(command)));
}

/* Not Enter, which a hand presses by habit. */
static bool is_accepted(const struct trial_offer *offer)
{
	static const struct key_hint keys[] = { { "y", "pause it" }, { "Esc", "back" }, {} };
	CLEANUP(page_free) struct page page = {};
	int key;

	do {
		page_draw(&page, draw_frame("cacheblame", "trial", "", keys), print_offer, offer);
		key = terminal_key();
	} while (key == KEY_REDRAW || page_key(&page, key));
	return key == 'y';
}

static bool tick(void *context)
{
	((struct poll_source *)context)->due_ns = now_ns() + TICK_NS;
	return true;
}

static void follow(struct job *job)
{
	struct poll_source clock = { -1, 0, tick, &clock };
	CLEANUP(page_free) struct page page = {};
	uint64_t began_ns = now_ns();

	terminal_add_source(&clock);
	while (!terminal_quitting()) {
		bool runs = launch_runs(&job->launch);
		struct key_hint keys[] = { { "Up/Down", NULL },
					   { "Esc", runs ? "stop" : "back" },
					   {} };
		char status[64] = "ended; nothing is paused";
		int key;

		if (runs)
			snprintf(status, sizeof(status), "%d s of about %d s",
				 (int)((now_ns() - began_ns) / NS_PER_S),
				 (int)(TRIAL_USUAL_NS / NS_PER_S));
		page_free(&page);
		keys[0].action = page_scrolls(&page, job_print, job) ? "scroll" : NULL;
		page_draw(&page, draw_frame("cacheblame", "trial", status, keys), job_print, job);
		key = terminal_key();
		if (key == KEY_ESCAPE && (!runs || job->launch.terminated))
			break;
		if (key == KEY_ESCAPE)
			launch_terminate(&job->launch);
		else if (key == 'q')
			terminal_quit();
		else
			page_key(&page, key);
	}
	terminal_remove_source(&clock);
}

static int end_with_parent(const void *context UNUSED, struct cacheblame_error *err)
{
	return prctl(PR_SET_PDEATHSIG, SIGTERM) ? fail_errno(err, -errno, "cannot start the trial")
						: 0;
}

static int run_offer(struct trial_offer *offer, struct cacheblame_error *err)
{
	CLEANUP(freep) char *program = realpath("/proc/self/exe", NULL);
	char user[16];
	const struct launch_settings settings = { .user = user, .prepare = end_with_parent };
	CLEANUP(job_close) struct job job = {};
	int result;

	/* As this user, and not the one who called sudo. The file may have been replaced since. */
	snprintf(user, sizeof(user), "%u", geteuid());
	offer->argv[0] = program ?: "/proc/self/exe";
	result = job_hold(&job, (char **)offer->argv, &settings, err)
			 ?: launch_release(&job.launch, err);
	if (!result)
		follow(&job);
	return result;
}

static void offer_trial(struct live *live, const struct count_row *row)
{
	struct trial_offer offer = {};
	const struct owner *suspect = find_suspect(&live->table.counted, row, &offer.grounds);
	struct cacheblame_error err;
	char command[2 * PATH_MAX];

	take_side(&offer.victim, live, &row->owner);
	make_command(&offer, live);
	if (!suspect) {
		notice("no suspect is in view; to look beyond it, run: %s",
		       command_line_format((char *[]){ "cacheblame", "trial", (char *)offer.argv[2],
						       offer.victim.name, NULL },
					   command, sizeof(command)));
		return;
	}
	take_side(&offer.suspect, live, suspect);
	if (!is_accepted(&offer))
		return;
	/* The question may have stood for long enough that the pid is another's. */
	if (start_ticks_of(offer.suspect.pid) != offer.suspect.start_ticks) {
		notice("%s has exited", offer.suspect.label);
		return;
	}
	live_rest(live);
	if (run_offer(&offer, &err))
		notice_error(&err);
	live_resume(live, NULL);
}

const char *live_obstacle_to_trial(const struct live *live)
{
	const struct count_row *row = live_row(live);
	enum cacheblame_by by = live->table.by;

	if (by != CACHEBLAME_BY_PROCESS && by != CACHEBLAME_BY_CGROUP)
		return "a trial's victim is a process or a cgroup: press 1 or 4";
	if (!row || row->owner.kind != CACHEBLAME_KIND_TASK ||
	    (by == CACHEBLAME_BY_PROCESS ? row->owner.pid == NO_ID : !row->owner.cgroup))
		return "that row cannot be a trial's victim";
	return owner_has_exited(&row->owner) ? "that process has exited" : NULL;
}

void live_try_row(struct live *live)
{
	const char *obstacle = live_obstacle_to_trial(live);

	if (obstacle)
		notice("%s", obstacle);
	else
		offer_trial(live, live_row(live));
}
