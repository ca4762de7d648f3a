# Shows the guest tests what the planner decides, without the cost of loading BPF programs.
test-programs: $(BUILD)/tests/guest/show_plan

$(BUILD)/tests/guest/show_plan: $(BUILD)/obj/tests/guest/show_plan.o $(BUILD)/internal.a
	$(call step,LD)
	$(Q)$(CC) $(LDFLAGS) $^ -Wl,--as-needed $(LIB_LIBS) -o $@

$(BUILD)/fuzz/fuzz_events: $(BUILD)/fuzz/tests/unit/events/fake_machine.o
