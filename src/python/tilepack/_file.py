"""What `tilepack pack` wrote."""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._descriptor import Descriptor, Source, type_name
from ._weights import Weights

Path: TypeAlias = str | bytes | os.PathLike[str]
Stored: TypeAlias = Weights | list[Weights] | NDArray[Any]

# The types of safetensors whose elements are whole bytes.
_DTYPES = {
    "BOOL": "bool",
    "BF16": "bfloat16",
    "C64": "complex64",
    "F8_E4M3": "float8_e4m3fn",
    "F8_E4M3FNUZ": "float8_e4m3fnuz",
    "F8_E5M2": "float8_e5m2",
    "F8_E5M2FNUZ": "float8_e5m2fnuz",
    "F8_E8M0": "float8_e8m0fnu",
    **{f"F{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"I{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"U{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
}


class Entry(NamedTuple):
    name: str
    value: Stored
    is_transposed: bool  # The weights were [K, N] before they were packed.


def entries(path: Path, verify_checksums: bool) -> Iterator[Entry]:
    os.stat(path)  # For Python's own FileNotFoundError.
    for name, dtype, shape, data, text in _core.read_file(os.fsencode(path), verify_checksums):
        if not text:
            plain = data.view(_DTYPES[dtype]).reshape(shape) if dtype in _DTYPES else data
            yield Entry(name, plain, False)
            continue
        packed = Descriptor.parse(text)
        desc = replace(packed, src=Source(type_name(_DTYPES[dtype]), "n_by_k"))
        value: Stored = Weights(desc, data)
        if len(shape) == 3:
            value = [Weights(desc, each) for each in np.split(data, shape[0])] if shape[0] else []
        yield Entry(name, value, packed.src.order == "k_by_n")


def load(path: Path, verify_checksums: bool = True) -> dict[str, Any]:
    """Maps a packed file or folder.

    A packed matrix becomes `Weights`, 3-D experts a list of them, and any other tensor a read-only
    NumPy array. Without `verify_checksums`, damaged data goes unnoticed.
    """
    return {entry.name: entry.value for entry in entries(path, verify_checksums)}
