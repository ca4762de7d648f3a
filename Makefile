# SPDX-License-Identifier: BSD-2-Clause
# Everything that this makes goes to $(BUILD). `make V=1` shows the commands.
#
#   make                 the program and the library
#   make demo            the main job on a small workload; demo-guest does it on a modelled cache
#   make test, lint      what CI runs; soak is the long form of one test
#   make benchmark       the cost beside the peers; accuracy is the error against a cache model
#   make install         with PREFIX and DESTDIR; also uninstall, deb and static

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
NOT_WRITABLE = cannot write to $(@D); if sudo make has built there, try: sudo chown -R $$(id -un) $(BUILD)
step = @mkdir -p $(@D) && test -w $(@D) || { echo "$(NOT_WRITABLE)" >&2; exit 1; }; \
	$(if $(V),,printf '  %-7s %s\n' $(1) $@)

# The library's folders, then those of the program alone.
LIB_DIRS := base events collect symbols profile session
APP_DIRS := output app bench serve tui cli

LIB_PACKAGES := libbpf libelf libdw zlib liblzma libzstd jansson libprotobuf-c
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
PAGE_ASSETS := $(BUILD)/gen/page_assets.h
GENERATED := $(BUILD)/gen/cacheblame.skel.h $(PROTO_SOURCES) $(PAGE_ASSETS)

.PHONY: all clean unit-tests workloads

all: $(BUILD)/cacheblame library

clean:
	rm -rf $(BUILD)

# Packages. This happens while the Makefile is read, so that it comes first under -j too.

PACKAGE_LISTS := $(basename $(notdir $(wildcard tools/packages/*.txt)))
# These goals install what they lack: build.txt, the list of their own name and those given here.
INSTALLING_GOALS := $(filter test lint demo demo-guest accuracy benchmark,$(MAKECMDGOALS))
LISTS_test := $(filter-out lint,$(PACKAGE_LISTS))
LISTS_demo-guest := guest
LISTS_accuracy := guest
WANTED_LISTS := $(filter build $(foreach goal,$(INSTALLING_GOALS),$(goal) $(LISTS_$(goal))),$(PACKAGE_LISTS))
DRY_RUN := $(findstring n,$(filter-out -%,$(firstword $(MAKEFLAGS))))

ifneq ($(filter-out clean,$(or $(MAKECMDGOALS),all)),)
ifeq ($(DRY_RUN)$(filter no,$(CHECK_PACKAGES)),)
$(shell tools/install-deps $(if $(INSTALLING_GOALS),,--check) $(WANTED_LISTS) >&2)
ifneq ($(.SHELLSTATUS),0)
$(error packages are missing; if you have them by other means, add CHECK_PACKAGES=no)
endif
endif
endif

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

# The HTML page. Its modules become one script, and its policy allows that and the style by hash.

PAGE := src/output/html/page
PAGE_MODULES := $(filter-out %/main.js,$(sort $(wildcard $(PAGE)/*.js))) $(PAGE)/main.js

# $(call embed,NAME) turns its input into a C string.
embed = { echo 'static const unsigned char $(1)[] = {'; od -An -v -tu1 | sed 's/[0-9]\+/&,/g'; echo '0 };'; }
base64_sha256 = sha256sum | cut -c1-64 | tr a-f A-F | basenc -d --base16 | base64 | tr -d '\n'

$(BUILD)/gen/page.js: $(PAGE_MODULES)
	$(call step,JOIN)
	$(Q)sed '/^import .*;$$/d' $^ >$@

$(PAGE_ASSETS): $(BUILD)/gen/page.js $(PAGE)/page.css
	$(call step,EMBED)
	$(Q){ cat $< | $(call embed,page_script); \
		cat $< | $(base64_sha256) | $(call embed,page_script_hash); \
		cat $(PAGE)/page.css | $(call embed,page_style); \
		cat $(PAGE)/page.css | $(base64_sha256) | $(call embed,page_style_hash); } >$@

# The library

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include

VERSION := $(shell sed -n 's/.*define CACHEBLAME_VERSION "\(.*\)"/\1/p' include/cacheblame.h)
SONAME := libcacheblame.so.0
SHARED_LIBRARY := $(BUILD)/libcacheblame.so.$(VERSION)
VERSION_SCRIPT := src/session/libcacheblame.map
ABI_BASELINE := tests/abi/libcacheblame.abi

.PHONY: library install-lib uninstall-lib abi-check abi-baseline

library: $(BUILD)/libcacheblame.so $(BUILD)/libcacheblame.a

$(SHARED_LIBRARY): $(LIB_OBJECTS) $(VERSION_SCRIPT)
	$(call step,LD)
	$(Q)$(CC) -shared $(LDFLAGS) -Wl,-soname,$(SONAME),--version-script=$(VERSION_SCRIPT),-z,defs \
		$(LIB_OBJECTS) -Wl,--as-needed $(LIB_LIBS) -o $@

$(BUILD)/libcacheblame.so: $(SHARED_LIBRARY)
	$(Q)ln -sf $(<F) $(@D)/$(SONAME) && ln -sf $(SONAME) $@

# One object, so that every name but the public ones can be made local. That includes libiberty's,
# since many programs have an xmalloc() of their own.
$(BUILD)/obj/libcacheblame.o: $(LIB_OBJECTS)
	$(call step,LD)
	$(Q)$(CC) -r -nostdlib $^ -liberty -o $@
	$(Q)$(OBJCOPY) --wildcard --keep-global-symbol='cacheblame_*' --localize-hidden $@

$(BUILD)/libcacheblame.a: $(BUILD)/obj/libcacheblame.o
	$(call step,AR)
	$(Q)rm -f $@ && $(AR) qcs $@ $<

# Libs.private and not Requires.private, with which pkg-config would want our dependencies' headers
# even from users of the shared library.
install-lib: library
	install -d "$(DESTDIR)$(INCLUDEDIR)" "$(DESTDIR)$(LIBDIR)/pkgconfig"
	install -m 644 include/cacheblame.h "$(DESTDIR)$(INCLUDEDIR)"
	install -m 644 $(SHARED_LIBRARY) $(BUILD)/libcacheblame.a "$(DESTDIR)$(LIBDIR)"
	ln -sf $(notdir $(SHARED_LIBRARY)) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libcacheblame.so"
	$(Q)sed -e 's|@PREFIX@|$(PREFIX)|; s|@VERSION@|$(VERSION)|' \
		-e 's|@LIBDIR@|$(LIBDIR:$(PREFIX)/%=$${prefix}/%)|' \
		-e 's|@INCLUDEDIR@|$(INCLUDEDIR:$(PREFIX)/%=$${prefix}/%)|' \
		-e 's|@PRIVATE_LIBS@|$(shell $(PKG_CONFIG) --static --libs $(LIB_PACKAGES)) -lpfm -lm -pthread|' \
		src/session/cacheblame.pc.in | \
		install -m 644 /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/cacheblame.pc"

uninstall-lib:
	rm -f "$(DESTDIR)$(INCLUDEDIR)/cacheblame.h" "$(DESTDIR)$(LIBDIR)/pkgconfig/cacheblame.pc" \
		$(foreach file,libcacheblame.a libcacheblame.so $(SONAME) $(notdir $(SHARED_LIBRARY)),"$(DESTDIR)$(LIBDIR)/$(file)")

abi-check: $(SHARED_LIBRARY)
	$(Q)tools/abi check $< $(ABI_BASELINE)

abi-baseline: $(SHARED_LIBRARY)
	$(Q)tools/abi dump $< >$(ABI_BASELINE)

# Through the archive, as a user's program would be linked.
test-programs: $(BUILD)/tests/guest/count_self

$(BUILD)/tests/guest/count_self: $(BUILD)/obj/tests/guest/count_self.o $(BUILD)/libcacheblame.a
	$(call step,LD)
	$(Q)$(CC) $(LDFLAGS) $^ -Wl,--as-needed $(LIB_LIBS) -o $@

# Installing and packaging

BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
UNITDIR ?= $(PREFIX)/lib/systemd/system
ZSHDIR ?= $(DATADIR)/zsh/site-functions

PACKAGE := $(BUILD)/package
DESCRIBE := $(PACKAGE)/describe
DESCRIBED := $(addprefix $(PACKAGE)/,cacheblame.1 completion.bash completion.zsh)
DEB := $(BUILD)/cacheblame_$(VERSION).deb
CHECK_PACKAGING = $(if $(filter no,$(CHECK_PACKAGES)),,$(Q)tools/install-deps --check package)

# What is installed beside the program and its unit, as SOURCE:DESTINATION under DATADIR.
DATA_FILES := $(PACKAGE)/cacheblame.1:man/man1/cacheblame.1 \
	$(PACKAGE)/completion.bash:bash-completion/completions/cacheblame \
	$(foreach file,rules.yml alerts.yml,tools/prometheus/$(file):cacheblame/prometheus/$(file)) \
	$(foreach file,LICENSE $(wildcard README.md docs/*.md docs/examples/* docs/images/*),$(file):doc/cacheblame/$(file))

.PHONY: install uninstall deb static soak

test-programs: deb static

$(DESCRIBE): $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tools/package/describe*.c)) $(OBJECTS)
	$(call step,LD)
	$(Q)$(CC) $(LDFLAGS) $^ -Wl,--as-needed $(APP_LIBS) -o $@

$(PACKAGE)/cacheblame.1: docs/cacheblame.1.scd $(DESCRIBE)
	$(call step,MAN)
	$(Q)$(DESCRIBE) <$< >$@.scd && scdoc <$@.scd >$@

$(PACKAGE)/completion.%: tools/package/completion.% $(DESCRIBE)
	$(call step,GEN)
	$(Q)$(DESCRIBE) <$< >$@

install: $(BUILD)/cacheblame $(DESCRIBED) install-lib
	$(Q)install -D $< "$(DESTDIR)$(BINDIR)/cacheblame"
	$(Q)install -D -m 644 $(PACKAGE)/completion.zsh "$(DESTDIR)$(ZSHDIR)/_cacheblame"
	$(Q)sed 's|=/usr/bin/|=$(BINDIR)/|' tools/package/cacheblame.service | \
		install -D -m 644 /dev/stdin "$(DESTDIR)$(UNITDIR)/cacheblame.service"
	$(Q)for file in $(DATA_FILES); do \
		install -D -m 644 "$${file%%:*}" "$(DESTDIR)$(DATADIR)/$${file#*:}" || exit; \
	done

uninstall: uninstall-lib
	$(Q)rm -f "$(DESTDIR)$(BINDIR)/cacheblame" "$(DESTDIR)$(ZSHDIR)/_cacheblame" \
		"$(DESTDIR)$(UNITDIR)/cacheblame.service"
	$(Q)for file in $(DATA_FILES); do rm -f "$(DESTDIR)$(DATADIR)/$${file#*:}" || exit; done
	$(Q)for folder in cacheblame/prometheus cacheblame $(addprefix doc/cacheblame/,docs/examples docs/images docs) doc/cacheblame; do \
		rmdir "$(DESTDIR)$(DATADIR)/$$folder" 2>/dev/null || true; \
	done

deb: $(DEB)

$(DEB): $(BUILD)/cacheblame $(DESCRIBED) $(wildcard tools/package/*.service tools/package/*-deb \
		tools/package/debian/* tools/prometheus/*.yml README.md docs/*.md) $(SHARED_LIBRARY) | library
	$(call step,DEB)
	$(CHECK_PACKAGING)
	$(Q)rm -rf $(PACKAGE)/root
	$(Q)$(MAKE) --no-print-directory install DESTDIR=$(abspath $(PACKAGE))/root PREFIX=/usr \
		LIBDIR=/usr/lib/$$($(CC) -print-multiarch) ZSHDIR=/usr/share/zsh/vendor-completions
	$(Q)tools/package/make-deb $(PACKAGE)/root $(VERSION) $@

static: $(BUILD)/static/cacheblame

# glibc warns of its name lookups here; tools/package/static.c keeps them from loading anything.
$(BUILD)/static/cacheblame: $(addprefix $(BUILD)/obj/,src/cli/main.o tools/package/static.o) $(OBJECTS)
	$(call step,LD)
	$(CHECK_PACKAGING)
	$(Q)$(CC) -static-pie -s $(LDFLAGS) $^ -Wl,--wrap=dlopen -Wl,--start-group $(APP_LIBS) \
		$(shell $(PKG_CONFIG) --static --libs $(APP_PACKAGES) $(LIB_PACKAGES)) -Wl,--end-group -o $@

soak: all workloads
	$(Q)BUILD=$(BUILD) SOAK=long python3 -m unittest tests.live.test_soak

# The demo

.PHONY: demo demo-workload

DEMO_WORKLOAD := $(BUILD)/tools/demo/neighbours

demo-workload: $(DEMO_WORKLOAD)
test-programs: demo-workload

$(DEMO_WORKLOAD): tools/demo/neighbours.c
	$(call step,CC)
	$(Q)$(CC) $(C_FLAGS) -MMD -MP -O1 -g -fno-omit-frame-pointer $(LDFLAGS) $< -o $@

demo: all demo-workload
	$(Q)BUILD=$(BUILD) tools/demo/demo

# Checks

.PHONY: lint test test-programs

lint: $(GENERATED)
	$(Q)tools/lint --build=$(BUILD) --c-flags='$(C_FLAGS)' --bpf-flags='$(BPF_FLAGS)' $(FILES)

test-programs: all unit-tests workloads $(if $(filter x86_64,$(shell uname -m)),arm64-programs)

# `make test TESTS="unit hotplug"` picks tiers and names; see tools/run-tests --help.
test: test-programs
	$(Q)tools/run-tests --build=$(BUILD) $(TESTS)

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

# Shows the guest tests what the planner decides, without the cost of loading BPF programs.
test-programs: $(BUILD)/tests/guest/show_plan

$(BUILD)/tests/guest/show_plan: $(BUILD)/obj/tests/guest/show_plan.o $(BUILD)/internal.a
	$(call step,LD)
	$(Q)$(CC) $(LDFLAGS) $^ -Wl,--as-needed $(LIB_LIBS) -o $@

# Fuzzing. Each tests/fuzz/fuzz_NAME.c is a libFuzzer target. It starts from the files in
# tests/fuzz/seeds/NAME and $(BUILD)/fuzz/seeds/NAME; add those that are built to FUZZ_SEEDS.

FUZZ_DIRS := base events collect symbols profile output
FUZZ_OBJECTS := $(patsubst %.c,$(BUILD)/fuzz/%.o,$(call sources,$(FUZZ_DIRS)) $(PROTO_SOURCES))
FUZZERS := $(patsubst tests/fuzz/%.c,$(BUILD)/fuzz/%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SEEDS := $(addprefix $(BUILD)/fuzz/seeds/,elf/gcc elf/clang elf/compressed elf/go \
	elf/split-4 elf/split-5 profile/version-1.pb)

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

$(BUILD)/fuzz/fuzz_events: $(BUILD)/fuzz/tests/unit/events/fake_machine.o

# Guests

.PHONY: accuracy arm64-programs demo-guest

# The workloads that tests run in the arm64 guest.
ARM64_WORKLOADS := inject changing_code stacks stacks-bare stacks-fp stacks-signed stacks-plugin

# Without the libraries, which run-guest downloads, the arm64 tests are skipped by name.
arm64-programs:
	$(Q)if sysroot=$$(tools/run-guest --arch arm64 --sysroot); then \
		$(MAKE) --no-print-directory BUILD=$(BUILD)/arm64 CHECK_PACKAGES=no \
			CC="aarch64-linux-gnu-gcc --sysroot=$$sysroot" \
			PKG_CONFIG="PKG_CONFIG_LIBDIR=$$sysroot/usr/lib/aarch64-linux-gnu/pkgconfig:$$sysroot/usr/share/pkgconfig PKG_CONFIG_SYSROOT_DIR=$$sysroot $(PKG_CONFIG)" \
			$(BUILD)/arm64/cacheblame $(ARM64_WORKLOADS:%=$(BUILD)/arm64/tests/workloads/%); \
	fi

accuracy: $(BUILD)/cacheblame $(BUILD)/tests/workloads/evictions
	$(Q)BUILD=$(BUILD) tools/accuracy

demo-guest: all demo-workload
	@echo 'This runs in a virtual machine, where the counts are injected by a model of a cache.'
	$(Q)BUILD=$(BUILD) tools/run-guest --cpus 1 --steady-clock --with tools/demo/demo \
		--with $(DEMO_WORKLOAD) 'BUILD=/tmp DEMO_SECONDS=2 demo --model 2>&1'
	@printf '\n%s\n' 'Those counts were injected by a model of a cache; no real cache was measured.'

# The benchmark

.PHONY: benchmark benchmark-programs

BENCHMARK_PROGRAMS := $(addprefix $(BUILD)/tools/benchmark/,ping_pong crowd toggle)

test-programs: benchmark-programs
benchmark-programs: all $(BENCHMARK_PROGRAMS) $(BUILD)/tools/benchmark/floor.bpf.o $(BUILD)/tests/workloads/stacks-fp

$(BENCHMARK_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/internal.a
	$(call step,LD)
	$(Q)$(CC) $(LDFLAGS) $^ -Wl,--as-needed $(LIB_LIBS) -o $@

# `make benchmark PARTS="switch start"` picks parts; see tools/run-benchmark --help.
benchmark: benchmark-programs
	$(Q)tools/run-benchmark --build=$(BUILD) $(PARTS)

# The README's pictures. These need chromium-headless-shell, fonts-dejavu-core and pngquant too.

.PHONY: top-screenshot report-screenshot

top-screenshot report-screenshot: %-screenshot: all demo-workload
	$(Q)BUILD=$(BUILD) tools/screenshot-$*

-include $(shell find $(addprefix $(BUILD)/,obj sanitized fuzz bpf tests tools) -name '*.d' 2>/dev/null)
