# SPDX-License-Identifier: BSD-2-Clause
"""`serve` with cache events, as the static binary, in a root that has no libraries."""

from tests.guest.harness import GuestTest
from tests.support.server import Page
from tests.support.tool import static_tool

SERVE = """
mkdir -p /bare/proc /bare/sys
mount --rbind /proc /bare/proc
mount --rbind /sys /bare/sys
ip link set lo up
chroot /bare /cacheblame serve -e llc {} >/tmp/log 2>&1 &
echo $! >/tmp/pid
until grep -q serving /tmp/log; do kill -0 $! || ! cat /tmp/log || exit; sleep 0.1; done
"""
STOP = """
while kill "$(cat /tmp/pid)"; do sleep 0.1; done
umount -l /bare/proc /bare/sys
"""


class Serve(GuestTest):
    def serve(self, options=""):
        self.guest.install(static_tool(), folder="/bare")
        self.addCleanup(self.sh, STOP)
        self.sh(SERVE.format(options))

    def get(self, path):
        request = f"printf 'GET {path} HTTP/1.0\\r\\n\\r\\n' | nc 127.0.0.1 9477"
        head, body = self.sh(request).stdout.replace("\r", "").split("\n\n", 1)
        return int(head.split()[1]), body

    def scrape(self):
        return Page(self.get("/metrics")[1])

    def await_health(self, status):
        for _ in range(100):
            reply = self.get("/healthz")
            if reply[0] == status:
                return reply[1]
            self.sh("sleep 0.25")
        self.fail(f"/healthz stayed at {reply}")

    def test_counts_are_exact_across_hotplug_and_health_follows_the_counters(self):
        self.serve("--no-off-cpu")
        cpu = "/sys/devices/system/cpu/cpu1/online"
        self.sh(f"echo 0 >{cpu}; echo 1 >{cpu}; sleep 0.5")
        self.sh("inject cgroup=/web.service cpu=1 cache-references=5000 cache-misses=1200")
        page = self.scrape()
        self.assertEqual(page.counts("cache-misses")["/web.service"], 1200)
        self.assertEqual(page.counts("cache-references")["/web.service"], 5000)
        self.assertEqual(page.one("event_info", level="LLC", subset_of="cache-references"), 1)
        self.assertEqual(self.get("/healthz"), (200, "ok\n"))

        self.sh("inject pin=4 await=/tmp/enough >/dev/null 2>&1 &")
        self.assertIn("has not been counted", self.await_health(503))
        self.assertEqual(self.scrape().sum("event_up"), 0)
        self.sh("touch /tmp/enough")
        self.await_health(200)

    def test_reload_is_suffered_by_the_victims_cgroup_and_caused_by_the_evictors(self):
        self.serve("-c 7 --max-overhead 0 --reload-interval 1")
        # The victim's turn is far longer than its refill, even in a slow guest.
        victim = "cgroup=/victim cpu=0 repeat=25 load=0-199 spin=50000 sleep=70 end"
        evictor = "cgroup=/evictor cpu=0 repeat=100000 load=0-1099 sleep=50 end"
        self.sh(f"inject {evictor} & inject {victim}; kill $!; sleep 2.2")
        page = self.scrape()

        def reload(kind, **labels):
            misses = page.sum(f"reload_{kind}_misses_total", **labels)
            return misses - page.sum(f"reload_{kind}_baseline_total", **labels)

        # Each of the victim's misses but its first 200 refills a line that the evictor took.
        truth = page.counts("cache-misses")["/victim"] - 200
        self.assertWithin(reload("suffered", cgroup="/victim"), truth, 0.15)
        self.assertWithin(reload("caused", cgroup="/evictor", victim="others"), truth, 0.15)
