"""Greedy decoding, and how far one model's strays from another's."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from model import Floats, Gpt2, KvCache


@dataclass(frozen=True)
class Decoding:
    tokens: list[int]
    logits: Floats  # A row for each of the tokens.
    seconds: list[float]  # Likewise. The first token's time is that of the whole prompt.


def decode(model: Gpt2, prompt: Sequence[int], count: int, forced: Sequence[int] = ()) -> Decoding:
    """Chooses `count` tokens. With `forced`, the model is fed those in place of its choices."""
    cache = KvCache(model.config, len(prompt) + count)
    tokens, logits, seconds = [], [], []
    fed = prompt
    for step in range(count):
        start = time.perf_counter()
        logits.append(model.next_logits(fed, cache))
        tokens.append(int(logits[-1].argmax()))
        seconds.append(time.perf_counter() - start)
        fed = [forced[step] if forced else tokens[-1]]
    return Decoding(tokens, np.stack(logits), seconds)


def logit_difference(model: Gpt2, prompt: Sequence[int], reference: Decoding) -> float:
    """The largest difference in a logit between `model` and `reference`."""
    # Fed its own tokens, a model that once chose differently would be scoring another text.
    logits = decode(model, prompt, len(reference.tokens), forced=reference.tokens).logits
    return float(np.abs(logits - reference.logits).max())
