"""Packs whole models, and holds what comes back against NumPy. Only RealModels downloads anything.

Usage: model_test.py PATH_TO_TILEPACK SUITE
"""

import itertools
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import ml_dtypes
import numpy as np
from safetensors import deserialize
from safetensors.numpy import load_file, save_file

PROGRAM, SUITE = sys.argv[1:]
BF16, FP8 = ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn
INDEX = "model.safetensors.index.json"
BOUNDS = {"int4": 0.1, "uint4": 0.1, "int8": 0.007, "fp8": 0.03, "e5m2": 0.06, "MXFP4": 0.13}
GPTQ = {"quant_method": "gptq", "bits": 4, "group_size": 32}
RANDOM = np.random.default_rng(1)


def normal(*shape, dtype=np.float32, size=0.02):
    return (RANDOM.normal(size=shape) * size).astype(dtype)


def save(folder, *shards, **config):
    """As transformers does."""
    folder = Path(folder)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(config, indent=2))
    weight_map, total = {}, 0
    for number, shard in enumerate(shards, 1):
        name = f"model-{number:05}-of-{len(shards):05}" if len(shards) > 1 else "model"
        tensors = {key: np.require(value, requirements="C") for key, value in shard.items()}
        save_file(tensors, folder / f"{name}.safetensors", {"format": "pt"})
        weight_map |= dict.fromkeys(shard, f"{name}.safetensors")
        total += sum(tensor.nbytes for tensor in shard.values())
    if len(shards) > 1:
        index = {"metadata": {"total_size": total}, "weight_map": weight_map}
        (folder / INDEX).write_text(json.dumps(index, indent=2, sort_keys=True) + "\n")


def load(folder):
    files = Path(folder).glob("*.safetensors")
    return {name: tensor for file in files for name, tensor in load_file(file).items()}


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def relative_error(before, after):
    before, after = before.astype(np.float64), after.astype(np.float64)
    return np.linalg.norm(after - before) / np.linalg.norm(before)


class ProgramTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)

    def output(self, line):
        done = subprocess.run([PROGRAM, *line.split()], capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stderr), (0, ""), line)
        return done.stdout

    def report(self, line):
        return json.loads(self.output(f"{line} --json"))

    def records(self, flags=""):
        tensors = self.report(f"pack in --dry-run {flags}")["tensors"]
        return {each["name"]: each["record"] for each in tensors if "record" in each}

    def round_trip(self, flags=""):
        for folder in ("out", "back"):
            shutil.rmtree(folder, ignore_errors=True)
        self.packed = self.report(f"pack in out {flags}")
        self.output("unpack out back")
        return load("back")

    def assert_refused(self, line, reason, **options):
        before = contents("."), sorted(os.listdir())
        done = subprocess.run([PROGRAM, *line.split()], capture_output=True, text=True, **options)
        self.assertEqual((done.returncode, done.stdout), (1, ""), done.stderr)
        self.assertIn(reason, done.stderr)
        self.assertEqual((contents("."), sorted(os.listdir())), before)

    def assert_index_is_true(self, folder):
        index = json.loads(Path(folder, INDEX).read_text())
        files = Path(folder).glob("*.safetensors")
        found = [(*each, file.name) for file in files for each in deserialize(file.read_bytes())]
        self.assertEqual(index["weight_map"], {name: file for name, _, file in found})
        self.assertEqual(index["metadata"]["total_size"], sum(len(t["data"]) for _, t, _ in found))


class Folders(ProgramTest):
    def setUp(self):
        super().setUp()
        first = {"embed_tokens.weight": normal(50, 64), "up.weight": normal(40, 64, dtype=BF16)}
        save("in", first, {"down.weight": normal(64, 40), "norm.weight": normal(64)})
        Path("in/tokenizer.json").write_text("{}")

    def test_a_snapshot_comes_back_byte_for_byte(self):
        Path("blobs").mkdir()
        for number, file in enumerate(list(Path("in").iterdir())):
            file.symlink_to(Path("..", file.rename(f"blobs/{number:064}")))
        Path("in/1_Pooling").mkdir()
        Path("in/1_Pooling/config.json").write_text("{}")
        original = contents("in")
        Path("in/onnx").mkdir()
        for other in ("pytorch_model.bin", "consolidated.safetensors", "onnx/a.onnx", ".hidden"):
            Path("in", other).write_text("other")
        self.round_trip("--exclude *embed*")
        left_out = ["consolidated.safetensors", "onnx", "pytorch_model.bin"]
        self.assertEqual((self.packed["packed"], self.packed["left_out"]), (2, left_out))
        self.assertEqual(contents("back"), original)
        self.assertFalse(any(path.is_symlink() for path in Path("out").iterdir()))
        self.assert_index_is_true("out")

    def test_an_index_keeps_its_spelling(self):
        index = json.loads(Path("in", INDEX).read_text())
        for change in ({}, {"metadata": {}}, {"metadata": {"total_size": 1}}, {"metadata": 5}):
            Path("in", INDEX).write_text(json.dumps(index | change))
            self.round_trip()
            self.assertEqual(contents("back"), contents("in"))

    def test_shards_need_no_index_if_all_are_there(self):
        Path("in", INDEX).unlink()
        self.assertEqual(len(self.round_trip()), 4)
        shutil.copy("in/model-00001-of-00002.safetensors", "in/copy.safetensors")
        self.assert_refused("pack in new", 'tensor "embed_tokens.weight" is in both')
        Path("in/model-00002-of-00002.safetensors").unlink()
        self.assert_refused("pack in new", "but not all of the 2 shards")

    def test_a_dry_run_says_what_a_real_one_does(self):
        text = self.output("pack in out --dry-run --type int4")
        self.assertEqual(os.listdir(), ["in"])
        self.assertIn("pack up.weight BF16 [40, 64]: n_by_k to s4 in groups of 32, 5120 to ", text)
        self.assertIn("copy embed_tokens.weight F32 [50, 64]: an embedding table\n", text)
        self.assertIn("copy tokenizer.json\n", text)
        self.output("pack in out/ --type int4")
        before, after = (
            sum(file.stat().st_size for file in Path(folder).glob("*.safetensors"))
            for folder in ("in", "out")
        )
        self.assertIn(f"write {after} bytes from {before} bytes\n", text)

    def test_the_output_is_whole_or_absent(self):
        def limit_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))

        self.assert_refused("pack in out", "File too large", preexec_fn=limit_size)
        save("in", {"a": normal(4, 4)}, {"b": normal(4, 4, size=1e6)})
        self.assert_refused("pack in out --type f16", 'tensor "b": --type f16 would turn')
        self.output("pack in out")
        self.assert_refused("pack in out --type f16 --force", "into")

    def test_nothing_of_the_users_is_replaced(self):
        Path("out").mkdir(0o700)
        self.output("pack in out")
        self.output("pack in out --type int8")
        self.assertEqual(Path("out").stat().st_mode & 0o777, 0o700)
        self.assertEqual(sorted(os.listdir()), ["in", "out"])
        self.assert_refused("unpack out in", "exists and is not empty")
        self.assert_refused("pack in ./in --force", "is the input folder")
        self.assert_refused("pack in . --force", "the current folder")
        self.assert_refused("pack in in/config.json --force", "is a file")
        Path("out/config.json").write_text('{"edited": true}')
        self.assert_refused("pack in out", "out/config.json exists")
        self.output("pack in out --force")
        self.assertEqual(Path("out/config.json").read_text(), "{}")
        Path("out/notes.txt").write_text("mine")
        self.assert_refused("pack in out --force", 'holds "notes.txt"')
        Path("other").mkdir()
        Path("other", INDEX).write_text("mine")
        self.assert_refused("pack in other", f"other/{INDEX} exists")

    def test_an_output_inside_the_input_is_not_packed_again(self):
        self.output("pack in in/packed")
        self.assertEqual(self.report("pack in in/packed")["left_out"], ["packed"])

    def test_damage_to_any_tensor_is_refused(self):
        self.output("pack in out")
        shard = Path("out/model-00001-of-00002.safetensors")
        intact = shard.read_bytes()
        for name, end in (("embed_tokens.weight", len(intact)), ("up.weight", len(intact) - 16000)):
            shard.write_bytes(intact[: end - 4096] + bytes(4096) + intact[end:])
            self.assert_refused("unpack out back", f'tensor "{name}" is damaged')

    def test_a_config_may_be_written_by_python_but_not_be_broken(self):
        save("in", {"c_fc.weight": normal(4, 4)}, model_type="gpt2", limit=[-np.inf, np.nan])
        self.assertEqual(self.records()["c_fc.weight"]["order"], "k_by_n")
        Path("in/config.json").write_text('{"model_type": "gpt2"')
        self.assert_refused("pack in out", "in/config.json: it is not valid JSON")


class Defaults(ProgramTest):
    def test_only_weights_are_packed(self):
        weights = ["lm_head.weight", "embed_out.weight", "shared_expert.up.weight"]
        tables = [
            "model.embed_tokens.weight",
            "wte.weight",
            "shared.weight",
            "a.embeddings.0.weight",
        ]
        others = ["experts.down_proj_bias", "mixer.A_log", "a.weight_scale"]
        tensors = {name: normal(32, 32) for name in weights + tables + others}
        tensors |= {name: normal(4, 64, 32) for name in ("w", "pos_conv.weight_v")}
        tensors |= {"experts.up": normal(2, 3, 4), "filter": normal(32, 32, 3)}
        save("in", tensors | {"cls_token": normal(1, 1, 32)})
        weights += ["w", "experts.up"]
        self.assertCountEqual(self.records(), weights)
        self.assertCountEqual(self.records("--include *"), weights + tables)
        self.assertCountEqual(self.records("--include filter"), ["filter"])

    def test_experts_are_a_matrix_each(self):
        experts = normal(4, 64, 32, dtype=BF16)
        save("in", {"experts": experts} | {str(i): each for i, each in enumerate(experts)})
        for flags in ("", "--type int4", "--order k_by_n --type mxfp4"):
            back, packed = self.round_trip(flags), load("out")
            self.assertEqual(packed["experts"].dtype, np.uint8)
            for whole in (back, packed):
                joined = b"".join(whole[str(i)].tobytes() for i in range(4))
                self.assertEqual(whole["experts"].tobytes(), joined)

    def test_the_order_follows_the_config(self):
        tensors = {name: normal(8, 4) for name in ("h.0.c_fc.weight", "wte.weight", "score.weight")}
        tensors |= {"experts.gate_up_proj": normal(2, 8, 4), "experts.down_proj": normal(2, 2, 8)}
        experts = ["experts.gate_up_proj", "experts.down_proj"]
        for config, k_by_n in [
            ({"model_type": "gpt2"}, ["h.0.c_fc.weight"]),
            ({"decoder": {"model_type": "gpt2"}}, ["h.0.c_fc.weight"]),
            ({"model_type": "gpt_bigcode"}, []),
            ({"model_type": "gpt_oss"}, experts),
            ({"model_type": "qwen3_vl_moe", "text_config": {"hidden_size": 8}}, experts),
        ]:
            save("in", tensors, **config)
            records = self.records("--include *").items()
            self.assertCountEqual([name for name, r in records if r["order"] == "k_by_n"], k_by_n)
            self.assertEqual(
                {r["order"] for r in self.records("--order n_by_k").values()}, {"n_by_k"}
            )


class Quantizing(ProgramTest):
    def test_values_come_back_in_their_type_with_the_reported_error(self):
        # Each is cut into pieces along K, N or both.
        tensors = {"a": normal(40, 8300), "b": normal(520, 2100, dtype=BF16)}
        save("in", tensors | {"c": normal(3, 17, 33, dtype=np.float16)})
        tensors = load("in")
        for (name, bound), order in itertools.product(BOUNDS.items(), ("n_by_k", "k_by_n")):
            back = self.round_trip(f"--type {name} --order {order}")
            for each in self.packed["tensors"]:
                before, after = tensors[each["name"]], back[each["name"]]
                self.assertEqual((after.dtype, after.shape), (before.dtype, before.shape))
                error = relative_error(before, after)
                self.assertLess(error, bound, name)
                slack = 0.001 if before.dtype == BF16 else 0.0001
                self.assertAlmostEqual(each["relative_error"], error, delta=slack)
            worst = max(each["relative_error"] for each in self.packed["tensors"])
            self.assertEqual(self.packed["worst_relative_error"], worst)

    def test_no_size_of_weights_is_lost(self):
        sizes = (1e-30, 1e-9, 1.2e-4, 1, 1e6, 1e30)
        tensors = {f"w{i}": normal(16, 64, size=size) for i, size in enumerate(sizes)}
        save("in", tensors | {"four": np.float32([[0.02, -0.3, 0.11, 0.4]])})
        for name, bound in BOUNDS.items():
            back = self.round_trip(f"--type {name} --verify")
            for each in self.packed["tensors"]:
                error = relative_error(load("in")[each["name"]], back[each["name"]])
                self.assertLess(error, bound, (name, each["name"]))
                self.assertAlmostEqual(each["relative_error"], error, delta=1e-5)

    def test_a_group_has_the_size_asked_for(self):
        weights = normal(4, 200)
        weights[:, 0] = 100
        save("in", {"w": weights})
        for flag, size in (("", 32), ("--group-size 128", 128), ("--group-size auto", 200)):
            kept = self.round_trip(f"--type int4 {flag}")["w"].any(axis=0)
            self.assertEqual(np.flatnonzero(~kept).tolist(), list(range(1, size)))
        self.assert_refused("pack in new --group-size 64", "needs a --type that quantizes")

    def test_what_no_scale_covers_is_refused(self):
        for value, reason in ((np.nan, "holds nan"), (-np.inf, "holds -inf"), (65504, "into inf")):
            save("in", {"w": np.float16([[1, value]])})
            self.assert_refused("pack in out --type uint4", reason)


def words(codes, bits, axis, order=None):
    """Codes side by side in an int32 along `axis`, the first one lowest."""
    count = 32 // bits
    codes = np.moveaxis(codes, axis, -1).astype(np.uint32)
    codes = np.pad(codes, [(0, 0), (0, -codes.shape[1] % count)]).reshape(len(codes), -1, count)
    shifted = codes[..., order or slice(None)] << np.arange(0, 32, bits, dtype=np.uint32)
    return np.moveaxis(shifted.sum(axis=2, dtype=np.uint32), -1, axis).view(np.int32)


def spread(grid, shape, block):
    return grid.repeat(block[0], -2).repeat(block[1], -1)[..., : shape[-2], : shape[-1]]


def integer_weight(n, k, bits, group, dtype=np.float16):
    """Codes, scales and zero points, and the real values, all with N rows."""
    group = k if group == -1 else group
    codes = RANDOM.integers(0, 2**bits, (n, k))
    scales = RANDOM.uniform(0.01, 0.02, (n, -(-k // group))).astype(dtype)
    zeros = RANDOM.integers(1, 2**bits, scales.shape)
    steps = (codes - spread(zeros, (n, k), (1, group))).astype(np.float32)
    return codes, scales, zeros, (steps * spread(scales, (n, k), (1, group))).astype(dtype)


def gptq(n, k, bits, group, less=1):
    codes, scales, zeros, real = integer_weight(n, k, bits, group)
    g_idx = np.arange(k, dtype=np.int32) // (k if group == -1 else group)
    parts = {"l.qweight": words(codes.T, bits, 0), "l.qzeros": words(zeros.T - less, bits, 1)}
    return parts | {"l.scales": scales.T, "l.g_idx": g_idx}, real


def fp8(shape, block, name="l.weight_scale_inv"):
    weight = normal(*shape, dtype=FP8, size=50)
    grid = (*shape[:-2], -(-shape[-2] // block[0]), -(-shape[-1] // block[1]))
    scales = RANDOM.uniform(0.01, 0.02, grid).astype(np.float32)
    real = weight.astype(np.float32) * spread(scales, shape, block)
    return {"l.weight": weight, name: scales}, real


def compressed(form, **weights):
    groups = {"group_0": {"targets": ["Linear"], "weights": weights}}
    return {"quant_method": "compressed-tensors", "format": form, "config_groups": groups}


class Checkpoints(ProgramTest):
    def assert_kept(self, parts, real, settings, flags=""):
        """With the scales in another shard than their weight."""
        first = dict(itertools.islice(parts.items(), 1))
        rest = {name: part for name, part in parts.items() if name not in first}
        save("in", first, rest | {"l.bias": normal(4)}, quantization_config=settings)
        back = self.round_trip(flags)
        self.assertEqual((self.packed["packed"], self.packed["worst_relative_error"]), (1, 0))
        self.assertCountEqual(back, ["l.weight", "l.bias"])
        self.assertEqual(back["l.weight"].dtype, real.dtype)
        np.testing.assert_array_equal(back["l.weight"], real)
        self.assert_index_is_true("out")
        self.assert_index_is_true("back")
        self.assertEqual(contents("out")["config.json"], contents("in")["config.json"])
        self.assertNotIn("quantization_config", json.loads(contents("back")["config.json"]))

    def test_gptq(self):
        for bits, group, shape in ((4, 128, (72, 8448)), (8, 32, (2120, 544)), (4, -1, (8, 72))):
            settings = GPTQ | {"bits": bits, "group_size": group}
            self.assert_kept(*gptq(*shape, bits, group), settings)
            v2 = settings | {"checkpoint_format": "gptq_v2"}
            self.assert_kept(*gptq(*shape, bits, group, less=0), v2)
        parts, real = gptq(16, 128, 4, 32)
        self.assert_kept(parts, real, None, "--verify")
        self.assert_kept(parts, real, GPTQ, "--type int4")
        self.assert_kept(parts, real.T, GPTQ, "--order k_by_n")
        del parts["l.g_idx"]
        self.assert_kept(parts, real, GPTQ)

    def test_awq(self):
        codes, scales, zeros, real = integer_weight(2120, 640, 4, 128)
        order = [0, 2, 4, 6, 1, 3, 5, 7]
        parts = {"l.qweight": words(codes.T, 4, 1, order), "l.qzeros": words(zeros.T, 4, 1, order)}
        settings = {"quant_method": "awq", "bits": 4, "group_size": 128, "version": "GEMM"}
        self.assert_kept(parts | {"l.scales": scales.T}, real, settings)

    def test_compressed_tensors(self):
        for bits, group, shape in ((4, 128, (45, 8448)), (8, -1, (1001, 275))):
            codes, scales, zeros, real = integer_weight(*shape, bits, group, BF16)
            parts = {"l.weight_packed": words(codes, bits, 1), "l.weight_scale": scales}
            parts["l.weight_shape"] = np.array(shape)
            strategy = "channel" if group == -1 else "group"
            settings = compressed(
                "pack-quantized", num_bits=bits, group_size=group, strategy=strategy
            )
            self.assert_kept(parts | {"l.weight_zero_point": words(zeros, bits, 0)}, real, settings)
        symmetric = ((codes - 128).astype(np.float32) * scales).astype(BF16)
        self.assert_kept(parts, symmetric, settings)

        parts = {"l.weight": (codes - 128).astype(np.int8), "l.weight_scale": scales}
        settings = compressed("int-quantized", num_bits=8, strategy="channel")
        self.assert_kept(parts, symmetric, settings)
        self.assert_kept(
            parts | {"l.weight_zero_point": (zeros - 128).astype(np.int8)}, real, settings
        )
        settings = compressed("float-quantized", strategy="block", block_structure=[16, 64])
        self.assert_kept(*fp8((40, 100), (16, 64), "l.weight_scale"), settings)

    def test_fp8(self):
        self.assert_kept(*fp8((300, 2200), (128, 128)), None)
        self.assert_kept(*fp8((3, 130, 200), (128, 128)), None)
        self.assert_kept(*fp8((600, 2200), (128, 128)), None, "--order k_by_n")
        self.assert_kept(*fp8((300, 1000), (1, 1000), "l.weight_scale"), None)
        settings = {"quant_method": "fp8", "weight_block_size": [64, 32]}
        self.assert_kept(*fp8((100, 100), (64, 32)), settings)
        parts, real = fp8((300, 1000), (300, 1000), "l.weight_scale")
        parts["l.weight_scale"] = parts["l.weight_scale"].reshape(())
        self.assert_kept(parts, real, {"quant_method": "fp8"})

    def test_fp8_without_scales_keeps_every_bit(self):
        save("in", {"w": RANDOM.integers(0, 256, (600, 2100), np.uint8).view(FP8)})
        for order in ("n_by_k", "k_by_n"):
            self.output(f"pack in out --order {order}")
            self.output("unpack out back --force")
            self.assertTrue(contents("back") == contents("in"))

    def test_another_type_starts_from_the_real_values(self):
        parts, real = fp8((300, 2200), (128, 128))
        save("in", parts)
        back = self.round_trip("--type bf16")
        self.assertEqual(list(back), ["l.weight"])
        self.assertEqual(back["l.weight"].tobytes(), real.astype(BF16).tobytes())
        error = relative_error(real, self.round_trip("--type int4")["l.weight"])
        self.assertAlmostEqual(self.packed["worst_relative_error"], error, 4)
        self.assertLess(error, 0.1)
        parts, real = gptq(16, 128, 4, 32)
        save("in", parts, quantization_config=GPTQ)
        np.testing.assert_array_equal(self.round_trip("--type f16")["l.weight"], real)

    def test_a_weight_that_is_left_out_keeps_its_parts(self):
        save("in", gptq(16, 128, 4, 32)[0] | {"head": normal(4, 4)}, quantization_config=GPTQ)
        for flags in ("--exclude l.weight", "--exclude *.scales", "--include head"):
            self.round_trip(flags)
            self.assertEqual((self.packed["packed"], contents("back")), (1, contents("in")))

    def test_what_cannot_be_kept_is_refused_by_name(self):
        parts, _ = gptq(16, 128, 4, 32)
        for settings, reason in [
            ({"quant_method": "bitsandbytes"}, 'quant_method is "bitsandbytes"'),
            ({"bits": 4}, "quant_method is missing"),
            (GPTQ | {"bits": 3}, "gptq: bits is 3"),
            (GPTQ | {"checkpoint_format": "marlin"}, '"marlin"'),
            (GPTQ | {"pack_dtype": "int16"}, 'pack_dtype is "int16"'),
            (GPTQ | {"group_size": 64}, '"l.scales" is F16 [4, 16], but'),
            (GPTQ | {"group_size": 16}, "multiple of 32"),
            (GPTQ | {"quant_method": "awq", "version": "gemv"}, 'awq: version is "gemv"'),
            (GPTQ | {"quant_method": "awq"}, 'awq tensor "l.qweight"'),
            (compressed("nvfp4-pack-quantized"), '"nvfp4-pack-quantized"'),
        ]:
            save("in", parts, quantization_config=settings)
            self.assert_refused("pack in out", reason)
        save("in", parts | {"l.g_idx": parts["l.g_idx"][::-1]}, quantization_config=GPTQ)
        self.assert_refused("pack in out", "act-order")
        save("in", parts | {"l.qzeros": words(np.full((4, 16), 8), 4, 1)})
        self.assert_refused("pack in out", "it may be gptq_v2")
        save("in", {"l.g_idx": parts.pop("l.g_idx")}, parts)
        self.assert_refused("pack in/model-00002-of-00002.safetensors out", "from another shard")
        save("in", fp8((256, 256), (64, 64))[0])
        self.assert_refused("pack in out", "blocks are 128 x 128")


class RealModels(ProgramTest):
    def download(self, name):
        from huggingface_hub import snapshot_download

        wanted = ["*.json", "*.txt", "model.safetensors"]
        Path("in").symlink_to(snapshot_download(name, allow_patterns=wanted, ignore_patterns="*/*"))

    def check(self, matrices, order):
        """Returns the tensors after int4."""
        self.round_trip()
        self.assertEqual([r["order"] for r in self.records().values()], [order] * matrices)
        left_out = self.packed["left_out"]
        original = {name: data for name, data in contents("in").items() if name not in left_out}
        self.assertTrue(contents("back") == original)
        tensors = load("in")
        for name, bound in (("int8", 0.008), ("int4", 0.11)):
            back = self.round_trip(f"--type {name}")
            worst = max(relative_error(tensor, back[key]) for key, tensor in tensors.items())
            print(name, self.packed["file_bytes"], "bytes, worst error", worst)
            self.assertAlmostEqual(self.packed["worst_relative_error"], worst, delta=0.001)
            self.assertLess(worst, bound)
        return back

    def test_smollm2_whole_and_in_shards(self):
        self.download("HuggingFaceTB/SmolLM2-135M-Instruct")
        whole = self.check(210, "n_by_k")
        tensors, config = list(load("in").items()), json.loads(Path("in/config.json").read_text())
        Path("in").unlink()
        save("in", *(dict(tensors[first::3]) for first in range(3)), **config)
        for name, tensor in self.check(210, "n_by_k").items():
            self.assertEqual(tensor.tobytes(), whole[name].tobytes())
        self.assert_index_is_true("out")

    def test_distilgpt2(self):
        self.download("distilbert/distilgpt2")
        self.check(24, "k_by_n")


if __name__ == "__main__":
    if SUITE == "RealModels" and "TILEPACK_TEST_FULL" not in os.environ:
        print("Skipped: it downloads two models, so only ./dev test --full runs it")
    else:
        unittest.main(argv=[sys.argv[0], SUITE])
