"""What NumPy and PyTorch spell differently. Nothing here imports PyTorch."""

import math
import sys
from collections.abc import Sequence
from typing import Any, TypeAlias

import ml_dtypes  # noqa: F401  It teaches NumPy the names of its types.
import numpy as np

Array: TypeAlias = Any  # A NumPy array or a PyTorch tensor.

CACHE_LINE_BYTES = 64

# As both libraries name tilepack's types.
ARRAY_TYPES = {
    "f32": "float32",
    "f16": "float16",
    "bf16": "bfloat16",
    "f8_e4m3": "float8_e4m3fn",
    "f8_e5m2": "float8_e5m2",
    "f8_e8m0": "float8_e8m0fnu",
    "s32": "int32",
    "s64": "int64",
    "s8": "int8",
    "u8": "uint8",
}


def is_numpy(array: Array) -> bool:
    return isinstance(array, np.ndarray)


def dtype_name(array: Array) -> str:
    """Another byte order gets another name."""
    return str(array.dtype).removeprefix("torch.")


def strides_bytes(array: Array) -> tuple[int, ...]:
    if is_numpy(array):
        return tuple(array.strides)
    return tuple(stride * array.itemsize for stride in array.stride())


def is_dense(array: Array) -> bool:
    return bool(array.flags.c_contiguous if is_numpy(array) else array.is_contiguous())


def dense(array: Array) -> Array:
    return np.ascontiguousarray(array) if is_numpy(array) else array.contiguous()


def as_bytes(array: Array, name: str) -> Array:
    """The same memory, in one dimension. It may be a tensor that is only being traced."""
    if not hasattr(array, "itemsize") or not hasattr(array, "dtype"):
        kind = type(array).__name__
        raise TypeError(f"{name} is a {kind}, but must be a NumPy array or a PyTorch tensor")
    if not is_dense(array):
        raise ValueError(f"{name} has the strides {strides_bytes(array)}, but must be contiguous")
    byte = np.uint8 if is_numpy(array) else sys.modules["torch"].uint8
    return array if array.ndim == 1 and array.dtype == byte else array.reshape(-1).view(byte)


def converted(array: Array, dtype: str) -> Array:
    if is_numpy(array):
        return array.astype(dtype, copy=False)
    return array.to(getattr(sys.modules["torch"], dtype))


def widened(array: Array) -> Array:
    return dense(converted(array, "float32"))


def zeros(like: Array, shape: Sequence[int], dtype: str = "uint8") -> Array:
    """Of the same kind as `like`, and aligned to a cache line."""
    if not is_numpy(like):
        torch = sys.modules["torch"]
        return torch.zeros(tuple(shape), dtype=getattr(torch, dtype), device="cpu")
    size_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.zeros(size_bytes + CACHE_LINE_BYTES, np.uint8)
    start = -room.ctypes.data % CACHE_LINE_BYTES
    return room[start : start + size_bytes].view(dtype).reshape(shape)
