"""Fills a model from what `tilepack pack` wrote."""

import os
import warnings
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from .. import _core
from .._file import Entry, Path, entries
from .._weights import FLOATS, Weights, pack
from ._convert import Model, Slot, return_freed_memory, slots_of
from ._tensor import FLOAT_DTYPES, takes_quantized_a


def _copied(array: NDArray[Any]) -> Tensor:
    """A tensor may be written, which the mapping may not."""
    tensor = torch.empty(array.shape, dtype=getattr(torch, array.dtype.name), device="cpu")
    tensor.view(-1).view(torch.uint8).numpy()[:] = array.reshape(-1).view(np.uint8)
    return tensor


def _values(entry: Entry) -> Tensor:
    value = entry.value
    if isinstance(value, np.ndarray):
        return _copied(value)
    plain = (
        np.stack([each.unpack() for each in value]) if isinstance(value, list) else value.unpack()
    )
    return _copied(plain.swapaxes(-1, -2) if entry.is_transposed else plain)


def _spellings(name: str, model: nn.Module) -> list[str]:
    """transformers saves a model with or without its head, and once had other names for norms."""
    prefix = getattr(model, "base_model_prefix", "") + "."
    old = name.replace("LayerNorm.weight", "LayerNorm.gamma").replace(
        "LayerNorm.bias", "LayerNorm.beta"
    )
    return [each for own in (name, old) for each in (own, own.removeprefix(prefix), prefix + own)]


def _tensor_for(slot: Slot, entry: Entry) -> Weights | Tensor:
    value = entry.value
    if not isinstance(value, Weights) or not slot.is_linear_weight:
        found: Weights | Tensor = _values(entry)
        shape = tuple(found.shape)
    else:
        if entry.is_transposed != slot.is_transposed:
            order = "k_by_n" if slot.is_transposed else "n_by_k"
            raise ValueError(f"{entry.name} was packed in the wrong order; use --order {order}")
        if value.dtype not in FLOATS and value.descriptor.dst.scales is None:
            raise ValueError(f"{entry.name} holds {value.dtype} without scales; pack them with it")
        found = Weights(value.descriptor, _copied(value.data))
        _core.linear(np.zeros((0, found.shape[1]), np.float32), found)  # It refuses some layouts.
        shape = found.shape[::-1] if slot.is_transposed else found.shape
    if shape != tuple(slot.tensor.shape):
        raise ValueError(
            f"{entry.name} has the shape {shape}, but the model's is {tuple(slot.tensor.shape)}"
        )
    if slot.is_linear_weight and slot.tensor.dtype not in FLOAT_DTYPES:
        raise TypeError(f"{slot.names[0]} has the dtype {slot.tensor.dtype}; use model.float()")
    if slot.is_linear_weight and isinstance(found, Tensor):
        return pack(found.t() if slot.is_transposed else found)
    return found


def load(model: Model, path: Path, quantize_a: bool = False) -> Model:
    """Gives `model` the tensors of a packed file or folder, and returns it converted.

    Tensors that the file holds may be on the meta device. `quantize_a` applies to the layers that
    can take it. After an error the model is as it was.
    """
    slots = slots_of(model)
    # Some operators read a meta tensor without an error, and give garbage.
    filled = {id(slot.tensor) for slot in slots}
    for name, buffer in model.named_buffers():
        if buffer.is_meta and id(buffer) not in filled:
            raise ValueError(
                f"{name} is on the meta device, but no checkpoint holds it; make it on the CPU"
            )
    stored = {entry.name: entry for entry in entries(path, verify_checksums=True)}
    unused = dict.fromkeys(stored)
    loaded = []
    for slot in slots:
        names = [each for name in slot.names for each in _spellings(name, model) if each in stored]
        if not names:
            raise ValueError(
                f"the model needs {slot.names[0]}, which {os.fsdecode(path)} lacks; if transformers"
                " renames this model's tensors, use `tilepack unpack`, from_pretrained and convert"
            )
        loaded.append((slot, _tensor_for(slot, stored[names[0]])))
        for name in names:
            unused.pop(name, None)
    if unused:
        first = next(iter(unused))
        warnings.warn(
            f"the model has no place for {len(unused)} tensors, such as {first}", stacklevel=2
        )

    for slot, value in loaded:
        if isinstance(value, Weights):
            slot.assign_packed(value, quantize_a and takes_quantized_a(value.descriptor.dst))
        else:
            slot.assign(value.to(slot.tensor.dtype))
    return_freed_memory()
    return model
