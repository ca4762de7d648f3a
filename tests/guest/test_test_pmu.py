# SPDX-License-Identifier: BSD-2-Clause
"""The instruments of the other guest tests, checked without cacheblame."""

import json

from tests.guest.harness import GuestTest
from tools.guest.cache import GuestError


class CacheModel(GuestTest):
    def truth(self, steps):
        self.sh(f"inject name=victim cpu=0 {steps}")
        threads = map(json.loads, self.sh("cat /proc/testpmu").stdout.splitlines())
        return {thread["comm"]: thread for thread in threads}

    def test_a_thread_alone_misses_once_for_each_line_that_fits(self):
        victim = self.truth("repeat=3 load=0-1023 end")["victim"]
        self.assertEqual((victim["accesses"], victim["misses"]), (3072, 1024))

    def test_a_loop_over_one_line_too_many_always_misses_and_blames_nobody(self):
        victim = self.truth("repeat=2 load=0-1024 end")["victim"]
        self.assertEqual(victim["misses"], 2050)
        self.assertFalse(any(victim["reload"].values()))

    def test_reload_goes_to_the_evictor_even_where_the_refill_does_the_evicting(self):
        truth = self.truth("load=0-999 fork name=evictor cpu=1 load=0-99 end join load=0-999")
        self.assertEqual(truth["victim"]["reload"][str(truth["evictor"]["tid"])], 1000)

    def test_private_caches_lose_lines_only_to_their_own_cpu_or_a_migration(self):
        self.guest.set_pmu(cache_shared=0)
        steps = "load=0-499 fork name=other cpu=1 load=0-4095 end join load=0-499 cpu=2 load=0-99"
        victim = self.truth(steps)["victim"]
        self.assertEqual((victim["misses"], victim["reload"]["migration"]), (600, 100))


class KernelLog(GuestTest):
    def test_a_warning_in_the_kernel_log_is_noticed(self):
        self.sh("echo '<4>WARNING: only a drill' >/dev/kmsg")
        with self.assertRaisesRegex(GuestError, "only a drill"):
            self.guest.check_kernel_log()
