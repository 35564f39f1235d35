"""tilepack as PyTorch operators, which `torch.compile` and `torch.export` can trace."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .. import _core
from .._weights import Weights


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


# An operator, so that a compiled model fails in its backward pass, and not while it is traced.
def _refuse_gradient(gradient: Tensor) -> Tensor:
    raise RuntimeError("tilepack computes no gradient; train the model before converting it")


def _define(schema: str, real: Callable[..., Tensor], fake: Callable[..., Tensor]) -> Any:
    name, signature = schema.split("(")
    torch.library.define(f"tilepack::{name}", f"({signature} -> Tensor")
    torch.library.impl(f"tilepack::{name}", "CompositeExplicitAutograd", real)
    torch.library.register_fake(f"tilepack::{name}", fake)
    return getattr(torch.ops.tilepack, name).default


linear = _define(
    "linear(Tensor x, Tensor packed, str descriptor, Tensor? bias, bool quantize_a)",
    _linear,
    _fake_linear,
)
unpack = _define(
    "unpack(Tensor packed, str descriptor, ScalarType dtype, Tensor? rows)", _unpack, _fake_unpack
)
refuse_gradient = _define(
    "refuse_gradient(Tensor gradient)", _refuse_gradient, lambda gradient: gradient.new_empty(())
)


def remember_shapes(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.shapes = [each.shape if isinstance(each, Tensor) else None for each in inputs]


def refuse_backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
    refused = refuse_gradient(gradient)
    wanted = zip(ctx.shapes, ctx.needs_input_grad, strict=True)
    return tuple(refused.expand(shape) if needed else None for shape, needed in wanted)


# An exported or traced model holds only the operator, which by default would drop the gradient.
torch.library.register_autograd(linear, refuse_backward, setup_context=remember_shapes)
