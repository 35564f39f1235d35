"""Packed weights, for `linear`."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from . import _arrays, _core
from ._arrays import ARRAY_TYPES, Array
from ._descriptor import AT_RUN_TIME, Descriptor, DType, GroupScales, Layout, Source, type_name
from ._transform import Shape, Window, call_of

FLOATS = ("f32", "bf16", "f16")

# As `tilepack pack --type` reads them.
_FORMATS = {"fp8": "f8_e4m3", "mxfp4": "f4_e2m1"}


@lru_cache(maxsize=256)
def _prepared(text: str) -> tuple[Descriptor, _core.Products]:
    desc = Descriptor.parse(text)
    if AT_RUN_TIME in (desc.k, desc.n):
        raise ValueError(f"k is {desc.k} and n is {desc.n}, but weights need numbers for both")
    return desc, _core.Products(text)


@lru_cache(maxsize=256)
def _unpacker(text: str, dtype: str, looks_up: bool) -> _core.Transform:
    packed = _prepared(text)[0]
    desc = Descriptor(packed.k, packed.n, Source(dtype, "n_by_k"), packed.dst, kind="unpack")
    if looks_up:
        desc = replace(desc, n=AT_RUN_TIME, gather="s64", kind="look_up")
    return _core.Transform(str(desc), "best")


class Weights(_core.Weights):
    """A packed [N, K] matrix. `data` holds its bytes, which lie as `descriptor` says."""

    def __init__(self, descriptor: Descriptor | str, data: Array) -> None:
        self._text = str(descriptor)
        self.descriptor, products = _prepared(self._text)
        super().__init__(products, _arrays.as_bytes(data, "data"))

    @property
    def shape(self) -> tuple[int, int]:
        return int(self.descriptor.n), int(self.descriptor.k)

    @property
    def dtype(self) -> str:
        """Of the packed elements, such as "bf16" or "s4"."""
        return str(self.descriptor.dst.type)

    @property
    def nbytes(self) -> int:
        return int(self.data.nbytes)

    def unpack(self, dtype: DType | None = None, rows: Sequence[int] | None = None) -> Array:
        """The real values, by default of the kind and type that were packed.

        With `rows`, only those, as an embedding looks them up.
        """
        desc = self.descriptor
        own = "f32" if desc.dst.scales and desc.src.type not in FLOATS else desc.src.type
        wanted = type_name(own if dtype is None else dtype)
        if wanted not in (*FLOATS, own):
            raise ValueError(f"dtype is {wanted}, but must be one of {', '.join(FLOATS)}")
        unpacked = wanted if desc.dst.scales else self.dtype
        n, k = self.shape
        chosen = None if rows is None else [operator.index(row) for row in rows]
        for row in chosen or ():
            if not 0 <= row < n:
                raise IndexError(f"row {row} is not among the {n} of these weights")

        kernel = _unpacker(self._text, unpacked, chosen is not None and bool(desc.dst.scales))
        count = n if chosen is None else len(chosen)
        values = _arrays.zeros(self.data, (count, k), ARRAY_TYPES[unpacked])
        if chosen is None:
            kernel.execute(self.data, values)
        elif desc.dst.scales:
            call = call_of(Shape(n=count), source_rows=n)
            kernel.execute(self.data, values, call, indices=np.array(chosen, np.int64))
        else:
            for row, into in zip(chosen, values, strict=True):
                call = call_of(window=Window(n_begin=row, n_end=row + 1), plain_is_window=True)
                kernel.execute(self.data, into, call)
        return _arrays.converted(values, ARRAY_TYPES[wanted])

    def __reduce__(self) -> tuple[Callable[[str, Array], Weights], tuple[str, Array]]:
        return _rebuild, (self._text, self.data)

    def __repr__(self) -> str:
        scales = self.descriptor.dst.scales
        groups = f", group_size={scales.k}" if scales else ""
        return f"Weights(shape={self.shape}, dtype={self.dtype!r}{groups}, nbytes={self.nbytes})"


def _rebuild(text: str, data: Array) -> Weights:
    aligned = _arrays.zeros(data, data.shape)
    aligned[:] = data
    return Weights(text, aligned)


def layout_for(real: str, dtype: DType | None, group_size: int | None) -> Layout:
    """For weights of the type `real`. Its values are those of `tilepack pack`."""
    packed = real if dtype is None else type_name(_FORMATS.get(str(dtype).lower(), dtype))
    if packed in ("s32", "f8_e8m0"):
        raise ValueError(f"dtype is {dtype}, but must be a float type, or have 4 or 8 bits")
    layout = Layout(packed, tail="zero_filled")
    layout = replace(
        layout, panel_width=_core.panel_width(real if packed == real else "f32", packed)
    )
    if packed in FLOATS:
        return layout
    if group_size is not None and (operator.index(group_size) <= 0 or group_size % 32 != 0):
        raise ValueError(f"group_size is {group_size}, but must be a multiple of 32, or None")
    # Scales take the range of the weights, so that none is too small or too large to have one.
    scale_type = "f8_e8m0" if packed == "f4_e2m1" else "f16" if real == "f16" else "bf16"
    return replace(layout, scales=GroupScales(group_size, scale_type, packed in ("u4", "u8")))


def real_type(weight: Array, name: str = "weight") -> str:
    """Refuses what `pack` does."""
    _core.check_array(weight.detach() if hasattr(weight, "detach") else weight, name)
    given = _arrays.dtype_name(weight)
    if given not in (ARRAY_TYPES[each] for each in FLOATS):
        raise TypeError(f"{name} has the dtype {given}; convert it to float32, bfloat16 or float16")
    if weight.ndim != 2:
        raise ValueError(f"{name} has the shape {tuple(weight.shape)}, but must be [N, K]")
    return type_name(given)


def pack_as(weight: Array, layout: Layout) -> Weights:
    n, k = weight.shape
    weight = weight if _arrays.is_numpy(weight) else weight.detach()
    stored = _core.resolve(Descriptor(k, n, Source(real_type(weight), "n_by_k"), layout))
    source = stored.src
    size = weight.itemsize
    row_bytes, column_bytes = _arrays.strides_bytes(weight)
    if column_bytes == size and row_bytes >= k * size and row_bytes % size == 0:
        source = replace(source, ld=row_bytes // size)
    elif row_bytes == size and column_bytes >= n * size and column_bytes % size == 0:
        source = replace(source, order="k_by_n", ld=column_bytes // size)
    else:
        weight = _arrays.dense(weight)
    data = _arrays.zeros(weight, [_core.padded_bytes(stored)])
    _core.Transform(str(replace(stored, src=source)), "best").execute(weight, data)
    return Weights(stored, data)


def pack(weight: Array, dtype: DType | None = None, group_size: int | None = 32) -> Weights:
    """Packs an [N, K] weight, as a Linear holds it. Without `dtype`, nothing is rounded.

    A `dtype` of 4 or 8 bits has a scale for each `group_size` values of a row, or with None for
    the whole row.
    """
    return pack_as(weight, layout_for(real_type(weight), dtype, group_size))
