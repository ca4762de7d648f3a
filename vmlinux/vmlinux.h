/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The kernel's types, cut down to the fields in use. libbpf finds each field in the running
 * kernel's BTF at load time, so their order and neighbours here mean nothing.
 */
#pragma once

typedef unsigned char __u8;
typedef unsigned short __u16;
typedef unsigned int __u32;
typedef unsigned long long __u64;
typedef int __s32;
typedef long long __s64;
typedef __u16 __be16;
typedef __u32 __be32;
typedef __u32 __wsum;
typedef _Bool bool;

#define true 1
#define false 0

/* The user-space ABI, which is the same on every kernel. */

enum bpf_map_type {
	BPF_MAP_TYPE_HASH = 1,
	BPF_MAP_TYPE_ARRAY = 2,
	BPF_MAP_TYPE_PERF_EVENT_ARRAY = 4,
	BPF_MAP_TYPE_ARRAY_OF_MAPS = 12,
	BPF_MAP_TYPE_RINGBUF = 27,
};

#define BPF_ANY 0
#define BPF_NOEXIST 1
#define BPF_F_MMAPABLE (1U << 10)
#define BPF_F_USER_STACK (1ULL << 8)
#define BPF_RB_NO_WAKEUP 1
#define BPF_RB_FORCE_WAKEUP 2
#define BPF_RB_AVAIL_DATA 0
#define BPF_RB_RING_SIZE 1

#define PERF_SAMPLE_ADDR (1 << 3)
#define PERF_SAMPLE_DATA_SRC (1 << 15)
#define PERF_SAMPLE_WEIGHT_TYPE (1 << 14 | 1 << 24)

/* Of union perf_mem_data_src. */
#define SOURCE_LOAD (1 << 1)
#define SOURCE_STORE (1 << 2)
#define SOURCE_L1_HIT (1 << 6 | 1 << 8)
#define SOURCE_HITM (1 << 23)
#define SOURCE_TLB_MISS (1 << 28)

#define MAP_ANONYMOUS 0x20

#define MAX_ERRNO 4095
#define MAX_INTERRUPTS (~0ULL)
#define PAGE_SIZE_MIN 4096
#define TASK_RUNNING 0
#define TASK_DEAD 0x80
#define TASK_ON_RQ_MIGRATING 2
#define PF_VCPU 0x00000001
#define PF_IO_WORKER 0x00000010
#define PF_USER_WORKER 0x00004000
#define PF_KTHREAD 0x00200000

/* The leading words of struct pt_regs, which are what user space sees of it. */
#if defined(__TARGET_ARCH_x86)
#define USER_REGS 21
#define REG_IP 16
#define REG_SP 19
#define REG_FP 4
#define UCONTEXT_SP_AT 160
#define REG_STATE 17
#define STATE_IS_32_BIT(cs) ((__u16)(cs) == 0x23)
#define REGS_HAVE_EXACT_IP(regs) ((regs)[18] & 8) /* PERF_EFLAGS_EXACT */
#define REG_SYSCALL 15
#define REG_ARG0 14
#define REG_ARG1 13
#define REG_ARG2 12
#define REG_ARG3 7
#define NR_MMAP 9
#define NR_BRK 12
#define NR_MREMAP 25
#elif defined(__TARGET_ARCH_arm64)
#define USER_REGS 34
#define REG_IP 32
#define REG_SP 31
#define REG_FP 29
#define UCONTEXT_SP_AT 432
#define REG_STATE 33
#define STATE_IS_32_BIT(pstate) ((pstate)&0x10)
#define REGS_HAVE_EXACT_IP(regs) false
#define REG_SYSCALL 35 /* these two follow what user space sees */
#define REG_ARG0 34
#define REG_ARG1 1
#define REG_ARG2 2
#define REG_ARG3 3
#define NR_MMAP 222
#define NR_BRK 214
#define NR_MREMAP 216
#else
#error "cacheblame runs on x86-64 and arm64"
#endif

#define REGS_ARE_32_BIT(regs) STATE_IS_32_BIT((regs)[REG_STATE])

struct bpf_perf_event_data {
	__u64 regs[USER_REGS];
	__u64 sample_period;
	__u64 addr;
};

struct bpf_perf_event_value {
	__u64 counter;
	__u64 enabled;
	__u64 running;
};

struct bpf_raw_tracepoint_args {
	__u64 args[0];
};

struct perf_branch_entry {
	__u64 from;
	__u64 to;
	__u64 flags;
};

/* The kernel's own, which move. */

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct kernfs_node {
	const char *name;
	__u64 id;
};

struct cgroup_root {
	int hierarchy_id;
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
};

struct cgroup {
	struct cgroup_subsys_state self;
	struct kernfs_node *kn;
	struct cgroup_root *root;
};

struct css_set {
	struct cgroup_subsys_state *subsys[1];
	struct cgroup *dfl_cgrp;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct mm_struct {
	unsigned long start_brk;
	unsigned long start_stack;
};

struct mm_struct___since_6_13 {
	struct {
		unsigned int sequence;
	} mm_lock_seq;
};

struct mm_struct___since_6_4 {
	int mm_lock_seq;
};

struct mm_struct___before_6_1 {
	__u64 vmacache_seqnum;
};

struct mm_struct___x86 {
	struct {
		struct {
			__s64 counter;
		} tlb_gen;
	} context;
};

struct signal_struct {
	int nr_threads;
};

struct sched_info {
	unsigned long long run_delay;
	unsigned long long last_queued;
};

struct rq {
	__u64 clock;
	__u64 clock_task;
};

struct cfs_rq {
	struct rq *rq;
};

struct sched_entity {
	__u64 sum_exec_runtime;
	struct cfs_rq *cfs_rq;
};

struct timerqueue_node {
	__s64 expires;
};

struct hrtimer {
	struct timerqueue_node node;
	__u8 is_soft;
};

struct cfs_bandwidth {
	__s64 period;
	struct hrtimer period_timer;
	int nr_throttled;
};

struct task_group {
	struct task_group *parent;
	struct cfs_bandwidth cfs_bandwidth;
};

struct thread_struct {
#if defined(__TARGET_ARCH_x86)
	unsigned long fsbase;
#define THREAD_POINTER fsbase
#else
	struct {
		unsigned long tp_value;
	} uw;
#define THREAD_POINTER uw.tp_value
#endif
};

struct task_struct {
	unsigned int __state;
	unsigned int flags;
	unsigned int on_cpu; /* a byte in newer kernels, and libbpf narrows only unsigned loads */
	unsigned int on_rq;
	int wake_cpu;
	int exit_state;
	int pid;
	int tgid;
	unsigned long nvcsw;
	unsigned long nivcsw;
	__u64 start_time;
	__u64 self_exec_id;
	unsigned long sas_ss_sp;
	unsigned long sas_ss_size;
	void *worker_private;
	char comm[16];
	struct sched_info sched_info;
	struct sched_entity se;
	struct task_group *sched_task_group;
	struct task_struct *real_parent;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	struct mm_struct *mm;
	struct signal_struct *signal;
	struct css_set *cgroups;
	struct thread_struct thread;
};

struct task_struct___before_5_14 {
	long state;
};

struct hw_perf_event {
	__u64 interrupts;
};

struct perf_event {
	struct hw_perf_event hw;
};

union perf_mem_data_src {
	__u64 val;
};

union perf_sample_weight {
	__u64 full;
};

struct perf_sample_data {
	__u64 sample_flags;
	union perf_sample_weight weight;
	union perf_mem_data_src data_src;
};

struct perf_sample_data___before_5_12 {
	__u64 weight;
};

struct bpf_perf_event_data_kern {
	struct perf_sample_data *data;
	struct perf_event *event;
};

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

#pragma clang attribute pop
