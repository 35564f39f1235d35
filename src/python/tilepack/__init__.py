"""Packs weights, and multiplies by them with x86 kernels that are generated at run time."""

import sys
from typing import TYPE_CHECKING

from ._core import (
    column_sums_bytes,
    element_offset,
    inverse,
    linear,
    padded_bytes,
    required_bytes,
    resolve,
    source_bytes,
    version,
)
from ._descriptor import AT_RUN_TIME, BlockValues, Descriptor, GroupScales, Layout, Source
from ._file import load
from ._transform import Shape, Transform, Window
from ._weights import Weights, pack

if TYPE_CHECKING:
    from . import presets
else:
    from ._core import presets

    sys.modules[f"{__name__}.presets"] = presets

__version__ = version
__all__ = [
    "AT_RUN_TIME",
    "BlockValues",
    "Descriptor",
    "GroupScales",
    "Layout",
    "Shape",
    "Source",
    "Transform",
    "Weights",
    "Window",
    "column_sums_bytes",
    "element_offset",
    "inverse",
    "linear",
    "load",
    "pack",
    "padded_bytes",
    "presets",
    "required_bytes",
    "resolve",
    "source_bytes",
]
