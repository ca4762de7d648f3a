// SPDX-License-Identifier: BSD-2-Clause
/* The whole symbolizer, on this process and the real side band. */
#include "tests/unit/unit.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/sysinfo.h>

#include "base/clock.h"
#include "symbols/symbol_cache.h"
#include "symbols/symbolizer.h"
#include "symbols/unwind/arch.h"

#define TEST_WITH_SYMBOLIZER(name)                              \
	static void name##_body(struct symbolizer *symbolizer); \
	TEST(name)                                              \
	{                                                       \
		struct symbolizer *symbolizer = open_or_skip(); \
                                                                \
		name##_body(symbolizer);                        \
		symbolizer_free(symbolizer);                    \
	}                                                       \
	static void name##_body(struct symbolizer *symbolizer)

#define FEW_DESCRIPTORS 64

extern const char __executable_start[];
static struct user_stack stack;

static struct symbolizer *open_or_skip(void)
{
	struct symbolizer *symbolizer = NULL;
	int ret = symbolizer_open(&(struct symbolizer_opts){}, &symbolizer, NULL);

	if (ret == -EACCES || ret == -EPERM)
		skip();
	assert_int_equal(ret, 0);
	assert_int_equal(symbolizer_follow(symbolizer, getpid()), 0);
	return symbolizer;
}

static __attribute__((noinline, used)) int landmark(int number)
{
	return number * 3;
}

static struct code_address resolve(struct symbolizer *symbolizer, const char *code,
				   uint64_t time_ns)
{
	uint64_t address = (uintptr_t)code;
	struct user_sample sample = { .pid = getpid(),
				      .time_ns = time_ns,
				      .addresses = &address,
				      .nr_addresses = 1,
				      .leaf_only = true };

	assert_int_equal(symbolizer_update(symbolizer), 0);
	assert_int_equal(symbolizer_user_stack(symbolizer, &sample, &stack), 0);
	assert_int_equal(stack.end, STACK_NOT_WANTED);
	return stack.frames[0];
}

static const char *name_of(struct symbolizer *symbolizer, struct code_address address)
{
	static struct code_name name;

	symbolizer_name(symbolizer, address, &name);
	return name.lines[name.nr_lines - 1].function;
}

static bool warns(const struct symbolizer *symbolizer, const char *code)
{
	CLEANUP(warnings_free) struct warnings warnings = {};

	assert_int_equal(symbolizer_warnings(symbolizer, &warnings), 0);
	return warnings_have(&warnings, code);
}

/* In the file. Unlike GNU ld, lld puts code at another offset than its address. */
static size_t landmark_offset(void)
{
	const Elf64_Phdr *segment = (const Elf64_Phdr *)getauxval(AT_PHDR);

	while (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
		segment++;
	return (const char *)landmark - __executable_start - segment->p_vaddr + segment->p_offset;
}

/* A copy of this program, deleted already. */
static int copy_self(off_t size)
{
	CLEANUP(closep) int self = open("/proc/self/exe", O_RDONLY);
	int copy = open("/tmp", O_TMPFILE | O_RDWR, 0600);

	assert_true(sendfile(copy, self, NULL, 1 << 30) > 0);
	assert_int_equal(size ? ftruncate(copy, size) : 0, 0);
	return copy;
}

/* Returns where the landmark is. */
static char *map_code(int fd, char *over)
{
	char *code =
		mmap(over ? over - landmark_offset() : NULL, landmark_offset() + 1,
		     PROT_READ | PROT_EXEC,
		     MAP_PRIVATE | (over ? MAP_FIXED : 0) | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);

	assert_ptr_not_equal(code, MAP_FAILED);
	return code + landmark_offset();
}

static void skip_without_map_files(void)
{
	if (geteuid() != 0)
		skip();
}

TEST_WITH_SYMBOLIZER(an_address_is_named_by_what_was_mapped_at_its_time)
{
	CLEANUP(closep) int fd = open("/proc/self/exe", O_RDONLY);
	uint64_t before_ns = now_ns();
	char *code = map_code(fd, NULL);
	uint64_t during_ns = now_ns();

	map_code(-1, code);
	assert_string_equal(name_of(symbolizer, resolve(symbolizer, code, before_ns)), "[unknown]");
	assert_string_equal(name_of(symbolizer, resolve(symbolizer, code, during_ns)), "landmark");
	assert_contains(name_of(symbolizer, resolve(symbolizer, code, now_ns())), "[jit]+0x");
}

static bool warns_of_a_move(int from_fd, int onto_fd, bool same_text)
{
	struct symbolizer *symbolizer = open_or_skip();
	char *from = map_code(from_fd, NULL) - landmark_offset(), *code = map_code(onto_fd, NULL);
	char *onto = code - landmark_offset();
	size_t size = landmark_offset() + 1;
	bool warned;

	if (same_text) {
		size = roundup(size, (size_t)getpagesize());
		assert_int_equal(mprotect(from, size, PROT_READ | PROT_WRITE | PROT_EXEC), 0);
		memcpy(from, onto, size);
	}
	assert_ptr_equal(mremap(from, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, onto), onto);
	resolve(symbolizer, code, now_ns());
	warned = warns(symbolizer, "code-moved");
	symbolizer_free(symbolizer);
	return warned;
}

TEST(code_moved_over_other_code_gives_a_warning_unless_it_is_a_copy)
{
	CLEANUP(closep) int fd = open("/proc/self/exe", O_RDONLY);

	assert_true(warns_of_a_move(-1, fd, false));
	assert_true(warns_of_a_move(fd, -1, false));
	assert_false(warns_of_a_move(-1, fd, true));
}

TEST_WITH_SYMBOLIZER(a_lost_notice_costs_a_name_and_never_gives_a_wrong_one)
{
	CLEANUP(closep) int fd = open("/proc/self/exe", O_RDONLY);
	char *code = map_code(fd, NULL), *other = map_code(fd, NULL);
	uint64_t during_ns;
	cpu_set_t all, one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	assert_int_equal(sched_getaffinity(0, sizeof(all), &all), 0);
	assert_int_equal(sched_setaffinity(0, sizeof(one), &one), 0);
	for (int i = 0; i < 8000; i++)
		map_code(fd, other);
	/* A notice without a path is shorter, and could still fit in the rest of the ring. */
	for (int i = 0; i < 100; i++)
		map_code(-1, other);
	map_code(-1, code);
	during_ns = now_ns();
	assert_int_equal(sched_setaffinity(0, sizeof(all), &all), 0);

	assert_string_equal(name_of(symbolizer, resolve(symbolizer, code, during_ns)), "[unknown]");
	assert_true(warns(symbolizer, "mappings-lost"));
	assert_string_equal(name_of(symbolizer, resolve(symbolizer, (char *)landmark, during_ns)),
			    "landmark");
	assert_contains(name_of(symbolizer, resolve(symbolizer, code, now_ns())), "[jit]+0x");
}

TEST_WITH_SYMBOLIZER(a_file_truncated_after_its_first_sample_keeps_its_names)
{
	/* One is small enough to be copied, the other is not. */
	static const off_t sizes[] = { 0, 64 << 20 };

	skip_without_map_files();
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		CLEANUP(closep) int fd = copy_self(sizes[i]);
		char *code = map_code(fd, NULL);
		struct code_address address = resolve(symbolizer, code, now_ns());

		assert_int_equal(ftruncate(fd, 100), 0);
		assert_string_equal(name_of(symbolizer, address), "landmark");
	}
}

TEST_WITH_SYMBOLIZER(a_large_file_truncated_before_it_is_read_costs_its_names)
{
	CLEANUP(closep) int fd = copy_self(64 << 20);
	char *code = map_code(fd, NULL);

	skip_without_map_files();
	assert_int_equal(symbolizer_update(symbolizer), 0);
	assert_int_equal(ftruncate(fd, 100), 0);
	assert_contains(name_of(symbolizer, resolve(symbolizer, code, now_ns())), "+0x");
	assert_true(warns(symbolizer, "file-rewritten"));
}

TEST(more_files_than_descriptors_all_keep_their_names)
{
	struct code_address addresses[2 * FEW_DESCRIPTORS];
	struct symbolizer *symbolizer;
	struct rlimit limit;
	char *code = NULL;

	skip_without_map_files();
	assert_int_equal(getrlimit(RLIMIT_NOFILE, &limit), 0);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ FEW_DESCRIPTORS + get_nprocs(),
								    limit.rlim_max }),
			 0);
	symbolizer = open_or_skip();
	for (size_t i = 0; i < ARRAY_SIZE(addresses); i++) {
		CLEANUP(closep) int fd = copy_self((64 << 20) + i);

		code = map_code(fd, code);
		addresses[i] = resolve(symbolizer, code, now_ns());
		symbolizer_forget_before(symbolizer, now_ns());
	}
	for (size_t i = 0; i < ARRAY_SIZE(addresses); i++)
		assert_string_equal(name_of(symbolizer, addresses[i]), "landmark");
	symbolizer_free(symbolizer);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
}

TEST_WITH_SYMBOLIZER(a_file_that_cannot_be_opened_for_the_limit_of_descriptors_says_so)
{
	CLEANUP(closep) int fd = copy_self(0);
	CLEANUP(warnings_free) struct warnings warnings = {};
	char *code = map_code(fd, NULL);
	struct code_address address;
	struct rlimit limit;

	assert_int_equal(getrlimit(RLIMIT_NOFILE, &limit), 0);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, limit.rlim_max }), 0);
	address = resolve(symbolizer, code, now_ns());
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
	assert_contains(name_of(symbolizer, address), "+0x");
	assert_int_equal(symbolizer_warnings(symbolizer, &warnings), 0);
	assert_int_equal(warnings.list.len, 1);
	assert_contains(warnings.list.at[0].message, "ulimit -n");
}

TEST_WITH_SYMBOLIZER(frame_pointers_that_form_a_loop_end_the_stack)
{
	uint64_t code = (uintptr_t)map_code(-1, NULL) & ~UINT64_C(63), registers[NR_PT_REGS];
	uint64_t words[] = { code + 16, code + 4, code, code + 4 };
	struct user_sample sample = { .pid = getpid(),
				      .time_ns = now_ns(),
				      .registers = registers,
				      .stack = words,
				      .stack_address = code,
				      .stack_size = sizeof(words) };

	for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
		registers[i] = code;
	assert_int_equal(symbolizer_update(symbolizer), 0);
	assert_int_equal(symbolizer_user_stack(symbolizer, &sample, &stack), 0);
	assert_int_equal(stack.depth, 3);
	assert_int_equal(stack.end, STACK_NO_RULES);
}

TEST_WITH_SYMBOLIZER(a_list_ends_at_its_first_unmapped_caller_and_is_not_complete)
{
	uint64_t addresses[] = { (uintptr_t)landmark, (uintptr_t)landmark + 1, 1,
				 (uintptr_t)landmark };
	struct user_sample sample = {
		.pid = getpid(), .time_ns = now_ns(), .addresses = addresses, .nr_addresses = 4
	};

	assert_int_equal(symbolizer_user_stack(symbolizer, &sample, &stack), 0);
	assert_int_equal(stack.depth, 2);
	assert_int_equal(stack.frames[1].offset, stack.frames[0].offset);
	assert_int_equal(stack.end, STACK_BROKEN_CHAIN);
}

static struct symbol_cache *cache_or_skip(void)
{
	struct symbol_cache *cache = NULL;
	int ret = symbol_cache_open(&cache, NULL);

	if (ret == -EACCES || ret == -EPERM)
		skip();
	assert_int_equal(ret, 0);
	return cache;
}

static struct symbolizer *open_on(struct symbol_cache *cache)
{
	struct symbolizer *symbolizer = NULL;

	assert_int_equal(
		symbolizer_open(&(struct symbolizer_opts){ .cache = cache }, &symbolizer, NULL), 0);
	assert_int_equal(symbolizer_follow(symbolizer, getpid()), 0);
	return symbolizer;
}

TEST(a_files_tables_pass_to_the_next_symbolizer_while_they_fit)
{
	struct symbol_cache *cache = cache_or_skip();

	for (int round = 0; round < 4; round++) {
		struct symbolizer *symbolizer = open_on(cache);
		struct code_address address = resolve(symbolizer, (const char *)landmark, now_ns());

		assert_int_equal(address.file->has_lines, round == 1 || round == 2);
		assert_string_equal(name_of(symbolizer, address), "landmark");
		symbolizer_free(symbolizer);
		if (round == 2)
			symbol_cache_trim(cache, 1);
	}
	symbol_cache_free(cache);
}

/* The kernel is apt to give the second the memory of the first. */
TEST(a_bpf_program_that_is_newer_than_the_kept_symbols_gets_its_own_name)
{
	static const char *const names[] = { "cached_first", "cached_second" };
	const struct bpf_insn code[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
					 { .code = BPF_JMP | BPF_EXIT } };
	struct symbol_cache *cache = cache_or_skip();

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		CLEANUP(closep)
		int fd = bpf_prog_load(BPF_PROG_TYPE_SOCKET_FILTER, names[i], "BSD", code,
				       ARRAY_SIZE(code), NULL);
		uint64_t start = 0;
		struct bpf_prog_info info = { .nr_jited_ksyms = 1,
					      .jited_ksyms = (uintptr_t)&start };
		uint32_t size = sizeof(info);
		struct symbolizer *symbolizer;

		if (fd < 0 || bpf_obj_get_info_by_fd(fd, &info, &size) || !start) {
			symbol_cache_free(cache);
			skip();
		}
		symbolizer = open_on(cache);
		assert_contains(
			name_of(symbolizer, symbolizer_kernel_address(symbolizer, start, false)),
			names[i]);
		symbolizer_free(symbolizer);
	}
	symbol_cache_free(cache);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_files_tables_pass_to_the_next_symbolizer_while_they_fit),
		cmocka_unit_test(
			a_bpf_program_that_is_newer_than_the_kept_symbols_gets_its_own_name),
		cmocka_unit_test(an_address_is_named_by_what_was_mapped_at_its_time),
		cmocka_unit_test(code_moved_over_other_code_gives_a_warning_unless_it_is_a_copy),
		cmocka_unit_test(a_lost_notice_costs_a_name_and_never_gives_a_wrong_one),
		cmocka_unit_test(a_file_truncated_after_its_first_sample_keeps_its_names),
		cmocka_unit_test(a_large_file_truncated_before_it_is_read_costs_its_names),
		cmocka_unit_test(more_files_than_descriptors_all_keep_their_names),
		cmocka_unit_test(a_file_that_cannot_be_opened_for_the_limit_of_descriptors_says_so),
		cmocka_unit_test(frame_pointers_that_form_a_loop_end_the_stack),
		cmocka_unit_test(a_list_ends_at_its_first_unmapped_caller_and_is_not_complete),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
