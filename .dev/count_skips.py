"""Counts the skipped tests in ctest's JUnit report, by reason.

Usage: count_skips.py REPORT
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from xml.etree import ElementTree

GTEST_SKIP = re.compile(r": Skipped\n(.*?)^\[  SKIPPED \]", re.DOTALL | re.MULTILINE)


def skip_reasons(report: ElementTree.Element) -> Iterator[str]:
    for case in report.iter("testcase"):
        output = case.findtext("system-out", "")
        # One ctest entry may run many GoogleTest tests, and pass although some were skipped.
        reasons = GTEST_SKIP.findall(output)
        if not reasons and case.get("status") in ("notrun", "disabled"):
            reasons = [output.strip().rpartition("\n")[2]]
        for reason in reasons:
            yield reason.strip().partition("\n")[0] or "no reason given"


def main(path: str) -> None:
    counts = Counter(skip_reasons(ElementTree.parse(path).getroot()))
    print(f"Skipped tests: {counts.total()}")
    for reason, count in counts.most_common():
        print(f"{count:6}  {reason}")


if __name__ == "__main__":
    main(sys.argv[1])
