// SPDX-License-Identifier: BSD-2-Clause
#include "tui/launcher/pickers.h"

#include "base/sysfile.h"
#include "collect/cgroup/choose.h"
#include "collect/cgroup/namer.h"
#include "collect/cgroup/title.h"
#include "collect/rows.h"
#include "session/session.h"
#include "tui/widgets/menu.h"

static void add_process(struct menu *menu, struct string_set *seen, int pid)
{
	char id[16], comm[64], line[256] = "";
	CLEANUP(fclosep) FILE *file = NULL;
	size_t length;

	snprintf(id, sizeof(id), "%d", pid);
	if (pid <= 0 || pid == getpid() || dict_find(seen, id) ||
	    sysfile_read(comm, sizeof(comm), "/proc/%d/comm", pid))
		return;
	dict_intern(seen, id);
	snprintf(line, sizeof(line), "/proc/%d/cmdline", pid);
	file = fopen(line, "re");
	length = file ? fread(line, 1, sizeof(line) - 1, file) : 0;
	for (size_t i = 0; i < length; i++)
		line[i] = (char)(line[i] ?: ' ');
	line[length] = '\0';
	menu_add(menu, (struct menu_item){ .name = id, .group = comm, .meaning = line });
}

void pick_processes(struct field *pids, const struct snapshot *frame)
{
	CLEANUP(menu_free)
	struct menu menu = {
		.title = frame ? "processes, those that miss most first" : "processes",
		.headings = { "PID", "COMM", "COMMAND LINE" },
		.several = true,
	};
	CLEANUP(closedirp) DIR *proc = opendir("/proc");
	CLEANUP(rows_free) struct rows rows = {};
	CLEANUP(dict_free) struct string_set seen = {};

	if (frame && rows_group(&rows, frame, CACHEBLAME_BY_PROCESS) == 0) {
		array_for_each(row, &rows.list)
			add_process(&menu, &seen, row->owner.pid);
	}
	for (struct dirent *entry; proc && (entry = readdir(proc));)
		add_process(&menu, &seen, (int)strtol(entry->d_name, NULL, 10));
	menu_fill(&menu, pids);
}

struct cgroup_listing {
	struct menu *menu;
	struct string_set seen;
	struct namer namer;
};

static int add_cgroup(uint64_t id UNUSED, const char *path, void *context)
{
	struct cgroup_listing *picker = context;
	char title[CGROUP_TITLE_SIZE];

	if (!path || *path != '/' || dict_find(&picker->seen, path))
		return 0;
	dict_intern(&picker->seen, path);
	menu_add(
		picker->menu,
		(struct menu_item){
			.name = path,
			.meaning = cgroup_title(path, &picker->namer.known, title),
			.obstacle = strchr(path, ',') ? "-G cannot take a path with a comma" : NULL,
		});
	return 0;
}

void pick_cgroups(struct field *cgroups, const struct snapshot *frame, const char *hierarchy)
{
	CLEANUP(menu_free)
	struct menu menu = {
		.title = frame ? "cgroups, those that miss most first" : "cgroups",
		.headings = { "PATH", NULL, "NAME" },
		.several = true,
	};
	struct cgroup_listing picker = { .menu = &menu };
	CLEANUP(rows_free) struct rows rows = {};
	const struct cacheblame_session_opts opts = { .cgroup_hierarchy = hierarchy };
	struct cgroup_mount mount;

	if (frame)
		must_succeed(aliases_merge(&picker.namer.known, &frame->aliases));
	if (cgroup_mount_choose("", &opts, &mount, NULL) == 0)
		namer_look_at_all(&picker.namer, &mount);
	if (frame && rows_group(&rows, frame, CACHEBLAME_BY_CGROUP) == 0) {
		array_for_each(row, &rows.list)
			add_cgroup(0, row->owner.cgroup, &picker);
	}
	cgroup_mount_walk(&mount, add_cgroup, &picker);
	namer_free(&picker.namer);
	dict_free(&picker.seen);
	menu_fill(&menu, cgroups);
}

/* On the tool's own thread, in a session that is never started. The cause is kept in `why`. */
static const char *obstacle_to(enum cacheblame_unwind unwind, const char *events,
			       struct cacheblame_error *why)
{
	CLEANUP(cacheblame_session_closep) struct cacheblame_session *session = NULL;
	const struct cacheblame_session_opts opts = {
		.size = sizeof(opts),
		.events = *events ? events : NULL,
		.tids = (int[]){ gettid() },
		.nr_tids = 1,
		.mode = CACHEBLAME_MODE_ON_CPU,
		.unwind = unwind,
		.profile = true,
	};

	if (unwind != CACHEBLAME_UNWIND_DWARF && unwind != CACHEBLAME_UNWIND_LBR)
		return NULL;
	if (cacheblame_session_open(&opts, &session, why))
		return strstr(why->message, ": ") ? strstr(why->message, ": ") + 2 : why->message;
	array_for_each(warning, &session_warnings(session)->list) {
		if (streq(warning->code, "dwarf-unavailable")) {
			error_set(why, -ENOTSUP, false, "%s", warning->message);
			return why->message;
		}
	}
	return NULL;
}

void pick_unwinder(struct field *unwinder, const char *events)
{
	static const char *const meanings[] = {
		[CACHEBLAME_UNWIND_AUTO] = "dwarf, and fp for the whole machine",
		[CACHEBLAME_UNWIND_DWARF] = "works on any program; costs the most",
		[CACHEBLAME_UNWIND_FP] = "cheap; needs programs that keep frame pointers",
		[CACHEBLAME_UNWIND_LBR] = "the CPU's own record of calls; holds a few dozen",
		[CACHEBLAME_UNWIND_NONE] = "only the sampled instruction, and the kernel's stack",
	};
	const struct question *question = &questions[ASK_UNWIND];
	CLEANUP(menu_free)
	struct menu menu = {
		.title = "unwinders",
		.headings = { "NAME", NULL, "MEANING" },
		.chosen = question_choice(question, unwinder->text),
	};
	struct cacheblame_error why;

	draw_busy("Trying the unwinders");
	for (enum cacheblame_unwind unwind = 0; unwind < ARRAY_SIZE(meanings); unwind++)
		menu_add(&menu,
			 (struct menu_item){ .name = question->choices[unwind],
					     .meaning = meanings[unwind],
					     .obstacle = obstacle_to(unwind, events, &why) });
	menu_fill(&menu, unwinder);
}
