"""Runs a PyTorch model's linear layers with tilepack, for inference on the CPU."""

from importlib.util import find_spec

if find_spec("torch") is None:
    raise ModuleNotFoundError("tilepack.torch needs PyTorch; run: pip install torch", name="torch")

from ._convert import convert
from ._layers import Conv1D, Linear
from ._load import load
from ._tensor import PackedTensor

__all__ = ["Conv1D", "Linear", "PackedTensor", "convert", "load"]
