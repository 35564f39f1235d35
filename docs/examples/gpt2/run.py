"""Runs GPT-2 with its linear layers multiplied by tilepack, and compares it with NumPy alone.

The exit status is 1 if, in f32, the logits differ by more than the bound or the tokens differ.
"""

import argparse
import statistics
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import checkpoint
import tilepack
from checkpoint import InputError, blaming
from decoding import Decoding, decode, logit_difference
from model import Config, Gpt2, Tensors, linear_layers, numpy_model
from packed_file import read_packed_file
from threadpoolctl import threadpool_info, threadpool_limits  # type: ignore[import-untyped]
from tokenizers import CompiledTokenizer

F32_BOUND = 2e-5  # On the largest difference in a logit, over the largest magnitude of one.


def parse_arguments(words: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev gpt2",
        description=__doc__,
        epilog="example: ./dev gpt2 --prompt 'Once upon a time' --tokens 40",
    )
    parser.add_argument(
        "--prompt",
        default="Alan Turing was a mathematician who",
        help="the text to continue (default: %(default)r)",
    )
    parser.add_argument(
        "--tokens", type=int, default=20, help="how many to generate (default: %(default)s)"
    )
    parser.add_argument(
        "--model",
        default="distilbert/distilgpt2",
        help="a folder with config.json, tokenizer.json and model.safetensors, or else a name on"
        " the Hugging Face Hub (default: %(default)s)",
    )
    parser.add_argument(
        "--packed",
        type=Path,
        metavar="FILE",
        help="take tilepack's weights from this file, which `tilepack pack --order k_by_n` made of"
        " the model, instead of packing them here in f32 and in bf16",
    )
    parser.add_argument(
        "--rounds", type=int, default=3, help="how often each is timed (default: %(default)s)"
    )
    parser.add_argument(
        "--library",
        default="libtilepack.so",
        metavar="FILE",
        help="the shared library (default: the one that ./dev builds, or without ./dev the"
        " installed %(default)s)",
    )
    arguments = parser.parse_args(words)
    for name in ("tokens", "rounds"):
        if (value := getattr(arguments, name)) < 1:
            parser.error(f"--{name} is {value}, but must be 1 or more")
    return arguments


def encode_prompt(tokenizer: CompiledTokenizer, text: str, count: int, config: Config) -> list[int]:
    with blaming("--prompt is not valid UTF-8"):
        text.encode()
    prompt = tokenizer.encode(text, padding=None, truncation=None).ids
    if not prompt:
        raise InputError("--prompt has no tokens, but the model needs at least one to continue")
    if len(prompt) + count > config.n_positions:
        raise InputError(
            f"--prompt has {len(prompt)} tokens and --tokens is {count}, but together they must"
            f" fit the model's context of {config.n_positions}"
        )
    if max(prompt) >= config.vocab_size:
        raise InputError(f"--prompt has token {max(prompt)}, but vocab_size is {config.vocab_size}")
    return prompt


def tilepack_model(
    library: tilepack.Library,
    config: Config,
    type_name: str,
    plain: Tensors,
    packed: Mapping[str, tilepack.PackedMatrix],
) -> Gpt2:
    """Packs, as `type_name`, the weights that are not in `packed` already."""
    layout = library.preferred_layout(type_name)
    linears = {}
    for layer in linear_layers(config):
        with blaming(layer.weight):
            weight = packed.get(layer.weight)
            weight = weight or library.pack(plain[layer.weight], layer.order, layout)
            bias = plain[layer.bias] if layer.bias else None
            linears[layer.weight] = tilepack.Gemm(library, weight, bias)
    isas = sorted({gemm.selected_isa() for gemm in linears.values()})
    from_file = f", {len(packed)} of them as the file holds them" if packed else ""
    print(f"tilepack {type_name}: {len(linears)} linear layers on {' and '.join(isas)}{from_file}")
    return Gpt2(config, plain, linears)


def print_speed(name: str, rounds: Sequence[Decoding]) -> None:
    first = statistics.median(run.seconds[0] for run in rounds)
    later = statistics.median(sum(run.seconds[1:]) for run in rounds)
    rate = f", then {(len(rounds[0].tokens) - 1) / later:.1f} tokens a second" if later else ""
    print(f"  {name:5} first token in {1000 * first:.1f} ms{rate}")


def compare(
    models: Mapping[str, Gpt2], prompt: list[int], count: int, tokenizer: CompiledTokenizer
) -> list[str]:
    """Prints what each model makes of `prompt`, and returns the checks that failed."""

    def text(run: Decoding) -> str:
        return repr(tokenizer.decode(run.tokens, skip_special_tokens=False))

    reference = decode(models["NumPy"], prompt, count)
    print(f"\nNumPy continues the prompt's {len(prompt)} tokens with\n  {text(reference)}")
    magnitude = abs(reference.logits).max()
    failures = []
    for name in tilepack.TYPES:
        if name not in models:
            continue
        run = decode(models[name], prompt, count)
        difference = logit_difference(models[name], prompt, reference)
        error = difference / magnitude
        is_same = run.tokens == reference.tokens
        tokens = f"the same {count} tokens" if is_same else f"other tokens\n  {text(run)}"
        print(f"{name}: logit error {error:.1e} ({difference:.2g} in {magnitude:.0f}), {tokens}")
        if name == "f32" and not error <= F32_BOUND:  # A NaN fails too.
            failures.append(f"the logit error in f32 is {error:.1e}; the bound is {F32_BOUND:.0e}")
        if name == "f32" and not is_same:
            failures.append("the tokens in f32 are not NumPy's")
    return failures


def time_in_turns(models: Mapping[str, Gpt2], prompt: list[int], count: int, rounds: int) -> None:
    runs: dict[str, list[Decoding]] = {name: [] for name in models}
    for _ in range(rounds):
        for name, model in models.items():
            runs[name].append(decode(model, prompt, count))
    pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    blas = ", ".join(f"{pool['internal_api']} {pool['version']}" for pool in pools) or "unknown"
    print(f"\nMedians of {rounds} on one thread; NumPy's BLAS is {blas}")
    for name in models:
        print_speed(name, runs[name])


def run_example(arguments: argparse.Namespace) -> list[str]:
    with blaming("--library"):
        library = tilepack.Library(arguments.library)
    config = checkpoint.read_config(checkpoint.locate(arguments.model, "config.json"))
    tokenizer = checkpoint.read_tokenizer(checkpoint.locate(arguments.model, "tokenizer.json"))
    prompt = encode_prompt(tokenizer, arguments.prompt, arguments.tokens, config)

    models = {}
    if arguments.packed:  # First, so that a bad file is refused before the large download.
        file = read_packed_file(library, arguments.packed, config)
        with blaming(arguments.packed):
            model = tilepack_model(library, config, file.type_name, file.plain, file.packed)
        models[file.type_name] = model
    weights = checkpoint.locate(arguments.model, "model.safetensors")
    tensors = checkpoint.read_tensors(weights, config)
    if not arguments.packed:
        for name in tilepack.TYPES:
            models[name] = tilepack_model(library, config, name, tensors, {})
    models = {"NumPy": numpy_model(config, tensors), **models}

    with threadpool_limits(1):  # tilepack starts no thread, so NumPy gets one too.
        failures = compare(models, prompt, arguments.tokens, tokenizer)
        time_in_turns(models, prompt, arguments.tokens, arguments.rounds)
    return failures


def main(words: Sequence[str]) -> int:
    try:
        failures = run_example(parse_arguments(words))
    except (InputError, tilepack.Error) as error:
        failures = [str(error)]
    for failure in failures:
        print(f"gpt2: {failure}", file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
