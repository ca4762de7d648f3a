# SPDX-License-Identifier: BSD-2-Clause
# The linters and the tests, with the programs that the tests run.

.PHONY: lint test test-downloads test-programs unit-tests workloads soak abi-check abi-baseline

# Tests that need the machine to themselves wait for this lock.
lint: WERROR := 1
lint: $(GENERATED)
	$(Q)flock $(BUILD)/lint.lock \
		tools/lint --build=$(BUILD) --c-flags='$(C_FLAGS)' --bpf-flags='$(BPF_FLAGS)' $(FILES)

test-programs: all unit-tests workloads $(if $(filter x86_64,$(shell uname -m)),arm64-programs)

# `make test TESTS="unit hotplug"` picks tiers and names; see tools/run-tests --help.
test: test-programs
	$(Q)tools/run-tests --build=$(BUILD) $(TESTS)

# The tests fetch these when they need them. CI asks sooner, while the build has the CPUs.
test-downloads:
	$(Q)tools/run-debian trixie
	$(Q)tools/run-guest --arch arm64 --sysroot >/dev/null

soak: all workloads
	$(Q)BUILD=$(BUILD) SOAK=long python3 -m unittest tests.live.test_soak

# Beside it lies that of each release, which never changes.
ABI_BASELINE := tests/abi/libcacheblame.abi

abi-check: $(SHARED_LIBRARY)
	$(Q)tools/abi check $< $(wildcard tests/abi/*.abi)

abi-baseline: $(SHARED_LIBRARY)
	$(Q)tools/abi dump $< >$(ABI_BASELINE)

# In tests/unit, each test_*.c is a program and every other file is shared by them all.

UNIT_SOURCES := $(wildcard tests/unit/*/test_*.c)
UNIT_SUPPORT := $(filter-out $(UNIT_SOURCES),$(wildcard tests/unit/*.c tests/unit/*/*.c))
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(BUILD)/%)
WORKLOADS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/workloads/*.c))

unit-tests: $(UNIT_TESTS)
workloads: $(WORKLOADS)

$(BUILD)/unit-support.a: $(UNIT_SUPPORT:%.c=$(BUILD)/obj/%.o)
	$(call step,AR)
	$(Q)rm -f $@ && $(AR) qcsT $@ $^

$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/unit-support.a $(BUILD)/internal.a
	$(call step,LD)
	$(Q)$(CC) $(LDFLAGS) $(WRAP) $^ -Wl,--as-needed -lcmocka $(APP_LIBS) -o $@

%/tests/unit/session/test_data_recorder: WRAP := -Wl,--wrap=dict_insert

# The tool with a made-up profile in place of what it measures.
STAGED_TOOL := $(BUILD)/tests/live/staged_tool

test-programs: $(STAGED_TOOL)

$(STAGED_TOOL): $(addprefix $(BUILD)/,obj/tests/live/staged_tool.o obj/src/cli/main.o unit-support.a internal.a)
	$(call step,LD)
	$(Q)$(CC) $(LDFLAGS) -Wl,--wrap=main,--wrap=session_profile,--wrap=session_snapshot_model \
		$^ -Wl,--as-needed -lcmocka $(APP_LIBS) -o $@

# The tool with files that hold few stacks.
test-programs: $(BUILD)/tests/live/small_files_tool

$(BUILD)/tests/live/small_files_tool: $(addprefix $(BUILD)/,obj/tests/live/small_files_tool.o obj/src/cli/main.o internal.a)
	$(call step,LD)
	$(Q)$(CC) $(LDFLAGS) -Wl,--wrap=message_pack $^ -Wl,--as-needed $(APP_LIBS) -o $@

# Resolves the instructions of a program without running it.
test-programs: $(BUILD)/tests/live/show_fields

$(BUILD)/tests/live/show_fields: $(BUILD)/obj/tests/live/show_fields.o $(BUILD)/internal.a
	$(call step,LD)
	$(Q)$(CC) $(LDFLAGS) $^ -Wl,--as-needed $(LIB_LIBS) -o $@

# Frame pointers and real calls, so that every unwinder sees the stacks that the source shows.
WORKLOAD_FLAGS := -O1 -g -fno-omit-frame-pointer -fno-optimize-sibling-calls

$(WORKLOADS): $(BUILD)/%: %.c
	$(call step,CC)
	$(Q)$(CC) $(C_FLAGS) -MMD -MP $(WORKLOAD_FLAGS) $(LDFLAGS) $< -pthread -o $@

# Page faults on known members. The tests build the other programs of that folder in many ways.
workloads: $(BUILD)/tests/workloads/field_faults

$(BUILD)/tests/workloads/field_faults: tests/workloads/fields/faults.c
	$(call step,CC)
	$(Q)$(CC) $(C_FLAGS) -O2 -g $(LDFLAGS) $< -o $@

# The stacks workload is built as distributions build, and in other ways under other names.

STACKS := $(BUILD)/tests/workloads/stacks
STACKS_FLAGS := -O2 -g -fomit-frame-pointer
STACKS_VARIANTS := $(addprefix $(STACKS)-,fp bare fixed static clang signed plugin)

workloads: $(filter-out %-signed,$(STACKS_VARIANTS))

$(STACKS): WORKLOAD_FLAGS := $(STACKS_FLAGS)
$(STACKS)-fp: VARIANT = $(CC) -fno-omit-frame-pointer
$(STACKS)-bare: VARIANT = $(CC) -g0 -fno-asynchronous-unwind-tables -fno-unwind-tables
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
