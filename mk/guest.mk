# Packages. This happens while the Makefile is read, so that it comes first under -j too.

PACKAGE_LISTS := $(basename $(notdir $(wildcard tools/packages/*.txt)))
# These goals install what they lack: build.txt, the list of their own name and those given here.
INSTALLING_GOALS := $(filter test lint demo demo-guest accuracy benchmark,$(MAKECMDGOALS))
LISTS_test := $(filter-out lint,$(PACKAGE_LISTS))
LISTS_demo-guest := demo guest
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

# Checks

.PHONY: lint test test-programs

lint: $(GENERATED)
	$(Q)tools/lint --build=$(BUILD) --c-flags='$(C_FLAGS)' --bpf-flags='$(BPF_FLAGS)' $(FILES)

test-programs: all unit-tests workloads $(if $(filter x86_64,$(shell uname -m)),arm64-programs)

# `make test TESTS="unit hotplug"` picks tiers and names; see tools/run-tests --help.
test: test-programs
	$(Q)tools/run-tests --build=$(BUILD) $(TESTS)

# Guests

.PHONY: accuracy arm64-programs demo-guest

# The workloads that tests run in the arm64 guest.
ARM64_WORKLOADS += inject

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
