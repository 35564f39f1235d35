"""pack, linear and load, with NumPy."""

import copy
import gc
import math
import pickle
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tilepack
from ml_dtypes import bfloat16
from safetensors.numpy import save_file

FLOATS = [np.float32, bfloat16, np.float16]
ROUNDING = {np.float32: 2**-19, bfloat16: 2**-8, np.float16: 2**-10}
N, K = 75, 70


def normal(*shape, dtype=np.float32):
    return np.random.default_rng(shape).standard_normal(shape).astype(dtype)


def assert_product(y, x, weight, bias=0, rounding=ROUNDING[np.float32]):
    x, weight, bias = (np.asarray(each, np.float64) for each in (x, weight, bias))
    wanted = x @ weight.T + bias
    assert y.shape == wanted.shape
    assert np.all(
        abs(y.astype(np.float64) - wanted) <= rounding * (abs(x) @ abs(weight).T + abs(bias))
    )


@pytest.mark.parametrize("x_type", FLOATS)
@pytest.mark.parametrize("weight_type", FLOATS)
def test_any_two_float_types_multiply_without_rounding_the_weights(x_type, weight_type):
    weight, x, bias = (
        normal(N, K, dtype=weight_type),
        normal(3, 5, K, dtype=x_type),
        normal(N, dtype=x_type),
    )
    packed = tilepack.pack(weight)
    assert packed.shape == (N, K)
    assert packed.unpack().dtype == weight_type and packed.unpack().tobytes() == weight.tobytes()
    y = tilepack.linear(x, packed, bias)
    assert y.dtype == x_type
    assert_product(y, x, weight, bias, ROUNDING[x_type])


@pytest.mark.parametrize("group_size", [32, 64, None])
@pytest.mark.parametrize(
    ("dtype", "error"),
    [
        ("int8", 0.01),
        ("uint8", 0.01),
        ("int4", 0.13),
        ("uint4", 0.13),
        ("fp8", 0.04),
        ("mxfp4", 0.15),
        ("bf16", 0.003),
    ],
)
def test_rounded_weights_are_near_and_multiply_as_they_unpack(dtype, error, group_size):
    weight, x = normal(N, K), normal(9, K)
    packed = tilepack.pack(weight, dtype, group_size)
    values = packed.unpack()
    assert 0 < np.linalg.norm(values - weight) < error * np.linalg.norm(weight)
    assert_product(tilepack.linear(x, packed), x, values, rounding=2**-16)
    assert np.array_equal(packed.unpack(rows=[N - 1, 0, 17, 17]), values[[N - 1, 0, 17, 17]])


@pytest.mark.parametrize("dtype", ["int8", "int4"])
def test_quantize_a_rounds_x_a_little(dtype):
    packed, x = tilepack.pack(normal(N, K), dtype), normal(9, K)
    exact = tilepack.linear(x, packed)
    difference = tilepack.linear(x, packed, quantize_a=True) - exact
    assert 0 < np.linalg.norm(difference) < 0.01 * np.linalg.norm(exact)


def test_int4_takes_four_and_a_half_bits():
    assert tilepack.pack(normal(128, 256), "int4").nbytes == 128 * 256 * 4.5 / 8


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("relu", lambda v: max(v, 0.0)),
        ("silu", lambda v: v / (1 + math.exp(-v))),
        ("gelu", lambda v: v / 2 * (1 + math.erf(v / 2**0.5))),
        (
            "gelu_tanh",
            lambda v: v / 2 * (1 + math.tanh((2 / math.pi) ** 0.5 * (v + 0.044715 * v**3))),
        ),
    ],
)
def test_activations(name, function):
    packed, x = tilepack.pack(normal(N, K) / 4), normal(4, K)
    wanted = np.vectorize(function)(tilepack.linear(x, packed).astype(np.float64))
    np.testing.assert_allclose(tilepack.linear(x, packed, activation=name), wanted, atol=1e-5)


def odd_stride(a):
    room = np.zeros(a.shape[0], [("row", a.dtype, a.shape[1]), ("gap", np.uint8)])
    room["row"] = a
    return room["row"]


VIEWS = {
    "padded": lambda a: np.pad(a, ((0, 0), (3, 4)))[:, 3:-4],
    "transposed": np.asfortranarray,
    "every other": lambda a: np.repeat(a, 2, axis=1)[:, ::2],
    "rows backwards": lambda a: a[::-1],
    "columns backwards": lambda a: a[:, ::-1],
    "broadcast": lambda a: np.broadcast_to(a[0], a.shape),
    "odd stride": odd_stride,
}


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_any_strides(view):
    weight, x, bias = view(normal(N, K)), view(normal(6, K)), view(normal(2, N))[1]
    assert_product(tilepack.linear(x, tilepack.pack(weight), bias), x, weight, bias)


@pytest.mark.parametrize(
    "cut",
    [np.s_[:, :2], np.s_[::2], np.s_[:, 1:2], np.s_[:, None], np.s_[0, 0], np.s_[:0], np.s_[:, :0]],
)
def test_any_leading_axes(cut):
    weight, x = normal(N, K), normal(4, 3, K)[cut]
    assert_product(tilepack.linear(x, tilepack.pack(weight)), x, weight)


@pytest.mark.parametrize("dtype", [None, "int4"])
@pytest.mark.parametrize(("n", "k"), [(0, 4), (4, 0), (1, 1)])
def test_empty_and_single_weights(n, k, dtype):
    packed, x, bias = tilepack.pack(normal(n, k), dtype), normal(2, k), normal(n)
    assert_product(tilepack.linear(x, packed, bias), x, packed.unpack(), bias)


def test_contiguous_rows_are_not_copied():
    packed, x = tilepack.pack(normal(1, 1024)), normal(4, 64, 2048)[..., :1024]
    tracemalloc.start()
    tilepack.linear(x, packed)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < x.nbytes / 10


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda w: pickle.loads(pickle.dumps(w))])
def test_weights_are_values(clone):
    packed, x = tilepack.pack(normal(N, K, dtype=bfloat16), "int4"), normal(2, K)
    twin = clone(packed)
    assert twin.data.ctypes.data % 64 == 0 and not np.shares_memory(twin.data, packed.data)
    assert np.array_equal(tilepack.linear(x, twin), tilepack.linear(x, packed))


def test_weights_take_their_bytes_in_any_type():
    packed, x = tilepack.pack(normal(N, K)), normal(2, K)
    twin = copy.deepcopy(tilepack.Weights(packed.descriptor, packed.data.view(np.float32)))
    assert np.array_equal(tilepack.linear(x, twin), tilepack.linear(x, packed))


def test_threads_share_weights():
    weight, x = normal(512, 512), normal(8, 64, 512)
    packed = tilepack.pack(weight, "int8")
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda rows: tilepack.linear(rows, packed, quantize_a=True), x))
    for rows, y in zip(x, results, strict=True):
        assert np.array_equal(y, tilepack.linear(rows, packed, quantize_a=True))


def test_a_product_releases_the_gil():
    packed, x = tilepack.pack(normal(512, 512)), normal(512, 512)
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # No thread is interrupted.
    try:
        other.start()
        go.set()
        assert any(tilepack.linear(x, packed).size and ran for _ in range(2000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


W = tilepack.pack(normal(N, K))
X = normal(2, K)


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: tilepack.linear(X.T, W), ValueError, r"\(70, 2\).*must be 70"),
        (lambda: tilepack.linear(X[0, 0, ...], W), ValueError, r"shape \(\)"),
        (lambda: tilepack.linear(X.astype(float), W), TypeError, "float64.*astype"),
        (lambda: tilepack.linear(X.astype(">f4"), W), TypeError, ">f4"),
        (lambda: tilepack.linear(X.astype(object), W), TypeError, "Python objects"),
        (lambda: tilepack.linear(X.tolist(), W), TypeError, "x is a list"),
        (lambda: tilepack.linear(X, X), TypeError, r"tilepack.pack\(\)"),
        (lambda: tilepack.linear(X, None), TypeError, r"tilepack.pack\(\)"),
        (lambda: tilepack.linear(X, W, X[0]), ValueError, r"bias.*\(75,\)"),
        (lambda: tilepack.linear(X, W, np.zeros(N, int)), TypeError, "bias.*int64"),
        (lambda: tilepack.linear(X, W, activation="swish"), ValueError, "'swish'.*'silu'"),
        (lambda: tilepack.linear(X, W, activation=abs), ValueError, "function abs.*'silu'"),
        (lambda: tilepack.linear(X, W, quantize_a=True), ValueError, "quantize_a"),
        (lambda: tilepack.linear(X, tilepack.Weights(W.descriptor, W.data[:64])), ValueError, "64"),
        (lambda: tilepack.Weights(W.descriptor, W.data[::-1]), ValueError, "contiguous"),
        (lambda: tilepack.Weights(W.descriptor, W.data.repeat(2)[::2]), ValueError, "contiguous"),
        (lambda: tilepack.Weights(W.descriptor, b""), TypeError, "data is a bytes"),
        (lambda: tilepack.Weights("k=4 n=at_run_time src.type=f32", X), ValueError, "n is at_run"),
        (lambda: tilepack.pack(X[0]), ValueError, r"\[N, K\]"),
        (lambda: tilepack.pack(X.astype(float)), TypeError, "float64.*float32"),
        (lambda: tilepack.pack(X, "int3"), ValueError, "int3"),
        (lambda: tilepack.pack(X, "int32"), ValueError, "int32"),
        (lambda: tilepack.pack(X, "int4", 48), ValueError, "group_size is 48"),
        (lambda: W.unpack(rows=[N]), IndexError, "row 75"),
        (lambda: tilepack.load("no such folder"), FileNotFoundError, "no such folder"),
        (lambda: tilepack.load(__file__), ValueError, "linear_test.py"),
    ],
)
def test_refusals_say_what_to_change(call, kind, message):
    with pytest.raises(kind, match=message):
        call()


def test_load_maps_what_the_program_packed(tmp_path, pack_with_program):
    tensors = {
        "up.weight": normal(N, K, dtype=bfloat16),
        "experts.weight": normal(3, 32, 64),
        "norm": normal(K, dtype=bfloat16),
        "step": np.array(7),
    }
    save_file(tensors, tmp_path / "plain")
    loaded = tilepack.load(pack_with_program(tmp_path / "plain", "--type", "int4"))
    gc.collect()
    assert loaded.keys() == tensors.keys()
    for name in ("norm", "step"):
        assert loaded[name].dtype == tensors[name].dtype and np.array_equal(
            loaded[name], tensors[name]
        )
        assert not loaded[name].flags.writeable
    for packed, plain in [
        (loaded["up.weight"], tensors["up.weight"]),
        (loaded["experts.weight"][2], tensors["experts.weight"][2]),
    ]:
        assert np.array_equal(packed.unpack(), tilepack.pack(plain, "int4").unpack())
    assert_product(
        tilepack.linear(X, loaded["up.weight"]),
        X,
        loaded["up.weight"].unpack("f32"),
        rounding=2**-16,
    )
