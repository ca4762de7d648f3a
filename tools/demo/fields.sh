# shellcheck shell=sh
# SPDX-License-Identifier: BSD-2-Clause
# The part of the demo that finds a slow field. `demo` reads it in the build directory.

cat <<'TEXT'

A simulated cache needs neither counters nor root. This program adds up price times quantity over
orders that it picks at random.
TEXT
cacheblame record -q --simulate -o before.pb.gz -- tools/demo/before/orders >/dev/null
printf '\n$ cacheblame record --simulate -o before.pb.gz -- tools/demo/before/orders\n'
cacheblame report before.pb.gz 2>/dev/null | sed -n '/^\* /,/^$/p'
show "Which data?" cacheblame report before.pb.gz --view fields --top 3
show "Which line?" cacheblame report before.pb.gz --view source --top 1

printf '\n%s\n' "The fix moves quantity next to price."
printf '\n$ cacheblame record --simulate -o after.pb.gz -- tools/demo/after/orders\n'
cacheblame record -q --simulate -o after.pb.gz -- tools/demo/after/orders >/dev/null
show "Did it help?" cacheblame diff --by field --top 3 before.pb.gz after.pb.gz
