"""Plants faults, to show that joining sources hides none from clang-tidy."""

import contextlib
import io
import shutil
import tempfile
import unittest
from pathlib import Path

from run_tidy import count_clean

NEIGHBOUR = """
namespace other { int one(); }
using other::one;
int two() { return one() + 1; }
"""


def report_on(text):
    """Checks a source of this text together with a clean one that follows it."""
    with tempfile.TemporaryDirectory() as root, contextlib.redirect_stdout(io.StringIO()) as output:
        shutil.copy(Path(__file__).parent.parent / ".clang-tidy", root)
        sources = [Path(root, "src", name) for name in ("planted.cpp", "neighbour.cpp")]
        sources[0].parent.mkdir()
        sources[0].write_text(text)
        sources[1].write_text(NEIGHBOUR)
        return count_clean(sources, ["-std=c++20"]), output.getvalue()


class JoinedSources(unittest.TestCase):
    def test_clean_ones_pass_silently(self):
        self.assertEqual(report_on("int three() { return 3; }"), (2, ""))

    def test_a_name_in_both_is_no_fault(self):
        self.assertEqual(report_on("int two() { return 2; }"), (2, ""))

    def test_a_fault_is_found_in_its_own_file(self):
        faults = {
            "modernize-use-nullptr": "int* pointer = 0;",
            "readability-identifier-naming": "int BadName = 0;",
            "readability-redundant-preprocessor": "#ifndef A\n#ifndef A\n#endif\n#endif",
            "misc-unused-using-decls": "namespace other { int one(); }\nusing other::one;",
            "clang-analyzer-core.DivideZero": "int ratio(int a) { int b = 0; return a / b; }",
        }
        for check, text in faults.items():
            with self.subTest(check):
                clean, output = report_on(text)
                self.assertEqual(clean, 1)
                self.assertRegex(output, rf"planted\.cpp:\d.*{check}")
