// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/unwind/inference.h"

#include "base/dict.h"
#include "symbols/unwind/instruction.h"

#define INSTRUCTION_LIMIT 2048
#define PATH_LIMIT 128
#define BLOCK_SIZE 1024
#define LONGEST_CALL 8
#define X86_DIRECT_CALL 0xe8
#define LARGEST_FRAME (64 << 20)

#define HAS_LINK_REGISTER (NATIVE_MACHINE == EM_AARCH64)

/* An address, relative to what a register held where the search began. */
struct relative_address {
	enum {
		BASE_UNKNOWN,
		BASE_SP,
		BASE_FP
	} base;
	int64_t offset;
};

/* Of a tracked register, and of the value that it held where the search began. */
struct history {
	enum {
		HOLDS_FIRST_VALUE,
		HOLDS_LOADED,
		HOLDS_UNKNOWN
	} holds;
	struct relative_address saved_at;
	struct relative_address loaded_from;
};

struct code_path {
	uint64_t offset;
	struct relative_address sp;
	struct relative_address fp;
	struct relative_address sp_at_call; /* the highest */
	struct history tracked[NR_TRACKED];
};

/* In rising order. */
enum confidence {
	FOUND_NOTHING,
	FOUND_JUMP,    /* through a register: perhaps a tail call, perhaps a switch */
	FOUND_SUSPECT, /* the way to the return may have run on into the next function */
	FOUND_FRAME,   /* the function builds a frame, which is likely to be in place */
	FOUND_PATH,
};

struct code_search {
	const struct code_site *site;
	int32_t word_size;
	bool from_start; /* it looks for the site, and not from the site for a return */
	SET(uint64_t) seen;
	struct code_path waiting[PATH_LIMIT]; /* a ring */
	size_t nr_added;
	size_t nr_taken;
	uint8_t block[BLOCK_SIZE + CODE_WINDOW];
	uint64_t block_offset;
	enum confidence confidence;
	struct inference *result;
};

static const uint32_t tracked_registers[] = { REGISTER_FP, REGISTER_RA };

static struct relative_address plus(struct relative_address address, int64_t amount)
{
	return (struct relative_address){ address.base, address.offset + amount };
}

static bool same_address(struct relative_address a, struct relative_address b)
{
	return a.base && a.base == b.base && a.offset == b.offset;
}

static bool read_code(const struct elf_file *elf, uint64_t offset, uint8_t *bytes, size_t size)
{
	size_t present = MIN(size, sub_or_zero(elf->status.st_size, offset));

	memset(bytes, 0, size);
	return present && !elf_read(elf, offset, bytes, present);
}

static struct instruction decode_at(struct code_search *search, uint64_t offset)
{
	uint64_t within = offset % BLOCK_SIZE;

	if (offset - within != search->block_offset) {
		search->block_offset = UINT64_MAX;
		if (!read_code(search->site->elf, offset - within, search->block,
			       sizeof(search->block)))
			return (struct instruction){ .flow = FLOW_STOP };
		search->block_offset = offset - within;
	}
	return arch_decode(search->block + within, search->word_size);
}

static void apply_transfer(struct code_path *path, enum tracked which, struct transfer transfer)
{
	struct history *history = &path->tracked[which];
	struct relative_address slot = plus(path->sp, transfer.offset);

	if (transfer.kind == TRANSFER_SAVE && history->holds == HOLDS_FIRST_VALUE &&
	    !history->saved_at.base)
		history->saved_at = slot;
	if (transfer.kind != TRANSFER_LOAD)
		return;
	if (same_address(slot, history->saved_at)) {
		*history = (struct history){ .holds = HOLDS_FIRST_VALUE };
	} else {
		history->holds = HOLDS_LOADED;
		history->loaded_from = slot;
	}
	if (which == TRACKED_FP)
		path->fp = (struct relative_address){ history->holds == HOLDS_LOADED ? BASE_UNKNOWN
										     : BASE_FP,
						      0 };
}

static void apply(struct code_path *path, const struct instruction *instruction)
{
	if (instruction->sp)
		path->sp = instruction->sp == ASSIGN_OTHER ? path->fp : (struct relative_address){};
	for (int which = 0; which < NR_TRACKED; which++)
		apply_transfer(path, which, instruction->transfers[which]);
	path->sp = plus(path->sp, instruction->sp_change);
	if (instruction->fp) {
		path->fp = instruction->fp == ASSIGN_OTHER ? plus(path->sp, instruction->fp_change)
							   : (struct relative_address){};
		path->tracked[TRACKED_FP].holds = HOLDS_UNKNOWN;
	}
	if (instruction->flow == FLOW_CALL) {
		path->tracked[TRACKED_LINK].holds = HOLDS_UNKNOWN;
		if (!path->sp_at_call.base || path->sp.offset > path->sp_at_call.offset)
			path->sp_at_call = path->sp;
	}
	path->offset += instruction->size;
}

/* `entry` is the stack pointer as the call left it; `slots` have what is not in its register. */
static void offer(struct code_search *search, enum confidence confidence,
		  struct relative_address entry,
		  const struct relative_address slots[static NR_TRACKED])
{
	int32_t pushed_by_call = HAS_LINK_REGISTER ? 0 : search->word_size;
	struct unwind_rule rule = { .cfa_register =
					    entry.base == BASE_FP ? REGISTER_FP : REGISTER_SP,
				    .pc_register = REGISTER_RA };

	if (confidence <= search->confidence || !entry.base ||
	    (uint64_t)entry.offset > LARGEST_FRAME)
		return;
	rule.cfa_offset = (int32_t)entry.offset + pushed_by_call;
	if (pushed_by_call)
		rule_save(&rule, REGISTER_RA, -pushed_by_call);
	for (int which = 0; which < NR_TRACKED; which++) {
		if (slots[which].base && slots[which].base != entry.base)
			return;
		if (slots[which].base)
			rule_save(&rule, tracked_registers[which],
				  (int32_t)(slots[which].offset - rule.cfa_offset));
	}
	search->confidence = confidence;
	search->result->rule = rule;
	search->result->has_rule = true;
}

/* The path is about to leave the function, so the registers are the caller's again. */
static void offer_exit(struct code_search *search, const struct code_path *path,
		       enum confidence confidence)
{
	struct relative_address slots[NR_TRACKED] = {};

	for (int which = 0; which < 1 + HAS_LINK_REGISTER; which++) {
		const struct history *history = &path->tracked[which];

		if (history->holds == HOLDS_UNKNOWN ||
		    (history->holds == HOLDS_LOADED && !history->loaded_from.base))
			return;
		slots[which] = history->loaded_from;
	}
	/* The ABI's alignment lets no function make a call before it has moved the stack. */
	if (path->sp_at_call.base == path->sp.base && path->sp_at_call.offset >= path->sp.offset)
		confidence = MIN(confidence, FOUND_SUSPECT);
	offer(search, confidence, path->sp, slots);
}

static bool has_frame(const struct code_path *path)
{
	return same_address(path->fp, path->tracked[TRACKED_FP].saved_at);
}

/* The path came from the function's start, so its addresses are turned round. */
static void offer_arrival(struct code_search *search, const struct code_path *path,
			  enum confidence confidence)
{
	struct relative_address now = has_frame(path) ? path->fp : path->sp, slots[NR_TRACKED] = {};
	struct relative_address entry = { has_frame(path) ? BASE_FP : BASE_SP, -now.offset };

	for (int which = 0; which < NR_TRACKED; which++) {
		if (path->tracked[which].saved_at.base == BASE_SP)
			slots[which] = plus(entry, path->tracked[which].saved_at.offset);
	}
	if (now.base == BASE_SP)
		offer(search, confidence, entry, slots);
}

static void add_path(struct code_search *search, const struct code_path *path, uint64_t distance)
{
	struct code_path *added = &search->waiting[search->nr_added % PATH_LIMIT];

	if (search->nr_added - search->nr_taken == PATH_LIMIT)
		return;
	search->nr_added++;
	*added = *path;
	added->offset += distance;
}

static bool visit(struct code_search *search, uint64_t offset)
{
	const struct code_site *site = search->site;
	size_t before = dict_len(&search->seen);

	if (before >= INSTRUCTION_LIMIT ||
	    (search->from_start && offset - site->function_start > site->function_size))
		return false;
	return dict_get(&search->seen, &offset) && dict_len(&search->seen) > before;
}

/* Up to the next call, so that the ways with few calls, which may not return, are tried first. */
static void follow(struct code_search *search, struct code_path path)
{
	while (visit(search, path.offset)) {
		struct instruction instruction;

		if (search->from_start && path.offset == search->site->offset) {
			offer_arrival(search, &path, FOUND_PATH);
			return;
		}
		instruction = decode_at(search, path.offset);
		if (!search->from_start && path.fp.base == BASE_FP &&
		    (instruction.addresses_by_fp || instruction.sp == ASSIGN_OTHER))
			search->result->uses_fp = true;
		apply(&path, &instruction);
		if (instruction.flow == FLOW_NEXT)
			continue;
		if (search->from_start && has_frame(&path))
			offer_arrival(search, &path, FOUND_FRAME);
		if (instruction.flow == FLOW_BRANCH || instruction.flow == FLOW_JUMP)
			add_path(search, &path, instruction.distance);
		else if (instruction.flow == FLOW_CALL)
			add_path(search, &path, 0);
		else if (!search->from_start && instruction.flow != FLOW_STOP)
			offer_exit(search, &path,
				   instruction.flow == FLOW_RETURN ? FOUND_PATH : FOUND_JUMP);
		if (instruction.flow != FLOW_BRANCH)
			return;
	}
}

static void run(struct code_search *search, bool from_start)
{
	const struct code_site *site = search->site;
	struct code_path path = { .offset = from_start ? site->function_start : site->offset,
				  .sp = { BASE_SP, 0 },
				  .fp = { BASE_FP, 0 } };

	if (!from_start && !site->interrupted)
		path.tracked[TRACKED_LINK].holds = HOLDS_UNKNOWN;
	search->from_start = from_start;
	search->nr_taken = search->nr_added;
	add_path(search, &path, 0);
	while (search->confidence < FOUND_PATH && search->nr_taken < search->nr_added)
		follow(search, search->waiting[search->nr_taken++ % PATH_LIMIT]);
	dict_free(&search->seen);
}

void infer_rule(const struct code_site *site, struct inference *result)
{
	struct code_search search = { .site = site,
				      .word_size = (int32_t)arch_word_size(site->elf),
				      .block_offset = UINT64_MAX,
				      .result = result };

	*result = (struct inference){};
	run(&search, false);
	if (site->function_size)
		run(&search, true);
}

bool code_follows_call(const struct code_site *site)
{
	uint8_t bytes[LONGEST_CALL + CODE_WINDOW];

	if (!read_code(site->elf, site->offset - LONGEST_CALL, bytes, sizeof(bytes)))
		return false;
	for (size_t size = 2; size <= LONGEST_CALL; size++) {
		struct instruction instruction =
			arch_decode(bytes + LONGEST_CALL - size, arch_word_size(site->elf));

		if (instruction.flow == FLOW_CALL && instruction.size == size)
			return true;
	}
	return false;
}

uint64_t code_called_before(const struct code_site *site)
{
	uint8_t call[1 + sizeof(int32_t)];
	const Elf64_Phdr *segment;
	int32_t distance;

	if (HAS_LINK_REGISTER ||
	    !read_code(site->elf, site->offset - sizeof(call), call, sizeof(call)) ||
	    call[0] != X86_DIRECT_CALL)
		return 0;
	memcpy(&distance, call + 1, sizeof(distance));
	/* The byte may be the end of another instruction, and then leads nowhere. */
	segment = elf_segment_at(site->elf, site->offset + distance);
	return segment && segment->p_flags & PF_X ? site->offset + distance : 0;
}
