# SPDX-License-Identifier: BSD-2-Clause
# Programs that only the QEMU guests run.

.PHONY: arm64-programs

# The workloads that tests run in the arm64 guest.
ARM64_WORKLOADS := inject field_faults changing_code stacks stacks-bare stacks-fp stacks-signed stacks-plugin

# Without the libraries, which run-guest downloads, the arm64 tests are skipped by name.
arm64-programs:
	$(Q)if sysroot=$$(tools/run-guest --arch arm64 --sysroot); then \
		$(MAKE) --no-print-directory BUILD=$(BUILD)/arm64 CHECK_PACKAGES=no CFLAGS='$(CFLAGS) -g0' \
			CC="aarch64-linux-gnu-gcc --sysroot=$$sysroot" \
			PKG_CONFIG="PKG_CONFIG_LIBDIR=$$sysroot/usr/lib/aarch64-linux-gnu/pkgconfig:$$sysroot/usr/share/pkgconfig PKG_CONFIG_SYSROOT_DIR=$$sysroot $(PKG_CONFIG)" \
			$(BUILD)/arm64/cacheblame $(ARM64_WORKLOADS:%=$(BUILD)/arm64/tests/workloads/%); \
	fi

# Through the archive, as a user's program would be linked.
test-programs: $(BUILD)/tests/guest/count_self

$(BUILD)/tests/guest/count_self: $(BUILD)/obj/tests/guest/count_self.o $(BUILD)/libcacheblame.a
	$(call step,LD)
	$(Q)$(CC) $(LDFLAGS) $^ -Wl,--as-needed $(LIB_LIBS) -o $@

# Shows the guest tests what the planner decides, without the cost of loading BPF programs.
test-programs: $(BUILD)/tests/guest/show_plan

$(BUILD)/tests/guest/show_plan: $(BUILD)/obj/tests/guest/show_plan.o $(BUILD)/internal.a
	$(call step,LD)
	$(Q)$(CC) $(LDFLAGS) $^ -Wl,--as-needed $(LIB_LIBS) -o $@
