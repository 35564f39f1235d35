"""A seeded random GPT-2, saved as real checkpoints are, and its logits by the textbook."""

import json

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers

# An odd width leaves half a bf16 group, and no N is a whole number of panels.
WIDTH, HEADS, BLOCKS, WORDS, CONTEXT = 39, 3, 2, 101, 48
CONFIG = {
    "model_type": "gpt2",
    "n_embd": WIDTH,
    "n_head": HEADS,
    "n_layer": BLOCKS,
    "n_inner": None,
    "n_positions": CONTEXT,
    "vocab_size": WORDS,
}


def random_tensors(seed=1):
    random = np.random.default_rng(seed)
    tensors = {}

    def add(name, shape, mean=0.0, deviation=0.2):
        tensors[name] = random.normal(mean, deviation, shape).astype(np.float32)

    def add_norm(name):
        add(f"{name}.weight", WIDTH, mean=1)
        add(f"{name}.bias", WIDTH)

    add("wte.weight", (WORDS, WIDTH), deviation=0.5)
    add("wpe.weight", (CONTEXT, WIDTH), deviation=2)  # Or one token would repeat for ever.
    add_norm("ln_f")
    for block in range(BLOCKS):
        add_norm(f"h.{block}.ln_1")
        add_norm(f"h.{block}.ln_2")
        tensors[f"h.{block}.attn.bias"] = np.tri(CONTEXT, dtype=np.float32)[None, None]
        for part, k, n in [
            ("attn.c_attn", 1, 3),
            ("attn.c_proj", 1, 1),
            ("mlp.c_fc", 1, 4),
            ("mlp.c_proj", 4, 1),
        ]:
            add(f"h.{block}.{part}.weight", (k * WIDTH, n * WIDTH))
            add(f"h.{block}.{part}.bias", n * WIDTH)
    return tensors


def save(folder, tensors, prefix="transformer.", **settings):
    """Token 7 is the word `w7`."""
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(CONFIG | settings))
    named = {prefix + name: tensor for name, tensor in tensors.items()}
    save_file(named, folder / "model.safetensors", {"format": "pt"})
    tokenizer = Tokenizer(models.WordLevel({f"w{token}": token for token in range(WORDS)}, "w0"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.save(folder / "tokenizer.json")
    return folder


def textbook_logits(tensors, tokens):
    """For every position at once, in f64, a head and a token at a time, with no cache."""

    def norm(name, x):
        unit = (x - x.mean(1)[:, None]) / np.sqrt(x.var(1)[:, None] + 1e-5)
        return unit * tensors[f"{name}.weight"] + tensors[f"{name}.bias"]

    def linear(name, x):
        return x @ tensors[f"{name}.weight"] + tensors[f"{name}.bias"]

    x = tensors["wte.weight"][tokens].astype(np.float64) + tensors["wpe.weight"][: len(tokens)]
    for block in range(BLOCKS):
        q, k, v = np.hsplit(linear(f"h.{block}.attn.c_attn", norm(f"h.{block}.ln_1", x)), 3)
        mixed = np.zeros_like(x)
        for head in np.split(np.arange(WIDTH), HEADS):
            for t in range(len(tokens)):
                weights = np.exp(k[: t + 1, head] @ q[t, head] / np.sqrt(len(head)))
                mixed[t, head] = np.average(v[: t + 1, head], axis=0, weights=weights)
        x = x + linear(f"h.{block}.attn.c_proj", mixed)
        h = linear(f"h.{block}.mlp.c_fc", norm(f"h.{block}.ln_2", x))
        h = h / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (h + 0.044715 * h**3)))
        x = x + linear(f"h.{block}.mlp.c_proj", h)
    return norm("ln_f", x) @ tensors["wte.weight"].T
