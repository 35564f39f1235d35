"""Runs clang-tidy once on each source, on every core.

Usage: run_tidy.py BUILD_DIR SOURCE...
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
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

Prelude = tuple[str, tuple[str, ...]]


def prelude_of(source: Path, command: str) -> Prelude:
    """The headers to precompile for a source, and those of its flags that they must share."""
    relative = os.path.relpath(source)
    extra = next(names for start, names in HEADERS_BY_FOLDER.items() if relative.startswith(start))
    shared = ("-std=", "-O", "-fPI", "-fvisibility", "-fopenmp", "-pthread", "-DGTEST", "-DNDEBUG")
    if "-DGTEST" in command:
        extra += " gmock/gmock.h"
    shared_flags = (*shared, "-DXbyak", "-DXBYAK") if "xbyak" in extra else shared
    flags = tuple(flag for flag in shlex.split(command) if flag.startswith(shared_flags))
    return f"{STANDARD_HEADERS} {extra}", flags


def precompile(prelude: Prelude, header: Path) -> list[str]:
    """Returns the arguments that make clang-tidy use it."""
    if COMPILER is None:
        return []
    names, flags = prelude
    header.write_text("".join(f"#include <{name}>\n" for name in names.split()))
    output = f"{header}.pch"
    subprocess.run(
        [COMPILER, *flags, "-fpch-instantiate-templates", header, "-o", output], check=True
    )
    return ["--extra-arg=-include-pch", f"--extra-arg={output}"]


def is_clean(source: Path, arguments: list[str]) -> bool:
    command = [TIDY, "--quiet", *arguments, str(source)]
    run = subprocess.run(command, capture_output=True, text=True)
    if run.returncode != 0:
        print(run.stdout or run.stderr, end="", flush=True)
    return run.returncode == 0


def main(build_dir: str, names: list[str]) -> int:
    # One entry a source: clang-tidy would check it again for each target that compiles it.
    entries = json.loads(Path(build_dir, "compile_commands.json").read_text())
    built = {Path(entry["file"]).resolve(): entry for entry in entries}

    sources = {Path(name).resolve() for name in names}
    status = 0
    for source in sorted(sources - built.keys()):
        if source.match("bench/peer_*.cpp") or source.match("tests/onednn/*.cpp"):
            print(f"{source}: not checked, since its peer is not installed")
        else:
            print(f"{source}: no CMake target compiles it, so it cannot be checked")
            status = 1

    # The largest first, so that no core is left with a long one at the end.
    queue = sorted(sources & built.keys(), key=lambda source: -source.stat().st_size)
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as database_dir, ThreadPoolExecutor(cores) as pool:
        Path(database_dir, "compile_commands.json").write_text(json.dumps(list(built.values())))
        preludes = [prelude_of(source, built[source]["command"]) for source in queue]
        shared = [each for each in dict.fromkeys(preludes) if preludes.count(each) > 2]
        headers = [Path(database_dir, f"prelude{number}.hpp") for number in range(len(shared))]
        uses = dict(zip(shared, pool.map(precompile, shared, headers), strict=True))
        arguments = [["-p", database_dir, *uses.get(each, [])] for each in preludes]
        clean = sum(pool.map(is_clean, queue, arguments))
    print(f"{clean} of {len(queue)} sources are clean")
    return status if clean == len(queue) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
