"""The exact packer."""

import ast
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tilepack
from ml_dtypes import bfloat16
from tilepack import (
    AT_RUN_TIME,
    BlockValues,
    Descriptor,
    GroupScales,
    Layout,
    Shape,
    Source,
    Transform,
    Window,
    presets,
)

SQUARE = Descriptor(4, 4, Source(bfloat16))
WIDE = Descriptor(3, 5, Source("f32", "n_by_k"), Layout(panel_width=2))
NUMBERS = np.arange(1, 16, dtype=np.float32).reshape(5, 3)


def test_a_small_block_takes_its_own_bytes_and_no_more():
    assert tilepack.required_bytes(SQUARE) == 32
    room = np.full(20, -1, bfloat16)
    Transform(SQUARE)(np.arange(1, 17).astype(bfloat16).reshape(4, 4), room)
    assert room.tolist() == [1, 5, 2, 6, 3, 7, 4, 8, 9, 13, 10, 14, 11, 15, 12, 16, -1, -1, -1, -1]


@pytest.mark.parametrize("view", [np.array, np.asfortranarray, np.ravel])
def test_elements_land_at_their_offsets_and_come_back(view):
    packed = Transform(WIDE)(view(NUMBERS)).view(np.float32)
    for n, k in np.ndindex(NUMBERS.shape):
        assert packed[tilepack.element_offset(WIDE, k, n)] == NUMBERS[n, k]
    assert np.array_equal(
        Transform(tilepack.inverse(WIDE))(packed, np.zeros_like(NUMBERS)), NUMBERS
    )


def test_a_stride_a_run_time_shape_and_windows():
    pack = Transform(replace(WIDE, n=AT_RUN_TIME, src=replace(WIDE.src, ld=7)))
    padded = np.pad(NUMBERS, ((0, 0), (0, 4)))[:, :3]
    packed = np.zeros(tilepack.required_bytes(WIDE), np.uint8)
    for window in (Window(n_end=2), Window(n_begin=2)):
        pack(padded, packed, shape=Shape(n=5), window=window)
    assert np.array_equal(packed, Transform(WIDE)(NUMBERS))


def test_stages_take_their_operands():
    desc = Descriptor(
        2, 3, dst=Layout("int8"), column_sums=True, scales=BlockValues(), gather="s64"
    )
    sums = np.zeros(3, np.int32)
    Transform(desc)(
        NUMBERS, column_sums=sums, scales=np.float32([0.5]), indices=np.array([4, 1]), source_rows=5
    )
    assert sums.tolist() == (2 * (NUMBERS[4] + NUMBERS[1])).tolist()


def test_descriptors_survive_text_and_pickle():
    desc = Descriptor(
        64,
        AT_RUN_TIME,
        dst=Layout("s4", panel_width=16, sums_at="own_array", scales=GroupScales(None)),
    )
    assert Descriptor.parse(str(desc)) == replace(desc, dst=replace(desc.dst, sums_at=None))
    assert pickle.loads(pickle.dumps(Transform(desc))).descriptor.dst.scales.k is None
    assert tilepack.resolve(SQUARE).dst.k_group == 2


def test_presets():
    weights = presets.onednn_weights("BA16a64b4a", np.int8, 100, 100, order="n_by_k")
    assert (weights.src, weights.dst.panel_width, weights.dst.k_group) == (
        Source("s8", "n_by_k"),
        64,
        4,
    )
    assert presets.pytorch_attention_keys("bf16", AT_RUN_TIME, 64).n == AT_RUN_TIME
    assert presets.acl_reshaped_rhs("f32", 8, 8, n0=4, k0=2, h0=1, transpose=True).dst.k_group == 2
    gptq = presets.gptq_weights(4, 256, 64, GroupScales(128), Layout(panel_width=32))
    assert (gptq.src.format, gptq.dst.scales.k, gptq.dst.panel_width) == ("gptq", 128, 32)


def test_another_library_s_blocks_become_weights():
    blocks = np.zeros(16, [("scale", np.float16), ("q", np.int8, 32)])
    blocks["scale"], blocks["q"] = 0.5, np.arange(32) - 16
    desc = presets.gguf_weights("int8", 32, 16, Layout(panel_width=16))
    weights = tilepack.Weights(desc, Transform(desc)(blocks.view(np.uint8)))
    assert np.array_equal(weights.unpack(), blocks["q"] / 2)
    assert tilepack.linear(np.ones(32, np.float32), weights).tolist() == [-8] * 16


@pytest.mark.parametrize("module", ["_core", "presets"])
def test_the_stubs_name_every_function(module):
    stub = ast.parse(Path(tilepack.__file__).with_name(f"{module}.pyi").read_text())
    declared = {each.name for each in stub.body if isinstance(each, ast.FunctionDef)}
    members = vars(getattr(tilepack, module))
    assert declared == {name for name, each in members.items() if type(each).__name__ == "nb_func"}


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: Transform(WIDE)(NUMBERS.T), ValueError, r"\(3, 5\).*src.order"),
        (lambda: Transform(WIDE)(NUMBERS[:4]), ValueError, "48"),
        (lambda: Transform(WIDE)(NUMBERS.astype(float)), TypeError, "float64.*float32"),
        (lambda: Transform(WIDE)(NUMBERS.astype(np.int32)), TypeError, "int32.*float32"),
        (lambda: Transform(SQUARE)(np.zeros(16, np.float16)), TypeError, "float16.*bfloat16"),
        (lambda: Transform(WIDE)(NUMBERS, np.zeros(8, np.uint8)), ValueError, "8"),
        (lambda: Transform(WIDE)(NUMBERS, np.zeros(999, np.uint8)[::2]), ValueError, "contiguous"),
        (
            lambda: Transform(WIDE)(NUMBERS, np.frombuffer(bytes(999), np.uint8)),
            ValueError,
            "read-only",
        ),
        (lambda: Transform(WIDE)(NUMBERS, scales=NUMBERS), ValueError, "scales"),
        (lambda: Transform(replace(WIDE, n=AT_RUN_TIME))(NUMBERS), ValueError, "shape.n"),
        (lambda: Transform(replace(WIDE, src="f32")), TypeError, "must be a Source"),
        (lambda: Transform(replace(WIDE, kind="pack k=9")), ValueError, "kind"),
        (lambda: tilepack.required_bytes(replace(WIDE, k=2**62)), ValueError, "k is"),
        (lambda: tilepack.element_offset(WIDE, -1, 0), ValueError, "-1"),
        (lambda: presets.sglang_weights("bf16", 33, 16), ValueError, "33"),
        (lambda: presets.fbgemm_weights("sse", 4, 4), ValueError, "'sse'"),
    ],
)
def test_refusals_say_what_to_change(call, kind, message):
    with pytest.raises(kind, match=message):
        call()
