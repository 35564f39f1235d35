"""Times a PyTorch model with tilepack, beside eager PyTorch and its own int8 and int4 kernels."""

import argparse
import copy
import io
import re
import statistics
from pathlib import Path
from typing import Any

import torch
from contenders import CONTENDERS
from workloads import WORKLOADS, Job

EAGER = "eager f32"
Column = dict[str, float]  # Seconds, by contender.


def race(jobs: dict[str, Job], rounds: int) -> Column:
    """The contenders take turns. The first round only warms them up."""
    times = [{name: job() for name, job in jobs.items()} for _ in range(1 + rounds)][1:]
    return {name: statistics.median(each[name] for each in times) for name in jobs}


def saved_megabytes(model: Any) -> float:
    file = io.BytesIO()
    torch.save(model.state_dict(), file)
    return file.tell() / 1e6


def plot(columns: dict[str, Column], title: str, path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    names = list(next(iter(columns.values())))
    figure = Figure(figsize=(9, 0.9 + len(names) / 5), layout="constrained")
    row = figure.subplots(1, len(columns), sharex=True, sharey=True, squeeze=False)[0]
    colours = ["tab:blue" if name.startswith("tilepack") else "silver" for name in names]
    for axes, (label, seconds) in zip(row, columns.items(), strict=True):
        bars = axes.barh(names, [seconds[EAGER] / seconds[name] for name in names], color=colours)
        axes.bar_label(bars, fmt="%.1f\N{MULTIPLICATION SIGN}", padding=2)
        axes.set(title=label, xticks=[], xmargin=0.15, ylim=(len(names) - 0.5, -0.5))
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.suptitle(title)
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None})


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev models", description=__doc__)
    parser.add_argument("model", choices=WORKLOADS)
    parser.add_argument("--only", default="", metavar="REGEX", help="contenders, besides eager f32")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--batch", type=int, nargs="+", default=[1])
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument(
        "--quality", action="store_true", help="also memory, and perplexity or error"
    )
    parser.add_argument("--plot", type=Path, metavar="SVG")
    arguments = parser.parse_args()
    workload = WORKLOADS[arguments.model]
    eager = workload.model_class.from_pretrained(workload.checkpoint, dtype=torch.float32)
    models = {
        name: make(copy.deepcopy(eager))
        for name, make in CONTENDERS.items()
        if name == EAGER or re.search(arguments.only, name)
    }

    columns: dict[str, Column] = {}
    for batch in arguments.batch:
        jobs = {name: workload.jobs(model, batch) for name, model in models.items()}
        for threads in arguments.threads:
            torch.set_num_threads(threads)
            setting = f"{threads} thread{'s' * (threads > 1)}{f', batch {batch}' * (batch > 1)}"
            for job in jobs[EAGER]:
                label = f"{job}, {setting}"
                columns[label] = race(
                    {name: own[job] for name, own in jobs.items()}, arguments.rounds
                )

    heads = ["", *columns, *(["MB", workload.quality_name] if arguments.quality else [])]
    print("|", " | ".join(heads), "|\n|" + " --- |" * len(heads))
    for name, model in models.items():
        cells = [name]
        for seconds in columns.values():
            speed = f"{seconds[EAGER] / seconds[name]:.2f}\N{MULTIPLICATION SIGN}"
            cells.append(f"{seconds[name] * 1000:.1f} ms" if name == EAGER else speed)
        if arguments.quality:
            cells += [f"{saved_megabytes(model):.0f}", workload.quality(model, eager)]
        print("|", " | ".join(cells), "|", flush=True)
    if arguments.plot:
        plot(
            columns, f"{Path(workload.checkpoint).name}: speed beside eager PyTorch", arguments.plot
        )


if __name__ == "__main__":
    main()
