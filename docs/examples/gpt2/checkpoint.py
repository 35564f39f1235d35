"""Reads a GPT-2 checkpoint from a folder or from the Hugging Face Hub."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 (importing it lets NumPy hold BF16 tensors)
import numpy as np
from huggingface_hub import hf_hub_download
from model import Config, Floats, tensor_shapes
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from tokenizers import CompiledTokenizer, Tokenizer

# Settings that would change the arithmetic, at the only values that model.py implements.
FIXED_SETTINGS = {
    "model_type": "gpt2",
    "activation_function": "gelu_new",
    "scale_attn_weights": True,
    "scale_attn_by_inverse_layer_idx": False,
    "tie_word_embeddings": True,
}


class InputError(Exception):
    """Something that the user gave cannot be used."""


@contextmanager
def blaming(culprit: object) -> Iterator[None]:
    """Puts the name of a file or tensor before the errors that reading it raises."""
    try:
        yield
    except (InputError, OSError, SafetensorError, ValueError) as error:
        raise InputError(f"{culprit}: {error}") from error


def locate(model: str, name: str) -> Path:
    """One file of `model`, which is a folder or else a name on the Hub."""
    if Path(model).is_dir():
        return Path(model, name)
    with blaming(f"{model!r} is not a folder, and the Hub gave no {name} for that name"):
        return Path(hf_hub_download(model, name))


def positive_integer(fields: Mapping[str, Any], name: str, most: int = 2**63 - 1) -> int:
    value = fields.get(name)
    if type(value) is not int or not 1 <= value <= most:
        raise InputError(f"{name} is {value!r}, but must be an integer from 1 to {most}")
    return value


def read_config(path: Path) -> Config:
    with blaming(path):
        fields = json.loads(path.read_bytes())
        if not isinstance(fields, dict):
            raise InputError("it must hold a JSON object")
        for name, value in FIXED_SETTINGS.items():
            if fields.get(name, value) != value:
                raise InputError(f"{name} is {fields[name]!r}, but only {value!r} is supported")

        width, heads = positive_integer(fields, "n_embd"), positive_integer(fields, "n_head")
        if width % heads:
            raise InputError(f"n_head is {heads}, but must divide n_embd, which is {width}")
        epsilon = fields.get("layer_norm_epsilon", 1e-5)
        if not isinstance(epsilon, int | float) or epsilon < 0:
            raise InputError(f"layer_norm_epsilon is {epsilon!r}, but must be a number from 0")
        return Config(
            vocab_size=positive_integer(fields, "vocab_size"),
            n_positions=positive_integer(fields, "n_positions"),
            n_embd=width,
            n_head=heads,
            n_layer=positive_integer(fields, "n_layer", most=1024),
            n_inner=positive_integer(fields, "n_inner") if fields.get("n_inner") else 4 * width,
            layer_norm_epsilon=epsilon,
        )


def read_tokenizer(path: Path) -> CompiledTokenizer:
    with blaming(path):
        return Tokenizer.from_file(path).compile()


class TensorFile:
    """A safetensors file, by the names that model.py uses."""

    def __init__(self, path: Path) -> None:
        if path.is_dir():
            raise InputError("it is a folder, but must be a safetensors file")
        open_file: Any = safe_open  # Its methods have no annotations.
        self._file = open_file(path, "numpy")
        self.metadata: dict[str, str] = self._file.metadata() or {}
        # A model that was saved with its head has this prefix.
        names = self._file.offset_keys()
        self._stored_names = {name.removeprefix("transformer."): name for name in names}

    def stored_name(self, name: str) -> str:
        if name not in self._stored_names:
            raise InputError("config.json calls for this tensor, but the file lacks it")
        return str(self._stored_names[name])

    def read(self, name: str, *types: str) -> NDArray[Any]:
        stored_name = self.stored_name(name)
        stored_type = self._file.get_slice(stored_name).get_dtype()
        if stored_type not in types:
            raise InputError(f"its type is {stored_type}, but must be {' or '.join(types)}")
        return np.asarray(self._file.get_tensor(stored_name))

    def read_floats(self, name: str, shape: tuple[int, ...]) -> Floats:
        tensor = self.read(name, "F32", "F16", "BF16")
        check_shape(list(tensor.shape), shape)
        # Always a copy, which NumPy aligns and puts in huge pages as it does the packed weights.
        return tensor.astype(np.float32)


def check_shape(found: object, wanted: tuple[int, ...]) -> None:
    if found != list(wanted):
        raise InputError(f"its shape is {found}, but config.json calls for {list(wanted)}")


def read_tensors(path: Path, config: Config) -> dict[str, Floats]:
    with blaming(path):
        file = TensorFile(path)
        if "tilepack.format" in file.metadata:
            raise InputError("it is packed, but NumPy needs the original; give it to --packed")
        tensors = {}
        for name, shape in tensor_shapes(config).items():
            with blaming(name):
                tensors[name] = file.read_floats(name, shape)
        return tensors
