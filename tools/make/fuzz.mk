# SPDX-License-Identifier: BSD-2-Clause
# Fuzzing. Each tests/fuzz/fuzz_NAME.c is a libFuzzer target. It starts from the files in
# tests/fuzz/seeds/NAME and $(BUILD)/fuzz/seeds/NAME; add those that are built to FUZZ_SEEDS.

FUZZ_DIRS := base events collect symbols profile analysis pprof output
FUZZ_OBJECTS := $(patsubst %.c,$(SANITIZED)/%.o,$(call sources,$(FUZZ_DIRS)) $(PROTO_SOURCES) \
	$(wildcard tests/fuzz/fuzz_*.c))
FUZZERS := $(patsubst tests/fuzz/%.c,$(BUILD)/fuzz/%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SEEDS := $(addprefix $(BUILD)/fuzz/seeds/,elf/gcc elf/clang elf/compressed elf/go \
	elf/split-4 elf/split-5 profile/version-1.pb profile/version-2.pb \
	profile/version-2-data.pb)

.PHONY: fuzzers

test-programs: fuzzers
fuzzers: $(FUZZERS) $(FUZZ_SEEDS)

$(FUZZ_OBJECTS): COVERAGE := -fsanitize=fuzzer-no-link

$(FUZZERS): $(BUILD)/fuzz/%: $(SANITIZED)/tests/fuzz/%.o $(SANITIZED)/internal.a
	$(call step,LD)
	$(Q)$(LINK_SANITIZED) -fsanitize=fuzzer $^ -Wl,--as-needed $(LIB_LIBS) -o $@

$(BUILD)/fuzz/seeds/elf/gcc: SEED_COMPILER = $(CC)
$(BUILD)/fuzz/seeds/elf/clang: SEED_COMPILER = $(CLANG) -fno-asynchronous-unwind-tables
$(BUILD)/fuzz/seeds/elf/compressed: SEED_COMPILER = $(CC) -gdwarf-4 -gz

$(BUILD)/fuzz/seeds/elf/go: tests/fuzz/go_seed.c
	$(call step,CC)
	$(Q)$(CC) -O2 -s -static -nostdlib -fno-asynchronous-unwind-tables \
		-Wl,-e,leaf,-z,noseparate-code $< -o $@

# The sections of a package join those of the library, so that one input holds both.
$(BUILD)/fuzz/seeds/elf/split-%: tests/fuzz/elf_seed.c
	$(call step,CC)
	$(Q)$(CLANG) -O2 -gdwarf-$* -gsplit-dwarf -fPIC -c $< -o $@.o
	$(Q)$(CC) -shared -nostdlib -Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=4096 $@.o -o $@
	$(Q)llvm-dwp $@.dwo -o $@.dwp
	$(Q)for name in $$(readelf -SW $@.dwp | grep -o '\.debug_[a-z_.]*'); do \
		llvm-objcopy --dump-section $$name=$@.part $@.dwp && \
		llvm-objcopy --add-section $$name=$@.part $@ || exit; \
	done; rm $@.*

$(BUILD)/fuzz/seeds/elf/%: tests/fuzz/elf_seed.c
	$(call step,CC)
	$(Q)$(SEED_COMPILER) -O2 -g -fPIC -shared -nostdlib \
		-Wl,--build-id,-z,noseparate-code,-z,norelro,-z,max-page-size=4096 $< -o $@

# Gunzipped, or each change to the seed would end at gzip's checksum.
$(BUILD)/fuzz/seeds/profile/%: tests/unit/profile/%.gz
	$(call step,GUNZIP)
	$(Q)gzip -dc $< >$@

$(BUILD)/fuzz/fuzz_events: $(SANITIZED)/tests/unit/events/fake_machine.o
