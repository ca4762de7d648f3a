# SPDX-License-Identifier: BSD-2-Clause
"""Throwaway QEMU guests with Debian's kernels and the test PMU. See tests/guest/README.md."""
