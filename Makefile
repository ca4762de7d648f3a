# SPDX-License-Identifier: BSD-2-Clause
# Everything that this makes goes to $(BUILD). `make V=1` shows the commands.

BUILD ?= build
CLANG ?= clang
BPFTOOL ?= $(firstword $(shell PATH="$$PATH:/usr/sbin:/sbin" command -v bpftool) bpftool)
PKG_CONFIG ?= pkg-config
OBJCOPY ?= objcopy
CFLAGS ?= -O2 -g

MAKEFLAGS += --no-builtin-rules
.DELETE_ON_ERROR:
.SECONDARY:
.DEFAULT_GOAL := all

Q := $(if $(V),,@)
step = @mkdir -p $(@D)$(if $(V),,; printf '  %-7s %s\n' $(1) $@)

# The library's folders, then those of the program alone.
LIB_DIRS := base events collect symbols profile session
APP_DIRS := output bench serve tui cli

LIB_PACKAGES := libbpf libelf libdw zlib liblzma jansson libprotobuf-c
APP_PACKAGES := ncursesw libevent_core libevent_extra sqlite3
LIB_LIBS = $(shell $(PKG_CONFIG) --libs $(LIB_PACKAGES)) -lpfm -liberty -lm -pthread
APP_LIBS = $(shell $(PKG_CONFIG) --libs $(APP_PACKAGES)) $(LIB_LIBS)

WARNINGS := -Wall -Wextra -Werror -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
INCLUDES := -Iinclude -Isrc -I. -isystem $(BUILD)/gen
C_FLAGS = -std=gnu11 -D_GNU_SOURCE $(INCLUDES) $(WARNINGS) $(CPPFLAGS)
# -MD, not -MMD: generated headers count as system headers, and must still be followed.
COMPILE = $(CC) $(C_FLAGS) -fPIC -fvisibility=hidden -MD -MP $(CFLAGS)
SANITIZE := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

sources = $(foreach dir,$(1),$(wildcard src/$(dir)/*.c src/$(dir)/*/*.c))
PROTOS := $(wildcard src/profile/*.proto)
PROTO_SOURCES := $(PROTOS:src/profile/%.proto=$(BUILD)/gen/%.pb-c.c)
LIB_SOURCES := $(call sources,$(LIB_DIRS)) $(PROTO_SOURCES)
APP_SOURCES := $(filter-out src/cli/main.c,$(call sources,$(APP_DIRS)))
LIB_OBJECTS := $(LIB_SOURCES:%.c=$(BUILD)/obj/%.o)
OBJECTS := $(LIB_OBJECTS) $(APP_SOURCES:%.c=$(BUILD)/obj/%.o)

BPF_SOURCES := $(wildcard bpf/*.bpf.c)
SKELETON := $(if $(BPF_SOURCES),$(BUILD)/gen/cacheblame.skel.h)
GENERATED := $(SKELETON) $(PROTO_SOURCES)

.PHONY: all clean unit-tests workloads

all: $(if $(wildcard src/cli/main.c),$(BUILD)/cacheblame,$(BUILD)/internal.a)

clean:
	rm -rf $(BUILD)

# BPF

BPF_ARCH = $(if $(findstring aarch64,$(shell $(CC) -dumpmachine)),arm64,x86)
# Version 2 of the instruction set, since 5.10 has no newer atomics.
BPF_FLAGS = -target bpf -mcpu=v2 -std=gnu11 -O2 -g -D__TARGET_ARCH_$(BPF_ARCH) -Ivmlinux -I. \
	-Wall -Wextra -Werror -Wno-unused-parameter

$(BUILD)/%.bpf.o: %.bpf.c
	$(call step,BPF)
	$(Q)$(CLANG) $(BPF_FLAGS) -MMD -MP -c $< -o $@

$(BUILD)/gen/cacheblame.bpf.o: $(BPF_SOURCES:%.c=$(BUILD)/%.o)
	$(call step,LINK)
	$(Q)$(BPFTOOL) gen object $@ $^

$(BUILD)/gen/cacheblame.skel.h: $(BUILD)/gen/cacheblame.bpf.o
	$(call step,SKEL)
	$(Q)$(BPFTOOL) gen skeleton $< name cacheblame_bpf >$@

# The program

$(BUILD)/gen/%.pb-c.c: src/profile/%.proto
	$(call step,PROTO)
	$(Q)protoc-c --proto_path=$(<D) --c_out=$(@D) $<

$(BUILD)/obj/%.o: %.c | $(GENERATED)
	$(call step,CC)
	$(Q)$(COMPILE) -c $< -o $@

$(BUILD)/sanitized/%.o: %.c | $(GENERATED)
	$(call step,CC)
	$(Q)$(COMPILE) $(SANITIZE) -c $< -o $@

$(BUILD)/internal.a: $(OBJECTS)
$(BUILD)/sanitized/internal.a: $(OBJECTS:$(BUILD)/obj/%=$(BUILD)/sanitized/%)
$(BUILD)/internal.a $(BUILD)/sanitized/internal.a:
	$(call step,AR)
	$(Q)rm -f $@ && $(AR) qcsT $@ $^

$(BUILD)/cacheblame: $(BUILD)/obj/src/cli/main.o $(OBJECTS)
	$(call step,LD)
	$(Q)$(CC) $(LDFLAGS) $^ -Wl,--as-needed $(APP_LIBS) -o $@

$(BUILD)/sanitized/cacheblame: $(BUILD)/sanitized/src/cli/main.o $(OBJECTS:$(BUILD)/obj/%=$(BUILD)/sanitized/%)
	$(call step,LD)
	$(Q)$(CC) $(SANITIZE) $(LDFLAGS) $^ -Wl,--as-needed $(APP_LIBS) -o $@

# Tests. In tests/unit, each test_*.c is a program and every other file is shared by them all.

UNIT_SOURCES := $(wildcard tests/unit/*/test_*.c)
UNIT_SUPPORT := $(filter-out $(UNIT_SOURCES),$(wildcard tests/unit/*.c tests/unit/*/*.c))
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(BUILD)/%) $(UNIT_SOURCES:%.c=$(BUILD)/sanitized/%)
WORKLOADS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/workloads/*.c))

unit-tests: $(UNIT_TESTS)
workloads: $(WORKLOADS)

$(BUILD)/unit-support.a: $(UNIT_SUPPORT:%.c=$(BUILD)/obj/%.o)
$(BUILD)/sanitized/unit-support.a: $(UNIT_SUPPORT:%.c=$(BUILD)/sanitized/%.o)
$(BUILD)/unit-support.a $(BUILD)/sanitized/unit-support.a:
	$(call step,AR)
	$(Q)rm -f $@ && $(AR) qcsT $@ $^

$(UNIT_SOURCES:%.c=$(BUILD)/%): $(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/unit-support.a $(BUILD)/internal.a
	$(call step,LD)
	$(Q)$(CC) $(LDFLAGS) $^ -Wl,--as-needed -lcmocka $(APP_LIBS) -o $@

$(UNIT_SOURCES:%.c=$(BUILD)/sanitized/%): %: %.o $(BUILD)/sanitized/unit-support.a $(BUILD)/sanitized/internal.a
	$(call step,LD)
	$(Q)$(CC) $(SANITIZE) $(LDFLAGS) $^ -Wl,--as-needed -lcmocka $(APP_LIBS) -o $@

# Frame pointers and real calls, so that every unwinder sees the stacks that the source shows.
WORKLOAD_FLAGS := -O1 -g -fno-omit-frame-pointer -fno-optimize-sibling-calls

$(WORKLOADS): $(BUILD)/%: %.c
	$(call step,CC)
	$(Q)$(CC) $(C_FLAGS) -MMD -MP $(WORKLOAD_FLAGS) $(LDFLAGS) $< -pthread -o $@

-include $(wildcard mk/*.mk)
-include $(shell find $(BUILD)/obj $(BUILD)/sanitized $(BUILD)/bpf $(BUILD)/tests $(BUILD)/tools -name '*.d' 2>/dev/null)
