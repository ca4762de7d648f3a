# SPDX-License-Identifier: BSD-2-Clause
"""A short, seeded run of each libFuzzer target. FUZZ_SECONDS=600 makes each a long one."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from tests.support.tool import BUILD

HERE = Path(__file__).resolve().parent
SECONDS = int(os.environ.get("FUZZ_SECONDS", 2))


class Fuzzers(unittest.TestCase):
    time_limit = SECONDS + 180

    def fuzz(self, name):
        seeds = [
            path for path in (HERE / "seeds" / name, BUILD / "fuzz/seeds" / name) if path.exists()
        ]
        with tempfile.TemporaryDirectory(prefix="cacheblame-fuzz-") as corpus:
            command = [BUILD / "fuzz" / f"fuzz_{name}", corpus, *seeds, "-seed=1", "-timeout=60"]
            command += [f"-max_total_time={SECONDS}", f"-artifact_prefix={BUILD}/fuzz/{name}-"]
            result = subprocess.run(command, capture_output=True, text=True, errors="replace")
        self.assertEqual(result.returncode, 0, result.stderr[-6000:])
        self.assertTrue(re.search(r"^Done [1-9]\d* runs", result.stderr, re.M), result.stderr)


for source in HERE.glob("fuzz_*.c"):
    target = source.stem.removeprefix("fuzz_")
    setattr(Fuzzers, f"test_{target}_survives_any_input", lambda self, name=target: self.fuzz(name))
