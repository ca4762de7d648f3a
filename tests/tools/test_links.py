# SPDX-License-Identifier: BSD-2-Clause
"""Every link in the manual, and every mention of a page in the sources, leads somewhere."""

import re
import unittest

from tests.support.tool import ROOT

SOURCES = [path for top in ("bpf", "src", "tests", "tools") for path in (ROOT / top).rglob("*")]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *(p for p in SOURCES if p.suffix == ".md")]


def exists(folder, link):
    name, _, anchor = link.partition("#")
    if not anchor or not (folder / name).is_file():
        return (folder / name).exists()
    headings = re.findall(r"(?m)^#+ (.*)", (folder / name).read_text().lower())
    return anchor in (re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings)


class Links(unittest.TestCase):
    def test_links_between_pages(self):
        broken = [
            f"{page.name}: {link}"
            for page in PAGES
            for link in re.findall(r"\]\((?!https:)([^)]+)\)", page.read_text())
            if not exists(page.parent, page.name + link if link[0] == "#" else link)
        ]
        self.assertEqual(broken, [])

    def test_pages_that_the_sources_name(self):
        broken = [
            f"{path.name}: {link}"
            for path in SOURCES
            if path.suffix in (".c", ".h", ".py", ".yml", ".mk")
            for link in re.findall(r"docs/[\w-]+\.md(?:#[\w-]+)?", path.read_text())
            if not exists(ROOT, link)
        ]
        self.assertEqual(broken, [])

    def test_the_readme_leads_to_every_page(self):
        readme = (ROOT / "README.md").read_text()
        names = [page.name for page in ROOT.glob("docs/*.md")]
        self.assertEqual([name for name in names if f"(docs/{name}" not in readme], [])
