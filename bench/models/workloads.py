"""The models, what is timed on each, and how its quality is judged."""

import copy
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pydoc_data.topics import topics
from typing import Any

import torch
import transformers

Job = Callable[[], float]  # Runs once, and returns its seconds.
PROMPT_TOKENS = 128


@dataclass(frozen=True)
class Workload:
    checkpoint: str
    model_class: Any
    jobs: Callable[[Any, int], dict[str, Job]]  # Of a model and a batch size.
    quality_name: str
    quality: Callable[[Any, Any], str]  # Of a model, beside the eager one.


def tokens_of(model: Any, rows: int, length: int) -> Any:
    """From Python's language reference, which every Python has."""
    text = " ".join(topics[name] for name in ("execmodel", "objects", "types"))
    tokenizer = transformers.AutoTokenizer.from_pretrained(model.name_or_path)
    ids = tokenizer(" ".join(text.split()), return_tensors="pt", verbose=False).input_ids[0]
    return ids[: rows * length].view(rows, length)


def timed(work: Callable[[], object], repeats: int = 1) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        work()
    return (time.perf_counter() - start) / repeats


def decoder_jobs(model: Any, batch: int) -> dict[str, Job]:
    prompt = tokens_of(model, batch, PROMPT_TOKENS)
    cache = model(prompt[:1], logits_to_keep=1).cache
    cache.batch_repeat_interleave(batch)

    def decode() -> float:
        growing = copy.deepcopy(cache)
        return timed(lambda: model(prompt[:, :1], cache=growing), repeats=4)

    return {"a token": decode, "a prompt": lambda: timed(lambda: model(prompt, logits_to_keep=1))}


def perplexity(model: Any, eager: Any) -> str:
    windows = tokens_of(model, 4, 512).split(1)
    loss = sum(model(each, labels=each).loss.item() for each in windows) / len(windows)
    ours, theirs = (
        each.generate(windows[0][:, :32], max_new_tokens=32, do_sample=False)
        for each in (model, eager)
    )
    return f"{math.exp(loss):.2f}{', same tokens' if torch.equal(ours, theirs) else ''}"


def encode_text(model: Any, batch: int) -> Callable[[], Any]:
    tokens = tokens_of(model, batch, PROMPT_TOKENS)
    return lambda: model(tokens).last_hidden_state


def transcribe(model: Any, batch: int) -> Callable[[], Any]:
    """30 seconds of noise through the encoder, and 24 given tokens through the decoder."""
    sound = torch.randn(batch, 80, 3000, generator=torch.Generator().manual_seed(1)) / 4
    tokens = tokens_of(model, batch, 24)

    def run() -> Any:
        encoded, cache = model.model.encoder(sound.to(model.dtype)), None
        for token in tokens.split(1, dim=1):
            step = model(encoder_outputs=encoded, decoder_input_ids=token, cache=cache)
            cache = step.cache
        return step.logits

    return run


def one_pass(
    checkpoint: str, model_class: Any, make: Callable[[Any, int], Callable[[], Any]]
) -> Workload:
    def jobs(model: Any, batch: int) -> dict[str, Job]:
        work = make(model, batch)
        return {"a pass": lambda: timed(work)}

    def error(model: Any, eager: Any) -> str:
        ours, theirs = make(model, 1)(), make(eager, 1)()
        return f"{(ours - theirs).norm() / theirs.norm():.2g}"

    return Workload(checkpoint, model_class, jobs, "relative error", error)


WORKLOADS = {
    "smollm2": Workload(
        "HuggingFaceTB/SmolLM2-135M",
        transformers.AutoModelForCausalLM,
        decoder_jobs,
        "perplexity",
        perplexity,
    ),
    "bert": one_pass("google-bert/bert-base-uncased", transformers.AutoModel, encode_text),
    "whisper": one_pass("openai/whisper-tiny", transformers.AutoModelForSpeechSeq2Seq, transcribe),
}
