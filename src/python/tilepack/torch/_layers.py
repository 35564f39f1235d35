"""The layers that `convert` leaves in a model. They go straight to the kernel."""

import torch
from torch import Tensor, is_grad_enabled, nn
from torch._C import _is_tracing, _len_torch_dispatch_stack
from torch.compiler import is_compiling

from .._core import linear
from . import _operators
from ._tensor import PackedTensor


class _Product(torch.autograd.Function):
    """Unlike the operator, it also refuses a gradient that only the weight asks for."""

    @staticmethod
    def forward(x: Tensor, weight: PackedTensor, bias: Tensor | None) -> Tensor:
        return weight.linear(x, bias)

    setup_context = staticmethod(_operators.remember_shapes)
    backward = staticmethod(_operators.refuse_backward)


def _multiply(x: Tensor, weight: Tensor, bias: Tensor | None, transposed: bool) -> Tensor:
    if type(weight) is not PackedTensor or weight.form.transposed != transposed:  # It was replaced.
        return nn.functional.linear(x, weight.t() if transposed else weight, bias)
    if is_grad_enabled():
        return _Product.apply(x, weight, bias)  # type: ignore[no-any-return,no-untyped-call]
    # Whatever records operators would take the direct call's result for a constant.
    if is_compiling() or type(x) is not Tensor or _is_tracing() or _len_torch_dispatch_stack():
        return weight.linear(x, bias)
    return linear(x, weight.weights, bias, None, weight.form.quantize_a)


class Linear(nn.Linear):
    """An `nn.Linear` whose weight is a `PackedTensor`."""

    def forward(self, input: Tensor) -> Tensor:
        return _multiply(input, self.weight, self.bias, False)

    def extra_repr(self) -> str:
        return f"{super().extra_repr()}, weight={_packed_type(self.weight)}"


class Conv1D(nn.Module):
    """GPT-2's linear layer, whose weight is a `PackedTensor` of shape [K, N]."""

    weight: Tensor
    bias: Tensor

    def forward(self, x: Tensor) -> Tensor:
        return _multiply(x, self.weight, self.bias, True)

    def extra_repr(self) -> str:
        nx, nf = self.weight.shape
        return f"nf={nf}, nx={nx}, weight={_packed_type(self.weight)}"


def _packed_type(weight: Tensor) -> str:
    return weight.weights.dtype if isinstance(weight, PackedTensor) else "plain"
