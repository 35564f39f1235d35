"""The structs of <tilepack/descriptor.hpp>. None is `automatic`, and an enumerator is its name."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import Any, Final, Literal, TypeAlias

import numpy as np

from . import _core

AT_RUN_TIME: Final = "at_run_time"

Dim: TypeAlias = int | Literal["at_run_time"]
DType: TypeAlias = Any  # A name such as "bf16" or "int4", or a dtype of NumPy or PyTorch.


@dataclass(frozen=True)
class Source:
    """A plain matrix."""

    type: DType = "f32"
    order: str = "k_by_n"
    ld: Dim | None = None
    nibbles: str = "low_first"
    format: str = "plain"


@dataclass(frozen=True)
class GroupScales:
    """The scales that a packed matrix carries: one for each `k` rows of a column."""

    k: int | None = 32
    type: DType = "f16"
    zero_points: bool = False


@dataclass(frozen=True)
class Layout:
    """A packed matrix. Without a type it has that of its source."""

    type: DType | None = None
    k_group: int | None = None
    panel_width: int | None = None
    ld: Dim | None = None
    panel_stride: Dim | None = None
    k_align: int | None = None
    tail: str = "untouched"
    k_block: int | None = None
    last_block: str = "shortened"
    k_block_stride: int | None = None
    column_interleave: int = 1
    nibbles: str = "low_first"
    sums_at: str | None = None
    scales: GroupScales | None = None


@dataclass(frozen=True)
class BlockValues:
    """An array of scales or zero points: one value for each block of `k` x `n` elements."""

    type: DType = "f32"
    k: int | None = None
    n: int | None = None
    transposed: bool = False
    ld: int | None = None


@dataclass(frozen=True)
class Descriptor:
    """Packing a K x N matrix from `src` into `dst`. `str()` gives its text form."""

    k: Dim
    n: Dim
    src: Source = field(default_factory=Source)
    dst: Layout = field(default_factory=Layout)
    column_sums: bool = False
    sums_factor: int = 1
    sums_at: str = "own_array"
    scales: BlockValues | None = None
    zero_points: BlockValues | None = None
    gather: str = "none"
    kind: str = "pack"

    @staticmethod
    def parse(text: str) -> Descriptor:
        return _core.parse(text)

    def __str__(self) -> str:
        return " ".join(_pairs("", self))


_PARTS = {
    "src": Source,
    "dst": Layout,
    "dst.scales": GroupScales,
    "scales": BlockValues,
    "zero_points": BlockValues,
}


def type_name(dtype: DType) -> str:
    """tilepack's own name, such as "s4" for "int4"."""
    if isinstance(dtype, type):
        dtype = np.dtype(dtype)
    return _core.type_name(str(dtype).removeprefix("torch."))


def number(value: Dim | None) -> int:
    """As C++ spells it."""
    if value is None:
        return -1
    if isinstance(value, str) and value == AT_RUN_TIME:
        return -2
    whole = operator.index(value)
    if not 0 <= whole < 2**63:
        raise ValueError(f"an extent, stride or index is {whole}, but must be from 0 to 2^63 - 1")
    return whole


def _pairs(prefix: str, part: Any) -> Iterator[str]:
    for each in fields(part):
        name, value = prefix + each.name, getattr(part, each.name)
        if name in _PARTS and (value is not None or not name.endswith(("scales", "points"))):
            if not isinstance(value, _PARTS[name]):
                raise TypeError(f"{name} is {value!r}, but must be a {_PARTS[name].__name__}")
            yield from _pairs(f"{name}.", value)
        elif value is None:
            if each.name == "k":  # Only its default may be another value.
                yield f"{name}=automatic"
        elif each.name == "type":
            yield f"{name}={type_name(value)}"
        else:
            yield f"{name}={'_'.join(str(value).split())}"


def from_text(text: str) -> Descriptor:
    """Only for what the library itself printed."""
    words = {"automatic": None, "true": True, "false": False}
    parts: dict[str, dict[str, Any]] = {"": {}}
    for pair in text.split():
        name, value = pair.split("=")
        owner, _, member = name.rpartition(".")
        is_number = value.lstrip("-").isdigit()
        parts.setdefault(owner, {})[member] = int(value) if is_number else words.get(value, value)
    for name in sorted(parts.keys() - {""}, key=len, reverse=True):
        owner, _, member = name.rpartition(".")
        parts[owner][member] = _PARTS[name](**parts[name])
    return Descriptor(**parts[""])
