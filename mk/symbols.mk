# Fuzzing. Each tests/fuzz/fuzz_NAME.c is a libFuzzer target. It starts from the files in
# tests/fuzz/seeds/NAME and $(BUILD)/fuzz/seeds/NAME; add those that are built to FUZZ_SEEDS.

FUZZ_DIRS += base events collect symbols profile
FUZZ_OBJECTS := $(patsubst %.c,$(BUILD)/fuzz/%.o,$(call sources,$(FUZZ_DIRS)) $(PROTO_SOURCES))
FUZZERS := $(patsubst tests/fuzz/%.c,$(BUILD)/fuzz/%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SEEDS += $(addprefix $(BUILD)/fuzz/seeds/elf/,gcc clang compressed)

.PHONY: fuzzers

test-programs: fuzzers
fuzzers: $(FUZZERS) $(FUZZ_SEEDS)

$(BUILD)/fuzz/%.o: %.c | $(GENERATED)
	$(call step,CC)
	$(Q)$(CLANG) $(C_FLAGS) -MD -MP -g $(SANITIZE) -fsanitize=fuzzer-no-link -c $< -o $@

$(BUILD)/fuzz/internal.a: $(FUZZ_OBJECTS)
	$(call step,AR)
	$(Q)rm -f $@ && $(AR) qcsT $@ $^

$(FUZZERS): $(BUILD)/fuzz/%: $(BUILD)/fuzz/tests/fuzz/%.o $(BUILD)/fuzz/internal.a
	$(call step,LD)
	$(Q)$(CLANG) $(SANITIZE) -fsanitize=fuzzer $(LDFLAGS) $^ -Wl,--as-needed $(LIB_LIBS) -o $@

$(BUILD)/fuzz/seeds/elf/gcc: SEED_COMPILER = $(CC)
$(BUILD)/fuzz/seeds/elf/clang: SEED_COMPILER = $(CLANG) -fno-asynchronous-unwind-tables
$(BUILD)/fuzz/seeds/elf/compressed: SEED_COMPILER = $(CC) -gdwarf-4 -gz

$(BUILD)/fuzz/seeds/elf/%: tests/fuzz/elf_seed.c
	$(call step,CC)
	$(Q)$(SEED_COMPILER) -O2 -g -fPIC -shared -nostdlib \
		-Wl,--build-id,-z,noseparate-code,-z,norelro,-z,max-page-size=4096 $< -o $@

-include $(shell find $(BUILD)/fuzz -name '*.d' 2>/dev/null)

# The stacks workload is built as distributions build, and in other ways under other names.

STACKS := $(BUILD)/tests/workloads/stacks
STACKS_FLAGS := -O2 -g -fomit-frame-pointer
STACKS_VARIANTS := $(addprefix $(STACKS)-,fp fixed static clang signed plugin)
ARM64_WORKLOADS += stacks stacks-fp stacks-signed stacks-plugin

workloads: $(filter-out %-signed,$(STACKS_VARIANTS))

$(STACKS): WORKLOAD_FLAGS := $(STACKS_FLAGS)
$(STACKS)-fp: VARIANT = $(CC) -fno-omit-frame-pointer
$(STACKS)-fixed: VARIANT = $(CC) -fno-pie -no-pie -gdwarf-4 -gz
$(STACKS)-static: VARIANT = $(CC) -static -DSTATIC
$(STACKS)-clang: VARIANT = $(CLANG)
$(STACKS)-signed: VARIANT = $(CC) -fno-omit-frame-pointer -mbranch-protection=standard
$(STACKS)-plugin: VARIANT = $(CC) -fPIC -shared

$(filter-out %-plugin,$(STACKS_VARIANTS)): tests/workloads/stacks.c
$(STACKS)-plugin: tests/workloads/libraries/plugin.c
$(STACKS_VARIANTS): tests/workloads/faults.h
	$(call step,CC)
	$(Q)$(firstword $(VARIANT)) $(C_FLAGS) $(STACKS_FLAGS) $(wordlist 2,99,$(VARIANT)) \
		$(filter %.c,$^) -pthread -o $@
