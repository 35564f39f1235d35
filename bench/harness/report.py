"""Turns the benchmark's JSON into Markdown tables, and into plots if asked."""

import argparse
import json
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

OURS = "tilepack"
FAMILY = re.compile(r"(warm|cold)/stage|sweep(/[^/]+){3}|[^/]+")


@dataclass
class Row:
    name: str
    seconds: dict[str, float]
    work: float
    unit: str
    notes: str

    def ratio(self, contender: str) -> float:
        return self.seconds[contender] / self.seconds[OURS]

    def rate(self, contender: str) -> float:
        return self.work / self.seconds[contender] / 1e9


def with_prefix(fields: dict[str, Any], prefix: str) -> dict[str, Any]:
    return {key.removeprefix(prefix): x for key, x in fields.items() if key.startswith(prefix)}


def read_row(fields: dict[str, Any], peers: list[str]) -> Row:
    seconds = with_prefix(fields, "seconds ")
    if theirs := [seconds[peer] for peer in peers if peer in seconds]:
        seconds = {"fastest peer": min(theirs), **seconds}
    work, unit = max((fields["bytes"], "GB/s"), (fields["operations"], "GOP/s"))
    name = fields["name"].partition("/iterations:")[0]
    return Row(name, seconds, work, unit, fields.get("label", ""))


def rivals(rows: list[Row]) -> list[str]:
    names = {name for row in rows for name in row.seconds} - {OURS}
    return sorted(names, key=lambda name: (name != "fastest peer", name.lower()))


def time_text(seconds: float) -> str:
    units = [(1e-6, "ns"), (1e-3, "us"), (float("inf"), "ms")]
    limit, unit = next(each for each in units if seconds < each[0])
    return f"{seconds / min(limit, 1) * 1e3:.4g} {unit}"


def print_table(lines: list[list[str]]) -> None:
    columns = [column for column in zip(*lines, strict=True) if any(column[1:])]
    widths = [max(map(len, column)) for column in columns]
    header, *body = zip(*columns, strict=True)
    for cells in (header, tuple("-" * width for width in widths), *body):
        print("|", " | ".join(map(str.ljust, cells, widths)), "|")
    print()


def print_rows(rows: list[Row]) -> None:
    others = rivals(rows)
    lines = [["row", OURS, rows[0].unit, *others, "notes"]]
    for row in rows:
        rate = f"{row.rate(OURS):.1f}" if row.work else ""
        ratios = [f"{row.ratio(name):.2f}" if name in row.seconds else "" for name in others]
        lines.append([row.name, time_text(row.seconds[OURS]), rate, *ratios, row.notes])
    print_table(lines)


def print_means(family: str, rows: list[Row], peers: list[str]) -> None:
    """For the family, and for each part of it that the next word of the names sets apart."""
    groups = defaultdict(list, {family: rows})
    for row in rows:
        groups[f"{family}/{row.name[len(family) :].split('/')[1]}"].append(row)
    lines = [["rows", "beside", "count", "geometric mean", "worst", "worst row"]]
    for name, group in groups.items():
        if name != family and len(group) in (1, len(rows)):
            continue
        for rival in (each for each in rivals(group) if each not in peers):
            ratios = {row.name: row.ratio(rival) for row in group if rival in row.seconds}
            worst = min(ratios, key=ratios.__getitem__)
            figures = [f"{x:.2f}" for x in (geometric_mean(ratios.values()), ratios[worst])]
            lines.append([name, rival, str(len(ratios)), *figures, worst])
    print_table(lines)


def plot(rows: list[Row], peers: list[str], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 1 + len(rows) / 4), layout="constrained")
    axes = figure.subplots()
    for name in (OURS, *peers, "copy"):
        if ran := [row for row in rows if name in row.seconds]:
            axes.plot([row.rate(name) for row in ran], [row.name for row in ran], "o", label=name)
    axes.set(xlabel=rows[0].unit, xlim=(0, None), ylim=(len(rows), -1))
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="what --benchmark_out wrote")
    parser.add_argument("--plots", type=Path, metavar="DIR", help="draws each family as SVG")
    arguments = parser.parse_args()
    results = json.loads(arguments.results.read_text())
    context = results["context"]
    versions = with_prefix(context, "peer ")
    peers = list(versions)
    families = defaultdict(list)
    for row in (read_row(fields, peers) for fields in results["benchmarks"]):
        families[next(FAMILY.finditer(row.name))[0]].append(row)

    print(f"{context['cpu']}, up to {context['level']}.")
    print("Peers:", "; ".join(map(" ".join, versions.items())) or "none", end=".\n")
    print("A ratio is the other's time over tilepack's: above 1, tilepack is faster.\n")
    for family, rows in families.items():
        print(f"## {family}\n")
        print_rows(rows)
        print_means(family, rows, peers)
        if arguments.plots and rows[0].work:
            arguments.plots.mkdir(parents=True, exist_ok=True)
            plot(rows, peers, arguments.plots / f"{family.replace('/', '-')}.svg")


if __name__ == "__main__":
    main()
