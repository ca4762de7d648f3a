// SPDX-License-Identifier: BSD-2-Clause
#include "trial/trial.h"

#include <math.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/duration.h"
#include "session/session.h"
#include "trial/effect.h"
#include "trial/stand_in.h"

/* By default, more suspects get more time rather than fewer rounds than this. */
#define ENOUGH_ROUNDS 25
#define ROUND_LIMIT 10000
/* The first quarter of an arm is left out, while caches and queues adapt. */
#define SETTLING_PART 4
#define LEARNING_ARMS 4
/* A victim that keeps less of its work is starved by the pauses, which then stop. */
#define STARVED 0.1
#define STARVED_ROUNDS 10
/* A paused suspect that uses more of a CPU spoils its arm. */
#define MOST_PAUSED_CPUS 0.05

static int fix_rounds(struct trial *trial, const struct trial_request *request,
		      struct cacheblame_error *err)
{
	uint64_t arms = arm_count(request->suspects->list.len), rounds = request->rounds;
	uint64_t duration_ns = request->duration_ns, arm_ns = request->arm_ns ?: ARM_USUAL_NS;

	if (rounds && duration_ns)
		return with_remedy(err,
				   fail_usage(err, "-d and --rounds both set the trial's length"),
				   "give one of them");
	if (arm_ns > ARM_LONGEST_NS)
		return fail_usage(err, "an arm lasts at most %s", duration_text(ARM_LONGEST_NS));
	if (duration_ns && !request->arm_ns)
		arm_ns = MAX(MIN(arm_ns, duration_ns / arms / FEWEST_ROUNDS / 2), ARM_SHORTEST_NS);
	if (!rounds)
		rounds = duration_ns ? duration_ns / arms / arm_ns
				     : MAX(TRIAL_USUAL_NS / arms / arm_ns, ENOUGH_ROUNDS);
	if (rounds < FEWEST_ROUNDS || rounds > ROUND_LIMIT)
		return with_remedy(
			err,
			fail_usage(err, "a trial takes %d to %d rounds, and one lasts %s",
				   FEWEST_ROUNDS, ROUND_LIMIT, duration_text(arms * arm_ns)),
			"change -d, --rounds or --arm");
	trial->planned_rounds = rounds;
	trial->arm_ns = arm_ns;
	trial->record.windows = calloc(rounds * arms, sizeof(struct arm_window));
	return trial->record.windows ? 0 : fail_no_memory(err);
}

static int warn_of_foreground_job(struct trial *trial, const struct suspect *suspect)
{
	array_for_each(member, &suspect->members) {
		if (!suspect->freezes && member->process.in_foreground)
			return warnings_add(
				&trial->record.warnings, "foreground-job",
				"%s runs in the foreground of a terminal, whose shell may move it to the background at the first pause; fg brings it back",
				suspect->name);
	}
	return 0;
}

int trial_open(struct trial *trial, const struct trial_request *request,
	       struct cacheblame_error *err)
{
	struct trial_record *record = &trial->record;
	int ret;

	if (request->suspects->list.len > SUSPECT_LIMIT)
		return with_remedy(
			err, fail_usage(err, "a trial takes at most %d suspects", SUSPECT_LIMIT),
			"name a cgroup or a parent that holds several");
	record->victim = request->victim;
	record->per = request->per;
	trial->learning = true;
	/* Or a busy machine would stretch the arms. */
	setpriority(PRIO_PROCESS, 0, PRIO_MIN);
	memcpy(trial->random, &(uint64_t){ now_ns() }, sizeof(trial->random));
	ret = fix_rounds(trial, request, err) ?: cgroup_mounts_list("", &trial->mounts, err);
	array_for_each(name, &request->suspects->list) {
		struct suspect *suspect = &trial->suspects[record->nr_suspects];
		char *label = record->labels[record->nr_suspects];

		record->names[record->nr_suspects++] = *name;
		ret = ret
			      ?: suspect_open(suspect, *name, request->hierarchy, request->pod_logs,
					      &trial->mounts, CARE_LOCKS, err);
		snprintf(label, LABEL_SIZE, "%s", *name);
		process_label(suspect->pid, label, LABEL_SIZE);
		if (!ret && warn_of_foreground_job(trial, suspect))
			ret = fail_no_memory(err);
	}
	record->names[record->nr_suspects] = "all";
	snprintf(record->labels[record->nr_suspects], LABEL_SIZE, "The set of all suspects");
	return ret ?: guard_open(&trial->guard, trial->suspects, record->nr_suspects, err);
}

int trial_take_events(struct trial *trial, const struct event_info *events, size_t nr_events,
		      struct cacheblame_error *err)
{
	struct trial_record *record = &trial->record;
	const char *reason = "it is not one event";
	bool has_unit = false;

	record->figures[FIGURE_ON_CPU] = (struct trial_figure){ "on-cpu", true };
	record->figures[FIGURE_RUNQUEUE] = (struct trial_figure){ "runqueue", true };
	record->nr_figures = FIGURE_RUNQUEUE + 1;
	for (size_t i = 0; i < nr_events; i++) {
		/* A probe at several addresses is NAME, NAME#2 and so on. */
		const char *copy = after_prefix(events[i].name, record->per);
		bool is_work = copy && (!*copy || *copy == '#');
		struct trial_figure *figure = &record->figures[record->nr_figures];

		if (events[i].presence != EVENT_PRESENT) {
			trial->figure_of[i] = EVENT_IS_ABSENT;
			reason = is_work ? events[i].reason : reason;
		} else if (is_work) {
			if (events[i].nanoseconds || events[i].role == ROLE_CYCLES)
				warnings_add(
					&record->warnings, "unit-is-time",
					"%s measures time and not work, so CPU time per unit cannot show any harm",
					record->per);
			trial->figure_of[i] = EVENT_IS_WORK;
			has_unit = true;
		} else {
			trial->figure_of[i] = (int)record->nr_figures++;
			memcpy(figure->name, events[i].name, sizeof(figure->name));
			figure->nanoseconds = events[i].nanoseconds;
		}
	}
	if (has_unit)
		return 0;
	return with_remedy(
		err, fail(err, -ENODEV, "cannot count work as %s: %s", record->per, reason),
		"give --per another event, such as syscalls, wakeups or context-switches");
}

/* The session knows best who is in the victim, whatever kind of target that is. */
static int check_victim(struct trial *trial, pid_t pid, struct cacheblame_error *err)
{
	if (pid == getpid())
		return with_remedy(
			err,
			fail(err, -EPERM,
			     "the victim, %s, includes cacheblame itself, and would include the stand-ins",
			     trial->record.victim),
			"name the victim more narrowly, or run the trial from outside it");
	for (size_t i = 0; i < trial->record.nr_suspects; i++) {
		if (suspect_member(&trial->suspects[i], pid))
			return with_remedy(
				err,
				fail(err, -EPERM,
				     "will not pause %s: its process %d is part of the victim",
				     trial->suspects[i].name, pid),
				"name a suspect that neither contains the victim nor lies inside it; a pid includes its descendants");
	}
	if (pid > 0)
		trial->victim = pid;
	return 0;
}

static int read_victim(struct trial *trial, struct cacheblame_session *session,
		       struct arm_window *window, struct cacheblame_error *err)
{
	CLEANUP(cacheblame_snapshot_freep) struct cacheblame_snapshot *snapshot = NULL;
	struct cacheblame_reading reading = { .size = sizeof(reading) };
	struct cacheblame_row row = { .size = sizeof(row) };
	int ret = cacheblame_session_snapshot(session, &snapshot, err);
	const char *message, *code;

	if (ret)
		return ret;
	window->duration_ns = cacheblame_snapshot_duration_ns(snapshot);
	for (size_t i = 0; !ret && !cacheblame_snapshot_row(snapshot, i, &row); i++) {
		window->totals[FIGURE_ON_CPU] += (double)row.on_cpu_ns;
		window->totals[FIGURE_RUNQUEUE] +=
			row.runqueue_ns < 0 ? NAN : (double)row.runqueue_ns;
		ret = check_victim(trial, row.pid, err);
	}
	for (size_t i = 0; !cacheblame_snapshot_total(snapshot, i, &reading); i++) {
		bool known =
			reading.state == CACHEBLAME_EXACT || reading.state == CACHEBLAME_SCALED;
		double value = known ? (double)reading.value : NAN;

		if (trial->figure_of[i] == EVENT_IS_WORK)
			window->work += value;
		else if (trial->figure_of[i] != EVENT_IS_ABSENT)
			window->totals[trial->figure_of[i]] = value;
	}
	/* The first of each kind stands for those of hundreds of snapshots. */
	for (size_t i = 0; !ret && (message = cacheblame_snapshot_warning(snapshot, i, &code));
	     i++) {
		if (!warnings_have(&trial->record.warnings, code) &&
		    warnings_add(&trial->record.warnings, code, "%s", message))
			ret = fail_no_memory(err);
	}
	return ret;
}

/* Done in every arm alike, since reading /proc disturbs the caches too. */
static int read_suspects(struct trial *trial, struct arm_window *window, bool learns,
			 struct cacheblame_error *err)
{
	uint64_t stand_in_ns = 0, since_ns = trial->loads[0].read_ns;
	int ret = 0;

	for (size_t i = 0; i < trial->record.nr_suspects && !ret; i++) {
		ret = load_read(&trial->loads[i], &trial->suspects[i], learns, err);
		window->suspect_cpus[i] = trial->loads[i].cpus;
		stand_in_ns += trial->stand_ins[i] ? process_cpu_ns(trial->stand_ins[i]) : 0;
	}
	window->stand_in_cpus = (double)sub_or_zero(stand_in_ns, trial->stand_in_ns) /
				(double)MAX(trial->loads[0].read_ns - since_ns, 1);
	trial->stand_in_ns = stand_in_ns;
	return ret;
}

static void begin_round(struct trial *trial)
{
	const struct trial_record *record = &trial->record;

	trial->arm = trial->nr_arms = 0;
	trial->order[trial->nr_arms++] = (struct arm){ 0, ARM_RUNNING };
	for (size_t subject = 0; subject < subject_count(record->nr_suspects); subject++) {
		if (record->nr_rounds >= STARVED_ROUNDS &&
		    record_work_kept(record, subject) < STARVED)
			trial->spared |= 1U << subject;
		for (int kind = ARM_PAUSED; kind < ARM_KINDS && !(trial->spared >> subject & 1);
		     kind++) {
			size_t place = nrand48(trial->random) % (trial->nr_arms + 1);

			trial->order[trial->nr_arms++] = trial->order[place];
			trial->order[place] = (struct arm){ subject, kind };
		}
	}
}

static unsigned int suspects_paused_in(const struct trial *trial, struct arm arm)
{
	return arm.kind == ARM_RUNNING ? 0 : subject_suspects(&trial->record, arm.subject);
}

/* `last` is the window of the arm that this ends. */
static int change_arm(struct trial *trial, struct arm arm, struct arm_window *last,
		      struct cacheblame_error *err)
{
	struct warnings *warnings = &trial->record.warnings;
	unsigned int paused = suspects_paused_in(trial, arm);
	struct guard_reply reply;
	int ret;

	for (size_t i = 0; i < trial->record.nr_suspects; i++) {
		if (trial->stand_ins[i])
			kill(trial->stand_ins[i], SIGKILL);
	}
	ret = guard_pause(&trial->guard, paused, &reply);
	if (ret && err)
		*err = reply.err;
	if (ret || reply.lapsed)
		last->duration_ns = 0;
	if (reply.lapsed)
		warnings_add(
			warnings, "pause-lapsed",
			"cacheblame was stopped or held up, so its guard resumed the suspects; those arms are left out");
	for (size_t i = 0; i < trial->record.nr_suspects; i++) {
		pid_t *stand_in = &trial->stand_ins[i];

		if (*stand_in)
			waitpid(*stand_in, NULL, 0);
		*stand_in = 0;
		if (reply.late >> i & 1)
			warnings_add(
				warnings, "suspect-late",
				"%s did not always stop in time, as when it waits in the kernel or for a CPU",
				trial->suspects[i].name);
		if (!ret && arm.kind == ARM_REPLACED && paused >> i & 1)
			*stand_in = stand_in_start(&trial->suspects[i], &trial->loads[i],
						   trial->victim);
	}
	return ret;
}

static int open_window(struct trial *trial, struct cacheblame_session *session,
		       struct cacheblame_error *err)
{
	struct arm_window unused = {};

	trial->wait_ns = trial->learning ? LEARNING_ARMS * trial->arm_ns
					 : trial->arm_ns - trial->arm_ns / SETTLING_PART;
	return read_suspects(trial, &unused, false, err)
		       ?: read_victim(trial, session, &unused, err);
}

static void spoil_unless_paused(struct trial *trial, struct arm arm, struct arm_window *window)
{
	for (size_t i = 0; i < trial->record.nr_suspects; i++) {
		if (!(suspects_paused_in(trial, arm) >> i & 1) ||
		    window->suspect_cpus[i] <= MOST_PAUSED_CPUS)
			continue;
		window->duration_ns = 0;
		warnings_add(&trial->record.warnings, "suspect-ran",
			     "%s used CPU time during some pauses; those arms are left out",
			     trial->suspects[i].name);
	}
}

static int close_window(struct trial *trial, struct cacheblame_session *session,
			struct cacheblame_error *err)
{
	struct trial_record *record = &trial->record;
	struct arm arm = trial->order[trial->arm];
	struct arm_window unused = {}, *window = trial->learning
							 ? &unused
							 : record_window(record, record->nr_rounds,
									 arm.subject, arm.kind);
	int ret = read_victim(trial, session, window, err)
			  ?: read_suspects(trial, window, arm.kind == ARM_RUNNING, err);

	if (ret)
		return ret;
	spoil_unless_paused(trial, arm, window);
	if (++trial->arm >= trial->nr_arms) {
		record->nr_rounds += !trial->learning;
		trial->learning = false;
		begin_round(trial);
	}
	if (record->nr_rounds == trial->planned_rounds || trial->nr_arms == 1) {
		ret = change_arm(trial, (struct arm){}, window, err);
		trial_end(trial, "the victim does next to no work during the pauses");
		return ret;
	}
	trial->wait_ns = trial->arm_ns / SETTLING_PART;
	return change_arm(trial, trial->order[trial->arm], window, err);
}

int trial_step(struct trial *trial, struct cacheblame_session *session,
	       struct cacheblame_error *err)
{
	int ret;

	if (trial->over)
		return 0;
	ret = trial->measuring ? close_window(trial, session, err)
			       : open_window(trial, session, err);
	trial->measuring = !trial->measuring;
	if (!ret)
		return 0;
	trial_end(trial, err->message);
	return trial->learning || ret == -ENOMEM ? ret : 0;
}

void trial_end(struct trial *trial, const char *reason)
{
	struct trial_record *record = &trial->record;

	if (trial->over)
		return;
	trial->over = true;
	if (trial->guard.pid)
		change_arm(trial, (struct arm){}, &(struct arm_window){}, NULL);
	guard_close(&trial->guard);
	if (record->nr_rounds < trial->planned_rounds)
		warnings_add(&record->warnings, "ended-early",
			     "the trial ended after %zu of %zu rounds: %s", record->nr_rounds,
			     trial->planned_rounds, reason);
}

void trial_close(struct trial *trial)
{
	trial_end(trial, "it failed");
	for (size_t i = 0; i < SUSPECT_LIMIT; i++) {
		suspect_close(&trial->suspects[i]);
		dict_free(&trial->loads[i].threads);
	}
	array_free(&trial->mounts);
	warnings_free(&trial->record.warnings);
	free(take(trial->record.windows));
}
