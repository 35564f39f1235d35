"""Shows that the check of the manual can fail, and on what."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import check_docs

PROJECT = {
    "README.md": "# Top\n",
    "docs/other.md": "## `gemm`'s 4-bit types\n\n```sh\n# a comment\n```\n",
    "docs/examples/first.c": "int in_c;\n",
    "tests/a_test.cpp": "void f() {\n  first();\n  second();\n  third();\n}\n",
    "src/untested.cpp": "int elsewhere;\n",
}

ACCEPTED = [
    "```cpp\nfirst();\nsecond();\n```\n",
    "1. A step:\n\n   ```cpp\n   third();\n   ```\n",
    "```c\nint in_c;\n```\n",
    "```sh\nany command [x](y)\n```\n",
    "# Here\n[a](#here) [b](other.md#gemms-4-bit-types) [c](../README.md) [d](examples)\n",
    "[away](https://example.com/a#b) and `calls[i](x)`\n",
]

REFUSED = [
    "```cpp\nfourth();\n```\n",
    "```c\nfourth();\n```\n",
    "```cpp\nfirst();\nthird();\n```\n",
    "```cpp\nirst();\n```\n",
    "```cpp\nint elsewhere;\n```\n",
    "```sh\nls\n```\n\n1. A step:\n\n   ```cpp\n   fourth();\n   ```\n",
    "[a](missing.md)\n",
    "![a picture](missing.svg)\n",
    "[`code`](#missing)\n",
    "[a](other.md#a-comment)\n",
]


class DocsTest(unittest.TestCase):
    def project_with(self, page):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        for name, text in {**PROJECT, "docs/page.md": page}.items():
            path = Path(folder.name, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return Path(folder.name)

    def test_each_rule(self):
        for pages, count in ((ACCEPTED, 0), (REFUSED, 1)):
            for page in pages:
                with self.subTest(page=page):
                    found = list(check_docs.problems(self.project_with(page)))
                    self.assertEqual(len(found), count, found)

    def test_a_problem_fails_the_run_and_names_its_line(self):
        root = self.project_with("# Page\n```cpp\nfourth();\n```\n[a](missing.md)\n")
        command = [sys.executable, check_docs.__file__, root]
        run = subprocess.run(command, capture_output=True, text=True)
        self.assertEqual(run.returncode, 1)
        self.assertIn("docs/page.md:2: no source", run.stdout)
        self.assertIn("docs/page.md:5: missing.md leads to no file", run.stdout)
