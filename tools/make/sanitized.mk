# SPDX-License-Identifier: BSD-2-Clause
# All the code once more, under ASan and UBSan. It is clang's build, so that both compilers see
# every file, and so that the fuzzers can share its objects.

SANITIZED := $(BUILD)/sanitized
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
SANITIZED_TESTS := $(UNIT_SOURCES:%.c=$(SANITIZED)/%)
LINK_SANITIZED = $(CLANG) $(SANITIZE) -fuse-ld=lld

unit-tests: $(SANITIZED_TESTS)
test-programs: $(SANITIZED)/cacheblame

$(SANITIZED)/%.o: %.c | $(GENERATED)
	$(call step,CC)
	$(Q)$(CLANG) $(OBJECT_FLAGS) -O1 -gline-tables-only -fno-omit-frame-pointer $(SANITIZE) \
		$(COVERAGE) -c $< -o $@

$(SANITIZED)/internal.a: $(OBJECTS:$(BUILD)/obj/%=$(SANITIZED)/%)
$(SANITIZED)/unit-support.a: $(UNIT_SUPPORT:%.c=$(SANITIZED)/%.o)
$(SANITIZED)/internal.a $(SANITIZED)/unit-support.a:
	$(call step,AR)
	$(Q)rm -f $@ && $(AR) qcsT $@ $^

$(SANITIZED)/cacheblame: $(SANITIZED)/src/cli/main.o $(SANITIZED)/internal.a
	$(call step,LD)
	$(Q)$(LINK_SANITIZED) $^ -Wl,--as-needed $(APP_LIBS) -o $@

$(SANITIZED_TESTS): %: %.o $(SANITIZED)/unit-support.a $(SANITIZED)/internal.a
	$(call step,LD)
	$(Q)$(LINK_SANITIZED) $(WRAP) $^ -Wl,--as-needed -lcmocka $(APP_LIBS) -o $@
