// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/elf/go_table.h"

#include <limits.h>

#define MAGIC_GO_1_18 0xfffffff0
#define MAGIC_GO_1_20 0xfffffff1

/* Offsets within a function's record. Go 1.20 put a line number before the flags. */
#define NAME_AT 4
#define FRAME_SIZES_AT 16
#define FILE_NUMBERS_AT 20
#define LINES_AT 24
#define NR_SERIES_AT 28
#define UNIT_AT 32
#define FLAGS_AT_GO_1_18 37
#define FLAGS_AT_GO_1_20 41

/* More series are listed after the flags. One of them numbers the inlined calls. */
#define SERIES_AFTER_FLAGS 3
#define SERIES_OF_INLINING 2

/* The function starts a stack, or moves to another: its frame sizes do not lead to a caller. */
#define FLAG_TOP_FRAME 1
#define FLAG_WRITES_SP 2

/* The offset of the text address within the runtime's description of its module. */
#define MODULE_TEXT_AT 176

/* Changes of one value that are followed in one function. */
#define FRAME_STEP_LIMIT 1024
#define LINE_STEP_LIMIT 65536

struct header {
	uint32_t magic;
	uint8_t padding[2];
	uint8_t instruction_size;
	uint8_t pointer_size;
	uint64_t nr_functions;
	uint64_t nr_files;
	uint64_t text;
	uint64_t names;
	uint64_t units;
	uint64_t files;
	uint64_t steps;
	uint64_t functions;
};

/* The index ends with one more start, which is the end of the last function. */
struct index_entry {
	uint32_t start;
	uint32_t record;
};

/* Gives 0 outside the table. */
static uint32_t number_at(const struct go_table *go, uint64_t offset, size_t size)
{
	uint32_t number = 0;

	if (size <= sub_or_zero(go->data.size, offset))
		memcpy(&number, go->data.bytes + offset, size);
	return number;
}

static uint64_t start_of(const struct go_table *go, uint64_t function)
{
	return go->text + number_at(go, go->functions + function * sizeof(struct index_entry), 4);
}

static uint64_t record_of(const struct go_table *go, uint64_t function)
{
	uint64_t entry = go->functions + function * sizeof(struct index_entry);

	return go->functions + number_at(go, entry + offsetof(struct index_entry, record), 4);
}

/* Newer versions of Go leave the address out of the header. */
static uint64_t text_of_module(const struct elf_file *elf)
{
	const Elf64_Shdr *module = elf_section(elf, ".go.module");
	uint64_t text;

	if (!module || elf_read(elf, module->sh_offset + MODULE_TEXT_AT, &text, sizeof(text)))
		return 0;
	return text;
}

int go_table_load(struct go_table *go, const struct elf_file *elf, size_t byte_limit)
{
	const Elf64_Shdr *section = elf_section(elf, ".gopclntab");
	const Elf64_Shdr *text = elf_section(elf, ".text");
	struct header header;
	int ret;

	if (!section)
		section = elf_section(elf, ".data.rel.ro.gopclntab");
	if (!section || !text || elf_read(elf, section->sh_offset, &header, sizeof(header)) ||
	    (header.magic != MAGIC_GO_1_18 && header.magic != MAGIC_GO_1_20) ||
	    header.pointer_size != sizeof(uint64_t))
		return 0;
	if (!header.text)
		header.text = text_of_module(elf);
	/* Some linkers leave the address to be filled in at run time. A guess would misname all. */
	if (header.text - text->sh_addr >= text->sh_size)
		return 0;
	ret = elf_section_load(elf, section, byte_limit, &go->data);
	if (ret)
		return ret;
	if (header.names >= go->data.size || header.steps >= go->data.size ||
	    header.nr_functions >=
		    sub_or_zero(go->data.size, header.functions) / sizeof(struct index_entry))
		return -ENOEXEC;
	go->nr_functions = header.nr_functions;
	go->text = header.text;
	go->names = header.names;
	go->units = header.units;
	go->files = header.files;
	go->steps = header.steps;
	go->instruction_size = header.instruction_size;
	go->functions = header.functions;
	go->flags_at = header.magic == MAGIC_GO_1_18 ? FLAGS_AT_GO_1_18 : FLAGS_AT_GO_1_20;
	return 0;
}

void go_table_free(struct go_table *go)
{
	section_data_free(&go->data);
	*go = (struct go_table){};
}

int go_table_add_symbols(const struct go_table *go, struct symbol_table *table)
{
	int ret = 0;

	for (uint64_t i = 0; !ret && i < go->nr_functions; i++) {
		struct range range = { .start = start_of(go, i), .end = start_of(go, i + 1) };
		uint64_t name = go->names + number_at(go, record_of(go, i) + NAME_AT, 4);

		if (name >= go->data.size || range.end < range.start)
			return -ENOEXEC;
		if (go->data.bytes[name])
			ret = symbol_table_add(table, range, go->data.bytes + name,
					       SYMBOL_NAME_LIMIT);
	}
	return ret;
}

static bool find_function(const struct go_table *go, uint64_t address, uint64_t *function)
{
	uint64_t low = 0, high = go->nr_functions;

	if (!high || address < start_of(go, 0) || address >= start_of(go, high))
		return false;
	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;

		if (start_of(go, middle) <= address)
			low = middle;
		else
			high = middle;
	}
	*function = low;
	return true;
}

static uint32_t read_varint(const struct go_table *go, uint64_t *offset)
{
	uint32_t number = 0, byte = 0x80;

	for (int shift = 0; shift < 32 && byte & 0x80; shift += 7) {
		byte = number_at(go, (*offset)++, 1);
		number |= (byte & 0x7f) << shift;
	}
	return number;
}

/*
 * The value at `address` of the series that a field of the function's record leads to. Each step is
 * a zigzag change of the value, which starts at -1, and the instructions that it holds for.
 */
static bool value_at(const struct go_table *go, uint64_t function, size_t field, uint64_t address,
		     int step_limit, uint32_t *value)
{
	uint64_t offset = number_at(go, record_of(go, function) + field, 4);
	uint64_t end = start_of(go, function);

	if (!offset)
		return false;
	offset += go->steps;
	*value = UINT32_MAX;
	for (int step = 0; step < step_limit; step++) {
		uint32_t change = read_varint(go, &offset);

		if (!change && step)
			break;
		*value += change & 1 ? ~(change >> 1) : change >> 1;
		end += (uint64_t)read_varint(go, &offset) * go->instruction_size;
		if (address < end)
			return *value < INT32_MAX / 2;
	}
	return false;
}

bool go_table_frame(const struct go_table *go, uint64_t address, struct go_frame *frame)
{
	uint64_t function;
	uint32_t flags;

	if (!find_function(go, address, &function))
		return false;
	flags = number_at(go, record_of(go, function) + go->flags_at, 1);
	frame->switches_stack = flags & FLAG_WRITES_SP;
	return !(flags & FLAG_TOP_FRAME) &&
	       value_at(go, function, FRAME_SIZES_AT, address, FRAME_STEP_LIMIT, &frame->size);
}

struct source_line go_table_place(const struct go_table *go, uint64_t address)
{
	uint64_t function, file, path;
	uint32_t number, line;

	if (!find_function(go, address, &function) ||
	    !value_at(go, function, FILE_NUMBERS_AT, address, LINE_STEP_LIMIT, &number) ||
	    !value_at(go, function, LINES_AT, address, LINE_STEP_LIMIT, &line))
		return (struct source_line){};
	file = (uint64_t)number_at(go, record_of(go, function) + UNIT_AT, 4) + number;
	path = go->files + number_at(go, go->units + 4 * file, 4);
	if (path >= go->data.size || strnlen(go->data.bytes + path, PATH_MAX) == PATH_MAX)
		return (struct source_line){};
	return (struct source_line){ .source = go->data.bytes + path, .line = line };
}

bool go_table_is_inlined(const struct go_table *go, uint64_t address)
{
	size_t field = go->flags_at + SERIES_AFTER_FLAGS + SERIES_OF_INLINING * sizeof(uint32_t);
	uint64_t function;
	uint32_t call;

	return find_function(go, address, &function) &&
	       number_at(go, record_of(go, function) + NR_SERIES_AT, 4) > SERIES_OF_INLINING &&
	       value_at(go, function, field, address, LINE_STEP_LIMIT, &call);
}
