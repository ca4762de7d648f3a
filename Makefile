# SPDX-License-Identifier: BSD-2-Clause
# Everything that this makes goes to $(BUILD). `make V=1` shows the commands, and
# WERROR=1 makes warnings errors, as in CI.
#
#   make                 the program and the library
#   make demo            the main job on a small workload; demo-guest does it on a modelled cache
#   make test, lint      what CI runs; soak is the long form of one test
#   make benchmark       the cost beside the peers; accuracy is the error of blame and of trials
#   make install         with PREFIX and DESTDIR; also uninstall, deb, static and image

BUILD ?= build
CLANG ?= clang
BPFTOOL ?= tools/bpftool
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
LIB_DIRS := base events collect symbols profile analysis pprof session
APP_DIRS := output app simulate bench serve trial tui cli

LIB_PACKAGES := libbpf libelf libdw zlib liblzma libzstd jansson libprotobuf-c capstone
APP_PACKAGES := ncursesw libevent_core libevent_extra libevent_openssl openssl sqlite3
LIB_LIBS = $(shell $(PKG_CONFIG) --libs $(LIB_PACKAGES)) -lpfm -liberty -lm -pthread
APP_LIBS = $(shell $(PKG_CONFIG) --libs $(APP_PACKAGES)) $(LIB_LIBS)

WARNINGS = -Wall -Wextra $(if $(WERROR),-Werror) -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
INCLUDES = -Iinclude -Isrc -I. -isystem $(BUILD)/gen $(PACKAGE_INCLUDES)
C_FLAGS = -std=gnu11 -D_GNU_SOURCE $(INCLUDES) $(WARNINGS) $(CPPFLAGS)
# -MD, not -MMD: generated headers count as system headers, and must still be followed.
OBJECT_FLAGS = $(C_FLAGS) -fPIC -fvisibility=hidden -MD -MP

# Hardening comes before the user's flags, so that those win. FORTIFY would warn without
# optimisation, and when it is defined twice.
OPTIMISED = $(filter-out -O0,$(lastword $(filter -O%,$(CFLAGS))))
FORTIFY = $(if $(findstring _FORTIFY_SOURCE,$(CPPFLAGS) $(CFLAGS)),,-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3)
HARDEN = -fstack-protector-strong -fstack-clash-protection -Wformat-security $(if $(OPTIMISED),$(FORTIFY))
HARDEN_LINK := -Wl,-z,relro,-z,now,-z,noexecstack

sources = $(foreach dir,$(1),$(wildcard src/$(dir)/*.c src/$(dir)/*/*.c))
PROTOS := $(wildcard src/pprof/*.proto)
PROTO_SOURCES := $(PROTOS:src/pprof/%.proto=$(BUILD)/gen/%.pb-c.c)
LIB_SOURCES := $(call sources,$(LIB_DIRS)) $(PROTO_SOURCES)
APP_SOURCES := $(filter-out src/cli/main.c,$(call sources,$(APP_DIRS)))
LIB_OBJECTS := $(LIB_SOURCES:%.c=$(BUILD)/obj/%.o)
OBJECTS := $(LIB_OBJECTS) $(APP_SOURCES:%.c=$(BUILD)/obj/%.o)

BPF_SOURCES := $(wildcard bpf/*.bpf.c)
PAGE_ASSETS := $(BUILD)/gen/page_assets.h
GENERATED := $(BUILD)/gen/cacheblame.skel.h $(PROTO_SOURCES) $(PAGE_ASSETS)

.PHONY: all clean library

all: $(BUILD)/cacheblame library

clean:
	rm -rf $(BUILD)

# Packages. This happens while the Makefile is read, so that it comes first under -j too.

PACKAGE_LISTS := $(basename $(notdir $(wildcard tools/packages/*.txt)))
# These goals install what they lack: build.txt, the list of their own name and those given here.
INSTALLING_GOALS := $(filter test test-downloads lint demo demo-guest accuracy accuracy-trial benchmark,$(MAKECMDGOALS))
LISTS_test := $(filter-out lint,$(PACKAGE_LISTS))
LISTS_test-downloads := $(LISTS_test)
LISTS_demo-guest := guest
LISTS_benchmark := guest
LISTS_accuracy := guest accuracy-trial
WANTED_LISTS := $(filter build $(foreach goal,$(INSTALLING_GOALS),$(goal) $(LISTS_$(goal))),$(PACKAGE_LISTS))
quoted = '$(subst ','\'',$(1))'
INSTALL_DEPS = $(foreach name,CC CLANG BPFTOOL PKG_CONFIG CPPFLAGS, \
	$(name)=$(call quoted,$($(name)))) tools/install-deps
DRY_RUN := $(findstring n,$(filter-out -%,$(firstword $(MAKEFLAGS))))

ifneq ($(filter-out clean,$(or $(MAKECMDGOALS),all)),)
ifeq ($(DRY_RUN)$(filter no,$(CHECK_PACKAGES)),)
$(shell $(INSTALL_DEPS) $(if $(INSTALLING_GOALS),,--check) $(WANTED_LISTS) >&2)
ifneq ($(.SHELLSTATUS),0)
$(error something is missing; to try without it, add CHECK_PACKAGES=no)
endif
endif
endif

PACKAGE_INCLUDES := $(shell $(PKG_CONFIG) --silence-errors --cflags-only-I $(LIB_PACKAGES) $(APP_PACKAGES))

# BPF

BPF_ARCH = $(if $(findstring aarch64,$(shell $(CC) -dumpmachine)),arm64,x86)
# Version 2 of the instruction set, since 5.10 has no newer atomics.
BPF_FLAGS = -target bpf -mcpu=v2 -std=gnu11 -O2 -g -D__TARGET_ARCH_$(BPF_ARCH) -Ivmlinux -I. \
	$(shell $(PKG_CONFIG) --cflags-only-I libbpf) -Wall -Wextra $(if $(WERROR),-Werror) -Wno-unused-parameter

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

$(BUILD)/gen/%.pb-c.c: src/pprof/%.proto
	$(call step,PROTO)
	$(Q)protoc-c --proto_path=$(<D) --c_out=$(@D) $<

$(BUILD)/obj/%.o: %.c | $(GENERATED)
	$(call step,CC)
	$(Q)$(CC) $(HARDEN) $(OBJECT_FLAGS) $(CFLAGS) -c $< -o $@

$(BUILD)/internal.a: $(OBJECTS)
	$(call step,AR)
	$(Q)rm -f $@ && $(AR) qcsT $@ $^

$(BUILD)/cacheblame: $(BUILD)/obj/src/cli/main.o $(OBJECTS)
	$(call step,LD)
	$(Q)$(CC) -pie $(HARDEN_LINK) $(LDFLAGS) $^ -Wl,--as-needed $(APP_LIBS) -o $@

# The HTML page. Its modules become one script, and its policy allows that and the style by hash.

PAGE := src/output/html/page
PAGE_MODULES := $(filter-out %/main.js,$(sort $(wildcard $(PAGE)/*.js))) $(PAGE)/main.js
PAGE_STYLES := $(PAGE)/page.css $(filter-out %/page.css,$(sort $(wildcard $(PAGE)/*.css)))

# $(call embed,NAME) turns its input into a C string.
embed = { echo 'static const unsigned char $(1)[] = {'; od -An -v -tu1 | sed 's/[0-9]\+/&,/g'; echo '0 };'; }
base64_sha256 = sha256sum | cut -c1-64 | tr a-f A-F | basenc -d --base16 | base64 | tr -d '\n'

$(BUILD)/gen/page.js: $(PAGE_MODULES)
	$(call step,JOIN)
	$(Q)sed '/^import .*;$$/d' $^ >$@

$(PAGE_ASSETS): $(BUILD)/gen/page.js $(PAGE_STYLES)
	$(call step,EMBED)
	$(Q){ cat $< | $(call embed,page_script); \
		cat $< | $(base64_sha256) | $(call embed,page_script_hash); \
		cat $(PAGE_STYLES) | $(call embed,page_style); \
		cat $(PAGE_STYLES) | $(base64_sha256) | $(call embed,page_style_hash); } >$@

# The library

VERSION := $(shell sed -n 's/.*define CACHEBLAME_VERSION "\(.*\)"/\1/p' include/cacheblame.h)
SONAME := libcacheblame.so.0
SHARED_LIBRARY := $(BUILD)/libcacheblame.so.$(VERSION)
VERSION_SCRIPT := src/session/libcacheblame.map

library: $(BUILD)/libcacheblame.so $(BUILD)/libcacheblame.a

$(SHARED_LIBRARY): $(LIB_OBJECTS) $(VERSION_SCRIPT)
	$(call step,LD)
	$(Q)$(CC) -shared $(HARDEN_LINK) $(LDFLAGS) \
		-Wl,-soname,$(SONAME),--version-script=$(VERSION_SCRIPT),-z,defs \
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

# The other goals. `test-programs` gathers what the tests need from each of these files.

include $(addprefix tools/make/,install.mk tests.mk sanitized.mk fuzz.mk guest.mk deploy.mk demo.mk benchmark.mk)

-include $(shell find $(addprefix $(BUILD)/,obj sanitized bpf tests tools) -name '*.d' 2>/dev/null)
