"""Checks the top-level listing, and what each folder of the library includes.

Usage, from the project's root: check_structure.py FILE...
"""

import posixpath
import re
import sys
from collections.abc import Iterator
from pathlib import Path

TOP_LEVEL = {
    "CHANGELOG.md",
    "CMakeLists.txt",
    "README.md",
    "bench",
    "dev",
    "docs",
    "include",
    "jit",
    "pyproject.toml",
    "src",
    "tests",
}

PUBLIC = "include/tilepack"

# A folder may include itself, these folders, and whatever they may. A job and its generator
# include each other: a plan goes one way, and bytes come back.
USES: dict[str, list[str]] = {
    PUBLIC: [],
    "src/core": [PUBLIC],
    "src/cpu": [PUBLIC],
    "jit/emit": ["src/core"],
    "jit/memory": [PUBLIC],
    "src/cache": ["src/core", "src/cpu", "jit/memory"],
    "jit/pack": ["src/pack", "jit/emit"],
    "jit/gemm": ["src/gemm", "jit/emit"],
    "src/pack": ["src/cache", "jit/pack"],
    "src/gemm": ["src/pack", "jit/gemm"],
    "src/c_api": ["src/gemm"],
    "src/file": [PUBLIC],
    "src/cli": ["src/file"],
    "src/python": [PUBLIC],
}

# A generator only makes bytes, so it does not inherit these from its job.
GENERATORS = {"jit/pack", "jit/gemm"}
RUNS_CODE = {"src/cache", "jit/memory"}

# Headers from outside the project, and who may name them. The first pattern that matches decides.
OUTSIDE: list[tuple[str, str, set[str]]] = [
    ("the standard library", r"[a-z_]+$", set(USES)),
    ("the C header's types", r"std(def|int)\.h$", {PUBLIC}),
    ("Xbyak", r"xbyak", {"jit/emit", "jit/pack", "jit/gemm"}),
    ("cpu_features", r"cpu_features|cpuinfo_", {"src/cpu"}),
    ("a peer", r"oneapi/|dnnl|libxsmm", set()),
    ("the program's libraries", r"CLI/", {"src/cli"}),
    ("the files' libraries", r"nlohmann/|xxhash", {"src/file", "src/cli"}),
    ("Python's libraries", r"nanobind/|numpy/", {"src/python"}),
    ("the floating-point modes", r"xmmintrin", {"src/core"}),
    (
        "the system",
        r"",
        {"src/cpu", "jit/memory", "src/cache", "src/pack", "src/file", "src/cli", "src/python"},
    ),
]

# The one header that may include oneDNN. It is optional, so nothing in the library includes it.
DROP_IN = f"{PUBLIC}/dnnl_compat.hpp"

# The file library's C functions report errors and spell layouts as the core's do.
FILE_C_API = "src/file/c_api.cpp"

INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')


def folder_of(path: str) -> str:
    return "/".join(path.split("/")[:2])


def reachable(folder: str) -> set[str]:
    found = [folder]
    for each in found:
        found += [used for used in USES[each] if used not in found]
    return set(found) - (RUNS_CODE if folder in GENERATORS else set())


def broken_rule(path: str, header: str, quoted: bool) -> str | None:
    folder = folder_of(path)
    if header != posixpath.normpath(header) or header.startswith(("..", "/")):
        return "name it from the project's root"
    if path == DROP_IN and header.startswith("oneapi/dnnl/") and not quoted:
        return None
    if path == FILE_C_API and folder_of(header) == "src/c_api" and quoted:
        return None
    if f"include/{header}" == DROP_IN:
        return "it would make the library depend on oneDNN"
    if header.startswith("tilepack/"):
        return "write public headers as <tilepack/...>" if quoted else None
    if quoted or header.split("/")[0] in TOP_LEVEL:
        allowed = reachable(folder)
        if quoted and folder_of(header) in allowed - {PUBLIC}:
            return None
        forms = [f'"{name}/..."' for name in sorted(allowed - {PUBLIC})]
        return f"of the project, {folder} may include only {', '.join(['<tilepack/...>', *forms])}"
    name, users = next((name, users) for name, start, users in OUTSIDE if re.match(start, header))
    return None if folder in users else f"{folder} may not include {name}"


def problems(path: str, text: str) -> Iterator[str]:
    top = path.split("/")[0]
    if top not in TOP_LEVEL and not top.startswith("."):
        yield f"{path}: the top level holds only dot files and {', '.join(sorted(TOP_LEVEL))}"
    if top not in ("include", "src", "jit") or path.endswith(
        (".txt", ".cmake", ".in", ".md", ".py", ".pyi", ".typed")
    ):
        return
    if folder_of(path) not in USES:
        yield f"{path}: no rule covers its folder; add one to {Path(__file__).name}"
        return
    for number, line in enumerate(text.splitlines(), 1):
        found = INCLUDE.match(line)
        if found and (rule := broken_rule(path, found[2], quoted=found[1] == '"')):
            yield f"{path}:{number}: includes {found[2]}; {rule}"


def main(paths: list[str]) -> int:
    found = [line for path in paths for line in problems(path, Path(path).read_text("latin-1"))]
    for line in found:
        print(line)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
