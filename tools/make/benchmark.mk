# SPDX-License-Identifier: BSD-2-Clause
# The measurements that the manual publishes: the tool's cost and its accuracy.

.PHONY: accuracy accuracy-trial benchmark benchmark-programs

BENCHMARK_PROGRAMS := $(addprefix $(BUILD)/tools/benchmark/,ping_pong crowd toggle)

test-programs: benchmark-programs
benchmark-programs: all $(BENCHMARK_PROGRAMS) $(BUILD)/tools/benchmark/floor.bpf.o $(BUILD)/tests/workloads/stacks-fp \
	$(BUILD)/tests/workloads/objects $(BUILD)/tests/workloads/faults $(BUILD)/tests/workloads/inject

$(BENCHMARK_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/internal.a
	$(call step,LD)
	$(Q)$(CC) $(LDFLAGS) $^ -Wl,--as-needed $(LIB_LIBS) -o $@

# `make benchmark PARTS="switch start"` picks parts; see tools/run-benchmark --help.
benchmark: benchmark-programs
	$(Q)tools/run-benchmark --build=$(BUILD) $(PARTS)

accuracy: $(BUILD)/cacheblame $(addprefix $(BUILD)/tests/workloads/,service evictions contention)
	$(Q)BUILD=$(BUILD) tools/accuracy
	$(Q)BUILD=$(BUILD) tools/accuracy-waking
	$(Q)BUILD=$(BUILD) tools/accuracy-trial

# Trials on this machine's own caches, which must be quiet meanwhile.
accuracy-trial: $(BUILD)/cacheblame $(BUILD)/tests/workloads/contention
	$(Q)BUILD=$(BUILD) tools/accuracy-trial
