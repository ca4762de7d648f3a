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
