"""Tensors, and tilepack.torch on tiny random models."""

import copy
import io
import os
import subprocess
import sys
import weakref
from pathlib import Path

import pytest
import tilepack

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from tilepack.torch import PackedTensor, convert, load  # noqa: E402
from torch import nn  # noqa: E402
from torch.autograd import forward_ad  # noqa: E402
from torch.fx.experimental.proxy_tensor import make_fx  # noqa: E402
from torch.testing import assert_close  # noqa: E402

FULL = bool(os.environ.get("TILEPACK_TEST_FULL"))
EXAMPLE = Path(__file__).parents[2] / "docs/examples/gpt2.py"
TOKENS = torch.tensor([[5, 100, 17, 3, 64], [9, 9, 1, 70, 2]])
COMMON = {"vocab_size": 101, "bos_token_id": 0, "eos_token_id": 0, "initializer_range": 0.2}
CONFIGS = {
    "llama": transformers.LlamaConfig(
        hidden_size=48,
        intermediate_size=72,
        num_hidden_layers=1,
        num_attention_heads=2,
        tie_word_embeddings=True,
        **COMMON,
    ),
    "gpt2": transformers.GPT2Config(n_embd=39, n_layer=1, n_head=3, n_positions=32, **COMMON),
}


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(1)


@pytest.fixture(params=CONFIGS)
def model(request):
    made = transformers.AutoModelForCausalLM.from_config(copy.deepcopy(CONFIGS[request.param]))
    for name, parameter in made.named_parameters():
        if name.endswith("bias"):
            nn.init.normal_(parameter, std=0.2)
    return made.eval()


@torch.no_grad()
def logits(model):
    return model(TOKENS).logits


def assert_near(actual, wanted):
    assert_close(actual, wanted, atol=1e-4, rtol=1e-4)


def is_tied(model):
    head = model.get_output_embeddings().weight
    return isinstance(head, PackedTensor) and head is model.get_input_embeddings().weight


def saved_and_loaded(value, **options):
    file = io.BytesIO()
    torch.save(value, file)
    return torch.load(io.BytesIO(file.getvalue()), **options)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
def test_tensors_give_tensors(dtype):
    layer, x = nn.Linear(70, 75, dtype=dtype), torch.randn(70, 3, 2).to(dtype).permute(1, 2, 0)
    packed = tilepack.pack(layer.weight)
    assert torch.equal(packed.unpack(), layer.weight)
    with torch.no_grad():
        wanted = (x.double() @ layer.weight.double().T + layer.bias).to(dtype)
        assert_close(tilepack.linear(x, packed, layer.bias), wanted)


@pytest.mark.parametrize(
    ("make", "kind", "message"),
    [
        (lambda: torch.ones(4, device="meta"), TypeError, "meta"),
        (lambda: torch.ones(4).to_sparse(), TypeError, "sparse"),
        (lambda: torch.ones(4, dtype=torch.complex64).conj().imag, TypeError, "plain"),
        (lambda: convert(nn.Linear(4, 4)).weight, TypeError, "PackedTensor"),
        (lambda: torch.ones(4).double(), TypeError, r"float64.*\.float\(\)"),
        (lambda: torch.ones(4, requires_grad=True), RuntimeError, "no_grad"),
    ],
)
def test_tensors_that_are_refused(make, kind, message):
    with pytest.raises(kind, match=message):
        tilepack.linear(make(), tilepack.pack(torch.ones(4, 4)))


def test_it_uses_pytorch_s_threads_and_starts_none():
    script = """if True:
        import os, torch, tilepack
        def count(): return len(os.listdir("/proc/self/task"))
        torch.set_num_threads(1)
        w, x = tilepack.pack(torch.randn(512, 512), "int4"), torch.randn(64, 512)
        alone, before = tilepack.linear(x, w), count()
        torch.set_num_threads(3)
        idle = count()
        shared, busy = tilepack.linear(x, w), count()
        torch.ones(1 << 20).sum()
        assert busy == idle + 2 == count(), (before, idle, busy, count())
        assert torch.equal(alone, shared)
    """
    subprocess.run([sys.executable, "-c", script], check=True)


def test_without_a_dtype_a_model_is_the_same(model):
    wanted, tokens = logits(model), model.generate(TOKENS, max_new_tokens=12, do_sample=False)
    old = weakref.ref(model.get_output_embeddings().weight)
    assert convert(model) is model
    assert old() is None and is_tied(model)
    assert not any(type(each) in (nn.Linear, transformers.Conv1D) for each in model.modules())
    assert_near(logits(model), wanted)
    assert torch.equal(model.generate(TOKENS, max_new_tokens=12, do_sample=False), tokens)


@pytest.mark.parametrize("dtype", ["bf16", "int8", "int4"])
def test_a_rounded_model_is_the_plain_model_of_its_values(model, dtype):
    packed = convert(copy.deepcopy(model), dtype)
    assert not torch.allclose(logits(packed), logits(model), atol=1e-4)
    model.load_state_dict(packed.state_dict())
    assert_near(logits(packed), logits(model))


def test_copies_and_files_keep_every_bit(model, tmp_path):
    other = copy.deepcopy(model)
    wanted = logits(convert(model, "int4", quantize_a=True))
    state = saved_and_loaded(model.state_dict(), weights_only=True)
    for twin in (copy.deepcopy(model), saved_and_loaded(model, weights_only=False)):
        assert (
            is_tied(twin)
            and twin.lm_head.weight.packed.data_ptr() != model.lm_head.weight.packed.data_ptr()
        )
        assert torch.equal(logits(twin), wanted)
    for dtype in ("int4", "int8"):
        twin = convert(copy.deepcopy(other).apply(other._init_weights), dtype, quantize_a=True)
        twin.lm_head.weight.data.copy_(torch.zeros(()))
        twin.load_state_dict(state)
        assert torch.equal(logits(twin), wanted)


def test_plain_weights_load_into_a_converted_model(model):
    blank = convert(type(model)(model.config).eval(), "int8")
    blank.load_state_dict(model.state_dict())
    assert torch.equal(logits(blank), logits(convert(model, "int8")))


def test_save_pretrained_writes_the_real_values(model, tmp_path):
    convert(model, "int4").save_pretrained(tmp_path)
    assert_near(logits(type(model).from_pretrained(tmp_path)), logits(model))


def test_a_model_changes_its_type_and_stays_packed(model):
    wanted = logits(convert(model, "int8"))
    halved = logits(model.to(torch.bfloat16))
    assert is_tied(model) and halved.dtype == torch.bfloat16
    assert (halved - wanted).norm() < 0.05 * wanted.norm()


@pytest.mark.parametrize("flags", [[], ["--include", "*"]])
def test_a_packed_folder_loads(model, tmp_path, pack_with_program, flags):
    model.save_pretrained(tmp_path / "plain")
    folder = pack_with_program(tmp_path / "plain", "--type", "int4", *flags)
    with torch.device("meta" if model.config.model_type == "gpt2" else "cpu"):
        blank = type(model)(model.config).eval()
    loaded = load(blank, folder, quantize_a=True)
    assert is_tied(loaded)
    convert(model, "int4", quantize_a=True, exclude=[] if flags else "lm_head")
    if flags and model.config.model_type == "gpt2":
        positions = model.transformer.wpe.weight.data
        positions.copy_(tilepack.pack(positions, "int4").unpack())
    assert_near(logits(loaded), logits(model))


def test_a_folder_for_another_model_changes_nothing(model, tmp_path, pack_with_program):
    model.save_pretrained(tmp_path / "plain")
    folder = pack_with_program(tmp_path / "plain")
    model.resize_token_embeddings(110, mean_resizing=False)
    with pytest.raises(ValueError, match=r"\(101, .*\(110, "):
        load(model, folder)
    with pytest.raises(ValueError, match="needs weight"):
        load(nn.Linear(4, 4), folder)
    assert not any(isinstance(each, PackedTensor) for each in model.parameters())


def test_a_meta_buffer_that_no_file_fills_is_refused(tmp_path, pack_with_program):
    transformers.LlamaModel(CONFIGS["llama"]).save_pretrained(tmp_path / "plain")
    with torch.device("meta"):
        blank = transformers.LlamaModel(CONFIGS["llama"])
    with pytest.raises(ValueError, match="inv_freq is on the meta device"):
        load(blank, pack_with_program(tmp_path / "plain"))


@pytest.mark.parametrize("backend", ["aot_eager", "inductor"] if FULL else ["aot_eager"])
def test_compile(model, backend):
    wanted = logits(convert(model, "int4"))
    assert_near(logits(torch.compile(model, backend=backend, fullgraph=True)), wanted)


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_a_trace_follows_its_input():
    layer, x = convert(nn.Linear(8, 4)), torch.randn(2, 8)
    with torch.no_grad():
        assert torch.equal(torch.export.export(layer, (x,)).module()(-x), layer(-x))
        assert torch.equal(torch.jit.trace(layer, x)(-x), layer(-x))


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize("record", [torch.jit.trace, lambda f, x: make_fx(f)(x)])
def test_a_direct_call_is_never_recorded_as_a_constant(record):
    packed = tilepack.pack(torch.randn(4, 8))
    with pytest.raises(RuntimeError, match="constant"):
        record(lambda x: tilepack.linear(x, packed) + 1, torch.randn(2, 8))


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize(
    "record", [torch.jit.trace, lambda layer, x: torch.export.export(layer, (x,)).module()]
)
def test_a_gradient_through_a_trace_is_an_error(record):
    x = torch.randn(2, 4)
    with torch.no_grad():
        traced = record(convert(nn.Linear(4, 4)), x)
    with pytest.raises(RuntimeError, match="no gradient"):
        (traced(x.requires_grad_()) + x).sum().backward()


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize("mode", [torch.no_grad, torch.enable_grad])
def test_a_forward_gradient_is_an_error(mode):
    layer, x = convert(nn.Linear(4, 4)), torch.randn(2, 4)
    with forward_ad.dual_level(), mode(), pytest.raises(RuntimeError, match="no gradient"):
        layer(forward_ad.make_dual(x, x))


@pytest.mark.parametrize("wrap", [lambda m: m, lambda m: torch.compile(m, backend="aot_eager")])
@pytest.mark.parametrize("asks", ["weight", "input"])
def test_a_gradient_is_an_error(wrap, asks):
    layer = convert(nn.Linear(8, 4, bias=False).requires_grad_(asks == "weight"))
    y = wrap(layer)(torch.randn(2, 8, requires_grad=asks == "input"))
    with pytest.raises(RuntimeError, match="no gradient"):
        (y + torch.ones(4, requires_grad=True)).sum().backward()


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_code_that_reads_weights_itself_multiplies_them_packed(mode, monkeypatch):
    layer = nn.TransformerEncoderLayer(32, 2, 64, batch_first=True).eval()
    x = torch.randn(2, 5, 32)
    with mode():
        wanted = layer(x)
        monkeypatch.delattr(PackedTensor, "unpack")
        assert_near(convert(layer)(x), wanted)


@pytest.mark.parametrize("converting", [torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize("using", [torch.no_grad, torch.inference_mode])
def test_a_packed_weight_reads_as_its_values_and_refuses_changes(converting, using):
    layer = nn.Linear(8, 4).requires_grad_(False)
    values = layer.weight.clone()
    with converting():
        weight = convert(layer).weight
    with using():
        assert torch.equal(weight[1:3] * 2, values[1:3] * 2) and weight.tolist() == values.tolist()
        assert torch.equal(layer.state_dict()["weight"], values)
        assert torch.equal(copy.deepcopy(weight[1]).neg_(), -values[1])
        assert torch.equal(nn.Parameter(weight[:2]), values[:2])
        for change in (
            weight.zero_,
            lambda: weight.data.mul_(2),
            lambda: weight.__setitem__(0, 1),
            lambda: weight.data[1:][0].zero_(),
            lambda: weight[0].data.zero_(),
            lambda: weight[0].detach()[1:].zero_(),
            lambda: nn.init.uniform_(weight[0]),
            lambda: torch.neg(values[0], out=weight[0]),
        ):
            with pytest.raises(RuntimeError, match="in place"):
                change()


def test_a_copy_into_an_alias_reaches_the_layer():
    layer, other = convert(nn.Linear(8, 4)), convert(nn.Linear(8, 4), "int8")
    layer.weight.data.copy_(other.weight)
    assert torch.equal(layer.weight.unpack(), other.weight.unpack())


def test_a_plain_layer_that_takes_a_packed_weight_s_memory_gives_nan():
    layer = nn.Linear(8, 4)
    layer.weight.data = convert(nn.Linear(8, 4)).weight.data
    assert layer(torch.ones(8)).isnan().all()


def test_a_weight_that_is_replaced_is_the_one_that_multiplies():
    layer, x, values = convert(nn.Linear(8, 4, bias=False)), torch.randn(2, 8), torch.randn(4, 8)
    layer.weight.data = values
    assert isinstance(layer.weight, PackedTensor)
    assert_near(layer(x), x @ values.T)
    assert torch.equal(torch.from_dlpack(layer.weight.detach()), values)
    with pytest.raises(RuntimeError, match="in place"):
        layer.weight.data = torch.ones(5, 8)
    assert_near(layer.double()(x.double()), x.double() @ values.double().T)
    layer.weight = nn.Parameter(-values)
    assert_near(layer(x), -x @ values.T)


def test_a_refused_conversion_changes_nothing():
    model = nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 4).double())
    for options, kind, message in [
        ({}, TypeError, "1.weight.*float64"),
        ({"quantize_a": True}, ValueError, "'int8' or 'int4'"),
        ({"exclude": "head"}, ValueError, "'head'"),
        ({"exclude": [nn.Linear]}, TypeError, "exclude has <class"),
    ]:
        with pytest.raises(kind, match=message):
            convert(model, **options)
    assert type(model[0]) is nn.Linear
    assert [type(each) for each in convert(model, exclude="1")] == [
        tilepack.torch.Linear,
        nn.Linear,
    ]


@pytest.mark.skipif(
    not (FULL or os.environ.get("CI")), reason="it downloads distilgpt2; use --full"
)
def test_the_example_gives_eager_s_tokens():
    subprocess.run([sys.executable, EXAMPLE, "--tokens", "5"], check=True)
