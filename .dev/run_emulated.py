"""Runs the native tests and `tilepack verify` on Bochs's models of four Intel CPUs."""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

import bochs
from emulated_results import END, Result, judge_info, judge_tests, judge_verify, sections


@dataclass(frozen=True)
class Model:
    cpu: str  # in Bochs's configuration
    level: str  # its best
    packs: str  # the levels at which `tilepack verify` must pack, and no other
    multiplies: str  # likewise
    has_every_form: bool = False  # of the simulator's, so they are compared here


# The longest run comes first. Linux does not boot with the AMX of Debian's Bochs.
MODELS = {
    "sapphire-rapids": Model(
        'model=sapphire_rapids, exclude_features="amx amx_int8 amx_bf16"',
        "avx512_bf16",
        packs="avx2 avx512 avx512_bf16",
        multiplies="avx2 avx2_vnni avx512 avx512_vnni avx512_bf16",
        has_every_form=True,
    ),
    "skylake-x": Model("model=corei7_skylake_x", "avx512", "avx2 avx512", "avx2 avx512"),
    "ice-lake": Model(
        "model=corei7_icelake_u", "avx512_vnni", "avx2 avx512", "avx2 avx512 avx512_vnni"
    ),
    "arrow-lake": Model("model=arrow_lake", "avx2_vnni", "avx2", "avx2 avx2_vnni"),
}

# In ctest's names. Any host can compare the forms that are left out.
NATIVE = r"\bnative\."
COMPARES_FORMS = r"^SimulatorMatchesHardware\.(?!GeneralAndAvx2|Bmi2|Fma)"
# Only the sample's time depends on these words: the first line's tests are long at any interval,
# and the others run the same kernels as tests that stay.
SLOW = (
    r"Large|EveryValue|SeveralBlocks|Threads|KernelCode|UpTo70|ScaledValues"
    r"|Presets|Cache\.|FloatModes|VerifyOption|AnyStage|AnyScales|AnyCall\.(?!Equals)|InRanges"
    r"|Activations|GatesC|FewRowsBy|DocumentedBounds|OddNumberApart|SelfCheckPasses"
)


@dataclass(frozen=True)
class Depth:
    interval: int  # a sweep takes one case in this many
    trials: int  # of each AVX-512 form at each width
    verify_cases: int  # 0 leaves it out
    limit_seconds: int  # for one model; several times what it takes, so only a hang reaches it


SAMPLE = Depth(interval=240, trials=1, verify_cases=6, limit_seconds=600)
FULL = Depth(interval=24, trials=8, verify_cases=200, limit_seconds=3600)


@dataclass(frozen=True)
class Test:
    name: str  # in ctest
    command: list[str]
    needs: list[str]  # fixtures
    sets_up: list[str]

    @property
    def gtest_name(self) -> str:
        return self.command[1].removeprefix("--gtest_filter=")


def list_tests(build: Path) -> list[Test]:
    listing = subprocess.check_output(["ctest", "--show-only=json-v1"], cwd=build)
    tests = []
    for test in json.loads(listing)["tests"]:
        properties = {each["name"]: each["value"] for each in test.get("properties", [])}
        needs, sets_up = (properties.get(f"FIXTURES_{key}", []) for key in ("REQUIRED", "SETUP"))
        tests.append(Test(test["name"], test.get("command", []), needs, sets_up))
    return tests


def is_at_level(test: Test, model: Model) -> bool:
    if re.search(COMPARES_FORMS, test.name):
        return model.has_every_form
    return test.name.endswith(f"/{model.level}")


def passes_filter(name: str, gtest_filter: str) -> bool:
    def matches(patterns: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in patterns.split(":"))

    wanted, _, unwanted = gtest_filter.partition("-")
    return matches(wanted or "*") and not matches(unwanted)


def choose(tests: list[Test], model: Model, full: bool, gtest_filter: str | None) -> list[Test]:
    """A test of another level is left to that level's model, unless the filter has a slash."""

    def is_chosen(test: Test) -> bool:
        at_level = is_at_level(test, model)
        takes_any_level = "/" not in test.name and bool(re.search(NATIVE, test.name))
        if gtest_filter is not None:
            suits = at_level or takes_any_level or "/" in gtest_filter
            return suits and passes_filter(test.gtest_name, gtest_filter)
        if full:
            return at_level or takes_any_level
        return at_level and not re.search(SLOW, test.name)

    return [t for t in tests if re.search(f"{NATIVE}|{COMPARES_FORMS}", t.name) and is_chosen(t)]


def set_up_fixtures(tests: list[Test], needed: set[str]) -> dict[str, Path]:
    """Runs them on the host. Each writes to its last argument, which the guest then gets."""
    paths: dict[str, Path] = {}
    for test in tests:
        if needed.intersection(test.sets_up):
            subprocess.run(test.command, check=True)
            paths |= dict.fromkeys(test.sets_up, Path(test.command[-1]))
    return paths


def script(commands: list[list[str]], depth: Depth) -> str:
    lines = [
        "export GTEST_COLOR=no",
        f"export TILEPACK_TEST_INTERVAL={depth.interval} TILEPACK_TEST_BOCHS_TRIALS={depth.trials}",
        *(f'{shlex.join(command)}; echo "{END}$?"' for command in commands),
    ]
    return "\n".join(lines)


def run_model(
    name: str, depth: Depth, tests: list[Test], data: set[Path], build: Path, emulator: Path
) -> list[Result]:
    model, tilepack = MODELS[name], str(build / "tilepack")
    # A process for each program, not each test: starting one is slow there.
    programs: dict[str, list[str]] = {}
    for test in tests:
        programs.setdefault(test.command[0], []).append(test.gtest_name)
    commands = [[tilepack, "info", "--json"]]
    commands += [[path, f"--gtest_filter={':'.join(names)}"] for path, names in programs.items()]
    if depth.verify_cases:
        commands.append([tilepack, "verify", "--cases", str(depth.verify_cases)])

    logs = build / "emulated" / name
    logs.mkdir(parents=True, exist_ok=True)
    files = [*{Path(command[0]) for command in commands}, *data]
    start = time.monotonic()
    text = bochs.run(emulator, model.cpu, script(commands, depth), files, logs, depth.limit_seconds)
    outputs = iter(sections(text, len(commands)))

    level = judge_info(next(outputs), model.level)
    required = {test.gtest_name for test in tests if is_at_level(test, model)}
    tested = [r for names in programs.values() for r in judge_tests(next(outputs), names, required)]
    results = [
        level,
        *tested,
        *(judge_verify(output, model.packs, model.multiplies) for output in outputs),
    ]
    report(f"{name} at {model.level}, {time.monotonic() - start:.0f} s", results, logs)
    return results


def totals(results: list[Result]) -> str:
    counts = Counter(result.outcome for result in results)
    return f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped"


def report(title: str, results: list[Result], logs: Path) -> None:
    lines = [f"{title}: {totals(results)}"]
    lines += [f"  {r.name} {r.outcome}: {r.reason}" for r in results if r.outcome != "passed"]
    if any(result.outcome == "failed" for result in results):
        lines.append(f"  The guest's output and the logs are in {logs}")
    print("\n".join(lines), flush=True)


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is less than 1")
    return int(text)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="./dev test --emulated", description=__doc__)
    add = parser.add_argument
    add("--build", type=Path, required=True, help=argparse.SUPPRESS)
    add("--emulator", type=Path, required=True, help=argparse.SUPPRESS)
    add("--full", action="store_true", help="more tests than the sample, and more cases of each")
    add("--model", action="append", choices=MODELS, help="only this one; may be repeated")
    add("--filter", help="only the tests that match this GoogleTest filter")
    add("--interval", type=positive, metavar="N", help="take one case in N of each sweep")
    add("--limit", type=positive, metavar="SECONDS", help="the time limit for each model")
    add("-j", type=positive, default=os.cpu_count(), metavar="N", help="emulators at a time")
    return parser


def main() -> int:
    parser = make_parser()
    options = parser.parse_args()
    build, emulator = options.build.resolve(), options.emulator.resolve()
    usual = FULL if options.full else SAMPLE
    depth = replace(
        usual,
        interval=options.interval or usual.interval,
        limit_seconds=options.limit or usual.limit_seconds,
        verify_cases=usual.verify_cases if options.filter is None else 0,
    )

    tests = list_tests(build)
    plan = {}
    for name in options.model or MODELS:
        level = MODELS[name].level
        chosen = choose(tests, MODELS[name], options.full, options.filter)
        if options.filter is None and not any(test.name.endswith(f"/{level}") for test in chosen):
            parser.error(f"the build has no native test whose name ends in /{level}")
        if chosen:
            plan[name] = chosen
    if not plan:
        parser.error(f"no test matches '{options.filter}'; try a filter such as 'Suite.*'")
    needs = {name: {each for test in plan[name] for each in test.needs} for name in plan}
    fixtures = set_up_fixtures(tests, set().union(*needs.values()))

    def run(name: str) -> list[Result]:
        data = {fixtures[each] for each in needs[name]}
        return run_model(name, depth, plan[name], data, build, emulator)

    print(f"Emulating {', '.join(plan)}", flush=True)
    with ThreadPoolExecutor(options.j) as pool:
        results = [result for results in pool.map(run, plan) for result in results]
    print(totals(results))
    return 1 if any(result.outcome == "failed" for result in results) else 0


if __name__ == "__main__":
    sys.exit(main())
