// SPDX-License-Identifier: BSD-2-Clause
/*
 * show_fields PROGRAM [--from-pmu]: reads addresses in hex, and prints the field of the instruction
 * at each. So tests can check every instruction of a program, also of one for another architecture.
 */
#include <fcntl.h>

#include "output/field_names.h"
#include "symbols/fields/resolver.h"
#include "symbols/limits.h"
#include "symbols/symbolizer.h"

int main(int argc, char **argv)
{
	struct allowance allowance = { .tables = ALL_TABLES_LIMIT, .dwarf = ALL_DWARF_LIMIT };
	struct code_file file = { .kind = CODE_ELF, .path = argv[1], .allowance = &allowance };
	struct field_resolver *resolver = NULL;
	struct source_line lines[INLINE_DEPTH_LIMIT];
	char line[64], label[FIELD_LABEL_SIZE];

	if (argc < 2 || elf_open(&file.elf, open(file.path, O_RDONLY | O_CLOEXEC)))
		return 2;
	while (fgets(line, sizeof(line), stdin)) {
		uint64_t offset = symbolizer_linked_address(&file, strtoull(line, NULL, 16)).offset;
		struct data_field field;

		code_file_describe(&file, offset, NULL, lines);
		resolver = resolver ?: field_resolver_new(&file, argc > 2);
		if (!resolver)
			return 1;
		field = field_resolver_find(resolver, offset, USE_OWN);
		puts(field_label(&field, label));
	}
	field_resolver_free(resolver);
	code_file_clear(&file);
	return 0;
}
