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

test-programs: all unit-tests workloads

# `make test TESTS="unit hotplug"` picks tiers and names; see tools/run-tests --help.
test: test-programs
	$(Q)tools/run-tests --build=$(BUILD) $(TESTS)
