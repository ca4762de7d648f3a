# SPDX-License-Identifier: BSD-2-Clause
# The demo, and the README's pictures of it.

.PHONY: demo demo-guest demo-workload

DEMO_WORKLOAD := $(BUILD)/tools/demo/neighbours

DEMO_ORDERS := $(BUILD)/tools/demo/before/orders $(BUILD)/tools/demo/after/orders

demo-workload: $(DEMO_WORKLOAD) $(DEMO_ORDERS) $(BUILD)/tests/workloads/contention
test-programs: demo-workload

$(DEMO_WORKLOAD): tools/demo/neighbours.c
	$(call step,CC)
	$(Q)$(CC) $(C_FLAGS) -MMD -MP -O1 -g -fno-omit-frame-pointer $(LDFLAGS) $< -o $@

$(DEMO_ORDERS): $(BUILD)/tools/demo/%/orders: tools/demo/orders.c
	$(call step,CC)
	$(Q)$(CC) $(C_FLAGS) -O2 -g $(if $(filter after,$*),-DFIXED) $(LDFLAGS) $< -o $@

demo: all demo-workload
	$(Q)BUILD=$(BUILD) tools/demo/demo

demo-guest: all demo-workload
	@echo 'This runs in a virtual machine, where the counts are injected by a model of a cache.'
	$(Q)BUILD=$(BUILD) tools/run-guest --cpus 1 --steady-clock --with tools/demo/demo \
		--with $(DEMO_WORKLOAD) 'BUILD=/tmp DEMO_SECONDS=2 demo --model 2>&1'
	@printf '\n%s\n' 'Those counts were injected by a model of a cache; no real cache was measured.'

# The pictures need chromium-headless-shell, fonts-dejavu-core and pngquant too.

.PHONY: top-screenshot report-screenshot

top-screenshot report-screenshot: %-screenshot: all demo-workload
	$(Q)BUILD=$(BUILD) tools/screenshot-$*
