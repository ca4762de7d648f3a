# SPDX-License-Identifier: BSD-2-Clause
# The container image, and its test under a kubelet, which takes too long for CI.

ENGINE ?= podman
IMAGE ?= cacheblame

.PHONY: image test-kubelet

image: static
	$(ENGINE) build --file tools/deploy/Containerfile --tag $(IMAGE) $(BUILD)/static

test-kubelet: $(BUILD)/cacheblame static $(addprefix $(BUILD)/tests/workloads/,service faults)
	$(if $(filter no,$(CHECK_PACKAGES)),,$(Q)tools/install-deps --check guest deploy)
	$(Q)BUILD=$(BUILD) KUBELET="$(KUBELET)" /usr/bin/python3 -m unittest -v tests.kubelet.test_node
