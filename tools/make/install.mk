# SPDX-License-Identifier: BSD-2-Clause
# Installing and packaging.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
UNITDIR ?= $(PREFIX)/lib/systemd/system
ZSHDIR ?= $(DATADIR)/zsh/site-functions

PACKAGE := $(BUILD)/package
DESCRIBE := $(PACKAGE)/describe
DESCRIBED := $(addprefix $(PACKAGE)/,cacheblame.1 completion.bash completion.zsh)
DEB := $(BUILD)/cacheblame_$(VERSION).deb

# What is installed beside the program and its unit, as SOURCE:DESTINATION under DATADIR.
DATA_FILES := $(PACKAGE)/cacheblame.1:man/man1/cacheblame.1 \
	$(PACKAGE)/completion.bash:bash-completion/completions/cacheblame \
	$(foreach file,rules.yml alerts.yml,tools/prometheus/$(file):cacheblame/prometheus/$(file)) \
	$(foreach file,$(notdir $(wildcard tools/deploy/*)),tools/deploy/$(file):cacheblame/deploy/$(file)) \
	$(foreach file,LICENSE $(wildcard README.md docs/*.md docs/examples/* docs/images/*),$(file):doc/cacheblame/$(file))

.PHONY: install install-lib uninstall uninstall-lib deb static static-if-possible

test-programs: deb static-if-possible

$(DESCRIBE): $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tools/package/describe*.c)) $(OBJECTS)
	$(call step,LD)
	$(Q)$(CC) $(LDFLAGS) $^ -Wl,--as-needed $(APP_LIBS) -o $@

$(PACKAGE)/cacheblame.1: docs/cacheblame.1.scd $(DESCRIBE)
	$(call step,MAN)
	$(Q)$(DESCRIBE) <$< >$@.scd && scdoc <$@.scd >$@

$(PACKAGE)/completion.%: tools/package/completion.% $(DESCRIBE)
	$(call step,GEN)
	$(Q)$(DESCRIBE) <$< >$@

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

install: $(BUILD)/cacheblame $(DESCRIBED) install-lib
	$(Q)install -D $< "$(DESTDIR)$(BINDIR)/cacheblame"
	$(Q)install -D -m 644 $(PACKAGE)/completion.zsh "$(DESTDIR)$(ZSHDIR)/_cacheblame"
	$(Q)sed 's|=/usr/bin/|=$(BINDIR)/|' tools/package/cacheblame.service | \
		install -D -m 644 /dev/stdin "$(DESTDIR)$(UNITDIR)/cacheblame.service"
	$(Q)for file in $(DATA_FILES); do \
		install -D -m 644 "$${file%%:*}" "$(DESTDIR)$(DATADIR)/$${file#*:}" || exit; \
	done
	$(Q)chmod 755 "$(DESTDIR)$(DATADIR)/cacheblame/deploy/manifests"

uninstall: uninstall-lib
	$(Q)rm -f "$(DESTDIR)$(BINDIR)/cacheblame" "$(DESTDIR)$(ZSHDIR)/_cacheblame" \
		"$(DESTDIR)$(UNITDIR)/cacheblame.service"
	$(Q)for file in $(DATA_FILES); do rm -f "$(DESTDIR)$(DATADIR)/$${file#*:}" || exit; done
	$(Q)for folder in cacheblame/prometheus cacheblame/deploy cacheblame $(addprefix doc/cacheblame/,docs/examples docs/images docs) doc/cacheblame; do \
		rmdir "$(DESTDIR)$(DATADIR)/$$folder" 2>/dev/null || true; \
	done

deb: $(DEB)

$(DEB): $(BUILD)/cacheblame $(DESCRIBED) $(wildcard tools/package/*.service tools/package/*-deb \
		tools/package/debian/* tools/prometheus/*.yml tools/deploy/* README.md docs/*.md) $(SHARED_LIBRARY) | library
	$(call step,DEB)
	$(if $(filter no,$(CHECK_PACKAGES)),,$(Q)tools/install-deps --check package)
	$(Q)rm -rf $(PACKAGE)/root
	$(Q)$(MAKE) --no-print-directory install DESTDIR=$(abspath $(PACKAGE))/root PREFIX=/usr \
		LIBDIR=/usr/lib/$$($(CC) -print-multiarch) ZSHDIR=/usr/share/zsh/vendor-completions
	$(Q)tools/package/make-deb $(PACKAGE)/root $(VERSION) $@

static static-if-possible: $(BUILD)/static/cacheblame

# Not every system's archives can be linked. Outside CI, the tests that need the file are then skipped.
static-if-possible: IF_NOT_LINKED := $(if $(filter-out 0 false,$(CI)),false,true)

# One object whose names are local, since archives show their private ones: libbpf has an elf_open().
$(BUILD)/obj/static.o: $(addprefix $(BUILD)/obj/,src/cli/main.o tools/package/static.o) $(OBJECTS)
	$(call step,LD)
	$(Q)$(CC) -r -nostdlib $^ -o $@
	$(Q)$(OBJCOPY) --keep-global-symbol=main --keep-global-symbol=__wrap_dlopen $@

# glibc warns of its name lookups here; tools/package/static.c keeps them from loading anything.
# zlib is first, or a crc32() of libelf's may be taken as well as its own.
$(BUILD)/static/cacheblame: $(BUILD)/obj/static.o
	$(call step,LD)
	$(Q)$(CC) -static-pie -s $(HARDEN_LINK) $(LDFLAGS) $^ -Wl,--wrap=dlopen -Wl,--start-group -lz $(APP_LIBS) \
		$(shell $(PKG_CONFIG) --static --libs $(APP_PACKAGES) $(LIB_PACKAGES)) -Wl,--end-group -o $@ || \
		{ cat tools/package/no-static.txt >&2; $(or $(IF_NOT_LINKED),false); }
