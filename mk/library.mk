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

all: library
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
