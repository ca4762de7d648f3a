# SPDX-License-Identifier: BSD-2-Clause

.PHONY: top-screenshot

# Needs chromium-headless-shell, fonts-dejavu-core and pngquant, besides what the tests need.
top-screenshot: all demo-workload
	$(Q)BUILD=$(BUILD) tools/screenshot-top
