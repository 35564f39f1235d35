"""tilepack as PyTorch operators, which `torch.compile` and `torch.export` can trace."""

import torch
from torch import Tensor

from .. import _core
from .._weights import Weights

_library = torch.library.Library("tilepack", "DEF")
_library.define(
    "linear(Tensor x, Tensor packed, str descriptor, Tensor? bias, bool quantize_a) -> Tensor"
)
_library.define("unpack(Tensor packed, str descriptor, ScalarType dtype, Tensor? rows) -> Tensor")
_library.define("refuse_gradient(Tensor gradient) -> Tensor")


def _linear(
    x: Tensor, packed: Tensor, descriptor: str, bias: Tensor | None, quantize_a: bool
) -> Tensor:
    with torch.no_grad():
        return _core.linear(x, Weights(descriptor, packed), bias, None, quantize_a)


def _fake_linear(x: Tensor, packed: Tensor, descriptor: str, *_: object) -> Tensor:
    return x.new_empty((*x.shape[:-1], Weights(descriptor, packed).shape[0]))


def _unpack(packed: Tensor, descriptor: str, dtype: torch.dtype, rows: Tensor | None) -> Tensor:
    values: Tensor = Weights(descriptor, packed).unpack(
        dtype, None if rows is None else rows.tolist()
    )
    return values


def _fake_unpack(
    packed: Tensor, descriptor: str, dtype: torch.dtype, rows: Tensor | None
) -> Tensor:
    n, k = Weights(descriptor, packed).shape
    return packed.new_empty((n if rows is None else rows.shape[0], k), dtype=dtype)


# An operator, so that a compiled model fails when its backward pass runs, and not when it is traced.
def _refuse_gradient(gradient: Tensor) -> Tensor:
    raise RuntimeError("tilepack computes no gradient; train the model before converting it")


for _name, _real, _fake in [
    ("linear", _linear, _fake_linear),
    ("unpack", _unpack, _fake_unpack),
    ("refuse_gradient", _refuse_gradient, lambda gradient: gradient.new_empty(())),
]:
    _library.impl(_name, _real, "CompositeExplicitAutograd")  # type: ignore[no-untyped-call]
    torch.library.register_fake(f"tilepack::{_name}", _fake)

linear = torch.ops.tilepack.linear.default
unpack = torch.ops.tilepack.unpack.default
refuse_gradient = torch.ops.tilepack.refuse_gradient.default
