# The fuzzer of profiles also runs the views. Its seed is gunzipped, or each change to it would
# end at gzip's checksum.

FUZZ_DIRS += output
FUZZ_SEEDS += $(BUILD)/fuzz/seeds/profile/version-1.pb

$(BUILD)/fuzz/seeds/profile/%: tests/unit/profile/%.gz
	$(call step,GUNZIP)
	$(Q)gzip -dc $< >$@
