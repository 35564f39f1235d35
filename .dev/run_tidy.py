"""Runs clang-tidy once on each source, on every core.

Usage: run_tidy.py BUILD_DIR SOURCE...
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# From LLVM 22 on it skips system headers, which makes it three times as fast.
TIDY = shutil.which("clang-tidy-22") or "clang-tidy"


def is_clean(source: Path, database_dir: str) -> bool:
    command = [TIDY, "--quiet", "-p", database_dir, str(source)]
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
        clean = sum(pool.map(lambda source: is_clean(source, database_dir), queue))
    print(f"{clean} of {len(queue)} sources are clean")
    return status if clean == len(queue) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
