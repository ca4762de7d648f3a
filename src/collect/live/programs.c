// SPDX-License-Identifier: BSD-2-Clause
/* Loading and attaching. */
#include "collect/live/programs.h"

#include <bpf/btf.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/rlimits.h"
#include "collect/live/libbpf_log.h"
#include "collect/live/skeleton.h"
#include "events/diagnose.h"

#define VERIFIER_LOG_BYTES (16 << 20)
#define NOTICE_BYTES_PER_TASK 64
#define SMALLEST_NOTICE_RING (256 << 10)

DEFINE_CLEANUP(struct btf *, btf__free)

/* Where to take a wait's stack, best first. */
enum resume_hook {
	HOOK_SCHED_EXIT,
	HOOK_FINISH_SWITCH,
	HOOK_SCHEDULE_RETURN,
	NR_HOOKS,
};

struct ring_buffer *ring_open(int map, int (*on_record)(void *, void *, size_t), void *context)
{
	QUIET_LIBBPF;

	return ring_buffer__new(map, on_record, context, NULL);
}

bool programs_can_copy_stacks(void)
{
	QUIET_LIBBPF;

	return libbpf_probe_bpf_helper(BPF_PROG_TYPE_PERF_EVENT, BPF_FUNC_task_pt_regs, NULL) == 1;
}

static bool kernel_has_type(const char *name, uint32_t kind)
{
	QUIET_LIBBPF;
	CLEANUP(btf__freep) struct btf *btf = btf__load_vmlinux_btf();

	return btf && btf__find_by_name_kind(btf, name, kind) > 0;
}

bool programs_keep_branches(void)
{
	return kernel_has_type("perf_ctx_data", BTF_KIND_STRUCT);
}

bool programs_get_ibs_data(void)
{
	return kernel_has_type("ibs_op_data2", BTF_KIND_UNION);
}

int programs_find_controller(const char *name, uint32_t *index, struct cacheblame_error *err)
{
	QUIET_LIBBPF;
	CLEANUP(btf__freep) struct btf *btf = btf__load_vmlinux_btf();
	const struct btf_type *ids;
	int type;

	if (!btf)
		return diagnose_bpf("read the kernel's BTF", -errno, err);
	type = btf__find_by_name_kind(btf, "cgroup_subsys_id", BTF_KIND_ENUM);
	ids = type > 0 ? btf__type_by_id(btf, type) : NULL;
	for (uint32_t i = 0; ids && i < btf_vlen(ids); i++) {
		const struct btf_enum *id = &btf_enum(ids)[i];
		/* The one controller whose name in v1 is not its name in the kernel. */
		const char *rest = after_prefix(btf__name_by_offset(btf, id->name_off),
						streq(name, "blkio") ? "io" : name);

		if (rest && streq(rest, "_cgrp_id")) {
			*index = id->val;
			return 0;
		}
	}
	return with_remedy(
		err, fail(err, -ENOENT, "the kernel's BTF lacks the cgroup controller %s", name),
		"mount cgroup v2 beside v1: mount -t cgroup2 cgroup2 /sys/fs/cgroup/unified");
}

static struct bpf_program *sampler_program(const struct cacheblame_bpf *skeleton, size_t sampler)
{
	struct bpf_program *const all[MAX_SAMPLERS] = {
		skeleton->progs.on_sample_0, skeleton->progs.on_sample_1,
		skeleton->progs.on_sample_2, skeleton->progs.on_sample_3,
		skeleton->progs.on_sample_4, skeleton->progs.on_sample_5,
		skeleton->progs.on_sample_6, skeleton->progs.on_sample_7,
	};

	return all[sampler];
}

int programs_sampler_fd(const struct programs *programs, size_t sampler)
{
	return bpf_program__fd(sampler_program(programs->skeleton, sampler));
}

static void choose_programs(const struct programs *programs, size_t nr_samplers,
			    enum resume_hook hook)
{
	const struct cacheblame_bpf *skeleton = programs->skeleton;
	bool waits = programs->config.wait_stacks;

	for (size_t i = 0; i < MAX_SAMPLERS; i++)
		bpf_program__set_autoload(sampler_program(skeleton, i), i < nr_samplers);
	bpf_program__set_autoload(skeleton->progs.on_timer, programs->config.blame_samplers);
	bpf_program__set_autoload(skeleton->progs.on_migration, programs->config.follow_waits);
	bpf_program__set_autoload(skeleton->progs.on_syscall_exit, programs->config.data_samplers);
	bpf_program__set_autoload(skeleton->progs.on_task_exit, programs->config.windows);
	bpf_program__set_autoload(skeleton->progs.on_task_freed, programs->config.windows);
	bpf_program__set_autoload(skeleton->progs.open_waits, waits);
	bpf_program__set_autoload(skeleton->progs.on_sched_exit, waits && hook == HOOK_SCHED_EXIT);
	bpf_program__set_autoload(skeleton->progs.on_finish_switch,
				  waits && hook == HOOK_FINISH_SWITCH);
	bpf_program__set_autoload(skeleton->progs.on_schedule_return,
				  waits && hook == HOOK_SCHEDULE_RETURN);
}

/* A ring's size is a power of two, and whole pages. */
static uint32_t ring_bytes(uint64_t at_least)
{
	uint32_t bytes = getpagesize();

	while (bytes < at_least && bytes < 1U << 30)
		bytes *= 2;
	return bytes;
}

/* A map that the session does not use still has to exist, and gets one entry. */
static void size_maps(const struct programs *programs, const struct program_sizes *sizes)
{
	const struct config *config = &programs->config;
	const __typeof__(programs->skeleton->maps) *maps = &programs->skeleton->maps;
	bool stacks = sizes->stack_ring_bytes;
	const struct {
		struct bpf_map *map;
		uint32_t entries;
	} lengths[] = {
		{ maps->cpus, config->nr_cpus },
		{ maps->counters, config->nr_cpus * (config->nr_counters + 1) },
		{ maps->tasks, sizes->tasks },
		{ maps->notices, ring_bytes(MAX((uint64_t)sizes->tasks * NOTICE_BYTES_PER_TASK,
						SMALLEST_NOTICE_RING)) },
		{ maps->wanted, sizes->wanted },
		{ maps->marks, PID_LIMIT / 64 * (config->by_tid ? 2 : config->by_pid) },
		{ maps->sample_aggs, sizes->samplers ? sizes->agg_keys : 0 },
		{ maps->wait_aggs, config->follow_waits ? sizes->agg_keys : 0 },
		{ maps->data_aggs, config->data_samplers ? sizes->agg_keys : 0 },
		{ maps->contended_lines, config->subset_samplers ? CONTENDED_LINES : 0 },
		{ maps->stack_scratch, stacks ? config->nr_cpus * NR_CONTEXTS : 0 },
		{ maps->stacks, ring_bytes(sizes->stack_ring_bytes) },
		{ maps->history, sizes->history_rings * config->history_length },
		{ maps->history_heads, sizes->history_rings },
	};

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++)
		bpf_map__set_max_entries(lengths[i].map, MAX(lengths[i].entries, 1));
	bpf_map__set_value_size(maps->tasks, programs->entry_size);
	bpf_map__set_value_size(maps->stack_scratch, STACK_RECORD_SIZE(config->stack_bytes));
}

/* The verifier's reason is the line before its closing statistics. */
static const char *verifier_reason(char *log)
{
	const char *reason = "";

	for (char *line; (line = strsep(&log, "\n"));) {
		if (*line && !after_prefix(line, "processed "))
			reason = line;
	}
	return reason;
}

static int load_skeleton(struct programs *programs, const struct program_sizes *sizes,
			 enum resume_hook hook, struct cacheblame_error *err)
{
	/* Untouched, and so free, unless a program is refused. */
	CLEANUP(freep) char *log = calloc(1, VERIFIER_LOG_BYTES);
	LIBBPF_OPTS(bpf_object_open_opts, opts, .kernel_log_buf = log,
		    .kernel_log_size = VERIFIER_LOG_BYTES - 1);
	char action[256];
	int ret;

	if (!log)
		return fail_no_memory(err);
	programs->skeleton =
		cacheblame_bpf__open_opts(secure_getenv("CACHEBLAME_BPF_LOG") ? NULL : &opts);
	if (!programs->skeleton)
		return diagnose_bpf("open the BPF programs", -errno, err);
	memcpy((void *)&programs->skeleton->rodata->config, &programs->config,
	       sizeof(struct config));
	choose_programs(programs, sizes->samplers, hook);
	size_maps(programs, sizes);

	ret = cacheblame_bpf__load(programs->skeleton);
	if (!ret)
		return 0;
	/* libbpf takes a probe that got no descriptor for a feature that the kernel lacks. */
	if (ret == -EINVAL && !descriptors_are_free(programs->skeleton->skeleton->map_cnt))
		ret = -EMFILE;
	/* libbpf's word for failing to read the kernel's BTF, whatever the cause. */
	if (ret == -ESRCH)
		return diagnose_bpf("read the kernel's BTF",
				    limit_remedy(-ENOMEM, NULL, 0) ? -ENOMEM : -ENODATA, err);
	/* With no descriptor for a program, the log is that of one which passed. */
	if (!log[0] || ret == -EMFILE || ret == -ENFILE)
		return diagnose_bpf("load the BPF programs", ret, err);
	snprintf(action, sizeof(action), "load the BPF programs (%s)", verifier_reason(log));
	return diagnose_bpf(action, ret, err);
}

/* The compiler may have specialised the function, which changes its name. */
static struct bpf_link *probe_finish_switch(struct bpf_program *program)
{
	struct bpf_link *link = bpf_program__attach_kprobe(program, false, "finish_task_switch");

	return link ?: bpf_program__attach_kprobe(program, false, "finish_task_switch.isra.0");
}

static int attach_resume_hook(struct cacheblame_bpf *skeleton, enum resume_hook hook,
			      struct cacheblame_error *err)
{
	struct bpf_link *link;

	if (hook == HOOK_SCHED_EXIT)
		link = skeleton->links.on_sched_exit =
			bpf_program__attach(skeleton->progs.on_sched_exit);
	else if (hook == HOOK_FINISH_SWITCH)
		link = skeleton->links.on_finish_switch =
			probe_finish_switch(skeleton->progs.on_finish_switch);
	else
		link = skeleton->links.on_schedule_return =
			bpf_program__attach(skeleton->progs.on_schedule_return);
	if (link)
		return 0;
	return with_remedy(
		err,
		fail_errno(
			err, -errno,
			"cannot take off-CPU stacks: the kernel has no sched_exit_tp, and neither a kprobe nor fexit attaches"),
		"try: `mode` on-cpu");
}

static bool has_sched_exit_tracepoint(void)
{
	return kernel_has_type("btf_trace_sched_exit_tp", BTF_KIND_TYPEDEF);
}

/* Only attaching tells whether a hook works, and an object loads but once, so each is a new try. */
static int load_with_best_hook(struct programs *programs, const struct program_sizes *sizes,
			       struct cacheblame_error *err)
{
	int ret = 0;

	if (!programs->config.wait_stacks)
		return load_skeleton(programs, sizes, NR_HOOKS, err);
	for (enum resume_hook hook = has_sched_exit_tracepoint() ? HOOK_SCHED_EXIT
								 : HOOK_FINISH_SWITCH;
	     hook < NR_HOOKS; hook++) {
		cacheblame_bpf__destroy(take(programs->skeleton));
		ret = load_skeleton(programs, sizes, hook, err);
		if (ret)
			return ret;
		ret = attach_resume_hook(programs->skeleton, hook, err);
		if (!ret)
			break;
	}
	return ret;
}

static int probe_kernel(struct programs *programs, struct cacheblame_error *err)
{
	uint64_t before_ns = now_ns();
	int ret = programs_flush(programs, -1, FLUSH_PROBE);
	uint64_t kernel_ns = programs->control->probed_ns;

	if (ret)
		return diagnose_bpf("run a BPF program with BPF_PROG_TEST_RUN", ret, err);
	/* The programs and perf's records ignore a time namespace, so every wait would be wrong. */
	if (kernel_ns + NS_PER_MS < before_ns || kernel_ns > now_ns() + NS_PER_MS)
		return with_remedy(
			err,
			fail(err, -EOPNOTSUPP,
			     "cannot measure from a time namespace whose monotonic clock is shifted"),
			"run it outside the namespace; tasks inside can still be measured");
	return 0;
}

static size_t cpu_states_size(const struct programs *programs)
{
	return programs->config.nr_cpus * sizeof(struct cpu_state);
}

int programs_load(struct programs *programs, const struct program_sizes *sizes,
		  struct cacheblame_error *err)
{
	QUIET_LIBBPF;
	const __typeof__(programs->skeleton->maps) *maps;
	void *cpus;
	int ret;

	programs->sizes = *sizes;
	programs->entry_size = TASK_ENTRY_SIZE(programs->config);
	ret = load_with_best_hook(programs, sizes, err);
	if (ret)
		return ret;

	maps = &programs->skeleton->maps;
	cpus = mmap(NULL, cpu_states_size(programs), PROT_READ | PROT_WRITE, MAP_SHARED,
		    bpf_map__fd(maps->cpus), 0);
	if (cpus == MAP_FAILED)
		return diagnose_bpf("map the programs' state", -errno, err);
	programs->cpus = cpus;
	programs->control = &programs->skeleton->bss->control;
	programs->maps.counters = bpf_map__fd(maps->counters);
	programs->maps.tasks = bpf_map__fd(maps->tasks);
	programs->maps.wanted = bpf_map__fd(maps->wanted);
	programs->maps.cgroup_verdicts = bpf_map__fd(maps->cgroup_verdicts);
	programs->maps.notices = bpf_map__fd(maps->notices);
	programs->maps.sample_aggs = bpf_map__fd(maps->sample_aggs);
	programs->maps.data_aggs = bpf_map__fd(maps->data_aggs);
	programs->maps.wait_aggs = bpf_map__fd(maps->wait_aggs);

	ret = stack_rings_create(&programs->stack_rings, maps->stacks, maps->stack_rings,
				 sizes->stack_ring_bytes ? programs->config.shard_mask + 1 : 1);
	return ret ? diagnose_bpf("make the rings for stacks", ret, err)
		   : probe_kernel(programs, err);
}

int programs_attach(struct programs *programs, struct cacheblame_error *err)
{
	QUIET_LIBBPF;
	/* This skips the hook, which has its link, and the samplers, which name no event. */
	int ret = cacheblame_bpf__attach(programs->skeleton);

	return ret ? diagnose_bpf("attach the BPF programs", ret, err) : 0;
}

void programs_detach(struct programs *programs)
{
	QUIET_LIBBPF;

	cacheblame_bpf__detach(programs->skeleton);
}

int programs_restart(struct programs *programs, struct cacheblame_error *err)
{
	QUIET_LIBBPF;
	struct cacheblame_bpf *skeleton = programs->skeleton;
	enum resume_hook hook =
		bpf_program__autoload(skeleton->progs.on_sched_exit)	  ? HOOK_SCHED_EXIT
		: bpf_program__autoload(skeleton->progs.on_finish_switch) ? HOOK_FINISH_SWITCH
									  : HOOK_SCHEDULE_RETURN;
	int ret = programs->config.wait_stacks ? attach_resume_hook(skeleton, hook, err) : 0;

	return ret ?: probe_kernel(programs, err);
}

void programs_close(struct programs *programs)
{
	if (programs->cpus)
		munmap((void *)programs->cpus, cpu_states_size(programs));
	stack_rings_close(&programs->stack_rings);
	cacheblame_bpf__destroy(programs->skeleton);
	*programs = (struct programs){};
}
