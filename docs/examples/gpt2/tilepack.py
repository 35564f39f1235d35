"""Packs and multiplies NumPy matrices of f32 or bf16 through tilepack's C API."""

import ctypes
import weakref
from collections.abc import Mapping
from ctypes import byref, c_char_p, c_int32, c_size_t, c_void_p
from dataclasses import dataclass
from typing import Any, TypeVar

import c_structs as c
import ml_dtypes
import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Floats = NDArray[np.float32]
Struct = TypeVar("Struct", bound=ctypes.Structure)

AT_RUN_TIME = -2
UNPACK = 1
BIAS_F32 = 2
TYPES = {"f32": 0, "bf16": 2}
NUMPY_TYPES = {TYPES["f32"]: np.dtype(np.float32), TYPES["bf16"]: np.dtype(ml_dtypes.bfloat16)}
ORDERS = {"k_by_n": 0, "n_by_k": 1}
CACHE_LINE_BYTES = 64


class Error(ValueError):
    """The library refused a call, with this message."""


@dataclass(frozen=True)
class PackedMatrix:
    k: int
    n: int
    layout: c.PackedLayout
    data: Bytes


def aligned_bytes(count: int) -> Bytes:
    """Any address would do, but vectors that straddle cache lines are slower."""
    room = np.empty(count + CACHE_LINE_BYTES, np.uint8)
    return room[-room.ctypes.data % CACHE_LINE_BYTES :][:count]


class Library:
    def __init__(self, path: str) -> None:
        self.functions = ctypes.CDLL(path)
        if not hasattr(self.functions, "tilepack_last_error"):
            raise Error(f"{path} does not have tilepack's C API")
        self.functions.tilepack_last_error.restype = c_char_p
        self.functions.tilepack_isa_name.restype = c_char_p

    def call(self, name: str, *arguments: object) -> None:
        """Calls `tilepack_NAME`. A plain `int` goes as an `int32_t`."""
        if getattr(self.functions, f"tilepack_{name}")(*arguments) != 0:
            raise Error(self.functions.tilepack_last_error().decode(errors="replace"))

    def new(self, name: str, struct_type: type[Struct]) -> Struct:
        """A `tilepack_NAME` with its defaults."""
        struct = struct_type()
        self.call(f"{name}_init", byref(struct), c_size_t(ctypes.sizeof(struct)))
        return struct

    def size(self, query: str, subject: object) -> int:
        size = c_size_t()
        self.call(query, subject, byref(size))
        return size.value

    def preferred_layout(self, type_name: str) -> c.PackedLayout:
        layout = c.PackedLayout()
        self.call("gemm_preferred_layout", TYPES[type_name], TYPES[type_name], None, byref(layout))
        return layout

    def pack(self, matrix: Floats, order: str, layout: c.PackedLayout) -> PackedMatrix:
        """Converts to the layout's type on the way."""
        k, n = matrix.shape if order == "k_by_n" else matrix.shape[::-1]
        desc = self._describe(k, n, TYPES["f32"], order, layout)
        data = aligned_bytes(self.size("required_bytes", byref(desc)))
        self._transform(desc, np.ascontiguousarray(matrix, np.float32), data)
        return PackedMatrix(k, n, layout, data)

    def unpack(self, packed: PackedMatrix, order: str) -> Floats:
        desc = self._describe(packed.k, packed.n, packed.layout.type, order, packed.layout)
        desc.kind = UNPACK
        shape = (packed.k, packed.n) if order == "k_by_n" else (packed.n, packed.k)
        matrix = np.empty(shape, NUMPY_TYPES[packed.layout.type])
        self._transform(desc, packed.data, matrix)
        return matrix.astype(np.float32, copy=False)

    def adopt(self, k: int, n: int, fields: Mapping[str, int | str], data: Bytes) -> PackedMatrix:
        """Takes bytes that are already packed, with their layout's fields by name."""
        text = f"k={k} n={n} src.type={fields['type']}"
        text += "".join(f" dst.{name}={value}" for name, value in fields.items())
        desc = self.new("transform_desc", c.TransformDesc)
        self.call("transform_desc_parse", text.encode(), byref(desc))
        needed = self.size("padded_bytes", byref(desc))
        if data.nbytes < needed:
            raise Error(f"it has {data.nbytes} bytes, but its layout needs {needed}")
        aligned = aligned_bytes(data.nbytes)
        aligned[:] = data.ravel()
        return PackedMatrix(k, n, desc.dst, aligned)

    def _describe(
        self, k: int, n: int, plain_type: int, order: str, layout: c.PackedLayout
    ) -> c.TransformDesc:
        desc = self.new("transform_desc", c.TransformDesc)
        desc.k, desc.n, desc.dst = k, n, layout
        desc.src.type, desc.src.order = plain_type, ORDERS[order]
        return desc

    def _transform(self, desc: c.TransformDesc, src: NDArray[Any], dst: NDArray[Any]) -> None:
        args = self.new("transform_args", c.TransformArgs)
        args.src, args.dst = src.ctypes.data, dst.ctypes.data
        available = self.new("transform_bytes", c.TransformBytes)
        available.src, available.dst = src.nbytes, dst.nbytes
        handle = c_void_p()
        self.call("transform_create", byref(desc), None, byref(handle))
        try:
            self.call("transform_execute_checked", handle, byref(args), byref(available))
        finally:
            self.functions.tilepack_transform_destroy(handle)


class Gemm:
    """`a @ b + bias` in f32, for an `a` of any number of rows. One thread may call it at a time."""

    def __init__(self, library: Library, b: PackedMatrix, bias: Floats | None) -> None:
        desc = library.new("gemm_desc", c.GemmDesc)
        desc.m, desc.n, desc.k = AT_RUN_TIME, b.n, b.k
        desc.a_type, desc.b, desc.c_type = b.layout.type, b.layout, TYPES["f32"]
        if bias is not None:
            desc.output.bias = BIAS_F32
        self._handle = c_void_p()
        library.call("gemm_create", byref(desc), None, byref(self._handle))
        weakref.finalize(self, library.functions.tilepack_multiplication_destroy, self._handle)

        # The structs hold bare addresses, so the arrays are kept here.
        self._library, self._b = library, b
        self._scratch = aligned_bytes(library.size("multiplication_scratch_bytes", self._handle))
        self._args = library.new("gemm_args", c.GemmArgs)
        self._available = library.new("gemm_sizes", c.GemmSizes)
        self._args.b, self._available.b_bytes = b.data.ctypes.data, b.data.nbytes
        self._args.scratch = self._scratch.ctypes.data
        self._available.scratch_bytes = self._scratch.nbytes
        if bias is not None:
            self._bias = np.ascontiguousarray(bias, np.float32)
            self._args.output.bias = self._bias.ctypes.data
            self._available.bias_bytes = self._bias.nbytes

    def __call__(self, a: Floats) -> Floats:
        if a.shape[1:] != (self._b.k,):
            raise Error(f"a has the shape {a.shape}, but must have rows of {self._b.k}")
        rows = np.ascontiguousarray(a, NUMPY_TYPES[self._b.layout.type])  # Rounds, for bf16.
        product = np.empty((len(rows), self._b.n), np.float32)
        args, available = self._args, self._available
        args.shape.m = len(rows)
        args.a, available.a_bytes = rows.ctypes.data, rows.nbytes
        args.c, available.c_bytes = product.ctypes.data, product.nbytes
        self._library.call(
            "multiplication_execute_checked", self._handle, byref(args), byref(available)
        )
        return product

    def selected_isa(self) -> str:
        level = c_int32()
        self._library.call("multiplication_selected_isa", self._handle, byref(level))
        return str(self._library.functions.tilepack_isa_name(level).decode())
