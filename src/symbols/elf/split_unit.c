// SPDX-License-Identifier: BSD-2-Clause
#include "symbols/elf/split_unit.h"

#include "symbols/elf/debug_file.h"

/* As in libdw, any higher `at` is an offset in the range lists. */
#define WALK_DONE 1
/* Linkers leave no such runs of empty entries; a crafted list must not hold up its caller. */
#define BASE_CHANGE_LIMIT 4096

/* The attribute that carries the id of a skeleton of version 4, once it is prepared. */
#define HIDDEN_ID DW_AT_GNU_odr_signature

const char *const split_part_names[] = {
	[SPLIT_INFO] = ".debug_info.dwo",	  [SPLIT_ABBREV] = ".debug_abbrev.dwo",
	[SPLIT_STR] = ".debug_str.dwo",		  [SPLIT_STR_OFFSETS] = ".debug_str_offsets.dwo",
	[SPLIT_RNGLISTS] = ".debug_rnglists.dwo",
};

struct unit_cursor {
	const struct image_part *part;
	uint64_t at;
	bool failed;
};

/*
 * In version 4, libdw takes a skeleton with children, as rustc writes it, for the other half, and
 * refuses to read its lines. Under another name for its id it is an ordinary unit. These three
 * bytes can mean nothing else in a valid table.
 */
void skeletons_prepare(const struct image_part *abbreviations)
{
	static const uint8_t id[] = { 0x80 | (DW_AT_GNU_dwo_id & 0x7f), DW_AT_GNU_dwo_id >> 7,
				      DW_FORM_data8 };
	uint8_t *at = abbreviations->bytes;

	_Static_assert(HIDDEN_ID >> 7 == DW_AT_GNU_dwo_id >> 7, "only the first byte changes");
	while (at &&
	       (at = memmem(at, abbreviations->bytes + abbreviations->size - at, id, sizeof(id))))
		*at = 0x80 | (HIDDEN_ID & 0x7f);
}

/* dwarf_formudata() checks an offset against a section, which may be in the other file. */
static uint64_t raw_number(Dwarf_Attribute *attribute)
{
	Dwarf_Word number = 0;
	uint8_t size;

	if (!attribute)
		return 0;
	if (attribute->form != DW_FORM_sec_offset)
		return dwarf_formudata(attribute, &number) == 0 ? number : UINT64_MAX;
	if (dwarf_cu_info(attribute->cu, NULL, NULL, NULL, NULL, NULL, NULL, &size) == 0)
		memcpy(&number, attribute->valp, MIN(size, sizeof(number)));
	return number;
}

static Dwarf_Attribute *either(Dwarf_Die *die, unsigned int name, unsigned int gnu_name,
			       Dwarf_Attribute *attribute)
{
	return dwarf_attr(die, name, attribute) ?: dwarf_attr(die, gnu_name, attribute);
}

static struct image_part rest_of(const struct image_part *part, uint64_t offset)
{
	if (offset >= part->size)
		return (struct image_part){};
	return (struct image_part){ .bytes = part->bytes + offset, .size = part->size - offset };
}

bool skeleton_read(Dwarf_Die *unit_die, const struct image_part *addresses,
		   const struct image_part *ranges, struct skeleton *skeleton)
{
	Dwarf_Attribute found;

	if (!either(unit_die, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &found))
		return false;
	*skeleton = (struct skeleton){ .file = dwarf_formstring(&found) ?: "" };
	skeleton->directory = dwarf_formstring(dwarf_attr(unit_die, DW_AT_comp_dir, &found)) ?: "";
	if (dwarf_attr(unit_die, HIDDEN_ID, &found))
		skeleton->id = raw_number(&found);
	else
		dwarf_cu_info(unit_die->cu, NULL, NULL, NULL, NULL, &skeleton->id, NULL, NULL);
	if (dwarf_attr(unit_die, DW_AT_low_pc, &found))
		dwarf_formaddr(&found, &skeleton->base);
	skeleton->addresses =
		rest_of(addresses,
			raw_number(either(unit_die, DW_AT_addr_base, DW_AT_GNU_addr_base, &found)));
	skeleton->ranges =
		rest_of(ranges, raw_number(dwarf_attr(unit_die, DW_AT_GNU_ranges_base, &found)));
	return true;
}

static int find_unit(struct split_unit *unit)
{
	Dwarf_CU *next = NULL;
	uint8_t type;
	uint64_t id;

	while (dwarf_get_units(unit->dwarf, next, &next, NULL, NULL, NULL, NULL) == 0) {
		if (dwarf_cu_info(next, &unit->version, &type, &unit->die, NULL, &id,
				  &unit->address_size, &unit->offset_size) == 0 &&
		    type == DW_UT_split_compile && id == unit->skeleton.id)
			return unit->address_size == 4 || unit->address_size == 8 ? 0 : -ENOEXEC;
	}
	return SPLIT_FILE_MISSING;
}

int split_unit_open(const struct image_part parts[static SPLIT_PARTS],
		    const struct skeleton *skeleton, struct split_unit **unit)
{
	struct split_unit *opened = calloc(1, sizeof(*opened));
	int ret = opened ? elf_image_view(&opened->view, parts, SPLIT_PARTS) : -ENOMEM;

	if (!ret) {
		opened->skeleton = *skeleton;
		opened->range_lists = parts[SPLIT_RNGLISTS];
		opened->dwarf = dwarf_begin_elf(opened->view.elf, DWARF_C_READ, NULL);
		ret = opened->dwarf ? find_unit(opened) : -ENOEXEC;
	}
	if (ret)
		split_unit_free(opened);
	else
		*unit = opened;
	return ret;
}

void split_unit_free(struct split_unit *unit)
{
	if (!unit)
		return;
	dwarf_end(unit->dwarf);
	elf_image_free(&unit->view);
	free(unit);
}

static uint64_t read_fixed(struct unit_cursor *cursor, size_t size)
{
	uint64_t number = image_part_number(cursor->part, cursor->at, size);

	cursor->failed |= size > sub_or_zero(cursor->part->size, cursor->at);
	cursor->at += size;
	return number;
}

static uint64_t read_uleb(struct unit_cursor *cursor)
{
	uint64_t number = 0, byte = 0x80;

	for (unsigned int shift = 0; shift < 64 && byte & 0x80; shift += 7) {
		byte = read_fixed(cursor, 1);
		number |= (byte & 0x7f) << shift;
	}
	return number;
}

static uint64_t address_at(const struct split_unit *unit, uint64_t index, bool *failed)
{
	const struct image_part *addresses = &unit->skeleton.addresses;

	*failed |= index >= addresses->size / unit->address_size;
	return image_part_number(addresses, index * unit->address_size, unit->address_size);
}

static uint64_t read_address(const struct split_unit *unit, struct unit_cursor *cursor,
			     bool indexed)
{
	return indexed ? address_at(unit, read_uleb(cursor), &cursor->failed)
		       : read_fixed(cursor, unit->address_size);
}

enum entry {
	ENTRY_RANGE,
	ENTRY_BASE,
	ENTRY_END,
};

static enum entry read_pair(const struct split_unit *unit, struct unit_cursor *cursor,
			    struct range_walk *walk)
{
	uint64_t first = read_address(unit, cursor, false);
	uint64_t second = read_address(unit, cursor, false);

	if (first == (unit->address_size == 4 ? UINT32_MAX : UINT64_MAX)) {
		walk->base = second;
		return ENTRY_BASE;
	}
	walk->start = walk->base + first;
	walk->end = walk->base + second;
	return first || second ? ENTRY_RANGE : ENTRY_END;
}

static enum entry read_entry(const struct split_unit *unit, struct unit_cursor *cursor,
			     struct range_walk *walk)
{
	uint64_t kind = read_fixed(cursor, 1);

	switch (kind) {
	case DW_RLE_base_addressx:
	case DW_RLE_base_address:
		walk->base = read_address(unit, cursor, kind == DW_RLE_base_addressx);
		return ENTRY_BASE;
	case DW_RLE_startx_endx:
	case DW_RLE_start_end:
		walk->start = read_address(unit, cursor, kind == DW_RLE_startx_endx);
		walk->end = read_address(unit, cursor, kind == DW_RLE_startx_endx);
		return ENTRY_RANGE;
	case DW_RLE_startx_length:
	case DW_RLE_start_length:
		walk->start = read_address(unit, cursor, kind == DW_RLE_startx_length);
		walk->end = walk->start + read_uleb(cursor);
		return ENTRY_RANGE;
	case DW_RLE_offset_pair:
		walk->start = walk->base + read_uleb(cursor);
		walk->end = walk->base + read_uleb(cursor);
		return ENTRY_RANGE;
	default:
		cursor->failed |= kind != DW_RLE_end_of_list;
		return ENTRY_END;
	}
}

static ptrdiff_t next_in_list(const struct split_unit *unit, uint64_t offset,
			      struct range_walk *walk)
{
	struct unit_cursor cursor = { unit->version < 5 ? &unit->skeleton.ranges
							: &unit->range_lists,
				      offset, false };
	enum entry entry = ENTRY_BASE;

	for (int i = 0; entry == ENTRY_BASE && !cursor.failed && i < BASE_CHANGE_LIMIT; i++)
		entry = unit->version < 5 ? read_pair(unit, &cursor, walk)
					  : read_entry(unit, &cursor, walk);
	if (cursor.failed || entry == ENTRY_BASE)
		return -1;
	return entry == ENTRY_END ? 0 : (ptrdiff_t)cursor.at;
}

/* The header of range lists is followed by their offsets, which count from its end. */
static uint64_t list_offset(const struct split_unit *unit, Dwarf_Attribute *ranges)
{
	uint64_t table = unit->offset_size == 4 ? 12 : 20, number = raw_number(ranges);

	if (ranges->form != DW_FORM_rnglistx)
		return number;
	if (number >= sub_or_zero(unit->range_lists.size, table) / unit->offset_size)
		return UINT64_MAX;
	return table + image_part_number(&unit->range_lists, table + number * unit->offset_size,
					 unit->offset_size);
}

static bool is_address_index(const Dwarf_Attribute *attribute)
{
	return attribute->form == DW_FORM_addrx || attribute->form == DW_FORM_GNU_addr_index ||
	       (attribute->form >= DW_FORM_addrx1 && attribute->form <= DW_FORM_addrx4);
}

ptrdiff_t split_unit_next_range(const struct split_unit *unit, Dwarf_Die *die,
				struct range_walk *walk)
{
	Dwarf_Attribute low, high, ranges;
	bool failed;

	if (walk->at)
		return walk->at == WALK_DONE ? 0 : next_in_list(unit, walk->at, walk);
	walk->base = unit->skeleton.base;
	if (dwarf_attr(die, DW_AT_ranges, &ranges))
		return next_in_list(unit, list_offset(unit, &ranges), walk);
	if (!dwarf_attr(die, DW_AT_low_pc, &low) || !dwarf_attr(die, DW_AT_high_pc, &high))
		return 0;
	failed = !is_address_index(&low);
	walk->start = address_at(unit, raw_number(&low), &failed);
	walk->end = is_address_index(&high) ? address_at(unit, raw_number(&high), &failed)
					    : walk->start + raw_number(&high);
	return failed ? -1 : WALK_DONE;
}

bool range_walk_skip_false_end(Dwarf_Die *die, struct range_walk *walk)
{
	Dwarf_Attribute ranges;
	Dwarf_Half version;
	uint8_t address_size;

	/* The base is 0 where gcc writes whole addresses, and then the zeroes mean what they say.
	 */
	if (!walk->base || !dwarf_attr(die, DW_AT_ranges, &ranges) ||
	    dwarf_cu_info(die->cu, &version, NULL, NULL, NULL, NULL, &address_size, NULL) != 0 ||
	    version >= 5)
		return false;
	walk->at = (ptrdiff_t)(raw_number(&ranges) + 2 * (uint64_t)address_size);
	return walk->at > WALK_DONE;
}
