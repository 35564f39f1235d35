"""Finds a model's linear layers, and packs their weights in place."""

import ctypes
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import TypeVar

from torch import Tensor, nn

from .._descriptor import DType
from .._weights import Weights, layout_for, pack_as, real_type
from ._layers import Conv1D, Linear
from ._tensor import Form, PackedTensor, takes_quantized_a

Model = TypeVar("Model", bound=nn.Module)


def _conv1d_classes() -> tuple[type, ...]:
    theirs = getattr(sys.modules.get("transformers.pytorch_utils"), "Conv1D", None)
    return (Conv1D, theirs) if theirs else (Conv1D,)


@dataclass
class Slot:
    """The places that hold one parameter or buffer: several if it is tied."""

    names: list[str] = field(default_factory=list)
    places: list[tuple[nn.Module, str]] = field(default_factory=list)

    @property
    def tensor(self) -> Tensor:
        held: Tensor = getattr(*self.places[0])
        return held

    def _layers(self, classes: tuple[type, ...]) -> list[nn.Module]:
        return [
            each for each, name in self.places if name == "weight" and isinstance(each, classes)
        ]

    @property
    def is_transposed(self) -> bool:
        return bool(self._layers(_conv1d_classes()))

    @property
    def is_linear_weight(self) -> bool:
        """Lazy weights, and other libraries' quantized ones, are left alone."""
        is_plain = type(self.tensor) in (nn.Parameter, PackedTensor)
        return is_plain and (self.is_transposed or bool(self._layers((nn.Linear,))))

    def assign(self, tensor: Tensor) -> None:
        if isinstance(self.tensor, nn.Parameter):
            tensor = nn.Parameter(tensor, self.tensor.requires_grad)
        for module, name in self.places:
            setattr(module, name, tensor)

    def assign_packed(self, weights: Weights, quantize_a: bool) -> None:
        form = Form(
            str(weights.descriptor), self.tensor.dtype, self.is_transposed, bool(quantize_a)
        )
        self.assign(PackedTensor(weights.data, form))
        # In place, which keeps hooks and references. A subclass keeps its own `forward`.
        for module, _ in self.places:
            if type(module) is nn.Linear:
                module.__class__ = Linear
            elif type(module) in _conv1d_classes():
                module.__class__ = Conv1D


def slots_of(model: nn.Module) -> list[Slot]:
    if not isinstance(model, nn.Module):
        raise TypeError(f"model is a {type(model).__name__}, but must be a torch.nn.Module")
    slots: dict[int, Slot] = {}
    for prefix, module in model.named_modules(remove_duplicate=False):
        for name, tensor in (*module._parameters.items(), *module._buffers.items()):
            if tensor is not None and name not in module._non_persistent_buffers_set:
                slot = slots.setdefault(id(tensor), Slot())
                slot.names.append(f"{prefix}.{name}" if prefix else name)
                slot.places.append((module, name))
    return list(slots.values())


def return_freed_memory() -> None:
    """glibc would keep much of the old weights' memory, in the holes of its heap."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def _without(slots: list[Slot], patterns: Iterable[str]) -> list[Slot]:
    def matches(slot: Slot, pattern: str) -> bool:
        return any(
            fnmatchcase(name, glob) for name in slot.names for glob in (pattern, f"{pattern}.*")
        )

    kept = slots
    for pattern in patterns:
        if not isinstance(pattern, str):
            raise TypeError(f"exclude has {pattern!r}, but must have names, such as 'lm_head'")
        if not any(matches(slot, pattern) for slot in slots):
            raise ValueError(f"exclude has {pattern!r}, which matches no linear layer's name")
        kept = [slot for slot in kept if not matches(slot, pattern)]
    return kept


def convert(
    model: Model,
    dtype: DType | None = None,
    quantize_a: bool = False,
    group_size: int | None = 32,
    exclude: str | Iterable[str] | None = None,
) -> Model:
    """Packs the weight of each `nn.Linear` and GPT-2 `Conv1D`, in place, and returns the model.

    `dtype` and `group_size` are as in `tilepack.pack`, so without `dtype` nothing is rounded.
    With `quantize_a`, each layer also rounds its input to 8 bits. `exclude` has globs of the names
    of modules to leave alone. After an error the model is as it was.
    """
    slots = [slot for slot in slots_of(model) if slot.is_linear_weight]
    slots = _without(slots, [exclude] if isinstance(exclude, str) else exclude or ())
    if not takes_quantized_a(layout_for("f32", dtype, group_size)) and quantize_a:
        raise ValueError(f"quantize_a is set, but dtype is {dtype}; use 'int8' or 'int4'")
    for slot in slots:
        if not isinstance(slot.tensor, PackedTensor):
            real_type(slot.tensor, slot.names[0])

    # One at a time, so that each old weight is freed before the next is packed.
    for slot in slots:
        values = slot.tensor
        if isinstance(values, PackedTensor):
            if dtype is None:
                continue
            values = values.unpack()
        matrix = values.t() if slot.is_transposed else values
        layout = layout_for(real_type(matrix), dtype, group_size)
        slot.assign_packed(pack_as(matrix, layout), quantize_a)
    return_freed_memory()
    return model
