"""Reads quantized weights that their owners' packages make, and compares every value with theirs.

Usage: owners_test.py REPACK_PROGRAM SUITE
"""

import importlib.util
import itertools
import os
import subprocess
import sys
import tempfile
import types
import unittest
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
WHOLE_COLUMN = -1
GGUF_TYPES = (("Q4_0", "s4"), ("Q8_0", "s8"), ("MXFP4", "f4_e2m1"))


class RefusedError(Exception):
    pass


def raw_bytes(tensor: Any) -> bytes:
    if isinstance(tensor, np.ndarray):
        return tensor.tobytes()
    import torch

    return tensor.detach().flatten().clone().view(torch.uint8).numpy().tobytes()


def repack(
    source: str,
    element_type: str,
    shape: tuple[int, ...],
    group: int = 32,
    scale_type: str = "f16",
    **tensors: Any,
) -> Floats:
    """What tilepack makes of the tensors, as N rows of K."""
    n, k = shape
    given = {name: tensor for name, tensor in tensors.items() if tensor is not None}
    with tempfile.TemporaryDirectory() as folder:
        for name, tensor in given.items():
            Path(folder, name).write_bytes(raw_bytes(tensor))
        has_zero_points = "zero_points" in given
        words = (PROGRAM, folder, source, element_type, k, n, group, scale_type, has_zero_points)
        run = subprocess.run([str(word) for word in words], capture_output=True, text=True)
        if run.returncode != 0:
            raise RefusedError(run.stderr)
        return np.fromfile(Path(folder, "values"), np.float32).reshape(n, k)


def weights(n: int, k: int) -> Floats:
    """Rows of different sizes, and one of a single sign, whose zero point is the least."""
    random = np.random.default_rng(n * k)
    made = random.normal(size=(n, k)) * random.uniform(0.01, 1, (n, 1))
    made[2] = np.abs(made[2])
    return made.astype(np.float32)


def squared_errors(original: Floats, name: str, element_type: str) -> tuple[float, float]:
    """Those of tilepack and of ggml, whose rounding the gguf package has bit for bit."""
    import gguf

    kind = gguf.GGMLQuantizationType[name]
    theirs = gguf.dequantize(gguf.quantize(original, kind), kind)
    scale_type = "f8_e8m0" if name == "MXFP4" else "f16"
    ours = repack("f32", element_type, original.shape, 32, scale_type, src=original)
    return (
        float(np.square(ours - original).sum(dtype=np.float64)),
        float(np.square(theirs - original).sum(dtype=np.float64)),
    )


class Gguf(unittest.TestCase):
    NEEDS = ("gguf", "ml_dtypes")

    def test_blocks_keep_every_value(self) -> None:
        import gguf

        original = weights(45, 608)
        for name, element_type in GGUF_TYPES:
            with self.subTest(name):
                kind = gguf.GGMLQuantizationType[name]
                blocks = gguf.quantize(original, kind)
                ours = repack("gguf", element_type, original.shape, src=blocks)
                np.testing.assert_array_equal(ours, gguf.dequantize(blocks, kind))

    def test_found_scales_lose_no_more_than_ggml(self) -> None:
        for name, element_type in GGUF_TYPES:
            with self.subTest(name):
                self.assertLessEqual(*squared_errors(weights(512, 1024), name, element_type))

    def test_conversion_takes_the_scales_of_nvfp4(self) -> None:
        import ml_dtypes

        codes = np.random.default_rng(1).integers(0, 16, (127, 32), np.uint8)
        scales = np.delete(np.arange(256, dtype=np.uint8), (0x7F, 0xFF)).reshape(127, 2)
        expected = codes.view(ml_dtypes.float4_e2m1fn).astype(np.float32)
        expected *= scales.view(ml_dtypes.float8_e4m3fn).astype(np.float32).repeat(16, axis=1)
        nibbles = codes[:, ::2] | codes[:, 1::2] << 4
        ours = repack("converted", "f4_e2m1", (127, 32), 16, "f8_e4m3", src=nibbles, scales=scales)
        np.testing.assert_array_equal(ours, expected)


class OnnxRuntime(unittest.TestCase):
    NEEDS = ("onnx", "onnx_ir", "onnxruntime")

    @staticmethod
    def quantized_model(original: Floats, bits: int, block_size: int, symmetric: bool) -> Any:
        from onnx import TensorProto, helper, numpy_helper
        from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

        n, k = original.shape
        graph = helper.make_graph(
            [helper.make_node("MatMul", ["a", "b"], ["c"], "product")],
            "layer",
            [helper.make_tensor_value_info("a", TensorProto.FLOAT, [k, k])],
            [helper.make_tensor_value_info("c", TensorProto.FLOAT, [k, n])],
            [numpy_helper.from_array(np.ascontiguousarray(original.T), "b")],
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
        quantizer = MatMulNBitsQuantizer(model, bits, block_size, symmetric)
        quantizer.process()
        return quantizer.model.model

    def test_matmul_nbits_keeps_every_value(self) -> None:
        import onnxruntime
        from onnx import numpy_helper

        # Both block sizes leave a short last block, and an odd number of them.
        original = weights(37, 275)
        for bits, block_size, symmetric in itertools.product((4, 8), (32, 128), (True, False)):
            with self.subTest(bits=bits, block_size=block_size, symmetric=symmetric):
                model = self.quantized_model(original, bits, block_size, symmetric)
                held = {each.name: numpy_helper.to_array(each) for each in model.graph.initializer}
                inputs = [held[name] for name in model.graph.node[0].input[1:]]
                tensors = dict(zip(("src", "scales", "zero_points"), inputs, strict=False))
                self.assertEqual("zero_points" in tensors, not symmetric)
                ours = repack(
                    "matmul_nbits", f"u{bits}", original.shape, block_size, "f32", **tensors
                )
                session = onnxruntime.InferenceSession(model.SerializeToString())
                (theirs,) = session.run(None, {"a": np.eye(275, dtype=np.float32)})
                np.testing.assert_array_equal(ours, theirs.T)


def on_a_grid(n: int, k: int, bits: int, group: int) -> tuple[Any, Any, Any]:
    """A Linear whose weights need no rounding, and its N rows of scales and of zero points."""
    import torch

    torch.manual_seed(k)
    rows = k if group == WHOLE_COLUMN else group
    scales = (torch.rand(n, k // rows) + 0.1).half()
    zeros = torch.randint(0, 2**bits, scales.shape).float()
    zeros[:2] = 0
    codes = torch.randint(0, 2**bits, (n, k))
    linear = torch.nn.Linear(k, n, bias=False)
    linear.weight.data = (codes - zeros.repeat_interleave(rows, 1)) * scales.repeat_interleave(
        rows, 1
    )
    return linear, scales, zeros


class Gptq(unittest.TestCase):
    NEEDS = ("gptqmodel",)

    @staticmethod
    def layer(bits: int, group: int, act_order: bool = False) -> tuple[Any, Floats]:
        import torch
        from gptqmodel.nn_modules.qlinear.torch import TorchLinear

        n, k = 96, 384
        linear, scales, zeros = on_a_grid(n, k, bits, group)
        g_idx = torch.arange(k, dtype=torch.int32) // (k if group == WHOLE_COLUMN else group)
        if act_order:
            order = torch.randperm(k)
            g_idx, linear.weight.data = g_idx[order], linear.weight.data[:, order]
        layer = TorchLinear(bits, group, False, act_order, k, n)
        layer.pack_original(linear, scales, zeros, g_idx)
        return layer, linear.weight.detach().numpy()

    @staticmethod
    def read(source: str, layer: Any, group: int) -> Floats:
        return repack(
            source,
            f"u{layer.bits}",
            (layer.out_features, layer.in_features),
            group,
            src=layer.qweight,
            scales=layer.scales,
            zero_points=layer.qzeros,
            indices=layer.g_idx,
        )

    def test_both_checkpoint_formats_keep_every_value(self) -> None:
        from gptqmodel.quantization import QuantizeConfig
        from gptqmodel.utils.model import convert_gptq_v2_to_v1_format_module

        for bits, group in itertools.product((4, 8), (32, 128, WHOLE_COLUMN)):
            with self.subTest(bits=bits, group=group):
                layer, expected = self.layer(bits, group)
                np.testing.assert_array_equal(self.read("gptq_v2", layer, group), expected)
                convert_gptq_v2_to_v1_format_module(layer, QuantizeConfig(bits=bits))
                np.testing.assert_array_equal(self.read("gptq", layer, group), expected)

    def test_act_order_is_refused(self) -> None:
        layer, _ = self.layer(4, 128, act_order=True)
        with self.assertRaisesRegex(RefusedError, "act-order"):
            self.read("gptq_v2", layer, 128)


class Awq(unittest.TestCase):
    NEEDS = ("awq",)

    def test_gemm_version_keeps_every_value(self) -> None:
        # The package's first file loads its models, which today's transformers no longer runs.
        package = types.ModuleType("awq")
        package.__path__ = list(importlib.util.find_spec("awq").submodule_search_locations)
        sys.modules["awq"] = package
        from awq.modules.linear.gemm import WQLinear_GEMM

        for group in (32, 128):
            with self.subTest(group=group):
                linear, scales, zeros = on_a_grid(160, 384, 4, group)
                layer = WQLinear_GEMM.from_linear(linear, 4, group, False, scales.T, zeros.T)
                tensors = {
                    "src": layer.qweight,
                    "scales": layer.scales,
                    "zero_points": layer.qzeros,
                }
                ours = repack("awq", "u4", (160, 384), group, **tensors)
                np.testing.assert_array_equal(ours, linear.weight.detach().numpy())


class CompressedTensors(unittest.TestCase):
    NEEDS = ("compressed_tensors",)

    @staticmethod
    def round_trip(form: str, state: dict[str, Any], **arguments: Any) -> tuple[Any, Floats]:
        from compressed_tensors.compressors import BaseCompressor
        from compressed_tensors.quantization import QuantizationArgs, QuantizationScheme

        scheme = QuantizationScheme(targets=["Linear"], weights=QuantizationArgs(**arguments))
        compressor = BaseCompressor.get_value_from_registry(form)
        stored = compressor.compress(state, scheme)
        return stored, compressor.decompress(stored, scheme)["weight"].numpy()

    def test_pack_quantized_keeps_every_value(self) -> None:
        import torch

        for bits, group, symmetric in itertools.product((4, 8), (128, WHOLE_COLUMN), (True, False)):
            with self.subTest(bits=bits, group=group, symmetric=symmetric):
                shape = (45, 275 if group == WHOLE_COLUMN else 384)
                half = 2 ** (bits - 1)
                scales = (torch.rand(45, 1 if group == WHOLE_COLUMN else 3) + 0.5) / half
                state = {"weight": torch.from_numpy(weights(*shape)), "weight_scale": scales}
                if not symmetric:
                    state["weight_zero_point"] = torch.randint(-half, half, scales.shape).char()
                stored, theirs = self.round_trip(
                    "pack-quantized", state, num_bits=bits, group_size=group, symmetric=symmetric
                )
                ours = repack(
                    "compressed_tensors",
                    f"s{bits}",
                    shape,
                    group,
                    "f32",
                    src=stored["weight_packed"],
                    scales=stored["weight_scale"],
                    zero_points=stored.get("weight_zero_point"),
                )
                np.testing.assert_array_equal(ours, theirs)

    def test_fp8_blocks_keep_every_value(self) -> None:
        import torch

        state = {
            "weight": torch.from_numpy(weights(256, 384)),
            "weight_scale": (torch.rand(2, 3) + 1) / 100,
        }
        stored, theirs = self.round_trip(
            "float-quantized", state, type="float", strategy="block", block_structure=[128, 128]
        )
        tensors = {"src": stored["weight"], "scales": stored["weight_scale"]}
        ours = repack("fp8_block", "f8_e4m3", (256, 384), 128, "f32", **tensors)
        np.testing.assert_array_equal(ours, theirs)


class SmolLm2(unittest.TestCase):
    NEEDS = ("gguf", "huggingface_hub", "ml_dtypes", "safetensors")

    def test_no_matrix_loses_more_than_with_ggml(self) -> None:
        import ml_dtypes  # noqa: F401 (it teaches NumPy bfloat16)
        from huggingface_hub import hf_hub_download
        from safetensors.numpy import load_file

        tensors = load_file(
            hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", "model.safetensors")
        )
        matrices = [each.astype(np.float32) for each in tensors.values() if each.ndim == 2]
        energy = sum(float(np.square(each).sum(dtype=np.float64)) for each in matrices)
        for name, element_type in GGUF_TYPES:
            errors = np.array([squared_errors(each, name, element_type) for each in matrices])
            ours, theirs = np.sqrt(errors.sum(axis=0) / energy)
            worst = np.sqrt(errors[:, 0] / errors[:, 1]).max()
            print(f"{name}: tilepack {ours:.4%}, ggml {theirs:.4%}, worst ratio {worst:.4f}")
            self.assertLessEqual(worst, 1, name)


if __name__ == "__main__":
    PROGRAM, suite = sys.argv[1:]
    missing = [name for name in globals()[suite].NEEDS if importlib.util.find_spec(name) is None]
    if missing:
        print(f"Skipped: Python lacks {', '.join(missing)}; ./dev test --full installs everything")
    elif suite == "SmolLm2" and "TILEPACK_TEST_FULL" not in os.environ:
        print("Skipped: it downloads a model, so only ./dev test --full runs it")
    else:
        unittest.main(argv=[sys.argv[0], suite])
