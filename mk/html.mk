# The HTML page. Its modules become one script, and its policy allows that and the style by hash.

PAGE := src/output/html/page
PAGE_MODULES := $(filter-out %/main.js,$(sort $(wildcard $(PAGE)/*.js))) $(PAGE)/main.js
PAGE_ASSETS := $(BUILD)/gen/page_assets.h
GENERATED += $(PAGE_ASSETS)

# $(call embed,NAME) turns its input into a C string.
embed = { echo 'static const unsigned char $(1)[] = {'; od -An -v -tu1 | sed 's/[0-9]\+/&,/g'; echo '0 };'; }
base64_sha256 = sha256sum | cut -c1-64 | tr a-f A-F | basenc -d --base16 | base64 | tr -d '\n'

$(BUILD)/gen/page.js: $(PAGE_MODULES)
	$(call step,JOIN)
	$(Q)sed '/^import .*;$$/d' $^ >$@

$(PAGE_ASSETS): $(BUILD)/gen/page.js $(PAGE)/page.css
	$(call step,EMBED)
	$(Q){ cat $< | $(call embed,page_script); \
		cat $< | $(base64_sha256) | $(call embed,page_script_hash); \
		cat $(PAGE)/page.css | $(call embed,page_style); \
		cat $(PAGE)/page.css | $(base64_sha256) | $(call embed,page_style_hash); } >$@

lint $(BUILD)/obj/src/output/html/document.o $(BUILD)/sanitized/src/output/html/document.o: $(PAGE_ASSETS)
