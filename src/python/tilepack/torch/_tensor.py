"""A weight that is packed, and that PyTorch still takes for a matrix of floats."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple, NoReturn

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only

from .._descriptor import Layout
from .._weights import Weights, pack_as
from . import _operators

aten = torch.ops.aten
FLOAT_DTYPES = (torch.float32, torch.bfloat16, torch.float16)

_SET_DATA = vars(torch._C.TensorBase)["data"].__set__


class Form(NamedTuple):
    """All that a packed tensor is, but for its bytes."""

    descriptor: str
    dtype: torch.dtype
    transposed: bool  # Its shape is [K, N].
    quantize_a: bool


def takes_quantized_a(layout: Layout) -> bool:
    return layout.scales is not None and not str(layout.type).startswith("f8")


def _tracking_views() -> AbstractContextManager[Any]:
    """A tensor made in inference mode has no base or version, and cannot view one that has."""
    return torch.inference_mode(False) if torch.is_inference_mode_enabled() else nullcontext()


class PackedTensor(Tensor):
    """Products and look-ups read the packed bytes. Other operations get a copy of the values."""

    packed: Tensor
    form: Form
    weights: Weights

    @staticmethod
    def __new__(cls, packed: Tensor, form: Form) -> PackedTensor:
        n, k = Weights(form.descriptor, packed).shape
        shape = (k, n) if form.transposed else (n, k)
        with _tracking_views():
            # These strides are not contiguous, so code that wants its memory asks for a copy.
            self = Tensor._make_wrapper_subclass(
                cls, shape, (0, 0), dtype=form.dtype, device=packed.device
            )
        # What takes its memory unasked, as `plain.data = self` does, gets NaN and not a crash.
        if type(packed) is Tensor:
            with torch._C._DisableTorchDispatch(), torch._C.DisableTorchFunction():
                nan = torch.full((), math.nan, dtype=form.dtype, device=packed.device)
                self.set_(nan.untyped_storage(), 0, shape, (0, 0))
        return self

    def __init__(self, packed: Tensor, form: Form) -> None:
        self._hold(packed, form)

    def _hold(self, packed: Tensor, form: Form) -> None:
        self.packed, self.form, self.weights = packed, form, Weights(form.descriptor, packed)

    def unpack(self, rows: Tensor | None = None) -> Tensor:
        """The real values. `rows` are those of the [N, K] matrix."""
        values: Tensor = _operators.unpack(self.packed, self.form.descriptor, self.form.dtype, rows)
        return values.t() if self.form.transposed and rows is None else values

    def linear(self, x: Tensor, bias: Tensor | None) -> Tensor:
        y: Tensor = _operators.linear(
            x, self.packed, self.form.descriptor, bias, self.form.quantize_a
        )
        return y

    # Having one keeps PyTorch's fused transformer layers from unpacking at each call.
    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        # Either would lead to new elements beside the old packed bytes.
        if func is torch._has_compatible_shallow_copy_type:
            return False
        if func == _SET_DATA:
            if args[1].shape != args[0].shape:
                _refuse_change(args[0])
            with torch.no_grad():
                return args[0].copy_(args[1])
        return _with_read_only_views(func, args, kwargs)

    @classmethod
    def __torch_dispatch__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:  # type: ignore[override]
        kwargs = kwargs or {}
        # In inference mode, operators such as `linear` arrive whole.
        result = _OWN_WAYS.get(func, func.decompose)(*args, **kwargs)
        if result is not NotImplemented:
            return result
        for index, formal in enumerate(func._schema.arguments):
            if formal.alias_info is not None and formal.alias_info.is_write:
                given = args[index] if index < len(args) else kwargs.get(formal.name)
                tree_map_only(cls, _refuse_change, given)
        with _tracking_views() if func.is_view else nullcontext():
            args, kwargs = tree_map_only(cls, cls.unpack, (args, kwargs))
            return func(*args, **kwargs)

    def __setitem__(self, index: Any, value: Any) -> NoReturn:
        _refuse_change(self)

    def __tensor_flatten__(self) -> tuple[list[str], Form]:
        return ["packed"], self.form

    @staticmethod
    def __tensor_unflatten__(inner: dict[str, Tensor], form: Form, *_: object) -> PackedTensor:
        return PackedTensor(inner["packed"], form)

    def _stable_hash_for_caching(self) -> str:
        return repr((self.form, self.requires_grad))

    def numpy(self, *, force: bool = False) -> Any:
        return self.unpack().numpy(force=force)

    def __dlpack__(self, **options: Any) -> Any:
        return self.unpack().__dlpack__(**options)

    def tolist(self) -> list[Any]:
        return self.unpack().tolist()

    def __reduce_ex__(self, protocol: object) -> tuple[Callable[..., Tensor], tuple[Any, ...]]:
        is_parameter = isinstance(self, torch.nn.Parameter)
        return _rebuild, (self.packed, tuple(self.form), is_parameter, self.requires_grad)

    def __deepcopy__(self, memo: dict[int, Any]) -> Tensor:
        rebuild, state = self.__reduce_ex__(None)
        return rebuild(*copy.deepcopy(state, memo))

    def __repr__(self) -> str:  # type: ignore[override]
        return f"PackedTensor({self.weights!r}, dtype={self.dtype})"


class _ReadOnlyView(Tensor):
    """Part of a packed tensor. It is really a copy, so writing it would change nothing."""

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return _with_read_only_views(func, args, kwargs)

    def __deepcopy__(self, memo: dict[int, Any]) -> Tensor:
        return self.detach().clone()


def _with_read_only_views(func: Any, args: Any, kwargs: Any) -> Any:
    def guarded(result: Tensor) -> Tensor:
        is_view = type(result) is Tensor and (
            type(result._base) is PackedTensor
            or any(torch._C._is_alias_of(result, view) for view, _ in given)  # type: ignore[attr-defined]
        )
        return result.as_subclass(_ReadOnlyView) if is_view else result

    with torch._C.DisableTorchFunctionSubclass():
        if torch.compiler.is_compiling():
            return func(*args, **(kwargs or {}))
        leaves = tree_leaves((args, kwargs))
        given = [(each, each._version) for each in leaves if isinstance(each, _ReadOnlyView)]
        result = func(*args, **(kwargs or {}))
        for view, version in given:
            if view._version != version:
                _refuse_change(view)
        return tree_map_only(Tensor, guarded, result)


def _rebuild(
    packed: Tensor, form: Sequence[Any], is_parameter: bool, requires_grad: bool
) -> Tensor:
    tensor = PackedTensor(packed, Form(*form))
    return torch.nn.Parameter(tensor, requires_grad) if is_parameter else tensor


torch.serialization.add_safe_globals([_rebuild])


def _refuse_change(tensor: Tensor) -> NoReturn:
    raise RuntimeError("a packed weight cannot be changed in place; copy_() a whole matrix into it")


def _alias(self: PackedTensor) -> Tensor:
    return PackedTensor(self.packed, self.form)


def _transpose(self: PackedTensor) -> Tensor:
    return PackedTensor(self.packed, self.form._replace(transposed=not self.form.transposed))


def _to_copy(self: PackedTensor, dtype: torch.dtype | None = None, **options: Any) -> Any:
    """`clone()` and `to()`, which change the type that it passes for, and none of its values."""
    form = self.form._replace(dtype=dtype or self.dtype)
    is_elsewhere = (options.get("device") or self.device) != self.device
    wants_memory = options.get("memory_format") == torch.contiguous_format
    if is_elsewhere or wants_memory or form.dtype not in FLOAT_DTYPES:
        return NotImplemented
    return PackedTensor(self.packed.clone(), form)


def _copy(self: Tensor, source: Tensor, non_blocking: bool = False) -> Any:
    if not isinstance(self, PackedTensor):
        return NotImplemented
    if isinstance(source, PackedTensor) and (
        (source.shape, source.form.transposed) == (self.shape, self.form.transposed)
    ):
        layout = source.weights.descriptor.dst
        if layout == self.weights.descriptor.dst:
            self.packed.copy_(source.packed)
            return self
        # Quantizing again would round again. An alias cannot change its owner's form.
        if isinstance(self, torch.nn.Parameter):
            quantize_a = self.form.quantize_a and takes_quantized_a(layout)
            form = self.form._replace(descriptor=source.form.descriptor, quantize_a=quantize_a)
            self._hold(source.packed.clone(), form)
            return self
    values = source.unpack() if isinstance(source, PackedTensor) else source
    values = values.expand(self.shape).to("cpu", self.dtype)
    matrix = values.t() if self.form.transposed else values
    self.packed.copy_(pack_as(matrix, self.weights.descriptor.dst).data)
    return self


def _addmm(bias: Tensor | None, x: Tensor, b: Tensor, beta: float = 1, alpha: float = 1) -> Any:
    if not isinstance(b, PackedTensor) or not b.form.transposed or isinstance(x, PackedTensor):
        return NotImplemented
    if (beta, alpha) != (1, 1) or (bias is not None and bias.shape != b.shape[1:]):
        return NotImplemented
    return b.linear(x, bias)


def _embedding(table: Tensor, indices: Tensor, *_: object, **__: object) -> Any:
    if not isinstance(table, PackedTensor) or table.form.transposed:
        return NotImplemented
    return table.unpack(indices.reshape(-1)).view(*indices.shape, table.shape[1])


_OWN_WAYS: dict[Any, Callable[..., Any]] = {
    aten.alias.default: _alias,
    aten.detach.default: _alias,
    aten.t.default: _transpose,
    aten.permute.default: lambda self, axes: _transpose(self) if axes[0] % 2 else _alias(self),
    aten.clone.default: _to_copy,
    aten._to_copy.default: _to_copy,
    aten.copy_.default: _copy,
    aten.addmm.default: _addmm,
    aten.mm.default: lambda x, b: _addmm(None, x, b),
    aten.embedding.default: _embedding,
}
