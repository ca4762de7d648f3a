# SPDX-License-Identifier: BSD-2-Clause
"""cacheblame and its peers, measured in one run. docs/overhead.md has the method."""
