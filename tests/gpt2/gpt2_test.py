"""Tests docs/examples/gpt2. Only RealModel downloads anything.

Usage: gpt2_test.py SHARED_LIBRARY PATH_TO_TILEPACK SUITE
"""

import contextlib
import io
import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

if sys.version_info < (3, 11):
    print("Skipped: the GPT-2 example needs Python 3.11")
    sys.exit()

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "docs/examples/gpt2"))

import checkpoint
import decoding
import ml_dtypes
import model
import numpy as np
import run
import tilepack
import tiny_model
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

LIBRARY, PROGRAM, SUITE = sys.argv[1:]
K_BY_N = "--order k_by_n"
WEIGHT = "transformer.h.1.mlp.c_fc.weight"
RECORD = f"tilepack.tensor.{WEIGHT}"


class ExampleTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.defaults = ["--library", LIBRARY, "--rounds", "1"]

    def pack(self, flags):
        packed = self.folder / "packed.safetensors"
        command = [PROGRAM, "pack", self.weights, packed, *flags.split()]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return packed

    def output(self, *words, status=0):
        text = io.StringIO()
        with contextlib.redirect_stdout(text), contextlib.redirect_stderr(text):
            found = run.main([*self.defaults, *map(str, words)])
        self.assertEqual(found, status, text.getvalue())
        return text.getvalue()

    def assert_fails(self, message, *words):
        self.assertIn(message, self.output(*words, status=1))

    def assert_f32_agrees(self, output):
        found = re.search(r"^f32: logit error (\S+) .*, the same 20 tokens$", output, re.M)
        self.assertTrue(found, output)
        self.assertLess(float(found[1]), 2e-5)

    def assert_bf16_is_near(self, output):
        """Its 8 bits leave far more error than f32 does, and far less than a misplaced weight."""
        error = float(re.search(r"^bf16: logit error (\S+)", output, re.M)[1])
        self.assertTrue(1e-4 < error < 5e-2, output)


class TinyModel(ExampleTest):
    def setUp(self):
        super().setUp()
        self.tensors = tiny_model.random_tensors()
        self.model = tiny_model.save(self.folder / "tiny model", self.tensors)
        self.weights = self.model / "model.safetensors"
        self.defaults += ["--model", str(self.model), "--prompt", "w5 w100 w0 w17 w5 w42 w9"]

    def test_the_numpy_model_and_its_cache_follow_the_textbook(self):
        config = checkpoint.read_config(self.model / "config.json")
        prompt = [5, 100, 0, 17]
        made = decoding.decode(model.numpy_model(config, self.tensors), prompt, 20)
        expected = tiny_model.textbook_logits(self.tensors, prompt + made.tokens)[3:-1]
        self.assertEqual(made.logits.dtype, np.float32)
        np.testing.assert_allclose(made.logits, expected, atol=1e-4)
        self.assertEqual(made.tokens, expected.argmax(1).tolist())
        self.assertGreater(len(set(made.tokens)), 5)

    def test_the_script_packs_every_layer_and_agrees_with_numpy(self):
        command = [sys.executable, "-B", run.__file__, *self.defaults]
        output = subprocess.check_output(command, text=True)
        self.assertIn("tilepack f32: 9 linear layers", output)
        self.assert_f32_agrees(output)
        self.assert_bf16_is_near(output)
        self.assertEqual(output.count("tokens a second"), 3)

    def test_takes_a_bf16_checkpoint_without_a_prefix(self):
        tensors = {name: tensor.astype(ml_dtypes.bfloat16) for name, tensor in self.tensors.items()}
        other = tiny_model.save(self.folder / "other", tensors, prefix="")
        self.assert_f32_agrees(self.output("--model", other))
        self.weights = other / "model.safetensors"
        self.assert_bf16_is_near(self.output("--model", other, "--packed", self.pack(K_BY_N)))

    def test_takes_each_layout_from_its_record(self):
        for flags, from_file in [
            ("", 8),
            ("--include *", 9),
            (f"{K_BY_N} --include *", 8),
            (f"{K_BY_N} --exclude *.w?e.* --panel-width 16 --ld 19 --k-align 32", 8),
            (f"{K_BY_N} --panel-width 48 --tail narrowed --keep-order", 8),
            (f"{K_BY_N} --panel-width automatic --include *.mlp.*", 4),
            ("--order n_by_k --include *.w?e.*", 1),
        ]:
            with self.subTest(flags):
                output = self.output("--packed", self.pack(flags))
                self.assertIn(f"{from_file} of them as the file holds them", output)
                self.assert_f32_agrees(output)
                self.assert_bf16_is_near(self.output("--packed", self.pack(f"{flags} --type bf16")))

    def test_fails_if_the_file_holds_a_slightly_different_weight(self):
        self.tensors[WEIGHT.removeprefix("transformer.")] *= 1.001
        self.weights = tiny_model.save(self.folder / "other", self.tensors) / "model.safetensors"
        output = self.output("--packed", self.pack(K_BY_N), status=1)
        self.assertIn("the same 20 tokens", output)
        self.assertIn("gpt2: the logit error in f32 is", output)

    def test_fails_if_the_tokens_differ(self):
        other = tiny_model.save(self.folder / "other", tiny_model.random_tensors(seed=2))
        self.weights = other / "model.safetensors"
        with mock.patch.object(run, "F32_BOUND", np.inf):
            self.assert_fails("the tokens in f32 are not NumPy's", "--packed", self.pack(K_BY_N))

    def test_refuses_a_file_that_is_not_packed(self):
        self.assert_fails(f"{self.weights}: it is not packed", "--packed", self.weights)
        self.assert_fails("it is a folder", "--packed", self.folder)
        self.assert_fails("No such file", "--packed", self.folder / "absent")
        self.assert_fails("config.json: Error while", "--packed", self.model / "config.json")

    def test_refuses_a_packing_that_cannot_be_multiplied(self):
        for flags, message in [
            ("--order n_by_k", "c_attn.weight: its order is n_by_k; pack with --order k_by_n"),
            (f"{K_BY_N} --type f16", "layout.type is 'f16', but must be f32 or bf16"),
            (f"{K_BY_N} --k-group 4", "c_attn.weight: b.k_group is 4"),
            (f"{K_BY_N} --k-block 16", "c_attn.weight: b.k_block is 16"),
            (f"{K_BY_N} --panel-width 5", "c_attn.weight: b.panel_width is 5"),
        ]:
            with self.subTest(flags):
                self.assert_fails(message, "--packed", self.pack(flags))

    def test_refuses_a_damaged_or_newer_file(self):
        packed = self.pack(K_BY_N)
        tensors = load_file(packed)
        with safe_open(packed, "numpy") as file:
            metadata = file.metadata()
        record = json.loads(metadata[RECORD])

        def with_layout(**fields):
            return {RECORD: json.dumps(record | {"layout": record["layout"] | fields})}

        for change, message in [
            ({"tilepack.format": "4"}, "tilepack.format is '4', but must be 1 or 2 or 3"),
            ({RECORD: "{"}, "c_fc.weight: its record: "),
            ({RECORD: "{}"}, "its record lacks the field 'dtype'"),
            ({RECORD: json.dumps(record | {"shape": [39, 155]})}, "its shape is [39, 155]"),
            (with_layout(swizzle=1), "its layout has the field 'swizzle'"),
            (with_layout(ld=-1), "ld is -1, but must be"),
            (with_layout(ld=3), "dst.ld is 3"),
            (with_layout(panel_stride=10**6), "bytes, but its layout needs"),
        ]:
            with self.subTest(message):
                damaged = self.folder / "damaged.safetensors"
                save_file(tensors, damaged, metadata | change)
                self.assert_fails(message, "--packed", damaged)

    def test_refuses_a_model_that_it_would_get_wrong(self):
        for name, value, message in [
            ("activation_function", "relu", "activation_function is 'relu'"),
            ("n_head", 4, "n_head is 4, but must divide"),
            ("n_layer", 3, "h.2.ln_1.weight: config.json calls for this tensor"),
            ("n_inner", 40, "its shape is [39, 156], but config.json calls for [39, 40]"),
        ]:
            with self.subTest(name):
                other = tiny_model.save(self.folder / name, self.tensors, **{name: value})
                self.assert_fails(message, "--model", other)

    def test_a_prompt_may_fill_the_context_but_not_exceed_it(self):
        self.assert_f32_agrees(self.output("--prompt", "w1 " * 28))
        self.assert_fails("--prompt has 29 tokens and --tokens is 20", "--prompt", "w1 " * 29)
        self.assert_fails("--prompt has no tokens", "--prompt", "")
        self.assert_fails("--prompt is not valid UTF-8", "--prompt", os.fsdecode(b"\xff"))
        self.assertIn("the same 1 tokens", self.output("--prompt", "w1", "--tokens", 1))

    def test_a_bf16_layer_only_rounds_its_operands(self):
        library = tilepack.Library(LIBRARY)
        x, table = self.tensors["wpe.weight"], self.tensors["wte.weight"]
        weight = library.pack(table, "n_by_k", library.preferred_layout("bf16"))
        a, b = (matrix.astype(ml_dtypes.bfloat16).astype(np.float64) for matrix in (x, table))
        np.testing.assert_allclose(tilepack.Gemm(library, weight, None)(x), a @ b.T, atol=1e-4)

    def test_the_binding_refuses_operands_that_do_not_fit(self):
        library = tilepack.Library(LIBRARY)
        ones = np.ones((3, 5), np.float32)
        weight = library.pack(ones, "k_by_n", library.preferred_layout("f32"))
        with self.assertRaisesRegex(tilepack.Error, "rows of 3"):
            tilepack.Gemm(library, weight, None)(ones)
        with self.assertRaisesRegex(tilepack.Error, "bias"):
            tilepack.Gemm(library, weight, ones[0, :4])(ones.T)


class RealModel(ExampleTest):
    def test_agrees_with_numpy_and_can_count(self):
        output = self.output("--prompt", "1, 2, 3, 4, 5, 6, 7,")
        self.assertIn("' 8, 9, 10, 11,", output)
        self.assertIn("tilepack f32: 25 linear layers", output)
        self.assert_f32_agrees(output)
        self.assert_bf16_is_near(output)

    def test_agrees_with_numpy_from_a_packed_file(self):
        checkpoint.locate("distilbert/distilgpt2", "config.json")  # It gives the order.
        self.weights = checkpoint.locate("distilbert/distilgpt2", "model.safetensors")
        output = self.output("--packed", self.pack(""))
        self.assertIn("24 of them as the file holds them", output)
        self.assert_f32_agrees(output)


if __name__ == "__main__":
    is_wanted = os.environ.get("TILEPACK_TEST_FULL") or os.environ.get("CI") == "true"
    if SUITE == "RealModel" and not is_wanted:
        print("Skipped: distilgpt2 is a download of 350 MB; set TILEPACK_TEST_FULL")
        sys.exit()
    unittest.main(argv=[sys.argv[0], SUITE])
