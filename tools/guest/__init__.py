# SPDX-License-Identifier: BSD-2-Clause
"""Throwaway QEMU guests with Debian's kernels and the test PMU. See docs/testing.md."""
