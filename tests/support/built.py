# SPDX-License-Identifier: BSD-2-Clause
"""Small programs that a test builds in many ways, and records in one go."""

from tests.support.stacks import FAULTS, Stacks, StackTest

# TOUCH(n) takes n faults, in the function and on the line where it stands.
TOUCH = """
#define PAGES 256
#define TOUCH(n) do { static char pages[PAGES][4096] __attribute__((aligned(4096))); \\
    for (volatile int i = 0; i < (n); i++) *(volatile char *)pages[i] = 1; } while (0)
#define KEEP __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))
"""
# The call of poke() is in two pieces, so that it needs a range list.
LEAF = f"""#include "touch.h"
void rare(int);
INLINE void poke(int n) {{ if (__builtin_expect(n > 9, 0)) rare(n); TOUCH({FAULTS}); }}
KEEP int leaf(int n) {{ poke(n); return n - 1; }}
"""
MAIN = """int leaf(int);
__attribute__((cold)) void rare(int n) { __builtin_trap(); }
int main(int argc, char **argv) { return leaf(argc) * 2; }
"""
POKE_LINE, LEAF_LINE = 3, 4


class BuildTest(StackTest):
    def setUp(self):
        super().setUp()
        self.write({"touch.h": TOUCH, "src/leaf.c": LEAF, "src/main.c": MAIN})

    def write(self, files):
        for name, text in files.items():
            (self.dir / name).parent.mkdir(parents=True, exist_ok=True)
            (self.dir / name).write_text(text)

    def shell(self, script):
        return self.run_program("sh", "-ec", script)

    def build(self, name, compiler, then=""):
        """Builds NAME/NAME, with its object files beside it, and runs `then` in that folder."""
        sources = "../src/main.c ../src/leaf.c"
        self.shell(
            f"mkdir {name}; cd {name}; P={name}; {compiler} -O2 -I.. -c {sources};"
            f"{compiler} main.o leaf.o -o $P; {then}"
        )

    def record_each(self, names):
        """The stacks of each NAME/NAME."""
        self.record("sh", "-ec", "; ".join(f"{name}/{name}" for name in names))
        report = self.report("stacks")
        return {
            name: Stacks({**report, "rows": [r for r in report["rows"] if r["comm"] == name]})
            for name in names
        }

    def self_faults(self, *arguments):
        rows = self.report("functions", *arguments)["rows"]
        return {row["function"]: row["self"]["page-faults"] for row in rows}

    def assertFunctions(self, expected):
        """A few more may come from first uses of its code and stack."""
        found = self.self_faults()
        for name, faults in expected.items():
            self.assertTrue(faults <= found.get(name, 0) <= faults + 3, (name, found))
