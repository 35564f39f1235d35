"""GPT-2 in NumPy. Its linear layers come from outside, so that any library can multiply them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Tensors = Mapping[str, Floats]
Linear = Callable[[Floats], Floats]  # From [M, K] to [M, N], for any M.

EMBEDDING = "wte.weight"
POSITIONS = "wpe.weight"


@dataclass(frozen=True)
class Config:
    """The fields have the names that config.json gives them."""

    vocab_size: int
    n_positions: int
    n_embd: int
    n_head: int
    n_layer: int
    n_inner: int
    layer_norm_epsilon: float


@dataclass(frozen=True)
class Layer:
    """Where a checkpoint keeps a linear layer."""

    weight: str
    bias: str | None
    k: int
    n: int
    order: str  # "k_by_n" or "n_by_k"


def linear_layers(config: Config) -> list[Layer]:
    width, inner = config.n_embd, config.n_inner
    parts = {
        "attn.c_attn": (width, 3 * width),
        "attn.c_proj": (width, width),
        "mlp.c_fc": (width, inner),
        "mlp.c_proj": (inner, width),
    }
    in_blocks = [
        Layer(f"h.{block}.{part}.weight", f"h.{block}.{part}.bias", k, n, "k_by_n")
        for block in range(config.n_layer)
        for part, (k, n) in parts.items()
    ]
    # The head has no weight of its own: it multiplies by the table that tokens are looked up in.
    return [*in_blocks, Layer(EMBEDDING, None, width, config.vocab_size, "n_by_k")]


def tensor_shapes(config: Config) -> dict[str, tuple[int, ...]]:
    """All that the model reads. Checkpoints hold more, such as each block's causal mask."""
    shapes: dict[str, tuple[int, ...]] = {POSITIONS: (config.n_positions, config.n_embd)}
    norms = [f"h.{block}.{norm}" for block in range(config.n_layer) for norm in ("ln_1", "ln_2")]
    for norm in [*norms, "ln_f"]:
        shapes[f"{norm}.weight"] = shapes[f"{norm}.bias"] = (config.n_embd,)
    for layer in linear_layers(config):
        shapes[layer.weight] = (layer.k, layer.n) if layer.order == "k_by_n" else (layer.n, layer.k)
        if layer.bias:
            shapes[layer.bias] = (layer.n,)
    return shapes


def gelu(x: Floats) -> Floats:
    result: Floats = 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))
    return result


def softmax(x: Floats) -> Floats:
    powers = np.exp(x - x.max(axis=-1, keepdims=True))
    result: Floats = powers / powers.sum(axis=-1, keepdims=True)
    return result


class KvCache:
    """The keys and values of the first `length` tokens, as [block, head, token, channel]."""

    def __init__(self, config: Config, capacity: int) -> None:
        shape = (config.n_layer, config.n_head, capacity, config.n_embd // config.n_head)
        self.keys: Floats = np.empty(shape, np.float32)
        self.values: Floats = np.empty(shape, np.float32)
        self.length = 0


@dataclass(frozen=True)
class Gpt2:
    config: Config
    tensors: Tensors
    linears: Mapping[str, Linear]  # By the name of the weight.

    def next_logits(self, tokens: Sequence[int], cache: KvCache) -> Floats:
        """Appends `tokens` to those in `cache`, and scores each token that could follow."""
        positions = slice(cache.length, cache.length + len(tokens))
        x = self.tensors[EMBEDDING][list(tokens)] + self.tensors[POSITIONS][positions]
        for block in range(self.config.n_layer):
            x += self._attend(block, self._normalize(f"h.{block}.ln_1", x), cache)
            x += self._feed_forward(block, self._normalize(f"h.{block}.ln_2", x))
        cache.length += len(tokens)
        return self.linears[EMBEDDING](self._normalize("ln_f", x[-1:])).ravel()

    def _normalize(self, name: str, x: Floats) -> Floats:
        centred = x - x.mean(axis=-1, keepdims=True)
        variance = (centred * centred).mean(axis=-1, keepdims=True)
        unit = centred / np.sqrt(variance + self.config.layer_norm_epsilon)
        result: Floats = unit * self.tensors[f"{name}.weight"] + self.tensors[f"{name}.bias"]
        return result

    def _attend(self, block: int, x: Floats, cache: KvCache) -> Floats:
        begin, end = cache.length, cache.length + len(x)
        projected = self.linears[f"h.{block}.attn.c_attn.weight"](x)
        by_head = projected.reshape(len(x), 3, self.config.n_head, -1).transpose(1, 2, 0, 3)
        keys, values = cache.keys[block, :, :end], cache.values[block, :, :end]
        queries, keys[:, begin:], values[:, begin:] = by_head

        scores = queries @ keys.transpose(0, 2, 1) / math.sqrt(keys.shape[-1])
        is_later = np.arange(end) > np.arange(begin, end)[:, None]
        mixed = softmax(np.where(is_later, -np.inf, scores)) @ values
        joined = mixed.transpose(1, 0, 2).reshape(x.shape)
        return self.linears[f"h.{block}.attn.c_proj.weight"](joined)

    def _feed_forward(self, block: int, x: Floats) -> Floats:
        hidden = gelu(self.linears[f"h.{block}.mlp.c_fc.weight"](x))
        return self.linears[f"h.{block}.mlp.c_proj.weight"](hidden)


def numpy_model(config: Config, tensors: Tensors) -> Gpt2:
    """The reference: NumPy multiplies the weights as they lie."""

    def linear(layer: Layer) -> Linear:
        weight = tensors[layer.weight] if layer.order == "k_by_n" else tensors[layer.weight].T
        if layer.bias is None:
            return lambda x: x @ weight
        bias = tensors[layer.bias]
        return lambda x: x @ weight + bias

    return Gpt2(config, tensors, {layer.weight: linear(layer) for layer in linear_layers(config)})
