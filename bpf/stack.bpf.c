// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Copying a user stack, and sending stacks to the loader. */
#include "bpf/stack.h"

/* In NMI the ring's lock is only tried, and another CPU holds it for a few instructions. */
#define SEND_ATTEMPTS 3
/* A stack is hashed in two short loops, since the verifier walks each step of one. */
#define WORDS_PER_HASH 16

/* The size is that of the template in `stack_rings`: whole pages anywhere. Real rings differ. */
struct stack_ring {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 64 << 10);
} stacks SEC(".maps");

/* By shard. Filling a slot waits for an RCU grace period, so the first, `stacks`, is left empty. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, MAX_SHARDS);
	__uint(key_size, sizeof(__u32));
	__array(values, struct stack_ring);
} stack_rings SEC(".maps");

/*
 * A page at a time, since one read that crosses the top of the stack fails as a whole. On a fault
 * that grows the stack, the page at `sp` is not there yet. Nor is a page that a large frame never
 * touched, which is left as zeroes. Returns whether there may be more.
 */
__noinline int stack_copy_page(__u32 slot, __u64 end, int is_second)
{
	struct stack_record *record = array_at(&stack_scratch, slot);
	__u64 at, size, offset;
	bool absent;

	if (config.unwinder != UNWINDER_DWARF || !record)
		return false;
	at = is_second ? record->second_address + record->second_size
		       : record->stack_address + record->stack_size;
	size = min((at | (PAGE_SIZE_MIN - 1)) + 1, end) - at;
	offset = (record->nr_kernel + record->nr_user) * sizeof(__u64) + record->stack_size;
	barrier_var(size);
	barrier_var(offset);
	if (size > PAGE_SIZE_MIN ||
	    offset > STACK_RECORD_WORDS * sizeof(__u64) + config.stack_bytes)
		return false;

	absent = bpf_probe_read_user((__u8 *)record->words + offset, size, (void *)at) != 0;
	if (absent && !record->stack_size && !is_second) {
		record->stack_address += size;
	} else if (!absent || (is_second ? record->second_top : record->stack_top)) {
		record->stack_size += size;
		record->second_size += is_second ? size : 0;
	} else {
		record->flags &= ~STACK_CUT;
		return false;
	}
	return at + size < end;
}

__noinline int stack_copy(__u32 slot, int is_second)
{
	struct stack_record *record = array_at(&stack_scratch, slot);
	__u64 top, end;

	if (config.unwinder != UNWINDER_DWARF || !record)
		return 0;
	top = is_second ? record->second_top : record->stack_top;
	end = (is_second ? record->second_address : record->stack_address) + config.stack_bytes -
	      record->stack_size;
	if (top && top <= end)
		end = top;
	else
		record->flags |= STACK_CUT;
	for (__u64 pages = config.stack_bytes / PAGE_SIZE_MIN + 2; pages; pages--) {
		if (!stack_copy_page(slot, end, is_second))
			break;
	}
	return 0;
}

/*
 * A number that differs whenever code that has run may have been replaced by another mapping. The
 * kernel counts writes to the mappings, or unmappings, or at least flushes of the TLB. Failing all
 * of those, no two samples share a stack.
 */
INLINE __u64 mappings_version(const struct stack_record *record, void *mm)
{
	struct mm_struct___since_6_13 *with_seqcount = mm;
	struct mm_struct___since_6_4 *with_vma_locks = mm;
	struct mm_struct___before_6_1 *with_vmacache = mm;
	struct mm_struct___x86 *x86 = mm;

	if (record->flags & STACK_KERNEL_THREAD)
		return 0;
	if (bpf_core_field_exists(with_seqcount->mm_lock_seq.sequence))
		return BPF_CORE_READ(with_seqcount, mm_lock_seq.sequence);
	if (bpf_core_field_exists(with_vma_locks->mm_lock_seq))
		return BPF_CORE_READ(with_vma_locks, mm_lock_seq);
	if (bpf_core_field_exists(with_vmacache->vmacache_seqnum))
		return BPF_CORE_READ(with_vmacache, vmacache_seqnum);
	if (bpf_core_field_exists(x86->context.tlb_gen.counter))
		return BPF_CORE_READ(x86, context.tlb_gen.counter);
	return record->time_ns;
}

__noinline __u64 stack_hash_words(__u32 slot, __u64 from, __u64 hash)
{
	const struct stack_record *record = array_at(&stack_scratch, slot);
	__u64 count;

	if (!record || from > STACK_RECORD_WORDS - WORDS_PER_HASH)
		return hash;
	count = record->nr_kernel + record->nr_user - from;
	for (__u64 i = 0; i < WORDS_PER_HASH && i < count; i++)
		hash = hash_mix(hash, record->words[from + i]);
	return hash;
}

/* The same addresses mean other code in another process, after exec, or after dlclose(). */
INLINE __u64 hash_stack(const struct stack_record *record, __u32 slot, __u32 epoch)
{
	struct task_struct *task = current_task();
	__u64 count = record->nr_kernel + record->nr_user;
	__u64 hash = hash_mix(0, (__u64)epoch << 32 | record->nr_kernel << 16 | record->flags);

	hash = hash_mix(hash, peek(peek(task, group_leader), start_time));
	hash = hash_mix(hash, peek(task, self_exec_id) << 32 | (__u32)record->pid);
	hash = hash_mix(hash, mappings_version(record, peek(task, mm)));
	hash = hash_mix(hash, record->ip);
	for (__u64 i = 0; i < 2ULL * MAX_FRAMES && i < count; i += WORDS_PER_HASH)
		hash = stack_hash_words(slot, i, hash);
	return hash;
}

INLINE void *own_ring(void)
{
	if (!config.shard_mask)
		return &stacks;
	return array_at(&stack_rings, bpf_get_smp_processor_id() & config.shard_mask) ?: &stacks;
}

/* The last eighth of a ring is kept for bare leaves, which need their time too. */
INLINE __u64 room_in_ring(void *ring)
{
	return bpf_ringbuf_query(ring, BPF_RB_RING_SIZE) / 8 * 7;
}

/* Each copy of a stack takes a key of its own. A quarter is kept for bare leaves, which share. */
INLINE __s64 room_for_keys(void)
{
	return (config.unwinder == UNWINDER_DWARF ? 3LL : 4LL) * config.wake_at_keys;
}

__noinline int stack_backlog(void)
{
	__s64 keys = control.agg_keys;
	__u64 of_ring, of_keys;
	void *ring;

	if (!config.stack_samplers && !config.wait_stacks)
		return 0;
	ring = own_ring();
	of_ring = bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) * FULL_BACKLOG / room_in_ring(ring);
	of_keys = (__u64)max(keys, 0) * FULL_BACKLOG / room_for_keys();
	return max(of_ring, of_keys);
}

INLINE bool send_record(struct stack_record *record)
{
	__u64 size = sizeof(*record) + (record->nr_kernel + record->nr_user) * sizeof(__u64) +
		     record->stack_size;
	void *ring = own_ring();

	if (ring_is_filling(ring)) {
		if (!control.stacks_backed_up)
			control.stacks_backed_up = true;
		wake_loader();
	}
	if (!(record->flags & STACK_BARE_LEAF) &&
	    bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) + size > room_in_ring(ring))
		return false;
	barrier_var(size);
	if (size > STACK_RECORD_SIZE(config.stack_bytes))
		return false;
#pragma unroll
	for (int attempt = 0; attempt < SEND_ATTEMPTS; attempt++) {
		if (bpf_ringbuf_output(ring, record, size, BPF_RB_NO_WAKEUP) == 0)
			return true;
	}
	return false;
}

/* A copy of the stack is one of a kind, and gets an even serial number. Hashes are odd. */
__noinline int stack_send(__u32 slot, __u64 serial, __u32 epoch)
{
	struct stack_record *record = array_at(&stack_scratch, slot);
	__u64 *sent;

	if ((!config.stack_samplers && !config.wait_stacks) || !record)
		return false;
	if (record->flags & STACK_HAS_REGISTERS) {
		record->id = STACK_ID_RECORD | serial << 16 | (__u64)slot << 1;
		return control.agg_keys < room_for_keys() && send_record(record);
	}

	record->id = STACK_ID_RECORD | (hash_stack(record, slot, epoch) & ~STACK_ID_TAG_MASK) |
		     STACK_ID_HASHED;
	sent = array_at(&sent_stacks, (record->id >> 32) % SENT_STACKS);
	if (!sent)
		return false;
	if (*sent == record->id)
		return true;
	if (!send_record(record))
		return false;
	*sent = record->id;
	return true;
}
