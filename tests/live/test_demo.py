# SPDX-License-Identifier: BSD-2-Clause
"""The demo tells the story that this machine can support."""

from tests.support.tool import BUILD, ROOT, ToolTest, has_pmu, needs_root


@needs_root
class Demo(ToolTest):
    def test_it_shows_counts_stacks_and_waits_and_blames_only_with_a_pmu(self):
        environment = {"BUILD": str(BUILD), "DEMO_SECONDS": "1", "DEMO_TRIAL_SECONDS": "1"}
        output = self.finish(self.spawn(ROOT / "tools/demo/demo", env=environment)).stdout
        for part in "victim", "thrasher", "bystander", "scan_table", "wait_for_request":
            self.assertIn(part, output)
        self.assertEqual("Because of whom?" in output, has_pmu())
        self.assertEqual("nobody is blamed" in output, not has_pmu())
        self.assertIn("two hot members of struct order", output)
        self.assertRegex(output, r"-100\.0% .*lower +struct order\.quantity")
        self.assertRegex(output, r"(?s)\$ cacheblame trial .*\nsweep \(pid \d+\) .*\nnext: ")
