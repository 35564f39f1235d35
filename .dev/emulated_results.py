"""Judges what the commands in an emulated machine printed. What did not run has failed."""

import json
import re
from dataclasses import dataclass
from typing import Literal

END = "=== exit status "  # follows the output of each command


@dataclass(frozen=True)
class Output:
    text: str
    status: int | None  # None if the machine stopped first

    def ending(self) -> str:
        how = "the machine stopped" if self.status is None else f"exit status {self.status}"
        return f"{how}\n{self.text[-2000:]}".strip()


@dataclass(frozen=True)
class Result:
    name: str
    outcome: Literal["passed", "failed", "skipped"]
    reason: str = ""


def sections(text: str, commands: int) -> list[Output]:
    *parts, rest = re.split(rf"{END}(\d+)\n", text)
    ended = [Output(*pair) for pair in zip(parts[::2], map(int, parts[1::2]), strict=True)]
    return [*ended, Output(rest, None), *[Output("", None)] * commands][:commands]


def judge_info(output: Output, level: str) -> Result:
    name = "tilepack info"
    if output.status != 0:
        return Result(name, "failed", output.ending())
    best = json.loads(output.text)["cpu"]["isa"]
    if best != level:
        return Result(name, "failed", f"expected {level}, but it finds {best}")
    return Result(name, "passed")


def judge_verify(output: Output, packs: str, multiplies: str) -> Result:
    """`packs` and `multiplies` list the levels that must have run, lowest first."""
    name = "tilepack verify"
    if output.status != 0:
        return Result(name, "failed", output.ending())
    for noun, levels in (("descriptor", packs), ("product", multiplies)):
        if re.findall(rf"^(\w+): [1-9]\d* {noun}", output.text, re.MULTILINE) != levels.split():
            return Result(name, "failed", f"expected {noun}s at {levels}:\n{output.text}")
    return Result(name, "passed")


def judge_test(output: Output, name: str, is_required: bool) -> Result:
    _, started, rest = output.text.partition(f"[ RUN      ] {name}\n")
    if not started:
        return Result(name, "failed", "it did not start")
    ended = re.search(rf"\[ +(OK|SKIPPED|FAILED) +\] {re.escape(name)}[ ,]", rest)
    if not ended:
        return Result(name, "failed", Output(rest, output.status).ending())
    said = rest[: ended.start()].strip()
    if ended[1] == "OK":
        return Result(name, "passed")
    if ended[1] == "SKIPPED" and not (is_required and "lacks" in said):
        return Result(name, "skipped", said.partition(": Skipped\n")[2] or "no reason given")
    return Result(name, "failed", said)


def judge_tests(output: Output, names: list[str], required: set[str]) -> list[Result]:
    """Of one GoogleTest program. The CPU should lack nothing that the `required` tests need."""
    results = [judge_test(output, name, name in required) for name in names]
    if output.status != 0 and not any(result.outcome == "failed" for result in results):
        results.append(Result(f"the program of {names[0]}", "failed", output.ending()))
    return results
