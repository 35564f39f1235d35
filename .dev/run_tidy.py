"""Runs every check of clang-tidy on each source, on every core.

Usage: run_tidy.py BUILD_DIR SOURCE...

Most of a run's time goes in walking the standard headers, however short the source. So the sources
of one target and folder are joined, and most checks run once on the whole. They are joined as text
and not included, because some checks look only at the main file.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

# From LLVM 22 on it skips system headers, which makes it three times as fast.
TIDY = shutil.which("clang-tidy-22") or "clang-tidy"

COMPILER = shutil.which("clang++-22") if TIDY.endswith("-22") else None

# Parsing these took most of the time. Every build but the lint's still compiles without them.
STANDARD_HEADERS = "algorithm cmath functional map memory mutex optional random sstream vector"
HEADERS_BY_FOLDER = {
    "jit/": "xbyak/xbyak.h",
    "src/cli/": "filesystem nlohmann/json.hpp",
    "": "",
}

# What these find in a source depends on the rest of the file, so they see each source alone. That
# run also shows that it compiles without the headers and names of its neighbours.
CHECKED_ALONE = (
    "clang-analyzer-*",
    "misc-new-delete-overloads",
    "misc-unused-alias-decls",
    "misc-unused-using-decls",
    "readability-duplicate-include",
)

Prelude = tuple[str, tuple[str, ...]]


@dataclass(frozen=True)
class Group:
    """What sources must have in common to be joined."""

    folder: Path
    target: str
    flags: tuple[str, ...]


def group_of(source: Path, command: str) -> Group:
    words = shlex.split(command)
    output = words.index("-o")
    target = words[output + 1].partition(".dir/")[0]
    return Group(source.parent, target, tuple(words[1:output]))


def prelude_of(group: Group) -> Prelude:
    """The headers to precompile for a group, and those of its flags that they must share."""
    relative = os.path.relpath(group.folder) + "/"
    extra = next(names for start, names in HEADERS_BY_FOLDER.items() if relative.startswith(start))
    shared = ("-std=", "-O", "-fPI", "-fvisibility", "-fopenmp", "-pthread", "-DGTEST", "-DNDEBUG")
    if any(flag.startswith("-DGTEST") for flag in group.flags):
        extra += " gmock/gmock.h"
    shared_flags = (*shared, "-DXbyak", "-DXBYAK") if "xbyak" in extra else shared
    flags = tuple(flag for flag in group.flags if flag.startswith(shared_flags))
    return f"{STANDARD_HEADERS} {extra}", flags


def precompile(prelude: Prelude, header: Path) -> list[str]:
    """Returns the flags that use it."""
    if COMPILER is None:
        return []
    names, flags = prelude
    header.write_text("".join(f"#include <{name}>\n" for name in names.split()))
    output = f"{header}.pch"
    subprocess.run(
        [COMPILER, *flags, "-fpch-instantiate-templates", header, "-o", output], check=True
    )
    return ["-include-pch", output]


def tidy(source: Path, flags: list[str], *options: str) -> str:
    """Returns what it finds, which is empty if the source is clean."""
    command = [TIDY, "--quiet", *options, str(source), "--", *flags]
    run = subprocess.run(command, capture_output=True, text=True)
    if run.returncode == 0:
        return ""
    return run.stdout or run.stderr or f"{source}: clang-tidy ended with {run.returncode}\n"


def tidy_joined(sources: list[Path], flags: list[str]) -> str:
    folder = sources[0].parent
    with tempfile.TemporaryDirectory() as scratch:
        # Under the same path and the same .clang-tidy files as the sources.
        joined = Path(f"{scratch}{folder}", f"joined{sources[0].suffix}")
        joined.parent.mkdir(parents=True)
        joined.write_bytes(b"\n".join(source.read_bytes() for source in sources))
        for parent in sources[0].parents:
            if (parent / ".clang-tidy").exists():
                shutil.copy(parent / ".clang-tidy", f"{scratch}{parent}")
        others = ",".join(f"-{pattern}" for pattern in CHECKED_ALONE)
        # The compiler's own warnings count where each source is alone.
        return tidy(joined, [*flags, "-Wno-error"], f"--checks={others}")


def checks_to_run_alone(source: Path) -> str:
    """Those of CHECKED_ALONE that the source's .clang-tidy enables."""
    listing = subprocess.check_output([TIDY, "--list-checks", source, "--"], text=True)
    alone = [name for name in listing.split() if any(fnmatch(name, each) for each in CHECKED_ALONE)]
    return ",".join(["-*", *alone])


def count_clean(sources: list[Path], flags: list[str]) -> int:
    options = []
    if len(sources) > 1:
        # Halving ends at the file that has the fault, or parts two files whose names clash.
        if tidy_joined(sources, flags):
            middle = len(sources) // 2
            return count_clean(sources[:middle], flags) + count_clean(sources[middle:], flags)
        options = [f"--checks={checks_to_run_alone(sources[0])}"]
    findings = [tidy(source, flags, *options) for source in sources]
    print("".join(findings), end="", flush=True)
    return findings.count("")


def main(build_dir: str, names: list[str]) -> int:
    # One entry a source, though several targets may compile it.
    entries = json.loads(Path(build_dir, "compile_commands.json").read_text())
    built = {Path(entry["file"]).resolve(): entry for entry in entries}

    sources = {Path(name).resolve() for name in names}
    status = 0
    for source in sorted(sources - built.keys()):
        if source.match("bench/peers/*.cpp") or source.match("tests/onednn/*.cpp"):
            print(f"{source}: not checked, since its peer is not installed")
        else:
            print(f"{source}: no CMake target compiles it, so it cannot be checked")
            status = 1

    groups: dict[Group, list[Path]] = {}
    for source in sorted(sources & built.keys()):
        groups.setdefault(group_of(source, built[source]["command"]), []).append(source)

    # The largest first, so that no core is left with a long one at the end.
    queue = sorted(groups, key=lambda group: -len(groups[group]))
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(cores) as pool:
        cpp = [group for group in queue for source in groups[group] if source.suffix == ".cpp"]
        preludes = [prelude_of(group) for group in cpp]
        shared = [each for each in dict.fromkeys(preludes) if preludes.count(each) > 2]
        headers = [Path(scratch, f"prelude{number}.hpp") for number in range(len(shared))]
        uses = dict(zip(shared, pool.map(precompile, shared, headers), strict=True))
        flags = [[*group.flags, *uses.get(prelude_of(group), [])] for group in queue]
        clean = sum(pool.map(count_clean, [groups[group] for group in queue], flags))
    checked = sum(map(len, groups.values()))
    print(f"{clean} of {checked} sources are clean")
    return status if clean == checked else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
