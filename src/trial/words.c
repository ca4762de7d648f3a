// SPDX-License-Identifier: BSD-2-Clause
#include "trial/words.h"

#include <math.h>

#include "base/append.h"
#include "base/duration.h"
#include "events/trace.h"

#define add(text, ...) append((text), SENTENCES_SIZE, __VA_ARGS__)
#define NEARLY_ALL 0.8

const char *const trial_verdict_names[] = {
	[TRIAL_UNCLEAR] = "unclear",
	[TRIAL_NOT_SEEN] = "not-seen",
	[TRIAL_CONFIRMED] = "confirmed",
};

const char *words_of_figure(const struct trial_record *record, size_t figure,
			    char text[static SENTENCES_SIZE])
{
	static const char *const units[][2] = { { "syscalls", "system call" },
						{ "wakeups", "wake-up" },
						{ "instructions", "instruction" } };
	const char *unit = is_uprobe(record->per) ? strrchr(record->per, ':') + 1 : record->per;

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		unit = streq(record->per, units[i][0]) ? units[i][1] : unit;
	snprintf(text, SENTENCES_SIZE, "%s per %s",
		 figure == FIGURE_ON_CPU     ? "CPU time"
		 : figure == FIGURE_RUNQUEUE ? "run-queue time"
					     : record->figures[figure].name,
		 unit);
	return text;
}

/* Outwards, so that an interval is never shown narrower than it is. */
static void add_interval(char *text, const struct trial_effect *effect)
{
	if (isfinite(effect->high))
		add(text, " (%.0f%% to %.0f%%)", floor(100 * effect->low),
		    ceil(100 * effect->high) + 0.0);
	else if (effect->low > -1)
		add(text, " (at least %.0f%%)", floor(100 * effect->low));
}

/* Past ten times as much, and from nothing, the figures say more than their ratio. */
static void add_rise(char *text, const struct trial_record *record, size_t figure,
		     const struct trial_effect *effect)
{
	char name[SENTENCES_SIZE];

	words_of_figure(record, figure, name);
	if (effect->change < 9) {
		add(text, "%.0f%% more %s", 100 * effect->change, name);
		add_interval(text, effect);
	} else if (record->figures[figure].nanoseconds && effect->with >= NS_PER_US) {
		add(text, "%s more %s", duration_text(whole_number(effect->with - effect->without)),
		    name);
	} else {
		add(text, "%.3g%s more %s", effect->with - effect->without,
		    record->figures[figure].nanoseconds ? " ns" : "", name);
	}
}

static void add_split(char *text, const struct trial_record *record,
		      const struct subject_result *subject)
{
	const struct trial_effect *parts = subject->effects[FIGURE_ON_CPU];
	const struct trial_effect *memory = &parts[PART_MEMORY], *cpu = &parts[PART_CPU];
	double most = NEARLY_ALL * (parts[PART_ALL].with - parts[PART_ALL].without);
	bool has_memory = memory->verdict == TRIAL_CONFIRMED,
	     has_cpu = cpu->verdict == TRIAL_CONFIRMED;

	if (parts[PART_ALL].verdict == TRIAL_CONFIRMED && has_memory != has_cpu) {
		if (has_memory && memory->with - memory->without > most) {
			add(text,
			    " Nearly all of that comes through caches and memory, not from sharing a CPU.");
			return;
		}
		if (has_cpu && cpu->with - cpu->without > most &&
		    memory->verdict == TRIAL_NOT_SEEN) {
			add(text,
			    " Nearly all of that comes from sharing a CPU, not through caches and memory.");
			return;
		}
	}
	for (int part = PART_MEMORY; part < PARTS; part++) {
		if (parts[part].verdict != TRIAL_CONFIRMED)
			continue;
		add(text, " %s cost ",
		    part == PART_MEMORY ? "Its use of caches and memory is confirmed to"
					: "Its use of the CPUs is confirmed to");
		add_rise(text, record, FIGURE_ON_CPU, &parts[part]);
		add(text, ".");
	}
	if (parts[PART_ALL].verdict == TRIAL_CONFIRMED && !has_memory && !has_cpu)
		add(text, " How much of that comes through caches and memory is unclear.");
}

const char *words_of_subject(const struct trial_result *result, size_t subject,
			     char text[static SENTENCES_SIZE])
{
	const struct trial_record *record = result->record;
	const struct subject_result *judged = &result->subjects[subject];
	const struct trial_effect *time = &judged->effects[FIGURE_ON_CPU][PART_ALL];
	char figure[SENTENCES_SIZE];

	words_of_figure(record, FIGURE_ON_CPU, figure);
	snprintf(text, SENTENCES_SIZE, "%s ", record->labels[subject]);
	if (judged->reason[0]) {
		add(text, "is unclear: %s.", judged->reason);
		return text;
	}
	if (time->verdict == TRIAL_CONFIRMED) {
		add(text, "costs %s ", record->victim);
		add_rise(text, record, FIGURE_ON_CPU, time);
		add(text, ": confirmed.");
	} else if (time->verdict == TRIAL_NOT_SEEN) {
		add(text, "costs %s at most %.0f%% more %s: not seen.", record->victim,
		    fmax(ceil(100 * time->high), 1), figure);
	} else {
		add(text, "changes the %s of %s by %+.0f%%", figure, record->victim,
		    100 * time->change);
		add_interval(text, time);
		add(text, ": unclear.");
	}
	add_split(text, record, judged);
	for (size_t i = FIGURE_RUNQUEUE; i < record->nr_figures; i++) {
		if (judged->effects[i][PART_ALL].verdict != TRIAL_CONFIRMED)
			continue;
		add(text, " It causes ");
		add_rise(text, record, i, &judged->effects[i][PART_ALL]);
		add(text, ": confirmed.");
	}
	return text;
}

const char *words_of_method(const struct trial_result *result, char text[static SENTENCES_SIZE])
{
	snprintf(
		text, SENTENCES_SIZE,
		"From %zu rounds. 'all' is running against paused, 'memory' running against a stand-in that only uses the CPU, and 'cpu' that against paused. "
		"The intervals hold together with %.0f%% confidence. 'confirmed' is above %g%%, and 'not-seen' at most %g%%; for runqueue, of the CPU time where that is more.",
		result->record->nr_rounds, 100 * (1 - TRIAL_RISK), 100 * result->least,
		100 * result->bound);
	return text;
}

const char *words_of_next(const struct trial_result *result)
{
	const struct trial_record *record = result->record;
	bool confirmed[PARTS] = {}, unclear = false, judged = false;

	for (size_t i = 0; i < subject_count(record->nr_suspects); i++) {
		const struct subject_result *subject = &result->subjects[i];

		judged |= !subject->reason[0];
		unclear |= !subject->reason[0] &&
			   subject->effects[FIGURE_ON_CPU][PART_ALL].verdict == TRIAL_UNCLEAR;
		for (int part = 0; part < PARTS; part++)
			confirmed[part] |=
				subject->effects[FIGURE_ON_CPU][part].verdict == TRIAL_CONFIRMED;
		confirmed[PART_CPU] |=
			subject->effects[FIGURE_RUNQUEUE][PART_ALL].verdict == TRIAL_CONFIRMED;
	}
	if (confirmed[PART_MEMORY])
		return "move the suspect to CPUs with another last-level cache (lscpu -e shows them), limit its cache and bandwidth with resctrl, or run it at another time";
	if (confirmed[PART_CPU])
		return "keep the two on different cores (taskset, or AllowedCPUs= in systemd), or lower the suspect's weight (nice, or CPUWeight=)";
	if (confirmed[PART_ALL])
		return "move the suspect to other CPUs, and repeat the trial to see what remains";
	if (unclear)
		return "run it for longer with -d, or give --per a function that runs once for each request";
	if (!judged)
		return "try while the victim is busy, with a suspect that it does not need; --arm and --per suit it to a victim with little work";
	return "pause several suspects together, since one can hide another; without --pause, trial lists the likely ones";
}
