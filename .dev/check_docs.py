"""Checks that the manual's C and C++ is code that the tests compile, and that its links resolve.

Usage: check_docs.py PROJECT_ROOT
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

COMPILED_FOLDERS = ("docs/examples", "tests")
COMPILED_LANGUAGES = ("c", "cpp", "c++")

BLOCK = re.compile(r"^ *``` *(?P<language>\S*).*\n(?P<code>(?:.*\n)*?) *```$", re.MULTILINE)
CODE_SPAN = re.compile(r"`[^`\n]*`")
LINK = re.compile(r"\]\(([^)\s]+)")
HEADING = re.compile(r"^#+ +(.*)", re.MULTILINE)


def unindented(text: str) -> str:
    """Starts and ends with a line break, so that only whole lines match."""
    return "\n" + "".join(line.strip() + "\n" for line in text.splitlines())


def line_of(found: re.Match[str]) -> int:
    return found.string.count("\n", 0, found.start()) + 1


def without_blocks(text: str) -> str:
    return BLOCK.sub(lambda block: "\n" * block[0].count("\n"), text)


def anchors(page: Path) -> set[str]:
    """As GitHub makes them: lower case, no punctuation, and a hyphen for each space."""
    headings = HEADING.findall(without_blocks(page.read_text("utf-8")))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def uncompiled_blocks(text: str, sources: list[str]) -> Iterator[tuple[int, str]]:
    folders = " or ".join(COMPILED_FOLDERS)
    for block in BLOCK.finditer(text):
        code = unindented(block["code"])
        if block["language"] in COMPILED_LANGUAGES and not any(code in each for each in sources):
            yield line_of(block), f"no source in {folders} has the lines of this block"


def broken_links(page: Path, text: str) -> Iterator[tuple[int, str]]:
    for link in LINK.finditer(CODE_SPAN.sub("", without_blocks(text))):
        url = urlsplit(link[1])
        if url.scheme:
            continue
        target = page.parent / unquote(url.path) if url.path else page
        if not target.exists():
            yield line_of(link), f"{link[1]} leads to no file"
        elif url.fragment and target.suffix == ".md" and url.fragment not in anchors(target):
            yield line_of(link), f"{link[1]} leads to no heading"


def problems(root: Path) -> Iterator[str]:
    sources = [
        unindented(path.read_text("utf-8"))
        for folder in COMPILED_FOLDERS
        for path in (root / folder).rglob("*")
        if path.suffix in (".c", ".cpp")
    ]
    for page in [root / "README.md", *sorted((root / "docs").rglob("*.md"))]:
        text = page.read_text("utf-8")
        for line, problem in sorted([*uncompiled_blocks(text, sources), *broken_links(page, text)]):
            yield f"{page.relative_to(root)}:{line}: {problem}"


def main(root: str) -> int:
    found = list(problems(Path(root)))
    for line in found:
        print(line)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
