"""The ways to run a model's linear layers. Each may change the f32 model that it is given."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from tilepack.torch import convert
from torch import Tensor, nn

GROUP_SIZE = 32
aten = torch.ops.aten


class TorchInt8(nn.Module):
    """PyTorch's kernel for int8 weights with a scale for each row, and bf16 activations."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.bias = layer.bias
        self.packed, self.scales = map(nn.Buffer, self.quantize(layer.weight.detach()))

    def quantize(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        scales = (weight.abs().amax(1) / 127).clamp(min=1e-8).bfloat16()
        return (weight.float() / scales[:, None]).round().clamp(-128, 127).char(), scales

    def multiply(self, rows: Tensor) -> Any:
        return aten._weight_int8pack_mm(rows, self.packed, self.scales)

    def forward(self, x: Tensor) -> Any:
        y = self.multiply(x.reshape(-1, x.shape[-1]).contiguous()).view(*x.shape[:-1], -1)
        return y if self.bias is None else y + self.bias


class TorchInt4(TorchInt8):
    """Its kernel for int4 weights in groups: a weight is (q - 8) * scale + offset."""

    def quantize(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        groups = weight.float().view(len(weight), -1, GROUP_SIZE)
        least, most = groups.aminmax(dim=2, keepdim=True)
        scales = ((most - least) / 15).clamp(min=1e-8)
        codes = ((groups - least) / scales).round().int().flatten(1)
        pairs = torch.cat([scales, least + 8 * scales], 2).transpose(0, 1).bfloat16().contiguous()
        return aten._convert_weight_to_int4pack_for_cpu(codes, 1), pairs

    def multiply(self, rows: Tensor) -> Any:
        return aten._weight_int4pack_mm_for_cpu(rows, self.packed, GROUP_SIZE, self.scales)


def with_layers(kind: type[TorchInt8], model: nn.Module) -> nn.Module:
    for parent in list(model.bfloat16().modules()):
        for name, layer in parent.named_children():
            if isinstance(layer, nn.Linear) and layer.out_features % 16 == 0:  # As int4 needs.
                setattr(parent, name, kind(layer))
    return model


def dynamic_int8(model: nn.Module) -> Any:
    quantization: Any = torch.ao.quantization
    layers = {nn.Linear: quantization.per_channel_dynamic_qconfig}
    return quantization.quantize_dynamic(model, layers, inplace=True)


CONTENDERS: dict[str, Callable[[nn.Module], nn.Module]] = {
    "eager f32": lambda model: model,
    "eager bf16": nn.Module.bfloat16,
    "torch int8 dynamic": dynamic_int8,
    "torch int8 weights": partial(with_layers, TorchInt8),
    "torch int4 weights": partial(with_layers, TorchInt4),
    "tilepack f32": convert,
    "tilepack bf16": lambda model: convert(model.bfloat16()),
    "tilepack bf16 weights": partial(convert, dtype="bf16"),
    "tilepack int8 weights": partial(convert, dtype="int8"),
    "tilepack int4 weights": partial(convert, dtype="int4"),
    "tilepack int8": partial(convert, dtype="int8", quantize_a=True),
    "tilepack int4": partial(convert, dtype="int4", quantize_a=True),
}
