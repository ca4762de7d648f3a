// SPDX-License-Identifier: BSD-2-Clause
/* The length of any x86 instruction, and the meaning of those that jump or move the stack. */
#include "symbols/unwind/instruction.h"

#ifdef __x86_64__

#define LONGEST_INSTRUCTION 15
#define REX_B 1
#define REX_X 2
#define REX_R 4
#define REX_W 8
#define OTHER_REGISTER NR_REGISTERS

/*
 * What follows each opcode. m: a ModRM byte and its address. b, w, z: an immediate of 1, of 2, and
 * of 2 or 4 bytes. B, Z: both. v: an immediate as wide as the operand. o: an address. t: as B or Z
 * for test, and else as m. p: it is a prefix. x: execution does not go on.
 */
static const char one_byte_forms[] = "mmmmbz..mmmmbz.xmmmmbz..mmmmbz.."
				     "mmmmbzp.mmmmbzp.mmmmbzp.mmmmbzp."
				     "................................"
				     "..mmppppzZbB....bbbbbbbbbbbbbbbb"
				     "BZBBmmmmmmmmmmmm..........x....."
				     "oooo....bz......bbbbbbbbvvvvvvvv"
				     "BBw.mmBZx.xxxbxxmmmmbb..mmmmmmmm"
				     "bbbbbbbbzzxb....pxppx.tt......mm";
static const char two_byte_forms[] = "mmmmx.....xxxm.Bmmmmmmmmmmmmmmmm"
				     "mmmmxxxxmmmmmmmm......x.xxxxxxxx"
				     "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmmBBBBmmm.mmmmmmmm"
				     "zzzzzzzzzzzzzzzzmmmmmmmmmmmmmmmm"
				     "...mBmxx...mBmmmmmmmmmmmmxBmmmmm"
				     "mmBmBBBm........mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmx";

struct fields {
	const uint8_t *code;
	size_t size; /* so far */
	int32_t word_size;
	bool short_operand;
	bool short_address;
	uint8_t rex;
	uint8_t map; /* 0 for the one-byte opcodes */
	uint8_t opcode;
	uint8_t extension; /* the middle bits of ModRM */
	uint32_t reg;
	uint32_t rm;   /* if that operand is a register */
	uint32_t base; /* if it is an address without an index */
	int32_t displacement;
	int32_t immediate;
};

static uint8_t peek(const struct fields *fields)
{
	return fields->size < CODE_WINDOW ? fields->code[fields->size] : 0;
}

static uint8_t next_byte(struct fields *fields)
{
	uint8_t byte = peek(fields);

	fields->size++;
	return byte;
}

/* Only numbers of 1 and 4 bytes are ever used, so only those get their sign. */
static int32_t next_number(struct fields *fields, size_t size)
{
	uint64_t number = 0;

	for (size_t i = 0; i < size; i++)
		number |= (uint64_t)next_byte(fields) << 8 * i;
	return size == 1 ? (int8_t)number : (int32_t)number;
}

static uint32_t register_of(uint8_t bits, bool extended)
{
	if (extended || (bits & 6) != 4)
		return OTHER_REGISTER;
	return bits & 1 ? REGISTER_FP : REGISTER_SP;
}

/* In 32-bit code, the first bytes of VEX and EVEX are also opcodes that take an address. */
static char read_opcode(struct fields *fields)
{
	uint8_t byte = next_byte(fields);
	bool may_be_vex;

	for (; one_byte_forms[byte] == 'p'; byte = next_byte(fields)) {
		fields->short_operand |= byte == 0x66;
		fields->short_address |= byte == 0x67;
	}
	if (fields->word_size == 8 && byte >> 4 == 4) {
		fields->rex = byte;
		byte = next_byte(fields);
	}
	may_be_vex = fields->word_size == 8 || peek(fields) >= 0xc0;
	if (byte == 0x0f) {
		fields->map = peek(fields) == 0x38 ? 2 : peek(fields) == 0x3a ? 3 : 1;
		fields->size += fields->map > 1;
	} else if (may_be_vex && (byte == 0xc5 || byte == 0xc4 || byte == 0x62)) {
		fields->map = byte == 0xc5 ? 1 : MAX(peek(fields) & 7, 1);
		fields->size += byte == 0xc5 ? 1 : byte == 0xc4 ? 2 : 3;
	}
	fields->opcode = fields->map ? next_byte(fields) : byte;
	if (fields->map > 1)
		return fields->map == 3 ? 'B' : 'm';
	return (fields->map ? two_byte_forms : one_byte_forms)[fields->opcode];
}

static void read_modrm(struct fields *fields)
{
	uint8_t modrm = next_byte(fields), mode = modrm >> 6, base = modrm & 7;
	bool has_index = false;

	fields->extension = modrm >> 3 & 7;
	fields->reg = register_of(fields->extension, fields->rex & REX_R);
	if (mode == 3) {
		fields->rm = register_of(base, fields->rex & REX_B);
		return;
	}
	if (base == 4) {
		uint8_t sib = next_byte(fields);

		has_index = (sib >> 3 & 7) != 4 || fields->rex & REX_X;
		base = sib & 7;
	}
	if (!has_index && (mode || base != 5))
		fields->base = register_of(base, fields->rex & REX_B);
	if (mode || base == 5)
		fields->displacement = next_number(fields, mode == 1 ? 1 : 4);
}

static size_t immediate_size(const struct fields *fields, char form)
{
	size_t operand = fields->short_operand && !(fields->rex & REX_W) ? 2 : 4;

	switch (form) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'z':
	case 'Z':
		return operand;
	case 'v':
		return fields->rex & REX_W ? 8 : operand;
	case 'o':
		return fields->word_size >> fields->short_address;
	case 't':
		return fields->extension > 1 ? 0 : fields->opcode & 1 ? operand : 1;
	default:
		return 0;
	}
}

static enum flow flow_of(const struct fields *fields)
{
	if (fields->map)
		return fields->map == 1 && fields->opcode >> 4 == 8 ? FLOW_BRANCH : FLOW_NEXT;
	switch (fields->opcode) {
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return FLOW_BRANCH;
	case 0xc2 ... 0xc3:
		return FLOW_RETURN;
	case 0xe8:
		/* 32-bit code learns its own address by calling the next instruction. */
		return fields->immediate || fields->word_size == 8 ? FLOW_CALL : FLOW_NEXT;
	case 0xe9:
	case 0xeb:
		return FLOW_JUMP;
	case 0xff:
		return fields->extension == 2	? FLOW_CALL
		       : fields->extension == 4 ? FLOW_INDIRECT
						: FLOW_NEXT;
	default:
		return FLOW_NEXT;
	}
}

static int words_pushed(const struct fields *fields)
{
	switch (fields->opcode) {
	case 0x50 ... 0x57:
	case 0x68:
	case 0x6a:
	case 0x9c:
		return 1;
	case 0x58 ... 0x5f:
	case 0x8f:
	case 0x9d:
	case 0xc9:
		return -1;
	case 0x60:
		return 8;
	case 0x61:
		return -8;
	case 0xe8:
		return flow_of(fields) == FLOW_NEXT;
	case 0xff:
		return fields->extension == 6;
	default:
		return 0;
	}
}

static void decode_move(const struct fields *fields, struct instruction *instruction)
{
	bool loads = fields->opcode == 0x8b;
	uint32_t to = loads ? fields->reg : fields->rm, from = loads ? fields->rm : fields->reg;

	if (fields->base == REGISTER_SP && fields->reg == REGISTER_FP)
		instruction_transfer(instruction, loads ? TRANSFER_LOAD : TRANSFER_SAVE,
				     REGISTER_FP, fields->displacement);
	else
		instruction_add(instruction, to, from, 0);
}

static void decode_stack_use(const struct fields *fields, struct instruction *instruction)
{
	enum {
		ADD = 0,
		SUB = 5,
		CMP = 7
	};
	uint32_t in_opcode = register_of(fields->opcode, fields->rex & REX_B);

	instruction->sp_change = (int64_t)-words_pushed(fields) * fields->word_size;
	switch (fields->opcode) {
	case 0x01 ... 0x33: /* arithmetic on two operands; bit 1 says which takes the result */
		if ((fields->opcode & 5) == 1)
			instruction_overwrite(instruction,
					      fields->opcode & 2 ? fields->reg : fields->rm);
		break;
	case 0x50 ... 0x57:
		instruction_transfer(instruction, TRANSFER_SAVE, in_opcode, -fields->word_size);
		break;
	case 0x58 ... 0x5f:
		instruction_transfer(instruction, TRANSFER_LOAD, in_opcode, 0);
		if (in_opcode == REGISTER_SP)
			instruction_overwrite(instruction, in_opcode);
		break;
	case 0x81:
	case 0x83:
		if (fields->extension == ADD || fields->extension == SUB)
			instruction_add(instruction, fields->rm, fields->rm,
					fields->extension == ADD
						? fields->immediate
						: (int32_t) - (uint32_t)fields->immediate);
		else if (fields->extension != CMP)
			instruction_overwrite(instruction, fields->rm);
		break;
	case 0x87: /* xchg */
		instruction_overwrite(instruction, fields->reg);
		instruction_overwrite(instruction, fields->rm);
		break;
	case 0x89:
	case 0x8b:
		decode_move(fields, instruction);
		break;
	case 0x8d: /* lea */
		instruction_add(instruction, fields->reg, fields->base, fields->displacement);
		break;
	case 0xc9: /* leave */
		instruction->sp = ASSIGN_OTHER;
		instruction_transfer(instruction, TRANSFER_LOAD, REGISTER_FP, 0);
		break;
	default:
		break;
	}
}

struct instruction arch_decode(const uint8_t code[static CODE_WINDOW], size_t word_size)
{
	struct fields fields = { .code = code,
				 .word_size = (int32_t)word_size,
				 .reg = OTHER_REGISTER,
				 .rm = OTHER_REGISTER,
				 .base = OTHER_REGISTER };
	char form = read_opcode(&fields);
	struct instruction instruction;

	if (strchr("mBZt", form))
		read_modrm(&fields);
	fields.immediate = next_number(&fields, immediate_size(&fields, form));
	instruction = (struct instruction){ .size = fields.size,
					    .addresses_by_fp = fields.base == REGISTER_FP,
					    .flow = flow_of(&fields),
					    .distance = fields.immediate };
	if (form == 'x' || form == 'p' || fields.size > LONGEST_INSTRUCTION)
		instruction.flow = FLOW_STOP;
	else if (!fields.map)
		decode_stack_use(&fields, &instruction);
	return instruction;
}

#endif
