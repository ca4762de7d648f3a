// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/jit_names.h"

#include "base/clock.h"
#include "symbols/limits.h"

/* The time between two readings of a map grows with the number of maps, to bound their cost. */
#define POLL_NS (20 * NS_PER_MS)
#define POLL_NS_PER_MAP (500 * NS_PER_US)
/* A line that was first seen this long after a sample may be that of later code. */
#define PROMPT_NS NS_PER_S
#define ANCESTOR_LIMIT 16
#define NEVER UINT64_MAX

/* When and where one program had anonymous code. */
struct tenure {
	uint64_t since_ns;
	uint64_t mapped_ns; /* its first such mapping */
	uint64_t until_ns;
	uint64_t start;
	uint64_t end;
};

/* One path. Programs share it if they follow one another by exec, or have the same pid. */
struct jit_source {
	struct jit_names *names;
	unsigned int holders;
	unsigned int running; /* holders that are not retired */
	struct root *root;    /* held while any is running */
	struct proc_identity identity;
	ARRAY(struct tenure) tenures;
	bool watched;
	bool urgent;
	int fd; /* since a runtime may delete its map when it exits */
	int open_trouble;
	int read_trouble;
	struct jit_map map;
};

struct jit_source_key {
	const struct root *root;
	int64_t inner_pid;
};

struct jit_program {
	unsigned int holders;
	unsigned int ancestors;
	bool retired;
	struct jit_source *source;  /* held */
	size_t tenure;		    /* in the source's list */
	struct jit_program *parent; /* held */
};

/* The names that an address may have had. */
struct candidates {
	const char *name;
	bool differ;
	bool late;
};

static struct tenure *tenure_of(const struct jit_program *program)
{
	return &program->source->tenures.at[program->tenure];
}

static void close_source(struct jit_source *source)
{
	source->names->opened -= source->fd >= 0;
	closep(&source->fd);
}

static void read_source(struct jit_source *source)
{
	struct jit_names *names = source->names;
	size_t allowed = *names->allowance + jit_map_bytes(&source->map);
	uint64_t began_ns = now_ns();
	int fd;

	if (!source->running || source->read_trouble)
		return;
	fd = jit_map_open(source->root, &source->identity);
	if (fd != -ENOENT)
		source->open_trouble = MIN(fd, 0);
	if (fd >= 0) {
		close_source(source);
		source->fd = fd;
		names->opened++;
	}
	source->map.lines.byte_limit = MIN(JIT_BYTES_LIMIT, allowed);
	if (source->fd >= 0)
		source->read_trouble = jit_map_read(&source->map, source->fd);
	source->map.read_ns = began_ns;
	*names->allowance = sub_or_zero(allowed, jit_map_bytes(&source->map));
	if (names->opened > names->open_limit)
		close_source(source);
}

void jit_names_free(struct jit_names *names)
{
	dict_free(&names->sources);
	dict_free(&names->strings);
}

void jit_names_read(struct jit_names *names, enum jit_round round)
{
	size_t count = dict_len(&names->sources);
	bool all = count && (round == JIT_READ_ALL ||
			     now_ns() - names->polled_ns >= POLL_NS + count * POLL_NS_PER_MAP);

	if (!all && !names->any_urgent)
		return;
	dict_for_each(source, &names->sources) {
		if ((*source)->watched && (all || (*source)->urgent))
			read_source(*source);
		(*source)->urgent = false;
	}
	names->any_urgent = false;
	if (all)
		names->polled_ns = now_ns();
}

static struct jit_source *get_source(struct jit_names *names, struct root *root, int inner_pid)
{
	struct jit_source_key key = { root, inner_pid };
	struct jit_source **known = dict_get(&names->sources, &key);

	if (!known || *known)
		return known ? *known : NULL;
	*known = malloc(sizeof(**known));
	if (!*known) {
		dict_remove(&names->sources, known);
		return NULL;
	}
	**known = (struct jit_source){
		.names = names, .root = root_hold(root), .watched = names->watch_all, .fd = -1
	};
	return *known;
}

struct jit_program *jit_program_new(struct jit_names *names, struct root *root,
				    const struct proc_identity *identity, uint64_t since_ns,
				    struct jit_program *parent)
{
	struct jit_program *program = malloc(sizeof(*program));
	struct jit_source *source = program ? get_source(names, root, identity->inner_pid) : NULL;

	if (!source) {
		free(program);
		return NULL;
	}
	*program = (struct jit_program){ 1, .source = source, .tenure = source->tenures.len };
	source->identity = *identity;
	source->holders++;
	source->running++;
	if (array_append(&source->tenures, { since_ns, NEVER, NEVER, UINT64_MAX, 0 })) {
		jit_program_release(program);
		return NULL;
	}
	if (parent && parent->ancestors < ANCESTOR_LIMIT) {
		program->parent = parent;
		program->ancestors = parent->ancestors + 1;
		parent->holders++;
		jit_program_note_mapping(program, tenure_of(parent)->start, tenure_of(parent)->end,
					 since_ns);
	}
	return program;
}

void jit_program_note_mapping(struct jit_program *program, uint64_t start, uint64_t end,
			      uint64_t time_ns)
{
	struct tenure *tenure = program ? tenure_of(program) : NULL;

	if (!tenure)
		return;
	tenure->mapped_ns = MIN(tenure->mapped_ns, time_ns);
	tenure->start = MIN(tenure->start, start);
	tenure->end = MAX(tenure->end, end);
}

void jit_program_note_sample(struct jit_program *program)
{
	for (; program; program = program->parent) {
		if (!program->source->watched)
			read_source(program->source);
		program->source->watched = true;
	}
}

void jit_program_read_soon(struct jit_program *program)
{
	if (program)
		program->source->urgent = program->source->names->any_urgent = true;
}

void jit_program_end(struct jit_program *program, uint64_t time_ns)
{
	if (program)
		tenure_of(program)->until_ns = MIN(tenure_of(program)->until_ns, time_ns);
}

static void leave_source(struct jit_program *program)
{
	struct jit_source *source = program->source;
	struct jit_source_key key = { source->root, source->identity.inner_pid };

	if (program->retired)
		return;
	program->retired = true;
	if (--source->running)
		return;
	dict_remove(&source->names->sources, dict_find(&source->names->sources, &key));
	root_release(take(source->root));
	close_source(source);
}

void jit_program_retire(struct jit_program *program)
{
	if (!program || program->retired)
		return;
	/* A child may yet run what it has inherited. */
	if (program->source->watched || program->holders > 1)
		read_source(program->source);
	leave_source(program);
}

void jit_program_release(struct jit_program *program)
{
	while (program && !--program->holders) {
		struct jit_program *parent = program->parent;
		struct jit_source *source = program->source;

		leave_source(program);
		if (!--source->holders) {
			*source->names->allowance += jit_map_bytes(&source->map);
			jit_map_free(&source->map);
			array_free(&source->tenures);
			free(source);
		}
		free(program);
		program = parent;
	}
}

static bool fits_tenure(const struct jit_line *line, const struct tenure *tenure)
{
	return line->reading->absent_ns < tenure->until_ns &&
	       line->reading->present_ns >= tenure->mapped_ns && line->range->start < tenure->end &&
	       tenure->start < line->range->end;
}

enum author {
	BY_ANOTHER,
	BY_EITHER,
	BY_PROGRAM,
};

static enum author author_of(const struct jit_line *line, const struct jit_program *program)
{
	const struct tenure *own = tenure_of(program);

	array_for_each(other, &program->source->tenures) {
		if (other != own && fits_tenure(line, other))
			return fits_tenure(line, own) ? BY_EITHER : BY_ANOTHER;
	}
	/* Some compilers write the line first, and then make the code executable. */
	return line->reading->absent_ns < own->until_ns &&
			       line->reading->present_ns >= own->since_ns
		       ? BY_PROGRAM
		       : BY_ANOTHER;
}

static void add_candidate(struct candidates *found, const struct jit_line *line, enum author author)
{
	found->differ |= author == BY_EITHER || (found->name && !streq(found->name, line->name));
	found->name = line->name;
}

/*
 * Adds each line that may have come between the two times, and the last one that surely came
 * before them. Returns whether there is such a last one.
 */
static bool search_own_map(const struct jit_program *program, uint64_t address, uint64_t from_ns,
			   uint64_t until_ns, struct candidates *found)
{
	struct jit_line line = {}, last = {};

	while (jit_map_next(&program->source->map, address, &line)) {
		enum author author = author_of(&line, program);

		if (author == BY_ANOTHER || line.reading->absent_ns >= until_ns)
			continue;
		if (line.reading->present_ns > from_ns) {
			add_candidate(found, &line, author);
			found->late |= line.reading->absent_ns > from_ns ||
				       line.reading->present_ns > from_ns + PROMPT_NS;
		} else if (!last.range || line.range->rank > last.range->rank) {
			last = line;
		}
	}
	if (last.range)
		add_candidate(found, &last, author_of(&last, program));
	return last.range;
}

/* Until its own map says otherwise, a child has the code that its parent had at the fork. */
static struct candidates search(const struct jit_program *program, uint64_t address,
				uint64_t from_ns, uint64_t until_ns)
{
	struct candidates found = {};

	for (; program; program = program->parent) {
		if (program->source->map.read_ns < until_ns && until_ns != NEVER)
			read_source(program->source);
		if (jit_program_trouble(program) ||
		    search_own_map(program, address, from_ns, until_ns, &found))
			break;
		from_ns = until_ns = tenure_of(program)->since_ns;
	}
	return found;
}

int jit_program_judge(struct jit_program *program, uint64_t address, uint64_t from_ns,
		      uint64_t until_ns, struct jit_verdict *verdict)
{
	struct candidates found = search(program, address, from_ns, until_ns);

	*verdict = (struct jit_verdict){ .ambiguous = found.differ, .late = found.late };
	if (!found.name || found.differ)
		return 0;
	verdict->name = dict_intern(&program->source->names->strings, found.name);
	return verdict->name ? 0 : -ENOMEM;
}

static enum jit_doubt review(const struct jit_program *program, uint64_t address,
			     const struct jit_verdict *verdict, const char **name)
{
	struct candidates ever = {};
	bool lags = false;

	if (verdict->ambiguous)
		return JIT_AMBIGUOUS;
	if (!verdict->name) {
		search_own_map(program, address, 0, NEVER, &ever);
		*name = ever.name;
		return ever.differ ? JIT_AMBIGUOUS : ever.name ? JIT_LATE : JIT_NO_DOUBT;
	}
	/* Also what ancestors got later: a child may write to the map that it inherited open. */
	for (; program; program = program->parent) {
		search_own_map(program, address, 0, NEVER, &ever);
		lags |= program->source->map.lags;
	}
	*name = verdict->name;
	if (ever.differ)
		return lags ? JIT_AMBIGUOUS : JIT_RENAMED;
	return verdict->late ? JIT_LATE : JIT_NO_DOUBT;
}

const char *jit_program_name(struct jit_program *program, uint64_t address,
			     const struct jit_verdict *verdict)
{
	const char *name = NULL;
	enum jit_doubt doubt;
	int *first;

	if (jit_program_trouble(program))
		return NULL;
	doubt = review(program, address, verdict, &name);
	first = &program->source->names->doubted_pids[doubt];
	*first = *first ?: program->source->identity.inner_pid;
	return doubt == JIT_AMBIGUOUS ? NULL : name;
}

int jit_program_trouble(const struct jit_program *program)
{
	return program->source->read_trouble ?: program->source->open_trouble;
}

int jit_names_warnings(const struct jit_names *names, struct warnings *warnings)
{
	static const struct {
		const char *code;
		const char *text;
	} doubts[JIT_DOUBTS] = {
		[JIT_AMBIGUOUS] = { "jit-names-ambiguous",
				    "some JIT code has no name, since its address was used again and the map cannot say which name held when" },
		[JIT_RENAMED] = { "jit-address-reused",
				  "some JIT addresses had several names; each sample has the one that the map gave at its time, which is wrong if the runtime writes its map late" },
		[JIT_LATE] = { "jit-map-late",
			       "some JIT names were first seen after their samples, so code that was replaced in between has the name of its successor" },
	};

	for (int doubt = JIT_AMBIGUOUS; doubt < JIT_DOUBTS; doubt++) {
		if (names->doubted_pids[doubt] &&
		    warnings_add(warnings, doubts[doubt].code, "%s (first in " JIT_MAP_PATH ")",
				 doubts[doubt].text, names->doubted_pids[doubt]))
			return -ENOMEM;
	}
	return 0;
}
